"""A function of a multiple of the identity is written in the multiple, where that is proved to be right."""

import pytest

import dualderive

DECLARATIONS = "parameters:\n  c: vector(n)\n  a: scalar\n  s: positive\nvariables:\n  x: scalar\n"


def dual_objective(bound):
    text = f"{DECLARATIONS}minimize: x\nsubject_to: x >= {bound}\n"
    return dualderive.derive(text).yaml().partition("maximize: ")[2].splitlines()[0]


@pytest.mark.parametrize(
    ("bound", "expected"),
    [
        ("det(eye(n))", "lambda"),
        ("det(2 * eye(n))", "2^n * lambda"),
        ("log_det(eye(n))", "0"),
        ("log_det(s * eye(n))", "n * lambda * log(s)"),
        ("lambda_min(a * eye(n))", "a * lambda"),
    ],
)
def test_it_is_a_function_of_the_multiple(bound, expected):
    assert dual_objective(bound) == expected


@pytest.mark.parametrize("bound", ["det(a * eye(n))", "log_det(a * eye(n))", "det(diag(c))", "lambda_max(diag(c))"])
def test_a_multiple_of_no_known_sign_and_another_diagonal_stay(bound):
    assert bound in dual_objective(bound)


def test_a_bound_on_a_determinant_has_a_plain_dual():
    text = "variables:\n  X: psd matrix(n, n)\nminimize: trace(X)\nsubject_to: det(X) >= 1\n"
    assert "lambda <= n\n" in dualderive.derive(text).yaml()
    assert dualderive.verify(text).verdict == "strong"
