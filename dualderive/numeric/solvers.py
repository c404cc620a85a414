"""Runs solvers on a CVXPY problem until one gives an answer that stands up to checking."""

from __future__ import annotations

import contextlib
import io
import itertools
import math
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np

from dualderive.errors import Unfinished
from dualderive.numeric.branching import branch_and_bound
from dualderive.numeric.certificates import CONVINCING, needed_strength, optimality_error, spread, strength
from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.rescaling import rescaled
from dualderive.numeric.solution import Outcome, Status

ACCURATE = 1e-6  # an estimated relative error that ends the search
ACCEPTABLE = 4e-5  # and one that will do when nothing better is found

# With the default one, the memory for a product of matrices grows as the square of their size.
_BACKEND = "COO"
_TIGHT = {"tol_gap_abs": 1e-12, "tol_gap_rel": 1e-12, "tol_feas": 1e-12, "tol_ktratio": 1e-10, "max_iter": 400}
_WARY = {"tol_infeas_abs": 1e-13, "tol_infeas_rel": 1e-13}
_STUBBORN = {f"{kind}tol_infeas_{own}": 0 for kind in ("", "reduced_") for own in ("abs", "rel")}
_CAUTIOUS = _TIGHT | {"max_step_fraction": 0.8, "equilibrate_enable": False}
_SLOW = _TIGHT | {"max_step_fraction": 0.5, "static_regularization_constant": 1e-12, "presolve_enable": False}


class _Attempt(NamedTuple):
    solver: str
    options: Mapping[str, Any]
    rescale: bool = False  # in the units of the last point
    goes_on: bool = False  # takes the last attempt's steps and then more, and so is no use if that one got stuck


_ATTEMPTS = (
    _Attempt("CLARABEL", {}),
    _Attempt("CLARABEL", _TIGHT | _WARY, goes_on=True),
    _Attempt("CLARABEL", _TIGHT | _WARY, rescale=True),
    _Attempt("CLARABEL", _CAUTIOUS),
    _Attempt("CLARABEL", _SLOW),
    _Attempt("CLARABEL", _TIGHT | _STUBBORN),
    *[_Attempt("CLARABEL", _TIGHT | _WARY, rescale=True)] * 3,
    _Attempt("SCS", {"eps_abs": 1e-9, "eps_rel": 1e-9, "max_iters": 20_000}),
)


def optimise(problem: Any, tolerance: float | None = None, solver: str | None = None) -> Outcome:
    # SCS prints its warnings.
    with warnings.catch_warnings(), np.errstate(all="ignore"), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")
        if not any(variable.size for variable in problem.variables()):
            return _without_variables(problem)
        if not problem.is_dcp():
            raise Unfinished("with this data, CVXPY does not accept the problem as convex")
        try:
            outcome = _solved(problem, tolerance or ACCURATE, solver)
            return _if_feasible(problem, outcome) if outcome.status == "unbounded" else _finite(problem, outcome)
        except ValueError as error:
            if "nan" not in str(error).lower() and "inf" not in str(error).lower():
                raise
            return Outcome("failed", reason="with this data, a coefficient is infinite or undefined")


def _solved(problem: Any, wanted: float, solver: str | None = None) -> Outcome:
    if not problem.is_mixed_integer():
        return _convex(problem, wanted, solver)
    if problem.is_lp():
        return _linear(problem)
    return branch_and_bound(problem, lambda relaxation: _convex(relaxation, wanted, solver))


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
    try:
        problem.solve(solver="HIGHS", canon_backend=_BACKEND, mip_rel_gap=1e-9)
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
    found = _solved(search, ACCEPTABLE)
    return unbounded if found.status == "optimal" else found


@dataclass(frozen=True, slots=True)
class _Run:
    solver: str
    claim: Status
    error: float  # of an optimum, relative; of a certificate, the reciprocal of its strength
    data: Mapping[str, Any]
    solution: Any
    forced: bool = False  # by rescaling, or by ignoring signs of infeasibility


def _runs(problem: Any, attempts: Iterable[_Attempt]) -> Iterator[_Run]:
    forms: dict[str, Any] = {}
    last: tuple[Numbers, Numbers] | None = None
    said = ""
    for solver, options, rescale, goes_on in attempts:
        if (rescale and last is None) or (goes_on and said not in ("solved", "primalinfeasible", "dualinfeasible")):
            continue
        try:
            if solver not in forms:
                forms[solver] = problem.get_problem_data(solver, canon_backend=_BACKEND, solver_opts={})
            data, chain, inverse = forms[solver]
            if solver == "SCS" and not data["b"].size:
                continue
            units = rescaled(data, *last) if rescale and last else None
            raw = chain.solve_via_data(problem, units.data if units else data, solver_opts=dict(options))
        except (cp.SolverError, ArithmeticError):
            continue
        except BaseException as error:  # Clarabel's panics derive from nothing narrower
            if type(error).__name__ != "PanicException":
                raise
            continue
        point = [np.array(v) for v in ((raw["x"], raw["s"], raw["y"]) if solver == "SCS" else (raw.x, raw.s, raw.z))]
        x, s, z = units.original(*point) if units else point
        said = (raw["info"]["status"] if solver == "SCS" else str(raw.status)).lower()
        if "infeasible" in said or "unbounded" in said:
            claim: Status = "unbounded" if "dual" in said or "unbounded" in said else "infeasible"
            yield _Run(solver, claim, 1 / strength(data, claim, x, s, z), data, None)
        elif "solved" in said or solver == "CLARABEL":
            cost = units.cost if units else 1.0
            solution = chain.invert(raw if solver == "SCS" else _Solved(raw, x, z, cost * raw.obj_val), inverse)
            last = (x, s) if np.isfinite(x).all() and np.isfinite(s).all() and s.size > 1 else last
            # In the old units, rounding would swamp the residuals of a rescaled run.
            doubt = optimality_error(units.data if units else data, point, (1 + abs(solution.opt_val)) / cost)
            yield _Run(solver, "optimal", doubt, data, solution, rescale or _STUBBORN.items() <= options.items())


