"""A matrix cut into runs of rows."""

from itertools import pairwise

import numpy as np
import pytest
import scipy.sparse as sp

from dualderive.numeric.firstorder import parts
from dualderive.numeric.runtime.arrays import dense


@pytest.mark.parametrize("at_once", [1, 50, 10**6])
@pytest.mark.parametrize("bounds", [[3, 4, 5, 6], [0, 300], [2, 3, 10, 12, 14, 200, 205, 299]])
@pytest.mark.parametrize(("width", "density"), [(5, 0.0), (20, 0.3), (3000, 0.001)])
def test_the_parts_hold_the_rows_and_no_empty_column(width, density, bounds, at_once, monkeypatch):
    monkeypatch.setattr(parts, "_AT_ONCE", at_once)
    random = np.random.default_rng(0)
    matrix = random.normal(size=(300, width)) * (random.random((300, width)) < density)
    matrix[10:12] = 0
    found = parts.parts(sp.csr_array(matrix), np.array(bounds))
    for (start, stop), (columns, entries) in zip(pairwise(bounds), found, strict=True):
        assert np.array_equal(columns, np.flatnonzero(matrix[start:stop].any(axis=0)))
        assert np.array_equal(dense(entries), matrix[start:stop, columns])
        assert entries.size <= 32 * np.count_nonzero(matrix[start:stop])
