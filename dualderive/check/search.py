"""The optimum of a nonconvex problem: by enumeration where that is possible, else the best of several local solves."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from dualderive.check.entries import bounds, mirrored, signed_excess
from dualderive.check.programs import Optimum, Program, distance
from dualderive.expr import Symbol
from dualderive.numeric.clock import under_way
from dualderive.numeric.evaluate import Numbers, evaluate
from dualderive.numeric.instance import Instance

_MOST_ENUMERATED = 4096
_LEAST_STARTS = 8
_MOST_STARTS = 24  # four times as many where derivatives are cheap
_MOST_UNKNOWNS = 120
_MOST_FITTED = 40
_FEASIBLE = 1e-8
_LARGE = 1e12

Rows = Callable[[Numbers], Numbers]


class _Space:
    """The problem as one function of one vector: its objective to be minimised, then its constraints' excesses."""

    def __init__(self, program: Program, instance: Instance, radius: float) -> None:
        self.program, self.instance = program, instance
        self.positions: dict[Symbol, Numbers] = {}
        owners: list[Symbol] = []
        self._turns: dict[Symbol, tuple[Numbers, Numbers]] = {}  # of the imaginary parts: their positions and signs
        for variable in program.problem.variables:
            twins = mirrored(variable, instance)
            distinct, positions = np.unique(np.minimum(twins, np.arange(len(twins))), return_inverse=True)
            self.positions[variable] = len(owners) + positions
            owners += [variable] * len(distinct)
            if variable.kind.complex:
                signs = np.sign(twins - np.arange(len(twins))) if variable.symmetric else np.ones(len(twins))
                self._turns[variable] = len(owners) + positions, signs
                owners += [variable] * len(distinct)
        self.owners = owners
        self.lower, self.upper = np.clip(np.reshape([bounds(owner) for owner in owners], (-1, 2)), -radius, radius).T
        self.size = len(owners)
        kinds = [constraint.is_equation for constraint in program.conditions]
        self.equal = np.repeat([False, *kinds], [len(part) for part in self._parts(np.ones(self.size))])
        # Each row is measured in its size at a few points, and the objective in its variation among them.
        points = (np.cos(k * np.arange(1, self.size + 1)) + 1.5 for k in (1, 2, 3))
        probes = np.stack([np.concatenate(self._parts(point)) for point in points], axis=1)
        sizes = np.append(np.ptp(probes[0]), np.abs(probes[1:]).max(axis=1))
        self.units = np.where((sizes > 0) & np.isfinite(sizes), np.maximum(np.minimum(sizes, 1), sizes / 1e3), 1)
        # A local solver stalls on an equation that is there twice, as in a symmetric matrix.
        distinct = np.unique(np.round(np.abs(probes / self.units[:, None])[self.equal], 9), axis=0, return_index=True)[
            1
        ]
        self.distinct = np.isin(np.arange(len(self.equal)), np.flatnonzero(self.equal)[distinct])
        self.unequal = ~self.equal & (np.arange(len(self.equal)) > 0)

    def choices(self) -> dict[int, Sequence[float]]:
        """The values to try for each whole unknown."""
        ends = np.clip([self.lower, self.upper], -3, 3).astype(int).T.tolist()
        return {
            position: (-1, 1) if owner.kind.values == "sign" else range(low, high + 1)
            for position, (owner, (low, high)) in enumerate(zip(self.owners, ends, strict=True))
            if owner.kind.discrete
        }

    def start(self, rng: np.random.Generator) -> Numbers:
        start = rng.normal(size=self.size) * rng.choice((0.5, 1, 3, 10)) + rng.choice((0, 0.5))
        start = np.where(self.lower == 0, np.abs(start), np.where(self.upper == 0, -np.abs(start), start))
        return np.asarray(np.clip(start, self.lower, self.upper))

    def point(self, vector: Numbers) -> dict[Symbol, Numbers]:
        point = {variable: vector[positions] for variable, positions in self.positions.items()}
        return point | {
            own: point[own] + 1j * signs * vector[positions] for own, (positions, signs) in self._turns.items()
        }

    def rows(self, vector: Numbers) -> Numbers:
        rows = np.concatenate(self._parts(vector)) / self.units
        return np.where(np.isfinite(rows), np.clip(rows, -_LARGE, _LARGE), _LARGE)

    def infeasibility(self, rows: Numbers) -> float:
        return float(max(np.max(rows[self.unequal], initial=0), np.max(np.abs(rows[self.equal]), initial=0)))

    def _parts(self, vector: Numbers) -> list[Numbers]:
        problem, point = self.program.problem, self.point(vector)
        parts = [problem.sign * evaluate(problem.objective, self.instance, point)]
        return parts + [signed_excess(constraint, self.instance, point) for constraint in self.program.conditions]


