"""Which rows of a conic program stand for which members of a constraint."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dualderive.expr import Constraint
from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.solver.cones import Semidefinite

if TYPE_CHECKING:
    from dualderive.numeric.built import Model
    from dualderive.numeric.canonical import Canonical


class Places(NamedTuple):
    rows: Numbers
    members: Numbers  # the real parts are counted first, and then the imaginary ones


class RowFinder:
    """The number of each row, passed off as its multiplier, comes back where that row's member is."""

    def __init__(self, canonical: Canonical, model: Model) -> None:
        self._canonical, self._model = canonical, model

    @cached_property
    def _blocks(self) -> dict[int, tuple[Semidefinite, Numbers]]:
        cones = (own for own in self._canonical.program.cones.curved if isinstance(own, Semidefinite))
        return {int(rows[0]): (cone, rows) for cone in cones for rows in cone.rows}

    @cached_property
    def _numbers(self) -> dict[int, Numbers]:
        self._canonical.store(None, np.arange(1.0, 1 + self._canonical.height))
        return self._model.prices()

    @cached_property
    def _corners(self) -> dict[int, list[tuple[int, int]]]:
        """The side and the first row of each matrix. CVXPY scales and mixes its rows, so all get one number."""
        numbers, found = np.arange(1.0, 1 + self._canonical.height), []
        for start, (_, rows) in self._blocks.items():
            numbers[rows] = start + 1
        matrices = {at[0]: own for at, own in self._model.constraints.items() if all(c.ndim == 2 for c in own)}
        for multipliers in (numbers, np.ones(len(numbers))):
            self._canonical.store(None, multipliers)
            found.append({id(c): np.ravel(c.dual_value)[:1] for own in matrices.values() for c in own})

        def first_row(matrix: object) -> int:
            number, scale = (own[id(matrix)] for own in found)
            return round(abs(number[0] / scale[0])) - 1 if number.any() else -1

        return {position: [(c.shape[0], first_row(c)) for c in own] for position, own in matrices.items()}

    def places(self, position: int, constraint: Constraint) -> Places | None:
        if (numbers := self._numbers.get(position)) is None:
            return None
        if constraint.entrywise:
            rows = np.rint(np.abs(np.concatenate([numbers.real, numbers.imag]))).astype(int) - 1
            return Places(rows[rows >= 0], np.flatnonzero(rows >= 0))
        found = list(self._of_matrices(position, len(numbers)))
        return Places(*map(np.concatenate, zip(*found, strict=True))) if found else None

    def _of_matrices(self, position: int, count: int) -> Iterator[Places]:
        """A complex matrix has the cone of [[Re, -Im], [Im, Re]]."""
        before = 0
        for side, start in self._corners.get(position, ()):
            if start in self._blocks:
                cone, rows = self._blocks[start]
                (upper, i), (left, j) = (np.divmod(own, side) for own in cone.places)
                yield Places(rows, before + i * side + j + count * (upper != left))
            before += side * side
