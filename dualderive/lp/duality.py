"""The record of a derivation, for a linear program: every part of it is read off the transpose."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from functools import cached_property
from typing import TypeAlias

from dualderive.analysis.arrange import arranged
from dualderive.expr import (
    ZERO,
    Constraint,
    Domain,
    Entry,
    Expr,
    Family,
    Symbol,
    Term,
    compare,
    constant,
    declared_domain,
    grouped,
    total,
)
from dualderive.expr.linear import all_negative
from dualderive.lp.reading import Place, Program, WrittenOut
from dualderive.lp.scalar_rows import multiplier_names
from dualderive.lp.sparse import Coefficient, Column, LinearProgram, Row
from dualderive.model import Convention, Derivation, Multiplier, Optimality, Problem, Step, StrongDuality
from dualderive.model.multipliers import lagrangian
from dualderive.model.rewrite import Rewrite
from dualderive.model.signs import RELATIONS, has_bound_at_left, orientation
from dualderive.prove import satisfied
from dualderive.prove.claims import Proved, Sign

# Its columns are entries of multipliers, and its rows those of the primal's variables; or the other way round.
_Named: TypeAlias = LinearProgram[Term, Term]


class Transposition:
    """A row that only gives a free variable a sign counts as that sign in the dual, and its multiplier as a slack."""

    def __init__(self, written: WrittenOut, convention: Convention) -> None:
        self.primal, self.normal, self.convention = written.primal, written.normal, convention
        self.facts, self.proofs = self.primal.facts(), list[Proved]()
        names = multiplier_names(self.primal)
        self.multipliers = tuple(
            Multiplier.of(own, name or "", orientation(own, self.primal.sign, convention), position, self.facts)
            for position, (own, name) in enumerate(zip(self.normal.constraints, names, strict=True))
        )
        rows = [Row(self._price(*row.name), *row[1:]) for row in written.program.rows]
        self.program: _Named = LinearProgram(self.primal.sign, written.program.columns, rows, written.program.offset)
        self._signs = self._sign_rows(written.program)
        priced = zip(rows, written.program.rows, strict=True) if convention == "shadow-price" else ()
        self._turned = {row.name for row, own in priced if has_bound_at_left(self.normal.constraints[own.name[0]])}
        self.signed = self._with_signs() if self._signs else self.program
        self.signed_transpose = self.signed.transposed(convention, self._turned)

    @cached_property
    def transpose(self) -> _Named:
        return self.program.transposed(self.convention, self._turned) if self._signs else self.signed_transpose

    def _price(self, position: int, place: Place) -> Term:
        symbol = self.multipliers[position].symbol
        (term,) = (symbol.at(*place) if place else symbol.entry).terms
        return term

    def _sign_rows(self, program: Program) -> dict[int, tuple[int, int]]:
        """For a free column, the row that gives it a sign, and that sign. A family counts whole or not at all."""
        families: dict[int, list[int]] = {}
        for i, row in enumerate(program.rows):
            families.setdefault(row.name[0], []).append(i)
        signs: dict[int, tuple[int, int]] = {}
        for position in sorted(families, key=lambda position: self.normal.constraints[position].name is not None):
            family = {}
            for i in families[position]:
                row = program.rows[i]
                if len(row.entries) == 1 and row.direction and not row.bound:
                    ((j, slope),) = row.entries.items()
                    if not program.columns[j].sign and j not in signs and (sign := self._strict_sign(slope)):
                        family[j] = i, -sign * row.direction
            if len(family) == len(families[position]):
                signs |= family
        return signs

    def _strict_sign(self, value: Coefficient) -> int:
        if not isinstance(value, Expr):
            return 1 if value > 0 else -1
        for sign, claim in ((1, Sign(value, ">")), (-1, Sign(-value, ">"))):
            if (witnesses := self.facts.witnessed(claim.holds)) is not None:
                condition = "the slack's slope has a strict sign"
                self.proofs.append(Proved(condition, claim, (), self.facts.assumptions, witnesses))
                return sign
        return 0

    def _with_signs(self) -> _Named:
        columns, dropped = list(self.program.columns), {i for i, _ in self._signs.values()}
        for j, (_, sign) in self._signs.items():
            columns[j] = columns[j]._replace(sign=sign)
        rows = [row for i, row in enumerate(self.program.rows) if i not in dropped]
        return replace(self.program, columns=columns, rows=rows)

    @cached_property
    def slacks(self) -> dict[Term, Expr]:
        """The entries of multipliers that the dual lacks, in its variables."""
        values = {}
        for j, (i, _) in sorted(self._signs.items(), key=lambda item: item[1]):
            reduced_cost = residual(self.signed_transpose.rows[j], self.signed_transpose, 1)
            values[self.program.rows[i].name] = reduced_cost / self.transpose.rows[j].entries[i]
        return values

    @cached_property
    def definitions(self) -> dict[Symbol, Expr]:
        """The same, each multiplier at its own indices."""
        parts: dict[Symbol, list[Expr]] = {}
        for term, value in self.slacks.items():
            entry = entry_of(term)
            here = [
                compare(index, "==", at) for index, at in zip(entry.symbol.domain.entries, entry.place, strict=True)
            ]
            parts.setdefault(entry.symbol, []).append(grouped(value).guarded(here) if here else value)
        return {symbol: total(values) for symbol, values in parts.items()}

    @cached_property
    def conditions(self) -> dict[Term, Constraint]:
        """Where g is finite, by the column that asks for it."""
        return self._constraints(self.transpose)

    @cached_property
    def dual_rows(self) -> dict[Term, Constraint]:
        return self._constraints(self.signed_transpose) if self._signs else self.conditions

    def _constraints(self, dual: _Named) -> dict[Term, Constraint]:
        """A condition on the data alone is left out if it is proved, or stands there already."""
        constraints, on_data = {}, set()
        for row in dual.mostly_positive().rows:
            left, right = combination(row.entries, dual.columns), as_expr(row.bound)
            constraint = Constraint(Domain(), left, RELATIONS[row.direction], right, label=entry_of(row.name).symbol)
            if not left:
                constraint = arranged(constraint) if right.symbols else constraint
                if constraint in on_data or satisfied(constraint, self.facts):
                    continue
                on_data.add(constraint)
            constraints[row.name] = constraint
        return constraints

    @cached_property
    def dual_objective(self) -> Expr:
        columns = self.signed_transpose.columns
        costs = {i: column.cost for i, column in enumerate(columns) if column.cost}
        return as_expr(self.program.offset) + combination(costs, columns)

    @cached_property
    def dual(self) -> Problem:
        primal, slacks = self.primal, {entry_of(self.program.rows[i].name).symbol for i, _ in self._signs.values()}
        return Problem(
            primal.dual_sense,
            self.dual_objective,
            tuple(own.symbol for own in self.multipliers if own.symbol not in slacks),
            tuple(self.dual_rows.values()),
            primal.given,
            primal.data_abbreviations,
            primal.assumptions,
            title=primal.title_of("dual"),
            latex=primal.latex,
        )

    @cached_property
    def products(self) -> tuple[Expr, ...]:
        """Of complementary slackness, in the Lagrangian's multipliers."""
        return (*_products(self.transpose, self.program), *_products(self.program, self.transpose))

    @cached_property
    def gap(self) -> tuple[Expr, ...]:
        """In the dual's variables. There are no terms if the dual plainly has no feasible point."""
        if any(not row.symbols for row in self.dual_rows.values()):
            return ()
        if not self._signs:
            return self.products
        return (*_products(self.signed_transpose, self.signed), *_products(self.signed, self.signed_transpose))

    @cached_property
    def kkt(self) -> dict[str, tuple[Constraint, ...]]:
        signs = (sign for variable in self.primal.variables for sign in declared_domain(variable))
        vanishing = (-product if all_negative(product) else product for product in self.products)
        return {
            "primal feasibility": (*self.primal.constraints, *signs),
            "domain": (),
            "dual feasibility": tuple(sign for own in self.multipliers for sign in own.conditions()),
            "complementary slackness": tuple(Constraint(Domain(), product, "==", ZERO) for product in vanishing),
            "stationarity": tuple(self.conditions.values()),
        }

    def record(self, steps: Iterable[Step] = (), conclusions: Iterable[Step] = ()) -> Derivation:
        record = _Record(
            primal=self.primal,
            convention=self.convention,
            convex=True,
            reformulated=self.normal,
            multipliers=self.multipliers,
            lagrangian=ZERO,
            dual=self.dual,
            strong_duality=StrongDuality("Slater"),
            steps=tuple(steps),
            conclusions=tuple(conclusions),
        )
        for name in vars(_Record).keys() & {field.name for field in fields(record)}:
            del vars(record)[name]
        vars(record)["source"] = self
        return record


