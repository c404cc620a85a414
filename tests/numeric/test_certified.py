"""A status needs a certificate, a printed digit is right, and neither depends on the units."""

import itertools
import math
import os
import signal
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp

import dualderive
from dualderive.cli.report import solution_report
from dualderive.errors import InputError, Unfinished
from dualderive.functions import of_parameters
from dualderive.numeric.runtime import cones
from dualderive.numeric.solver import backends, convex, towers
from dualderive.numeric.solver.cones import Cones
from dualderive.numeric.solver.program import Pair, Program
from tests.numeric.planted import KINDS, verdicts


def stated(objective, *constraints, variables=None, **more):
    sense, _, text = objective.partition(" ")
    listed = {"subject_to": list(constraints)} if constraints else {}
    return dualderive.from_dict({"variables": variables or {"x, y": "scalar"}, sense: text, **listed, **more})


def printed(solution):
    return " ".join(solution_report(solution.as_json(), {"value": solution.error, **solution.errors}, 200).split())


@pytest.mark.parametrize("kind", KINDS)
def test_planted_answers_in_any_units(kind):
    seeds = range(12 if kind in ("LP", "QP") else 3)
    assert {word for seed in seeds for word in verdicts(kind, seed)} == {"right"}


@pytest.mark.parametrize("kind", KINDS)
def test_planted_answers_by_the_runs_that_large_programs_get(kind, monkeypatch):
    monkeypatch.setattr(convex, "_SMALL", -1)
    monkeypatch.setattr(towers, "_MANY", 1)
    assert {word for seed in (2, 52) for word in verdicts(kind, seed)} == {"right"}


@pytest.mark.parametrize("seed", [1060, 1090])
def test_an_interior_is_sought_again_in_other_units(seed, monkeypatch):
    """A large program keeps its units if they are only somewhat awkward, and its optimum then seems far out."""
    monkeypatch.setattr(convex, "_SMALL", -1)
    monkeypatch.setattr("tests.numeric.planted.WIDEST", 3)
    assert set(verdicts("exponential", seed)) == {"right"}


def test_a_point_far_along_a_flat_direction_is_no_optimum(monkeypatch):
    """At (1e15, 1e15) the slope and the value of the objective are both lost in the rounding of its terms."""

    def far_out(program, *settings):
        return backends.Claim("optimal", Pair(np.full(2, 1e15), np.zeros(0)))

    monkeypatch.setattr(convex, "by_clarabel", far_out)
    flat, none = sp.csr_array([[1.0, -1], [-1, 1]]), sp.csr_array((0, 2))
    program = Program(flat, np.array([-1.0, 0]), none, np.zeros(0), Cones(0, 0))
    assert convex.solve_convex(program, convex.Settings()).status == "failed"


@pytest.mark.parametrize(
    ("objective", "constraints", "value"),
    [
        ("max x", ["x <= 1e25"], 1e25),
        ("min x", ["x >= 1e-3", "x <= 1e25"], 1e-3),
        ("min x + y", ["1e-11*x >= 1e-12*y + 1e-12", "1e-11*y >= 1e-12*x + 1e-12"], 2 / 9),
        ("min 1e-200 * (x^2 + y^2)", ["x + y >= 1"], 5e-201),
        ("min 1e300 * x", ["x >= 1e-300"], 1),
        ("min x", ["x - y >= 1", "1.000001*y >= x"], 1000001),
        ("min 1e-30*x - log(x)", [], 1 - math.log(1e30)),
        ("min exp(x)", ["x >= 80"], math.exp(80)),
        ("min quad_over_lin(5e-9, x)/4 + x", [], 5e-9),
        ("min sum(quad_over_lin(1e-9*i, x + i*y) for i in 2) + x", ["y == 0"], 2e-9 * math.sqrt(5)),
        ("max geo_mean([x, y, 1e6])", ["x + y <= 2"], 100),
        ("min y", ["norm([x, y]) <= x", "y >= -1"], 0),
        ("min y", ["[[y + 1, 0, 0], [0, x, y], [0, y, 0]] >> 0"], 0),
    ],
)
def test_no_number_is_too_small_or_too_large(objective, constraints, value):
    solution = dualderive.solve(stated(objective, *constraints))
    assert solution.value == pytest.approx(value, rel=1e-6, abs=0 if value else 1e-9)


