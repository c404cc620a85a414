"""Other spellings for the functions that a problem's own names hide."""

from __future__ import annotations

from collections.abc import Set

from dualderive.syntax import Tree


def without_hidden_functions(tree: Tree, names: Set[str]) -> Tree:
    return tree
