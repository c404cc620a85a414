"""Facial reduction, for what no single ray shows: that exp(x) <= 0 is infeasible, or min -log(x) unbounded.

The linear rows may force one of a cone's `sides` to 0. The point then lies in a face, where more coordinates are
0, which may force other sides. Each step is a linear program, with a certificate of its own.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.solver.cones import Cones
from dualderive.numeric.solver.program import Answer, Program, loose_rows, scaled
from dualderive.numeric.solver.units import balanced

Solve = Callable[[Program], Answer]

_LEAST_MARGIN = 1e-6


def reduced(program: Program, solve: Solve) -> Program | None:
    """The same feasible set, with no side that the linear rows force to 0. None if it is empty."""
    while True:
        curved, m = program.cones.curved, len(program.b)
        sides = [
            sp.kron(sp.eye_array(own.count), own.sides) @ sp.eye_array(m, format="csr")[own.rows.ravel()]
            for own in curved
        ]
        stacked = sp.vstack(sides, format="csr")
        dead = _dead_sides(program, stacked, solve)
        if dead is None or not dead.any():
            return None if dead is None else program
        zero, signs = np.zeros(m, bool), np.zeros(m)
        for own, flags in zip(curved, np.split(dead, np.cumsum([own.shape[0] for own in sides])), strict=False):
            zero[own.rows], signs[own.rows] = own.face(flags.reshape(own.count, -1))
        # What a cone lets go of is held by linear rows, and a constant inside the cone takes its place.
        freed, signed = zero | (signs != 0), ~zero & (signs != 0)
        for own in curved:
            freed[own.rows] |= own.collapses & freed[own.rows].any(axis=1, keepdims=True)
        matrix, b = program.A, program.b
        equations = sp.vstack([stacked[dead], sp.eye_array(m, format="csr")[zero]], format="csr")
        program = replace(program.without_rows(freed), b=np.where(freed, program.cones.centre, b))
        program = program.with_rows(scaled(matrix, signs, np.ones(len(program.c)))[signed], (signs * b)[signed])
        program = program.with_rows(equations @ matrix, equations @ b, equations=True)


def _dead_sides(program: Program, sides: Any, solve: Solve) -> Numbers | None:
    """Maximises Σ min(side, 1) over the points of the linear rows and their multiples (x, τ); τ counts as a side."""
    cones, n = program.cones, len(program.c)
    count, rows = sides.shape[0] + 1, sp.hstack([program.A, -program.b[:, None]], format="csr")
    lengths, each = sp.vstack([sides @ rows, -sp.eye_array(1, n + 1, k=n)]), sp.eye_array(count)
    # An inequality is left out if a variable that stands in no equation or side can always meet it.
    linear, easier = rows[: cones.linear], np.repeat([0, 1, 0], [cones.equations, cones.inequalities, count])
    linear = linear[~loose_rows(sp.vstack([linear, lengths], format="csr"), easier)[: cones.linear]]
    matrix = sp.block_array([[linear, None], [lengths, each], [None, -each], [None, each]])
    b = np.repeat([0.0, 1.0], [linear.shape[0] + 2 * count, count])
    c = np.repeat([0.0, -1.0], [n + 1, count])
    answer = solve(Program.linear(c, matrix, b, Cones(cones.equations, len(b) - cones.equations)))
    if answer.status != "optimal" or answer.x is None or answer.error:
        return np.zeros(count - 1, bool)
    return answer.x[n + 1 : -1] < 0.5 if answer.x[-1] >= 0.5 else None


def dual_constraints(program: Program) -> Program:
    """On (x, z): Px + c + A'z = 0, with z in the dual cones."""
    cones, (m, n) = program.cones, program.A.shape
    members = Program.linear(np.zeros(n + m), sp.hstack([sp.csr_array((m, n)), -cones.from_dual]), np.zeros(m), cones)
    stationary = sp.hstack([program.P, program.transposed])
    return members.without_rows(np.arange(m) < cones.equations).with_rows(stationary, -program.c, equations=True)


def shortest_ray(program: Program, status: str, solve: Solve) -> Numbers | None:
    """A solver's ray lies deep among all rays, where a cone that plays no part still has entries. This has none."""
    n = len(program.c)
    if status == "infeasible":
        rays = dual_constraints(Program.linear(np.zeros(n), program.A, program.b, program.cones))
        gain = np.concatenate([np.zeros(n), program.b])
    else:
        rays, gain = Program.linear(program.c, program.A, 0 * program.b, program.cones), program.c
        rays = rays.with_rows(program.P, np.zeros(n), equations=True)
    rays = rays.with_rows(gain[None], -np.ones(1), equations=True)
    ray = solve(replace(rays, c=-(rays.cones.inward @ rays.A), offset=1.0)).x
    return ray[n:] if ray is not None and status == "infeasible" else ray


def has_interior(program: Program, solve: Solve) -> bool | None:
    """Slater's condition: whether some feasible point is strictly inside the curved cones. None if that is unknown."""
    found = _has_margin(program, solve)
    return _has_margin(balanced(program).program, solve) if found is None else found


def _has_margin(program: Program, solve: Solve) -> bool | None:
    last = np.eye(1, len(program.c) + 1, len(program.c))
    matrix = sp.hstack([program.A, program.cones.centre[:, None]])
    widest = Program.linear(-last[0], matrix, program.b, program.cones).with_rows(last, np.ones(1))
    answer = solve(replace(widest, offset=-1.0))
    return None if answer.value is None else -answer.value - 1 > max(_LEAST_MARGIN, 10 * answer.value_error)
