"""What the methods do alike to dense and to sparse matrices."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp

from dualderive.numeric.evaluate import Numbers

Matrix: TypeAlias = Any  # a NumPy array or a CSR array; CSC only where that was asked for
Layout: TypeAlias = Any  # the class of CSR or of CSC arrays

# Sparse storage pays only for matrices that are larger and emptier than this.
_SMALL = 20_000
FULL = 0.25


def compact(matrix: Matrix, sparse: Layout = sp.csr_array) -> Matrix:
    """Dense or sparse, whichever multiplies faster."""
    if not sp.issparse(matrix):
        return matrix
    matrix = sparse(matrix)
    matrix.eliminate_zeros()
    size = math.prod(matrix.shape)
    return matrix.toarray() if size <= _SMALL or matrix.nnz > FULL * size else matrix


def joined(vectors: Iterable[Numbers]) -> Numbers:
    """End to end, even if there are none."""
    return np.concatenate([np.zeros(0), *vectors])


def stacked(matrices: Sequence[Matrix], width: int) -> Matrix:
    """One beneath the other."""
    if len(matrices) < 2:
        return matrices[0] if matrices else np.zeros((0, width))
    if any(map(sp.issparse, matrices)):
        return compact(sp.vstack([sp.csr_array(own) for own in matrices]))
    return np.vstack(matrices)


def scaled_rows(matrix: Matrix, scales: Numbers) -> Matrix:
    if not sp.issparse(matrix):
        return scales[:, None] * matrix
    data = scales[matrix.indices] if matrix.format == "csc" else np.repeat(scales, np.diff(matrix.indptr))
    return type(matrix)((data * matrix.data, matrix.indices, matrix.indptr), matrix.shape)


def row_counts(matrix: Matrix) -> Numbers:
    counts: Numbers = np.diff(matrix.tocsr().indptr) if sp.issparse(matrix) else np.count_nonzero(matrix, axis=1)
    return counts


def row_squares(matrix: Matrix) -> Numbers:
    if not sp.issparse(matrix):
        return np.asarray(np.einsum("ij,ij->i", matrix, matrix))
    own = matrix if matrix.format == "csc" else matrix.tocsr()
    own.sum_duplicates()
    squared = type(own)((own.data**2, own.indices, own.indptr), own.shape)  # `power` would copy the indices
    return np.asarray(squared @ np.ones(own.shape[1]))


def solved(matrix: Matrix, right: Numbers) -> Numbers:
    """The x of matrix @ x = right. To load SciPy's sparse solver takes far longer than to solve a small system."""
    if not sp.issparse(matrix := compact(matrix)):
        return np.linalg.solve(matrix, right)
    from scipy.sparse.linalg import splu

    return np.asarray(splu(matrix.tocsc()).solve(right))


def square_root(matrix: Numbers) -> Matrix:
    """An R with R @ R.T equal to a semidefinite matrix, and as many columns as its rank."""
    from scipy.linalg.lapack import dpstrf

    factor, pivots, rank, _ = dpstrf((matrix + matrix.T) / 2, lower=True)
    return np.tril(factor)[np.argsort(pivots), :rank]


def clipped(values: Numbers | float, lower: Numbers | float, upper: Numbers | float) -> Numbers:
    """`np.clip` takes several times as long on short arrays."""
    within: Numbers = np.minimum(np.maximum(values, lower), upper)
    return within
