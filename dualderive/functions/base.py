"""The algebra that the table's functions share."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from dualderive.expr import ONE, ZERO, Array, Call, Conjugated, Constraint, Domain, Expr, Rational, Symbol
from dualderive.expr.arrays import delta, from_one, sizes, stack
from dualderive.expr.linear import Proof, all_negative, collect, exact_quotient, quotient
from dualderive.functions.function import SPELT_WITH, TABLE, Function, function_of
from dualderive.prove import Facts


def simplified(expr: Expr, facts: Facts) -> Expr:
    """With guards pruned and each call in its normal form."""
    return facts.transform(expr, _simplified_call)


def simplified_constraint(constraint: Constraint, facts: Facts) -> Constraint:
    return constraint.map(lambda side: simplified(side, facts.given(constraint.domain.guards)))


def _simplified_call(call: Call, facts: Facts) -> Expr | None:
    function, scale = function_of(call), call.scale
    plain = call if scale is None else call.with_scale(None)
    if scale is None:
        spellings = (other.recognised(call, facts) for other in SPELT_WITH.get(function.name, ()))
        changed = next((found for found in spellings if found is not None), None)
        changed = _at_scalar_matrix(call, facts) if changed is None else changed
        changed = function.simplify(call, facts) if changed is None else changed
        changed = _unbarred(call) if changed is None and function.even else changed
    elif function.homogeneous and facts.nonnegative(scale):
        changed = plain.expr
    elif (changed := function.perspective(plain, scale)) is None and not scale.unknown and facts.positive(scale):
        shrunk = call.arguments[0].map(lambda entry: quotient(entry, scale))
        changed = scale * plain.with_first(shrunk).expr
    return None if changed is None else simplified(changed, facts)


@functools.lru_cache(maxsize=8)
def is_diagonal(matrix: Array) -> bool:
    domain, body = matrix.open()
    return body == delta(*domain.entries) * matrix.at(*domain.entries[:1] * 2)


def _at_scalar_matrix(call: Call, facts: Facts) -> Expr | None:
    function, matrix = function_of(call), call.arguments[0]
    if call.unknown or matrix.rank != 2 or matrix.complex or not function.has("of_scalar_matrix"):
        return None
    axes, body = matrix.open()
    entry = body.substitute({axes.indices[1]: axes.entries[0]})
    if axes.indices[0] in entry.free or not is_diagonal(matrix):
        return None
    rows, columns = sizes(matrix)
    return function.of_scalar_matrix(call, entry, rows, facts) if rows == columns and facts.nonempty(axes) else None


def _unbarred(call: Call) -> Expr | None:
    """f(ū) = f(u) for a function of moduli, where every complex factor of an unknown's terms has a bar."""
    first = call.arguments[0]
    moving = (
        [a for term in first.open()[1].terms if term.unknown for a in term.factors if a.complex]
        if first.complex
        else []
    )
    if not moving or not all(isinstance(atom, Conjugated) for atom in moving):
        return None
    return call.with_first(first.map(Expr.conj)).expr


def each(array: Array, relation: str, bound: Expr = ZERO) -> Constraint:
    """A relation on every entry of an array, or with `>>` on a matrix."""
    domain, body = array.open()
    return Constraint(domain, body, relation, bound)


def holds(left: Expr, relation: str, right: Expr = ZERO) -> Constraint:
    return Constraint(Domain(), left, relation, right)


def entries_sum(array: Array) -> Expr:
    domain, body = array.open()
    return domain.sum(body)


def negated(array: Array) -> Array:
    return array.map(lambda entry: -entry)


def scalars(*values: Expr) -> dict[int, Array]:
    return {slot: Array.of(value) for slot, value in enumerate(values)}


def factored(array: Array, facts: Facts, signed: bool = False) -> tuple[Expr, Array] | None:
    """A factor other than 1 that all entries share, and the rest. If `signed`, it takes a shared minus sign too."""
    domain, body = array.open()
    if not body:
        return None
    factor = facts.common_factor(body, domain) * (-1 if signed and all_negative(body) else 1)
    if factor == ONE or (not array.rank and body == factor):
        return None
    return factor, Array.of(body / factor, domain)


