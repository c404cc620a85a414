"""Recognises a vector or matrix whose guards say that it is made of parts laid end to end."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dualderive.expr import Expr, Product, total
from dualderive.expr.ranges import Interval
from dualderive.numeric.source.axes import Axis, Scope, narrowed
from dualderive.numeric.source.code import Code, union
from dualderive.prove import Facts

if TYPE_CHECKING:
    from dualderive.numeric.source.writer import Writer


def in_blocks(writer: Writer, expr: Expr, scope: Scope) -> Code | None:
    guarded = {i for term in expr.terms for guard in term.guards if len(guard.free) == 1 for i in guard.free}
    for index, axis in scope.items():
        if index in guarded and axis.range and (parts := _parts(expr, axis.range, writer.facts)):
            pieces = [Axis([part]) for part, _ in parts]
            codes = [writer.expr(own, {**scope, index: piece}) for piece, (_, own) in zip(pieces, parts, strict=True)]
            return _stacked(writer, codes, pieces, axis, scope)
    return None


def _parts(expr: Expr, whole: Interval, facts: Facts) -> list[tuple[Interval, Expr]] | None:
    """Ranges that tile the index's own, each with the terms that live there; if every term keeps to one of them."""
    index = whole.index
    found: dict[Interval, list[Expr]] = {}
    for product in expr.products():
        own = [guard for guard in product.guards if guard.free == {index}]
        if not own or (part := narrowed(whole, own, facts)) is None:
            return None
        others = tuple(guard for guard in product.guards if guard not in own)
        found.setdefault(part, []).append(
            Product(product.coefficient, product.indices, others, product.factors).close()
        )
    tiles, first = [], whole.first
    while found:
        # Where no part starts, there is a block of zeros up to the next one.
        part = next((p for p in found if all(facts.nonnegative(other.first - p.first) for other in found)), None)
        if part is None:
            return None
        if part.first != first:
            tiles.append((Interval(index, first, part.first - 1), total(())))
        tiles.append((part, total(found.pop(part))))
        first = part.last + 1
    if first != whole.last + 1:
        tiles.append((Interval(index, first, whole.last), total(())))
    return tiles if len(tiles) > 1 and all(facts.nonnegative(p.last - p.first) for p, _ in tiles) else None


def _stacked(writer: Writer, codes: Sequence[Code], pieces: Sequence[Axis], axis: Axis, scope: Scope) -> Code:
    present = union(codes)
    others = [own for own in dict.fromkeys(scope.values()) if own in present]
    axes = [own for own in dict.fromkeys(scope.values()) if own in present or own is axis]
    at = axes.index(axis)
    items = []
    for code, piece in zip(codes, pieces, strict=True):
        # Stacking takes a scalar for a vector of one entry, and a vector for a row.
        bare = piece.single and piece not in code.axes and at == 0 and len(axes) < 3
        items.append(writer.expanded(code, others if bare else [*others[:at], piece, *others[at:]]).text)
    symbolic = any(code.symbolic for code in codes)
    name = "concatenate" if len(axes) > 2 else "vstack" if len(axes) == 2 and at == 0 else "hstack"
    along = f", axis={at}" if len(axes) > 2 else ""
    return Code(f"{'cp' if symbolic else 'np'}.{name}([{', '.join(items)}]{along})", tuple(axes), symbolic=symbolic)
