"""inv(U' inv(S) U) is concave in S: an information matrix, a parallel sum, or a covariance after a measurement."""

from __future__ import annotations

from fractions import Fraction

from dualderive.expr import ZERO, Array, Call, Domain, Expr, total
from dualderive.expr.arrays import blocks, identity, inner, matrix_product, sizes, transpose
from dualderive.functions.calculus.grams import Gram, gram_terms, with_products_opened
from dualderive.functions.of_parameters import INV, SQRTM
from dualderive.functions.spectral import LOG_DET, TRACE_INV
from dualderive.immutable import immutable
from dualderive.prove import Facts, definiteness, is_symmetric


@immutable
class ParallelSum:
    """The inverse of a sum of semidefinite data and of terms U' inv(S) U, in which U is data."""

    inverted: Array

    @property
    def matrix(self) -> Array:
        return INV.of(self.inverted)

    def room_above(self, bound: Array, facts: Facts) -> Array | None:
        """S - U·bound·U', with the terms stacked. It is semidefinite just where the bound is below this matrix."""
        if not (quotients := self._quotients(facts)):
            return None
        middles = [own for _, own in quotients]
        axes, body = blocks(
            [
                [own if j == k else _zeros(own, other) for k, other in enumerate(middles)]
                for j, own in enumerate(middles)
            ]
        ).open()
        side = blocks([[own] for own, _ in quotients])
        return Array.of(body - matrix_product(side, matrix_product(bound, transpose(side))).at(*axes.entries), axes)

    def _quotients(self, facts: Facts) -> list[tuple[Array, Array]] | None:
        if (found := gram_terms(self.inverted)) is None:
            return None
        (terms, data), quotients = found, []
        for weight, gram in terms:
            if gram.side.unknown or not facts.positive(weight) or (quotient := gram.as_quotient(facts)) is None:
                return None
            quotients.append((quotient[0].map((weight ** Fraction(1, 2)).__mul__), quotient[1]))
        if not quotients or not data.open()[1]:
            return quotients
        last = Gram.of(data).as_quotient(facts)
        return None if last is None else [*quotients, last]


def _zeros(beside: Array, above: Array) -> Array:
    return Array.of(ZERO, Domain.of_shape(sizes(beside)[0], sizes(above)[1]))


def takes_an_inverse(call: Call) -> bool:
    return call.head in (INV, LOG_DET, TRACE_INV) and call.scale is None


def through_inverse(call: Call, inverse: Array) -> Expr:
    """Its value, in the inverse of its argument."""
    if call.head is INV:
        return inverse.at(*call.place)
    return -LOG_DET(inverse) if call.head is LOG_DET else inner(inverse, identity(sizes(inverse)[0]))


def with_determinant_ratios(expr: Expr, facts: Facts) -> Expr:
    """log det(S + D) - log det(S) = log det(I + √D inv(S) √D), for semidefinite data D."""
    terms = [
        (own, call)
        for own in expr.products()
        for call in own.factors
        if isinstance(call, Call) and call.head is LOG_DET and call.scale is None and own.factors[call] == 1
        if call.unknown and not own.indices
    ]
    for product, large in terms:
        weight, (axes, body) = product.without(large).close(), large.arguments[0].open()
        for small in (call for own, call in terms if own.without(call).close() == -weight):
            if sizes(base := small.arguments[0]) != sizes(large.arguments[0]):
                continue
            added = Array.of(with_products_opened(body - base.at(*axes.entries)), axes)
            if not added.unknown and is_symmetric(added, facts) and definiteness(added, facts):
                parts = (identity(sizes(added)[0]), Gram(SQRTM.of(added), INV.of(base)).matrix)
                ratio = LOG_DET(Array.of(total(own.at(*axes.entries) for own in parts), axes))
                return expr + weight * (ratio - large.expr + small.expr)
    return expr
