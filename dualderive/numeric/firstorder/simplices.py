"""Blocks whose coordinates add up to a total: plain or capped simplices, and those with an entropy."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.firstorder.blocks import TINY, Coupling, Face
from dualderive.numeric.firstorder.matrices import Matrix, clipped, row_squares
from dualderive.numeric.firstorder.parts import parts

_LARGEST_GRAM = 1000  # rows
_ENOUGH = 0.05  # a visit to a simplex ends when its best pair offers this much of what the first did


class _Runs:
    """Blocks that are runs of neighbouring coordinates."""

    def __init__(self, coupling: Coupling, places: slice, sizes: Numbers, totals: Numbers, caps: Numbers) -> None:
        self.coupling, self.places, self.sizes, self.totals, self.caps = coupling, places, sizes, totals, caps
        self.starts = np.cumsum(sizes) - sizes
        self.parts = parts(coupling.images, places.start + np.append(self.starts, sizes.sum()))
        self._views: dict[int, Sequence[Any]] = {}

    def __len__(self) -> int:
        return len(self.sizes)

    def _sums(self, values: Numbers) -> Numbers:
        return np.add.reduceat(values, self.starts)

    def _spread(self, values: Numbers) -> Numbers:
        return np.repeat(values, self.sizes)

    def _vertex(self, scores: Numbers) -> Numbers:
        """Each block's total, poured into its coordinates from the least score upwards."""
        order = np.lexsort((scores, self._spread(np.arange(len(self)))))
        totals = self._spread(self.totals)
        shares = np.divide(np.minimum(self.caps[order], totals), totals, out=np.zeros(len(order)), where=totals > 0)
        before = np.cumsum(shares) - shares
        vertex = np.empty(len(order))
        vertex[order] = totals * clipped(1 - (before - self._spread(before[self.starts])), 0, shares)
        return clipped(vertex, 0, self.caps)

    def _face(self, free: Numbers) -> Face:
        own = np.flatnonzero(free & (self._spread(self._sums(free * 1)) > 1))
        zeros, simplex = np.zeros(len(own)), self._spread(np.arange(len(self)))[own]
        return Face(self.places.start + own, zeros, self.caps[own], zeros, zeros, simplex)

    def middle(self) -> Numbers:
        room = clipped(self.caps, 0, self._spread(self.totals))
        middle: Numbers = room * self._spread(np.nan_to_num(self.totals / self._sums(room)))
        return middle

    def span(self, block: int) -> slice:
        start = self.places.start + int(self.starts[block])
        return slice(start, start + int(self.sizes[block]))

    def _caps(self, block: int) -> Numbers:
        return self.caps[self.starts[block] : self.starts[block] + self.sizes[block]]

    def start(self) -> Numbers:
        """The vertex whose images are least, such as the true labels."""
        return self._vertex(row_squares(self.coupling.images)[self.places])

    def _slices(self, block: int) -> Sequence[Any]:
        """Its point, costs, caps, the entries of v that it moves, and its images."""
        own, coupling = self.span(block), self.coupling
        return coupling.p[own], coupling.costs[own], self._caps(block), *self.parts[block]


class _LazyGram(dict[int, Numbers]):
    def __init__(self, images: Matrix, coupling: Coupling) -> None:
        self._images, self._coupling = images, coupling

    def __missing__(self, row: int) -> Numbers:
        images = self._images
        if len(self) * images.shape[0] > 10 * _LARGEST_GRAM**2:
            self.clear()
        self._coupling.touched += images.shape[0]
        self[row] = images @ (images[[row]].toarray()[0] if sp.issparse(images) else images[row])
        return self[row]


class Simplices(_Runs):
    """Coordinates from 0 to their caps that add up to their block's total."""

    @functools.cached_property
    def _capped(self) -> bool:
        return bool(np.any(self.caps < self._spread(self.totals)))

    def face(self) -> Face:
        p = self.coupling.p[self.places]
        return self._face((p > 0) & (p < self.caps))

    def goal(self, block: int, scores: Numbers, p: Numbers) -> Numbers:
        caps, goal = self._caps(block), p.copy()
        best, worst = np.where(p < caps, scores, np.inf).argmin(), np.where(p > 0, scores, -np.inf).argmax()
        if best != worst:
            goal[best], goal[worst] = min(p[best] + p[worst], caps[best]), max(p[worst] - (caps[best] - p[best]), 0)
        return goal

    def own_slopes(self, block: int, p: Numbers, direction: Numbers) -> float:
        return 0.0

    def own_terms(self, p: Numbers) -> float:
        return 0.0

    def gaps(self, scores: Numbers, p: Numbers) -> Numbers:
        above = scores - self._spread(np.minimum.reduceat(scores, self.starts))
        return self._sums(above * (p - self._vertex(scores) if self._capped else p))

    def _view(self, block: int) -> Sequence[Any]:
        *_, images = view = self._slices(block)
        small = not sp.issparse(images) and len(images) <= _LARGEST_GRAM
        return self._views.setdefault(block, (*view, images @ images.T if small else _LazyGram(images, self.coupling)))

    def step(self, block: int) -> None:
        """Pairwise steps, each from the worst coordinate that has weight to the best that has room.

        The block's Gram matrix keeps the scores up to date between them, so v is read and written once.
        """
        p, costs, caps, columns, images, gram = self._views.get(block) or self._view(block)
        coupling, capped = self.coupling, self._capped
        coupling.touched += len(p)
        v = coupling.v[columns]
        scores = images.dot(v)
        scores += costs
        before, enough = None, 0.0
        for _ in range(len(p)):
            best = (np.where(p < caps, scores, np.inf) if capped else scores).argmin()
            held = p.nonzero()[0]
            worst = held.item(scores[held].argmax() if len(held) > 1 else 0) if len(held) else best
            slope = scores.item(worst) - scores.item(best)
            if slope <= enough or (space := caps.item(best) - p.item(best)) <= 0:
                break
            if before is None:
                before, enough = p.copy(), _ENOUGH * slope
            change = gram[best] - gram[worst]
            curvature, room = change.item(best) - change.item(worst), min(p.item(worst), space)
            amount = room if slope >= room * curvature else slope / curvature
            p[best] = caps.item(best) if amount == space else p.item(best) + amount
            p[worst] = p.item(worst) - amount
            change *= amount
            scores += change
        if before is not None:
            v += images.T.dot(p - before)
            coupling.v[columns] = v


