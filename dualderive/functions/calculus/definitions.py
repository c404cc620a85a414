"""What the kernel asks of a call, scale and all. Each function's own file has the answers, which the kernel trusts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from dualderive.expr import ONE, Array, Call, Constraint, Entry, Expr, Product, Symbol
from dualderive.functions.base import raised
from dualderive.functions.function import Conjugate, function_of
from dualderive.functions.power import POWER, is_reciprocal
from dualderive.prove import Facts
from dualderive.prove.matrices import is_semidefinite_form


def by_definition(call: Call, facts: Facts) -> Expr | None:
    """An equal expression, on the call's whole closed domain. None for a primitive."""
    return function_of(call).in_primitives(call, facts) if call.scale is None else None


def by_formula(call: Call, facts: Facts) -> Expr | None:
    """Its formula, which is equal to it inside its domain and whose closure it is. None for a primitive."""
    function, scale, plain = function_of(call), call.scale, call.with_scale(None)
    if scale is None:
        return function.inside_domain(call, facts)
    if (own := function.perspective_inside_domain(plain, scale)) is not None:
        return own
    return scale * plain.with_first(call.arguments[0].map(lambda entry: entry * raised(scale, -1, facts))).expr


def closed_domain(call: Call) -> tuple[Constraint, ...]:
    return function_of(call).closed_domain(call)


def pieces(call: Call) -> Sequence[Array]:
    """If it is the greatest of some entries: those."""
    return function_of(call).pieces(call) if call.scale is None else ()


def needs_of_data(call: Call) -> Iterator[Constraint | Call]:
    """What the data must meet for the call to have a value. The call itself stands for: its matrix has an inverse."""
    function = function_of(call)
    yield from (need for need in function.requires(call) if not need.excess.unknown)
    yield from () if call.unknown else function.needs_of_data(call)


def may_be_infinite(call: Call, facts: Facts) -> bool:
    """At some point of its closed domain."""
    function = function_of(call)
    quotient = function.jointly_homogeneous and bool(function.domain(call))
    return call.scale is not None or call.symbol is not None or quotient or function.is_barrier(call, facts)


def conjugate_of_form(call: Call, weight: Expr, slopes: Mapping[int, Array], facts: Facts) -> Conjugate | None:
    """Of a call that is not proved convex, if it has one."""
    plain = call.scale is None and weight == ONE and list(slopes) == [0]
    return function_of(call).conjugate_if_not_convex(call, slopes[0], facts) if plain else None


def runs_off_reversed(call: Call, on_an_orthant: bool, facts: Facts) -> bool:
    """Whether a weight of the wrong sign, plus any linear term, has no bound over its domain."""
    return call.scale is None and function_of(call).runs_off_reversed(call, on_an_orthant, facts)


def is_sum_of_forms(product: Product, facts: Facts) -> bool:
    """Whether it is a nonnegative sum of b'Mb, each with a semidefinite M."""
    return is_semidefinite_form(product, facts)


def ignores_sign(call: Call) -> bool:
    """Whether f(-u) = f(u) in its first argument."""
    function = function_of(call)
    return function.even or function.sees_only_product or function.symmetric_in_sign


def over_a_scale(call: Call, variable: Symbol) -> tuple[Expr, Entry] | None:
    """The w and the entry v of the variable, if the call is w/v."""
    weight, rest = function_of(call).separated(call, variable) or (ONE, call.expr)
    entry = rest.atom.arguments[0].scalar.atom if rest.atom is not None and is_reciprocal(rest.atom) else None
    fits = isinstance(entry, Entry) and entry.symbol is variable and variable not in weight.symbols
    return (weight, entry) if fits and isinstance(entry, Entry) else None


def least_over_scales(weight: Expr, price: Expr) -> Expr:
    """Of w/v + c·v over v >= 0, where w >= 0 and c > 0."""
    return 2 * POWER(weight * price, ONE / 2)
