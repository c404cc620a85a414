"""Solves one instance of a problem."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from dualderive.analysis.occurrences import has_call
from dualderive.expr import Constraint, Family, Symbol
from dualderive.model import Convention, Problem
from dualderive.model.signs import orientation
from dualderive.numeric.evaluate import Numbers, evaluate
from dualderive.numeric.instance import Instance
from dualderive.numeric.lowering import Lowering, lowered
from dualderive.numeric.observed import with_observed_facts
from dualderive.numeric.solution import Solution, by_name
from dualderive.numeric.solvers import optimise
from dualderive.numeric.statements import NotConvex
from dualderive.numeric.violation import nearest_allowed

__all__ = ["Solution", "solve"]


def solve(
    problem: Problem,
    data: Mapping[str, Any] | Instance,
    *,
    convention: Convention = "standard",
    names: Sequence[str | None] | None = None,
    tolerance: float | None = None,
    solver: str | None = None,
) -> Solution:
    """The optimum of a problem that is convex with this data, apart from integer variables. Others raise `Unfinished`.

    `names` has a multiplier's name for each constraint, for those that the problem leaves unnamed. `tolerance` is the
    relative error to aim for, and `solver` (CLARABEL or SCS) rules out the other. The lowering is kept with the
    problem, so another instance costs only its solve.
    """
    instance = data if isinstance(data, Instance) else Instance(problem, data)
    lowering = _lowering(problem, instance)
    model = lowering.build(instance)
    outcome = optimise(model.problem, tolerance, solver)
    if outcome.status != "optimal":
        return Solution(outcome.status, solver=outcome.solver, reason=outcome.reason)
    point = {symbol: nearest_allowed(symbol, values) + 0.0 for symbol, values in model.point().items()}
    if any(_only_in_the_limit(own, instance, point) for own in lowering.curved):
        return Solution("infeasible", solver=outcome.solver, reason="a constraint is met only in the limit")
    found, prices = model.prices(), list[Numbers | None]()
    for position, own in enumerate(problem.constraints):
        if lowering.prepared.constraints[position].kept or model.problem.is_mixed_integer():
            prices.append(None)
        else:
            price = found[position] if position in found else np.zeros(instance.count(own.domain))
            prices.append(orientation(own, problem.sign, convention) * price + 0.0)
    variables = {symbol.name: instance.nested(symbol.domain, values) for symbol, values in point.items()}
    multipliers = by_name(problem.constraints, names or [None] * len(prices), prices, instance)
    value = None if outcome.value is None else outcome.value + 0.0
    return Solution("optimal", value, variables, multipliers, point, tuple(prices), outcome.solver, outcome.reason)


def _lowering(problem: Problem, instance: Instance) -> Lowering:
    try:
        return lowered(problem)
    except NotConvex:
        return Lowering(with_observed_facts(problem, instance))


def _only_in_the_limit(constraint: Constraint, instance: Instance, point: Mapping[Symbol, Numbers]) -> bool:
    """Whether, as in exp(x) <= 0, all of a function's value is in excess and no point nearby does much better.

    A solver accepts such a point once the excess is below its tolerance.
    """
    whole, curved = (Family(constraint.domain, e) for e in (constraint.excess, constraint.excess.where(has_call)))
    excess = evaluate(whole, instance, point)
    suspect = np.isfinite(excess) & (excess > 0)
    if not suspect.any():
        return False
    suspect &= np.isclose(excess, evaluate(curved, instance, point), rtol=1e-3, atol=0)
    random = np.random.default_rng(0)
    for _ in range(3):
        if not suspect.any():
            break
        moved = {
            symbol: own + 1e-3 * (1 + np.abs(own)) * random.uniform(0, 1, own.size) for symbol, own in point.items()
        }
        suspect &= np.isclose(evaluate(whole, instance, moved), excess, rtol=0.25, atol=0)
    return bool(suspect.any())
