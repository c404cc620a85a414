"""Solves a model. HiGHS's answer to an LP stands if it passes a check; otherwise the usual solvers take it."""

from __future__ import annotations

import contextlib
from typing import Any

import numpy as np

from dualderive.model import Convention
from dualderive.modelfile.highs_models import passed
from dualderive.modelfile.matrix import Entries, Matrix
from dualderive.numeric.clock import Clock, OutOfTime
from dualderive.numeric.highs import run_highs
from dualderive.numeric.solution import Solution

_ACCURATE = 1e-6
_NOISE = 1e-13  # of the terms of the two objectives
_STRICT = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
_DEGENERATE = "The optimum is degenerate, so the multipliers may not be unique, and need not be rates of change."


def solve(
    matrix: Matrix, convention: Convention = "standard", tolerance: float | None = None, time_limit: float | None = None
) -> Solution:
    matrix.require_convex()
    clock = Clock(time_limit)
    found = by_highs(matrix, convention, tolerance, clock) if matrix.is_linear and matrix.whole is None else None
    return found or _by_usual_solvers(matrix, convention, tolerance or _ACCURATE, clock)


def by_highs(matrix: Matrix, convention: Convention, tolerance: float | None, clock: Clock) -> Solution | None:
    """Of a linear program: an optimum that passes the check, or else that the time is up."""
    highs = passed(matrix)
    # A second run goes on from the first one's basis.
    for options in ({}, _STRICT):
        for name, value in options.items():
            highs.setOptionValue(name, value)
        with contextlib.suppress(OutOfTime):
            said = run_highs(highs, clock)
            if said == "kOptimal" and (found := _checked(highs.getSolution(), matrix, convention, tolerance)):
                return found
        if not clock.left:
            return Solution("limit", reason=str(OutOfTime()))
    return None


def _checked(solution: Any, matrix: Matrix, convention: Convention, tolerance: float | None) -> Solution | None:
    priced, tolerance = matrix.priced, tolerance or _ACCURATE
    x = np.clip(solution.col_value, *matrix.columns[1:])
    # A range's price belongs to the side that its sign allows.
    prices = np.concatenate([solution.row_dual, solution.col_dual])[priced.sources]
    prices[matrix.sign * priced.directions * prices > 0] = 0
    primal = _feasible(priced.entries, x, priced.bounds, priced.directions, tolerance)
    dual = _feasible(priced.entries.transposed, prices, matrix.costs, matrix.sign * matrix.signs, tolerance)
    if not (primal and dual):
        return None
    (x, excess, sizes), (prices, shortfall, costs) = primal, dual
    gap, value = abs(prices @ excess) + abs(x @ shortfall), abs(matrix.costs @ x + matrix.offset)
    gap += _repair_cost(priced.entries, _misses(excess, priced.directions) - _NOISE * sizes, matrix.costs)
    gap += _repair_cost(
        priced.entries.transposed, _misses(shortfall, matrix.sign * matrix.signs) - _NOISE * costs, priced.bounds
    )
    terms = np.abs(prices) @ sizes + np.abs(x) @ costs
    if not gap <= tolerance * value + _NOISE * terms:
        return None
    tight = np.count_nonzero(np.abs(excess) <= 1e-9 * sizes) + np.count_nonzero(matrix.signs[x == 0])
    notes = (_DEGENERATE,) * bool(tight > len(x))
    return _optimum(matrix, x, prices, convention, "HIGHS", notes, value_error=float(gap + 2e-16 * terms))


def _misses(excess: Any, directions: Any) -> Any:
    return np.where(directions == 0, np.abs(excess), directions * excess)


def _repair_cost(entries: Entries, misses: Any, costs: Any) -> float:
    """Of meeting each missed row by the cheapest of its variables that have a cost. Its own price may be 0."""
    rows, columns, values = entries.where((misses[entries.rows] > 0) & (costs[entries.columns] * entries.values != 0))
    cheapest = np.full(len(misses), np.inf)
    np.minimum.at(cheapest, rows, misses[rows] * np.abs(costs[columns] / values))
    return float(cheapest[np.isfinite(cheapest)].sum())


def _residuals(entries: Entries, x: Any, bounds: Any) -> tuple[Any, Any]:
    """Ax - b, and the size of the terms that make it up."""
    sizes = entries._replace(values=np.abs(entries.values)).times(np.abs(x), len(bounds))
    return entries.times(x, len(bounds)) - bounds, sizes + np.abs(bounds)


def _feasible(entries: Entries, x: Any, bounds: Any, directions: Any, tolerance: float) -> tuple[Any, Any, Any] | None:
    """A point that meets each row to a share of that row's own terms, which holds in any units, and its residuals.

    It is x, or x without the rounding errors that stand for zeros: a row that has nothing else would fail by them.
    """
    for least in np.abs(x).max(initial=0) * np.array([0, 1e-16, 1e-14, 1e-12]):
        point = np.where(np.abs(x) <= least, 0, x)
        excess, sizes = _residuals(entries, point, bounds)
        if np.all(_misses(excess, directions) <= tolerance * sizes):
            return point, excess, sizes
    return None


