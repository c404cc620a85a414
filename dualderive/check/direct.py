"""A problem with problems inside it, at one point of its own variables: each inner problem is solved as it stands."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from dualderive.check.optima import best
from dualderive.check.programs import Data, Optimum, Point, Program
from dualderive.check.variants import invented, renamed
from dualderive.expr import Array, Constraint, Domain, Expr, Family, Kind, Symbol, declared_domain
from dualderive.expr.complex import imaginary_part, real_part
from dualderive.expr.linear import inline_grouped
from dualderive.functions.calculus.sets import largest_eigenvalue
from dualderive.model import Nesting, Problem
from dualderive.numeric.clock import under_way
from dualderive.numeric.evaluate import Numbers, evaluate, value_of
from dualderive.numeric.instance import Instance
from dualderive.numeric.violation import violation

# A level without the inner problems that hold its own variables, for the members of a family.
Flatten: TypeAlias = Callable[[Problem, Domain], Problem]


class Unsettled(Exception):
    """With the reason why an instance shows nothing."""


class _Members:
    """One inner problem, with parameters for the outer unknowns and for its family's indices."""

    def __init__(self, problem: Problem, family: Domain, stated: Problem, values: set[Symbol]) -> None:
        self.family = family
        self._indices = [invented("parameter", kind=Kind(values="integer")) for _ in family.indices]
        at = {index: symbol.entry for index, symbol in zip(family.indices, self._indices, strict=True)}
        member = problem.map(
            lambda expr: inline_grouped(expr, lambda symbol: symbol not in stated.abbreviations or symbol.unknown)
        )
        member = member.spread(Domain(), at)
        held = member.mentioned
        outer = (s for s in held if (s.role == "variable" or s in values) and s not in member.variables)
        self.outer = {
            symbol: invented("parameter", symbol.domain, replace(symbol.kind, strict=False)) for symbol in outer
        }
        given = (*stated.given, *self._indices, *self.outer)
        whole = replace(member, given=given, abbreviations=stated.abbreviations, assumptions=stated.assumptions)
        self._program = Program(renamed(whole, self.outer))

    def optima(self, instance: Instance, point: Point, rng: np.random.Generator, local: bool) -> Iterator[Optimum]:
        if not all(np.isfinite(point[symbol]).all() for symbol in self.outer):
            raise Unsettled("an inner problem has no optimum")
        data = {**instance.data, **{own.name: instance.nested(s.domain, point[s]) for s, own in self.outer.items()}}
        for number, place in enumerate(places := instance.members(self.family).tolist(), 1):
            member = {symbol.name: k for symbol, k in zip(self._indices, place, strict=True)}
            with under_way(f"inner problem {number} of {len(places)}".__str__):
                found = best(self._program, data | member, rng, local=local)
            if found.value is None:
                raise Unsettled(f"an inner problem was not solved: {found.reason}")
            yield found


class Direct:
    def __init__(self, stated: Problem, flatten: Flatten) -> None:
        self.stated, self._flatten, self.nesting = stated, flatten, stated.nesting or Nesting()
        self._inner = {own.value: own.problem for own in self.nesting.everywhere()}
        self._members: dict[object, _Members] = {}
        follower = self.nesting.follower
        self.variables = (*stated.variables, *(follower.variables if follower else ()), *self.nesting.prices.values())

    def is_certain(self, constraint: Constraint) -> bool:
        """Whether it holds nothing but the outer variables."""
        held = inline_grouped(constraint.excess).symbols
        return held.isdisjoint(self._inner) and held.isdisjoint(self.nesting.uncertain)

    def followed(self, instance: Instance, point: Point, rng: np.random.Generator) -> Point | None:
        """The leader's point with an optimum of the follower's, and its multipliers."""
        assert self.nesting.follower is not None
        found, own = Visit(self, instance, point, rng).followed(), self.nesting.follower.variables
        prices = {price: found.prices[k] if found.prices else None for k, price in self.nesting.prices.items()}
        if found.status != "optimal" or any(price is None for price in prices.values()):
            return None
        return {**point, **dict(zip(own, found.point.values(), strict=False)), **prices}  # type: ignore[dict-item]

    def as_data(self, values: Sequence[Symbol], instance: Instance) -> Data:
        """Of inner problems that hold no outer unknown."""
        visit = Visit(self, instance, {}, np.random.default_rng(0))
        found = {own.name: visit.worst(Family(own.domain, own.entry), 1) for own in values}
        if not visit.exact or not all(np.isfinite(flat).all() for flat in found.values()):
            raise Unsettled("an inner problem has no optimum that a solver can certify")
        return {own.name: instance.nested(own.domain, found[own.name]) for own in values}

    def members(self, key: object, problem: Callable[[], Problem], family: Domain) -> _Members:
        if key not in self._members:
            self._members[key] = _Members(self._flatten(problem(), family), family, self.stated, set(self._inner))
        return self._members[key]

    def holds_uncertainty(self, expr: Expr) -> bool:
        held = inline_grouped(expr).symbols
        inside = (self._inner[value] for value in held if value in self._inner)
        sides = (side for own in inside for side in own.formulas)
        return not held.isdisjoint(self.nesting.uncertain) or any(map(self.holds_uncertainty, sides))

    def inner(self, value: Symbol) -> Problem | None:
        return self._inner.get(value)


