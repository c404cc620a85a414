"""The smooth terms of a block problem that are not quadratic, as a function of their arguments."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dualderive.analysis.occurrences import Occurrence
from dualderive.expr import Call, Domain, Family, total
from dualderive.functions import function_of
from dualderive.functions.power import ScalarPower
from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.firstorder.affine import Affine, Space
from dualderive.numeric.firstorder.terms import Bounds, Ledger, Pull, Ranges, Terms
from dualderive.numeric.firstorder.trees import Builder
from dualderive.prove import Facts


def kink_in(call: Call) -> Call | None:
    """The first call, this one or one inside it, that may have no gradient."""
    if call.scale is not None or function_of(call).gradient(call) is None:
        return call
    first = call.arguments[0].open()[1].atom
    if isinstance(call.head, ScalarPower) and isinstance(first, Call) and function_of(first).has_one_kink:
        call = first  # a convex power is flat where its base has the kink
    bodies = (argument.open()[1] for argument in call.arguments)
    inner = (atom for body in bodies for term in body.terms for atom in term.open().factors)
    return next(filter(None, (kink_in(atom) for atom in inner if isinstance(atom, Call) and atom.unknown)), None)


@dataclass(slots=True)
class _Argument:
    places: Numbers

    def take(self, rows: Numbers) -> Terms:
        return _Argument(self.places[rows])

    def at(self, x: Numbers) -> tuple[Numbers, Pull]:
        return x[self.places], lambda weights, ledger: np.add.at(ledger.gradients[0], self.places, weights[0])

    def bounds(self, ranges: Ranges) -> Bounds:
        endless = np.full(len(self.places), np.inf)
        return Bounds(-endless, endless, np.ones(len(self.places)))


class Smooth(Builder):
    """A function of v, which is the `arguments` end to end. It is half the squared length of the first few."""

    def __init__(self, squares: Sequence[Affine], others: Sequence[Occurrence], space: Space, facts: Facts) -> None:
        super().__init__(space, facts)
        self.arguments, self._squared = list(squares), sum(len(own.offset) for own in squares)
        self._terms = self.family(Family(Domain(), total(own.expr for own in others)))

    def _leaf(self, affine: Affine) -> Terms:
        start = sum(len(own.offset) for own in self.arguments)
        self.arguments.append(affine)
        return _Argument(start + np.arange(len(affine.offset)))

    def at(self, v: Numbers) -> tuple[float, Numbers]:
        """Its value and its gradient."""
        ledger, squared = Ledger(np.zeros((1, len(v))), np.zeros(0)), v[: self._squared]
        values, pull = self._terms.at(v)
        pull(np.ones((1, 1)), ledger)
        ledger.gradients[0, : self._squared] = squared
        return float(values[0] + squared @ squared / 2), ledger.gradients[0]
