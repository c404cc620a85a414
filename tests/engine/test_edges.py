"""Duals at the edges of their data. Each value was worked out by hand."""

import math
import re

import pytest

import dualderive


def problem(variables, minimize, *constraints, **more):
    return {"variables": variables, "minimize": minimize, "subject_to": list(constraints), **more}


XY = {"x, y": "scalar"}
EDGES = {
    "a zero coefficient": (problem(XY, "y^2", "a*x + y >= 1", parameters={"a": "scalar"}), {"a": 0}, 1),
    "a zero in a family of coefficients": (
        problem({"x, y": "vector(n)"}, "sum_squares(y)", "a .* x + y >= 1", parameters={"a": "vector(n)"}),
        {"a": [0, 2]},
        1,
    ),
    "a zero weight of an entropy": (
        problem({"x": "vector(n)"}, "sum(a .* x .* log(a .* x))", parameters={"a": "nonnegative vector(n)"}),
        {"a": [1, 0]},
        -1 / math.e,
    ),
    "a zero inside a power": (
        problem({"x": "nonnegative"}, "a*x * (a*x)^1.5 + (x - 1)^2 + 2", parameters={"a": "nonnegative"}),
        {"a": 0},
        2,
    ),
    "a node that no arc leaves": (
        problem({"x": "vector(n)"}, "sum(x[i]^4 for (i, j) in E) + norm(x - 1, 1)", sets={"E": "subset(n, n)"}),
        {"n": 2, "E": [[1, 2]]},
        1 - 3 / 4 ** (4 / 3),
    ),
    "a zero weight of an inverse": (
        problem({"X": "psd matrix(n, n)"}, "w * trace(inv(X)) + trace(X) + 1", parameters={"w": "nonnegative"}),
        {"n": 2, "w": 0},
        1,
    ),
    "a zero weight beside a factor that is a sum": (
        problem(
            {"y": "scalar"},
            "w * r * (a*y + 3*y) * log(a*y + 3*y) + (y - 1)^2 + 1",
            parameters={"w, r": "nonnegative", "a": "positive"},
        ),
        {"w": 0, "r": 2, "a": 1},
        1,
    ),
    "a barrier that nothing holds back": (
        problem({"x": "scalar", "X": "psd matrix(2, 2)"}, "(x - 1)^2 + 1", "-log_det(X) <= 2"),
        {},
        1,
    ),
    "the same, with a zero weight": (
        problem({"X": "psd matrix(2, 2)"}, "1 - w * log_det(X)", parameters={"w": "nonnegative"}),
        {"w": 0},
        1,
    ),
    **{
        f"a constraint that holds only for some sizes, at n = {n}": (
            problem({"x": "vector(n)"}, "sum_squares(x - 1) + 1", "x[1] >= x[n] + 1 if n > 1", "x <= 0 if n > 2"),
            {"n": n},
            value,
        )
        for n, value in ((1, 1), (2, 1.5), (3, 7))
    },
    "an entropy under an empty sum": (
        problem(
            {"y": "scalar"},
            "sum(y*log(y) + b[i]*y*log(y) for i in 2..n) + (y + 1)^2 + 1",
            parameters={"b[i in 2..n]": "nonnegative"},
        ),
        {"n": 1, "b": []},
        1,
    ),
    "a perspective inside a perspective": (
        problem({"z": "scalar"}, "z", "2/z <= 1", "rel_entr(z, z) <= 1"),
        {},
        2,
    ),
    "a zero weight of a root that nothing holds back": (
        problem({"z": "scalar"}, "1 - w * z^(1/3)", parameters={"w": "nonnegative"}),
        {"w": 0},
        1,
    ),
    "a weight that is an empty sum of multipliers": (
        problem(
            {"x": "vector(n)"},
            "norm(x[2..n] - x[1..n-1], 1) + sum(x)",
            "(x[j] - 1)^4 <= 1 for i in n, j in n if i < j",
            "x >= -2",
        ),
        {"n": 2},
        0,
    ),
    "a root of data beside the identity": (
        problem(
            {"X": "psd matrix(2, 2)"}, "sqrt(a^2) * trace(X) + X[1, 2]", "X[1, 1] == 1", parameters={"a": "scalar"}
        ),
        {"a": -1},
        0.75,
    ),
    "a zero regulariser": (
        problem(
            {"w": "vector(p)"},
            "r/2 * norm(w)^2 + sum(pos(1 - x[i]' * w) for i in n)",
            parameters={"r": "nonnegative", "x[i in n]": "vector(p)"},
        ),
        {"r": 0, "x": [[1], [-1]]},
        2,
    ),
    "a weight that is an empty sum": (
        problem(
            XY,
            "sum(b[i] * abs(x + y)^1.5 for i in 2..n) + (y - 1)^2 + x",
            "x >= 1",
            parameters={"b[i in 2..n]": "nonnegative"},
        ),
        {"n": 1, "b": []},
        1,
    ),
    "a domain under an empty sum": (problem({"y": "scalar"}, "y - sum(log(y) for i in 2..n)", "y >= -1"), {"n": 1}, -1),
    "a zero divisor under an empty sum": (
        problem(
            {"r[i in 2..n]": "scalar"}, "1 + sum(w * r[i]^2 - r[i] for i in 2..n)", parameters={"w": "nonnegative"}
        ),
        {"n": 1, "w": 0},
        1,
    ),
    "one period": (
        problem({"x": "vector(T)"}, "sum_squares(x) + norm(x[2..T] - x[1..T-1], 1)", "x >= 1"),
        {"T": 1},
        1,
    ),
    "a range that runs backwards": (
        problem({"x": "vector(n)", "y": "scalar"}, "sqrt((y - 3)^2 + sum(x[i]^2 for i in 3..n))", "y <= 1"),
        {"n": 1},
        2,
    ),
    "a bound on no entries": (
        problem({"x": "vector(T)", "t": "scalar"}, "t + sum_squares(x)", "t >= 1", "-x[2..T] <= x[1..T-1] <= x[2..T]"),
        {"T": 1},
        1,
    ),
    "a subset that exists only for some indices": (
        problem(
            {"z[k in K]": "vector(n)"},
            "sum(c[k]' z[k] for k in K)",
            "sum(z[k]) == 1 for k in K",
            "z[k][j] >= 0 for k in 2..K, j in U[k]",
            sets={"U[k in 2..K]": "subset(n)"},
            parameters={"c": "matrix(K, n)"},
        ),
        {"c": [[1, 1], [2, 5]], "U": [[1, 2]]},
        3,
    ),
    "a factor that exists only under its guard": (
        problem(
            {"x": "vector(n)"},
            "sum(abs((a[i-1] * x[i-1] if i > 1)) for i in n) + sum(x)",
            "x >= 1",
            parameters={"a": "vector(n)"},
        ),
        {"a": [-2, 5]},
        4,
    ),
    "a new variable on reversed arcs": (
        problem(
            {"x": "vector(n)"},
            "sum(x[j] * log(x[j]) for (i, j) in E) + sum_squares(x - 1) - 2*x[n]",
            sets={"E": "subset(n, n)"},
        ),
        {"n": 2, "E": [[1, 2], [2, 2]]},
        -2,
    ),
    "a positive integer variable may be 0": (problem({"x": "positive integer"}, "x", "x <= 5"), {}, 0),
    "a perspective of a constant": (problem({"x": "nonnegative"}, "x * exp(1/x)", "x <= 2"), {}, math.e),
    "a zero reference under a zero multiplier": (
        problem(
            {"x, t": "scalar"},
            "-x",
            "rel_entr(x, q) <= t",
            "x <= 1",
            parameters={"q": "nonnegative"},
        ),
        {"q": 0},
        0,
    ),
    "a form in data over a zero weight": (
        problem(
            {"x": "vector(n)"},
            "w * x' * P * x + c' * x + 1",
            parameters={"w": "nonnegative", "P": "pd matrix(n, n)", "c": "vector(n)"},
        ),
        {"w": 0, "P": [[2]], "c": [0]},
        1,
    ),
    "a mixed number": (problem({"x": "scalar"}, "-x", "x <= 2½ + 1 ¼"), {}, -3.75),
}


