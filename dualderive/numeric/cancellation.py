"""Finds the numbers of a model that are mere rounding error, such as sum(p) - 1 for probabilities p.

A small number that was given is as good as any other. One that is left when larger terms cancel must not be, or it
would turn a constraint that always holds into one that never does.

The opposite happens in p + M(1 - y), where adding a big M rounds p away, although y = 1 takes M off again.
"""

from __future__ import annotations

import functools
from collections.abc import Collection, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from dualderive.expr import Call, Domain, Entry, Expr, Family, Symbol, Term, total
from dualderive.expr.linear import atoms
from dualderive.functions import function_of
from dualderive.model import Problem
from dualderive.numeric.evaluate import Numbers, evaluate
from dualderive.numeric.instance import Instance
from dualderive.numeric.parts import term_sizes

if TYPE_CHECKING:
    from dualderive.numeric.built import Model
    from dualderive.numeric.canonical import Canonical

_OBJECTIVE = -1
_OF_A_SUM = 1e-14
_OF_AN_INVERSE = 1e-12


class Cancellation:
    """`variables` are those of the problem's that a model can tell the values of."""

    def __init__(self, problem: Problem, variables: Collection[Symbol]) -> None:
        self._variables = variables
        # By the constraint's position: the parts that may cancel.
        self._constants: dict[int, tuple[Family, Family]] = {}
        self._beside_whole: dict[int, Family] = {}
        self._coefficients: dict[int, Family] = {}
        self._note_coefficients(_OBJECTIVE, Domain(), [problem.objective])
        for position, own in enumerate(problem.constraints):
            if not own.entrywise or not own.excess.real:
                continue
            self._note_coefficients(position, own.domain, [own.left, own.right])
            left, right = (side.where(lambda term: not term.unknown) for side in (own.left, own.right))
            if len(terms := [*left.terms, *right.terms]) > 1 or any(term.bound for term in terms):
                sizes = term_sizes(left) + term_sizes(right)
                self._constants[position] = Family(own.domain, left - right), Family(own.domain, sizes)
            if left != right and any(symbol.role == "variable" and symbol.integral for symbol in own.excess.symbols):
                self._beside_whole[position] = Family(own.domain, left - right)

    def _note_coefficients(self, position: int, domain: Domain, sides: Sequence[Expr]) -> None:
        """Unless each is one product of numbers."""
        parts = [side.where(self._is_linear) for side in sides]
        factors = ((atom, own) for part in parts for own in part.products() for atom in own.factors)
        entries = [(atom, own) for atom, own in factors if isinstance(atom, Entry) and atom.unknown]
        # Two entries at different fixed places never meet.
        meeting = [atom if all(k.number is not None for k in atom.place) else atom.symbol for atom, _ in entries]
        if len(set(meeting)) < len(meeting) or any(not atom.free.issuperset(own.indices) for atom, own in entries):
            self._coefficients[position] = Family(domain, total(map(term_sizes, parts)))

    def _is_linear(self, term: Term) -> bool:
        unknowns = [atom for atom in term.factors if atom.unknown]
        return (
            bool(unknowns)
            and not term.complex
            and all(isinstance(own, Entry) and own.symbol in self._variables for own in unknowns)
        )

    def mend(self, canonical: Canonical, model: Model, instance: Instance) -> None:
        @functools.cache
        def places() -> dict[int, Numbers]:
            # The number of each row, passed off as its multiplier, tells where a constraint's rows are.
            canonical.store(None, np.arange(1.0, 1 + canonical.height))
            rows = {position: np.abs(own).astype(int) - 1 for position, own in model.prices().items()}
            return rows | {_OBJECTIVE: np.array([canonical.height])}

        for position, families in self._constants.items():
            values, sizes = (evaluate(own, instance) for own in families)
            levels = _noise_share(families[0]) * sizes
            exact = (values != 0) & (values == np.rint(values))  # as in (1e15 + 1) - 1e15
            if (close := (np.abs(values) < levels) & ~exact & np.isfinite(sizes)).any() and position in places():
                canonical.drop_constants(places()[position], np.where(close, levels, 0))
        for position, family in self._beside_whole.items():
            if position in places():
                canonical.recover(places()[position], _summands(family, instance))
        for position, family in self._coefficients.items():
            ones = {symbol: np.ones(instance.count(symbol.domain)) for symbol in self._variables}
            levels = _noise_share(family) * evaluate(family, instance, ones)
            if canonical.least_coefficient <= levels.max(initial=0) < np.inf and position in places():
                _drop_coefficients(canonical, model, instance, family, places()[position], levels)


def without_noise(family: Family, instance: Instance) -> Numbers:
    """Its values, with 0 for what is left of terms that cancel."""
    values, sizes = evaluate(family, instance), evaluate(_sizes(family), instance)
    return np.where((np.abs(values) < _noise_share(family) * sizes) & np.isfinite(sizes), 0.0, values)


@functools.lru_cache(maxsize=256)
def _sizes(family: Family) -> Family:
    return Family(family.domain, term_sizes(family.body))


def _drop_coefficients(
    canonical: Canonical, model: Model, instance: Instance, sizes: Family, rows: Numbers, levels: Numbers
) -> None:
    """A coefficient that is small for its row may be in other units, so it is held against its own terms."""
    canonical.store(None, None)
    origin, share = model.point(), _noise_share(sizes)
    for column in canonical.columns_below(rows, levels):
        if share == _OF_A_SUM:  # an inverse has rounding errors where it should have no terms at all
            canonical.store(np.eye(1, canonical.width, column)[0], None)
            levels = share * evaluate(sizes, instance, {s: own - origin[s] for s, own in model.point().items()})
        canonical.drop_coefficients(rows, column, levels)


def _summands(family: Family, instance: Instance) -> Numbers:
    """Floats whose exact sum is the value, with a column for each member."""
    parts = []
    for product in family.body.products():
        parts.append(evaluate(Family(family.domain, term := product.close()), instance))
        if (number := term.number) is not None:
            parts.append(np.full(len(parts[-1]), float(number - Fraction(float(number)))))
    return np.array(parts)


@functools.lru_cache(maxsize=256)
def _noise_share(family: Family) -> float:
    calls = (atom for atom, _ in atoms(family.body) if isinstance(atom, Call) and not atom.symbol)
    return _OF_AN_INVERSE if any(function_of(own).matrix_valued for own in calls) else _OF_A_SUM
