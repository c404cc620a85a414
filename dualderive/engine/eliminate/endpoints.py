"""Entries that have two values, or that are best at an end of their range: the infimum is the lesser of two numbers."""

from __future__ import annotations

from dataclasses import replace

from dualderive.analysis.curvature import call_curvature
from dualderive.analysis.hessians import polynomial
from dualderive.analysis.occurrences import domains, occurrences
from dualderive.engine.eliminate.arguments import Chord, Linear
from dualderive.engine.eliminate.linear import eliminate_linear
from dualderive.engine.eliminate.outcome import Context, Outcome, Stuck
from dualderive.expr import Entry, Expr, Family, Product, Symbol, constant, total
from dualderive.expr.linear import atoms
from dualderive.functions import simplified
from dualderive.model.infimum import Region
from dualderive.prove.claims import Sign


def eliminate_at_endpoints(terms: Expr, nonlinear: Expr, region: Region, context: Context) -> Outcome:
    """inf f(x) over {l, u}, or over [l, u] for a concave f, = inf of the chord through (l, f(l)) and (u, f(u))."""
    variable = region.variable
    if values := variable.kind.two_values:
        ends = constant(values[0]), constant(values[1])
    elif region.box and _is_concave(nonlinear, variable, context):
        ends = region.box
    else:
        raise Stuck("curved on a set")

    def chord(product: Product) -> Expr:
        body = product.body
        entries = {atom for atom, _ in atoms(body) if isinstance(atom, Entry) and atom.symbol is variable}
        holders = [atom for atom in product.factors if variable in atom.symbols]
        if not entries or (len(holders) == 1 and holders[0] in entries and product.factors[holders[0]] == 1):
            return product.close()
        entry, *others = entries
        if others or not entry.free <= body.free:
            raise Stuck("coupled entries")
        if any(domains(body)):
            raise Stuck("endpoint outside a domain")
        low, high = (Family(variable.domain, end).at(entry.place) for end in ends)
        at_low, at_high = _at(body, entry, low), _at(body, entry, high)
        inside = context.algebra.given(product.guards)
        if not (width := inside.proves("the range has two ends", Sign(high - low, ">"))):
            raise Stuck("curved on a set")
        return product.domain.sum(at_low + inside.quotient(at_high - at_low, width) * (entry.expr - low))

    affine = simplified(total(map(chord, polynomial(terms).products())), context.facts)
    outcome = eliminate_linear(affine, region, context)
    assert isinstance(outcome.argument, Linear)
    return replace(outcome, argument=Chord(outcome.argument), constant=affine - affine.holding(variable))


def _is_concave(nonlinear: Expr, variable: Symbol, context: Context) -> bool:
    calls, rest = occurrences(nonlinear, context.facts)
    for term in calls:
        inside = context.algebra.given(term.domain.guards)
        shape = call_curvature(term.call, inside.facts)
        if shape is None or variable in term.weight.symbols:
            return False
        if not inside.proves("the term is concave", Sign(-shape * term.weight, ">=")):
            return False
    return not rest


def _at(body: Expr, entry: Entry, value: Expr) -> Expr:
    return body.rewrite(lambda node: entry.symbol in node.symbols, lambda atom: value if atom == entry else None)