@pytest.mark.parametrize("name", EDGES)
def test_the_printed_dual_has_the_optimal_value(name):
    stated, data, value = EDGES[name]
    dual = dualderive.solve(dualderive.loads(dualderive.derive(stated).yaml()), data)
    assert (dual.status, dual.value) == ("optimal", pytest.approx(value, abs=1e-5))


@pytest.mark.parametrize(("c", "status"), [(-1, "optimal"), (0, "optimal"), (1, "infeasible")])
@pytest.mark.parametrize("objective", ["w*x*log(x) - c*x", "w*trace(inv(X)) - c*trace(X)"])
def test_a_perspective_of_data_alone_is_closed_at_zero(objective, c, status):
    stated = problem(
        {"x": "scalar", "X": "psd matrix(2, 2)"}, objective, parameters={"w": "nonnegative", "c": "scalar"}
    )
    assert dualderive.solve(dualderive.loads(dualderive.derive(stated).yaml()), {"w": 0, "c": c}).status == status


@pytest.mark.parametrize("function", ["x*log(x)", "x^4", "abs(x)^1.5"])
@pytest.mark.parametrize("weight", ["w^2 * (p + 1)", "-v", "-v * (p + q)", "(w - p)^2", "(n - 2)^2", "norm(k)"])
def test_a_weight_of_any_form_may_be_zero(weight, function):
    parameters = {"w": "scalar", "v": "nonpositive", "p, q": "nonnegative", "k": "vector(n)"}
    stated = problem({"x": "scalar"}, f"({weight}) * {function} + abs(x - 1) + x/2", parameters=parameters)
    dual = dualderive.loads(dualderive.derive(stated).yaml())
    zeros, others = {"w": 0, "v": 0, "p": 0, "q": 0, "k": [0, 0]}, {"w": -2, "v": -3, "p": 1, "q": 0, "k": [1, 2, 2, 0]}
    assert dualderive.solve(dual, zeros).value == pytest.approx(0.5, abs=1e-5)
    assert dualderive.solve(dual, others).value == pytest.approx(dualderive.solve(stated, others).value, abs=1e-5)


