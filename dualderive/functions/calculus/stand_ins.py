"""Functions and norms to try in the place of abstract ones, each with its conjugate or dual worked out apart."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from dualderive.expr import ONE, Array, Expr, constant
from dualderive.functions.exponential import ENTR, EXP, REL_ENTR
from dualderive.functions.norms import NORM1, NORM2, NORM_INF, NORM_P
from dualderive.functions.power import ABS_POWER, SQUARE


class _Pair(NamedTuple):
    """A function of one entry u and its conjugate, as perspectives in t (None for 1)."""

    text: str
    function: Callable[[Expr, Expr | None], Expr]
    conjugate: Callable[[Expr, Expr | None], Expr]


def _one(scale: Expr | None) -> Expr:
    return ONE if scale is None else scale


CONVEX_PAIRS = (
    _Pair(
        "sum((u - 1)^2 - 1/2)",
        lambda u, t: SQUARE(u - _one(t), scale=t) - _one(t) / 2,
        lambda v, t: SQUARE(v, scale=t) / 4 + v + _one(t) / 2,
    ),
    _Pair(
        "sum(exp(u) - 2*u - 2)",
        lambda u, t: EXP(u, scale=t) - 2 * u - 2 * _one(t),
        lambda v, t: (-ENTR(v + 2) if t is None else REL_ENTR(v + 2 * t, t)) - v,
    ),
    _Pair(
        "sum(abs(u + 1)^3/3 - 1)",
        lambda u, t: ABS_POWER(u + _one(t), constant(3), scale=t) / 3 - _one(t),
        lambda v, t: ABS_POWER(v, constant(Fraction(3, 2)), scale=t) * Fraction(2, 3) - v + _one(t),
    ),
)


class _Norm(NamedTuple):
    text: str
    norm: Callable[[Array], Expr]
    dual: Callable[[Array], Expr]

    def of(self, array: Array, dual: bool) -> Expr:
        return self.dual(array) if dual else self.norm(array)


NORM_PAIRS = (
    _Norm("norm(u, 1)", NORM1, NORM_INF),
    _Norm("2*norm(u)", lambda u: 2 * NORM2(u), lambda v: NORM2(v) / 2),
    _Norm("norm(u, 3)", lambda u: NORM_P(u, constant(3)), lambda v: NORM_P(v, constant(Fraction(3, 2)))),
)
