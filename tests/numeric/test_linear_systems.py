"""Large symmetric systems against NumPy's dense solver."""

import numpy as np
import pytest
import scipy.sparse as sp

import dualderive
from dualderive.numeric.solver import linear_systems
from dualderive.numeric.solver.linear_systems import definite_solution, nearest_solution


@pytest.mark.parametrize("filled", [False, True])
@pytest.mark.parametrize("bounds", [0, 200, 299, 300])
def test_rows_with_one_entry_change_no_solution(bounds, filled):
    random, n = np.random.default_rng(bounds), 300
    fixing = sp.diags_array(random.uniform(1, 2, n), format="csr")[random.permutation(n)[:bounds]]
    rows = sp.vstack(
        [sp.random_array((120, n), density=0.05, random_state=random), fixing, sp.eye_array(5, n)], format="csr"
    )
    give = np.concatenate([np.ones(120), np.zeros(bounds), np.ones(5)])
    corner, right = sp.diags_array(random.uniform(1, 2, n), format="csr"), random.normal(size=n + len(give))
    whole = sp.block_array([[corner, rows.T], [rows, sp.diags_array(-give)]]).toarray()
    found = nearest_solution(corner, rows, give, filled)(right, np.zeros(len(right)))
    assert found == pytest.approx(np.linalg.solve(whole, right), abs=1e-9)


@pytest.mark.parametrize("filled", [False, True])
@pytest.mark.parametrize("curved", [0, 150, 300])
def test_a_singular_system_is_solved_near_the_start(curved, filled):
    random, n = np.random.default_rng(curved), 300
    rows = sp.random_array((250, n), density=0.03, random_state=random, format="csr")
    rows, corner = sp.vstack([rows, rows[:20]], format="csr"), sp.diags_array(1.0 * (np.arange(n) < curved)).tocsr()
    whole = sp.block_array([[corner, rows.T], [rows, None]]).toarray()
    right, start = whole @ (one := random.normal(size=len(whole))), random.normal(one, 1e-4)
    found = nearest_solution(corner, rows, filled=filled)(right, start)
    assert whole @ found == pytest.approx(right, abs=1e-11)
    assert found == pytest.approx(start, abs=0.05)


@pytest.mark.parametrize("filled", [False, True])
def test_a_bound_that_stands_twice_keeps_its_share(filled):
    n = 300
    rows = sp.vstack([sp.eye_array(n - 1, n), sp.eye_array(1, n)], format="csr")
    right, start = np.append(np.ones(n), np.zeros(n)), np.append(np.zeros(2 * n - 1), 0.25)
    x, z = np.split(nearest_solution(sp.eye_array(n, format="csr"), rows, filled=filled)(right, start), 2)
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


def test_a_lasso_whose_factors_fill_in_is_exact_without_qdldl(monkeypatch):
    random, m = np.random.default_rng(0), 1500
    A, b = sp.random_array((m, 2 * m), density=4 / m, random_state=random, format="csr"), random.normal(size=m)
    text = "parameters: {A: 'matrix(m, n)', b: vector(m)}\nvariables: {x: vector(n)}\n"
    monkeypatch.delattr(linear_systems, "qdldl")
    found = dualderive.solve(
        dualderive.loads(text + "minimize: sum_squares(A*x - b)/2 + norm(x, 1)/4"), {"A": A, "b": b}
    )
    slope = 4 * (b - A @ (x := np.asarray(found.variables["x"]))) @ A
    assert slope[x != 0] == pytest.approx(np.sign(x[x != 0]), abs=1e-12) and np.abs(slope).max() <= 1 + 1e-12
