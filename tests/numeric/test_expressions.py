"""Loops, vectorised NumPy and CVXPY agree on every shape of expression."""

import re
import warnings

import cvxpy as cp
import numpy as np
import pytest
from numeric.by_loops import ByLoops
from numeric.world import instances, problem_with, random_point

from dualderive.analysis import normalise
from dualderive.expr import Family
from dualderive.numeric.evaluate import evaluate, value_of
from dualderive.numeric.export import cvxpy_module
from dualderive.numeric.lowering import lowered

AFFINE = [
    "A * x - b",
    "A' * X * B + t",
    "X * B' - b * x' + t * A",
    "x .* q ./ (1 + q) - s * t / n",
    "diag(x) + t * eye(n) + B' * Z * B - diag(q)",
    "diag(Z) + Z[pick] + X[1] + x[n]",
    "trace(B * Z) + dot(A, X) + mean(x) + sum(X[:, pick])",
    "D[i] * x + H[i] * c + b[i] for i in m",
    "D[i] * W[i] * B - H[i] + t for i in m",
    "sum(D[i]' * H[i] for i in m) + sum(x[j] * B[j] * B[j]' for j in n)",
    "A[i]' * Z * A[i] + trace(Q[i] * W[i]) for i in m",
    "psi[i, y]' * x - a[i][y] + X[i, 1] * y for i in m, y in Y[i]",
    "sum(a[i][y] * psi[i, y] for y in Y[i]) / size(Y[i]) for i in m",
    "sum(G[i] * a[i] for i in m)",
    "G[i]' * x + inv(R[i]) * a[i] + V[i] * ones(Y[i]) for i in m",
    "sum(f[v, w] for w in n if (v, w) in E) - sum(cost[u, v] * f[u, v] for u in n if (u, v) in E) for v in n",
    "x[u] - x[v] + Z[u, v] + sum(f[v, w] for w in n if (v, w) in E) for (u, v) in E",
    "(f[u, v] if (u, v) in E) + (t if (v, u) not in E) for u in n, v in n",
    "x[u] + cost[u, v] for u in n, v in n if (u, v) in E",
    "sum(g[i, j] for i in m if j in S[i]) + sum(x[l] for l in F) + size(E) for j in n",
    "sum(g[i, j] * A[i, j] for j in S[i]) + size(S[i]) * t for i in m",
    "z[h] - B * z[h-1] + h * c for h in 1..T",
    "(z[h-1] if h > 0) - (z[h+1] if h < T) + z[T - h] for h in 0..T",
    "z[h+1] + z[2] for h in 2..T-1",
    "sum(z[l] for l in 0..h) + (z[3] if T >= 3) for h in T",
    "sum(o[j, i, h] * (h - r[i]) for j in n, h in r[i]..T) for i in m",
    "sum(o[j, i, h] for i in m if h >= r[i]) for j in n, h in T",
    "d[i, j] - x[i] + B[j, i] for i in n, j in n if i < j",
    "(x[j] if j == 1 or q[j] > 1) + (t if j != pick) for j in n",
    "X[i, label[i]] + x[label[i]] + Z[label[i]]' * A[i] for i in m",
    "[x, t, A * x, 1]",
    "[[Z, x], [x', t]]",
    "[[zeros(m, m), X], [X', Z + P]]",
    "[a[i], t] for i in m",
    "inv(P) * x + sqrtm(P) * p + pinv(A) * X[:, 1]",
    "inv(Q[i] + P) * X[i] + norm(A[i]) * x + log_sum_exp(psi[i, y]' * c for y in Y[i]) for i in m",
    "t * (sum(q .* log(q)) + huber(b[1], s) + geo_mean(q) + quad_form(c, P) + norm(A, 2) + lambda_max(P) + s^s)",
    "t * (max(A[i]) + norm(A[i], 3) + matrix_frac(c, Q[i] + P) + log_det(R[i]) + logistic(b[i])) for i in m",
]

