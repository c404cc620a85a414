"""Recognises products of unknowns that are convex or concave: x log x, x²/y, t·f(u/t) and their kin."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeGuard

from dualderive.analysis.occurrences import Occurrence, has_call, occurrences, unknown_degree
from dualderive.expr import ONE, ZERO, Array, Atom, Call, Domain, Expr, Product, Term, total
from dualderive.expr.linear import Proof, all_negative, atoms, collect, common_factor, exact_quotient, quotient
from dualderive.expr.ranges import try_loops
from dualderive.functions import function_of, simplified
from dualderive.functions.base import entries_sum, exponent_of
from dualderive.functions.exponential import ENTR, EXP, LOG, REL_ENTR
from dualderive.functions.power import ABS_POWER, ODD_POWER, POWER, SQUARE, is_reciprocal, power
from dualderive.functions.quadratic import QUAD_FORM, QUAD_OVER_LIN
from dualderive.prove import Facts


def may_be_spelling(term: Term) -> bool:
    return unknown_degree(term) > 1 or any(_is_logarithm(atom) and any(_reciprocals(atom)) for atom in term.factors)


def _is_logarithm(atom: Atom) -> TypeGuard[Call]:
    return isinstance(atom, Call) and atom.head is LOG and atom.scale is None and atom.unknown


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


def _multiple(expr: Expr, base: Expr, nonzero: Proof) -> tuple[Expr, Expr] | None:
    """c and k, free of unknowns, with expr == c · base + k."""
    if not base.unknown:
        factor = None if expr.unknown else exact_quotient(expr, base, nonzero)
        return (factor, ZERO) if factor is not None and factor.symbols.isdisjoint(base.symbols) else None
    own, cores = collect(expr), collect(base)
    core = next((core for core in cores if core.unknown), None)
    factor = exact_quotient(own[core], cores[core], nonzero) if core is not None and core in own else None
    return None if factor is None or (rest := expr - factor * base).unknown else (factor, rest)


def _recognised(own: Occurrence, facts: Facts, whole: Expr) -> Expr | None:
    call, weight = own.call, own.weight
    for reciprocal in _reciprocals(call):
        scale = reciprocal.arguments[0].scalar
        # What is divided by is not 0.
        if (multiple := _multiple(weight, scale, lambda factor: True)) and (
            scaled := _times_scale(call.expr, reciprocal, facts)
        ) is not None:
            return multiple[0] * scaled + multiple[1] * call.expr
        top = _times_scale(call.arguments[0].scalar, reciprocal, facts) if call.head is LOG else None
        signed = top is not None and (top.unknown or facts.nonnegative(top))
        if top is not None and signed and (multiple := _multiple(weight, top, facts.nonzero)):
            return multiple[0] * REL_ENTR(top, scale) + multiple[1] * call.expr
    if call.head is LOG:
        return _times_logarithm(own, facts, whole)
    if call.head is EXP:
        return _termwise(
            weight,
            lambda other: EXP(call.arguments[0].scalar + other.arguments[0].scalar) if other.head is EXP else None,
            call,
        )
    if call.head in (POWER, SQUARE, ODD_POWER):
        return _times_power(call, weight, facts)
    return None


def _termwise(weight: Expr, combine: Callable[[Call], Expr | None], call: Call) -> Expr | None:
    """weight · call, if `combine` can multiply the call with a call in some term of the weight."""
    parts, changed = [], False
    for product in weight.products():
        moving = [atom for atom in product.factors if atom.unknown]
        other = moving[0] if unknown_degree(product) == 1 else None
        both = combine(other) if isinstance(other, Call) and other.scale is None else None
        changed |= both is not None
        parts.append(
            product.close() * call.expr if both is None else product.domain.sum(product.without(*moving).body * both)
        )
    return total(parts) if changed else None


def _times_logarithm(own: Occurrence, facts: Facts, whole: Expr) -> Expr | None:
    call, weight = own.call, own.weight
    value = call.arguments[0].scalar
    # x·log(a·x) is rel_entr(x, 1/a), and has no value at a = 0. But a·x·log(a·x) has, so that a stays inside.
    (inner,) = (factor := facts.common_factor(value)).terms
    outer = next(iter(common_factor(weight).terms)).factors
    vanishing = {a: e for a, e in inner.factors.items() if e > 0 and a in outer and not facts.nonzero(a.expr)}
    divisor = Term((), (), vanishing).expr / factor
    if not facts.nonnegative(divisor) and divisor.atom is None:
        divisor = ONE
    if multiple := _multiple(weight, value * divisor, lambda factor: True):
        return multiple[0] * REL_ENTR(value * divisor, divisor) + multiple[1] * call.expr
    # x log x - x log y
    factor = common_factor(weight) * (-1 if all_negative(weight) else 1)
    entropy = own.domain.sum(factor * ENTR(weight / factor))
    if all(whole.terms.get(term) == coefficient for term, coefficient in entropy.terms.items()):
        return -factor * (ENTR(weight / factor) + REL_ENTR(weight / factor, value))
    return None


def _times_power(call: Call, weight: Expr, facts: Facts) -> Expr | None:
    base, exponent = call.arguments[0].scalar, exponent_of(call)

    def raised(more: Expr) -> Expr:
        # The sum of the exponents may hide the domain, which `normalise` then states.
        return (
            power(base, exponent + more)
            if call.head is not POWER or (exponent + more).number in (0, 1)
            else POWER(base, exponent + more)
        )

    def combine(other: Call) -> Expr | None:
        is_power = other.head in (POWER, SQUARE, ODD_POWER, ABS_POWER)
        if is_power and other.head is not ABS_POWER and other.arguments[0].scalar == base:
            return raised(exponent_of(other))
        if call.head is not POWER:
            return None
        if is_power and other.head is not ODD_POWER and exponent_of(other) + exponent == ONE:
            return other.with_scale(base).expr
        if other.head is QUAD_FORM and exponent.number == -1:
            return other.with_scale(base).expr
        return _monomial(call, other, facts) if other.head is POWER else None

    if multiple := _multiple(weight, base, facts.nonzero):
        return multiple[0] * raised(ONE) + multiple[1] * call.expr
    return _termwise(weight, combine, call)


def _monomial(first: Call, second: Call, facts: Facts) -> Expr | None:
    """u^a · v^b, where both exponents are negative, or both positive with a sum below 1."""
    (u, a), (v, b) = ((call.arguments[0].scalar, exponent_of(call)) for call in (first, second))
    if facts.positive(-a) and facts.positive(-b):
        return EXP(a * LOG(u) + b * LOG(v))
    if all(map(facts.positive, (a, b, 1 - a - b))):
        return POWER(POWER(u, quotient(a, a + b), scale=v), a + b)
    return None


def _times_scale(expr: Expr, reciprocal: Call, facts: Facts) -> Expr | None:
    """t · expr, for an expression in u/t, written in u and t."""
    scale = reciprocal.arguments[0].scalar
    parts = []
    for product in expr.products():
        moving = [atom for atom in product.factors if atom.unknown]
        # Under `if j == 1` the scale t[j] has become t[1].
        here = reciprocal.expr.guarded(product.guards)
        same = [a for a in moving if a == reciprocal or (is_reciprocal(a) and a.expr.guarded(product.guards) == here)]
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


def _perspective(call: Call, reciprocal: Call, facts: Facts) -> Expr | None:
    scale, function = reciprocal.arguments[0].scalar, function_of(call)
    if call.head is QUAD_OVER_LIN and call.arguments[1].scalar == scale:
        return entries_sum(call.arguments[0].map(SQUARE))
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
        call = next((a for a in product.factors if isinstance(a, Call) and a.head is QUAD_OVER_LIN and a.unknown), None)
        if call is None or call.scale is not None or product.factors[call] != 1:
            return product.close()
        (axes, top), bottom = call.arguments[0].open(), call.arguments[1]
        rest = product.without(call)
        fixed = bottom.free.union(*(atom.free for atom in rest.factors))
        own = tuple(index for index in product.indices if index in top.free and index not in fixed)
        inner = Domain(own, tuple(guard for guard in product.guards if not guard.free.isdisjoint(own)))
        outer = Domain(
            tuple(i for i in product.indices if i not in own), tuple(g for g in product.guards if g not in inner.guards)
        )
        inside = facts.given(outer.guards)
        if not own or try_loops(outer) is None or not (inside.nonnegative(bottom.scalar) or inside.nonempty(inner)):
            return product.close()
        return outer.sum(rest.body * QUAD_OVER_LIN(Array.of(top, inner * axes), bottom))

    return total(merged(t.open(c)) if t.bound and has_call(t) else Expr({t: c}) for t, c in expr.terms.items())
