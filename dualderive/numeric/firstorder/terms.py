"""Vectors of terms as trees over affine maps. A tree gives its rows' values, subgradients and bounds.

Pulling weights back through a tree is the chain rule. The weight that reaches a constraint of the reformulated problem
is its multiplier, so one sweep gives both a gradient and a point of the dual.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from dualderive.functions import CONVEX, TABLE, Function
from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.firstorder.matrices import Matrix, row_squares
from dualderive.numeric.firstorder.slopes import OfLists, Reducer, Slopes


@dataclass
class Ledger:
    """Where weights end up. They come in two rows: the first for this step's gradient, the second for the averages."""

    gradients: Numbers
    prices: Numbers


Pull: TypeAlias = Callable[[Numbers, Ledger], None]
Ranges: TypeAlias = Callable[[Matrix], tuple[Numbers, Numbers]]  # the least and the most of matrix @ x on some set


class Bounds(NamedTuple):
    """Of each row on some set: its value from below and above, and its subgradients' length."""

    low: Numbers
    high: Numbers
    slope: Numbers


class Terms(Protocol):
    def take(self, rows: Numbers) -> Terms: ...

    def at(self, x: Numbers) -> tuple[Numbers, Pull]: ...

    def bounds(self, ranges: Ranges) -> Bounds: ...


def _times(factors: Numbers, values: Numbers) -> Numbers:
    return np.where((factors == 0) | (values == 0), 0, factors * values)


@dataclass(slots=True)
class Constant:
    values: Numbers

    def take(self, rows: Numbers) -> Terms:
        return Constant(self.values[rows])

    def at(self, x: Numbers) -> tuple[Numbers, Pull]:
        return self.values, lambda weights, ledger: None

    def bounds(self, ranges: Ranges) -> Bounds:
        return Bounds(self.values, self.values, np.zeros(len(self.values)))


@dataclass(slots=True)
class Linear:
    matrix: Matrix
    offset: Numbers

    def take(self, rows: Numbers) -> Terms:
        return Linear(self.matrix[rows], self.offset[rows])

    def at(self, x: Numbers) -> tuple[Numbers, Pull]:
        return self.matrix @ x + self.offset, self._pull

    def _pull(self, weights: Numbers, ledger: Ledger) -> None:
        ledger.gradients += weights @ self.matrix

    def bounds(self, ranges: Ranges) -> Bounds:
        low, high = ranges(self.matrix)
        return Bounds(low + self.offset, high + self.offset, np.sqrt(row_squares(self.matrix)))


@dataclass(slots=True)
class Scaled:
    factors: Numbers
    inner: Terms

    def take(self, rows: Numbers) -> Terms:
        return Scaled(self.factors[rows], self.inner.take(rows))

    def at(self, x: Numbers) -> tuple[Numbers, Pull]:
        values, pull = self.inner.at(x)
        return self.factors * values, lambda weights, ledger: pull(weights * self.factors, ledger)

    def bounds(self, ranges: Ranges) -> Bounds:
        low, high, slope = (_times(self.factors, own) for own in self.inner.bounds(ranges))
        return Bounds(np.minimum(low, high), np.maximum(low, high), np.abs(slope))


@dataclass(slots=True)
class Mapped:
    matrix: Numbers
    inner: Terms

    def take(self, rows: Numbers) -> Terms:
        return Mapped(self.matrix[rows], self.inner)

    def at(self, x: Numbers) -> tuple[Numbers, Pull]:
        values, pull = self.inner.at(x)
        return self.matrix @ values, lambda weights, ledger: pull(weights @ self.matrix, ledger)

    def bounds(self, ranges: Ranges) -> Bounds:
        low, high, slope = (_times(self.matrix, own) for own in self.inner.bounds(ranges))
        return Bounds(np.minimum(low, high).sum(axis=1), np.maximum(low, high).sum(axis=1), np.abs(slope).sum(axis=1))


@dataclass(slots=True)
class Sum:
    parts: Sequence[Terms]

    def take(self, rows: Numbers) -> Terms:
        return Sum([part.take(rows) for part in self.parts])

    def at(self, x: Numbers) -> tuple[Numbers, Pull]:
        found = [part.at(x) for part in self.parts]

        def pull(weights: Numbers, ledger: Ledger) -> None:
            for _, own in found:
                own(weights, ledger)

        return sum((values for values, _ in found[1:]), found[0][0]), pull

    def bounds(self, ranges: Ranges) -> Bounds:
        return Bounds(*np.sum([part.bounds(ranges) for part in self.parts], axis=0))


@dataclass(slots=True)
class Priced:
    """Rows of a constraint. `places` are those of their multipliers in the ledger."""

    places: Numbers
    inner: Terms

    def take(self, rows: Numbers) -> Terms:
        return Priced(self.places[rows], self.inner.take(rows))

    def at(self, x: Numbers) -> tuple[Numbers, Pull]:
        values, inner = self.inner.at(x)

        def pull(weights: Numbers, ledger: Ledger) -> None:
            np.add.at(ledger.prices, self.places, weights[1])
            inner(weights, ledger)

        return values, pull

    def bounds(self, ranges: Ranges) -> Bounds:
        return self.inner.bounds(ranges)


