"""The logistic loss and log-sum-exp."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from dualderive.expr import ONE, Array, Call, Expr, Product, total
from dualderive.expr.linear import collect
from dualderive.functions.base import Conjugate, Function, Tilt, concatenated, each, entries_sum, holds, scalars
from dualderive.functions.exponential import EXP, LOG, REL_ENTR
from dualderive.functions.power import divide
from dualderive.prove import Facts


class Logistic(Function):
    written = "logistic"
    summary = "log(1 + exp(t))"
    usages = ("logistic(t)",)
    cvxpy = "cp.logistic({0})"
    increasing = 1
    unbounded_if_reversed = True

    def formula(self, sympy: Any, *arguments: Any) -> Any:
        return sympy.log(1 + sympy.exp(arguments[0]))

    def evaluate(self, np: Any, *arguments: Any) -> Any:
        return np.logaddexp(0, arguments[0])

    def sign(self, call: Call, facts: Facts) -> str:
        return "positive"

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


class LogSumExp(Function):
    written = "log_sum_exp"
    slots = ("list",)
    summary = "log(sum(exp(x)))"
    usages = ("log_sum_exp(x)",)
    cvxpy = "cp.log_sum_exp({0})"
    spelt_with = ("log",)
    increasing = 1

    def formula(self, sympy: Any, *arguments: Any) -> Any:
        return sympy.log(sum(map(sympy.exp, arguments[0])))

    def evaluate(self, np: Any, *arguments: Any) -> Any:
        return np.logaddexp.reduce(np.asarray(arguments[0], float), axis=-1)

    def conjugate(self, tilt: Tilt) -> Conjugate:
        slopes, weight = tilt.slopes[0], tilt.weight
        return Conjugate(
            entries_sum(slopes.map(lambda slope: REL_ENTR(slope, weight))),
            (each(slopes, ">="), holds(entries_sum(slopes), "==", weight)),
            escape="{} can run off, one entry alone or all entries together",
        )

    def gradient(self, call: Call) -> Mapping[int, Array]:
        values = call.arguments[0]
        return {0: values.map(lambda entry: divide(EXP(entry), entries_sum(values.map(EXP))))}

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        return None if call.arguments[0].rank else call.arguments[0].scalar

    def recognised(self, call: Call, facts: Facts) -> Expr | None:
        """The logarithm of a positive combination of exponentials and a constant."""
        if not call.unknown:
            return None
        parts = []
        for core, weight in collect(call.arguments[0].scalar).items():
            (product,) = core.products()
            moving = [atom for atom in product.factors if atom.unknown]
            if not all(isinstance(a, Call) and a.head is EXP and a.scale is None for a in moving):
                return None
            exponent = total(product.factors[a] * a.arguments[0].scalar for a in moving if isinstance(a, Call))
            weight *= Product(1, (), (), {a: e for a, e in product.factors.items() if not a.unknown}).close()
            if not facts.given(product.guards).positive(weight) or (product.guards and not product.indices):
                return None
            parts.append(Array.of(exponent + LOG(weight), product.domain))
        if len(parts) == 2 and not any(part.rank for part in parts) and not all(part.unknown for part in parts):
            fixed, moving_part = sorted((part.scalar for part in parts), key=lambda part: part.unknown)
            return fixed + LOGISTIC(moving_part - fixed)
        return concatenated(self, parts, facts)


LOGISTIC = Logistic("logistic")
LOG_SUM_EXP = LogSumExp("log_sum_exp")
