"""The proof beside the samples, and many claims in one run."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import dualderive
from dualderive.cli import main
from dualderive.kernel import Proof
from dualderive.marking import marker

PRIMAL = "parameters: {a: positive}\nvariables: {x: scalar}\nminimize: x^2\nsubject_to: [x >= a]\n"
RIGHT = "variables: {u: nonnegative}\nmaximize: 2*a*u - u^2\n"
WRONG = "variables: {u: nonnegative}\nmaximize: a*u - u^2/4 - a\n"
IN_NUMBERS = "variables: {x: scalar}\nminimize: x^2\nsubject_to: [x >= 1]\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("class").mkdir()
    files = {"primal.yaml": PRIMAL, "=1+1.yaml": RIGHT, "class/a.yaml": WRONG, "class/b.yml": "maximize: (\n"}
    for name, text in (files | {"class/c.yaml": RIGHT, "class/notes.txt": "", "class/primal.yaml": PRIMAL}).items():
        Path(name).write_text(text, encoding="utf-8")


def run(*words, primal="class/primal.yaml"):
    return CliRunner().invoke(main, ["verify", primal, *words])


def test_the_proof_alone_loads_no_numeric_library():
    code = (
        "import sys, dualderive; report = dualderive.verify('primal.yaml', dual='class/c.yaml', samples=0);"
        "print(report.proof, report.basis, *{'numpy', 'scipy', 'sympy', 'cvxpy'} & set(sys.modules))"
    )
    root = Path(dualderive.__file__).parents[1]
    said = subprocess.run(
        [sys.executable, "-c", f"import sys; sys.path.insert(0, {str(root)!r}); {code}"], capture_output=True, text=True
    )
    assert said.stdout == "proved proof\n"


def test_a_proof_gives_strong_only_with_a_theorem():
    assert dualderive.verify(PRIMAL, samples=0).verdict == "strong"
    report = dualderive.verify(dualderive.example("duality-gap"), samples=0)
    assert (report.verdict, report.proof, report.exit_status) == ("weak", "proved", 0)


def test_an_instance_that_contradicts_a_proof_is_not_hidden(monkeypatch):
    monkeypatch.setattr(marker, "check_equivalence", lambda *problems: Proof(True))
    report = dualderive.verify(PRIMAL, dual=RIGHT.replace("- u^2", "- u^2 - log(2)"))
    assert (report.verdict, report.proof) == ("wrong", "none")
    assert "contradicts the proof" in report.proof_reason


@pytest.mark.parametrize(("primal", "data"), [(IN_NUMBERS, None), (PRIMAL, {"a": 1})])
def test_one_equal_value_settles_nothing(primal, data):
    report = dualderive.verify(primal, dual="variables: {u: nonnegative}\nmaximize: 1 - u\n", data=data)
    assert (report.verdict, report.instances[0].verdict) == ("inconclusive", "strong")


def test_each_claim_of_a_folder_is_marked_as_it_would_be_alone():
    result = run("--dual", "class", "--json")
    reports = {Path(report.pop("file")).name: report for report in json.loads(result.stdout)}
    verdicts = {name: report["verdict"] for name, report in reports.items()}
    assert (result.exit_code, verdicts) == (1, {"a.yaml": "wrong", "b.yml": "unreadable", "c.yaml": "strong"})
    assert reports["c.yaml"] == json.loads(run("--dual", "class/c.yaml", "--json").stdout)
    assert reports["c.yaml"]["map"] == {"u": "lambda/2"}


def test_the_table_is_written_with_no_formula_in_it():
    result = run("--dual", "=1+1.yaml", "--dual", "absent.yaml", "--samples", "0", "-o", "marks.csv")
    with open("marks.csv", newline="", encoding="utf-8") as stream:
        rows = [(row["file"], row["verdict"]) for row in csv.DictReader(stream)]
    assert (result.exit_code, rows) == (2, [("'=1+1.yaml", "strong"), ("absent.yaml", "unreadable")])


@pytest.mark.parametrize(
    "words",
    [
        ("--dual", "class", "-o", "class/a.yaml"),
        ("--dual", "class", "--plot", "gap.svg"),
        ("--dual", "class", "--data", "a=-1"),
        ("--samples", "0", "--data", "a=1"),
        ("-o", "marks.csv"),
    ],
)
def test_options_that_do_not_go_together_are_refused(words):
    result = run(*words)
    assert (result.exit_code, result.stdout) == (2, "")
    assert Path("class/a.yaml").read_text(encoding="utf-8") == WRONG


@pytest.mark.parametrize(
    ("rows", "point"),
    [("[u + v >= 2]", {"u": "2", "v": "0"}), ("[u + v >= 2, 3*v >= u + 9]", None)],
)
def test_a_slack_row_that_is_wrong_is_shown_by_a_point(rows, point):
    primal = "variables: {'x, y': nonnegative}\nmaximize: 2*x + 3*y\nsubject_to: [x - y <= 5, x + 3*y <= 1]\n"
    claim = f"variables: {{'u, v': nonnegative}}\nminimize: 5*u + v\nsubject_to: {rows}\n"
    report = dualderive.verify(primal, dual=claim)
    assert (report.verdict, report.to_json()["point"]) == ("wrong", point)
    assert (report.counterexample is None) == bool(point)
