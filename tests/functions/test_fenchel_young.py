"""f(x) + f*(v) >= v'x for every function in the table, with equality where v is the gradient at x."""

import numpy as np
import pytest

from dualderive.analysis import normalise
from dualderive.analysis.recasting import recast
from dualderive.engine.conjugation import conjugated
from dualderive.expr import Call, Family
from dualderive.expr.linear import atoms
from dualderive.functions import TABLE
from dualderive.numeric.evaluate import evaluate, value_of
from dualderive.numeric.instance import Instance
from dualderive.numeric.solve import solve
from dualderive.numeric.violation import violation
from dualderive.parse import parse_function

SHAPES = {"x": "vector(3)", "y": "vector(3)", "t": "scalar", "S": "symmetric matrix(3, 3)", "M": "matrix(2, 3)"}
PARAMETERS = [
    "P: pd matrix(3, 3)",
    "Q: psd matrix(3, 3)",
    "a: positive vector(3)",
    "R: pd matrix(2, 2)",
    "w: positive",
    "p: scalar",
]
DATA = {
    "P": [[2, 1, 0], [1, 2, 0], [0, 0, 1]],
    "Q": [[1, 1, 0], [1, 1, 0], [0, 0, 2]],
    "R": [[2, 1], [1, 3]],
    "a": [0.5, 1.5, 2],
    "w": 1.7,
    "p": 2.5,
}
# Each with its variables. A leading + keeps the sample inside the positive cone.
CONVEX = {
    "sum(abs(x))": "x", "sum(pos(x))": "x", "sum(exp(x))": "x", "-sum(log(x))": "+x", "-sum(entr(x))": "+x",
    "sum(rel_entr(x, y))": "+xy", "sum(rel_entr(x, a))": "+x", "sum(rel_entr(a, x))": "+x", "sum(kl_div(x, a))": "+x",
    "sum(max(x, y))": "xy", "-sum(min(x, a))": "x", "max(x)": "x", "-min(x)": "x", "sum_largest(x, 2)": "x",
    "-geo_mean(x)": "+x", "sum(huber(x, 0.7))": "x", "norm(x)": "x", "norm(x, 1)": "x", "norm(x, inf)": "x",
    "norm(x, 3)": "x", "norm(x, p)": "x", "norm(M, 2)": "M", "norm(M, nuc)": "M", "norm(M, fro)": "M",
    "sqrt(x' * P * x)": "x", "sqrt(x' * Q * x)": "x", "sum(x^2)": "x", "sum(x^1.5)": "+x", "sum(1/x)": "+x",
    "-sum(sqrt(x))": "+x", "-sum(x^0.3)": "+x", "sum(x^p)": "+x", "sum(x^4)": "x", "sum(abs(x)^p)": "x",
    "x' * P * x": "x", "x' * Q * x": "x", "quad_over_lin(x, t)": "+xt", "matrix_frac(x, S)": "+xS",
    "sum(logistic(x))": "x", "log_sum_exp(x)": "x", "-log_det(S)": "+S", "lambda_max(S)": "S", "-lambda_min(S)": "S",
    "trace(inv(S))": "+S", "-trace(sqrtm(S))": "+S", "t * sum(exp(x/t))": "+xt", "t * log_sum_exp(x/t)": "+xt",
    "-sqrt(1 - (t/4)^2)": "t", "sqrt(1 + t^2)": "t", "exp(t) + exp(-t)": "t", "t * log(t) + t": "+t",
    "t^2/(1 + t)": "+t", "sum(cosh(x))": "x", "sum(cosh_conjugate(x))": "x", "-log(cos(t/4))": "t",
    "log_cos_conjugate(t)": "t", "-von_neumann_entr(S)": "+S", "trace(expm(S))": "S", "log(trace(expm(S)))": "S",
    "lambda_sum_largest(S, 2)": "S", "-det(S)^(1/3)": "+S", "-sum(eig(S)^0.3)": "+S", "sum(pos(eig(S)))": "S",
    "sum(logistic(eig(S)))": "S", "sum(huber(svd(M), 0.7))": "M", "sum(svd(M)^3)": "M", "norm(svd(M), p)": "M",
    "sum_largest(svd(M), 1.5)": "M", "-prod(x^(a/sum(a)))": "+x", "-1/sum(a ./ x)": "+x", "-sum(x^0.25)^4": "+x",
    "entr(sum(x)) - sum(entr(x))": "+x", "-lorentz_norm(x, t + 9)": "xt", "trace(P * inv(S))": "+S",
    "trace(Q * inv(S))": "+S",
    "trace(M * P * M' * R)": "M", "trace(M * Q * M' * R)": "M",
}  # fmt: skip


