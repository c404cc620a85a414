"""Branch and bound, for a problem that is convex but not linear apart from its integer variables."""

from __future__ import annotations

import heapq
import itertools
import math
from collections.abc import Callable
from typing import Any

import cvxpy as cp
import numpy as np

from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.solution import Outcome

MOST_NODES = 2000
_WHOLE = 1e-6  # the distance from an integer that counts as none
_GAP = 1e-7  # the relative gain below which a node is not worth opening


def branch_and_bound(problem: Any, solve: Callable[[Any], Outcome]) -> Outcome:
    """Best bound first. `solve` is given each convex relaxation."""
    relaxation = _Relaxation(problem)
    sign, ticket = 1 if isinstance(problem.objective, cp.Minimize) else -1, itertools.count()
    best, level = Outcome("infeasible", solver="CLARABEL"), math.inf
    point: list[tuple[Any, Any]] = []
    nodes = [(-math.inf, 0, relaxation.lower, relaxation.upper)]
    for count in itertools.count():
        if not nodes or nodes[0][0] >= level:
            break
        if count == MOST_NODES:
            known = f"; the best value found is {best.value:.8g}" if best.value is not None else ""
            reason = f"branch and bound stopped after {count} nodes, with the bound {sign * nodes[0][0]:.8g}{known}"
            return Outcome("failed", reason=reason)
        *_, lower, upper = heapq.heappop(nodes)
        found = solve(relaxation.within(lower, upper))
        if found.status == "infeasible":
            continue
        if found.value is None:
            return Outcome("failed", reason=found.reason or "without integrality, the problem is unbounded")
        if (bound := sign * found.value) >= level:
            continue
        values = np.clip(relaxation.entries.value, lower, upper)
        k = int(np.argmax(distances := np.abs(values - np.rint(values))))
        if distances[k] <= _WHOLE:
            point = relaxation.point()
            best = Outcome("optimal", found.value, found.solver, "found by branch and bound")
            level = bound - _GAP * (1 + abs(bound))
            continue
        ceiling, floor = upper.copy(), lower.copy()
        ceiling[k], floor[k] = np.floor(values[k]), np.ceil(values[k])
        # Among equal bounds the newest goes first, so that a flat objective is searched in depth.
        for half in ((lower, ceiling), (floor, upper)):
            heapq.heappush(nodes, (float(f"{bound:.8g}"), -next(ticket), *half))
    for variable, value in point:
        variable.save_value(value)
    return best


class _Relaxation:
    def __init__(self, problem: Any) -> None:
        whole = [own for own in problem.variables() if own.attributes["boolean"] or own.attributes["integer"]]
        self._copies = {id(own): cp.Variable(own.shape) for own in whole}
        self._variables = problem.variables()
        self._objective = problem.objective.tree_copy(self._copies)
        self._constraints = [own.tree_copy(self._copies) for own in problem.constraints]
        self.entries = cp.hstack([cp.vec(own, order="C") for own in self._copies.values()])
        binary = np.concatenate([np.full(own.size, bool(own.attributes["boolean"])) for own in whole])
        self.lower, self.upper = np.where(binary, 0.0, -np.inf), np.where(binary, 1.0, np.inf)

    def within(self, lower: Numbers, upper: Numbers) -> Any:
        fixed = lower == upper
        above, below = np.isfinite(lower) & ~fixed, np.isfinite(upper) & ~fixed
        box = [
            self.entries[fixed] == lower[fixed],
            self.entries[above] >= lower[above],
            self.entries[below] <= upper[below],
        ]
        return cp.Problem(self._objective, [*self._constraints, *(own for own in box if own.size)])

    def point(self) -> list[tuple[Any, Any]]:
        """Each of the problem's variables, with its value in the last relaxation solved."""
        return [(own, self._copies.get(id(own), own).value) for own in self._variables]
