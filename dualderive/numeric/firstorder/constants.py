"""The D and the G of the guarantee, from the problem and its data."""

from __future__ import annotations

import math

import numpy as np

from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.firstorder.mean import Mean, Part
from dualderive.numeric.firstorder.refusal import Unsuited, names
from dualderive.numeric.firstorder.region import Region
from dualderive.numeric.firstorder.shapes import Ball

_DOUBLINGS = 60


def floor(parts: list[Part], region: Region) -> float:
    """No point of the region has a smaller sum."""
    lowest = sum(float(part.terms.bounds(region.ranges).low.sum()) for part in parts)
    return -math.inf if math.isnan(lowest) else lowest


def holding_an_optimum(mean: Mean, region: Region, start: Numbers, bound: float, diameter: float | None) -> Region:
    """A bounded part of the region. An optimum is no worse than `start`, and no better than `bound`."""
    alone = region.outside_shapes
    if diameter is not None:
        smaller = alone.any() and region.diameter > diameter
        return region.within(Ball(np.flatnonzero(alone), start[alone], diameter / 2)) if smaller else region
    value = mean.sweep(start)
    excess = max(value - max(bound, floor(mean.parts, region)), 0)
    curvature = np.maximum(mean.curvature, mean.convexity) if mean.convexity else mean.curvature
    if (curved := alone & (curvature > 0)).any():
        radius = math.sqrt(2 * excess / curvature[curved].min())
        region = _narrowed(region, Ball(np.flatnonzero(curved), start[curved], radius))
    if (growing := region.outside_shapes & (mean.growth > 0)).any():
        lowest = floor([part for part in mean.parts if not part.grows], region)
        radius = max(value - lowest + mean.allowance, 0) / float(mean.growth[growing].min())
        region = _narrowed(region, Ball(np.flatnonzero(growing), 0 * start[growing], radius))
    if region.unbounded.sum() == 1:
        column = int(region.unbounded.argmax())
        region = region.between(column, *(_farthest(mean, region, column, start, value, way) for way in (-1, 1)))
    if region.unbounded.any():
        loose = names(mean.space.owner(int(column)) for column in np.flatnonzero(region.unbounded))
        raise Unsuited(
            f"no regulariser or constraint gives a bound on {loose}, which the step needs",
            hint="pass --diameter D, if an optimum is within D/2 of 0",
        )
    return region


def _narrowed(region: Region, ball: Ball) -> Region:
    return (
        region.within(ball) if ball.diameter < np.linalg.norm((region.upper - region.lower)[ball.columns]) else region
    )


def _farthest(mean: Mean, region: Region, column: int, start: Numbers, value: float, way: int) -> float:
    """By convexity, an optimum is not beyond a value of the entry at which every point is worse than the start."""
    for doubling in range(-10, _DOUBLINGS):
        there = float(start[column] + way * 2.0**doubling)
        if not region.lower[column] <= there <= region.upper[column]:
            break
        if floor(mean.parts, region.between(column, there, there)) > value:
            return there
    return way * math.inf


def gradient_bound(mean: Mean, region: Region, start: Numbers) -> float:
    """A G with E‖g‖² <= G² all over the region, whatever the size of a batch; infinite if none is found."""
    bound = 0.0
    for part in mean.parts:
        if part.smoothness is not None:
            ledger = mean.ledger()
            part.terms.at(start)[1](np.ones((2, part.count)), ledger)
            bound += float(np.linalg.norm(ledger.gradients[0])) + part.smoothness * region.diameter
        else:
            slopes = part.terms.bounds(region.ranges).slope
            bound += math.sqrt(float(slopes @ slopes) * (1 if part.disjoint else part.count))
    return math.inf if math.isnan(bound) else bound
