"""Rules on index ranges: boundary periods merged or split, and indices shifted."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from dualderive.analysis.isolate import narrowed
from dualderive.analysis.occurrences import has_call
from dualderive.engine.simplify.driver import each_constraint, rule, the_objective
from dualderive.engine.simplify.edit import Edit
from dualderive.engine.simplify.state import printed_length
from dualderive.expr import Atom, Call, Constraint, Domain, Entry, Expr, Index, Product, between, total
from dualderive.expr.linear import atoms
from dualderive.expr.ranges import Interval, interval
from dualderive.prove import Facts
from dualderive.prove.pieces import free_guards, pieces

MOST_PIECES = 12


def _shifts(indices: Iterable[Index], body: Expr) -> dict[Index, Expr]:
    """For each index that the unknowns all hold at one offset, the change that removes the offset."""
    indices, values = list(indices), {}
    plain = all(term.is_plain for term in body.terms)
    found = [] if plain or not indices else [atom for atom, _ in atoms(body) if isinstance(atom, Entry)]
    entries = [entry for entry in found if entry.unknown] or found
    for index in indices:
        offsets = {at - index.expr for entry in entries for at in entry.place if index in at.free}
        # The offset may hold no index of an inner sum.
        if len(offsets) == 1 and (offset := offsets.pop()) and offset.free <= body.free.difference(indices):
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
    return expr.map_products(shifted, lambda term: term.bound and not term.is_plain)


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
        guards = list(dict.fromkeys(guard for guard in free_guards(expr) if guard.free == {index}))
        inside = facts.given(guard for guard in domain.guards if index not in guard.free)
        if (
            whole
            and 0 < len(guards) <= 3 * MOST_PIECES
            and (cuts := pieces(whole, guards, inside))
            and 1 < len(cuts) <= MOST_PIECES
        ):
            yield cuts


@rule("reindexing", the_objective)
def reindex_objective(edit: Edit, objective: Expr) -> bool:
    """Σ_t f(v[t + 1]) = Σ_s f(v[s]), over the shifted range."""
    edit.objective = reindexed(objective)
    return edit.objective != objective


@rule("merging periods", each_constraint)
def reindex(edit: Edit, constraint: Constraint) -> bool:
    """[t = 1]·u + [t > 1]·u = u, and c(v[t + 1]) for each t  ⇔  c(v[s]) for each s of the shifted range."""
    if not constraint.entrywise or not constraint.domain.indices:
        return False
    shifted = _shifted(constraint.map_within(lambda side, domain: _merged(side, domain, edit.facts)))
    if shifted is not constraint:
        edit.restate(constraint, shifted)
    return shifted is not constraint


@rule("splitting periods", each_constraint)
def split_constraint(edit: Edit, constraint: Constraint) -> bool:
    """c over a range  ⇔  c over each of its consecutive parts, where that is about as short as conditions on t."""
    for cuts in _parts(constraint.domain, constraint.excess, edit.facts) if constraint.entrywise else ():
        narrower = (narrowed(constraint, between(cut.first, cut.index.expr, cut.last), edit.facts) for cut in cuts)
        parts = [part for part in narrower if part is not None]
        guards = sum(1 for _ in free_guards(constraint.excess))
        length = sum(printed_length(part.excess) + 1 for part in parts)
        if parts and length <= printed_length(constraint.excess) + 3 * guards + 1:
            edit.restate(constraint, *parts)
            return True
    return False


@rule("splitting sums", the_objective)
def split_sums(edit: Edit, objective: Expr) -> bool:
    """A sum over a range = the sums over its consecutive parts."""
    edit.objective = objective.map_products(lambda own: _split_sum(own, edit), lambda t: t.bound and not t.is_plain)
    return edit.objective != objective


def _split_sum(product: Product, edit: Edit) -> Expr:
    term = product.close()
    if not any(guard.kind == "==" for guard in free_guards(product.body)):
        return term
    for cuts in _parts(product.domain, product.body, edit.facts):
        parts = (between(cut.first, cut.index.expr, cut.last) for cut in cuts)
        split = edit.tidied(
            total(Domain(product.indices, (*guards, *product.guards)).sum(product.body) for guards in parts)
        )
        if printed_length(split) <= 2 * printed_length(term):
            return split
    return term
