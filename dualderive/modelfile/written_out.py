"""Solves a long linear program that is written out in numbers as a model file is solved, without loading CVXPY."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dualderive import lp
from dualderive.expr import Expr
from dualderive.lp.reading import Program
from dualderive.model.signs import Convention, lagrangian_sign
from dualderive.modelfile.matrix import Bounded, Entries, Matrix, between
from dualderive.modelfile.solving import by_highs
from dualderive.numeric.clock import Clock
from dualderive.numeric.instance import Instance
from dualderive.numeric.solution import Solution, by_name

# HiGHS's tolerances are absolute. Beyond these sizes the conic solvers, which choose their own units, do better.
_SMALLEST, _LARGEST = 1e-4, 1e6


def solve(
    instance: Instance, convention: Convention, names: Sequence[str | None], tolerance: float | None, clock: Clock
) -> Solution | None:
    """None unless it finds an optimum that passes the check, or runs out of time."""
    problem = instance.problem
    written = lp.written_out(problem)
    if not written or len(written.normal.constraints) != len(problem.constraints):
        return None
    matrix = _matrix(written.program)
    found = matrix and by_highs(matrix, "shadow-price", tolerance, clock)
    if not (matrix and found and found.status == "optimal"):
        return found or None

    def split(values: Iterable[float], owners: Iterable[Any]) -> list[Any]:
        rest = iter(values)
        return [np.fromiter(itertools.islice(rest, instance.count(own.domain)), float) for own in owners]

    point = dict(zip(problem.variables, split(found.variables.values(), problem.variables), strict=True))
    rates = zip(problem.constraints, split(found.multipliers.values(), problem.constraints), strict=True)
    prices = tuple(-lagrangian_sign(own, problem.sign, convention) * rate + 0.0 for own, rate in rates)
    signed = [own for own in problem.variables if own.kind.signs]
    costs = {
        own.name: instance.nested(
            own.domain, rate * (1 if convention == "shadow-price" else problem.sign * own.kind.signs[0]) + 0.0
        )
        for own, rate in zip(signed, split(found.reduced_costs.values(), signed), strict=True)
    }
    return replace(
        found,
        variables={own.name: instance.nested(own.domain, values) for own, values in point.items()},
        multipliers=by_name(problem.constraints, names, prices, instance),
        point=point,
        prices=prices,
        reduced_costs=costs,
    )


def _matrix(program: Program) -> Matrix | None:
    """None if a coefficient holds data, or is far from 1."""
    columns, rows = program.columns, program.rows
    parts = [
        [column.cost for column in columns],
        [row.bound for row in rows],
        [entry for row in rows for entry in row.entries.values()],
    ]
    numbers: list[Any] = [*itertools.chain(*parts), program.offset]
    if any(isinstance(own, Expr) or (own and not _SMALLEST <= abs(own) <= _LARGEST) for own in numbers):
        return None
    costs, bounds, values, (offset,) = (np.array(own, float) for own in (*parts, [program.offset]))
    places = np.repeat(np.arange(len(rows)), [len(row.entries) for row in rows])
    directions, signs = np.array([row.direction for row in rows]), np.array([column.sign for column in columns])
    lower, upper = np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)
    return Matrix(
        program.sign,
        costs,
        Entries(places, np.array([j for row in rows for j in row.entries], int), values),
        Bounded([f"r{i}" for i in range(len(rows))], *between(bounds, directions)),
        Bounded([f"x{j}" for j in range(len(columns))], lower, upper),
        offset,
    )
