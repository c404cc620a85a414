"""Facial reduction, for what no single ray shows: that exp(x) <= 0 is infeasible, or min -log(x) unbounded.

The linear rows may force a leg of a cone to 0. The point then lies in a face of the cone, where more coordinates are 0,
which may force other legs. Each step is a linear program, with a certificate of its own.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.solver.cones import Cones
from dualderive.numeric.solver.program import Answer, Program, scaled

Solve = Callable[[Program], Answer]

_LEAST_MARGIN = 1e-6


def reduced(program: Program, solve: Solve) -> Program | None:
    """The same feasible set, with no leg that the linear rows force to 0. None if it is empty."""
    while True:
        dead = _dead_legs(program, solve)
        if dead is None or not dead.any():
            return None if dead is None else program
        zero, signs = dead.copy(), np.zeros(len(dead))
        for own in program.cones.curved:
            vanishing, signs[own.rows] = own.face(dead[own.rows[:, own.legs]])
            zero[own.rows] |= vanishing
        freed, signed = zero | (signs != 0), ~zero & (signs != 0)
        matrix, b, ones = program.A, program.b, np.ones(len(program.c))
        rest = scaled(matrix, 1.0 * ~freed, ones).copy()
        rest.eliminate_zeros()
        program = replace(program, A=rest, b=np.where(freed, program.cones.centre, b))
        program = program.with_rows(scaled(matrix, signs, ones)[signed], (signs * b)[signed])
        program = program.with_rows(matrix[zero], b[zero], equations=True)


def _dead_legs(program: Program, solve: Solve) -> Numbers | None:
    """Maximises Σ min(leg, 1) over the points of the linear rows and their multiples (x, τ); τ counts as a leg."""
    cones, n = program.cones, len(program.c)
    count, rows = len(cones.legs) + 1, sp.hstack([program.A, -program.b[:, None]], format="csr")
    legs, each = sp.vstack([rows[cones.legs], -sp.eye_array(1, n + 1, k=n)]), sp.eye_array(count)
    matrix = sp.block_array([[rows[: cones.linear], None], [legs, each], [None, -each], [None, each]])
    b = np.repeat([0.0, 1.0], [cones.linear + 2 * count, count])
    c = np.repeat([0.0, -1.0], [n + 1, count])
    answer = solve(Program.linear(c, matrix, b, Cones(cones.equations, cones.inequalities + 3 * count)))
    dead = np.zeros(len(program.b), bool)
    if answer.status != "optimal" or answer.x is None or answer.error:
        return dead
    dead[cones.legs] = answer.x[n + 1 : -1] < 0.5
    return dead if answer.x[-1] >= 0.5 else None


def dual_constraints(program: Program) -> Program:
    """On (x, z): Px + c + A'z = 0, with z in the dual cones."""
    cones, (m, n) = program.cones, program.A.shape
    members = sp.hstack([sp.csr_array((m, n)), -cones.from_dual], format="csr")
    members = scaled(members, 1.0 * (np.arange(m) >= cones.equations), np.ones(n + m)).copy()
    members.eliminate_zeros()
    stationary = sp.hstack([program.P, program.transposed])
    return Program.linear(np.zeros(n + m), members, np.zeros(m), cones).with_rows(
        stationary, -program.c, equations=True
    )


def has_interior(program: Program, solve: Solve) -> bool | None:
    """Slater's condition: whether some feasible point is strictly inside the curved cones. None if that is unknown."""
    last = np.eye(1, len(program.c) + 1, len(program.c))
    matrix = sp.hstack([program.A, program.cones.centre[:, None]])
    widest = Program.linear(-last[0], matrix, program.b, program.cones).with_rows(last, np.ones(1))
    answer = solve(replace(widest, offset=-1.0))
    return None if answer.value is None else -answer.value - 1 > max(_LEAST_MARGIN, 10 * answer.value_error)
