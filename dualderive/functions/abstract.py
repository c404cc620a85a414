"""Functions that a problem leaves abstract, with their conjugates and dual norms.

A `convex` function is taken to be closed and proper. The conjugate of a `concave` one is inf ⟨v, x⟩ - f(x).
"""

from __future__ import annotations

from collections.abc import Sequence

from dualderive.expr import Array, Call, Expr, Symbol
from dualderive.functions.base import declared
from dualderive.functions.function import CONCAVE, CONVEX, Conjugate, Function, Tilt
from dualderive.functions.norms import Norm
from dualderive.prove import Facts
from dualderive.syntax import Apply, Name, Tree


class _Declared(Function):
    slots = ("list",)

    def tree(self, call: Call, arguments: Sequence[Tree]) -> Tree:
        name = declared(call).name
        return Apply(self.written, (Name(name), *arguments)) if self.written else Apply(name, tuple(arguments))


class Abstract(_Declared):
    def curvature(self, call: Call, facts: Facts) -> int:
        mapping = declared(call).kind.mapping
        return CONCAVE if mapping == "concave" else 0 if mapping == "function" and self is ABSTRACT else CONVEX

    def missing(self, call: Call, facts: Facts) -> str:
        return f"declare {declared(call).name} `convex` or `concave` if it is"

    def conjugate(self, tilt: Tilt) -> Conjugate | None:
        symbol, sign = declared(tilt.call), self.curvature(tilt.call, tilt.facts)
        if symbol.kind.mapping == "function" and self is CONJUGATE:
            return None
        slopes = tilt.slopes[0].map(lambda entry: sign * entry)
        other = CONJUGATE if self is ABSTRACT else ABSTRACT
        return Conjugate(sign * Call(other, (slopes,), scale=tilt.weight, symbol=symbol).expr)


class AbstractConjugate(Abstract):
    written, starred = "conjugate", True


class AbstractNorm(_Declared, Norm):
    written = ""

    def dual(self, call: Call, slopes: Array, facts: Facts) -> Expr:
        return Call(DUAL_NORM if self is ABSTRACT_NORM else ABSTRACT_NORM, (slopes,), symbol=call.symbol).expr


class DualNorm(AbstractNorm):
    written, starred = "dual_norm", True


def apply_abstract(symbol: Symbol, argument: Array, dual: bool = False) -> Expr:
    """f(argument), or with `dual` its conjugate; for a norm, its dual norm."""
    is_norm = symbol.kind.mapping == "norm"
    return Call(starred(is_norm) if dual else ABSTRACT_NORM if is_norm else ABSTRACT, (argument,), symbol=symbol).expr


def starred(of_norm: bool) -> Function:
    """What takes an abstract function to its conjugate, or a norm to its dual."""
    return DUAL_NORM if of_norm else CONJUGATE


ABSTRACT = Abstract("abstract")
CONJUGATE = AbstractConjugate("conjugate")
ABSTRACT_NORM = AbstractNorm("abstract_norm")
DUAL_NORM = DualNorm("dual_norm")
