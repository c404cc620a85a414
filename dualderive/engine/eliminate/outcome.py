"""What minimising the Lagrangian over one variable comes to."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from dualderive.engine.names import Namer
from dualderive.expr import ONE, ZERO, Array, Atom, Call, Constraint, Domain, Expr, Family, Group, Kind, Symbol
from dualderive.expr.linear import atoms
from dualderive.functions.base import is_zero
from dualderive.functions.exponential import LOG
from dualderive.functions.power import POWER
from dualderive.model.notes import Block, Chain, Infinity
from dualderive.prove import Facts


class Stuck(Exception):
    """No rule gives this infimum in closed form."""

    def __init__(self, reason: str, hint: str = "") -> None:
        super().__init__(reason)
        self.reason, self.hint = reason, hint


@dataclass
class Context:
    """Rules always minimise. When the primal maximises they see minus its Lagrangian, and `sign` turns it back."""

    sign: int
    facts: Facts
    namer: Namer
    invented: list[Symbol] = field(default_factory=list)

    @property
    def infimum(self) -> str:
        return "inf" if self.sign > 0 else "sup"

    @property
    def least(self) -> str:
        return "least" if self.sign > 0 else "greatest"

    @property
    def lost(self) -> Infinity:
        return Infinity(-self.sign)

    def invent(self, role: str, family: Domain, axes: Domain, attributes: Iterable[str] = ()) -> Array:
        self.invented.append(self.namer.variable(role, family * axes, Kind.of(*attributes)))
        return Array.of(self.invented[-1].entry, axes)


@dataclass
class Outcome:
    """For each member of the family: the least `terms` is `value` where the conditions hold, and -∞ elsewhere."""

    variables: tuple[Symbol, ...]
    rule: str
    family: Domain
    terms: Expr
    value: Expr = ZERO
    conditions: list[Constraint] = field(default_factory=list)  # each over the family too
    minimiser: dict[Symbol, Expr] = field(default_factory=dict)  # at the variable's own indices
    weight: Expr = ONE  # of its function: where that is 0, every point is as good as the minimiser
    blocks: list[Block] = field(default_factory=list)  # the argument, up to the result
    # Expressions that the dual may call by a name, each with the kind of name.
    namable: list[tuple[str, Family]] = field(default_factory=list)
    collected: Expr | None = None  # the terms as the notes show them, if they show them otherwise
    vanishes: bool = False  # `terms` is `value` wherever the conditions hold
    distance: Expr | None = None  # `terms` less `value`, where that is a square about the minimiser
    product: tuple[Expr, Expr] | None = None  # the same as two nonnegative factors: a cost and the room above a bound
    smooth: list[Constraint] = field(default_factory=list)  # stationarity inside the function's domain
    solved: bool = False  # the blocks end with the minimiser itself
    # Each variable at a point that the dual invents, which is its optimum if the null space there is idle.
    points: dict[Symbol, Expr] = field(default_factory=dict)
    inclusions: list[Chain] = field(default_factory=list)  # stationarity, with subgradients
    reading: str = ""  # what attaining the value says of the multipliers
    constant: Expr = ZERO  # left over, for the whole family, when squares were multiplied out


def is_infinite(value: Expr) -> bool:
    """Whether a zero has left log 0 or 1/0 in it."""
    return any(is_pole(atom) for atom, _ in atoms(value))


def is_pole(atom: Atom) -> bool:
    if isinstance(atom, Group):
        return not atom.inner
    return isinstance(atom, Call) and atom.head in (LOG, POWER) and atom.scale is None and is_zero(atom.arguments[0])
