"""Small builders and walks for syntax trees."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

from dualderive.expr import Rational
from dualderive.syntax import Apply, Binary, For, Keyword, Name, Number, Sum, Transpose, Tree

WHOLE_AXIS = Keyword(":")
_MOST_DECIMAL_PLACES = 15


@dataclass(frozen=True, slots=True)
class Recovered(Name):
    """The w(α) that a dual names after the primal variable w. Only on paper does it show its arguments."""

    arguments: tuple[Tree, ...]


@dataclass(frozen=True, slots=True)
class UnitVector(Apply):
    """eᵢ, which only paper has."""


def magnitude(value: Rational) -> Rational:
    return -value if value < 0 else value


@functools.lru_cache(maxsize=4096)
def numeral(value: Rational, decimal: bool = False) -> Tree:
    """A nonnegative number, as a decimal or else as a quotient of whole ones."""
    if decimal or value.denominator == 1:
        return Number(Fraction(value), decimal and value.denominator > 1)
    return Binary("/", numeral(value.numerator), numeral(value.denominator))


def negation(tree: Tree) -> Tree:
    return Sum(((-1, tree),))


def positive_first(tree: Tree) -> Tree:
    """b + c - a for -a + b + c; and b + Σ a for Σ a + b, where b could be taken for a part of the sum."""
    if not isinstance(tree, Sum):
        return tree
    terms = tree.terms
    start = next((k for k, (sign, _) in enumerate(terms) if sign > 0), 0)
    if len(terms) == 2 and terms[1][0] > 0 and _ends_in_a_sum(terms[0][1]) and not _ends_in_a_sum(terms[1][1]):
        start = 1
    if not start:
        return tree
    end = next((k for k in range(start, len(terms)) if terms[k][0] < 0), len(terms))
    return Sum((*terms[start:end], *terms[:start], *terms[end:]))


def _ends_in_a_sum(tree: Tree) -> bool:
    last = tree.right if isinstance(tree, Binary) and tree.operator == "*" else tree
    return isinstance(last, Apply) and last.function == "sum" and isinstance(last.arguments[0], For)


def signed_numeral(value: Rational, decimal: bool = False) -> Tree:
    return negation(numeral(-value, decimal)) if value < 0 else numeral(value, decimal)


def is_short_decimal(value: Rational) -> bool:
    return bool(10**_MOST_DECIMAL_PLACES % value.denominator == 0)


def call(function: str, *arguments: Tree) -> Apply:
    return Apply(function, arguments)


def multiplied(factors: Iterable[Tree], operator: str = "*") -> Tree:
    """The factors from left to right; with none, 1."""
    found: Tree | None = None
    for factor in factors:
        found = factor if found is None else Binary(operator, found, factor)
    return numeral(1) if found is None else found


def transposed(tree: Tree) -> Tree:
    return tree.operand if isinstance(tree, Transpose) else Transpose(tree)


def _parts(tree: Tree) -> list[object]:
    names: tuple[str, ...] = tree.__match_args__
    return [getattr(tree, name) for name in names]


def subtrees(tree: Tree) -> Iterator[Tree]:
    """The tree and everything in it, in reading order."""
    waiting: list[object] = [tree]
    while waiting:
        item = waiting.pop()
        if isinstance(item, Tree):
            yield item
            if not isinstance(item, Name | Number):
                waiting += reversed(_parts(item))
        elif isinstance(item, tuple):
            waiting += reversed(item)


def rewritten(tree: Tree, change: Callable[[Tree], Tree]) -> Tree:
    """With `change` applied to every subtree, innermost first."""

    def part(item: object) -> object:
        if isinstance(item, tuple):
            return tuple(map(part, item))
        return rewritten(item, change) if isinstance(item, Tree) else item

    return change(type(tree)(*map(part, _parts(tree)), span=tree.span))
