"""An expression as a function of one number u, and one that is given by cases as a sum of the table's functions."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from dualderive.expr import ONE, ZERO, Atom, Call, Entry, Expr, Product, Symbol, grouped, total
from dualderive.expr.linear import cancel, derivative, multiply_out, quotient, replace_symbols
from dualderive.functions import function_of, simplified
from dualderive.functions.base import multiple
from dualderive.functions.calculus.continued import continued, kink, squared_between
from dualderive.functions.power import SQUARE
from dualderive.immutable import immutable
from dualderive.prove import Facts

POINT = Symbol("u", "variable")


class NoSuchForm(Exception):
    """The expression is not of the form that is asked for."""


def in_terms_of(number: Expr, expr: Expr, facts: Facts) -> Expr:
    """The expression with POINT for that number. Raises `NoSuchForm` if an unknown is left."""

    def degree(product: Product) -> int:
        return sum(int(exponent) for atom, exponent in product.factors.items() if atom.unknown)

    def factor(atom: Atom) -> Expr:
        if not atom.unknown:
            return atom.expr
        if parts := multiple(atom.expr, number, facts.nonzero):
            return grouped(parts[0] * POINT.entry + parts[1])
        if isinstance(atom, Entry):
            raise NoSuchForm
        return atom.map(lambda inner: in_terms_of(number, inner, facts))

    if not expr.unknown:
        return expr
    expr = total(multiply_out(own.close()) if degree(own) == 1 else own.close() for own in expr.products())
    inside = {atom.outline({}) for term in multiply_out(number).terms for atom in term.factors if atom.unknown}
    linear, parts = list[Expr](), list[Expr]()
    for own in expr.products():
        if degree(own) < 2 and all(atom.outline({}) in inside for atom in own.factors if atom.unknown):
            linear.append(own.close())
        elif any(atom.unknown and not atom.free.isdisjoint(own.indices) for atom in own.factors):
            raise NoSuchForm
        else:
            parts.append(own.map(factor))
    rest = total(linear)
    if (line := multiple(rest, multiply_out(number), facts.nonzero) if rest.unknown else (ZERO, rest)) is None:
        raise NoSuchForm
    return line[0] * POINT.entry + line[1] + total(parts)


def at(function: Expr, point: Expr, facts: Facts) -> Expr:
    """Its value there, in the plainest functions, so that two spellings of it cancel."""
    value = facts.transform(
        replace_symbols(function, {POINT: point}), lambda call, _: function_of(call).definition(call)
    )
    return cancel(multiply_out(simplified(value, facts), lambda group: True))


def is_zero(expr: Expr, facts: Facts) -> bool:
    return not expr or (facts.nonnegative(expr) and facts.nonnegative(-expr))


def line_of(expr: Expr) -> tuple[Expr, Expr] | None:
    """The slope and the value at 0, if it is affine in POINT."""
    return multiple(multiply_out(expr), POINT.entry, lambda factor: True) if expr.unknown else (ZERO, expr)


@immutable
class Piece:
    """A smooth function of POINT between two ends: a quadratic, plus calls with their weights."""

    lower: Expr | None
    upper: Expr | None
    quadratic: Expr
    calls: tuple[tuple[Expr, Call], ...]

    @staticmethod
    def of(function: Expr, lower: Expr | None, upper: Expr | None, facts: Facts) -> Piece:
        quadratic, calls = [], list[tuple[Expr, Call]]()
        waiting = list(multiply_out(simplified(function, facts)).products())
        for own in waiting:  # grows as products such as u·log(u) are read
            call = next((atom for atom in own.factors if isinstance(atom, Call) and atom.unknown), None)
            weight = own.close() if call is None else own.without(call).close()
            if call is None and own.factors.get(Entry(POINT, ()), 0) <= 2:
                quadratic.append(weight)
            elif call is None or call.arguments[0].rank:
                raise NoSuchForm
            elif call.head is SQUARE:
                waiting += multiply_out(weight * call.arguments[0].scalar * call.arguments[0].scalar).products()
            elif not weight.unknown:
                calls.append((weight, call))
            elif (read := function_of(call).weighted(call, weight, facts, lambda _: False)) is not None:
                waiting += simplified(read, facts).products()
            else:
                raise NoSuchForm
        return Piece(lower, upper, total(quadratic), tuple(calls))

    @property
    def value(self) -> Expr:
        return self.quadratic + total(weight * call.expr for weight, call in self.calls)

    def slope(self, point: Expr, facts: Facts) -> Expr:
        parts = [derivative(self.quadratic, POINT, ())]
        for weight, call in self.calls:
            slopes, inner = function_of(call).gradient(call), line_of(call.arguments[0].scalar)
            if slopes is None or 0 not in slopes or inner is None:
                raise NoSuchForm
            parts.append(weight * inner[0] * slopes[0].scalar)
        return at(total(parts), point, facts)

    def bends(self, facts: Facts) -> tuple[Expr, Piece]:
        """A smooth function that bends as this one does between the ends, and nowhere else; and its formula there."""
        whole, inside = self._parabola(facts)
        for weight, call in self.calls:
            inner, ends = call.arguments[0].scalar, (self.lower, self.upper)
            if (line := line_of(inner)) is None or not (rising := facts.sign(line[0])):
                raise NoSuchForm
            lower, upper = [None if end is None else at(inner, end, facts) for end in ends][::rising]
            if (found := continued(call, lower, upper, facts)) is None:
                raise NoSuchForm
            whole, inside = whole + weight * found[0], inside - weight * found[1]
        return whole, Piece(self.lower, self.upper, multiply_out(inside), self.calls)

    def _parabola(self, facts: Facts) -> tuple[Expr, Expr]:
        """With its vertex where the slope is 0, if that is an end or the middle: no linear term is then left over."""
        weight, lower, upper = derivative(derivative(self.quadratic, POINT, ()), POINT, ()) / 2, self.lower, self.upper
        point, length, centred = POINT.entry - (lower or ZERO), None, False
        if lower is not None and upper is not None:
            length, slopes = upper - lower, [self.slope(end, facts) for end in (lower, upper)]
            if centred := is_zero(slopes[0] + slopes[1], facts):
                point, length = point - length / 2, length / 2
            elif facts.nonnegative(-slopes[1] * facts.sign(weight)):
                point = upper - POINT.entry
        elif upper is not None:
            point = upper - POINT.entry
        return weight * squared_between(point, length, centred), weight * point * point


def joined(pieces: Sequence[Piece], facts: Facts) -> Expr:
    """The continuous function with these pieces: their bends, a kink for each jump of the slope, and a line.

    It is convex if its slope never falls, and then each of these terms is.
    """
    terms, at_first = list[Expr](), list[Expr]()  # and each one's formula on the first piece
    for piece in pieces:
        whole, inside = piece.bends(facts)
        terms.append(whole)
        if (end := piece.lower) is None:
            at_first.append(inside.value)
        else:
            at_first.append(at(inside.value, end, facts) + inside.slope(end, facts) * (POINT.entry - end))
    for before, after in itertools.pairwise(pieces):
        end = before.upper or ZERO
        left, right = before.slope(end, facts), after.slope(end, facts)
        side = 0 if is_zero(left + right, facts) else -1 if facts.nonnegative(-right) else 1
        terms.append((right - left) * kink(POINT.entry - end, side))
        at_first.append((right - left) * (end - POINT.entry) * (1 - side) / 2)
    return cancel(total(terms) + multiply_out(pieces[0].value - total(at_first), lambda group: True))


def root(line: tuple[Expr, Expr], facts: Facts) -> Expr:
    if not facts.positive(line[0] * (facts.sign(line[0]) or ONE)):
        raise NoSuchForm
    return quotient(-line[1], line[0])
