"""Takes a short vector apart, where guards pick its terms out entry by entry."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace

from dualderive.expr import UNIT, ZERO, Constraint, Domain, Expr, Index, Term, constant, total
from dualderive.expr.ranges import interval

_MOST_ENTRIES = 100_000


def numbered_ranges(domain: Domain) -> list[range] | None:
    found, count = [], 1
    for index in domain.indices:
        own = interval(index, domain.guards)
        first, last = (own.first.number, own.last.number) if own else (None, None)
        if not isinstance(first, int) or not isinstance(last, int):
            return None
        found.append(range(first, last + 1))
        count *= max(last + 1 - first, 1)
    return found if count <= _MOST_ENTRIES else None


def rows_of(constraint: Constraint) -> Iterator[Constraint]:
    """One for each entry, if its terms are picked out entry by entry."""
    listed = constraint.domain.indices and constraint.entrywise
    found = by_entry(constraint.left - constraint.right, constraint.domain) if listed else None
    if found is None:
        yield constraint
    else:
        yield from (replace(constraint, domain=Domain(), left=own, right=ZERO, written=None) for own in found.values())


def by_entry(expr: Expr, domain: Domain) -> dict[tuple[Expr, ...], Expr] | None:
    """Its value at each place, if guards pick its terms out by number. The time is linear in their count."""
    ranges = numbered_ranges(domain) if domain.indices else None
    places = {term: _place(term, domain.indices) for term in expr.terms} if ranges else {}
    if ranges is None or not any(places.values()):
        return None
    pinned: dict[tuple[int, ...] | None, list[Expr]] = {}
    for term, place in places.items():
        pinned.setdefault(place, []).append(Expr({Term((), (), term.factors) if place else term: expr.terms[term]}))
    everywhere, found = total(pinned.get(None, ())), {}
    for numbers in itertools.product(*ranges):
        values = dict(zip(domain.indices, map(constant, numbers), strict=True))
        found[tuple(values.values())] = total([everywhere, *pinned.get(numbers, ())]).substitute(values)
    return found


def _place(term: Term, indices: tuple[Index, ...]) -> tuple[int, ...] | None:
    """The one place at which its guards hold, if they say nothing else."""
    if term.bound or len(term.guards) != len(indices):
        return None
    values = {}
    for guard in term.guards:
        index = next(iter(guard.free), None)
        slope = guard.expr.slope(index) if index and guard.kind == "==" and not guard.symbols else None
        if len(guard.free) != 1 or slope not in (1, -1):
            return None
        values[index] = -guard.expr.terms.get(UNIT, 0) * (slope or 0)
    place = tuple(value for index in indices if isinstance(value := values.get(index), int))
    return place if len(place) == len(indices) else None
