"""Recognises a product of two like factors as a square or a quadratic form."""

from __future__ import annotations

from fractions import Fraction

from dualderive.expr import (
    IMAGINARY,
    ONE,
    Array,
    Atom,
    Call,
    Conjugated,
    Domain,
    Expr,
    Group,
    Index,
    Product,
    Term,
    total,
)
from dualderive.expr.arrays import delta, from_one, sizes
from dualderive.expr.complex import imaginary_part, real_part
from dualderive.expr.linear import atoms, connected, ratio, symmetric_part
from dualderive.expr.mirror import Mirror, mirror, renamings
from dualderive.expr.ranges import extent
from dualderive.functions.of_parameters import INV
from dualderive.functions.power import SQUARE, is_reciprocal, power
from dualderive.functions.quadratic import QUAD_FORM
from dualderive.functions.weighted_traces import form_on_both_sides, trace_with_inverse


def _is_inverse(atom: Atom) -> bool:
    return isinstance(atom, Call) and atom.head is INV


def may_have_squares(term: Term) -> bool:
    return term.unknown and not (term.is_plain and sum(e for atom, e in term.factors.items() if atom.unknown) == 1)


def with_squares(product: Product) -> Expr:
    """The product with its squares as calls and its other brackets of unknowns multiplied out."""
    if not any(atom.complex for atom in product.factors) or sum(e for a, e in product.factors.items() if a.unknown) < 2:
        return _with_squares(product)
    # A form is the real part of z'Mz, so each part of a complex product is read on its own.
    real, imaginary = (real_part(_each(part(product.close()))) for part in (real_part, imaginary_part))
    return real + IMAGINARY.expr * imaginary


def _with_squares(product: Product) -> Expr:
    """Right in its real part."""
    moving = [atom for atom in product.factors if atom.unknown and not _is_inverse(atom)]
    if len(moving) == 2 and (even := _with_numbers_outside(product, moving)) is not None:
        return _each(even)
    for atom in moving:
        if (exponent := product.factors[atom]) > 1 and not atom.complex:
            rest = product.without(*[atom] * int(exponent))
            return _each(product.domain.sum(rest.body * power(atom.contents, exponent)))
    sides = moving if len(moving) == 2 else [atom for atom in moving if not is_reciprocal(atom)]
    if len(sides) == 2 and (found := _paired(product, *sorted(sides, key=_is_barred, reverse=True))) is not None:
        return found
    if groups := [atom for atom in moving if isinstance(atom, Group)]:
        # Opening the larger bracket first lets u' * P * u meet its two u's whole.
        largest = max(groups, key=lambda group: sum(not isinstance(a, Conjugated) for a, _ in atoms(group.inner)))
        return _each(product.domain.sum(product.without(largest).body * largest.inner))
    inverses = [atom for atom in product.factors if isinstance(atom, Call) and atom.unknown and _is_inverse(atom)]
    found = _over_matrix(product, inverses[0]) if len(inverses) == 1 and not moving else None
    return product.close() if found is None else found


def _with_numbers_outside(product: Product, moving: list[Atom]) -> Expr | None:
    """One bracket scaled to match the other, so that (u/2)' P u and (-u)' P u are seen to have two like sides."""
    groups = [atom for atom in moving if isinstance(atom, Group) and product.factors[atom] == 1]
    if len(groups) < 2 or groups[0].barred().outline({}) == groups[1].outline({}):
        return None
    for term, own in groups[0].inner.conj().terms.items():
        for twin, other in groups[1].inner.terms.items():
            scaled = Group(groups[0].inner * Fraction(other) / own)
            if term.outline({}) == twin.outline({}) and scaled.barred().outline({}) == groups[1].outline({}):
                return product.domain.sum(product.without(groups[0]).body * scaled.expr * own / other)
    return None


def _each(expr: Expr) -> Expr:
    return total(map(_with_squares, expr.products()))


def _is_barred(atom: Atom) -> bool:
    return any(isinstance(own, Conjugated) and own.unknown for own, _ in atoms(atom.expr))


def _paired(product: Product, left: Atom, right: Atom) -> Expr | None:
    if (factor := ratio(right.contents, left.contents.conj())) is not None:
        return product.domain.sum(product.without(left, right).body * factor * SQUARE(left.contents.conj()))
    for names in renamings(left.barred(), right, {}, set(product.indices)):
        if (found := mirror(product, left, right, names)) and (form := _form(found)) is not None:
            return form
    return None


