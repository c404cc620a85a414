"""NumPy and CVXPY for the table, which must load without them, and the helpers that its templates call."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any, TypeVar

_Helper = TypeVar("_Helper", bound=Callable[..., Any])
HELPERS: dict[str, Callable[..., Any]] = {}


class _Lazy:
    """A module that is imported when it is first used."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        setattr(self, name, value := getattr(importlib.import_module(self._module), name))
        return value


np: Any = _Lazy("numpy")
cp: Any = _Lazy("cvxpy")


def helper(function: _Helper) -> _Helper:
    """Lets generated code call it. An exported module gets a copy, so it uses only `np`, `cp` and other helpers."""
    if HELPERS.setdefault(function.__name__, function) is not function:
        raise ValueError(f"the table already has a helper named {function.__name__}")
    return function
