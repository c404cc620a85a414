"""Values, points, multipliers and statuses of problems whose answers are known."""

import math

import numpy as np
import pytest
import scipy.sparse as sp

from dualderive.errors import Unfinished
from dualderive.numeric.solve import solve
from dualderive.parse import parse_mapping


def problem(objective, *constraints, variables=None, **more):
    sense, _, text = objective.partition(" ")
    listed = {"subject_to": list(constraints)} if constraints else {}
    return parse_mapping({"variables": variables or {"x, y": "scalar"}, sense: text, **listed, **more})


@pytest.mark.parametrize(
    ("objective", "constraints", "value"),
    [
        ("min x^2", ["x >= 3"], 9),
        ("min 1/x", [], 0),
        ("min exp(-x)", [], 0),
        ("max -1/sqrt(x)", [], 0),
        ("min logistic(x) + 2", [], 2),
        ("min y", ["[[x, 1], [1, y]] >> 0"], 0),
        ("min exp(-x)", ["x^2 / y <= 0"], 1),
        ("min x", ["(x - 3)^2 <= 0"], 3),
        ("min x - 0 * log(x)", [], 0),
        ("min x^3", ["x >= 0", "x >= -1"], 0),
        ("min x", ["x >= 1e9"], 1e9),
        ("min 1e-9 * x - log(x)", [], 1 - math.log(1e9)),
        ("min 3", ["1 <= 2"], 3),
        ("min x", ["x >= 1", "0 * y <= 1"], 1),
        ("min (exp(x) + exp(-x))^2", [], 4),
        ("max log(x) + log(y)", ["x + y <= 2"], 0),
    ],
)
def test_optimal_values(objective, constraints, value):
    found = solve(problem(objective, *constraints), {})
    assert (found.status, found.value) == ("optimal", pytest.approx(value, rel=5e-5, abs=5e-5))


@pytest.mark.parametrize(
    ("objective", "constraints", "status"),
    [
        ("min x", [], "unbounded"),
        ("min -log(x)", [], "unbounded"),
        ("max sqrt(x)", [], "unbounded"),
        ("min x", ["x^2 <= y"], "unbounded"),
        ("min 0", ["exp(x) <= 0"], "infeasible"),
        ("min y^2", ["1/x <= 0"], "infeasible"),
        ("min -x - y", ["x - y >= 1", "y - x >= 1"], "infeasible"),
        ("min y - log(x)", ["x <= -1"], "infeasible"),
        ("min x^2", ["2 <= 1"], "infeasible"),
        ("min 3", ["2 <= 1"], "infeasible"),
    ],
)
def test_problems_without_an_optimum(objective, constraints, status):
    found = solve(problem(objective, *constraints), {})
    assert (found.status, found.value, found.variables) == (status, None, {})


@pytest.mark.parametrize("sense", ["min", "max"])
@pytest.mark.parametrize("relation", ["x + y == r", "r == x + y", "x == r - y", "x + y >= r", "-x - y <= -r"])
def test_a_shadow_price_is_the_rate_of_change_in_the_right_side(sense, relation):
    objective = f"{sense} {'-' * (sense == 'max')}(x^2 + 2*y^2)"
    shifted = problem(objective, {"m": f"{relation} + d"}, parameters={"r, d": "scalar"})
    low, high = (solve(shifted, {"r": 3, "d": d}).value for d in (-0.01, 0.01))
    rate = (high - low) / 0.02
    assert solve(shifted, {"r": 3, "d": 0}, convention="shadow-price").multipliers["m"] == pytest.approx(rate, rel=1e-4)
    standard = rate * (1 if ">=" in relation else -1) * (1 if sense == "min" else -1)
    assert solve(shifted, {"r": 3, "d": 0}).multipliers["m"] == pytest.approx(standard, rel=1e-4)


def test_a_semidefinite_multiplier_is_a_matrix():
    found = solve(problem("min x", {"Z": "[[x, 1], [1, x]] >> 0"}), {})
    np.testing.assert_allclose(found.multipliers["Z"], [[0.5, -0.5], [-0.5, 0.5]], atol=1e-5)


def test_multipliers_are_named_and_kept_constraints_have_none():
    found = solve(problem("min x + 2*y", "x >= 1", {"k": "y >= 1"}, keep=["k"]), {}, names=["mu", None])
    assert found.multipliers == {"mu": pytest.approx(1)}
    assert found.prices[1] is None


def test_results_are_nested_like_data():
    ragged = problem(
        "min sum((a[i, y] - c[i, y])^2 for i in n, y in Y[i]) + sum((d[i, j] - i - j)^2 for i in n, j in n if i < j)",
        {"m": "a[i, y] >= 0 for i in n, y in Y[i]"},
        variables={"a[i in n, y in Y[i]]": "scalar", "d[i in n, j in n if i < j]": "scalar", "unused": "vector(n)"},
        parameters={"c[i in n, y in Y[i]]": "scalar"},
    )
    found = solve(ragged, {"c": [[1], [2, -3], [4]]})

    def rounded(rows):
        return [np.round(row, 3).tolist() for row in rows]

    assert rounded(found.variables["a"]) == [[1], [2, 0], [4]]
    assert rounded(found.multipliers["m"]) == [[0], [0, 6], [0]]
    assert rounded(found.variables["d"]) == [[3, 4], [5], []]
    assert found.variables["unused"] == [0, 0, 0]


