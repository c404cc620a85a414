"""Cuts an index's range where guards change their truth: the blocks of a stack, the boundary periods of a horizon."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator

from dualderive.expr import Call, Expr, Group, Guard, Index
from dualderive.expr.linear import all_arguments
from dualderive.expr.ranges import Interval, bounds
from dualderive.prove.facts import Facts


def free_guards(expr: Expr, deep: bool = True) -> Iterator[Guard]:
    """The guards that mention no bound index; if `deep`, also those inside brackets and calls."""
    for term in expr.terms:
        found = list(term.guards)
        for atom in term.factors if deep else ():
            if isinstance(atom, Group):
                found += free_guards(atom.inner)
            elif isinstance(atom, Call):
                found += [guard for argument in all_arguments(atom) for guard in free_guards(argument.open()[1])]
        yield from (guard for guard in found if guard.free <= expr.free)


def pieces(
    whole: Interval, guards: Iterable[Guard], facts: Facts, others: Iterable[Index] = ()
) -> list[Interval] | None:
    """The range in consecutive parts, on each of which every bound on the index holds throughout or nowhere.

    Bounds that mention the `others` are passed over. A part may be empty for some sizes. None if the order of the cuts
    is not proved.
    """
    guards, others = list(guards), set(others)
    guards += [guard.negated()[0] for guard in guards if guard.kind == "!="]
    starts = [low for low, _ in bounds(whole.index, guards, 1)] + [
        high + 1 for high, _ in bounds(whole.index, guards, -1)
    ]
    cuts = [whole.first, whole.last + 1]
    for start in dict.fromkeys(start for start in starts if start.free.isdisjoint(others)):
        if start in cuts or facts.nonnegative(cuts[0] - start) or facts.nonnegative(start - cuts[-1]):
            continue
        fits = (
            k
            for k in range(1, len(cuts))
            if facts.nonnegative(start - cuts[k - 1]) and facts.nonnegative(cuts[k] - start)
        )
        if (position := next(fits, None)) is None:
            return None
        cuts.insert(position, start)
    return [Interval(whole.index, first, after - 1) for first, after in itertools.pairwise(cuts)]
