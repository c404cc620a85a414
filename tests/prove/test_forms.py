"""Whether a long quadratic form in numbers is semidefinite, against matrices that are built to be or not to be."""

from fractions import Fraction

import numpy as np
import pytest

from dualderive.expr import Symbol, total
from dualderive.prove import forms
from dualderive.prove.matrices import DEFINITE, SEMIDEFINITE, UNPROVED


def level(matrix):
    x = [Symbol(f"x{k}", "variable").entry for k in range(len(matrix))]
    return forms.form_definiteness(total(x[i] * x[j] * Fraction(own) for (i, j), own in np.ndenumerate(matrix)))


@pytest.mark.parametrize("seed", range(30))
def test_a_congruent_matrix_has_the_signs_of_its_diagonal(seed):
    random = np.random.default_rng(seed)
    n = int(random.integers(2, 14))
    factor = np.tril(random.integers(-9, 10, (n, n)) * (random.random((n, n)) < random.random()), -1) + np.eye(
        n, dtype=int
    )
    factor[-1, 0] = 1
    factor = factor[random.permutation(n)].astype(object)
    for last, expected in (
        (1, DEFINITE),
        (Fraction(1, 10**60), DEFINITE),
        (0, SEMIDEFINITE),
        (-Fraction(1, 10**60), UNPROVED),
    ):
        diagonal = np.array([*(10 ** int(k) for k in random.integers(0, 8, n - 1)), last], object)
        # A diagonal that only just dominates settles that it is semidefinite, and no more is looked for.
        assert level((factor * diagonal) @ factor.T) in (expected, SEMIDEFINITE if 0 < last < 1 else expected)


def test_a_zero_on_the_diagonal_must_have_a_zero_row():
    assert level(np.array([[0, 1], [1, 5]], object)) == UNPROVED
    assert level(np.array([[1, 1, 1], [1, 1, 2], [1, 2, 9]], object)) == UNPROVED


def test_past_the_limit_on_work_nothing_is_proved(monkeypatch):
    matrix = np.ones((5, 5), int).astype(object) + np.eye(5, dtype=int)
    assert level(matrix) == DEFINITE
    monkeypatch.setattr(forms, "_MOST_UPDATES", 20)
    assert level(matrix) == UNPROVED
