"""Refuses a problem that has abstract functions or cones, for which there are no numbers."""

from __future__ import annotations

from dualderive.errors import Unfinished
from dualderive.model import Problem


def require_concrete(problem: Problem) -> None:
    used = problem.mentioned.union(own.cone for own in problem.constraints if own.cone)
    used = used.union(*(symbol.definition.symbols for symbol in problem.abbreviations if symbol.definition))
    for symbol in sorted((own for own in used if own.role in ("function", "cone")), key=lambda own: own.name):
        hint = "write a known function or cone in its place; `verify` tries several"
        raise Unfinished(f"{symbol.name} is abstract, so there is nothing to solve", symbol.span, hint)
