"""Laws of the index form: adjoints, substitution without capture, and one normal form for equal sums."""

import numpy as np
import pytest

from dualderive.analysis import normal_form
from dualderive.engine.eliminate.linear import coefficient_of
from dualderive.expr import Family
from dualderive.expr.linear import quotient, ratio
from dualderive.numeric.evaluate import evaluate, value_of
from dualderive.numeric.instance import Instance
from dualderive.parse import parse_problem, parse_value

WORLD = parse_problem("""
sets:
  E: subset(n, n)
  G[i in m]: subset(n)
parameters:
  A: matrix(m, n)
  B: matrix(n, n)
  a: positive
  psi[i in m, y in Y[i]]: vector(n)
  label[i in m]: member(n)
assume: [n >= 3, a < 1]
variables:
  x: vector(n)
  X: matrix(m, n)
  S: symmetric matrix(n, n)
  f[(u, v) in E]: scalar
  s[t in 0..n]: scalar
minimize: 0
""")
SIZES = {"n": 4, "m": 3, "Y": [2, 1, 3], "E": [[1, 2], [2, 4], [4, 1], [3, 3]], "G": [[1, 3], [], [2, 3, 4]]}
LINEAR_MAPS = [
    "A*x", "B' * B * x", "x[2..n] - x[1..n-1]", "diag(x)", "[x, A*x, sum(x)]", "[x[label[i]] for i in m]",
    "[sum(psi[i, y]' * x for y in Y[i]) for i in m]", "[sum(x[j] for j in G[i]) for i in m]",
    "[sum(x[j] for j in 1..k) for k in n]", "[(x[k-1] if k > 1) - k * x[k] for k in n]",
    "X'", "A' * X * B", "X[:, 1]", "[[X, A*x], [x', 0]]", "B*S + S*B'", "diag(S)", "trace(B*S) * eye(m)",
    "[S[1, k] for k in n]", "[s[t] - a * s[t-1] for t in n]",
    "[sum(f[u, v] for v in n if (u, v) in E) - sum(f[v, u] for v in n if (v, u) in E) for u in n]",
]  # fmt: skip


def normal(text):
    return normal_form(parse_value(text, WORLD).body, WORLD.facts())


@pytest.mark.parametrize("text", LINEAR_MAPS)
def test_adjoints_by_random_inner_products(text):
    rng = np.random.default_rng(0)
    psi = [rng.normal(size=(count, 4)).tolist() for count in SIZES["Y"]]
    data = SIZES | {
        "A": rng.normal(size=(3, 4)),
        "B": rng.normal(size=(4, 4)),
        "a": 0.3,
        "label": [4, 1, 4],
        "psi": psi,
    }
    instance, image = Instance(WORLD, data), parse_value(text, WORLD)
    point = {v: rng.normal(size=instance.count(v.domain)) for v in WORLD.variables}
    point |= {v: (own := point[v].reshape(4, 4)) + own.T for v in WORLD.variables if v.symmetric}
    # Weights that differ at every place stand for the random vector on the other side.
    weight = sum((k + 2) * entry**2 for k, entry in enumerate(image.domain.entries)) + 1
    pairing = normal_form(image.domain.sum(weight * image.body), WORLD.facts())
    direct = evaluate(Family(image.domain, weight), instance) @ evaluate(image, instance, point)
    by_adjoint = sum(
        evaluate(Family(v.domain, coefficient_of(pairing, v, WORLD.facts())), instance) @ np.ravel(point[v])
        for v in WORLD.variables
    )
    assert by_adjoint == pytest.approx(direct)
    assert value_of(pairing, instance, point) == pytest.approx(direct)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("sum(A*x)", "sum(A[i, j] * x[j] for j in n, i in m)"),
        ("trace(B*S)", "dot(B, S)"),
        ("x' * x", "norm(x)^2"),
        ("sum_squares(A*x)", "x' * A' * A * x"),
        ("sum(x[i] * x[j] for i in n, j in n)", "sum(x)^2"),
        ("sum(x[j] for i in n, j in n if i == j)", "sum(x)"),
        ("sum(sum(x[i] for i in n) for i in m)", "m * sum(x)"),
        ("log(sum(exp(x)))", "log_sum_exp(x)"),
        ("sum(x[i] * (log(x[i]) - 1) for i in n)", "-sum(entr(x)) - sum(x)"),
        ("x' * x / s[0]", "quad_over_lin(x, s[0])"),
        ("sqrt(sum(x^2))", "norm(x)"),
        ("s[0] * log(s[1] / s[0])", "-rel_entr(s[0], s[1])"),
        ("a * log(a / s[0])", "rel_entr(a, s[0])"),
    ],
)
def test_equal_spellings_have_one_normal_form(first, second):
    assert normal(first) == normal(second)


def test_a_bracket_cancels_before_it_is_multiplied_out():
    factor = normal("1/(1 - a)")
    assert normal("sum(x)/(1 - a)") / factor == normal("sum(x)")
    assert quotient(normal("(1 - a) * sum(x)"), normal("1 - a")) == normal("sum(x)")


def test_a_ratio_is_found_only_where_there_is_one():
    assert ratio(normal("2*a*sum(x) + 2*a"), normal("sum(x) + 1")) == normal("2*a")
    assert ratio(normal("2*sum(x) + 1"), normal("sum(x) + 1")) is None
