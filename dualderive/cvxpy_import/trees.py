"""Short ways to build syntax trees, without the zeros, ones and double signs that CVXPY's own trees hold."""

from __future__ import annotations

from fractions import Fraction

from dualderive.syntax import Apply, Binary, Number, Sum, Transpose, Tree

ZERO = Number(Fraction(0))
ONE = Number(Fraction(1))


def number(value: int | Fraction, decimal: bool = False) -> Tree:
    size = Number(abs(Fraction(value)), decimal)
    return negative(size) if value < 0 else size


def call(function: str, *arguments: Tree) -> Tree:
    return Apply(function, arguments)


def _terms(tree: Tree) -> tuple[tuple[int, Tree], ...]:
    return tree.terms if isinstance(tree, Sum) else () if tree == ZERO else ((1, tree),)


def add(*parts: Tree) -> Tree:
    terms = tuple(term for part in parts for term in _terms(part))
    if not terms:
        return ZERO
    return terms[0][1] if len(terms) == 1 and terms[0][0] > 0 else Sum(terms)


def negative(tree: Tree) -> Tree:
    terms = _terms(tree)
    if len(terms) > 1:
        return Sum(((-1, tree),))
    return add(*(Sum(((-sign, term),)) for sign, term in terms))


def times(left: Tree, right: Tree, operator: str = "*") -> Tree:
    return right if left == ONE else left if right == ONE else Binary(operator, left, right)


def transposed(tree: Tree) -> Tree:
    return tree.operand if isinstance(tree, Transpose) else Transpose(tree)
