"""Brings a parsed problem to normal form."""

from __future__ import annotations

from dualderive.expr.linear import inline, multiply_out
from dualderive.functions import simplified
from dualderive.model import Problem


def normalise(problem: Problem) -> Problem:
    facts = problem.facts()
    return problem.map(lambda expr: simplified(multiply_out(inline(expr, lambda s: s.unknown)), facts))
