"""Each constraint's multiplier, and the Lagrangian."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from dualderive.expr import ZERO, Array, Constraint, Expr, Symbol, declared_domain, grouped, total
from dualderive.expr.complex import real_product
from dualderive.expr.kinds import REAL
from dualderive.immutable import immutable
from dualderive.model.problem import Problem
from dualderive.model.signs import lagrangian_sign
from dualderive.prove import Facts, is_real, is_symmetric


@immutable
class Multiplier:
    """Its domain is its constraint's, index for index. `orientation` times it is in the constraint's dual cone."""

    symbol: Symbol
    constraint: Constraint  # of the reformulated problem
    position: int | None  # of that constraint in the primal; None if the engine brought it in
    orientation: int = 1

    @staticmethod
    def of(constraint: Constraint, name: str, orientation: int, position: int | None, facts: Facts) -> Multiplier:
        domain, kind = constraint.domain, constraint.slack_cone.dual.kind(orientation) or REAL
        is_complex = constraint.left.complex or constraint.right.complex
        if is_complex and not is_real(constraint.excess, facts.given(domain.guards)):
            kind = replace(kind, values="complex")
        if domain.rank == 2 and not kind.symmetric:
            slack = Array.of(constraint.excess, domain.inner)
            if constraint.is_semidefinite or is_symmetric(slack, facts.given(domain.outer.guards)):
                kind = replace(kind, structure="symmetric")
        return Multiplier(Symbol(name, "variable", domain, kind), constraint, position, orientation)

    def sign(self, sense_sign: int) -> int:
        """The s in s·⟨multiplier, left - right⟩."""
        return self.orientation * lagrangian_sign(self.constraint, sense_sign)

    def term(self, sense_sign: int, bracketed: bool = False) -> Expr:
        constraint, sign = self.constraint, self.sign(sense_sign)
        difference = constraint.left - constraint.right
        if not bracketed:
            return constraint.domain.sum(real_product(sign * self.symbol.entry, difference))
        # λ(right - left) shows the constraint as docs/signs.md does, unless that only hides a minus sign.
        if constraint.direction < 0 and constraint.right and constraint.entrywise and self.orientation > 0:
            sign, difference = -sign, constraint.right - constraint.left
        return constraint.domain.sum(real_product(sign * self.symbol.entry, grouped(difference)))

    def cone_conditions(self) -> list[Constraint]:
        """Those that its declaration cannot state."""
        domain, cone = self.constraint.domain, self.constraint.slack_cone.dual
        if cone.kind(self.orientation) is not None:
            return []
        if self.constraint.is_semidefinite:
            return [Constraint(domain, self.symbol.entry, "<<", ZERO)]
        return [Constraint.of_member(domain, self.orientation * self.symbol.entry, cone)]

    def conditions(self) -> list[Constraint]:
        return declared_domain(self.symbol) + self.cone_conditions()


def lagrangian(problem: Problem, multipliers: Sequence[Multiplier], bracketed: bool = False) -> Expr:
    return total([problem.objective, *(multiplier.term(problem.sign, bracketed) for multiplier in multipliers)])


def stated_lagrangian(primal: Problem, multipliers: Sequence[Multiplier], bracketed: bool = False) -> Expr:
    """With the primal's own constraints as they were written, and no others."""
    own = (replace(each, constraint=primal.constraints[k]) for each in multipliers if (k := each.position) is not None)
    return lagrangian(primal, list(own), bracketed)
