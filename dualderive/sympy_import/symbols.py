"""What a SymPy problem's symbols are: their names, their attributes, and the ranges of their indices."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import sympy

from dualderive.errors import InputError, Unfinished
from dualderive.parse.foreign_names import FreshNames, stems_of

Limit: TypeAlias = tuple[Any, Any, Any]  # an index, with its first and last value
Extent: TypeAlias = tuple[Any, Any]

DECLARABLE = (sympy.Symbol, sympy.IndexedBase, sympy.MatrixSymbol)
_SIGNS = ("positive", "nonnegative", "nonpositive")
_BEYOND_THE_FORMAT = ("even", "odd", "prime", "composite", "irrational", "nonzero")


class Symbols:
    def __init__(self) -> None:
        self.originals: dict[str, Any] = {}
        self.fresh = FreshNames()
        self._names: dict[Any, str] = {}
        self._typed: set[str] = set()
        self._uses: dict[Any, list[list[Extent]]] = {}  # of an IndexedBase: what each subscript runs over

    def add(self, symbol: Any) -> None:
        if symbol in self._names:
            return
        if not isinstance(symbol, sympy.Dummy) and symbol.name in self._typed:
            hint = "SymPy tells symbols apart by their assumptions and shapes too: make it once, and use that one"
            raise InputError(f"two different symbols are called {symbol}", hint=hint)
        if not isinstance(symbol, sympy.MatrixSymbol) and symbol.is_extended_real is False:
            raise Unfinished(f"cannot import {symbol}, which is not real")
        self._names[symbol] = name = self.fresh(stems_of(symbol.name) or "s")
        self.originals[name] = symbol
        self._typed.add(str(symbol))

    def name(self, symbol: Any) -> str:
        return self._names[symbol]

    def note_use(self, entry: Any, limits: Sequence[Limit]) -> None:
        uses = self._uses.setdefault(entry.base, [])
        if uses and len(uses[0]) != entry.rank:
            raise InputError(f"{entry.base} has {entry.rank} indices in {entry}, and {len(uses[0])} elsewhere")
        uses.append([(_extreme(place, limits, -1), _extreme(place, limits, +1)) for place in entry.indices])

    def extents(self, base: Any) -> list[Extent]:
        """The first and last index on each axis. A shape gives only the length, and it is use that shows the start."""
        if base not in self._uses:
            raise InputError(f"the problem has no entry of {base}", hint=f"write its entries, as in {base}[i]")
        found = []
        for axis, uses in enumerate(zip(*self._uses[base], strict=True)):
            firsts, lasts = zip(*uses, strict=True)
            if base.shape:
                length = base.shape[axis]
                from_one = 0 not in firsts and any(sympy.expand(last - length) == 0 for last in lasts)
                found.append((sympy.S.One, length) if from_one else (sympy.S.Zero, length - 1))
            else:
                found.append((_outermost(base, firsts, -1), _outermost(base, lasts, +1)))
        return found


def _extreme(place: Any, limits: Sequence[Limit], side: int) -> Any:
    """The least (-1) or greatest (+1) value of a subscript within the limits, which run from the outermost."""
    for index, first, last in reversed(limits):
        rest, moving = sympy.expand(place).as_independent(index, as_Add=True)
        if not (slope := moving / index).is_Integer:
            raise Unfinished(f"cannot import the subscript {place}: it must move in even steps with {index}")
        place = rest + slope * (last if slope * side > 0 else first)
    if place.has(sympy.Indexed):
        raise Unfinished(f"cannot import a subscript that depends on {place}", hint="a problem file can say it")
    return sympy.expand(place)


def _outermost(base: Any, ends: Iterable[Any], side: int) -> Any:
    ends = set(ends)
    sizes = {size: 1 + sympy.Dummy(nonnegative=True) for end in ends for size in end.free_symbols}
    for end in ends:
        if all(sympy.expand((side * (end - other)).xreplace(sizes)).is_nonnegative for other in ends):
            return end
    listed = " or ".join(sorted(map(str, ends)))
    raise InputError(f"the indices of {base} could end at {listed}", hint="give the IndexedBase a shape")


def attributes_of(symbol: Any, is_variable: bool, more: Mapping[Any, str]) -> list[str]:
    """The format's words for a symbol's assumptions. A variable's open domain is taken with its closure."""
    known = {} if isinstance(symbol, sympy.MatrixSymbol) else symbol.assumptions0
    strictly_signed = known.get("positive") or known.get("negative")
    for fact in _BEYOND_THE_FORMAT if is_variable else ():
        if known.get(fact) and not (fact == "nonzero" and strictly_signed) and not known.get("zero"):
            raise Unfinished(f"cannot import the variable {symbol}, which is assumed {fact}")
    words = [word for word in (*_SIGNS, "integer") if known.get(word)]
    words = [word for word in words if word != "nonnegative" or "positive" not in words]
    return list(dict.fromkeys([*words, *more.get(symbol, "").split()]))
