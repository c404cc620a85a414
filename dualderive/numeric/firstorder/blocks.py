"""Blocks of coordinates, each of which knows its share of the gap and its exact step.

The function to minimise is costs @ p + ‖v‖²/2 + terms in single coordinates, where v = p @ images + origin is kept up
to date. A coordinate's score is the slope of the first two parts.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.firstorder.matrices import Matrix
from dualderive.numeric.firstorder.parts import Part

TINY = 1e-300


class Coupling:
    """The smooth part and the current point."""

    def __init__(self, costs: Numbers, images: Matrix, origin: Numbers) -> None:
        self.costs, self.images, self.origin = costs, images, origin
        self.p, self.v = np.zeros(len(costs)), origin.copy()
        self.touched = 0  # rows of `images` read so far

    def move_to(self, p: Numbers) -> None:
        self.p[:], self.v[:] = p, p @ self.images + self.origin

    def outer(self) -> tuple[float, Numbers]:
        """The value and the gradient of the function of v."""
        return float(self.v @ self.v) / 2, self.v

    def scores(self) -> Numbers:
        self.touched += len(self.p)
        scores: Numbers = self.costs + self.images @ self.outer()[1]
        return scores

    def value(self) -> float:
        return float(self.costs @ self.p) + self.outer()[0]

    def step(self, kind: Blocks, block: int) -> None:
        kind.step(block)


class Face(NamedTuple):
    """Coordinates that can move either way. Between its ends each has the term slope · p + curvature · p²/2."""

    places: Numbers
    lower: Numbers
    upper: Numbers
    slopes: Numbers
    curvature: Numbers
    simplex: Numbers  # a number for the simplex that each is in, or -1


class Blocks(Protocol):
    """Blocks of one kind. `places` are their coordinates among all."""

    @property
    def places(self) -> slice: ...

    @property
    def parts(self) -> Sequence[Part]:
        """For each block, the entries of v that it moves, and its images there."""

    def __len__(self) -> int: ...

    def start(self) -> Numbers:
        """A feasible point."""

    def own_terms(self, p: Numbers) -> float: ...

    def gaps(self, scores: Numbers, p: Numbers) -> Numbers:
        """What each block would gain by its best move, if the scores stayed as they are."""

    def step(self, block: int) -> None:
        """To the best point in some direction, if the function of v is ‖v‖²/2."""

    def face(self) -> Face: ...

    # What a line search needs for any other function of v.

    def middle(self) -> Numbers:
        """A feasible point far from the edges."""

    def span(self, block: int) -> slice:
        """Its coordinates among all."""

    def goal(self, block: int, scores: Numbers, p: Numbers) -> Numbers:
        """The far end of its step."""

    def own_slopes(self, block: int, p: Numbers, direction: Numbers) -> Numbers | float:
        """Of its terms in single coordinates, on the side that the direction leads to."""