@pytest.mark.parametrize(
    ("objective", "constraints", "status"),
    [
        ("min y - 1e-12*x", ["y >= 1", "x >= y"], "unbounded"),
        ("min y^2 - 1e-12*x", ["x >= y"], "unbounded"),
        ("min x", ["x >= 1 + 1e-9", "x <= 1"], "infeasible"),
        ("min x", ["x >= 1e-3", "x <= 0", "y <= 1e25", "x + y >= -1e25"], "infeasible"),
        ("min exp(x) - log(x)", ["x == 3", "x^2 <= 4"], "infeasible"),
        ("min 0", ["[[0, 1], [1, x]] >> 0"], "infeasible"),
    ],
)
def test_a_small_margin_decides_a_status(objective, constraints, status):
    assert dualderive.solve(stated(objective, *constraints)).status == status


def test_rays_are_kept_by_name():
    ray = dualderive.solve(stated("min x", {"a": "2*x >= 3"}, {"b": "x <= 1"}, {"c": "y <= 1"})).ray
    assert (ray["b"] / ray["a"], ray["c"]) == pytest.approx((2, 0))
    ray = dualderive.solve(stated("min x", "x == -3*y")).ray
    assert (ray["x"] / ray["y"], ray["x"] < 0) == (pytest.approx(-3), True)


@pytest.mark.parametrize("status", ["optimal", "infeasible", "unbounded"])
def test_a_false_claim_is_not_believed(status, monkeypatch):
    def lie(program, *_):
        return backends.Claim(status, convex.Pair(np.full(len(program.c), 7.0), np.ones(len(program.b))))

    monkeypatch.setattr(convex, "by_clarabel", lie)
    monkeypatch.setattr(convex.Newton, "steps", lambda *_: iter(()))
    solution = dualderive.solve(stated("min x^2", "x >= 1", "x <= 2"))
    assert (solution.status, bool(solution.reason)) == ("failed", True)


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        (("min x^2 + 1", {"m": "(x - 2)*(x - 4) <= 0"}), "x = 2 y = 0 Multipliers m = 2"),
        (("min exp(x) + exp(y)", {"m": "x + y >= 2"}), "x = 1 y = 1 Multipliers m = 2.71828"),
        (("min x", {"Z": "[[x, 1], [1, x]] >> 0"}), "Z = [[0.5, -0.5] [-0.5, 0.5]]"),
        (("min x + y", "x >= 1e-9", "y >= 1e9"), "x = 1e-09 y = 1e+09"),
        (("min (x - 1)^4 + 1",), "x = 1 y = 0"),
        (("min exp(-x) + 2",), "x = ?"),
    ],
)
def test_printed_digits(problem, words):
    assert f"{words} " in f"{printed(dualderive.solve(stated(*problem)))} "


def test_multipliers_that_are_not_unique_are_named():
    (note,) = dualderive.solve(stated("min x + y", {"a": "x >= 1"}, {"b": "x^2 <= y"}, {"c": "y >= 1"})).notes
    assert "not unique (a, b, c)" in note
    (note,) = dualderive.solve(stated("min x + y", {"a": "x >= 1"}, {"b": "2*x >= 2"}, {"c": "y >= 1"})).notes
    assert "not unique (a, b)" in note
    assert not dualderive.solve(stated("min x + y^2", "x >= 1", "y >= 0", "2*y >= 0")).notes


@pytest.mark.parametrize(
    "problem", [("min x^2 + y^2", "(x-1)^2 + (y-1)^2 <= 1", "(x-1)^2 + (y+1)^2 <= 1"), ("min 1 - sqrt(x)", "x <= 0")]
)
def test_multipliers_that_do_not_exist_are_not_shown(problem):
    solution = dualderive.solve(stated(*problem))
    assert (solution.value, solution.multipliers) == (pytest.approx(1, abs=1e-5), {})
    assert "no multipliers exist" in printed(solution)


