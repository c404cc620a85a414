"""Recognises a vector or matrix whose guards say that it is made of parts laid end to end."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeAlias

from dualderive.expr import ZERO, Expr, Guard, Product, total
from dualderive.expr.linear import all_negative
from dualderive.expr.ranges import Interval
from dualderive.numeric.source.axes import Axis, Scope, narrowed
from dualderive.numeric.source.code import Code, added, union
from dualderive.numeric.source.coder import Coder
from dualderive.numeric.source.emptiness import risky
from dualderive.prove import Facts

Tiling: TypeAlias = list[tuple[Interval, Expr]]


def in_blocks(writer: Coder, expr: Expr, scope: Scope) -> Code | None:
    """The terms that keep to a part of an index's range are stacked, with zeros in the gaps, and added to the rest."""
    guarded = {i for term in expr.terms for guard in term.guards for i in guard.free}
    for index, axis in scope.items():
        if index in guarded and axis.range:
            parts, rest = _parts(expr, axis.range, scope, writer.facts)
            if parts:
                terms = [(1, writer.expr(rest, scope))] if rest else []
                for tiling in _tilings(parts, axis.range, writer.facts):
                    sign = -1 if all(all_negative(own) for _, own in tiling if own) else 1
                    terms.append((sign, _stacked(writer, [(part, own * sign) for part, own in tiling], axis, scope)))
                return added(terms)
    return None


def _parts(expr: Expr, whole: Interval, scope: Scope, facts: Facts) -> tuple[dict[Interval, Expr], Expr]:
    found: dict[Interval, list[Expr]] = {}
    rest = []
    for product in expr.products():
        own = [guard for guard in product.guards if guard.free == {whole.index}]
        limits = own or _carried_over(product, whole, scope)
        part = narrowed(whole, limits, facts) if limits else None
        if part is None or part == whole or not all(map(facts.nonnegative, _lengths(part, whole))):
            rest.append(product.close())
        else:
            others = tuple(guard for guard in product.guards if guard not in own)
            found.setdefault(part, []).append(replace(product, guards=others).close())
    return {part: total(terms) for part, terms in found.items()}, total(rest)


def _lengths(part: Interval, whole: Interval) -> tuple[Expr, ...]:
    return part.first - whole.first, part.last - part.first + 1, whole.last - part.last


def _carried_over(product: Product, whole: Interval, scope: Scope) -> list[Guard]:
    """On a diagonal, the range of the other index."""
    for guard in product.guards:
        if guard.kind == "==" and whole.index in guard.free and len(guard.free) == 2 and guard.free.issubset(scope):
            (other,) = guard.free - {whole.index}
            slope = guard.expr.slope(other)
            if scope[other].range and slope in (1, -1):
                value = other.expr - guard.expr * slope
                return [own.substitute({other: value}) for own in scope[other].domain.guards]
    return []


def _tilings(parts: dict[Interval, Expr], whole: Interval, facts: Facts) -> list[Tiling]:
    """As few rows of parts as are found, in each of which the parts are proved to come one after another."""
    rows: list[Tiling] = []
    # With all sizes large and equal, this order is right wherever the prover can tell.
    for part in sorted(parts, key=lambda own: sum(c * 2**40 if t.symbols else c for t, c in own.first.terms.items())):
        row = next((row for row in rows if facts.nonnegative(part.first - row[-1][0].last - 1)), None)
        if row is None:
            rows.append(row := [])
        row.append((part, parts[part]))
    return [_with_gaps_filled(row, whole) for row in rows]


def _with_gaps_filled(row: Tiling, whole: Interval) -> Tiling:
    tiles, first = [], whole.first
    for part, expr in row:
        tiles += [(Interval(whole.index, first, part.first - 1), ZERO)] * (part.first != first) + [(part, expr)]
        first = part.last + 1
    return tiles + [(Interval(whole.index, first, whole.last), ZERO)] * (first != whole.last + 1)


def _stacked(writer: Coder, tiling: Tiling, axis: Axis, scope: Scope) -> Code:
    pieces = [Axis([part]) for part, _ in tiling]
    codes = [_tile(writer, expr, piece, scope) for piece, (_, expr) in zip(pieces, tiling, strict=True)]
    present = union(codes)
    axes = tuple(own for own in dict.fromkeys(scope.values()) if own in present or own is axis)
    at = axes.index(axis)
    items = []
    for code, piece in zip(codes, pieces, strict=True):
        # Stacking takes a scalar for a vector of one entry, and a vector for a row.
        bare = piece.single and piece not in code.axes and at == 0 and len(axes) < 3
        items.append(writer.expanded(code, [*axes[:at], *[piece] * (not bare), *axes[at + 1 :]]))
    symbolic = any(code.symbolic for code in codes)
    library, listed = "cp" if symbolic else "np", f"[{', '.join(item.text for item in items)}]"
    if len(axes) > 2:
        return Code(f"{library}.concatenate({listed}, axis={at})", axes, symbolic=symbolic)
    # CVXPY cannot compute the value of a block matrix with an empty block.
    whole = not writer.valued or all(writer.facts.nonempty(piece.domain) for piece in pieces)
    if at == len(axes) - 1:
        name = "hstack" if symbolic or any(item.axes for item in items) else "array"
        return Code(f"{library}.{name}({listed})", axes, symbolic=symbolic, blocks=listed * whole)
    if whole and any(item.blocks for item in items):
        rows = ", ".join(item.blocks or f"[{item.text}]" for item in items)
        return Code(f"{'cp.bmat' if symbolic else 'np.block'}([{rows}])", axes, symbolic=symbolic)
    return Code(f"{library}.vstack({listed})", axes, symbolic=symbolic)


def _tile(writer: Coder, expr: Expr, piece: Axis, scope: Scope) -> Code:
    inner = {**scope, piece.indices[0]: piece}
    return writer.unless_empty(risky(writer, [piece], [expr], inner), lambda: writer.expr(expr, inner), plain=True)
