"""The rule that optimises over a variable which stands in one place, by calling the eliminator on the dual."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from dualderive.analysis import curvature, normal_form
from dualderive.analysis.hessians import is_quadratic_call
from dualderive.analysis.occurrences import has_call, is_affine, occurrences, unknown_call
from dualderive.engine import eliminate as rules
from dualderive.engine.eliminate.arguments import Linear
from dualderive.engine.eliminate.dispatch import eliminate
from dualderive.engine.eliminate.linear import coefficient_of
from dualderive.engine.eliminate.outcome import Context, Outcome, Stuck
from dualderive.engine.eliminate.regions import region_of
from dualderive.engine.fixing import StandIns
from dualderive.engine.simplify.driver import each_variable, rule
from dualderive.engine.simplify.edit import Edit
from dualderive.expr import ONE, ZERO, Call, Constraint, Domain, Entry, Expr, Kind, Symbol, total, unknowns
from dualderive.expr.linear import atoms, derivative, replace_symbols
from dualderive.functions import CONVEX, function_of
from dualderive.functions.calculus.sets import squared_norm
from dualderive.immutable import immutable
from dualderive.prove import Facts
from dualderive.prove.claims import Holds, Sign
from dualderive.prove.constants import unrolled


@immutable
class IsConvex:
    expr: Expr

    def holds(self, facts: Facts) -> bool:
        return curvature(self.expr, facts) in (0, CONVEX)


@rule("closed form", each_variable)
def optimise_out(edit: Edit, variable: Symbol) -> bool:
    """The least f(v, u) over v in S is φ(u), in the objective or in one constraint f(v, u) <= 0.

    S is the variable's domain with the constraints on it alone, or its slice of a ball. The eliminator finds φ.
    """
    dual = edit.dual
    # The last multiplier of the user's stays, or there would be a number and no dual to read.
    if dual.is_named(variable) or variable.symmetric or not (dual.is_auxiliary(variable) or dual.variables[1:]):
        return False
    cost, held = dual.cost(variable), dual.holding(variable)
    alone, shared = list[Constraint](), list[Constraint]()
    for constraint in held:
        has_others = any(own.role == "variable" and own is not variable for own in constraint.symbols)
        (shared if has_others else alone).append(constraint)
    # A user's multiplier with constraints of its own is what the dual is about.
    if len(shared) > 1 or (held and not dual.is_auxiliary(variable) and (cost or alone)):
        return False
    if dual.is_in_a_long_term(variable):
        return False
    if not cost:
        return bool(shared) and _in_a_constraint(edit, variable, shared[0], alone)
    if is_affine(cost):
        return len(held) == 1 and _in_a_slice(edit, variable, cost, held[0])
    return not shared and _in_the_objective(edit, variable, cost, alone)


def _in_the_objective(edit: Edit, variable: Symbol, cost: Expr, kept: Sequence[Constraint]) -> bool:
    stand_ins, calls, outcome = StandIns(), cost.where(has_call), None
    if edit.dual.is_auxiliary(variable) and (kept or variable.kind.signs):
        stand_ins.fix(other for other in unknowns(cost) if other is not variable)
        outcome = _projected(edit, variable, stand_ins.fixed(cost), kept)
    if (
        outcome is None
        and not (kept or variable.kind.complex)
        and (gathered := _gathered(edit, variable, calls, cost - calls, stand_ins))
    ):
        outcome = _eliminated(edit, variable, gathered, ())
    return outcome is not None and bool(outcome.minimiser) and _put_in(edit, cost, outcome, stand_ins, kept)


def _gathered(edit: Edit, variable: Symbol, calls: Expr, linear: Expr, stand_ins: StandIns) -> Expr | None:
    """Σ_k w_k·f(v, u_k) + c·v as W·h(v) + c·v, where f(v, u) = g(u)·h(v). Parameters stand in for W and c."""
    weights, functions, domain, marker = [], set(), variable.domain, Symbol(variable.name, "variable")
    for product in calls.products():
        call = unknown_call(product)
        assert call is not None
        factor, function = function_of(call).separated(call, variable) or (ONE, call.expr)
        entries = {atom for atom, _ in atoms(function) if isinstance(atom, Entry) and atom.unknown}
        if len(entries) != 1 or variable in factor.symbols or not (entry := entries.pop()).free <= function.free:
            return None
        if not (template := replace_symbols(function, {variable: marker.entry})).free.isdisjoint(product.indices):
            return None
        functions.add(template)
        weights.append(product.domain.sum(product.without(call).body * factor * entry.expr))
    function, inside = replace_symbols(functions.pop(), {marker: variable.entry}), edit.algebra.given(domain.guards)
    if functions or not _is_worth_it(edit, variable, calls, function):
        return None
    weight, price = (coefficient_of(terms, variable, edit.facts) for terms in (total(weights), linear))
    if price.unknown:
        return None
    side = inside.sign("the price has a strict sign", price)
    strict = inside.require("the weight is nonnegative", Sign(weight, ">"), Sign(weight, ">=")).claim == Sign(
        weight, ">"
    )

    def standing_for(value: Expr, kind: Kind) -> Expr:
        return value if value.number is not None else stand_ins.parameter("c", domain, kind, value).entry

    price = side * standing_for(side * price, Kind((1,), True))
    return domain.sum(standing_for(weight, Kind((1,), strict)) * function + price * variable.entry)


def _is_worth_it(edit: Edit, variable: Symbol, calls: Expr, function: Expr) -> bool:
    """Books optimise out a scale, as in u²/v, and a shift that many terms share, as in Σ exp(u - v)."""
    call = function.atom
    if not isinstance(call, Call) or is_quadratic_call(call):
        return False
    if variable.kind.signs:
        return function_of(call).is_barrier(call, edit.facts) and function_of(call).shape == CONVEX
    several = len(calls.terms) > 1 or any(len(term.bound) > len(variable.domain.indices) for term in calls.terms)
    by_user = variable.domain.indices and not edit.dual.is_auxiliary(variable)
    return several and not by_user and unknowns(calls) != [variable]


def _in_a_slice(edit: Edit, variable: Symbol, cost: Expr, ball: Constraint) -> bool:
    """‖(v, u)‖ <= r  ⇔  ‖u‖² <= r² and v² <= r² - ‖u‖², whose ends are where a linear cost is least."""
    inside = edit.algebra.given(ball.domain.guards)
    terms, rest = occurrences(ball.excess, inside.facts)
    if (
        not ball.is_inequality
        or len(terms) != 1
        or rest.unknown
        or terms[0].weight != ONE
        or terms[0].domain != Domain()
    ):
        return False
    if not variable.kind.is_subspace or (squares := squared_norm(terms[0].call)) is None:
        return False
    inside.require("the sliced ball's radius is nonnegative", Sign(-rest, ">="))
    squares, stand_ins = edit.tidied(unrolled(squares), ball.domain), StandIns()
    mine = squares.holding(variable)
    others = Constraint(ball.domain, squares - mine, "<=", rest**2)
    if unknowns(mine) != [variable]:
        return False
    room = stand_ins.parameter("room", ball.domain, Kind((1,)), -others.excess)
    outcome = _eliminated(edit, variable, cost, [Constraint(ball.domain, mine, "<=", room.entry)])
    if outcome is None or not isinstance(linear := outcome.argument, Linear) or linear.region.axes.indices:
        return False
    side = edit.algebra.given(variable.domain.guards).sign("the slice's cost has a sign", linear.cost, strict=False)
    end = linear.region.centre - side * (linear.region.size or ZERO)
    edit.restate(ball, others)
    return _put_in(edit, cost, replace(outcome, minimiser={variable: end}), stand_ins, ())


def _in_a_constraint(edit: Edit, variable: Symbol, constraint: Constraint, kept: Sequence[Constraint]) -> bool:
    """One v is best for every member of the constraint if it is best for each positive combination of them."""
    terms, domain = constraint.excess.holding(variable), constraint.domain.with_rank(0)
    if not constraint.is_inequality or is_affine(terms):
        return False
    stand_ins, share = StandIns(), Symbol("share", "parameter", domain, Kind((1,), True))
    stand_ins.fix(other for other in unknowns(terms) if other is not variable)
    outcome = _projected(edit, variable, domain.sum(share.entry * stand_ins.fixed(terms)), kept)
    if outcome is None or share in outcome.minimiser[variable].symbols:
        return False
    inside = edit.algebra.given(domain.guards)
    least = inside.facts.prune(derivative(outcome.family.sum(outcome.value), share, domain.entries))
    least = normal_form(stand_ins.released(least), inside.facts)
    convex = inside.require("the optimised constraint is convex", IsConvex(least))
    edit.restate(constraint, Constraint(constraint.domain, constraint.excess - terms + least, "<=", ZERO))
    for own in kept:
        edit.drop(own, because=convex)
    _assign(edit, outcome, stand_ins)
    return True


def _projected(edit: Edit, variable: Symbol, terms: Expr, kept: Sequence[Constraint]) -> Outcome | None:
    region = region_of(variable, kept, edit.algebra)
    return (
        None if region is None else rules.eliminate_by_projection(terms, region, Context(1, edit.algebra, edit.namer))
    )


def _eliminated(edit: Edit, variable: Symbol, terms: Expr, kept: Sequence[Constraint]) -> Outcome | None:
    try:
        outcome = eliminate(terms, [variable], kept, Context(1, edit.algebra, edit.namer))
    except Stuck:
        return None
    finite = all(edit.algebra.proves("the optimum is finite", Holds(condition)) for condition in outcome.conditions)
    return outcome if finite and not outcome.invented else None


def _put_in(edit: Edit, cost: Expr, outcome: Outcome, stand_ins: StandIns, kept: Sequence[Constraint]) -> bool:
    least = normal_form(stand_ins.released(outcome.family.sum(outcome.value) + outcome.constant), edit.facts)
    convex = edit.algebra.require("the optimised objective is convex", IsConvex(least))
    edit.objective = edit.tidied(edit.objective + edit.dual.problem.sign * (least - cost))
    for constraint in kept:
        edit.drop(constraint, because=convex)
    _assign(edit, outcome, stand_ins)
    return True


def _assign(edit: Edit, outcome: Outcome, stand_ins: StandIns) -> None:
    (variable,) = outcome.variables
    best = normal_form(stand_ins.released(outcome.minimiser[variable]), edit.facts.given(variable.domain.guards))
    edit.assign({variable: edit.tidied(best, variable.domain)}, keep_domain=False)
