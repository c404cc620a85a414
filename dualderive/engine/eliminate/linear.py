"""A variable that appears linearly: the infimum is the support function of its domain."""

from __future__ import annotations

from dataclasses import replace

from dualderive.engine.eliminate.arguments import Linear
from dualderive.engine.eliminate.outcome import Context, Outcome
from dualderive.expr import ZERO, Array, Constraint, Expr, Kind, Symbol
from dualderive.expr.complex import real_product
from dualderive.expr.linear import derivative, symmetric_part
from dualderive.functions.calculus import sets
from dualderive.model.infimum import Region
from dualderive.prove import Facts


def coefficient_of(terms: Expr, variable: Symbol, facts: Facts) -> Expr:
    """Of each entry, in terms that are linear in the variable. A symmetric variable sees only the symmetric part."""
    domain = variable.domain
    coefficient = derivative(terms, variable, domain.entries)
    if variable.symmetric:
        coefficient = symmetric_part(coefficient, *domain.indices[-2:])
    return facts.given(domain.guards).prune(coefficient) if domain.indices else coefficient


def eliminate_linear(terms: Expr, region: Region, context: Context) -> Outcome:
    """inf ⟨c, x⟩ over x in S = -σ_S(-c). Over a shifted cone b + K that is ⟨c, b⟩, where c is in the dual of K."""
    variable, domain = region.variable, region.variable.domain
    cost = coefficient_of(terms, variable, context.facts)
    outcome = Outcome((variable,), Linear(cost, region), domain, real_product(cost, variable.entry))
    if region.size is not None:
        value = _over_a_set(cost, region, region.size, context)
        return replace(outcome, family=region.family, terms=region.axes.sum(outcome.terms), value=value)
    if variable.kind.semidefinite:
        # The dual of an intersection of cones is the sum of their duals.
        square, share = domain.with_rank(2), Kind.of("nonnegative", "symmetric")
        for sign in variable.kind.signs:
            cost -= sign * context.invent("matrix", square.outer, square.inner, share).at(*square.inner.entries)
        conditions = (Constraint(square, cost, ">>", ZERO),)
        return replace(outcome, family=square.outer, terms=square.inner.sum(outcome.terms), conditions=conditions)
    if box := region.box:
        return replace(outcome, value=sets.least_over_interval(cost, *box, context.sign))
    if half_line := region.half_line:
        side, bound = half_line
        return replace(outcome, value=cost * bound, conditions=(Constraint(domain, side * cost, ">=", ZERO),))
    return replace(outcome, conditions=(Constraint(domain, cost, "==", ZERO),))


def _over_a_set(cost: Expr, region: Region, size: Expr, context: Context) -> Expr:
    costs = Array.of(cost, region.axes)
    if region.norm is not None:
        dual = sets.dual_norm(region.norm, costs, context.facts.given(region.family.guards))
        assert dual is not None
        return region.axes.sum(real_product(cost, region.centre)) - size * dual
    if region.upper is not None:
        return sets.least_over_capped_simplex(costs, size, region.exact)
    least = sets.least(costs, context.sign)
    return size * (least if region.exact else sets.least((ZERO, least), context.sign))
