"""Judges a conic solver's answer to min x'Px/2 + c'x subject to Ax + s = b, s in a cone, with multipliers z.

Solvers measure residuals against the size of their own iterates, so a point that runs off passes their tests.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from dualderive.numeric.evaluate import Numbers

CONVINCING = 1e3  # the least strength of a certificate that is believed


def optimality_error(data: Mapping[str, Any], point: Sequence[Numbers], size: float) -> float:
    """The larger of the relative residuals and an estimate of the value's error, relative to its `size`."""
    x, s, z = point
    matrix, b, c = data["A"], np.clip(data["b"], -1e20, 1e20), data["c"]
    curved = data["P"] @ x if data.get("P") is not None else np.zeros_like(x)
    primal, dual = np.where(b < 1e20, matrix @ x + s - b, 0), curved + c + matrix.T @ z
    gap = abs(x @ curved + c @ x + b @ z)
    # Each residual moves the optimum by about its product with the matching multiplier or variable.
    drift = (gap + np.linalg.norm(primal * z) + np.linalg.norm(dual * x)) / size
    sizes = abs(matrix)
    rows = np.abs(primal) / (1 + np.abs(b) + sizes @ np.abs(x))
    columns = np.abs(dual) / (1 + np.abs(c) + np.abs(curved) + sizes.T @ np.abs(z))
    error = float(np.max([drift, rows.max(initial=0), columns.max(initial=0)]))
    return math.inf if math.isnan(error) else error


def strength(data: Mapping[str, Any], claim: str, x: Numbers, s: Numbers, z: Numbers) -> float:
    """How many times larger than the data a point, or for `unbounded` a multiplier, must be to refute a certificate."""
    matrix, b, c = data["A"], np.where(np.isfinite(data["b"]), data["b"], 0), data["c"]
    if claim == "infeasible":
        gain, residual, scale = -b @ z, matrix.T @ z, b
    else:
        curved = data["P"] @ x if data.get("P") is not None else np.zeros(0)
        gain, residual, scale = -c @ x, np.concatenate([matrix @ x + s, curved]), c
    radius = gain / max(np.abs(residual).max(initial=0), 1e-300)
    found = float(radius / max(1, np.abs(scale).max(initial=0)))
    return found if found > 0 else 1e-300


def needed_strength(data: Mapping[str, Any]) -> float:
    """That of a certificate which settles the matter. With powers or exponentials, a solution can dwarf its data."""
    dims, scale = data["dims"], np.abs(np.concatenate([[1.0], data["c"], data["b"][np.isfinite(data["b"])]])).max()
    curved = dims.soc or dims.psd or dims.p3d or dims.pnd or dims.exp
    return float(CONVINCING * max(scale**3 if curved else 1, np.exp(min(scale, 50)) if dims.exp else 1))


def spread(data: Mapping[str, Any]) -> float:
    """The size that the coefficients alone could give a variable."""
    parts = [data["A"].data, data["b"], data["c"], *([] if data.get("P") is None else [data["P"].data])]
    sizes = np.abs(np.concatenate([[1.0], *parts]))
    sizes = sizes[(sizes > 1e-15) & np.isfinite(sizes)]
    return float(max(sizes.max(), 1 / sizes.min()))
