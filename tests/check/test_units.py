"""Verdicts do not depend on the units of the data, nor on a constant in the objective."""

import itertools

import numpy as np
import pytest

import dualderive

LP = {
    "parameters": {"A": "matrix(m, n)", "b": "vector(m)", "c": "vector(n)", "k": "scalar"},
    "variables": {"x": "nonnegative vector(n)"},
    "minimize": "c' * x + k",
    "subject_to": ["A * x >= b"],
}
SCALES = (1e-9, 1, 1e9)


def lp_dual(factor):
    return {
        "variables": {"y": "nonnegative vector(m)"},
        "maximize": f"{factor} * b' * y + k",
        "subject_to": "A' * y <= c",
    }


def lp_data(rows, columns, cost, constant=0):
    matrix, b, c = np.array([[1.0, 2], [3, 1]]), np.array([4.0, 6]), np.array([2.0, 3])
    return {"A": rows * columns * matrix, "b": rows * b, "c": cost * columns * c, "k": constant}


@pytest.mark.parametrize("units", [*itertools.permutations(SCALES), (1, 1, 1, 1e9), (1, 1, 1e-9, 1)])
def test_an_lp_in_any_units(units):
    data = lp_data(*units)
    verdicts = [dualderive.verify(LP, dual=dual, data=data).verdict for dual in (None, lp_dual(1), lp_dual(1.01))]
    assert verdicts == ["strong", "strong", "wrong"]


@pytest.mark.parametrize(("cost", "radius"), [(1e-4, 1), (1, 1e-6), (1e9, 1e-6), (1e-9, 1e6), (1, 1e6)])
def test_a_problem_in_numbers_with_a_curved_constraint(cost, radius):
    primal = {
        "variables": {"x, y": "scalar"},
        "minimize": f"{cost} * (3*x + 4*y)",
        "subject_to": f"x^2 + y^2 <= {radius}^2",
    }
    (trial,) = dualderive.verify(primal).instances
    assert (trial.verdict, trial.slater) == ("strong", True)
    assert trial.dual == pytest.approx(-5 * cost * radius, rel=1e-5, abs=0)
    assert dualderive.verify(primal, dual={"maximize": f"-5.1 * {cost} * {radius}"}).verdict == "wrong"


@pytest.mark.parametrize("cost", [1e-9, 1e9])
@pytest.mark.parametrize(
    ("objective", "constraints"),
    [("x + y", ["x + y >= 1/2", "x * (1 - x) == 0", "y^2 == y"]), ("exp(-x)", ["x^2 / y <= 0"])],
)
def test_a_gap_is_seen_in_any_units(objective, constraints, cost):
    primal = {"variables": {"x, y": "scalar"}, "minimize": f"{cost} * ({objective})", "subject_to": constraints}
    (trial,) = dualderive.verify(primal).instances
    assert trial.verdict == "weak"
    assert trial.primal == pytest.approx(cost, rel=1e-3, abs=0)


def test_a_tiny_value_is_printed():
    assert "6.8e-09" in str(dualderive.verify(LP, data=lp_data(1, 1, 1e-9)))
