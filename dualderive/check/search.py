"""The optimum of a nonconvex problem: by enumeration where that is possible, else the best of several local solves."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import minimize

from dualderive.analysis.curvature import is_discrete
from dualderive.check.entries import bounds, mirrored, signed_excess
from dualderive.check.programs import Optimum, Program
from dualderive.expr import Symbol
from dualderive.numeric.evaluate import Numbers, evaluate
from dualderive.numeric.instance import Instance

MOST_ENUMERATED = 4096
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
        for variable in program.problem.variables:
            twins = mirrored(variable, instance)
            distinct, positions = np.unique(np.minimum(twins, np.arange(len(twins))), return_inverse=True)
            self.positions[variable] = len(owners) + positions
            owners += [variable] * len(distinct)
        self.owners = owners
        self.lower, self.upper = np.clip(np.reshape([bounds(owner) for owner in owners], (-1, 2)), -radius, radius).T
        self.whole = np.array([is_discrete(owner) for owner in owners], bool)
        self.size = len(owners)
        kinds = [constraint.relation == "==" for constraint in program.conditions]
        self.equal = np.repeat([False, *kinds], [len(part) for part in self._parts(np.ones(self.size))])
        self.unequal = ~self.equal & (np.arange(len(self.equal)) > 0)

    def point(self, vector: Numbers) -> dict[Symbol, Numbers]:
        return {variable: vector[positions] for variable, positions in self.positions.items()}

    def rows(self, vector: Numbers) -> Numbers:
        rows = np.concatenate(self._parts(vector))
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

    def convex(self, equal: Numbers) -> bool:
        noise = 1e-7 * (1 + np.abs(self.hessian).max())
        return bool(np.linalg.eigvalsh(self.hessian).min() > -noise and np.all(np.abs(self.hessian[equal]) < noise))


def search(
    program: Program, instance: Instance, rng: np.random.Generator, radius: float = 1e4, starts: int = 24
) -> Optimum:
    """Within `radius` of the origin. Only an exhaustive search, or a problem found convex, is `optimal`."""
    space = _Space(program, instance, radius)
    if space.size > _MOST_UNKNOWNS:
        return Optimum("unknown", reason=f"it is not convex, and has over {_MOST_UNKNOWNS} unknowns")
    choices = [
        (-1, 1) if "sign" in owner.attributes else range(max(int(low), -3), min(int(high), 3) + 1)
        for owner, low, high, whole in zip(
            space.owners, space.lower.tolist(), space.upper.tolist(), space.whole, strict=True
        )
        if whole
    ]
    count = np.prod([float(len(choice)) for choice in choices])
    complete = count <= (MOST_ENUMERATED if space.whole.all() else 64)
    drawn = ([rng.choice(choice) for choice in choices] for _ in range(MOST_ENUMERATED if space.whole.all() else 64))
    assignments = itertools.product(*choices) if complete else drawn
    exact = complete and all(len(choice) == 2 for choice in choices)
    if space.whole.all():
        vectors = [np.array(assignment, float) for assignment in assignments]
    else:
        model = _Quadratic.fitted(space.rows, space.size, rng)
        convex = model is not None and model.convex(space.equal)
        exact, starts = exact and convex, 2 if convex else max(2, (starts * (2 if model else 1)) // int(min(count, 64)))
        vectors = [_descended(space, model, own, rng) for own in assignments for _ in range(starts)]
    rows = [space.rows(vector) for vector in vectors]
    feasible = [k for k, own in enumerate(rows) if space.infeasibility(own) <= _FEASIBLE and abs(own[0]) < _LARGE]
    sign = program.problem.sign
    if not feasible:
        if exact and space.whole.all():
            return Optimum("infeasible", sign * np.inf, method="enumeration")
        return Optimum("unknown", reason="it is not convex, and no feasible point was found")
    winner = min(feasible, key=lambda k: rows[k][0])
    exact = exact and np.max(np.abs(vectors[winner]), initial=0) < 0.99 * radius
    method = "enumeration" if space.whole.all() else "local search"
    value = sign * float(rows[winner][0])
    return Optimum("optimal" if exact else "local", value, space.point(vectors[winner]), method=method)


def _descended(
    space: _Space, model: _Quadratic | None, assignment: Sequence[float], rng: np.random.Generator
) -> Numbers:
    """A local minimiser from a random start, with the whole variables held."""
    start: Numbers = rng.normal(size=space.size) * rng.choice((0.5, 1, 3)) + rng.choice((0, 0.5))
    start = np.where(space.lower == 0, np.abs(start), np.where(space.upper == 0, -np.abs(start), start))
    start = np.clip(start, space.lower, space.upper)
    start[space.whole] = assignment
    free = ~space.whole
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
        for kind, own in (("eq", space.equal), ("ineq", space.unequal))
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
