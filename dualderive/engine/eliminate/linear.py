"""A variable that appears linearly: the infimum is the support function of its domain."""

from __future__ import annotations

from collections.abc import Sequence

from dualderive.engine.eliminate.outcome import Context, Outcome
from dualderive.engine.eliminate.regions import Region
from dualderive.engine.sites import declared_signs, is_semidefinite
from dualderive.expr import ZERO, Array, Constraint, Expr, Family, Symbol, grouped
from dualderive.expr.linear import all_negative, derivative, symmetric_part
from dualderive.functions import function_of
from dualderive.functions.absolute import ABS, POS
from dualderive.functions.extremes import MAX, MAXIMUM, MIN, MINIMUM, SUM_LARGEST
from dualderive.functions.norms import Norm
from dualderive.model.notes import say
from dualderive.prove import Facts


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
        outcome.value, outcome.product = cost * bound, (side * cost, side * (variable.entry - bound))
        outcome.conditions = [Constraint(domain, side * cost, ">=", ZERO)]
        limit = Constraint(domain, variable.entry, ">=" if side > 0 else "<=", bound)
        outcome.blocks = [
            say(
                "{} appears linearly, with {}. If its coefficient {} has "
                + ("an entry of " if domain.indices else "")
                + "the wrong sign, moving {} away from its bound takes the terms to {}. If not, they are {} at the "
                "bound.",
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
