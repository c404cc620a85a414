"""Long quadratics in numbers and long chains of abbreviations, against the same models in CVXPY."""

import cvxpy as cp
import numpy as np
import pytest
from engine.growing import chain

import dualderive
from dualderive.expr import Kind, Symbol
from dualderive.kernel.lemmas import naming
from dualderive.kernel.meaning import Unproved
from dualderive.prove.claims import SemidefiniteForm

KINDS = {"scalar": lambda own: [], "nonnegative": lambda own: [own >= 0], "nonpositive": lambda own: [own <= 0]}


def quadratic_program(seed):
    """Of a rank that may be short, in scalars or in the entries of a vector, beside other functions or not."""
    random = np.random.default_rng(seed)
    n = int(random.integers(11, 15))
    factor = random.integers(-3, 4, (n - seed % 3, n)) * (random.random((n - seed % 3, n)) < 0.3)
    factor = factor + 4 * np.eye(*factor.shape, dtype=int) + np.eye(*factor.shape, 1, dtype=int)
    matrix, costs, row = factor.T @ factor, random.integers(-9, 10, n), random.integers(1, 5, n)
    as_vector, sign, x = seed % 4 == 1, (-1) ** (seed // 2), cp.Variable(n)
    names = [f"x[{k + 1}]" if as_vector else f"x{k}" for k in range(n)]
    kinds = ["nonnegative"] * n if as_vector else list(map(str, random.choice(list(KINDS), n)))
    products = ((matrix[i, j] * (1 + (i < j)), names[i], names[j]) for i in range(n) for j in range(i, n))
    terms = [f"{sign * own}/10*{first}*{second}" for own, first, second in products if own]
    terms += [f"{sign * own}*{name}" for own, name in zip(costs, names, strict=True)]
    rows = [" + ".join(f"{own}*{name}" for own, name in zip(row, names, strict=True)) + " == 2"]
    objective, constraints = cp.sum_squares(factor @ x) / 10 + costs @ x, [row @ x == 2]
    constraints += [own for kind, entry in zip(kinds, x, strict=True) for own in KINDS[kind](entry)]
    if seed % 5 > 2:
        terms.append(f"{sign}*abs({names[0]} - 1)")
        rows += [f"{names[1]}^2 + {names[2]}^2 <= 4", {"box": f"-3 <= {names[3]} <= 3"}]
        objective, constraints = (
            objective + cp.abs(x[0] - 1),
            [*constraints, x[1] ** 2 + x[2] ** 2 <= 4, cp.abs(x[3]) <= 3],
        )
    problem = {
        "variables": {"x": f"nonnegative vector({n})"} if as_vector else dict(zip(names, kinds, strict=True)),
        "minimize" if sign > 0 else "maximize": " + ".join(terms).replace("+ -", "- "),
        "subject_to": rows,
        "keep": ["box"] * (seed % 5 == 4),
    }
    return problem, sign * cp.Problem(cp.Minimize(objective), constraints).solve("CLARABEL")


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 4, 5, 8])
def test_a_long_quadratic_and_its_printed_dual_have_the_value_of_their_twin(seed):
    problem, value = quadratic_program(seed)
    derivation = dualderive.derive(problem)
    assert derivation.convex
    assert "tangent" in derivation.text()
    primal, dual = dualderive.solve(problem), dualderive.solve(derivation.yaml())
    if np.isfinite(value):
        assert (primal.value, dual.value) == pytest.approx((value, value), rel=1e-5, abs=1e-5)
    else:
        assert (primal.status, dual.status) == ("unbounded", "infeasible")
    assert dualderive.verify(derivation, samples=0).basis == "proof"


def banded(count, diagonal):
    terms = [*(f"{diagonal}*x{k}^2 - x{k}" for k in range(count)), *(f"2*x{k}*x{k + 1}" for k in range(count - 1))]
    return {"variables": {f"x{k}": "scalar" for k in range(count)}, "minimize": " + ".join(terms)}


def test_the_numbers_of_the_dual_are_those_of_the_primal():
    derivation = dualderive.derive(banded(100, 3))
    assert "6*u50 + 2*u49 + 2*u51 == 1" in derivation.yaml()


def test_a_long_quadratic_that_is_not_convex_is_not_taken_for_one():
    assert not dualderive.derive(banded(11, 1)).convex
    with pytest.raises(dualderive.Unfinished, match="convex"):
        dualderive.solve(banded(11, 1))


def test_the_links_of_a_long_chain_become_states():
    random = np.random.default_rng(0)
    data = {"A": random.normal(size=(2, 2)), "B": random.normal(size=(2, 2)), "x0": random.normal(size=2)}
    inputs, state = cp.Variable((10, 2)), data["x0"]
    for own in inputs:
        state = data["A"] @ state + data["B"] @ own
    value = cp.Problem(cp.Minimize(cp.sum_squares(state) + cp.sum_squares(inputs))).solve("CLARABEL")
    derivation = dualderive.derive(chain(10))
    assert "nu1 == A' * nu2" in derivation.yaml()
    assert dualderive.solve(derivation.yaml(), data).value == pytest.approx(value, rel=1e-5)
    assert dualderive.verify(derivation, samples=1).basis == "proof and samples"


def test_a_link_that_is_not_affine_stays_an_abbreviation():
    problem = chain(10)
    problem["where"]["x1"] = "A * x0 + pos(u0)"
    problem["minimize"] = "sum_squares(u9) + sum(x1)"
    assert dualderive.derive(problem).model.recasting is None


def test_the_methods_that_work_term_by_term_take_it_as_squares():
    problem = banded(11, 3)
    assert dualderive.solve(problem, method="sgd").value == pytest.approx(dualderive.solve(problem).value, rel=0.02)
    assert "dual" in dualderive.decompose(problem, fix="x0").parts
    with pytest.raises(dualderive.Unfinished, match="sum of squares"):
        dualderive.solve(banded(70, 3), method="sgd")


def test_the_kernel_refuses_a_tangent_of_what_is_not_convex(monkeypatch):
    monkeypatch.setattr(SemidefiniteForm, "holds", lambda claim, facts: True)
    derivation = dualderive.derive({"variables": {"x, y": "nonnegative"}, "minimize": "x - x * y"})
    assert "tangent" in derivation.text()
    assert "not proved convex" in str(dualderive.verify(derivation, samples=0))


def test_the_kernel_names_only_an_affine_abbreviation_and_only_by_a_free_variable():
    text = {"variables": {"x": "scalar"}, "where": {"e": "x + 1", "f": "x^2"}, "minimize": "e^2 + f"}
    problem = dualderive.from_dict(text).model
    affine, curved = problem.abbreviations
    assert len(naming(problem, None, {affine: Symbol("e", "variable")}, ["nu"]).constraints) == 1
    for copies in ({curved: Symbol("f", "variable")}, {affine: Symbol("e", "variable", kind=Kind((1,)))}):
        with pytest.raises(Unproved):
            naming(problem, None, copies, ["nu"])
