"""Finds the loops that built a model: terms or constraints that differ only in their places and their constants."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

import numpy

from dualderive.cvxpy_import.declarations import Declarations
from dualderive.syntax import (
    Binary,
    Clause,
    Compare,
    Conditional,
    For,
    Keyword,
    Name,
    Number,
    Range,
    Subscript,
    Sum,
    Tree,
)
from dualderive.trees import ONE, add, call, number, subtrees, times, with_children

_SHORTEST = 4  # fewer turns than this read as well written out
_SHORTEST_WITH_A_TABLE = 12  # the same, where the places follow no formula


def rolled_sum(tree: Tree, names: Declarations) -> Tree:
    if not isinstance(tree, Sum) or len(tree.terms) < _SHORTEST:
        return tree
    parts = []
    for own in rolled([Sum((term,)) for term in tree.terms], names):
        signed = own.body if isinstance(own, For) else own
        assert isinstance(signed, Sum)
        ((sign, term),) = signed.terms
        parts.append(Sum(((sign, call("sum", replace(own, body=term))),)) if isinstance(own, For) else own)
    return add(*parts)


def rolled(trees: Sequence[Tree], names: Declarations) -> list[Tree]:
    """Each set of like trees as one `For`, where the first of them stood."""
    groups: dict[Hashable, list[int]] = {}
    holes = [list[tuple[Tree, bool]]() for _ in trees]
    for position, tree in enumerate(trees):
        pattern = None if isinstance(tree, For) else _pattern(tree, holes[position], names)
        groups.setdefault(pattern or position, []).append(position)
    found = dict(enumerate(trees))
    for first, *others in groups.values():
        if loop := _loop(trees[first], [holes[k] for k in (first, *others)], names):
            found[first] = loop
            for position in others:
                del found[position]
    return list(found.values())


def _pattern(tree: Tree, holes: list[tuple[Tree, bool]], names: Declarations) -> Tree:
    def blank(hole: Tree, is_place: bool) -> Tree:
        holes.append((hole, is_place))
        return Keyword("place" if is_place else str(names.shape_of(hole)))

    return _with_holes(tree, blank, names)


def _with_holes(tree: Tree, fill: Callable[[Tree, bool], Tree], names: Declarations, operand: bool = False) -> Tree:
    """A hole is a number that is a subscript or an operand, or a constant that the model gave no name."""
    if (isinstance(tree, Number) and operand) or (isinstance(tree, Name) and names.is_stackable(tree.text)):
        return fill(tree, False)
    if isinstance(tree, Subscript):
        places = tuple(fill(own, True) if isinstance(own, Number) else own for own in tree.indices)
        return Subscript(_with_holes(tree.base, fill, names), places)
    if isinstance(tree, Binary) and tree.operator.endswith("^"):
        return replace(tree, left=_with_holes(tree.left, fill, names))
    if isinstance(tree, For | Conditional):
        return replace(tree, body=_with_holes(tree.body, fill, names))
    return with_children(tree, lambda part: _with_holes(part, fill, names, isinstance(tree, Sum | Binary | Compare)))


def _loop(first: Tree, turns: Sequence[Sequence[tuple[Tree, bool]]], names: Declarations) -> Tree | None:
    if len(turns) < _SHORTEST:
        return None
    columns = [([hole for hole, _ in column], column[0][1]) for column in zip(*turns, strict=True)]
    varying = [(holes, is_place) for holes, is_place in columns if len(set(holes)) > 1]
    uneven = any(is_place and len(set(numpy.diff(_values(holes)))) > 1 for holes, is_place in varying)
    indexed = any(is_place or isinstance(holes[0], Name) for holes, is_place in varying)
    if not indexed or (uneven and len(turns) < _SHORTEST_WITH_A_TABLE):
        return None
    bound = {name for part in subtrees(first) if isinstance(part, Clause) for name in part.names}
    index, made = names.loop_index(bound), dict[Hashable, Tree]()
    count = names.size(len(turns))
    clause = Clause((index.text,), Range(ONE, count) if isinstance(count, Number) else count)
    remaining = iter(columns)

    def fill(hole: Tree, is_place: bool) -> Tree:
        holes = next(remaining)[0]
        if len(set(holes)) == 1:
            return hole
        if (key := (*holes, is_place)) not in made:
            made[key] = _place(_values(holes), index, names) if is_place else Subscript(names.stack(holes), (index,))
        return made[key]

    return For(_with_holes(first, fill, names), (clause,))


def _values(holes: Sequence[Tree]) -> list[int]:
    return [int(hole.value) for hole in holes if isinstance(hole, Number)]


def _place(values: list[int], index: Name, names: Declarations) -> Tree:
    step, *others = set(numpy.diff(values).tolist())
    if others:
        return Subscript(names.positions(numpy.array(values) - 1, max(values)), (index,))
    moving, start = times(number(abs(step)), index), number(values[0] - step)
    return add(moving, start) if step > 0 else add(start, Sum(((-1, moving),)))
