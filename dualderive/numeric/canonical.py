"""Takes a CVXPY problem to a conic program in numbers, and that program's points back."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import cvxpy as cp
import numpy as np
import scipy.sparse as sp
from cvxpy.reductions.solution import Solution
from cvxpy.reductions.solvers.conic_solvers.clarabel_conif import CLARABEL
from cvxpy.reductions.solvers.utilities import extract_dual_value, get_dual_values

from dualderive.errors import Unfinished
from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.runtime.cones import keep_small_real_parts
from dualderive.numeric.solver.backends import rotation
from dualderive.numeric.solver.cones import Cones, Curved, Exponential, Power, Rotated, SecondOrder, Semidefinite
from dualderive.numeric.solver.conflicts import explained, in_time
from dualderive.numeric.solver.convex import Settings
from dualderive.numeric.solver.integer import solve_whole
from dualderive.numeric.solver.program import Answer, Program, diagonal, rows_of
from dualderive.numeric.solver.weightless import without_weightless

_SLIGHT = 400  # entries


class _Reader(CLARABEL):  # type: ignore[misc]
    """Asks CVXPY for Clarabel's form, without the generalised power cone, in which Clarabel panics."""

    MIP_CAPABLE = True
    SUPPORTED_CONSTRAINTS: ClassVar = [own for own in CLARABEL.SUPPORTED_CONSTRAINTS if own is not cp.PowConeND]
    MI_SUPPORTED_CONSTRAINTS = SUPPORTED_CONSTRAINTS

    def name(self) -> str:
        return "DUALDERIVE"

    def invert(self, solution: tuple[Numbers, Numbers], inverse_data: Any) -> Any:
        x, z = solution
        prices = get_dual_values(z, extract_dual_value, inverse_data[self.EQ_CONSTR] + inverse_data[self.NEQ_CONSTR])
        return Solution(cp.OPTIMAL, 0.0, {inverse_data[self.VAR_ID]: x}, prices, {})


def _holds_a_variable(node: Any) -> bool:
    """CVXPY drops what has no entries, and fails if no variable is left."""
    return getattr(node, "size", 1) > 0 and (isinstance(node, cp.Variable) or any(map(_holds_a_variable, node.args)))


def _with_both_parts_kept(problem: Any) -> Any:
    """CVXPY loses track of a real part that stands nowhere, and takes data's real parts below 1e-5 for 0."""
    keep_small_real_parts(problem)
    nothing = sum(0 * cp.sum(cp.real(variable)) for variable in problem.variables() if variable.is_complex())
    return cp.Problem(type(problem.objective)(problem.objective.expr + nothing), problem.constraints)


def _is_slight(node: Any) -> bool:
    """Whether all its parts are small vectors or matrices, and none is empty."""
    return 0 < node.size <= _SLIGHT and len(node.shape) <= 2 and all(map(_is_slight, node.args))


def _compiled(problem: Any) -> Any:
    """The backend that differentiates takes a quarter of the time, but its memory grows as the square of a product.

    It reads the numbers off the values and slopes at 0, so one that is infinite spoils others.
    """
    sides = (problem.objective.expr, *(side for own in problem.constraints for side in own.args))
    if all(map(_is_slight, sides)):
        with contextlib.suppress(NotImplementedError, ValueError):  # for an atom or a shape that it lacks
            data, _, inverse = found = problem.get_problem_data(_Reader(), canon_backend="DIFFENGINE", solver_opts={})
            if all(np.isfinite(own).all() for own in (data["A"].data, data["b"], data["c"], inverse[-1]["offset"])):
                return found
    return problem.get_problem_data(_Reader(), canon_backend="COO", solver_opts={})


