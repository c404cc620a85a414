"""Finds the perspectives t·f(u/t) whose t is a parameter that may be 0, where dividing by it has no meaning."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from dualderive.analysis.occurrences import Occurrence
from dualderive.expr import ONE, Array, Atom, Expr, Group, Product, Rational, total
from dualderive.functions.base import exponent_of
from dualderive.functions.power import ABS_POWER, POWER, SQUARE
from dualderive.functions.quadratic import QUAD_FORM, QUAD_OVER_LIN
from dualderive.prove import Facts


def closed_at_zero(own: Occurrence, facts: Facts) -> Occurrence:
    """With each such parameter in the call's scale."""
    inside = facts.given(own.domain.guards)
    axes, body = own.call.arguments[0].open()
    for divisor in dict.fromkeys((*_divisors(own.weight), *_divisors(body))):
        value = divisor.inner if isinstance(divisor, Group) else divisor.expr
        if divisor.free.isdisjoint(axes.indices) and not inside.nonzero(value) and inside.nonnegative(value):
            own = _scaled(own, divisor, value) or own
    return own


def _divisors(expr: Expr) -> Iterator[Atom]:
    for product in expr.products():
        for atom, exponent in product.factors.items():
            if exponent < 0 and atom.free.isdisjoint(product.indices):
                yield atom


def _scaled(own: Occurrence, divisor: Atom, value: Expr) -> Occurrence | None:
    call = own.call
    axes, body = call.arguments[0].open()
    if divisor in _divisors(body) and call.head is not QUAD_OVER_LIN:
        body, weight = _times(body, divisor, 1), _times(own.weight, divisor, -1)
    elif call.head in (SQUARE, QUAD_FORM, QUAD_OVER_LIN):
        weight = _times(own.weight, divisor, 1)
    elif call.head in (POWER, ABS_POWER) and (degree := exponent_of(call).number) is not None:
        weight = _times(own.weight, divisor, degree - 1)
    else:
        return None
    if divisor in (*_divisors(weight), *_divisors(body)):
        return None
    call = call.with_arguments((Array.of(body, axes), *call.arguments[1:]))
    if call.head is QUAD_OVER_LIN:
        call = call.with_arguments((call.arguments[0], call.arguments[1].map(lambda bottom: bottom * value)))
    else:
        call = call.with_scale((ONE if call.scale is None else call.scale) * value)
    return replace(own, call=call, weight=weight)


def _times(expr: Expr, atom: Atom, exponent: Rational) -> Expr:
    factor = Product(1, (), (), {atom: exponent})
    return total((product * factor).close() for product in expr.products())
