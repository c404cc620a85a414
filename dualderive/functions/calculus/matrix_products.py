"""Reads functions of matrix products through their spectra: trace(X*logm(X)), trace(sqrtm(X'X)), trace(X*X*X).

This is done as a file is read, while its brackets still show the factors.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator
from fractions import Fraction

from dualderive.errors import InputError, Span
from dualderive.expr import (
    ONE,
    Array,
    Atom,
    Call,
    Domain,
    Entry,
    Expr,
    Group,
    Head,
    Index,
    Product,
    compare,
    constant,
    total,
)
from dualderive.expr.arrays import delta, matrix_product, sizes, transpose
from dualderive.expr.linear import atoms, multiply_out
from dualderive.expr.ranges import extent
from dualderive.functions.base import entries_sum, exponent_of, under
from dualderive.functions.calculus.grams import stacked_root, with_products_opened
from dualderive.functions.eigenvalues import EIG, SVD, Spectral, holds_a_spectrum, lifted, may_be_spectral
from dualderive.functions.exponential import ENTR, EXP, LOG
from dualderive.functions.extremes import MAX
from dualderive.functions.function import function_of
from dualderive.functions.norms import NORM2, NUCLEAR, SPECTRAL
from dualderive.functions.of_parameters import DET, EXPM, INV, LOGM, SQRTM
from dualderive.functions.power import POWER, SQUARE, power
from dualderive.functions.quadratic import SUM_SQUARES
from dualderive.functions.spectral import LOG_DET
from dualderive.prove import DEFINITE, Facts, definiteness, is_symmetric

_POWERS: dict[Head, Fraction] = {INV: Fraction(-1), SQRTM: Fraction(1, 2)}
_OF_SINGULAR_VALUES = (NUCLEAR, SPECTRAL, NORM2, SUM_SQUARES)


def read_spectrally(expr: Expr, facts: Facts, span: Span | None) -> Expr:
    candidates = expr.where(may_be_spectral)
    found = lifted(_read(candidates, facts), facts)
    if holds_a_spectrum(found):
        hint = "take a symmetric function of them all, as in `sum(entr(eig(X)))`, `norm(svd(X), p)` or `max(eig(X))`"
        raise InputError("the table has no such function of eigenvalues or singular values", span, hint)
    return expr if found == candidates else found + (expr - candidates)


def of_similar_matrix(call: Call, facts: Facts) -> Expr | None:
    """c·I + S·K has the eigenvalues of c·I + √K·S·√K, for a symmetric S and semidefinite data K. So has c·I + K·S."""
    function, matrix = function_of(call), call.arguments[0]
    if not matrix.unknown or not matrix.real or is_symmetric(matrix, facts):
        return None
    for axes, body in (own.open() for own in (matrix, transpose(matrix))):
        body = multiply_out(with_products_opened(body))
        shift = _data_on_diagonal(body, axes)
        parts = [_last_factor(own, axes) for own in (body - shift).products()]
        data = {own[1] for own in parts if own}
        if None in parts or len(data) != 1 or shift != _as_shift(shift, axes):
            continue
        (weights,), left = data, Array.of(total(own[0].at(*axes.entries) for own in parts if own), axes)
        level = definiteness(weights, facts) if is_symmetric(weights, facts) and is_symmetric(left, facts) else 0
        if level == DEFINITE and not shift and function in (DET, LOG_DET):
            return DET(left) * DET(weights) if function is DET else LOG_DET(left) + LOG_DET(weights)
        if level:
            root = SQRTM.of(weights)
            similar = matrix_product(root, matrix_product(left, root)).at(*axes.entries) + shift
            return function(Array.of(similar, axes), *call.arguments[1:])
    return None


def _data_on_diagonal(body: Expr, axes: Domain) -> Expr:
    diagonal = compare(axes.entries[0], "==", axes.entries[1])
    return body.where(lambda term: not term.unknown and diagonal in term.guards)


def _as_shift(shift: Expr, axes: Domain) -> Expr | None:
    """The same, if it is a multiple of the identity."""
    scalar = shift.substitute({axes.indices[1]: axes.entries[0]})
    return None if axes.indices[0] in scalar.free else scalar * delta(*axes.entries)


def _last_factor(product: Product, axes: Domain) -> tuple[Array, Array] | None:
    """S and K, if the product is an entry of S·K, and K is one square matrix of data."""
    (row, column), size = axes.indices, extent(axes.indices[0], axes.guards)
    holders = [atom for atom in product.factors if column in atom.free]
    links = [i for i in product.indices if holders and i in holders[0].free and extent(i, product.guards) == size]
    if len(holders) != 1 or holders[0].unknown or product.factors[holders[0]] != 1 or row in holders[0].free:
        return None
    if len(links) != 1 or not holders[0].free.isdisjoint(set(product.indices) - set(links)):
        return None
    rest = product.domain.without(links).sum(product.without(holders[0]).body)
    last = holders[0].expr.renamed({links[0]: row})
    return None if column in rest.free else (Array.of(rest.renamed({links[0]: column}), axes), Array.of(last, axes))


def _read(expr: Expr, facts: Facts) -> Expr:
    parts = []
    for product in expr.products():
        inside = facts.given(product.guards)
        if (traced := _traced(product, facts)) is None:
            traced = product.map(functools.partial(_read_atom, facts=inside))
        parts.append(traced)
    return total(parts)


def _read_atom(atom: Atom, facts: Facts) -> Expr:
    if not atom.unknown or not isinstance(atom, Call | Group):
        return atom.expr
    if isinstance(atom, Call) and (found := _of_product(atom, facts)) is not None:
        return found
    changed = atom.map(lambda inner: _read(inner, facts) if inner.unknown else inner)
    return atom.expr if isinstance(atom, Group) and changed == atom.inner else changed


def _of_product(call: Call, facts: Facts) -> Expr | None:
    """A spectral function of a product or of a matrix function, as one of what is inside."""
    function, matrix = function_of(call), call.arguments[0]
    spectral = isinstance(function, Spectral) or function in _OF_SINGULAR_VALUES
    axes = matrix.open()[0]
    if not spectral or matrix.rank != 2 or any(extent(index, axes.guards) is None for index in axes.indices):
        return None
    if _is_linear(matrix) or not is_symmetric(matrix, facts) or (values := _spectrum(matrix, facts)) is None:
        return None
    if isinstance(function, Spectral):
        axis, inner = function.of_values(call, values)
        value = axis.sum(inner.expr)
    elif function in (NORM2, SUM_SQUARES):
        squares = entries_sum(values.map(SQUARE))
        value = squares if function is SUM_SQUARES else POWER(squares, constant(Fraction(1, 2)))
    else:
        value = entries_sum(values) if function is NUCLEAR else MAX(values)
    return _if_lifted(value, facts)


def _is_linear(matrix: Array) -> bool:
    found = (atom for atom, _ in atoms(matrix.open()[1]) if atom.unknown)
    plain = all(isinstance(atom, Entry) and atom.symbol.definition is None for atom in found)
    return plain and all(sum(e for a, e in t.factors.items() if a.unknown) < 2 for t in matrix.open()[1].terms)


def _if_lifted(value: Expr, facts: Facts) -> Expr | None:
    def merged(call: Call, inside: Facts) -> Expr | None:
        """A power of a power of a value that is nonnegative, or held so by the inner one."""
        inner = call.arguments[0].scalar.atom if call.head in (POWER, SQUARE) else None
        if not isinstance(inner, Call) or inner.head not in (POWER, SQUARE) or call.scale or inner.scale:
            return None
        base, exponent = inner.arguments[0].scalar, exponent_of(call) * exponent_of(inner)
        if inner.head is SQUARE and not inside.nonnegative(base):
            return None
        return base if exponent == ONE and inner.head is SQUARE else POWER(base, exponent)

    found = lifted(facts.transform(value, merged), facts)
    return None if holds_a_spectrum(found) else found


def _spectrum(matrix: Array, facts: Facts) -> Array | None:
    """The eigenvalues, none negative, of a Gram matrix, inverse, root or exponential, in a plainer matrix's."""
    if call := under(matrix.map(with_products_opened), INV, SQRTM, EXPM):
        inner = call.arguments[0]
        if not is_symmetric(inner, facts):
            return None
        values = EIG.of(inner) if _is_linear(inner) else _spectrum(inner, facts) or EIG.of(inner)
        return values.map(lambda value: EXP(value) if call.head is EXPM else POWER(value, constant(_POWERS[call.head])))
    root = stacked_root(matrix, facts)
    return None if root is None else SVD.of(root).map(SQUARE)


