"""Limits, interrupts, seeds and options, in the API and on the command line."""

import json
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from numeric.firstorder.world import sample

import dualderive
from dualderive.cli import main
from dualderive.cli.progress import Progress

each_method = pytest.mark.parametrize("method", ["bcfw", "sgd"])
DATA = {"x": sample(300)["X"], "y": sample(300)["y"], "lambda": 0.001}


@pytest.fixture(scope="module")
def optimum():
    return solved("conic").value


def solved(method, **options):
    return dualderive.solve(dualderive.example("svm-hinge-loss"), DATA, method=method, **options)


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("data.npz", **DATA)
    (tmp_path / "svm.yaml").write_text(CliRunner().invoke(main, ["examples", "svm-hinge-loss"]).stdout)
    return lambda *words: CliRunner().invoke(main, ["solve", "svm.yaml", "--data", "data.npz", *words])


@each_method
def test_a_limit_reports_the_best_point_and_its_gap(method, optimum):
    found = solved(method, tol=1e-12, max_passes=20)
    assert (found.status, len(found.variables["w"])) == ("limit", 4)
    assert found.lower_bound <= optimum <= found.value
    assert 10 < found.passes <= 20
    assert found.gap == pytest.approx(min(gap for _, gap in found.history), rel=0.5)


@each_method
def test_a_time_limit_ends_the_run(method):
    assert solved(method, tol=1e-12, time_limit=1e-9).status == "limit"


@each_method
def test_the_seed_decides_the_run(method):
    first, again, other = (solved(method, seed=seed, max_passes=30).variables for seed in (1, 1, 2))
    assert first == again != other


@each_method
def test_an_interrupt_prints_the_best_point(method, command, optimum, monkeypatch):
    shown = []

    def show(self, stage, done, total):
        shown.append(stage)
        if len(shown) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(Progress, "show", show)
    result = command("--method", method, "--tol", "1e-9", "--json")
    found = json.loads(result.stdout)
    assert (result.exit_code, found["status"]) == (130, "interrupted")
    assert found["lower_bound"] <= optimum <= found["value"]
    assert "gap" in shown[-1]


def test_a_limit_exits_with_3_after_the_result(command):
    result = command("--method", "bcfw", "--max-passes", "10")
    assert result.exit_code == 3
    assert "lower bound" in result.stdout
    assert "stopped at a relative gap of" in result.stderr


def test_the_report_rounds_the_bound_outwards_and_lists_the_support_vectors(command):
    found, text = (command("--method", "bcfw", *more).stdout for more in (["--json"], []))
    found = json.loads(found)
    (bound,) = (float(line.split()[-1]) for line in text.splitlines() if line.startswith("lower bound"))
    assert found["lower_bound"] - 1e-6 <= bound <= found["lower_bound"]
    assert f"nonzero at {np.count_nonzero(found['dual_variables']['alpha'])} places" in text


def test_sgd_prints_its_guarantee_and_draws_its_gaps(command, tmp_path):
    result = command("--method", "sgd", "--tol", "0.2", "--plot", "gap.svg")
    assert result.exit_code == 0
    assert "3GD/(2√T) =" in result.stdout
    assert "passes over the data" in (tmp_path / "gap.svg").read_text()


@pytest.mark.parametrize(
    "words",
    [
        ("--method", "sgd", "--sampling", "gap"),
        ("--method", "bcfw", "--batch", "5"),
        ("--max-passes", "5"),
        ("--plot", "gap.png"),
        ("--method", "sgd", "--diameter", "nan"),
        ("--method", "sgd", "--tol", "nan"),
        ("--method", "sgd", "--max-passes", "inf"),
        ("--method", "bcfw", "--plot", "gap.txt"),
    ],
)
def test_options_that_do_not_fit_are_bad_input(command, words):
    result = command(*words)
    assert (result.exit_code, result.stdout) == (2, "")


@pytest.mark.parametrize("options", [{"batch": 2.5}, {"seed": -1}, {"tol": 0}, {"diameter": "1"}])
def test_the_api_checks_its_options(options):
    with pytest.raises(dualderive.InputError, match=next(iter(options))):
        solved("sgd", **options)


def test_neither_method_loads_a_solver_or_sympy_or_the_notes():
    script = """
import sys, dualderive
for method in ("bcfw", "sgd"):
    dualderive.solve(dualderive.example("svm-hinge-loss"), {"x": [[1], [2]], "y": [1, -1], "lambda": 1}, method=method)
print(*sys.modules)
"""
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "dualderive.numeric.firstorder.sgd" in loaded
    assert {"cvxpy", "clarabel", "sympy", "matplotlib", "dualderive.explain"}.isdisjoint(loaded)
