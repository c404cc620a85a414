"""A conic program in numbers, and what can be found out about it."""

from __future__ import annotations

import copy
import math
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from dualderive.immutable import immutable
from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.solution import Status
from dualderive.numeric.solver.cones import Cones


class Pair(NamedTuple):
    """A point and its multipliers."""

    x: Numbers
    z: Numbers


@immutable
class Program:
    """min x'Px/2 + c'x + offset, with b - Ax in the cones. Multipliers z in their duals have Px + c + A'z = 0."""

    P: Any
    c: Numbers
    A: Any
    b: Numbers
    cones: Cones
    offset: float = 0.0

    @staticmethod
    def linear(c: Numbers, matrix: Any, b: Numbers, cones: Cones) -> Program:
        return Program(sp.csr_array((len(c), len(c))), c, sp.csr_array(matrix), b, cones)

    @cached_property
    def transposed(self) -> Any:
        return self.A.T

    @cached_property
    def sizes(self) -> Program:
        """With the magnitude of each number."""
        return Program(abs(self.P), np.abs(self.c), abs(self.A), np.abs(self.b), self.cones, abs(self.offset))

    def value(self, x: Numbers) -> float:
        return float(x @ (self.P @ x) / 2 + self.c @ x + self.offset)

    def without_objective(self) -> Program:
        return Program.linear(np.zeros(len(self.c)), self.A, self.b, self.cones)

    def without_rows(self, chosen: Numbers) -> Program:
        """With zeros in those rows of A."""
        matrix = scaled(self.A, 1.0 * ~chosen, np.ones(len(self.c))).copy()
        matrix.eliminate_zeros()
        return replace(self, A=matrix)

    def with_rows(self, matrix: Any, b: Numbers, equations: bool = False) -> Program:
        """With matrix·x <= b, or == b, as the last rows of their kind."""
        cones, count = self.cones, len(b)
        k = cones.equations if equations else cones.linear
        curved = [copy.copy(own) for own in cones.curved]
        for own in curved:
            own.rows = own.rows + count
        cones = Cones(cones.equations + count * equations, cones.inequalities + count * (not equations), curved)
        old, new = self.A, sp.csr_array(matrix)
        values, columns = (
            np.insert(getattr(old, part), old.indptr[k], getattr(new, part)) for part in ("data", "indices")
        )
        ends = np.concatenate([old.indptr[:k], old.indptr[k] + new.indptr[:-1], old.indptr[k:] + new.nnz])
        stacked = sp.csr_array((values, columns, ends), (len(self.b) + count, len(self.c)))
        return replace(self, A=stacked, b=np.insert(self.b, k, b), cones=cones)

    def within(self, chosen: Numbers, lower: Numbers | float, upper: Numbers | float) -> Program:
        """With a row for each finite bound on the chosen variables."""
        columns, ones = np.flatnonzero(chosen), np.ones(np.count_nonzero(chosen))
        ends = np.concatenate([-ones * lower, ones * upper])
        if not (count := np.count_nonzero(finite := np.isfinite(ends))):
            return self
        rows = np.concatenate([-ones, ones])[finite], np.tile(columns, 2)[finite], np.arange(count + 1)
        return self.with_rows(sp.csr_array(rows, (count, len(self.c))), ends[finite])


@immutable
class Answer:
    status: Status
    solver: str = ""
    reason: str = ""
    value: float | None = None
    value_error: float = 0.0
    x: Numbers | None = None  # the optimum, or the direction that shows `unbounded`
    z: Numbers | None = None  # its multipliers, or the Farkas ray that shows `infeasible`
    conflict: Numbers | None = None  # of an infeasible program: marks rows that cannot all hold
    # How far the entries can be trusted, unless all their digits can:
    error: float = 0.0  # relative to an entry, or to its unit
    earlier: Pair | None = None  # a point that is no nearer to the optimum
    units: Pair | None = None  # what counts as an ordinary size
    other_z: Numbers | None = None  # other multipliers that are as good
    notes: tuple[str, ...] = ()

    @property
    def bound(self) -> float:
        """The optimal value, which is infinite if there is no optimum."""
        return self.value if self.value is not None else math.inf if self.status == "infeasible" else -math.inf


def rows_of(matrix: Any) -> Numbers:
    """The row of each stored entry of a CSR matrix."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def diagonal(values: Numbers) -> Any:
    """As a CSR matrix, in a fifth of the time that `sp.diags_array` takes."""
    return sp.csr_array((values, np.arange(len(values)), np.arange(len(values) + 1)), (len(values),) * 2)


def scaled(matrix: Any, rows: Numbers, columns: Numbers) -> Any:
    values = matrix.data * rows[rows_of(matrix)] * columns[matrix.indices]
    return sp.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def upper_triangle(symmetric: Any) -> Any:
    """Of a CSR matrix, as a CSC one."""
    kept = symmetric.indices <= (rows := rows_of(symmetric))
    ends = np.append(0, np.bincount(rows[kept], minlength=symmetric.shape[0]).cumsum())
    return sp.csc_array((symmetric.data[kept], symmetric.indices[kept], ends), symmetric.shape)


def row_maxima(matrix: Any) -> Numbers:
    maxima = np.zeros(matrix.shape[0])
    np.maximum.at(maxima, rows_of(matrix), np.abs(matrix.data))
    return maxima


def loose_rows(matrix: Any, easier: Numbers, movable: Numbers | bool = True) -> Numbers:
    """The rows of each movable variable that makes all of them easier to meet as it moves one way.

    `easier` has, for each row, the sign of the change in its slack that does so, or 0 if none does.
    """
    (m, n), rows = matrix.shape, rows_of(matrix)
    votes = np.bincount(matrix.indices, np.sign(matrix.data) * easier[rows], n)
    free = movable & (np.abs(votes) == np.bincount(matrix.indices, minlength=n))
    return np.bincount(rows, free[matrix.indices], m) > 0
