"""Recognises the sets whose support function is known: boxes, balls and simplices."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from dualderive.analysis.isolate import placement
from dualderive.analysis.occurrences import Occurrence, is_affine, occurrences
from dualderive.engine.algebra import Algebra, Refused
from dualderive.engine.conjugable import argument_placement
from dualderive.expr import ONE, ZERO, Constraint, Domain, Entry, Expr, Index, Symbol, constant, unknowns
from dualderive.functions.calculus import sets
from dualderive.model.infimum import Region
from dualderive.prove import Facts
from dualderive.prove.claims import NonEmpty, Sign, Whole


def region_of(variable: Symbol, kept: Sequence[Constraint], algebra: Algebra) -> Region | None:
    """None unless they make a set whose support function is known, and which is proved not to be empty.

    The bounds of a box may hold other variables.
    """
    kind = variable.kind
    if (kept and kind.symmetric) or (kind.values == "sign" and (kept or kind.signs)):
        return None
    if kind.semidefinite and kind.discrete:
        return None
    try:
        region, others = _within_bounds(variable, kept, algebra)
        if not others:
            return region
        if len(others) > 1 or not others[0].entrywise or any(unknowns(c) != [variable] for c in kept):
            return None
        return (_with_budget if is_affine(others[0].excess) else _with_ball)(region, others[0], algebra)
    except Refused:
        return None


def _within_bounds(variable: Symbol, kept: Sequence[Constraint], algebra: Algebra) -> tuple[Region, list[Constraint]]:
    """With the constraints that are no bounds."""
    kind, inside, others = variable.kind, algebra.given(variable.domain.guards), []
    ends = dict(zip((1, -1), kind.two_values or (), strict=False))
    bounds = {side: [constant(ends[side])] if ends else [] for side in (1, -1)}
    for side in kind.signs:
        bounds[side].append(ZERO)
    for constraint in kept:
        placed = placement(constraint.excess, constraint.domain, variable, algebra.facts)
        if placed is None or placed.guards or not constraint.is_inequality:
            others.append(constraint)
        else:
            side = -algebra.given(constraint.domain.guards).sign(
                "the kept bound's slope has a strict sign", placed.slope
            )
            bounds[side].append(algebra.solved("the kept bound's slope has a strict sign", placed))
    lower, upper = (_tightest(bounds[side], side, variable, inside) for side in (1, -1))
    if lower is not None and upper is not None:
        inside.require("the bounds are in order", Sign(upper - lower, ">="))
    return Region(variable, lower, upper), others


def _tightest(bounds: Sequence[Expr], side: int, variable: Symbol, algebra: Algebra) -> Expr | None:
    for bound in bounds:
        others = (other for other in bounds if other is not bound)
        if all(algebra.proves("one bound is the tightest", Sign(side * (bound - other), ">=")) for other in others):
            if variable.kind.discrete:
                algebra.require("a whole variable's bound is whole", Whole(bound))
            return bound
    if bounds:
        raise Refused
    return None


def _aligned(
    region: Region, entry: Entry, family: Domain, axes: Domain, facts: Facts
) -> tuple[Region, dict[Index, Index]]:
    """With its family and axes in the variable's own indices, if the entry is each of its entries once."""
    indices = [part.atom for part in entry.place]
    if set(indices) != {*family.indices, *axes.indices} or not placement(
        entry.expr, family * axes, entry.symbol, facts
    ):
        raise Refused
    names = {old: new for old, new in zip(indices, entry.symbol.domain.indices, strict=True) if isinstance(old, Index)}
    return replace(region, family=family.renamed(names).with_rank(0), axes=axes.renamed(names)), names


def _with_budget(region: Region, constraint: Constraint, algebra: Algebra) -> Region | None:
    moving = constraint.excess.where(lambda term: term.unknown)
    product = next(moving.products())
    entry, size = next(iter(product.factors)), (moving - constraint.excess) / product.coefficient
    if len(moving.terms) > 1 or len(product.factors) > 1 or not isinstance(entry, Entry) or region.lower != ZERO:
        return None
    if product.coefficient < 0 and not constraint.is_equation:
        return None
    region, names = _aligned(region, entry, constraint.domain, product.domain, algebra.facts)
    size, inside, variable = size.renamed(names), algebra.given(region.family.guards), region.variable
    region = replace(region, size=size, exact=constraint.is_equation)
    inside.require("the budget is nonnegative", Sign(size, ">="))
    inside.require("the simplex has a vertex", NonEmpty(region.axes))
    if variable.kind.discrete:
        inside.require("a whole variable's budget is whole", Whole(size))
    entries = algebra.given(variable.domain.guards)
    if region.upper is None or entries.proves("the budget is within the caps", Sign(region.upper - size, ">=")):
        return replace(region, upper=None)
    inside.require("the capped budget is positive", Sign(size, ">"))
    inside.require("the caps can hold the kept budget", Sign(region.axes.sum(ONE) - size, ">="))
    return region if region.upper == ONE else None


def _with_ball(region: Region, constraint: Constraint, algebra: Algebra) -> Region | None:
    inside = algebra.given(constraint.domain.guards)
    (term, *others), rest = occurrences(constraint.excess, inside.facts)
    if others or rest.unknown or constraint.is_equation or not region.variable.kind.is_subspace:
        return None
    if region.lower is not None or region.upper is not None or term.call.scale is not None:
        return None
    if not term.weight.free.isdisjoint(term.domain.indices):
        return None
    inside.require("the ball's level is nonnegative", Sign(-rest, ">="))
    level = inside.quotient(-rest, inside.require("the ball's weight is positive", Sign(term.weight, ">")))
    if (ball := sets.as_ball(term.call, term.domain, level, inside.facts)) is None:
        return None
    norm, radius = ball
    placed = argument_placement(Occurrence(constraint.domain, norm, ONE), norm.arguments[0], algebra)
    if placed is None or placed[1].slope.number not in (1, -1):
        return None
    region, names = _aligned(region, placed[1].entry, constraint.domain, placed[0], algebra.facts)
    if sets.dual_norm(norm, norm.arguments[0], inside.facts) is None:
        return None
    centre = -placed[1].rest * placed[1].slope
    return replace(region, size=radius.renamed(names), norm=norm.renamed(names), centre=centre.renamed(names))
