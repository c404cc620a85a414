"""Projections on balls and simplices within bounds."""

import numpy as np
import pytest

from dualderive.numeric.firstorder.region import Region
from dualderive.numeric.firstorder.shapes import Ball, Diamond, Simplex

SIZE = 5


def shaped(kind, random):
    """A region of one shape, and how far a point is outside that shape."""
    columns, weights, centre = np.arange(SIZE), random.uniform(0.5, 2, SIZE), random.uniform(0, 0.2, SIZE)
    lower = np.where(random.random(SIZE) < 0.5, 0, 0 if "simplex" in kind else -np.inf)
    upper = np.where(random.random(SIZE) < 0.5, 0.6, np.inf)
    shape, excess = {
        "ball": (Ball(columns, centre, 0.8), lambda x: np.linalg.norm(x - centre) - 0.8),
        "diamond": (Diamond(columns, centre, weights, 1.0), lambda x: weights @ np.abs(x - centre) - 1),
        "simplex": (Simplex(columns, lower, weights, 1.0, False, 1.0), lambda x: abs(weights @ x - 1)),
        "partial simplex": (Simplex(columns, lower, weights, 1.0, True, 1.0), lambda x: weights @ x - 1),
    }[kind]
    return Region(lower, upper, (shape,)), excess


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("kind", ["ball", "diamond", "simplex", "partial simplex"])
def test_projections_are_feasible_and_nearest_and_ranges_hold(kind, seed):
    random = np.random.default_rng(seed)
    region, excess = shaped(kind, random)
    outside = random.normal(size=(20, SIZE)) * 10.0 ** random.integers(-1, 3, (20, 1))
    points, matrix = np.array(list(map(region.projected, outside))), random.normal(size=(6, SIZE))
    low, high = region.ranges(matrix)
    for y, x in zip(outside, points, strict=True):
        assert excess(x) <= 1e-12
        assert np.all((region.lower <= x + 1e-15) & (x - 1e-15 <= region.upper))
        assert np.max((points - x) @ (y - x)) <= 1e-9
        assert np.linalg.norm(points - x, axis=1).max() <= region.diameter + 1e-12
        assert np.all((low - 1e-12 <= matrix @ x) & (matrix @ x <= high + 1e-12))
