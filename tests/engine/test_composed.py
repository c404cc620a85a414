"""Random strictly feasible problems: the printed dual, read back and solved, has the primal's value."""

import pytest
from engine.composer import composed

import dualderive


def optimum(text, data):
    solution = dualderive.solve(dualderive.loads(text), data)
    assert solution.status == "optimal"
    return solution.value


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("seed", range(20))
def test_strong_duality(seed, wide):
    text, data = composed(seed, wide)
    assert optimum(dualderive.derive(text).yaml(), data) == pytest.approx(optimum(text, data), rel=1e-4, abs=1e-4)


@pytest.mark.parametrize("seed", range(20, 30))
def test_the_dual_of_the_dual(seed):
    text, data = composed(seed, wide=seed % 2 == 0)
    bidual = dualderive.derive(dualderive.derive(text).yaml()).yaml()
    assert optimum(bidual, data) == pytest.approx(optimum(text, data), rel=1e-4, abs=1e-4)


@pytest.mark.parametrize("seed", range(30, 36))
def test_shadow_prices_change_only_signs(seed):
    text, data = composed(seed, wide=False)
    dual = dualderive.derive(text, signs="shadow-price").yaml()
    assert optimum(dual, data) == pytest.approx(optimum(text, data), rel=1e-4, abs=1e-4)