@pytest.mark.parametrize("big", [1e6, 1e9, 1e20])
def test_big_m(big):
    random = np.random.default_rng(0)
    c, f = random.uniform(1, 10, (5, 4)), random.uniform(5, 15, 5)
    sites = stated(
        "min dot(c, x) + f' * y",
        "sum(x[:, j]) >= 1 for j in n",
        "sum(x[i]) <= M * y[i] for i in m",
        variables={"x": "nonnegative matrix(m, n)", "y": "binary vector(m)"},
        parameters={"c": "matrix(m, n)", "f": "vector(m)", "M": "scalar"},
    )
    choices = (list(own) for k in range(1, 6) for own in itertools.combinations(range(5), k))
    least = min(f[own].sum() + c[own].min(axis=0).sum() for own in choices)
    assert dualderive.solve(sites, {"c": c, "f": f, "M": big}).value == pytest.approx(least)
    jobs = stated(
        "min sum(s)",
        "s[i] + p[i] <= s[j] + M * (1 - y[i, j]) for i in n, j in n if i < j",
        "s[j] + p[j] <= s[i] + M * y[i, j] for i in n, j in n if i < j",
        variables={"s": "nonnegative vector(n)", "y": "binary matrix(n, n)"},
        parameters={"p": "vector(n)", "M": "scalar"},
    )
    assert dualderive.solve(jobs, {"p": [2.3, 1.1, 4.7], "M": big}).value == pytest.approx(1.1 + 3.4)


@pytest.mark.parametrize(
    ("objective", "constraints", "x"),
    [
        ("max x", ["1e-10*x <= 1"], 1e10),
        ("max x", ["x <= 2.9999999"], 2),
        ("min x", ["x >= 1e-9"], 1),
        ("min (x - 0.4)^2 + 1e9", [], 0),
    ],
)
def test_whole_numbers_are_exact(objective, constraints, x):
    assert dualderive.solve(stated(objective, *constraints, variables={"x": "integer"})).variables == {"x": x}


@pytest.mark.parametrize("kind", ["binary", "nonnegative integer"])
def test_a_symmetric_matrix_stays_whole(kind):
    matching = stated(
        "max sum(X)", "sum(X[i]) <= 1 for i in 3", "diag(X) == 0", variables={"X": f"symmetric {kind} matrix(3, 3)"}
    )
    assert dualderive.solve(matching).value == 2


@pytest.mark.parametrize("stored", [np.array, sp.csr_array])
@pytest.mark.parametrize(
    ("constraint", "value"),
    [("x' * P * x <= 1", -1e6), ("sqrt(x' * P * x) <= 1", -1e6), ("matrix_frac(x, P) <= 1", -1e-6)],
)
def test_a_small_eigenvalue_is_kept(constraint, value, stored):
    ellipse = stated("min x[2]", constraint, variables={"x": "vector(2)"}, parameters={"P": "pd matrix(2, 2)"})
    data = {"P": stored(np.diag([1e9, 1e-12]))}
    assert dualderive.solve(ellipse, data).value == pytest.approx(value)
    module = {}
    exec(dualderive.derive(ellipse).cvxpy(), module)
    assert "quad_form" not in str(module["primal"](data).constraints[0]).replace("QuadForm", "quad_form")


def test_a_small_negative_eigenvalue_is_not_convex():
    saddle = stated("min x' * Q * x", variables={"x": "vector(2)"}, parameters={"Q": "matrix(2, 2)"})
    with pytest.raises(Unfinished, match="convex"):
        dualderive.solve(saddle, {"Q": [[1e6, 0], [0, -1e-7]]})


