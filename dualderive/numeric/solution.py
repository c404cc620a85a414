"""What solving one instance found."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from numpy.typing import NDArray

from dualderive.expr import Symbol

Status: TypeAlias = Literal["optimal", "infeasible", "unbounded", "failed"]


@dataclass(frozen=True)
class Solution:
    """Only an `optimal` solution has a value, a point and multipliers. A value that is only approached counts."""

    status: Status
    value: float | None = None
    # By name, as numbers or as lists nested like data.
    variables: Mapping[str, Any] = field(default_factory=dict)
    multipliers: Mapping[str, Any] = field(default_factory=dict)
    # The same as flat arrays in loop order: by symbol, and by the constraint's position (None where it has none).
    point: Mapping[Symbol, NDArray[Any]] = field(default_factory=dict, repr=False)
    prices: tuple[NDArray[Any] | None, ...] = field(default=(), repr=False)
    solver: str = ""
    reason: str = ""  # why it failed, or how the status was found if no solver said so

    def as_json(self) -> dict[str, Any]:
        found = {
            "status": self.status,
            "value": self.value,
            "variables": dict(self.variables),
            "multipliers": dict(self.multipliers),
            "solver": self.solver,
        }
        return found | ({"reason": self.reason} if self.reason else {})
