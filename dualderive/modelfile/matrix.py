"""A linear or quadratic program as arrays, and its dual. Time and memory are linear in the nonzeros."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from dataclasses import field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dualderive.errors import Unfinished
from dualderive.immutable import immutable
from dualderive.model.signs import Convention, row_signs


class Entries(NamedTuple):
    """The nonzeros of a matrix, in any order."""

    rows: Any = np.zeros(0, int)
    columns: Any = np.zeros(0, int)
    values: Any = np.zeros(0)

    def where(self, chosen: Any) -> Entries:
        return Entries(*(own[chosen] for own in self))

    def beside(self, *others: Entries) -> Entries:
        return Entries(*map(np.concatenate, zip(self, *others, strict=True)))

    @property
    def transposed(self) -> Entries:
        return Entries(self.columns, self.rows, self.values)

    def times(self, vector: Any, height: int) -> Any:
        return np.bincount(self.rows, self.values * vector[self.columns], height)

    def by_rows(self, height: int) -> tuple[Any, Entries]:
        """Sorted, after where each row starts."""
        starts = np.concatenate([[0], np.cumsum(np.bincount(self.rows, minlength=height))])
        return starts, self.where(np.argsort(self.rows, kind="stable"))


class Bounded(NamedTuple):
    """The rows or the columns."""

    names: list[str]
    lower: Any
    upper: Any


class Priced(NamedTuple):
    """What gets a multiplier: each side of a row, and each bound that is more than a sign."""

    names: list[str]
    entries: Entries
    directions: Any  # keys of RELATIONS
    bounds: Any
    sources: Any  # the row that it comes from, or the number of rows plus the column


@immutable(eq=False)
class Matrix:
    """c'x + x'Qx/2 + offset, with Ax and x between their bounds."""

    sign: int  # +1 when minimising, -1 when maximising
    costs: Any
    entries: Entries
    rows: Bounded
    columns: Bounded
    offset: float = 0.0
    curvature: Entries = field(default_factory=Entries)  # both triangles of Q
    whole: Any = None  # which columns are integer, if any is
    title: str = ""

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows.names), len(self.columns.names)

    @property
    def nonzeros(self) -> int:
        return len(self.entries.values) + len(self.curvature.values)

    @property
    def is_linear(self) -> bool:
        return not len(self.curvature.values)

    @cached_property
    def signs(self) -> Any:
        """+1 for a column that is bounded below by 0, -1 for one that is bounded above by it."""
        _, lower, upper = self.columns
        return (lower != upper) * np.where(lower == 0, 1, np.where(upper == 0, -1, 0))

    @cached_property
    def priced(self) -> Priced:
        m, n = self.shape
        lower = np.concatenate([self.rows.lower, np.where(self.signs > 0, -np.inf, self.columns.lower)])
        upper = np.concatenate([self.rows.upper, np.where(self.signs < 0, np.inf, self.columns.upper)])
        sides = np.column_stack(
            [(lower > -np.inf) & (lower != upper), lower == upper, (upper < np.inf) & (lower != upper)]
        )
        sources, side = np.nonzero(sides)
        every = self.entries.beside(Entries(m + np.arange(n), np.arange(n), np.ones(n)))
        counts = sides.sum(axis=1)
        first = Entries((np.cumsum(counts) - counts)[every.rows], every.columns, every.values)
        second = first.where(counts[every.rows] == 2)
        entries = first.where(counts[every.rows] > 0).beside(second._replace(rows=second.rows + 1))
        owners, is_plain = [*self.rows.names, *self.columns.names], (sources < m) & (counts[sources] == 1)
        ends = np.array(["_lo", "_fix", "_up", ""])[np.where(is_plain, 3, side)].tolist()
        names = distinct([owners[k] + end for k, end in zip(sources.tolist(), ends, strict=True)])
        return Priced(names, entries, side - 1, np.where(side == 2, upper[sources], lower[sources]), sources)

    def weights(self, convention: Convention) -> Any:
        """The wᵢ in L = f - Σᵢ wᵢyᵢ(aᵢ'x - bᵢ), so that wᵢyᵢ is the shadow price."""
        return np.array(row_signs(self.sign, convention)[0])[self.priced.directions]

    def dual(self, convention: Convention) -> Matrix:
        """Of the relaxation, if it is integer. Columns have their rows' names, and rows their columns'.

        Row j compares Σᵢ wᵢaᵢⱼyᵢ - (Qu)ⱼ with cⱼ, and the objective is Σᵢ wᵢbᵢyᵢ - u'Qu/2. u is a copy of x.
        """
        self.require_convex()
        priced, weights, curvature = self.priced, self.weights(convention), self.curvature
        curved, places = np.unique(curvature.columns, return_inverse=True)
        signs = np.pad(np.array(row_signs(self.sign, convention)[1])[priced.directions], (0, len(curved)))
        names = distinct([*priced.names, *(self.columns.names[j] for j in curved)])
        places, directions = places + len(weights), self.sign * self.signs
        weighted = priced.entries._replace(values=weights[priced.entries.rows] * priced.entries.values)
        return Matrix(
            -self.sign,
            np.pad(weights * priced.bounds, (0, len(curved))) + 0.0,
            weighted.transposed.beside(Entries(curvature.rows, places, -curvature.values)),
            Bounded(self.columns.names, *between(self.costs, directions)),
            Bounded(names, np.where(signs > 0, 0.0, -np.inf), np.where(signs < 0, 0.0, np.inf)),
            self.offset,
            Entries(np.searchsorted(curved, curvature.rows) + len(weights), places, -curvature.values),
            title=self.title and f"{self.title} (dual{' of the relaxation' * (self.whole is not None)})",
        )

    @property
    def relaxed(self) -> Matrix:
        return self if self.whole is None else replace(self, whole=None)

    @property
    def relaxation_note(self) -> str:
        count = int(self.whole.sum())
        return (
            f"{count:,} {'variable is' if count == 1 else 'variables are'} integer, and taken here as continuous: this "
            "is the relaxation, and its dual bounds the integer optimum."
        )

    def require_convex(self) -> None:
        if not self.is_linear and not self._is_convex:
            shape = "convex" if self.sign > 0 else "concave"
            hint = "`show --format yaml` writes it as a problem file, where it can be restated"
            raise Unfinished(f"the quadratic objective is not {shape}", hint=hint)

    @cached_property
    def _is_convex(self) -> bool:
        import scipy.sparse as sp

        from dualderive.numeric.definiteness import as_semidefinite

        (rows, columns, values), n = self.curvature, self.shape[1]
        return as_semidefinite(sp.csr_array((self.sign * values, (rows, columns)), (n, n))) is not None


def between(bounds: Any, directions: Any) -> tuple[Any, Any]:
    """The lower and upper ends of rows that are each <=, == or >= their bound."""
    return np.where(directions > 0, -np.inf, bounds), np.where(directions < 0, np.inf, bounds)


def distinct(names: list[str], reserved: Iterable[str] = ()) -> list[str]:
    """Each name that has come before, or is reserved, gets a number."""
    seen, wished = set(reserved), set(names)
    if len(wished) == len(names) and seen.isdisjoint(wished):
        return names
    found, numbers = [], dict[str, Any]()
    for name in names:
        if name in seen:
            numbered = (f"{name}_{k}" for k in numbers.setdefault(name, itertools.count(2)))
            name = next(own for own in numbered if own not in wished and own not in seen)
        seen.add(name)
        found.append(name)
    return found
