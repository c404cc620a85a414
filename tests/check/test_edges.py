"""A dual must be right, and defined, on all the data that its primal allows."""

from dataclasses import replace

import numpy as np
import pytest

import dualderive
from dualderive.check import verify
from dualderive.numeric.instance import Instance
from dualderive.parse import parse_problem

EVERYTHING = """
sets: {"S[j in m]": subset(n)}
parameters: {P: "psd matrix(n, n)", A: "matrix(m, n)", w: nonnegative vector(n), b: positive vector(m), k: scalar}
assume: [k <= 3, sum(w) == 1]
variables: {x: vector(n)}
minimize: x' * P * x + norm(A * x - k)^2 + w' * abs(x - 1)
subject_to: ["sum(x[i] for i in S[j]) <= b[j] for j in m"]
"""


def problem(parameters, variables, objective, *constraints, **more):
    sense, text = objective.split(" ", 1)
    sections = {"parameters": parameters, "variables": variables, sense: text, "subject_to": list(constraints), **more}
    return {name: section for name, section in sections.items() if section}


def covering(coefficient, parameters, **more):
    """min y² with coefficient·x + y >= 1, and a dual that is right only where the coefficient is not 0."""
    primal = problem(parameters, {"x, y": "scalar"}, "minimize y^2", f"({coefficient}) * x + y >= 1", **more)
    return primal, problem({}, {}, "maximize 0")


def test_every_kind_of_edge_is_drawn_and_is_allowed():
    primal = dualderive.loads(EVERYTHING)
    report = dualderive.verify(primal)
    drawn = [Instance(primal.model, trial.data).data for trial in report.edges]
    assert (report.verdict, len(report.instances)) == ("strong", 5)
    for wanted in (
        lambda data: not np.any(data["P"]) and np.any(data["A"]),
        lambda data: not (np.any(data["P"]) or np.any(data["A"]) or data["k"]),
        lambda data: np.all(np.diag(data["P"])) and np.linalg.matrix_rank(data["P"]) < data["n"],
        lambda data: np.any(data["A"]) and not np.any(data["A"], axis=0).all(),
        lambda data: np.any(data["A"]) and not np.any(data["A"], axis=1).all(),
        lambda data: data["w"][0] == 0,
        lambda data: data["k"] == 3,
        lambda data: not any(data["S"]),
        lambda data: data["m"] == 1 < data["n"],
        lambda data: data["n"] == 1 < data["m"],
        lambda data: data["m"] == data["n"] == 1,
    ):
        assert any(map(wanted, drawn))


@pytest.mark.parametrize(
    "pair",
    [
        covering("a", {"a": "scalar"}),
        covering("a + b", {"a, b": "nonnegative"}),
        covering("a - b", {"a, b": "positive"}),
        covering("a - 5", {"a": "scalar"}, assume="a >= 5"),
        covering("least", {"a": "vector(n)"}, where={"least": "min(abs(a))"}),
        covering("sum(a[t] for t in 2..T)", {"a": "positive vector(T)"}),
        covering("sum(a[t] for t in S)", {"a": "positive vector(T)"}, sets={"S": "subset(T)"}),
    ],
)
def test_a_dual_that_is_wrong_only_at_an_edge_is_caught(pair):
    primal, dual = pair
    assert dualderive.verify(primal, dual=dual, samples=5).verdict == "wrong"
    derivation = dualderive.derive(primal).model
    printed = parse_problem("maximize: 0", inherit=derivation.primal)
    report = verify(replace(derivation, dual=printed, optimality=type(derivation.optimality)()), samples=5)
    assert report.verdict == "wrong"
    assert report.counterexample.primal == pytest.approx(1)


