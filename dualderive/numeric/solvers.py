"""Runs solvers on a CVXPY problem until one gives an answer that stands up to checking."""

from __future__ import annotations

import itertools
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np

from dualderive.errors import Unfinished
from dualderive.numeric.certificates import optimality_error, spread, strength
from dualderive.numeric.solution import Status

ACCURATE = 1e-6  # an estimated relative error that ends the search
ACCEPTABLE = 4e-5  # and one that will do when nothing better is found

_TIGHT = {"tol_gap_abs": 1e-12, "tol_gap_rel": 1e-12, "tol_feas": 1e-12, "tol_ktratio": 1e-10, "max_iter": 400}
_WARY = {"tol_infeas_abs": 1e-13, "tol_infeas_rel": 1e-13}
_ATTEMPTS: tuple[tuple[str, Mapping[str, Any]], ...] = (
    ("CLARABEL", {}),
    ("CLARABEL", _TIGHT | _WARY),
    ("CLARABEL", _TIGHT | {"max_step_fraction": 0.8, "equilibrate_enable": False}),
    (
        "CLARABEL",
        _TIGHT | {"max_step_fraction": 0.5, "static_regularization_constant": 1e-12, "presolve_enable": False},
    ),
    ("SCS", {"eps_abs": 1e-9, "eps_rel": 1e-9, "max_iters": 20_000}),
)


@dataclass(frozen=True, slots=True)
class Outcome:
    """If it is `optimal`, the problem's variables and constraints hold their values."""

    status: Status
    value: float | None = None
    solver: str = ""
    reason: str = ""


def optimise(problem: Any, tolerance: float | None = None, solver: str | None = None) -> Outcome:
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        if not any(variable.size for variable in problem.variables()):
            return _without_variables(problem)
        if not problem.is_dcp():
            raise Unfinished("with this data, CVXPY does not accept the problem as convex")
        try:
            outcome = (
                _linear(problem) if problem.is_mixed_integer() else _convex(problem, tolerance or ACCURATE, solver)
            )
            return _if_feasible(problem, outcome) if outcome.status == "unbounded" else _finite(problem, outcome)
        except ValueError as error:
            if "nan" not in str(error).lower() and "inf" not in str(error).lower():
                raise
            return Outcome("failed", reason="with this data, a coefficient is infinite or undefined")


def _sign(problem: Any) -> int:
    return 1 if isinstance(problem.objective, cp.Minimize) else -1


def _finite(problem: Any, outcome: Outcome) -> Outcome:
    """An objective with an infinite constant in it has no finite value anywhere."""
    if outcome.value is None or math.isfinite(outcome.value):
        return outcome
    if math.isnan(outcome.value):
        return Outcome("failed", reason="with this data, the objective is undefined")
    status: Status = "infeasible" if _sign(problem) * outcome.value > 0 else "unbounded"
    return Outcome(status, reason="with this data, the objective is infinite everywhere")


def _without_variables(problem: Any) -> Outcome:
    for variable in problem.variables():
        variable.save_value(np.zeros(variable.shape))
    for constraint in problem.constraints:
        sides = np.concatenate([np.ravel(side.value) for side in constraint.args])
        if not np.all(constraint.violation() <= 1e-8 * (1 + np.abs(sides[np.isfinite(sides)]).max(initial=0))):
            return Outcome("infeasible", reason="a constraint without variables is false")
    return _finite(problem, Outcome("optimal", float(problem.objective.value)))


def _linear(problem: Any) -> Outcome:
    if not problem.is_lp():
        raise Unfinished(
            "integer variables can be solved for only in a linear problem",
            hint="its dual is convex, and solving that gives a bound",
        )
    try:
        problem.solve(solver="HIGHS", mip_rel_gap=1e-9)
    except cp.SolverError:
        return Outcome("failed", solver="HIGHS", reason="HiGHS failed")
    if problem.status == "optimal":
        return Outcome("optimal", float(problem.solution.opt_val), "HIGHS")
    if problem.status in ("infeasible", "unbounded", "infeasible_or_unbounded"):
        return Outcome("infeasible" if problem.status == "infeasible" else "unbounded", solver="HIGHS")
    return Outcome("failed", solver="HIGHS", reason=f"HiGHS ended with the status {problem.status}")


def _if_feasible(problem: Any, unbounded: Outcome) -> Outcome:
    """A direction of descent shows only that the problem is unbounded or infeasible."""
    level = _sign(problem) * problem.objective.expr <= cp.Variable()
    search = cp.Problem(cp.Minimize(0), [*problem.constraints, level])
    found = _linear(search) if search.is_mixed_integer() else _convex(search, ACCEPTABLE)
    return unbounded if found.status == "optimal" else found


@dataclass(frozen=True, slots=True)
class _Run:
    solver: str
    claim: Status
    error: float  # of an optimum, relative; of a certificate, the reciprocal of its strength
    data: Mapping[str, Any]
    solution: Any


