"""The quick reader of long linear rows gives exactly what the grammar gives."""

import random
import re

from dualderive.errors import InputError
from dualderive.parse import parse_problem, written_out

HEAD = "parameters:\n  p: scalar\nvariables:\n  x1, x2, x3, e, e1, E2, y_1: scalar\n  x: vector(9)\n  X: matrix(2, 2)\n"
USUAL = {
    "names": ["x1", "x2", "x3", "e", "y_1", *(f"x[{k}]" for k in range(1, 10)), "X[1, 2]", "X[2,1]"],
    "numbers": ["", "", "1", "3", "12*", "2.5 ", "0.125 * ", "4.0*", "1e-3 ", "7E+2*"],
    "signs": [" + ", " - ", "+", "-", "\n    + "],
    "ends": [" <= 4", " >= -2.5", "==0", " = 1e3"],
}
ODD = {
    "names": ["p", "x", "e1", "E2", "x[10]", "x[1,]", "x[1 2]", "X[1]", "z", "x1^2", "x1 x2", "in", "", "x1'"],
    "numbers": ["0*", "2**", "*", "1/2 ", "2.*", ".5", "2 3", "2\n    "],
    "signs": [" ", " + -", ", ", " * "],
    "ends": ["", " < 4", " <= p", " <= 2e1", " <= 1 <= 2", " != 1", " =< 1", " <= 4 (2)", " === 1", " >>= 1"],
}


def random_file(rng):
    def pick(kind):
        return rng.choice((ODD if rng.random() < 0.03 * (1 + 5 * (kind == "ends")) else USUAL)[kind])

    def row():
        terms = [pick("numbers") + pick("names") for _ in range(rng.randint(1, 4))]
        return rng.choice(["", "-"]) + terms[0] + "".join(pick("signs") + term for term in terms[1:])

    return f"{HEAD}minimize: {row()}\nsubject_to:\n  u: {row()}{pick('ends')}\n"


def outcome(text):
    try:
        problem = parse_problem(text)
    except InputError as error:
        return str(error)
    rows = [(own.left, own.relation, own.right, own.written, own.span) for own in problem.constraints]
    return re.sub(r"#\d+", "", repr((problem.objective, problem.written, problem.span, rows)))


def test_random_rows(monkeypatch):
    quick_rows = []
    read = written_out.RowReader.read
    monkeypatch.setattr(written_out.RowReader, "read", lambda *given: quick_rows.append(read(*given)) or quick_rows[-1])
    for seed in range(300):
        text = random_file(random.Random(seed))
        monkeypatch.setattr(written_out, "FEWEST_CHARACTERS", 10**9)
        by_the_grammar = outcome(text)
        monkeypatch.setattr(written_out, "FEWEST_CHARACTERS", 0)
        assert outcome(text) == by_the_grammar, text
    assert sum(map(bool, quick_rows)) > 200
