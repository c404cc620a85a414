"""What it would cost to make a point feasible, where its own multipliers do not show that.

In a close fit, Ax - b is small beside its terms. A point that calls it 0 misses its rows by a small share, and has
multipliers of 0 for them, so neither its residual nor its gap shows that its value is wrong.
"""

from __future__ import annotations

import math

import numpy as np

from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.solver.cones import Curved
from dualderive.numeric.solver.program import Program, rows_of

_MOST_RAISES = 48


def repair_cost(
    program: Program, slack: Numbers, slopes: Numbers, z: Numbers, rounding: Numbers, known: float
) -> float:
    """An estimate, at a point with this slack, and with `slopes` the sizes of the objective's.

    Each row may be missed by its `rounding`, and the cones may cost a `known` amount for nothing.
    """
    sizes, curved, cost = program.sizes, program.cones.curved, 0.0
    if (move := _meeting_linear_rows(program, slack, rounding, slopes, z)) is not None:
        slack, cost = slack - program.A @ move, slopes @ np.abs(move) + move @ (program.P @ move) / 2
    if curved:
        # A constant leg, as the 1 in u² <= t·1, has no price there, and yet cannot grow without end.
        limits = np.where((np.diff(program.A.indptr) == 0) & (sizes.b > 0), sizes.b, math.inf)
        prices, least = _shared_prices(program, slopes, z), known / sum(own.count for own in curved)
        cost += sum(_raising_legs(own, slack, rounding, prices, limits, least) for own in curved)
    return float(cost)


def _shared_prices(program: Program, slopes: Numbers, z: Numbers) -> Numbers:
    """A variable that is a leg of many cones, as a p-norm's bound is, costs each of them at least an even share."""
    matrix, prices = program.sizes.A, np.abs(z)
    single = np.flatnonzero(np.diff(matrix.indptr) == 1)
    columns, entries = matrix.indices[matrix.indptr[single]], matrix.data[matrix.indptr[single]]
    shares = slopes[columns] / np.bincount(matrix.indices)[columns] / np.where(entries > 0, entries, math.inf)
    prices[single] = np.maximum(prices[single], shares)
    return prices


def _meeting_linear_rows(
    program: Program, slack: Numbers, rounding: Numbers, slopes: Numbers, z: Numbers
) -> Numbers | None:
    """A move of the variables that can meet a row without harm to another: the cheapest for each row that has one."""
    cones, matrix, n = program.cones, program.A, len(slopes)
    misses = np.where(np.arange(len(slack)) < cones.equations, np.abs(slack), -slack) - rounding
    if not (misses[: cones.linear] > 0).any():
        return None
    end = matrix.indptr[cones.linear]
    rows, columns, entries = rows_of(matrix)[:end], matrix.indices[:end], matrix.data[:end]
    equal = rows < cones.equations
    # The rows that stand in the way of a column's rise, and of its fall.
    above, below = (np.bincount(columns[equal | (sign * entries > 0)], minlength=n) for sign in (1, -1))
    steps = np.sign(slack[rows]) * misses[rows] / np.where(entries == 0, math.inf, entries)
    usable = (misses[rows] > 0) & (steps != 0) & (np.where(steps > 0, above[columns], below[columns]) == equal)
    rows, columns, steps = rows[usable], columns[usable], steps[usable]
    in_cones = np.where(np.arange(len(z)) < cones.linear, 0, np.abs(z)) @ program.sizes.A
    costs = (slopes + in_cones)[columns] * np.abs(steps) + program.P.diagonal()[columns] * steps**2 / 2
    order = np.lexsort((costs, rows))
    chosen, (rises, falls) = order[np.unique(rows[order], return_index=True)[1]], np.zeros((2, n))
    np.maximum.at(rises, columns[chosen], steps[chosen])
    np.minimum.at(falls, columns[chosen], steps[chosen])
    return np.asarray(rises + falls)


def _raising_legs(
    cones: Curved, slack: Numbers, rounding: Numbers, prices: Numbers, limits: Numbers, least: float
) -> float:
    """Each leg is raised by what a sum buys at its price, and the sum grows until the cone holds its point."""
    legs, room, outside, total = cones.rows[:, cones.legs], rounding[cones.rows], np.ones(cones.count, bool), 0.0
    for step in range(_MOST_RAISES):
        spent = least * 4.0**step
        room[:, cones.legs] = rounding[legs] + np.minimum(spent / np.maximum(prices[legs], 1e-100), limits[legs])
        mended = outside & cones.holds(slack[cones.rows], room)
        total += spent * np.count_nonzero(mended) * bool(step)
        if not (outside := outside & ~mended).any():
            return total
    return math.inf
