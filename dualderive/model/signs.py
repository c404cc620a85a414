"""The one table of signs: how each multiplier enters the Lagrangian."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, TypeAlias

if TYPE_CHECKING:
    from dualderive.expr import Constraint

Convention: TypeAlias = Literal["standard", "shadow-price"]
CONVENTIONS: tuple[Convention, ...] = ("standard", "shadow-price")

# A linear program's rows, by their direction.
RELATIONS = {0: "==", 1: "<=", -1: ">="}


def lagrangian_sign(constraint: Constraint, sense_sign: int, convention: Convention = "standard") -> int:
    """The s in L = f + s·⟨multiplier, left - right⟩. `sense_sign` is +1 when minimising and -1 when maximising.

    The optimum changes with the right-hand side at the rate -s·multiplier, so a shadow price has s = -1. Where
    an inequality has data alone on its left, as `low <= x` has, the price is the rate in that bound.
    """
    return _sign(constraint.direction, has_bound_at_left(constraint), sense_sign, convention)


def _sign(direction: int, bound_at_left: bool, sense_sign: int, convention: Convention) -> int:
    return sense_sign * direction if convention == "standard" else 1 if bound_at_left else -1


def row_signs(sense_sign: int, convention: Convention) -> tuple[list[int], list[int]]:
    """By a row's direction: the w in L = f - w·y·(a'x - b), and the sign of y, or 0 if it is free."""
    weights = [-_sign(direction or 1, False, sense_sign, convention) for direction in RELATIONS]
    return weights, [-weight * sense_sign * direction for weight, direction in zip(weights, RELATIONS, strict=True)]


def has_bound_at_left(constraint: Constraint) -> bool:
    return constraint.right.unknown and not constraint.left.unknown and not constraint.is_equation


def orientation(constraint: Constraint, sense_sign: int, convention: Convention) -> int:
    """The multiplier in this convention, as a multiple (+1 or -1) of the standard one, which is in the dual cone."""
    return lagrangian_sign(constraint, sense_sign, convention) * lagrangian_sign(constraint, sense_sign)
