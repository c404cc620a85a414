"""On data with zeros, empty ranges and sizes of 1, the printed dual has the value of a twin written in CVXPY."""

import pytest
from engine.twins import judged


@pytest.mark.parametrize("first", range(0, 120, 20))
def test_random_problems(first):
    results = [result for seed in range(first, first + 20) for result in judged(seed)]
    assert [shown for verdict, shown in results if verdict == "wrong"] == []
    assert sum(verdict == "agrees" for verdict, _ in results) >= 30
