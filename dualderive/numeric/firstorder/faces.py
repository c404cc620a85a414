"""Conjugate gradients within the face that the point is in.

On badly scaled data, steps in one block at a time undo each other. The few coordinates that are at no bound then need
to move together.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.firstorder.affine import clipped
from dualderive.numeric.firstorder.blocks import Blocks, Coupling, Face

_SETTLED = 1e-16  # of the squared gradient at the start


def descend_in_face(
    coupling: Coupling, kinds: Sequence[Blocks], wanted: float, allowed: Callable[[float], float]
) -> int:
    """For a quadratic. A coordinate that reaches a bound stays there, and the search starts again without it.

    Returns the steps made. `allowed` says how many fit within the run's limits, given the passes that each takes.
    """
    face = Face(*map(np.concatenate, zip(*(kind.face() for kind in kinds), strict=True)))
    if len(face.places) < 2:
        return 0
    images, p = coupling.images[face.places], coupling.p[face.places]
    transposed, start, free = images.T, p.copy(), np.ones(len(p))
    gradient = coupling.costs[face.places] + images @ coupling.v + face.slopes + face.curvature * p
    simplex, tied = np.unique(face.simplex, return_inverse=True)[1], face.simplex >= 0

    def within(vector: Numbers) -> Numbers:
        """The nearest move that keeps every total."""
        means = np.bincount(simplex, free * vector) / np.maximum(np.bincount(simplex, free), 1)
        move: Numbers = free * (vector - tied * means[simplex])
        return move

    direction, before, first, steps = 0 * p, np.inf, 0.0, 0
    most = min(wanted, allowed(len(p) / len(coupling.p)) - 1)
    while steps < most:
        residual = within(gradient)
        size = float(residual @ residual)
        if size <= _SETTLED * (first := first or size):
            break
        direction, before = within(size / before * direction - residual), size
        change = images @ (transposed @ direction) + face.curvature * direction
        steps += 1
        slope, curvature = -float(residual @ direction), float(direction @ change)
        rooms = np.where(direction == 0, np.inf, (np.where(direction > 0, face.upper, face.lower) - p) / direction)
        blocked = rooms.argmin()
        amount = min(rooms[blocked], slope / curvature if curvature > 0 else np.inf)
        if not 0 <= amount < np.inf:
            break
        p, gradient = clipped(p + amount * direction, face.lower, face.upper), gradient + amount * change
        if amount == rooms[blocked]:
            p[blocked] = (face.upper if direction[blocked] > 0 else face.lower)[blocked]
            free[blocked], before = 0, np.inf
    coupling.p[face.places] = p
    coupling.v += transposed @ (p - start)
    coupling.touched += (steps + 1) * len(p)
    return steps
