"""On paper, a matrix with entries only on a subset is a sum of outer products of unit vectors: Σ yᵢⱼ eᵢeⱼᵀ."""

from __future__ import annotations

from collections.abc import Sequence

from dualderive.expr import Domain, Expr, Guard, Index, Rational, Term, between
from dualderive.expr.ranges import implied_ranges
from dualderive.render.lift.axes import Axis
from dualderive.render.lift.monomials import Binder, Factor, Monomial, Order, signed_sum
from dualderive.render.lift.writer import Writer
from dualderive.syntax import Binary, Name, Transpose, UnitVector


def pattern(writer: Writer, term: Term, axes: Sequence[Axis]) -> Guard | None:
    """The term's one guard, if it puts the row and the column in a subset of the matrix's entries."""
    if not writer.typeset or "e" in writer.declared or len(axes) != 2 or term.bound or len(term.guards) != 1:
        return None
    (guard,), whole = term.guards, {own for a in axes for own in between(a.first, a.index.expr, a.last)}
    plain = guard.kind == "in" and len(guard.parts) == 2 and set(guard.parts) == {axis.index.expr for axis in axes}
    return guard if plain and set(implied_ranges([guard])) == whole else None


def on_patterns(writer: Writer, expr: Expr, axes: Sequence[Axis]) -> list[Monomial]:
    """Of terms that each have a `pattern`. Those with one entry share it: yᵢⱼ(eᵢeⱼᵀ + eⱼeᵢᵀ)."""
    arc = Domain((Index.fresh("i"), Index.fresh("j")))
    places: dict[tuple[Term, Rational], list[tuple[Index, ...]]] = {}
    for term, number in expr.terms.items():
        coordinates = [part.atom for part in term.guards[0].parts]
        names = {axis.index: arc.indices[coordinates.index(axis.index)] for axis in axes}
        places.setdefault((term.renamed(names), number), []).append(tuple(names.values()))
    found = []
    for (term, number), own in places.items():
        inside, head = writer.within(Domain(arc.indices, term.guards))
        units = ([UnitVector("e", (Name(inside.names[index]),)) for index in place] for place in own)
        outer = signed_sum([(1, Binary("*", row, Transpose(column))) for row, column in units])
        (entry,) = inside.terms(Term((), (), term.factors).expr, ())
        body = entry._replace(factors=(*entry.factors, Factor((outer,), Order.ARRAY, tall=True)), array=True)
        found.append(Monomial(number, (), True, Binder(head.clauses, head.condition), (body,)))
    return found
