"""Equations across the blocks, as an unpenalised intercept b leaves e = Σ αᵢyᵢ = 0 in the dual.

The method of multipliers takes them out: the blocks minimise f + b'e + ρ‖e‖²/2, and b then moves by ρe.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dualderive.analysis.occurrences import has_call, is_affine
from dualderive.expr import ZERO, Constraint, Family, Symbol, unknowns
from dualderive.expr.kinds import NONNEGATIVE
from dualderive.expr.linear import derivative, inline, replace_symbols
from dualderive.model import Derivation
from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.firstorder.affine import Affine
from dualderive.numeric.firstorder.matrices import joined, row_counts, row_squares, scaled_rows, stacked
from dualderive.numeric.firstorder.refusal import Unsuited
from dualderive.numeric.firstorder.region import Region
from dualderive.numeric.firstorder.summands import Summands

_SIGNS = {(-np.inf, np.inf): 0, (0, np.inf): 1, (-np.inf, 0): -1}


def tie_of(variable: Symbol, derivation: Derivation, region: Region, span: slice) -> Family:
    """The e of a variable that the Lagrangian is linear in. If the variable has a sign, e has a new slack."""
    assert derivation.dual is not None
    for step in derivation.simplifications:
        used = step.before.objective != step.after.objective and not step.old_in_new
        if used and isinstance(step.place, Constraint) and step.place.label is variable:
            # Its multiplier then differs from the variable.
            raise Unsuited(f"its objective was simplified by the equation that comes from {variable.name}")
    ends = set(zip(region.lower[span].tolist(), region.upper[span].tolist(), strict=True))
    signs = {_SIGNS.get(own) for own in ends} or {0}
    terms, sign = inline(derivation.lagrangian).holding(variable), signs.pop()
    stated = any(constraint.label is variable for constraint in derivation.dual.constraints)
    if stated and sign is not None and not signs and region.outside_shapes[span].all() and not terms.where(has_call):
        # The slack takes the place of the multiplier of a bound.
        bounds = {own.symbol: ZERO for own in derivation.multipliers if unknowns(own.constraint) == [variable]}
        place = variable.domain.fresh()
        slope = replace_symbols(derivative(terms, variable, place.entries), {**derivation.multiplier_values, **bounds})
        if is_affine(slope := inline(slope)) and set(unknowns(slope)).issubset(derivation.dual.variables):
            slack = Symbol("slack", "variable", place, NONNEGATIVE)
            return Family(place, sign * slack.entry - derivation.primal.sign * slope)
    raise Unsuited(f"its variables give no formula for {variable.name}", variable.span)


class Ties:
    """The first `count` entries of v are √ρ·e + b/√ρ, for a ρ that makes each tie about as steep as f is."""

    def __init__(self, families: Sequence[Family], summands: Summands) -> None:
        space, parts = summands.space, [summands.space.affine(own) for own in families]
        matrix = stacked([own.matrix for own in parts], space.size)
        offset = joined(own.offset for own in parts)
        self.count, self._roots = len(offset), np.zeros(0)
        if self.count:
            steepness = _steepness(summands) * row_counts(matrix) / row_squares(matrix)
            self._roots = np.sqrt(np.where(np.isfinite(steepness), steepness, 1))
            summands.squares.insert(0, Affine(scaled_rows(matrix, self._roots), self._roots * offset))
        self._shift = np.zeros(self.count)

    def multipliers(self, v: Numbers) -> Numbers:
        """Those at which the blocks' gaps are measured."""
        return np.asarray(self._roots * v[: self.count])

    def penalty(self, v: Numbers) -> float:
        """ρ‖e‖²/2: about what it costs to meet the ties."""
        return float(np.sum((v[: self.count] - self._shift) ** 2)) / 2

    def move_multipliers(self, v: Numbers, origin: Numbers) -> None:
        step = v[: self.count] - self._shift
        for own in (self._shift, v, origin):
            own[: self.count] += step


def _steepness(summands: Summands) -> float:
    """The mean curvature of f in one entry. Without any, its slope across the entry's range."""
    squares = sum(row_squares(own.matrix).sum() for own in summands.squares) + summands.curvature.sum()
    widths = summands.sides.upper - summands.sides.lower
    slopes = (np.abs(summands.costs) + summands.entropy.sum(axis=0)) / np.where(widths > 0, widths, np.inf)
    return float(squares or slopes.sum() or len(widths)) / max(len(widths), 1)
