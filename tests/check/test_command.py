"""`dualderive verify` from end to end."""

import gc
import json
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib import rcParams

import dualderive
from dualderive.api.bundled import example_text
from dualderive.check import plot
from dualderive.cli import main

WRONG = "variables: {nu: vector(p)}\nmaximize: -norm(A' * nu)^2 / 2 - b' * nu\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("primal.yaml").write_text(example_text("least-norm"), encoding="utf-8")
    Path("mine.yaml").write_text(WRONG)


def run(*words):
    return CliRunner().invoke(main, ["verify", "primal.yaml", *words])


def test_the_table_reports_each_check():
    result = run("--samples", "2")
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.count("passed on 2") == 5
    assert result.stdout.splitlines()[-1].startswith("strong: ")


def test_a_counterexample_is_saved_and_replayed():
    first = run("--dual", "mine.yaml", "--save-counterexample", "case.json")
    assert first.exit_code == 1
    assert "mine.yaml:2:" in first.stdout
    again = run("--dual", "mine.yaml", "--data", "case.json", "--json")
    found = json.loads(again.stdout)
    assert (again.exit_code, found["verdict"], len(found["instances"])) == (1, "wrong", 1)
    assert found["instances"][0]["dual"] == pytest.approx(found["instances"][0]["primal"] / 2)
    assert run("--data", "case.json").exit_code == 0


def test_the_plot_is_written():
    assert run("--samples", "1", "--plot", "gap.svg").exit_code == 0
    assert "<svg" in Path("gap.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(("name", "sign"), [("svm-soft-margin", 1), ("knapsack", -1)])
def test_the_dual_function_peaks_at_its_optimum_and_bounds_the_primal(name, sign):
    report = dualderive.verify(dualderive.example(name), samples=2, curve=True)
    heights = {at: sign * value for at, value in report.curve.points}
    assert heights[report.curve.best] == pytest.approx(sign * report.typical.dual, abs=1e-5)
    assert (
        min(heights.values())
        < max(heights.values()) - 1e-3
        < heights[report.curve.best]
        <= sign * report.typical.primal + 1e-5
    )
    assert len(plot(report).axes) == 2


def test_the_curve_is_g_against_the_multiplier():
    text = "variables: {x: real}\nminimize: x^2 + 1\nsubject_to: {lambda: (x - 2)(x - 4) <= 0}\n"
    report = dualderive.verify(dualderive.loads(text), curve=True)
    at, heights = np.transpose(report.curve.points)
    assert (report.curve.multiplier, report.curve.others) == ("lambda", False)
    assert (at[0], report.curve.best, at[-1]) == pytest.approx((0, 2, 6), abs=1e-2)
    assert heights == pytest.approx(1 + 8 * at - 9 * at**2 / (1 + at), abs=1e-4)
    assert plot(report).axes[1].get_xlim() == pytest.approx((-0.5, 5.5), abs=1e-4)


def test_verify_leaves_the_process_alone_in_threads():
    def surroundings():
        return (
            sys.stdout,
            list(warnings.filters),
            gc.get_threshold(),
            gc.isenabled(),
            np.geterr(),
            dict.get(rcParams, "backend"),
        )

    def observed(_):
        seen = []
        problem = dualderive.example("least-norm")
        report = dualderive.verify(problem, samples=1, curve=True, progress=lambda *_: seen.append(sys.stdout))
        plot(report)
        return report.verdict, set(seen)

    observed(None)  # importing a library may add filters
    before = surroundings()
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(observed, range(3))) == [("strong", {before[0]})] * 3
    assert surroundings() == before


def test_progress_runs_up_to_its_total():
    told = []
    dualderive.verify(dualderive.example("least-norm"), samples=2, progress=lambda *step: told.append(step))
    assert told == [("instances", done, 2) for done in range(3)]
