"""The logistic loss."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from dualderive.expr import ONE, ZERO, Array, Call, Expr, total
from dualderive.functions.base import entries_sum, holds, scalars, scale_of
from dualderive.functions.exponential import EXP, LOG, REL_ENTR
from dualderive.functions.formats import Site
from dualderive.functions.function import Conjugate, Function, Tilt
from dualderive.functions.power import divide


class Logistic(Function):
    written = "logistic"
    summary = "log(1 + exp(t))"
    usages = ("logistic(t)",)
    foreign_names = ("softplus",)
    paper = "log(1 + exp({0}))"
    spellings = (paper,)
    numpy, cvxpy = "np.logaddexp(0, {0})", "cp.logistic({0})"
    increasing = 1
    unbounded_if_reversed = True
    value_sign = "positive"

    def formula(self, sympy: Any, *arguments: Any) -> Any:
        return sympy.log(1 + sympy.exp(arguments[0]))

    def epigraph(self, call: Call, site: Site) -> Expr:
        return soft_maximum_bound((call.arguments[0], Array.of(ZERO)), call, site)

    def definition(self, call: Call) -> Expr:
        return LOG(1 + EXP(call.arguments[0]))

    def conjugate(self, tilt: Tilt) -> Conjugate:
        slope, weight = tilt.slope, tilt.weight
        return Conjugate(
            REL_ENTR(slope, weight) + REL_ENTR(weight - slope, weight),
            (holds(slope, ">="), holds(slope, "<=", weight)),
            scalars(LOG(slope) - LOG(weight - slope)),
            "the loss, whose slope is between 0 and 1, cannot check the linear term as {} runs off",
        )

    def gradient(self, call: Call) -> Mapping[int, Array]:
        return scalars(divide(ONE, 1 + EXP(-call.arguments[0].scalar)))


def soft_maximum_bound(arrays: Sequence[Array], call: Call, site: Site) -> Expr:
    """The least z for which the exponentials of u - z add up to 1 at most."""
    bound = site.scalar()
    mass = total(entries_sum(array.map(lambda entry: EXP(entry - bound, scale=call.scale))) for array in arrays)
    site.require(holds(mass, "<=", scale_of(call)))
    return bound


LOGISTIC = Logistic("logistic")