def _form(found: Mirror) -> Expr | None:
    half, middle = found.half.close().conj(), found.middle
    if not found.links:
        return middle.domain.sum(middle.body * SQUARE(half))
    if len(found.links) > 1:
        return _two_sided(found) if len(found.links) == 2 and half.real and middle.close().real else None
    ((row, column),) = found.links.items()
    own = tuple(
        guard
        for guard in middle.guards
        if row in guard.free and guard.renamed(found.links) in middle.guards and column not in guard.free
    )
    square = Domain((row, column), own + tuple(guard.renamed(found.links) for guard in own))
    shared = {index for node in (half, *own) for index in node.free}
    loose = tuple(index for index in middle.indices if index not in (row, column) and index not in shared)
    guards = tuple(guard for guard in middle.guards if guard not in square.guards)
    rest = Product(middle.coefficient, loose, guards, middle.factors)
    seeds = [n for n in (*middle.factors, *guards) if n.complex or not n.free.isdisjoint((row, column))]
    entry, outside = connected(rest, seeds)
    vector, matrix = from_one(Array.of(half, Domain((row,), own))), from_one(Array.of(entry.close(), square))
    if vector is None or matrix is None:
        return None
    family = tuple(index for index in middle.indices if index in shared and index != row)
    return Domain(family + outside.indices, outside.guards).sum(outside.body * QUAD_FORM(vector, matrix))


def _two_sided(found: Mirror) -> Expr | None:
    """trace(U'PUQ), where nothing but the two matrices joins the halves."""
    rest, half = found.middle, found.half.close()
    matrices, axes = [], Domain()
    for row, column in sorted(found.links.items(), key=lambda link: link[0].number):
        own = rest.domain.along([row])
        square, axes = own * own.renamed({row: column}), axes * own
        if not set(square.guards) <= set(rest.guards) or extent(row, own.guards) is None:
            return None
        loose = tuple(i for i in rest.indices if i not in (*found.links, *found.links.values(), *half.free))
        inside = Product(1, loose, tuple(g for g in rest.guards if g not in square.guards), rest.factors)
        entry, _ = connected(inside, [n for n in (*inside.factors, *inside.guards) if n.free & {row, column}])
        matrices.append(Array.of(entry.close(), square))
        gone, factors = (*entry.indices, row, column), {a: e for a, e in rest.factors.items() if a not in entry.factors}
        guards = tuple(guard for guard in inside.guards if guard not in entry.guards)
        rest = Product(rest.coefficient, tuple(i for i in rest.indices if i not in gone), guards, factors)
    linked = {*found.links, *found.links.values()}
    if any(own.free & linked for own in (*matrices, *rest.guards, *rest.factors)) or any(m.unknown for m in matrices):
        return None
    return rest.domain.sum(rest.body * form_on_both_sides(Array.of(half, axes), *matrices))


def _weighted_trace(product: Product, inverse: Call, row: Index, column: Index) -> Expr | None:
    """trace(W inv(X)), where the sum is over the whole of a symmetric X."""
    matrix, rest = inverse.arguments[0], product.without(inverse)
    square = product.domain.along([row, column])
    if not matrix.symmetric or not product.close().real or matrix.free & {row, column}:
        return None
    if any(extent(index, square.guards) != sizes(matrix)[0] for index in square.indices):
        return None
    family = tuple(index for index in rest.indices if index in matrix.free)
    loose = tuple(index for index in rest.indices if index not in (row, column, *family))
    inside = Product(rest.coefficient, loose, tuple(g for g in rest.guards if g not in square.guards), rest.factors)
    entry, outside = connected(inside, [atom for atom in rest.factors if atom.free & {row, column}])
    weights = Array.of(symmetric_part(entry.close(), row, column), square)
    return Domain(family + outside.indices, outside.guards).sum(outside.body * trace_with_inverse(weights, matrix))


def _over_matrix(product: Product, inverse: Call) -> Expr | None:
    """a' inv(X) a, for data a."""
    first, second = inverse.place
    if first == second:
        axis = Domain.of_shape(sizes(inverse.arguments[0])[0])
        unit = Array.of(delta(axis.entries[0], first) * ONE, axis)
        return product.domain.sum(product.without(inverse).body * QUAD_FORM(unit, INV.of(inverse.arguments[0])))
    row, column = first.atom, second.atom
    if isinstance(row, Index) and isinstance(column, Index) and {row, column} <= set(product.indices):
        found = mirror(product, None, None, {row: column})
        if found is None or not found.links:
            return _weighted_trace(product, inverse, row, column)
        weighted = sum(bool(atom.free & {row, column}) for atom in found.middle.factors) > 1
        return _weighted_trace(product, inverse, row, column) if weighted else _form(found)
    return None