class _Record(Derivation):
    """These fields are made when they are first read: each is as long as the program, and the dual needs none."""

    source: Transposition

    @cached_property
    def lagrangian(self) -> Expr:
        return lagrangian(self.reformulated, self.multipliers, bracketed=True)

    @cached_property
    def dual_function(self) -> Problem:
        variables = tuple(own.symbol for own in self.multipliers)
        return replace(self.source.dual, variables=variables, constraints=self.finite_where, title="")

    @cached_property
    def finite_where(self) -> tuple[Constraint, ...]:
        return tuple(self.source.conditions.values())

    @cached_property
    def multiplier_values(self) -> dict[Symbol, Expr]:
        return {own.symbol: own.symbol.entry for own in self.multipliers} | self.source.definitions

    @cached_property
    def rewrites(self) -> tuple[Rewrite, ...]:
        source = self.source
        if not (values := source.definitions):
            return ()
        before, after, proofs = self.dual_function, source.dual, tuple(source.proofs)
        return (Rewrite("slack multipliers", tuple(values), before, after, values, {}, proofs, after.constraints),)

    @cached_property
    def optimality(self) -> Optimality:
        gap = tuple(Family(Domain(), term) for term in self.source.gap)
        return Optimality(self.source.definitions, self.source.kkt, sufficient=True, necessary=True, gap=gap)


