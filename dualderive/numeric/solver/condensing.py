"""Takes out the variables that only name the argument of a square, where the Hessian is no denser without them.

That squares a condition number, so it serves only a first run, whose point is judged and polished in the whole program.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from dualderive.numeric.solver.backends import Claim
from dualderive.numeric.solver.cones import Cones
from dualderive.numeric.solver.program import Pair, Program, scaled

_LONGEST = 16  # entries in a row, which adds their square to the Hessian's


def solved_condensed(program: Program, solve: Callable[[Program], Claim]) -> Claim:
    """A variable t is taken out if it stands in one equation, t = e + Ex, and in a square of its own."""
    matrix, cones, (m, n) = program.A, program.cones, program.A.shape
    if cones.curved or not program.P.nnz:
        return solve(program)
    alone = (np.bincount(matrix.indices, minlength=n) == 1) & (np.diff(program.P.indptr) == 1)
    places = np.flatnonzero((alone & (program.P.diagonal() > 0))[matrix.indices[: matrix.indptr[cones.equations]]])
    rows, first = np.unique(np.searchsorted(matrix.indptr, places, "right") - 1, return_index=True)
    # A fit such as Ax - b keeps its variables, as the digits of a small residual would cancel.
    short = np.diff(matrix.indptr)[rows] <= np.where(program.b[rows] == 0, _LONGEST, 2)
    rows, columns, pivots = rows[short], matrix.indices[places[first[short]]], matrix.data[places[first[short]]]
    others, kept = np.delete(np.arange(m), rows), np.delete(np.arange(n), columns)
    slopes, ends = scaled(matrix[rows][:, kept], -1 / pivots, np.ones(len(kept))), program.b[rows] / pivots
    weights, costs = program.P.diagonal()[columns], program.c[columns]
    added = sp.csr_array(slopes.T) @ scaled(slopes, weights, np.ones(len(kept)))
    if not n / 10 <= len(rows) < n or added.nnz > 2 * slopes.nnz:
        return solve(program)
    c, offset = (
        program.c[kept] + (weights * ends + costs) @ slopes,
        program.offset + (weights * ends / 2 + costs) @ ends,
    )
    rest = Cones(cones.equations - len(rows), cones.inequalities)
    claim = solve(
        Program(program.P[kept][:, kept] + added, c, matrix[others][:, kept], program.b[others], rest, offset)
    )
    x, z, is_point = np.zeros(n), np.zeros(m), claim.status == "optimal"
    x[kept], z[others] = claim.pair
    x[columns] = slopes @ x[kept] + ends * is_point
    z[rows] = -(weights * x[columns] + costs) / pivots if is_point else 0
    return replace(claim, pair=Pair(x, z))
