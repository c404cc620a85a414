"""Entries that have two values, or that are best at an end of their range: the infimum is the lesser of two numbers."""

from __future__ import annotations

from dualderive.analysis.hessians import polynomial
from dualderive.analysis.occurrences import domains
from dualderive.engine.eliminate.outcome import Stuck
from dualderive.expr import Entry, Expr, Family, Product, Symbol, total
from dualderive.expr.linear import atoms, quotient


def linearised(terms: Expr, variable: Symbol, ends: tuple[Expr, Expr]) -> Expr:
    """The affine expression that agrees with the terms at both ends of each entry. The ends must differ."""

    def through_both(product: Product) -> Expr:
        body = product.body
        entries = {atom for atom, _ in atoms(body) if isinstance(atom, Entry) and atom.symbol is variable}
        holders = [atom for atom in product.factors if variable in atom.symbols]
        if not entries or (len(holders) == 1 and holders[0] in entries and product.factors[holders[0]] == 1):
            return product.close()
        entry, *others = entries
        if others or not entry.free <= body.free:
            raise Stuck(
                "a nonlinear term couples its entries, so the best vertex has no formula",
                "for the Shor bound, make it a real variable with quadratic constraints such as x[i]^2 == x[i]",
            )
        if any(domains(body)):
            raise Stuck("an end of its range may be outside a function's domain")
        low, high = (Family(variable.domain, end).at(entry.place) for end in ends)
        at_low, at_high = _at(body, entry, low), _at(body, entry, high)
        return product.domain.sum(at_low + quotient(at_high - at_low, high - low) * (entry.expr - low))

    return total(map(through_both, polynomial(terms).products()))


def _at(body: Expr, entry: Entry, value: Expr) -> Expr:
    return body.rewrite(lambda node: entry.symbol in node.symbols, lambda atom: value if atom == entry else None)