def _products(variables_of: _Named, rows_of: _Named) -> Iterator[Expr]:
    """Each signed variable of one program times the slack of its row in the other: nonnegative at a feasible pair."""
    for column, row in zip(variables_of.columns, rows_of.rows, strict=True):
        if column.sign and (slack := residual(row, rows_of, row.direction)):
            yield times(slack, column.name) * column.sign


def entry_of(name: Term) -> Entry:
    (entry,) = name.factors
    assert isinstance(entry, Entry)
    return entry


def as_expr(value: Coefficient) -> Expr:
    return value if isinstance(value, Expr) else constant(value)


def combination(weights: Mapping[int, Coefficient], columns: Sequence[Column[Term]]) -> Expr:
    if Expr in set(map(type, weights.values())):
        return total(as_expr(weight) * columns[j].name.expr for j, weight in weights.items())
    return Expr({columns[j].name: weight for j, weight in weights.items()})  # type: ignore[misc]


def residual(row: Row[Term], program: _Named, sign: int) -> Expr:
    """`sign` times the row's bound less its sum, with the side that counts positive first."""
    if sign > 0:
        return as_expr(row.bound) + combination(row.negated().entries, program.columns)
    return combination(row.entries, program.columns) - row.bound


def times(factor: Expr, name: Term) -> Expr:
    """The factor in brackets, and its minus sign outside if all its terms have one."""
    sign = -1 if all_negative(factor) else 1
    return grouped(sign * factor) * name.expr * sign
