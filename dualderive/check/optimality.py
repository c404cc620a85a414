"""The KKT conditions, the recovered primal point and the gap terms, at the optima that solvers found.

A solver's point is good only to about the root of its tolerance, and a formula may magnify that without limit, as
log(x) and u/λ do near 0. So each residual is measured again at slightly shaken points, and it fails only if it is
far larger than what the shaking does to it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from dualderive.check.concrete import StandIns
from dualderive.check.entries import magnitude, normal_draw, symmetrised
from dualderive.check.margins import concrete, excess, margin
from dualderive.check.programs import Data, Optimum, Point, Program, attempt, distance
from dualderive.check.report import Finding, Outcome
from dualderive.check.variants import boxed, invented, with_data
from dualderive.errors import InputError
from dualderive.expr import Constraint, Expr, Family, Symbol
from dualderive.expr.complex import kind_for
from dualderive.model import Derivation, Problem
from dualderive.model.conditions import Condition
from dualderive.numeric.evaluate import Numbers, evaluate
from dualderive.numeric.instance import Instance

_SHAKE = 1e-4
_SMALL = 1e-3

Measure = Callable[[Point], Numbers]


# What holds by less than this may fail at the true optimum, and a formula that rests on it then says nothing.
_IDLE = 1e-4
_EXACT = 1e-7


class Conditions:
    def __init__(self, derivation: Derivation, stand_ins: StandIns, primal: Program) -> None:
        self.derivation, self.stand_ins, self.primal = derivation, stand_ins, primal
        optimality = derivation.optimality
        self.definitions = stand_ins.values(optimality.definitions)
        self.recovery = stand_ins.values(optimality.recovery)
        self.needs = {variable: concrete(own, stand_ins) for variable, own in optimality.recovery_conditions.items()}
        self.gap = [replace(family, body=stand_ins.expr(family.body)) for family in optimality.gap]

    @cached_property
    def kkt(self) -> list[tuple[str, Condition]]:
        """Those in which the two optima give every unknown a value."""
        listed = self.derivation.optimality.kkt.items()
        return [
            (kind, own) for kind, all_ in listed for own in concrete(filter(self._has_values, all_), self.stand_ins)
        ]

    def _has_values(self, condition: Condition) -> bool:
        return all(symbol in self._valued for symbol in condition.symbols if symbol.role == "variable")

    @cached_property
    def _valued(self) -> set[Symbol]:
        dual = self.derivation.dual
        return {*self.derivation.primal.variables, *(dual.variables if dual else ()), *self.definitions}

    def check(
        self, data: Data, rng: np.random.Generator, primal: Optimum, dual: Optimum, pair: tuple[Point, Point] | None
    ) -> Finding:
        """The optima have no gap. `pair` is some other feasible pair."""
        instance = self.primal.instance(data)
        point = self._joined(instance, primal.point, dual.point)
        if point is None or not (self.kkt or self.recovery or self.gap):
            return Finding("skipped", "the derivation states no conditions")
        outcomes = list(self._outcomes(data, rng, primal, point, pair))
        verbs: dict[Outcome, str] = {"failed": "fails", "unclear": "is too sensitive to noise to test"}
        for outcome, verb in verbs.items():
            if names := dict.fromkeys(name for name, own in outcomes if own == outcome):
                return Finding(outcome, f"{', '.join(names)} {verb} at the solvers' optimum")
        return Finding("passed", ", ".join(dict.fromkeys(name for name, _ in outcomes)))

    def _outcomes(
        self, data: Data, rng: np.random.Generator, primal: Optimum, point: Point, pair: tuple[Point, Point] | None
    ) -> Iterator[tuple[str, str]]:
        instance = self.primal.instance(data)
        tester = _Tester(instance, self.definitions, point, rng)
        for kind, condition in self.kkt:
            yield kind, tester.meets(condition)
        other = self._joined(instance, *pair) if pair else None
        # The dual's optimum beside another feasible point is the pair that a missing condition would let through.
        for mixed in (other, {**point, **pair[0]}) if pair and other is not None and self._is_whole else ():
            if self._passes_for_optimal(data, primal, _Tester(instance, self.definitions, mixed, rng)):
                yield "the sufficiency of the KKT conditions", "failed"
        for variable, formula in self.recovery.items():
            if variable in point and all(
                margin(own, instance, tester.point) > _IDLE for own in self.needs.get(variable, ())
            ):
                error = Family(variable.domain, formula - variable.entry)
                outcome = tester.judge(lambda at, error=error: evaluate(error, instance, at), True)  # type: ignore[misc]
                if outcome == "failed":
                    outcome = self._also_optimal(
                        data, primal, variable, evaluate(Family(variable.domain, formula), instance, tester.point)
                    )
                yield f"the recovery of {variable.name}", outcome
        if self.gap:
            yield "the split of the gap", self._gap(data, tester)
            if other is not None:
                yield "the split of the gap", self._gap(data, _Tester(instance, self.definitions, other, rng))

    @cached_property
    def _is_whole(self) -> bool:
        """Whether the conditions that can be tested are all of a system that is called sufficient."""
        optimality = self.derivation.optimality
        testable = all(self._has_values(own) for all_ in optimality.kkt.values() for own in all_)
        return optimality.sufficient and testable and not optimality.unstated

    def _passes_for_optimal(self, data: Data, primal: Optimum, tester: _Tester) -> bool:
        """Whether a point that is plainly not optimal meets every condition."""
        instance, point = self.primal.instance(data), tester.point
        if primal.value is None or not distance(self.primal.value_at(data, point), primal.value) > 10 * _SMALL:
            return False
        try:
            return all(margin(condition, instance, point) >= -_EXACT for _, condition in self.kkt)
        except InputError:
            return False

    def _gap(self, data: Data, tester: _Tester) -> str:
        assert self.derivation.dual is not None
        instance = self.primal.instance(data)
        whole = self.primal.problem.sign * (self.primal.normal.objective - self._dual_objective)

        def errors(at: Point) -> Numbers:
            terms = np.concatenate([evaluate(family, instance, at) for family in self.gap])
            rest = evaluate(whole, instance, at) - terms.sum()
            return np.concatenate([-terms, rest, -rest])

        return tester.judge(errors, False)

    @cached_property
    def _dual_objective(self) -> Expr:
        assert self.derivation.dual is not None
        return self.stand_ins.expr(self.derivation.dual.objective)

    def _joined(self, instance: Instance, primal: Point, dual: Point) -> Point | None:
        """One point in the derivation's own symbols: the dual that was solved was read back, and has others."""
        by_name = {symbol.name: flat for symbol, flat in dual.items()}
        own = self.derivation.dual.variables if self.derivation.dual else ()
        if any(s.name not in by_name or by_name[s.name].size != instance.count(s.domain) for s in own):
            return None
        return {**primal, **{symbol: by_name[symbol.name] for symbol in own}}

    @cached_property
    def _boxed(self) -> tuple[Problem, dict[Symbol, Symbol], dict[Symbol, Symbol]]:
        normal = self.primal.normal
        middles = {own: invented("parameter", own.domain, kind_for([own.entry])) for own in normal.variables}
        rooms = {own: invented("parameter", own.domain) for own in normal.variables}
        return boxed(normal, middles, rooms), middles, rooms

    def _also_optimal(self, data: Data, primal: Optimum, variable: Symbol, recovered: Numbers) -> str:
        """Where the optimum is not unique, a formula may give another one than the solver's."""
        if not self.primal.convex or primal.value is None or not np.isfinite(recovered).all():
            return "unclear"
        reach, (problem, middles, rooms) = 10 + 10 * magnitude(primal.point), self._boxed
        box = {middles[own]: flat for own, flat in primal.point.items()}
        box |= {rooms[own]: np.full(flat.size, reach) for own, flat in primal.point.items()}
        box |= {middles[variable]: recovered, rooms[variable]: _SMALL * (1 + np.abs(recovered))}
        solution = attempt(problem, with_data(problem, data, box))
        if solution.value is None:
            return "failed" if solution.status == "infeasible" else "unclear"
        return "passed" if distance(solution.value, primal.value) < _SMALL / 10 else "failed"


