"""Searches have limits and say what they are doing, and the shortcuts for small and large programs change no answer."""

import io
import sys
import threading

import cvxpy as cp
import numpy as np
import pytest
import scipy.sparse as sp

import dualderive
from dualderive.cli import progress
from dualderive.numeric import canonical, clock, complementarity, highs, relaxation
from dualderive.numeric.solver import backends, convex, integer

RANDOM = np.random.default_rng(0)
WEIGHTS = RANDOM.integers(0, 100, (3, 24))
PAIRS = {"A": RANDOM.normal(size=(5, 5)), "b": RANDOM.normal(size=5)}
PLANTS = {"c": [1, 2], "f": [3, 1], "S": [2, 2], "Pmin": [1, 1], "Pmax": [4, 3], "D": [2, 5], "R": [0, 1]}


def stated(objective, *constraints, **variables):
    parts = {"parameters": {"A": "matrix(m, n)", "b": "vector(m)"}, "variables": variables, "minimize": objective}
    return dualderive.from_dict(parts | ({"subject_to": list(constraints)} if constraints else {}))


def paired():
    return stated("norm(A*(x - 1) - b)^2 + norm(y - 1)^2", "x >= 0 perp y >= 0", x="vector(n)", y="vector(n)")


@pytest.mark.parametrize(
    ("module", "problem", "data"),
    [
        (highs, lambda: stated("norm(A*x - b, 1)", x="binary vector(n)"), {"A": WEIGHTS[:2, :14], "b": [301, 333]}),
        (integer, lambda: stated("norm(A*x - b)^2", x="binary vector(n)"), PAIRS),
        (complementarity, paired, PAIRS),
    ],
)
def test_a_search_stops_at_its_nodes_unless_it_is_given_time(module, problem, data, monkeypatch):
    monkeypatch.setattr(module, "MOST_NODES", 1)
    stopped, whole = (dualderive.solve(problem(), data, time_limit=limit) for limit in (None, 1e6))
    assert (stopped.status, stopped.value, whole.status) == ("failed", None, "optimal")
    assert "stopped after 1 nodes" in stopped.reason
    assert float(stopped.reason.partition("none is better than")[2] or "-inf") <= whole.value + 1e-6


def test_column_generation_that_is_cut_short_still_gives_a_bound(monkeypatch):
    whole = dualderive.solve(dualderive.example("unit-commitment"), PLANTS)
    monkeypatch.setattr(relaxation, "MOST_SOLVES", 7)
    short = dualderive.solve(dualderive.example("unit-commitment"), PLANTS)
    assert (short.value, whole.notes) == (whole.value, ())
    assert short.lagrangian_bound <= whole.lagrangian_bound
    assert "stopped early" in short.notes[-1]


@pytest.mark.parametrize(
    ("problem", "data", "words"),
    [
        (paired, PAIRS, "branch and bound, node 2"),
        (lambda: dualderive.example("unit-commitment"), PLANTS, "column generation, 1 masters"),
        (lambda: dualderive.example("unit-commitment"), PLANTS, "HiGHS"),
    ],
)
def test_long_work_says_what_it_is_doing(problem, data, words, monkeypatch):
    check, seen = clock.Clock.check, []
    monkeypatch.setattr(clock.Clock, "check", lambda own: seen.extend(clock.activities()) or check(own))
    dualderive.solve(problem(), data)
    assert any(words in own for own in seen)
    assert clock.activities() == []


def test_a_terminal_is_shown_it(monkeypatch):
    shown = threading.Event()

    class Terminal(io.StringIO):
        def isatty(self):
            return True

        def write(self, text):
            if "instances: thinking" in text and "2/5" in text:
                shown.set()
            return len(text)

    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(progress, "_PATIENCE_SECONDS", 0)
    with progress.Progress("proving") as bar, clock.under_way(lambda: "thinking"):
        bar.show("instances", 2, 5)
        assert shown.wait(60)


def test_a_hasty_run_that_is_wrong_is_not_believed(monkeypatch):
    def lying(program, timer, tolerance, pace, *more):
        paces.append(pace)
        lie = backends.Claim("optimal", convex.Pair(np.full(len(program.c), 7.0), np.ones(len(program.b))))
        return lie if pace == "hasty" else backends.by_clarabel(program, timer, tolerance, pace, *more)

    problem, paces = stated("norm(A*x - b)^2", "x <= 0.1", x="vector(n)"), []
    wanted = dualderive.solve(problem, PAIRS).value
    monkeypatch.setattr(convex, "_SMALL", 0)
    monkeypatch.setattr(convex, "by_clarabel", lying)
    monkeypatch.setattr(convex.Newton, "steps", lambda *_: iter(()))
    assert dualderive.solve(problem, PAIRS).value == pytest.approx(wanted)
    assert paces[:2] == ["hasty", "usual"]


@pytest.mark.parametrize(
    "name", ["socp", "d-optimal-design", "linear-quadratic-regulator", "structured-svm", "optimal-power-flow"]
)
def test_both_backends_give_the_same_program(name, monkeypatch):
    def compared(problem):
        quick, twin = compiled(problem), cp.Problem(problem.objective, problem.constraints)
        general = twin.get_problem_data(canonical._Reader(), canon_backend="COO", solver_opts={})
        for key in {"A", "b", "c", "P"} & general[0].keys():
            first, second = (own.toarray() if sp.issparse(own := side[0][key]) else own for side in (quick, general))
            same.append(np.allclose(first, second, 1e-12, 1e-12))
        return quick

    compiled, same = canonical._compiled, []
    monkeypatch.setattr(canonical, "_compiled", compared)
    dualderive.verify(dualderive.example(name), samples=1)
    assert set(same) == {True}
