"""Rules on the multiplier of a stacked vector or of a block matrix."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from dualderive.engine.simplify.driver import rule
from dualderive.engine.simplify.edit import Edit
from dualderive.engine.simplify.periods import MOST_PIECES, reindexed
from dualderive.engine.simplify.state import Dual
from dualderive.expr import ONE, ZERO, Array, Constraint, Domain, Symbol, total
from dualderive.expr.arrays import segments
from dualderive.expr.complex import kind_for
from dualderive.expr.ranges import interval
from dualderive.prove.claims import Sign
from dualderive.prove.pieces import free_guards, pieces


def _invented(dual: Dual) -> Iterator[tuple[Symbol, Constraint]]:
    """Each variable that a conjugate brought in, with the first constraint that runs over its entries."""
    tried = {rewrite.place[0] for rewrite in dual.history if rewrite.rule == partition.name}
    for variable in dual.invented:
        alike = (c for c in dual.holding(variable) if Array.of(ONE, c.domain) == Array.of(ONE, variable.domain))
        if variable not in tried and (constraint := next(alike, None)):
            names = dict(zip(constraint.domain.indices, variable.domain.indices, strict=True))
            yield variable, Constraint(variable.domain, constraint.excess.renamed(names), "==", ZERO)


@rule("partition", _invented)
def partition(edit: Edit, place: tuple[Symbol, Constraint]) -> bool:
    """v = [v₁, v₂, …], cut where its constraint is. Likewise a matrix by rows, and a symmetric one into blocks."""
    (variable, constraint), dual = place, edit.dual
    domain = variable.domain
    square = domain.rank == 2 and variable.symmetric
    by_rows = domain.rank == 2 and not square and dual.is_auxiliary(variable)
    if not (square or by_rows) and (domain.rank != 1 or dual.is_named(variable)):
        return False
    inside, whole = edit.algebra.given(domain.outer.guards), interval(domain.axes[0], domain.guards)
    cuts = whole and pieces(whole, free_guards(constraint.excess, deep=False), inside.facts, domain.indices)
    lengths = [piece.last - piece.first + 1 for piece in cuts or ()]
    if not 1 < len(lengths) <= MOST_PIECES or (set(lengths) == {ONE} and (square or not dual.is_auxiliary(variable))):
        return False
    for length in lengths:
        inside.require("no block is empty", Sign(length, ">"))
    columns = (
        Domain(domain.axes[1:], tuple(g for g in domain.guards if domain.axes[-1] in g.free), 1)
        if by_rows
        else Domain()
    )
    spots = [segments(entry, lengths) for entry in domain.inner.entries[: 1 + square]]
    offsets = [ZERO, *accumulate(lengths)]
    numbers = range(len(lengths))
    blocks = [(p, q) for p in numbers for q in numbers if p <= q] if square else [(p,) for p in numbers]
    names = edit.namer.series([variable.name], ["".join(str(p + 1) for p in block) for block in blocks])
    parts, new = [], {}
    for name, block in zip(names, blocks, strict=True):
        axes = Domain.of_shape(*(lengths[p] for p in block if lengths[p] != ONE))
        on_diagonal = square and block[0] == block[1]
        kind = kind_for([variable.entry] * (axes.rank > 0 or not on_diagonal), on_diagonal and axes.rank == 2)
        whole_axes = (axes * columns).with_rank(axes.rank + columns.rank)
        symbol, within = Symbol(name, "variable", domain.outer * whole_axes, kind), iter(axes.entries)
        position = (offsets[p] + (ONE if lengths[p] == ONE else next(within)) for p in block)
        entry = variable.at(*domain.outer.entries, *position, *columns.entries)
        is_row = square and lengths[block[0]] == ONE != lengths[block[1]]  # it is z', so that z is the column
        new[symbol] = entry.conj() if is_row else entry
        for order in [spots, spots[::-1]][: len(set(block))]:
            cells = [spot[p] for spot, p in zip(order, block, strict=True)]
            at = [entry for (_, entry), p in zip(cells, block, strict=True) if lengths[p] != ONE]
            value = symbol.at(*domain.outer.entries, *at, *columns.entries)
            value = value if (order is spots) != is_row else value.conj()
            parts.append(value.guarded([g for guards, _ in cells for g in guards]))
    edit.assign({variable: total(parts)}, new)
    edit.make_auxiliary(*new if square else ())
    is_untouched = new.keys().isdisjoint
    cut = edit.objective.where(lambda term: not is_untouched(term.symbols))
    edit.objective += reindexed(cut) - cut
    edit.constraints = tuple(own if is_untouched(own.symbols) else own.map(reindexed) for own in edit.constraints)
    return True


def _lone_parts(dual: Dual) -> Iterator[Symbol]:
    for rewrite in (rewrite for rewrite in dual.history if rewrite.rule == partition.name):
        # A part keeps its place in the order of declarations when its sign is declared.
        serials = {part.serial for part in rewrite.new_in_old}
        if len(left := [variable for variable in dual.variables if variable.serial in serials]) == 1:
            yield left[0]


@rule("renaming", _lone_parts)
def drop_suffix(edit: Edit, part: Symbol) -> bool:
    """v₂ = u, where v₂ is all that is left of v."""
    plain = replace(part, name=edit.namer.pick("matrix" if part.domain.rank == 2 else "slope"))
    edit.assign({part: plain.entry}, {plain: part.entry}, keep_domain=False)
    return True
