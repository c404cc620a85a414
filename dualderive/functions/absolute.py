"""The absolute value and the positive part."""

from __future__ import annotations

from typing import Any

from dualderive.expr import ONE, ZERO, Call, Constraint, Expr
from dualderive.functions.base import Conjugate, Function, Tilt, factored, holds, positive_factor
from dualderive.prove import Facts


class Absolute(Function):
    written = "abs"
    summary = "the magnitude"
    usages = ("abs(t)",)
    cvxpy = "cp.abs({0})"
    reading = "the multiplier is at its bound, with the argument's sign, wherever the argument is not zero"
    even = homogeneous = vanishes_only_at_zero = True
    unbounded_if_reversed = True

    def evaluate(self, np: Any, *arguments: Any) -> Any:
        return np.abs(arguments[0])

    def sign(self, call: Call, facts: Facts) -> str:
        value = call.arguments[0].scalar
        return "positive" if not value.unknown and facts.nonzero(value) else "nonnegative"

    def conjugate(self, tilt: Tilt) -> Conjugate:
        return Conjugate(
            conditions=(holds(ABS(tilt.slope), "<=", tilt.weight),),
            escape="the linear term outweighs the absolute value as {} runs off in one direction",
        )

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        value = call.arguments[0].scalar
        if sign := facts.sign(value):
            return value * sign
        if value.unknown and (found := factored(call.arguments[0], facts, signed=True)):
            return ABS(found[0]) * ABS(found[1])
        return ONE if not value.unknown and value * value == ONE else None


class PositivePart(Function):
    written = "pos"
    summary = "max(0, t)"
    usages = ("pos(t)",)
    cvxpy = "cp.pos({0})"
    reading = "the multiplier is zero where the argument is negative, and at its upper bound where it is positive"
    increasing = 1
    homogeneous = True
    unbounded_if_reversed = True

    def evaluate(self, np: Any, *arguments: Any) -> Any:
        return np.maximum(arguments[0], 0)

    def sign(self, call: Call, facts: Facts) -> str:
        return "nonnegative"

    def conjugate(self, tilt: Tilt) -> Conjugate:
        return Conjugate(
            conditions=(holds(tilt.slope, ">="), holds(tilt.slope, "<=", tilt.weight)),
            escape="one of the two linear pieces slopes the wrong way, and {} can run off along it",
        )

    def sublevel(self, call: Call, weight: Expr, bound: Expr) -> Constraint:
        return holds(weight * call.arguments[0].scalar, "<=", bound)

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        value = call.arguments[0].scalar
        if facts.nonnegative(value):
            return value
        # Dropping an argument would drop the domains of the calls in it.
        if not any(isinstance(a, Call) for term in value.terms for a in term.factors) and facts.nonnegative(-value):
            return ZERO
        found = positive_factor(call.arguments[0], facts)
        return None if found is None else found[0] * POS(found[1])


ABS = Absolute("abs")
POS = PositivePart("pos")
