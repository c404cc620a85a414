"""Checks data against attributes and assumptions. Errors no larger than rounding makes are mended, not refused."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from dualderive.errors import InputError
from dualderive.expr import (
    Constraint,
    Domain,
    Expr,
    Family,
    Symbol,
    member,
)
from dualderive.expr.kinds import REAL
from dualderive.expr.linear import inline
from dualderive.expr.ranges import shape
from dualderive.functions import function_of
from dualderive.model import Problem
from dualderive.numeric.data import TypedName
from dualderive.numeric.definiteness import (
    MATRIX_ROUNDING,
    as_semidefinite,
    asymmetry,
    is_definite,
    least_eigenvalues,
    noise,
)
from dualderive.numeric.evaluate import Numbers, Values, evaluate, members_of
from dualderive.numeric.nesting import matrices
from dualderive.numeric.parts import calls_in, term_sizes
from dualderive.numeric.violation import nearest_allowed
from dualderive.parse.source import suggestion
from dualderive.prove import Facts, satisfied

# Each is relative to the size of what is compared.
_ROUNDING = 1e-12
_SINGLE_PRECISION_ROUNDING = 1e-6
_MOST_OFF_A_WHOLE_NUMBER = 1e-6


class MissingData(InputError):
    def __init__(self, symbols: Sequence[Symbol], unused: Collection[str] = ()) -> None:
        first, names = symbols[0], ", ".join(symbol.name for symbol in symbols)
        if first.role == "size":
            message, example = f"the data has no size {names}, and no array to read it off", "5"
        else:
            message, example = f"the data has no {names}", "FILE.csv" if first.domain.indices else "VALUE"
        hint = f"put it in a data file, or pass --data {first.name}={example}"
        for name in sorted(unused):
            if name.lower().replace("_", "") == first.name.lower().replace("_", ""):
                hint = f"it has {name}, which is another name"
        super().__init__(message, first.span, hint)


def check_names(problem: Problem, names: Iterable[str]) -> None:
    """A name that was typed, as in `lamda=3`, must be one that takes data."""
    takers = [symbol.name for symbol in problem.given if symbol.role in ("size", "set", "parameter")]
    for name in names:
        if isinstance(name, TypedName) and name not in takers:
            listed = (
                f"its data are {', '.join(takers[:20])}{', ...' * (len(takers) > 20)}" if takers else "it takes no data"
            )
            if any(symbol.name == name for symbol in problem.variables):
                raise InputError(f"{name} is a variable, so it takes no data", hint="to fix it, add a constraint")
            raise InputError(
                f"the problem has no parameter, set or size {name}", hint=suggestion(name, takers) or listed
            )


def needed_symbols(problem: Problem) -> set[Symbol]:
    """Those that the objective, the constraints and the variables depend on."""
    waiting = [*problem.objective.symbols, *problem.variables]
    for constraint in problem.constraints:
        waiting += [*constraint.symbols, *(own for guard in constraint.domain.guards for own in guard.symbols)]
    found = set[Symbol]()
    while waiting:
        if (symbol := waiting.pop()) not in found:
            found.add(symbol)
            domain = symbol.domain.outer if symbol.role == "set" else symbol.domain
            waiting += [own for guard in domain.guards for own in guard.symbols]
            waiting += symbol.definition.symbols if symbol.definition else ()
    return found


def admitted(symbol: Symbol, values: Any, instance: Values, single_precision: bool = False) -> Any:
    """The values of a parameter, once they are seen to have its attributes."""
    if symbol.kind == REAL and symbol.member_of is None:
        return values
    tolerance = _SINGLE_PRECISION_ROUNDING if single_precision else MATRIX_ROUNDING
    strict = symbol.kind.nonzero or symbol.member_of is not None
    if not sp.issparse(values) or strict:
        values = _entries(symbol, values.toarray() if sp.issparse(values) else values, instance)
        for stack in matrices(symbol.domain, values, instance) if symbol.symmetric else ():
            stack[...] = _symmetric(symbol, stack, tolerance)
        return values
    values = values.copy()
    values.sum_duplicates()
    values.data = _entries(symbol, values.data, None)
    return sp.csr_array(_symmetric(symbol, values, tolerance)) if symbol.symmetric else values


def _entries(symbol: Symbol, values: Numbers, instance: Values | None) -> Numbers:
    """A mended copy. With no instance, the values are a sparse matrix's, whose places are not told."""
    if symbol.kind.complex:
        return np.array(values, complex)
    mended = np.array(nearest_allowed(symbol, values), float)
    mended = np.maximum(mended, 0) if 1 in symbol.kind.signs else mended
    mended = np.minimum(mended, 0) if -1 in symbol.kind.signs else mended
    near_zero = noise(1 if symbol.integral else np.abs(values).max(initial=0))
    with np.errstate(invalid="ignore"):  # ∞ - ∞
        wrong = np.abs(mended - values) > np.clip(_ROUNDING * np.abs(mended), near_zero, _MOST_OFF_A_WHOLE_NUMBER)
    if np.any(wrong := wrong | (mended <= 0) if symbol.kind.strict else wrong):
        first = int(np.argmax(wrong))
        entry = f"an entry of {symbol.name}" if instance is None else _entry_name(symbol, first, instance)
        words = " ".join(symbol.kind.words) or "an index"
        message = f"in the data, {entry} is {values.flat[first]:.15g}, but it is declared {words}"
        raise InputError(message, symbol.span)
    return np.asarray(mended)


def _entry_name(symbol: Symbol, position: int, instance: Values) -> str:
    return f"{symbol.name}{members_of(symbol.domain, instance)[position].tolist() or ''}"


