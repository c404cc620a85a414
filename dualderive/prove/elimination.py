"""Fourier-Motzkin elimination: whether linear inequalities over opaque terms contradict each other."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from typing import TypeAlias

from dualderive.expr import UNIT, Expr, Rational, Term

Inequality: TypeAlias = tuple[Expr, bool]  # expr > 0 if strict, else expr >= 0
_Row: TypeAlias = tuple[dict[Term, Rational], Rational, bool]

# Past this the prover gives up, which only ever loses a proof.
_MOST_ROWS = 400


def contradictory(inequalities: Iterable[Inequality]) -> bool:
    rows: list[_Row] = [
        ({term: c for term, c in expr.terms.items() if term != UNIT}, expr.terms.get(UNIT, 0), strict)
        for expr, strict in inequalities
    ]
    while len(rows) <= _MOST_ROWS:
        if any(not terms and (offset < 0 or (strict and offset == 0)) for terms, offset, strict in rows):
            return True
        signs = Counter((term, c > 0) for terms, _, _ in rows for term, c in terms.items())
        if not signs:
            return False
        # A term of one sign can be made as large as its rows need.
        if one_sided := {term for term, sign in signs if (term, not sign) not in signs}:
            rows = [row for row in rows if one_sided.isdisjoint(row[0])]
            continue
        pivot = min((term for term, _ in signs), key=lambda term: signs[term, True] * signs[term, False])
        above, below = ([row for row in rows if row[0].get(pivot, 0) * sign > 0] for sign in (1, -1))
        rows = [row for row in rows if pivot not in row[0]] + [_combined(a, b, pivot) for a in above for b in below]
    return False


def _combined(above: _Row, below: _Row, pivot: Term) -> _Row:
    own, other = above[0][pivot], -below[0][pivot]
    scale = 1 if own == other else Fraction(own) / other
    terms = dict(above[0])
    for term, coefficient in below[0].items():
        terms[term] = terms.get(term, 0) + scale * coefficient
    return {term: c for term, c in terms.items() if c}, above[1] + scale * below[1], above[2] or below[2]
