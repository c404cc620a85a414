"""Reads the rows of a linear program that is written out, such as `3 x1 - 2.5*x[7] + ... <= 4`, in one pass.

It gives what the grammar gives, several times faster. Whatever is not plainly such a row is left to the grammar, which
also has all the messages.
"""

from __future__ import annotations

import contextlib
import re
from dataclasses import replace
from fractions import Fraction

from dualderive import lazy
from dualderive.errors import InputError
from dualderive.expr import Expr, Rational, Term
from dualderive.immutable import immutable
from dualderive.parse import limits
from dualderive.parse.scope import Scope
from dualderive.parse.source import Source
from dualderive.parse.trees import exact
from dualderive.parse.values import Value
from dualderive.syntax import Binary, Compare, Name, Number, Subscript, Sum, Tree

FEWEST_CHARACTERS = 2_000  # in all rows so far: fewer have little to gain

_NUMERAL = r"(?>[0-9]{1,20}(?:\.[0-9]{1,20})?(?:[eE][-+]?[0-9]{1,2})?)(?![0-9])"
_ENTRY = r"[A-Za-z][A-Za-z0-9_]*+(?:\[[0-9, ]+\])?"
_TERM = lazy.pattern(rf"\s*+([-+]?)\s*+(?:({_NUMERAL}) *+\*? *+)?({_ENTRY})|(.)", re.DOTALL)
_BOUND = lazy.pattern(rf"(<=|>=|==?) *(-?)({_NUMERAL})\s*$")
_SIDE_BY_SIDE = lazy.pattern(r"[0-9] +[A-Za-z]")


@immutable
class Known(Tree):
    """Stands for text that already has its value."""

    value: Value


class RowReader:
    """Each distinct coefficient and variable is read once, and its tree is shared."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.characters = 0  # of the rows so far
        self.numerals: dict[str, tuple[Number, Rational] | None] = {}
        self.entries: dict[str, tuple[Tree, Term] | None] = {}

    def read(self, source: Source) -> Tree | None:
        """A sum of multiples of distinct scalar variables, alone or compared with a number."""
        text = source.text
        self.characters += len(text)
        if self.characters < FEWEST_CHARACTERS or (source.spans_lines and _SIDE_BY_SIDE.search(text)):
            return None
        bound = _BOUND.search(text, max(len(text) - 60, 0))
        row = self._sum(source, len((text[: bound.start()] if bound else text).rstrip()))
        if row is None or bound is None:
            return row
        relation, minus, digits = bound.groups()
        if (numeral := self._numeral(digits)) is None:
            return None
        span = source.span(bound.start(2), bound.end(3))
        number = replace(numeral[0], span=span)
        side = Sum(((-1, number),), span=span) if minus else number
        return Compare((row, side), ("==" if relation == "=" else relation,), span=source.whole)

    def _sum(self, source: Source, end: int) -> Known | None:
        first = _TERM.match(source.text, 0, end)
        if not first or not first[3] or end > 4 * limits.MOST_TOKENS or not self._entry(first[3]):
            return None
        trees: list[tuple[int, Tree]] = []
        terms: dict[Term, Rational] = {}
        for mark, digits, name, other in _TERM.findall(source.text, 0, end):
            entry = None if other or (trees and not mark) else self.entries.get(name) or self._entry(name)
            if entry is None:
                return None
            sign = -1 if mark == "-" else 1
            if not digits:
                trees.append((sign, entry[0]))
                terms[entry[1]] = sign
            elif (numeral := self.numerals.get(digits) or self._numeral(digits)) and numeral[1]:
                trees.append((sign, Binary("*", numeral[0], entry[0])))
                terms[entry[1]] = numeral[1] if sign > 0 else -numeral[1]
            else:
                return None
        if not len(terms) == len(trees) <= limits.MOST_TOKENS // 4 or (first[1] and len(trees) == 1):
            return None
        span = source.span(0, end)
        tree = Sum(tuple(trees), span=span) if len(trees) > 1 else replace(trees[0][1], span=span)
        return Known(Value(tree, Expr(terms)), span=span)

    def _numeral(self, digits: str) -> tuple[Number, Rational] | None:
        if digits not in self.numerals:
            value = exact(digits, None)
            found = Number(value, not digits.isdigit()), value.numerator if value.denominator == 1 else value
            # `2e1` is ambiguous where `e1` is declared.
            self.numerals[digits] = None if digits.lstrip("0123456789.") in self.scope.context.names else found
        return self.numerals[digits]

    def _entry(self, text: str) -> tuple[Tree, Term] | None:
        if text not in self.entries:
            self.entries[text] = None
            symbol = self.scope.context.names.symbols.get(text.partition("[")[0])
            if symbol is not None and symbol.role == "variable":
                with contextlib.suppress(InputError, ValueError):
                    places = text[len(symbol.name) + 1 : -1].split(",") if text != symbol.name else []
                    indices = tuple(Number(Fraction(int(own))) for own in places)
                    value = self.scope.value(Subscript(Name(symbol.name), indices) if indices else Name(text))
                    if value.rank == 0:
                        self.entries[text] = value.tree, next(iter(value.body.terms))
        return self.entries[text]
