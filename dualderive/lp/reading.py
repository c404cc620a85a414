"""Recognises a linear program whose variables are scalars, or small arrays that are met one entry at a time."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from dualderive.analysis.entries import numbered_ranges
from dualderive.analysis.normalise import normalise
from dualderive.analysis.occurrences import is_affine
from dualderive.expr import UNIT, Constraint, Domain, Entry, Expr, Symbol, Term, constant
from dualderive.expr.linear import derivative
from dualderive.immutable import immutable
from dualderive.lp.scalar_rows import has_scalar_rows, terms_of
from dualderive.lp.sparse import Coefficient, Column, LinearProgram, Row
from dualderive.model import Problem

Place: TypeAlias = tuple[Expr, ...]
# A column is named by its variable's entry, and a row by its constraint's position and its place in that family.
Program: TypeAlias = LinearProgram[Term, tuple[int, Place]]

_CONSTANT = -1  # stands for a column in the terms that have no variable


@immutable
class WrittenOut:
    primal: Problem  # as parsed
    normal: Problem
    program: Program


class _NotWrittenOut(Exception):
    pass


def written_out(problem: Problem) -> WrittenOut | None:
    """Of one that `may_be_written_out`, if it is."""
    try:
        return _read(problem)
    except _NotWrittenOut:
        return None


def rows_in_numbers(normal: Problem) -> tuple[list[Entry], list[Row[tuple[int, Place]]]]:
    """Of any problem in normal form: the columns, and the single constraints that weight them by plain numbers."""
    terms = terms_of(normal)
    entries = [entry for term in terms if term.unknown and not term.free and isinstance(entry := term.atom, Entry)]
    reader = _Reader(entries, terms)
    others = {term for term in terms if term.unknown and term not in reader.positions}
    rows = (
        reader.row(own, position, ())
        for position, own in enumerate(normal.constraints)
        if own.domain == Domain()
        and not (own.left.complex or own.right.complex)
        and others.isdisjoint(own.left.terms)
        and others.isdisjoint(own.right.terms)
    )
    return entries, [row for row in rows if row.entries]


def _places(domain: Domain) -> list[Place]:
    if not domain.guards:
        return [()]
    if (ranges := numbered_ranges(domain)) is None or len(domain.guards) != 2 * len(ranges):
        raise _NotWrittenOut
    return list(itertools.product(*([constant(number) for number in own] for own in ranges)))


def _at(expr: Expr, domain: Domain, place: Place) -> Expr:
    return expr.substitute(dict(zip(domain.indices, place, strict=True))) if place else expr


def _read(problem: Problem) -> WrittenOut:
    entries = [Entry(variable, place) for variable in problem.variables for place in _places(variable.domain)]
    terms = terms_of(problem)
    reader = _Reader(entries, terms)
    normal = problem if terms.keys() <= reader.positions.keys() and not problem.vanished else normalise(problem)
    if normal is not problem and not (has_scalar_rows(normal) and _is_met_by_entry(normal)):
        raise _NotWrittenOut
    costs = reader.coefficients(normal.objective)
    columns = [Column(entry.term, costs.get(j, 0), sum(entry.symbol.kind.signs)) for j, entry in enumerate(entries)]
    rows = [
        reader.row(constraint, position, place)
        for position, constraint in enumerate(normal.constraints)
        for place in _places(constraint.domain)
    ]
    return WrittenOut(problem, normal, LinearProgram(problem.sign, columns, rows, costs.get(_CONSTANT, 0)))


def _is_met_by_entry(problem: Problem) -> bool:
    """An array that is only ever taken whole reads better whole in the dual too."""
    terms = [term for term in terms_of(problem) if term.unknown]
    whole = {symbol for term in terms if term.bound or term.free for symbol in term.symbols}
    numbered = {symbol for term in terms if not (term.bound or term.free) for symbol in term.symbols}
    return not any(symbol.unknown and symbol.domain.indices for symbol in whole - numbered)


class _Reader:
    """The entries are the columns. The problem's own `terms` become the keys, so that most are found by identity."""

    def __init__(self, entries: Sequence[Entry], terms: Iterable[Term]) -> None:
        self.entries: dict[Symbol, list[Entry]] = {}
        for entry in entries:
            self.entries.setdefault(entry.symbol, []).append(entry)
        positions = {entry.term: j for j, entry in enumerate(entries)} | {UNIT: _CONSTANT}
        self.positions = {term: positions[term] for term in terms if term in positions} | positions

    def row(self, constraint: Constraint, position: int, place: Place) -> Row[tuple[int, Place]]:
        entries = self.coefficients(_at(constraint.left, constraint.domain, place))
        for j, entry in self.coefficients(_at(constraint.right, constraint.domain, place)).items():
            _add(entries, j, -entry)
        bound = -entries.pop(_CONSTANT, 0)
        return Row((position, place), entries, 0 if constraint.is_equation else constraint.direction, bound)

    def coefficients(self, expr: Expr) -> dict[int, Coefficient]:
        coefficients: dict[int, Coefficient] = {}
        for term, number in expr.terms.items():
            if (j := self.positions.get(term)) is None:
                for j, coefficient in self._with_data(Expr({term: number})):
                    _add(coefficients, j, coefficient)
            elif j in coefficients:
                _add(coefficients, j, number)
            else:
                coefficients[j] = number
        return coefficients

    def _with_data(self, expr: Expr) -> Iterator[tuple[int, Expr]]:
        """The columns of one term that holds parameters or a sum."""
        if not expr.unknown:
            yield _CONSTANT, expr
            return
        (product,) = expr.products()
        entry = next((atom for atom in product.factors if atom.unknown), None)
        if not is_affine(expr) or not isinstance(entry, Entry) or entry.symbol not in self.entries:
            raise _NotWrittenOut
        if entry.term in self.positions:
            yield self.positions[entry.term], product.without(entry).close()
            return
        array = entry.symbol
        gradient = derivative(expr, array, array.domain.entries)
        yield from ((self.positions[own.term], _at(gradient, array.domain, own.place)) for own in self.entries[array])


def _add(coefficients: dict[int, Coefficient], j: int, addend: Coefficient) -> None:
    value = coefficients[j] + addend if j in coefficients else addend
    if not value:
        coefficients.pop(j, None)
    else:
        coefficients[j] = value.number or value if isinstance(value, Expr) else value