@pytest.mark.parametrize("objective", ["sqrt(x^2 - 1)^2", "x^2 + 0 * log(x^2 - 1)"])
def test_a_nonconvex_domain_outlives_its_function(objective):
    assert not dualderive.derive(problem({"x": "scalar"}, objective)).convex


def test_kept_constraints_are_not_priced_without_an_interior():
    stated = problem({"x, y": "nonnegative"}, "exp(-sqrt(x*y))", {"c": "x <= 0"}, {"d": "x <= y"}, keep=["c", "d"])
    assert {own.constraint.name for own in dualderive.derive(stated).model.multipliers}.isdisjoint("cd")


def test_an_affine_function_is_not_bounded_like_a_concave_one():
    stated = problem({"x": "vector(n)"}, "abs(h(x))", "x >= 0", functions={"h": "affine(vector(n))"})
    assert not dualderive.derive(stated).model.new_variables


@pytest.mark.parametrize("name", ["difference", "sum_of", "price", "point", "weights", "aaa", "zzz"])
@pytest.mark.parametrize("role", ["C", "w"])
def test_no_form_depends_on_a_name(name, role):
    template = """
    parameters: {"x[i in n]": vector(p), b: vector(n), C: positive}
    variables: {w: vector(p), t: vector(n)}
    minimize: norm(w)^2 + C * sum(t)
    subject_to:
      - x[i]' * w - b[i] <= t[i] for i in n
      - b[i] - x[i]' * w <= t[i] for i in n
    """

    def dual(own):
        return re.sub(rf"\b{own}\b", "?", dualderive.derive(re.sub(rf"\b{role}\b", own, template)).yaml())

    assert dual(name) == dual("plain")