class Entropic(_Runs):
    """Blocks with a term weight · p log p for each coordinate: simplices, or with a total of NaN, single coordinates.

    Their best points are inside, where pairwise steps are slow, so a step heads for the block's best response instead.
    """

    def __init__(
        self, coupling: Coupling, places: slice, sizes: Numbers, totals: Numbers, caps: Numbers, weights: Numbers
    ) -> None:
        super().__init__(coupling, places, sizes, np.nan_to_num(totals), caps)
        self.weights, self._loose = weights, np.isnan(totals)

    def face(self) -> Face:
        """None of its terms is quadratic."""
        return self._face(np.zeros(len(self.caps), bool))

    def middle(self) -> Numbers:
        return np.where(self._spread(self._loose), np.minimum(self.caps / 2, 1), super().middle())

    def goal(self, block: int, scores: Numbers, p: Numbers) -> Numbers:
        weight = self.weights[block]
        if self._loose[block]:
            return clipped(np.exp(np.minimum(-scores / weight - 1, 100)), 0, self._caps(block))
        shares: Numbers = np.exp((scores.min() - scores) / weight)
        shares *= self.totals[block] / shares.sum()
        return shares

    def own_slopes(self, block: int, p: Numbers, direction: Numbers) -> Numbers:
        slopes: Numbers = self.weights[block] * (np.log(np.maximum(p, TINY)) + 1)
        return slopes

    def _terms(self, p: Numbers) -> Numbers:
        terms: Numbers = self._spread(self.weights) * p * np.log(np.maximum(p, TINY))
        return terms

    def own_terms(self, p: Numbers) -> float:
        return float(self._terms(p).sum())

    def gaps(self, scores: Numbers, p: Numbers) -> Numbers:
        exponents = -scores / self._spread(self.weights)
        shares = np.exp(exponents - self._spread(np.maximum.reduceat(exponents, self.starts)))
        alone = np.minimum(np.exp(np.minimum(exponents - 1, 300)), self.caps)
        best = np.where(self._spread(self._loose), alone, shares * self._spread(self.totals / self._sums(shares)))
        return self._sums(scores * (p - best) + self._terms(p) - self._terms(best))

    def step(self, block: int) -> None:
        if block not in self._views:
            self._views[block] = self._slices(block)
        p, costs, _, columns, images = self._views[block]
        coupling, weight = self.coupling, self.weights[block]
        coupling.touched += len(p)
        scores = costs + images @ coupling.v[columns]
        best = self.goal(block, scores, p)
        direction = best - p
        image = direction @ images
        slope = float(scores @ direction) / weight + float(direction.sum())
        amount = _entropic_search(p, direction, slope, float(image @ image) / weight)
        p[:] = (1 - amount) * p + amount * best
        coupling.v[columns] += amount * image


def _entropic_search(p: Numbers, direction: Numbers, slope: float, curvature: float) -> float:
    """The t in (0, 1) at which slope + t · curvature + direction @ log(p + t · direction) is 0.

    Newton's method runs on log t, since the root may be tiny, and bisects where that leaves the bracket.
    """
    low, high, t = 1e-200, 1.0, 0.5
    for _ in range(60):
        there = np.maximum(p + t * direction, TINY)
        logarithmic = float(direction @ np.log(there))
        value = slope + t * curvature + logarithmic
        low, high = (low, t) if value > 0 else (t, high)
        rise = t * (curvature + float(direction @ (direction / there)))
        if abs(value) <= 1e-3 * rise or high - low < 1e-3 * high:
            break
        guess = t * (1 - value / rise if value < rise else math.exp(-min(value / rise, 10) - 2)) if rise else 0.0
        t = guess if low < guess < high else (low + high) / 2 if high < 100 * low else math.sqrt(low * high)
    return t
