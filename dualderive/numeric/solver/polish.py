"""Newton's method on the optimality conditions, from a solver's point.

An interior-point method stops short of the boundary, where half of a point's digits may be wrong. For linear rows a
step holds the active ones as equations and drops the others, which is exact once it has the right ones.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.solver.certificates import cleaned
from dualderive.numeric.solver.cones import block_diagonal
from dualderive.numeric.solver.linear_systems import nearest_solution, saddle
from dualderive.numeric.solver.program import Pair, Program

_MOST_STEPS = 8
_MOST_DENSE_ENTRIES = 300_000  # a curved cone's rows are mixed by a dense matrix


def newton_steps(program: Program, pair: Pair) -> Iterator[Pair]:
    """Ends early where a cone has no derivative."""
    n = len(pair.x)
    for _ in range(_MOST_STEPS if _is_affordable(program) else 0):
        try:
            basis, stiffness = _linearised(program, program.b - program.A @ pair.x, pair.z)
            held = basis[stiffness > 0]
            solve = nearest_solution(saddle(program.P, held @ program.A, 1 / stiffness[stiffness > 0]), n)
        except np.linalg.LinAlgError:
            return
        both = solve(np.concatenate([-program.c, held @ program.b]), np.concatenate([pair.x, held @ pair.z]))
        if not np.isfinite(both).all():
            return
        pair = Pair(both[:n], both[n:] @ held)
        yield pair


def other_multipliers(program: Program, pair: Pair) -> Numbers | None:
    """Multipliers that are as good as the pair's, if the constraints that bind have dependent gradients."""
    if not _is_affordable(program):
        return None
    x, z = pair
    # A multiplier on the edge of its cone could move only one way, and so is left where it is.
    inward = 1e-7 * np.abs(z).max(initial=0) * program.cones.inward
    try:
        basis, stiffness = _linearised(program, program.b - program.A @ x + inward, z)
        held = basis[np.isinf(stiffness)]
        count, rows = held.shape[0], held @ program.A
        solve = nearest_solution(saddle(0 * program.P, rows, np.zeros(count)), len(x))
    except np.linalg.LinAlgError:
        return None
    start = np.concatenate([np.zeros(len(x)), np.random.default_rng(0).normal(size=count)])
    change = cleaned(solve(np.zeros(len(start)), start)[len(x) :] @ held, 1e-6, 1.0)
    residual, terms = program.transposed @ change, program.sizes.transposed @ np.abs(change)
    return z + change if change.any() and np.abs(residual).max(initial=0) <= 1e-9 * terms.max(initial=0) else None


def _is_affordable(program: Program) -> bool:
    entries = 0
    for own in program.cones.curved:
        reached = np.diff(program.A.indptr)[own.rows].sum(axis=1)
        entries += own.width * (own.rows.size + int(np.minimum(reached, len(program.c)).sum()))
    return entries <= _MOST_DENSE_ENTRIES


def _linearised(program: Program, s: Numbers, z: Numbers) -> tuple[Any, Numbers]:
    cones, bases = program.cones, []
    stiffness = np.where((z > s) | (np.arange(len(s)) < cones.equations), np.inf, 0.0)
    for own in cones.curved:
        basis, stiffness[own.rows] = own.linearised(s[own.rows], z[own.rows])
        bases.append(block_diagonal(basis))
    return cones.assembled(bases), stiffness