class Canonical:
    def __init__(self, problem: Any, stated: Iterable[Any]) -> None:
        """`stated` are the expressions of the user's variables. Other variables serve the conic form."""
        if not problem.is_dcp():
            raise Unfinished("with this data, CVXPY does not accept the problem as convex")
        self.sign = 1 if isinstance(problem.objective, cp.Minimize) else -1
        if not any(map(_holds_a_variable, (problem.objective, *problem.constraints))):
            problem = cp.Problem(problem.objective, [*problem.constraints, cp.Variable() == 0])
        real = not any(leaf.is_complex() for leaf in (*problem.variables(), *problem.constants()))
        self._problem = problem = problem if real else _with_both_parts_kept(problem)
        data, self._chain, self._inverse = _compiled(problem)
        self._variable, n = data["param_prob"].x, len(data["c"])
        self._bounds, renamed, form = np.ones(n, bool), self._chain.compose_var_id_map(), data["param_prob"]
        self._starts: dict[int, int] = {}  # the first column of each variable that has one for each entry
        self._spans: list[slice] = []  # the columns of each stated variable
        for leaf in {leaf.id: leaf for own in stated for leaf in own.variables()}.values():
            for number in renamed.get(leaf.id, [leaf.id]):
                if (start := form.var_id_to_col.get(number)) is not None:
                    self._spans.append(slice(start, start + form.id_to_var[number].size))
                    self._bounds[self._spans[-1]] = False
                    self._starts |= {leaf.id: start} if form.id_to_var[number].size == leaf.size else {}
        matrix, curvature = sp.csr_array(data["A"]), sp.csr_array(data.get("P", (n, n)))
        cones = _cones(data["dims"], matrix, data["b"])
        self._turn = rotation(cones)
        matrix, b = (matrix, data["b"]) if self._turn is None else (self._turn @ matrix, self._turn @ data["b"])
        curvature = (curvature + curvature.T) / 2 if curvature.nnz else curvature
        matrix.eliminate_zeros()
        self.program = Program(curvature, data["c"], matrix, b, cones, float(self._inverse[-1]["offset"]))
        self._remainders = np.zeros(len(b))  # what rounding took from b

    @property
    def height(self) -> int:
        return len(self.program.b)

    @property
    def width(self) -> int:
        return len(self.program.c)

    @cached_property
    def least_coefficient(self) -> float:
        sizes = np.abs(np.concatenate([self.program.A.data, self.program.c]))
        return float(sizes[sizes > 0].min(initial=math.inf))

    @cached_property
    def least_constant(self) -> float:
        return float(np.abs(self.program.b[self.program.b != 0]).min(initial=math.inf))

    def _coefficients(self) -> Any:
        """The objective counts as the row after the last."""
        return sp.vstack([self.program.A, sp.csr_array(self.program.c[None])], format="csr")

    def columns_below(self, rows: Numbers, levels: Numbers) -> Numbers:
        """Those that have a coefficient in one of these rows that is no larger than the row's level."""
        matrix = self._coefficients()[rows]
        return np.unique(matrix.indices[np.abs(matrix.data) <= levels[rows_of(matrix)]])

    def drop_coefficients(self, rows: Numbers, column: int, levels: Numbers) -> None:
        matrix, limits = self._coefficients(), np.zeros(self.height + 1)
        limits[rows] = levels
        if (noise := (matrix.indices == column) & (np.abs(matrix.data) <= limits[rows_of(matrix)])).any():
            matrix.data[noise] = 0
            matrix.eliminate_zeros()
            self.program = replace(self.program, A=matrix[:-1], c=matrix[[-1]].toarray()[0])

    def drop_constants(self, rows: Numbers, levels: Numbers) -> None:
        b = self.program.b.copy()
        b[rows[(np.abs(b[rows]) <= levels) & (b[rows] != np.rint(b[rows]))]] = 0  # (1e15 + 1) - 1e15 is exact
        self.program = replace(self.program, b=b)

    def recover(self, rows: Numbers, summands: Numbers) -> None:
        """Given the parts that these rows' constants are the rounded sums of, apart from the sign."""
        b, sums = self.program.b[rows], summands.sum(axis=0)
        for k in np.flatnonzero((b != 0) & (np.abs(np.abs(b) - np.abs(sums)) < 1e-14 * np.abs(b))):
            self._remainders[rows[k]] = math.fsum([*(np.sign(b[k] * sums[k]) * summands[:, k]), -b[k]])

    @property
    def discrete(self) -> tuple[Numbers, Numbers]:
        """Which columns are binary, and which are whole."""
        binary, whole = np.zeros((2, self.width), bool)
        binary[[int(own[0]) for own in self._variable.boolean_idx]] = True
        whole[[int(own[0]) for own in self._variable.integer_idx]] = True
        return binary, whole | binary

    @cached_property
    def signs(self) -> tuple[Numbers, Numbers, Numbers]:
        """The first row that says only x >= 0 or x <= 0 of each column that has one; those columns; their slopes."""
        program, cones = self.program, self.program.cones
        rows = np.arange(cones.equations, cones.linear)
        rows = rows[(np.diff(program.A.indptr)[rows] == 1) & (program.b[rows] == 0)]
        columns, first = np.unique(program.A.indices[program.A.indptr[rows]], return_index=True)
        return rows[first], columns, -program.A.data[program.A.indptr[rows[first]]]

    def reduced_costs(self, z: Numbers) -> Numbers:
        """The multipliers of those rows, as a point with the variables' signs."""
        (rows, columns, slopes), costs = self.signs, np.zeros(self.width)
        costs[columns] = slopes * np.abs(z[rows])
        return np.where(np.isinf(self.program.c), self.program.c, costs)

    def _without_infinite_costs(self, program: Program) -> Program:
        """A signed variable whose cost is infinite is 0, as is the multiplier of an infinite bound."""
        _, columns, slopes = self.signs
        barred = program.c[columns] * slopes == np.inf
        count, costs = int(barred.sum()), program.c.copy()
        costs[columns[barred]] = 0
        rows = sp.csr_array((slopes[barred], (np.arange(count), columns[barred])), (count, self.width))
        return replace(program, c=costs).with_rows(rows, np.zeros(count))

    def within(self, radius: float) -> Program:
        """With no entry of a stated variable larger than the radius."""
        return self.program.within(~self._bounds, -radius, radius)

    def with_costs(self, costs: Numbers, constant: float) -> Program:
        """With this linear part of the objective, in the problem's own sense."""
        return replace(self.program, c=self.sign * costs, offset=self.sign * constant)

    def pulled(self, weight: float, middle: Numbers | None, rng: np.random.Generator) -> Program:
        """`weight` times the objective, plus the squared distance from a random point around the middle, or 0."""
        program, centre = self.program, np.zeros(self.width)
        for span in self._spans:
            own = centre[span] if middle is None else middle[span]
            centre[span] = own + rng.normal(size=own.size) * (0.5 + np.abs(own).max(initial=0))
        curvature = weight * program.P + diagonal(2.0 * ~self._bounds)
        offset = weight * program.offset + float(centre @ centre)
        return replace(program, P=curvature, c=weight * program.c - 2 * centre, offset=offset)

    def solve(self, program: Program, settings: Settings) -> Answer:
        """Its own program or a variant, with the value in the problem's own sense."""
        # Below an infinite bound, a row says nothing.
        idle = np.isposinf(program.b) & (np.arange(len(program.b)) >= program.cones.equations)
        idle[program.cones.linear :] = False
        if idle.any():
            program = replace(program.without_rows(idle), b=np.where(idle, 1.0, program.b))
        if np.isinf(program.c).any():
            program = self._without_infinite_costs(program)
        if np.isinf(program.b[: program.cones.linear]).any():
            return Answer("infeasible", reason="with this data, a constraint has an infinite side")
        if not all(np.isfinite(own).all() for own in (program.P.data, program.c, program.A.data, program.b)):
            return Answer("failed", reason="with this data, a coefficient is infinite or undefined")
        if not math.isfinite(program.offset):
            answer = self._solved(program.without_objective(), settings)
            status: Any = "infeasible" if program.offset > 0 else "unbounded"
            everywhere = Answer(status, reason="with this data, the objective is infinite everywhere")
            if math.isnan(program.offset):
                everywhere = Answer("failed", reason="with this data, the objective is undefined")
            return everywhere if answer.status == "optimal" else answer
        answer = self._solved(program, settings)
        return answer if answer.value is None else replace(answer, value=self.sign * answer.value + 0.0)

    def _solved(self, program: Program, settings: Settings) -> Answer:
        if program.cones.curved:
            program = without_weightless(program, self._bounds)
        binary, whole = self.discrete
        if not whole.any():
            return explained(program, in_time(program, settings), settings)
        remainders = np.pad(self._remainders, (0, len(program.b) - self.height))
        box = np.where(binary, 0, -np.inf)[whole], np.where(binary, 1, np.inf)[whole]
        return solve_whole(program, program.within(binary, 0, 1), whole, box, remainders, self.sign, settings)

    def store_positions(self) -> None:
        """Gives each entry of a variable its column and of a constraint its row, from 1; 0 if it has none."""
        self.store(None, np.arange(1.0, self.height + 1))
        for leaf in self._problem.variables():
            columns = (
                self._starts[leaf.id] + 1 + np.arange(leaf.size) if leaf.id in self._starts else np.zeros(leaf.size)
            )
            leaf.save_value(columns.reshape(leaf.shape, order="F"))

    def store(self, x: Numbers | None, z: Numbers | None) -> None:
        """Gives the problem's variables and constraints these values, or zeros."""
        x = np.zeros(len(self.program.c)) if x is None else x
        added = self.program.cones.linear + np.arange(0 if z is None else len(z) - self.height)
        z = np.zeros(self.height) if z is None else np.delete(z, added)
        solution = self._chain.invert((x, z if self._turn is None else self._turn @ z), self._inverse)
        for variable in self._problem.variables():
            variable.save_value(solution.primal_vars.get(variable.id, np.zeros(variable.shape)))
        for constraint in self._problem.constraints:
            if constraint.id in solution.dual_vars:
                constraint.save_dual_value(solution.dual_vars[constraint.id])