@pytest.mark.parametrize(
    ("parameters", "objective", "dual"),
    [
        ({"a": "nonnegative"}, "a * x^2 - x", "-1 / (4*a)"),
        ({"a": "scalar"}, "(a - 7)^2 * x^2 - x", "-1 / (4*(a - 7)^2)"),
    ],
)
def test_a_claim_that_divides_by_zero_is_not_defined(parameters, objective, dual):
    report = dualderive.verify(
        problem(parameters, {"x": "scalar"}, f"minimize {objective}"), dual={"maximize": dual}, samples=3
    )
    assert (report.verdict, report.repairs) == ("wrong", ())
    assert "not defined" in report.reason


@pytest.mark.parametrize(
    ("variables", "objective"),
    [
        ({"X": "psd matrix(n, n)"}, "trace(X) - w*log_det(X + Q + eye(n))"),
        ({"x": "vector(n)"}, "sum_squares(x - 1) + w * sum(x .* log(x))"),
        ({"x": "vector(n)"}, "sum_squares(x - 1) + w * norm(x, 3)^3"),
    ],
)
def test_a_perspective_is_defined_at_a_zero_weight(variables, objective):
    primal = {
        "parameters": {"w": "nonnegative", "Q": "psd matrix(n, n)"},
        "variables": variables,
        "minimize": objective,
    }
    assert dualderive.verify(primal, samples=3).verdict == "strong"


def test_data_on_which_the_primal_means_nothing_is_not_tried():
    primal = problem({"a": "scalar"}, {"x": "scalar"}, "minimize x^2 - 2 * x / a")
    assert dualderive.verify(primal, dual={"maximize": "-1 / a^2"}, samples=3).verdict == "strong"


@pytest.mark.parametrize(
    "primal",
    [
        problem({"a, c": "scalar"}, {"x, y": "nonnegative"}, "minimize c * x - a * y - y", "a * x >= 1", "c * y <= 1"),
        problem({"r": "nonnegative"}, {"x, y": "scalar"}, "minimize x + y", "x^2 + y^2 <= r"),
        problem({"r": "nonnegative"}, {"x, y": "scalar"}, "minimize y", "norm([x, y]) <= x + r", "y >= -1"),
        problem({"a": "nonnegative"}, {"x": "scalar"}, "minimize a * x - log(x)"),
    ],
)
def test_an_edge_with_no_optimum_or_no_interior_is_no_fault(primal):
    report = dualderive.verify(primal, samples=3)
    assert (report.verdict, bool(report.edges)) == ("strong", True)


def test_an_unbounded_dual_of_a_nonconvex_problem_is_refuted_at_an_edge():
    primal = problem({"a": "scalar"}, {"x, y": "scalar"}, "minimize y^2", "a * x + y >= 1", "y^2 >= 1/4")
    derivation = dualderive.derive(primal).model
    text = "variables: {u: nonnegative}\nmaximize: u + 1/4\nsubject_to: a * u == 0"
    report = verify(replace(derivation, dual=parse_problem(text, inherit=derivation.primal)), samples=3)
    assert report.verdict == "wrong"
    assert report.reason.startswith("where a is 0, the bound is invalid")


AT_LEAST = problem({"a": "scalar", "w": "nonnegative"}, {"x": "scalar"}, "minimize x^2 + w", "x >= a")


@pytest.mark.parametrize(
    ("more", "verdict", "words"),
    [
        ({"assume": "a >= 0"}, "wrong", "it assumes `a >= 0`"),
        ({"assume": "a <= 1e6"}, "inconclusive", "it assumes"),
        ({"parameters": {"w": "positive"}}, "inconclusive", "it declares w positive"),
        ({"parameters": {"a": "integer"}}, "inconclusive", "it declares a integer"),
        ({"where": {"w": "3"}}, "wrong", "it defines w"),
        ({"assume": "w >= -1"}, "strong", ""),
        ({"parameters": {"w": "scalar", "a": "real"}}, "strong", ""),
    ],
)
def test_a_claim_for_less_data_than_the_primal_is_not_strong(more, verdict, words):
    dual = problem({}, {"u": "nonnegative"}, "maximize a * u - u^2 / 4 + w") | more
    report = dualderive.verify(AT_LEAST, dual=dual, samples=8)
    assert report.verdict == verdict
    assert words in report.reason
