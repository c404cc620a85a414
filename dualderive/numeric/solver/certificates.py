"""Judges what a solver claims.

A residual is measured against the size of the terms that add up to it, row by row and column by column. An error of e
then means that the claim is exactly true of data that differs from the given by the share e of each entry, and no
change of units alters it.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.solver.cones import largest_share
from dualderive.numeric.solver.linear_systems import nearest_solution
from dualderive.numeric.solver.program import Pair, Program, diagonal, scaled
from dualderive.numeric.solver.repair import repair_cost

ROUNDING = 1e-15
# Where all of a row's terms vanish at the optimum they are no measure. These shares of ordinary terms then stand in,
# for a row without a constant and for one with.
_VANISHING, _NOISE = 1e-3, 1e-9
_RAY_ERROR = {False: 1e-12, True: 1e-9}  # without and with curved cones
_MARGIN = 100  # how many times a ray's gain must exceed its error


class Errors(NamedTuple):
    residual: float  # the largest relative one
    drift: float  # about how far the value is from the optimum
    size: float  # what the drift is measured against

    @property
    def gap(self) -> float:
        return self.drift / self.size if self.size else math.inf if self.drift else 0

    @property
    def worst(self) -> float:
        return max(self.residual, self.gap)


def optimality_errors(
    program: Program, pair: Pair, cost: float, ordinary: Pair | None = None, far: Numbers | float = math.inf
) -> Errors:
    """`cost` is an ordinary size of the objective. With `ordinary` sizes of entries, negligible rows are let off.

    Entries beyond `far` excuse no more rounding: far enough along a flat direction, any value is lost in it.
    """
    (x, z), sizes, cones = pair, program.sizes, program.cones
    if not (np.isfinite(x).all() and np.isfinite(z).all()):
        return Errors(math.inf, math.inf, 1.0)
    slack, slopes = program.b - program.A @ x, program.P @ x + program.c
    gradient = slopes + program.transposed @ z
    rows = sizes.b + sizes.A @ np.abs(x)
    columns = sizes.c + sizes.P @ np.abs(x) + sizes.transposed @ np.abs(z)
    # c'x + x'Px + b'z = z's + x'(Px + c + A'z), and no part of that gap is allowed to cancel another.
    drift = np.abs(np.bincount(cones.owners, z * slack)).sum() + np.abs(x) @ np.abs(gradient)
    if math.isfinite(drift + rows.sum()):
        drift += repair_cost(program, slack, np.abs(slopes), z, 100 * ROUNDING * rows, max(drift, ROUNDING**2 * cost))
    terms = np.abs(z) @ rows + np.abs(x) @ columns

    def noise_at(entries: Numbers) -> float:
        return ROUNDING * float(min(terms, 1e3 * max(cost, sizes.value(entries))))

    noise, prices = noise_at(np.abs(x)), np.abs(z)
    if ordinary:
        rows = rows + np.where(sizes.b > 0, _NOISE, _VANISHING) * (sizes.A @ ordinary.x)
        typical = sizes.P @ ordinary.x + sizes.transposed @ ordinary.z
        columns = columns + np.where(sizes.c > 0, _NOISE, _VANISHING) * typical
        prices = prices + _NOISE * ordinary.z
    if not math.isfinite(drift + noise + rows.sum() + columns.sum()):
        return Errors(math.inf, math.inf, 1.0)
    residual = max(cones.error(slack, rows), largest_share(gradient, columns), cones.error(z, prices, dual=True))
    # A value that is 0 to within rounding has no size of its own.
    value = abs(program.value(x))
    size = max(1e11 * noise_at(np.minimum(np.abs(x), far)), value) if value <= 100 * noise else value
    return Errors(residual, float(drift), size)


def cleaned(values: Numbers, level: float, scale: float = 0.0) -> Numbers:
    """With 0 for what is below this share of the largest entry, or of the scale."""
    return np.where(np.abs(values) > level * np.abs(values).max(initial=scale), values, 0.0)


def farkas_ray(program: Program, z: Numbers) -> Numbers | None:
    """Multipliers near z with A'z = 0 and b'z < 0, which no feasible point allows, if there are such."""
    for ray in _sharpened(sp.csr_array(program.transposed), z):
        residual = largest_share(program.transposed @ ray, program.sizes.transposed @ np.abs(ray))
        if _convinces(program, max(residual, program.cones.error(ray, np.abs(ray), dual=True)), program.b, ray):
            return ray
    return None


def descent_ray(program: Program, x: Numbers) -> Numbers | None:
    """A direction near x that no constraint stops, with Px = 0 and c'x < 0, if there is one."""
    cones, sizes, slack = program.cones, program.sizes, -(program.A @ x)
    slack[: cones.equations] = 0
    slack[cones.equations : cones.linear] = np.maximum(slack[cones.equations : cones.linear], 0)
    equations = sp.block_array([[program.A, sp.eye_array(len(slack))], [program.P, None]], format="csr")
    for both in _sharpened(equations, np.concatenate([x, slack])):
        ray = both[: len(x)]
        flatness = largest_share(program.P @ ray, sizes.P @ np.abs(ray))
        if _convinces(program, max(flatness, cones.error(-(program.A @ ray), sizes.A @ np.abs(ray))), program.c, ray):
            return ray
    return None


def _convinces(program: Program, error: float, costs: Numbers, ray: Numbers) -> bool:
    gain = -(costs @ ray) / max(np.abs(costs) @ np.abs(ray), 1e-300)
    return bool(error <= _RAY_ERROR[bool(program.cones.curved)] and gain > _MARGIN * max(error, ROUNDING))


def _sharpened(matrix: sp.csr_array, ray: Numbers) -> Iterator[Numbers]:
    """Vectors near the ray with matrix·ray = 0. Small entries go, and the others change by the least share."""
    if not np.isfinite(ray).all() or not ray.any():
        return
    ray, count = ray / np.abs(ray).max(), -1
    for level in (1e-7, 1e-4, 1e-10, 1e-13, 0):
        kept = cleaned(ray, level)
        if count != (count := int(np.count_nonzero(kept))):
            yield kept
            terms = abs(matrix) @ np.abs(kept)
            shares = scaled(matrix, 1 / np.where(terms > 0, terms, 1), kept).copy()
            shares.eliminate_zeros()  # or they would fill the factors in
            try:
                solve = nearest_solution(diagonal(np.ones(len(ray))), shares)
            except np.linalg.LinAlgError:
                continue
            start = np.concatenate([np.ones(len(ray)), np.zeros(len(terms))])
            if np.isfinite(factors := solve(start, start)[: len(ray)]).all():
                yield kept * cleaned(factors, 1e-9, 1.0)
