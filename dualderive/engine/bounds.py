"""Reads an inequality as a bound on one variable."""

from __future__ import annotations

from dualderive.analysis.isolate import placement
from dualderive.engine.algebra import Algebra
from dualderive.expr import ONE, Array, Constraint, Entry, Expr, Symbol
from dualderive.expr.ranges import try_loops
from dualderive.functions.calculus.sets import greatest, least
from dualderive.prove.claims import NonEmpty, Sign


def tightest_bound(constraint: Constraint, variable: Symbol, side: int, algebra: Algebra) -> Expr | None:
    """If it only bounds each entry below (side -1) or above (+1), once or many times: the tightest bound."""
    terms, domain = constraint.excess.holding(variable), constraint.domain
    if not constraint.is_inequality or constraint.strict or not terms:
        return None
    entry = next(atom for term in terms.terms for atom in term.factors if variable in atom.symbols)
    if not isinstance(entry, Entry) or any(term.bound or term.guards for term in terms.terms):
        return None
    idle = [index for index in domain.indices if index not in entry.free]
    used, spare = domain.without(idle), domain.along(idle)
    slope = terms.rewrite(lambda node: variable in node.symbols, lambda atom: ONE if atom == entry else None)
    placed = placement(entry.expr, used, variable, algebra.facts) if try_loops(used) else None
    if placed is None or slope.unknown or slope * entry.expr != terms:
        return None
    inside = algebra.given(domain.guards)
    if not (positive := inside.proves("the bound is on that side", Sign(side * slope, ">"))):
        return None
    if not algebra.given(used.guards).proves("each entry has a bound", NonEmpty(spare)):
        return None
    bound = inside.quotient(side * (terms - constraint.excess), positive)
    tightest = (greatest if side < 0 else least)(Array.of(bound, spare)) if spare.indices else bound
    return placed.per_entry(tightest, algebra.facts)
