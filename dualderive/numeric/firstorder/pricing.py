"""From multipliers to a feasible point of the derived dual, and the dual's value there."""

from __future__ import annotations

import math

import numpy as np

from dualderive.analysis import normalise
from dualderive.analysis.occurrences import is_affine
from dualderive.expr import Call, Family, Symbol, unknowns
from dualderive.expr.linear import atoms
from dualderive.model import Derivation
from dualderive.model.rewrite import carried_back
from dualderive.numeric.evaluate import Numbers, Point, evaluate, value_of
from dualderive.numeric.firstorder.affine import Space
from dualderive.numeric.firstorder.matrices import row_squares
from dualderive.numeric.firstorder.polyhedron import ROUNDING, Polyhedron
from dualderive.numeric.firstorder.refusal import Unsuited, require_plain
from dualderive.numeric.firstorder.run import EDGE
from dualderive.numeric.firstorder.trees import Trees
from dualderive.numeric.violation import violation

_MOST_WORK = 3e7  # multiplications for one correction, where shrinking would do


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
                self._signs[trees.multipliers.spans[own.symbol]] = own.orientation
        self._formulas = {variable: _in_iterates(variable, derivation, trees) for variable in self.space.variables}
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

    def point(self, prices: Numbers, x: Numbers) -> Numbers | None:
        """A feasible point near these multipliers, which have the standard signs, if one is found."""
        known: Point = self._trees.multipliers.point(self._signs * prices) | self._trees.space.point(x)
        read = {variable: evaluate(formula, self._instance, known) for variable, formula in self._formulas.items()}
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
        # Moving on to the rows costs the bound less than shrinking does.
        most_work = math.inf if self.anchor is None else _MOST_WORK
        point, read = sides.corrected(np.clip(point, sides.lower, sides.upper), most_work=most_work)
        self.rows_read += read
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


def _in_iterates(variable: Symbol, derivation: Derivation, trees: Trees) -> Family:
    """A variable of the dual, in the multipliers and the primal's variables."""
    assert derivation.dual is not None
    own, known = Family(variable.domain, variable.entry), {*trees.multipliers.variables, *trees.space.variables}
    formula = carried_back(own, derivation.simplifications, derivation.dual.facts())
    if formula is not None and set(unknowns(formula)) <= known:
        return Family(variable.domain, formula)
    # Where a quadratic may be singular, the dual has a copy of the primal's variable.
    for source, value in derivation.optimality.recovery.items():
        alike = len(source.domain.indices) == len(variable.domain.indices)
        if source in known and alike and value == own.at([index.expr for index in source.domain.indices]):
            return Family(source.domain, source.entry)
    raise Unsuited(f"the dual's variable {variable.name} cannot be read off the iterates")
