"""Indexed families of values and of constraints."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import field, replace

from dualderive.errors import Span
from dualderive.expr.cones import FREE, ORIGIN, ORTHANT, SEMIDEFINITE, Cone
from dualderive.expr.nodes import ZERO, Domain, Expr, Node, Symbol
from dualderive.immutable import immutable
from dualderive.syntax import Tree

_CONES = dict.fromkeys(("<=", ">=", "<", ">"), ORTHANT) | {
    "==": ORIGIN,
    "!=": FREE,
    ">>": SEMIDEFINITE,
    "<<": SEMIDEFINITE,
}
_MIRRORED = str.maketrans("<>", "><")


@immutable
class Family:
    """A value for each index tuple of a domain: a scalar, a vector, a matrix, or a family of those."""

    domain: Domain
    body: Expr

    def at(self, place: Sequence[Expr]) -> Expr:
        return self.body.substitute(dict(zip(self.domain.indices, place, strict=True)))


@immutable
class Constraint:
    """`left relation right` at each index tuple of the domain.

    `<=`, `>=` and `==` hold entry by entry, and so do `<`, `>` and `!=`, which only assumptions use. `>>` and `<<`
    order the symmetric matrices over the domain's two axes. `in` and `in dual` put the vector `left` over its one axis
    in the abstract `cone` or in its dual; `right` is then 0.
    """

    domain: Domain
    left: Expr
    relation: str
    right: Expr
    cone: Symbol | None = None
    name: str | None = field(default=None, compare=False)  # of its multiplier, as the user gave it
    kept: bool = field(default=False, compare=False)
    written: Tree | None = field(default=None, compare=False, repr=False)  # one link of a chain, with its `for`
    span: Span | None = field(default=None, compare=False, repr=False)
    label: Symbol | None = field(default=None, compare=False)  # in a dual: the primal variable it comes from
    defines: Symbol | None = field(default=None, compare=False)  # the new variable that it was brought in for

    @staticmethod
    def of_member(domain: Domain, member: Expr, cone: Cone) -> Constraint:
        if cone.symbol is not None:
            return Constraint(domain, member, "in dual" if cone.starred else "in", ZERO, cone.symbol)
        return Constraint(domain, member, {ORIGIN: "==", ORTHANT: ">=", SEMIDEFINITE: ">>"}[cone], ZERO)

    @property
    def slack_cone(self) -> Cone:
        """Where minus its `excess` lies; for a strict one, the closure."""
        return Cone("abstract", self.cone, self.relation == "in dual") if self.cone else _CONES[self.relation]

    @property
    def entrywise(self) -> bool:
        return self.relation not in (">>", "<<", "in", "in dual")

    @property
    def is_equation(self) -> bool:
        return self.relation == "=="

    @property
    def is_inequality(self) -> bool:
        """Entry by entry, strict or not."""
        return self.slack_cone is ORTHANT

    @property
    def is_semidefinite(self) -> bool:
        return self.slack_cone is SEMIDEFINITE

    @property
    def strict(self) -> bool:
        return self.relation in ("<", ">")

    @property
    def closed(self) -> Constraint:
        return replace(self, relation=self.relation + "=") if self.strict else self

    def flipped(self, left: Expr, right: Expr) -> Constraint:
        """The opposite relation between these sides, as after multiplying by a negative number."""
        return replace(self, left=left, relation=self.relation.translate(_MIRRORED), right=right, written=None)

    @property
    def direction(self) -> int:
        """+1 if the left side is the smaller one (or equal), else -1."""
        return 1 if self.relation in ("<=", "<", "==", "!=", "<<") else -1

    @functools.cached_property
    def excess(self) -> Expr:
        """What must be at most 0 (or 0), in the constraint's own order."""
        return self.left - self.right if self.direction > 0 else self.right - self.left

    @functools.cached_property
    def slack(self) -> Expr:
        return -self.excess

    @functools.cached_property
    def symbols(self) -> frozenset[Symbol]:
        return self.left.symbols | self.right.symbols

    def map(self, change: Callable[[Expr], Expr]) -> Constraint:
        return self.with_sides(change(self.left), change(self.right))

    def with_sides(self, left: Expr, right: Expr) -> Constraint:
        """It is as the user wrote it only if they are the same."""
        if left == self.left and right == self.right:
            return self
        return replace(self, left=left, right=right, written=None)

    def map_within(self, change: Callable[[Expr, Domain], Expr]) -> Constraint:
        """`map`, for a change that needs to know the indices and guards in force."""
        return self.map(lambda side: change(side, self.domain))

    def within(self, outer: Domain) -> Constraint:
        """Repeated over a family whose indices are free in it."""
        domain = (
            outer * self.domain
            if self.domain.indices or not self.entrywise
            else outer * self.domain.with_rank(outer.rank)
        )
        return replace(self, domain=domain)


def declared_domain(symbol: Symbol) -> list[Constraint]:
    """Its signs and its cone, as constraints."""
    signs = [Constraint(symbol.domain, symbol.entry, ">=" if sign > 0 else "<=", ZERO) for sign in symbol.kind.signs]
    if not symbol.kind.semidefinite:
        return signs
    return [*signs, Constraint.of_member(symbol.domain.with_rank(2), symbol.entry, SEMIDEFINITE)]


def unknowns(node: Node | Constraint) -> list[Symbol]:
    """Its variables, in the order of their declarations."""
    return sorted((symbol for symbol in node.symbols if symbol.role == "variable"), key=lambda symbol: symbol.serial)
