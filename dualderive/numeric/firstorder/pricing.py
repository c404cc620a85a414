"""From multipliers to a feasible point of the derived dual, and the dual's value there."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from dualderive.analysis import normalise
from dualderive.analysis.occurrences import is_affine
from dualderive.expr import Call, Expr, Family, Symbol
from dualderive.expr.linear import atoms, inline
from dualderive.model import Derivation
from dualderive.model.signs import orientation
from dualderive.numeric.evaluate import Numbers, Point, evaluate, value_of
from dualderive.numeric.firstorder.affine import Space, row_squares
from dualderive.numeric.firstorder.polyhedron import ROUNDING, Polyhedron, Rows
from dualderive.numeric.firstorder.refusal import Unsuited, require_plain, unknowns
from dualderive.numeric.firstorder.run import EDGE
from dualderive.numeric.firstorder.trees import Trees
from dualderive.numeric.violation import violation

_MOST_CORRECTIONS = 12
_MOST_WORK = 3e7  # multiplications for one correction, where shrinking would do


class _Reading(NamedTuple):
    """A dual variable is the sum of (source - origin) · factors over its readings."""

    source: Symbol
    origin: Numbers
    factors: Numbers


class Dual:
    """Its value is that of the minimised problem's dual. Only a point that passes every constraint has one."""

    def __init__(self, derivation: Derivation, trees: Trees) -> None:
        if derivation.dual is None:
            raise Unsuited("it has no dual in closed form to prove a bound with")
        require_plain(derivation.dual.variables)
        self._dual, self._sign, self._instance = derivation.dual, derivation.primal.sign, trees.instance
        self._trees, self.space = trees, Space(self._dual.variables, trees.instance)
        try:
            self._sides = Polyhedron(normalise(self._dual).constraints, self.space)
        except Unsuited:
            raise Unsuited("with this data no point meets its dual's constraints, so it has no optimum") from None
        self._signs = np.ones(trees.multipliers.size)
        for own in derivation.multipliers:
            if own.position is not None:
                stated = derivation.primal.constraints[own.position]
                self._signs[trees.multipliers.spans[own.symbol]] = orientation(
                    stated, self._sign, derivation.convention
                )
        known = (*trees.multipliers.variables, *trees.space.variables)
        formulas = {**derivation.multiplier_values, **derivation.optimality.recovery}
        sources = {symbol: formulas[symbol] for symbol in known if symbol in formulas}
        self._readings = {variable: self._read(variable, sources) for variable in self.space.variables}
        self.rows_read = 0.0  # by corrections, in passes
        # A feasible point that an infeasible one can be drawn towards.
        self.anchor: Numbers | None = None
        self.anchor = self._feasible(self._quietest())

    def _quietest(self) -> Numbers:
        """0, but for the entry of each equation that the other constraints feel least: in a simplex, the true label."""
        sides, point = self._sides, np.zeros(self.space.size)
        equations = sides.rows.where(sides.rows.equal & (sides.rows.limits != 0))
        if not len(equations.limits):
            return point
        matrices = [sides.rows.where(~sides.rows.equal).matrix]
        for constraint in (sides.constraints[source] for source in sides.curved):
            for atom, around in atoms(constraint.excess, constraint.domain):
                for axes, body in (own.open() for own in atom.arguments) if isinstance(atom, Call) else ():
                    if body.unknown and is_affine(body):
                        matrices.append(self.space.affine(Family(around * axes, body)).matrix)
        loudness, entries = sum(row_squares(matrix.T) for matrix in matrices), equations.matrix.tocoo()
        first = np.lexsort((np.take(loudness, entries.col), entries.row))[equations.matrix.indptr[:-1]]
        point[entries.col[first]] = equations.limits / entries.data[first]
        return point

    def _read(self, variable: Symbol, sources: dict[Symbol, Expr]) -> list[_Reading]:
        """Inverts a formula that is affine in it, entry by entry; or else those of its positive and negative parts."""
        halves = {}
        for source, origin, up, down in self._responses(variable, sources):
            for side, slopes in ((1, up), (-1, down)):
                reading = _Reading(source, origin, np.divide(side, slopes, out=0 * slopes, where=slopes != 0))
                if np.allclose(up, -down, rtol=1e-9, atol=0):
                    return [reading]
                if not (down if side > 0 else up).any():
                    halves[side] = reading
        if len(halves) < 2:
            raise Unsuited(f"the dual's variable {variable.name} cannot be read off the iterates")
        return list(halves.values())

    def _responses(
        self, variable: Symbol, sources: dict[Symbol, Expr]
    ) -> Iterator[tuple[Symbol, Numbers, Numbers, Numbers]]:
        """Each formula in this variable alone whose entries follow its own: at 0, and its changes at 1 and -1."""
        count = self._instance.count(variable.domain)
        ramp = np.linspace(1, 2, count + 1)[1:]
        for source, formula in sources.items():
            alike = len(source.domain.indices) == len(variable.domain.indices)
            if alike and unknowns(inline(formula)) == {variable} and self._instance.count(source.domain) == count:
                family = Family(source.domain, formula)
                origin, *others = (
                    evaluate(family, self._instance, {variable: np.zeros(count) + v}) for v in (0, 1, -1, ramp)
                )
                up, down, along = (own - origin for own in others)
                if np.allclose(along, ramp * up, rtol=1e-6, atol=0):
                    yield source, origin, up, down

    def point(self, prices: Numbers, x: Numbers) -> Numbers | None:
        """A feasible point near these multipliers, which have the standard signs, if one is found."""
        known: Point = self._trees.multipliers.point(self._signs * prices) | self._trees.space.point(x)
        read = {v: sum((known[r.source] - r.origin) * r.factors for r in own) for v, own in self._readings.items()}
        return self._feasible(self.space.vector(read))

    def value(self, point: Numbers | None) -> float:
        if point is None:
            return -math.inf
        value = self._sign * value_of(self._dual.objective, self._instance, self.space.point(point), EDGE)
        return value if math.isfinite(value) else -math.inf

    def _feasible(self, point: Numbers) -> Numbers | None:
        sides = self._sides
        if not np.isfinite(point).all():
            return None
        point = np.clip(point, sides.lower, sides.upper)
        point = self._on_rows(point)
        excess = self._excess(point)
        if np.any(excess > 0) and self.anchor is not None:
            # Each constraint is convex, so it is met no later than its chord says.
            room = -np.minimum(self._excess(self.anchor), 0)[excess > 0]
            share = np.min(room / (room + excess[excess > 0])) * (1 - 100 * ROUNDING)
            point = np.clip(self.anchor + share * (point - self.anchor), sides.lower, sides.upper)
            excess = self._excess(point)
        return point if np.all(excess <= 0) else None

    def _excess(self, point: Numbers) -> Numbers:
        sides, named = self._sides, self.space.point(point)
        curved = (violation(sides.constraints[source], self._instance, named) for source in sides.curved)
        return np.concatenate([sides.rows.excess(point), *curved])

    def _on_rows(self, point: Numbers) -> Numbers:
        """Moved on to the equations and the rows that it breaks, which costs the bound less than shrinking does.

        Each entry moves in proportion to its room, so that most stay within their bounds.
        """
        sides, wanted = self._sides, self._sides.rows.equal
        for _ in range(_MOST_CORRECTIONS):
            broken = sides.rows.excess(point) > 0
            if not broken.any():
                break
            rows = sides.rows.where(wanted := wanted | broken)
            if self.anchor is not None and np.sum(np.bincount(rows.matrix.indices) ** 2.0) > _MOST_WORK:
                break
            size = np.abs(point).max() or 1.0
            room = np.minimum(np.minimum(point - sides.lower, sides.upper - point), size) + 1e-9 * size
            point = np.clip(point + _correction(rows, point, room), sides.lower, sides.upper)
            self.rows_read += rows.matrix.nnz / sides.rows.matrix.nnz
        return point


def _correction(rows: Rows, point: Numbers, room: Numbers) -> Numbers:
    from scipy.sparse.linalg import splu

    weighted = rows.matrix @ sp.diags_array(room)
    system, residual = weighted @ rows.matrix.T, rows.limits - rows.matrix @ point
    # The rows may depend on each other.
    system = system + sp.diags_array(ROUNDING * system.diagonal() + 1e-300)
    step: Numbers = weighted.T @ splu(system.tocsc()).solve(residual)
    return step
