"""Values, points, multipliers and statuses of problems whose answers are known."""

import itertools
import math

import numpy as np
import pytest
import scipy.sparse as sp

from dualderive.errors import Unfinished
from dualderive.numeric.solve import solve
from dualderive.numeric.solver import integer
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


@pytest.mark.parametrize("objective", ["min x * y", "min x^3", "min a * x^2"])
def test_a_nonconvex_problem_is_unfinished(objective):
    with pytest.raises(Unfinished, match="convex"):
        solve(problem(objective, parameters={"a": "scalar"}), {"a": -1})


@pytest.mark.parametrize(("attribute", "levels"), [("binary", (0, 1)), ("sign", (-1, 1)), ("integer", range(-6, 7))])
def test_branch_and_bound_agrees_with_enumeration(attribute, levels):
    random = np.random.default_rng(0)
    a, b = random.normal(size=(6, 3)), 3 * random.normal(size=6)
    nearest = problem(
        "min norm(A*x + y - b)^2 + y^2",
        variables={"x": f"{attribute} vector(n)", "y": "scalar"},
        parameters={"A": "matrix(m, n)", "b": "vector(m)"},
    )
    residuals = {x: b - a @ x for x in itertools.product(levels, repeat=3)}
    value, best = min((own @ own - own.sum() ** 2 / 7, x) for x, own in residuals.items())
    found = solve(nearest, {"A": a, "b": b})
    assert (found.value, found.multipliers) == (pytest.approx(value), {})
    assert found.variables == {"x": list(best), "y": pytest.approx(residuals[best].sum() / 7, abs=1e-5)}


