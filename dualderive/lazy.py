"""Loads a package's names when they are first used, so that a command loads only what it needs."""

import importlib
import sys
from collections.abc import Callable


def loading(package: str, modules: dict[str, str]) -> Callable[[str], object]:
    """The package's `__getattr__`. `modules` has the names that each of its modules gives it, with spaces between."""
    homes = {name: f"{package}.{module}" for module, names in modules.items() for name in names.split()}

    def load(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return vars(sys.modules[package]).setdefault(name, getattr(importlib.import_module(homes[name]), name))

    return load
