"""An objective that is an increasing function of a convex or concave one, and bends the other way."""

from __future__ import annotations

from typing import NamedTuple

from dualderive.expr import ONE, Call, Expr
from dualderive.expr.linear import quotient
from dualderive.functions.base import exponent_of
from dualderive.functions.exponential import ENTR, LOG
from dualderive.functions.monomials import logarithm, monomial_of
from dualderive.functions.power import POWER
from dualderive.prove import Facts


class Envelope(NamedTuple):
    """The best over t > 0 of t·inner + offset, which is at t = slope. Best is greatest for a convex outer function."""

    inner: Expr
    offset: Expr
    slope: Expr


def envelope(objective: Expr, sign: int, t: Expr, facts: Facts) -> Envelope | None:
    """`sign` is 1 to minimise, and -1 to maximise."""
    moving = objective.where(lambda term: term.unknown)
    if (found := _of_product(-sign * moving, t, facts)) is not None:
        return Envelope(-sign * found.inner, objective - moving - sign * found.offset, found.slope)
    if (found := _of_concave(sign * moving, t, facts)) is not None:
        return Envelope(sign * found.inner, objective - moving + sign * found.offset, found.slope)
    return None


def _of_product(product: Expr, t: Expr, facts: Facts) -> Envelope | None:
    """exp(h) = sup t·h + entr(t) + t, where h is the product's logarithm."""
    found = monomial_of(product, facts)
    if found is None or not facts.positive(found.coefficient):
        return None
    return Envelope(logarithm(found.factors) + LOG(found.coefficient), ENTR(t) + t, product)


def _of_concave(expr: Expr, t: Expr, facts: Facts) -> Envelope | None:
    """log(h) = inf t·h - log(t) - 1, and h^p = inf p·t·h + (1 - p)·t^(p/(p - 1)) for 0 < p < 1."""
    if len(expr.terms) != 1 or (product := next(expr.products())).indices or product.guards:
        return None
    call, *others = (atom for atom in product.factors if atom.unknown)
    if others or not isinstance(call, Call) or call.head not in (LOG, POWER) or call.scale is not None:
        return None
    weight, inner = product.without(call).body, call.arguments[0].scalar
    if product.factors[call] != 1 or not facts.positive(weight) or not facts.nonnegative(inner):
        return None
    if call.head is LOG:
        return Envelope(weight * inner, -weight * (LOG(t) + 1), POWER(inner, -ONE))
    p = exponent_of(call)
    if not facts.positive(p) or not facts.positive(1 - p):
        return None
    return Envelope(weight * p * inner, weight * (1 - p) * POWER(t, quotient(p, p - 1)), POWER(inner, p - 1))
