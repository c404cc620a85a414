"""Balls and simplices over some entries of x. Each is projected on together with those entries' bounds."""

from __future__ import annotations

import math
from typing import NamedTuple, Protocol

import numpy as np

from dualderive.immutable import immutable
from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.firstorder.matrices import Matrix, clipped, row_squares, scaled_rows
from dualderive.numeric.runtime.arrays import dense


class Projection(NamedTuple):
    """y - point is `normal`, which is `price` times a subgradient of the constraint, plus a normal of the bounds."""

    point: Numbers
    normal: Numbers
    price: float


class Shape(Protocol):
    @property
    def columns(self) -> Numbers: ...

    @property
    def diameter(self) -> float: ...

    def projected(self, y: Numbers, lower: Numbers, upper: Numbers) -> Projection: ...

    def ranges(self, matrix: Matrix) -> tuple[Numbers, Numbers]:
        """The least and the most of matrix @ x, for a matrix over its columns."""


@immutable
class Ball:
    columns: Numbers
    centre: Numbers
    radius: float
    steepness: float = 1.0  # of its constraint, on the sphere

    @property
    def diameter(self) -> float:
        return 2 * self.radius

    def projected(self, y: Numbers, lower: Numbers, upper: Numbers) -> Projection:
        """The point is centre + t · (y - centre), clipped, for the greatest t <= 1 that keeps it inside."""
        ray, low, high = y - self.centre, lower - self.centre, upper - self.centre

        def at(t: float) -> Numbers:
            return clipped(t * ray, low, high)

        point = at(1.0)
        if (size := math.sqrt(point @ point)) <= self.radius:
            return Projection(self.centre + point, 0 * y, 0.0)
        t = self.radius / size
        if not np.array_equal(point, ray) and not math.isclose(np.linalg.norm(at(t)), self.radius, rel_tol=1e-14):
            small, large = -200.0, 0.0  # of log t
            for _ in range(60):
                middle = (small + large) / 2
                small, large = (
                    (small, middle) if np.linalg.norm(at(math.exp(middle))) > self.radius else (middle, large)
                )
            t = math.exp(small)
        point, push = at(t), 1 / max(t, 1e-100) - 1
        return Projection(self.centre + point, push * point, push * self.radius / (self.steepness or math.inf))

    def ranges(self, matrix: Matrix) -> tuple[Numbers, Numbers]:
        middle, reach = matrix @ self.centre, self.radius * np.sqrt(row_squares(matrix))
        return middle - reach, middle + reach


@immutable
class Simplex:
    """slopes @ (x - corner) == total, or <= if `partial`, where each of its terms is nonnegative."""

    columns: Numbers
    corner: Numbers
    slopes: Numbers
    total: float
    partial: bool
    orientation: float  # of its constraint: +1 or -1

    @property
    def diameter(self) -> float:
        return math.sqrt(2) * self.total / float(np.abs(self.slopes).min())

    def projected(self, y: Numbers, lower: Numbers, upper: Numbers) -> Projection:
        signs = np.sign(self.slopes)
        heights, level = _poured(
            signs * (y - self.corner), np.abs(self.slopes), upper - lower, self.total, self.partial
        )
        return Projection(self.corner + signs * heights, level * self.slopes, self.orientation * level)

    def ranges(self, matrix: Matrix) -> tuple[Numbers, Numbers]:
        low, high = _extremes(matrix, self.total / self.slopes)
        if self.partial:
            low, high = np.minimum(low, 0), np.maximum(high, 0)
        return low + matrix @ self.corner, high + matrix @ self.corner


@immutable
class Diamond:
    """weights @ |x - centre| <= total, with the centre within the bounds."""

    columns: Numbers
    centre: Numbers
    weights: Numbers
    total: float

    @property
    def diameter(self) -> float:
        return 2 * self.total / float(self.weights.min())

    def projected(self, y: Numbers, lower: Numbers, upper: Numbers) -> Projection:
        ray = y - self.centre
        room = np.where(ray > 0, upper - self.centre, self.centre - lower)
        heights, level = _poured(np.abs(ray), self.weights, room, self.total, partial=True)
        most = level * self.weights
        return Projection(self.centre + np.sign(ray) * heights, np.clip(ray, -most, most), level)

    def ranges(self, matrix: Matrix) -> tuple[Numbers, Numbers]:
        low, high = _extremes(matrix, self.total / self.weights)
        reach = np.maximum(-low, high)
        return matrix @ self.centre - reach, matrix @ self.centre + reach


def _extremes(matrix: Matrix, scales: Numbers) -> tuple[Numbers, Numbers]:
    vertices = scaled_rows(matrix.T, scales)
    return dense(vertices.min(axis=0)), dense(vertices.max(axis=0))


def _poured(heights: Numbers, weights: Numbers, caps: Numbers, total: float, partial: bool) -> tuple[Numbers, float]:
    """clip(heights - level · weights, 0, caps) and the level at which its weighted sum is the total."""
    if partial and weights @ (within := clipped(heights, 0, caps)) <= total:
        return within, 0.0
    # Measured from the top, so that huge heights lose no precision there.
    top = (heights / weights).max()
    opens, capped = top - heights / weights, caps < np.inf
    breaks = np.concatenate([opens, (opens + caps / weights)[capped]])
    order = breaks.argsort()
    breaks, rates = breaks[order], np.concatenate([weights**2, -(weights[capped] ** 2)])[order].cumsum()
    filled = (rates[:-1] * (breaks[1:] - breaks[:-1])).cumsum()
    last = filled.searchsorted(total)
    depth = breaks[last] + ((total - (filled[last - 1] if last else 0)) / rates[last] if rates[last] > 0 else 0)
    return clipped((depth - opens) * weights, 0, caps), float(top - depth)
