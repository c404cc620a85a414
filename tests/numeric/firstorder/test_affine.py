"""Affine families as matrices."""

import numpy as np
import pytest
import scipy.sparse as sp
from numeric.firstorder.world import problem, sample

from dualderive.analysis import normalise
from dualderive.expr import Family
from dualderive.numeric.evaluate import evaluate
from dualderive.numeric.firstorder.affine import Space
from dualderive.numeric.instance import Instance

VARIABLES = {"w": "vector(p)", "a": "vector(n)", "W": "matrix(K, p)", "t": "scalar"}


@pytest.mark.parametrize(("n", "p", "sparse"), [(1, 1, False), (7, 3, False), (7, 3, True), (200, 120, True)])
@pytest.mark.parametrize(
    "constraint",
    [
        "y .* (X*w + t) >= 1 - a",
        "X' * (a .* y) / n <= 2*w",
        "loss[i, k] - w' * psi[i, k] <= a[i] for i in n, k in Y[i]",
        "sum(a[i] * psi[i, k] for i in n, k in Y[i] if k > 1) <= 0",
        "(W[k] - W[label[i]])' * X[i] <= (1 if k == label[i]) for i in n, k in K",
        "a[i] - a[i-1] <= X[i]' * w for i in 2..n if y[i] > 0",
        "sum(W) + sum(X[i, j] * a[i] for i in n, j in 2..p) <= C",
    ],
)
def test_the_matrix_gives_the_value(constraint, n, p, sparse):
    stated, data = problem("0", constraint, **VARIABLES).model, dict(sample(n, p))
    if sparse:
        data["X"] = sp.csr_array(data["X"] * (data["X"] > 1))
    space = Space(stated.variables, instance := Instance(stated, data))
    x = np.random.default_rng(1).normal(size=space.size)
    normal, typed = normalise(stated).constraints[0], stated.constraints[0]
    found = space.affine(Family(normal.domain, normal.excess))
    assert found.matrix @ x + found.offset == pytest.approx(
        evaluate(Family(typed.domain, typed.excess), instance, space.point(x))
    )


def test_sparse_data_stays_sparse():
    stated = problem("0", "y .* (X*w) >= 1").model
    size = 100_000
    data = {"X": sp.eye_array(size, format="csr"), "y": np.ones(size)}
    constraint = stated.constraints[0]
    found = Space(stated.variables, Instance(stated, data)).affine(Family(constraint.domain, constraint.left))
    assert found.matrix.nnz == size
