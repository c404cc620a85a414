"""Writes a row or a column that has a letter of its own as that part of its matrix."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from dualderive.latex_import.names import symbols_in
from dualderive.latex_import.nodes import Letter, Product, Scripted, base_of
from dualderive.latex_import.prose import Element, Statement
from dualderive.latex_import.tokens import Token
from dualderive.syntax import Tree
from dualderive.trees import AXIS, rewritten

_FARTHEST = 12  # words and formulas


class Lines:
    """Of `bⱼ is the j-th row of B`, where the formulas have B too."""

    def __init__(self, spoken: Sequence[Sequence[Element]], formulas: Sequence[Tree]) -> None:
        said = [own for sentence in spoken for own in _said(sentence)]
        used = {base_of(own) for tree in formulas for own in symbols_in(tree)} if said else set()
        self.parts = {line: (matrix, is_row) for line, matrix, is_row in said if matrix in used and matrix != line}

    def statement(self, statement: Statement) -> Statement:
        tree = self.formula(statement.tree)
        is_changed = tree != statement.tree
        return replace(statement, tree=tree, words=statement.words - {"row", "column"}) if is_changed else statement

    def formula(self, tree: Tree) -> Tree:
        return rewritten(tree, self.step) if self.parts else tree

    def step(self, tree: Tree) -> Tree:
        if not _has_one_index(tree) or not isinstance(tree, Scripted) or tree.base not in self.parts:
            return tree
        matrix, is_row = self.parts[tree.base]
        lower = (*tree.lower, AXIS) if is_row else (AXIS, *tree.lower)
        return replace(tree, base=replace(matrix, span=tree.base.span), lower=lower)


def _has_one_index(tree: Tree) -> bool:
    lower = tree.lower if isinstance(tree, Scripted) and base_of(tree) else ()
    return len(lower) == 1 and not isinstance(lower[0], Product) and not getattr(lower[0], "font", "")


def _said(sentence: Sequence[Element]) -> Iterator[tuple[Tree, Tree, bool]]:
    """Each letter with its matrix, and whether it is a row."""
    for position, own in enumerate(sentence):
        if not (isinstance(own, Statement) and own.standing not in ("aside", "far", "later")):
            continue
        if len(own.words & {"row", "column"}) != 1 or not (own.subjects and _has_one_index(own.subjects[0])):
            continue
        before = ""
        for later in sentence[position + 1 : position + _FARTHEST]:
            if isinstance(later, Token) and later.text in (",", "and", "where", "("):
                break
            if isinstance(later, Token):
                before = "of" if later.text == "of" else before
            elif before and later.subjects and isinstance(matrix := later.subjects[0], Letter):
                yield base_of(own.subjects[0]) or matrix, matrix, "row" in own.words
                break
