"""The statements of one generated function, and the names in it."""

from __future__ import annotations

import builtins
import contextlib
import keyword
import re
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from dualderive.expr import Symbol
from dualderive.functions.libraries import HELPERS
from dualderive.numeric.runtime import general_helpers

_OWN = "cp np sp math Problem data constraints priced applied lifted slack primal dual"
_RESERVED = frozenset((*keyword.kwlist, *dir(builtins), *general_helpers(), *_OWN.split()))


class Names:
    """Hands out ASCII identifiers that are all different and hide nothing that generated code needs."""

    def __init__(self, symbols: Iterable[Symbol] = ()) -> None:
        self._taken = {*_RESERVED, *HELPERS}
        self._symbols: dict[Symbol, str] = {}
        for symbol in symbols:
            self.of(symbol)

    def of(self, symbol: Symbol) -> str:
        if symbol not in self._symbols:
            self._symbols[symbol] = self.fresh(symbol.name)
        return self._symbols[symbol]

    def fresh(self, hint: str) -> str:
        stem = hint if re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", hint) else "v"
        name, count = f"{stem}_" if stem in _RESERVED or stem in HELPERS else stem, 1
        while name in self._taken:
            count += 1
            name = f"{stem}_{count}"
        self._taken.add(name)
        return name


class Script:
    def __init__(self, names: Names) -> None:
        self.names = names
        self.lines: list[str] = []
        # What the statements so far have computed, for as long as it is sure to be defined.
        self.known: dict[Hashable, Any] = {}

    def assign(self, hint: str, text: str) -> str:
        """A name for a value."""
        if text.isidentifier():
            return text
        name = self.names.fresh(hint)
        self.lines.append(f"{name} = {text}")
        return name

    @contextlib.contextmanager
    def aside(self) -> Iterator[list[str]]:
        """Collects statements apart, for a branch that may not run."""
        lines, known = self.lines, self.known
        self.lines, self.known = [], dict(known)
        try:
            yield self.lines
        finally:
            self.lines, self.known = lines, known

    def branch(self, condition: str, lines: Iterable[str]) -> None:
        self.lines += [f"if {condition}:", *indented(lines)]


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" if line else "" for line in lines]


def compiled(parameters: Iterable[str], lines: Iterable[str], namespace: dict[str, Any]) -> Any:
    """A function of generated statements. They hold names from `Names` and numbers, and none of the user's text."""
    scope = dict(namespace)
    exec("\n".join([f"def generated({', '.join(parameters)}):", *indented(lines)]), scope)
    return scope["generated"]
