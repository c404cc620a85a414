"""Long written-out linear programs, which HiGHS solves, against the conic solvers and against SciPy on arrays."""

import subprocess
import sys

import numpy as np
import pytest
from lp.programs import sample

import dualderive
from dualderive.lp import scalar_rows
from dualderive.model import CONVENTIONS


def flat(values):
    return {(name, k): entry for name, own in values.items() for k, entry in enumerate(np.hstack([own]))}


def both_ways(problem, monkeypatch, data=(), **options):
    short = dualderive.solve(problem, data, **options)
    with monkeypatch.context() as patch:
        patch.setattr(scalar_rows, "_MOST_TERMS_OF_SHORT", 0)
        return dualderive.solve(problem, data, **options), short


@pytest.mark.parametrize("signs", CONVENTIONS)
def test_highs_finds_what_the_conic_solvers_find(signs, monkeypatch):
    compared = 0
    for drawn in map(sample, range(120)):
        if (wanted := drawn.optimum()) is None or np.isinf(wanted):
            continue
        long, short = both_ways(dualderive.loads(drawn.text), monkeypatch, signs=signs)
        assert long.value == pytest.approx(wanted, abs=1e-9), drawn.text
        for part in ("variables", "multipliers", "reduced_costs"):
            assert flat(getattr(long, part)).keys() == flat(getattr(short, part)).keys(), drawn.text
        if not long.notes and long.solver == "HIGHS":
            compared += 1
            assert flat(long.multipliers) == pytest.approx(flat(short.multipliers), abs=1e-7), drawn.text
            assert flat(long.reduced_costs) == pytest.approx(flat(short.reduced_costs), abs=1e-7), drawn.text
    assert compared >= 10


@pytest.mark.parametrize("signs", CONVENTIONS)
def test_a_chain_has_a_multiplier_for_each_link(signs, monkeypatch):
    text = "variables: {x: real, y: nonpositive}\nmaximize: 3*y - x\nsubject_to: {m: 1 <= x - y <= 4, k: -2 >= y}"
    long, short = both_ways(dualderive.loads(text), monkeypatch, signs=signs)
    assert (long.solver, long.value) == ("HIGHS", -5)
    assert flat(long.multipliers) == pytest.approx(flat(short.multipliers))


@pytest.mark.parametrize(
    ("rest", "data", "status"),
    [
        ("subject_to: [x + y >= 2, x + y <= 1]", {}, "infeasible"),
        ("subject_to: [x - y <= 2]", {}, "unbounded"),
        ("subject_to: [1e-9*x + 1e-9*y <= 2e-9]", {}, "optimal"),
        ("parameters: {a: real}\nsubject_to: [a*x + y <= 2]", {"a": 1}, "optimal"),
        ("subject_to: [x^2 + y <= 2]", {}, "optimal"),
    ],
)
def test_the_conic_solvers_take_the_rest(rest, data, status, monkeypatch):
    problem = dualderive.loads(f"variables: {{x: nonnegative, y: nonnegative}}\nmaximize: x + 2*y\n{rest}")
    long, short = both_ways(problem, monkeypatch, data)
    assert long.status == status
    assert long.as_json() == short.as_json()


def test_a_long_one_loads_no_cvxpy():
    program = """
import sys, dualderive
names = [f"x{j}" for j in range(400)]
rows = [f"{left} + {right} <= 1" for left, right in zip(names, names[1:])]
problem = {"variables": dict.fromkeys(names, "nonnegative"), "maximize": " + ".join(names), "subject_to": rows}
assert dualderive.solve(dualderive.from_dict(problem)).value == 200
assert "cvxpy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
