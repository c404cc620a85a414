"""Recognises the sets whose support function is known: boxes, balls and simplices."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from dualderive.analysis.curvature import is_discrete
from dualderive.analysis.occurrences import Occurrence, is_affine, occurrences
from dualderive.engine.placement import placement, strict_sign
from dualderive.engine.sites import argument_placement, declared_signs, is_semidefinite, unknowns
from dualderive.expr import ONE, ZERO, Array, Call, Constraint, Domain, Entry, Expr, Index, Symbol
from dualderive.expr.linear import quotient
from dualderive.functions.norms import HALF, NORM2, QUAD_ROOT, Norm
from dualderive.functions.power import SQUARE
from dualderive.functions.quadratic import QUAD_FORM
from dualderive.prove import DEFINITE, Facts, definiteness

NO_KNOWN_SET = (
    "its domain and the kept constraints are not proved to be a box, a ball or a simplex with a point in it",
    "say under `assume` that the bounds are in order, or take the constraints out of `keep`",
)


@dataclass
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


def region_of(variable: Symbol, kept: Sequence[Constraint], facts: Facts) -> Region | None:
    """None unless they make a set whose support function is known, and which is proved not to be empty.

    The bounds of a box may hold other variables.
    """
    attributes, inside = variable.attributes, facts.given(variable.domain.guards)
    bounds: dict[int, list[Expr]] = {1: [], -1: []}
    for sign in declared_signs(variable):
        bounds[sign].append(ZERO)
    if "binary" in attributes or "sign" in attributes:
        bounds = {1: [ZERO if "binary" in attributes else -ONE, *bounds[1]], -1: [ONE, *bounds[-1]]}
    if kept and (variable.symmetric or "sign" in attributes):
        return None
    if ("sign" in attributes and declared_signs(variable)) or (is_semidefinite(variable) and is_discrete(variable)):
        return None
    others = []
    for constraint in kept:
        found = placement(constraint.excess, constraint.domain, variable, facts) if constraint.entrywise else None
        sign = strict_sign(found.slope, facts.given(constraint.domain.guards)) if found and not found.guards else 0
        if found and sign and constraint.relation != "==":
            bounds[-sign].append(found.solution(facts))
        else:
            others.append(constraint)
    for sign, own in bounds.items():
        tightest = [b for b in own if all(inside.nonnegative(sign * (b - other)) for other in own)]
        if own and (not tightest or (is_discrete(variable) and not tightest[0].integral)):
            return None
        bounds[sign] = tightest
    region = Region(variable, next(iter(bounds[1]), None), next(iter(bounds[-1]), None))
    if region.lower is not None and region.upper is not None and not inside.nonnegative(region.upper - region.lower):
        return None
    if not others:
        return region
    if len(others) > 1 or not others[0].entrywise or any(unknowns(c) != [variable] for c in kept):
        return None
    return (
        _with_budget(region, others[0], facts) if is_affine(others[0].excess) else _with_ball(region, others[0], facts)
    )


def _aligned(region: Region, entry: Entry, family: Domain, axes: Domain, facts: Facts) -> dict[Index, Index] | None:
    """Sets the region's family and axes, in the variable's own indices, if the entry is each of its entries once."""
    own = region.variable.domain
    indices = [part.atom for part in entry.place]
    if set(indices) != {*family.indices, *axes.indices} or not placement(
        entry.expr, family * axes, entry.symbol, facts
    ):
        return None
    names = {old: new for old, new in zip(indices, own.indices, strict=True) if isinstance(old, Index)}
    region.family, region.axes = family.renamed(names).with_rank(0), axes.renamed(names)
    return names


def _with_budget(region: Region, constraint: Constraint, facts: Facts) -> Region | None:
    moving = constraint.excess.where(lambda term: term.unknown)
    product = next(moving.products())
    entry, size = next(iter(product.factors)), (moving - constraint.excess) / product.coefficient
    if len(moving.terms) > 1 or len(product.factors) > 1 or not isinstance(entry, Entry) or region.lower != ZERO:
        return None
    names = _aligned(region, entry, constraint.domain, product.domain, facts)
    if names is None or (product.coefficient < 0 and constraint.relation != "=="):
        return None
    region.size, region.exact = size.renamed(names), constraint.relation == "=="
    inside = facts.given(region.family.guards)
    if not inside.nonnegative(region.size) or not inside.nonempty(region.axes):
        return None
    if is_discrete(region.variable) and not region.size.integral:
        return None
    if region.upper is None or facts.given(region.variable.domain.guards).nonnegative(region.upper - region.size):
        region.upper = None
        return region
    fits = inside.positive(region.size) and inside.nonnegative(region.axes.sum(ONE) - region.size)
    return region if region.upper == ONE and fits else None


def _with_ball(region: Region, constraint: Constraint, facts: Facts) -> Region | None:
    inside = facts.given(constraint.domain.guards)
    found, rest = occurrences(constraint.excess, inside)
    if len(found) > 1 or rest.unknown or constraint.relation == "==" or is_discrete(region.variable):
        return None
    own, call = found[0], found[0].call
    if region.lower is not None or region.upper is not None or call.scale is not None:
        return None
    if (
        not own.weight.free.isdisjoint(own.domain.indices)
        or not inside.positive(own.weight)
        or not inside.nonnegative(-rest)
    ):
        return None
    size = quotient(-rest, own.weight)
    if call.head is SQUARE:
        norm = NORM2(Array.of(call.arguments[0].scalar, own.domain)).atom
    elif own.domain.indices or own.domain.guards:
        return None
    elif call.head is QUAD_FORM and definiteness(call.arguments[1], inside) == DEFINITE:
        norm = QUAD_ROOT(*call.arguments).atom
    else:
        norm = call
    if not isinstance(norm, Call) or not isinstance(norm.head, Norm):
        return None
    placed = argument_placement(Occurrence(constraint.domain, norm, ONE), norm.arguments[0], facts)
    if placed is None or placed[1].slope.number not in (1, -1):
        return None
    names = _aligned(region, placed[1].entry, constraint.domain, placed[0], facts)
    if names is None or norm.head.dual(norm, norm.arguments[0], inside) is None:
        return None
    region.size = (size if norm is call else size**HALF).renamed(names)
    region.norm, region.centre = norm.renamed(names), (-placed[1].rest * placed[1].slope).renamed(names)
    return region
