"""Brings a problem to normal form.

Each term is then parameters times at most one of: an entry of a variable, or a call whose arguments are in normal form.
A product of unknowns is left only where no convex or concave reading of it is known, and in an objective's
long quadratic form in numbers.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from dualderive.analysis.curvature import call_curvature, curvature, problem_flaws
from dualderive.analysis.hessians import convex_long_form, is_quadratic, long_form, polynomial, with_squares_completed
from dualderive.analysis.occurrences import domains, has_call, is_affine, unknown_degree
from dualderive.analysis.products import may_be_spelling, with_products_recognised, with_quotients_merged
from dualderive.analysis.rereading import as_fraction, readings, reads_as_nonnegative
from dualderive.analysis.squares import may_have_squares, with_squares
from dualderive.analysis.tangents import with_tangents_taken_out
from dualderive.expr import (
    Array,
    Call,
    Constraint,
    Domain,
    Entry,
    Expr,
    Group,
    Product,
    Term,
    total,
)
from dualderive.expr.linear import inline_grouped, is_unknown, multiply_out
from dualderive.functions import simplified
from dualderive.functions.absolute import ABS
from dualderive.model import Problem
from dualderive.prove import Facts, satisfied


def normalise(problem: Problem) -> Problem:
    """The constraints keep their places. Domains that the rewriting would lose follow them, as kept constraints."""
    if normalise not in problem.memo:
        problem.memo[normalise] = _normalised(problem)
    normal: Problem = problem.memo[normalise]
    return normal


def _normalised(problem: Problem) -> Problem:
    facts = problem.facts()
    constraints = tuple(_normal_constraint(constraint, facts) for constraint in problem.constraints)
    normal = replace(problem, objective=_normal_objective(problem, facts), constraints=constraints, vanished=())
    normal = _reread(normal, facts)
    return replace(normal, constraints=normal.constraints + tuple(_lost_domains(problem, normal, facts)))


def _normal_objective(problem: Problem, facts: Facts) -> Expr:
    if products := long_form(objective := problem.objective):
        rest = _recognised(inline_grouped(objective - products, is_unknown), facts)
        squares = rest.where(lambda t: is_quadratic(t) and not t.depth and all(own.unknown for own in t.symbols))
        expanded = polynomial(squares) + products
        if convex_long_form(expanded, problem.sign) == expanded.where(lambda term: unknown_degree(term) > 1):
            return expanded + normal_form(rest - squares, facts)
    return normal_form(objective, facts)


def with_form_completed(problem: Problem) -> Problem:
    """With the objective's long form as a sum of squares, for the methods that work term by term."""
    is_long = long_form(problem.objective)
    return problem.with_objective(normal_form(problem.objective, problem.facts())) if is_long else problem


def normal_form(expr: Expr, facts: Facts) -> Expr:
    if all(map(_is_plain, expr.terms)):
        return expr
    return _completed(with_quotients_merged(_recognised(inline_grouped(expr, is_unknown), facts), facts), facts)


def _is_plain(term: Term) -> bool:
    leaves = all(isinstance(atom, Entry) and atom.symbol.definition is None for atom in term.factors)
    return leaves and not term.guards and unknown_degree(term) < 2


def _recognised(expr: Expr, facts: Facts) -> Expr:
    """Squares first, while their brackets are whole; then each call from the inside out; then products with calls."""
    expr = expr.map_products(lambda product: _spelt_with_a_sum(product, facts), _is_sum_times_call)
    squared = expr.map_products(with_squares, may_have_squares)
    expr = squared.map_products(lambda product: _with_normal_calls(product, facts), lambda term: not term.is_plain)
    expr = simplified(expr, facts)
    if any(map(may_be_spelling, expr.terms)):
        # A call may have turned out to be affine, and so have left a square behind.
        found = simplified(total(map(with_squares, with_products_recognised(expr, facts).products())), facts)
        # In t·f(g/t), a spelling in g shows only once the t is out of it.
        return _recognised(found, facts) if found != expr and any(map(_holds_a_spelling, found.terms)) else found
    return expr


def _with_normal_calls(product: Product, facts: Facts) -> Expr:
    inside = facts.given(product.guards)
    return product.map(lambda a: (_with_normal_arguments(a, inside) if isinstance(a, Call) and a.unknown else a).expr)


def _is_sum_times_call(term: Term) -> bool:
    sums = (a for a in term.factors if isinstance(a, Group) and a.unknown and any(own.guards for own in a.inner.terms))
    return has_call(term) and any(sums)


def _spelt_with_a_sum(product: Product, facts: Facts) -> Expr:
    """t·f(u/t) is read before the sum t is multiplied out, after which f's argument could assume that t has a term."""
    spread = multiply_out(simplified(_with_normal_calls(product, facts), facts))
    found = with_products_recognised(spread, facts)
    return product.close() if any(map(may_be_spelling, found.terms)) else found


