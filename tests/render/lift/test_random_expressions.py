"""Print then parse: what is lifted from a random expression and read back has its value."""

import numpy as np
import pytest
from render.lift.world import OBJECTIVES, Inventor, values, world

from dualderive.parse import parse_value
from dualderive.render.lift import Lifter
from dualderive.render.plain import plain


def check_round_trip(seed, style):
    family = Inventor(seed, style).family(rank=seed % 3)
    text = plain(Lifter(world(style)).value(family))
    read = parse_value(text, world(style))
    expected = values(family, style)
    assert read.domain.rank == family.domain.rank, text
    assert np.allclose(values(read, style), expected, equal_nan=True), text


@pytest.mark.parametrize("style", OBJECTIVES)
def test_what_is_lifted_reads_back_with_its_value(style):
    for seed in range(30):
        check_round_trip(seed, style)


def test_a_function_of_data_is_written_once():
    value = parse_value("r * exp(s) - exp(s)", world("sums"))
    assert plain(Lifter(world("sums")).value(value)) == "(r - 1) * exp(s)"
