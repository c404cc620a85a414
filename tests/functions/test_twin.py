"""A copy of one function's file, under another name, is a function like the original in every command and format."""

import json
import re
import runpy
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest
from click.testing import CliRunner

import dualderive
from dualderive.cli import main
from dualderive.functions import log_sum_exp

ORIGINAL, TWIN = "log_sum_exp", "log_sum_two"
# Many calls at once, one of them on data, and one in a constraint.
SOFTMAX = """
parameters:
  A[i in m]: matrix(k, n)
  b[i in m]: vector(k)
variables:
  x: vector(n)
minimize: sum(log_sum_exp(A[i]*x + b[i]) - log_sum_exp(b[i]) for i in m)/m + sum_squares(x)
"""
CONSTRAINED = """
parameters:
  c: positive vector(n)
variables:
  x: vector(n)
  t: positive
maximize: c'*x - t^2 - sum_squares(x)
subject_to:
  - log_sum_exp(x) <= 1
  - t * log_sum_exp(c[j]*x[j]/t for j in n) <= 5
"""
FORMATS = ("text", "latex", "markdown", "json", "yaml", "cvxpy")
COMMANDS = [
    *(f"derive {file} --format {format_}" for file in ("softmax", "constrained") for format_ in FORMATS),
    "kkt softmax",
    "kkt constrained",
    "conjugate log_sum_exp(x)",
    "conjugate log_sum_exp(x)+1 --format yaml",
    "conjugate log_sum_exp([0,2*x])",
    "solve softmax --data data.json --json",
    "solve softmax --data data.json --json --method sgd",
    "solve constrained --data c.json --json",
    "verify softmax --samples 1 --json",
]


@pytest.fixture(autouse=True)
def twin(open_table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = Path(log_sum_exp.__file__).read_text(encoding="utf-8")
    Path("twin.py").write_text(re.sub(rf"(?<!cp\.){ORIGINAL}", TWIN, source), encoding="utf-8")
    runpy.run_path("twin.py")
    random = np.random.default_rng(0)
    data = {"A": random.normal(size=(6, 3, 2)).tolist(), "b": random.normal(size=(6, 3)).tolist()}
    Path("data.json").write_text(json.dumps(data))
    Path("c.json").write_text('{"c": [1, 2]}')


def output(command, name):
    for file, text in (("softmax", SOFTMAX), ("constrained", CONSTRAINED)):
        Path(file).write_text(text.replace(ORIGINAL, name))
    result = CliRunner().invoke(main, command.replace(ORIGINAL, name).split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return re.sub(r'"seconds": [^,}]*', "", result.stdout).replace(name, ORIGINAL)


@pytest.mark.parametrize("command", COMMANDS)
def test_the_commands_print_the_same(command):
    assert output(command, TWIN) == output(command, ORIGINAL)


def test_it_is_lowered_along_an_axis_and_typeset_as_a_formula():
    assert re.search(r"cp\.log_sum_exp\(.*axis=1", output("derive softmax --format cvxpy", TWIN), re.DOTALL)
    assert r"\log \sum" in output("derive constrained --format latex", TWIN)


def test_sympy_gets_its_formula():
    original, twin = (dualderive.loads(SOFTMAX.replace(ORIGINAL, name)).objective for name in (ORIGINAL, TWIN))
    assert twin == original and "log(Sum(exp(" in str(twin)


def test_a_cvxpy_atom_of_its_name_is_read():
    x, atom = cp.Variable((3, 2), name="x"), type(TWIN, (cp.log_sum_exp,), {})
    models = (cp.Problem(cp.Minimize(cp.sum(f(x, axis=1)) + f(x))) for f in (cp.log_sum_exp, atom))
    original, twin = (dualderive.from_cvxpy(model)[0].yaml() for model in models)
    assert TWIN in twin and twin.replace(TWIN, ORIGINAL) == original
