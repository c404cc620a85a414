"""The kernel can fail: whatever slip it lets through has the right dual's value, on data with zeros too."""

import random
from dataclasses import replace

import pytest
from kernel.corruptions import checked, derived, slipped, with_a_wrong_step

import dualderive
from dualderive import kernel
from dualderive.engine.algebra import Algebra
from dualderive.expr import ZERO
from dualderive.expr.linear import ratio
from dualderive.parse import parse_problem
from dualderive.render.problem_file import problem_yaml

CASES = {
    "slacks": (
        """
parameters: {A: 'matrix(m, n)', b: vector(m), c: vector(n)}
variables: {x: vector(n)}
minimize: c'*x
subject_to: [A*x >= b, x >= 0]
""",
        {"A": [[1, 0, 2], [3, 1, 0]], "b": [1, 2], "c": [2, 1, 3]},
    ),
    "new variables": (
        """
parameters: {A: 'matrix(m, n)', b: vector(m), r: positive}
variables: {x: vector(n)}
minimize: sum_squares(A*x - b)/2 + r*norm(x, 1)
""",
        {"A": [[1, 0], [3, 1], [0, -2]], "b": [1, 2, 3], "r": 0.7},
    ),
    "periods": (
        """
parameters: {d: nonnegative vector(T), p: positive vector(T), h: positive}
variables: {x: nonnegative vector(T), s: nonnegative vector(T)}
minimize: p'*x + h*sum(s)
subject_to:
  - s[1] == x[1] - d[1]
  - s[t] == s[t - 1] + x[t] - d[t] for t in 2..T
""",
        {"d": [1, 0, 3, 2], "p": [1, 3, 4, 1], "h": 0.5},
    ),
    "a guard on the data": (
        """
parameters: {c: vector(n), w: nonnegative vector(n)}
variables: {x: vector(n)}
minimize: sum_squares(x) + sum(c[i]*x[i] for i in n if w[i] > 1)
subject_to: [w'*x >= 1]
""",
        {"c": [1, -2, 3], "w": [0, 0.5, 2]},
    ),
}


def value(text, data):
    solution = dualderive.solve(dualderive.loads(text), data)
    return solution.value if solution.status == "optimal" else solution.status


@pytest.mark.parametrize("name", CASES)
def test_a_slip_in_a_step_is_rejected_unless_it_is_harmless(name):
    (text, data), chance = CASES[name], random.Random(0)
    right, rejected = derived(text), 0
    assert checked(right).proved
    for _ in range(12):
        wrong = with_a_wrong_step(right, chance)
        if kernel.check_derivation(wrong, wrong.dual).proved:
            assert value(problem_yaml(wrong.dual, wrong.primal), data) == pytest.approx(value(text, data), abs=1e-6)
        else:
            rejected += 1
    assert rejected >= 8


@pytest.mark.parametrize(
    ("old", "new"), [("<= r", "<= 2*r"), ("<= r", "== r"), (", inf", ", 1"), ("1/2", "1/4"), ("A'", "2*A'")]
)
def test_a_slip_in_print_is_rejected(old, new):
    derivation = derived(CASES["new variables"][0])
    text = problem_yaml(derivation.dual, derivation.primal)
    assert old in text
    proof = kernel.check_derivation(derivation, parse_problem(text.replace(old, new), inherit=derivation.primal))
    assert (proof.proved, proof.step) == (False, "printing the dual")


@pytest.mark.parametrize("name", ["slacks", "new variables"])
def test_a_wrong_or_dropped_map_is_rejected(name):
    right, tried = derived(CASES[name][0]), 0
    for position, step in enumerate(right.rewrites):
        for side in (side for side in ("old_in_new", "new_in_old") if getattr(step, side)):
            for values in ({}, {own: 2 * formula + 1 for own, formula in getattr(step, side).items()}):
                rewrites = (
                    *right.rewrites[:position],
                    replace(step, **{side: values}),
                    *right.rewrites[position + 1 :],
                )
                proof, tried = kernel.check_derivation(replace(right, rewrites=rewrites), right.dual), tried + 1
                assert (proof.proved, proof.step) == (False, step.rule)
    assert tried


def test_a_wrong_infimum_or_multiplier_is_rejected():
    right, chance = derived(CASES["new variables"][0]), random.Random(0)
    for position, infimum in enumerate(right.infima):
        for wrong in ([], [replace(infimum, weight=slipped(infimum.weight, chance))], [replace(infimum, weight=ZERO)]):
            infima = (*right.infima[:position], *wrong, *right.infima[position + 1 :])
            assert not kernel.check_derivation(replace(right, infima=infima), right.dual).proved
    right = derived(CASES["slacks"][0])
    for multipliers in (right.multipliers[1:], (replace(right.multipliers[0], orientation=-1), right.multipliers[1])):
        assert kernel.check_derivation(replace(right, multipliers=multipliers), right.dual).step == "Lagrangian"


def test_a_division_by_what_may_be_zero_is_rejected(monkeypatch):
    text = "parameters: {a: scalar}\nvariables: {'x, y': scalar}\nminimize: y^2\nsubject_to: [a*x + y >= 1]"
    right = derived(text)
    assert checked(right).proved
    monkeypatch.setattr(Algebra, "ratio", lambda self, condition, expr, base: ratio(expr, base, lambda divisor: True))
    solved = Algebra.solved
    monkeypatch.setattr(
        Algebra,
        "solved",
        lambda self, name, placed: placed.solution(self.facts) if "fixing" in name else solved(self, name, placed),
    )
    wrong = derived(text)
    assert problem_yaml(wrong.dual, wrong.primal) != problem_yaml(right.dual, right.primal)
    assert (checked(wrong).proved, checked(wrong).step) == (False, "known value")
