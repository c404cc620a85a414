"""Parts of the format that need data of a special kind, each against a value worked out apart from the engine."""

import numpy as np
import pytest

import dualderive

CASES = {
    "member": (
        {
            "parameters": {"label[i in m]": "member(n)", "b": "vector(m)"},
            "variables": {"x": "vector(n)"},
            "minimize": "sum(x)",
            "subject_to": ["x[label[i]] >= b[i] for i in m"],
        },
        {"n": 2, "label": [1, 2, 1], "b": [1, 2, 5]},
        5 + 2,
    ),
    "geo_mean": (
        {"parameters": {"p": "positive vector(n)"}, "variables": {"x": "vector(n)"}, "maximize": "geo_mean(x)"}
        | {"subject_to": ["p' * x <= 6"]},
        {"p": [1, 2, 4]},
        6 / 3 / (1 * 2 * 4) ** (1 / 3),
    ),
    "A-optimal design": (
        {
            "parameters": {"v[i in m]": "vector(n)"},
            "variables": {"x": "nonnegative vector(m)"},
            "minimize": "trace(inv(sum(x[i] * v[i] * v[i]' for i in m)))",
            "subject_to": ["sum(x) == 1"],
        },
        {"v": [[1, 0], [0, 2]]},
        (1 + 1 / 2) ** 2,
    ),
    "ragged vectors": (
        {
            "parameters": {"c[g in G]": "vector(J[g])"},
            "variables": {"x[g in G]": "vector(J[g])"},
            "minimize": "sum(c[g]' * x[g] for g in G)",
            "subject_to": ["norm(x[g]) <= 1 for g in G"],
        },
        {"c": [[3, 4], [2], [1, 2, 2]]},
        -(5 + 2 + 3),
    ),
    "0..T": (
        {
            "variables": {"x[t in 0..T]": "scalar"},
            "minimize": "sum((x[t] - x[t-1])^2 for t in 1..T)",
            "subject_to": ["x[0] == 0", "x[T] == 6"],
        },
        {"T": 4},
        6**2 / 4,
    ),
    "kept bounds between variables": (
        {
            "parameters": {"f": "vector(m)", "c": "matrix(m, n)"},
            "variables": {"x": "binary matrix(m, n)", "y": "binary vector(m)"},
            "minimize": "f' * y + dot(c, x)",
            "subject_to": {"v": "sum(x[:, j]) == 1 for j in n", "open": "x[i, j] <= y[i] for i in m, j in n"},
            "keep": ["open"],
        },
        {"f": [3, 4], "c": [[1, 2, 9], [5, 1, 1]]},
        3 + 4 + 1 + 1 + 1,
    ),
    "a relative entropy from data with a zero": (
        {
            "parameters": {"q": "nonnegative vector(n)"},
            "variables": {"p": "vector(n)"},
            "minimize": "sum(q[i] * log(q[i] / p[i]) for i in n)",
            "subject_to": ["sum(p) == 2"],
        },
        {"q": [0.25, 0, 0.75]},
        -np.log(2),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_printed_dual_has_the_known_value(name):
    problem, data, value = CASES[name]
    dual = dualderive.loads(dualderive.derive(problem).yaml())
    assert dualderive.solve(dual, data).value == pytest.approx(value, rel=1e-5)


@pytest.mark.parametrize("name", ["fenchel", "conic-lp", "norm-minimisation"])
def test_abstract_functions_and_cones_hold_for_concrete_ones(name):
    assert dualderive.verify(dualderive.example(name), samples=4).verdict == "strong"


def test_the_kkt_conditions_hold_at_a_domain_s_edge_under_a_slack_constraint():
    problem = {"variables": {"y": "scalar"}, "minimize": "y", "subject_to": ["y - 2*sqrt(y + 1) <= 5"]}
    assert dualderive.verify(problem).verdict == "strong"


def test_a_kept_choice_between_two_binaries_has_a_dual_that_can_be_solved():
    problem = {
        "variables": {"x1, x2": "binary"},
        "maximize": "16*x1 + 10*x2",
        "subject_to": {"u": "8*x1 + 2*x2 <= 5", "choice": "x1 + x2 <= 1"},
        "keep": ["choice"],
    }
    assert dualderive.solve(dualderive.loads(dualderive.derive(problem).yaml())).value == pytest.approx(13)


def test_nothing_is_recovered_through_a_function_whose_weight_is_zero():
    problem = {
        "variables": {"x, y": "scalar"},
        "minimize": "x",
        "subject_to": ["logistic(x) + y <= 3", "x >= -2"],
    }
    assert "log 0" not in dualderive.kkt(problem).text()
    assert dualderive.verify(problem).verdict == "strong"


def test_a_dual_whose_matrix_is_singular_at_the_optimum_is_solved():
    problem = {
        "parameters": {"A": "symmetric matrix(n, n)", "b": "vector(n)"},
        "variables": {"x": "vector(n)"},
        "minimize": "x' * A * x + 2 * b' * x",
        "subject_to": ["x' * x <= 1"],
    }
    solution = dualderive.solve(dualderive.derive(problem).dual, {"A": [[0, 0], [0, 4]], "b": [0, 2]})
    assert solution.value == pytest.approx(-1, abs=1e-5)
