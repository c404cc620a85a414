"""The side conditions that a rule can ask the prover for, as data."""

from __future__ import annotations

from typing import Literal, Protocol

from dualderive.expr import Array, Constraint, Domain, Expr, Guard
from dualderive.immutable import immutable
from dualderive.prove.facts import Facts
from dualderive.prove.forms import form_definiteness
from dualderive.prove.matrices import SEMIDEFINITE, definiteness, is_symmetric, satisfied
from dualderive.prove.witnesses import Witness


class Claim(Protocol):
    def holds(self, facts: Facts) -> bool:
        """Whether it is proved."""


@immutable
class Proved:
    condition: str  # what its rule calls it
    claim: Claim
    guards: tuple[Guard, ...]
    assumptions: tuple[Constraint, ...]
    witnesses: tuple[Witness, ...]  # none where numbers and declarations show it at sight


@immutable
class Sign:
    expr: Expr
    relation: Literal[">=", ">", "!="]

    def holds(self, facts: Facts) -> bool:
        return {">=": facts.nonnegative, ">": facts.positive, "!=": facts.nonzero}[self.relation](self.expr)


@immutable
class Holds:
    constraint: Constraint

    def holds(self, facts: Facts) -> bool:
        return satisfied(self.constraint, facts)


@immutable
class NonEmpty:
    domain: Domain

    def holds(self, facts: Facts) -> bool:
        return facts.nonempty(self.domain)


@immutable
class Defined:
    expr: Expr

    def holds(self, facts: Facts) -> bool:
        return facts.defines(self.expr)


@immutable
class Whole:
    expr: Expr

    def holds(self, facts: Facts) -> bool:
        return self.expr.integral


@immutable
class Symmetric:
    matrix: Array

    def holds(self, facts: Facts) -> bool:
        return is_symmetric(self.matrix, facts)


@immutable
class Definite:
    matrix: Array
    level: int = SEMIDEFINITE

    def holds(self, facts: Facts) -> bool:
        return definiteness(self.matrix, facts) >= self.level


@immutable
class SemidefiniteForm:
    form: Expr

    def holds(self, facts: Facts) -> bool:
        return form_definiteness(self.form) >= SEMIDEFINITE
