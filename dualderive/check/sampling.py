"""Feasible, bounded instances of any problem, from its declarations alone."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from dualderive.analysis import implicit_domains
from dualderive.check.assumptions import Values
from dualderive.check.coverage import Coverage
from dualderive.check.entries import magnitude
from dualderive.check.optima import best
from dualderive.check.planting import Planter
from dualderive.check.programs import SOLVERS, Optimum, Program
from dualderive.check.random_data import Drawer, Style
from dualderive.errors import InputError, Unfinished
from dualderive.immutable import immutable
from dualderive.numeric.instance import Instance

_MOST_DRAWS = 40
_PATIENT_DRAWS = 12  # after these, variations of an earlier instance are tried too
_REGULAR, _FAR, _INFINITE, _UNKNOWN = range(4)


@immutable
class Sample:
    values: Values
    data: dict[str, Any]
    optimum: Optimum
    rank: int

    @property
    def regular(self) -> bool:
        """Whether it has an optimum at a point of moderate size."""
        return self.rank == _REGULAR


class Sampler:
    """It learns which orders of the sizes work, and varies instances until rarely active constraints are active."""

    def __init__(self, primal: Program, dual: Program | None = None) -> None:
        """A `dual` helps to make instances bounded."""
        self.primal, self.dual = primal, dual
        self.drawer = Drawer(primal.problem)
        self.planter = Planter(self.drawer, [program.normal for program in (primal, dual) if program])
        # Where the dual's interior is thin, asking for a point in it spoils the primal's.
        self._planters = [self.planter, Planter(self.drawer, [primal.normal])]
        self.coverage = Coverage(primal.normal)
        self._orders: list[list[int]] = []
        self._patience = _MOST_DRAWS
        self._earlier: Values | None = None  # of the last instance that had an optimum
        self._farthest = 200 * max(self.drawer.scales)
        # With a logarithm, finding that an instance is unbounded takes the solvers very long. A box shows it at once.
        self._needs_planting = self._slow_to_refute = any(implicit_domains(primal.normal))
        self._unrounded = False
        self._has_interior: bool | None = None

    def afresh(self) -> Sampler:
        """One that has learnt nothing, and shares the problems that this one has lowered."""
        other = Sampler(self.primal, self.dual)
        other._planters = self._planters.copy()
        return other

    def sample(self, rng: np.random.Generator, style: Style) -> Sample:
        """An instance that has an optimum; failing that, an infeasible or unbounded one."""
        found: list[Sample] = []
        for own in self._candidates(rng, style):
            found.append(own)
            if own.regular:
                self._earlier = own.values
                self._orders.append(np.argsort(np.argsort([own.values[s][0] for s in self.drawer.sizes])).tolist())
                return self._enlivened(own, rng, style) if own.optimum.method in SOLVERS else own
        if not found:
            raise Unfinished("no random data met the declarations and assumptions", hint="give an instance with --data")
        if not self._orders:
            self._patience = 3
        return min(found, key=lambda own: own.rank)

    def _enlivened(self, sample: Sample, rng: np.random.Generator, style: Style) -> Sample:
        for _ in range(style.variations):
            if not self.coverage.asks_for_more(sample.optimum, patience=style.variations**2 // 2 + 2):
                break
            values = self.drawer.varied(sample.values, rng, style)
            other = self.solved(values, rng) if values else None
            if other and other.regular and self.coverage.worth(other.optimum) >= self.coverage.worth(sample.optimum):
                sample = other
        self.coverage.record(sample.optimum)
        return sample

    def unplanted(self, rng: np.random.Generator, style: Style) -> Sample | None:
        """An instance as it is drawn, which may well be infeasible or unbounded."""
        values = self._drawn(rng, style, None)
        return None if values is None else self.solved(values, rng)

    def planted(self, values: Values, rng: np.random.Generator, style: Style) -> Values:
        """One attempt at giving the values an optimum, if earlier draws needed that."""
        planted = values
        with contextlib.suppress(InputError):
            for planted, interior in (
                self._planters[0].planted(values, rng, style, False) if self._needs_planting else ()
            ):
                if interior:
                    return planted
        return planted

    def solved(self, values: Values, rng: np.random.Generator) -> Sample | None:
        data = self.drawer.data(values)
        try:
            Instance(self.primal.problem, data)
            # The dual is convex, so it is the cheaper one to rule out.
            bound = best(self.dual, data, rng) if self.dual and not self.primal.convex else None
            if bound and self._patience == _MOST_DRAWS and (not bound.finite or magnitude(bound.point) > 1e3):
                return Sample(values, data, Optimum("unknown"), _UNKNOWN)
            radius = 2 * self._farthest if self._slow_to_refute and self.primal.convex else None
            optimum = best(self.primal, data, rng, radius, bound.value if bound else None)
        except InputError:
            return None
        rank = self._rank(optimum)
        return Sample(values, data, Optimum("unknown") if radius and rank != _REGULAR else optimum, rank)

    def _rank(self, optimum: Optimum) -> int:
        if optimum.value is None or math.isinf(optimum.value):
            return _UNKNOWN if optimum.value is None else _INFINITE
        prices = max((float(np.max(np.abs(p), initial=0)) for p in optimum.prices if p is not None), default=0)
        return _FAR if max(magnitude(optimum.point), prices / 100) > self._farthest else _REGULAR

    def _drawn(self, rng: np.random.Generator, style: Style, order: list[int] | None) -> Values | None:
        found = None
        for _ in range(5):
            with contextlib.suppress(InputError):
                found = self.drawer.draw(rng, style, order) or found
                if found and (order is not None or not self.planter.overdetermined(found)):
                    break
            order = None
        return found

    def _candidates(self, rng: np.random.Generator, style: Style) -> Iterator[Sample]:
        """Draws as they are, until one is no good; from then on planted."""
        met = self._earlier is not None
        for draw in range(self._patience):
            if draw == _PATIENT_DRAWS and not met:  # the assumptions may contradict each other
                return
            known = self._orders and (draw or rng.random() < 0.5) and draw % 4 != 3
            wider = replace(style, spread=max(style.spread, min(draw, 8)))
            values = self._drawn(rng, wider, self._orders[rng.integers(len(self._orders))] if known else None)
            if values is None:
                continue
            met = True
            if self._earlier and draw >= _PATIENT_DRAWS and (near := self.drawer.varied(self._earlier, rng, style)):
                yield from filter(None, [self.solved(near, rng)])
            if not self._needs_planting or draw == self._patience - 1:
                yield from filter(None, [self.solved(values, rng)])
                self._needs_planting = True
            planter = self._planters[draw > 2 and draw % 2 == 1]
            # Rounding can break equations that depend on each other, whatever the draw.
            unrounded = self._unrounded or (not self._earlier and draw >= _PATIENT_DRAWS and draw % 4 == 0)
            with contextlib.suppress(InputError):
                for planted, interior in planter.planted(values, rng, style, unrounded):
                    # Some problems have no interior, whatever the data.
                    anyway = self._has_interior is False or (draw > 2 and draw % (9 if self._has_interior else 2) == 0)
                    if (interior or (anyway and not unrounded)) and (own := self.solved(planted, rng)):
                        if own.regular:
                            self._has_interior = interior or bool(self._has_interior)
                            self._unrounded = unrounded
                            self._planters.sort(key=lambda other: other is not planter)
                        yield own
