"""A point at which a linear claim in numbers and the dual disagree, where their optimal values do not."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction

from dualderive.check.programs import Program
from dualderive.expr import ZERO, Array, Constraint, Domain, Expr, Symbol, constant, total
from dualderive.expr.linear import replace_symbols
from dualderive.functions.calculus.sets import total_magnitude
from dualderive.model import Problem

_MARGINS = (1, Fraction(1, 10), Fraction(1, 1000))
_MOST_TRIED = 6
_LARGEST_DENOMINATOR = 100_000


def witness(claimed: Problem, repaired: Problem) -> tuple[dict[str, str], str] | None:
    """The point, in exact fractions, and what is amiss there. The two problems have the same scalar variables."""
    for rows, excess, amiss in list(_disagreements(claimed, repaired))[:_MOST_TRIED]:
        for margin in _MARGINS:
            beyond = Constraint(Domain(), excess, ">=", constant(margin))
            if (point := _small_point(claimed.variables, (*rows, beyond))) is not None:
                return {variable.name: str(value.number) for variable, value in point.items()}, amiss
    return None


def _disagreements(claimed: Problem, repaired: Problem) -> Iterator[tuple[Sequence[Constraint], Expr, str]]:
    """Rows, an expression that is never positive on them if the problems agree, and what it means if it is."""
    for held, other, amiss in (
        (claimed, repaired, "the claim's constraints hold and the dual's do not"),
        (repaired, claimed, "the dual's constraints hold and the claim's do not"),
    ):
        for row in (row for row in other.constraints if row not in held.constraints):
            yield from ((held.constraints, sign * row.excess, amiss) for sign in (1, -1)[: 1 + row.is_equation])
    if difference := claimed.objective - repaired.objective:
        yield from ((claimed.constraints, sign * difference, "the two objectives differ") for sign in (1, -1))


def _small_point(variables: tuple[Symbol, ...], rows: tuple[Constraint, ...]) -> dict[Symbol, Expr] | None:
    size = total(total_magnitude(Array.of(variable.entry)) * (1000 + k) for k, variable in enumerate(variables))
    optimum = Program(Problem("minimize", size, variables, rows)).solved({})
    if not optimum.finite:
        return None
    point = {v: constant(Fraction(optimum.point[v].item()).limit_denominator(_LARGEST_DENOMINATOR)) for v in variables}
    excesses = ((row, replace_symbols(row.excess, point)) for row in rows)
    holds = all(excess == ZERO or (row.is_inequality and (excess.number or 0) < 0) for row, excess in excesses)
    return point if holds else None
