"""SymPy's version of an expression has its value."""

import numpy as np
import pytest
import sympy
from render.lift.world import Inventor, numbers, numbers_by_index, values, world

import dualderive
from dualderive.expr import Domain, Family
from dualderive.parse import parse_value
from dualderive.render.to_sympy import sympy_symbol, to_sympy

WORLD = world("matrices")


def entry(indexed):
    found = numbers_by_index()[indexed.base.name]
    for index in map(int, indexed.indices):
        found = found if isinstance(found, dict) else dict(enumerate(found, 1))
        if index not in found:
            return indexed  # a condition must take it away
        found = found[index]
    if isinstance(found, set):
        return sympy.FiniteSet(*(member for (member,) in found))
    return sympy.nsimplify(found) if indexed.base.name == "Y" else sympy.Float(found)


def written_out(total):
    """Over its outermost index, which SymPy will not do while an inner limit depends on it."""
    *inner, (index, first, last) = total.limits
    if not (first.is_Integer and last.is_Integer):
        return total
    assert last >= first - 1, "SymPy would count this range backwards"
    body = sympy.Sum(total.function, *inner) if inner else total.function
    return sympy.Add(*(body.subs(index, number) for number in range(first, last + 1)))


def value(expr):
    scalars = {sympy_symbol(s): numbers()[s.name] for s in WORLD.symbols if not s.domain.indices}
    subset = next(sympy_symbol(symbol) for symbol in WORLD.symbols if symbol.name == "E")
    expr = expr.subs({**scalars, subset: sympy.FiniteSet(*map(tuple, numbers()["E"]))})
    # An entry that is a limit, as Y[i] is, lets the next sum be written out.
    for _ in range(4):
        expr = expr.replace(lambda own: isinstance(own, sympy.Sum), written_out).doit()
        known = (own for own in expr.atoms(sympy.Indexed) if all(index.is_Integer for index in own.indices))
        expr = expr.xreplace({own: entry(own) for own in known})
    return float(expr.evalf())


def check(family):
    assert np.isclose(value(to_sympy(family.body, WORLD)), values(family)[0]), family.body


@pytest.mark.parametrize(
    "text",
    [
        "c' * x + x' * P * x - s",
        "quad_form(x - z, inv(P)) + sqrt(x' * P * x)",
        "sum(cost[u, v] * f[u, v] for (u, v) in E) + sum(x[i] for j in m, i in S[j])",
        "sum(abs(x[i] - sum(z[j] for j in n if j > i)) for i in n)",
        "sum(alpha[i, y] * loss[i, y] for i in m, y in Y[i])",
        "sum(level[k] * k for k in 0..n if k != 2) + sum(x[i] for i in 5..n-1) + x[pick]",
        "sum(x[j] + (x[j-1] if j > 1) for j in n if c[j] > s or j == 1)",
        "norm(A*x - b) + norm(x, 1) + norm(x, inf) + norm(x, 3) + norm(W, fro) + norm(W, nuc) + norm(W, 2)",
        "sum(entr(p)) + sum(rel_entr(p, q)) + sum(kl_div(p, q)) + sum(huber(x, 0.5)) + sum(logistic(x))",
        "log_sum_exp(x) + max(x) + min(z) + geo_mean(p) + sum_largest(x, 2) + max(w, t) + pos(w) + abs(w)^1.5",
        "log_det(X) + lambda_max(X) + trace(inv(X)) + trace(C * X) + matrix_frac(x, X)",
        "quad_over_lin(x, t) + t * exp(w / t) + 1/t + sqrt(t) + r^T",
    ],
)
def test_each_kind_of_expression(text):
    check(parse_value(text, WORLD))


def test_random_expressions():
    for seed in range(25):
        check(Family(Domain(), Inventor(seed).expr([], depth=1)))


def test_a_lagrangian_can_be_differentiated():
    problem = {"variables": {"x, y": "scalar"}, "minimize": "x^2 + exp(y)", "subject_to": {"nu": "x + 2*y == 1"}}
    x, y, nu = sympy.symbols("x y nu", real=True)
    lagrangian = dualderive.derive(dualderive.from_dict(problem)).lagrangian
    assert (lagrangian.diff(x), lagrangian.diff(y)) == (2 * x + nu, sympy.exp(y) + 2 * nu)
