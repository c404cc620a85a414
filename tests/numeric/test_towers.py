"""Clarabel is slow among many power cones, or stalls, so it is given second-order cones in their place."""

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.optimize import minimize

import dualderive
from dualderive.numeric.clock import Clock
from dualderive.numeric.solver.backends import by_clarabel
from dualderive.numeric.solver.certificates import farkas_ray, optimality_errors
from dualderive.numeric.solver.cones import Cones, Power
from dualderive.numeric.solver.program import Program
from dualderive.numeric.solver.towers import solved_in_towers


def means(alphas, legs, least=0.0):
    """max Σu with least <= u <= p^alpha q^(1 - alpha), for given legs."""
    n = len(alphas)
    tops = sp.csr_array((-np.ones(n), (3 * np.arange(n) + 2, np.arange(n))), (3 * n, n))
    b = np.concatenate([np.full(n, -least), np.column_stack([legs, np.zeros(n)]).ravel()])
    cones = Cones(0, n, [Power(n + np.arange(3 * n).reshape(n, 3), alphas)])
    return Program.linear(-np.ones(n), sp.vstack([-sp.eye_array(n), tops]), b, cones)


def solved(program):
    return solved_in_towers(program, lambda own: by_clarabel(own, Clock(), 1e-10))


@pytest.mark.parametrize("alpha", [1 / 2, 1 / 4, 1 / 3, 2 / 3, 1 / 1.7, 0.99])
def test_what_is_found_holds_of_the_power_cones(alpha):
    random = np.random.default_rng(0)
    alphas = random.permutation([alpha] * 100 + [0.2] * 100 + [1 / np.pi] * 3)
    legs = random.uniform(0.5, 2, (len(alphas), 2))
    claim = solved(program := means(alphas, legs))
    assert claim.pair.x == pytest.approx(legs[:, 0] ** alphas * legs[:, 1] ** (1 - alphas), rel=1e-7)
    assert optimality_errors(program, claim.pair, 1.0).worst < 1e-5
    assert not claim.converged  # so that nobody takes the solver's word for it

    claim = solved(program := means(alphas, legs, least=1.5))
    assert claim.status == "infeasible" and farkas_ray(program, claim.pair.z) is not None


@pytest.mark.parametrize(("alpha", "count"), [(1 / np.pi, 200), (1 / 3 + 1e-9, 200), (1 / 3, 5)])
def test_a_few_cones_or_an_exponent_that_is_no_fraction_are_left_alone(alpha, count):
    assert solved(means(np.full(count, alpha), np.ones((count, 2)))) is None


@pytest.mark.parametrize(("rows", "columns"), [(1000, 30), (10_000, 2)])
def test_a_long_fit_in_the_fourth_power_has_the_digits_that_it_claims(rows, columns):
    random = np.random.default_rng(1)
    A, b = random.normal(size=(rows, columns)), random.normal(size=rows)
    text = "parameters: {A: 'matrix(m, n)', b: vector(m)}\nvariables: {x: vector(n)}\nminimize: norm(A*x - b, 4)"
    found = dualderive.solve(dualderive.loads(text), {"A": A, "b": b})
    best = minimize(
        lambda x: np.mean((A @ x - b) ** 4) / 4,
        np.zeros(columns),
        method="trust-exact",
        jac=lambda x: (A @ x - b) ** 3 @ A / rows,
        hess=lambda x: 3 * (A.T * (A @ x - b) ** 2) @ A / rows,
        tol=1e-11,
    ).x
    assert found.status == "optimal"
    assert abs(found.value - np.linalg.norm(A @ best - b, 4)) <= found.error + 1e-12 < 1e-5 * found.value
    assert (np.abs(found.variables["x"] - best) <= np.asarray(found.errors["variables"]["x"]) + 1e-9).all()
