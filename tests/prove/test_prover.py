"""What the declarations prove, and that the prover never proves what a sample refutes."""

import itertools
import random

import pytest

from dualderive.analysis import normal_form
from dualderive.expr import Array
from dualderive.numeric.evaluate import value_of
from dualderive.numeric.instance import Instance
from dualderive.parse import parse_problem, parse_value
from dualderive.prove.matrices import DEFINITE, SEMIDEFINITE, UNPROVED, definiteness

WORLD = parse_problem("""
parameters:
  a, b: scalar
  c: nonnegative
  p: positive
  q: scalar
  A: matrix(n, n)
  P: pd matrix(n, n)
  Q: psd matrix(n, n)
  d: positive vector(n)
assume: [a <= b, q > 1]
variables:
  x: scalar
minimize: 0
""")
FACTS = WORLD.facts()


def scalar(text):
    return parse_value(text, WORLD).body


@pytest.mark.parametrize(
    "text", ["q/(q - 1) - 1", "p + c", "b - a + p", "1 - 1/q", "n*p", "sum(d)", "exp(a)", "P[1, 1]"]
)
def test_proved_positive(text):
    assert FACTS.positive(normal_form(scalar(text), FACTS))


@pytest.mark.parametrize("text", ["c", "b - a", "c * (b - a)", "a^2", "n - 1", "d' * Q * d", "p*b - p*a"])
def test_proved_nonnegative_but_not_positive(text):
    assert FACTS.nonnegative(scalar(text))
    assert not FACTS.positive(scalar(text))


@pytest.mark.parametrize(
    ("text", "level"),
    [
        ("P + Q", DEFINITE), ("inv(P)", DEFINITE), ("A' * A + p * eye(n)", DEFINITE), ("diag(d)", DEFINITE),
        ("A' * P * A", SEMIDEFINITE), ("c * P", SEMIDEFINITE), ("d * d'", SEMIDEFINITE),
        ("[[1, 1], [1, 1]]", SEMIDEFINITE),
        ("P - Q", UNPROVED), ("A + A'", UNPROVED), ("a * Q", UNPROVED), ("[[1, 2], [2, 1]]", UNPROVED),
    ],
)  # fmt: skip
def test_definiteness(text, level):
    matrix = parse_value(text, WORLD)
    assert definiteness(Array.of(matrix.body, matrix.domain), FACTS) == level


def random_text(rng, depth):
    if not depth:
        return rng.choice(["a", "b", "c", "p", "q", "1", "2", "(b - a)", "(q - 1)"])
    left, right = random_text(rng, depth - 1), random_text(rng, rng.randrange(depth))
    forms = ["({} + {})", "({} - {})", "({} * {})", "({} / q + {})", "({}^2 + {})", "(abs({}) * {})", "max({}, {})"]
    return rng.choice(forms).format(left, right)


def test_no_proof_is_refuted_by_a_sample():
    rng, proofs = random.Random(0), 0
    fixed = {"n": 1, "A": [[1]], "P": [[1]], "Q": [[0]], "d": [1]}
    grid = itertools.product([(-2, -1), (-1, 3), (0, 0), (2, 2)], [0, 4], [0.1, 5], [1.1, 6])
    instances = [Instance(WORLD, fixed | {"a": a, "b": b, "c": c, "p": p, "q": q}) for (a, b), c, p, q in grid]
    for _ in range(300):
        expr = scalar(text := random_text(rng, 2))
        if FACTS.nonnegative(expr):
            proofs += 1
            least = min(value_of(expr, instance) for instance in instances)
            assert least > (1e-9 if FACTS.positive(expr) else -1e-9), text
    assert proofs > 60
