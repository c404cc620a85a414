"""Why a method does not fit a problem."""

from __future__ import annotations

from collections.abc import Iterable

from dualderive.errors import Span
from dualderive.expr import Call, Constraint, Symbol, unknowns
from dualderive.functions import function_of


class Unsuited(Exception):
    """The reason is a clause that can follow "because"."""

    def __init__(self, reason: str, span: Span | None = None, hint: str = "") -> None:
        super().__init__(reason)
        self.reason, self.span, self.hint = reason, span, hint


def infeasible(span: Span | None = None) -> Unsuited:
    return Unsuited("with this data no point meets the constraints", span)


def unfit(constraint: Constraint, complaint: str) -> Unsuited:
    return Unsuited(f"a constraint on {names(unknowns(constraint))} {complaint}", constraint.span)


def names(symbols: Iterable[Symbol]) -> str:
    *others, last = sorted({symbol.name for symbol in symbols}) or ["no variable"]
    return f"{', '.join(others)} and {last}" if others else last


def function_name(call: Call) -> str:
    function = function_of(call)
    name = call.symbol.name if call.symbol else function.written or function.name.replace("_", " ")
    return name if call.scale is None else f"the perspective of {name}"


def require_plain(variables: Iterable[Symbol]) -> None:
    for variable in variables:
        if variable.kind.discrete or variable.symmetric:
            kind = "a symmetric matrix" if variable.symmetric else "discrete"
            raise Unsuited(f"{variable.name} is {kind}", variable.span)
