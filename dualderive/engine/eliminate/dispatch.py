"""Sorts terms by variable, and applies the rule that fits each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from dualderive.analysis.hessians import is_quadratic_call
from dualderive.analysis.occurrences import Occurrence, has_call, occurrences
from dualderive.engine import eliminate as rules
from dualderive.engine.algebra import Algebra
from dualderive.engine.conjugable import direct_variable
from dualderive.engine.eliminate.conjugates import eliminate_by_conjugate
from dualderive.engine.eliminate.linear import eliminate_linear
from dualderive.engine.eliminate.outcome import Context, Outcome, Stuck
from dualderive.engine.eliminate.regions import region_of
from dualderive.engine.hessian import degree_in
from dualderive.engine.sites import clusters
from dualderive.expr import Constraint, Expr, Rational, Symbol, Term, total, unknowns
from dualderive.functions import function_of, simplified
from dualderive.functions.abstract import is_membership
from dualderive.functions.base import simplified_constraint
from dualderive.functions.calculus.sets import squared_norm
from dualderive.immutable import immutable
from dualderive.model.names import Namer
from dualderive.prove import Facts


@immutable
class Remainder:
    """An infimum that no rule gives."""

    variables: tuple[Symbol, ...]
    terms: Expr
    kept: tuple[Constraint, ...]
    why: Stuck


@immutable
class InnerMinimum:
    constant: Expr
    outcomes: tuple[Outcome, ...] = ()
    remainders: tuple[Remainder, ...] = ()

    @property
    def invented(self) -> tuple[Symbol, ...]:
        return tuple(symbol for outcome in self.outcomes for symbol in outcome.invented)


def minimise(
    expr: Expr, variables: Sequence[Symbol], kept: Sequence[Constraint], sign: int, facts: Facts, namer: Namer
) -> InnerMinimum:
    """inf Σ f(x) over unlinked groups x of variables = Σ inf f(x)."""
    expr += total(own.domain.sum(own.left) for own in kept if is_membership(own))
    kept = [own for own in kept if not is_membership(own)]
    order = {variable: position for position, variable in enumerate(variables)}
    owners = {term: [symbol for symbol in term.symbols if symbol in order] for term in expr.terms}
    links = [[variable] for variable in variables] + [shared for shared in owners.values() if len(shared) > 1]
    groups = [sorted(group, key=order.__getitem__) for group in clusters(links + [unknowns(c) for c in kept])]
    leader = {variable: group[0] for group in groups for variable in group}
    terms: dict[Symbol, dict[Term, Rational]] = {group[0]: {} for group in groups}
    for term, holders in owners.items():
        if holders:
            terms[leader[holders[0]]][term] = expr.terms[term]
    outcomes, remainders = [], []
    for group in sorted(groups, key=lambda group: order[group[0]]):
        its_terms, its_kept = Expr(terms[group[0]]), tuple(c for c in kept if not c.symbols.isdisjoint(group))
        try:
            outcomes.append(eliminate(its_terms, group, its_kept, Context(sign, Algebra(facts), namer)))
        except Stuck as why:
            remainders.append(Remainder(tuple(group), its_terms, its_kept, why))
    return InnerMinimum(expr.where(lambda term: not owners[term]), tuple(outcomes), tuple(remainders))


def eliminate(terms: Expr, variables: Sequence[Symbol], kept: Sequence[Constraint], context: Context) -> Outcome:
    """The infimum of the terms over variables that they link, subject to the kept constraints. Raises `Stuck`."""
    outcome, facts = _by_rule(terms, variables, kept, context), context.facts
    return replace(
        outcome,
        value=simplified(outcome.value, facts.given(outcome.family.guards)),
        conditions=tuple(
            replace(simplified_constraint(own, facts), label=own.label or variables[0]) for own in outcome.conditions
        ),
        minimiser={v: simplified(value, facts.given(v.domain.guards)) for v, value in outcome.minimiser.items()},
        given=terms,
        invented=tuple(context.invented),
        obligations=tuple(context.algebra.proved),
    )


def _by_rule(terms: Expr, variables: Sequence[Symbol], kept: Sequence[Constraint], context: Context) -> Outcome:
    nonlinear = terms.where(lambda term: has_call(term) or degree_in(term, variables) > 1)
    discrete = any(variable.kind.discrete for variable in variables)
    if len(variables) == 1 and (not nonlinear or kept or discrete):
        if (region := region_of(variables[0], kept, context.algebra)) is None:
            raise Stuck("unknown set")
        if not nonlinear:
            return eliminate_linear(terms, region, context)
        return rules.eliminate_by_projection(terms, region, context) or rules.eliminate_at_endpoints(
            terms, nonlinear, region, context
        )
    if kept and not nonlinear:
        return rules.eliminate_nested_bounds(terms, variables, kept, context)
    if kept or discrete:
        raise Stuck("unknown set" if kept else "discrete coupling")
    if outcome := rules.eliminate_by_tangent(nonlinear, terms - nonlinear, variables, context):
        return outcome
    calls, polynomial_terms = occurrences(nonlinear, context.facts)
    plain_weights = all(term.weight.symbols.isdisjoint(variables) for term in calls)
    alone = len(calls) == 1 and plain_weights and not polynomial_terms
    quadratic = plain_weights and all(is_quadratic_call(term.call) for term in calls)
    quadratic = quadratic and all(degree_in(term, variables) == 2 for term in polynomial_terms.terms)
    if quadratic and not (alone and _is_plainly_convex(calls[0], context.facts)):
        return rules.eliminate_quadratic(terms, variables, context)
    try:
        if alone:
            return eliminate_by_conjugate(calls[0], terms - nonlinear, variables, context)
        squarable = calls and all(is_quadratic_call(term.call) or squared_norm(term.call) for term in calls)
        raise Stuck("several norms" if squarable else "several terms")
    except Stuck:
        if len(variables) == 1 and (
            outcome := rules.eliminate_by_stationarity(nonlinear, terms - nonlinear, variables[0], context)
        ):
            return outcome
        raise


def _is_plainly_convex(term: Occurrence, facts: Facts) -> bool:
    inside = facts.given(term.domain.guards)
    shape = function_of(term.call).curvature(term.call, inside)
    return bool(shape) and inside.nonnegative(shape * term.weight) and direct_variable(term, facts) is not None
