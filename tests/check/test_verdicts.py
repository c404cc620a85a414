"""Verdicts on derived duals, where the truth is known."""

import math

import numpy as np
import pytest

import dualderive
from dualderive.check import programs, search
from dualderive.check.instance_checks import Examiner
from dualderive.numeric.solution import Solution


def checked(objective, *constraints, variables="x, y", **options):
    sense, text = objective.split(" ", 1)
    declared = variables if isinstance(variables, dict) else {variables: "scalar"}
    document = {"variables": declared, sense: text, "subject_to": list(constraints)}
    return dualderive.verify(dualderive.from_dict(document), **options)


def values(report):
    (trial,) = report.instances
    return pytest.approx((trial.primal, trial.dual), abs=1e-4)


@pytest.mark.parametrize(
    ("problem", "known"),
    [
        (("minimize exp(-x)", "x^2 / y <= 0"), (1, 0)),
        (("minimize y", "[[y + 1, 0, 0], [0, x, y], [0, y, 0]] >> 0"), (0, -1)),
        (("minimize y", "norm([x, y]) <= x", "y >= -1"), (0, -1)),
    ],
)
def test_a_convex_problem_with_a_gap(problem, known):
    report = checked(*problem)
    assert (report.verdict, report.instances[0].slater) == ("weak", False)
    assert values(report) == known


@pytest.mark.parametrize(
    ("problem", "known", "slater"),
    [
        (("minimize x + y^2", "x^2 <= 0"), 0, False),
        (("minimize x^2 + y^2", "(x - 1)^2 + (y - 1)^2 <= 1", "(x - 1)^2 + (y + 1)^2 <= 1"), 1, False),
        (("minimize x", "[[x, 1], [1, y]] >> 0"), 0, True),
        (("minimize exp(x) + y^2",), 0, True),
    ],
)
def test_an_optimum_that_is_not_attained_is_no_gap(problem, known, slater):
    report = checked(*problem)
    assert (report.verdict, report.instances[0].slater) == ("strong", slater)
    assert values(report) == (known, known)


@pytest.mark.parametrize(
    ("problem", "verdict", "known", "words"),
    [
        (("minimize x + y", "x >= 1", "x <= 0", "y >= 0"), "strong", (math.inf, math.inf), "primal is infeasible"),
        (("minimize x + y", "x <= 0"), "strong", (-math.inf, -math.inf), "primal is unbounded"),
        (("minimize y^2 - log(x)",), "strong", (-math.inf, -math.inf), "primal is unbounded"),
        (("minimize -x - y", "x - y >= 1", "y - x >= 1"), "weak", (math.inf, -math.inf), "both infeasible"),
    ],
)
def test_a_pair_without_an_optimum_is_explained(problem, verdict, known, words):
    report = checked(*problem)
    assert report.verdict == verdict
    assert values(report) == known
    assert words in report.reason
    assert report.to_json()["instances"][0]["primal"] is None


@pytest.mark.parametrize(
    ("problem", "variables", "known", "words"),
    [
        (("minimize x + y", "2*x + 2*y >= 1"), {"x, y": "binary"}, (1, 0.5), "HiGHS"),
        (("minimize x + y", "x + y >= 1/2", "x * (1 - x) == 0", "y^2 == y"), "x, y", (1, 0.5), "enumeration"),
        (("minimize y^2", "y == x - 1/2"), {"x": "binary", "y": "scalar"}, (0.25, 0), "branch and bound"),
        (("minimize 3*x", "x^2 >= 16", "x >= 0"), "x", (12, 0), "local"),
    ],
)
def test_the_gap_of_a_nonconvex_problem(problem, variables, known, words):
    report = checked(*problem, variables=variables)
    assert report.verdict == "weak"
    assert values(report) == known
    assert words in report.reason


def test_one_quadratic_constraint_leaves_no_gap():
    text = """
    parameters: {A: "symmetric matrix(n, n)", b: vector(n)}
    variables: {x: vector(n)}
    minimize: x' * A * x + 2 * b' * x
    subject_to: [x' * x <= 1]
    """
    report = dualderive.verify(dualderive.loads(text), samples=3)
    assert report.verdict == "strong"
    assert "not convex" in report.reason


@pytest.mark.parametrize("name", ["fenchel", "conic-lp", "norm-minimisation", "min-max"])
def test_abstract_functions_norms_and_cones_get_different_stand_ins(name):
    report = dualderive.verify(dualderive.example(name), samples=3)
    assert report.verdict == "strong"
    assert len({str(trial.stand_ins) for trial in report.instances if trial.stand_ins}) == 3


