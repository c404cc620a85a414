"""What is lifted or typed, once respelt for paper, has the value that the engine works with."""

import numpy as np
import pytest
from render.lift.world import DECLARATIONS, OBJECTIVES, SIZES, Inventor, numbers_by_index, values, world
from render.typeset.tree_reader import TreeReader, flat

from dualderive.expr.ranges import shape
from dualderive.parse import parse_problem, parse_value
from dualderive.render.lift import Lifter
from dualderive.render.plain import plain
from dualderive.render.typeset.formulas import Formulas
from dualderive.render.typeset.paper import Paper


def check(tree, formulas, family, style):
    spelt, sizes = Paper(formulas.shapes)(tree), [SIZES[str(size)] for size in shape(family.domain)]
    try:
        with np.errstate(all="ignore"):
            found = flat(TreeReader(numbers_by_index(), strict=True)(spelt), sizes)
    except (AssertionError, IndexError, KeyError, ValueError) as error:
        raise AssertionError(f"{error!r} in {plain(spelt)}") from error
    finite = np.isfinite(found)  # log(1 + exp(x)) overflows where logistic(x) does not
    assert np.allclose(found[finite], values(family, style)[finite]), plain(spelt)


def check_lifted(seed, style):
    family, formulas = Inventor(seed, style).family(rank=seed % 3), Formulas(world(style), ())
    check(formulas.tree(family), formulas, family, style)


def check_typed(seed, style):
    family = Inventor(seed, style).family(rank=0)
    check_text(plain(Lifter(world(style)).value(family)), family, style)


def check_text(text, family, style):
    typed = parse_problem(f'{DECLARATIONS}minimize: "{text}"\n')
    formulas = Formulas(typed, ())
    check(formulas.lifter.objective(formulas.legible(typed)), formulas, family, style)


@pytest.mark.parametrize("style", OBJECTIVES)
def test_a_lifted_formula_keeps_its_value(style):
    for seed in range(24):
        check_lifted(seed, style)


@pytest.mark.parametrize("style", OBJECTIVES)
def test_a_typed_formula_keeps_its_value(style):
    for seed in range(100, 112):
        check_typed(seed, style)


@pytest.mark.parametrize(
    "text",
    [
        "mean(f[u, v] for (u, v) in E) + mean(level[k] for k in 0..n) + mean(x[k] for k in 2..n)",
        "mean(W[i, j] for i in m, j in n) + mean(alpha[i, y] for i in m, y in Y[i]) + mean(W) + mean(A * x)",
        "sum(x + 1) + sum(W - w) + sum(C * (X + t) * x) + (x' + 1) * z",
        "sum(x ./ q) + sum(1 ./ q) + sum(q^2) + sum(x .* z .* c) + sum(W .^ 2) + sum(x[2..n])",
        "norm(t * ones(n)) + norm([x, ones(m), zeros(2)], 1) + trace(r * eye(n)) + norm(w * ones(m, n), fro)",
        "x @ z + dot(W, A) + dot(x, P^-1 * z) + x.T * inv(P) * inv(P) * x + quad_form(x - z, P)",
        "max(x) + min(A * x - b) + log_sum_exp(x - z) + sum(max(x, 0)) + sum(logistic(x)) + sum(entr(p))",
        "sum(rel_entr(p, q)) + sum(kl_div(p, 1/n)) + sum_squares(W) + quad_over_lin(x, t) + sum(c / r * 2)",
        "sum(sum(alpha[i]) for i in m) + sum(A[i] @ x for i in m) + sum(b' * A[:, j] for j in n)",
    ],
)
def test_a_spelling_of_the_format_keeps_its_value(text):
    check_text(text, parse_value(text, world("sums")), "sums")


@pytest.mark.parametrize(
    "text",
    [
        "dot([[X, x], [x', t]], [[P, z], [z', 1]])",
        "[x, nu, w]' * [c, b, s] + [x, 1]' * [[P, c], [c', s]] * [x, 1]",
        "trace([[X, W'], [W, t * eye(m)]] * [[C, A'], [B, zeros(m, m)]]) + sum([x, ones(m)] .* [z, nu])",
    ],
)
def test_blocks_keep_their_value(text):
    family, formulas = parse_value(text, world("blocks")), Formulas(world("blocks"), ())
    check(formulas.tree(family), formulas, family, "blocks")


@pytest.mark.parametrize(
    "entry",
    [
        "(f[i, j] if (i, j) in E)",
        "(f[i, j]/2 if (i, j) in E) + (f[j, i]/2 if (j, i) in E) + (t if i == j) - 1",
        "C[i, j] - (x[i] * cost[j, i] / r if (j, i) in E) + (3 if (i, j) in E)",
    ],
)
def test_a_matrix_on_a_subset_is_a_sum_over_unit_vectors(entry):
    family = parse_value(f"[[{entry} for j in n] for i in n]", world("matrices"))
    formulas = Formulas(world("matrices"), ())
    assert "e(u) * e(v)'" in plain(formulas.tree(family))
    check(formulas.tree(family), formulas, family, "matrices")
