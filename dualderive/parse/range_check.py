"""Refuses an index that is not proved to stay in its range."""

from __future__ import annotations

from collections.abc import Sequence

from dualderive.errors import InputError
from dualderive.expr import Domain, Expr, Guard
from dualderive.expr.ranges import bounds, implied_ranges
from dualderive.parse.scope import Scope
from dualderive.parse.source import typed
from dualderive.parse.spelling import plain_name
from dualderive.parse.values import spelt
from dualderive.syntax import Range, Tree


def check_range(
    name: str, domain: Domain, place: Sequence[Expr], trees: Sequence[Tree], scope: Scope, whole: Tree
) -> None:
    def check() -> None:
        facts = scope.facts
        for declared, guard in zip(domain.guards, domain.guards_at(place), strict=True):
            if not facts.implies(guard) and not facts.impossible() and scope.context.trusted:
                raise _out_of_range(name, domain, declared, place, trees, scope, whole)

    scope.context.once_assumed(check)


def _out_of_range(
    name: str, domain: Domain, broken: Guard, place: Sequence[Expr], trees: Sequence[Tree], scope: Scope, whole: Tree
) -> InputError:
    position = max((k for k, index in enumerate(domain.indices) if index in broken.free), default=0)
    values = dict(zip(domain.indices, place, strict=True))
    ends = [bounds(domain.indices[position], domain.guards, slope) for slope in (1, -1)]
    if not all(ends) or broken not in (ends[0][0][1], ends[1][0][1]):
        needed = (
            f"its indices are in `{broken.symbol.name}`" if broken.symbol else "the condition in its declaration holds"
        )
        message = f"`{typed(whole)}` may not exist: `{name}` is declared only where {needed}"
        return InputError(
            message, whole.span, "run over the same set as the declaration, or add its condition with `if`"
        )
    first, last = (spelt(end[0][0].substitute(values)) for end in ends)
    tree, at = trees[position], place[position]
    known = [*scope.ranges, *implied_ranges(scope.ranges)]
    runs = [
        f"{own} runs over {spelt(low[0][0])}..{spelt(high[0][0])}"
        for own, index in scope.indices.items()
        if index in at.free and (low := bounds(index, known, 1)) and (high := bounds(index, known, -1))
    ]
    text = plain_name(typed(tree))
    message = f"the index `{text}` can leave the range {first}..{last} of `{name}`"
    needed = f"{text} >= {first}" if broken == ends[0][0][1] else f"{text} <= {last}"
    if isinstance(tree, Range):
        hint = "a slice counts from 1 and includes both ends"
    elif at.number is not None and broken.substitute(values).truth is False:
        message = message.replace("can leave", "is outside")
        hint = "vectors and matrices count from 1, and a family as it is declared"
    elif runs and not at.symbols:
        hint = f"make it run over no more than {first}..{last}, or add `if {needed}`; a subset goes under `sets`"
    elif not at.free and not at.symbols:
        hint = f"a size may be as small as 1: state `{needed}` under `assume`"
    else:
        hint = f"state `{needed}` under `assume`, or declare a parameter that is an index as `member({last})`"
    return InputError(message + (f": {' and '.join(runs)}" if runs else ""), tree.span, hint)
