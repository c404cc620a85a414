"""Results by label, reduced costs and infinite bounds."""

import csv
import io
import json
import pickle
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner

import dualderive
from dualderive.cli import main

TRANSPORT = """
parameters:
  cost, cap: nonnegative matrix(plants, markets)
  supply: vector(plants)
  demand: vector(markets)
variables:
  x: nonnegative matrix(plants, markets)
minimize: dot(cost, x)
subject_to:
  rent: sum(x[i]) <= supply[i] for i in plants
  price: sum(x[:, j]) >= demand[j] for j in markets
  toll: x <= cap
"""
TRICKY = "=HYPERLINK(1)<b>"
FILES = {
    "p.yaml": TRANSPORT,
    "routes.csv": f"plant,market,cost,cap\nOslo,Åre,1,inf\nOslo,{TRICKY},5,inf\nRiga,Åre,4,∞\nRiga,{TRICKY},2,6\n",
    "supply.csv": "plant,supply\nRiga,20\nOslo,inf\n",
    "demand.csv": f"market,demand\nÅre,10\n{TRICKY},8\n",
}
DATA = list(FILES)[1:]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text, "utf-8")


def solved(*words):
    result = CliRunner().invoke(main, ["solve", "p.yaml", *(f"--data={own}" for own in DATA), *words])
    assert result.exit_code == 0, result.output
    return result.stdout


def test_the_terminal_and_json_have_the_labels():
    lines = [line.split() for line in solved().splitlines()]
    assert lines[lines.index(["x"]) + 1 :][:3] == [["Åre", TRICKY], ["Riga", "0", "6"], ["Oslo", "10", "2"]]
    found = json.loads(solved("--json"))
    assert found["labels"] == {"plants": ["Riga", "Oslo"], "markets": ["Åre", TRICKY]}
    assert np.allclose(found["reduced_costs"]["x"], [[3, 0], [0, 0]])


def test_a_dash_prints_the_csv_alone():
    solved("-o", "r.csv")
    assert solved("-o", "-").splitlines() == Path("r.csv").read_text("utf-8-sig").splitlines()


def test_a_label_stays_text_in_every_file():
    solved("-o", "r.csv"), solved("-o", "r.xlsx")
    rows = list(csv.reader(io.StringIO(Path("r.csv").read_text("utf-8-sig"))))
    assert float(next(row[4] for row in rows if row[:4] == ["variable", "x", "Oslo", f"'{TRICKY}"])) == pytest.approx(2)
    cells = [cell for row in openpyxl.load_workbook("r.xlsx")["multipliers"] for cell in row if cell.value == TRICKY]
    assert {cell.data_type for cell in cells} == {"s"}
    solution = pickle.loads(pickle.dumps(dualderive.solve("p.yaml", DATA).legends))
    assert solution["price"].places == [("Åre",), (TRICKY,)]
    assert "&lt;b&gt;</th>" in dualderive.solve("p.yaml", DATA)._repr_html_()


def test_an_infinite_bound_is_no_constraint_for_the_primal_the_dual_and_verify():
    primal, derivation = dualderive.solve("p.yaml", DATA), dualderive.derive("p.yaml")
    assert primal.value == pytest.approx(32)
    assert primal.by_label("toll")["Riga", TRICKY] == pytest.approx(3)
    assert dualderive.solve(derivation.dual, DATA).value == pytest.approx(32)
    assert dualderive.verify(derivation, data=DATA).verdict == "strong"


@pytest.mark.parametrize("use", ["norm(x - u) <= 1", "x == u", "u' * x <= 1"])
def test_other_data_must_be_finite(use):
    problem = {"parameters": {"u": "vector(n)"}, "variables": {"x": "vector(n)"}, "minimize": "0", "subject_to": use}
    with pytest.raises(dualderive.InputError, match="only a bound"):
        dualderive.solve(problem, {"u": [1, np.inf]})


@pytest.mark.parametrize("signs", ["standard", "shadow-price"])
@pytest.mark.parametrize(
    "objective", [{"minimize": "sum_squares(x - a) + (y - 3)^2"}, {"maximize": "y - a' * x / 9 - sum(exp(x))"}]
)
def test_reduced_costs_are_the_multipliers_that_the_signs_would_have(signs, objective):
    common = {"parameters": {"a": "vector(n)"}, **objective}
    declared = common | {"variables": {"x": "nonnegative vector(n)", "y": "nonpositive"}}
    stated = common | {"variables": {"x": "vector(n)", "y": ""}, "subject_to": {"p": "x >= 0", "q": "y <= 0"}}
    costs = dualderive.solve(declared, {"a": [1, -2]}, signs=signs).reduced_costs
    prices = dualderive.solve(stated, {"a": [1, -2]}, signs=signs).multipliers
    assert [*costs["x"], costs["y"]] == pytest.approx([*prices["p"], prices["q"]], abs=1e-6)


def test_an_exported_module_takes_labelled_data_only_once_it_is_matched():
    module, data = {}, dualderive.arrays("p.yaml", DATA)
    exec(dualderive.derive("p.yaml").cvxpy(), module)
    assert module["primal"](data).solve(solver="CLARABEL") == pytest.approx(32)
    assert module["primal"](data | {"demand": pd.Series([10, 8])}).solve(solver="CLARABEL") == pytest.approx(32)
    for demand in (pd.Series({TRICKY: 8, "Åre": 10}), pd.Series([8, 10], [1, 0]), {"Åre": 10, TRICKY: 8}):
        with pytest.raises(ValueError, match="demand has labels"):
            module["dual"](data | {"demand": demand})


@pytest.mark.parametrize("method", ["sgd", "bcfw"])
def test_first_order_methods_take_labels_and_infinite_bounds(method):
    problem = {
        "parameters": {"a": "matrix(n, p)", "b": "vector(n)", "l, u": "vector(p)"},
        "variables": {"x": "vector(p)"},
        "minimize": "mean((a[i]' * x - b[i])^2 for i in n) + norm(x)^2",
        "subject_to": "l <= x <= u",
    }
    data = {"a": {"s": {"f": 1, "g": 2}, "t": {"g": 1, "f": 3}}, "b": {"t": 1, "s": 5}}
    data |= {"u": {"g": 0.5, "f": np.inf}, "l": {"f": -np.inf, "g": 0}}
    found = dualderive.solve(problem, data, method=method)
    assert found.status == "optimal"
    assert found.lower_bound - 1e-9 <= 683 / 96 <= found.upper_bound + 1e-9
    assert found.by_label("x") == pytest.approx({"f": 11 / 24, "g": 0.5}, abs=0.1)
