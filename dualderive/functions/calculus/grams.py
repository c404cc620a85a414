"""Reads a matrix product as U'KU, which is convex in the semidefinite order where K is semidefinite or an inverse."""

from __future__ import annotations

from fractions import Fraction

from dualderive.expr import ONE, Array, Atom, Call, Domain, Expr, Group, Index, Product, grouped, total
from dualderive.expr.arrays import blocks, delta, from_one, identity, matrix_product, sizes, transpose
from dualderive.expr.linear import connected, inline_grouped, is_unknown, multiply_out
from dualderive.expr.mirror import mirror
from dualderive.functions.base import under
from dualderive.functions.of_parameters import INV, SQRTM
from dualderive.functions.power import is_reciprocal
from dualderive.functions.quadratic import diagonal_of
from dualderive.immutable import immutable
from dualderive.prove import DEFINITE, Facts, definiteness, is_symmetric


def matrix_root(matrix: Array) -> Array:
    return SQRTM.of(matrix)


def matrix_root_in(atom: Atom) -> bool:
    """Whether it is an entry of the root of a matrix of unknowns."""
    return isinstance(atom, Call) and atom.head is SQRTM and atom.unknown


def with_products_opened(expr: Expr) -> Expr:
    """With abbreviations written out, and brackets kept only round sums of several terms, whose insides are flat."""
    expr = inline_grouped(expr, is_unknown)

    def flat(atom: Atom) -> Expr | None:
        return grouped(multiply_out(atom.inner)) if isinstance(atom, Group) else atom.expr

    expr = multiply_out(expr, lambda group: group.unknown and len(group.inner.terms) == 1)
    expr = total(own.close() if len(own.factors) > 1 else multiply_out(own.close()) for own in expr.products())
    return expr.rewrite(lambda node: node.unknown, flat)


@immutable
class Gram:
    """side' · kernel · side"""

    side: Array
    kernel: Array

    @staticmethod
    def of(kernel: Array) -> Gram:
        return Gram(identity(sizes(kernel)[0]), kernel)

    @property
    def matrix(self) -> Array:
        return matrix_product(transpose(self.side), matrix_product(self.kernel, self.side))

    def as_quotient(self, facts: Facts) -> tuple[Array, Array] | None:
        """U and S with U' inv(S) U equal to it. S is definite data, or holds unknowns and has the domain S >> 0."""
        kernel, unit = self.kernel, identity(sizes(self.kernel)[0])
        if not is_symmetric(kernel, facts):
            return None
        if inverse := under(kernel, INV):
            fits = kernel.unknown or definiteness(kernel, facts)
            return (self.side, inverse.arguments[0]) if fits else None
        diagonal = sizes(kernel)[0] == ONE or diagonal_of(kernel)
        if not diagonal:
            if kernel.unknown or not (level := definiteness(kernel, facts)):
                return None
            return (
                (self.side, INV.of(kernel))
                if level == DEFINITE
                else (matrix_product(SQRTM.of(kernel), self.side), unit)
            )
        (axes, entry), square = self.side.open(), unit.open()[0]
        weight, place = kernel.at(axes.entries[0], axes.entries[0]), {axes.indices[0]: square.entries[0]}
        if weight.unknown and (atom := weight.atom) is not None and is_reciprocal(atom):
            return self.side, Array.of(atom.arguments[0].scalar.substitute(place) * delta(*square.entries), square)
        if weight.unknown or not facts.given(axes.guards).nonnegative(weight):
            return None
        return Array.of(weight ** Fraction(1, 2) * entry, axes), unit


