"""Feasible, bounded instances of any problem, from its declarations alone."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from dualderive.analysis import implicit_domains
from dualderive.check.assumptions import Values
from dualderive.check.drawing import Drawer, Style
from dualderive.check.entries import magnitude
from dualderive.check.optima import best
from dualderive.check.planting import Planter
from dualderive.check.programs import Optimum, Program
from dualderive.errors import InputError, Unfinished
from dualderive.model import Problem
from dualderive.numeric.instance import Instance

_MOST_DRAWS = 40
_LIVELY, _QUIET, _FAR, _INFINITE, _UNKNOWN = range(5)


@dataclass(frozen=True)
class Sample:
    data: dict[str, Any]
    optimum: Optimum
    rank: int

    @property
    def regular(self) -> bool:
        """Whether it has an optimum at a point of moderate size."""
        return self.rank <= _QUIET


def sample(
    problem: Problem,
    rng: np.random.Generator,
    *,
    dual: Problem | None = None,
    style: Style = Style(),  # noqa: B008
) -> dict[str, Any]:
    """The data of one instance that has an optimum; failing that, of an infeasible or unbounded one.

    A `dual` helps to make it bounded. For many instances, one `Sampler` is quicker.
    """
    return Sampler(Program(problem), Program(dual) if dual else None).sample(rng, style).data


class Sampler:
    """It learns which orders of the sizes work, and prefers instances in which new constraints are active."""

    def __init__(self, primal: Program, dual: Program | None = None) -> None:
        self.primal, self.dual = primal, dual
        self.drawer = Drawer(primal.problem)
        self.planter = Planter(self.drawer, [program.normal for program in (primal, dual) if program])
        self._orders: list[list[int]] = []
        self._active: set[int] = set()
        self._patience = _MOST_DRAWS if self.drawer.symbols else 1
        # With a logarithm, finding that an instance is unbounded takes the solvers far longer than planting does.
        self._needs_planting = bool(self.drawer.symbols) and any(implicit_domains(primal.normal))
        self._has_interior: bool | None = None

    def sample(self, rng: np.random.Generator, style: Style = Style()) -> Sample:  # noqa: B008
        found: list[tuple[Sample, Values]] = []
        for values in self._candidates(rng, style, found):
            if (own := self.solved(values, rng)) is not None:
                found.append((own, values))
                if own.rank == _LIVELY or sum(other.regular for other, _ in found) > 2:
                    break
        if not found:
            raise Unfinished("no random data met the declarations and assumptions", hint="give an instance with --data")
        chosen, values = min(found, key=lambda pair: pair[0].rank)
        if chosen.regular:
            self._orders.append(np.argsort(np.argsort([values[s][0] for s in self.drawer.sizes])).tolist())
            # A constraint that stayed idle through a second try may never be active.
            everything = set(range(len(chosen.optimum.prices)))
            self._active |= _active(chosen.optimum) if chosen.rank == _LIVELY else everything
        elif not self._orders:
            self._patience = min(self._patience, 3)
        return chosen

    def unplanted(self, rng: np.random.Generator, style: Style) -> Sample | None:
        """An instance as it is drawn, which may well be infeasible or unbounded."""
        values = self._drawn(rng, style, None)
        return None if values is None else self.solved(values, rng)

    def solved(self, values: Values, rng: np.random.Generator) -> Sample | None:
        data = self.drawer.data(values)
        try:
            Instance(self.primal.problem, data)
            # The dual is convex, so it is the cheaper one to rule out.
            bound = best(self.dual, data, rng) if self.dual and not self.primal.convex else None
            if bound and self._patience == _MOST_DRAWS and (not bound.finite or magnitude(bound.point) > 1e3):
                return Sample(data, Optimum("unknown"), _UNKNOWN)
            optimum = best(self.primal, data, rng, bound=bound.value if bound else None)
        except InputError:
            return None
        return Sample(data, optimum, self._rank(optimum))

    def _rank(self, optimum: Optimum) -> int:
        if optimum.value is None or math.isinf(optimum.value):
            return _UNKNOWN if optimum.value is None else _INFINITE
        prices = max((float(np.max(np.abs(p), initial=0)) for p in optimum.prices if p is not None), default=0)
        if max(magnitude(optimum.point), prices / 100) > 200:
            return _FAR
        idle = {position for position, price in enumerate(optimum.prices) if price is not None} - self._active
        dull = abs(optimum.value) < 1e-6 or magnitude(optimum.point) < 1e-5
        return _QUIET if dull or (idle and idle.isdisjoint(_active(optimum))) else _LIVELY

    def _drawn(self, rng: np.random.Generator, style: Style, order: list[int] | None) -> Values | None:
        found = None
        for _ in range(5):
            with contextlib.suppress(InputError):
                found = self.drawer.draw(rng, style, order) or found
                if not self.drawer.symbols:
                    return {}
                if found and (order is not None or not self.planter.overdetermined(found)):
                    break
            order = None
        return found

    def _candidates(
        self, rng: np.random.Generator, style: Style, found: list[tuple[Sample, Values]]
    ) -> Iterator[Values]:
        """Draws as they are, until one is no good; from then on planted. The caller adds to `found` as it solves."""
        for draw in range(self._patience):
            known = self._orders and (draw or rng.random() < 0.5) and draw % 4 != 3
            values = self._drawn(rng, style, self._orders[rng.integers(len(self._orders))] if known else None)
            if values is None:
                continue
            before = len(found)
            if not self._needs_planting:
                yield values
                if (found[before:] and found[-1][0].regular) or not self.drawer.symbols:
                    continue
                self._needs_planting = True
            with contextlib.suppress(InputError):
                for planted, interior in self.planter.planted(values, rng, style):
                    # Some problems have no interior, whatever the data.
                    if (
                        interior
                        or self._has_interior is False
                        or (draw > 2 and draw % (9 if self._has_interior else 2) == 0)
                    ):
                        yield planted
                    if found[before:] and found[-1][0].regular:
                        self._has_interior = interior or bool(self._has_interior)
                        break


def _active(optimum: Optimum) -> set[int]:
    return {k for k, price in enumerate(optimum.prices) if price is not None and np.any(np.abs(price) > 1e-4)}
