"""The optimum of any problem, by the best means that it allows: a solver, branch and bound, or a search."""

from __future__ import annotations

import math
import weakref
from dataclasses import replace

import numpy as np

from dualderive.analysis.curvature import is_discrete, problem_flaws
from dualderive.check.entries import bounds, magnitude
from dualderive.check.programs import Data, Optimum, Program, attempt
from dualderive.check.search import search
from dualderive.check.variants import Boxed, relaxed, renamed, with_data
from dualderive.numeric.violation import nearest_allowed

_MOST_NODES = 400
_FARTHEST = 1e4


def best(
    program: Program, data: Data, rng: np.random.Generator, radius: float | None = None, bound: float | None = None
) -> Optimum:
    """With a `radius`, over the points that have no larger entry. A search may end when it meets the dual `bound`."""
    bends_right = program.convex or not any(problem_flaws(program.normal))
    if bends_right:
        found = program.solved(data) if radius is None else program.within(data, radius)
        if program.convex or found.status != "unknown":
            return found
    instance = program.instance(data)
    counts = {variable: instance.count(variable.domain) for variable in program.problem.variables}
    few = sum(counts.values()) <= 8 and all(s.attributes & {"binary", "sign"} for s in counts)
    if bends_right and not few:
        return _branched(program, data, radius or _FARTHEST)
    return search(program, instance, rng, radius or _FARTHEST, bound)


class _Relaxation:
    def __init__(self, program: Program) -> None:
        self.copies = {variable: relaxed(variable) for variable in program.problem.variables}
        self.boxed = Boxed.of(renamed(program.normal, self.copies), self.copies.values())


_relaxations: weakref.WeakKeyDictionary[Program, _Relaxation] = weakref.WeakKeyDictionary()


def _branched(program: Program, data: Data, radius: float) -> Optimum:
    """Depth first, for a problem that is convex apart from its whole variables."""
    if program not in _relaxations:
        _relaxations[program] = _Relaxation(program)
    copies, boxed = _relaxations[program].copies, _relaxations[program].boxed
    instance, sign = program.instance(data), program.problem.sign
    lower, upper = (
        {c: np.full(instance.count(s.domain), np.clip(bounds(s)[end], -radius, radius)) for s, c in copies.items()}
        for end in (0, 1)
    )
    found, level, complete = Optimum("infeasible", sign * math.inf), math.inf, True
    nodes = [(lower, upper)]
    for _ in range(_MOST_NODES):
        if not nodes:
            break
        lower, upper = nodes.pop()
        solution = attempt(boxed.problem, with_data(boxed.problem, data, boxed.values(lower, upper)))
        complete &= solution.status in ("optimal", "infeasible")
        if solution.value is None or sign * solution.value >= level - 1e-7:
            continue
        point = {variable: solution.point[copy] for variable, copy in copies.items()}
        errors = {
            s: np.abs(flat - nearest_allowed(s, flat)) for s, flat in point.items() if is_discrete(s) and flat.size
        }
        worst = max(errors, key=lambda variable: errors[variable].max(), default=None)
        if worst is None or errors[worst].max() < 1e-6:
            rounded = {variable: nearest_allowed(variable, flat) for variable, flat in point.items()}
            found, level = Optimum("optimal", solution.value, rounded), sign * solution.value
            continue
        copy, position = copies[worst], int(errors[worst].argmax())
        value = point[worst][position]
        ceiling, floor = upper[copy].copy(), lower[copy].copy()
        ceiling[position], floor[position] = (-1, 1) if "sign" in worst.attributes else (value // 1, value // 1 + 1)
        halves = [(lower, upper | {copy: ceiling}), (lower | {copy: floor}, upper)]
        nodes += halves if floor[position] - value < value - ceiling[position] else halves[::-1]
    if complete and not nodes and magnitude(found.point) < 0.99 * radius:
        return replace(found, method="branch and bound")
    if found.finite:
        return replace(found, status="local", method="branch and bound")
    return Optimum("unknown", reason="branch and bound found no feasible point")
