"""Gives each constraint its multiplier, and writes the Lagrangian."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from dualderive.engine.sites import declared_domain
from dualderive.expr import ZERO, Array, Constraint, Expr, Symbol, grouped, total
from dualderive.model import Multiplier, Problem
from dualderive.model.signs import lagrangian_sign
from dualderive.prove import Facts, is_symmetric


@dataclass(frozen=True)
class Priced:
    """A multiplier with its sign: `orientation` times it is in the dual cone of its constraint."""

    multiplier: Multiplier
    orientation: int

    @property
    def symbol(self) -> Symbol:
        return self.multiplier.symbol

    @property
    def constraint(self) -> Constraint:
        return self.multiplier.constraint

    def sign(self, sense_sign: int) -> int:
        """The s in s·⟨multiplier, left - right⟩."""
        return self.orientation * lagrangian_sign(self.constraint, sense_sign)

    def term(self, sense_sign: int, bracketed: bool = False) -> Expr:
        constraint, sign = self.constraint, self.sign(sense_sign)
        difference = constraint.left - constraint.right
        if not bracketed:
            return constraint.domain.sum(sign * self.symbol.entry * difference)
        # λ(right - left) shows the constraint as the contract does, unless that only hides a minus sign.
        if constraint.direction < 0 and constraint.right and constraint.entrywise and self.orientation > 0:
            sign, difference = -sign, constraint.right - constraint.left
        return constraint.domain.sum(sign * self.symbol.entry * grouped(difference))

    def cone_conditions(self) -> list[Constraint]:
        """Those that its attributes cannot state."""
        constraint, entry = self.constraint, self.orientation * self.symbol.entry
        if constraint.cone is not None:
            relation = "in" if constraint.relation == "in dual" else "in dual"
            return [Constraint(constraint.domain, entry, relation, ZERO, cone=constraint.cone)]
        negative_definite = not constraint.entrywise and self.orientation < 0
        return [Constraint(constraint.domain, self.symbol.entry, "<<", ZERO)] if negative_definite else []

    def conditions(self) -> list[Constraint]:
        return declared_domain(self.symbol) + self.cone_conditions()


def priced(constraint: Constraint, name: str, orientation: int, position: int | None, facts: Facts) -> Priced:
    domain, attributes = constraint.domain, set[str]()
    if constraint.relation in ("<=", ">="):
        attributes.add("nonnegative" if orientation > 0 else "nonpositive")
    if constraint.relation in (">>", "<<"):
        attributes.add("psd" if orientation > 0 else "symmetric")
    elif domain.rank == 2 and is_symmetric(Array.of(constraint.excess, domain.inner), facts.given(domain.outer.guards)):
        attributes.add("symmetric")
    symbol = Symbol(name, "variable", domain, frozenset(attributes))
    return Priced(Multiplier(symbol, constraint, position), orientation)


def lagrangian(problem: Problem, multipliers: Sequence[Priced], bracketed: bool = False) -> Expr:
    return total([problem.objective, *(own.term(problem.sign, bracketed) for own in multipliers)])
