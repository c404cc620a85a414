"""Proves convexity term by term, and says which term stands in the way."""

from __future__ import annotations

from collections.abc import Iterator

from dualderive.analysis.hessians import convex_long_form
from dualderive.analysis.occurrences import Occurrence, is_affine, occurrences, unknown_degree
from dualderive.expr import Array, Call, Constraint, Domain, Expr
from dualderive.functions import CONCAVE, CONVEX, function_of
from dualderive.immutable import immutable
from dualderive.model import Problem
from dualderive.prove import Facts


@immutable
class Flaw:
    """A term that is not proved to bend the way its place needs."""

    term: Expr
    hint: str = ""
    constraint: Constraint | None = None  # None: in the objective
    around: Domain = Domain()


def curvature(expr: Expr, facts: Facts) -> int | None:
    """0 if affine, CONVEX, CONCAVE, or None if neither is proved."""
    return next((shape for shape in (0, CONVEX, CONCAVE) if not any(flaws(expr, shape, facts))), None)


def flaws(expr: Expr, wanted: int, facts: Facts) -> Iterator[Flaw]:
    """The terms, of an expression in normal form, that are not proved to have the wanted curvature."""
    products = expr.where(lambda term: term.unknown and unknown_degree(term) > 1)
    yield from (Flaw(Expr({term: coefficient})) for term, coefficient in products.terms.items())
    for own in occurrences(expr - products if products else expr, facts)[0]:
        inside = facts.given(own.domain.guards)
        shape = call_curvature(own.call, inside)
        if shape is None:
            yield Flaw(own.expr, _missing(own.call, inside))
        elif not wanted and shape:
            yield Flaw(own.expr)
        elif shape and not inside.nonnegative(own.weight * (shape * wanted)):
            reversed_ = inside.nonnegative(own.weight * (-shape * wanted))
            yield Flaw(own.expr, "" if reversed_ else "declare the sign of its weight")


def call_curvature(call: Call, facts: Facts) -> int | None:
    """By the rule for compositions: each inner function bends the way that the outer one's monotonicity needs."""
    if (key := (call_curvature, call)) not in facts.memo:
        facts.memo[key] = _by_composition(call, facts)
    shape: int | None = facts.memo[key]
    return shape


def _by_composition(call: Call, facts: Facts) -> int | None:
    function = function_of(call)
    shape, moving = function.curvature(call, facts), function.moving(call, facts)
    if not shape or (call.scale is not None and any(flaws(call.scale, 0, facts))):
        return None
    for slot, argument in enumerate(call.arguments):
        if not argument.unknown:
            continue
        axes, body = argument.open()
        inside = facts.given(axes.guards)
        if slot not in moving or any(unknown_degree(term) > 1 for term in body.terms):
            return None
        for own in occurrences(body, inside)[0]:
            if any(flaws(own.expr, shape * _direction(call, slot, axes, body, own, facts), inside)):
                return None
    if call.symbol and call.symbol.kind.mapping == "affine":
        return 0
    return shape


def _direction(call: Call, slot: int, axes: Domain, body: Expr, inner: Occurrence, facts: Facts) -> int:
    """The outer function's monotonicity in just those entries that hold the inner one."""
    guards = tuple(guard for guard in inner.domain.guards if guard.free.isdisjoint(inner.domain.indices))
    part = Array.of(facts.given(axes.guards + guards).prune(body), Domain(axes.indices, axes.guards + guards))
    arguments = (*call.arguments[:slot], part, *call.arguments[slot + 1 :])
    return function_of(call).monotonicity(call.with_arguments(arguments), slot, facts)


def _missing(call: Call, facts: Facts) -> str:
    function = function_of(call)
    if not function.curvature(call, facts):
        return function.missing(call, facts)
    for argument in call.arguments:
        axes, body = argument.open()
        for own in occurrences(body, facts)[0]:
            inside = facts.given(axes.guards + own.domain.guards)
            if call_curvature(own.call, inside) is None:
                return _missing(own.call, inside)
            if not own.weight.unknown and not inside.sign(own.weight):
                return "declare the sign of the weight inside it"
    return ""


def wanted_curvature(constraint: Constraint) -> int:
    """Of its `excess`, for its feasible set to be convex."""
    return CONVEX if constraint.relation in ("<=", ">=") else 0


def problem_flaws(problem: Problem, facts: Facts | None = None) -> Iterator[Flaw]:
    """`facts` are the problem's own, if they are at hand."""
    facts = facts or problem.facts()
    yield from flaws(problem.objective - convex_long_form(problem.objective, problem.sign), problem.sign, facts)
    for constraint in (c for c in problem.constraints if not (is_affine(c.left) and is_affine(c.right))):
        for flaw in flaws(constraint.excess, wanted_curvature(constraint), facts.given(constraint.domain.guards)):
            yield Flaw(flaw.term, flaw.hint, constraint, constraint.domain)


def is_convex(problem: Problem) -> bool:
    """Whether a problem in normal form is proved convex."""
    return not any(variable.kind.discrete for variable in problem.variables) and not any(problem_flaws(problem))
