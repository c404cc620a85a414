"""Steps with a numerical line search, for a smooth part that is not quadratic."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.firstorder.blocks import Blocks, Coupling
from dualderive.numeric.firstorder.matrices import Matrix
from dualderive.numeric.firstorder.smooth import Smooth

_MOST_TRIALS = 60
_FLAT = 1e-3  # of the slope at the start


class Curved(Coupling):
    """With a smooth function of v in the place of ‖v‖²/2."""

    def __init__(self, costs: Numbers, images: Matrix, origin: Numbers, smooth: Smooth) -> None:
        super().__init__(costs, images, origin)
        self._smooth = smooth

    def outer(self) -> tuple[float, Numbers]:
        return self._smooth.at(self.v)

    def step(self, kind: Blocks, block: int) -> None:
        own = kind.span(block)
        (columns, images), p, costs = kind.parts[block], self.p[own], self.costs[own]
        self.touched += len(p)
        scores = costs + images @ self.outer()[1][columns]
        goal = kind.goal(block, scores, p)
        direction, image = goal - p, np.zeros(len(self.v))
        image[columns] = direction @ images

        def slope(t: float) -> float:
            value, gradient = self._smooth.at(self.v + t * image)
            own_slopes = kind.own_slopes(block, (1 - t) * p + t * goal, direction)
            return float((costs + own_slopes) @ direction + gradient @ image) if math.isfinite(value) else math.inf

        if (first := float((scores + kind.own_slopes(block, p, direction)) @ direction)) < 0:
            amount = _root(slope, first)
            p[:] = goal if amount == 1 else p + amount * direction
            self.v += amount * image


def _root(slope: Callable[[float], float], first: float) -> float:
    """Where a rising slope, `first` at 0, reaches 0; or 1. By false position, halving an end's slope if it stays."""
    low, high, below, above, moved = 0.0, 1.0, first, slope(1.0), 0
    if above <= 0 and math.isfinite(above):
        return 1.0
    for _ in range(_MOST_TRIALS):
        share = below / (below - above) if math.isfinite(below - above) else 0.5
        t = low + (high - low) * min(max(share, 0.01), 0.99)
        if abs(value := slope(t)) <= -_FLAT * first:
            return t
        if -math.inf < value < 0:
            low, below, above, moved = t, value, above / 2 if moved < 0 else above, -1
        else:
            high, above, below, moved = t, value, below / 2 if moved > 0 else below, 1
        if high - low < _FLAT * high:
            break
    return low
