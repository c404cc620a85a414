"""Reads the constraints on the free variables as a region, and prices them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from dualderive.analysis import normal_form
from dualderive.analysis.occurrences import is_affine, occurrences
from dualderive.expr import Constraint, Family, unknowns
from dualderive.functions import function_of
from dualderive.functions.absolute import ABS
from dualderive.functions.power import SQUARE
from dualderive.numeric.evaluate import Numbers, evaluate
from dualderive.numeric.firstorder.affine import owners
from dualderive.numeric.firstorder.entries import entries_of
from dualderive.numeric.firstorder.matrices import row_squares
from dualderive.numeric.firstorder.partition import partition
from dualderive.numeric.firstorder.polyhedron import Polyhedron
from dualderive.numeric.firstorder.refusal import infeasible, unfit
from dualderive.numeric.firstorder.region import Region
from dualderive.numeric.firstorder.shapes import Ball, Diamond, Shape, Simplex
from dualderive.numeric.firstorder.trees import Trees
from dualderive.numeric.runtime.arrays import groups


class Feasible:
    def __init__(self, trees: Trees) -> None:
        self._trees, slacks, space = trees, trees.slacks, trees.space
        inlined = [own.map(lambda side: normal_form(slacks.inlined(side), trees.facts)) for own in slacks.others]
        self._sides = sides = Polyhedron([*inlined, *trees.domains], space)
        # Each shape, with the constraint and the member of it that it comes from.
        self._shapes = [*self._simplices(), *(own for source in sides.curved for own in self._balls(source))]
        self.region = Region(sides.lower, sides.upper, tuple(shape for shape, _, _ in self._shapes))
        named = {variable for own in slacks.others for variable in unknowns(own) if variable in slacks.defined}
        values = {variable: Family(variable.domain, slacks.inlined(variable.entry)) for variable in named}
        self._copies = {v: space.affine(own).matrix for v, own in values.items() if is_affine(own.body)}
        taken = np.zeros(space.size, bool)
        for shape, source, _ in self._shapes:
            if taken[shape.columns].any():
                raise unfit(sides.constraints[source], "shares entries with another ball or simplex")
            taken[shape.columns] = True

    def _simplices(self) -> Iterator[tuple[Shape, int, int]]:
        rows, parts = self._sides.rows, partition(self._sides, self._trees.space)
        corners = parts.corners(self._sides)
        for row, columns in enumerate(groups(parts.block + 1, len(parts.totals) + 1)[1:]):
            if len(columns):
                slopes = parts.slopes[columns]
                orientation = float(np.sign(slopes[0] * rows.matrix[row, columns[0]]))
                shape = Simplex(columns, corners[columns], slopes, parts.totals[row], parts.partial[row], orientation)
                yield shape, rows.sources[row], rows.members[row]

    def _balls(self, source: int) -> Iterator[tuple[Shape, int, int]]:
        constraint, space, sides = self._sides.constraints[source], self._trees.space, self._sides
        domain, instance = constraint.domain, space.instance
        calls, rest = occurrences(constraint.excess, self._trees.facts)
        own = calls[0].by_entries() if len(calls) == 1 and constraint.entrywise and not rest.unknown else None
        head = own and function_of(own.call)
        known = head in (SQUARE, ABS) or (own and head and head.euclidean and not own.domain.indices)
        if own is None or not known or (entries := entries_of(domain, own, space)) is None:
            raise unfit(constraint, "is not a ball, a box or a simplex")
        members = owners(domain, own.domain * own.call.arguments[0].open()[0], instance)
        limits = -evaluate(Family(domain, rest), instance)
        rates = entries.weights * np.abs(entries.scales) ** (2 if head is SQUARE else 1)
        for member, rows in enumerate(groups(members, len(limits))[: len(limits)]):
            rows, limit = rows[rates[rows] > 0], float(limits[member])
            columns, centre = entries.columns[rows], entries.centres[rows]
            apart = np.clip(centre, sides.lower[columns], sides.upper[columns]) - centre
            if limit < 0:
                raise infeasible(constraint.span)
            if not len(rows):
                continue
            if head is ABS and not apart.any():
                yield Diamond(columns, centre, rates[rows], limit), source, member
                continue
            if head is ABS or np.ptp(rates[rows]) > 0:
                raise unfit(constraint, "is not a round ball, or a 1-norm ball whose centre is within the bounds")
            rate = float(rates[rows[0]])
            radius = math.sqrt(limit / rate) if head is SQUARE else limit / rate
            if np.linalg.norm(apart) > radius:
                raise infeasible(constraint.span)
            yield Ball(columns, centre, radius, 2 * rate * radius if head is SQUARE else rate), source, member

    def add_prices(self, y: Numbers, rate: float, prices: Numbers) -> None:
        """Adds the multipliers with which the constraints would hold a point at y back, times `rate`."""
        region, bounds = self.region, self._sides.bounds
        shares: list[tuple[int, Sequence[int] | Numbers, Numbers, Numbers, Numbers]] = []
        push = y - region.projected(y)
        for shape, source, member in self._shapes:
            own = shape.columns
            _, normal, price = shape.projected(y[own], region.lower[own], region.upper[own])
            push[own] -= normal
            shares.append((source, [member], np.array([price]), own, normal))
        columns, slopes = bounds.matrix.indices, bounds.matrix.data
        ends = np.where(push > 0, region.upper, region.lower)[columns]
        holding = np.flatnonzero((bounds.limits / slopes == ends) & (bounds.equal | (slopes * push[columns] > 0)))
        holding = holding[np.unique(columns[holding], return_index=True)[1]]
        for source in np.unique(bounds.sources[holding]):
            rows = holding[bounds.sources[holding] == source]
            normal = push[columns[rows]]
            shares.append((source, bounds.members[rows], normal / slopes[rows], columns[rows], normal))
        for source, members, values, own, normal in shares:
            if source < len(self._trees.slacks.others):
                self._add(self._trees.slacks.others[source], members, rate * values, own, rate * normal, prices)

    def _add(
        self,
        constraint: Constraint,
        members: Sequence[int] | Numbers,
        values: Numbers,
        columns: Numbers,
        normal: Numbers,
        prices: Numbers,
    ) -> None:
        trees = self._trees
        if constraint in trees.prices:
            np.add.at(prices[trees.prices[constraint]], members, values)
        # A new variable that names the constraint's argument passes the normal on through its own equation.
        for variable in set(unknowns(constraint)).intersection(self._copies):
            link, copy = trees.slacks.defined[variable].links[0], self._copies[variable]
            weights = copy[:, columns] @ normal / np.maximum(row_squares(copy), 1e-300)
            prices[trees.prices[link.constraint]] -= weights[link.places] / link.slopes
