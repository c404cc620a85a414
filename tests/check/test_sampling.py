"""Instances come from the declarations alone, and have an optimum."""

import numpy as np
import pytest

import dualderive
from dualderive.check.random_data import Style
from dualderive.check.runs import Run
from dualderive.numeric.instance import Instance

RAMPING = """
parameters: {c: vector(G), "top, R": positive vector(G), D: vector(T)}
variables: {p: "nonnegative matrix(G, T)"}
minimize: sum(c[g] * p[g, t] for g in G, t in T)
subject_to:
  - sum(p[g, t] for g in G) >= D[t] for t in T
  - p[g, t] <= top[g] for g in G, t in T
  - p[g, t] - p[g, t-1] <= R[g] for g in G, t in 2..T
  - p[g, t-1] - p[g, t] <= R[g] for g in G, t in 2..T
"""
DECISIONS = """
parameters: {"P[s in S, a in A]": nonnegative vector(S), r: "matrix(S, A)", gamma: positive, "from, to": member(S)}
assume: [gamma < 1, from != to, "sum(P[s, a]) == 1 for s in S, a in A"]
variables: {v: vector(S)}
minimize: v[from] + v[to]
subject_to: ["v[s] >= r[s, a] + gamma * P[s, a]' * v for s in S, a in A"]
"""
WHOLE_EQUATIONS = """
parameters: {A: "matrix(m, n)", b: vector(m), c: vector(n)}
variables: {x: binary vector(n)}
minimize: c' * x
subject_to: [A * x == b]
"""
DEPENDENT_EQUATIONS = """
parameters: {"x, mu": positive vector(m), "y, nu": positive vector(n), c: "matrix(m, n)"}
variables: {P: "nonnegative matrix(m, n)"}
maximize: dot(c, P)
subject_to: [P * ones(n) == mu, P' * ones(m) == nu, "sum(P[i, j] * (y[j] - x[i]) for j in n) == 0 for i in m"]
"""
STABLE = """
parameters: {A: "matrix(n, n)", Q: "pd matrix(n, n)"}
variables: {P: "psd matrix(n, n)"}
minimize: trace(P)
subject_to: [A' * P + P * A + Q << 0]
"""
UNDER_A_SUBSET = """
sets: {E: "subset(n, n)"}
parameters: {y: vector(n)}
variables: {x: vector(n)}
minimize: sum_squares(x - y) + sum(huber(x[a] - x[b], 0.7) for (a, b) in E)
"""


def samples(problem, count, seed=0, **options):
    run = Run(dualderive.derive(problem).model, seed, None, None)
    return [run.instance(number, **options) for number in range(count)]


@pytest.mark.parametrize("name", ["lp-standard", "analytic-centre", "sdp-standard", "socp", "transportation"])
def test_samples_have_an_optimum_and_sizes_that_all_differ(name):
    problem = dualderive.example(name)
    for data, optimum in samples(problem, 3):
        assert dualderive.solve(problem, data).value == pytest.approx(optimum.value, rel=1e-5, abs=1e-6)
        sizes = [data[s.name] for s in problem.model.given if s.role == "size" and not s.domain.indices]
        assert len(set(sizes)) == len(sizes) > 1


@pytest.mark.parametrize("text", [DECISIONS, WHOLE_EQUATIONS, DEPENDENT_EQUATIONS, STABLE, UNDER_A_SUBSET])
def test_assumptions_hold_and_equations_can_be_met(text):
    problem = dualderive.loads(text)
    for data, optimum in samples(problem, 3):
        Instance(problem.model, data)
        assert optimum.status == "optimal"


def test_the_seed_decides_the_instances():
    first, again, other = ([data for data, _ in samples(dualderive.example("diet"), 2, seed)] for seed in (5, 5, -5))
    assert first == again != other


def test_each_constraint_is_active_somewhere():
    found = samples(dualderive.loads(RAMPING), 8, style=Style(variations=12))
    active = np.array([[np.any(np.abs(price) > 1e-4) for price in optimum.prices] for _, optimum in found])
    assert active.sum(axis=0).min() >= 2


def test_assumptions_that_nothing_meets_ask_for_data():
    text = """
    parameters: {a: vector(n)}
    assume: [sum(a) > 1, sum(a^2) < 1/n]
    variables: {x: vector(n)}
    minimize: sum_squares(x - a)
    """
    with pytest.raises(dualderive.Unfinished, match="no random data"):
        dualderive.verify(dualderive.loads(text))
