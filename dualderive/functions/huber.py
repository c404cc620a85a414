"""The Huber loss."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from dualderive.expr import Array, Call, Constraint
from dualderive.functions.absolute import ABS
from dualderive.functions.base import Conjugate, Function, Tilt, holds, scalars
from dualderive.functions.extremes import MAXIMUM, MINIMUM
from dualderive.functions.power import SQUARE
from dualderive.prove import Facts


class Huber(Function):
    written = "huber"
    slots = ("entry", "constant")
    summary = "t^2 up to abs(t) = c, then 2c abs(t) - c^2"
    usages = ("huber(t, c)",)
    cvxpy = "cp.huber({0}, {1})"
    even = True

    def evaluate(self, np: Any, *arguments: Any) -> Any:
        size, knee = np.abs(arguments[0]), arguments[1]
        return np.where(size <= knee, size**2, 2 * knee * size - knee**2)

    def sign(self, call: Call, facts: Facts) -> str:
        return "nonnegative"

    def requires(self, call: Call) -> tuple[Constraint, ...]:
        return (holds(call.arguments[1].scalar, ">="),)

    def conjugate(self, tilt: Tilt) -> Conjugate:
        return Conjugate(
            SQUARE(tilt.slope, scale=tilt.weight) / 4,
            (holds(ABS(tilt.slope), "<=", 2 * tilt.fixed(1) * tilt.weight),),
            escape="the linear term outweighs the loss, which is linear too for large {}",
        )

    def gradient(self, call: Call) -> Mapping[int, Array]:
        value, knee = (argument.scalar for argument in call.arguments)
        return scalars(2 * MAXIMUM(-knee, MINIMUM(value, knee)))


HUBER = Huber("huber")
