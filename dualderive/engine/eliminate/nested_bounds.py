"""Linear variables that bound each other, such as 0 <= x[i, j] <= y[i]: the infimum over one after the other."""

from __future__ import annotations

from collections.abc import Sequence

from dualderive.analysis.curvature import curvature
from dualderive.analysis.occurrences import is_affine
from dualderive.engine.eliminate.arguments import Between, NestedBounds
from dualderive.engine.eliminate.linear import coefficient_of, eliminate_linear
from dualderive.engine.eliminate.outcome import Context, Outcome, Stuck
from dualderive.engine.eliminate.regions import region_of
from dualderive.expr import ZERO, Constraint, Domain, Expr, Symbol, total, unknowns
from dualderive.expr.linear import replace_symbols
from dualderive.functions import simplified
from dualderive.functions.calculus import sets
from dualderive.model.infimum import Region


def eliminate_nested_bounds(
    terms: Expr, variables: Sequence[Symbol], kept: Sequence[Constraint], context: Context
) -> Outcome:
    """inf c·x over l(y) <= x <= u(y) = c·l(y) + (u(y) - l(y))·min(0, c), which is again linear in y."""
    waiting, left, inner = list(variables), terms, []
    while any(len(unknowns(constraint)) > 1 for constraint in kept):
        inner.append(step := _innermost(left, waiting, kept, context))
        left, kept = left - step.terms + step.value, [c for c in kept if step.variable not in c.symbols]
        waiting.remove(step.variable)
    regions = [_region(variable, kept, context) for variable in waiting]
    if None in regions:
        raise Stuck("unknown set")
    outer = tuple(eliminate_linear(left.holding(region.variable), region, context) for region in regions if region)
    value = total(last.family.sum(last.value) for last in outer) + left.where(lambda t: t.symbols.isdisjoint(waiting))
    scalars = len(waiting) == 1 and not any(variable.domain.indices for variable in variables)
    # A linear function of one scalar is least at an end of its range, and in that form the curvature shows.
    if scalars and regions[0] and (box := regions[0].box) and curvature(value, context.facts) is None:
        value = sets.least([replace_symbols(left, {waiting[0]: end}) for end in box], context.sign)
    conditions = tuple(condition for last in outer for condition in last.conditions)
    return Outcome(tuple(variables), NestedBounds(tuple(inner), outer), Domain(), terms, value, conditions)


def _region(variable: Symbol, kept: Sequence[Constraint], context: Context) -> Region | None:
    return region_of(variable, [constraint for constraint in kept if variable in constraint.symbols], context.algebra)


def _innermost(terms: Expr, waiting: Sequence[Symbol], kept: Sequence[Constraint], context: Context) -> Between:
    """A variable whose kept constraints are just a lower and an upper bound, affine in the others."""
    for variable in waiting:
        bounds = tuple(constraint for constraint in kept if variable in constraint.symbols)
        region = _region(variable, bounds, context) if any(len(unknowns(c)) > 1 for c in bounds) else None
        if region and (box := region.box) and all(map(is_affine, box)):
            cost = coefficient_of(terms, variable, context.facts)
            least = box[0] * cost + (box[1] - box[0]) * sets.least((ZERO, cost), context.sign)
            value = simplified(variable.domain.sum(least), context.facts)
            return Between(variable, box, bounds, terms.holding(variable), value)
    raise Stuck("unknown set")
