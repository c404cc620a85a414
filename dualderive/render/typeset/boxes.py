"""Typeset material of known width, and how to break it into lines."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Literal

from dualderive.immutable import immutable


class Height(IntEnum):
    """What brackets round a box must cover."""

    LETTER = 0
    BRACKET = 1
    STOREYS = 2  # a built-up fraction, or an operator with limits
    ROWS = 3


class Cost(IntEnum):
    """Of breaking a line there. Each bracket round the place adds NESTING."""

    WORD = 0
    CLAUSE = 1
    RELATION = 3
    COMMA = 4
    TERM = 5
    NESTING = 14
    FACTOR = 26
    OPERAND = 44


_COST_OF_EMPTY_LINE = 24
Edge = Literal["", "word", "digit", "operator"]


@immutable
class Box:
    """Source text, or a row of boxes. A leaf with a `cost` is a space where a line may end; `lead` starts the next."""

    text: str = ""
    width: float = 0
    height: Height = Height.LETTER
    parts: Sequence[Box] = ()
    cost: int | None = None
    lead: Box | None = None
    nested: bool = False
    edge: Edge = ""  # what a leaf is to the factors beside it

    def end(self, side: Literal[0, -1]) -> Box:
        return self.parts[side].end(side) if self.parts else self

    @property
    def source(self) -> str:
        return "".join([part.source if part.parts else part.text for part in self.parts]) if self.parts else self.text

    def leaves(self, into: list[Box] | None = None) -> list[Box]:
        found = [] if into is None else into
        for part in self.parts or (self,):
            if part.parts:
                part.leaves(found)
            else:
                found.append(part)
        return found


EMPTY = Box()


def row(*parts: Box, nested: bool = False, height: Height = Height.LETTER) -> Box:
    width = 0.0
    for part in parts:
        width += part.width
        if part.height > height:
            height = part.height
    return Box("", width, height, parts, None, None, nested)


def joined(boxes: Iterable[Box], separator: Box) -> Box:
    items = list(boxes)
    parts = [separator] * (2 * len(items) - 1)
    parts[::2] = items
    return row(*parts)


def packed(boxes: Iterable[Box], separator: Box, room: float) -> list[Box]:
    """Lines that each hold as many whole boxes as fit."""
    lines: list[list[Box]] = []
    used = room
    for box in boxes:
        used += separator.width + box.width
        if not lines or used > room:
            lines.append([])
            used = box.width
        lines[-1].append(box)
    return [joined(line, separator) for line in lines]


def breakable(space: Box, cost: Cost, lead: Box | None = None) -> Box:
    return Box(space.text, space.width, cost=cost, lead=lead)


def columns_width(rows: Sequence[Sequence[Box]]) -> list[float]:
    return [max(cell.width for cell in column) for column in zip(*rows, strict=True)]


def _flatten(box: Box, depth: int, into: list[tuple[Box, int]]) -> None:
    depth += box.nested
    for part in box.parts or (box,):
        if part.parts:
            _flatten(part, depth, into)
        else:
            into.append((part, depth))


def wrap(box: Box, room: float, indent: Box = EMPTY) -> list[Box]:
    """Lines that fit `room` wherever a break allows. One that starts inside brackets is indented twice."""
    if box.width <= room:
        return [box]
    items: list[tuple[Box, int]] = []
    _flatten(box, 0, items)
    lines: list[Box] = []
    start, margin = 0, EMPTY
    while True:
        end = _line_end(items, start, room, margin.width)
        lines.append(row(margin, *(leaf for leaf, _ in items[start:end])))
        if end == len(items):
            return lines
        space, depth = items[end]
        start, margin = end + 1, row(indent, indent if depth else EMPTY, space.lead or EMPTY)


def _line_end(items: Sequence[tuple[Box, int]], start: int, room: float, used: float) -> int:
    best: tuple[float, int] | None = None
    for position in range(start, len(items)):
        leaf, depth = items[position]
        if leaf.cost is not None and position > start:
            badness = leaf.cost + depth * Cost.NESTING + _COST_OF_EMPTY_LINE * (1 - used / max(room, 1)) ** 2
            if best is None or badness <= best[0]:
                best = (badness, position)
        used += leaf.width
        if used > room and best is not None:
            return best[1]
    return len(items)
