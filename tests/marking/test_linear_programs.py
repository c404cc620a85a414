"""Random linear programs in numbers, against duals written by the textbook's table of signs."""

import random

import pytest

import dualderive

DECLARED = {1: "nonnegative", -1: "nonpositive", 0: "scalar"}
RELATION = {1: ">=", -1: "<=", 0: "=="}


def written(sense, names, signs, costs, rows, relations, sides):
    def linear(numbers):
        return " + ".join(f"({number})*{name}" for number, name in zip(numbers, names, strict=True))

    return {
        "variables": {name: DECLARED[sign] for name, sign in zip(names, signs, strict=True)},
        sense: linear(costs),
        "subject_to": [f"{linear(a)} {RELATION[r]} {b}" for a, r, b in zip(rows, relations, sides, strict=True)],
    }


def exercise(seed, slip, size=None):
    """A primal and a claim, whose variables and rows are shuffled, and some of whose variables are negated."""
    rng = random.Random(seed)
    m, n = (size, size) if size else (rng.randint(2, 4), rng.randint(2, 4))
    matrix = [[rng.choice([-3, -2, -1, 1, 1, 2, 3, 4]) for _ in range(n)] for _ in range(m)]
    b, c = ([rng.randint(-4, 9) for _ in range(count)] for count in (m, n))
    signs, relations = ([rng.choice([1, 1, 1, -1, 0]) for _ in range(count)] for count in (n, m))
    primal = written("minimize", [f"x{j}" for j in range(n)], signs, c, matrix, relations, b)
    order, columns, flips = rng.sample(range(m), m), rng.sample(range(n), n), rng.choices([1, 1, -1], k=m)
    rows = [[flips[i] * matrix[i][j] for i in order] for j in columns]
    kinds, costs = [flips[i] * relations[i] for i in order], [flips[i] * b[i] for i in order]
    senses, sides = [-signs[j] for j in columns], [c[j] for j in columns]
    if slip == "coefficient":
        rows[0][0] += 11
    elif slip == "cost":
        costs[0] += 23
    elif slip == "row":
        del rows[0], senses[0], sides[0]
    elif slip == "sign":
        kinds[0] = 0 if kinds[0] else 1
    return primal, written("maximize", [f"p{i}" for i in range(m)], kinds, costs, rows, senses, sides)


@pytest.mark.parametrize("seed", range(12))
def test_the_textbook_dual_is_proved(seed):
    primal, claim = exercise(seed, None)
    assert dualderive.verify(primal, dual=claim, samples=0).proof == "proved"


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("slip", ["coefficient", "cost", "row", "sign"])
def test_one_slip_is_refuted_with_one_repair(seed, slip):
    primal, claim = exercise(seed, slip)
    report = dualderive.verify(primal, dual=claim, samples=0)
    assert (report.verdict, len(report.repairs)) == ("wrong", 1), report