def _runs(problem: Any, only: str | None) -> Iterator[_Run]:
    forms: dict[str, Any] = {}
    for solver, options in (attempt for attempt in _ATTEMPTS if only in (None, attempt[0])):
        try:
            if solver not in forms:
                forms[solver] = problem.get_problem_data(solver, solver_opts={})
            data, chain, inverse = forms[solver]
            raw = chain.solve_via_data(problem, data, solver_opts=dict(options))
        except (cp.SolverError, ArithmeticError):
            continue
        except BaseException as error:  # Clarabel's panics derive from nothing narrower
            if type(error).__name__ != "PanicException":
                raise
            continue
        x, s, z = (np.array(v) for v in ((raw["x"], raw["s"], raw["y"]) if solver == "SCS" else (raw.x, raw.s, raw.z)))
        said = (raw["info"]["status"] if solver == "SCS" else str(raw.status)).lower()
        if "infeasible" in said or "unbounded" in said:
            claim: Status = "unbounded" if "dual" in said or "unbounded" in said else "infeasible"
            yield _Run(solver, claim, 1 / strength(data, claim, x, s, z), data, None)
        elif "solved" in said or solver == "CLARABEL":
            solution = chain.invert(raw if solver == "SCS" else _Solved(raw), inverse)
            yield _Run(solver, "optimal", optimality_error(data, x, s, z, solution.opt_val), data, solution)


class _Solved:
    """Clarabel's last point, whatever it says of it: the point is judged by its residuals."""

    status = "Solved"

    def __init__(self, raw: Any) -> None:
        self._raw = raw

    def __getattr__(self, name: str) -> Any:
        return getattr(self._raw, name)


def _convex(problem: Any, wanted: float, solver: str | None = None, searching: bool = True) -> Outcome:
    runs: list[_Run] = []
    for run in _runs(problem, solver):
        runs.append(run)
        best = min((own for own in runs if own.claim == "optimal"), key=lambda own: own.error, default=None)
        if best and (best.error <= wanted or (best.error <= ACCEPTABLE and len(runs) == len(_ATTEMPTS) - 1)):
            return _accepted(problem, best)
        if run.claim != "optimal" and run.error <= 1e-3 and not (best and best.error <= ACCEPTABLE):
            return Outcome(run.claim, solver=run.solver)
        if len(runs) == len(_ATTEMPTS) - 1 and not solver and problem.is_lp():
            return _linear(problem)
    best = min((own for own in runs if own.claim == "optimal"), key=lambda own: own.error, default=None)
    if best and best.error <= max(wanted, ACCEPTABLE):
        return _accepted(problem, best)
    if searching and runs and (found := _in_growing_boxes(problem, spread(runs[0].data))):
        return found
    claims = [run for run in runs if run.claim != "optimal"]
    if len(claims) > 2 and len({run.claim for run in claims}) == 1 and not (best and best.error < 1e-2):
        return Outcome(claims[0].claim, solver=claims[0].solver)
    estimate = f"; the best point's relative error may be {best.error:.1g}" if best and best.error < 1 else ""
    return Outcome("failed", reason=f"neither Clarabel nor SCS gave an answer that passes the checks{estimate}")


def _accepted(problem: Any, run: _Run) -> Outcome:
    problem.unpack(run.solution)
    return Outcome("optimal", float(run.solution.opt_val), run.solver)


def _in_growing_boxes(problem: Any, scale: float) -> Outcome | None:
    """For an optimum at infinity, which no certificate shows: min -log(x) is unbounded, and min 1/x has the value 0."""
    if scale > 1e5:
        return None
    values: list[float] = []
    for power in range(1, 9):
        box = [cp.abs(variable) <= scale * 10**power for variable in problem.variables() if variable.size]
        boxed = cp.Problem(problem.objective, [*problem.constraints, *box])
        if (outcome := _convex(boxed, ACCURATE, searching=False)).value is None:
            if values or outcome.status != "infeasible":
                break
            continue
        values.append(_sign(problem) * outcome.value)
        gains = _gains(values)
        if (
            len(gains) >= 2
            and abs(gains[-1]) <= ACCEPTABLE / 2 * (1 + abs(values[-1]))
            and gains[-1] <= gains[-2] / 2 + 1e-7
        ):
            return Outcome("optimal", outcome.value, outcome.solver, "found with the variables bounded")
    gains = _gains(values)[-3:]
    steady = all(later >= 0.98 * earlier for earlier, later in itertools.pairwise(gains))
    if len(gains) >= 2 and steady and gains[0] > 100 * ACCEPTABLE:
        return Outcome(
            "unbounded", solver="CLARABEL", reason="the value improves steadily as bounds on the variables grow"
        )
    return None


def _gains(values: Sequence[float]) -> list[float]:
    return [earlier - later for earlier, later in itertools.pairwise(values)]
