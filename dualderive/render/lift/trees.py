"""The nodes that only paper has, and the order and the numbers of a sum's terms."""

from __future__ import annotations

from dataclasses import dataclass

from dualderive.expr import Rational
from dualderive.syntax import Apply, Binary, For, Keyword, Name, Sum, Tree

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


def is_short_decimal(value: Rational) -> bool:
    return bool(10**_MOST_DECIMAL_PLACES % value.denominator == 0)