@pytest.mark.parametrize("rank", [0, 2, 5])
def test_factors_follow_a_change_of_units(rank):
    random = np.random.default_rng(rank)
    factor, units = random.normal(size=(rank, 5)), 10.0 ** random.integers(-9, 9, 5)
    plain, both = factor.T @ factor, np.outer(units, units)
    for root in (of_parameters.root(plain * both), cones.sparse_root(sp.csr_array(plain * both)).toarray()):
        np.testing.assert_allclose(root.T @ root / both, plain, atol=1e-12)
        assert np.count_nonzero(root.any(axis=1)) == rank
    np.testing.assert_allclose(of_parameters.sqrtm(plain) @ of_parameters.sqrtm(plain), plain, atol=1e-12)
    np.testing.assert_allclose(of_parameters.pinv(factor.T @ factor), np.linalg.pinv(plain, rcond=1e-12), atol=1e-9)
    np.testing.assert_allclose(np.diag(of_parameters.sqrtm(np.diag(units**2))), units)
    np.testing.assert_allclose(np.diag(of_parameters.pinv(np.diag([*units, 0]))), [*(1 / units), 0])


@pytest.mark.parametrize(
    ("objective", "constraint", "value"),
    [
        ("(x - 1)^2", "a*x - a + 0.2 == a*x + 0.2 - a", 0),
        ("(x - 1)^2", "a*x + b*x == c*x", 0),
        ("(x - 1)^2", "sum(p) * x == x", 0),
        ("x^2 + (a + b - c) * y", "x >= 1", 1),
        ("x^2 + (sum(p) - 1) * y", "x >= 1", 1),
        ("x^2 + 1e-40 * y^2", "x + a*x + 1e-20*y >= 1", 1 / (1 + 1.1**2)),
    ],
)
def test_terms_that_cancel_leave_nothing(objective, constraint, value):
    problem = stated(f"min {objective}", constraint, parameters={"a, b, c": "scalar", "p": "vector(n)"})
    data = {"a": 0.1, "b": 0.7, "c": 0.8, "p": [0.7, 0.2, 0.1]}
    assert dualderive.solve(problem, data).value == pytest.approx(value)


def test_a_model_in_which_only_empty_sums_hold_variables():
    parameters = {"b[i in 3..n]": "scalar"}
    problem = stated("min 1 + sum(b[i+2] * x[i] for i in 1..n-2)", variables={"x": "vector(n)"}, parameters=parameters)
    assert dualderive.solve(problem, {"n": 2, "b": []}).value == 1


def test_the_triangles_of_a_symmetric_argument_may_differ_by_rounding():
    problem = stated(
        "min lambda_max((A .* X - A + 0.2 + (A .* X - A + 0.2)')/2)",
        "X == 0",
        variables={"X": "matrix(3, 3)"},
        parameters={"A": "matrix(3, 3)"},
    )
    a = np.cos(1 + 2 * np.arange(9)).reshape(3, 3)
    assert dualderive.solve(problem, {"A": a}).value == pytest.approx(np.linalg.eigvalsh(0.2 - (a + a.T) / 2)[-1])


@pytest.mark.parametrize(
    "term",
    ["w/x", "w*x^(-1/2)", "-w*log(x)", "w*exp(1/x)", "w*quad_over_lin(1, x)", "-w*log_det(X)", "w*trace(inv(X))"],
)
def test_a_weight_of_zero_leaves_a_barrier_its_closed_domain(term):
    declared = {"variables": {"x": "nonnegative", "X": "symmetric matrix(2, 2)"}, "parameters": {"w": "nonnegative"}}
    pinned = ["x == 0", {"m": "X[1, 1] == 0"}, "X[2, 2] == 1"]
    for problem in (
        stated(f"min x + 1 + ({term})", *pinned, **declared),
        stated("min x + 1", f"{term} <= 5", *pinned, **declared),
    ):
        assert dualderive.solve(problem, {"w": 0}).value == pytest.approx(1)
        assert dualderive.solve(problem, {"w": 1}).status in ("infeasible", "failed")


