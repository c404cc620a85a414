"""The change of variables y = log x, which makes a sum of monomials convex."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from dualderive.expr import ONE, ZERO, Array, Atom, Call, Entry, Expr, Group, Symbol, total
from dualderive.expr.linear import quotient
from dualderive.functions.exponential import EXP, LOG
from dualderive.functions.function import function_of
from dualderive.functions.monomials import Factor, Monomial, monomial_of
from dualderive.prove import Facts


class Logarithms:
    """Writes expressions in y = log x, for some positive variables x. A sum of monomials is then convex."""

    def __init__(self, logarithms: Mapping[Symbol, Symbol]) -> None:
        self._logarithms = logarithms

    def of_monomial(self, expr: Expr, facts: Facts) -> Expr | None:
        """Its logarithm, if it is positive."""
        found = monomial_of(expr, facts) if expr.unknown else Monomial(expr, ())
        if found is None or not facts.positive(found.coefficient) or not self._are_positive(found.factors, facts):
            return None
        return (ZERO if found.coefficient == ONE else LOG(found.coefficient)) + self._of_factors(found.factors, facts)

    def quotient(self, top: Expr, bottom: Expr, facts: Facts) -> Expr | None:
        """top/bottom, for a positive monomial below."""
        found = monomial_of(bottom, facts)
        if found is None or not facts.positive(found.coefficient) or not self._are_positive(found.factors, facts):
            return None
        below = tuple(factor.raised(-ONE) for factor in found.factors)
        return quotient(self.value(top, facts, below), found.coefficient)

    def value(self, expr: Expr, facts: Facts, times: Sequence[Factor] = ()) -> Expr:
        """The expression, times some factors."""
        parts = []
        for product in expr.products():
            inside = facts.given(product.guards)
            found = monomial_of(product.body, inside)
            if found is None or not self._are_positive(found.factors, inside):
                own = (self._of_atom(atom, inside) ** exponent for atom, exponent in product.factors.items())
                value = math.prod(own, start=self._exponential(times, inside) * product.coefficient)
            else:
                value = found.coefficient * self._exponential((*found.factors, *times), inside)
            parts.append(product.domain.sum(value))
        return total(parts)

    def _are_positive(self, factors: Sequence[Factor], facts: Facts) -> bool:
        """Each base is, or else is nonnegative and stands once."""
        return all(
            facts.given(domain.guards).positive(base) or (exponent == ONE and not domain.indices and self._holds(base))
            for domain, base, exponent in factors
        )

    def _holds(self, expr: Expr) -> bool:
        return not self._logarithms.keys().isdisjoint(expr.symbols)

    def _exponential(self, factors: Sequence[Factor], facts: Facts) -> Expr:
        """A sum or a homogeneous function that stands once takes the other factors inside."""
        for k, (domain, base, exponent) in enumerate(factors):
            others, call = (*factors[:k], *factors[k + 1 :]), base.atom
            if exponent != ONE or domain.indices or isinstance(call, Entry):
                continue
            if not isinstance(call, Call):
                return self.value(base, facts, others)
            function = function_of(call)
            if (function.homogeneous and not call.arguments[1:]) or function.jointly_homogeneous:
                return call.with_arguments(self._each(own, facts, others) for own in call.arguments).expr
            return self._of_atom(call, facts) * self._exponential(others, facts)
        exponent = self._of_factors(factors, facts)
        return EXP(exponent) if exponent else ONE

    def _each(self, array: Array, facts: Facts, times: Sequence[Factor] = ()) -> Array:
        axes, body = array.open()
        return Array.of(self.value(body, facts.given(axes.guards), times), axes)

    def _of_factors(self, factors: Sequence[Factor], facts: Facts) -> Expr:
        def logarithm(base: Expr, inside: Facts) -> Expr:
            if isinstance(entry := base.atom, Entry) and entry.symbol in self._logarithms:
                return self._logarithms[entry.symbol].at(*entry.place)
            return LOG(base if isinstance(entry, Entry) else self.value(base, inside))

        return total(own.sum(exponent * logarithm(base, facts.given(own.guards))) for own, base, exponent in factors)

    def _of_atom(self, atom: Atom, facts: Facts) -> Expr:
        if not self._holds(atom.expr):
            return atom.expr
        if isinstance(atom, Entry):
            return EXP(self._logarithms[atom.symbol].at(*atom.place))
        if isinstance(atom, Group):
            return self.value(atom.inner, facts)
        assert isinstance(atom, Call)
        plain = atom.head is LOG and atom.scale is None
        if plain and (logarithm := self.of_monomial(atom.arguments[0].scalar, facts)) is not None:
            return logarithm
        scale = None if atom.scale is None else self.value(atom.scale, facts)
        return atom.with_arguments(self._each(own, facts) for own in atom.arguments).with_scale(scale).expr


def exponential_of(variable: Symbol) -> Expr:
    return EXP(variable.entry)


def logarithm_of(variable: Symbol) -> Expr:
    return LOG(variable.entry)
