"""The side of a row with many entries says little about the size of each."""

import numpy as np
import pytest
import scipy.sparse as sp

from dualderive.numeric.solver.cones import Cones
from dualderive.numeric.solver.program import Program
from dualderive.numeric.solver.units import is_ordinary


@pytest.mark.parametrize("strictly", [False, True])
@pytest.mark.parametrize(
    ("entries", "side", "ordinary"),
    [(8000, 8000, True), (8000, 0.01, True), (8, 8000, False), (8000, 8e6, False), (8000, 1e-4, False)],
)
def test_a_budget_that_many_entries_share_needs_no_other_units(entries, side, ordinary, strictly):
    program = Program.linear(np.ones(entries), sp.csr_array(np.ones((1, entries))), np.array([side]), Cones(1, 0))
    assert is_ordinary(program, strictly) == ordinary
