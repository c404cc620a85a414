"""Decides where generated code must test that an axis has rows. Most code runs as it is on an empty one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from dualderive.expr import Entry, Expr, Index
from dualderive.numeric.source.axes import Axis, Scope
from dualderive.numeric.source.coder import Coder
from dualderive.prove import Facts


def risky(writer: Coder, axes: Iterable[Axis], exprs: Sequence[Expr], scope: Scope) -> list[Axis]:
    """Those of the axes that must be seen to have a row before the expressions are computed over them."""
    facts, every = writer.facts, dict.fromkeys(scope.values())
    doubtful = [axis for axis in axes if not axis.indices or not facts.nonempty(axis.domain)]
    if len(doubtful) != 1 or not (axis := doubtful[0]).indices:
        return doubtful
    if writer.valued and len(every) > 1 and any(expr.unknown for expr in exprs):
        return doubtful
    if axis.range and not facts.nonnegative(axis.range.last - axis.range.first + 1):
        return doubtful
    outside = facts.given(guard for own in every if own is not axis for guard in own.domain.guards)
    return [] if all(_is_harmless(expr, axis, outside) for expr in exprs) else doubtful


def _is_harmless(expr: Expr, axis: Axis, facts: Facts) -> bool:
    """Whether it only looks entries up, each along the axis or else in range however short that is."""
    for product in expr.products():
        inside = facts.given(product.guards)
        for atom, exponent in product.factors.items():
            if not isinstance(atom, Entry | Index) or (exponent < 0 and not inside.positive(atom.expr)):
                return False
            if isinstance(atom, Entry):
                needs = (own for own in atom.symbol.domain.guards_at(atom.place) if own.free.isdisjoint(axis.indices))
                if atom.symbol.definition is not None or not all(map(inside.implies, needs)):
                    return False
    return True
