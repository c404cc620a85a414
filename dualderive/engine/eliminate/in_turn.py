"""Linear variables that bound each other, such as 0 <= x[i, j] <= y[i]: the infimum over one after the other."""

from __future__ import annotations

from collections.abc import Sequence

from dualderive.analysis import curvature
from dualderive.analysis.occurrences import is_affine
from dualderive.engine.eliminate.linear import coefficient_of, eliminate_linear, extreme_of
from dualderive.engine.eliminate.outcome import Context, Outcome, Stuck
from dualderive.engine.eliminate.regions import NO_KNOWN_SET, region_of
from dualderive.engine.sites import unknowns
from dualderive.expr import ZERO, Constraint, Domain, Expr, Symbol
from dualderive.expr.linear import replace_symbols
from dualderive.functions import simplified
from dualderive.model.notes import Display, Extremum, equation, say


def eliminate_in_turn(
    terms: Expr, variables: Sequence[Symbol], kept: Sequence[Constraint], context: Context
) -> Outcome:
    outcome = Outcome(tuple(variables), "support function", Domain(), terms, collected=terms)
    waiting, facts = list(variables), context.facts
    while any(len(unknowns(constraint)) > 1 for constraint in kept):
        variable, lower, upper = _innermost(waiting, kept, context)
        own = terms.holding(variable)
        cost = coefficient_of(own, variable, facts)
        value = simplified(
            variable.domain.sum(lower * cost + (upper - lower) * extreme_of((ZERO, cost), context)), facts
        )
        bounds = tuple(constraint for constraint in kept if variable in constraint.symbols)
        best = Extremum(context.infimum, (variable,), context.sign * own, bounds)
        outcome.blocks += [
            say("With the others fixed, each entry of {} is best at {} or at {}:", variable, lower, upper),
            Display((equation(best, context.sign * value),)),
        ]
        terms, kept = terms - own + value, [constraint for constraint in kept if variable not in constraint.symbols]
        waiting.remove(variable)
    for variable in waiting:
        if (region := region_of(variable, [c for c in kept if variable in c.symbols], facts)) is None:
            raise Stuck(*NO_KNOWN_SET)
        last = eliminate_linear(terms.holding(variable), region, context)
        outcome.value += last.family.sum(last.value)
        outcome.conditions += last.conditions
        outcome.blocks += last.blocks
    outcome.value += terms.where(lambda term: term.symbols.isdisjoint(waiting))
    if curvature(outcome.value, facts) is None and not any(variable.domain.indices for variable in variables):
        outcome.value = _at_vertices(terms, waiting, kept, context) or outcome.value
    return outcome


def _at_vertices(terms: Expr, waiting: Sequence[Symbol], kept: Sequence[Constraint], context: Context) -> Expr | None:
    """The same value over one scalar in a box, in a form whose curvature shows."""
    region = region_of(waiting[0], kept, context.facts) if len(waiting) == 1 else None
    if region is None or region.box is None:
        return None
    return extreme_of([replace_symbols(terms, {waiting[0]: end}) for end in region.box], context)


def _innermost(waiting: Sequence[Symbol], kept: Sequence[Constraint], context: Context) -> tuple[Symbol, Expr, Expr]:
    """A variable whose kept constraints are just a lower and an upper bound, affine in the others."""
    for variable in waiting:
        region = region_of(variable, [c for c in kept if variable in c.symbols], context.facts)
        if region and region.box and all(map(is_affine, region.box)) and _bounds_hold_others(variable, kept):
            return variable, *region.box
    raise Stuck(*NO_KNOWN_SET)


def _bounds_hold_others(variable: Symbol, kept: Sequence[Constraint]) -> bool:
    return any(variable in constraint.symbols and len(unknowns(constraint)) > 1 for constraint in kept)
