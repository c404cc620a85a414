"""Short ways to build syntax trees for another library's model, without its zeros, ones and double signs."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable
from fractions import Fraction

from dualderive.parse.catalogue import function_names
from dualderive.parse.spelling import plain_name
from dualderive.parse.words import RESERVED, WORD
from dualderive.syntax import Apply, Binary, Number, Sum, Transpose, Tree

ZERO = Number(Fraction(0))
ONE = Number(Fraction(1))


class FreshNames:
    """Hands out names that differ from each other and hide no function or word of the format."""

    def __init__(self) -> None:
        self.taken = {*function_names(), *RESERVED, "else", "forall", "inf", "fro", "nuc"}

    def __call__(self, stems: Iterable[str]) -> str:
        candidates = (f"{stem}{suffix}" for suffix in itertools.chain([""], itertools.count(2)) for stem in stems)
        name = next(name for name in candidates if name not in self.taken)
        self.taken.add(name)
        return name


def stems_of(name: str) -> list[str]:
    """A foreign name as the parser would read it, alone in a list, or nothing if it cannot be made a name."""
    cleaned = re.sub(r"[\W_]+", "_", plain_name(name)).strip("_") if not re.fullmatch(WORD, name) else plain_name(name)
    return [cleaned] if re.fullmatch(WORD, cleaned) else []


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
