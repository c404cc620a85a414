"""An optimisation problem, primal or dual."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from dualderive.errors import Span
from dualderive.expr import Constraint, Expr, Family, Symbol
from dualderive.prove import Facts
from dualderive.syntax import Tree


@dataclass(frozen=True)
class Problem:
    sense: Literal["minimize", "maximize"]
    objective: Expr
    variables: tuple[Symbol, ...] = ()
    constraints: tuple[Constraint, ...] = ()
    # Every size, set, cone, abstract function and parameter, each after those that its declaration mentions.
    given: tuple[Symbol, ...] = ()
    abbreviations: tuple[Symbol, ...] = ()
    # The user's `assume` facts, which have `written`, and those that sizes imply (`vector(T-1)` needs T >= 2).
    assumptions: tuple[Constraint, ...] = ()
    # Calls that cancelled or were multiplied by 0. Their domains still bind.
    vanished: tuple[Family, ...] = ()
    title: str = ""
    latex: Mapping[str, str] = field(default_factory=dict)
    written: Tree | None = field(default=None, repr=False)  # the objective as the user wrote it
    span: Span | None = field(default=None, repr=False)  # of the objective

    @property
    def sign(self) -> int:
        """+1 when minimising, -1 when maximising."""
        return 1 if self.sense == "minimize" else -1

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        return (*self.given, *self.variables, *self.abbreviations)

    def facts(self) -> Facts:
        return Facts(self.assumptions)

    def map(self, change: Callable[[Expr], Expr]) -> Problem:
        """With `change` applied to the objective and to both sides of each constraint."""
        objective = change(self.objective)
        written = self.written if objective == self.objective else None
        constraints = tuple(constraint.map(change) for constraint in self.constraints)
        return replace(self, objective=objective, written=written, constraints=constraints)
