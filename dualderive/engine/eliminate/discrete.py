"""A variable with two values in functions of its own entries: the infimum is the lesser of two numbers."""

from __future__ import annotations

from dualderive.analysis.hessians import polynomial
from dualderive.analysis.occurrences import domains
from dualderive.engine.eliminate.outcome import Stuck
from dualderive.expr import ONE, ZERO, Entry, Expr, Product, Symbol, total
from dualderive.expr.linear import atoms


def linearised(terms: Expr, variable: Symbol) -> Expr:
    """The affine expression that agrees with the terms at both values of each entry."""
    low, high = ZERO if "binary" in variable.attributes else -ONE, ONE
    two_valued = not variable.attributes.isdisjoint(("binary", "sign"))

    def through_both(product: Product) -> Expr:
        body = product.body
        found = list(atoms(body))
        entries = {atom for atom, _ in found if isinstance(atom, Entry) and atom.symbol is variable}
        if not entries or (
            len(entries) == 1
            and product.factors.get(next(iter(entries))) == 1
            and sum(variable in a.symbols for a in product.factors) == 1
        ):
            return product.close()
        (entry, *others), restricted = entries, any(domains(body))
        if others or not entry.free <= body.free or not two_valued or restricted:
            raise Stuck(
                "it is discrete and its entries are coupled by a nonlinear term",
                "give the nonlinear term's argument a variable and a constraint of its own: the bound is weaker, but has a closed form",
            )
        at_low, at_high = _at(body, entry, low), _at(body, entry, high)
        return product.domain.sum(at_low + (at_high - at_low) * (entry.expr - low) / (high - low))

    return total(map(through_both, polynomial(terms).products()))


def _at(body: Expr, entry: Entry, value: Expr) -> Expr:
    return body.rewrite(lambda node: entry.symbol in node.symbols, lambda atom: value if atom == entry else None)
