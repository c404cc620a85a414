"""Reads a problem as a smooth function, plus terms in single coordinates, over a product of blocks."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from dualderive.analysis import implicit_domains, normalise
from dualderive.analysis.curvature import is_convex
from dualderive.expr import Family, unknowns
from dualderive.immutable import immutable
from dualderive.model import Problem
from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.firstorder.affine import Space
from dualderive.numeric.firstorder.blocks import Blocks, Coupling
from dualderive.numeric.firstorder.intervals import Intervals
from dualderive.numeric.firstorder.matrices import clipped, compact, joined, stacked
from dualderive.numeric.firstorder.partition import Partition, partition
from dualderive.numeric.firstorder.polyhedron import Polyhedron, is_bound
from dualderive.numeric.firstorder.refusal import Unsuited, require_plain, unfit
from dualderive.numeric.firstorder.searching import Curved
from dualderive.numeric.firstorder.simplices import Entropic, Simplices
from dualderive.numeric.firstorder.smooth import Smooth
from dualderive.numeric.firstorder.summands import AwkwardEntropy, Summands
from dualderive.numeric.firstorder.ties import Ties
from dualderive.numeric.instance import Instance
from dualderive.prove import Facts

_INTERVAL, _SIMPLEX, _ENTROPIC = range(3)


class Product:
    """The problem in coordinates p, block after block. Its objective, minimised, is `value()` plus a constant."""

    def __init__(self, problem: Problem, instance: Instance, ties: Sequence[Family] = ()) -> None:
        require_plain(problem.variables)
        variables = dict.fromkeys([*problem.variables, *(own for tie in ties for own in unknowns(tie.body))])
        normal, self.space = normalise(problem), Space(variables, instance)
        if not is_convex(normal):
            raise Unsuited("it is not proved convex", problem.span)
        # Line searches stay inside the functions' other domains, where the objective is finite.
        self._sides = sides = Polyhedron([*normal.constraints, *filter(is_bound, implicit_domains(normal))], self.space)
        if sides.curved:
            raise unfit(sides.constraints[sides.curved[0]], "is not linear")
        parts = partition(sides, self.space)
        read = functools.partial(
            Summands, normal.sign * normal.objective, normal.facts(), self.space, sides, parts.block >= 0
        )
        try:
            summands = read(entropies=True)
            table = _coordinates(widened := _with_entropic_entries(parts, summands), summands)
            parts = widened
        except AwkwardEntropy:
            summands = read(entropies=False)
            table = _coordinates(parts, summands)
        loose = (parts.block < 0) & (summands.curvature == 0) & np.isinf(sides.upper - sides.lower)
        # A variable whose blocks' gaps would be infinite, and are only estimates.
        self.unbounded = self.space.owner(int(loose.argmax())) if loose.any() else None
        moving = np.flatnonzero(table.steps)
        self._corner = parts.corners(sides)
        shape = self.space.size, len(table.steps)
        self._lift = sp.csr_array((table.steps[moving], (table.entries[moving], moving)), shape)
        self.ties = Ties(ties, summands)
        self.coupling = self._coupling(table, summands, normal.facts())
        self.kinds = [_blocks(kind, table, parts, summands, self.coupling) for kind in np.unique(table.kinds)]
        starts = (kind.middle() if summands.others else kind.start() for kind in self.kinds)
        self.coupling.move_to(joined(starts))

    def _coupling(self, table: _Coordinates, summands: Summands, facts: Facts) -> Coupling:
        smooth = Smooth(summands.squares, summands.others, self.space, facts) if summands.others else None
        arguments = smooth.arguments if smooth else summands.squares
        matrix = stacked([own.matrix for own in arguments], self.space.size)
        origin = matrix @ self._corner + joined(own.offset for own in arguments)
        same = np.array_equal(table.entries, np.arange(self.space.size)) and np.all(table.steps == 1)
        images = compact(matrix.T if same else self._lift.T @ matrix.T)
        # An entropy in an entry's distance from its corner is one in its coordinate, plus a linear term.
        sizes = np.where(table.steps == 0, 1, np.abs(table.steps))
        costs = self._lift.T @ summands.costs + table.entropies * np.log(sizes)
        images = images if sp.issparse(images) else np.ascontiguousarray(images)
        return Curved(costs, images, origin, smooth) if smooth else Coupling(costs, images, origin)

    def value(self) -> float:
        coupling, tied = self.coupling, self.coupling.v[: self.ties.count]
        own_terms = sum(kind.own_terms(coupling.p[kind.places]) for kind in self.kinds)
        return coupling.value() - float(tied @ tied) / 2 + own_terms

    def gaps(self) -> Numbers:
        """Of each block, kind after kind."""
        scores, p = self.coupling.scores(), self.coupling.p
        return joined(kind.gaps(scores[kind.places], p[kind.places]) for kind in self.kinds)

    def variables(self, p: Numbers) -> Numbers:
        """The problem's variables. Rounding leaves none of them outside its bounds."""
        return clipped(self._corner + self._lift @ p, self._sides.lower, self._sides.upper)


