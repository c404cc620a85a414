"""Builds syntax trees, takes them apart and walks them."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import TypeAlias

from dualderive.syntax import Apply, Binary, Keyword, Name, Number, Sum, Transpose, Tree

Terms: TypeAlias = tuple[tuple[int, Tree], ...]

IMAGINARY_UNIT = Keyword("1j")
AXIS = Keyword(":")  # a whole axis, as in A[:, j]
ZERO, ONE, TWO = (Number(Fraction(value)) for value in range(3))


def number(value: int | Fraction, decimal: bool = False) -> Tree:
    return negation(number(-value, decimal)) if value < 0 else Number(Fraction(value), decimal)


@functools.lru_cache(maxsize=4096)
def numeral(value: int | Fraction, decimal: bool = False) -> Tree:
    """A number as a decimal, or else as a quotient of whole ones."""
    if value < 0:
        return negation(numeral(-value, decimal))
    if decimal or value.denominator == 1:
        return number(value, value.denominator > 1)
    return Binary("/", number(value.numerator), number(value.denominator))


def call(function: str, *arguments: Tree) -> Apply:
    return Apply(function, arguments)


def terms_of(tree: Tree) -> Terms:
    return tree.terms if isinstance(tree, Sum) else ((1, tree),)


def summed(terms: Terms) -> Tree:
    return ZERO if not terms else terms[0][1] if len(terms) == 1 and terms[0][0] > 0 else Sum(terms)


def add(*parts: Tree) -> Tree:
    """One sum, without zeros."""
    return summed(tuple(term for part in parts if part != ZERO for term in terms_of(part)))


def negation(tree: Tree) -> Tree:
    return Sum(((-1, tree),))


def unsigned(tree: Tree) -> tuple[int, Tree]:
    if isinstance(tree, Sum) and len(tree.terms) == 1 and tree.terms[0][0] < 0:
        return tree.terms[0]
    return 1, tree


def signed(sign: int, tree: Tree) -> Tree:
    """With no double minus."""
    inner, bare = unsigned(tree)
    return bare if sign * inner > 0 else negation(bare)


def negative(tree: Tree) -> Tree:
    return ZERO if tree == ZERO else signed(-1, tree)


def factors_of(tree: Tree) -> list[Tree]:
    factors = []
    while isinstance(tree, Binary) and tree.operator == "*":
        factors.append(tree.right)
        tree = tree.left
    return [tree, *reversed(factors)]


def multiplied(factors: Iterable[Tree], operator: str = "*") -> Tree:
    """The factors from left to right; with none, 1."""
    first, *others = list(factors) or [ONE]
    for factor in others:
        first = Binary(operator, first, factor)
    return first


def times(left: Tree, right: Tree, operator: str = "*") -> Tree:
    """Without a factor of 1."""
    return right if left == ONE else left if right == ONE else Binary(operator, left, right)


def transposed(tree: Tree) -> Tree:
    return tree.operand if isinstance(tree, Transpose) else Transpose(tree)


def conjugated(tree: Tree) -> Tree:
    if isinstance(tree, Transpose):
        return transposed(conjugated(tree.operand))
    return tree.arguments[0] if isinstance(tree, Apply) and tree.function == "conj" else call("conj", tree)


def _fields(tree: Tree) -> list[object]:
    names: tuple[str, ...] = tree.__match_args__
    return [getattr(tree, name) for name in names]


def children(tree: Tree) -> list[Tree]:
    """The trees directly inside it, in reading order."""
    found, waiting = [], _fields(tree)
    while waiting:
        item = waiting.pop()
        if isinstance(item, Tree):
            found.append(item)
        elif isinstance(item, tuple):
            waiting += item
    return found[::-1]


def with_children(tree: Tree, change: Callable[[Tree], Tree]) -> Tree:
    """With `change` applied to each of its `children`, in their order."""
    return type(tree)(*_changed(_fields(tree), change), span=tree.span)


def _changed(items: Iterable[object], change: Callable[[Tree], Tree]) -> tuple[object, ...]:
    return tuple(
        [
            change(item) if isinstance(item, Tree) else _changed(item, change) if isinstance(item, tuple) else item
            for item in items
        ]
    )


def subtrees(tree: Tree) -> Iterator[Tree]:
    """The tree and everything in it, in reading order."""
    waiting = [tree]
    while waiting:
        yield (part := waiting.pop())
        if not isinstance(part, Name | Number):
            waiting += reversed(children(part))


def conjugates_in(tree: Tree) -> int:
    return sum(isinstance(part, Apply) and part.function == "conj" for part in subtrees(tree))


def names_in(tree: Tree) -> list[str]:
    return [part.text for part in subtrees(tree) if isinstance(part, Name)]


def rewritten(tree: Tree, change: Callable[[Tree], Tree]) -> Tree:
    """With `change` applied to every subtree, innermost first."""
    return change(with_children(tree, lambda child: rewritten(child, change)))
