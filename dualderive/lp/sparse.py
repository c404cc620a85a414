"""A linear program as its nonzeros, and its transpose. Time and memory are linear in their count."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from dualderive.expr import Expr, Rational
from dualderive.immutable import immutable
from dualderive.model.signs import Convention, row_signs

Coefficient: TypeAlias = Rational | Expr  # an exact number, or an expression in the data
ColumnName = TypeVar("ColumnName")
RowName = TypeVar("RowName")


class Column(NamedTuple, Generic[ColumnName]):
    name: ColumnName
    cost: Coefficient
    sign: int  # +1 if the variable is nonnegative, -1 if nonpositive, 0 if free


class Row(NamedTuple, Generic[RowName]):
    """Σⱼ entries[j]·xⱼ, compared with the bound."""

    name: RowName
    entries: Mapping[int, Coefficient]  # the nonzeros, by the column's position
    direction: int  # a key of RELATIONS
    bound: Coefficient

    def negated(self) -> Row[RowName]:
        return Row(self.name, {j: -entry for j, entry in self.entries.items()}, -self.direction, -self.bound)


@immutable
class LinearProgram(Generic[ColumnName, RowName]):
    sign: int  # +1 when minimising, -1 when maximising
    columns: Sequence[Column[ColumnName]]
    rows: Sequence[Row[RowName]]
    offset: Coefficient = 0  # of the objective

    @property
    def nonzeros(self) -> int:
        return sum(len(row.entries) for row in self.rows)

    def transposed(self, convention: Convention, turned: Container[RowName] = ()) -> LinearProgram[RowName, ColumnName]:
        """The dual. Each column has its row's name, and each row its column's.

        With L = c'x + Σᵢ sᵢyᵢ(aᵢ'x - bᵢ), row j compares -Σᵢ sᵢaᵢⱼyᵢ with cⱼ, so that its bound less its sum is the
        reduced cost of xⱼ. The rows that are `turned` have their multipliers negated.
        """
        weights, signs = row_signs(self.sign, convention)
        entries: list[dict[int, Coefficient]] = [{} for _ in self.columns]
        columns = []
        for i, row in enumerate(self.rows):
            turn = -1 if row.name in turned else 1
            weight = turn * weights[row.direction]
            for j, entry in row.entries.items():
                entries[j][i] = entry if weight > 0 else -entry
            columns.append(Column(row.name, weight * row.bound, turn * signs[row.direction]))
        rows = [
            Row(column.name, nonzeros, self.sign * column.sign, column.cost)
            for column, nonzeros in zip(self.columns, entries, strict=True)
        ]
        return LinearProgram(-self.sign, columns, rows, self.offset)

    def mostly_positive(self) -> LinearProgram[ColumnName, RowName]:
        """With rows negated where that leaves fewer minus signs: each equation alone, the inequalities all together."""
        inequalities = [row for row in self.rows if row.direction]
        balance = sum(_balance(*row.entries.values()) for row in inequalities)
        turned = (balance or _balance(*(row.bound for row in self.rows))) < 0
        rows = [row.negated() if (turned if row.direction else _is_mostly_negative(row)) else row for row in self.rows]
        return replace(self, rows=rows)


def _balance(*coefficients: Coefficient) -> int:
    """The plus signs in print, less the minus signs."""
    return sum([_balance(*c.terms.values()) if isinstance(c, Expr) else (c > 0) - (c < 0) for c in coefficients])


def _is_mostly_negative(row: Row[RowName]) -> bool:
    return (_balance(*row.entries.values()) or _balance(next(iter(row.entries.values()), row.bound))) < 0
