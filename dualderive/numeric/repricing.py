"""Solves a problem at one set of prices after another, with one compilation for each feasible set."""

from __future__ import annotations

import functools
from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace

import numpy as np

from dualderive.analysis import normalise
from dualderive.analysis.curvature import problem_flaws
from dualderive.analysis.occurrences import is_affine
from dualderive.expr import Entry, Family, Symbol, total
from dualderive.expr.linear import derivative
from dualderive.model import Problem
from dualderive.numeric.cancellation import without_noise
from dualderive.numeric.clock import Clock
from dualderive.numeric.evaluate import Numbers, value_of
from dualderive.numeric.instance import Instance
from dualderive.numeric.lowering import lowered
from dualderive.numeric.solve import Compiled, Solution, solve
from dualderive.numeric.solver.convex import Settings

_MOST_KEPT = 500  # compilations


class Repricer:
    """The parameters named in `prices` stand only in the objective. Unless that is linear, each solve is compiled."""

    def __init__(self, problem: Problem, instance: Instance, prices: Collection[str]) -> None:
        self._problem, self._instance, self._prices, self._normal = problem, instance, prices, normalise(problem)
        variables, objective = self._normal.variables, self._normal.objective
        columns = {own for own in variables if not (own.kind.complex or own.symmetric or own.kind.values == "sign")}
        unknowns = (atom for term in objective.terms for atom in term.factors if atom.unknown)
        linear = is_affine(objective) and all(isinstance(own, Entry) and own.symbol in columns for own in unknowns)
        self._linear = linear and objective.real and len(columns) == len(variables)
        self._linear &= not any(problem_flaws(self._normal))
        self._constant = objective.where(lambda term: not term.unknown)
        # CVXPY gives no column to a variable that stands nowhere.
        self._region = replace(self._normal, objective=total(v.domain.sum(v.entry) for v in variables), written=None)
        self._compiled: dict[Hashable, Compiled] = {}

    @functools.cached_property
    def _slopes(self) -> dict[Symbol, Family]:
        places = {variable: variable.domain.fresh() for variable in self._normal.variables}
        return {v: Family(at, derivative(self._normal.objective, v, at.entries)) for v, at in places.items()}

    @np.errstate(all="ignore")
    def solve(self, values: Mapping[Symbol, Numbers], time_limit: float | None) -> Solution:
        """On the instance with these values."""
        instance = self._instance.with_values(values)
        costs = {own: without_noise(slope, instance) for own, slope in self._slopes.items()} if self._linear else {}
        if not costs or not all(np.isfinite(own).all() for own in costs.values()):
            return solve(self._problem, instance, time_limit=time_limit)
        key = tuple(own.tobytes() for symbol, own in values.items() if symbol.name not in self._prices)
        compiled = self._compiled.get(key) or Compiled(self._region, lowered(self._region), instance)
        if len(self._compiled) < _MOST_KEPT:
            self._compiled[key] = compiled
        constant, settings = value_of(self._constant, instance), Settings(thorough=False, clock=Clock(time_limit))
        return compiled.solve(settings, lambda own: own.with_costs(compiled.by_column(costs), constant))
