"""Boxes, balls and simplices: the least of a linear function over each, and the point of each nearest to another."""

from __future__ import annotations

from collections.abc import Sequence

from dualderive.expr import ONE, ZERO, Array, Call, Constraint, Domain, Expr
from dualderive.functions.absolute import ABS, POS
from dualderive.functions.base import entries_sum
from dualderive.functions.extremes import MAX, MAXIMUM, MIN, MINIMUM, SUM_LARGEST
from dualderive.functions.function import TABLE, function_of
from dualderive.functions.norms import HALF, NORM1, NORM2, NORM_INF, QUAD_ROOT, Norm
from dualderive.functions.of_parameters import INV
from dualderive.functions.power import POWER, SQUARE, divide
from dualderive.functions.quadratic import MATRIX_FRAC, QUAD_FORM
from dualderive.functions.spectral import LAMBDA_MAX
from dualderive.prove import DEFINITE, Facts, definiteness


def least(values: Sequence[Expr] | Array, sign: int = 1) -> Expr:
    """With `sign` -1 it is written as -max(-values), so that the dual of a maximisation shows a `max`."""
    if isinstance(values, Array):
        return MIN(values) if sign > 0 else -MAX(values.map(lambda entry: -entry))
    return MINIMUM(*values) if sign > 0 else -MAXIMUM(*(-value for value in values))


def greatest(values: Sequence[Expr] | Array) -> Expr:
    return MAX(values) if isinstance(values, Array) else MAXIMUM(*values)


def part_on_side(value: Expr, side: int) -> Expr:
    """The value where it has that sign, and 0 elsewhere."""
    return side * POS(side * value)


def least_over_interval(cost: Expr, lower: Expr, upper: Expr, sign: int) -> Expr:
    if lower == -upper:
        return -upper * ABS(cost)
    return least((lower * cost, upper * cost), sign) if lower else upper * least((ZERO, cost), sign)


def least_over_capped_simplex(costs: Array, size: Expr, exact: bool) -> Expr:
    """Over 0 <= x <= 1 with sum(x) == size, or at most that."""
    return -SUM_LARGEST(costs.map(lambda cost: -cost if exact else POS(-cost)), size)


def as_ball(call: Call, over: Domain, bound: Expr, facts: Facts) -> tuple[Call, Expr] | None:
    """The norm and the radius that say Σ call <= bound, for a nonnegative bound."""
    if call.head in (SQUARE, ABS):
        entries = Array.of(call.arguments[0].scalar, over)
        return (Call(NORM2, (entries,)), bound**HALF) if call.head is SQUARE else (Call(NORM1, (entries,)), bound)
    if over != Domain():
        return None
    if call.head is QUAD_FORM and definiteness(call.arguments[1], facts) == DEFINITE:
        return Call(QUAD_ROOT, call.arguments), bound**HALF
    if (
        call.head is MATRIX_FRAC
        and not call.arguments[1].unknown
        and definiteness(call.arguments[1], facts) == DEFINITE
    ):
        return Call(QUAD_ROOT, (call.arguments[0], INV.of(call.arguments[1]))), bound**HALF
    return (call, bound) if isinstance(call.head, Norm) else None


def is_round(norm: Call) -> bool:
    """Whether it and its dual are ‖a‖·‖b‖ at a·b', as the Euclidean norm and those of singular values are."""
    function = function_of(norm)
    return (
        isinstance(function, Norm)
        and norm.symbol is None
        and (function.euclidean or (function.slots[0] == "matrix" and not function.even))
    )


def length(entries: Array) -> Expr:
    return NORM2(entries) if entries.rank else ABS(entries)


def dual_norm(norm: Call, slopes: Array, facts: Facts) -> Expr | None:
    assert isinstance(norm.head, Norm)
    return norm.head.dual(norm, slopes, facts)


def is_cube(norm: Call) -> bool:
    """Whether its balls are boxes."""
    return norm.arguments[0].real and (norm.head is NORM_INF or (function_of(norm).even and not norm.arguments[0].rank))


def total_magnitude(entries: Array) -> Expr:
    return NORM1(entries) if entries.rank else ABS(entries)


def largest_magnitude(entries: Array) -> Expr:
    return NORM_INF(entries)


def largest_eigenvalue(matrix: Array) -> Expr:
    return LAMBDA_MAX(matrix)


def nearest_in_interval(point: Expr, lower: Expr | None, upper: Expr | None) -> tuple[Expr, Expr]:
    """The nearest point, and the distance to it. One end may be missing."""
    if lower is None or upper is None:
        side, end = (1, lower) if upper is None else (-1, upper)
        assert end is not None
        return end + part_on_side(point - end, side), POS(side * (end - point))
    return MAXIMUM(lower, MINIMUM(point, upper)), POS(ABS(point - (lower + upper) / 2) - (upper - lower) / 2)


def nearest_in_ball(point: Array, norm: Call, radius: Expr) -> tuple[Array, Expr]:
    """The nearest point of a ball about 0, where the radius is not 0, and the distance, both in the ball's norm."""
    size = norm.with_first(point).expr
    return point.map(lambda entry: radius * divide(entry, MAXIMUM(size, radius))), POS(size - radius)


def confining(constraint: Constraint) -> list[tuple[Domain, Expr]]:
    """Families of calls whose domains together are the constraint."""
    domain, slack = constraint.domain, -constraint.excess
    if constraint.is_semidefinite:
        return [(domain.outer, TABLE["log_det"](Array.of(slack, domain.inner)))]
    return [(domain, POWER(side, ONE / 2)) for side in (slack, -slack)[: 1 + constraint.is_equation]]


def squared_norm(norm: Call) -> Expr | None:
    """As a sum of squares."""
    return entries_sum(norm.arguments[0].map(SQUARE)) if norm.head is NORM2 else None
