"""Variables as one flat vector, and affine expressions as matrices on it."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Container, Iterable
from typing import Any

import numpy as np
import scipy.sparse as sp

from dualderive.expr import Array, Domain, Entry, Expr, Family, Index, Product, Symbol, member
from dualderive.expr.linear import multiply_out
from dualderive.expr.ranges import implied_ranges, interval, loops
from dualderive.immutable import immutable
from dualderive.numeric.evaluate import Numbers, Point, evaluate
from dualderive.numeric.firstorder.matrices import FULL, Layout, Matrix, compact, joined, row_counts
from dualderive.numeric.instance import Instance


@immutable
class Affine:
    """matrix @ x + offset."""

    matrix: Matrix
    offset: Numbers

    def selection(self) -> tuple[Numbers, Numbers] | None:
        """The column and the coefficient of each row, if no row has more than one."""
        if np.any(row_counts(self.matrix) > 1):
            return None
        entries = sp.coo_array(self.matrix)
        columns, scales = np.zeros(len(self.offset), int), np.zeros(len(self.offset))
        columns[entries.row], scales[entries.row] = entries.col, entries.data
        return columns, scales


class Space:
    """The entries of some variables, end to end."""

    def __init__(self, variables: Iterable[Symbol], instance: Instance) -> None:
        self.instance, self.variables = instance, tuple(variables)
        ends = [0, *itertools.accumulate(instance.count(variable.domain) for variable in self.variables)]
        self.spans = {v: slice(*pair) for v, pair in zip(self.variables, itertools.pairwise(ends), strict=True)}
        self.size = ends[-1]

    def point(self, vector: Numbers) -> dict[Symbol, Numbers]:
        return {variable: vector[span] for variable, span in self.spans.items()}

    def vector(self, point: Point) -> Numbers:
        return joined(np.ravel(point[variable]) for variable in self.variables)

    def owner(self, position: int) -> Symbol:
        return next(variable for variable, span in self.spans.items() if position < span.stop)

    def affine(self, family: Family, sparse: Layout = sp.csr_array) -> Affine:
        """Of a family that is affine in these variables and has no others. Its members are the rows."""
        body, shape = multiply_out(family.body), (self.instance.count(family.domain), self.size)
        products = body.where(lambda term: term.unknown).products()
        parts = [self._matrix(family.domain, own, shape, sparse) for own in products]
        offset = evaluate(Family(family.domain, body.where(lambda term: not term.unknown)), self.instance)
        return Affine(compact(sum(parts[1:], start=parts[0]) if parts else sparse(shape), sparse), offset)

    def _matrix(self, rows: Domain, product: Product, shape: tuple[int, int], sparse: Layout) -> Matrix:
        (entry,) = (atom for atom in product.factors if atom.unknown)
        assert isinstance(entry, Entry)
        grid = _Grid(rows * product.domain, product.without(entry), self.instance)
        if 0 in grid.shape:
            return sparse(shape)
        span, counter = self.spans[entry.symbol], Symbol("row", "variable", rows)
        whole: Any = np.int32 if max(shape) < 2**31 else np.int64
        row = grid.values(counter.entry, {counter: np.arange(shape[0])}).astype(whole)
        column = grid.values(entry.expr, {entry.symbol: np.arange(span.start, span.stop)}).astype(whole)
        scale, values = grid.coefficients()
        present = values != 0
        if np.count_nonzero(present) > FULL * math.prod(shape) and (block := _block(values, row, column)) is not None:
            if block.shape == shape and _in_order(row) and _in_order(column):
                return scale * block
            matrix = np.zeros(shape)
            matrix[row.reshape(-1, 1), column.reshape(1, -1)] = scale * block
            return matrix
        places = np.flatnonzero(present)
        values, row, column = (_picked(own, grid.shape, places) for own in (values, row, column))
        values *= scale
        return sparse((values, (row, column)), shape)


def owners(outer: Domain, inner: Domain, instance: Instance) -> Numbers:
    """For each member of `outer * inner`, the position of the member of `outer` that it belongs to."""
    counter = Symbol("row", "variable", outer)
    positions = evaluate(Family(outer * inner, counter.entry), instance, {counter: np.arange(instance.count(outer))})
    return positions.astype(int)


class _Grid:
    """The members of a domain as one table of the indices that guards tie together, times an axis for each other one.

    A sparse matrix among the factors ties its two indices, so that only its stored entries are listed.
    """

    def __init__(self, domain: Domain, coefficient: Product, instance: Instance) -> None:
        self.coefficient = coefficient
        domain, self.instance = _on_stored_entries(domain, coefficient, instance)
        places = [atom.place for atom in coefficient.factors if isinstance(atom, Entry)]
        stored = [index for part in max(places, key=len, default=()) for index in part.free]
        ordered = dict.fromkeys([*stored, *domain.indices])
        self.axes = {i: own for i in ordered if (own := _own_range(i, domain)) is not None}
        guards = tuple(guard for guard in domain.guards if guard.free.isdisjoint(self.axes))
        self.table = Domain(tuple(index for index in domain.indices if index not in self.axes), guards)
        order = [
            index for generator in loops(self._over(self.table, self.axes)).generators for index in generator.indices
        ]
        if order[len(self.table.indices) :] != list(self.axes):
            self.table, self.axes = domain, {}
        self.shape = tuple(map(self.instance.count, (self.table, *self.axes.values())))

    def _over(self, table: Domain, indices: Container[Index]) -> Domain:
        return functools.reduce(Domain.__mul__, (own for i, own in self.axes.items() if i in indices), table)

    def values(self, expr: Expr, point: Point | None = None) -> Numbers:
        """With length 1 along the axes that it does not depend on. It may be a view of the data."""
        tabled = not expr.free.isdisjoint(self.table.indices)
        used = [tabled, *(index in expr.free for index in self.axes)]
        shape = [size if own else 1 for own, size in zip(used, self.shape, strict=True)]
        domain = self._over(self.table if tabled else Domain(), expr.free)
        symbol = atom.symbol if isinstance(atom := expr.atom, Entry) else None
        stored = symbol and symbol.role == "parameter" and Array.of(symbol.entry, symbol.domain)
        if symbol and stored == Array.of(expr, domain) and not sp.issparse(whole := self.instance.value(symbol)):
            return np.asarray(whole, float).reshape(shape)
        return evaluate(Family(domain, expr), self.instance, point).reshape(shape)

    def coefficients(self) -> tuple[float, Numbers]:
        """A number that they share, and the rest of each."""
        factors = self.coefficient.factors.items()
        shared = Product(self.coefficient.coefficient, (), (), {a: e for a, e in factors if not a.free}).body
        rest = Product(1, (), (), {a: e for a, e in factors if a.free}).body
        return float(self.values(shared).flat[0]), np.broadcast_to(self.values(rest), self.shape)


def _own_range(index: Index, domain: Domain) -> Domain | None:
    guards = tuple(dict.fromkeys(guard for guard in domain.guards if index in guard.free))
    alone = all(len(guard.free) == 1 for guard in guards) and interval(index, guards)
    return Domain((index,), guards) if alone else None


def _on_stored_entries(domain: Domain, coefficient: Product, instance: Instance) -> tuple[Domain, Instance]:
    for atom, exponent in coefficient.factors.items():
        if not isinstance(atom, Entry) or atom.symbol.definition is not None or exponent < 0:
            continue
        pair = tuple(dict.fromkeys(part.atom for part in atom.place if isinstance(part.atom, Index)))
        if len(pair) == 2 and sp.issparse(matrix := instance.value(atom.symbol)):
            ranges = [interval(index, atom.symbol.domain.guards) for index in atom.symbol.domain.indices]
            if any(own is None or own.first.number != 1 for own in ranges):
                continue
            stored = Symbol("stored", "set", atom.symbol.domain.with_rank(2))
            guard = member(stored, *atom.place)
            guards = (guard, *(own for own in domain.guards if own not in implied_ranges([guard])))
            members = np.column_stack(matrix.nonzero()) + 1
            return Domain(tuple(dict.fromkeys(pair + domain.indices)), guards), instance.with_values({stored: members})
    return domain, instance


def _picked(values: Numbers, shape: tuple[int, ...], places: Numbers) -> Numbers:
    """At these flat places, had the values been broadcast to the shape."""
    varying = [k for k, size in enumerate(values.shape) if size > 1]
    first, last = min(varying, default=0), max(varying, default=0)
    within = np.broadcast_to(values, (1,) * first + shape[first : last + 1] + values.shape[last + 1 :]).ravel()
    if (stride := math.prod(shape[last + 1 :])) > 1:
        places = places // stride
    picked: Numbers = within[places % len(within) if first else places]  # `take` would copy a read-only array
    return picked


def _block(values: Numbers, row: Numbers, column: Numbers) -> Numbers | None:
    """The values as a matrix, if each has a row and a column of its own along different axes."""
    down, across = ([k for k, size in enumerate(own.shape) if size > 1] for own in (row, column))
    distinct = all(np.unique(own).size == own.size for own in (row, column))
    if not distinct or set(down) & set(across) or values.size != row.size * column.size:
        return None
    single = [k for k in range(values.ndim) if k not in down + across]
    return values.transpose(down + across + single).reshape(row.size, column.size)


def _in_order(positions: Numbers) -> bool:
    return bool(np.all(np.diff(positions.ravel()) == 1))
