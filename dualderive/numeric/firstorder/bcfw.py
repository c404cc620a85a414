"""Block-coordinate Frank-Wolfe, on the derived dual or on the problem itself."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from dualderive.expr import Family, Symbol
from dualderive.model import Derivation, Problem
from dualderive.numeric.evaluate import Numbers, evaluate, value_of
from dualderive.numeric.firstorder.product import Product
from dualderive.numeric.firstorder.refusal import Unsuited, names, unknowns
from dualderive.numeric.firstorder.run import EDGE, Certificate, Run
from dualderive.numeric.firstorder.slacks import Slacks
from dualderive.numeric.instance import Instance

_CERTIFICATE_PASSES = 3  # w(α), the primal and the dual, each as typed
_LEAST_ROUND = 8  # steps between two checks, which cost about as much
_STEPS_BETWEEN_CLOCKS = 4096


class OnTheDual:
    """The dual's point gives the primal's, and each objective is evaluated as its problem states it."""

    def __init__(self, derivation: Derivation, instance: Instance) -> None:
        if derivation.dual is None:
            raise Unsuited("there is none in closed form")
        if not derivation.convex:
            raise Unsuited("the problem is not proved convex, so it may leave a gap")
        self.problem, self._derivation, self._instance = derivation.dual, derivation, instance
        self._slacks = Slacks(derivation, instance)
        if lost := [variable for variable in self._slacks.free if variable not in derivation.optimality.recovery]:
            self._refuse_lost(lost)
        for constraint in self._slacks.others:
            bound = unknowns(self._slacks.inlined(constraint.excess))
            raise Unsuited(f"its points give values of {names(bound)} that may break a constraint", constraint.span)
        self.product = Product(self.problem, instance)

    def _refuse_lost(self, lost: list[Symbol]) -> None:
        for constraint in self.problem.constraints:
            if constraint.label in lost and not constraint.domain.indices:
                assert constraint.label is not None
                name = constraint.label.name
                raise Unsuited(
                    f"the constraint that comes from {name} ties all its blocks together",
                    constraint.label.span,
                    f"regularise {name} or leave it out",
                )
        raise Unsuited(f"its variables give no formula for {names(lost)}")

    def certificate(self, variables: Numbers, gap: float) -> Certificate:
        instance, dual_point = self._instance, self.product.space.point(variables)
        recovery = self._derivation.optimality.recovery
        free = {v: evaluate(Family(v.domain, recovery[v]), instance, dual_point, EDGE) for v in self._slacks.free}
        point = self._slacks.completed(free)
        value = value_of(self._derivation.primal.objective, instance, point)
        bound = value_of(self.problem.objective, instance, dual_point, EDGE)
        return Certificate(value, bound, point, dual_point, {"support_vectors": _support(dual_point, instance)})

    def value(self, minimised: float, gap: float) -> float:
        """The primal's, from the dual's."""
        return self.problem.sign * (minimised - gap)


class OnTheProblem:
    """By convexity, no point does better than this one by more than the sum of the blocks' gaps."""

    def __init__(self, problem: Problem, instance: Instance) -> None:
        self.problem, self._instance, self.product = problem, instance, Product(problem, instance)

    def certificate(self, variables: Numbers, gap: float) -> Certificate:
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


class FrankWolfe:
    def __init__(self, derivation: Derivation, instance: Instance, run: Run) -> None:
        self._target, self._run, self._sign = target(derivation, instance), run, derivation.primal.sign
        self._product, self._random = self._target.product, np.random.default_rng(run.settings.seed)
        self._steps = [(kind.step, block) for kind in self._product.kinds for block in range(len(kind))]
        coupling = self._product.coupling
        start = self._product.space.point(self._product.variables(coupling.p))
        problem = self._target.problem
        self._constant = problem.sign * value_of(problem.objective, instance, start, EDGE) - self._product.value()
        if not math.isfinite(self._constant):
            raise Unsuited("with this data its objective is not finite", problem.span)
        self._best: tuple[float, Numbers] = math.inf, coupling.p.copy()
        self._certificate: Certificate | None = None
        run.passes += 1

    def iterate(self) -> bool:
        """Whether it reached the tolerance before a limit."""
        run, product = self._run, self._product
        # The blocks' gaps add up to the duality gap, but the last word goes to the two objectives as typed.
        caution = 1.0
        while True:
            gaps = np.maximum(product.gaps(), 0)
            self._count_passes()
            gap = float(gaps.sum())
            value = self._target.value(product.value() + self._constant, gap)
            run.record(gap, value)
            if gap < self._best[0]:
                self._best, self._certificate = (gap, product.coupling.p.copy()), None
                if run.accepts(caution * gap, value):
                    found = self.certificate()
                    if run.accepts(self._sign * (found.value - found.bound), found.value):
                        return True
                    caution *= 2
                    product.coupling.move_to(product.coupling.p)
            left = run.steps_left(1 / max(len(gaps), 1), reserve=1 + _CERTIFICATE_PASSES)
            if not left or not 0 < gap < math.inf:
                return False
            self._visit(self._drawn(gaps)[: int(min(left, 2**62))])

    def _drawn(self, gaps: Numbers) -> Numbers:
        """The blocks to visit before the next check."""
        count, random = len(gaps), self._random
        if self._run.settings.sampling == "uniform":
            return np.concatenate([random.permutation(count) for _ in range(max(2, _LEAST_ROUND // count))])
        # Evenly spaced draws visit each block as often as its gap says, give or take one.
        draws, shares = max(count, min(_LEAST_ROUND, count**2)), np.cumsum(gaps)
        marks = (np.arange(draws) + random.random()) * (shares[-1] / draws)
        return random.permutation(np.minimum(np.searchsorted(shares, marks), count - 1))

    def _visit(self, blocks: Numbers) -> None:
        for start in range(0, len(blocks), _STEPS_BETWEEN_CLOCKS):
            chosen = blocks[start : start + _STEPS_BETWEEN_CLOCKS].tolist()
            for step, block in map(self._steps.__getitem__, chosen):
                step(block)
            self._run.steps += len(chosen)
            if self._run.late:
                break

    def _count_passes(self) -> None:
        coupling = self._product.coupling
        self._run.passes += coupling.touched / max(len(coupling.p), 1)
        coupling.touched = 0

    def certificate(self) -> Certificate:
        """Of the point with the least gap."""
        if self._certificate is None:
            self._count_passes()
            gap, p = self._best
            self._certificate = self._target.certificate(self._product.variables(p), gap)
            self._run.passes += _CERTIFICATE_PASSES
        return self._certificate
