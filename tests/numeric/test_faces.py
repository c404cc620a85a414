"""Which sides of a cone the linear rows force to 0."""

import numpy as np
import pytest

from dualderive.numeric.solver.cones import Cones, Rotated
from dualderive.numeric.solver.convex import Settings, solve_convex
from dualderive.numeric.solver.faces import reduced
from dualderive.numeric.solver.program import Program


@pytest.mark.parametrize(
    ("equations", "inequalities", "forced"),
    [
        ([], [[1, 0, 0, -1]], False),  # p <= v, which v can always meet
        ([], [[1, 0, 0, -1], [0, 0, 0, -1]], False),
        ([], [[1, 0, 0, -1], [0, 0, 0, 1]], True),  # and v <= 0
        ([[0, 0, 0, -1]], [[1, 0, 0, -1]], True),  # and v == 0
        ([], [[1, 1, 0, 0]], True),  # p + q <= 0, where each has one sign but is a side
        ([], [[1, 0, 0, 0], [1, 0, 0, -1]], True),
    ],
)
def test_a_row_is_left_out_only_if_a_variable_can_always_meet_it(equations, inequalities, forced):
    """In (p, q, u, v), with u² <= 2pq."""
    rows, count = np.vstack([*equations, *inequalities, -np.eye(3, 4)]), len(equations) + len(inequalities)
    cones = Cones(len(equations), len(inequalities), [Rotated(count + np.arange(3)[None])])
    program = Program.linear(np.zeros(4), rows, np.zeros(len(rows)), cones)
    assert (reduced(program, lambda own: solve_convex(own, Settings(), auxiliary=True)) is not program) == forced