def stated(expression, weight="w"):
    variables = [f"{name}: {SHAPES[name]}" for name in CONVEX[expression].lstrip("+")]
    problem = parse_function(f"{weight} * ({expression})", variables, PARAMETERS, ["p > 1"])
    return recast(problem).problem if expression.startswith("entr") else problem


def sample(problem, instance, positive, rng):
    point = {}
    for variable in problem.variables:
        value = rng.normal(size=instance.shape(variable.domain))
        if variable.symmetric:
            value = value @ value.T + np.eye(3) if positive else value + value.T
        point[variable] = np.abs(value) + 0.3 if positive and not variable.symmetric else value
    return point


def gradient(problem, instance, point, step=1e-6):
    slopes = {}
    for variable, value in point.items():
        slopes[variable] = np.zeros(np.shape(value))
        for place in np.ndindex(np.shape(value)):
            move = np.zeros(np.shape(value))
            move[place] = step
            move = (move + move.T) / 2 if variable.symmetric else move
            ahead, behind = (
                value_of(problem.objective, instance, point | {variable: value + s * move}) for s in (1, -1)
            )
            slopes[variable][place] = (ahead - behind) / (2 * step)
    return slopes


def conjugate_at(found, slopes):
    data = DATA | {found.slopes[variable].name: np.round(value, 12).tolist() for variable, value in slopes.items()}
    function = found.function
    instance = Instance(function, data)
    if function.variables:
        return solve(function, data).value, instance
    inside = all(violation(own, instance, slack=1e-6).max() < 1e-5 for own in function.constraints)
    return value_of(function.objective, instance, slack=1e-6) if inside else np.inf, instance


@pytest.mark.parametrize("expression", CONVEX)
def test_equality_at_the_gradient_and_inequality_elsewhere(expression):
    problem, rng, positive = stated(expression), np.random.default_rng(0), CONVEX[expression].startswith("+")
    found, instance = conjugated(problem)[0], Instance(problem, DATA)
    for _ in range(2):
        point, other = (sample(problem, instance, positive, rng) for _ in range(2))
        slopes = gradient(problem, instance, point)
        value, tilted = conjugate_at(found, slopes)

        def excess(at, slopes=slopes, value=value):
            return value_of(problem.objective, instance, at) + value - sum(np.sum(slopes[v] * at[v]) for v in at)

        assert excess(point) == pytest.approx(0, abs=2e-4)
        assert excess(other) > -2e-4
        for variable, best in found.maximiser.items() if not found.function.variables else ():
            assert evaluate(Family(variable.domain, best), tilted) == pytest.approx(np.ravel(point[variable]), abs=1e-3)


@pytest.mark.parametrize("expression", ["norm(x)", "sum(abs(x))", "max(x)", "sum(logistic(x))", "lambda_max(S)"])
def test_the_conjugate_is_infinite_beyond_every_gradient(expression):
    problem = stated(expression)
    instance = Instance(problem, DATA)
    slopes = gradient(problem, instance, sample(problem, instance, True, np.random.default_rng(1)))
    assert conjugate_at(conjugated(problem)[0], {v: 3 * own for v, own in slopes.items()})[0] == np.inf


def test_every_function_with_a_conjugate_is_tried():
    tried = {
        atom.head.name
        for expression in CONVEX
        for atom, _ in atoms(normalise(stated(expression)).objective)
        if isinstance(atom, Call)
    }
    concrete = (function for function in TABLE.values() if function.usages)
    assert {own.name for own in concrete if own.has("conjugate")} <= tried
