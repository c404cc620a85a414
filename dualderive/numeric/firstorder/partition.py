"""Reads a polyhedron as a product of intervals and of simplices, which may be weighted, capped or not full."""

from __future__ import annotations

import numpy as np

from dualderive.expr import unknowns
from dualderive.immutable import immutable
from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.firstorder.affine import Space
from dualderive.numeric.firstorder.polyhedron import ROUNDING, Polyhedron
from dualderive.numeric.firstorder.refusal import Unsuited, infeasible, names


@immutable
class Partition:
    """An entry x of a simplex has the coordinate slope · (x - corner) >= 0, and those of one add up to its total."""

    block: Numbers  # of each entry; -1 if it is in no simplex
    slopes: Numbers  # of each entry; 1 if it is in no simplex
    totals: Numbers
    partial: Numbers  # whether a simplex's coordinates may add up to less

    def corners(self, sides: Polyhedron) -> Numbers:
        return np.where(self.block < 0, 0, np.where(self.slopes > 0, sides.lower, sides.upper))


def partition(sides: Polyhedron, space: Space) -> Partition:
    """Its simplices are numbered as the polyhedron's rows."""
    rows, fixed = sides.rows, sides.lower == sides.upper
    entries = rows.matrix.tocoo()
    row, column, slope = (own[~fixed[entries.col]] for own in (entries.row, entries.col, entries.data))
    limits = rows.limits - rows.matrix @ np.where(fixed, sides.lower, 0)

    def refuse(wrong: int, complaint: str) -> Unsuited:
        constraint = sides.constraints[rows.sources[wrong]]
        origin = f", which comes from {constraint.label.name}," if constraint.label else ""
        return Unsuited(f"a constraint on {names(unknowns(constraint))}{origin} {complaint}", constraint.span)

    def least(slope: Numbers) -> Numbers:
        ends = np.where(slope > 0, sides.lower[column], sides.upper[column])
        return np.bincount(row, slope * ends, len(limits))

    if np.any(shared := np.bincount(column, minlength=space.size)[column] > 1):
        raise refuse(row[shared.argmax()], "has rows that overlap, so its set is no product of simplices and boxes")
    signs = np.where(rows.equal & np.isinf(least(slope)), -1, 1)
    slope = signs[row] * slope
    totals = signs * limits - least(slope)
    if np.any(endless := np.isinf(totals)):
        raise refuse(int(endless.argmax()), "leaves its entries unbounded, so it is no simplex")
    room = np.bincount(row, np.abs(slope) * (sides.upper - sides.lower)[column], len(limits))
    noise = ROUNDING * (np.abs(limits) + np.abs(totals))
    if np.any((totals < -noise) | (rows.equal & (totals > room + noise))):
        raise infeasible()
    block, slopes = np.full(space.size, -1), np.ones(space.size)
    block[column], slopes[column] = row, slope
    return Partition(block, slopes, np.maximum(totals, 0), ~rows.equal)
