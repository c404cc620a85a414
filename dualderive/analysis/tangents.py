"""Convexity that shows only once a tangent is taken out: |x| - log(1 + |x|) is a rising convex function of |x|."""

from __future__ import annotations

from dualderive.analysis.curvature import curvature
from dualderive.analysis.occurrences import is_affine, occurrences
from dualderive.expr import Expr, total
from dualderive.prove import Facts


def with_tangents_taken_out(expr: Expr, facts: Facts) -> Expr:
    """f(a + g), where g has a sign, is its tangent at a plus a monotone function. Only if that proves a curvature."""
    if is_affine(expr) or curvature(expr, facts) is not None:
        return expr
    from dualderive.functions.calculus.continued import continued

    found, rest = occurrences(expr, facts)
    parts = [rest]
    for own in found:
        inside, argument = facts.given(own.domain.guards), own.call.arguments[0]
        split = None
        if not (argument.rank or own.weight.unknown or is_affine(argument.scalar)):
            start = argument.scalar.where(lambda term: not term.unknown)
            if side := inside.sign(argument.scalar - start):
                split = continued(own.call, start if side > 0 else None, None if side > 0 else start, inside)
        parts.append(own.expr if split is None else own.domain.sum(own.weight * total(split)))
    return expr if curvature(total(parts), facts) is None else total(parts)
