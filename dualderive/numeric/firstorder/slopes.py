"""The value and a subgradient of each function, on many calls at once."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from dualderive.expr import Array, Atom, Call, Entry, Expr, Group, Head, Symbol
from dualderive.functions import function_of
from dualderive.functions.absolute import ABS, POS
from dualderive.functions.extremes import MAX, MAXIMUM, MIN, MINIMUM
from dualderive.functions.norms import NORM2
from dualderive.functions.soft_maximum import LOG_SUM_EXP
from dualderive.numeric.evaluate import Numbers

# From a function's arguments, its slope in each; None for one that is constant.
Slopes: TypeAlias = Callable[[Sequence[Numbers]], Sequence[Numbers | None]]
# From the entries of some lists, the list that each is in, and their number: each list's value and each entry's slope.
Reducer: TypeAlias = Callable[[Numbers, Numbers, int], tuple[Numbers, Numbers]]
_Formula: TypeAlias = Callable[[Sequence[Numbers]], Any]


def _attaining(extreme: Any, arguments: Sequence[Numbers]) -> list[Numbers | None]:
    hits = np.equal(arguments, extreme(arguments, axis=0))
    return list(hits / hits.sum(axis=0))


# Where there is a kink, the table of functions has no gradient.
_SUBGRADIENTS: Mapping[Head, Slopes] = {
    ABS: lambda arguments: [np.sign(arguments[0])],
    POS: lambda arguments: [np.heaviside(arguments[0], 0)],
    MAXIMUM: functools.partial(_attaining, np.max),
    MINIMUM: functools.partial(_attaining, np.min),
}


def slopes_of(call: Call) -> Slopes | None:
    """Of a function of scalars: its symbolic gradient, made into NumPy calls."""
    if call.head in _SUBGRADIENTS:
        return _SUBGRADIENTS[call.head]
    if call.symbol or call.place or any(argument.rank for argument in call.arguments):
        return None
    slots = [Symbol(f"u{k}", "variable" if own.unknown else "parameter") for k, own in enumerate(call.arguments)]
    stand_ins = (
        Array.of(slot.entry) if own.symbols or own.free else own
        for slot, own in zip(slots, call.arguments, strict=True)
    )
    gradient = function_of(call).gradient(call.with_arguments(stand_ins))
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
    return lambda arguments: function.evaluate(np, *(own(arguments) for own in inner))


def _largest(values: Numbers, owners: Numbers, count: int) -> Numbers:
    largest = np.full(count, -np.inf)
    np.maximum.at(largest, owners, values)
    return largest


def added(values: Numbers, owners: Numbers, count: int) -> tuple[Numbers, Numbers]:
    return np.bincount(owners, values, count), np.ones(len(values))


def greatest(values: Numbers, owners: Numbers, count: int) -> tuple[Numbers, Numbers]:
    largest = _largest(values, owners, count)
    hits = values == largest[owners]
    return largest, hits / np.bincount(owners, hits, count)[owners]


def _least(values: Numbers, owners: Numbers, count: int) -> tuple[Numbers, Numbers]:
    largest, shares = greatest(-values, owners, count)
    return -largest, shares


def _soft_maximum(values: Numbers, owners: Numbers, count: int) -> tuple[Numbers, Numbers]:
    shift = np.clip(_largest(values, owners, count), -1e300, 1e300)
    powers = np.exp(values - shift[owners])
    sums = np.bincount(owners, powers, count)
    return shift + np.log(sums), powers / sums[owners]


def length(values: Numbers, owners: Numbers, count: int) -> tuple[Numbers, Numbers]:
    lengths = np.sqrt(np.bincount(owners, values**2, count))
    return lengths, values / np.where(lengths > 0, lengths, 1)[owners]


REDUCERS: Mapping[Head, Reducer] = {MAX: greatest, MIN: _least, LOG_SUM_EXP: _soft_maximum, NORM2: length}
