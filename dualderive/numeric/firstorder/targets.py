"""The problem that Frank-Wolfe runs on, the derived dual or the problem itself, and what a point of it proves."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from dualderive.analysis import normalise
from dualderive.expr import Family, Symbol
from dualderive.model import Derivation, Problem
from dualderive.numeric.evaluate import Numbers, evaluate, value_of
from dualderive.numeric.firstorder.affine import Space
from dualderive.numeric.firstorder.feasible import Feasible
from dualderive.numeric.firstorder.polyhedron import Polyhedron
from dualderive.numeric.firstorder.product import Product
from dualderive.numeric.firstorder.refusal import Unsuited, names, require_plain
from dualderive.numeric.firstorder.run import EDGE, Certificate
from dualderive.numeric.firstorder.ties import tie_of
from dualderive.numeric.firstorder.trees import Trees
from dualderive.numeric.instance import Instance


class OnTheDual:
    """The dual's point gives the primal's, and each objective is evaluated as its problem states it."""

    def __init__(self, derivation: Derivation, instance: Instance) -> None:
        if derivation.dual is None:
            raise Unsuited("there is none in closed form")
        if not derivation.convex:
            raise Unsuited("the problem is not proved convex, so it may leave a gap")
        self.problem, self._derivation, self._instance = derivation.dual, derivation, instance
        require_plain(derivation.primal.variables)
        self._trees = trees = Trees(derivation, instance)
        self._region = region = Feasible(trees).region
        self._lost = Space((own for own in trees.slacks.free if own not in derivation.optimality.recovery), instance)
        try:
            ties = [tie_of(own, derivation, region, trees.space.spans[own]) for own in self._lost.variables]
        except Unsuited:
            Product(self.problem, instance)  # whose own objection says more
            raise
        untied = tuple(own for own in self.problem.constraints if own.label not in self._lost.variables)
        self.product = Product(replace(self.problem, constraints=untied), instance, ties)
        self._dual = Space(self.problem.variables, instance)
        self._sides = Polyhedron(normalise(self.problem).constraints, self._dual) if ties else None
        if self._sides and self._sides.curved:
            raise Unsuited(f"the constraint that comes from {names(self._lost.variables)} is not linear")

    def certificate(self, variables: Numbers, gap: float, multipliers: Numbers) -> Certificate:
        instance, recovery, space = self._instance, self._derivation.optimality.recovery, self._trees.space
        dual_point, free = self._dual.point(variables), self._lost.point(multipliers)
        for own in set(space.variables) - free.keys():
            free[own] = evaluate(Family(own.domain, recovery[own]), instance, dual_point, EDGE)
        point = self._trees.slacks.completed(space.point(self._region.projected(space.vector(free))))
        value = value_of(self._derivation.primal.objective, instance, point)
        if self._sides:
            if (tied := self._sides.nearby(variables[: self._dual.size])) is None:
                return Certificate(value, self.problem.sign * math.inf, point, {}, {"support_vectors": {}})
            dual_point = self._dual.point(tied)
        bound = value_of(self.problem.objective, instance, dual_point, EDGE)
        return Certificate(value, bound, point, dual_point, {"support_vectors": _support(dual_point, instance)})

    def value(self, minimised: float, gap: float) -> float:
        """The primal's, from the dual's."""
        return self.problem.sign * (minimised - gap)


class OnTheProblem:
    """By convexity, no point does better than this one by more than the sum of the blocks' gaps."""

    def __init__(self, problem: Problem, instance: Instance) -> None:
        self.problem, self._instance, self.product = problem, instance, Product(problem, instance)
        if self.product.unbounded:
            raise Unsuited(f"{self.product.unbounded.name} is unbounded, so a block's gap can be infinite")

    def certificate(self, variables: Numbers, gap: float, multipliers: Numbers) -> Certificate:
        point = self.product.space.point(variables)
        value = value_of(self.problem.objective, self._instance, point, EDGE)
        support = _support(point, self._instance)
        return Certificate(value, value - self.problem.sign * gap, point, {}, {"support_vectors": support})

    def value(self, minimised: float, gap: float) -> float:
        return self.problem.sign * minimised


def _support(point: Mapping[Symbol, Numbers], instance: Instance) -> dict[str, Any]:
    """The indices of the entries that are not 0."""
    members = {v.name: instance.members(v.domain)[values != 0] for v, values in point.items() if v.domain.indices}
    return {name: (own[:, 0] if own.shape[1] == 1 else own).tolist() for name, own in members.items()}


def target(derivation: Derivation, instance: Instance) -> OnTheDual | OnTheProblem:
    try:
        return OnTheDual(derivation, instance)
    except Unsuited as dual:
        try:
            return OnTheProblem(derivation.primal, instance)
        except Unsuited as own:
            raise Unsuited(
                "neither its dual nor the problem itself is smooth over a product of simplices and boxes\n"
                f"  the dual: {dual.reason}\n  the problem: {own.reason}",
                dual.span or own.span or derivation.primal.span,
                dual.hint,
            ) from None
