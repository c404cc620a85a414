"""Puts the caller's symbols in the place of those that `render.to_sympy` makes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import sympy

from dualderive.render.sympy_nodes import BoundIndex


def restored(expression: Any, originals: Mapping[str, Any]) -> Any:
    if isinstance(expression, BoundIndex):
        return expression
    if isinstance(expression, sympy.Symbol):
        original = originals.get(expression.name, expression)
        return original[0, 0] if isinstance(original, sympy.MatrixSymbol) else original
    if isinstance(expression, sympy.IndexedBase) and expression.name in originals:
        return originals[expression.name]
    parts = [restored(part, originals) for part in expression.args]
    if isinstance(expression, sympy.Indexed) and isinstance(matrix := parts[0], sympy.MatrixSymbol):
        places = (place - 1 for place in parts[1:])  # a MatrixSymbol counts from 0, and keeps its axes of length 1
        return matrix[tuple(0 if length == 1 else next(places) for length in matrix.shape)]
    return expression.func(*parts) if parts else expression
