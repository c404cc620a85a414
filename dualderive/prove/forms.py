"""Quadratic forms that are typed out in numbers, such as 3x² - 2xy + 5y², and whether a long one is semidefinite."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator
from typing import TypeAlias

from dualderive.expr import Entry, Expr, Rational, Term
from dualderive.prove.matrices import DEFINITE, SEMIDEFINITE, UNPROVED

Rows: TypeAlias = dict[int, dict[int, int]]  # the nonzeros of a symmetric matrix

_MOST_UPDATES = 20_000_000  # of an entry, each weighted by its length in words
_BITS = 128  # kept of each entry of a rounded factor


def factors_of_product(term: Term) -> tuple[Entry, Entry] | None:
    """Its two entries of real variables, if that is all that it has. They may be the same."""
    if term.guards or term.free or term.complex or sum(term.factors.values()) != 2:
        return None
    found = [a for a, power in term.factors.items() if type(a) is Entry and a.symbol.role == "variable" and power > 0]
    return (found[0], found[-1]) if len(found) == len(term.factors) else None


def hessian(form: Expr) -> dict[Entry, dict[Entry, Rational]]:
    """Of a sum of such products."""
    rows: dict[Entry, dict[Entry, Rational]] = {}
    for term, number in form.terms.items():
        pair = factors_of_product(term)
        assert pair is not None
        for first, second in (pair, pair[::-1]):
            rows.setdefault(first, {})[second] = number * (1 + (first == second))
    return rows


@functools.lru_cache(maxsize=8)
def form_definiteness(form: Expr) -> int:
    """DEFINITE, SEMIDEFINITE or UNPROVED, of a sum of such products."""
    found, scale = hessian(form), math.lcm(*(number.denominator for number in form.terms.values()))
    # Eliminating the shortest rows first fills in least.
    places = {entry: k for k, entry in enumerate(sorted(found, key=lambda entry: len(found[entry])))}
    rows = {k: {places[other]: int(own * scale) for other, own in found[entry].items()} for entry, k in places.items()}
    margin = min((2 * row.get(k, 0) - sum(map(abs, row.values())) for k, row in rows.items()), default=0)
    if margin > 0 or _has_a_rounded_factor(rows):
        return DEFINITE
    return SEMIDEFINITE if margin == 0 else _by_elimination(rows)


def _pivots(work: Rows) -> Iterator[tuple[int, int, dict[int, int]]]:
    """Takes out each row in turn: its place, its diagonal entry and the later ones. It stops at the limit on work."""
    updates = 0
    for k in range(len(work)):
        later = {j: entry for j, entry in work[k].items() if j > k and entry}
        pivot = work[k].get(k, 0)
        if (updates := updates + len(later) ** 2 * (1 + pivot.bit_length() // 512) ** 2) > _MOST_UPDATES:
            return
        del work[k]
        yield k, pivot, later


def _has_a_rounded_factor(rows: Rows) -> bool:
    """Whether H = LL' + R with a dominant diagonal in R. L is Cholesky's factor of H - δI, rounded to whole numbers."""
    largest = max((abs(entry) for row in rows.values() for entry in row.values()), default=0)
    shift = max(0, 2 * _BITS - largest.bit_length())
    spare = dict.fromkeys(rows, delta := (largest << shift) >> (_BITS // 2 + _BITS // 4))
    work = {
        k: {j: (entry << shift) - delta * (j == k) for j, entry in row.items() if j >= k} for k, row in rows.items()
    }
    for k, pivot, later in _pivots(work):
        if pivot <= 0:
            return False
        root = math.isqrt(pivot)
        factor = sorted((j, entry // root) for j, entry in later.items())
        for position, (i, own) in enumerate(factor):
            spare[k], spare[i] = spare[k] - root, spare[i] - root  # what rounding has left in R is less than that
            row = work[i]
            row.update([(j, row.get(j, 0) - own * other) for j, other in factor[position:]])
    return not work and min(spare.values(), default=0) > 0


def _by_elimination(rows: Rows) -> int:
    """Exactly, for a matrix that is singular or nearly so. Each row is kept as a positive multiple of itself."""
    work, level = dict(rows), DEFINITE
    for k, pivot, later in _pivots(work):
        if pivot < 0 or (later and not pivot):
            return UNPROVED
        level = level if pivot else SEMIDEFINITE
        for i in later:
            row, times = work[i], work[i][k]
            row = {j: pivot * row.get(j, 0) - times * later.get(j, 0) for j in (row.keys() | later.keys()) - {k}}
            common = math.gcd(*row.values()) or 1
            work[i] = {j: entry // common for j, entry in row.items()}
    return UNPROVED if work else level
