"""What docs/format.md promises, shown by optimal values that are worked out by hand."""

import math

import numpy as np
import pytest

import dualderive

DATA = {
    "A": [[1, 2, 3], [4, 5, 6]],
    "P": [[2, 1], [1, 2]],
    "b": [3, -4],
    "c": [1, 2, 4],
    "a": [[1, 0], [2, 2]],
    "loss": [[1, 2], [3, 4, 5]],
    "d": [5, 6, 7],
    "label": [3, 1],
    "E": [[1, 2], [3, 1]],
    "S": [[1, 3], []],
    "w": [10, 20],
    "above": [7, 8, 9],
    "q": 3,
}
DECLARED = {
    "sets": {"E": "subset(n, n)", "S[j in m]": "subset(n)"},
    "parameters": {
        "A": "matrix(m, n)",
        "P": "pd matrix(m, m)",
        "b": "vector(m)",
        "c": "positive vector(n)",
        "a[i in m]": "vector(m)",
        "loss[i in m, y in Y[i]]": "nonnegative",
        "d[t in 0..T]": "real",
        "label[i in m]": "member(n)",
        "w[(u, v) in E]": None,
        "above[i in n, j in n if i < j]": "scalar",
        "q": "scalar",
        "B": [[1, 2], [3, 4]],
        "k": 2,
    },
    "assume": ["q > 1", "k <= n", "m >= 2"],
    "where": {"r": "b + 1", "s[i in m]": "r[i] * i"},
}
VALUES = {
    # Declarations and abbreviations
    "B[2, 1] * k": 6,
    "s[2]": -6,
    "sum(c[label[i]] * i for i in m)": 6,
    "sum(above[i, j] * i for i in n, j in n if i < j)": 33,
    "sum(sum(loss[i]) * i for i in m)": 27,
    # Indices
    "sum(t * d[t] for t in 0..T)": 20,
    "sum(c[t] for j in m, t in label[j]..n)": 11,
    "sum(loss[i, y] for i in m, y in Y[i] if y > 1 and not i == 1)": 9,
    "sum(w[u, v] * c[u] for (u, v) in E)": 90,
    "sum(c[i] for j in m, i in n if i not in S[j] or i == 1)": 10,
    "sum(w[u, v] for u in n, v in n if (u, v) in E and u != 1)": 20,
    "sum((c[t-1] if t > 1) for t in n)": 3,
    "A[2]' * c + A[:, 2]' * b": 24,
    "c[2..n][1]": 2,
    "size(Y[2]) + 10 * size(E) + 100 * size(S[1])": 223,
    "sum(c[i] for i in S[2]) + sum(c[i] for i in n+1..n)": 0,
    "sum(sum(c[i] for i in n) * b[i] for i in m)": -7,
    # Operators
    "-q^2": -9,
    "q^1/2": 1.5,
    "2^q^2": 512,
    "2**-1 q": 1.5,
    "1/2 q": 1.5,
    "b' * A * c + b' @ A @ c + b' A c": -303,
    "b @ b + dot(b, b) + dot(B, B)": 80,
    "A'[1, 2] + A.T[1, 2] + A^T[1, 2]": 12,
    "q^T": 9,
    "sum(c .* c ./ c .^ 3) + sum(c^2)": 22.75,
    "(P^-1)[1, 2]": -1 / 3,
    "[b, q, c][m + 1]": 3,
    "sum([i * c[i] for i in n])": 17,
    "trace([[P, b], [b', q]])": 7,
    "[[i - 2*j for j in n] for i in m][1, 2]": -3,
    "sum(A + 1) + sum(max(b, 0))": 30,
    # Functions
    "mean(A) + mean(i for i in n)": 5.5,
    "sum(diag(P)) + trace(diag(c))": 11,
    "sum(ones(m, n)) + sum(ones(n)) + sum(zeros(m)) + sum(eye(m))": 11,
    "trace(inv(P)) + trace(A * pinv(A)) + trace(sqrtm(P))": 4 / 3 + 2 + 1 + math.sqrt(3),
    "sum(abs(b) + pos(b)) + sqrt(q + 1) + sum(1/c)": 13.75,
    "exp(log(q)) + entr(q)": 3 - 3 * math.log(3),
    "rel_entr(q, 2) + kl_div(q, 2)": 6 * math.log(1.5) - 1,
    "logistic(q)": math.log(1 + math.e**3),
    "huber(q, 1) + huber(1, q)": 6,
    "max(q, 1, 5) + min(q, 1) + max(c) + min(b[i] for i in m) + max(q)": 9,
    "log_sum_exp(c)": np.logaddexp.reduce([1, 2, 4]),
    "norm(b) + norm(b, 1) + norm(b, inf) + norm(b, q)": 16 + 91 ** (1 / 3),
    "sum_squares(b) + quad_form(b, P) + quad_over_lin(b, 5)": 56,
    "matrix_frac(b, P)": 74 / 3,
    "sum_largest(c, k) + geo_mean(c)": 8,
    "norm(P, fro)^2 + norm(P, nuc) + norm(P, 2)": 17,
    "log_det(P) + lambda_max(P) - lambda_min(P)": math.log(3) + 2,
}


