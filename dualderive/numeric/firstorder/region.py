"""The set that the iterates are projected on: bounds, and balls or simplices over separate groups of entries."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from dualderive.immutable import immutable
from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.firstorder.matrices import Matrix, clipped
from dualderive.numeric.firstorder.shapes import Ball, Shape


@immutable
class Region:
    lower: Numbers
    upper: Numbers
    shapes: tuple[Shape, ...] = ()

    @property
    def outside_shapes(self) -> Numbers:
        """Whether each entry is in no shape."""
        alone = np.ones(len(self.lower), bool)
        for shape in self.shapes:
            alone[shape.columns] = False
        return alone

    @property
    def unbounded(self) -> Numbers:
        endless: Numbers = self.outside_shapes & np.isinf(self.upper - self.lower)
        return endless

    @property
    def diameter(self) -> float:
        widths = self.upper - self.lower
        own = (min(shape.diameter, float(np.linalg.norm(widths[shape.columns]))) for shape in self.shapes)
        return math.hypot(float(np.linalg.norm(widths[self.outside_shapes])), *own)

    def projected(self, y: Numbers) -> Numbers:
        x = clipped(y, self.lower, self.upper)
        for shape in self.shapes:
            own = shape.columns
            x[own] = shape.projected(y[own], self.lower[own], self.upper[own]).point
        return x

    def ranges(self, matrix: Matrix) -> tuple[Numbers, Numbers]:
        """Bounds on matrix @ x."""
        low, high = self._box_ranges(matrix, np.flatnonzero(self.outside_shapes))
        for shape in self.shapes:
            own, box = shape.ranges(_columns(matrix, shape.columns)), self._box_ranges(matrix, shape.columns)
            low, high = low + np.maximum(own[0], box[0]), high + np.minimum(own[1], box[1])
        return low, high

    def _box_ranges(self, matrix: Matrix, columns: Numbers) -> tuple[Numbers, Numbers]:
        part, lower, upper = _columns(matrix, columns), self.lower[columns], self.upper[columns]
        rising, falling = (abs(part) + part) / 2, (abs(part) - part) / 2

        def most(sizes: Matrix, ends: Numbers) -> Numbers:
            endless = np.isinf(ends)
            return np.where(sizes @ endless.astype(float) > 0, np.inf, sizes @ np.where(endless, 0, ends))

        return -most(rising, -lower) - most(falling, upper), most(rising, upper) + most(falling, -lower)

    def within(self, ball: Ball) -> Region:
        return replace(self, shapes=(*self.shapes, ball))

    def between(self, column: int, low: float, high: float) -> Region:
        lower, upper = self.lower.copy(), self.upper.copy()
        lower[column], upper[column] = max(low, lower[column]), min(high, upper[column])
        return replace(self, lower=lower, upper=upper)


def _columns(matrix: Matrix, columns: Numbers) -> Matrix:
    return matrix if np.array_equal(columns, np.arange(matrix.shape[1])) else matrix[:, columns]
