"""Branch and bound. A point counts only once its whole variables are rounded and the rest are solved for again.

HiGHS searches a linear program, and its bound is believed if the numbers are in a range that its tolerances allow.
Otherwise each node is a convex program with a certificate.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from dualderive.numeric import highs
from dualderive.numeric.clock import Clock, OutOfTime, TooManyNodes, standing, under_way
from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.solver.backends import by_highs
from dualderive.numeric.solver.conflicts import explained_if_whole
from dualderive.numeric.solver.convex import ACCURATE, Settings, solve_convex
from dualderive.numeric.solver.program import Answer, Program, row_maxima, rows_of
from dualderive.numeric.solver.tightening import tightened
from dualderive.numeric.solver.tree import Tree
from dualderive.numeric.solver.units import Units, as_written, balanced

MOST_NODES = 2000
_GAP = 1e-8  # the relative gain below which a node is not worth opening
_EVEN = 100  # numbers within this factor of 1 go to HiGHS as they are
_WIDE = 1e4  # the ratio within a row from which a big M is worth shrinking
_WIDEST = 1e6  # and beyond which HiGHS's tolerances can hide a whole term


def solve_whole(
    program: Program,
    relaxed: Program,
    whole: Numbers,
    box: tuple[Numbers, Numbers],
    remainders: Numbers,
    sign: int,
    settings: Settings,
) -> Answer:
    """`box` bounds the whole variables, and `relaxed` has it as rows. `sign` turns a value into the user's."""
    search = _Search(program, whole, settings, remainders)
    answer = search.run(*box)
    if answer.status in ("limit", "failed"):
        known = (sign * (value + search.offset) for value in (search.best.bound, search.tree.bound))
        return replace(answer, reason="; ".join([answer.reason, *standing(*known)]))
    return explained_if_whole(
        program, relaxed, answer, lambda own, quick: _Search(own, whole, quick, remainders).run(*box), settings
    )


