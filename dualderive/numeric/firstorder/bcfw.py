"""Block-coordinate Frank-Wolfe: rounds of steps in blocks, each between two checks of the gap."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from dualderive.model import Derivation
from dualderive.numeric.evaluate import Numbers, value_of
from dualderive.numeric.firstorder.faces import FaceSearch
from dualderive.numeric.firstorder.refusal import Unsuited
from dualderive.numeric.firstorder.run import EDGE, Certificate, Run
from dualderive.numeric.firstorder.searching import Curved
from dualderive.numeric.firstorder.targets import target
from dualderive.numeric.instance import Instance

_CERTIFICATE_PASSES = 4  # w(α), the slacks or the loss, the constraints and the dual, each as typed
_RESERVE = 1 + _CERTIFICATE_PASSES  # with the last check
_LEAST_ROUND = 8  # steps between two checks, which cost about as much
_MOST_VISITS = 1.5  # between two checks, for each block that has a gap
_STEPS_BETWEEN_CLOCKS = 512
# What calling NumPy costs, in entries of a matrix read. A clock would make the run depend on more than its seed.
_VISIT_COST, _FACE_STEP_COST = 4000, 30_000
_PATIENCE = 40  # passes, after which the data counts as badly scaled


class _Effort(NamedTuple):
    """For one search of a face."""

    least_steps: int
    rounds: float  # the most that it may cost
    settled: float  # of the squared gradient at its start


_HASTY, _PATIENT = _Effort(20, 1, 1e-2), _Effort(100, 3, 1e-16)


class FrankWolfe:
    def __init__(self, derivation: Derivation, instance: Instance, run: Run) -> None:
        self._target, self._run, self._sign = target(derivation, instance), run, derivation.primal.sign
        self._product, self._random = self._target.product, np.random.default_rng(run.settings.seed)
        self._blocks = [(kind, block) for kind in self._product.kinds for block in range(len(kind))]
        coupling = self._product.coupling
        start = self._product.space.point(self._product.variables(coupling.p))
        problem = self._target.problem
        self._constant = problem.sign * value_of(problem.objective, instance, start, EDGE) - self._product.value()
        if not math.isfinite(self._constant):
            raise Unsuited("its objective is not finite at the starting point", problem.span)
        self._best = math.inf, coupling.p.copy(), self._product.ties.multipliers(coupling.v)
        self._certificate: Certificate | None = None
        run.passes += 1

    def iterate(self) -> bool:
        """Whether it reached the tolerance before a limit."""
        run, product, coupling, ties = self._run, self._product, self._product.coupling, self._product.ties
        # The blocks' gaps add up to the duality gap, but the last word goes to the two objectives as typed.
        caution = 1.0
        while True:
            gaps = np.maximum(product.gaps(), 0)
            self._count_passes()
            gap = float(gaps.sum()) + ties.penalty(coupling.v)
            value = self._target.value(product.value() + self._constant, gap)
            run.record(caution * gap, value)
            if gap < self._best[0]:
                self._best, self._certificate = (gap, coupling.p.copy(), ties.multipliers(coupling.v)), None
                if run.accepts(caution * gap, value):
                    found = self.certificate()
                    if run.accepts(typed := self._sign * (found.value - found.bound), found.value):
                        return True
                    caution = max(2 * caution, typed / gap) if 0 < gap < typed < math.inf else 2 * caution
                    coupling.move_to(coupling.p)
            left = run.steps_left(1 / max(len(gaps), 1), reserve=_RESERVE)
            if not 0 < gap < math.inf:
                run.trouble = "rounding allows no smaller gap" if gap == 0 else "a gradient is not finite"
            if not left or run.trouble:
                return False
            ties.move_multipliers(coupling.v, coupling.origin)
            drawn = self._drawn(gaps)[: int(min(left, 2**62))]
            self._visit(drawn)
            if not isinstance(coupling, Curved):
                self._search_face(len(drawn))

    def _search_face(self, visits: int) -> None:
        """For about as long as the round took, and for longer once the data has proved badly scaled."""
        run, coupling = self._run, self._product.coupling
        self._count_passes()
        search, entries = FaceSearch(coupling, self._product.kinds), coupling.images.size
        if len(search) > 1:
            effort = _PATIENT if run.passes > _PATIENCE else _HASTY
            spent = entries + visits * (_VISIT_COST + entries / len(self._blocks))
            each = _FACE_STEP_COST + search.images.size + len(coupling.v)
            wanted = max(effort.least_steps, effort.rounds * spent / each)
            allowed = run.steps_left(len(search) / len(coupling.p), reserve=_RESERVE)
            run.steps += search.descend(min(wanted, allowed), effort.settled)

    def _drawn(self, gaps: Numbers) -> Numbers:
        """The blocks to visit before the next check."""
        count, random = len(gaps), self._random
        if self._run.settings.sampling == "uniform":
            return np.concatenate([random.permutation(count) for _ in range(max(2, _LEAST_ROUND // count))])
        # By the root of its gap: in proportion to the gap itself, a few blocks take nearly every draw.
        shares, open_gaps = np.cumsum(np.sqrt(gaps)), int(np.count_nonzero(gaps > 1e-9 * gaps.max()))
        draws = max(min(count, int(_MOST_VISITS * open_gaps)), min(_LEAST_ROUND, count**2))
        # Evenly spaced marks give each block its share of the draws, give or take one.
        marks = (np.arange(draws) + random.random()) * (shares[-1] / draws)
        return random.permutation(np.minimum(np.searchsorted(shares, marks), count - 1))

    def _visit(self, blocks: Numbers) -> None:
        for start in range(0, len(blocks), _STEPS_BETWEEN_CLOCKS):
            chosen = blocks[start : start + _STEPS_BETWEEN_CLOCKS].tolist()
            for kind, block in map(self._blocks.__getitem__, chosen):
                self._product.coupling.step(kind, block)
            self._run.steps += len(chosen)
            if self._run.late:
                break

    def _count_passes(self) -> None:
        coupling = self._product.coupling
        self._run.passes += coupling.touched / max(len(coupling.p), 1)
        coupling.touched = 0

    def certificate(self) -> Certificate:
        """Of the point with the least gap."""
        if self._certificate is None:
            self._count_passes()
            gap, p, multipliers = self._best
            self._certificate = self._target.certificate(self._product.variables(p), gap, multipliers)
            self._run.passes += _CERTIFICATE_PASSES
        return self._certificate
