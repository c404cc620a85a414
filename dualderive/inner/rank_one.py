"""Arrays that are a product of two factors, each with indices of its own."""

from __future__ import annotations

from collections.abc import Collection

from dualderive.expr import ZERO, Array, Call, Expr, Index, total
from dualderive.expr.complex import imaginary_part
from dualderive.expr.linear import connected, ratio
from dualderive.functions.calculus import sets
from dualderive.functions.power import SQUARE
from dualderive.prove import Facts


def as_product(expr: Expr, left: Collection[Index], right: Collection[Index]) -> tuple[Expr, Expr] | None:
    """The terms in which nothing links the left indices to the right ones, as one product of two such factors."""
    found: dict[Expr, Expr] = {}
    for product in expr.products():
        nodes = (*product.factors, *product.guards)
        core, rest = (own.close() for own in connected(product, (n for n in nodes if not n.free.isdisjoint(right))))
        if core.free.isdisjoint(left) and rest.free.isdisjoint(right):
            found[core] = found.get(core, ZERO) + rest
    if not found:
        return None
    first = min(found.values(), key=lambda own: len(own.symbols))
    shares = [ratio(own, first) for own in found.values()]
    if any(share is None or not share.free.isdisjoint(left) for share in shares):
        return None
    return first, total(core * (share or ZERO) for core, share in zip(found, shares, strict=True))


def with_lengths(expr: Expr, facts: Facts) -> Expr:
    """‖a·b'‖ = ‖a‖·‖b‖, in which the curvature shows: ‖x·x'‖ is ‖x‖²."""

    def change(call: Call, inside: Facts) -> Expr | None:
        axes, body = call.arguments[0].open()
        if len(axes.indices) != 2 or call.scale is not None or call.arguments[1:] or not sets.is_round(call):
            return None
        ranges = [axes.along([index]) for index in axes.indices]
        found = as_product(body, axes.indices[:1], axes.indices[1:])
        if found is None or found[0] * found[1] != body or sum(len(own.guards) for own in ranges) != len(axes.guards):
            return None
        vectors = [Array.of(factor, own) for factor, own in zip(found, ranges, strict=True)]
        share = ratio(found[0], found[1].substitute({axes.indices[1]: axes.entries[0]}))
        if share is not None and share.number is not None and not imaginary_part(found[1]):
            return max(share.number, -share.number) * ranges[1].sum(SQUARE(found[1]))
        return sets.length(vectors[0]) * sets.length(vectors[1])

    return facts.transform(expr, change)
