"""The names that a problem file may call: the table's functions, and those that are built into the format."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from dualderive.functions import TABLE, Function, written_as
from dualderive.functions.function import WRITTEN_AS, Slot

_Reader = TypeVar("_Reader", bound=Callable[..., Any])
ORDERS = ("inf", "fro", "nuc")  # of norms


class BuiltIn(NamedTuple):
    """A call that leaves no call behind. The fields are as in `Function`; with no `slots` it takes sizes."""

    written: str
    read: Callable[..., Any]
    slots: tuple[Slot, ...]
    aliases: tuple[str, ...]
    spellings: tuple[str, ...]


BUILT_IN: dict[str, BuiltIn] = {}


def built_in(
    name: str, *slots: Slot, aliases: tuple[str, ...] = (), spellings: tuple[str, ...] = ()
) -> Callable[[_Reader], _Reader]:
    def register(read: _Reader) -> _Reader:
        BUILT_IN.update(dict.fromkeys((name, *aliases), BuiltIn(name, read, slots, aliases, spellings)))
        return read

    return register


def callable_named(word: str, count: int = 1) -> BuiltIn | Function | None:
    return BUILT_IN.get(word) or written_as(word, count)


def written_with(base: str) -> str:
    """The function that paper writes as a power of this letter."""
    return next(function.written for function in TABLE.values() if function.notation[:2] == ("exponential", base))


def is_operator(word: str) -> bool:
    """Whether paper leaves out its brackets, as in log det X."""
    function = callable_named(word)
    if isinstance(function, Function):
        return function.notation.device in ("operator", "exponential")
    return function is not None and function.slots == ("square",)


def of_matrices(word: str) -> str:
    """The matrix function that paper writes as it does this function of entries, if there is one."""
    alike = (own for own in TABLE.values() if own.matrix_valued and own.notation[:2] == ("operator", word))
    return next((function.written for function in alike), "")


def function_names() -> set[str]:
    return {*WRITTEN_AS, *BUILT_IN}


def foreign_spelling(word: str) -> str:
    """What to write for the function that goes by this name elsewhere."""
    usages = (usage for f in TABLE.values() if word in (f.name, *f.foreign_names) for usage in f.usages)
    usage = re.sub(r"\b[trA]\b", lambda name: {"t": "x", "r": "y", "A": "X"}[name[0]], next(usages, ""))
    return usage and f"write `{usage}`"