def _traced(product: Product, facts: Facts) -> Expr | None:
    """The trace of a product of functions of one matrix, or of M' and M in turn."""
    if len(product.indices) < 2 and not any(isinstance(a, Call) and a.place and a.unknown for a in product.factors):
        return None
    functions = any(call.place and call.unknown for call in product.body.calls())
    if not functions and _degree(product.body) < 3:
        return None
    if (found := _of_cycle(product, facts)) is not None:
        return found
    for opened in (with_products_opened(product.close()), _with_functions_opened(product)):
        parts = [(own, _of_cycle(own, facts)) for own in opened.products()]
        if any(part is not None for _, part in parts):
            return total(own.close() if part is None else part for own, part in parts)
    return None


def _degree(expr: Expr) -> int:
    def of(atom: Atom) -> int:
        abbreviated = isinstance(atom, Entry) and atom.symbol.definition
        return _degree(atom.inner) if isinstance(atom, Group) else _degree(abbreviated) if abbreviated else 1

    degrees = (sum(int(e) * of(atom) for atom, e in term.factors.items() if atom.unknown) for term in expr.terms)
    return max(degrees, default=0)


def _with_functions_opened(product: Product) -> Expr:
    """X·(log X - log S) as two terms."""
    return multiply_out(product.close(), lambda group: any(call.place and call.unknown for call in group.inner.calls()))


