"""Recognises products of unknowns that are convex or concave: x log x, x²/y, t·f(u/t) and their kin."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeGuard

from dualderive.analysis.occurrences import Occurrence, occurrences, unknown_degree
from dualderive.analysis.rereading import is_under
from dualderive.expr import ONE, Array, Atom, Call, Expr, Product, Term, total
from dualderive.expr.linear import atoms
from dualderive.expr.ranges import try_loops
from dualderive.functions import function_of, simplified
from dualderive.functions.base import exponent_of, multiple
from dualderive.functions.power import POWER, is_reciprocal
from dualderive.prove import Facts


def may_be_spelling(term: Term) -> bool:
    return unknown_degree(term) > 1 or any(_is_logarithm(atom) and any(_reciprocals(atom)) for atom in term.factors)


def _is_logarithm(atom: Atom) -> TypeGuard[Call]:
    return isinstance(atom, Call) and function_of(atom).has("times_numerator") and atom.scale is None and atom.unknown


def with_products_recognised(expr: Expr, facts: Facts) -> Expr:
    for pick in (_reciprocal_inside, _reciprocal, _any_call):
        found, rest = occurrences(expr, facts, pick, as_written=True)
        parts = [_recognised(own, facts.given(own.domain.guards), expr) for own in found]
        if any(part is not None for part in parts):
            known = (own.expr if part is None else own.domain.sum(part) for own, part in zip(found, parts, strict=True))
            return with_products_recognised(simplified(_in_place(expr, rest + total(known)), facts), facts)
    return expr


def _in_place(old: Expr, new: Expr) -> Expr:
    """The new expression with its fresh terms where the first of the vanished ones stood."""
    order = list(old.terms)
    gone = next((k for k, term in enumerate(order) if term not in new.terms), len(order))
    ranks = {term: k for k, term in enumerate(order)}
    return Expr(dict(sorted(new.terms.items(), key=lambda item: ranks.get(item[0], gone))))


def _calls(product: Product) -> list[Call]:
    calls = [a for a in product.factors if isinstance(a, Call) and a.unknown and a.scale is None]
    return calls if unknown_degree(product) > 1 else []


def _reciprocals(call: Call) -> Iterator[Call]:
    """Those inside its arguments that are the same for every entry."""
    for argument in call.arguments:
        for atom, _ in atoms(argument.open()[1]):
            if atom.unknown and is_reciprocal(atom) and atom.free <= call.free:
                yield atom


def _reciprocal_inside(product: Product) -> Call | None:
    # q·log(q/x) is a relative entropy even where q is data.
    logarithms = filter(_is_logarithm, product.factors)
    return next((call for call in _calls(product) or logarithms if any(_reciprocals(call))), None)


def _reciprocal(product: Product) -> Call | None:
    return next((c for c in _calls(product) if c.head is POWER and (exponent_of(c).number or 0) < 0), None)


def _any_call(product: Product) -> Call | None:
    return next(iter(_calls(product)), None)


def _recognised(own: Occurrence, facts: Facts, whole: Expr) -> Expr | None:
    call, weight, function = own.call, own.weight, function_of(own.call)
    for reciprocal in _reciprocals(call):
        scale = reciprocal.arguments[0].scalar
        # What is divided by is not 0.
        parts = multiple(weight, scale, lambda factor: True)
        if parts and (scaled := _times_scale(call.expr, reciprocal, facts)) is not None:
            return parts[0] * scaled + parts[1] * call.expr
        top = _times_scale(call.arguments[0].scalar, reciprocal, facts) if _is_logarithm(call) else None
        signed = top is not None and (top.unknown or facts.nonnegative(top))
        if top is not None and signed and (parts := multiple(weight, top, facts.nonzero)):
            return parts[0] * function.times_numerator(top, scale) + parts[1] * call.expr

    def is_beside(summand: Expr) -> bool:
        return own.domain.sum(summand).terms.items() <= whole.terms.items()

    product = function.weighted(call, weight, facts, is_beside)
    return _termwise(weight, call, facts) if product is None and function.has("times") else product


def _termwise(weight: Expr, call: Call, facts: Facts) -> Expr | None:
    """weight · call, if the call merges with a call in some term of the weight."""
    parts, changed = [], False
    for product in weight.products():
        moving = [atom for atom in product.factors if atom.unknown]
        other = moving[0] if unknown_degree(product) == 1 else None
        both = function_of(call).times(call, other, facts) if isinstance(other, Call) and other.scale is None else None
        changed |= both is not None
        parts.append(
            product.close() * call.expr if both is None else product.domain.sum(product.without(*moving).body * both)
        )
    return total(parts) if changed else None


def _times_scale(expr: Expr, reciprocal: Call, facts: Facts) -> Expr | None:
    """t · expr, for an expression in u/t, written in u and t."""
    scale = reciprocal.arguments[0].scalar
    parts = []
    for product in expr.products():
        moving = [atom for atom in product.factors if atom.unknown]
        same = [atom for atom in moving if is_reciprocal(atom) and is_under(product, atom, reciprocal)]
        if same:
            parts.append(product.without(same[0]).close())
        elif not moving:
            parts.append(product.close() * scale)
        elif unknown_degree(product) == 1 and isinstance(call := moving[0], Call):
            if (scaled := _perspective(call, reciprocal, facts)) is None:
                return None
            parts.append(product.domain.sum(product.without(call).body * scaled))
        else:
            return None
    return total(parts)


def _is_quotient(atom: Atom) -> TypeGuard[Call]:
    """Whether it is a sum over its list, divided by its second argument."""
    return isinstance(atom, Call) and atom.unknown and function_of(atom).convention == "quotients"


def _perspective(call: Call, reciprocal: Call, facts: Facts) -> Expr | None:
    scale, function = reciprocal.arguments[0].scalar, function_of(call)
    if _is_quotient(call) and call.arguments[1].scalar == scale:
        return function(call.arguments[0], ONE)
    together = function.jointly_homogeneous and facts.nonnegative(scale)
    if call.scale is not None or (not together and any(argument.unknown for argument in call.arguments[1:])):
        return None
    arguments = list(call.arguments)
    for slot in range(len(arguments) if together else 1):
        axes, body = arguments[slot].open()
        if (scaled := _times_scale(body, reciprocal, facts)) is None:
            return None
        arguments[slot] = Array.of(scaled, axes)
    return call.with_arguments(arguments).with_scale(None if together else scale).expr


def with_quotients_merged(expr: Expr, facts: Facts) -> Expr:
    """Σ x[i]²/t as one quotient, which has one denominator."""

    def merged(product: Product) -> Expr:
        call = next((a for a in product.factors if _is_quotient(a)), None)
        if call is None or call.scale is not None or product.factors[call] != 1:
            return product.close()
        (axes, top), bottom = call.arguments[0].open(), call.arguments[1]
        rest = product.without(call)
        fixed = bottom.free.union(*(atom.free for atom in rest.factors))
        own = tuple(index for index in product.indices if index in top.free and index not in fixed)
        inner = product.domain.along(own)
        outer = product.domain.without(own)
        inside = facts.given(outer.guards)
        if not own or try_loops(outer) is None or not (inside.nonnegative(bottom.scalar) or inside.nonempty(inner)):
            return product.close()
        return outer.sum(rest.body * function_of(call)(Array.of(top, inner * axes), bottom))

    return expr.map_products(merged, lambda term: term.bound and any(map(_is_quotient, term.factors)))
