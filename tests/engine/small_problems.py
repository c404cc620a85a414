"""Problems on one line, `variables | objective | constraint | ...`, over one set of parameters."""

from dualderive.analysis import normalise
from dualderive.engine.simplify.state import Dual, Removability
from dualderive.model.names import Namer
from dualderive.parse import parse_problem

PARAMETERS = """
sets: {S: subset(n)}
parameters:
  a, b: scalar
  w, r: nonnegative
  p: positive
  c: vector(n)
  d: nonnegative vector(n)
  e[i in m]: vector(n)
  A: matrix(n, n)
  P: pd matrix(n, n)
  Q: psd matrix(n, n)
  H: symmetric matrix(n, n)
"""
DATA = {
    "S": [2],
    "a": -1.5,
    "b": 0.5,
    "w": 0.5,
    "r": 2,
    "p": 1.5,
    "c": [1, -2],
    "d": [0, 1],
    "e": [[1, 2], [0, -1]],
    "A": [[1, 2], [0, -1]],
    "P": [[2, 1], [1, 1]],
    "Q": [[1, 1], [1, 1]],
    "H": [[0, 1], [1, -1]],
}


def text(line):
    """It minimises. A constraint that starts with `keep` is kept."""
    variables, objective, *constraints = map(str.strip, line.split(" | "))
    kept = [f"kept{k}" for k, constraint in enumerate(constraints) if constraint.startswith("keep ")]
    lines = ["variables:", *(f"  {declaration}" for declaration in variables.split("; ")), f'minimize: "{objective}"']
    lines += ["subject_to:"] * bool(constraints)
    for k, constraint in enumerate(constraints):
        lines.append(f'  - kept{k}: "{constraint[5:]}"' if f"kept{k}" in kept else f'  - "{constraint}"')
    return PARAMETERS + "\n".join([*lines, *[f"keep: [{', '.join(kept)}]"] * bool(kept)]) + "\n"


def problem(line):
    return parse_problem(text(line))


def as_dual(line):
    """As the simplifier would meet it, with every variable the engine's own."""
    stated = normalise(problem(line))
    removability = dict.fromkeys(stated.variables, Removability.AUXILIARY)
    return Dual(stated, removability, stated.facts(), Namer(stated), stated.variables)


def applied(rule, line):
    """The record of the rule at the first place where it fires, if there is one."""
    dual = as_dual(line)
    fired = (rule(dual, place) for place in rule.places(dual))
    return next((after.history[-1] for after in fired if after), None)
