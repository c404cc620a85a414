"""Long problems take work in proportion to their text, and the budgets that see to it cost no correctness."""

import random
import re
from fractions import Fraction

import cvxpy as cp
import numpy as np
import pytest
from engine.growing import chain, linked_terms, matrix_product, norm_constraints, quadratic_constraints

import dualderive
from dualderive.expr import nodes
from dualderive.prove.constants import inverse


def smoothing(count):
    return {
        "variables": {f"x{k}": "scalar" for k in range(count + 1)},
        "minimize": " + ".join(f"(x{k} - x{k + 1})^2 + (x{k} - {k % 5})^2" for k in range(count)),
        "subject_to": ["x0 + x1 >= 9"],
    }


@pytest.mark.parametrize(
    ("problem", "count"),
    [
        (norm_constraints, 8),
        (smoothing, 8),
        (chain, 4),
        (matrix_product, 4),
        (linked_terms, 14),
        (quadratic_constraints, 8),
    ],
)
def test_three_times_the_text_builds_about_three_times_the_nodes(problem, count, monkeypatch):
    built, seal = [], nodes.Node._seal
    for kind in (*nodes.Node.__subclasses__(), *nodes.Atom.__subclasses__()):
        monkeypatch.setattr(kind, "_seal", lambda *arguments: built.append(seal(*arguments)))
    dualderive.derive(problem(count)).text()
    short = len(built)
    dualderive.derive(problem(3 * count)).text()
    assert len(built) - short < 5 * short


@pytest.mark.parametrize(
    ("budget", "value", "problem"),
    [
        ("engine.reformulation.split_policy._ENTRIES_TO_SPARE", -100, smoothing(3)),
        ("engine.optimality.kkt._MOST_FACTORS_REPEATED", 0, chain(2)),
        ("render.lift.factoring._MOST_STEPS", -1, chain(2)),
        ("engine.simplify.driver._MOST_RESTATED", 0, norm_constraints(2)),
        ("engine.simplify.state._MOST_SYMBOLS", 0, norm_constraints(2)),
        ("engine.simplify.equations._FEW_EQUATIONS", 0, linked_terms(3, "abs")),
        ("engine.simplify.equations._MOST_FILL", 0, linked_terms(3, "abs")),
    ],
)
def test_a_spent_budget_changes_the_notes_and_leaves_them_right(budget, value, problem, monkeypatch):
    usual = dualderive.derive(problem).text()
    monkeypatch.setattr(f"dualderive.{budget}", value)
    assert dualderive.derive(problem).text() != usual
    assert dualderive.verify(problem, samples=1).verdict == "strong"


def test_a_long_sum_that_is_tidied_term_by_term_gives_the_same_dual(monkeypatch):
    usual = dualderive.derive(norm_constraints(3)).yaml()
    monkeypatch.setattr("dualderive.engine.simplify.edit._LONG_SUM", 0)
    assert dualderive.derive(norm_constraints(3)).yaml() == usual


def test_a_long_cycle_of_equations_keeps_the_primals_numbers_and_its_value():
    problem = linked_terms(14, "abs")
    dual = dualderive.derive(problem).yaml()
    assert max(map(int, re.findall(r"\b\d+", dual))) == 14
    x = cp.Variable(14)
    twin = cp.Problem(
        cp.Minimize(cp.norm1(x - cp.multiply(np.arange(1, 15), cp.hstack([x[1:], x[:1]])) - 1)), [sum(x) == 1]
    )
    assert dualderive.solve(dual).value == pytest.approx(twin.solve("CLARABEL"), rel=1e-6)


def test_signs_that_are_declared_together_give_the_same_dual(monkeypatch):
    usual = dualderive.derive(linked_terms(14)).yaml()
    monkeypatch.setattr("dualderive.engine.simplify.constraints._MANY_SIGNS", 1000)
    assert dualderive.derive(linked_terms(14)).yaml() == usual
    assert "nonnegative" in usual


def test_the_exact_inverse_is_one():
    draw = random.Random(0)
    for size in (1, 2, 3, 5, 8) * 8:
        rows = [[Fraction(draw.randint(-2, 2), draw.randint(1, 3)) for _ in range(size)] for _ in range(size)]
        assert size == 1 or inverse([rows[1], *rows[1:]]) is None
        if (found := inverse(rows)) is not None:
            product = [[sum(map(Fraction.__mul__, row, own)) for own in zip(*found, strict=True)] for row in rows]
            assert product == [[i == j for j in range(size)] for i in range(size)]


def test_failed_searches_in_a_short_problem_cut_no_later_search():
    """The dual of a CES utility is proved convex only after rho/(rho - 1) > 1 has failed several times."""
    dual = dualderive.derive(
        {
            "parameters": {"a": "positive vector(n)", "p": "positive matrix(m, n)", "rho": "scalar"},
            "assume": "0 < rho < 1",
            "variables": {"x": "nonnegative vector(n)"},
            "maximize": "sum(a[j] * x[j]^rho for j in n)^(1/rho)",
            "subject_to": ["p * x <= 1"],
        }
    ).yaml()
    # By symmetry x = (1/2, 1/2), and (2·sqrt(1/2))² = 2.
    assert dualderive.solve(dual, {"a": [1, 1], "p": [[1, 1]], "rho": 0.5}).value == pytest.approx(2, rel=1e-5)
