"""Branch and bound. A point counts only once its whole variables are rounded and the rest are solved for again.

HiGHS searches a linear program, and its bound is believed if the numbers are in a range that its tolerances allow.
Otherwise each node is a convex program with a certificate.
"""

from __future__ import annotations

import heapq
import itertools
import math
from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.solver.backends import OutOfTime, by_highs
from dualderive.numeric.solver.convex import Settings, solve_convex
from dualderive.numeric.solver.program import Answer, Program, row_maxima, rows_of
from dualderive.numeric.solver.tightening import tightened
from dualderive.numeric.solver.units import Units, balanced

MOST_NODES = 2000
_GAP = 1e-8  # the relative gain below which a node is not worth opening
_WIDEST = 1e6  # the ratio within a row beyond which HiGHS's 1e-6 can hide a whole term


class Search:
    """Best bound first. `bound` and `best` say how far it has come."""

    def __init__(self, program: Program, whole: Numbers, settings: Settings) -> None:
        self.program, self.whole, self.settings = program, whole, settings
        self.quick = replace(settings, thorough=not program.cones.curved)
        self.best, self.bound = Answer("infeasible"), -math.inf
        self._tried: set[bytes] = set()

    def run(self, lower: Numbers, upper: Numbers) -> Answer:
        """Between these bounds on the whole variables."""
        try:
            answer = self._explored(lower, upper)
        except OutOfTime:
            return Answer("limit", reason="the time limit was reached")
        if answer.status == "optimal" and answer.x is not None and self.settings.thorough and not self.quick.thorough:
            values = answer.x[self.whole]
            sharper = self._relaxed(values, values, replace(self.settings, clock=type(self.settings.clock)()))
            answer = sharper if sharper.status == "optimal" else answer
        return replace(answer, z=None, other_z=None, notes=())

    @property
    def _level(self) -> float:
        """A node must promise less than this."""
        return self.best.bound - (0 if self.best.value is None else _GAP * abs(self.best.value) + self.best.value_error)

    def _explored(self, lower: Numbers, upper: Numbers) -> Answer:
        ticket, solver = itertools.count(), "HIGHS"
        nodes = [(-math.inf, 0, lower, upper)]
        for count in itertools.count():
            if not nodes or nodes[0][0] >= self._level:
                break
            self.bound, _, lower, upper = heapq.heappop(nodes)
            if count == MOST_NODES:
                return Answer("failed", reason=f"branch and bound stopped after {count} nodes")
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
            # Among equal bounds the newest goes first, so that a flat objective is searched in depth.
            for half in ((lower, ceiling), (floor, upper)):
                heapq.heappush(nodes, (float(f"{node.bound:.10g}"), -next(ticket), *half))
        return replace(self.best, solver=solver)

    def _try(self, values: Numbers) -> Answer | None:
        """Keeps the best point that has these values, rounded. Returns a failure to tell how good that is."""
        rounded = np.rint(values) + 0.0
        if rounded.tobytes() in self._tried:
            return None
        self._tried.add(rounded.tobytes())
        answer = self._relaxed(rounded, rounded, replace(self.quick, clock=type(self.quick.clock)()))
        if answer.status == "optimal" and answer.bound < self.best.bound:
            self.best = answer
        return answer if answer.status in ("failed", "unbounded") else None

    def _if_feasible(self, lower: Numbers, upper: Numbers) -> Answer:
        """A linear program in rationals whose relaxation is unbounded is itself unbounded, or infeasible."""
        if self.program.cones.curved:
            return Answer("failed", reason="without integrality, the problem is unbounded")
        answer = Search(self.program.without_objective(), self.whole, self.quick).run(lower, upper)
        return Answer("unbounded", answer.solver) if answer.status == "optimal" else answer

    def _by_highs(self, lower: Numbers, upper: Numbers) -> Answer | None:
        """A point and a bound, unless HiGHS cannot be believed. Its point is tried either way."""
        if self.program.cones.curved or self.program.P.nnz or not (lower < upper).any():
            return None
        bounded = _within(self.program, self.whole, lower, upper)
        units = balanced(bounded, self.whole)
        if not _is_tame(units):
            if self.bound == -math.inf:
                self._searched(units)
            bounded = tightened(bounded, self.whole, self.best.bound + abs(self.best.bound) * 1e-6)
            if not _is_tame(units := balanced(bounded, self.whole)):
                return None
        return self._searched(units)

    def _searched(self, units: Units) -> Answer | None:
        claim = by_highs(units.program, self.settings.clock, self.whole)
        if claim.status != "optimal":
            return Answer("infeasible", "HIGHS") if claim.status == "infeasible" else None
        x, bound = units.columns * claim.pair.x, units.cost * claim.bound
        self._try(x[self.whole])
        if not self.settings.clock.left:
            self.bound = max(self.bound, bound) if self.bound == -math.inf and _is_tame(units) else self.bound
            raise OutOfTime
        # The bound is that of rows met only to HiGHS's tolerance.
        return Answer("optimal", "HIGHS", value=bound, value_error=1e-7 * abs(bound) + 1e-9 * units.cost, x=x)

    def _relaxed(self, lower: Numbers, upper: Numbers, settings: Settings) -> Answer:
        """Fixed variables are put in as numbers, so that a big M times 0 is exactly 0."""
        program, fixed = self.program, self.whole.copy()
        fixed[self.whole] = lower == upper
        point, free = np.zeros(len(fixed)), lower < upper
        point[fixed] = lower[~free]
        b, terms = program.b - program.A @ point, program.sizes.b + program.sizes.A @ np.abs(point)
        b[(np.abs(b) <= 1e-14 * terms) & (b != np.rint(b))] = 0  # the rounding error of 0.1 + 0.2 - 0.3
        c = (program.c + program.P @ point)[~fixed]
        rest = Program(program.P[~fixed][:, ~fixed], c, program.A[:, ~fixed], b, program.cones, program.value(point))
        answer = solve_convex(_within(rest, self.whole[~fixed], lower[free], upper[free]), settings)

        def filled(values: Numbers, others: Numbers) -> Numbers:
            entries = others.copy()
            entries[~fixed] = values
            return entries

        earlier, units = (own and own._replace(x=filled(own.x, point)) for own in (answer.earlier, answer.units))
        return replace(answer, x=None if answer.x is None else filled(answer.x, point), earlier=earlier, units=units)


def _within(program: Program, whole: Numbers, lower: Numbers, upper: Numbers) -> Program:
    chosen = sp.eye_array(len(whole), format="csr")[whole]
    ends = np.concatenate([-lower, upper])
    finite = np.isfinite(ends)
    return (
        program.with_rows(sp.vstack([-chosen, chosen], format="csr")[finite], ends[finite]) if finite.any() else program
    )


def _is_tame(units: Units) -> bool:
    program = units.program
    largest = row_maxima(program.A)
    shares = np.abs(program.A.data) / largest[rows_of(program.A)]
    costs, ends = np.abs(program.c[program.c != 0]), np.abs(program.b[(program.b != 0) & (largest > 0)])
    least = min(shares.min(initial=1), largest[largest > 0].min(initial=1), ends.min(initial=1))
    return bool(least * _WIDEST >= 1 and costs.min(initial=1) * _WIDEST >= 1)
