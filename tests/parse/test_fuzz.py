"""Whatever the text, the answer is a problem or an InputError that points into the file."""

import random
import re
from pathlib import Path

import pytest
from parse.small_world import file_with
from parse.test_spellings import RELATIONS

from dualderive.errors import InputError
from dualderive.parse import parse_problem

EXAMPLES = [path.read_text(encoding="utf-8") for path in sorted(Path(__file__).parents[2].glob("problems/*.yaml"))]
SPELLINGS = [text for texts in RELATIONS.values() for text in texts]
ATOMS = "x y s t X W z g alpha A P b c a lambda label k q n m T Y E S K f N i j 0 1 2 -1 0.5 inf fro :".split()  # noqa: SIM905
FUNCTIONS = (  # noqa: SIM905
    "sum mean dot trace diag ones zeros eye size inv pinv sqrtm det abs sqrt exp log log2 rel_entr huber max min norm "
    "quad_form quad_over_lin matrix_frac sum_largest geo_mean log_det lambda_max f N conjugate dual_norm dual"
).split()
FORMS = (
    *(f"{{}} {operator} {{}}" for operator in ("+", "-", "*", "", "@", "/", "^", ".*", "./", ".^", "..")),
    *(
        "({})",
        "-{}",
        "{}'",
        "{}^T",
        "{}[{}]",
        "{}[{}, {}]",
        "[{}, {}]",
        "[[{}, {}], [{}, {}]]",
        "[[{}]]",
        "|{}|",
        "‖{}‖",
    ),
    *("({} if {} > {})", "({} if {} in {} or not i == j)", "[{} for i in {}]", "sum({} for (i, j) in {})"),
    *("F({})", "F({})", "F({})", "F({}, {})", "F({}, {})", "F({} for i in {})", "F({} for j in n if {} != {}, {})"),
)
PIECES = [
    *"()[]{}|‖,:'\"^_*&!#-+.=<>\\\n\t λ²ᵀ₁∞½\0",
    ": ",
    "- ",
    "  ",
    "..",
    "...",
    " for ",
    " in ",
    " if ",
    "1e",
    "? ",
]


def expression(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(ATOMS[: rng.choice([6, 14, len(ATOMS)])])
    form = rng.choice(FORMS).replace("F", rng.choice(FUNCTIONS))
    return form.format(*(expression(rng, depth - 1) for _ in range(form.count("{}"))))


def random_constraint(rng):
    relation = rng.choice(["<=", "<=", "==", ">>", "in"])
    ending = rng.choice(["", " for i in n, j in m", " for i in m", " for (i, j) in E", " for i in m, j in Y[i]"])
    return file_with(f"{expression(rng, rng.randint(1, 3))} {relation} {expression(rng, rng.randint(0, 1))}{ending}")


def damaged_file(rng):
    parts = re.findall(r"\w+|\W", re.sub(r"#.*", "", rng.choice([*EXAMPLES, file_with("x >= 0")])))
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(parts))
        new = rng.choice([rng.choice(PIECES), rng.choice(parts), rng.choice(ATOMS), expression(rng, 1), ""])
        parts[at : at + rng.choice([0, 1, 1, 4])] = [new]
    return "".join(parts)


def damaged_spelling(rng):
    parts = re.findall(r"\w+|\W", rng.choice(SPELLINGS))
    for _ in range(rng.randint(1, 3)):
        at, other = rng.randrange(len(parts) + 1), re.findall(r"\w+|\W", rng.choice(SPELLINGS))
        parts[at : at + rng.randrange(3)] = other[rng.randrange(len(other)) :][: rng.randrange(5)]
    return file_with("".join(parts))


def check(text):
    try:
        parse_problem(text, "p.yaml")
    except InputError as error:
        for diagnostic in error.diagnostics:
            assert re.match(r"p\.yaml:[1-9]\d*:[1-9]\d*: error: ", str(diagnostic)), text
            assert diagnostic.hint, text


@pytest.mark.parametrize("write", [random_constraint, damaged_file, damaged_spelling])
def test_no_text_crashes_the_parser(write):
    for seed in range(250):
        check(write(random.Random(seed)))
