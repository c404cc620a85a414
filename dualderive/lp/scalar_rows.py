"""Whether a problem has the look of a linear program that is written out row by row."""

from __future__ import annotations

from dualderive.analysis.entries import numbered_ranges
from dualderive.analysis.occurrences import is_affine
from dualderive.expr import Expr, Rational, Term
from dualderive.model import Problem, names
from dualderive.model.names import Namer, is_sign_bound

_MOST_TERMS_OF_SHORT = 1000


def may_be_written_out(problem: Problem) -> bool:
    """It must have a constraint to price, and only real variables."""
    if any(variable.kind.discrete or len(variable.kind.signs) > 1 for variable in problem.variables):
        return False
    return bool(problem.constraints) and has_scalar_rows(problem) and not _is_complex(problem)


def is_long_written_out(problem: Problem) -> bool:
    """Whether it may be written out, in more terms than anyone types."""
    return sum(len(side.terms) for side in problem.sides) > _MOST_TERMS_OF_SHORT and may_be_written_out(problem)


def multiplier_names(problem: Problem, namer: Namer | None = None) -> tuple[str | None, ...]:
    """For any problem. Linear rows are numbered y1, y2, ..., also where the variables are discrete."""
    return names.multiplier_names(problem, namer, has_scalar_rows(problem) and is_affine(Expr(terms_of(problem))))


def _is_complex(problem: Problem) -> bool:
    return any(own.kind.complex for own in problem.symbols) or any(side.complex for side in problem.sides)


def terms_of(problem: Problem) -> dict[Term, Rational]:
    """Each once, with one of its coefficients."""
    terms = dict(problem.objective.terms)
    for constraint in problem.constraints:
        terms.update(constraint.left.terms)
        terms.update(constraint.right.terms)
    return terms


def has_scalar_rows(problem: Problem) -> bool:
    """Whether each constraint is one row with no sum over variables, or else a family of signs."""
    if any(constraint.kept or not constraint.entrywise for constraint in problem.constraints):
        return False
    rows = [c for c in problem.constraints if not (c.domain.indices and is_sign_bound(c))]
    arrays = [variable for variable in problem.variables if variable.domain.indices]
    if any(row.domain.indices for row in rows) or any(
        v.kind.symmetric or numbered_ranges(v.domain) is None for v in arrays
    ):
        return False
    summed = (term.bound and term.unknown for row in rows for side in (row.left, row.right) for term in side.terms)
    return not arrays or (bool(rows) and not any(summed))
