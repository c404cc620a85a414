"""Fills in the templates in which the table gives a function's formula."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace

from dualderive.functions.function import Slot
from dualderive.parse import parse_tree
from dualderive.parse.catalogue import ORDERS, callable_named
from dualderive.syntax import Apply, Bracket, For, Keyword, Name, Tree
from dualderive.trees import children, rewritten, with_children

_PLACES = [f"argument{position}" for position in range(4)]


@functools.cache
def _parsed(template: str) -> Tree:
    def bare(tree: Tree) -> Tree:
        return Keyword(tree.text) if isinstance(tree, Name) and tree.text in ORDERS else replace(tree, span=None)

    return rewritten(parse_tree(template.format(*_PLACES)), bare)


def filled(template: str, arguments: Sequence[Tree], slots: Sequence[Slot]) -> Tree:
    """What works entry by entry goes inside a list: sum(exp({0})) of `u for i in n` is sum(exp(u) for i in n)."""
    values = {
        Name(place): _bracketed(argument) if slot != "list" else argument
        for place, argument, slot in zip(_PLACES, arguments, slots, strict=False)
    }

    def change(tree: Tree) -> Tree:
        if isinstance(tree, Name):
            return values[tree]
        listed = next((child for child in children(tree) if isinstance(child, For)), None)
        function = callable_named(tree.function, len(tree.arguments)) if isinstance(tree, Apply) else None
        if listed is None or (function and function.slots[0] != "entry"):
            return with_children(tree, _bracketed) if len(children(tree)) > 1 else tree
        return replace(listed, body=with_children(tree, lambda child: listed.body if child is listed else child))

    return rewritten(_parsed(template), change)


def _bracketed(tree: Tree) -> Tree:
    return Bracket((tree,)) if isinstance(tree, For) else tree
