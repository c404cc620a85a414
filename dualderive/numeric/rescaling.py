"""Restates a conic program in the units of a rough solution, for a second try.

A solver scales each cone as a whole. That cannot help with x² <= 1e8, whose cone holds both 1 and 1e8, but a linear map
that leaves the cone as it is can bring all its coordinates to one size.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from dualderive.numeric.evaluate import Numbers

_WIDEST = 1e12  # the largest ratio between the sizes that are taken at face value


@dataclass(frozen=True)
class Rescaled:
    data: Mapping[str, Any]
    columns: Numbers
    rows: Any  # a sparse matrix that maps each cone onto itself
    inverse: Any
    cost: float

    def original(self, x: Numbers, s: Numbers, z: Numbers) -> tuple[Numbers, Numbers, Numbers]:
        return self.columns * x, self.inverse @ s, self.cost * (self.rows.T @ z)


def rescaled(data: Mapping[str, Any], x: Numbers, s: Numbers) -> Rescaled:
    """For Clarabel's min x'Px/2 + c'x subject to Ax + s = b, with s in a product of cones."""
    columns = np.maximum(np.abs(x), 1e-3 * min(1.0, np.abs(x).max(initial=1e-12)))
    cones, stretch = _Cones(data["dims"]), sp.diags_array(columns)
    balance = cones.balance(s, 1)
    matrix, bounds = balance @ data["A"] @ stretch, balance @ data["b"]
    largest = np.maximum(np.ravel(abs(matrix).max(axis=1).toarray()), np.abs(bounds))
    units = np.maximum.reduceat(largest, cones.starts)
    units = np.repeat(np.where(units > 0, units, 1), cones.widths)
    shrink = sp.diags_array(1 / units)
    curved = None if data.get("P") is None else stretch @ data["P"] @ stretch
    cost = float(max(np.abs(data["c"] * columns).max(), 0 if curved is None else abs(curved).max())) or 1.0
    changed = {"A": sp.csc_array(shrink @ matrix), "b": bounds / units, "c": data["c"] * columns / cost}
    changed |= {} if curved is None else {"P": sp.csc_array(curved / cost)}
    return Rescaled({**data, **changed}, columns, shrink @ balance, cones.balance(s, -1) @ sp.diags_array(units), cost)


class _Cones:
    """Where each cone's rows are."""

    def __init__(self, dims: Any) -> None:
        kinds = [
            [1] * (dims.zero + dims.nonneg),
            dims.soc,
            [side * (side + 1) // 2 for side in dims.psd],
            [3] * dims.exp,
            [3] * len(dims.p3d),
            [len(weights) + 1 for weights in dims.pnd],
        ]
        self.widths = np.concatenate(kinds).astype(int)
        self.starts = np.cumsum(self.widths) - self.widths
        _, second_order, _, self._exponential, *powers = np.split(self.starts, np.cumsum(list(map(len, kinds)))[:-1])
        self._second_order = second_order[np.array(dims.soc, int) > 2]
        alphas = np.array(dims.p3d, float)
        self._powers = [(powers[0], np.column_stack([alphas, 1 - alphas]))]
        self._powers += [(start[None], np.array([own])) for start, own in zip(powers[1], dims.pnd, strict=True)]

    def balance(self, s: Numbers, direction: int) -> Any:
        """The map that evens out the coordinates of s in each cone, or with direction -1 its inverse."""
        floor = np.repeat(np.maximum.reduceat(np.abs(s), self.starts), self.widths) / _WIDEST + 1e-300

        def logarithm(values: Numbers, rows: Numbers) -> Numbers:
            found: Numbers = direction * np.log(np.maximum(np.abs(values), floor[rows]))
            return found

        diagonal, above, below = np.ones(len(s)), np.zeros(len(s)), np.zeros(len(s))
        # CVXPY writes u² <= pq with p + q and p - q first, and it still holds with p scaled by k and q by 1/k.
        k = self._second_order
        angle = (logarithm(s[k] - s[k + 1], k) - logarithm(s[k] + s[k + 1], k)) / 2
        diagonal[k] = diagonal[k + 1] = np.cosh(angle)
        above[k] = below[k] = np.sinh(angle)
        # y exp(x/y) <= z still holds with z scaled by k and y log k added to x.
        k = self._exponential
        above[k] = logarithm(s[k + 1], k) - logarithm(s[k + 2], k)
        diagonal[k + 2] = np.exp(above[k])
        # The factors of a geometric mean may be scaled at will, if its bound is scaled to match.
        for starts, weights in self._powers:
            rows = starts[:, None] + np.arange(weights.shape[1])
            sizes = logarithm(s[rows], rows)
            diagonal[rows], diagonal[starts + weights.shape[1]] = np.exp(-sizes), np.exp(-(sizes * weights).sum(axis=1))
        return sp.diags_array([diagonal, above[:-1], below[:-1]], offsets=[0, 1, -1], format="csr")