@dataclass(slots=True)
class Entrywise:
    function: Function
    shape: int  # CONVEX or CONCAVE
    slopes: Slopes
    arguments: Sequence[Terms]

    def take(self, rows: Numbers) -> Terms:
        return Entrywise(self.function, self.shape, self.slopes, [own.take(rows) for own in self.arguments])

    def at(self, x: Numbers) -> tuple[Numbers, Pull]:
        values, pulls = zip(*(own.at(x) for own in self.arguments), strict=True)

        def pull(weights: Numbers, ledger: Ledger) -> None:
            for slope, own in zip(self.slopes(values), pulls, strict=True):
                if slope is not None:
                    own(weights * slope, ledger)

        return self.function.evaluate(*values), pull

    def bounds(self, ranges: Ranges) -> Bounds:
        lows, highs, steepest = zip(*(own.bounds(ranges) for own in self.arguments), strict=True)
        ends = [self.function.evaluate(*own) for own in (lows, highs)]
        if self.function.variadic:
            return Bounds(ends[0], ends[1], np.max(steepest, axis=0))
        # The slope of a convex or concave function is monotone, so it is steepest at an end.
        slopes = np.array([self.slopes(own)[0] for own in (lows, highs)], float)
        slopes[np.isnan(slopes)] = np.inf
        low, high = np.fmin(*ends), np.fmax(*ends)
        turns = ~(slopes[0] * slopes[1] >= 0) & (not self.function.increasing)
        if self.shape == CONVEX:
            low = np.where(turns, 0 if self.function.even else -np.inf, low)
        else:
            high = np.where(turns, np.inf, high)
        inside = np.isfinite(ends).all(axis=0) | np.isinf(lows[0]) | np.isinf(highs[0])
        slope = np.where(inside, np.abs(slopes).max(axis=0), np.inf)
        return Bounds(np.where(inside, low, -np.inf), np.where(inside, high, np.inf), _times(slope, steepest[0]))


@dataclass(slots=True)
class Lists:
    """A function of each run of rows. Row r's run has `sizes[r]` of them, from `starts[r]` on."""

    reducer: Reducer
    sizes: Numbers
    starts: Numbers
    inner: Terms

    def take(self, rows: Numbers) -> Terms:
        sizes = self.sizes[rows]
        starts = sizes.cumsum() - sizes
        shifts = (self.starts[rows] - starts).repeat(sizes)
        return Lists(self.reducer, sizes, starts, self.inner.take(shifts + np.arange(len(shifts))))

    def _owners(self) -> Numbers:
        return np.arange(len(self.sizes)).repeat(self.sizes)

    def at(self, x: Numbers) -> tuple[Numbers, Pull]:
        entries, pull = self.inner.at(x)
        values, slopes = self.reducer(entries, self._owners(), len(self.sizes))
        return values, lambda weights, ledger: pull(weights.repeat(self.sizes, axis=1) * slopes, ledger)

    def bounds(self, ranges: Ranges) -> Bounds:
        low, high, slope = self.inner.bounds(ranges)
        reducer, runs = self.reducer, (self._owners(), len(self.sizes))
        if isinstance(reducer, OfLists) and reducer.function.even:
            low, high = np.abs(np.clip(0, low, high)), np.maximum(-low, high)
        low, high = reducer(low, *runs)[0], reducer(high, *runs)[0]
        slope = reducer.steepest(slope, *runs) if isinstance(reducer, OfLists) else reducer(slope, *runs)[0]
        return Bounds(low, high, np.maximum(slope, 0))


def taken(terms: Terms, rows: Numbers, count: int) -> Terms:
    """Spares the copy if the rows are all `count` of them, in order."""
    return terms if np.array_equal(rows, np.arange(count)) else terms.take(rows)


def scaled(factors: Numbers, terms: Terms) -> Terms:
    if isinstance(terms, Scaled):
        factors, terms = factors * terms.factors, terms.inner
    return terms if np.all(factors == 1) else Scaled(factors, terms)


def largest_of(parts: Sequence[Terms]) -> Terms:
    """Row by row."""
    function = next(f for f in TABLE.values() if f.variadic and f.signs and f.shape == CONVEX)
    return Entrywise(function, CONVEX, lambda values: function.subgradient(*values), parts)


def lists(reducer: Reducer, owners: Numbers, count: int, terms: Terms) -> Terms:
    """The function of the rows that each of `count` owners has."""
    sizes = np.bincount(owners, minlength=count)
    terms = taken(terms, np.argsort(owners, kind="stable"), len(owners))
    plain = not isinstance(reducer, OfLists) and np.all(sizes == 1)
    return terms if plain else Lists(reducer, sizes, np.cumsum(sizes) - sizes, terms)