class _Quadratic:
    """Rows that are quadratic, with their exact derivatives."""

    def __init__(self, rows: Rows, size: int) -> None:
        units = np.eye(size)
        self.constant = rows(np.zeros(size))
        ahead, behind = (np.stack([rows(sign * unit) for unit in units], axis=1) for sign in (1, -1))
        self.linear = (ahead - behind) / 2
        self.hessian = np.zeros((len(self.constant), size, size))
        for i, j in itertools.combinations_with_replacement(range(size), 2):
            both = rows(units[i] + units[j])
            self.hessian[:, i, j] = self.hessian[:, j, i] = both - ahead[:, i] - ahead[:, j] + self.constant
        self.noise = 1e-7 * (1 + np.abs(self.hessian).max())

    @staticmethod
    def fitted(rows: Rows, size: int, rng: np.random.Generator) -> _Quadratic | None:
        def along(line: Numbers) -> bool:
            values = np.array([rows(step * line) for step in (-3, -1, 1, 3)])
            cubic = values[3] - 3 * values[2] + 3 * values[1] - values[0]
            return bool(np.all(np.abs(cubic) <= 1e-10 * (1 + np.abs(values).max(axis=0))) & np.all(values < _LARGE))

        if size > _MOST_FITTED or not along(rng.normal(size=size)):
            return None
        model = _Quadratic(rows, size)
        tests = (scale * rng.normal(size=size) for scale in (0.3, 2, 30, 1000))
        return model if all(np.allclose(model.rows(x), rows(x), 1e-7, 1e-9 * (1 + x @ x)) for x in tests) else None

    def rows(self, vector: Numbers) -> Numbers:
        return np.asarray(self.constant + (self.linear + self.hessian @ vector / 2) @ vector)

    def jacobian(self, vector: Numbers) -> Numbers:
        return np.asarray(self.linear + self.hessian @ vector)

    def convex(self, free: Numbers, equal: Numbers) -> bool:
        """In the free unknowns, whatever the others are."""
        hessian = self.hessian[:, free][:, :, free]
        return bool(np.linalg.eigvalsh(hessian).min() > -self.noise and np.all(np.abs(hessian[equal]) < self.noise))

    def roots(self, equal: Numbers) -> dict[int, Sequence[float]]:
        """The values left to each unknown that has a quadratic equation to itself, such as x(1 - x) = 0."""
        found: dict[int, Sequence[float]] = {}
        for row in np.flatnonzero(equal):
            (used,) = np.nonzero(np.abs(self.linear[row]) + np.abs(self.hessian[row]).sum(axis=0) > self.noise)
            if len(used) == 1 and abs(square := self.hessian[row, used[0], used[0]] / 2) > self.noise:
                own = np.roots([square, self.linear[row, used[0]], self.constant[row]])
                found[int(used[0])] = np.unique(np.round(own.real, 12)).tolist()
        return found


