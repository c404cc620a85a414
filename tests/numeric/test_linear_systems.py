"""Large symmetric systems against NumPy's dense solver."""

import numpy as np
import pytest
import scipy.sparse as sp

from dualderive.numeric.solver import linear_systems
from dualderive.numeric.solver.linear_systems import definite_solution, nearest_solution


@pytest.mark.parametrize("bounds", [0, 200, 299, 300])
def test_rows_with_one_entry_change_no_solution(bounds):
    random, n = np.random.default_rng(bounds), 300
    fixing = sp.diags_array(random.uniform(1, 2, n), format="csr")[random.permutation(n)[:bounds]]
    rows = sp.vstack(
        [sp.random_array((120, n), density=0.05, random_state=random), fixing, sp.eye_array(5, n)], format="csr"
    )
    give = np.concatenate([np.ones(120), np.zeros(bounds), np.ones(5)])
    corner, right = sp.diags_array(random.uniform(1, 2, n), format="csr"), random.normal(size=n + len(give))
    whole = sp.block_array([[corner, rows.T], [rows, sp.diags_array(-give)]]).toarray()
    found = nearest_solution(corner, rows, give)(right, np.zeros(len(right)))
    assert found == pytest.approx(np.linalg.solve(whole, right), abs=1e-9)


def test_a_bound_that_stands_twice_keeps_its_share():
    n = 300
    rows = sp.vstack([sp.eye_array(n - 1, n), sp.eye_array(1, n)], format="csr")
    right, start = np.append(np.ones(n), np.zeros(n)), np.append(np.zeros(2 * n - 1), 0.25)
    x, z = np.split(nearest_solution(sp.eye_array(n, format="csr"), rows)(right, start), 2)
    assert x == pytest.approx(np.eye(n)[-1]) and z[0] + z[-1] == pytest.approx(1) and min(z[0], z[-1]) > 0.2


@pytest.mark.parametrize("tangled", [True, False])
def test_a_definite_system_is_factored_only_if_iterating_is_slow(tangled, monkeypatch):
    random, n, factored = np.random.default_rng(0), 1000, []
    monkeypatch.setattr(linear_systems, "nearest_solution", lambda own: factored.append(own) or nearest_solution(own))
    edges = sp.eye_array(n) - sp.eye_array(n, k=1)
    edges = sp.vstack([edges, sp.random_array((n, n), density=3 / n, random_state=random)]) if tangled else edges
    matrix, right = sp.csr_array(edges.T @ edges), random.normal(size=n)
    assert definite_solution(matrix, right) == pytest.approx(np.linalg.solve(matrix.toarray(), right), abs=1e-4)
    assert bool(factored) != tangled
