"""Restates formulas of the Lagrangian in the primal's variables and the simplified dual's."""

from __future__ import annotations

from collections.abc import Mapping

from dualderive.engine.dualise import Dualisation
from dualderive.expr import Domain, Expr, Symbol, unknowns
from dualderive.expr.linear import replace_symbols
from dualderive.functions import simplified


def resolved(expr: Expr, values: Mapping[Symbol, Expr]) -> Expr:
    """With values that mention each other, without a cycle, all put in."""
    while any(symbol in values for symbol in expr.symbols):
        expr = replace_symbols(expr, values)
    return expr


class Vocabulary:
    """With `rescaled`, a multiplier that the dual still has by name gives way to the dual's variable.

    The other multipliers keep a definition.
    """

    def __init__(self, run: Dualisation, rescaled: bool = True) -> None:
        self._facts, self.rescaled = run.facts, rescaled
        final = run.dual.variables if run.dual else ()
        values = {symbol: value for symbol, value in run.multiplier_values.items() if symbol not in final}
        names = {variable.name for variable in final} if rescaled else set()
        self.new_variables = {
            symbol: resolved(value, run.reformulation.definitions)
            for symbol, value in run.reformulation.definitions.items()
        }
        self.definitions = {symbol: value for symbol, value in values.items() if symbol.name not in names}
        self._replaced = self.new_variables | {s: value for s, value in values.items() if s.name in names}
        self._in_the_dual = self.new_variables | values
        self._known = {*run.primal.variables, *final, *self.definitions}

    def restated(self, expr: Expr, domain: Domain = Domain()) -> Expr:  # noqa: B008
        if self._replaced.keys().isdisjoint(expr.symbols):
            return expr
        return simplified(replace_symbols(expr, self._replaced), self._facts.given(domain.guards))

    def in_dual_variables(self, expr: Expr, domain: Domain) -> Expr:
        return simplified(replace_symbols(expr, self._in_the_dual), self._facts.given(domain.guards))

    def has_values(self, expr: Expr) -> bool:
        return self._known.issuperset(unknowns(expr))
