"""Rules on index ranges: boundary periods merged or split, and indices shifted."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from dualderive.analysis.occurrences import has_call
from dualderive.engine.placement import narrowed
from dualderive.engine.simplify.state import Dual, size
from dualderive.expr import Atom, Call, Constraint, Domain, Entry, Expr, Index, Product, between, total
from dualderive.expr.linear import atoms
from dualderive.expr.ranges import Interval, interval
from dualderive.prove import Facts
from dualderive.prove.pieces import free_guards, pieces

MOST_PIECES = 12


def _shifts(indices: Iterable[Index], body: Expr) -> dict[Index, Expr]:
    """For each index that the unknowns all hold at one offset, the change that removes the offset."""
    indices, values = list(indices), {}
    found = [atom for atom, _ in atoms(body) if isinstance(atom, Entry)]
    entries = [entry for entry in found if entry.unknown] or found
    for index in indices:
        offsets = {at - index.expr for entry in entries for at in entry.place if index in at.free}
        if len(offsets) == 1 and (offset := offsets.pop()) and offset.free.isdisjoint(indices):
            values[index] = index.expr - offset
    return values


def reindexed(expr: Expr) -> Expr:
    """With each sum's index shifted so that it stands alone in the unknowns."""

    def shifted(product: Product) -> Expr:
        values = _shifts(product.indices, product.body)
        guards = tuple(guard.substitute(values) for guard in product.guards)
        return Domain(product.indices, guards).sum(product.body.substitute(values))

    def inside(atom: Atom) -> Expr | None:
        return (
            atom.with_arguments(own.map(reindexed) for own in atom.arguments).expr if isinstance(atom, Call) else None
        )

    expr = (
        expr.rewrite(lambda node: node.unknown and node.depth > 0, inside) if any(map(has_call, expr.terms)) else expr
    )
    return total(shifted(term.open(c)) if term.bound else Expr({term: c}) for term, c in expr.terms.items())


def _shifted(constraint: Constraint) -> Constraint:
    domain = constraint.domain
    if not (values := _shifts(domain.outer.indices, constraint.excess)):
        return constraint
    guards = tuple(guard.substitute(values) for guard in domain.guards)
    return replace(constraint.map(lambda side: side.substitute(values)), domain=replace(domain, guards=guards))


def _merged(expr: Expr, domain: Domain, facts: Facts) -> Expr:
    """Terms that differ only in guards which together cover every case lose them."""
    by_factors: dict[Expr, list[Expr]] = {}
    for product in expr.where(lambda term: term.guards and not term.bound).products():
        by_factors.setdefault(Product(1, (), (), product.factors).close(), []).append(
            Product(product.coefficient, (), product.guards, {}).close()
        )
    for factors, cases in by_factors.items():
        switch = total(cases)
        for cuts in _parts(domain, switch, facts) if len(cases) > 1 else ():
            inside = (facts.given((*domain.guards, *between(cut.first, cut.index.expr, cut.last))) for cut in cuts)
            if len(values := {own.prune(switch) for own in inside}) == 1:
                expr += factors * (values.pop() - switch)
                break
    return expr


def _parts(domain: Domain, expr: Expr, facts: Facts) -> Iterator[list[Interval]]:
    for index in domain.indices:
        whole = interval(index, domain.guards)
        guards = [guard for guard in free_guards(expr) if guard.free == {index}]
        inside = facts.given(guard for guard in domain.guards if index not in guard.free)
        if whole and guards and (cuts := pieces(whole, guards, inside)) and 1 < len(cuts) <= MOST_PIECES:
            yield cuts


def split_periods(dual: Dual) -> None:
    """First and last periods are written apart where that is about as short as writing conditions on the index."""
    dual.objective = reindexed(_merged(dual.objective, Domain(), dual.facts))
    for constraint in [c for c in dual.constraints if c.entrywise and c.domain.indices]:
        merged = constraint.map_within(lambda side, domain: _merged(side, domain, dual.facts))
        if (shifted := _shifted(merged)) is not constraint:
            dual.swap(constraint, [shifted])
    waiting = [c for c in dual.constraints if c.entrywise]
    while waiting:
        constraint = waiting.pop()
        for cuts in _parts(constraint.domain, constraint.excess, dual.facts):
            found = (narrowed(constraint, between(cut.first, cut.index.expr, cut.last), dual.facts) for cut in cuts)
            parts = [part for part in found if part is not None]
            guards = sum(1 for _ in free_guards(constraint.excess))
            if sum(size(part.excess) + 1 for part in parts) <= size(constraint.excess) + 3 * guards + 1:
                waiting += dual.swap(constraint, parts)
                break
    dual.objective = total(_split_sum(product.close(), dual) for product in dual.objective.products())


def _split_sum(term: Expr, dual: Dual) -> Expr:
    (product,) = term.products()
    if not any(guard.kind == "==" for guard in free_guards(product.body)):
        return term
    for cuts in _parts(product.domain, product.body, dual.facts):
        parts = (between(cut.first, cut.index.expr, cut.last) for cut in cuts)
        split = dual.tidied(
            total(Domain(product.indices, (*guards, *product.guards)).sum(product.body) for guards in parts)
        )
        if size(split) <= 2 * size(term):
            return split
    return term
