"""One problem's declarations, into which the tests put a line at a time."""

import json

import pytest

from dualderive.errors import Diagnostic, InputError
from dualderive.model import Problem
from dualderive.parse import parse_problem

DECLARATIONS = """\
sets:
  E: subset(n, n)
  S[j in m]: subset(n)
  K: cone(m)
functions:
  f: convex(vector(n))
  N: norm(vector(n))
parameters:
  A: matrix(m, n)
  P: pd matrix(n, n)
  b: vector(m)
  c: vector(n)
  lambda: positive
  a[i in m]: vector(n)
  label[i in m]: member(n)
  k: 3
  q, e1: scalar
variables:
  x, y: vector(n)
  s, t: scalar
  X: symmetric matrix(n, n)
  W: matrix(m, n)
  z[u in 0..T]: scalar
  g[(i, j) in E]:
  alpha[i in m, l in Y[i]]: nonnegative
minimize: 0
subject_to:
"""


def file_with(*constraints: str) -> str:
    return DECLARATIONS + "".join(f"  - {json.dumps(text, ensure_ascii=False)}\n" for text in constraints)


def problem_with(*constraints: str) -> Problem:
    return parse_problem(file_with(*constraints))


def complaints(text: str) -> tuple[Diagnostic, ...]:
    with pytest.raises(InputError) as caught:
        parse_problem(text, "p.yaml")
    for diagnostic in caught.value.diagnostics:
        assert str(diagnostic).startswith("p.yaml:")
        assert diagnostic.hint
    return caught.value.diagnostics


def pointed_at(diagnostic: Diagnostic) -> str:
    span = diagnostic.span
    return span.source_line[span.column - 1 :][: span.width]