def search(
    program: Program, instance: Instance, rng: np.random.Generator, radius: float, bound: float | None, local: bool
) -> Optimum:
    """Within `radius` of the origin. One that meets the `bound` ends early.

    Only an exhaustive search is `optimal`. Any other is made only if a `local` optimum is of use.
    """
    space, sign = _Space(program, instance, radius), program.problem.sign
    if space.size > _MOST_UNKNOWNS:
        return Optimum("unknown", reason=f"it is not convex, and has over {_MOST_UNKNOWNS} unknowns")
    choices = space.choices()
    exact = all(len(choice) == 2 for choice in choices.values())
    model = _Quadratic.fitted(space.rows, space.size, rng) if len(choices) < space.size else None
    choices = (model.roots(space.equal) if model else {}) | choices
    free = ~np.isin(np.arange(space.size), list(choices))
    convex = not free.any() or (model is not None and model.convex(free, space.equal))
    count, most = math.prod(map(len, choices.values())), 64 if free.any() else _MOST_ENUMERATED
    exact &= convex and count <= most
    if not (exact or local):
        return Optimum("unknown", reason="it is not convex, and cannot be searched exhaustively")
    drawn = ([rng.choice(choice) for choice in choices.values()] for _ in range(most))
    assignments = list(itertools.product(*choices.values()) if count <= most else drawn)
    starts = 1 if not free.any() else 2 if convex else max(2, _MOST_STARTS * (4 if model else 1) // len(assignments))

    level, winner, runs_off, unit = _LARGE, None, False, float(space.units[0])
    for tried, assignment in enumerate(assignments * starts, 1):
        vector = space.start(rng) if free.any() else np.zeros(space.size)
        vector[list(choices)] = assignment
        with under_way(f"local search {tried} of {len(assignments) * starts}".__str__):
            vector = _descended(space, model, vector, free) if free.any() else vector
        rows = space.rows(vector)
        if space.infeasibility(rows) <= _FEASIBLE and -_LARGE < rows[0] < level:
            level, winner = float(rows[0]), vector
        runs_off = winner is not None and np.max(np.abs(winner), initial=0) >= 0.99 * radius
        met = bound is not None and (level < sign * bound / unit or distance(sign * level, bound / unit) < 1e-6)
        if free.any() and not exact and tried >= _LEAST_STARTS and (met or runs_off):
            break
    if winner is None:
        if exact and not free.any():
            return Optimum("infeasible", sign * np.inf, method="enumeration")
        return Optimum("unknown", reason="it is not convex, and no feasible point was found")
    exact &= not runs_off
    method = "local search" if free.any() and not exact else "enumeration"
    error = 1e-6 * unit * bool(free.any())
    found = Optimum(
        "optimal" if exact else "local", sign * level * unit, space.point(winner), method=method, error=error
    )
    return program.optimum(instance.data, found)


def _descended(space: _Space, model: _Quadratic | None, start: Numbers, free: Numbers) -> Numbers:
    """A local minimiser over the free unknowns."""
    from scipy.optimize import minimize  # slow to import, and convex problems never need it

    known: dict[tuple[bool, bytes], Numbers] = {}

    def filled(moving: Numbers) -> Numbers:
        vector = start.copy()
        vector[free] = moving
        return vector

    def at(moving: Numbers, derivative: bool) -> Numbers:
        if (key := (derivative, moving.tobytes())) not in known:
            if model:
                known[key] = model.jacobian(filled(moving))[:, free] if derivative else model.rows(filled(moving))
            elif derivative:
                steps = np.diag(1e-7 * np.where(moving < space.upper[free], 1, -1) * (1 + np.abs(moving)))
                slopes = [(space.rows(filled(moving + step)) - at(moving, False)) / step.sum() for step in steps]
                known[key] = np.stack(slopes, axis=1)
            else:
                known[key] = space.rows(filled(moving))
        return known[key]

    constraints = [
        {"type": kind, "fun": lambda x, own=own: -at(x, False)[own], "jac": lambda x, own=own: -at(x, True)[own]}
        for kind, own in (("eq", space.distinct), ("ineq", space.unequal))
        if own.any()
    ]
    with np.errstate(all="ignore"):
        found = minimize(
            lambda x: at(x, False)[0],
            start[free],
            jac=lambda x: at(x, True)[0].copy(),
            bounds=list(zip(space.lower[free], space.upper[free], strict=True)),
            constraints=constraints,
            method="SLSQP",
            options={"ftol": 1e-11, "maxiter": 80},
        )
    return filled(np.clip(np.nan_to_num(found.x), space.lower[free], space.upper[free]))
