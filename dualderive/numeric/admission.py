"""Checks data against attributes and assumptions. Errors no larger than rounding makes are mended, not refused."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from dualderive.errors import InputError
from dualderive.expr import Call, Constraint, Domain, Entry, Expr, Family, Symbol, member
from dualderive.expr.linear import atoms
from dualderive.expr.ranges import shape
from dualderive.functions import function_of
from dualderive.model import Problem
from dualderive.numeric.evaluate import Numbers, Values, evaluate, members_of
from dualderive.numeric.nesting import matrices
from dualderive.numeric.violation import nearest_allowed, violation

TOLERANCE = 1e-7  # relative to the largest entry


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


def admitted(symbol: Symbol, values: Any, instance: Values) -> Any:
    """The values of a parameter, once they are seen to have its attributes."""
    if not symbol.attributes and symbol.member_of is None:
        return values
    strict = not symbol.attributes.isdisjoint(("positive", "sign")) or symbol.member_of is not None
    if not sp.issparse(values) or strict:
        values = _entries(symbol, values.toarray() if sp.issparse(values) else values, instance)
        for stack in matrices(symbol.domain, values, instance) if symbol.symmetric else ():
            stack[...] = _definite(symbol, _symmetric(symbol, stack, stack.mT))
        return values
    values = sp.csr_array((_entries(symbol, values.data, None), values.indices, values.indptr), values.shape)
    if symbol.symmetric:
        values = sp.csr_array(_symmetric(symbol, values, values.T))
        _check_sparse_definite(symbol, values)
    return values


def _entries(symbol: Symbol, values: Numbers, instance: Values | None) -> Numbers:
    """A mended copy. With no instance, the values are a sparse matrix's, whose places are not told."""
    mended = np.array(nearest_allowed(symbol, values), float)
    mended = np.maximum(mended, 0) if "nonnegative" in symbol.attributes else mended
    mended = np.minimum(mended, 0) if "nonpositive" in symbol.attributes else mended
    scale = 1 if symbol.integral else np.abs(values).max(initial=0)
    wrong = np.abs(mended - values) > TOLERANCE * scale
    if np.any(wrong := wrong | (mended <= 0) if "positive" in symbol.attributes else wrong):
        first = int(np.argmax(wrong))
        entry = f"an entry of {symbol.name}" if instance is None else _entry_name(symbol, first, instance)
        words = " ".join(sorted(symbol.attributes)) or "an index"
        raise InputError(f"in the data, {entry} is {values.flat[first]:g}, but it is declared {words}", symbol.span)
    return np.asarray(mended)


def _entry_name(symbol: Symbol, position: int, instance: Values) -> str:
    return f"{symbol.name}{members_of(symbol.domain, instance)[position].tolist() or ''}"


def _symmetric(symbol: Symbol, matrix: Any, transpose: Any) -> Any:
    if (error := abs(matrix - transpose).max()) > TOLERANCE * abs(matrix).max():
        raise InputError(
            f"in the data, {symbol.name} is not symmetric: mirrored entries differ by {error:g}", symbol.span
        )
    return (matrix + transpose) / 2


def _definite(symbol: Symbol, stack: Numbers) -> Numbers:
    if symbol.attributes.isdisjoint(("psd", "pd")):
        return stack
    spectra = np.linalg.eigvalsh(stack)
    least, scale = spectra[:, 0], np.abs(spectra).max(axis=1)
    if np.any(wrong := least <= 1e-14 * scale if "pd" in symbol.attributes else least < -TOLERANCE * scale):
        raise _indefinite(symbol, f": it has the eigenvalue {least[wrong][0]:.3g}")
    lift: Numbers = np.where(least < -1e-13 * scale, -least, 0)[:, None, None] * np.eye(stack.shape[-1])
    return stack + lift


def _check_sparse_definite(symbol: Symbol, matrix: Any) -> None:
    """Elimination along the diagonal has positive pivots exactly if the matrix is definite."""
    from scipy.sparse.linalg import splu

    if symbol.attributes.isdisjoint(("psd", "pd")):
        return
    shift = 0 if "pd" in symbol.attributes else TOLERANCE * (abs(matrix).max() or 1)
    try:
        factors = splu((matrix + shift * sp.eye_array(matrix.shape[0])).tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0)
    except RuntimeError:
        raise _indefinite(symbol, "") from None
    if np.any(factors.U.diagonal() <= 0) or np.any(factors.perm_r != factors.perm_c):
        raise _indefinite(symbol, "")


def _indefinite(symbol: Symbol, evidence: str) -> InputError:
    kind = "definite" if "pd" in symbol.attributes else "semidefinite"
    return InputError(f"in the data, {symbol.name} is not positive {kind}{evidence}", symbol.span)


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


def check_assumptions(problem: Problem, instance: Values) -> None:
    """One that mentions a name which the data lacks, and which the problem therefore does not need, is passed over."""
    stated = ((own, "this assumption" if own.written else "the size that this implies") for own in problem.assumptions)
    for constraint, what in (*stated, *_requirements(problem)):
        with contextlib.suppress(MissingData):
            _check(constraint, what, instance)


def _requirements(problem: Problem) -> Iterator[tuple[Constraint, str]]:
    """What functions ask of their constant arguments."""
    places = [(problem.objective, Domain(), problem.span)]
    places += [(side, own.domain, own.span) for own in problem.constraints for side in (own.left, own.right)]
    places += [(own.definition, own.domain, own.span) for own in problem.abbreviations if own.definition]
    for expr, domain, span in places:
        nested = expr.where(lambda term: not all(isinstance(atom, Entry) for atom in term.factors))
        for atom, around in atoms(nested, domain.with_rank(0)):
            for own in function_of(atom).requires(atom) if isinstance(atom, Call) else ():
                assert isinstance(atom, Call)
                whole = Constraint(around * own.domain, own.left, own.relation, own.right, span=span)
                yield whole, f"what {function_of(atom).written} needs of its last argument"


def _check(constraint: Constraint, what: str, instance: Values) -> None:
    def values(side: Expr) -> Numbers:
        return evaluate(Family(constraint.domain, side), instance)

    excess, left, right = violation(constraint, instance), values(constraint.left), values(constraint.right)
    slack = TOLERANCE * (1 + np.abs(np.nan_to_num([left, right], posinf=0, neginf=0)).max(initial=0))
    met = {"<": excess < 0, ">": excess < 0, "!=": excess != 0}.get(constraint.relation, excess <= slack)
    if not met.all():
        first = int(np.argmin(met))
        if constraint.entrywise:
            place = members_of(constraint.domain, instance)[first].tolist()
            why = f"{left[first]:.10g} {constraint.relation} {right[first]:.10g} is false"
            why += f" at {place}" if place else ""
        else:
            why = f"an eigenvalue is on the wrong side of 0 by {excess[first]:.3g}"
        raise InputError(f"the data breaks {what}: {why}", constraint.span)
