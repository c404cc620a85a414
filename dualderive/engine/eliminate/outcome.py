"""What minimising over some variables comes to, and the argument for it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import field
from typing import Literal, TypeAlias

from dualderive.engine.algebra import Algebra
from dualderive.expr import ONE, ZERO, Array, Atom, Call, Constraint, Domain, Expr, Group, Kind, Symbol
from dualderive.expr.kinds import REAL
from dualderive.expr.linear import atoms
from dualderive.functions import function_of
from dualderive.immutable import immutable, mutable
from dualderive.model.infimum import Infimum
from dualderive.model.names import Namer
from dualderive.prove import Facts
from dualderive.prove.claims import Proved

Obstacle: TypeAlias = Literal[
    "abstract",
    "unknown set",
    "discrete coupling",
    "several terms",
    "several norms",
    "curved on a set",
    "coupled entries",
    "endpoint outside a domain",
    "unknown composition",
    "inside an argument",
    "unknown curvature",
    "unsigned weight",
    "reversed weight",
    "unknown conjugate",
    "coupled indices",
    "complex quadratic",
    "quadratic over signs",
    "quadratic over a cone",
]


class Stuck(Exception):
    """No rule gives this infimum in closed form. `call` is the function in the way, and `facts` those at its place."""

    def __init__(self, obstacle: Obstacle, call: Call | None = None, facts: Facts | None = None) -> None:
        super().__init__(obstacle)
        self.obstacle, self.call, self.facts = obstacle, call, facts


@mutable
class Context:
    """Of one infimum. Rules always minimise: when the primal maximises they see minus its Lagrangian."""

    sign: int  # turns that back
    algebra: Algebra
    namer: Namer
    invented: list[Symbol] = field(default_factory=list)

    @property
    def facts(self) -> Facts:
        return self.algebra.facts

    def invent(self, role: str, family: Domain, axes: Domain, kind: Kind = REAL) -> Array:
        self.invented.append(self.namer.variable(role, family * axes, kind))
        return Array.of(self.invented[-1].entry, axes)


class Argument:
    """What one rule found on its way. Each rule has its own subclass."""

    def recorded(self, infimum: Infimum) -> Infimum:
        """With what the kernel needs in order to check it."""
        return infimum


@immutable
class Outcome:
    """For each member of the family: the least `terms` is `value` where the conditions hold, and -∞ elsewhere.

    Summed over the family, with `constant` added, the terms are those that the rule was `given`.
    """

    variables: tuple[Symbol, ...]
    argument: Argument
    family: Domain
    terms: Expr
    value: Expr = ZERO
    conditions: tuple[Constraint, ...] = ()  # each over the family too
    minimiser: Mapping[Symbol, Expr] = field(default_factory=dict)  # at the variable's own indices
    weight: Expr = ONE  # of its function: where that is 0, every point is as good as the minimiser
    distance: Expr | None = None  # `terms` less `value`, where that is a square about the minimiser
    constant: Expr = ZERO
    given: Expr = ZERO
    invented: tuple[Symbol, ...] = ()  # `value` is the greatest that these can make it
    obligations: tuple[Proved, ...] = ()

    @property
    def record(self) -> Infimum:
        rule = re.sub("(?<=[a-z])(?=[A-Z])", " ", type(self.argument).__name__).lower()
        return self.argument.recorded(Infimum(self.variables, rule, self.family, invented=self.invented))


def is_infinite(value: Expr) -> bool:
    """Whether a zero has left log 0 or 1/0 in it."""
    zeros = (atom for atom, _ in value.powers() if _is_of_zero(atom))
    return any(zeros) and any(is_pole(atom) for atom, _ in atoms(value))


def _is_of_zero(atom: Atom) -> bool:
    return not atom.inner if isinstance(atom, Group) else isinstance(atom, Call) and atom.arguments[0].is_zero


def is_pole(atom: Atom) -> bool:
    if isinstance(atom, Group):
        return not atom.inner
    if not isinstance(atom, Call) or atom.scale is not None or not atom.arguments[0].is_zero:
        return False
    return Facts().nonempty(atom.arguments[0].open()[0]) and function_of(atom).is_barrier(atom, Facts())
