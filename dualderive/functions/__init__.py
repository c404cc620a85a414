"""The table of functions. Every module here is loaded, so a new function is one new file."""

import importlib
import pkgutil

from dualderive.functions.base import simplified
from dualderive.functions.function import CONCAVE, CONVEX, TABLE, Conjugate, Function, Tilt, function_of, written_as

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

__all__ = ["CONCAVE", "CONVEX", "TABLE", "Conjugate", "Function", "Tilt", "function_of", "simplified", "written_as"]
