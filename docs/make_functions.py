"""Writes docs/functions.md from the table of functions. The engine works out each conjugate."""

import re
from pathlib import Path

import yaml

import dualderive
from dualderive.analysis import curvature, normalise
from dualderive.functions import CONCAVE, TABLE
from dualderive.parse import parse_function

PAGE = Path(__file__).with_name("functions.md")
VARIABLES = {"x": "vector(n)", "X": "symmetric matrix(n, n)", "A": "matrix(m, n)", "t": "scalar", "r": "scalar"}
PARAMETERS = ["P: pd matrix(n, n)", "Q: psd matrix(n, n)", "c: positive", "k: integer", "p: scalar"]
PARAMETERS += ["R: pd matrix(m, m)", "a: positive vector(n)"]
FACTS = ["p > 1", "1 <= k <= n", "sum(a) == 1"]
INTRODUCTION = """\
# Functions

| argument | functions |
| --- | --- |
| any shape, entry by entry | those of scalars, such as `abs`, `exp`, powers and `max(a, b)` |
| all the entries, or `... for i in n` | `sum`, `mean`, and those of a vector, such as `max`, `norm` and `prod` |
| one axis of a matrix | the same, as in `sum(X, axis=1)` for the rows' sums and `norm(X, 2, axis=0)` |
| a matrix | `trace`, `diag`, `norm(X, fro)` and [functions of eigenvalues](convex-forms.md#functions-of-eigenvalues) |
| a relation | `indicator(norm(x) <= 1)`, which is 0 and has the relation as its domain |
| sizes | `ones`, `zeros`, `eye` |

A function confines its argument to its closed domain, even under a weight of 0. So `log(x)`, `sqrt(x)`, `1/x` and
`x^1.5` bring `x >= 0`, and `x^3` does not. [convex-forms.md](convex-forms.md) says how functions combine.

Below, `t` and `r` are scalar variables, `x` is a vector, `X` a symmetric matrix and `A` any matrix. The data are a
definite `P` and `R`, a semidefinite `Q`, `c > 0`, `p > 1`, a whole `k` from 1 to `n`, and positive weights `a` that
add up to 1. The conjugate f*(y) = sup ⟨y, x⟩ - f(x) is infinite outside its conditions. `make docs` writes this page.
"""
HEADINGS = {
    "convex": "## Convex\n\n| function | is | conjugate |\n| --- | --- | --- |",
    "concave": "## Concave\n\n| function | is | conjugate of its negative |\n| --- | --- | --- |",
    "other": "## Others\n\n| function | is |\n| --- | --- |",
}
CLOSING = """\
## Kronecker products and partial traces

A row of a `matrix(m*n, m*n)` is a pair (i, k), in NumPy's order. The data must give one of the two sizes, as in
`--data m=2`. These take real and complex matrices:

| function | is |
| --- | --- |
| `kron(A, B)` | The Kronecker product. One of the two holds no variable. |
| `partial_trace(X, [m, n], 2)` | The trace over the second factor. |
| `partial_transpose(X, [m, n], 2)` | The transpose of the second factor. |

Factors count from 1, unlike CVXPY's. There may be more than two, and the adjoint of a trace over a middle one is
printed entry by entry.
"""


def conjugate_text(function):
    document = yaml.load(function.yaml(), yaml.BaseLoader)
    listed = document.get("subject_to") or []
    conditions = [f"`{text}`" for text in (listed.values() if isinstance(listed, dict) else listed)]
    least = "".join(f"the least over `{name}` of " for name in document.get("variables") or ())
    return f"{least}`{document['minimize']}`" + (f" if {' and '.join(conditions)}" if conditions else "")


def row(function, usage):
    """The table that it goes in, and its cells."""
    variables = [f"{name}: {shape}" for name, shape in VARIABLES.items() if name in re.findall(r"\w+", usage)]
    if not variables:
        return "other", [f"`{usage}`", function.summary]
    stated = parse_function(usage, variables, PARAMETERS, FACTS)
    concave = curvature(normalise(stated).objective, stated.facts()) == CONCAVE
    found = dualderive.conjugate("-" * concave + usage, variables=variables, parameters=PARAMETERS, assume=FACTS)
    return "concave" if concave else "convex", [f"`{usage}`", function.summary, conjugate_text(found.function)]


def page():
    tables = {kind: [heading] for kind, heading in HEADINGS.items()}
    for function in sorted(TABLE.values(), key=lambda function: type(function).__module__):
        described = set()
        for kind, cells in (row(function, usage) for usage in function.usages):
            if kind in described:
                cells[1] = "the same"
            described.add(kind)
            tables[kind].append(f"| {' | '.join(cells)} |")
    return "\n".join([INTRODUCTION, *("\n".join(lines) + "\n" for lines in tables.values()), CLOSING])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