def _cycle(product: Product) -> tuple[list[Array], Product] | None:
    """The matrices whose product's trace is all that holds unknowns, and the other factors."""
    waiting = [atom for atom, exponent in product.factors.items() if atom.unknown for _ in range(int(exponent))]
    used, bound = list(waiting), set(product.indices)

    def ends(atom: Atom, family: frozenset[Index]) -> list[Index]:
        places = [part.atom for part in atom.place[-2:]] if isinstance(atom, Call | Entry) else atom.free - family
        found = [index for index in places if isinstance(index, Index) and index in bound]
        return found if isinstance(atom, Call | Entry) and atom.complex else sorted(found, key=lambda own: own.number)

    first = next((atom for atom in waiting if isinstance(atom, Call | Entry)), waiting[0])
    if len(links := ends(first, frozenset())) != 2:
        return None
    family, chain = first.free.difference(links), [(first, links[0], links[1])]
    waiting.remove(first)
    while waiting:
        here = chain[-1][2]
        atom = next((atom for atom in waiting if here in atom.free), None)
        if atom is None or len(own := ends(atom, family)) != 2 or here not in own or own[0] == own[1]:
            return None
        chain.append((atom, here, own[own[0] == here]))
        waiting.remove(atom)
    indices, rest = [start for _, start, _ in chain], product.without(*used)
    if chain[-1][2] != links[0] or len(set(indices)) < len(indices) or not rest.body.free.isdisjoint(indices):
        return None
    if any((size := extent(i, product.guards)) is None or not size.free.isdisjoint(indices) for i in indices):
        return None

    outside = product.domain.without(indices)
    others = Product(rest.coefficient, outside.indices, outside.guards, rest.factors)
    matrices = [Array.of(atom.contents, product.domain.along([i, j], 2)) for atom, i, j in chain]
    whole = all(own.rank == len(sizes(own)) == 2 and own.free.isdisjoint(indices) for own in matrices)
    return (matrices, others) if whole else None


def _of_cycle(product: Product, facts: Facts) -> Expr | None:
    if not product.close().unknown or (found := _cycle(product)) is None:
        return None
    matrices, rest = found
    inside = facts.given(rest.guards)
    value = next(filter(None, (_if_lifted(entries_sum(own), inside) for own in _eigenvalues(matrices, inside))), None)
    return None if value is None else rest.domain.sum(rest.body * value)


def _eigenvalues(matrices: list[Array], facts: Facts) -> Iterator[Array]:
    """Of the matrices' product, in the spectrum of one matrix."""

    def flat(matrix: Array) -> Array:
        return matrix.map(lambda entry: multiply_out(with_products_opened(entry)))

    calls = [under(matrix, INV, SQRTM, LOGM) for matrix in matrices]
    bases = [call.arguments[0] if call else matrix for call, matrix in zip(calls, matrices, strict=True)]
    base, count = bases[0], len(matrices)
    if len(set(map(flat, bases))) == 1 and is_symmetric(base, facts) and len(set(sizes(base))) == 1:
        logarithms = sum(call is not None and call.head is LOGM for call in calls)
        exponent = sum(_POWERS.get(call.head, 0) if call else 1 for call in calls)
        values = EIG.of(base) if _is_linear(base) else _spectrum(base, facts) or EIG.of(base)
        if logarithms == 1 and exponent in (0, 1):
            yield values.map(lambda value: -ENTR(value) if exponent else LOG(value))
        elif not logarithms and (any(calls) or (count % 2 and definiteness(base, facts))) and exponent:
            yield values.map(lambda value: POWER(value, ONE * exponent))
        elif not any(calls) and count % 2 == 0:
            yield values.map(lambda value: power(value, count))
    elif count > 2 and count % 2 == 0 and not any(calls):
        turned = {*map(flat, matrices[::2]), *(flat(transpose(own)) for own in matrices[1::2])}
        if len(turned) == 1:
            yield SVD.of(base).map(lambda value: power(value, count))
