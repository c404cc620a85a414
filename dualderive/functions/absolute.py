"""The absolute value and the positive part."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from dualderive.expr import ONE, ZERO, Array, Call, Constraint, Expr
from dualderive.functions.base import factored, holds, leading_factor, negated, positive_factor
from dualderive.functions.formats import Notation
from dualderive.functions.function import Conjugate, Function, Tilt
from dualderive.functions.libraries import np
from dualderive.prove import Facts


class Absolute(Function):
    written = "abs"
    sympy_class = "Abs"
    summary = "the magnitude"
    usages = ("abs(t)",)
    numpy, sparse, cvxpy = "np.abs({0})", "abs({0})", "cp.abs({0})"
    reading = "the multiplier is at its bound, with the argument's sign, wherever the argument is not zero"
    even = homogeneous = vanishes_only_at_zero = True
    unbounded_if_reversed = True
    signs = (1, -1)
    cvxpy_takes_complex = True

    def subgradient(self, *arguments: Any) -> Sequence[Any]:
        return [np.sign(arguments[0])]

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
        return ONE if not value.unknown and value.conj() * value == ONE else None

    def in_primitives(self, call: Call, facts: Facts) -> Expr | None:
        value = call.arguments[0].scalar
        if sign := facts.sign(value):
            return value * sign
        factor = leading_factor(value, facts, signed=True)
        return None if factor == ONE else factor * facts.sign(factor) * self(value / factor)

    def pieces(self, call: Call) -> Sequence[Array]:
        return (call.arguments[0], negated(call.arguments[0])) if call.arguments[0].real else ()


class PositivePart(Function):
    written = "pos"
    summary = "max(0, t)"
    usages = ("pos(t)",)
    foreign_names = ("relu",)
    spellings = ("max(0, {0})", "-min(0, -{0})")
    notation = Notation("subscript", "+")
    numpy, sparse, cvxpy = "np.maximum({0}, 0)", "{0}.maximum(0)", "cp.pos({0})"
    reading = "the multiplier is zero where the argument is negative, and at its upper bound where it is positive"
    increasing = 1
    homogeneous = True
    unbounded_if_reversed = True
    value_sign = "nonnegative"

    def in_sympy(self, sympy: Any, *arguments: Any) -> Any:
        return sympy.Max(0, arguments[0])

    def subgradient(self, *arguments: Any) -> Sequence[Any]:
        return [np.heaviside(arguments[0], 0)]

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

    def in_primitives(self, call: Call, facts: Facts) -> Expr:
        return (call.arguments[0].scalar + ABS(call.arguments[0])) / 2


ABS = Absolute("abs")
POS = PositivePart("pos")