@pytest.mark.parametrize("expression", VALUES)
def test_the_value_of(expression):
    problem = DECLARED | {"variables": {"x": "scalar"}, "minimize": "x", "subject_to": f"x >= {expression}"}
    assert dualderive.solve(problem, DATA).value == pytest.approx(VALUES[expression], abs=1e-6)


def optimum(text, data=()):
    """Of a problem with ` | ` between its lines, once its dual is seen to agree."""
    problem = dualderive.loads(text.replace(" | ", "\n"))
    value = dualderive.solve(problem, data).value
    assert dualderive.solve(dualderive.derive(problem).yaml(), data).value == pytest.approx(value, abs=1e-4)
    return value


X, XY = "variables: {x: scalar} | ", "variables: |  x, y: scalar | "
V, M = "variables: {x: vector(2)} | ", "variables: |  X: symmetric matrix(2, 2) | "
OPTIMA = {
    # Keys in any order, feasibility, and a problem with no variables
    "subject_to: x >= 2 | minimize: k * x | variables: {x: real} | parameters: {k: 3} | title: any text": 6,
    X + "minimize: 0 | subject_to: x >= 1": 0,
    "parameters: {k: 3} | maximize: k^2": 9,
    # Attributes are a variable's domain, closed
    "variables: |  x, y: positive | minimize: x + y": 0,
    "variables: {x: nonpositive} | maximize: x + 1": 1,
    "variables: |  X: pd matrix(2, 2) | minimize: trace(X) | subject_to: X[1, 2] == 1": 2,
    # A family of scalars is a vector or a matrix
    "variables: |  X[i in 2, j in 2]: nonnegative | minimize: trace(X) + norm(X[1] - 1)^2": 0.75,
    "variables: |  beta[g in 2]: vector(g + 1) | minimize: sum(norm(beta[g] - 1)^2 + sum(beta[g]) for g in 2)": 3.75,
    # No name is reserved, and a declared name hides a function
    "parameters: {E: 1, I: 2, N: 3, e: 4, pi: 5, no: 6, on: 7, max: 8} | variables: {lambda: real} | "
    "minimize: lambda | subject_to: lambda >= E + I + N + e + pi + no + on + max": 36,
    # Relations
    V + "minimize: x[1] - x[2] | subject_to: -1 <= x <= 2": -3,
    V + "minimize: norm(x)^2 | subject_to: sum(x) = 2": 2,
    M + "maximize: X[1, 2] | subject_to: 0 << X << eye(2)": 0.5,
    X + "minimize: x | subject_to: '[[x, 2], [2, 1]] >> 0'": 4,
    # A function's domain is a constraint
    X + "minimize: x + 0 * log(x)": 0,
    X + "minimize: x + 1/x": 2,
    X + "minimize: x + x^1.5": 0,
    X + "minimize: x^3 - 3x | subject_to: x >= 0": -2,
    "variables: {x: nonnegative} | minimize: x^3 - 3x": -2,
    # Paper spellings
    "parameters: {P: [[1, 2], [0, 2]]} | " + V + "minimize: x' * P * x - 2 * x[1]": -2,
    XY + "minimize: x^2 + x*y + y^2 - 3x": -3,
    X + "minimize: x * log(x)": -1 / math.e,
    X + "minimize: x * (log(x) - 1)": -1,
    XY + "minimize: x * log(x/y) | subject_to: y <= 2": -2 / math.e,
    XY + "minimize: x^2 / y + y | subject_to: x == 3": 6,
    X + "minimize: log(1 + exp(x)) - x/2": math.log(2),
    V + "minimize: log(sum(exp(x))) - mean(x)": math.log(2),
    M + "minimize: trace(X) - log(det(X))": 2,
    M + "minimize: trace(inv(X)) + trace(X)": 4,
    M + "maximize: 2 * trace(sqrtm(X)) - trace(X)": 2,
    "parameters: {P: [[4, 0], [0, 1]]} | " + V + "minimize: sqrt(x' * P * x) | subject_to: x >= 1": math.sqrt(5),
    V + "minimize: sqrt(sum(x^2)) | subject_to: sum(x) == 2": math.sqrt(2),
    X + "minimize: sqrt(1 + x^2) - 0.6 x": 0.8,
    XY + "minimize: y * exp(x / y) | subject_to: [x == 1, y >= 0]": math.e,
}


