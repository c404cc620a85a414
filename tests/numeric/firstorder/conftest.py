import numpy as np
import pytest


@pytest.fixture
def quiet_infinities():
    """`solve` sets this for a run, so tests of its parts do too."""
    with np.errstate(all="ignore"):
        yield