def _symmetric(symbol: Symbol, matrix: Any, tolerance: float) -> Any:
    """A stack or a sparse matrix, made exactly symmetric, and as definite as it is declared."""
    if error := asymmetry(matrix, tolerance):
        what = (
            "Hermitian: an entry and its mirror's conjugate" if symbol.kind.complex else "symmetric: mirrored entries"
        )
        message = f"in the data, {symbol.name} is not {what} differ by {error:g}"
        raise InputError(message, symbol.span, "if that is rounding, pass (A + A')/2")
    matrix = (matrix + (matrix.T if sp.issparse(matrix) else matrix.conj().mT)) / 2
    if symbol.kind.structure == "pd" and not is_definite(matrix):
        raise InputError(f"in the data, {symbol.name} is not positive definite{_evidence(matrix)}", symbol.span)
    mended = as_semidefinite(matrix, tolerance) if symbol.kind.structure == "psd" else matrix
    if mended is None:
        raise InputError(f"in the data, {symbol.name} is not positive semidefinite{_evidence(matrix)}", symbol.span)
    return mended


def _evidence(matrix: Any) -> str:
    diagonal = matrix.diagonal() if sp.issparse(matrix) else np.diagonal(matrix, axis1=1, axis2=2).real
    if diagonal.min() < 0:
        return f": its diagonal holds {diagonal.min():.3g}"
    least = 0 if sp.issparse(matrix) else np.linalg.eigvalsh(matrix).min()
    return f": it has the eigenvalue {least:.3g}" if least < -_ROUNDING * diagonal.max() else ""


def check_members(symbol: Symbol, instance: Values) -> None:
    """That a subset's members, or the values of a `member` parameter, are in range, and no member is listed twice."""
    if symbol.role == "set":
        rows, counts = np.unique(instance.value(symbol), axis=0, return_counts=True)
        if np.any(counts > 1):
            twice = rows[counts > 1][0][-symbol.domain.rank :].tolist()
            raise InputError(f"in the data, {symbol.name} lists {twice if twice[1:] else twice[0]} twice", symbol.span)
        domain = Domain(symbol.domain.indices, (*symbol.domain.outer.guards, member(symbol, *symbol.domain.entries)))
        ranges = [(axis.expr, size) for axis, size in zip(symbol.domain.axes, shape(symbol.domain), strict=True)]
    else:
        domain, ranges = symbol.domain, [] if symbol.member_of is None else [(symbol.entry, symbol.member_of)]
    for index, size in ranges:
        values, last = (evaluate(Family(domain, expr), instance) for expr in (index, size))
        if np.any(wrong := (values < 1) | (values > last)):
            message = f"in the data, {symbol.name} holds {values[wrong][0]:g}, which is not in 1..{last[wrong][0]:g}"
            raise InputError(message, symbol.span, "indices count from 1" if values.min() == 0 else "")


def check_assumptions(problem: Problem, instance: Values, single_precision: Collection[str] = ()) -> None:
    """One that mentions a name which the data lacks, and which the problem therefore does not need, is passed over."""
    stated = ((own, "this assumption" if own.written else "the size that this implies") for own in problem.assumptions)
    for constraint, what in (*stated, *_requirements(problem)):
        coarse = any(symbol.name in single_precision for symbol in inline(constraint.excess).symbols)
        usual = _ROUNDING if constraint.entrywise else MATRIX_ROUNDING
        with contextlib.suppress(MissingData):
            _check(constraint, what, instance, _SINGLE_PRECISION_ROUNDING if coarse else usual)


def _requirements(problem: Problem) -> Iterator[tuple[Constraint, str]]:
    """What functions ask of their constant arguments, unless the problem's own constraints ask it."""
    stated = Facts([own for own in problem.constraints if not own.entrywise and not own.excess.unknown])
    for call, around, span in calls_in(problem):
        for own in function_of(call).requires(call):
            whole = Constraint(around * own.domain, own.left, own.relation, own.right, span=span)
            if not satisfied(whole, stated):
                yield whole, f"what {function_of(call).written} needs of its argument"


def _check(constraint: Constraint, what: str, instance: Values, tolerance: float) -> None:
    def values(side: Expr) -> Numbers:
        return evaluate(Family(constraint.domain, side), instance)

    def sizes() -> Numbers:
        return np.nan_to_num(values(term_sizes(constraint.excess)), posinf=0)

    excess = values(constraint.excess)
    if not constraint.entrywise:
        stacks = zip(*(matrices(constraint.domain, own, instance) for own in (-excess, sizes())), strict=True)
        for stack, scales in stacks:
            if not np.isfinite(stack).all():
                raise InputError(f"the data breaks {what}: the matrix is not finite", constraint.span)
            if np.any(least_eigenvalues((stack + stack.conj().mT) / 2, scales) < -tolerance):
                raise InputError(f"the data breaks {what}: an eigenvalue is on the wrong side of 0", constraint.span)
        return
    excess = np.abs(excess) if constraint.relation in ("==", "!=") else excess
    met = {"<": excess < 0, ">": excess < 0, "!=": excess != 0}.get(constraint.relation, excess <= 0)
    if not met.all() and constraint.relation in ("<=", ">=", "==") and not constraint.excess.integral:
        met = excess <= tolerance * sizes()
    if not met.all():
        first = int(np.argmin(met))
        left, right = (values(side)[first] for side in (constraint.left, constraint.right))
        place = members_of(constraint.domain, instance)[first].tolist()
        why = f"{left:.14g} {constraint.relation} {right:.14g} is false" + (f" at {place}" if place else "")
        raise InputError(f"the data breaks {what}: {why}", constraint.span)
