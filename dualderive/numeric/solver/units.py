"""Restates a program in other units. The rows are mapped so that each cone stays as it is."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from dualderive.immutable import immutable
from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.solver.cones import Cones, Exponential
from dualderive.numeric.solver.linear_systems import definite_solution
from dualderive.numeric.solver.program import Pair, Program, diagonal, row_maxima, rows_of, scaled

_ORDINARY = 1e3  # numbers within this factor of 1 need no other units
_LONG = 100  # entries in a row
_OUTLIER = 10  # binary digits by which an entry may stand out before it gets less say in the units
_MOST_REWEIGHED = 50_000  # among more numbers, an outlier has little say anyway
_ZOOM = 1e-5  # how far one step may shrink the unit of what looks like 0


@immutable
class Units:
    """The restated `program` has the variables x/columns, the slacks rows·s, and the objective over `cost`."""

    program: Program
    columns: Numbers
    rows: Any = None  # a sparse matrix, or None for the identity
    cost: float = 1.0

    def original(self, pair: Pair) -> Pair:
        return Pair(self.columns * pair.x, self.cost * (pair.z if self.rows is None else self.rows.T @ pair.z))

    def sizes(self, x: float = 1.0, z: float = 1.0) -> Pair:
        """In the original units, a point whose entries have these sizes here."""
        ones = np.ones(len(self.program.b))
        return Pair(x * self.columns, z * self.cost * (ones if self.rows is None else ones @ abs(self.rows)))

    def then(self, inner: Units) -> Units:
        rows = inner.rows if self.rows is None else inner.rows @ self.rows
        return Units(inner.program, self.columns * inner.columns, rows, self.cost * inner.cost)


def as_written(program: Program) -> Units:
    return Units(program, np.ones(len(program.c)))


def with_unit_cost(program: Program) -> Units:
    """As written, but with the objective's largest coefficient near 1."""
    cost = float(_power_of_two(np.abs(np.concatenate([program.c, program.P.data])).max(initial=0)))
    restated = replace(program, P=program.P / cost, c=program.c / cost, offset=program.offset / cost)
    return Units(restated, np.ones(len(program.c)), None, cost)


def is_ordinary(program: Program, strictly: bool) -> bool:
    """Whether each row and column has its largest entry near 1, and so have b and c: if `strictly`, all of theirs."""
    sizes, columns = program.sizes, np.zeros(len(program.c))
    np.maximum.at(columns, sizes.A.indices, sizes.A.data)
    b = np.maximum(_shared_sides(sizes), np.minimum(sizes.b, 1))
    whole = [own.max(initial=0) for own in (b, sizes.c, sizes.P.data)]
    largest = np.concatenate([row_maxima(sizes.A), columns, whole, *[b, sizes.c] * strictly])
    return bool(np.all((largest == 0) | ((largest <= _ORDINARY) & (largest >= 1 / _ORDINARY))))


def _shared_sides(program: Program) -> Numbers:
    """The side of a long row, as in sum(x) == n, is large only because many entries add up to it."""
    return np.asarray(program.b / np.maximum(np.diff(program.A.indptr) / _LONG, 1))


def balanced(program: Program, fixed: Numbers | None = None) -> Units:
    """The units in which the logarithms of all the numbers are nearest to 0 (Curtis and Reid's scaling).

    The restated program is the same whatever units the given one is in. `fixed` columns keep their units.
    """
    (m, n), matrix, curvature = program.A.shape, program.A, program.P
    right, costs, cost, nothing = np.flatnonzero(program.b), np.flatnonzero(program.c), m + n, m + n + 1
    # Each number is multiplied by three of the factors: the rows', the columns', the objective's, and 1.
    numbers = [
        (matrix.data, rows_of(matrix), m + matrix.indices, nothing),
        (_shared_sides(program)[right], right, nothing, nothing),
        (program.c[costs], m + costs, cost, nothing),
        (curvature.data, m + rows_of(curvature), m + curvature.indices, cost),
    ]
    values, *factors = (
        np.concatenate(own) for own in zip(*(np.broadcast_arrays(*row) for row in numbers), strict=True)
    )
    places = np.column_stack(factors).ravel()
    uses = sp.csr_array((np.ones(len(places)), places, np.arange(0, len(places) + 1, 3)), (len(values), m + n + 2))
    free = np.concatenate([np.ones(n) if fixed is None else ~fixed, [1.0, 0.0]])
    degrees = _degrees(program.cones)
    design = uses @ sp.block_diag([degrees, sp.diags_array(free)], format="csr")
    logarithms, weights = np.log2(np.abs(values)), np.ones(len(values))
    # Where the numbers leave it open, an exponential is not shifted and nothing is scaled.
    shifts = _shifts(program.cones, m + n + 2)
    anchor = 1e-4 * shifts.T @ shifts + 1e-9 * sp.eye_array(m + n + 2)
    for _ in range(4 if len(values) <= _MOST_REWEIGHED else 1):
        weighted = design.T * weights
        exponents = definite_solution(sp.csr_array(weighted @ design + anchor), -weighted @ logarithms)
        misfit = np.abs(logarithms + design @ exponents)
        if misfit.max(initial=0) <= _OUTLIER:
            break
        weights = 1 / (1 + (misfit / _OUTLIER) ** 2)
    exponents = np.clip(np.rint(exponents), -1000, 1000)
    return _restated(program, 2 ** exponents[m:cost], degrees @ exponents[:m], 2 ** -exponents[cost])


