"""What is left of terms that cancel is 0, also in complex rows and matrix inequalities. A given number is not."""

import numpy as np
import pytest
import scipy.linalg

import dualderive

NEARLY = {"a": 0.1, "b": 0.2, "c": 0.3}  # a + b - c is 6e-17


def outcome(variables, objective, constraints, data, parameters=None, **more):
    parameters = parameters or dict.fromkeys(data, "scalar")
    problem = {"parameters": parameters, "variables": variables, "minimize": objective, "subject_to": constraints}
    solution = dualderive.solve(dualderive.from_dict(problem | more), data)
    return solution.status if solution.value is None else pytest.approx(solution.value, rel=1e-6, abs=1e-7)


@pytest.mark.parametrize(
    ("kind", "objective", "constraints", "expected"),
    [
        ("scalar", "x", ["x == (a + b - c) * 1j + 1"], 1),
        ("scalar", "x", ["1j * x == a + b - c + 1j"], 1),
        ("scalar", "x", ["(a + b - c) * 1j * x + x == 1"], 1),
        ("complex", "0", ["(a + b - c) * x == 1"], "infeasible"),
        ("complex", "0", ["real((a + b - c) * x) >= 1"], "infeasible"),
        ("complex", "real((a + b - c) * conj(x))", [], 0),
        ("scalar", "x", ["[[x, 0], [0, c - a - b]] >> 0"], 0),
        ("scalar", "x", ["[[x, 0], [0, (c - a - b) * x]] >> 0", "x >= 1"], 1),
        ("scalar", "0", ["[[1, 1], [1, (a + b - c) * x]] >> 0"], "infeasible"),
        ("scalar", "x", ["[[x, (a + b - c) * 1j], [(c - a - b) * 1j, 0]] >> 0"], 0),
        ("scalar", "x", ["[[x, 1j, 0], [-1j, 1, 0], [0, 0, c - a - b]] >> 0"], 1),
        ("scalar", "x^2", ["[[c - a - b, 0], [0, 1]] >> 0"], 0),
        ("vector(2)", "sum(x)", ["[[x[k] - k, 0], [0, k * (c - a - b)]] >> 0 for k in 2"], 3),
    ],
)
def test_noise_decides_nothing(kind, objective, constraints, expected):
    assert outcome({"x": kind}, objective, constraints, NEARLY) == expected


@pytest.mark.parametrize(
    "constraint", ["x == 1 + 1j * s", "s * x == 0", "t * x <= 0", "(x - 1)^2 <= -s", "x * t == t * 2"]
)
def test_noise_in_an_abbreviation(constraint):
    where = {"s": "a + b - c", "t": "2 * s * a"}
    assert outcome({"x": "scalar"}, "(x - 1)^2", [constraint], NEARLY, where=where) == 0


@pytest.mark.parametrize(
    ("constraint", "data"),
    [
        ("x == a + b * 1j", {"a": 1e9, "b": 1e-9}),
        ("[[x, 0], [0, a - b]] >> 0", {"a": 1e-20, "b": 2e-20}),
        ("[[x + a + a^2, 0], [0, b]] >> 0", {"a": 1e9, "b": -1e-9}),
    ],
)
def test_a_small_number_beside_a_large_one_stays(constraint, data):
    assert outcome({"x": "scalar"}, "x", [constraint], data) == "infeasible"


def test_a_small_imaginary_part_of_complex_data_stays():
    data, parameters = {"u": [1e9 + 1e-9j, 1e9]}, {"u": "complex vector(n)"}
    assert outcome({"x": "scalar"}, "x", ["x == sum(u)"], data, parameters) == "infeasible"


@pytest.mark.parametrize("seed", range(4))
def test_a_hermitian_equation_has_its_solution(seed):
    """With fused multiplication, the diagonal of B·B' is not exactly real."""
    random = np.random.default_rng(seed)
    a, b = (random.normal(size=(3, 3)) + 1j * random.normal(size=(3, 3)) for _ in range(2))
    a, gram = a - 5 * np.eye(3), b @ b.conj().T
    solutions = {
        "Z == B * B'": gram,
        "Z == inv(B * B')": np.linalg.inv(gram),
        "A * Z * A' == B * B'": np.linalg.solve(a, np.linalg.solve(a, gram).conj().T),
        "A * Z + Z * A' + B * B' == 0": scipy.linalg.solve_continuous_lyapunov(a, -gram),
    }
    variables, parameters = {"Z": "hermitian psd matrix(n, n)"}, {"A, B": "complex matrix(n, n)"}
    for equation, solution in solutions.items():
        assert outcome(variables, "trace(Z)", [equation], {"A": a, "B": b}, parameters) == np.trace(solution).real
