"""Finds the numbers of a model that are mere rounding error, such as sum(p) - 1 for probabilities p.

A small number that was given is as good as any other. One that is left when larger terms cancel must not be, or it
would turn a constraint that always holds into one that never does.

The opposite happens in p + M(1 - y), where adding a big M rounds p away, although y = 1 takes M off again.
"""

from __future__ import annotations

import functools
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from dualderive.expr import Call, Domain, Entry, Expr, Family, Symbol, Term, total
from dualderive.expr.complex import unbarred
from dualderive.expr.linear import atoms
from dualderive.functions import function_of
from dualderive.model import Problem
from dualderive.numeric.evaluate import Numbers, evaluate
from dualderive.numeric.instance import Instance
from dualderive.numeric.parts import term_sizes
from dualderive.numeric.row_places import Places, RowFinder

if TYPE_CHECKING:
    from dualderive.numeric.built import Model
    from dualderive.numeric.canonical import Canonical

_OBJECTIVE = -1
_OF_A_SUM = 1e-14
_OF_AN_INVERSE = 1e-12


def _hides_a_sum(part: Expr | Term) -> bool:
    return part.complex or any(symbol.definition is not None for symbol in part.symbols)


def _opened(sums: Sequence[Expr]) -> list[Expr]:
    """With the definition of each abbreviation that they rest on."""
    found, seen = list(sums), set[Symbol]()
    for expr in found:
        found += [own.definition for own in expr.symbols - seen if own.definition is not None]
        seen |= expr.symbols
    return found


class _Noise:
    """The most that rounding can leave of some sums, for the members' real parts and then their imaginary parts."""

    def __init__(self, domain: Domain, sums: Sequence[Expr]) -> None:
        signs = (1, -1) if any(own.complex for own in sums) else (0,)
        self._sizes = [Family(domain, total(term_sizes(own, sign) for own in sums)) for sign in signs]
        calls = (atom for own in _opened(sums) for atom, _ in atoms(own) if isinstance(atom, Call) and not atom.symbol)
        self.share = _OF_AN_INVERSE if any(function_of(own).matrix_valued for own in calls) else _OF_A_SUM

    def levels(self, instance: Instance, point: Mapping[Symbol, Numbers] | None = None) -> Numbers:
        found = [np.nan_to_num(evaluate(own, instance, point or {}).real, posinf=0, neginf=0) for own in self._sizes]
        half = self.share / 2
        return np.concatenate([half * (found[0] + found[-1]), half * (found[0] - found[-1])])


class Cancellation:
    """`variables` are those of the problem's that a model can tell the values of."""

    def __init__(self, problem: Problem, variables: Collection[Symbol]) -> None:
        self._constraints, self._variables = problem.constraints, variables
        # By the constraint's position: the parts that may cancel.
        self._constants: dict[int, _Noise] = {}
        self._beside_whole: dict[int, Family] = {}
        self._coefficients: dict[int, _Noise] = {}
        self._note_coefficients(_OBJECTIVE, Domain(), [problem.objective])
        for position, own in enumerate(problem.constraints):
            if not (own.entrywise or own.is_semidefinite):
                continue
            self._note_coefficients(position, own.domain, [own.left, own.right])
            left, right = (side.where(lambda term: not term.unknown) for side in (own.left, own.right))
            terms = [*left.terms, *right.terms]
            if len(terms) > 1 or any(term.bound or _hides_a_sum(term) for term in terms):
                self._constants[position] = _Noise(own.domain, [left, right])
            whole = any(symbol.role == "variable" and symbol.integral for symbol in own.excess.symbols)
            if whole and left != right and own.entrywise and own.excess.real:
                self._beside_whole[position] = Family(own.domain, left - right)

    def _note_coefficients(self, position: int, domain: Domain, sides: Sequence[Expr]) -> None:
        """Unless each is one product of real numbers."""
        parts = [side.where(self._is_linear) for side in sides]
        factors = ((atom, own) for part in parts for own in part.products() for atom in own.factors)
        entries = [(atom, own) for atom, own in factors if isinstance(atom, Entry) and atom.unknown]
        # Two entries at different fixed places never meet.
        meeting = [atom if all(k.number is not None for k in atom.place) else atom.symbol for atom, _ in entries]
        summed = any(not atom.free.issuperset(own.indices) for atom, own in entries)
        if summed or len(set(meeting)) < len(meeting) or any(map(_hides_a_sum, parts)):
            self._coefficients[position] = _Noise(domain, parts)

    def _is_linear(self, term: Term) -> bool:
        unknowns = [unbarred(atom) for atom in term.factors if atom.unknown]
        return bool(unknowns) and all(isinstance(own, Entry) and own.symbol in self._variables for own in unknowns)

    def mend(self, canonical: Canonical, model: Model, instance: Instance) -> None:
        finder = RowFinder(canonical, model)

        def places(position: int) -> Places | None:
            if position == _OBJECTIVE:
                return Places(np.array([canonical.height]), np.array([0]))
            return finder.places(position, self._constraints[position])

        for position, noise in self._constants.items():
            levels = noise.levels(instance)
            if canonical.least_constant <= levels.max(initial=0) and (found := places(position)):
                canonical.drop_constants(found.rows, levels[found.members])
        for position, family in self._beside_whole.items():
            if (found := places(position)) and len(found.rows) == instance.count(family.domain):
                canonical.recover(found.rows, _summands(family, instance).real)
        varied = self._variables if self._coefficients else ()
        ones = {own: np.full(instance.count(own.domain), 1 + 1j if own.kind.complex else 1.0) for own in varied}
        for position, noise in self._coefficients.items():
            levels = noise.levels(instance, ones)
            if canonical.least_coefficient <= levels.max(initial=0) and (found := places(position)):
                _drop_coefficients(canonical, model, instance, noise, found, levels)


def without_noise(family: Family, instance: Instance) -> Numbers:
    """Its values, which are real, with 0 for what is left of terms that cancel."""
    values = evaluate(family, instance)
    return np.where(np.abs(values) < _noise_of(family).levels(instance)[: len(values)], 0.0, values)


@functools.lru_cache(maxsize=256)
def _noise_of(family: Family) -> _Noise:
    return _Noise(family.domain, [family.body])


def _drop_coefficients(
    canonical: Canonical, model: Model, instance: Instance, noise: _Noise, places: Places, levels: Numbers
) -> None:
    """A coefficient that is small for its row may be in other units, so it is held against its own terms."""
    canonical.store(None, None)
    origin = model.point()
    for column in canonical.columns_below(places.rows, levels[places.members]):
        if noise.share == _OF_A_SUM:  # an inverse has rounding errors where it should have no terms at all
            canonical.store(np.eye(1, canonical.width, column)[0], None)
            levels = noise.levels(instance, {s: own - origin[s] for s, own in model.point().items()})
        canonical.drop_coefficients(places.rows, column, levels[places.members])


def _summands(family: Family, instance: Instance) -> Numbers:
    """Floats whose exact sum is the value, with a column for each member."""
    parts = []
    for product in family.body.products():
        parts.append(evaluate(Family(family.domain, term := product.close()), instance))
        if (number := term.number) is not None:
            parts.append(np.full(len(parts[-1]), float(number - Fraction(float(number)))))
    return np.array(parts)