class Visit:
    """One point, with the follower's variables too. Inner problems are solved as their values are needed.

    One that takes a local search is `Unsettled` unless `local`. After such a search the visit is not `exact`: the truth
    may be worse.
    """

    def __init__(
        self, direct: Direct, instance: Instance, point: Point, rng: np.random.Generator, local: bool = True
    ) -> None:
        self._direct, self._instance, self._point, self._rng = direct, instance, dict(point), rng
        self._local, self.exact = local, True

    def value(self) -> float:
        stated = self._direct.stated
        return float(self.worst(Family(Domain(), stated.objective), stated.sign)[0].real)

    def excesses(self) -> Iterator[float]:
        """By how much it breaks each constraint, relative to its size, and misses the follower's optimum."""
        declared = (own for variable in self._direct.variables for own in declared_domain(variable))
        yield from map(self._excess, (*self._direct.stated.constraints, *declared))
        if follower := self._direct.nesting.follower:
            optimum, reached = self.followed(), float(self.worst(Family(Domain(), follower.objective), 1)[0].real)
            yield from map(self._excess, follower.constraints)
            yield follower.sign * (reached - (optimum.value or 0)) / (1 + abs(reached))

    def _solved(self, members: _Members) -> list[Optimum]:
        self._know(*members.outer)
        optima = list(members.optima(self._instance, self._point, self._rng, self._local))
        self.exact &= all(own.status != "local" for own in optima)
        return optima

    def _know(self, *symbols: Symbol) -> None:
        for value in (symbol for symbol in symbols if symbol not in self._point):
            if (problem := self._direct.inner(value)) is not None:
                members = self._direct.members(value, lambda: problem, value.domain)
                optima = self._solved(members)
                if any(own.status == "infeasible" for own in optima) and not _depends_on_the_point(problem):
                    raise Unsettled(f"the inner problem {value.name} has no feasible point")
                self._point[value] = np.array([own.value for own in optima], float)

    def followed(self) -> Optimum:
        follower = self._direct.nesting.follower
        assert follower is not None
        return self._solved(self._direct.members("follower", lambda: follower, Domain()))[0]

    def worst(self, family: Family, side: int) -> Numbers:
        """Each entry at its greatest over the whole uncertainty set for the side +1, and at its least for -1."""
        if not self._direct.holds_uncertainty(family.body):
            self._know(*inline_grouped(family.body).symbols)
            return evaluate(Family(family.domain, inline_grouped(family.body)), self._instance, self._point, 1e-7)
        nesting = self._direct.nesting
        posed = Problem("maximize" if side > 0 else "minimize", family.body, nesting.uncertain, nesting.uncertainty_set)
        optima = self._solved(self._direct.members((family, side), lambda: posed, family.domain.with_rank(0)))
        if any(own.status == "infeasible" for own in optima):
            raise Unsettled("the uncertainty set is empty")
        return np.array([own.value for own in optima], float)

    def _excess(self, constraint: Constraint) -> float:
        domain, body = constraint.domain, constraint.excess
        if not self._direct.holds_uncertainty(body):
            self._know(*inline_grouped(body).symbols)
            values = violation(constraint.map(inline_grouped), self._instance, self._point, 1e-7)
        elif constraint.entrywise:
            sides = (1, -1) if constraint.is_equation else (1,)
            plain = inline_grouped(body)
            parts = (real_part(plain), imaginary_part(plain)) if imaginary_part(plain) else (body,)
            values = np.concatenate([side * self.worst(Family(domain, own), side) for own in parts for side in sides])
        else:
            values = self.worst(Family(domain.outer, largest_eigenvalue(Array.of(body, domain.inner))), 1)
        constant = inline_grouped(body).where(lambda term: not term.unknown and term.symbols.isdisjoint(self._point))
        constant = constant.where(lambda term: not any(map(self._direct.inner, term.symbols)))
        size = 1 + math.sqrt(abs(value_of(domain.sum(constant.conj() * constant), self._instance)))
        return float(np.max(np.nan_to_num(values, nan=math.inf, posinf=math.inf), initial=-math.inf)) / size


def _depends_on_the_point(problem: Problem) -> bool:
    held = (symbol for own in problem.constraints for symbol in inline_grouped(own.excess).symbols)
    return any(symbol.role == "variable" and symbol not in problem.variables for symbol in held)