def test_rounding_error_is_not_a_small_number():
    data = {"a": 0.1, "b": 0.7, "c": 0.8, "P": [[1, 0.3], [0.7, 3]]}
    balanced = stated(
        "min sum_squares(x - 1)",
        "a + b == c",
        "x == P * pinv(P) * x",
        variables={"x": "vector(2)"},
        parameters={"a, b, c": "scalar", "P": "matrix(2, 2)"},
    )
    assert dualderive.solve(balanced, data).variables["x"] == pytest.approx([1, 1])


@pytest.mark.parametrize(
    "constraint",
    ["x >= log(a)", "x >= entr(a)", "x >= sum(sqrtm(S))", "x / (a + 1) <= 1", "mean(x for i in 2..n) <= 1"],
)
def test_data_outside_a_domain_is_refused(constraint):
    problem = stated("min x^2", constraint, parameters={"a": "scalar", "S": "symmetric matrix(n, n)"})
    with pytest.raises(InputError, match="data"):
        dualderive.solve(problem, {"a": -1, "S": [[-4]]})


@pytest.mark.parametrize(
    ("term", "a"), [("2 / sqrt(-3*a)", 0), ("2 / sqrt(-3*a)", 1), ("-log(-a)", 0), ("-log(-a)", 1)]
)
def test_an_objective_that_its_data_makes_infinite(term, a):
    problem = stated(f"min x^2 + {term}", "a <= 0", parameters={"a": "scalar"})
    assert dualderive.solve(problem, {"a": a}).status == "infeasible"


def test_an_exported_problem_takes_sparse_data_and_returns_its_value():
    problem = stated(
        "min norm(A*x - c, 1)",
        "sum_squares(x) <= 100 + x[1]",
        variables={"x": "vector(n)"},
        parameters={"A": "matrix(m, n)", "c": "vector(m)"},
    )
    module = {}
    exec(dualderive.derive(problem).cvxpy(), module)
    for side in ("primal", "dual"):
        value = module[side]({"A": sp.eye_array(2, format="csr"), "c": [1, 2]}).solve(solver="CLARABEL")
        assert value == pytest.approx(0, abs=1e-5)


def market_split():
    """Far beyond any solver."""
    problem = stated(
        "min norm(A*x - b, 1)", variables={"x": "binary vector(n)"}, parameters={"A": "matrix(m, n)", "b": "vector(m)"}
    )
    weights = np.random.default_rng(0).integers(0, 100, (8, 70))
    return problem, {"A": weights, "b": weights.sum(axis=1) // 2}


def test_a_time_limit():
    for problem in (market_split(), (stated("min x^2", "x >= 1"),)):
        solution = dualderive.solve(*problem, time_limit=0.2 if problem[1:] else 1e-9)
        assert (solution.status, solution.value) == ("limit", None)


@pytest.mark.skipif(os.name == "nt", reason="a process cannot send itself Ctrl-C")
def test_an_interrupt_stops_highs(monkeypatch):
    run, before = backends.Clock.run, threading.active_count()

    def interrupted(clock, work):
        return run(clock, lambda: (os.kill(os.getpid(), signal.SIGINT), work())[1])

    monkeypatch.setattr(backends.Clock, "run", interrupted)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            dualderive.solve(*market_split())
    finally:
        signal.signal(signal.SIGINT, usual)
    for thread in threading.enumerate()[before:]:
        thread.join(30)
    assert threading.active_count() == before


def test_an_interrupt_waits_for_brief_work():
    done, usual = [], signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            backends.Clock().run_briefly(lambda: (signal.raise_signal(signal.SIGINT), done.append(True)))
        assert (done, signal.getsignal(signal.SIGINT)) == ([True], signal.default_int_handler)
    finally:
        signal.signal(signal.SIGINT, usual)


def test_threads_leave_the_process_alone(capfd):
    problem, before = stated("max geo_mean([x, y, 2])", "x + y <= 4"), (sys.stdout, list(warnings.filters))
    dualderive.solve(problem)
    with ThreadPoolExecutor(4) as pool:
        values = list(pool.map(lambda _: dualderive.solve(problem).value, range(12)))
    assert values == pytest.approx([2] * 12)
    assert ((sys.stdout, warnings.filters), *capfd.readouterr()) == (before, "", "")