def gram_of(product: Product, axes: Domain) -> tuple[Domain, Expr, Gram] | None:
    """A family, weights and Gram matrices, whose weighted sum has the product as its entry at these two axes."""
    row, column = axes.indices
    found = mirror(product, None, None, {row: column})
    if found is None or len(found.links) > 1:
        return None
    half, middle = found.half.close().conj(), found.middle
    columns = axes.along([row])
    if row in found.links:
        # The row itself meets the middle, as in inv(X): a sum over a copy of it is put between.
        copy = columns.fresh()
        first, half = copy.indices[0], half * delta(copy.entries[0], row.expr)
        second = copy.fresh()
        names = {row: first, column: second.indices[0]}
        guards = (*(guard.renamed(names) for guard in middle.guards), *copy.guards, *second.guards)
        factors = {atom.renamed(names): exponent for atom, exponent in middle.factors.items()}
        middle, links = (
            Product(middle.coefficient, (*middle.indices, *names.values()), guards, factors),
            [*names.values()],
        )
    else:
        shared = [index for index in middle.indices if index in half.free]
        links = [*next(iter(found.links.items()), shared[-1:])]
    if not {row, column}.isdisjoint(middle.close().free):
        return None
    return _parts(half, columns, middle, links) or (None if found.links else _parts(half, columns, middle, []))


def _parts(half: Expr, columns: Domain, middle: Product, links: list[Index]) -> tuple[Domain, Expr, Gram] | None:
    """With one link the kernel is diagonal, and with none it has one entry."""
    ranges = tuple(g for g in middle.guards if len(g.free.intersection(links)) == 1 and g.kind == ">=")
    rows = Domain(tuple(links[:1]), tuple(g for g in ranges if links[0] in g.free)) if links else Domain.of_shape(ONE)
    other = rows.renamed({links[0]: links[1]}) if links[1:] else rows.fresh()
    family = tuple(i for i in middle.indices if i not in links and any(i in own.free for own in (half, *ranges)))
    loose = tuple(index for index in middle.indices if index not in links and index not in family)
    rest = Product(middle.coefficient, loose, tuple(g for g in middle.guards if g not in ranges), middle.factors)
    seeds = [own for own in (*rest.factors, *rest.guards) if own.unknown or not own.free.isdisjoint(links)]
    inside, outside = connected(rest, seeds)
    entry = inside.close() * (delta(rows.entries[0], other.entries[0]) if len(links) == 1 else ONE)
    side, kernel = from_one(Array.of(half, rows * columns)), from_one(Array.of(entry, rows * other))
    if side is None or kernel is None or set(ranges) - {*rows.guards, *other.guards}:
        return None
    return Domain(family + outside.indices, outside.guards), outside.body, Gram(side, kernel)


def gram_terms(matrix: Array) -> tuple[list[tuple[Expr, Gram]], Array] | None:
    """As a sum of Gram matrices of unknowns, each after its weight, and of data."""
    axes, body = matrix.open()
    body, terms = with_products_opened(body), []
    for product in body.where(lambda term: term.unknown).products():
        if (found := gram_of(product, axes)) is None or found[0] != Domain():
            return None
        terms.append(found[1:])
    return terms, Array.of(body.where(lambda term: not term.unknown), axes)


def stacked_root(matrix: Array, facts: Facts) -> Array | None:
    """A U with U'U equal to the matrix, if that is a sum of Gram matrices of unknowns and semidefinite data."""
    if (found := gram_terms(matrix)) is None:
        return None
    (terms, data), parts = found, []
    for weight, gram in terms:
        if gram.kernel.unknown or not facts.nonnegative(weight) or (quotient := gram.as_quotient(facts)) is None:
            return None
        side, below = quotient
        root = side if below == identity(sizes(below)[0]) else matrix_product(SQRTM.of(gram.kernel), gram.side)
        parts.append(root.map((weight ** Fraction(1, 2)).__mul__))
    if not parts or not data.open()[1]:
        return blocks([[part] for part in parts]) if parts[1:] else next(iter(parts), None)
    if not definiteness(data, facts):
        return None
    diagonal = diagonal_of(data) and Gram.of(data).as_quotient(facts)
    return blocks([[part] for part in (*parts, diagonal[0] if diagonal else SQRTM.of(data))])