def positive_factor(array: Array, facts: Facts) -> tuple[Expr, Array] | None:
    found = factored(array, facts)
    return found if found and facts.positive(found[0]) else None


def leading_factor(value: Expr, facts: Facts, signed: bool = False) -> Expr:
    """A factor to take out, the same for all positive multiples of the value; if `signed`, for negative ones too."""
    (shared,) = facts.common_factor(value).terms if value else ONE.terms
    return (shared.expr if facts.positive(shared.expr) else ONE) * leading_number(value, signed)


def leading_number(value: Expr, signed: bool) -> Rational:
    ranked = sorted((term.outline({}), max(c, -c), c) for term, c in value.terms.items())
    if not ranked:
        return 1
    tied = len(ranked) > 1 and ranked[1][0] == ranked[0][0]
    return ranked[0][2 if signed and not tied else 1]


def raised(base: Expr, exponent: Rational, facts: Facts) -> Expr:
    """The power as a product, with the base's leading factor outside."""
    factor = leading_factor(base, facts)
    return factor**exponent * (base / factor) ** exponent


def under_determinant(call: Call) -> tuple[Constraint, ...]:
    """X >> 0, if its argument is the determinant of unknowns X."""
    determinant = inner_call(call, TABLE["det"])
    return (each(determinant.arguments[0], ">>"),) if determinant and determinant.unknown else ()


def concatenated(function: Callable[[Array], Expr], parts: Sequence[Array], facts: Facts) -> Expr:
    """f of all the parts' entries, for an f of a list with f([a, b]) = f([f(a), f(b)]).

    A part stands whole if it is a vector whose length cannot be negative, as that of 3..n can.
    """
    if len(parts) == 1:
        return function(parts[0])
    vectors = (from_one(part) if part.rank < 2 else None for part in parts)
    whole = (vector if vector and has_length(vector, facts) else None for vector in vectors)
    return function(stack([vector or Array.of(function(part)) for vector, part in zip(whole, parts, strict=True)]))


def has_length(vector: Array, facts: Facts) -> bool:
    return all(map(facts.nonnegative, sizes(vector)))


def inner_call(call: Call, function: Function) -> Call | None:
    """The first argument, if it is just a call of that function."""
    inner = None if call.arguments[0].rank else call.arguments[0].scalar.atom
    return inner if isinstance(inner, Call) and inner.head is function and inner.scale is None else None


def exponent_of(call: Call) -> Expr:
    """Of a square or any other power."""
    return call.arguments[1].scalar if len(call.arguments) > 1 else ONE * 2


def declared(call: Call) -> Symbol:
    assert call.symbol is not None
    return call.symbol


def scale_of(call: Call) -> Expr:
    return ONE if call.scale is None else call.scale


def summed(entries: Any, term: Callable[[Any], Any]) -> Any:
    """The sum of a term over a `list` in SymPy, which is a Python list or else does the summing."""
    return sum(map(term, entries)) if isinstance(entries, list) else entries(term)


def multiple(expr: Expr, base: Expr, nonzero: Proof) -> tuple[Expr, Expr] | None:
    """c and k, free of unknowns, with expr == c · base + k."""
    if expr.complex and not (expr.real and base.real):
        return None
    if not base.unknown:
        factor = None if expr.unknown else exact_quotient(expr, base, nonzero)
        return (factor, ZERO) if factor is not None and factor.symbols.isdisjoint(base.symbols) else None
    own, cores = collect(expr), collect(base)
    core = next((core for core in cores if core.unknown), None)
    factor = exact_quotient(own[core], cores[core], nonzero) if core is not None and core in own else None
    return None if factor is None or (rest := expr - factor * base).unknown else (factor, rest)


def under(matrix: Array, *functions: object) -> Call | None:
    """The call, if the matrix is the whole value of one of these matrix functions."""
    axes, body = matrix.open()
    call = body.atom
    if not isinstance(call, Call) or call.head not in functions or not call.arguments[0].free.isdisjoint(axes.indices):
        return None
    places = [axes.entries, axes.entries[::-1]][: 1 + call.head.is_symmetric(call.arguments)]
    return call if call.place in places and sizes(call.arguments[0]) == sizes(matrix) else None