class _Tester:
    def __init__(
        self, instance: Instance, definitions: Mapping[Symbol, Expr], point: Point, rng: np.random.Generator
    ) -> None:
        self.instance, self.definitions, self.rng, self.given = instance, definitions, rng, point
        self.point = self._completed(point)
        self.scale = 1 + magnitude(point)

    @cached_property
    def shaken(self) -> list[Point]:
        found = []
        for _ in range(3):
            noise = {
                s: normal_draw(s, flat.size, self.rng) * _SHAKE * (1 + np.abs(flat)) for s, flat in self.given.items()
            }
            noise = {s: symmetrised(s, flat, self.instance) for s, flat in noise.items()}
            found += [
                self._completed({s: flat + side * noise[s] for s, flat in self.given.items()}) for side in (-1, 1)
            ]
        return found

    def _completed(self, point: Point) -> Point:
        whole = dict(point)
        for symbol, definition in self.definitions.items():
            try:
                whole[symbol] = evaluate(Family(symbol.domain, definition), self.instance, whole)
            except InputError:
                whole[symbol] = np.full(self.instance.count(symbol.domain), np.nan)
        return whole

    def meets(self, condition: Condition) -> str:
        equation = isinstance(condition, Constraint) and condition.is_equation
        return self.judge(lambda at: excess(condition, self.instance, at), equation)

    def judge(self, measure: Measure, both_sides: bool) -> str:
        """Whether what is measured is at most 0, or with `both_sides` is 0."""
        try:
            residual = measure(self.point)
            size = np.abs(residual) if both_sides else residual
            if np.all(small := size <= _SMALL * self.scale):
                return "passed"
            with np.errstate(invalid="ignore"):
                movement = np.max([np.abs(measure(point) - residual) for point in self.shaken], axis=0)
                beyond = ~small & (size > 10 * _SMALL * self.scale + 30 * movement)
                explained = small | (np.isfinite(size) & (size <= 3 * movement) & (movement < 0.1 * self.scale))
        except InputError:  # the inverse of a matrix that is singular at this point
            return "unclear"
        return "failed" if beyond.any() else "passed" if explained.all() else "unclear"
