"""What solving one instance found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from dualderive.expr import Constraint, Symbol
from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.instance import Instance

Status: TypeAlias = Literal["optimal", "infeasible", "unbounded", "failed", "limit", "interrupted"]


@dataclass(frozen=True)
class Solution:
    """Only an `optimal` solution has a value, a point and multipliers. A value that is only approached counts."""

    status: Status
    value: float | None = None
    # By name, as numbers or as lists nested like data.
    variables: Mapping[str, Any] = field(default_factory=dict)
    multipliers: Mapping[str, Any] = field(default_factory=dict)
    # The same as flat arrays in loop order: by symbol, and by the constraint's position (None where it has none).
    point: Mapping[Symbol, Numbers] = field(default_factory=dict, repr=False)
    prices: tuple[Numbers | None, ...] = field(default=(), repr=False)
    solver: str = ""
    reason: str = ""  # why it failed, or how the status was found if no solver said so
    notes: tuple[str, ...] = ()  # what else a reader must know, such as that the multipliers are not unique
    # What shows `infeasible` or `unbounded`, by name: multipliers (a Farkas ray), or a direction of the variables.
    ray: Mapping[str, Any] = field(default_factory=dict, repr=False)
    error: float = 0.0  # an estimate of the value's absolute error
    # The same for `variables` and `multipliers`, unless they are exact. Infinite where not even the size is known.
    errors: Mapping[str, Any] = field(default_factory=dict, repr=False)

    def as_json(self) -> dict[str, Any]:
        found = {
            "status": self.status,
            "value": self.value,
            "variables": dict(self.variables),
            "multipliers": dict(self.multipliers),
            "solver": self.solver,
        }
        return (
            found
            | ({"reason": self.reason} if self.reason else {})
            | ({"notes": list(self.notes)} if self.notes else {})
        )


def by_name(
    constraints: Sequence[Constraint], names: Sequence[str | None], prices: Sequence[Numbers | None], instance: Instance
) -> dict[str, Any]:
    """The links of a chain that share a name are listed under it, one after the other."""
    found: dict[str, list[Any]] = {}
    for position, (constraint, name, price) in enumerate(zip(constraints, names, prices, strict=True), 1):
        if price is not None:
            own = instance.nested(constraint.domain, price)
            found.setdefault(name or constraint.name or f"constraint {position}", []).append(own)
    return {name: own if own[1:] else own[0] for name, own in found.items()}
