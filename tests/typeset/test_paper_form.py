"""What is lifted or typed, once respelt for paper, has the value that the engine works with."""

import numpy as np
import pytest
from lift.world import DECLARATIONS, OBJECTIVES, SIZES, Inventor, numbers_by_index, values, world
from typeset.tree_reader import TreeReader, flat

from dualderive.expr.ranges import shape
from dualderive.parse import parse_problem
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
    typed = parse_problem(f'{DECLARATIONS}minimize: "{plain(Lifter(world(style)).value(family))}"\n')
    formulas = Formulas(typed, ())
    check(formulas.lifter.objective(formulas.legible(typed)), formulas, family, style)


@pytest.mark.parametrize("style", OBJECTIVES)
def test_a_lifted_formula_keeps_its_value(style):
    for seed in range(60):
        check_lifted(seed, style)


@pytest.mark.parametrize("style", OBJECTIVES)
def test_a_typed_formula_keeps_its_value(style):
    for seed in range(100, 130):
        check_typed(seed, style)