CONVEX = [
    "norm(A * x - b)^2 + norm(X, fro)^2 + x' * P * x",
    "sum(q[j] * abs(x[j] - c[j])^3 for j in n) + sum(1 / p) - sum(sqrt(p)) + sum(p .* log(p ./ q))",
    "sum(norm(D[i] * x) + norm(X[i], 1) + norm(H[i], fro) + max(X[i]) - min(X[i]) for i in m)",
    "sum(norm(X[i], 3) + sum_largest(X[i], 1) - geo_mean(X[i]) + quad_over_lin(X[i], t) for i in m)",
    "sum(max(psi[i, y]' * x for y in Y[i]) + log_sum_exp(a[i]) - min(a[i]) for i in m)",
    "sum(norm(a[i]) + norm(a[i], 1) + norm(a[i], inf) + norm(a[i], 3) - geo_mean(a[i]) for i in m)",
    "sum(norm(g[i, j] for j in S[i]) + quad_over_lin(a[i], t) for i in m) + norm(x[j] for j in F)",
    "sum(quad_form(X[i], Q[i]) + quad_form(a[i], R[i]) + sqrt(X[i]' * Q[i] * X[i]) for i in m)",
    "sum(lambda_max(W[i]) - log_det(V[i]) + norm(H[i], nuc) + matrix_frac(a[i], V[i]) for i in m)",
    "sum(exp(f[u, v]) + (x[u] - x[v])^2 - log(p[u]) for (u, v) in E)",
    "sum(huber(x[j], q[j]) + abs(x[j])^(1 + q[j]) + p[j]^(-q[j]) + x[j]^2 / p[j] for j in n)",
    "sum(max(X[i, j], x[j], b[i], t) + rel_entr(X[i, j], p[j]) + exp(H[i][l, j]) for i in m, j in n, l in k)",
    "sum(max(0, 1 - A[i]' * x)^2 for i in m) + norm([t, norm(x) + 1]) + exp(norm(x, 1)) - log(sum(sqrt(p)))",
    "sum((exp(x[j]) + p[j])^2 + norm([x[j], t]) for j in n) + sqrt(1 + x' * P * x)",
    "sum(log_sum_exp(D[i] * z[h]) + quad_form(z[h], P) for i in m, h in 1..T-1)",
    "sum(p[j] * exp(x[j] / p[j]) for j in n) + trace(inv(Z)) - trace(sqrtm(Z))",
]


@pytest.mark.parametrize("text", AFFINE)
def test_affine_families(text):
    side, clauses = re.fullmatch(r"(.*?)((?: for (?:[^()]|\(\w, \w\))*)?)", text).groups()
    problem = problem_with(f'minimize: 0\nsubject_to:\n  - "{side} <= 0{clauses}"')
    family = Family(problem.constraints[0].domain, problem.constraints[0].excess)
    exported = {}
    exec(cvxpy_module(problem, problem), exported)
    for instance in instances(problem):
        point = random_point(instance)
        wanted = ByLoops(instance, point).family(family)
        assert len(wanted) == len(ByLoops(instance, point).members(family.domain, {}))
        np.testing.assert_allclose(evaluate(family, instance, point), wanted, atol=1e-9)
        model = lowered(problem).build(instance)
        if wanted.size:
            np.testing.assert_allclose(solved_excess(model.problem, point), wanted, atol=1e-6)
            np.testing.assert_allclose(solved_excess(exported["primal"](instance.data), point), wanted, atol=1e-6)


def guarded_terms(random):
    """A sum of shifted and conditional terms, for h in 0..T and i, j in n."""
    terms = [
        "(z[h-1][i] if h > 0)", "(z[h+1][j] if h < T)", "(B[i]' * z[h-2] if h >= 2)",
        "(t if h == 0)", "(x[i] if h == T)",
        "(c[j] if h == 1)", "(z[h][i+1] if i < n)", "(Z[i, j-1] if j > 1)", "(x[i] if i == j)", "(t if i == j + 1)",
        "(q[i] * x[j] if i == 1 and j == n)", "(z[h][j] if 0 < h and h < T)", "(Z[i, i] if j != 1)", "B[i]' * z[h]",
        "B[i]' * x", "B[:, j]' * p", "q[i] * x[j]", "q[i] * t", "z[T][i] / q[j]", "(2 if i == 2)", "(p[j] if i > j)",
    ]  # fmt: skip
    return " ".join(f"{random.choice(['+', '-'])} {term}" for term in random.choice(terms, random.integers(2, 6)))


@pytest.mark.parametrize("seed", range(44, 50))
def test_random_guarded_terms(seed):
    body, clauses = guarded_terms(np.random.default_rng(seed)), "for h in 0..T, i in n, j in n"
    test_affine_families(f"{body} {clauses}")
    test_convex_objectives(f"sum(abs({body}) {clauses})")


def pinned(model, point):
    values = {symbol.name: own for symbol, own in point.items()}
    return [cp.vec(own, "C") == values[own.name()] for own in model.variables() if own.name() in values and own.size]


def solved_excess(model, point):
    """Through CVXPY's matrices, which is the way that a solver sees it."""
    excess = model.constraints[0].expr
    copy = cp.Variable(excess.shape)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cp.Problem(cp.Minimize(0), [copy == excess, *pinned(model, point)]).solve(solver="CLARABEL")
    return np.ravel(copy.value)


@pytest.mark.parametrize("text", CONVEX)
def test_convex_objectives(text):
    problem = problem_with(f'minimize: "{text}"')
    exported = {}
    exec(cvxpy_module(problem, problem), exported)
    for instance in instances(problem):
        point = random_point(instance)
        wanted = ByLoops(instance, point).expr(problem.objective, {})
        assert value_of(problem.objective, instance, point) == pytest.approx(wanted)
        assert value_of(normalise(problem).objective, instance, point) == pytest.approx(wanted)
        model = exported["primal"](instance.data)
        fixed = cp.Problem(model.objective, [*model.constraints, *pinned(model, point)])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            fixed.solve(solver="CLARABEL")
        assert fixed.solution.opt_val == pytest.approx(wanted, rel=1e-5)
