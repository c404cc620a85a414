"""Functions that CVXPY has no vectorised atom for.

Each returns a new variable's expression, which bounds the function, and appends the cones that say so to `constraints`.
"""

from __future__ import annotations

from typing import Any

import cvxpy as cp
import numpy as np
import scipy.sparse as sp

from dualderive.numeric.runtime.arrays import root


def flattened(shape: Any, *values: Any) -> Any:
    """Numbers or expressions, each broadcast to a shape and flattened."""
    return [cp.vec(cp.Constant(np.zeros(shape)) + value, order="C") for value in values]


def square_over(u: Any, t: Any, shape: Any, constraints: Any) -> Any:
    """u^2 / t, entry by entry, on t >= 0."""
    bound = cp.Variable(shape, nonneg=True)
    u, t, z = flattened(shape, u, t, bound)
    constraints.append(cp.SOC(t + z, cp.vstack([t - z, 2 * u]), axis=0))
    return bound


def power_perspective(u: Any, p: Any, t: Any, shape: Any, constraints: Any) -> Any:
    """t (u/t)^p, entry by entry, on u, t >= 0."""
    bound = cp.Variable(shape)
    u, t, z = flattened(shape, u, t, bound)
    p = np.broadcast_to(p, shape).ravel()
    if (k := np.flatnonzero(p > 1)).size:
        constraints += [cp.PowCone3D(z[k], t[k], u[k], 1 / p[k]), u[k] >= 0]
    if (k := np.flatnonzero((p > 0) & (p < 1))).size:
        constraints += [cp.PowCone3D(u[k], t[k], z[k], p[k])]
    if (k := np.flatnonzero(p < 0)).size:
        constraints += [cp.PowCone3D(z[k], u[k], t[k], 1 / (1 - p[k])), t[k] >= 0]
    if (k := np.flatnonzero((p == 0) | (p == 1))).size:
        constraints += [z[k] == cp.multiply(p[k], u[k]) + cp.multiply(1 - p[k], t[k]), u[k] >= 0, t[k] >= 0]
    return bound


def sparse_root(matrix: Any) -> Any:
    """A sparse R with R'R equal to the semidefinite matrix."""
    pivots = matrix.diagonal()
    used = sp.eye_array(len(pivots), format="csr")[pivots > 0]
    units = np.sqrt(pivots[pivots > 0])
    even = sp.csc_array(used @ matrix @ used.T / units / units[:, None])
    try:
        parts = sp.linalg.splu(even, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        pivots = parts.U.diagonal()
        if pivots.min() > 1e-10 and (parts.perm_r == parts.perm_c).all():
            factor = (sp.diags_array(pivots**-0.5) @ parts.U).tocsc()[:, parts.perm_c]
            return used.T @ factor @ sp.diags_array(units) @ used
    except (RuntimeError, ValueError):
        pass
    return used.T @ sp.csr_array(root(even.toarray()) * units) @ used  # it is singular, or nearly


def solution(matrix: Any, vector: Any, constraints: Any) -> Any:
    """The z with matrix @ z == vector."""
    z = cp.Variable(matrix.shape[1])
    constraints.append(matrix @ z == vector)
    return z


def log_det_perspective(matrix: Any, t: Any, constraints: Any) -> Any:
    """t log det(X/t), on X >> 0 and t >= 0."""
    size = matrix.shape[0]
    factor = cp.vec_to_upper_tri(cp.Variable(size * (size + 1) // 2))
    pivots = factor[np.arange(size), np.arange(size)]
    constraints.append(cp.bmat([[cp.diag(pivots), factor], [factor.T, matrix]]) >> 0)
    return -cp.sum(cp.rel_entr(t * np.ones(size), pivots))


def trace_inv_perspective(matrix: Any, t: Any, constraints: Any) -> Any:
    """t^2 trace(inv(X)), on X >> 0 and t >= 0."""
    bound, corner = cp.Variable(matrix.shape, symmetric=True), t * np.eye(matrix.shape[0])
    constraints.append(cp.bmat([[matrix, corner], [corner, bound]]) >> 0)
    return cp.trace(bound)


def trace_sqrtm(matrix: Any, t: Any, constraints: Any) -> Any:
    """trace(sqrtm(t X)), on X >> 0 and t >= 0."""
    root = cp.Variable(matrix.shape, symmetric=True)
    constraints.append(cp.bmat([[matrix, root], [root, t * np.eye(matrix.shape[0])]]) >> 0)
    return cp.trace(root)


def perspective(function: Any, u: Any, t: Any, constraints: Any) -> Any:
    """t f(u/t), for any convex or concave f with one value."""
    copy, scale, bound = cp.Variable(np.shape(u)), cp.Variable(nonneg=True), cp.Variable()
    sign = 1 if function(copy).is_convex() else -1
    # CVXPY cannot evaluate a perspective at t = 0, so it stays out of the objective.
    constraints += [copy == u, scale == t, cp.perspective(sign * function(copy), scale) <= sign * bound]
    return bound
