"""The kinds of block. Each knows its share of the gap and its exact step.

The function to minimise is costs @ p + ‖v‖²/2 + terms in single coordinates, where v = p @ images + origin is kept up
to date. A coordinate's score is the slope of the first two parts.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import scipy.sparse as sp

from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.firstorder.affine import Matrix, row_squares

_LARGEST_GRAM = 1000  # rows
_MOST_PADDING = 32  # a block of a sparse matrix is made dense if that takes no more than this many times the room
_ENOUGH = 0.05  # a visit to a simplex ends when its best pair offers this much of what the first did
_TINY = 1e-300


class Coupling:
    """The smooth part and the current point."""

    def __init__(self, costs: Numbers, images: Matrix, origin: Numbers) -> None:
        self.costs, self.images, self.origin = costs, images, origin
        self.p, self.v = np.zeros(len(costs)), origin.copy()
        self.touched = 0  # rows of `images` read so far

    def move_to(self, p: Numbers) -> None:
        self.p[:], self.v[:] = p, p @ self.images + self.origin

    def scores(self) -> Numbers:
        self.touched += len(self.p)
        scores: Numbers = self.costs + self.images @ self.v
        return scores

    def value(self) -> float:
        return float(self.costs @ self.p + self.v @ self.v / 2)

    def part(self, start: int, stop: int) -> tuple[Any, Matrix]:
        """The entries of v that some coordinates move, and their images there."""
        images = self.images
        if not sp.issparse(images):
            return slice(None), images[start:stop]
        ends = images.indptr[start : stop + 1]
        indices, data = images.indices[ends[0] : ends[-1]], images.data[ends[0] : ends[-1]]
        if stop - start == 1:
            return indices.astype(np.intp), data[None]
        if images.shape[1] <= _MOST_PADDING * len(data):
            used = np.zeros(images.shape[1], bool)
            used[indices] = True
            columns = np.flatnonzero(used)
            places = np.empty(len(used), np.intp)
            places[columns] = np.arange(len(columns))
            places = places[indices]
        else:
            columns, places = np.unique(indices, return_inverse=True)
        if (stop - start) * len(columns) > _MOST_PADDING * len(data):
            return columns, sp.csr_array((data, places, ends - ends[0]), (stop - start, len(columns)))
        dense = np.zeros((stop - start, len(columns)))
        dense[np.arange(stop - start).repeat(ends[1:] - ends[:-1]), places] = data
        return columns, dense


class Blocks(Protocol):
    """Blocks of one kind. `places` are their coordinates among all."""

    @property
    def places(self) -> slice: ...

    def __len__(self) -> int: ...

    def start(self) -> Numbers:
        """A feasible point."""

    def own_terms(self, p: Numbers) -> float: ...

    def gaps(self, scores: Numbers, p: Numbers) -> Numbers:
        """What each block would gain by its best move, if the scores stayed as they are."""

    def step(self, block: int) -> None: ...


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
        self._parts: dict[int, tuple[Any, Numbers]] = {}

    def __len__(self) -> int:
        return len(self.lower)

    def start(self) -> Numbers:
        return np.clip(0.0, self.lower, self.upper)

    def _terms(self, p: Numbers) -> Numbers:
        terms: Numbers = self.curvature * p**2 / 2 + self.kink * np.abs(p - self.corner)
        return terms

    def own_terms(self, p: Numbers) -> float:
        return float(self._terms(p).sum())

    def gaps(self, scores: Numbers, p: Numbers) -> Numbers:
        slope = scores + self.curvature * self.corner
        pull = np.clip(slope, -self.kink, self.kink) - slope
        with np.errstate(divide="ignore", invalid="ignore"):
            best = np.clip(self.corner + np.where(pull == 0, 0, pull / self.curvature), self.lower, self.upper)
        gaps: Numbers = scores * (p - best) + self._terms(p) - self._terms(best)
        return gaps

    def step(self, block: int) -> None:
        coupling, place = self.coupling, self.places.start + block
        if block not in self._parts:
            columns, images = coupling.part(place, place + 1)
            self._parts[block] = columns, images[0]
        columns, image = self._parts[block]
        cost, square, lower, upper, curvature, kink, corner = self._numbers[block]
        now = coupling.p.item(place)
        slope = cost + float(image.dot(coupling.v[columns])) + square * (corner - now) + curvature * corner
        pull = min(max(slope, -kink), kink) - slope
        reach = pull / (square + curvature) if square + curvature else math.copysign(math.inf, pull) if pull else 0.0
        best = min(max(corner + reach, lower), upper)
        coupling.touched += 1
        if best != now:
            coupling.p[place] = best
            coupling.v[columns] += (best - now) * image


class _Runs:
    """Blocks that are runs of neighbouring coordinates."""

    def __init__(self, coupling: Coupling, places: slice, sizes: Numbers, totals: Numbers, caps: Numbers) -> None:
        self.coupling, self.places, self.sizes, self.totals, self.caps = coupling, places, sizes, totals, caps
        self.starts = np.cumsum(sizes) - sizes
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
        vertex[order] = totals * np.clip(1 - (before - self._spread(before[self.starts])), 0, shares)
        return np.minimum(vertex, self.caps)

    def _quietest_vertex(self) -> Numbers:
        return self._vertex(row_squares(self.coupling.images)[self.places])

    def _view(self, block: int) -> Sequence[Any]:
        """Its point, costs, caps, the entries of v that it moves, and its images."""
        start, stop = int(self.starts[block]), int(self.starts[block] + self.sizes[block])
        own = slice(self.places.start + start, self.places.start + stop)
        coupling = self.coupling
        return coupling.p[own], coupling.costs[own], self.caps[start:stop], *coupling.part(own.start, own.stop)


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

    def start(self) -> Numbers:
        self._capped = bool(np.any(self.caps < self._spread(self.totals)))
        return self._quietest_vertex()

    def own_terms(self, p: Numbers) -> float:
        return 0.0

    def gaps(self, scores: Numbers, p: Numbers) -> Numbers:
        above = scores - self._spread(np.minimum.reduceat(scores, self.starts))
        return self._sums(above * (p - self._vertex(scores) if self._capped else p))

    def _view(self, block: int) -> Sequence[Any]:
        *_, images = view = super()._view(block)
        small = not sp.issparse(images) and len(images) <= _LARGEST_GRAM
        return *view, images @ images.T if small else _LazyGram(images, self.coupling)

    def step(self, block: int) -> None:
        """Pairwise steps, each from the worst coordinate that has weight to the best that has room.

        The block's Gram matrix keeps the scores up to date between them, so v is read and written once.
        """
        if block not in self._views:
            self._views[block] = self._view(block)
        p, costs, caps, columns, images, gram = self._views[block]
        coupling, capped = self.coupling, self._capped
        coupling.touched += len(p)
        scores = costs + images @ coupling.v[columns]
        before, enough = None, 0.0
        for _ in range(len(p)):
            best = (np.where(p < caps, scores, np.inf) if capped else scores).argmin()
            worst = np.where(p, scores, -np.inf).argmax()
            slope, room = scores[worst] - scores[best], min(p[worst], caps[best] - p[best])
            if slope <= enough or room <= 0:
                break
            if before is None:
                before, enough = p.copy(), _ENOUGH * slope
            change = gram[best] - gram[worst]
            curvature = change[best] - change[worst]
            amount = room if slope >= room * curvature else slope / curvature
            p[best] = caps[best] if amount == caps[best] - p[best] else p[best] + amount
            p[worst] -= amount
            scores += amount * change
        if before is not None:
            coupling.v[columns] += (p - before) @ images


class Entropic(_Runs):
    """Blocks with a term weight · p log p for each coordinate: simplices, or with a total of NaN, single coordinates.

    Their best points are inside, where pairwise steps are slow, so a step heads for the block's best response instead.
    """

    def __init__(
        self, coupling: Coupling, places: slice, sizes: Numbers, totals: Numbers, caps: Numbers, weights: Numbers
    ) -> None:
        super().__init__(coupling, places, sizes, np.nan_to_num(totals), caps)
        self.weights, self._loose = weights, np.isnan(totals)

    def start(self) -> Numbers:
        return self._quietest_vertex()

    def _terms(self, p: Numbers) -> Numbers:
        return self._spread(self.weights) * p * np.log(np.maximum(p, _TINY))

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
            self._views[block] = self._view(block)
        p, costs, caps, columns, images = self._views[block]
        coupling, weight = self.coupling, self.weights[block]
        coupling.touched += len(p)
        scores = costs + images @ coupling.v[columns]
        if self._loose[block]:
            best = np.minimum(np.exp(np.minimum(-scores / weight - 1, 100)), caps)
        else:
            best = np.exp((scores.min() - scores) / weight)
            best *= self.totals[block] / best.sum()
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
        there = np.maximum(p + t * direction, _TINY)
        logarithmic = float(direction @ np.log(there))
        value = slope + t * curvature + logarithmic
        low, high = (low, t) if value > 0 else (t, high)
        rise = t * (curvature + float(direction @ (direction / there)))
        if abs(value) <= 1e-3 * rise or high - low < 1e-3 * high:
            break
        guess = t * (1 - value / rise if value < rise else math.exp(-min(value / rise, 10) - 2)) if rise else 0.0
        t = guess if low < guess < high else (low + high) / 2 if high < 100 * low else math.sqrt(low * high)
    return t
