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
from dualderive.numeric.solver.linear_systems import Solve, nearest_solution
from dualderive.numeric.solver.program import Pair, Program

_MOST_STEPS = 8
_MOST_DENSE_ENTRIES = 300_000  # a curved cone's rows are mixed by a dense matrix


class Newton:
    def __init__(self, program: Program, filled: bool = False) -> None:
        """`filled` says that its factors fill in."""
        self.program, self._filled = program, filled
        self._last: tuple[Numbers, Any, Solve] | None = None

    def _system(self, s: Numbers, z: Numbers) -> tuple[Any, Solve] | None:
        """The combinations of rows that are held, and a solver for the conditions with them linearised."""
        program = self.program
        if not is_affordable(program):
            return None
        try:
            basis, stiffness = _linearised(program, s, z)
            if program.cones.curved or self._last is None or not np.array_equal(self._last[0], stiffness):
                held = basis[stiffness > 0]
                solve = nearest_solution(program.P, held @ program.A, 1 / stiffness[stiffness > 0], self._filled)
                self._last = stiffness, held, solve
        except np.linalg.LinAlgError:
            return None
        return self._last[1:]

    def steps(self, pair: Pair) -> Iterator[Pair]:
        """Ends early where a cone has no derivative."""
        program, n = self.program, len(pair.x)
        for _ in range(_MOST_STEPS):
            if not (system := self._system(program.b - program.A @ pair.x, pair.z)):
                return
            held, solve = system
            both = solve(np.concatenate([-program.c, held @ program.b]), np.concatenate([pair.x, held @ pair.z]))
            if not np.isfinite(both).all():
                return
            pair = Pair(both[:n], both[n:] @ held)
            yield pair

    def other_multipliers(self, pair: Pair) -> Numbers | None:
        """Multipliers that are as good as the pair's, if the constraints that bind have dependent gradients."""
        program, (x, z) = self.program, pair
        # A multiplier on the edge of its cone could move only one way, and so is left where it is.
        inward = 1e-9 * np.abs(z).max(initial=0) * program.cones.inward
        if not (system := self._system(program.b - program.A @ x + inward, z)):
            return None
        held, solve = system
        start = np.concatenate([np.zeros(len(x)), np.random.default_rng(0).normal(size=held.shape[0])])
        change = cleaned(solve(np.zeros(len(start)), start)[len(x) :] @ held, 1e-6, 1.0)
        residual, terms = program.transposed @ change, program.sizes.transposed @ np.abs(change)
        return z + change if change.any() and np.abs(residual).max(initial=0) <= 1e-9 * terms.max(initial=0) else None


def is_affordable(program: Program) -> bool:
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
