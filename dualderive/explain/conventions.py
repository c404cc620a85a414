"""How to read a formula at the edge of its domain, said only of formulas that can get there."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from dualderive.analysis.proper_domains import calls, unstated
from dualderive.engine.optimality.finite import tidied
from dualderive.expr import ZERO, Call, Constraint, Domain, Expr
from dualderive.functions.exponential import ENTR, KL_DIV, REL_ENTR
from dualderive.functions.power import POWER, SQUARE
from dualderive.functions.quadratic import QUAD_FORM, QUAD_OVER_LIN
from dualderive.model import Detail, Step
from dualderive.model.conditions import Condition
from dualderive.model.notes import WholeValued, say
from dualderive.prove import Facts

_READINGS = {
    "quotients": "A quotient is meant as written where its denominator is positive, here {}. At a zero denominator we "
    "read 0/0 as 0, and any other quotient as infinite.",
    "entropies": "A product with a logarithm is meant as written where the logarithm is defined, here {}. At the edge "
    "it is 0 if its first factor is, as in 0 log 0 = 0, and infinite if not.",
    "perspectives": "A perspective is meant as written where its scale is positive, here {}. At a zero scale it takes "
    "the value of its closure, which may be infinite.",
}


def _edges(call: Call, facts: Facts) -> Iterator[tuple[str, Expr]]:
    """What must be positive for the call to be as it is typeset."""
    if call.scale is not None:
        yield "quotients" if call.head in (SQUARE, QUAD_FORM) else "perspectives", call.scale
    elif call.head is QUAD_OVER_LIN:
        yield "quotients", call.arguments[1].scalar
    elif call.head is POWER and call.unknown and POWER.is_barrier(call, facts):
        yield "quotients", call.arguments[0].scalar
    if call.head in (ENTR, REL_ENTR, KL_DIV):
        yield from (("entropies", argument.scalar) for argument in call.arguments)


def conventions(
    values: Iterable[tuple[Expr, Domain]],
    conditions: Iterable[Condition | WholeValued],
    facts: Facts,
    section: str,
    detail: Detail = Detail.FULL,
) -> Iterator[Step]:
    """For values that are shown where the conditions hold, and for those conditions."""
    known = [own for own in conditions if not isinstance(own, WholeValued)]
    stated = ((side, c.domain) for c in known if isinstance(c, Constraint) for side in (c.left, c.right))
    edges: dict[str, list[Constraint]] = {}
    for value, domain in (*values, *stated):
        for call, place in calls(value, domain):
            for kind, edge in _edges(call, facts.given(place.guards)):
                edges.setdefault(kind, []).append(Constraint(place.with_rank(0), edge, ">", ZERO))
    for kind, own in edges.items():
        if reached := tuple(map(tidied, unstated(own, known, facts))):
            yield Step(section, f"reading {kind}", (say(_READINGS[kind], reached),), detail, once=True)