@pytest.mark.parametrize("text", OPTIMA)
def test_the_optimum_of(text):
    assert optimum(text) == pytest.approx(OPTIMA[text], abs=1e-4)


def test_an_odd_power_is_not_given_a_domain():
    assert not dualderive.derive("variables: {x: scalar}\nminimize: x^3\n").convex


def test_an_integer_that_is_bounded_is_an_index():
    text = "parameters: {s: integer} | assume: 1 <= s <= n | variables: {x: vector(n)} | minimize: x[s] + norm(x)^2"
    assert optimum(text, {"s": 2, "n": 3}) == pytest.approx(-0.25)


def test_abstract_functions_and_cones():
    problem = {
        "sets": {"K": "cone(m)"},
        "functions": {"f": "convex(vector(n))", "N": "norm(vector(n))"},
        "parameters": {"A": "matrix(m, n)"},
        "variables": {"x": "vector(n)"},
        "minimize": "f(x) + N(x)",
        "subject_to": {"y": "A * x in K"},
    }
    dual = dualderive.derive(problem).yaml()
    assert all(words in dual for words in ("conjugate(f, ", "dual_norm(N, ", "y in dual(K)"))
    assert dualderive.loads(dual).sense == "maximize"


def multipliers(constraints, sense="minimize", signs="standard", **more):
    objective = "(x - 5)^2" if sense == "minimize" else "-(x - 5)^2"
    problem = {"variables": {"x": "real"}, sense: objective, "subject_to": constraints} | more
    return dualderive.solve(problem, signs=signs).as_json()["multipliers"]


def test_keys_name_the_multipliers():
    assert multipliers({"lo, hi": "0 <= x <= 2"}) == pytest.approx({"lo": 0, "hi": 6}, abs=1e-5)
    assert multipliers([{"cap": "x <= 2"}, "x >= 0"])["cap"] == pytest.approx(6)


def test_one_name_covers_both_halves_of_a_chain():
    problem = {"variables": {"x": "real"}, "minimize": "(x - 5)^2", "subject_to": {"box": "0 <= x <= 2"}}
    assert dualderive.solve(dualderive.derive(problem).dual).value == pytest.approx(9)
    kept = dualderive.derive(problem | {"keep": ["box"]})
    assert "box" not in kept.yaml()
    assert dualderive.solve(kept.dual).value == pytest.approx(9)


@pytest.mark.parametrize(
    ("constraint", "sense", "standard", "shadow_price"),
    [
        ("x <= 2", "minimize", 6, -6),
        ("x >= 8", "minimize", 6, 6),
        ("x == 2", "minimize", 6, -6),
        ("x <= 2", "maximize", 6, 6),
        ("x >= 8", "maximize", 6, -6),
        ("x == 2", "maximize", 6, 6),
    ],
)
def test_signs(constraint, sense, standard, shadow_price):
    found = [multipliers({"u": constraint}, sense, signs)["u"] for signs in ("standard", "shadow-price")]
    assert found == pytest.approx([standard, shadow_price])


@pytest.mark.parametrize("change", [{"b": [1, 2, 3]}, {"c": [1, -2, 4]}, {"q": 1}, {"label": [4, 1]}])
def test_data_that_breaks_a_declaration_is_refused(change):
    problem = DECLARED | {"minimize": "sum(A * c + b) + q + c[label[1]]"}
    assert dualderive.solve(problem, DATA | {"unused": 1}).value == pytest.approx(61)
    with pytest.raises(dualderive.InputError):
        dualderive.solve(problem, DATA | change)
