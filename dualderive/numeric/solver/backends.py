"""Calls Clarabel, SCS and HiGHS. What they return is a claim, and nothing here checks it."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, Literal

import clarabel
import numpy as np
import scipy.sparse as sp

from dualderive.immutable import immutable
from dualderive.numeric.clock import Clock, under_way
from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.highs import run_highs
from dualderive.numeric.solver.cones import Cones, Curved, Exponential, Power, Rotated, Semidefinite
from dualderive.numeric.solver.program import Pair, Program, upper_triangle

Pace = Literal["hasty", "usual", "cautious"]

_LARGEST_ITERATE = 1e100  # Clarabel panics on an iterate that has overflowed
_BRIEF = 500  # rows and columns
_NEARLY = 1e-8  # a hasty run that stalls below this error has a point
_LIGHT = 10  # entries in a column of the factors, on average
_FILLED = 20  # entries in the factors, for each in the program


@immutable
class Claim:
    status: Literal["optimal", "infeasible", "unbounded", "nothing"]
    pair: Pair
    steps: int = 0
    bound: float = -math.inf  # on the optimum over whole numbers
    cut_short: bool = False  # by the limit on nodes
    converged: bool = False  # by Clarabel's own tests
    filled: bool = False  # whether the factors of its systems filled in


def rotation(cones: Cones) -> Any:
    """Between |u|² <= 2pq and the second-order cone that solvers know, either way."""
    if not any(isinstance(own, Rotated) for own in cones.curved):
        return None
    diagonal, beside = np.ones(len(cones.owners)), np.zeros(len(cones.owners))
    for own in cones.curved:
        if isinstance(own, Rotated):
            k = own.rows[:, 0]
            diagonal[k], diagonal[k + 1], beside[k] = math.sqrt(0.5), -math.sqrt(0.5), math.sqrt(0.5)
    return sp.diags_array([diagonal, beside[:-1], beside[:-1]], offsets=[0, 1, -1], format="csr")


def by_clarabel(program: Program, clock: Clock, tolerance: float, pace: Pace = "usual", steps: int = 200) -> Claim:
    """A hasty run does not refine its steps, which saves a third of the time, and has a point only if it converges."""
    settings, cones = clarabel.DefaultSettings(), program.cones
    settings.verbose, settings.presolve_enable, settings.max_iter = False, False, steps
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = tolerance
    settings.tol_infeas_abs = settings.tol_infeas_rel = tolerance
    settings.tol_ktratio = 100 * tolerance
    settings.iterative_refinement_enable = pace != "hasty"
    if pace == "hasty":
        settings.reduced_tol_gap_abs = settings.reduced_tol_gap_rel = settings.reduced_tol_feas = _NEARLY
    elif pace == "cautious":
        settings.max_step_fraction, settings.equilibrate_enable = 0.8, False
        settings.static_regularization_constant = 1e-11
    kinds = [clarabel.ZeroConeT(cones.equations), clarabel.NonnegativeConeT(cones.inequalities)]
    kinds += [_clarabel_cone(own, k) for own, k in _in_order(cones)]
    turn = rotation(cones)
    matrix, b = (program.A, program.b) if turn is None else (turn @ program.A, turn @ program.b)
    doing = "Clarabel"

    def must_stop(info: Any) -> bool:
        nonlocal doing
        doing = f"Clarabel, step {info.iterations}, gap {info.gap_rel:.0e}"
        return not (clock.left and abs(info.cost_primal) < _LARGEST_ITERATE)

    def work() -> Any:
        solver = clarabel.DefaultSolver(upper_triangle(program.P), program.c, matrix.tocsc(), b, kinds, settings)
        solver.set_termination_callback(must_stop)
        entries = solver.get_info().linsolver.nnzL
        # A quadratic leaves rows with both slack and multiplier small, and polishing factors anew for a wrong guess at
        # them. Where factors take less time than their ordering, two more steps cost less.
        if pace == "hasty" and program.P.nnz and not cones.curved and entries <= _LIGHT * sum(program.A.shape):
            settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = tolerance / 100
            solver.update(settings=settings)
        return solver.solve(), entries > _FILLED * (program.A.nnz + program.P.nnz + len(b))

    try:
        with under_way(lambda: doing):
            result, filled = clock.run_briefly(work) if sum(program.A.shape) <= _BRIEF else clock.run(work)
    except BaseException as error:  # Clarabel's panics derive from nothing narrower
        if type(error).__name__ != "PanicException":
            raise
        return _nothing(program)
    clock.check()
    said, z = str(result.status), np.array(result.z)
    pair = Pair(np.array(result.x), z if turn is None else turn @ z)
    if "Infeasible" in said:
        return Claim("infeasible" if "Primal" in said else "unbounded", pair, converged="Almost" not in said)
    if pace == "hasty" and not said.endswith("Solved"):
        return _nothing(program)
    return Claim("optimal", pair, result.iterations, converged=said == "Solved", filled=filled)  # whatever it reached


def _in_order(cones: Cones) -> list[tuple[Curved, int]]:
    return sorted(((own, k) for own in cones.curved for k in range(own.count)), key=lambda one: one[0].rows[one[1], 0])


def _clarabel_cone(cone: Curved, k: int) -> Any:
    if isinstance(cone, Semidefinite):
        return clarabel.PSDTriangleConeT(cone.side)
    if isinstance(cone, Power):
        return clarabel.PowerConeT(float(cone.alpha[k]))
    return clarabel.ExponentialConeT() if isinstance(cone, Exponential) else clarabel.SecondOrderConeT(cone.width)


def by_scs(program: Program, clock: Clock, tolerance: float) -> Claim:
    import scs

    cones, order = program.cones, np.arange(len(program.b))
    if not len(order):
        return _nothing(program)
    kinds: dict[str, Any] = {"z": cones.equations, "l": cones.inequalities, "q": [], "s": [], "ep": 0, "p": []}
    for own, k in _in_order(cones):
        if isinstance(own, Semidefinite):
            kinds["s"].append(own.side)
            order[own.rows[k]] = own.rows[k][np.lexsort(own.places[::-1])]  # SCS reads the other triangle
        elif isinstance(own, Exponential):
            kinds["ep"] += 1
        else:
            kinds["p" if isinstance(own, Power) else "q"].append(own.alpha[k] if isinstance(own, Power) else own.width)
    turn = rotation(cones)
    turn = (sp.eye_array(len(order), format="csr") if turn is None else turn)[order]
    data = {
        "P": sp.csc_matrix(upper_triangle(program.P)),
        "c": program.c,
        "A": sp.csc_matrix(turn @ program.A),
        "b": turn @ program.b,
    }
    limit = {"time_limit_secs": clock.left} if clock.left < math.inf else {}
    result = scs.solve(data, kinds, verbose=False, eps_abs=tolerance, eps_rel=tolerance, max_iters=20_000, **limit)
    if (code := result["info"]["status_val"]) == scs.SIGINT:
        raise KeyboardInterrupt
    clock.check()
    pair = Pair(result["x"], result["y"] @ turn)
    if code in (scs.INFEASIBLE, scs.INFEASIBLE_INACCURATE):
        return Claim("infeasible", pair)
    return Claim("unbounded" if code in (scs.UNBOUNDED, scs.UNBOUNDED_INACCURATE) else "optimal", pair)


def by_highs(program: Program, clock: Clock, whole: Numbers | None = None, gap: float = 1e-9) -> Claim:
    """For a linear program. With `whole` variables, at a limit, the claim is the best point so far."""
    import highspy

    (m, n), model, highs = program.A.shape, highspy.HighsLp(), highspy.Highs()
    options = {"output_flag": False, "small_matrix_value": 1e-12}
    options |= {"infinite_bound": math.inf, "infinite_cost": math.inf, "large_matrix_value": math.inf}
    if whole is None:
        # Presolve leaves no rays.
        options |= {"presolve": "off", "primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}  # type: ignore[dict-item]
    else:
        options |= {"mip_rel_gap": gap, "mip_abs_gap": 0.0, "mip_feasibility_tolerance": 1e-8}
        model.integrality_ = [highspy.HighsVarType(int(own)) for own in whole]
    for name, value in options.items():  # some of them say how the model is read
        highs.setOptionValue(name, value)
    model.num_row_, model.num_col_, model.col_cost_, model.offset_ = m, n, program.c, program.offset
    model.col_lower_, model.col_upper_ = np.full(n, -np.inf), np.full(n, np.inf)
    model.row_lower_, model.row_upper_ = np.where(np.arange(m) < program.cones.equations, program.b, -np.inf), program.b
    stored, matrix = model.a_matrix_, program.A.tocsc()
    stored.start_, stored.index_, stored.value_ = matrix.indptr, matrix.indices, matrix.data
    if highs.passModel(model) == highspy.HighsStatus.kError:
        return _nothing(program)
    said, solution = run_highs(highs, clock), highs.getSolution()
    if whole is None or not solution.value_valid:
        clock.check()
    if said == "kInfeasible":
        z = -clock.run(highs.getDualRay)[2] if whole is None else np.zeros(m)
        return Claim("infeasible", Pair(np.zeros(n), z))
    if "Unbounded" in said:
        return Claim("unbounded", Pair(clock.run(highs.getPrimalRay)[2] if whole is None else np.zeros(n), np.zeros(m)))
    cut_short = said == "kSolutionLimit"
    if not solution.value_valid:
        return replace(_nothing(program), cut_short=cut_short)
    z = -np.array(solution.row_dual) if solution.dual_valid else np.zeros(m)
    return Claim("optimal", Pair(np.array(solution.col_value), z), 0, highs.getInfo().mip_dual_bound, cut_short)


def _nothing(program: Program) -> Claim:
    return Claim("nothing", Pair(np.zeros(len(program.c)), np.zeros(len(program.b))))