@pytest.mark.parametrize("term", ["w * log(x)", "w * sqrt(x)", "-w / x", "w * entr(x)", "sum(w * log(x) for i in 2)"])
def test_a_zero_weight_keeps_the_domain(term):
    found = solve(problem(f"min (x + 1)^2 - ({term})", parameters={"w": "nonnegative"}), {"w": 0})
    assert found.value == pytest.approx(1, abs=1e-4)


def test_an_empty_sum_drops_the_domain():
    empty = problem("min (x + 1)^2 - sum(log(x) for i in S)", sets={"S": "subset(n)"})
    assert solve(empty, {"S": [], "n": 2}).value == pytest.approx(0, abs=1e-6)


def test_an_empty_family_has_no_members():
    flow = problem(
        "min sum(f[u, v] for (u, v) in E) + x^2",
        {"m": "f[u, v] >= 1 for (u, v) in E"},
        variables={"f[(u, v) in E]": "nonnegative", "x": "scalar"},
        sets={"E": "subset(V, V)"},
    )
    found = solve(flow, {"E": []})
    assert (found.value, found.variables["f"], found.multipliers["m"]) == (pytest.approx(0, abs=1e-7), [], [])


def test_a_sign_that_only_an_assumption_proves():
    mixed = problem("min (1 - a) * exp(x) + a * x^2 - x", parameters={"a": "nonnegative"}, assume=["a <= 1"])
    assert solve(mixed, {"a": 0}).value == pytest.approx(1, abs=1e-6)
    assert solve(mixed, {"a": 1 + 1e-12}).value == pytest.approx(-0.25, abs=1e-6)


@pytest.mark.parametrize(
    ("objective", "constraints", "values"),
    [
        ("min quad_form(x, P) - c' * x", [], (-0.25, None)),
        ("max c' * x", ["x' * P * x <= 4"], (2, None)),
        ("max c' * x", ["sqrt(x' * P * x) <= 2"], (2, None)),
        ("min matrix_frac(x, P)", ["x == c"], (1, None)),
    ],
)
def test_a_singular_semidefinite_matrix(objective, constraints, values):
    singular = problem(
        objective, *constraints, variables={"x": "vector(n)"}, parameters={"P": "psd matrix(n, n)", "c": "vector(n)"}
    )
    found = [solve(singular, {"P": [[1, 2], [2, 4]], "c": c}) for c in ([1, 2], [1, 0])]
    assert [own.value for own in found] == [pytest.approx(values[0], abs=1e-6), None]
    assert found[1].status == ("infeasible" if "frac" in objective else "unbounded")
    assert solve(singular, {"P": np.zeros((2, 2)), "c": [0, 0]}).value == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("attributes", "value"), [("binary", 5), ("sign", 2), ("nonnegative integer", 5), ("nonnegative", 7.5)]
)
def test_integer_linear_problems(attributes, value):
    knapsack = problem("max 5*x + 3*y", "2*x + 3*y <= 3", variables={"x, y": attributes})
    assert solve(knapsack, {}).value == pytest.approx(value)


def test_several_attributes_at_once():
    nearest = problem(
        "min norm(X - C, fro)^2",
        variables={"X": "nonnegative psd matrix(2, 2)"},
        parameters={"C": "matrix(2, 2)"},
    )
    assert solve(nearest, {"C": [[1, -1], [-1, 1]]}).value == pytest.approx(2, abs=1e-6)


@pytest.mark.parametrize(
    ("objective", "variables", "reason"),
    [("min x * y", None, "convex"), ("min x^3", None, "convex"), ("min (x - 0.3)^2", {"x": "integer"}, "linear")],
)
def test_other_nonconvex_problems_are_unfinished(objective, variables, reason):
    with pytest.raises(Unfinished, match=reason):
        solve(problem(objective, variables=variables), {})


def test_a_written_out_problem_agrees_with_its_matrix_form():
    random = np.random.default_rng(0)
    a, b, c = random.integers(1, 9, (12, 35)), random.integers(50, 99, 12), random.integers(1, 9, 35)

    def row(weights):
        return " + ".join(f"{weight}*x{j}" for j, weight in enumerate(weights))

    relations = ["==", *["<="] * 11]
    rows = [f"{row(a[i])} {relations[i]} {b[i]}" if i != 5 else f"{b[i]} >= {row(a[i])}" for i in range(12)]
    written = problem(f"max {row(c)} - x0^2", *rows, variables={f"x{j}": "nonnegative" for j in range(35)})
    compact = problem(
        "max c' * x - x[1]^2",
        "A[1]' * x == b[1]",
        "A[i]' * x <= b[i] for i in 2..12",
        variables={"x": "nonnegative vector(35)"},
        parameters={"A": "matrix(12, 35)", "b": "vector(12)", "c": "vector(35)"},
    )
    found, wanted = solve(written, {}), solve(compact, {"A": a, "b": b, "c": c})
    assert found.value == pytest.approx(wanted.value)
    np.testing.assert_allclose(np.concatenate(found.prices), np.concatenate(wanted.prices), atol=1e-5)


def test_a_sparse_matrix_is_never_made_dense():
    size = 100_000  # as a dense array it would take 80 GB
    sparse = problem(
        "min quad_form(x, P) / 2 + sum(y[i] * (A[i]' * x) for i in n) + sum(A' * x) + trace(A)",
        variables={"x": "vector(n)"},
        parameters={"A": "nonnegative matrix(n, n)", "P": "pd matrix(n, n)", "y": "vector(n)"},
    )
    found = solve(sparse, {"A": sp.eye_array(size), "P": 2 * sp.eye_array(size), "y": np.ones(size)})
    assert found.value == pytest.approx(0, abs=1e-3)
