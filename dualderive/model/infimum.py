"""How the Lagrangian was minimised over some of its variables, as data."""

from __future__ import annotations

from dataclasses import field

from dualderive.expr import ONE, ZERO, Call, Domain, Expr, Symbol
from dualderive.immutable import immutable


@immutable
class Region:
    """A variable's domain with the kept constraints on it: bounds, and at most one budget or ball."""

    variable: Symbol
    lower: Expr | None = None
    upper: Expr | None = None
    # The entries over `axes` add up to `size`, or to at most `size`; or they are within `size` of `centre` in a norm.
    family: Domain = field(default_factory=Domain)
    axes: Domain = field(default_factory=Domain)
    size: Expr | None = None
    exact: bool = False
    norm: Call | None = None
    centre: Expr = ZERO

    @property
    def box(self) -> tuple[Expr, Expr] | None:
        return None if self.lower is None or self.upper is None or self.size is not None else (self.lower, self.upper)

    @property
    def half_line(self) -> tuple[int, Expr] | None:
        """The side on which each entry lies, and its one bound."""
        ends = [(side, end) for side, end in ((1, self.lower), (-1, self.upper)) if end is not None]
        return ends[0] if len(ends) == 1 and self.size is None and not self.variable.kind.semidefinite else None


@immutable
class Infimum:
    """The variables' terms are linear, plus Σ over the family of weight · call if there is a call, or plus a form."""

    variables: tuple[Symbol, ...]
    rule: str
    family: Domain = field(default_factory=Domain)
    weight: Expr = ONE
    call: Call | None = None
    regions: tuple[Region, ...] = ()  # if there is no call: where each ranges. A bound may hold the later ones
    invented: tuple[Symbol, ...] = ()  # the unknowns that the conjugate brings in, in order
    form: Expr = ZERO  # a quadratic in numbers, for which each variable has a copy among the invented ones
