"""What a rule is, and the one loop that applies rules."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import filterfalse
from typing import Any, Generic, TypeVar

from dualderive.engine.algebra import Refused
from dualderive.engine.simplify.edit import Edit
from dualderive.engine.simplify.state import Dual
from dualderive.expr import Constraint, Expr, Node, Symbol
from dualderive.immutable import immutable
from dualderive.model.rewrite import Rewrite

Place = TypeVar("Place", bound=Hashable)

# After so many steps a rule does all that it can before those ahead of it are tried again, on the whole of a long dual.
_MOST_RESTARTS = 30
# Each step restates the whole dual, so their lengths add up to the square of its own. Past this total, tidying stops.
_MOST_RESTATED = 2_000_000


@immutable(eq=False)
class Rule(Generic[Place]):
    name: str
    places: Callable[[Dual], Iterable[Place]]  # where it may apply, the best first
    draft: Callable[[Edit, Place], bool]  # whether it matched; its docstring states the identity

    def __call__(self, dual: Dual, place: Place) -> Dual | None:
        """The next dual, with the record of this step last in its history."""
        edit = Edit(dual)
        try:
            return edit.finished(self.name, place) if self.draft(edit, place) else None
        except Refused:
            return None


def rule(
    name: str, places: Callable[[Dual], Iterable[Place]]
) -> Callable[[Callable[[Edit, Place], bool]], Rule[Place]]:
    return lambda draft: Rule(name, places, draft)


def each_constraint(dual: Dual) -> Sequence[Constraint]:
    return dual.constraints


def each_variable(dual: Dual) -> Sequence[Symbol]:
    return dual.variables


def most_removable_first(dual: Dual) -> Sequence[Symbol]:
    return sorted(dual.variables, key=dual.removability.__getitem__)


def the_objective(dual: Dual) -> Sequence[Expr]:
    return [dual.objective]


def exhausted(dual: Dual, rules: Sequence[Rule[Any]]) -> Dual:
    """Applies the first rule that fits until none does. A place is tried again only once its variables are touched."""
    failed: dict[Rule[Any], set[Hashable]] = {each: set() for each in rules}
    watching: dict[Symbol, list[tuple[Rule[Any], Hashable]]] = {}
    order, start, restated = rules, len(dual.history), 0
    while restated <= _MOST_RESTATED:
        untried = ((each, filterfalse(failed[each].__contains__, each.places(dual))) for each in order)
        for each, place in ((each, place) for each, places in untried for place in places):
            if (rewritten := each(dual, place)) is not None:
                break
            failed[each].add(place)
            for symbol in _variables_in(place):
                watching.setdefault(symbol, []).append((each, place))
        else:
            return dual
        dual = rewritten
        restated += len(dual.constraints) + len(dual.objective.terms)
        if len(dual.history) - start > _MOST_RESTARTS:
            order = (each, *rules)
        for symbol in _touched(dual.history[-1]):
            for waiting, place in watching.pop(symbol, ()):
                failed[waiting].discard(place)
    return dual


def swept(dual: Dual, only: Rule[Any], places: Iterable[Hashable] | None = None) -> Dual:
    """Tries a rule once at each of the places that it has now. Its rewrites must leave the other places standing."""
    for place in list(only.places(dual) if places is None else places):
        dual = only(dual, place) or dual
    return dual


def _variables_in(place: object) -> Iterator[Symbol]:
    if isinstance(place, Symbol):
        yield place
    elif isinstance(place, Constraint | Node):
        yield from (symbol for symbol in place.symbols if symbol.role == "variable")
    elif isinstance(place, tuple):
        for part in place:
            yield from _variables_in(part)


def _touched(rewrite: Rewrite) -> Iterator[Symbol]:
    before, after = rewrite.before, rewrite.after
    if before.constraints is not after.constraints:
        old, new = (dict(zip(map(id, side.constraints), side.constraints, strict=True)) for side in (before, after))
        yield from _variables_in(tuple(old.get(key) or new[key] for key in old.keys() ^ new.keys()))
    if before.objective is not after.objective:
        old_terms, new_terms = before.objective.terms, after.objective.terms
        yield from _variables_in(tuple(term for term, _ in old_terms.items() ^ new_terms.items()))
