"""A formula as it is printed, before it is known which letters are indices, labels or functions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import field

from dualderive.immutable import immutable
from dualderive.latex_import.tokens import Token
from dualderive.syntax import Compare, Keyword, Tree
from dualderive.trees import rewritten, subtrees

DOTS = Keyword("...")
ONES = Keyword("ones")
INFINITY = Keyword("inf")
TRANSPOSED = Keyword("T")
PRIME = Keyword("prime")


@immutable
class Letter(Tree):
    """A letter with its accent, a name of several letters, or the digits of a subscript."""

    text: str
    font: str = field(default="", compare=False)
    typed: str = field(default="", compare=False)


@immutable
class Scripted(Tree):
    base: Tree
    lower: tuple[Tree, ...]  # the parts between its commas
    upper: tuple[Tree, ...]  # one for each superscript or prime


@immutable
class Group(Tree):
    """Items in brackets, such as `(]`. The `x, y` of `x, y >= 0` has none."""

    brackets: str
    items: tuple[Tree, ...]


@immutable
class Product(Tree):
    factors: tuple[Tree, ...]
    operators: tuple[str, ...]  # between them; a space if there is none


@immutable
class Big(Tree):
    """A sum, product, maximum, minimum, vector or matrix over what its limits say; or `for`, to repeat a statement."""

    operator: str
    limits: tuple[Tree, ...]
    body: Tree


@immutable
class SetOf(Tree):
    """`{member : conditions}`. The conditions are read as a problem's are, once the set is used."""

    member: Tree
    conditions: tuple[Token, ...]


def letters_in(tree: Tree) -> list[str]:
    return [part.text for part in subtrees(tree) if isinstance(part, Letter)]


def base_of(tree: Tree) -> Letter | None:
    """The letter, if the tree is one with or without scripts."""
    base = tree.base if isinstance(tree, Scripted) else tree
    return base if isinstance(base, Letter) else None


def members(tree: Tree) -> tuple[Tree, ...]:
    """The items of a list without brackets, or else the tree itself."""
    return tree.items if isinstance(tree, Group) and tree.brackets in ("", "?") else (tree,)


def ungrouped(tree: Tree) -> Tree:
    """Without the brackets round one item."""
    return tree.items[0] if isinstance(tree, Group) and len(tree.items) == 1 else tree


def subjects(statement: Tree) -> list[Tree]:
    """The symbols that it is about: those of `x, y >= 0`, of `0 < a < 1`, or of a bare list."""
    if isinstance(statement, Big) and statement.operator == "for":
        return subjects(statement.body)
    sides = statement.operands if isinstance(statement, Compare) else (statement,)
    for side in sides[1:2] if len(sides) > 2 and sides[0] != getattr(sides[1], "base", None) else sides:
        if all(base_of(item) or item == DOTS for item in members(side)):
            return [item for item in members(side) if item != DOTS]
        if letters_in(side):
            break
    return []


def in_scripts(tree: Tree) -> Iterator[str]:
    """The letters that stand in a subscript, or in the superscript of a letter."""
    for part in subtrees(tree):
        if isinstance(part, Scripted):
            for script in part.lower + (part.upper if isinstance(part.base, Letter) else ()):
                yield from letters_in(script)


def substituted(tree: Tree, values: Mapping[Tree, Tree]) -> Tree:
    return rewritten(tree, lambda part: values.get(part, part) if isinstance(part, Letter | Scripted) else part)
