"""A program is solved without the variables that name its squares' arguments."""

import numpy as np
import pytest
import scipy.sparse as sp

from dualderive.numeric.clock import Clock
from dualderive.numeric.solver.backends import by_clarabel
from dualderive.numeric.solver.certificates import descent_ray, farkas_ray, optimality_errors
from dualderive.numeric.solver.condensing import solved_condensed
from dualderive.numeric.solver.cones import Cones
from dualderive.numeric.solver.program import Program


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("status", ["optimal", "infeasible", "unbounded"])
def test_what_is_found_holds_of_the_whole_program(status, seed):
    """In (x, t, y): three equations name a t each, one more holds x alone, and y is in no square."""
    random, widths = np.random.default_rng(seed), []
    naming = np.hstack([random.normal(size=(3, 3)), np.diag(random.uniform(1, 2, 3)), np.zeros((3, 1))])
    naming[0, 1:3] = 0
    matrix = np.vstack([naming, [1, 1, 1, 0, 0, 0, 0], np.eye(1, 7), -np.eye(1, 7), -np.eye(1, 7, 6)])
    b = np.array([random.normal(), 0, 0, random.normal(), 0.1, -1 if status == "infeasible" else 0.1, 1])
    c = np.append(random.normal(size=6), -1 if status == "unbounded" else 1)
    curvature = sp.csr_array(np.diag([0, 1, 0, *random.uniform(1, 2, 3), 0]))
    program = Program(curvature, c, sp.csr_array(matrix), b, Cones(4, 3))

    def solve(own):
        widths.append(len(own.c))
        return by_clarabel(own, Clock(), 1e-10)

    claim = solved_condensed(program, solve)
    assert (claim.status, widths) == (status, [4])
    if status == "optimal":
        assert optimality_errors(program, claim.pair, 1.0, claim.pair._make(map(np.ones_like, claim.pair))).worst < 1e-6
    elif status == "infeasible":
        assert farkas_ray(program, claim.pair.z) is not None
    else:
        assert descent_ray(program, claim.pair.x) is not None