class _Solved:
    """Clarabel's last point, whatever it says of it: the point is judged by its residuals."""

    status = "Solved"

    def __init__(self, raw: Any, x: Numbers, z: Numbers, value: float) -> None:
        self._raw, self.x, self.z, self.obj_val = raw, x, z, value

    def __getattr__(self, name: str) -> Any:
        return getattr(self._raw, name)


def _convex(problem: Any, wanted: float, solver: str | None = None, searching: bool = True) -> Outcome:
    runs: list[_Run] = []
    best = None
    for name, attempts in itertools.groupby(_ATTEMPTS, key=lambda attempt: attempt.solver):
        if name == "SCS" and not solver and problem.is_lp():
            return _linear(problem)
        for run in _runs(problem, attempts) if solver in (None, name) else ():
            if searching and run.forced and run.error <= ACCEPTABLE and _is_a_mirage(problem, run):
                continue
            runs.append(run)
            best = min((own for own in runs if own.claim == "optimal"), key=lambda own: own.error, default=None)
            if best and best.error <= wanted:
                return _accepted(problem, best)
            if (
                run.claim != "optimal"
                and run.error * needed_strength(run.data) <= 1
                and not (best and best.error <= ACCEPTABLE)
            ):
                return Outcome(run.claim, solver=run.solver)
        if best and best.error <= ACCEPTABLE:
            return _accepted(problem, best)
        if strong := [run for run in runs if run.claim != "optimal" and run.error * CONVINCING <= 1]:
            return Outcome(strong[0].claim, solver=strong[0].solver)
    if searching and runs and (found := _in_growing_boxes(problem, spread(runs[0].data))):
        return found
    estimate = f"; the best point's relative error may be {best.error:.1g}" if best and best.error < 1 else ""
    return Outcome("failed", reason=f"neither Clarabel nor SCS gave an answer that passes the checks{estimate}")


def _accepted(problem: Any, run: _Run) -> Outcome:
    # After it stores the point CVXPY evaluates the objective, and inverts a matrix that may be singular there.
    with contextlib.suppress(np.linalg.LinAlgError):
        problem.unpack(run.solution)
    return Outcome("optimal", float(run.solution.opt_val), run.solver)


def _is_a_mirage(problem: Any, run: _Run) -> bool:
    """Whether the point is far out, although the value has stopped improving, or nothing is feasible, near the data.

    Where the feasible set has no interior, far points can miss it by no more than rounding and yet do much better.
    """
    scale, values = spread(run.data), run.solution.primal_vars
    if max(np.abs(values[own.id]).max(initial=0) for own in problem.variables() if own.id in values) <= 1e4 * scale:
        return False
    near, further = (_in_a_box(problem, radius * scale).value for radius in (10, 100))
    if near is None or further is None:
        return True
    slack = ACCEPTABLE * (1 + abs(further))
    return bool(abs(near - further) <= slack < abs(further - run.solution.opt_val) / 2)


def _in_a_box(problem: Any, radius: float) -> Outcome:
    box = [cp.abs(variable) <= radius for variable in problem.variables() if variable.size]
    return _convex(cp.Problem(problem.objective, [*problem.constraints, *box]), ACCURATE, searching=False)


def _in_growing_boxes(problem: Any, scale: float) -> Outcome | None:
    """For an optimum at infinity, which no certificate shows: min -log(x) is unbounded, and min 1/x has the value 0."""
    if scale > 1e5:
        return None
    values: list[float] = []
    radius = 0.0
    for power in range(1, 9):
        if (outcome := _in_a_box(problem, scale * 10**power)).value is None:
            if values or outcome.status != "infeasible":
                break
            continue
        radius = scale * 10**power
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
    if len(gains) >= 2 and steady and gains[0] > 100 * ACCEPTABLE and radius >= CONVINCING * scale**2:
        return Outcome(
            "unbounded", solver="CLARABEL", reason="the value improves steadily as bounds on the variables grow"
        )
    return None


def _gains(values: Sequence[float]) -> list[float]:
    return [earlier - later for earlier, later in itertools.pairwise(values)]
