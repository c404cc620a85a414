"""Loads a package's names, and compiles patterns, when they are first used, so that a command pays only for those."""

import importlib
import re
import sys
from collections.abc import Callable
from re import compile as compiled
from typing import cast


def loading(package: str, modules: dict[str, str]) -> Callable[[str], object]:
    """The package's `__getattr__`. `modules` has the names that each of its modules gives it, with spaces between."""
    homes = {name: f"{package}.{module}" for module, names in modules.items() for name in names.split()}

    def load(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return vars(sys.modules[package]).setdefault(name, getattr(importlib.import_module(homes[name]), name))

    return load


class _Pattern:
    def __init__(self, source: str, flags: int) -> None:
        self._definition = source, flags

    def __getattr__(self, name: str) -> object:
        return vars(self).setdefault(name, getattr(compiled(*self._definition), name))


def pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """`re.compile`, for one that most runs never use."""
    return cast(re.Pattern[str], _Pattern(source, flags))