def around(program: Program, x: Numbers) -> Units:
    """The units in which a rough solution has entries near 1, and lies evenly in each cone."""
    cones = program.cones
    columns = _power_of_two(np.maximum(np.abs(x), _ZOOM * (min(1.0, np.abs(x).max(initial=0)) or 1)))
    slacks = np.maximum(np.abs(program.b - program.A @ x), _ZOOM * (program.sizes.A @ columns + program.sizes.b))
    exponents = _degrees(cones) @ -np.log2(_power_of_two(slacks))
    return _restated(program, columns, exponents, None)


def beyond(program: Program, z: Numbers) -> Units:
    """For multipliers that almost show infeasibility: where they are small, a feasible point's slacks are large."""
    cones, prices = program.cones, np.abs(program.cones.from_dual @ z)
    prices = np.maximum(prices / prices.max(), _ZOOM**3)
    prices[: cones.linear] = 1
    exponents = _degrees(cones) @ np.log2(_power_of_two(prices))
    reach = row_maxima(sp.csr_array(scaled(program.A, 2**exponents, np.ones(len(program.c))).T))
    return _restated(program, 1 / _power_of_two(reach), exponents, None)


def _restated(program: Program, columns: Numbers, exponents: Numbers, cost: float | None) -> Units:
    """Each cone is then scaled as a whole, to have its largest number near 1."""
    cones, factors = program.cones, 2**exponents
    rows = diagonal(factors)
    for own in cones.curved:
        if isinstance(own, Exponential):
            x, y, z = own.rows.T
            rows = rows + sp.csr_array((factors[y] * math.log(2) * (exponents[z] - exponents[y]), (x, y)), rows.shape)
    matrix, b, largest = rows @ program.A, rows @ program.b, np.zeros(len(factors))
    matrix = scaled(matrix, np.ones(len(b)), columns)
    np.maximum.at(largest, cones.owners, np.maximum(row_maxima(matrix), np.abs(b)))
    shrink, ones = 1 / _power_of_two(largest[cones.owners]), np.ones(len(columns))
    curvature, c = scaled(program.P, columns, columns), program.c * columns
    cost = float(cost or _power_of_two(np.abs(np.concatenate([c, curvature.data])).max(initial=0)))
    restated = Program(
        curvature / cost, c / cost, scaled(matrix, shrink, ones), shrink * b, cones, program.offset / cost
    )
    return Units(restated, columns, scaled(rows, shrink, np.ones(len(b))), cost)


def _power_of_two(sizes: Numbers) -> Numbers:
    """Scaling by one adds no rounding error."""
    return np.asarray(2 ** np.clip(np.rint(np.log2(np.where(sizes > 0, sizes, 1))), -1000, 1000))


def _degrees(cones: Cones) -> Any:
    """From the exponents of the linear rows' and the legs' factors, those of all the rows."""
    maps = []
    for own in cones.curved:
        which, row, leg = np.nonzero(degrees := own.degrees)
        places = which * own.width + row, which * own.width + own.legs[leg]
        maps.append(sp.coo_array((degrees[which, row, leg], places), (own.rows.size,) * 2))
    return cones.assembled(maps)


def _shifts(cones: Cones, width: int) -> Any:
    legs = np.concatenate([np.zeros((0, 2), int), *(o.rows[:, 1:] for o in cones.curved if isinstance(o, Exponential))])
    return sp.csr_array((np.tile([-1.0, 1], len(legs)), legs.ravel(), 2 * np.arange(len(legs) + 1)), (len(legs), width))
