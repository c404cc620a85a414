"""Parameters that stand in for what an inner problem takes as given, and the way back."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import field, replace

from dualderive.expr import (
    Atom,
    Domain,
    Entry,
    Expr,
    Family,
    Group,
    Kind,
    Product,
    Symbol,
    constant,
    total,
)
from dualderive.expr.linear import replace_symbols
from dualderive.functions.power import power
from dualderive.immutable import mutable


@mutable
class StandIns:
    made: type[Symbol] = Symbol
    meanings: dict[Symbol, Expr] = field(default_factory=dict)  # each at its own `domain.indices`
    _of_variables: dict[Symbol, Expr] = field(default_factory=dict)

    def parameter(self, name: str, domain: Domain, kind: Kind, meaning: Expr) -> Symbol:
        symbol = self.made(name, "parameter", domain, kind)
        self.meanings[symbol] = meaning
        return symbol

    def fix(self, variables: Iterable[Symbol]) -> None:
        """Each may lie anywhere in the closure of its declared domain."""
        for variable in variables:
            kind = replace(variable.kind, strict=False)
            kind = replace(kind, structure="psd") if kind.semidefinite else kind
            self._of_variables[variable] = self.parameter(variable.name, variable.domain, kind, variable.entry).entry

    def fixed(self, expr: Expr) -> Expr:
        return replace_symbols(expr, self._of_variables)

    def released(self, expr: Expr) -> Expr:
        """A power of data is a factor's exponent, but of an unknown it is a call."""
        if self.meanings.keys().isdisjoint(expr.symbols):
            return expr
        return total(map(self._released_product, expr.products()))

    def _released_product(self, product: Product) -> Expr:
        factors = (power(self._released_atom(atom), exponent) for atom, exponent in product.factors.items())
        return product.domain.map(self.released).sum(math.prod(factors, start=constant(product.coefficient)))

    def _released_atom(self, atom: Atom) -> Expr:
        if isinstance(atom, Entry) and atom.symbol in self.meanings:
            return self.released(Family(atom.symbol.domain, self.meanings[atom.symbol]).at(atom.place))
        return self.released(atom.inner) if isinstance(atom, Group) else atom.map(self.released)
