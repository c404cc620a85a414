"""Rules on constraints alone: drop what is implied, tighten what is degenerate, use what is fixed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from dualderive.analysis.occurrences import domains, has_call, is_affine, occurrences, unknown_call
from dualderive.engine.arrange import closed, divided_through
from dualderive.engine.placement import placement, strict_sign
from dualderive.engine.simplify.state import Dual, Tier
from dualderive.engine.sites import declared_signs, unknowns
from dualderive.expr import ONE, ZERO, Array, Call, Constraint, Domain, Expr, Product, Symbol
from dualderive.expr.linear import atoms, ratio, replace_symbols
from dualderive.expr.ranges import extent, try_loops
from dualderive.functions import function_of
from dualderive.functions.absolute import POS
from dualderive.functions.base import each
from dualderive.functions.norms import NORM_INF, QUAD_ROOT, Norm
from dualderive.functions.power import SQUARE
from dualderive.functions.quadratic import MATRIX_FRAC, QUAD_OVER_LIN
from dualderive.model.notes import Display, say
from dualderive.prove import Facts, satisfied

_MOST_TO_COMPARE = 12


def _key(constraint: Constraint) -> tuple[object, ...]:
    relation = {">=": "<=", ">": "<", ">>": "<<"}.get(constraint.relation, constraint.relation)
    sides = [constraint.excess, -constraint.excess] if relation == "==" else [constraint.excess]
    return relation, constraint.cone, frozenset(Array.of(side, constraint.domain) for side in sides)


def drop_true_constraints(dual: Dual) -> bool:
    """Those that the declarations prove, and repeats."""
    kept: dict[object, Constraint] = {}
    for constraint in dual.constraints:
        if dual.in_numbers and constraint.excess.unknown:
            kept[id(constraint)] = constraint
        elif not satisfied(constraint, dual.facts):
            kept.setdefault(_key(constraint), constraint)
        elif constraint.label is not None and constraint.excess.symbols and len(constraint.excess.terms) > 1:
            dual.note("implied constraint", say("The constraint {} always holds.", constraint))
    changed, dual.constraints = len(kept) < len(dual.constraints), list(kept.values())
    return changed


def drop_idle_indices(dual: Dual) -> bool:
    """A constraint is not repeated over an index that it does not mention."""
    for constraint in dual.constraints:
        domain = constraint.domain
        idle = (domain if constraint.entrywise else domain.outer).indices
        for index in (index for index in idle if index not in constraint.excess.free):
            own = Domain((index,), tuple(guard for guard in domain.guards if index in guard.free))
            others = Domain(
                tuple(other for other in domain.indices if other != index),
                tuple(guard for guard in domain.guards if guard not in own.guards),
                domain.rank - (index in domain.axes),
            )
            if dual.facts.given(others.guards).nonempty(own) and try_loops(others):
                left = constraint.left - constraint.right
                dual.swap(constraint, [replace(constraint, domain=others, left=left, right=ZERO)])
                return True
    return False


def declare_signs(dual: Dual) -> bool:
    """A sign or cone constraint on a whole variable becomes its attribute."""
    for constraint in dual.constraints:
        excess = constraint.excess
        if (
            constraint.relation == "=="
            or constraint.cone is not None
            or len(excess.terms) != 1
            or not is_affine(excess)
        ):
            continue
        variables = unknowns(excess)
        found = placement(excess, constraint.domain, variables[0], dual.facts) if variables else None
        if found is None or found.guards or (dual.in_numbers and constraint.label is not None):
            continue
        variable, sign = variables[0], -strict_sign(found.slope, dual.facts.given(constraint.domain.guards))
        strict = constraint.relation in ("<", ">")
        if not sign or (not constraint.entrywise and (not variable.symmetric or found.slope.free)):
            continue
        if -sign in declared_signs(variable) and constraint.entrywise:
            if strict:
                dual.note("opposite signs", say("{} cannot be on both sides of zero, so at best it is zero.", variable))
                dual.assign({variable: ZERO})
            else:
                dual.swap(constraint, [replace(constraint, relation="==")])
            return True
        if sign < 0 and dual.tiers[variable] == Tier.AUXILIARY and not variable.attributes - {"symmetric"}:
            dual.note("change of sign", say("We change the sign of {}.", variable))
            dual.redeclare(variable, variable.attributes, -1)
            return True
        if constraint.entrywise:
            attribute = "nonpositive" if sign < 0 else "positive" if strict else "nonnegative"
            attributes = variable.attributes - {"nonnegative"} | {attribute}
        elif sign > 0:
            attributes = variable.attributes - {"symmetric"} | {"psd"}
        else:
            continue
        dual.swap(constraint, [])
        dual.redeclare(variable, attributes)
        return True
    return False


def tighten(dual: Dual) -> bool:
    """A norm or a square that is at most 0 is 0, and pos(u) <= c is u <= c for a nonnegative c."""
    for constraint in dual.constraints:
        if constraint.relation not in ("<=", ">=") or not any(map(has_call, constraint.excess.terms)):
            continue
        inside = dual.facts.given(constraint.domain.guards)
        found, rest = occurrences(constraint.excess, inside)
        if not all(inside.given(own.domain.guards).positive(own.weight) and own.call.scale is None for own in found):
            continue
        (first, *others), plainer = found, list[Constraint]()
        axes, part = first.call.arguments[0].open() if first.call.head is NORM_INF else (Domain(), first.call.expr)
        clipped = part.atom if isinstance(part.atom, Call) and part.atom.head is POS else None
        if clipped and not others and first.domain == Domain() and inside.nonnegative(-rest):
            rank = axes.rank if all(extent(axis, axes.guards) for axis in axes.indices) else 0
            left = first.weight * clipped.arguments[0].scalar
            plainer = [Constraint(axes.with_rank(rank), left, "<=", -rest).within(constraint.domain)]
        elif not rest and all(_vanishes_only_at_zero(own.call) for own in found):
            for own in found:
                needed = (each(own.call.arguments[0], "=="), *function_of(own.call).domain(own.call))
                plainer += [c.within(own.domain).within(constraint.domain) for c in needed]
        if plainer:
            shown = dual.swap(constraint, plainer)
            dual.note(
                "degenerate constraint", say("The constraint {} says no more than", constraint), Display(tuple(shown))
            )
            return True
    return False


def _vanishes_only_at_zero(call: Call) -> bool:
    return is_affine(call.arguments[0].open()[1]) and (
        call.head in (SQUARE, QUAD_OVER_LIN)
        or call.head.name == "abs"
        or (isinstance(call.head, Norm) and call.head is not QUAD_ROOT)
    )


def collapse(dual: Dual) -> bool:
    """A function that a zero has reduced to its domain becomes constraints: 0·exp(u/0) is u <= 0.

    A weight w that may be 0 would leave the function its whole closed domain, so then it is w·u <= 0.
    """
    places = [(dual.objective, Domain()), *((c.excess, c.domain.with_rank(0)) for c in dual.constraints)]
    conditions, terms = [], []
    for expr, domain in places:
        for term in occurrences(expr, dual.facts, _collapsed_call)[0]:
            around = domain * term.domain
            inside = dual.facts.given(around.guards)
            if not (sign := inside.sign(term.weight)):
                return False
            factor = ONE if inside.nonzero(term.weight) else sign * term.weight
            for condition in function_of(term.call).collapsed(term.call) or ():
                implied = factor == ONE or condition in function_of(term.call).domain(term.call)
                conditions.append((condition if implied else condition.map(factor.__mul__)).within(around))
            terms.append(term.call.expr)
    if not terms:
        return False

    def without(expr: Expr) -> Expr:
        return occurrences(expr, dual.facts, _collapsed_call)[1]

    shown = tuple(map(dual.shown, conditions))
    dual.objective, dual.constraints = without(dual.objective), [*(c.map(without) for c in dual.constraints), *shown]
    dual.note("degenerate term", say("The term {} is finite, and then 0, only where", terms[0]), Display(shown))
    return True


def _collapsed_call(product: Product) -> Call | None:
    call = unknown_call(product)
    return call if call and function_of(call).collapsed(call) is not None else None


def use_equations(dual: Dual) -> bool:
    """Inside functions, what an equation fixes is replaced by its value."""
    if not any(map(has_call, dual.objective.terms)) and all(is_affine(c.excess) for c in dual.constraints):
        return False
    for equation in dual.constraints:
        if equation.relation != "==" or not equation.excess.unknown:
            continue
        moving, variables = equation.excess.where(lambda term: term.unknown), unknowns(equation)
        found = placement(equation.excess, equation.domain, variables[0], dual.facts) if len(variables) == 1 else None
        fixed: dict[Symbol, Expr] = {}
        if found and not found.guards and dual.facts.given(equation.domain.guards).nonzero(found.slope):
            fixed = {variables[0]: found.solution(dual.facts)}

        def resolved(
            body: Expr, equation: Constraint = equation, moving: Expr = moving, fixed: dict[Symbol, Expr] = fixed
        ) -> Expr:
            if fixed or equation.domain != Domain() or not body.unknown:
                return replace_symbols(body, fixed)
            factor = ratio(body.where(lambda term: term.unknown), moving, dual.facts.nonzero)
            return body if factor is None else body - factor * equation.excess

        def inside(call: Call, facts: Facts, resolved: Callable[[Expr], Expr] = resolved) -> Expr | None:
            scale = None if call.scale is None else resolved(call.scale)
            return call.with_arguments(argument.map(resolved) for argument in call.arguments).with_scale(scale).expr

        def changed(expr: Expr, domain: Domain, inside: Callable[[Call, Facts], Expr | None] = inside) -> Expr:
            own = dual.facts.given(domain.guards).transform(expr, inside) if any(map(has_call, expr.terms)) else expr
            return expr if own == expr else dual.tidied(own, domain)

        objective = changed(dual.objective, Domain())
        constraints = [c.map(lambda side, c=c: changed(side, c.domain)) for c in dual.constraints]  # type: ignore[misc]
        if objective != dual.objective or constraints != dual.constraints:
            dual.objective, dual.constraints = objective, [dual.shown(c) for c in constraints]
            dual.note("known value", say("Since {}, we use that value inside the nonlinear terms.", equation))
            return True
    return False


def drop_implied(dual: Dual) -> None:
    """What a function's domain or the other constraints impose need not be written, unless it bounds a variable."""
    for constraint in [c for c in dual.constraints if c.relation != "==" and c.cone is None and c.excess.unknown]:
        moving = constraint.excess.where(lambda term: term.unknown)
        is_bound = constraint.entrywise and len(moving.terms) == 1 and is_affine(moving)
        is_bound = is_bound and not any(term.bound for term in moving.terms)
        others = [closed(c) for c in dual.constraints if c is not constraint]
        if is_bound:
            others = [c for c in others if unknowns(c) == unknowns(moving) and is_affine(c.excess)]
        implicit = [*domains(dual.objective), *(own for c in others for own in domains(c.excess, c.domain))]
        if not is_bound and _in_a_domain(closed(constraint), implicit, dual):
            told = "The condition {} is part of a function's domain, so we leave it implicit."
        elif len(others) < _MOST_TO_COMPARE and _follows(closed(constraint), others, dual.facts):
            told = "The other constraints imply {}."
        else:
            continue
        dual.swap(constraint, [])
        dual.note("implied constraint", say(told, constraint))


def _in_a_domain(constraint: Constraint, implicit: list[Constraint], dual: Dual) -> bool:
    if constraint.entrywise:
        return bool(implicit) and satisfied(constraint, dual.facts.assuming(implicit))
    # Beside a pseudo-inverse, authors do state that the matrix is semidefinite.
    stated = any(isinstance(atom, Call) and atom.head is MATRIX_FRAC for atom, _ in atoms(dual.objective))
    return not stated and _key(constraint) in map(_key, implicit)


def _follows(constraint: Constraint, others: list[Constraint], facts: Facts) -> bool:
    wider = [c for c in others if c.entrywise and c.relation != "==" and c.symbols >= constraint.symbols]
    return bool(wider) and constraint.entrywise and satisfied(constraint, facts.assuming(wider))


def divide_through(dual: Dual) -> None:
    for constraint in list(dual.constraints):
        if (divided := divided_through(constraint, dual.facts)) is not constraint:
            dual.swap(constraint, [divided])
