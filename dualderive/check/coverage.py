"""What the optima of the instances so far have exercised.

A slip in a dual shows only where the term that it is in matters. So each multiplier and each variable should be
nonzero at some optimum, and each one that has a sign should also be zero at some optimum.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from typing import TypeAlias

import numpy as np

from dualderive.check.entries import bounds
from dualderive.check.programs import Optimum
from dualderive.model import Problem

# The position of a multiplier or a variable, or the name of the optimal value; and whether it is nonzero.
_State: TypeAlias = tuple[int | str, bool]

_ZERO = 1e-4
_ENOUGH = 0.25  # of the instances


class Coverage:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._seen: defaultdict[_State, float] = defaultdict(float)
        self._failures: Counter[_State] = Counter()
        self._instances = 0

    def record(self, optimum: Optimum) -> None:
        self._instances += 1
        for state, share in self._shares(optimum).items():
            self._seen[state] += share

    def worth(self, optimum: Optimum) -> float:
        """Greater for an optimum that shows what has been rare."""
        return sum(share / (0.5 + self._seen[state]) ** 2 for state, share in self._shares(optimum).items())

    def asks_for_more(self, optimum: Optimum, patience: int) -> bool:
        """Whether it misses something rare. What has been asked for `patience` times in vain may be impossible."""
        shares = self._shares(optimum)
        wanted = _ENOUGH * (self._instances + 1)
        missing = [state for state, share in shares.items() if self._seen[state] + share < wanted]
        for state in shares:
            self._failures[state] = 0 if shares[state] else self._failures[state] + (state in missing)
        return any(self._failures[state] <= patience for state in missing)

    def _shares(self, optimum: Optimum) -> dict[_State, float]:
        """For each state, the root of the share of the entries that are in it."""
        signed = [constraint.is_inequality for constraint in self.problem.constraints]
        parts = list(zip(optimum.prices or [None] * len(signed), signed, strict=False))
        parts += [(optimum.point[variable], 0 in bounds(variable)) for variable in self.problem.variables]
        found: dict[_State, float] = {("value", True): float(abs(optimum.value or 0) > _ZERO)}
        for position, (flat, has_sign) in enumerate(parts):
            if flat is not None:
                nonzero = np.abs(flat) > _ZERO
                for state in (True, False)[: 1 + has_sign]:
                    found[position, state] = math.sqrt(np.sum(nonzero == state) / max(flat.size, 1))
        return found
