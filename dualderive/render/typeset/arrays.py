"""Formulas of several rows: vectors, matrices, and a value by cases."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from dualderive.render.precedence import Level
from dualderive.render.typeset import ranges
from dualderive.render.typeset.boxes import EMPTY, Box, Cost, joined, row, wrap
from dualderive.render.typeset.notation import Style
from dualderive.render.typeset.pieces import Piece
from dualderive.syntax import Bracket, For, Tree

if TYPE_CHECKING:
    from dualderive.render.typeset.printer import Printer

# A formula of more rows than this could not be kept on one page.
_MOST_ROWS = 24
_LONGEST_COLUMN = 4


def bracket(printer: Printer, tree: Bracket, flat: bool = False) -> Piece:
    """A matrix that cannot be drawn is listed row by row, with semicolons; such a vector is a tuple."""
    first = tree.items[0]
    if isinstance(first, For):
        return _by_entry(printer, first)
    rows = [item.items for item in tree.items if isinstance(item, Bracket) and not isinstance(item.items[0], For)]
    is_matrix = len(rows) == len(tree.items)
    if not is_matrix:
        rows = [(item,) for item in tree.items]
    drawable = len(rows) <= (_MOST_ROWS if is_matrix else _LONGEST_COLUMN) and len(set(map(len, rows))) == 1
    if drawable and not flat and printer.style is Style.DISPLAY:
        matrix = printer.notation.matrix([[printer.inline.box(cell) for cell in cells] for cells in rows])
        if printer.fits(matrix):
            return Piece(matrix)
    if not is_matrix:
        return printer.bracketed(printer.listed(tree.items))
    notation = printer.notation
    semicolon = row(notation.sign(";"), notation.gap("word", Cost.CLAUSE))
    return printer.bracketed(joined(map(printer.inline.listed, rows), semicolon), "[]")


def _by_entry(printer: Printer, family: For) -> Piece:
    body = family.body
    if isinstance(body, Bracket) and isinstance(columns := body.items[0], For):
        conditions = ranges.conjuncts(family.condition), ranges.conjuncts(columns.condition)
        parts = (*ranges.statements(printer.script, family), *ranges.statements(printer.script, columns))
        below = joined(parts, printer.notation.sign(";"))
        if not any(conditions):
            return printer.with_scripts(printer.bracketed(printer.box(columns.body), "[]"), below)
    (lines, above), *others = ranges.limits(printer, family)
    if others:
        lines, above = ranges.statements(printer.script, family), None
    return printer.with_scripts(printer.bracketed(printer.box(body)), joined(lines, printer.notation.sign(",")), above)


def cases(printer: Printer, arguments: Sequence[Tree], stop: Box = EMPTY) -> Piece:
    value, otherwise, *conditions = arguments
    notation = printer.notation
    word, quad, comma = notation.space("word"), notation.space("quad"), notation.sign(",")
    if_, fallback = row(notation.words("if"), word), row(notation.words("otherwise"), stop)
    room = printer.room - 3 * quad.width
    if printer.style is Style.DISPLAY:
        narrow = replace(printer, room=room - 3 * quad.width)
        first, last = narrow.box(value), narrow.box(otherwise)
        tests = [row(narrow.box(condition), comma) for condition in conditions]
        rows = _side_by_side(first, tests, room, if_, quad)
        if rows is None:
            lines = [
                *wrap(first, room, quad),
                *(row(quad, quad, line) for line in _tests(tests, room - 2 * quad.width, if_, quad)),
            ]
            rows = [[line] for line in (*lines, row(last, quad, fallback))]
        else:
            rows.append([last, fallback])
        if len(rows) <= _MOST_ROWS:
            return Piece(notation.cases(rows), Level.POWER)
    listed = joined(map(printer.box, conditions), notation.comma("word", Cost.CLAUSE))
    rest = row(comma, printer.connective("and"), printer.box(otherwise), word, fallback)
    return Piece(row(printer.box(value), printer.connective("if"), listed, rest), Level.FOR)


def _tests(tests: Sequence[Box], room: float, if_: Box, quad: Box) -> list[Box]:
    """One condition to a line."""
    lines = [line for test in tests for line in wrap(test, room - if_.width, quad)]
    return [row(quad if position else if_, line) for position, line in enumerate(lines)]


def _side_by_side(value: Box, tests: Sequence[Box], room: float, if_: Box, quad: Box) -> list[list[Box]] | None:
    widest = max(test.width for test in tests) + if_.width
    left = wrap(value, max(room - widest, room / 2), quad)
    spare = room - max(line.width for line in left)
    if widest > spare or (len(left) > 2 and len(left) > len(tests)):
        return None
    right = _tests(tests, spare, if_, quad)
    rows = max(len(left), len(right))
    return [
        [*pair] for pair in zip(left + [EMPTY] * (rows - len(left)), [EMPTY] * (rows - len(right)) + right, strict=True)
    ]