def test_given_data_is_the_one_instance():
    report = dualderive.verify(dualderive.example("least-norm"), data={"A": [[1, 1]], "b": [2]})
    assert values(report) == (2, 2)
    assert {finding.outcome for finding in report.instances[0].checks.values()} == {"passed"}


def test_solvers_that_fail_give_no_verdict(monkeypatch):
    monkeypatch.setattr(programs.Compiled, "solve", lambda *arguments: Solution("failed", reason="it broke"))
    report = checked("minimize x^2 + y^2", "x + y >= 2")
    assert (report.verdict, report.exit_status) == ("inconclusive", 3)


def test_one_solver_with_a_false_optimum_does_not_make_a_dual_wrong(monkeypatch):
    solve = programs.Compiled.solve

    def biased(compiled, *arguments):
        found = solve(compiled, *arguments)
        if compiled.canonical.sign < 0 and found.solver == "CLARABEL" and found.value is not None:
            return Solution("optimal", found.value + 1, point=found.point, prices=found.prices, solver=found.solver)
        return found

    monkeypatch.setattr(programs.Compiled, "solve", biased)
    assert checked("minimize x^2 + y^2", "x + y >= 2").verdict == "inconclusive"


def test_a_problem_that_no_data_makes_feasible_is_explained():
    text = "parameters: {a: nonnegative}\nvariables: {x: scalar}\nminimize: a * exp(x) - log(x)\n"
    report = dualderive.verify(dualderive.loads(text + "subject_to: [x == 3, x^2 <= 4]\n"), samples=2)
    assert report.verdict == "strong"
    assert "primal is infeasible" in report.reason
    assert "No instance with an optimum was found" in report.reason


@pytest.mark.parametrize(
    "kind", ["matrix(2, 2)", "nonpositive vector(3)", "psd matrix(2, 2)", "hermitian matrix(2, 2)"]
)
def test_boxes_and_random_points_share_one_compilation(kind, monkeypatch):
    document = {"variables": {"x": kind, "idle": "nonnegative vector(9)"}, "minimize": "real(sum(x)) * (1 - 2*a)"}
    problem = dualderive.from_dict({"parameters": {"a": "scalar"}, **document}).model
    program, data, rng = programs.Program(problem), {"a": int("psd" in kind)}, np.random.default_rng(0)
    assert program.solved(data).status == "unbounded"
    monkeypatch.setattr(programs, "Compiled", None)
    near = program.within(data, 5)
    assert near.value == pytest.approx(-15 if "vector" in kind else -20)
    first, second = (program.random_point(data, rng, near) for _ in range(2))
    assert program.infeasibility(data, first) < 1e-7
    assert not any(np.allclose(first[own], second[own]) for own in problem.variables)


def test_a_flat_lagrangian_is_minimised_where_no_solve_can_be_certified():
    report = dualderive.verify(dualderive.example("geometric-program"))
    settled = [trial.checks["dual_function"].detail.count("g = ") for trial in report.instances]
    assert settled.count(2) >= 4  # whether Clarabel stalls on an instance depends on the processor


def test_no_local_search_is_made_for_a_point_that_could_refute_only_exactly(monkeypatch):
    spaces, descended = set(), search._descended
    monkeypatch.setattr(search, "_descended", lambda space, *rest: spaces.add(space) or descended(space, *rest))
    report = dualderive.verify(dualderive.example("robust-least-squares"), samples=1)
    assert (report.reformulation.verdict, len(spaces)) == ("exact", 1)


def test_a_point_outside_a_domain_gets_no_finite_value_from_the_slack():
    problem = dualderive.loads("parameters: {b: nonnegative}\nvariables: {x: scalar}\nminimize: rel_entr(x, b)\n").model
    program, (x,) = programs.Program(problem), problem.variables
    assert not math.isfinite(program.value_at({"b": 0}, {x: [0.01]}))
    assert program.value_at({"b": 1}, {x: [-1e-12]}) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(("recovered", "outcome"), [([0.9, 0.1], "passed"), ([0.9, 0.6], "failed"), ([0, 0], "failed")])
def test_a_recovered_point_may_be_another_optimum(recovered, outcome):
    document = {"variables": {"x": "nonnegative vector(2)"}, "minimize": "sum(x)", "subject_to": "sum(x) >= 1"}
    examiner = Examiner(dualderive.derive(document).model, None)
    optimum, (x,) = examiner.primal.solved({}), examiner.primal.problem.variables
    assert examiner._conditions._also_optimal({}, optimum, x, np.array(recovered)) == outcome
