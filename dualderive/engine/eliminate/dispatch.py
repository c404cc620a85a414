"""Sorts the Lagrangian's terms by variable, and applies the rule that fits each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from dualderive.analysis.curvature import call_curvature, is_discrete
from dualderive.analysis.hessians import is_quadratic_call
from dualderive.analysis.occurrences import Occurrence, has_call, occurrences
from dualderive.engine.eliminate.conjugates import eliminate_by_conjugate
from dualderive.engine.eliminate.in_turn import eliminate_in_turn
from dualderive.engine.eliminate.linear import eliminate_linear
from dualderive.engine.eliminate.outcome import Context, Outcome, Stuck
from dualderive.engine.eliminate.quadratic import degree_in, eliminate_quadratic
from dualderive.engine.eliminate.regions import NO_KNOWN_SET, region_of
from dualderive.engine.eliminate.stationary import eliminate_by_stationarity
from dualderive.engine.eliminate.two_values import linearised
from dualderive.engine.sites import direct_variable, unknowns
from dualderive.engine.staying import clusters
from dualderive.expr import ONE, ZERO, Constraint, Expr, Rational, Symbol, Term
from dualderive.functions import function_of, simplified
from dualderive.functions.base import simplified_constraint
from dualderive.functions.norms import NORM2
from dualderive.model.notes import say


@dataclass(frozen=True)
class Remainder:
    """An infimum that no rule gives."""

    variables: tuple[Symbol, ...]
    terms: Expr
    kept: tuple[Constraint, ...]
    why: Stuck


@dataclass
class InnerMinimum:
    constant: Expr
    outcomes: list[Outcome] = field(default_factory=list)
    remainders: list[Remainder] = field(default_factory=list)


def minimise(expr: Expr, variables: Sequence[Symbol], kept: Sequence[Constraint], context: Context) -> InnerMinimum:
    order = {variable: position for position, variable in enumerate(variables)}
    owners = {term: [symbol for symbol in term.symbols if symbol in order] for term in expr.terms}
    links = [[variable] for variable in variables] + [own for own in owners.values() if len(own) > 1]
    groups = [sorted(group, key=order.__getitem__) for group in clusters(links + [unknowns(c) for c in kept])]
    leader = {variable: group[0] for group in groups for variable in group}
    terms: dict[Symbol, dict[Term, Rational]] = {group[0]: {} for group in groups}
    for term, own in owners.items():
        if own:
            terms[leader[own[0]]][term] = expr.terms[term]
    found = InnerMinimum(expr.where(lambda term: not owners[term]))
    for group in sorted(groups, key=lambda group: order[group[0]]):
        own_terms = Expr(terms[group[0]])
        own_kept = tuple(c for c in kept if not c.symbols.isdisjoint(group))
        try:
            found.outcomes.append(_tidied(_by_rule(own_terms, group, own_kept, context), context))
        except Stuck as why:
            found.remainders.append(Remainder(tuple(group), own_terms, own_kept, why))
    return found


def _by_rule(terms: Expr, variables: list[Symbol], kept: Sequence[Constraint], context: Context) -> Outcome:
    nonlinear = terms.where(lambda term: has_call(term) or degree_in(term, variables) > 1)
    if len(variables) == 1 and (not nonlinear or kept or is_discrete(variables[0])):
        return _linear(terms, nonlinear, variables[0], kept, context)
    if kept and not nonlinear:
        return eliminate_in_turn(terms, variables, kept, context)
    if kept:
        raise Stuck(*NO_KNOWN_SET)
    if any(map(is_discrete, variables)):
        raise Stuck("a nonlinear term couples a discrete variable with another one")
    found, polynomial_terms = occurrences(nonlinear, context.facts)
    plain_weights = all(own.weight.symbols.isdisjoint(variables) for own in found)
    alone = len(found) == 1 and plain_weights and not polynomial_terms
    quadratic = plain_weights and all(is_quadratic_call(own.call) for own in found)
    quadratic = quadratic and all(degree_in(term, variables) == 2 for term in polynomial_terms.terms)
    if quadratic and not (alone and _is_plainly_convex(found[0], context)):
        return eliminate_quadratic(terms, variables, context)
    try:
        if alone:
            return eliminate_by_conjugate(found[0], terms - nonlinear, variables, context)
        squarable = all(is_quadratic_call(own.call) or own.call.head is NORM2 for own in found)
        hint = "square the norm: quadratics alone have a closed form, convex or not" if found and squarable else ""
        raise Stuck("it stands in several nonlinear terms at once, or in a product of unknowns", hint)
    except Stuck:
        if len(variables) == 1 and (
            outcome := eliminate_by_stationarity(nonlinear, terms - nonlinear, variables[0], context)
        ):
            return outcome
        raise


def _is_plainly_convex(own: Occurrence, context: Context) -> bool:
    inside = context.facts.given(own.domain.guards)
    shape = function_of(own.call).curvature(own.call, inside)
    return bool(shape) and inside.nonnegative(shape * own.weight) and direct_variable(own, context.facts) is not None


def _linear(terms: Expr, nonlinear: Expr, variable: Symbol, kept: Sequence[Constraint], context: Context) -> Outcome:
    if (region := region_of(variable, kept, context.facts)) is None:
        raise Stuck(*NO_KNOWN_SET)
    if not nonlinear:
        return eliminate_linear(terms, region, context)
    if not variable.attributes.isdisjoint(("binary", "sign")):
        ends = (ZERO if "binary" in variable.attributes else -ONE, ONE)
        why = "Each entry of {} takes two values, and on two values every function is affine."
    elif region.box and _is_concave_on(region.box, nonlinear, variable, context):
        ends = region.box
        why = "The terms bend so that each entry of {} is best at an end of its range, so only their chord counts."
    else:
        hint = "give the nonlinear term's argument a variable and a constraint of its own: the bound may be weaker"
        raise Stuck("a nonlinear term meets its whole values or its kept constraints", hint)
    affine = simplified(linearised(terms, variable, ends), context.facts)
    outcome = eliminate_linear(affine, region, context)
    outcome.constant, outcome.collected = affine.where(lambda term: variable not in term.symbols), terms
    outcome.blocks.insert(0, say(why, variable))
    return outcome


def _is_concave_on(box: tuple[Expr, Expr], nonlinear: Expr, variable: Symbol, context: Context) -> bool:
    found, rest = occurrences(nonlinear, context.facts)
    for own in found:
        inside = context.facts.given(own.domain.guards)
        shape = call_curvature(own.call, inside)
        if shape is None or variable in own.weight.symbols or not inside.nonnegative(-shape * own.weight):
            return False
    return not rest and context.facts.given(variable.domain.guards).positive(box[1] - box[0])


def _tidied(outcome: Outcome, context: Context) -> Outcome:
    facts = context.facts
    outcome.value = simplified(outcome.value, facts.given(outcome.family.guards))
    conditions = (simplified_constraint(condition, facts) for condition in outcome.conditions)
    outcome.conditions = [replace(condition, label=outcome.variables[0]) for condition in conditions]
    outcome.minimiser = {v: simplified(value, facts.given(v.domain.guards)) for v, value in outcome.minimiser.items()}
    return outcome
