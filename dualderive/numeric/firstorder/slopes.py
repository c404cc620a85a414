"""The value and a subgradient of each function, on many calls at once."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from dualderive.expr import Array, Atom, Call, Entry, Expr, Group, Symbol
from dualderive.functions import Function, function_of
from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.runtime.arrays import perspective_value

# From a function's arguments, its slope in each; None for one that is constant.
Slopes: TypeAlias = Callable[[Sequence[Numbers]], Sequence[Numbers | None]]
# From the entries of some lists, the list that each is in, and their number: each list's value and each entry's slope.
Reducer: TypeAlias = Callable[[Numbers, Numbers, int], tuple[Numbers, Numbers]]
_Formula: TypeAlias = Callable[[Sequence[Numbers]], Any]


def slopes_of(call: Call) -> Slopes | None:
    """Of a function of scalars: its subgradient, or else its symbolic gradient made into NumPy calls."""
    if (function := function_of(call)).entrywise and function.has("subgradient"):
        return lambda arguments: function.subgradient(*arguments)
    if call.symbol or call.place or any(argument.rank for argument in call.arguments):
        return None
    slots = [Symbol(f"u{k}", "variable" if own.unknown else "parameter") for k, own in enumerate(call.arguments)]
    stand_ins = (
        Array.of(slot.entry) if own.symbols or own.free else own
        for slot, own in zip(slots, call.arguments, strict=True)
    )
    gradient = function.gradient(call.with_arguments(stand_ins))
    if gradient is None or any(own.unknown and k not in gradient for k, own in enumerate(call.arguments)):
        return None
    formulas = [_formula(gradient[k].scalar, slots) if k in gradient else None for k in range(len(slots))]
    return lambda arguments: [formula and formula(arguments) for formula in formulas]


def _formula(expr: Expr, slots: Sequence[Symbol]) -> _Formula:
    """`evaluate` would cost more than the step that needs this."""
    terms = [
        (float(coefficient), [(_atom(atom, slots), float(power)) for atom, power in term.factors.items()])
        for term, coefficient in expr.terms.items()
    ]

    def value(arguments: Sequence[Numbers]) -> Any:
        return sum(
            math.prod((own(arguments) if power == 1 else own(arguments) ** power for own, power in factors), start=c)
            for c, factors in terms
        )

    return value


def _atom(atom: Atom, slots: Sequence[Symbol]) -> _Formula:
    if isinstance(atom, Entry):
        slot = slots.index(atom.symbol)
        return lambda arguments: arguments[slot]
    if isinstance(atom, Group):
        return _formula(atom.inner, slots)
    assert isinstance(atom, Call)
    function, inner = function_of(atom), [_formula(argument.scalar, slots) for argument in atom.arguments]
    return lambda arguments: function.evaluate(*(own(arguments) for own in inner))


def added(values: Numbers, owners: Numbers, count: int) -> tuple[Numbers, Numbers]:
    return np.bincount(owners, values, count), np.ones(len(values))


def greatest(values: Numbers, owners: Numbers, count: int) -> tuple[Numbers, Numbers]:
    largest = np.full(count, -np.inf)
    np.maximum.at(largest, owners, values)
    hits = values == largest[owners]
    return largest, hits / np.bincount(owners, hits, count)[owners]


@dataclass(frozen=True)
class OfLists:
    """The reducer for a convex function of one list, which is even or increasing, at its constant arguments."""

    function: Function
    constants: Sequence[float]

    def __call__(self, values: Numbers, owners: Numbers, count: int) -> tuple[Numbers, Numbers]:
        """The owners are in order. Lists of one length are done at once."""
        sizes, results, slopes = np.bincount(owners, minlength=count), np.empty(count), np.empty(len(values))
        for size in set(sizes.tolist()):
            entries = (rows := sizes == size)[owners]
            lists = values[entries].reshape(np.count_nonzero(rows), size)
            results[rows] = self.function.evaluate(lists, *self.constants)
            slopes[entries] = self.function.subgradient(lists, *self.constants)[0].ravel()
        return results, slopes

    def steepest(self, rates: Numbers, owners: Numbers, count: int) -> Numbers:
        """The fastest that it changes if its entries do at these rates: the limit of f(t·rates)/t."""
        if self.function.homogeneous:
            return self(rates, owners, count)[0]
        limit: Numbers = perspective_value(lambda far: self(far, owners, count)[0], rates, np.zeros(()), 0, np.inf)
        return limit
