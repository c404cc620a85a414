"""The best Lagrangian bound on one instance, by column generation over certified solves."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import field, replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from dualderive.errors import DualderiveError
from dualderive.expr import Constraint, Symbol, constant
from dualderive.functions.absolute import ABS
from dualderive.immutable import immutable
from dualderive.model import Problem
from dualderive.model.decomposition import Relaxation
from dualderive.numeric.clock import Clock, under_way
from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.instance import Instance
from dualderive.numeric.repricing import Repricer
from dualderive.numeric.runtime.loops import _columns
from dualderive.numeric.solution import Solution
from dualderive.numeric.solve import solve

_TOLERANCE = 1e-7
_MOST_ROUNDS = 300
MOST_SOLVES = 5000  # of subproblems and masters, when there is no time limit


@immutable
class Bound:
    """The dual function's `value` at the multipliers, which is infinite if there are none. If `best`, it is d*."""

    value: float
    best: bool
    prices: Mapping[Symbol, Numbers] = field(default_factory=dict)
    error: float = 0.0


def lagrangian_bound(found: Relaxation, instance: Instance, time_limit: float | None = None) -> Bound:
    clock, solves = Clock(time_limit and max(time_limit, 1e-9)), Counter[bool]()  # of masters, and of subproblems
    repricers: dict[int, Repricer] = {}

    def solved(part: Problem, data: Mapping[str, Any], radius: float | None = None) -> SimpleNamespace:
        if not clock.left or (solves.total() >= MOST_SOLVES and not clock.timed):
            return SimpleNamespace(status="limit")
        solves[is_master(part)] += 1
        values = {symbol: np.ravel(data[symbol.name]) for symbol in part.given if symbol.name in data}
        try:
            if is_master(part) or radius:
                stated, own = _boxed(part, radius) if radius else part, instance.with_values(values)
                solution = solve(stated, own, time_limit=clock.limit, thorough=is_master(part))
            else:
                if id(part) not in repricers:
                    repricers[id(part)] = Repricer(part, instance, [own.symbol.name for own in found.multipliers])
                solution = repricers[id(part)].solve(values, clock.limit)
        except DualderiveError:  # such as a point that rounding has put outside a function's domain
            return SimpleNamespace(status="failed")
        prices = dict(enumerate(solution.prices))
        if solution.status != "optimal" or (is_master(part) and any(own is None for own in prices.values())):
            return SimpleNamespace(status="failed" if solution.status == "optimal" else solution.status)
        variables = {symbol.name: own for symbol, own in solution.point.items()}
        return SimpleNamespace(status="optimal", value=solution.value, variables=variables, prices=prices)

    def is_master(part: Problem) -> bool:
        return part is found.master or part is found.elastic

    blocks = [
        SimpleNamespace(
            subproblem=own.subproblem.problem,
            indices=dict(
                zip((i.hint for i in own.value.domain.indices), instance.members(own.value.domain).T, strict=True)
            ),
            columns=(own.columns.pool.count.name, {name: copy.name for name, copy in own.columns.pool.copies.items()}),
            weights=own.columns.weights.name,
        )
        for own in found.blocks
        if own.columns
    ]
    priced = [
        (own.symbol.name, np.zeros(instance.count(own.symbol.domain)), own.orientation, own.constraint.is_inequality)
        for own in found.multipliers
    ]
    masters, sign = (found.master, found.elastic, found.penalty.name), found.primal.sign
    with under_way(lambda: f"column generation, {solves[True]} masters and {solves[False]} subproblems"):
        result = _columns(solved, masters, blocks, priced, {}, sign, _TOLERANCE, _MOST_ROUNDS)
    if result.status in ("infeasible", "unbounded"):
        return Bound(result.value, best=True)
    prices = {own.symbol: result.multipliers[own.symbol.name] for own in found.multipliers if result.multipliers}
    error = 1e-9 * result.size
    return Bound(0.0 if abs(result.bound) <= error else result.bound, result.status == "optimal", prices, error)


def with_bound(solution: Solution, found: Relaxation, instance: Instance, time_limit: float | None) -> Solution:
    """An optimum, with the Lagrangian bound beside it."""
    bound = lagrangian_bound(found, instance, time_limit)
    if not math.isfinite(bound.value):
        note = "No multipliers give a finite Lagrangian bound." if bound.best else "No Lagrangian bound was found."
        return replace(solution, notes=(*solution.notes, note))
    short = () if bound.best else ("Column generation stopped early, so a better Lagrangian bound may exist.",)
    prices = {symbol.name: instance.nested(symbol.domain, own) for symbol, own in bound.prices.items()}
    return replace(solution, lagrangian_bound=bound.value, lagrangian_multipliers=prices, notes=solution.notes + short)


def _boxed(problem: Problem, radius: float) -> Problem:
    box = (Constraint(own.domain, ABS(own.entry), "<=", constant(round(radius))) for own in problem.variables)
    return replace(problem, constraints=(*problem.constraints, *box))
