"""The optimum of any problem, by the best means that it allows: a solver, or else a search."""

from __future__ import annotations

import numpy as np

from dualderive.check.programs import Data, Optimum, Program
from dualderive.check.search import search

_FARTHEST = 1e4


def best(
    program: Program,
    data: Data,
    rng: np.random.Generator,
    radius: float | None = None,
    bound: float | None = None,
    local: bool = True,
) -> Optimum:
    """With a `radius`, over the points that have no larger entry. `bound` and `local` are for a `search`."""
    if program.relaxes_to_convex:
        found = program.solved(data) if radius is None else program.within(data, radius)
        if program.convex or found.status != "unknown":
            return found
    return search(program, program.instance(data), rng, radius or _FARTHEST, bound, local)
