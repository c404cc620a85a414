"""What dualderive prints reads back as the same problem."""

import runpy
from pathlib import Path

import pytest

import dualderive
from dualderive.api.files import Text
from dualderive.functions import TABLE
from dualderive.parse.catalogue import BUILT_IN

TRIP = runpy.run_path(str(Path(__file__).with_name("round_trip.py")))
MANUAL = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "make_functions.py"))
COMPLEX = {"z": "complex vector(n)", "H": "hermitian matrix(m*n, m*n)"}
USAGES = [usage for function in TABLE.values() for usage in function.usages]
# What the manual's table of functions has no row for.
OTHER_USAGES = [
    *("prod(x)", "mean(x)", "dot(X, P)", "trace(diag(x) * P)", "norm([t, zeros(n)] - [x, r])", "size(n) * t"),
    *("sum(exp(X))", "norm(log(X), fro)", "norm(X * ones(n) - x[1] * a)", "norm(exp(X) - eye(n), fro)"),
    *("real(conj(z)' * z) + imag(1j * z[1] * conj(z[2]))", "norm(kron(R, P) - H, fro)"),
    *("norm(partial_trace(H, [m, n], 1) - P, fro)", "lambda_max(partial_transpose(H, [n, m], 2))"),
    *("norm(A * x - A[:, 1]) + sum((x - a)^2)", "sum(norm(A[i] - x) for i in m)", "norm(x - a^3) + a[1] * A[2, 1]"),
    *("norm(x[2..n] - x[1..n-1])", "norm([i^2 * x[i] for i in n], 1.5)", "x[k] + t^2 / (-(r - 9))"),
]
WITH_UNUSUAL_DUALS = (
    *("budgeted-uncertainty", "canneries", "conditional-min-entropy", "conic-lp", "dual-decomposition"),
    *("gibbs-state", "matrix-completion", "norm-minimisation", "robust-beamforming", "robust-least-squares"),
)
ABSTRACT = ["f(x) + conjugate(f, a)", "N(x) + dual_norm(N, x)", "support(C, x) + indicator(x in C)"]


def assert_reads_back(problem, verdicts=("same",)):
    verdict, shown = TRIP["judged"](problem)
    assert verdict in verdicts, shown


def with_objective(usage):
    declared = {
        "parameters": dict(own.split(": ") for own in MANUAL["PARAMETERS"]),
        "assume": [*MANUAL["FACTS"], "n >= 2", "m >= 2"],
        "variables": MANUAL["VARIABLES"]
        | (COMPLEX if {"z", "H"} & set(usage.replace("zeros", "").replace("size", "")) else {}),
    }
    for form in ("real({})", "trace({})"):
        try:
            return dualderive.from_dict(declared | {"minimize": f"{form.format(usage)} + t"})
        except dualderive.InputError:
            continue
    raise AssertionError(usage)


@pytest.mark.parametrize("usage", USAGES + OTHER_USAGES)
def test_each_function_reads_back(usage):
    assert_reads_back(with_objective(usage))


@pytest.mark.parametrize("objective", ABSTRACT)
def test_abstract_functions_read_back(objective):
    functions, sets = {"f": "convex(vector(n))", "N": "norm(vector(n))"}, {"C": "convex set(n)"}
    declared = {"functions": functions, "sets": sets, "parameters": {"a": "vector(n)"}, "variables": {"x": "vector(n)"}}
    again = dualderive.loads(dualderive.from_dict(declared | {"minimize": objective}).latex())
    assert f"minimize: {objective}" in again.yaml()


def test_no_function_is_left_out():
    tried = " ".join(USAGES + OTHER_USAGES + ABSTRACT)
    names = {own.written for own in (*TABLE.values(), *BUILT_IN.values())} - {""}
    assert {name for name in names if f"{name}(" not in tried} == set()


@pytest.mark.parametrize("name", sorted(dualderive.examples()))
def test_each_bundled_problem_is_read(name):
    problem = dualderive.show(dualderive.example(name))
    texts = [(problem, problem.latex())]
    if name in WITH_UNUSUAL_DUALS:
        derivation = dualderive.derive(problem)
        texts.append((derivation.dual, derivation.latex("dual")))
    for own, text in texts:
        again = dualderive.loads(text)
        assert (again.sense, again.is_nested) == (own.sense, own.is_nested)
        assert len(again.model.variables) == len(own.model.variables)


@pytest.mark.parametrize("name", ["conic-lp", "fenchel", "graphical-lasso", "lovasz-theta", "structured-svm"])
def test_a_printed_dual_is_proved_as_a_claim(name):
    derivation = dualderive.derive(dualderive.example(name))
    report = dualderive.verify(derivation, dual=Text(derivation.latex("dual"), "dual.tex"), samples=0)
    assert report.to_json()["proof"] == "proved"


@pytest.mark.parametrize("seed", [0, 13, 16])
def test_random_problems_and_their_duals_read_back(seed):
    for problem in TRIP["random_problems"](seed):
        assert_reads_back(problem, ("same", "unchecked"))


INNER = {"variables": {"y": "scalar"}, "maximize": "y * (x - 2) + 1", "subject_to": ["-1 <= y <= 1"]}
INNERMOST = {"variables": {"v": "scalar"}, "minimize": "(1 + y) * v", "subject_to": ["1 - x <= v <= 3", "v >= 0"]}
FOLLOWER = {"variables": {"g": "scalar"}, "minimize": "g^2 / 2", "subject_to": {"price": "g >= x"}}


@pytest.mark.parametrize(
    "sections",
    [
        {"where": {"top": INNER}, "minimize": "c * top + x"},
        {"where": {"top": INNER | {"where": {"low": INNERMOST}, "maximize": "low"}}, "minimize": "top + c * x^2"},
        {"follower": FOLLOWER, "minimize": "(price - c)^2", "subject_to": ["0 <= x <= 9"]},
        {"minimize": "x^2", "subject_to": ["(1 + c)^T * x >= 1"]},
        {"minimize": "x^2 + lambda1 * x", "subject_to": ["x >= lambda_1"]},
    ],
    ids=["inner", "two levels", "price", "power", "numbered"],
)
def test_what_looks_like_something_else_reads_back(sections):
    parameters = {"c, T": "positive", "lambda1, lambda_1": "scalar"}
    assert_reads_back(dualderive.from_dict({"parameters": parameters, "variables": {"x": "scalar"}} | sections))


def test_a_kept_constraint_stays_kept():
    again = dualderive.loads(dualderive.show(dualderive.example("dual-decomposition")).latex())
    assert [own.kept for own in again.model.constraints] == [False, True]
