"""Writes a sum term by term."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from dualderive.expr import UNIT, Entry, Expr, Index, Product, Term, between, total
from dualderive.expr.complex import folded
from dualderive.render.lift.axes import Axis
from dualderive.render.lift.factoring import Part, factored
from dualderive.render.lift.monomials import Factor, Monomial, Order, magnitude, signed_sum
from dualderive.render.lift.operands import scalar_factor, subscripted
from dualderive.render.lift.products import monomial
from dualderive.render.lift.sparse import on_patterns, pattern
from dualderive.render.lift.stacks import cuts_an_axis, stacked
from dualderive.render.lift.writer import Writer
from dualderive.syntax import Binary, Name, Tree
from dualderive.trees import call

_LONG_SUM = 8


class SumWriter(Writer):
    def sum(self, expr: Expr, axes: Sequence[Axis], bracketed: bool = True) -> Tree:
        if expr.free.isdisjoint(axis.index for axis in axes) and (linear := self._linear(expr, bracketed)):
            return linear
        return self.layout.sum(self.terms(expr, axes), bracketed)

    def terms(self, expr: Expr, axes: Sequence[Axis]) -> list[Monomial]:
        parts: dict[str, Expr] = {}
        if expr.complex and not (
            axes and any(cuts_an_axis(term, axes) and not _has_digits(term) for term in expr.terms)
        ):
            expr, parts = folded(expr)
        found = self._terms(self._without_digits(expr, axes), axes)
        for name, whole in parts.items():
            pieces = self._factored(self._without_digits(whole, axes), axes)
            found += [self._part(name, piece.product, axes)._replace(kin=piece.kin) for piece in pieces]
        if parts and any(term.array for term in found):
            found = [self.filled(term, axes) if self._needs_ones(term, axes) else term for term in found]
        return found

    def _factored(self, expr: Expr, axes: Sequence[Axis]) -> list[Part]:
        return factored(expr, self.may_leave, (*self.names, *self.facts.indices, *(axis.index for axis in axes)))

    def _without_digits(self, expr: Expr, axes: Sequence[Axis]) -> Expr:
        if not _has_digits(expr):
            return expr
        from dualderive.render.lift.kronecker import without_digits

        inside = self.facts.given(guard for own in axes for guard in between(own.first, own.index.expr, own.last))
        shown = [axis.index for axis in axes]
        return inside.prune(total(without_digits(product, shown).close() for product in expr.products()))

    def _part(self, name: str, product: Product, axes: Sequence[Axis]) -> Monomial:
        """The real or imaginary part, with the real scalars in front of it."""
        varying = {*product.indices, *(axis.index for axis in axes)}
        outside = {
            atom: exponent
            for atom, exponent in product.factors.items()
            if not atom.complex and atom.free.isdisjoint(varying) and isinstance(atom, Entry) and not atom.place
        }
        rest = {atom: exponent for atom, exponent in product.factors.items() if atom not in outside}
        inside = monomial(self, Product(1, product.indices, product.guards, rest), axes)
        tree = call(name, self.layout.sum([inside]))
        factors = [scalar_factor(self, atom, exponent) for atom, exponent in outside.items()]
        part = Factor((tree,), Order.ARRAY if inside.array else Order.SUM, tall=True)
        return Monomial(product.coefficient, (*factors, part), inside.array)

    def _terms(self, expr: Expr, axes: Sequence[Axis]) -> list[Monomial]:
        if len(axes) == 2 and (sparse := expr.where(lambda term: pattern(self, term, axes))):
            dense = [own if own.array else self.filled(own, axes) for own in self.terms(expr - sparse, axes)]
            return [*dense, *on_patterns(self, sparse, axes)]
        if axes and any(cuts_an_axis(term, axes) for term in expr.terms):
            return stacked(self, expr, axes)
        found = [self._monomial(part, axes)._replace(kin=part.kin) for part in self._factored(expr, axes)]
        if any(term.array for term in found):
            found = [self.filled(term, axes) if self._needs_ones(term, axes) else term for term in found]
        return found

    def _monomial(self, part: Part, axes: Sequence[Axis]) -> Monomial:
        number = part.product.coefficient
        if part.term is None or part.term.free or self.names or self.guards:
            return monomial(self, part.product, axes)
        key = (part.term, magnitude(number))
        if key not in self.lifted:
            self.lifted[key] = monomial(self, replace(part.product, coefficient=magnitude(number)), ())
        found = self.lifted[key]
        return found if number > 0 else found._replace(number=-found.number)

    def _needs_ones(self, term: Monomial, axes: Sequence[Axis]) -> bool:
        """A scalar beside a matrix is too easily read as a multiple of the identity."""
        habit = "ones" in self.style.functions and axes[0].forced and bool(term.factors) and not self.typeset
        return not term.array and (len(axes) == 2 or habit)

    def _linear(self, expr: Expr, bracketed: bool) -> Tree | None:
        """The short way for numbers times entries, of which a written-out linear program has very many."""
        terms: list[tuple[int, Tree]] = []
        leaves = {} if self.names or self.guards else self.leaves
        # x/2 stays as it is, but not beside (2/3) y.
        in_front = bool(self.style.decimals) or len(expr.terms) > _LONG_SUM or _has_unlike_fractions(expr)
        for term, number in expr.terms.items():
            size = magnitude(number)
            factor = leaves.get(size) or leaves.setdefault(size, self.layout.number(size))
            if not (tree := leaves.get(term)) and isinstance(atom := term.atom, Entry | Index):
                tree = Name(self.names[atom]) if isinstance(atom, Index) else subscripted(self, atom, ())[0]
                leaves[term] = tree
            if tree and (type(number) is int or in_front):
                tree = tree if size == 1 else Binary("*", factor, tree)
            elif term == UNIT:
                tree = factor
            else:
                return None
            terms.append((1 if number > 0 else -1, tree))
        return signed_sum(terms, bracketed)


def _has_digits(node: Expr | Term) -> bool:
    return any(symbol.role == "digit" for symbol in node.symbols)


def _has_unlike_fractions(expr: Expr) -> bool:
    fractions = {magnitude(number) for number in expr.terms.values() if number.denominator > 1}
    return len(fractions) > 1 and any(fraction.numerator > 1 for fraction in fractions)
