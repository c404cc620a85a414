"""Blocks of one coordinate."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.firstorder.blocks import TINY, Coupling, Face
from dualderive.numeric.firstorder.matrices import clipped, row_squares
from dualderive.numeric.firstorder.parts import parts


@dataclass
class Intervals:
    """Single coordinates between bounds, each with a term curvature · p²/2 + kink · |p - corner|.

    The pair of a pairwise step is the two ends, so its line search is the coordinate's exact minimisation.
    """

    coupling: Coupling
    places: slice
    lower: Numbers
    upper: Numbers
    curvature: Numbers
    kink: Numbers
    corner: Numbers

    def __post_init__(self) -> None:
        squares = row_squares(self.coupling.images[self.places])
        columns = self.coupling.costs[self.places], squares, self.lower, self.upper, self.curvature, self.kink
        self._numbers = np.column_stack([*columns, self.corner]).tolist()
        self.parts = parts(self.coupling.images, np.arange(self.places.start, self.places.stop + 1))
        # Where nothing else would stop a coordinate, its gap counts only as far as its step would go.
        self._drag = np.where(np.isinf(self.upper - self.lower) & (self.curvature == 0), squares + (squares == 0), 0)

    def __len__(self) -> int:
        return len(self.lower)

    def start(self) -> Numbers:
        return clipped(0.0, self.lower, self.upper)

    def _terms(self, p: Numbers) -> Numbers:
        terms: Numbers = self.curvature * p**2 / 2 + self.kink * np.abs(p - self.corner)
        return terms

    def own_terms(self, p: Numbers) -> float:
        return float(self._terms(p).sum())

    def _response(self, scores: Numbers, p: Numbers, own: slice) -> Numbers:
        curvature, kink, corner = self.curvature[own] + self._drag[own], self.kink[own], self.corner[own]
        slope = scores + curvature * corner - self._drag[own] * p
        pull = clipped(slope, -kink, kink) - slope
        return clipped(corner + np.where(pull == 0, 0, pull / curvature), self.lower[own], self.upper[own])

    def face(self) -> Face:
        p = self.coupling.p[self.places]
        side = np.sign(p - self.corner) * (self.kink > 0)
        lower = np.where((self.kink > 0) & (side >= 0), np.maximum(self.lower, self.corner), self.lower)
        upper = np.where(side < 0, np.minimum(self.upper, self.corner), self.upper)
        own = np.flatnonzero((lower < p) & (p < upper))
        slopes, alone = (side * self.kink)[own], np.full(len(own), -1)
        return Face(self.places.start + own, lower[own], upper[own], slopes, self.curvature[own], alone)

    def middle(self) -> Numbers:
        bounded = np.isfinite(self.upper - self.lower)
        return np.where(bounded, (self.lower + self.upper) / 2, clipped(0, self.lower + 1, self.upper - 1))

    def span(self, block: int) -> slice:
        return slice(self.places.start + block, self.places.start + block + 1)

    def goal(self, block: int, scores: Numbers, p: Numbers) -> Numbers:
        best, corner = self._response(scores, p, slice(block, block + 1)), self.corner[block]
        return np.where(((best - corner) * (p - corner) < 0) & (self.kink[block] > 0), corner, best)

    def own_slopes(self, block: int, p: Numbers, direction: Numbers) -> Numbers:
        side = np.sign(p - self.corner[block]) if p[0] != self.corner[block] else np.sign(direction)
        slopes: Numbers = self.curvature[block] * p + self.kink[block] * side
        return slopes

    def gaps(self, scores: Numbers, p: Numbers) -> Numbers:
        best = self._response(scores, p, slice(None))
        gaps: Numbers = scores * (p - best) + self._terms(p) - self._terms(best)
        return gaps

    def step(self, block: int) -> None:
        coupling, place = self.coupling, self.places.start + block
        columns, images = self.parts[block]
        image = images[0]
        cost, square, lower, upper, curvature, kink, corner = self._numbers[block]
        now = coupling.p.item(place)
        slope = cost + float(image.dot(coupling.v[columns])) + square * (corner - now) + curvature * corner
        pull = min(max(slope, -kink), kink) - slope
        best = min(max(corner + pull / (square + curvature or TINY), lower), upper)
        coupling.touched += 1
        if best != now and math.isfinite(best):
            coupling.p[place] = best
            coupling.v[columns] += (best - now) * image
