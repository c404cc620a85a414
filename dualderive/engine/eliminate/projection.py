"""A variable in a box or a ball that stands only in a distance: the infimum is at the nearest point."""

from __future__ import annotations

from dualderive.analysis.occurrences import Occurrence, occurrences
from dualderive.engine.conjugable import argument_placement
from dualderive.engine.eliminate.arguments import Projection
from dualderive.engine.eliminate.outcome import Context, Outcome
from dualderive.expr import ZERO, Array, Expr, Family
from dualderive.functions import function_of, simplified
from dualderive.functions.calculus import sets
from dualderive.functions.power import SQUARE
from dualderive.model.infimum import Region
from dualderive.prove.claims import Sign


def eliminate_by_projection(terms: Expr, region: Region, context: Context) -> Outcome | None:
    """inf w·f(x - r) over x in S = w·f(dist(r, S)), where w >= 0 and f rises with that distance.

    For a box the distance is taken entry by entry, so f may be any function that grows with its entries' magnitudes.
    """
    variable, facts, algebra = region.variable, context.facts, context.algebra
    calls, rest = occurrences(terms, facts)
    if len(calls) != 1 or rest or variable.kind.discrete or variable.symmetric:
        return None
    (term,) = calls
    call, function, inside = term.call, function_of(term.call), algebra.given(term.domain.guards)
    if not function.even or variable in term.weight.symbols or (call.scale is not None and call.scale.unknown):
        return None
    if (located := argument_placement(term, call.arguments[0], algebra)) is None:
        return None
    axes, placed = located
    if placed.slope.number not in (1, -1) or not inside.proves("the distance is a cost", Sign(term.weight, ">=")):
        return None
    target, place = -placed.slope * placed.rest, placed.entry.place

    def here(value: Expr | None) -> Expr | None:
        return None if value is None else Family(variable.domain, value).at(place)

    ends = region.lower, region.upper
    if region.size is not None and region.norm is not None and sets.is_cube(region.norm):
        ends = region.centre - region.size, region.centre + region.size
    elif region.size is not None:
        return _onto_a_ball(
            term, region, placed.per_entry(target, facts), placed.per_entry(term.weight, facts), context
        )
    if ends == (None, None):
        return None
    nearest, distance = sets.nearest_in_interval(target, *map(here, ends))
    value = term.weight * call.with_first(Array.of(distance, axes)).expr
    argument, best = Projection(placed.per_entry(target, facts)), {variable: placed.per_entry(nearest, facts)}
    return Outcome((variable,), argument, term.domain, term.weight * call.expr, value, (), best, term.weight)


def _onto_a_ball(term: Occurrence, region: Region, target: Expr, weight: Expr, context: Context) -> Outcome | None:
    """The terms of each member of the family must be the ball's own norm of x - r, or its square."""
    variable, family, axes, norm = region.variable, region.family, region.axes, region.norm
    if norm is None or region.size is None or not weight.free.isdisjoint(axes.indices):
        return None
    nearest, distance = sets.nearest_in_ball(Array.of(target - region.centre, axes), norm, region.size)
    for sign in (1, -1):
        offset = norm.with_first(Array.of(sign * (variable.entry - target), axes))
        for whole, least in ((offset.expr, distance), (sets.squared_norm(offset), SQUARE(distance))):
            if whole and simplified(family.sum(weight * whole) - term.expr, context.facts) == ZERO:
                best = {variable: region.centre + nearest.at(*axes.entries)}
                return Outcome(
                    (variable,), Projection(target), family, weight * whole, weight * least, (), best, weight
                )
    return None
