"""Quadratics taken together: their Hessian, and their form as a sum of squares where that proves them convex."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from dualderive.analysis.occurrences import has_call, is_affine, unknown_call, unknown_degree
from dualderive.expr import ZERO, Array, Atom, Call, Domain, Entry, Expr, Symbol, Term, total
from dualderive.expr.arrays import inner, segments, stack
from dualderive.expr.linear import derivative
from dualderive.expr.ranges import extent
from dualderive.functions.base import has_length
from dualderive.functions.power import SQUARE
from dualderive.functions.quadratic import QUAD_FORM, times
from dualderive.prove import Facts, definiteness
from dualderive.prove.constants import unrolled
from dualderive.prove.forms import factors_of_product, form_definiteness
from dualderive.prove.matrices import sum_of_squares

_LARGEST_HESSIAN = 60
_MOST_ENTRIES_TO_COMPLETE = 10  # in more, completed squares have numbers that nobody can read


def long_form(expr: Expr) -> Expr:
    """Its terms that are a number times two entries, if they couple many entries; else 0."""
    if len(expr.terms) <= _MOST_ENTRIES_TO_COMPLETE // 2:
        return ZERO
    form = expr.where(factors_of_product)
    coupled = {entry for term in form.terms if len(term.factors) > 1 for entry in term.factors}
    return form if len(coupled) > _MOST_ENTRIES_TO_COMPLETE else ZERO


def convex_long_form(expr: Expr, sign: int) -> Expr:
    """The same, if `sign` times it is convex. An objective's normal form keeps that as a polynomial."""
    return form if (form := long_form(expr)) and form_definiteness(sign * form) else ZERO


def is_quadratic_call(call: Call) -> bool:
    if (
        call.head not in (SQUARE, QUAD_FORM)
        or call.scale is not None
        or (call.arguments[-1].unknown and call.head is QUAD_FORM)
    ):
        return False
    return is_affine(call.arguments[0].open()[1])


def is_quadratic(term: Term) -> bool:
    if not has_call(term):
        return unknown_degree(term) == 2
    call = unknown_call(term.open())
    return unknown_degree(term) == 1 and call is not None and is_quadratic_call(call)


def is_at_most_quadratic(expr: Expr) -> bool:
    return is_affine(expr.where(lambda term: not is_quadratic(term)))


@functools.lru_cache(maxsize=128)
def written_out(call: Call) -> Expr:
    """A square or a quadratic form as a polynomial."""
    vector = call.arguments[0]
    return (
        vector.scalar.conj() * vector.scalar if call.head is SQUARE else inner(vector, times(call.arguments[1], vector))
    )


def polynomial(expr: Expr) -> Expr:
    """With the squares and quadratic forms that are its terms' own factors written out."""
    parts = []
    for product in expr.products():
        call = unknown_call(product)
        whole = call is not None and is_quadratic_call(call)
        parts.append(
            product.domain.sum(product.without(call).body * written_out(call)) if call and whole else product.close()
        )
    return total(parts)


def as_vector(variable: Symbol, facts: Facts, outer: int = 0) -> Array | None:
    """A scalar, or a vector counted from 1 that can be stacked, once its first `outer` indices are fixed."""
    indices = variable.domain.indices[outer:]
    guards = tuple(guard for guard in variable.domain.guards if not guard.free.isdisjoint(indices))
    if len(indices) > 1 or (indices and extent(indices[0], guards) is None):
        return None
    vector = Array.of(variable.entry, Domain(indices, guards))
    family = (guard for guard in variable.domain.guards if guard not in guards)
    return vector if has_length(vector, facts.given(family)) else None


def joined(parts: Sequence[Array]) -> Array:
    return parts[0] if len(parts) == 1 and parts[0].rank else stack(parts)


def stacked_derivative(expr: Expr, variables: Sequence[Symbol], family: Sequence[Expr], position: Expr) -> Expr:
    """The derivative by one entry of the variables laid end to end, each at the same family indices."""
    own = [variable.domain.indices[len(family) :] for variable in variables]
    lengths = [
        (extent(indices[0], variable.domain.guards) or ZERO).substitute(
            dict(zip(variable.domain.indices, family, strict=False))
        )
        if indices
        else ZERO + 1
        for variable, indices in zip(variables, own, strict=True)
    ]
    return total(
        derivative(expr, variable, [*family, place][: len(variable.domain.indices)]).guarded(guards)
        for variable, (guards, place) in zip(variables, segments(position, lengths), strict=True)
    )


def with_squares_completed(expr: Expr, facts: Facts) -> Expr | None:
    """The same, if its quadratic terms together are provably convex or concave, in a form that shows it."""
    quadratic = expr.where(is_quadratic)
    if not quadratic or any(symbol.unknown and symbol.kind.complex for symbol in quadratic.symbols):
        return None
    expanded = polynomial(quadratic)
    pure = expanded.where(lambda term: unknown_degree(term) == 2)
    for sign in (1, -1):
        for attempt in (_entry_by_entry, _written_out_entry_by_entry, _as_one_form):
            if (squares := attempt(sign * pure, facts)) is not None:
                return sign * squares + (expanded - pure) + (expr - quadratic)
    return None


def _written_out_entry_by_entry(pure: Expr, facts: Facts) -> Expr | None:
    return _entry_by_entry(flat, facts) if (flat := unrolled(pure)) != pure else None


def _entry_by_entry(pure: Expr, facts: Facts) -> Expr | None:
    """Completes the squares among the entries that stand under one sum, or under none."""
    groups: list[tuple[Domain, list[Expr]]] = []
    for product in pure.products():
        for domain, bodies in groups:
            names = dict(zip(product.indices, domain.indices, strict=False))
            if len(domain.indices) == len(product.indices) and {g.renamed(names) for g in product.guards} == set(
                domain.guards
            ):
                bodies.append(product.body.renamed(names))
                break
        else:
            groups.append((product.domain, [product.body]))
    parts = []
    for domain, bodies in groups:
        body = total(bodies)
        slots: list[Atom] = list(dict.fromkeys(atom for term in body.terms for atom in term.factors if atom.unknown))
        if len(slots) > _LARGEST_HESSIAN:
            return None
        rows = [[ZERO] * len(slots) for _ in slots]
        for product in body.products():
            i, j = (slots.index(a) for a, times in product.factors.items() if a.unknown for _ in range(int(times)))
            half = product.without(slots[i], slots[j]).close() / 2
            rows[i][j] += half
            rows[j][i] += half
        if (squares := sum_of_squares(rows, facts.given(domain.guards))) is None:
            return None
        for square in squares:
            base = total(c * slot.expr for c, slot in zip(square.coefficients, slots, strict=True))
            parts.append(domain.sum(square.weight * SQUARE(base)))
    return total(parts)


def _as_one_form(pure: Expr, facts: Facts) -> Expr | None:
    found = (atom.symbol for term in pure.terms for atom in term.factors if isinstance(atom, Entry) and atom.unknown)
    variables = list(dict.fromkeys(found))
    parts = [part for variable in variables if (part := as_vector(variable, facts)) is not None]
    if not parts or len(parts) < len(variables) or not any(part.rank for part in parts):
        return None
    vector = joined(parts)
    axes = vector.open()[0] * vector.open()[0]
    row, column = axes.entries
    second = stacked_derivative(stacked_derivative(pure, variables, (), row), variables, (), column)
    matrix = Array.of(facts.given(axes.guards).prune(second / 2), axes)
    return QUAD_FORM(vector, matrix) if definiteness(matrix, facts) else None
