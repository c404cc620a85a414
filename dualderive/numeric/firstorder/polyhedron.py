"""Constraints as bounds on single entries, linear rows over several, and the rest."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from dualderive.analysis.occurrences import in_one_entry, is_affine, occurrences
from dualderive.expr import Constraint, Domain, Family, declared_domain
from dualderive.functions import function_of
from dualderive.immutable import immutable
from dualderive.numeric.evaluate import Numbers, evaluate
from dualderive.numeric.firstorder.affine import Space, owners
from dualderive.numeric.firstorder.matrices import scaled_rows, solved
from dualderive.numeric.firstorder.refusal import infeasible
from dualderive.prove import Facts

ROUNDING = 1e-12
_MOST_CORRECTIONS = 12


@immutable
class Rows:
    """matrix @ x <= limits, or == where `equal`. Each row comes from one member of one of a list of constraints."""

    matrix: sp.csr_array
    limits: Numbers
    equal: Numbers
    sources: Numbers
    members: Numbers

    def where(self, wanted: Numbers) -> Rows:
        return Rows(*(own[np.flatnonzero(wanted)] for own in vars(self).values()))

    def excess(self, x: Numbers) -> Numbers:
        """Beyond what rounding explains."""
        residual = self.matrix @ x - self.limits
        noise = ROUNDING * (abs(self.matrix) @ np.abs(x) + np.abs(self.limits))
        beyond: Numbers = np.where(self.equal, np.abs(residual), residual) - noise
        return beyond


class Polyhedron:
    """What some constraints in normal form, and the variables' declarations, say of a space."""

    def __init__(self, constraints: Sequence[Constraint], space: Space) -> None:
        self.constraints = [*constraints, *(own for variable in space.variables for own in declared_domain(variable))]
        found = [_rows(constraint, source, space) for source, constraint in enumerate(self.constraints)]
        self.curved = [source for source, own in enumerate(found) if own is None]
        rows = _joined([part for own in found for part in own or ()], space.size)
        counts = np.diff(rows.matrix.indptr)
        self.bounds, self.rows = rows.where(counts == 1), rows.where(counts > 1)
        self.lower, self.upper = np.full(space.size, -np.inf), np.full(space.size, np.inf)
        columns, slopes = self.bounds.matrix.indices, self.bounds.matrix.data
        values = self.bounds.limits / slopes + 0.0
        for ends, tightest, side in ((self.lower, np.maximum, slopes < 0), (self.upper, np.minimum, slopes > 0)):
            tightest.at(ends, columns[side | self.bounds.equal], values[side | self.bounds.equal])
        if np.any(self.lower > self.upper) or np.any(rows.where(counts == 0).excess(np.zeros(space.size)) > 0):
            raise infeasible()

    def corrected(self, point: Numbers, least: float = 1e-9, most_work: float = math.inf) -> tuple[Numbers, float]:
        """Moved towards the equations and the rows that it breaks; and the passes over the rows that this took.

        Each entry moves in proportion to its room, of which it has that `least` share, so most stay within bounds.
        """
        wanted, passes = self.rows.equal, 0.0
        for _ in range(_MOST_CORRECTIONS):
            if not (broken := self.rows.excess(point) > 0).any():
                break
            rows, size = self.rows.where(wanted := wanted | broken), np.abs(point).max() or 1.0
            if np.sum(np.bincount(rows.matrix.indices) ** 2.0) > most_work:
                break
            room = np.minimum(np.minimum(point - self.lower, self.upper - point), size) + least * size
            weighted = rows.matrix @ sp.diags_array(room)
            system = weighted @ rows.matrix.T
            # The rows may depend on each other. The step makes up for the shift, so that it can reach a bound.
            system = system + sp.diags_array(ROUNDING * system.diagonal() + (system.diagonal() == 0))
            step = (1 + 2 * ROUNDING) * weighted.T @ solved(system, rows.limits - rows.matrix @ point)
            point, passes = (
                np.clip(point + step, self.lower, self.upper),
                passes + rows.matrix.nnz / self.rows.matrix.nnz,
            )
        return point, passes

    def nearby(self, point: Numbers) -> Numbers | None:
        """One of its points, if one is found. Entries stay at their bounds where that will do."""
        moved = (self.corrected(np.clip(point, self.lower, self.upper), least)[0] for least in (0, 1e-9))
        return next((own for own in moved if np.all(self.rows.excess(own) <= 0)), None)

    def fix(self, columns: Numbers, values: Numbers) -> None:
        self.lower[columns] = self.upper[columns] = values + 0.0


def is_bound(constraint: Constraint) -> bool:
    """Whether it is linear in one entry at a time."""
    return constraint.entrywise and in_one_entry(constraint.excess)


def _joined(parts: Sequence[Rows], width: int) -> Rows:
    none = np.zeros(0, int)
    empty = Rows(sp.csr_array((0, width)), np.zeros(0), np.zeros(0, bool), none, none)
    matrices, *arrays = zip(*(vars(own).values() for own in (empty, *parts)), strict=True)
    matrix = sp.csr_array(sp.vstack(matrices))
    matrix.eliminate_zeros()
    return Rows(matrix, *map(np.concatenate, arrays))


def _rows(constraint: Constraint, source: int, space: Space) -> list[Rows] | None:
    domain, excess, instance = constraint.domain, constraint.excess, space.instance
    if not constraint.entrywise:
        return None

    def rows(matrix: sp.csr_array, offset: Numbers, members: Numbers) -> Rows:
        equal = np.full(len(members), constraint.is_equation)
        return Rows(sp.csr_array(matrix), -offset, equal, np.full(len(members), source), members)

    if is_affine(excess):
        whole = space.affine(Family(domain, excess))
        return [rows(whole.matrix, whole.offset, np.arange(len(whole.offset)))]
    calls, rest = occurrences(excess, Facts())
    own = calls[0] if len(calls) == 1 else None
    signs = function_of(own.call).signs if own else ()
    if own is None or not signs or own.domain != Domain() or own.weight.unknown or rest.unknown:
        return None
    arguments = [argument.open() for argument in own.call.arguments]
    if not all(is_affine(body) for _, body in arguments):
        return None
    weights, constants = (evaluate(Family(domain, part), instance) for part in (own.weight, rest))
    found = []
    for axes, body in arguments:
        inner, members = space.affine(Family(domain * axes, body)), owners(domain, axes, instance)
        for sign in signs:
            scales = sign * weights[members]
            found.append(rows(scaled_rows(inner.matrix, scales), scales * inner.offset + constants[members], members))
    return found
