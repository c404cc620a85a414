"""A problem's CVXPY model on one instance."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from dualderive.expr import Symbol
from dualderive.immutable import immutable
from dualderive.numeric.evaluate import Numbers


@immutable
class Model:
    problem: Any  # a cvxpy.Problem
    variables: Mapping[Symbol, Any]  # CVXPY expressions, each of its symbol's `Instance.shape`
    # CVXPY's constraints, under the positions of those that they stand for. Only written-out rows share an entry.
    constraints: Mapping[tuple[int, ...], Sequence[Any]]

    def point(self) -> dict[Symbol, Numbers]:
        """After a solve. A variable that appears nowhere takes some value that its declaration allows."""
        values = ((symbol, own, own.value) for symbol, own in self.variables.items())
        return {
            symbol: np.full(own.size, float(symbol.kind.values == "sign")) if value is None else np.ravel(value)
            for symbol, own, value in values
        }

    def prices(self) -> dict[int, Numbers]:
        """After a solve: the multipliers in the standard convention, by position."""
        found: dict[int, Numbers] = {}
        for positions, own in self.constraints.items():
            if all(constraint.dual_value is not None for constraint in own):
                values = np.concatenate([np.ravel(constraint.dual_value) for constraint in own])
                found.update(zip(positions, values.reshape(len(positions), -1), strict=True))
        return found