def _by_usual_solvers(matrix: Matrix, convention: Convention, tolerance: float, clock: Clock) -> Solution:
    import scipy.sparse as sp

    from dualderive.numeric.solver.cones import Cones
    from dualderive.numeric.solver.conflicts import explained, in_time
    from dualderive.numeric.solver.convex import Settings
    from dualderive.numeric.solver.integer import solve_whole
    from dualderive.numeric.solver.program import Program

    priced, n, signed = matrix.priced, matrix.shape[1], np.flatnonzero(matrix.signs)
    count, directions = len(priced.names), np.concatenate([priced.directions, -matrix.signs[signed]])
    rows, columns, values = priced.entries.beside(Entries(count + np.arange(len(signed)), signed, np.ones(len(signed))))
    turns, order = np.where(directions < 0, -1.0, 1.0), np.argsort(directions != 0, kind="stable")
    program = Program(
        sp.csr_array((matrix.sign * matrix.curvature.values, matrix.curvature[:2]), (n, n)),
        matrix.sign * matrix.costs,
        sp.csr_array((turns[rows] * values, (rows, columns)), (len(order), n))[order],
        (turns * np.pad(priced.bounds, (0, len(signed))))[order],
        Cones(int(np.sum(directions == 0)), int(np.sum(directions != 0)), []),
        matrix.sign * matrix.offset,
    )
    settings = Settings(tolerance, clock=clock)
    if (whole := matrix.whole) is None:
        answer = explained(program, in_time(program, settings), settings)
    else:
        box = matrix.columns.lower[whole], matrix.columns.upper[whole]
        answer = solve_whole(program, program, whole, box, np.zeros(len(order)), matrix.sign, settings)
    prices = None if answer.z is None else -matrix.sign * (turns * answer.z[np.argsort(order)])[:count]
    if answer.status == "optimal":
        notes = (*answer.notes, *[_DEGENERATE] * (answer.other_z is not None))
        return _optimum(matrix, answer.x, prices, convention, answer.solver, notes, answer.error, answer.value_error)
    ray = {}
    if answer.status == "infeasible" and prices is not None:
        ray = _named(priced.names, matrix.weights(convention) * prices / (np.abs(prices).max() or 1))
    elif answer.status == "unbounded" and answer.x is not None:
        ray = _named(matrix.columns.names, answer.x / np.abs(answer.x).max())
    marked: list[int] = (
        [] if answer.conflict is None else np.flatnonzero(answer.conflict[np.argsort(order)][:count]).tolist()
    )
    conflict: tuple[dict[str, Any], ...] = tuple(
        {"name": priced.names[row], "text": None, "line": None, "at": []} for row in marked
    )
    return Solution(answer.status, solver=answer.solver, reason=answer.reason, ray=ray, conflict=conflict)


def _named(names: Any, values: Any) -> dict[str, float]:
    return dict(zip(names, (values + 0.0).tolist(), strict=True))


def _optimum(
    matrix: Matrix,
    x: Any,
    prices: Any,
    convention: Convention,
    solver: str,
    notes: tuple[str, ...] = (),
    error: float = 0.0,
    value_error: float = 0.0,
) -> Solution:
    """From the shadow prices, if there are any. `error` is relative to the largest number of each kind."""
    x, priced, names = np.clip(x, *matrix.columns[1:]), matrix.priced, matrix.columns.names
    slopes = matrix.curvature.times(x, len(x))
    found = {"variables": (names, x)}
    if prices is not None:
        excess, sizes = _residuals(priced.entries.transposed, prices, matrix.costs + slopes)
        noise = max(1e-12, error) * (sizes + _residuals(matrix.curvature, x, matrix.costs)[1])
        costs = np.where((np.abs(excess) <= noise) | (matrix.sign * matrix.signs * excess > 0), 0, -excess)
        costs *= 1 if convention == "shadow-price" else matrix.sign * matrix.signs
        signed = np.flatnonzero(matrix.signs)
        found["multipliers"] = priced.names, matrix.weights(convention) * prices
        found["reduced_costs"] = [names[j] for j in signed.tolist()], costs[signed]
    errors = {
        key: dict.fromkeys(keys, error * np.abs(own).max(initial=0)) for key, (keys, own) in found.items() if error
    }
    value = float((matrix.costs + slopes / 2) @ x + matrix.offset)
    parts: dict[str, Any] = {key: _named(*own) for key, own in found.items()}
    return Solution("optimal", value, solver=solver, notes=notes, error=value_error, errors=errors, **parts)
