"""What a first-order method found."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dualderive.errors import Unfinished
from dualderive.expr import Constraint, Family, Symbol, declared_domain
from dualderive.model import Derivation, Problem
from dualderive.numeric.evaluate import Numbers, evaluate
from dualderive.numeric.firstorder.run import EDGE, Certificate, Run
from dualderive.numeric.instance import Instance
from dualderive.numeric.solution import Solution, Status, by_name
from dualderive.numeric.violation import violation

_HAIR = 1e-9  # rounding can take the bound this far past the value


@dataclass(frozen=True)
class CertifiedSolution(Solution):
    """Whatever the status, the point is feasible and the optimum lies between the bounds, of which `value` is one."""

    lower_bound: float = -math.inf
    upper_bound: float = math.inf
    gap: float = math.inf  # between the bounds, relative to `value`
    passes: float = 0.0  # over the data, checks included
    dual_variables: Mapping[str, Any] = field(default_factory=dict, repr=False)  # the point that proves the bound
    details: Mapping[str, Any] = field(default_factory=dict, repr=False)  # the method's own, as in `as_json`
    history: Sequence[tuple[float, float]] = field(default=(), repr=False)  # passes and gaps
    tolerance: float = field(default=0.0, repr=False)

    def as_json(self) -> dict[str, Any]:
        proof = {name: getattr(self, name) for name in ("lower_bound", "upper_bound", "gap", "passes")}
        return super().as_json() | proof | {"dual_variables": dict(self.dual_variables), **self.details}

    def plot(self) -> Any:
        """A matplotlib Figure of the gap against passes."""
        from matplotlib.figure import Figure

        figure = Figure(figsize=(5.6, 4), layout="constrained")
        axes, shown = figure.add_subplot(), [pair for pair in self.history if 0 < pair[1] < math.inf]
        passes, gaps = [pair[0] for pair in shown], [pair[1] for pair in shown]
        axes.plot(passes, gaps, marker="." if len(shown) < 60 else "", label=self.solver)
        axes.axhline(self.tolerance, color="black", linestyle="--", linewidth=1, label="tolerance")
        axes.set(yscale="log", xlabel="passes over the data", ylabel="relative duality gap", xlim=(0, None))
        axes.legend()
        return figure


def certified(
    status: Status,
    method: str,
    found: Certificate,
    run: Run,
    derivation: Derivation,
    instance: Instance,
    names: Sequence[str | None],
) -> CertifiedSolution:
    def nested(point: Mapping[Symbol, Numbers]) -> dict[str, Any]:
        return {symbol.name: instance.nested(symbol.domain, values + 0.0) for symbol, values in point.items()}

    primal, prices = derivation.primal, _prices(derivation, instance, found.dual_point)
    gap = primal.sign * (found.value - found.bound)
    if not gap >= -_HAIR * max(abs(found.value), run.first_gap, _HAIR):
        raise Unfinished(
            f"{method} failed: the value {found.value:g} and the bound {found.bound:g} do not fit together"
        )
    if not _is_feasible(primal, instance, found.point):
        raise Unfinished(f"{method} failed: its point breaks a constraint")
    if derivation.dual and found.dual_point and not _is_feasible(derivation.dual, instance, found.dual_point):
        raise Unfinished(f"{method} failed: its dual point breaks a constraint")
    gap = max(gap, 0.0)
    if status == "optimal" and not run.accepts(gap * (1 - _HAIR), found.value):
        status = "limit"
    lower, upper = sorted((found.value, found.bound if gap else found.value))
    point = {variable: found.point[variable] for variable in primal.variables}
    reasons = {
        "limit": run.trouble or "stopped before the gap was small enough",
        "interrupted": "this is the best point so far",
    }
    return CertifiedSolution(
        status,
        found.value,
        nested(point),
        by_name(primal.constraints, names or [None] * len(prices), prices, instance),
        point,
        prices,
        method,
        reasons.get(status, ""),
        error=gap,
        lower_bound=lower,
        upper_bound=upper,
        gap=run.relative(gap, found.value),
        passes=round(run.passes, 2),
        dual_variables=nested(found.dual_point),
        details=found.facts,
        history=tuple(run.history),
        tolerance=run.settings.tolerance,
    )


def _is_feasible(problem: Problem, instance: Instance, point: Mapping[Symbol, Numbers]) -> bool:
    """As typed, and up to rounding. The methods build only feasible points, so this guards against their faults."""
    domains = (constraint for variable in problem.variables for constraint in declared_domain(variable))
    return all(_meets(constraint, instance, point) for constraint in (*problem.constraints, *domains))


def _meets(constraint: Constraint, instance: Instance, point: Mapping[Symbol, Numbers]) -> bool:
    worst = violation(constraint, instance, point, EDGE).max(initial=0)
    if worst <= 0:
        return True
    sides = (
        evaluate(Family(constraint.domain, side), instance, point, EDGE) for side in (constraint.left, constraint.right)
    )
    return bool(worst <= _HAIR * max(np.abs(own).max(initial=1) for own in (*sides, *point.values())) < math.inf)


def _prices(
    derivation: Derivation, instance: Instance, dual_point: Mapping[Symbol, Numbers]
) -> tuple[Numbers | None, ...]:
    formulas = derivation.multiplier_values if dual_point else {}
    prices = {
        own.position: evaluate(Family(own.symbol.domain, formulas[own.symbol]), instance, dual_point, EDGE) + 0.0
        for own in derivation.multipliers
        if own.position is not None and own.symbol in formulas
    }
    return tuple(map(prices.get, range(len(derivation.primal.constraints))))
