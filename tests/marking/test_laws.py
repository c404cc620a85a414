"""A dual in other variables is proved, and a dual with a slip never is."""

import functools
import random
from dataclasses import replace
from fractions import Fraction

import pytest

import dualderive
from dualderive.expr import Expr, Symbol, declared_domain
from dualderive.expr.linear import inline, replace_symbols
from dualderive.marking import Claim, Marker
from dualderive.render.problem_file import problem_yaml

DATA = """
parameters: {A: "matrix(m, n)", b: vector(m), c: vector(n), P: "pd matrix(n, n)", r: positive, w: positive vector(m)}
variables: {x: vector(n), t: scalar}
"""
PRIMALS = [
    DATA + "minimize: c' * x + t\nsubject_to: [A * x <= b, sum(x) == r, t >= 0]",
    DATA + "minimize: norm(A * x - b)^2 / 2 + r * norm(x, 1) + t^2",
    DATA + "minimize: x' * P * x / 2 + c' * x + r * t\nsubject_to: [A * x <= b + t, t >= 0]",
    DATA + "minimize: sum(x .* log(x)) + t^2\nsubject_to: [A * x <= b, sum(x) == 1]",
    DATA + "minimize: norm(x)^2 + w' * pos(b - A * x - t)",
    DATA + "maximize: c' * x - t\nsubject_to: [norm(A * x - b) <= t + r, t >= 0]",
    "parameters: {C: 'matrix(m, n)', s: vector(m), d: vector(n)}\nvariables: {X: 'nonnegative matrix(m, n)'}\n"
    "minimize: sum(C .* X)\nsubject_to: ['sum(X[i]) <= s[i] for i in m', 'sum(X[:, j]) >= d[j] for j in n']",
    "variables: {'x, y, z': nonnegative}\nmaximize: 8*x + 6*y + 9*z\n"
    "subject_to: [2*x + y + z <= 13, x + 3*y + 2*z <= 17, 3*x + y + 4*z == 23]",
]


@functools.cache
def marker_of(primal):
    return Marker(dualderive.derive(dualderive.loads(primal)).model)


def marked(marker, problem):
    primal = marker.derivation.primal
    text = problem_yaml(problem, style=primal)
    return marker.mark(Claim(text, "claim", primal)), text


def restated(dual, rng):
    """In new variables, each a multiple of an old one and perhaps shifted, with its rows shuffled and scaled."""
    positive = [own.entry for own in dual.given if own.kind.strict and not own.domain.indices]
    values, variables = {}, []
    for number, old in enumerate(rng.sample(dual.variables, len(dual.variables))):
        variables.append(new := Symbol(f"v{number}", "variable", old.domain))
        scale = rng.choice([1, -1, 2, Fraction(-1, 3)]) * rng.choice([*positive, 1, 1])
        values[old] = scale * new.entry + (rng.choice([1, -2]) if number == 0 and rng.random() < 0.4 else 0)
    rows = [*dual.constraints, *(bound for old in dual.variables for bound in declared_domain(old))]
    rows = [row.map(lambda side, k=rng.choice([1, 2]): k * side) for row in rng.sample(rows, len(rows))]  # noqa: B008
    rows = tuple(replace(row, label=None, name=None) for row in rows)
    problem = replace(dual, variables=tuple(variables), constraints=rows, abbreviations=())
    problem = problem.map(lambda expr: replace_symbols(inline(expr), values))
    if rng.random() < 0.3:
        return replace(problem, sense="minimize" if dual.sign < 0 else "maximize", objective=-problem.objective)
    return problem


def corrupted(dual, rng):
    """With a constant added to the objective, one of its terms rescaled, or a row dropped or moved."""
    rows, kind = list(dual.constraints), rng.randrange(4 if dual.constraints else 2)
    if kind == 0:
        return replace(dual, objective=dual.objective + 1)
    if kind == 1:
        term, number = rng.choice(list(dual.objective.terms.items()))
        return replace(dual, objective=dual.objective + Expr({term: 3 * number}))
    row = rows.pop(rng.randrange(len(rows)))
    return replace(dual, constraints=(*rows, *[replace(row, right=row.right + 7, written=None)] * (kind == 3)))


@pytest.mark.parametrize("primal", PRIMALS)
@pytest.mark.parametrize("seed", range(3))
def test_a_dual_in_other_variables_is_proved(primal, seed):
    marker = marker_of(primal)
    mark, text = marked(marker, restated(marker.derivation.dual, random.Random(seed + len(primal))))
    assert (mark.proved, mark.repairs) == (True, ()), f"{text}\n{mark}"


@pytest.mark.parametrize("primal", PRIMALS)
@pytest.mark.parametrize("seed", range(2))
def test_a_dual_with_a_slip_is_not_proved(primal, seed):
    marker, rng = marker_of(primal), random.Random(seed + len(primal))
    mark, text = marked(marker, restated(corrupted(marker.derivation.dual, rng), rng))
    assert not (mark.proved or mark.matched), text
