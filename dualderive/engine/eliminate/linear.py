"""A variable that appears linearly: the infimum is the support function of its domain."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from dualderive.analysis.curvature import is_discrete
from dualderive.analysis.occurrences import Occurrence, is_affine, occurrences
from dualderive.engine.eliminate.outcome import Context, Outcome
from dualderive.engine.placement import placement, strict_sign
from dualderive.engine.sites import argument_placement, declared_signs, is_semidefinite, unknowns
from dualderive.expr import ONE, ZERO, Array, Call, Constraint, Domain, Entry, Expr, Family, Index, Symbol, grouped
from dualderive.expr.linear import all_negative, derivative, quotient, symmetric_part
from dualderive.functions import function_of
from dualderive.functions.absolute import ABS, POS
from dualderive.functions.extremes import MAX, MAXIMUM, MIN, MINIMUM, SUM_LARGEST
from dualderive.functions.norms import HALF, NORM2, QUAD_ROOT, Norm
from dualderive.functions.power import SQUARE
from dualderive.functions.quadratic import QUAD_FORM
from dualderive.model.notes import say
from dualderive.prove import DEFINITE, Facts, definiteness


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


def region_of(variable: Symbol, kept: Sequence[Constraint], facts: Facts) -> Region | None:
    """None unless they make a set whose support function is known, and which is proved not to be empty."""
    attributes, inside = variable.attributes, facts.given(variable.domain.guards)
    bounds: dict[int, list[Expr]] = {1: [], -1: []}
    for sign in declared_signs(variable):
        bounds[sign].append(ONE if {"positive", "integer"} <= attributes else ZERO)
    if "binary" in attributes or "sign" in attributes:
        bounds = {1: [ZERO if "binary" in attributes else -ONE, *bounds[1]], -1: [ONE, *bounds[-1]]}
    if (kept and (variable.symmetric or "sign" in attributes)) or any(unknowns(c) != [variable] for c in kept):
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
    region = Region(variable)
    for sign, own in bounds.items():
        tightest = [b for b in own if all(inside.nonnegative(sign * (b - other)) for other in own)]
        if own and (not tightest or (is_discrete(variable) and not tightest[0].integral)):
            return None
        region.lower, region.upper = (
            (next(iter(tightest), None), None) if sign > 0 else (region.lower, next(iter(tightest), None))
        )
    if region.lower is not None and region.upper is not None and not inside.nonnegative(region.upper - region.lower):
        return None
    if not others:
        return region
    if len(others) > 1 or not others[0].entrywise:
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


def coefficient_of(terms: Expr, variable: Symbol, facts: Facts) -> Expr:
    """Of each entry, in terms that are linear in the variable. A symmetric variable sees only the symmetric part."""
    domain = variable.domain
    coefficient = derivative(terms, variable, domain.entries)
    if variable.symmetric:
        coefficient = symmetric_part(coefficient, *domain.indices[-2:])
    return facts.given(domain.guards).prune(coefficient) if domain.indices else coefficient


def eliminate_linear(terms: Expr, region: Region, context: Context) -> Outcome:
    variable, domain = region.variable, region.variable.domain
    cost = coefficient_of(terms, variable, context.facts)
    outcome = Outcome((variable,), "linear", domain, cost * variable.entry)
    outcome.collected = domain.sum(context.sign * bracketed(context.sign * cost) * variable.entry)
    shown = Family(domain, context.sign * cost)
    if region.size is not None:
        _over_a_set(outcome, cost, region, context)
    elif is_semidefinite(variable):
        _over_the_cone(outcome, cost, context)
    elif region.lower is not None and region.upper is not None:
        _over_a_box(outcome, cost, region, context)
    elif (bound := region.upper if region.lower is None else region.lower) is not None:
        side = -1 if region.lower is None else 1
        outcome.value = cost * bound
        outcome.conditions = [Constraint(domain, side * cost, ">=", ZERO)]
        limit = Constraint(domain, variable.entry, ">=" if side > 0 else "<=", bound)
        outcome.blocks = [
            say(
                "{} appears linearly, with {}. If its coefficient {} has "
                + ("an entry of " if domain.indices else "")
                + "the wrong sign, moving {} away from its bound takes the terms to {}. If not, they are {} at the bound.",
                variable, limit, shown, variable, context.lost, context.least,
            )
        ]  # fmt: skip
    else:
        outcome.vanishes = True
        outcome.conditions = [Constraint(domain, cost, "==", ZERO)]
        outcome.blocks = [
            say(
                "{} is free and appears linearly. Unless its coefficient {} is zero, moving {} "
                + ("against" if context.sign > 0 else "along")
                + " that coefficient takes the terms to {}.",
                variable, shown, variable, context.lost,
            )
        ]  # fmt: skip
    if variable.symmetric:
        outcome.blocks.insert(
            0, say("As {} is symmetric, only the symmetric part of its coefficient counts.", variable)
        )
    return outcome


def bracketed(coefficient: Expr) -> Expr:
    return -grouped(-coefficient) if all_negative(coefficient) else grouped(coefficient)


def _over_the_cone(outcome: Outcome, cost: Expr, context: Context) -> None:
    (variable,) = outcome.variables
    domain = variable.domain.with_rank(2)
    outcome.family, outcome.terms = domain.outer, domain.inner.sum(outcome.terms)
    outcome.blocks = [
        say(
            "{} is semidefinite and appears linearly. If its coefficient has an eigenvalue of the wrong sign, growing "
            "{} along that eigenvector takes the terms to {}. If not, they are {} at zero.",
            variable, variable, context.lost, context.least,
        )
    ]  # fmt: skip
    for sign in declared_signs(variable):
        share = context.invent("matrix", domain.outer, domain.inner, ["nonnegative", "symmetric"])
        cost -= sign * share.at(*domain.inner.entries)
        outcome.blocks.append(
            say("Its entries' sign lets a nonnegative matrix {} take a share of the coefficient.", context.invented[-1])
        )
    outcome.conditions = [Constraint(domain, cost, ">>", ZERO)]


def _over_a_box(outcome: Outcome, cost: Expr, region: Region, context: Context) -> None:
    variable, lower, upper = region.variable, region.lower, region.upper
    assert lower is not None and upper is not None
    if lower == -upper:
        outcome.value = -upper * ABS(cost)
    elif not lower:
        outcome.value = upper * extreme_of((ZERO, cost), context)
    else:
        outcome.value = extreme_of((lower * cost, upper * cost), context)
        outcome.namable = [("residual", Family(variable.domain, context.sign * cost))]
    outcome.rule = "support function"
    outcome.blocks = [
        say(
            "{} appears linearly, and each entry lies between {} and {}. Whichever sign its coefficient has, a term is "
            "{} at one of these two ends.",
            variable, lower, upper, context.least,
        )
    ]  # fmt: skip


def extreme_of(values: Sequence[Expr], context: Context) -> Expr:
    """Their least, written so that the dual shows a `max` where the primal maximises."""
    return MINIMUM(*values) if context.sign > 0 else -MAXIMUM(*(-value for value in values))


def _over_a_set(outcome: Outcome, cost: Expr, region: Region, context: Context) -> None:
    variable, size, axes = region.variable, region.size, region.axes
    assert size is not None
    outcome.rule, outcome.family, outcome.terms = "support function", region.family, axes.sum(outcome.terms)
    if region.norm is not None:
        norm = function_of(region.norm)
        assert isinstance(norm, Norm)
        dual = norm.dual(region.norm, Array.of(cost, axes), context.facts.given(region.family.guards))
        assert dual is not None
        outcome.value = axes.sum(cost * region.centre) - size * dual
        reason = "in a ball, over which a linear function ranges as far as the radius times its coefficient's dual norm"
    elif region.upper is None:
        least = MIN(Array.of(cost, axes)) if context.sign > 0 else -MAX(Array.of(-cost, axes))
        outcome.value = size * (least if region.exact else extreme_of((ZERO, least), context))
        reason = "in a simplex, so the best it can do is to put all its weight on the best coefficient"
    else:
        outcome.value = -SUM_LARGEST(Array.of(-cost if region.exact else POS(-cost), axes), size)
        reason = "in a box with a budget, so the best it can do is to fill the entries with the best coefficients"
    outcome.blocks = [say("{} appears linearly and stays " + reason + ".", variable)]