def _holds_a_spelling(term: Term) -> bool:
    scaled = (atom for atom in term.factors if isinstance(atom, Call) and atom.scale is not None)
    return any(may_be_spelling(own) for call in scaled for own in call.arguments[0].open()[1].terms)


def _with_normal_arguments(call: Call, facts: Facts) -> Call:
    arguments = []
    for argument in call.arguments:
        axes, body = argument.open()
        arguments.append(Array.of(normal_form(body, facts.given(axes.guards)), axes) if argument.unknown else argument)
    return call.with_arguments(arguments).with_scale(None if call.scale is None else normal_form(call.scale, facts))


def _completed(expr: Expr, facts: Facts) -> Expr:
    quadratic = expr.where(lambda term: term.unknown and is_quadratic(term))
    if not quadratic or curvature(quadratic, facts) is not None:
        return expr
    completed = with_squares_completed(expr, facts)
    return expr if completed is None else simplified(completed, facts)


def _normal_constraint(constraint: Constraint, facts: Facts) -> Constraint:
    inside = facts.given(constraint.domain.guards)
    left, right = normal_form(constraint.left, inside), normal_form(constraint.right, inside)
    if any(map(is_quadratic, left.terms)) and any(map(is_quadratic, right.terms)):
        difference = _completed(left - right, inside)
        left, right = (left, right) if difference == left - right else (difference, 0 * right)
    return (
        constraint
        if (left, right) == (constraint.left, constraint.right)
        else replace(constraint, left=left, right=right)
    )


def _affine_constraints(problem: Problem) -> list[Constraint]:
    return [c for c in problem.constraints if c.entrywise and is_affine(c.left) and is_affine(c.right)]


def _reread(problem: Problem, facts: Facts) -> Problem:
    """A second reading may rest on a sign that an affine constraint imposes. That sign is then its domain."""
    if not any(problem_flaws(problem, facts)):
        return problem
    constrained = facts.assuming(_affine_constraints(problem))

    def reread(call: Call, inside: Facts) -> Expr | None:
        declared = facts.given(inside.guards)
        if not call.unknown or call_curvature(call, declared) is not None:
            return None
        found = (normal_form(reading, declared) for reading in readings(call, inside))
        return next((own for own in found if curvature(own, declared) is not None), None)

    def changed(expr: Expr, domain: Domain) -> Expr:
        inside = facts.given(domain.guards)
        if is_affine(expr) or (new := constrained.given(domain.guards).transform(expr, reread)) == expr:
            return with_tangents_taken_out(expr, inside)
        return with_tangents_taken_out(normal_form(new, inside), inside)

    constraints = tuple(
        replace(c, left=changed(c.left, c.domain), right=changed(c.right, c.domain)) for c in problem.constraints
    )
    return replace(problem, objective=changed(problem.objective, Domain()), constraints=constraints)


def implicit_domains(problem: Problem) -> Iterator[Constraint]:
    yield from domains(problem.objective)
    for constraint in problem.constraints:
        yield from domains(constraint.excess, constraint.domain)


def _shortfall(constraint: Constraint) -> tuple[str, Expr]:
    """The same for two constraints that differ only in the names and the order of their indices."""
    return constraint.relation, constraint.domain.sum(ABS(constraint.excess))


def _lost_domains(problem: Problem, normal: Problem, facts: Facts) -> Iterator[Constraint]:
    written = list(domains(inline_grouped(problem.objective, is_unknown)))
    for constraint in problem.constraints:
        for side in (constraint.left, constraint.right):
            written += domains(inline_grouped(side, is_unknown), constraint.domain)
    for family in problem.vanished:
        written += domains(inline_grouped(family.body, is_unknown), family.domain)
    if not written:
        return
    implicit = list(implicit_domains(normal))
    standing, stated = facts.assuming(implicit), set(map(_shortfall, implicit))
    for domain in written:
        domain = _normal_constraint(domain, facts)
        # The domain of f(u/t) is that of f(u), as t >= 0 is a domain too.
        if (fraction := as_fraction(domain.left)) is not None:
            domain = _normal_constraint(replace(domain, left=fraction[0]), facts)
        if _shortfall(domain) in stated or satisfied(domain, standing):
            continue
        # A nonconvex domain makes the problem nonconvex, unless it is proved to hold at every feasible point.
        if domain.entrywise and curvature(domain.excess, facts.given(domain.domain.guards)) not in (0, 1):
            feasible = standing.assuming(_affine_constraints(normal)).given(domain.domain.guards)
            if reads_as_nonnegative(-domain.excess, feasible):
                continue
        standing = standing.assuming([domain])
        yield replace(domain, kept=True)