def _cones(dims: Any, matrix: Any, b: Numbers) -> Cones:
    kinds = [dims.soc, [side * (side + 1) // 2 for side in dims.psd], [3] * dims.exp, [3] * len(dims.p3d)]
    widths = np.concatenate(kinds).astype(int)
    starts = dims.zero + dims.nonneg + np.cumsum(widths) - widths
    classes = [SecondOrder, Semidefinite, Exponential, Power, Rotated]
    codes = np.repeat(np.arange(4), list(map(len, kinds)))
    if (wide := np.flatnonzero((codes == 0) & (widths > 2))).size:
        # CVXPY writes u² <= pq with p + q and p - q first, and p and q may be in very different units.
        if matrix.shape[0] * matrix.shape[1] <= _SLIGHT**2:
            rows = np.column_stack([matrix.toarray(), b])
        else:
            rows = sp.hstack([matrix, sp.csr_array(b[:, None])], format="csr")
        first, second = rows[starts[wide]], rows[starts[wide] + 1]
        counts = [(own != 0).sum(axis=1) for own in (first + second, first - second, first, second)]
        codes[wide[counts[0] + counts[1] < counts[2] + counts[3]]] = 4
    curved: list[Curved] = []
    for code, width in sorted(set(zip(codes.tolist(), widths.tolist(), strict=True))):
        rows = starts[(codes == code) & (widths == width), None] + np.arange(width)
        curved.append(classes[code](rows, np.array(dims.p3d, float) if classes[code] is Power else None))
    return Cones(dims.zero, dims.nonneg, curved)
