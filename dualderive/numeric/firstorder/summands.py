"""Reads a convex objective as a quadratic, entropies and absolute values of single entries, and other smooth terms."""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp

from dualderive.analysis.occurrences import Occurrence, in_one_entry, is_affine, occurrences
from dualderive.expr import Domain, Expr, Family, unknowns
from dualderive.functions import function_of
from dualderive.functions.power import SQUARE
from dualderive.functions.quadratic import QUAD_FORM
from dualderive.numeric.evaluate import Numbers, evaluate
from dualderive.numeric.firstorder.affine import Affine, Space, owners
from dualderive.numeric.firstorder.matrices import scaled_rows, square_root
from dualderive.numeric.firstorder.polyhedron import Polyhedron
from dualderive.numeric.firstorder.refusal import Unsuited, function_name, names
from dualderive.numeric.firstorder.smooth import kink_in
from dualderive.numeric.runtime.arrays import dense
from dualderive.prove import Facts


class AwkwardEntropy(Exception):
    """An entropy gives its block no best response in closed form."""


class Summands:
    """costs @ x + ‖matrix @ x + offset‖²/2 over `squares`, and for each entry of x the weights of its own terms."""

    def __init__(
        self, objective: Expr, facts: Facts, space: Space, sides: Polyhedron, in_simplex: Numbers, entropies: bool
    ) -> None:
        """Without `entropies`, they are smooth terms like any other."""
        self.space, self.sides, self._in_simplex = space, sides, in_simplex
        self._entropies = entropies
        self.squares: list[Affine] = []
        self.others: list[Occurrence] = []  # smooth terms of any other kind
        self.costs, self.curvature, self.kink, self.corner = np.zeros((4, space.size))
        self.entropy = np.zeros((2, space.size))  # of s log s, for s the distance to the lower and to the upper bound
        calls, linear = occurrences(objective, facts)
        self.costs += dense(space.affine(Family(Domain(), linear)).matrix)[0]
        for own in calls:
            self._add(own.by_entries())

    def _add(self, own: Occurrence) -> None:
        call, instance = own.call, self.space.instance
        axes, body = call.arguments[0].open()
        function = function_of(call)
        relative_to = function.entropy_reference(call) if self._entropies else None
        known = (
            function in (SQUARE, QUAD_FORM) or function.has_one_kink or relative_to is not None
        ) and call.scale is None
        if not known or not is_affine(body) or any(argument.unknown for argument in call.arguments[1:]):
            self._add_other(own)
            return
        weights = evaluate(Family(own.domain * axes, own.weight), instance)
        # By columns, since a step reads those of one block.
        argument = self.space.affine(Family(own.domain * axes, body), sp.csc_array)
        single = in_one_entry(body)
        if call.head is QUAD_FORM:
            self._add_forms(own, argument, owners(own.domain, axes, instance))
        elif call.head is SQUARE:
            self._add_squares(weights, argument, single)
        elif (selection := argument.selection()) is None or not (single or function.has_one_kink):
            self._add_other(own)
        else:
            columns, scales = selection
            if relative_to is not None:
                reference = evaluate(Family(own.domain, relative_to), instance)
                # Relative to 0, an entropy holds its argument at 0.
                held = (reference <= 0) & (scales != 0)
                self.sides.fix(columns[held], -argument.offset[held] / scales[held])
                np.add.at(self.costs, columns, -weights * scales * np.log(np.where(reference > 0, reference, 1)))
            live = (scales != 0) & (weights != 0) & (self.sides.lower < self.sides.upper)[columns]
            parts = columns[live], scales[live], weights[live], -argument.offset[live] / scales[live]
            if relative_to is not None:
                self._add_entropies(*parts)
            else:
                self._add_kinks(own, *parts)

    def _add_other(self, own: Occurrence) -> None:
        if (kink := kink_in(own.call)) is not None:
            raise Unsuited(
                f"its objective has {function_name(kink)} of {names(unknowns(kink))}, which is not known to be smooth"
            )
        self.others.append(own)

    def _add_squares(self, weights: Numbers, argument: Affine, single: bool) -> None:
        weights = np.maximum(weights, 0)
        if single and (selection := argument.selection()) is not None and not self._in_simplex[selection[0]].any():
            columns, scales = selection
            np.add.at(self.curvature, columns, 2 * weights * scales**2)
            np.add.at(self.costs, columns, 2 * weights * scales * argument.offset)
        else:
            roots = np.sqrt(2 * weights)
            self.squares.append(Affine(scaled_rows(argument.matrix, roots), roots * argument.offset))

    def _add_forms(self, own: Occurrence, argument: Affine, members: Numbers) -> None:
        instance = self.space.instance
        axes, body = own.call.arguments[1].open()
        entries = evaluate(Family(own.domain * axes, 2 * own.weight * body), instance)
        entry_members = owners(own.domain, axes, instance) if own.domain.indices else None
        for k in range(instance.count(own.domain)):
            rows = np.flatnonzero(members == k)
            matrix = entries if entry_members is None else entries[entry_members == k]
            root = square_root(matrix.reshape(len(rows), len(rows)))
            self.squares.append(Affine((argument.matrix[rows].T @ root).T, argument.offset[rows] @ root))

    def _add_kinks(self, own: Occurrence, columns: Numbers, scales: Numbers, weights: Numbers, roots: Numbers) -> None:
        # f(t) = a·t + b·|t|
        left, right = function_of(own.call).evaluate(np.array([-1.0, 1.0]))
        np.add.at(self.costs, columns, (right - left) / 2 * weights * scales)
        kinks = (right + left) / 2 * weights * np.abs(scales)
        side = (roots <= self.sides.lower[columns]) * 1 - (roots >= self.sides.upper[columns])
        np.add.at(self.costs, columns, side * kinks)
        columns, kinks, roots = columns[side == 0], kinks[side == 0], roots[side == 0]
        earlier = np.where(self.kink[columns] > 0, self.corner[columns], roots)
        self.corner[columns] = roots
        if self._in_simplex[columns].any() or np.any(self.corner[columns] != roots) or np.any(earlier != roots):
            raise Unsuited(
                f"its objective has kinks in {names(unknowns(own.call))} within a simplex, or two in one entry"
            )
        np.add.at(self.kink, columns, kinks)

    def _add_entropies(self, columns: Numbers, scales: Numbers, weights: Numbers, roots: Numbers) -> None:
        ends = np.where(scales > 0, self.sides.lower[columns], self.sides.upper[columns])
        if not np.allclose(ends, roots, rtol=1e-12, atol=0):
            raise AwkwardEntropy
        np.add.at(self.entropy, ((scales < 0).astype(int), columns), np.abs(weights * scales))
        np.add.at(self.costs, columns, np.abs(weights) * scales * np.log(np.abs(scales)))
