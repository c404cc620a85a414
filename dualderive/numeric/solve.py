"""Solves one instance of a problem."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dualderive.analysis.recasting import recast
from dualderive.expr import Symbol
from dualderive.model import Convention, Problem
from dualderive.model.recasting import Recasting
from dualderive.model.signs import orientation
from dualderive.numeric.canonical import Canonical
from dualderive.numeric.clock import Clock
from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.instance import Instance
from dualderive.numeric.lowering import Lowering, lowered
from dualderive.numeric.observed import with_observed_facts
from dualderive.numeric.recast import solved_as_recast
from dualderive.numeric.solution import Solution, by_name
from dualderive.numeric.solver.convex import ACCURATE, Settings
from dualderive.numeric.solver.program import Answer, Program
from dualderive.numeric.statements import NotConvex, convex_form
from dualderive.numeric.tables.legends import Legends
from dualderive.numeric.violation import nearest_allowed
from dualderive.render.plain import plain

__all__ = ["Compiled", "Solution", "solve"]


def solve(
    problem: Problem,
    data: Mapping[str, Any] | Instance,
    *,
    convention: Convention = "standard",
    names: Sequence[str | None] | None = None,
    tolerance: float | None = None,
    solver: str | None = None,
    time_limit: float | None = None,
    thorough: bool = False,
) -> Solution:
    """The optimum of a problem that is convex with this data, apart from integer variables. Others raise `Unfinished`.

    `names` has a multiplier's name for each constraint, for those that the problem leaves unnamed. `tolerance` is the
    relative error to aim for, and `solver` (CLARABEL or SCS) rules out the others. A `thorough` solve also polishes a
    point that is good enough, estimates each entry's error, and finds out whether the multipliers exist and are unique.
    The lowering is kept with the problem, so another instance costs only its solve.
    """
    instance = data if isinstance(data, Instance) else Instance(problem, data)
    with np.errstate(all="ignore"):
        try:
            lowering = lowered(problem)
        except NotConvex:
            found = _in_disguise(problem, instance)
            if isinstance(found, Recasting):
                again = functools.partial(
                    solve,
                    data=instance,
                    convention=convention,
                    tolerance=tolerance,
                    solver=solver,
                    time_limit=time_limit,
                    thorough=thorough,
                )
                return solved_as_recast(found, instance, names, again)
            lowering = found
        compiled = Compiled(problem, lowering, instance, convention, names)
        return compiled.solve(Settings(tolerance or ACCURATE, solver, thorough, Clock(time_limit)))


def _in_disguise(problem: Problem, instance: Instance) -> Recasting | Lowering:
    """By the declarations if they are enough, as `derive` has it, or else by what the data shows."""
    if recasting := recast(problem):
        return recasting
    try:
        return Lowering(convex_form(observed := with_observed_facts(problem, instance)))
    except NotConvex:
        if recasting := recast(observed):
            return recasting
        raise


class Compiled:
    """One instance as a conic program, whose points it reads as the problem's variables and multipliers."""

    def __init__(
        self,
        problem: Problem,
        lowering: Lowering,
        instance: Instance,
        convention: Convention = "standard",
        names: Sequence[str | None] | None = None,
    ) -> None:
        self._problem, self._instance, self._convention = problem, instance, convention
        self._names = names or [None] * len(problem.constraints)
        self._kept = [own.kept for own in lowering.prepared.constraints]
        self._data_holds = lowering.data_conditions.hold(instance)
        if self._data_holds:
            self._model = lowering.build(instance)
            self.canonical = Canonical(self._model.problem, self._model.variables.values())
            lowering.cancellation.mend(self.canonical, self._model, instance)

    def solve(self, settings: Settings, variant: Callable[[Canonical], Program] | None = None) -> Solution:
        """A `variant` gives a program to solve in its place, with another objective or more inequalities."""
        if not self._data_holds:
            return Solution("infeasible", reason="a constraint without variables is false")
        answer = self.canonical.solve(variant(self.canonical) if variant else self.canonical.program, settings)
        if answer.status != "optimal":
            ray, conflict = self._ray(answer), tuple(self._conflict(answer))
            return Solution(answer.status, solver=answer.solver, reason=answer.reason, ray=ray, conflict=conflict)
        return self._solution(answer, settings.thorough)

    def by_column(self, point: Mapping[Symbol, Numbers]) -> Numbers:
        """Of variables that have a column for each entry. The other columns are 0."""
        values = np.zeros(self.canonical.width)
        for symbol, own in point.items():
            values[self._columns[symbol]] = own
        return values

    @functools.cached_property
    def _columns(self) -> dict[Symbol, Numbers]:
        self.canonical.store_positions()
        columns = {symbol: own.astype(int) - 1 for symbol, own in self._model.point().items()}
        assert all(own.min(initial=0) >= 0 for own in columns.values())
        return columns

    def _read(self, x: Numbers | None, z: Numbers | None) -> tuple[dict[Symbol, Numbers], list[Numbers | None]]:
        self.canonical.store(x, z)
        if z is None:
            return self._model.point(), [None] * len(self._problem.constraints)
        weights = zip(self._weights(), self._kept, strict=False)
        return self._model.point(), [None if kept else own for own, kept in weights]

    def _weights(self) -> list[Numbers]:
        """The multipliers last stored, of kept constraints too, in the convention's signs."""
        standard, weights = self._model.prices(), []
        for position, own in enumerate(self._problem.constraints):
            price = standard[position] if position in standard else np.zeros(self._instance.count(own.domain))
            weights.append(orientation(own, self._problem.sign, self._convention) * price + 0.0)
        return weights

    def _variables(self, point: Mapping[Symbol, Numbers]) -> dict[str, Any]:
        return {symbol.name: self._instance.nested(symbol.domain, values) for symbol, values in point.items()}

    def _multipliers(self, prices: Sequence[Numbers | None]) -> dict[str, Any]:
        return by_name(self._problem.constraints, self._names, prices, self._instance)

    def _ray(self, answer: Answer) -> dict[str, Any]:
        """Scaled so that its largest entry is 1."""
        if answer.status == "infeasible" and answer.z is not None:
            self.canonical.store(None, answer.z)
            weights = self._weights()
            largest = max((np.abs(own).max(initial=0) for own in weights), default=0)
            # The multiplier of u == 0 is none of u² <= 0.
            rows = zip(self._problem.constraints, self._kept, weights, strict=False)
            if largest and not any(kept and not own.kept and weight.any() for own, kept, weight in rows):
                return self._multipliers([own / largest for own in weights])
        if answer.status == "unbounded" and answer.x is not None:
            origin = self._read(None, None)[0]
            moves = {s: own - origin[s] for s, own in self._read(answer.x / np.abs(answer.x).max(), None)[0].items()}
            if largest := max((np.abs(own).max(initial=0) for own in moves.values()), default=0):
                return self._variables({symbol: own / largest + 0.0 for symbol, own in moves.items()})
        return {}

    def _conflict(self, answer: Answer) -> Iterator[dict[str, Any]]:
        if answer.conflict is None:
            return
        self.canonical.store(None, answer.conflict.astype(float))
        legends = Legends(self._instance)
        for position, (own, weight) in enumerate(zip(self._problem.constraints, self._weights(), strict=True)):
            if weight.any():
                depth = len((own.domain if own.entrywise else own.domain.outer).indices)
                places = itertools.compress(legends.of(own.domain).places, weight)
                yield {
                    "name": self._names[position] or own.name or f"constraint {position + 1}",
                    "text": own.written and plain(own.written),
                    "line": own.span and own.span.line,
                    "at": [list(place) for place in dict.fromkeys(place[:depth] for place in places) if place],
                }

    def _solution(self, answer: Answer, thorough: bool) -> Solution:
        point, prices = self._read(answer.x, answer.z)
        point = {symbol: nearest_allowed(symbol, values) + 0.0 for symbol, values in point.items()}
        solution = Solution(
            "optimal",
            answer.value,
            self._variables(point),
            self._multipliers(prices),
            point,
            tuple(prices),
            answer.solver,
            error=answer.value_error,
            columns=answer.x,
            notes=(*answer.notes, *self._if_not_unique(answer), *self._if_pinned(answer)),
        )
        if not thorough:
            return solution
        costs = self._reduced_costs(answer.z)
        return replace(
            solution, reduced_costs=self._variables(costs), errors=self._errors(answer, point, prices, costs)
        )

    def _reduced_costs(self, z: Numbers | None) -> dict[Symbol, Numbers]:
        """Each has the sign that the multiplier of `x >= 0` or `x <= 0` would have."""
        signed = [
            own for own in self._problem.variables if len(own.kind.signs) == 1 and own.kind.structure == "general"
        ]
        if z is None or not signed or any(own.kind.discrete for own in self._problem.variables):
            return {}
        costs, shadow = self._read(self.canonical.reduced_costs(z), None)[0], self._convention == "shadow-price"
        return {own: costs[own] * (self._problem.sign if shadow else own.kind.signs[0]) + 0.0 for own in signed}

    def _if_not_unique(self, answer: Answer) -> list[str]:
        if answer.other_z is None or answer.z is None:
            return []
        changes = self._read(None, answer.other_z - answer.z)[1]
        # The real matrix that stands for a Hermitian one has each entry twice, and the two can trade multipliers.
        doubled = [own.is_semidefinite and own.excess.complex for own in self._problem.constraints]
        changes = [None if twice or own is None else own for own, twice in zip(changes, doubled, strict=True)]
        names = list(self._multipliers([own if own is not None and own.any() else None for own in changes]))
        listed = ", ".join(names[:8]) + (f" and {len(names) - 8} more" if names[8:] else "")
        note = f"The multipliers are not unique ({listed}). These are one choice, and need not be rates of change."
        return [note] if names else []

    def _if_pinned(self, answer: Answer) -> list[str]:
        """u² <= 0 is solved as u == 0."""
        pairs = zip(self._problem.constraints, self._kept, strict=False)
        lost = [np.zeros(self._instance.count(own.domain)) if kept and not own.kept else None for own, kept in pairs]
        names = ", ".join(self._multipliers([own if own is not None and own.size else None for own in lost]))
        note = f"Where no point meets a constraint strictly, its multiplier need not exist, and is not shown ({names})."
        return [note] if names and answer.z is not None else []

    def _errors(
        self,
        answer: Answer,
        point: Mapping[Symbol, Numbers],
        prices: Sequence[Numbers | None],
        costs: Mapping[Symbol, Numbers],
    ) -> dict[str, Any]:
        if answer.units is None or not (answer.error or answer.earlier):
            return {}
        earlier, units = (
            self._read(own.x, None if answer.z is None else own.z) if own else (point, prices)
            for own in (answer.earlier, answer.units)
        )

        def estimate(values: Numbers, before: Any, unit: Any) -> Numbers:
            scale = np.maximum(np.abs(unit), np.abs(values))
            errors = 2 * np.abs(values - before) + answer.error * scale
            # Something may be called 0 only if it is small for its kind.
            return np.where(errors <= np.maximum(0.1 * np.abs(values), 1e-2 * scale.max(initial=0)), errors, np.inf)

        variables = {s: estimate(own, earlier[0][s], units[0][s]) for s, own in point.items()}
        variables = {s: np.zeros(len(own)) if s.integral else own for s, own in variables.items()}
        multipliers = [
            None if own is None else estimate(own, earlier[1][k], units[1][k]) for k, own in enumerate(prices)
        ]
        before, unit = (
            self._reduced_costs(own.z) if own and costs else costs for own in (answer.earlier, answer.units)
        )
        return {
            "variables": self._variables(variables),
            "reduced_costs": self._variables({s: estimate(own, before[s], unit[s]) for s, own in costs.items()}),
            "multipliers": self._multipliers(multipliers),
        }
