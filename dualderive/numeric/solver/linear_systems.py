"""Symmetric systems that may be singular."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

import clarabel
import numpy as np
import qdldl
import scipy.sparse as sp
from scipy.linalg import lapack

from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.solver.program import diagonal, upper_triangle

Solve = Callable[[Numbers, Numbers], Numbers]
_Map = Callable[[Numbers], Any]

_LARGEST_DENSE = 400
_MOST_REFINEMENTS = 30
_MOST_GRADIENT_STEPS = 300


def nearest_solution(corner: Any, rows: Any = None, give: Numbers | None = None, filled: bool = False) -> Solve:
    """Given a right side and a start, the solution nearest to the start.

    The matrix is [[corner, rows'], [rows, -diag(give)]], of CSR matrices, with `corner` semidefinite and `give` >= 0.
    It is factored with a small shift that makes both definite, and iterative refinement takes the shift out again.
    `filled` says that the factors will fill in.
    """
    n = corner.shape[0]
    rows = sp.csr_array((0, n)) if rows is None else rows
    give = np.zeros(rows.shape[0]) if give is None else give
    signs = np.repeat([1.0, -1.0], [n, len(give)])
    if len(signs) <= _LARGEST_DENSE:
        times, step = _dense(corner.toarray(), rows.toarray(), give, signs)
    else:
        times = _product(corner, rows, give)
        step = _with_bounds_apart(corner, rows, give, _in_dense_blocks if filled else _sparse)
        if filled:  # each step factors anew, and refines by itself
            return lambda right, start: start + step(right - times(start))

    def solve(right: Numbers, start: Numbers) -> Numbers:
        point, last = start, np.inf
        for _ in range(_MOST_REFINEMENTS):
            change = step(right - times(point))
            if not (length := np.abs(change).max(initial=0)) < 0.9 * last:
                break
            point, last = point + change, length
            if length <= 1e-16 * max(np.abs(point).max(initial=0), np.abs(start).max(initial=0)):
                break
        return point

    return solve


def definite_solution(matrix: Any, right: Numbers) -> Numbers:
    """Conjugate gradients converge fast on just those tangled patterns whose factors would fill in."""
    if len(right) > _LARGEST_DENSE:
        from scipy.sparse.linalg import cg

        found, unfinished = cg(
            matrix, right, rtol=1e-9, maxiter=_MOST_GRADIENT_STEPS, M=diagonal(1 / matrix.diagonal())
        )
        if not unfinished:
            return np.asarray(found)
    return nearest_solution(matrix)(right, np.zeros(len(right)))


def _dense(corner: Numbers, rows: Numbers, give: Numbers, signs: Numbers) -> tuple[_Map, _Map]:
    """The product with the matrix, and that with the shifted one's inverse."""
    matrix = np.block([[corner, rows.T], [rows, np.diag(-give)]])
    factors = lapack.dgetrf(matrix + np.diag(1e-11 * signs))[:2] if len(signs) else ()
    return matrix.dot, lambda residual: lapack.dgetrs(*factors, residual)[0] if len(signs) else residual


def _product(corner: Any, rows: Any, give: Numbers) -> _Map:
    n, columns = corner.shape[0], rows.T
    return lambda both: np.concatenate([corner @ both[:n] + columns @ both[n:], rows @ both[:n] - give * both[n:]])


def _with_bounds_apart(corner: Any, rows: Any, give: Numbers, factored: Callable[..., _Map]) -> _Map:
    """A row with one entry fixes its variable, as most do at a vertex. Neither need be in the factors."""
    n, single = corner.shape[0], np.flatnonzero((np.diff(rows.indptr) == 1) & (give == 0))
    single = single[rows.data[rows.indptr[single]] != 0]
    fixed, first = np.unique(rows.indices[rows.indptr[single]], return_index=True)
    bounds, free = single[first], np.delete(np.arange(n), fixed)
    others, slopes = np.delete(np.arange(len(give)), bounds), rows.data[rows.indptr[bounds]]
    if len(fixed) < n / 10 or not len(free):
        return factored(corner, rows, give)
    times, rest = _product(corner, rows, give), np.concatenate([free, n + others])
    inner = factored(corner[free][:, free], rows[others][:, free], give[others])

    def step(residual: Numbers) -> Numbers:
        change = np.zeros(len(residual))
        change[fixed] = residual[n + bounds] / slopes
        change[rest] = inner((residual - times(change))[rest])
        change[n + bounds] = (residual - times(change))[fixed] / slopes
        return change

    return step


def _sparse(corner: Any, rows: Any, give: Numbers) -> _Map:
    """Only the upper triangle is put together. Without pivoting, too small a shift can be lost in rounding."""
    n, times = corner.shape[0], _product(corner, rows, give)
    signs = np.repeat([1.0, -1.0], [n, len(give)])
    for shift in (1e-8, 1e-6):
        left = upper_triangle(corner + diagonal(np.full(n, shift)))
        left.resize(len(signs), n)
        upper = sp.hstack([left, sp.hstack([rows, diagonal(-give - shift)], format="csr").T], format="csc")
        with contextlib.suppress(ValueError, RuntimeError):
            solve: _Map = qdldl.Solver(upper, upper=True).solve
            trial = solve(signs)
            if np.abs(times(trial) + shift * signs * trial - signs).max() < 0.1:
                return solve
    raise np.linalg.LinAlgError("the system is too ill-conditioned")


def _in_dense_blocks(corner: Any, rows: Any, give: Numbers) -> _Map:
    """Clarabel factors dense blocks ten times as fast as QDLDL. It starts from the solution of this very system.

    The program is min x'·corner·x/2 + w'w/2 - a'x with rows·x - √give·w = b, for the right side (a, b).
    """
    n, settings, soft = corner.shape[0], clarabel.DefaultSettings(), np.flatnonzero(give)
    settings.verbose, settings.presolve_enable, settings.equilibrate_enable, settings.max_iter = False, False, False, 0
    settings.iterative_refinement_max_iter, settings.iterative_refinement_stop_ratio = _MOST_REFINEMENTS, 1.1
    settings.iterative_refinement_abstol = 0.0
    curvature = upper_triangle(sp.block_diag([corner, diagonal(np.ones(len(soft)))], format="csr"))
    matrix, times = sp.hstack([rows, diagonal(-np.sqrt(give))[:, soft]], format="csc"), _product(corner, rows, give)

    def step(residual: Numbers) -> Numbers:
        costs, cones = np.pad(-residual[:n], (0, len(soft))), [clarabel.ZeroConeT(len(give))]
        for shift in (1e-7, 1e-5):
            settings.static_regularization_constant = shift
            found = clarabel.DefaultSolver(curvature, costs, matrix, residual[n:], cones, settings).solve()
            change = np.concatenate([found.x[:n], found.z])
            if np.abs(residual - times(change)).max() <= 1e-3 * np.abs(residual).max():
                break
        return change

    return step