def _with_entropic_entries(parts: Partition, summands: Summands) -> Partition:
    """An entry with an entropy at both its bounds is a simplex with a slack; with one, a block that has no total."""
    low, high = summands.entropy > 0
    lone = np.flatnonzero((low | high) & (parts.block < 0))
    block, slopes, both = parts.block.copy(), parts.slopes.copy(), (low & high)[lone]
    block[lone], slopes[lone] = len(parts.totals) + np.arange(len(lone)), np.where(low[lone], 1, -1)
    totals = np.where(both, (summands.sides.upper - summands.sides.lower)[lone], np.nan)
    return Partition(block, slopes, np.append(parts.totals, totals), np.append(parts.partial, both))


@immutable
class _Coordinates:
    """A column each. A coordinate moves its entry by its step; that of a simplex's slack is 0."""

    entries: Numbers
    steps: Numbers
    blocks: Numbers
    widths: Numbers
    entropies: Numbers
    kinds: Numbers


def _coordinates(parts: Partition, summands: Summands) -> _Coordinates:
    space, sides, scales = summands.space, summands.sides, np.abs(parts.slopes)
    widths = (sides.upper - sides.lower) * scales
    near, far = np.where(parts.slopes > 0, summands.entropy, summands.entropy[::-1]) / scales
    # The arrays by block have one more place, the last, for the entries that are in none.
    first = np.zeros(len(parts.totals) + 1, int)
    first[parts.block] = np.arange(space.size)
    sizes = np.bincount(parts.block % len(first), minlength=len(first))
    slack = np.flatnonzero(parts.partial & (sizes[:-1] > 0))
    entries, blocks = np.append(np.arange(space.size), first[slack]), np.append(parts.block, slack)
    widths, entropies = np.append(widths, np.full(len(slack), np.inf)), np.append(near, far[first[slack]])

    weights = np.zeros(len(first))
    np.maximum.at(weights, blocks, np.maximum(entropies, far[entries]))
    kinds = np.where(blocks < 0, _INTERVAL, np.where(weights[blocks] > 0, _ENTROPIC, _SIMPLEX))
    mixed = (summands.curvature > 0) | (summands.kink > 0) | ((far > 0) & (sizes[parts.block] > 1))
    capped = widths < np.append(parts.totals, np.nan)[blocks] * (1 - 1e-12)
    uneven = ~np.isclose(entropies, weights[blocks], rtol=1e-9, atol=0)
    if np.any((kinds == _ENTROPIC) & (mixed[entries] | capped | uneven)):
        raise AwkwardEntropy
    steps, order = np.append(1 / parts.slopes, np.zeros(len(slack))), np.lexsort((blocks, kinds))
    return _Coordinates(*(column[order] for column in (entries, steps, blocks, widths, entropies, kinds)))


def _blocks(kind: int, table: _Coordinates, parts: Partition, summands: Summands, coupling: Coupling) -> Blocks:
    places = slice(*np.searchsorted(table.kinds, [kind, kind + 1]).tolist())
    if kind == _INTERVAL:
        columns = summands.sides.lower, summands.sides.upper, summands.curvature, summands.kink, summands.corner
        return Intervals(coupling, places, *(column[table.entries[places]] for column in columns))
    blocks, starts, sizes = np.unique(table.blocks[places], return_index=True, return_counts=True)
    if kind == _SIMPLEX:
        return Simplices(coupling, places, sizes, parts.totals[blocks], table.widths[places])
    return Entropic(
        coupling, places, sizes, parts.totals[blocks], table.widths[places], table.entropies[places][starts]
    )
