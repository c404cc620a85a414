"""Finds the inverses, matrix quadratics and matrix roots that a new matrix may bound."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from dualderive.analysis.curvature import curvature
from dualderive.analysis.normalise import normal_form
from dualderive.analysis.recasting.search import Search
from dualderive.expr import (
    Array,
    Atom,
    Call,
    Domain,
    Entry,
    Expr,
    Group,
    Index,
    Product,
    Symbol,
    total,
)
from dualderive.expr.arrays import sizes
from dualderive.expr.complex import unbarred
from dualderive.functions import function_of
from dualderive.functions.calculus.grams import Gram, gram_of, matrix_root_in, with_products_opened
from dualderive.functions.calculus.parallel_sums import ParallelSum, takes_an_inverse, through_inverse
from dualderive.kernel.lemmas import kind_of_bound


class _Bound(NamedTuple):
    symbol: Symbol
    value: Gram | ParallelSum | Array  # the last is the matrix under a root
    meaning: Expr


def bound_a_matrix(search: Search, place: int | None) -> bool:
    """One matrix that is convex or concave in the semidefinite order, wherever it stands at that place."""
    finder, around = _Finder(search), search.around(place)
    if place is not None and search.problem.constraints[place].is_semidefinite:
        changed = search.changed(place, lambda side: finder.in_matrix(side, around.inner, around.outer))
    else:
        changed = search.changed(place, lambda side: finder.in_scalar(side, around.with_rank(0)))
    if (bound := finder.bound) is None:
        return False
    before = replace(changed, variables=(*changed.variables, bound.symbol))
    maps = {bound.symbol: bound.meaning}
    return search.take(search.attempt("Schur complement", before, bound.symbol, bound.value, new_in_old=maps))


class _Finder:
    """Puts a new matrix in the place of the first such matrix that it meets."""

    def __init__(self, search: Search) -> None:
        self._search, self._facts = search, search.facts
        self.bound: _Bound | None = None

    def in_matrix(self, entry: Expr, axes: Domain, around: Domain) -> Expr:
        parts = []
        for product in with_products_opened(entry).products():
            found = None if _is_affine(product) else self._in_product(product, axes, around)
            parts.append(product.close() if found is None else found)
        return total(parts)

    def _in_product(self, product: Product, axes: Domain, around: Domain) -> Expr | None:
        if (found_whole := self._with_parallel_sum(product, around)) is not None:
            return found_whole
        for root in filter(matrix_root_in, product.factors):
            return self._for_entry(product, root, around)
        if (found := gram_of(product, axes)) is None:
            return None
        family, weight, gram = found
        symbol = self._standing_for(gram, gram.matrix, around * family)
        return None if symbol is None else family.sum(weight * symbol.at(*symbol.domain.outer.entries, *axes.entries))

    def _with_parallel_sum(self, product: Product, around: Domain) -> Expr | None:
        for call in (own for own in product.factors if isinstance(own, Call) and own.unknown and takes_an_inverse(own)):
            value = ParallelSum(call.arguments[0])
            if product.factors[call] != 1 or not value.inverted.free.isdisjoint(product.indices):
                continue
            fits = value.room_above(value.matrix, self._facts.given(around.guards)) is not None
            if fits and (symbol := self._standing_for(value, value.matrix, around)) is not None:
                whole = Array.of(symbol.entry, symbol.domain.inner)
                return product.domain.sum(product.without(call).body * through_inverse(call, whole))
        return None

    def _for_entry(self, product: Product, call: Atom, around: Domain) -> Expr | None:
        """With an entry of the new matrix in the place of one of an inverse or a root."""
        assert isinstance(call, Call)
        matrix, linked = call.arguments[0], [i for i in product.indices if i in call.arguments[0].free]
        family = product.domain.along(linked)
        whole = Array.of(Call(call.head, call.arguments, (axes := matrix.open()[0]).entries).expr, axes)
        value = matrix if matrix_root_in(call) else Gram.of(whole)
        if not family.guards or all(guard.free.intersection(product.indices) <= set(linked) for guard in family.guards):
            symbol = self._standing_for(value, whole, around * family)
            if symbol is not None:
                entry = symbol.at(*symbol.domain.outer.entries, *call.place)
                return product.domain.sum(product.without(call).body * entry)
        return None

    def _standing_for(self, value: Gram | ParallelSum | Array, meaning: Array, family: Domain) -> Symbol | None:
        family = Domain() if not meaning.free and self._facts.nonempty(family) else family.with_rank(0)
        if self.bound is None:
            axes = Domain.of_shape(*sizes(meaning))
            symbol = self._search.namer.variable("bound", family * axes, kind_of_bound(value))
            self.bound = _Bound(symbol, value, meaning.at(*axes.entries))
        return self.bound.symbol if (self.bound.value, self.bound.symbol.domain.outer) == (value, family) else None

    def in_scalar(self, expr: Expr, around: Domain) -> Expr:
        return total(self._in_term(product, around) for product in expr.products())

    def _in_term(self, product: Product, around: Domain) -> Expr:
        inside = self._facts.given(around.guards)
        if _is_affine(product) or curvature(normal_form(product.close(), inside), inside) is not None:
            return product.close()
        if (found := self._with_parallel_sum(product, around)) is not None:
            return found
        if not any(isinstance(a, Call) and a.unknown and not a.place for a in product.factors):
            opened = with_products_opened(product.close())
            return total(own.close() if _is_affine(own) else self._in_trace(own, around) for own in opened.products())
        place = around * product.domain
        return product.map(lambda atom: self._in_atom(atom, place))

    def _in_atom(self, atom: Atom, around: Domain) -> Expr:
        if isinstance(atom, Group) and atom.unknown:
            return atom.map(lambda inner: self.in_scalar(inner, around))
        if not isinstance(atom, Call) or not atom.unknown:
            return atom.expr
        arguments = []
        for argument, slot in zip(atom.arguments, function_of(atom).slots_for(len(atom.arguments)), strict=True):
            axes, body = argument.open()
            whole = slot == "symmetric"
            changed = self.in_matrix(body, axes, around) if whole else self.in_scalar(body, around * axes.with_rank(0))
            arguments.append(Array.of(changed, axes))
        return atom.with_arguments(arguments).expr

    def _in_trace(self, product: Product, around: Domain) -> Expr:
        """trace(W·G), for data W."""
        moving = [atom for atom in product.factors if atom.unknown]
        if len(moving) == 1 and isinstance(moving[0], Call) and product.factors[moving[0]] == 1:
            found = self._for_entry(product, moving[0], around)
            return product.close() if found is None else found
        for weight, axes in _weights(product):
            others = tuple(index for index in product.indices if index not in axes.indices)
            family = tuple(index for index in others if index in weight.free)
            outer = Domain(
                family,
                tuple(
                    g
                    for g in product.guards
                    if g.free.intersection(family) and g.free.isdisjoint(set(others) - set(family))
                ),
            )
            guards = tuple(guard for guard in product.guards if guard not in (*axes.guards, *outer.guards))
            inner = Product(
                product.coefficient,
                tuple(i for i in others if i not in family),
                guards,
                product.without(weight).factors,
            )
            if (found := self._in_product(inner, axes, around * outer)) is not None:
                return (outer * axes).sum(weight.expr * found)
        return product.close()


def _weights(product: Product) -> Iterator[tuple[Atom, Domain]]:
    """Each factor that is an entry of a matrix of data, with the two summed indices that it has for its axes."""
    for atom in product.factors:
        if isinstance(atom, Entry | Call) and not atom.unknown:
            axes = tuple(i for part in atom.place[-2:] if isinstance(i := part.atom, Index) and i in product.indices)
            axes = axes[::-1] if atom.complex else axes  # trace(W·G) has W[i, j] beside G[j, i]
            if len(set(axes)) == 2:
                yield atom, product.domain.along(axes, 2)


def _is_affine(product: Product) -> bool:
    moving = [(atom, exponent) for atom, exponent in product.factors.items() if atom.unknown]
    return not moving or (len(moving) == 1 and isinstance(unbarred(moving[0][0]), Entry) and moving[0][1] == 1)
