"""The steps from a problem that is convex in disguise, or whose abbreviations nest too deeply, to a plain one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from dualderive.expr import ZERO, Constraint, Domain, Expr, Family, Symbol, unknowns
from dualderive.expr.linear import replace_symbols
from dualderive.immutable import immutable
from dualderive.model.problem import Problem
from dualderive.model.rewrite import Rewrite

_SAME_MULTIPLIERS = (
    "naming abbreviations",
    "regrouping",
    "reading a product",
    "dividing determinants",
    "splitting logarithms",
    "Schur complement",
)


@immutable
class Recasting:
    """Each step starts from the last one's problem, perhaps spelt another way. Constraints keep their places.

    A step's `place` has the arguments of its lemma in the kernel.
    """

    stated: Problem
    steps: tuple[Rewrite, ...]

    @property
    def problem(self) -> Problem:
        return self.steps[-1].after

    @property
    def stated_variables(self) -> Mapping[Symbol, Expr]:
        """Each in the last problem's variables, at its own `domain.indices`."""
        values = {variable: variable.entry for variable in self.stated.variables}
        for step in self.steps:
            values = {variable: replace_symbols(value, step.old_in_new) for variable, value in values.items()}
        return values

    @property
    def changes_variables(self) -> bool:
        return any(step.old_in_new for step in self.steps)

    @property
    def only_respells(self) -> bool:
        return all(step.rule in ("regrouping", "reading a product") for step in self.steps)

    @property
    def inner_problem(self) -> Problem | None:
        """With the objective's increasing outer function taken off. It has the same optima and multipliers."""
        step = self.steps[-1]
        return replace(step.before, objective=step.place[0]) if step.rule == "scaling by the slope" else None

    @property
    def unscaled(self) -> Problem | None:
        """The constraints alone. Scaled by t >= 0 they may have a point at t = 0, even if they have none."""
        step = self.steps[-1]
        if inner := self.inner_problem:
            return replace(inner, objective=ZERO, vanished=(Family(Domain(), inner.objective),))
        if step.rule != "scaling by the denominator":
            return None
        domain = [Constraint(Domain(), step.place[1], ">=", ZERO)] * (step.after.constraints[-1].relation != "<=")
        return replace(step.before, objective=ZERO, constraints=(*step.before.constraints, *domain))

    @property
    def is_what_was_meant(self) -> bool:
        """Whether its dual should replace one that the stated problem has: it prices the same functions, or a cone.

        x² >= 16 with x >= 0 has a dual of its own, with a gap, and that is what such an exercise is about.
        """
        roots = (step for step in self.steps if step.rule == "taking roots")
        cones = [step for step in roots if sum(1 + len(own.domain.indices) for own in unknowns(step.stated[0])) > 1]
        return all(step.rule in _SAME_MULTIPLIERS or step in cones for step in self.steps)

    @property
    def restated(self) -> bool:
        """Whether a constraint is scaled or transformed, so that its multiplier is another."""
        return bool(self.stated.constraints) and any(step.rule not in _SAME_MULTIPLIERS for step in self.steps)