class _Search:
    """`tree.bound` and `best` say how far it has come, apart from the `offset`."""

    def __init__(self, program: Program, whole: Numbers, settings: Settings, remainders: Numbers) -> None:
        # A constant in the objective would widen every relative tolerance.
        self.program, self.whole, self.settings = replace(program, offset=0.0), whole, settings
        self.offset, self.remainders = program.offset, remainders  # the right side is exactly b + remainders
        self.linear = not (program.cones.curved or program.P.nnz)
        self.quick = replace(settings, thorough=not program.cones.curved)
        self.best = Answer("infeasible")
        self.tree = Tree[tuple[Numbers, Numbers]](lambda: self._level, settings.clock, MOST_NODES)
        self._tried: set[bytes] = set()
        self._guessed = False
        # The further gap that a user accepts. The tolerance of a quick solve is about feasibility alone.
        self._leeway = max(settings.tolerance - ACCURATE, 0) if settings.thorough else 0

    def run(self, lower: Numbers, upper: Numbers) -> Answer:
        """Between these bounds on the whole variables."""
        try:
            self.tree.add(-math.inf, (lower, upper))
            with under_way(self.tree.__str__):
                answer = self._explored()
        except (OutOfTime, TooManyNodes) as error:
            return Answer("limit" if isinstance(error, OutOfTime) else "failed", reason=str(error))
        if answer.status == "optimal" and answer.x is not None and self.settings.thorough:
            values = answer.x[self.whole]
            sharper = self._relaxed(values, values, replace(self.settings, clock=Clock()), final=True)
            answer = replace(sharper, solver=answer.solver) if sharper.status == "optimal" else answer
        return replace(
            answer, value=None if answer.value is None else answer.value + self.offset, z=None, other_z=None, notes=()
        )

    @property
    def _level(self) -> float:
        """A node must promise less than this."""
        if (value := self.best.value) is None:
            return self.best.bound
        allowed = _GAP * abs(value) + self._leeway * min(abs(value), abs(value + self.offset))
        return self.best.bound - allowed - self.best.value_error

    def _explored(self) -> Answer:
        solver = "HIGHS"
        for lower, upper in self.tree:
            node = self._by_highs(lower, upper) or self._relaxed(lower, upper, self.quick)
            solver = node.solver or solver
            if node.status == "unbounded":
                return self._if_feasible(lower, upper)
            if node.status == "failed":
                return node
            if node.x is None or node.bound + node.value_error >= self._level:
                continue
            values = np.clip(node.x[self.whole], lower, upper)
            distances = np.abs(values - np.rint(values))
            if distances.max() <= 1e-4 and (failure := self._try(values)):
                return failure
            if node.bound + node.value_error >= self._level or not (lower < upper).any():
                continue
            k = int(np.argmax(np.where(lower < upper, distances, -1)))
            ceiling, floor = upper.copy(), lower.copy()
            ceiling[k] = min(np.floor(values[k]), upper[k] - 1)
            floor[k] = ceiling[k] + 1
            self.tree.add(node.bound, (lower, ceiling), (floor, upper))
        return replace(self.best, solver=solver)

    def _try(self, values: Numbers) -> Answer | None:
        """Keeps the best point that has these values, rounded. Returns a failure to tell how good that is."""
        rounded = np.rint(values) + 0.0
        if rounded.tobytes() in self._tried:
            return None
        self._tried.add(rounded.tobytes())
        answer = self._relaxed(rounded, rounded, replace(self.quick, clock=Clock()))
        if answer.status == "optimal" and answer.bound < self.best.bound:
            self.best = answer
        return answer if answer.status in ("failed", "unbounded") else None

    def _if_feasible(self, lower: Numbers, upper: Numbers) -> Answer:
        """A linear program in rationals whose relaxation is unbounded is itself unbounded, or infeasible."""
        if self.program.cones.curved:
            return Answer("failed", reason="without integrality, the problem is unbounded")
        answer = _Search(self.program.without_objective(), self.whole, self.quick, self.remainders).run(lower, upper)
        return Answer("unbounded", answer.solver) if answer.status == "optimal" else answer

    def _by_highs(self, lower: Numbers, upper: Numbers) -> Answer | None:
        """A point and a bound, unless HiGHS cannot be believed."""
        if not self.linear or not (lower < upper).any():
            return None
        bounded = self.program.within(self.whole, lower, upper)
        units = as_written(bounded) if _is_even(bounded) else balanced(bounded, self.whole)
        if _spread(units) > _WIDE:
            if not self._guessed:
                self._guess(lower, upper)
            bounded = tightened(bounded, self.whole, self.best.bound + abs(self.best.bound) * 1e-6, self.remainders)
            if _spread(units := balanced(bounded, self.whole)) > _WIDEST:
                return None
        claim = by_highs(units.program, self.settings.clock, self.whole, self._leeway + 1e-9)
        if claim.status != "optimal" and not claim.cut_short:
            return Answer("infeasible", "HIGHS") if claim.status == "infeasible" else None
        x, bound = units.columns * claim.pair.x, units.cost * claim.bound
        if claim.status == "optimal":
            self._try(x[self.whole])
        if claim.cut_short or not self.settings.clock.left:
            self.tree.bound = bound if self.tree.bound == -math.inf else self.tree.bound
            raise TooManyNodes(highs.MOST_NODES) if claim.cut_short else OutOfTime
        # The bound is that of rows met only to HiGHS's tolerance.
        return Answer("optimal", "HIGHS", value=bound, value_error=5e-7 * abs(bound) + 1e-9 * units.cost, x=x)

    def _guess(self, lower: Numbers, upper: Numbers) -> None:
        """Looks for any feasible point, since its value bounds the variables, and with them what is needed of a big M.

        HiGHS is given a guess at those bounds. That can only lose points, and the one that it finds is checked.
        """
        self._guessed = True
        bounded, others = self.program.within(self.whole, lower, upper), ~self.whole
        relaxed = self._relaxed(lower, upper, self.quick).x
        scale = np.abs(relaxed[others]).max(initial=0) if relaxed is not None else 0
        for radius in (scale or 1.0) * np.array([1e2, 1e5]):
            ends = np.full(others.sum(), radius)
            guess = tightened(bounded.within(others, -ends, ends), self.whole, math.inf, self.remainders)
            units = balanced(guess, self.whole)
            claim = by_highs(units.program, self.settings.clock, self.whole, gap=0.5)
            if claim.status == "optimal":
                self._try(claim.pair.x[self.whole])
            if self.best.value is not None:
                return

    def _relaxed(self, lower: Numbers, upper: Numbers, settings: Settings, final: bool = False) -> Answer:
        """Fixed variables are put in as numbers, so that a big M times 0 is exactly 0."""
        program, fixed = self.program, self.whole.copy()
        fixed[self.whole] = lower == upper
        point, free = np.zeros(len(fixed)), lower < upper
        point[fixed] = lower[~free]
        b = self._right_side(point)
        c = (program.c + program.P @ point)[~fixed]
        rest = Program(program.P[~fixed][:, ~fixed], c, program.A[:, ~fixed], b, program.cones, program.value(point))
        rest = rest.within(self.whole[~fixed], lower[free], upper[free])
        answer = solve_convex(rest, settings, auxiliary=not (final or program.cones.curved))

        def filled(values: Numbers, others: Numbers) -> Numbers:
            entries = others.copy()
            entries[~fixed] = values
            return entries

        earlier, units = (own and own._replace(x=filled(own.x, point)) for own in (answer.earlier, answer.units))
        return replace(answer, x=None if answer.x is None else filled(answer.x, point), earlier=earlier, units=units)

    def _right_side(self, point: Numbers) -> Numbers:
        """b - A·point, exactly where its terms cancel."""
        program, matrix = self.program, self.program.A
        b, terms = program.b - matrix @ point, program.sizes.b + program.sizes.A @ np.abs(point)
        for row in np.flatnonzero(1e4 * np.abs(b) < terms):
            entries = slice(matrix.indptr[row], matrix.indptr[row + 1])
            parts = np.array([program.b[row], *(-matrix.data[entries] * point[matrix.indices[entries]])])
            b[row] = math.fsum([*parts, self.remainders[row]])
            if abs(b[row]) <= 4e-16 * np.abs(parts[parts != np.rint(parts)]).sum():
                b[row] = 0  # the rounding error of 0.1 + 0.2 - 0.3
        return np.asarray(b)


def _is_even(program: Program) -> bool:
    sizes = np.abs(np.concatenate([program.A.data, program.b, program.c]))
    return bool(np.all((sizes == 0) | ((sizes >= 1 / _EVEN) & (sizes <= _EVEN))))


def _spread(units: Units) -> float:
    """How far the least number is below 1, or below the largest of its row."""
    program = units.program
    largest = row_maxima(program.A)
    shares = np.abs(program.A.data) / largest[rows_of(program.A)]
    costs, ends = np.abs(program.c[program.c != 0]), np.abs(program.b[(program.b != 0) & (largest > 0)])
    least = min(shares.min(initial=1), largest[largest > 0].min(initial=1), ends.min(initial=1))
    return float(1 / min(least, costs.min(initial=1)))
