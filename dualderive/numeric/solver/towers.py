"""Writes power cones as towers of second-order cones for a solver's run, since Clarabel stalls among many of them.

A tower may also ask that u >= 0. That loses nothing where u bounds a function, and keeps the factors sparser than |u|
would. So the solver's word counts for nothing: its point is judged and polished in the program as it was.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

import numpy as np
import scipy.sparse as sp

from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.solver.backends import Claim
from dualderive.numeric.solver.cones import Cones, Power, Rotated
from dualderive.numeric.solver.program import Pair, Program

_MANY = 100  # cones with one exponent
_LARGEST_DENOMINATOR = 1024


def solved_in_towers(program: Program, solve: Callable[[Program], Claim]) -> Claim | None:
    """None unless many cones share an exponent that is a fraction."""
    (m, n), kept = program.A.shape, np.ones(len(program.b), bool)
    floors, width = [], m  # each floor's three places among the slacks, which the new variables follow
    for own in program.cones.curved:
        for alpha in _shared_fractions(own.alpha) if isinstance(own, Power) else ():
            rows = own.rows[_is_near(own.alpha, alpha)]
            tower, width = _tower(alpha, rows, width)
            floors += tower
            kept[rows] = False
    if not floors:
        return None
    count, places = int(kept.sum()), np.concatenate([np.flatnonzero(kept), np.concatenate(floors).ravel()])
    factors = np.ones(len(places))
    factors[count + 2 :: 3] = math.sqrt(2)  # u² <= pq is (√2·u)² <= 2pq
    picked = sp.csr_array((factors, places, np.arange(len(places) + 1)), (len(places), width))
    moved, stacks = np.cumsum(kept) - 1, ((own, kept[own.rows[:, 0]]) for own in program.cones.curved)
    curved = [type(own)(moved[own.rows[left]], own.alpha[left]) for own, left in stacks if left.any()]
    curved.append(Rotated(np.arange(count, len(places)).reshape(-1, 3)))
    added = width - m
    claim = solve(
        Program(
            sp.block_diag([program.P, sp.csr_array((added, added))], format="csr"),
            np.pad(program.c, (0, added)),
            picked @ sp.block_diag([program.A, -sp.eye_array(added)], format="csr"),
            picked @ np.pad(program.b, (0, added)),
            Cones(program.cones.equations, program.cones.inequalities, curved),
            program.offset,
        )
    )
    return replace(claim, pair=Pair(claim.pair.x[:n], (claim.pair.z @ picked)[:m]), converged=False)


def _shared_fractions(alphas: Numbers) -> list[Fraction]:
    values, counts = np.unique(alphas, return_counts=True)
    nearest = ((own, Fraction(own).limit_denominator(_LARGEST_DENOMINATOR)) for own in values[counts >= _MANY])
    return sorted({fraction for own, fraction in nearest if _is_near(own, fraction) and 0 < fraction < 1})


def _is_near(alphas: Numbers, fraction: Fraction) -> Numbers:
    return np.asarray(np.abs(alphas - float(fraction)) <= 1e-15)


def _tower(alpha: Fraction, rows: Numbers, width: int) -> tuple[list[Numbers], int]:
    """Floors (p, q, u) that each say u² <= pq, and the number of places then in use.

    A mean whose weights are in 2^k-ths is the root of a product of two simpler ones. Other weights are filled up with
    the mean itself: 0 <= u <= p^(1/3) q^(2/3) is u <= p^(1/4) q^(1/2) u^(1/4).
    """
    from cvxpy.utilities.power_tools import decompose, dyad_completion

    weights = dyad_completion((alpha, 1 - alpha))
    halves, places = decompose(weights), {weights: rows[:, 2]}
    for mean, two in halves.items():
        if not two:
            places[mean] = rows[:, mean.index(1)]
        elif mean != weights:
            places[mean], width = width + np.arange(len(rows)), width + len(rows)
    return [np.column_stack([places[own] for own in (*two, mean)]) for mean, two in halves.items() if two], width
