"""Exact arithmetic on the parameters that a file gives as numbers."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

from dualderive.expr import Array, Atom, Entry, Expr, Product, Rational, constant, total
from dualderive.expr.linear import inline
from dualderive.expr.ranges import extent, interval

# Loops longer than this stay symbolic.
_LONGEST_LOOP = 64


def leaves(value: Any) -> Iterator[Rational]:
    if isinstance(value, tuple):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def with_values(expr: Expr) -> Expr:
    """With abbreviations written out, and each constant's entry at a known place replaced by its number."""

    def value(atom: Atom) -> Expr | None:
        if not isinstance(atom, Entry) or atom.symbol.value is None:
            return None
        found = atom.symbol.value
        for part, index in zip(atom.place, atom.symbol.domain.indices, strict=True):
            own = interval(index, atom.symbol.domain.guards)
            position = with_values(part - own.first).number if own else None
            if not isinstance(position, int) or not 0 <= position < len(found):
                return None
            found = found[position]
        return constant(found)

    expr = inline(expr, lambda symbol: not symbol.unknown)
    return expr.rewrite(lambda node: any(symbol.value is not None for symbol in node.symbols), value)


def unrolled(expr: Expr, longest: int = _LONGEST_LOOP) -> Expr:
    """With short sums of known length written out, and constants replaced by their numbers."""
    if expr.number is not None:
        return expr
    parts = []
    for product in with_values(expr).products():
        for index in product.indices:
            own = interval(index, product.guards)
            first, last = (own.first.number, own.last.number) if own else (None, None)
            if isinstance(first, int) and isinstance(last, int) and last - first < longest:
                others = tuple(other for other in product.indices if other != index)
                guards = tuple(guard for guard in product.guards if index not in guard.free)
                body = Product(product.coefficient, others, guards, product.factors).close()
                parts += [unrolled(body.substitute({index: constant(k)}), longest) for k in range(first, last + 1)]
                break
        else:
            parts.append(product.close())
    return total(parts)


def entries(matrix: Array) -> list[list[Expr]] | None:
    """A small matrix of known size, entry by entry."""
    return None if (rows := _entries(matrix)) is None else [list(row) for row in rows]


@functools.lru_cache(maxsize=8)
def _entries(matrix: Array) -> list[list[Expr]] | None:
    domain, body = matrix.open()
    found = [with_values(size).number if (size := extent(i, domain.guards)) else None for i in domain.indices]
    height, width = found
    if not isinstance(height, int) or not isinstance(width, int) or max(height, width) > _LONGEST_LOOP:
        return None
    row, column = domain.indices
    rows = (body.substitute({row: constant(i)}) for i in range(1, height + 1))
    return [[unrolled(own.substitute({column: constant(j)})) for j in range(1, width + 1)] for own in rows]


def numbers(matrix: Array) -> list[list[Fraction]] | None:
    rows = entries(matrix)
    if rows is None or any(entry.number is None for row in rows for entry in row):
        return None
    return [[Fraction(entry.number or 0) for entry in row] for row in rows]


def inverse(rows: Sequence[Sequence[Fraction]]) -> list[list[Fraction]] | None:
    """By Bareiss's elimination, in whole numbers: each division is exact, and no fraction is reduced on the way."""
    size, scale, divisor = len(rows), math.lcm(*(entry.denominator for row in rows for entry in row)), 1
    work = [
        [*(int(scale * own) for own in row), *(scale * (i == j) for j in range(size))] for i, row in enumerate(rows)
    ]
    for column in range(size):
        pivot = next((i for i in range(column, size) if work[i][column]), None)
        if pivot is None:
            return None
        work[column], work[pivot] = work[pivot], work[column]
        lead = work[column]
        for i, row in enumerate(work):
            if i != column:
                work[i] = [(lead[column] * a - row[column] * b) // divisor for a, b in zip(row, lead, strict=True)]
        divisor = lead[column]
    return [[Fraction(entry, divisor) for entry in row[size:]] for row in work]
