"""The formula for g, checked against direct minimisation of the Lagrangian."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from dualderive.check.concrete import StandIns
from dualderive.check.entries import blocks, bounds, magnitude
from dualderive.check.margins import concrete, margin
from dualderive.check.optima import best
from dualderive.check.programs import AGREEMENT, Data, Optimum, Point, Program, distance
from dualderive.check.report import Finding, figure
from dualderive.check.variants import invented, renamed, with_data
from dualderive.expr import Call, Symbol, Term
from dualderive.expr.kinds import Kind
from dualderive.functions import function_of
from dualderive.model import Derivation, Multiplier
from dualderive.model.conditions import Condition, is_strict
from dualderive.model.signs import orientation
from dualderive.numeric.evaluate import Numbers, value_of
from dualderive.numeric.violation import violation

_DIFFERENT = 2e-3
_CLOSE, _NEAR, _FAR = 5, 30, 1000  # radii
_PLAIN = 1e-6  # a condition that fails by this much does not fail by rounding


def _has_domain(term: Term) -> bool:
    """Only such a term is infinite for a better reason than overflow."""
    return any(isinstance(a, Call) and a.scale is None and function_of(a).domain(a) for a in term.factors)


class Lagrangian:
    def __init__(self, derivation: Derivation, stand_ins: StandIns) -> None:
        self.derivation, self.stand_ins, self.sign = derivation, stand_ins, derivation.primal.sign
        self.multipliers = derivation.multipliers
        self.held = {own.symbol: self._parameter(own) for own in self.multipliers}

    def _orientation(self, multiplier: Multiplier) -> int:
        if multiplier.position is None:
            return 1
        return orientation(
            self.derivation.primal.constraints[multiplier.position], self.sign, self.derivation.convention
        )

    def _parameter(self, multiplier: Multiplier) -> Symbol:
        signed = multiplier.constraint.is_inequality
        sign = ["nonnegative" if self._orientation(multiplier) > 0 else "nonpositive"] * signed
        return invented("parameter", multiplier.symbol.domain, Kind.of(*multiplier.symbol.kind.words, *sign))

    @cached_property
    def inner(self) -> Program:
        """The Lagrangian as an objective, with the multipliers as parameters."""
        problem = self.derivation.reformulated
        kept = tuple(constraint for constraint in problem.constraints if constraint.kept)
        inner = replace(problem, objective=self.derivation.lagrangian, written=None, constraints=kept)
        inner = replace(inner, given=(*problem.given, *self.held))
        return Program(renamed(self.stand_ins.problem(inner), self.held))

    @cached_property
    def formula(self) -> Program | None:
        """The greatest g is its optimum."""
        function = self.derivation.dual_function
        return Program(self.stand_ins.problem(function)) if function else None

    @cached_property
    def _over_auxiliaries(self) -> Program:
        assert self.formula is not None
        problem = renamed(self.formula.normal, self.held)
        return Program(replace(problem, constraints=tuple(c for c in problem.constraints if c.excess.unknown)))

    def check(self, data: Data, rng: np.random.Generator, near: Optimum) -> Finding:
        """At multipliers where the formula is finite, and at random ones, where it is often not."""
        if self.formula is None:
            return Finding("skipped", "the infimum is left standing")
        start = Optimum("optimal", near.value) if near.finite else Optimum("unknown")
        feasible = self.formula.random_point(data, rng, start) if self.formula.convex else None
        findings = [] if feasible is None else [self._compared(data, rng, feasible, feasible=True)]
        random = self.random_multipliers(data, rng)
        if self.multipliers or not findings:
            findings.append(self._compared(data, rng, random, feasible=False))
        zero = {symbol: 0 * flat for symbol, flat in random.items()}
        findings += filter(None, (self._misstated_domain(data, point) for point in (random, zero)))
        failed = [finding for finding in findings if finding.outcome == "failed"]
        passed = [finding.detail for finding in findings if finding.outcome == "passed"]
        return failed[0] if failed else Finding("passed", "; ".join(passed)) if passed else findings[0]

    @cached_property
    def _finite_where(self) -> list[Condition]:
        return concrete(self.derivation.finite_where, self.stand_ins)

    @cached_property
    def _as_written_where(self) -> list[Condition]:
        return concrete(self.derivation.as_written_where, self.stand_ins)

    def _misstated_domain(self, data: Data, point: Point) -> Finding | None:
        """The notes' conditions must hold just where the formula is finite. Poles lie at multipliers of 0."""
        if (formula := self.formula) is None or len(formula.problem.variables) > len(self.held):
            return None
        if self.stand_ins.abstract:  # a conjugate such as f* has a domain of its own
            return None
        instance = formula.instance(data)
        stated = [(margin(own, instance, point), is_strict(own)) for own in self._finite_where]
        closed = min((margin(own, instance, point) for own in formula.problem.constraints), default=0)
        finite = math.isfinite(value_of(formula.problem.objective.where(_has_domain), instance, point))
        if not all(margin(own, instance, point) > 0 for own in self._as_written_where):
            return None
        if all(room > 0 if strict else room >= 0 for room, strict in stated) and (closed < -_PLAIN or not finite):
            return Finding("failed", "the notes give a formula for g at multipliers where g is infinite")
        if any(room < -_PLAIN for room, _ in stated) and closed >= 0 and finite:
            return Finding("failed", "the notes call g infinite at multipliers where it is finite")
        return None

    def random_multipliers(self, data: Data, rng: np.random.Generator) -> dict[Symbol, Numbers]:
        """Inside their cones."""
        instance, point = self.inner.instance(data), {}
        for multiplier in self.multipliers:
            symbol, constraint = multiplier.symbol, multiplier.constraint
            flat = rng.uniform(0.2, 1.5, instance.count(symbol.domain))
            if symbol.kind.complex:
                flat = flat * np.exp(2j * np.pi * rng.random(flat.size))
            if constraint.is_equation:
                flat *= rng.choice((-1, 1), flat.size)
            elif constraint.cone:
                flat[instance.members(symbol.domain)[:, -1] == 1] += 4 * flat.size
            for block in blocks(symbol, instance) if symbol.symmetric or constraint.is_semidefinite else ():
                flat[block] = flat[block] @ flat[block].conj().T / len(block) + np.eye(len(block)) / 4
            point[symbol] = flat * self._orientation(multiplier)
        return point

    def from_prices(self, data: Data, prices: Sequence[Numbers | None]) -> dict[Symbol, Numbers] | None:
        """The multipliers that a solver found for the reformulated problem."""
        constraints, instance, point = self.derivation.reformulated.constraints, self.inner.instance(data), {}
        for multiplier in self.multipliers:
            same = (k for k, c in enumerate(constraints) if c is multiplier.constraint)
            position = next(same, constraints.index(multiplier.constraint))
            price = prices[position] if position < len(prices) else None
            if price is None or price.size != instance.count(multiplier.symbol.domain):
                return None
            point[multiplier.symbol] = price * self._orientation(multiplier)
        return point

    def minimised(self, data: Data, rng: np.random.Generator, point: Point, radius: float | None = None) -> Optimum:
        return best(self.inner, self._with(data, point), rng, radius)

    def _with(self, data: Data, point: Point) -> Data:
        values = {held: np.clip(point[symbol], *bounds(held)) for symbol, held in self.held.items()}
        return with_data(self.inner.problem, data, values).data

    def _stated(self, data: Data, point: Point, feasible: bool) -> float | None:
        """g by the formula; None if the point is too near the edge of its domain to tell."""
        assert self.formula is not None
        instance, minus_infinity = self.formula.instance(data), -self.sign * math.inf
        own = [c for c in self.formula.conditions if all(s in self.held for s in c.symbols if s.unknown)]
        worst = max((np.max(np.nan_to_num(violation(c, instance, point), nan=1), initial=0) for c in own), default=0)
        if worst > 1e-7:
            return minus_infinity if worst > 1e-2 and not feasible else None
        if len(self.formula.problem.variables) > len(self.held):
            value = self._over_auxiliaries.solved(self._with(data, point)).value
            return None if feasible and value == minus_infinity else value
        value = self.formula.value_at(data, point)
        return value if math.isfinite(value) or (value == minus_infinity and not feasible) else None

    def _compared(self, data: Data, rng: np.random.Generator, point: Point, feasible: bool) -> Finding:
        stated = self._stated(data, point, feasible)
        if stated is None:
            return Finding("unclear", "the multipliers are on the edge of the domain of g")

        def agrees(value: float | None) -> bool:
            return value is not None and distance(value, stated) <= 5 * AGREEMENT

        inner, held = self.inner, self._with(data, point)
        passed = Finding("passed", f"g = {figure(stated)}")
        # At the edge of the domain of g the Lagrangian is flat along a ray, and noise tilts it. A box stops that.
        # Such an optimum is slow to certify, and there is no need where the solver arrives at the formula's value.
        radii = (math.inf, _NEAR, _FAR, _CLOSE) if math.isfinite(stated) else (math.inf,)
        if inner.convex and any(agrees(inner.guessed(held, radius)) for radius in radii):
            return passed
        if agrees((direct := best(inner, held, rng)).value):
            return passed
        if agrees((near := best(inner, held, rng, _NEAR)).value) or agrees((far := best(inner, held, rng, _FAR)).value):
            return passed
        if near.value is None or far.value is None or not (near.finite and far.finite):
            return Finding("unclear", "a solver failed")
        falls = self.sign * (near.value - far.value) > 0 and distance(near.value, far.value) > _DIFFERENT
        if math.isinf(stated) and falls and magnitude(far.point) > 0.9 * _FAR:
            return passed
        beaten = self.sign * (stated - near.value) > 0 and math.isfinite(stated)
        settled = near.status == "optimal" and distance(near.value, far.value) < AGREEMENT
        inside = direct.status == "optimal" and magnitude(direct.point) < 100
        if distance(near.value, stated) > 5 * _DIFFERENT and (beaten or (settled and inside)):
            found = f"the Lagrangian {'reaches' if beaten else 'has the optimum'} {figure(near.value)}"
            return Finding("failed", f"the formula gives g = {figure(stated)} at multipliers where {found}")
        return Finding("unclear", f"the formula gives {figure(stated)}, and minimisation {figure(far.value)}")
