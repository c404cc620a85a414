"""A problem that is solved at other prices has the optimum of one that is compiled afresh."""

import numpy as np
import pytest

import dualderive
from dualderive.numeric import repricing
from dualderive.numeric.instance import Instance
from dualderive.numeric.solve import solve

PROBLEM = """
parameters: {{c: vector(n), price: vector(n), cap: positive}}
variables: {{x: "{kind} vector(n)", idle: nonnegative}}
{sense}: {objective}
subject_to: ["{limit}"]
"""


def repricer(data, kind="nonnegative", sense="minimize", objective="(c + price)' * x + sum(price)", limit=None):
    text = PROBLEM.format(kind=kind, sense=sense, objective=objective, limit=limit or "sum(abs(x)) <= cap")
    problem = dualderive.loads(text).model
    instance = Instance(problem, data, check=False)
    return repricing.Repricer(problem, instance, ["price"]), instance, {own.name: own for own in problem.given}


@pytest.mark.parametrize(
    ("stated", "compilations"),
    [
        ({}, 2),
        ({"sense": "maximize", "kind": "nonpositive"}, 2),
        ({"kind": "binary"}, 2),
        ({"kind": "integer", "objective": "sum(price[i] * (x[i] - x[i-1]) for i in 2..n)"}, 2),
        ({"kind": "sign"}, 0),
        ({"objective": "sum_squares(x) + price' * x"}, 0),
    ],
)
def test_one_compilation_serves_all_the_prices_of_a_linear_objective(stated, compilations, monkeypatch):
    made, compiled = [], repricing.Compiled
    monkeypatch.setattr(repricing, "Compiled", lambda *given: made.append(given) or compiled(*given))
    solver, instance, named = repricer({"c": [1, -2, 0.5]}, **stated)
    random = np.random.default_rng(0)
    for cap in (3.5, 5.0) * 3:
        values = {named["price"]: 2 * random.normal(size=3), named["cap"]: np.array([cap])}
        wanted = solve(instance.problem, instance.with_values(values))
        assert solver.solve(values, None).value == pytest.approx(wanted.value, abs=1e-6)
    assert len(made) == compilations


def test_a_cost_that_cancels_is_no_slope():
    solver, _, named = repricer({"c": [0.3], "cap": 1}, limit="x >= cap")
    assert solver.solve({named["price"]: np.array([-0.1 - 0.2])}, None).value == pytest.approx(-0.3)
    assert solver.solve({named["price"]: np.array([-0.31])}, None).status == "unbounded"
