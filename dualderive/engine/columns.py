"""A linear program that is written out row by row, whose dual should be its plain transpose."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace

from dualderive.analysis.occurrences import is_affine
from dualderive.engine.arrange import arranged, with_left
from dualderive.expr import UNIT, ZERO, Constraint, Domain, Expr, Index, Symbol, Term, constant, total
from dualderive.expr.ranges import interval
from dualderive.model import Problem

_MOST_ENTRIES = 100_000


def is_sign_bound(constraint: Constraint) -> bool:
    excess = constraint.excess
    return len(excess.terms) == 1 and excess.unknown and constraint.relation != "=="


def is_written_out(problem: Problem) -> bool:
    """Whether it is linear, and every variable is a scalar or is met one numbered entry at a time."""
    rows = [c for c in problem.constraints if not (c.domain.indices and is_sign_bound(c) and c.entrywise)]
    if any(c.domain.indices for c in rows) or any(c.kept or not c.entrywise for c in problem.constraints):
        return False
    if not is_affine(problem.objective) or not all(
        is_affine(c.left) and is_affine(c.right) for c in problem.constraints
    ):
        return False
    arrays = [variable for variable in problem.variables if variable.domain.indices]
    summed = any(term.bound for c in rows for side in (c.left, c.right) for term in side.terms if term.unknown)
    return not arrays or (bool(rows) and not summed and all(map(_is_small_array, arrays)))


def _is_small_array(variable: Symbol) -> bool:
    return not variable.symmetric and _ranges(variable.domain) is not None


def _ranges(domain: Domain) -> list[range] | None:
    found, count = [], 1
    for index in domain.indices:
        own = interval(index, domain.guards)
        first, last = (own.first.number, own.last.number) if own else (None, None)
        if not isinstance(first, int) or not isinstance(last, int):
            return None
        found.append(range(first, last + 1))
        count *= len(found[-1])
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
    ranges = _ranges(domain) if domain.indices else None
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


def in_columns(constraints: Iterable[Constraint]) -> list[Constraint]:
    """A linear program's rows, pointing one way: the way that leaves most coefficients positive."""

    def natural(row: Constraint) -> int:
        """+1 if it points as the row of a nonnegative variable does with `>=`."""
        return -row.direction * (-1 if row.label and "nonpositive" in row.label.attributes else 1)

    rows = [arranged(row, columns=True) for constraint in constraints for row in rows_of(constraint)]
    votes = sum(
        natural(row) * (1 if c > 0 else -1) for row in rows if row.relation != "==" for c in row.left.terms.values()
    )
    votes = votes or sum(natural(row) * (1 if c > 0 else -1) for row in rows for c in row.right.terms.values())
    return [
        row if row.relation == "==" else with_left(row, row.left, natural(row) * (-1 if votes < 0 else 1))
        for row in rows
    ]
