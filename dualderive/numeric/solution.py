"""What solving one instance found."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from dualderive.numeric.results import Legend, Results

if TYPE_CHECKING:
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
    # Of an infeasible problem: a few constraints that cannot all hold. Each has a `name`, its `text` and its `line`
    # where they are known, and `at`, the indices or labels of its rows that take part.
    conflict: tuple[Mapping[str, Any], ...] = field(default=(), repr=False)
    # Where integer subproblems are kept: the best Lagrangian bound found, and its multipliers by name.
    lagrangian_bound: float | None = None
    lagrangian_multipliers: Mapping[str, Any] = field(default_factory=dict, repr=False)
    error: float = 0.0  # an estimate of the value's absolute error
    # The same for `variables` and `multipliers`, unless they are exact. Infinite where not even the size is known.
    errors: Mapping[str, Any] = field(default_factory=dict, repr=False)
    columns: Numbers | None = field(default=None, repr=False, compare=False)  # the point in the conic program
    # The multipliers of the variables' declared signs.
    reduced_costs: Mapping[str, Any] = field(default_factory=dict, repr=False)
    labels: Mapping[str, list[str]] = field(default_factory=dict, repr=False)  # by size, in the lists' order
    legends: Mapping[str, Legend] = field(default_factory=dict, repr=False, compare=False)

    def by_label(self, name: str, *, reduced_costs: bool = False) -> dict[Any, float]:
        """A variable's or a multiplier's entries, each under its label or its tuple of labels."""
        values = self.reduced_costs[name] if reduced_costs else {**self.multipliers, **self.variables}[name]
        entries = self.legends.get(name, Legend()).entries(values)
        return {place[0] if len(place) == 1 else place: value for place, value in entries}

    def to_csv(self) -> str:
        return Results(self.as_json(), self.legends).csv()

    def to_xlsx(self) -> bytes:
        return Results(self.as_json(), self.legends).workbook()

    def _repr_html_(self) -> str:
        return Results(self.as_json(), self.legends).html()

    def as_json(self) -> dict[str, Any]:
        found = {
            "status": self.status,
            "value": self.value,
            "variables": with_complex_as_text(self.variables),
            "multipliers": with_complex_as_text(self.multipliers),
            "solver": self.solver,
        }
        optional = {
            "reduced_costs": dict(self.reduced_costs),
            "ray": with_complex_as_text(self.ray),
            "conflict": list(self.conflict),
            "lagrangian_multipliers": with_complex_as_text(self.lagrangian_multipliers),
            "labels": dict(self.labels),
            "reason": self.reason,
            "notes": list(self.notes),
        }
        bound = {} if self.lagrangian_bound is None else {"lagrangian_bound": self.lagrangian_bound}
        return found | bound | {name: own for name, own in optional.items() if own}


def extended_value(solution: Solution, sign: int) -> float | None:
    """Infinite for a problem that is infeasible or unbounded. The `sign` is 1 if it minimises, and otherwise -1."""
    return {"infeasible": sign * math.inf, "unbounded": -sign * math.inf}.get(solution.status, solution.value)


def with_complex_as_text(value: Any) -> Any:
    """As in a data file, for JSON, which has no complex numbers."""
    if isinstance(value, Mapping):
        return {name: with_complex_as_text(own) for name, own in value.items()}
    if isinstance(value, list) and not (value and type(value[0]) is type(value[-1]) is float):
        return list(map(with_complex_as_text, value))
    return f"{value.real + 0.0!r}{value.imag + 0.0:+}j" if isinstance(value, complex) else value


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
