"""Conjugate gradients within the face that the point is in.

Steps in one block at a time find the coordinates that belong at a bound, but undo each other in the rest, the more so
the worse the data is scaled. Those few need to move together, which also takes far fewer calls of NumPy.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.firstorder.blocks import Blocks, Coupling, Face
from dualderive.numeric.firstorder.matrices import clipped

_NOISE = 1e-28  # of the squared gradient: a smaller residual is rounding, and to follow it would change the totals


class FaceSearch:
    """For a quadratic. A coordinate that reaches a bound stays there, and the search goes on without it."""

    def __init__(self, coupling: Coupling, kinds: Sequence[Blocks]) -> None:
        self._coupling = coupling
        self._face = face = Face(*map(np.concatenate, zip(*(kind.face() for kind in kinds), strict=True)))
        self.images, self._tied = coupling.images[face.places], face.simplex >= 0
        self._transposed = self.images.T
        first = ~self._tied | (np.diff(face.simplex, prepend=-1) != 0)
        self._starts, self._blocks = np.flatnonzero(first), np.cumsum(first) - 1
        self._free, self._shares = np.ones(len(first)), np.zeros(len(first))
        self._hold(np.zeros(0, int))

    def __len__(self) -> int:
        return len(self._free)

    def _hold(self, stopped: Numbers) -> None:
        self._free[stopped] = 0
        self._shares = self._tied / np.maximum(np.bincount(self._blocks, self._free), 1)[self._blocks]

    def _within(self, vector: Numbers) -> Numbers:
        """The nearest move that keeps every total."""
        sums = np.bincount(self._blocks, self._free * vector)
        move: Numbers = self._free * (vector - self._shares * sums[self._blocks])
        return move

    def _along(self, move: Numbers) -> tuple[Numbers, float]:
        """What a move adds to v, and the curvature along it."""
        image = self._transposed @ move
        return image, float(image @ image + (self._face.curvature * move) @ move)

    def descend(self, most: float, settled: float) -> int:
        """Until the squared gradient is `settled` times the first. Returns the steps made."""
        coupling, face = self._coupling, self._face
        p = coupling.p[face.places]
        costs = coupling.costs[face.places] + face.slopes
        direction, earlier, before, first, steps = 0 * p, 0 * p, np.inf, 0.0, 0
        while steps < most:
            residual = self._within(gradient := costs + self.images @ coupling.v + face.curvature * p)
            size = float(residual @ residual)
            steps += 1
            if size <= max(settled * (first := first or size), _NOISE * float(gradient @ gradient)):
                break
            # Polak and Ribière's direction needs no fresh start when some coordinates have stopped.
            direction = self._within(max(size - float(residual @ earlier), 0) / before * direction - residual)
            if residual @ direction >= 0:
                direction = self._within(-residual)
            slope, earlier, before = -float(residual @ direction), residual, size
            image, curvature = self._along(direction)
            ends = np.where(direction > 0, face.upper, face.lower)
            rooms = np.where(direction == 0, np.inf, (ends - p) / direction)
            best = slope / curvature if curvature > 0 else np.inf
            if not 0 <= (amount := min(best, rooms.min())) < np.inf:
                break
            amounts, image = amount, amount * image
            if amount < best < np.inf:
                # The blocks that have room may do better to go on without those that have none.
                further = np.minimum(np.minimum.reduceat(rooms, self._starts), best)[self._blocks]
                bent, bend = self._along(move := further * direction)
                if residual @ move + bend / 2 < amount * (amount * curvature / 2 - slope):
                    amounts, image = further, bent
                else:
                    before = np.inf
            p = clipped(p + amounts * direction, face.lower, face.upper)
            coupling.v += image
            if amount < best:
                self._hold(stopped := rooms <= amounts)
                p[stopped] = ends[stopped]
        coupling.p[face.places] = p
        coupling.touched += steps * len(p)
        return steps
