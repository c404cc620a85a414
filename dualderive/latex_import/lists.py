"""What commas mean: `i = 1, ..., n` is one range, and `x, y >= 0` one statement about two symbols."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from dualderive.errors import InputError, Span
from dualderive.latex_import.dots import counting, general, shifted
from dualderive.latex_import.nodes import DOTS, Big, Group, Letter, Scripted, base_of, letters_in, members, substituted
from dualderive.latex_import.ranges import index_names
from dualderive.syntax import Compare, Number, Range, Tree
from dualderive.trees import ONE

_RISING = ("<=", "<")


def gathered(items: Sequence[Tree], wide: Sequence[bool]) -> list[Tree]:
    """`wide` says of each item whether a wide space stands before it."""
    found, bare, position = list[Tree](), list[Tree](), 0
    while position < len(items):
        item, apart, position = items[position], wide[position], position + 1
        if not isinstance(item, Compare):
            bare.append(item)
            continue
        if values := _listed_values(item, items[position:]):
            item = replace(item, operands=(item.operands[0], counting([item.operands[1], *values], item.span)))
            position += len(values)
        elif item.relations == ("!=",) and list(wide[position : position + 2]) in ([False], [False, True]):
            both = Group("", (item.operands[1], items[position]))  # v ≠ s, t
            if isinstance(items[position], Letter):
                item, position = replace(item, operands=(item.operands[0], both)), position + 1
        first, *others = item.operands
        while bare[1:] and not found and not (base_of(bare[0]) or index_names(bare[0])):  # an objective
            found.append(bare.pop(0))
        if found and bare == [DOTS] and isinstance(found[-1], Compare):  # x₁ >= a₁, …, xₙ >= aₙ
            start, _, run = general([*found, DOTS, item], "for", item.span)
            found[start:] = [run]
        elif found and not apart and (chain := _joined(found[-1], bare, item)):
            found[-1] = chain
        elif bare and apart and _is_repeated(item, items[position : position + 1]):
            found += [*bare, item]
        elif bare and all(base_of(own) or own == DOTS or index_names(own) for own in (*bare, first)):
            found.append(replace(item, operands=(Group("", (*bare, first), span=bare[0].span), *others)))
        else:
            found += [*bare, item]
        bare = []
    return found + bare


def _is_repeated(item: Compare, following: Sequence[Tree]) -> bool:
    """In `t, x ∈ ℝⁿ, y ∈ ℝⁿ` each symbol has its own set, or none."""
    same = (own for own in following if isinstance(own, Compare) and own.relations == item.relations == ("in",))
    return any(own.operands[1] == item.operands[1] for own in same)


def _listed_values(item: Compare, rest: Sequence[Tree]) -> Sequence[Tree]:
    """Those after the first in `i = 1, 2, 3` or `i = 1, ..., n`."""
    if item.relations not in (("==",), ("in",)):
        return ()
    count = next((k for k, own in enumerate(rest) if not isinstance(own, Number)), len(rest))
    for position, own in enumerate(rest[:4]):
        if isinstance(own, Compare | Scripted):
            break
        if own == DOTS:
            is_last = position + 1 == len(rest) or not isinstance(rest[position + 1], Compare)
            return rest[: position + 2] if is_last else ()
    return rest[:count] if isinstance(item.operands[1], Number) else ()


def _joined(before: Tree, bare: Sequence[Tree], after: Compare) -> Compare | None:
    """`0 <= x, y <= 1` as one chain. With only two symbols it may also be two statements, and its brackets are `?`."""
    if not isinstance(before, Compare) or len(before.relations) + len(after.relations) != 2:
        return None
    (low, first), (last, high) = before.operands, after.operands
    middle = (first, *bare, last)
    if before.relations[0] not in _RISING or after.relations[0] not in _RISING or letters_in(low):
        return None
    if not all(base_of(own) or own == DOTS for own in middle):
        return None
    listed = Group("" if bare or base_of(first) == base_of(last) else "?", middle, span=before.span)
    return Compare((low, listed, high), before.relations + after.relations, span=before.span)


def with_limit(below: Sequence[Tree], above: Tree | None, span: Span) -> list[Tree]:
    """The limits of a sum, with the upper one as the end of a range."""
    if above is None:
        return list(below)
    above = above.operands[-1] if isinstance(above, Compare) and above.relations == ("==",) else above
    below = sorted(below, key=lambda own: getattr(own, "relations", ()) in (("!=",), ("<",), (">",)))
    *listed, first = [own for own in below if isinstance(own, Letter)] or below[:1] or [ONE]
    rest = [own for own in below if own is not first and own not in listed]
    if isinstance(first, Compare) and first.relations == ("==",) and not isinstance(first.operands[1], Range):
        starts = [own for own in below if isinstance(own, Compare) and own.relations == ("==",)]
        starts = [own for own in starts if own is first or isinstance(own.operands[1], Number)]
        return [
            replace(own, operands=(own.operands[0], Range(own.operands[1], above, span=span)))
            if isinstance(own, Compare) and own in starts
            else own
            for own in below
        ]
    if isinstance(first, Compare) and first.relations in (("!=",), ("<",), (">",)):
        both = first.relations == ("<",) and isinstance(first.operands[1], Letter)
        index = Group("", first.operands) if both else first.operands[0]
        return [Compare((index, Range(ONE, above, span=span)), ("==",), span=span), *below]
    if isinstance(first, Letter):
        return [Compare((Group("", (*listed, first)), Range(ONE, above, span=span)), ("==",), span=span), *rest]
    if isinstance(first, Number) and not rest:
        return [Range(first, above, span=span)]
    raise InputError("cannot tell which index these limits are for", span, r"write them as in `\sum_{i=1}^n`")


def neighbours(operands: Sequence[Tree], relation: str, span: Span) -> Group:
    """The statements that `0 <= x₁ <= ... <= xₙ` makes."""
    start, end, run = general(operands, "for", span)
    (limit,) = run.limits
    assert isinstance(limit, Compare)
    index, over = limit.operands
    assert isinstance(over, Range)
    link = Compare((run.body, substituted(run.body, {index: shifted(index, 1)})), (relation,), span=span)
    shorter = replace(limit, operands=(index, Range(over.first, shifted(over.last, -1))))
    ends = (operands[: start + 1], operands[end - 1 :])
    outer = [Compare(tuple(own), (relation,) * (len(own) - 1), span=span) for own in ends if len(own) > 1]
    return Group("and", (Big("for", (shorter,), link, span=span), *outer), span=span)


def each(statement: Tree, strictly: bool) -> list[Tree]:
    """One statement for each symbol of its list. `strictly`, a list that may be two statements is left as it is."""
    if isinstance(statement, Group) and statement.brackets == "and":
        return list(statement.items)
    sides = list(statement.operands) if isinstance(statement, Compare) else [statement]
    position = next((k for k, side in enumerate(sides[:2]) if len(members(side)) > 1), None)
    if position is None or (strictly and getattr(sides[position], "brackets", "") == "?"):
        return [statement]

    def about(item: Tree) -> Tree:
        if isinstance(item, Big) and item.operator == "for":
            return replace(item, body=about(item.body))
        changed = (*sides[:position], item, *sides[position + 1 :])
        return replace(statement, operands=changed) if isinstance(statement, Compare) else item

    items = list(members(sides[position]))
    while DOTS in items:
        start, end, run = general(items, "for", statement.span)
        items[start:end] = [run]
    return list(map(about, items))
