"""The names of the functions that a problem file may call."""

from __future__ import annotations

from dualderive.functions import TABLE, Function
from dualderive.parse.spelling import FUNCTION_ALIASES

LINEAR = ("sum", "mean", "dot", "trace", "diag", "ones", "zeros", "eye", "size")
LOGARITHMS = {"log2": 2, "log10": 10}


def written_as(name: str) -> list[Function]:
    return [function for function in TABLE.values() if function.written == name]


def function_names() -> set[str]:
    written = {function.written for function in TABLE.values() if function.written}
    return {*written, *LINEAR, *LOGARITHMS, *FUNCTION_ALIASES, "sqrt"}
