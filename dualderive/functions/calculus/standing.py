"""The conjugate of a formula in one number, where it has no closed form: `conjugate(u * exp(u) + u^4, v)`."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace

from dualderive import trees
from dualderive.errors import Unfinished
from dualderive.expr import Atom, Call, Expr, Group, Rational
from dualderive.functions.function import Function, function_of
from dualderive.syntax import Apply, Binary, Compare, Name, Tree


class StandingConjugate(Function):
    """Like any conjugate it is closed and convex. No more is known of it."""

    slots = ("scalar",)

    def __init__(self, formula: Tree) -> None:
        super().__init__(f"conjugate of {formula!r}")
        self.written, self._formula = "conjugate", formula

    def in_numpy(self, arguments: Sequence[str], many: bool = True) -> str:
        hint = "the dual can be printed and read, but not solved or sampled"
        raise Unfinished("a conjugate that has no closed form has no value on numbers", hint=hint)

    def tree(self, call: Call, arguments: Sequence[Tree]) -> Tree:
        return Apply(self.written, (self._formula, arguments[0]))


@functools.cache
def conjugate_of(formula: Tree) -> Function:
    return StandingConjugate(trees.rewritten(formula, lambda part: replace(part, span=None)))


def standing_conjugate(function: Expr, letter: str, signs: Sequence[int]) -> Function:
    """Of a function of one unknown, which has these signs and is written as the letter."""

    def of_factor(atom: Atom, exponent: Rational) -> Tree:
        if isinstance(atom, Call):
            base = function_of(atom).tree(atom, [of_sum(argument.scalar) for argument in atom.arguments])
        else:
            base = of_sum(atom.inner) if isinstance(atom, Group) else Name(letter)
        return base if exponent == 1 else Binary("^", base, trees.numeral(exponent))

    def of_sum(expr: Expr) -> Tree:
        terms = []
        for term, coefficient in expr.terms.items():
            factors = [trees.numeral(abs(coefficient))] * (abs(coefficient) != 1)
            factors += [of_factor(*factor) for factor in term.factors.items()]
            terms.append((1 if coefficient > 0 else -1, trees.multiplied(factors)))
        return trees.summed(tuple(terms))

    sides = (Compare((Name(letter), trees.ZERO), (">=" if sign > 0 else "<=",)) for sign in signs)
    return conjugate_of(trees.add(of_sum(function), *(trees.call("indicator", side) for side in sides)))