@pytest.mark.parametrize("offset", [0, 1, -1000])
def test_a_loose_tolerance_is_a_share_of_the_whole_value(offset):
    random = np.random.default_rng(0)
    weights = random.integers(10, 1000, (3, 14))
    data = {"A": weights, "b": weights.sum(axis=1) // 3, "c": weights.mean(axis=0) + random.integers(0, 300, 14)}
    points = np.array(list(itertools.product((0, 1), repeat=14)))
    best = (points[(points @ weights.T <= data["b"]).all(axis=1)] @ data["c"]).max()
    parameters = {"A": "matrix(m, n)", "b": "vector(m)", "c": "vector(n)", "d": "scalar"}
    packing = problem("max c'*x - d", "A*x <= b", variables={"x": "binary vector(n)"}, parameters=parameters)
    found = solve(packing, data | {"d": best + offset}, tolerance=0.3, thorough=True)
    assert found.value == pytest.approx(-offset, rel=0.3, abs=1e-3)


def test_branch_and_bound_finds_infeasibility_and_admits_its_limit(monkeypatch):
    odd = problem("min x^2 + y^2", "2*x + 2*y == 1", "abs(x) <= 3", variables={"x, y": "integer"})
    assert solve(odd, {}).status == "infeasible"
    monkeypatch.setattr(integer, "MOST_NODES", 2)
    assert (solve(odd, {}).status, solve(odd, {}).value) == ("failed", None)


@pytest.mark.parametrize(
    ("objective", "data", "value"),
    [
        ("min x' * Q * x - sum(x)", {"Q": [[1, 3], [-3, 1]]}, -0.5),
        ("max x' * Q * x - sum(x)", {"Q": [[-1, 0], [0, -1]]}, 0.5),
        ("min (1 - a) * sum_squares(x) + a * norm(x, 1) - sum(x)", {"a": 0.5}, -0.25),
        ("min sum(w .* exp(x)) - sum(x)", {"w": [1, 1]}, 2),
        ("min sum(x .^ a) - 2 * sum(x)", {"a": 2}, -2),
    ],
)
def test_a_problem_that_only_its_data_makes_convex(objective, data, value):
    declared = {"Q": "matrix(2, 2)", "a": "scalar", "w": "vector(2)"}
    loose = problem(objective, variables={"x": "vector(2)"}, parameters=declared)
    assert solve(loose, data).value == pytest.approx(value, abs=1e-6)


@pytest.mark.parametrize(
    ("objective", "constraints", "value"),
    [
        ("min 3*x + 4*y", ["x^2 + y^2 <= 1e12"], -5e6),
        ("min 1e6 * (3*x + 4*y)", ["x^2 + y^2 <= 1e-8"], -500),
        ("min x + y", ["x^4 + y^4 <= 2e12"], -2e3),
        ("min exp(x) + exp(y)", ["x + y >= 60"], 2 * math.exp(30)),
        ("min (x - 1e4)^4 + (x + 1e4)^4", [], 2e16),
        ("max sqrt(x) + sqrt(y)", ["x + y <= 2e10"], 2e5),
        ("min 1/x + 4/y", ["x + y == 1e-6"], 9e6),
    ],
)
def test_a_badly_scaled_problem_is_neither_infeasible_nor_a_failure(objective, constraints, value):
    found = solve(problem(objective, *constraints), {})
    assert (found.status, found.value) == ("optimal", pytest.approx(value, rel=1e-5))


@pytest.mark.parametrize(
    ("objective", "constraints", "value"),
    [
        ("min y", ["norm([x, y]) <= x", "y >= -1"], 0),
        ("min exp(-y)", ["norm([x, y]) <= x"], 1),
        ("min y", ["[[y + 1, 0, 0], [0, x, y], [0, y, 0]] >> 0"], 0),
        ("min 1e12 / x + 1e-8 * x + 1e12 * y^2 / x", [], 200),
    ],
)
def test_a_problem_at_the_limit_of_rounding_gets_its_value_or_none(objective, constraints, value):
    found = solve(problem(objective, *constraints), {})
    assert found.status == "failed" or found.value == pytest.approx(value, rel=1e-4, abs=1e-4)


@pytest.mark.parametrize(("term", "value"), [("-log(1 - x'*x)", 0), ("1 / (1 - x'*x)", 1), ("(1 + x'*x)^1.5", 1)])
def test_a_scalar_function_of_a_sum_of_squares(term, value):
    assert solve(problem(f"min {term}", variables={"x": "vector(3)"}), {}).value == pytest.approx(value, abs=1e-6)


def test_scs_is_not_given_a_problem_without_constraints():
    assert solve(problem("min (x - 1)^2"), {}, solver="SCS").status in ("optimal", "failed")


def test_a_multiplier_survives_rescaling():
    found = solve(problem("min 3*x + 4*y", {"m": "x^2 + y^2 <= 1e12"}), {})
    assert found.multipliers["m"] == pytest.approx(2.5e-6, rel=1e-3)
    assert found.variables == pytest.approx({"x": -6e5, "y": -8e5}, rel=1e-3)


@pytest.mark.parametrize(
    ("term", "value"),
    [
        ("w * exp(x / w)", 0),
        ("x^2 / w", 0),
        ("w * abs(x / (4*w))^(4/3)", 0),
        ("x^2 / (w * y)", 0),
        ("-w * log(x / w)", -1),
    ],
)
def test_a_perspective_is_closed_where_a_parameter_is_zero(term, value):
    closed = problem(f"min {term} - x", "x <= 1", "y == 1", parameters={"w": "nonnegative"})
    assert solve(closed, {"w": 0}).value == pytest.approx(value, abs=1e-4)


@pytest.mark.parametrize("horizon", [1, 2, 3])
def test_shifted_vectors_over_a_range_that_may_be_empty(horizon):
    chain = problem(
        "min sum(quad_form((B * u[t+1] if t < T) - (u[t] if t > 1) - c, P) for t in T)"
        " + sum(norm(u[t])^2 for t in 2..T)",
        variables={"u[t in 2..T]": "vector(n)", "x": "scalar"},
        parameters={"B": "matrix(n, n)", "P": "pd matrix(n, n)", "c": "vector(n)"},
    )
    b, c = np.array([[1, 2], [0, 3]]), np.array([1, -1])
    shifts = np.kron(np.eye(horizon, horizon - 1), b) - np.kron(np.eye(horizon, horizon - 1, -1), np.eye(2))
    target = np.tile(c, horizon)
    wanted = target @ np.linalg.solve(np.eye(2 * horizon) + shifts @ shifts.T, target)
    assert solve(chain, {"B": b, "P": np.eye(2), "c": c, "T": horizon}).value == pytest.approx(wanted)


def test_a_constant_list_has_a_maximum():
    assert solve(problem("min x^2 + max(0 * r for r in T) + min(r for r in T)"), {"T": 3}).value == pytest.approx(1)


def test_a_power_of_an_index_does_not_overflow():
    assert solve(problem("min sum(t^6 for t in T)"), {"T": 10**4}).value == pytest.approx(1e28 / 7, rel=1e-3)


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


@pytest.mark.parametrize(
    "objective",
    [
        "quad_form(x - 1, inv(P)) + sum(x)",
        "sqrt(x' * P * x) + sum_squares(x - 1)",
        "quad_form(x - 1, P) / t + t + sum_squares(x)",
        "quad_form(x - 1, inv(P + A' * A)) / t + t + sum_squares(x)",
        "sum(abs(A[i, j]) * x[j] + A[i, j]^2 * x[j]^2 + pos(A[i, j]) * x[j] for i in n, j in n) + sum_squares(x)",
        "sum(pos(1 - W[y[i]]' * A[i]) + A[:, i]' * W[y[i]] for i in n) + norm(W, fro)^2",
        "sum((norm(A[i]) + norm(A[:, i], 1)) * x[i] for i in n) + norm(A, fro) + sum_squares(x)",
    ],
)
def test_functions_of_a_sparse_matrix_keep_it_sparse(objective, monkeypatch):
    stated = problem(
        f"min {objective}",
        variables={"x": "vector(n)", "t": "nonnegative", "W": "matrix(2, n)"},
        parameters={"A": "matrix(n, n)", "P": "pd matrix(n, n)", "y": "member(2) vector(n)"},
    )
    a = sp.csr_array(np.triu(np.random.default_rng(0).normal(size=(6, 6)))[::-1])
    data, labels = {"A": a, "P": a @ a.T + sp.eye_array(6)}, {"y": [1, 2, 2, 1, 2, 1]}
    wanted = solve(stated, labels | {name: own.toarray() for name, own in data.items()}).value
    toarray = sp.csr_array.toarray
    monkeypatch.setattr(
        sp.csr_array, "toarray", lambda own, **how: toarray(own, **how) if own.shape != (6, 6) else None
    )
    assert solve(stated, labels | data).value == pytest.approx(wanted, rel=1e-5)
