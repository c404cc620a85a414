"""Formulas of several rows: vectors, matrices, and a value by cases."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from dualderive.render.precedence import Level
from dualderive.render.typeset import ranges
from dualderive.render.typeset.boxes import EMPTY, Box, Cost, Height, joined, row, wrap
from dualderive.render.typeset.notation import Notation, Style
from dualderive.render.typeset.pieces import Piece
from dualderive.render.typeset.setter import Setter
from dualderive.syntax import Bracket, Conditional, For, Tree

# A formula of more rows than this could not be kept on one page.
_MOST_ROWS = 24
_LONGEST_COLUMN = 4
_SHORT_VALUE = 0.2  # of the room, for long conditions to be broken beside it


def bracket(printer: Setter, tree: Bracket, flat: bool = False) -> Piece:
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


def _by_entry(printer: Setter, family: For) -> Piece:
    match family:
        case For(Bracket([For(entry, columns, None)]), rows, None):
            both = ranges.statements(printer.script, For(entry, rows + columns))
            below = joined(both, row(printer.notation.sign(";"), printer.notation.space("thin")))
            return printer.with_scripts(_enclosed(printer, entry, "[]"), below)
    (lines, above), *others = ranges.limits(printer, family)
    if others:
        lines, above = ranges.statements(printer.script, family), None
    return printer.with_scripts(_enclosed(printer, family.body, "()"), joined(lines, printer.notation.sign(",")), above)


def _enclosed(printer: Setter, entry: Tree, pair: str) -> Piece:
    """These brackets serve a condition too."""
    if isinstance(entry, Conditional):
        return printer.bracketed(printer.conditional(entry), pair)
    return printer.bracketed(printer.box(entry), pair)


def cases(printer: Setter, arguments: Sequence[Tree], stop: Box = EMPTY) -> Piece:
    value, otherwise, *conditions = arguments
    notation = printer.notation
    word, quad, comma = notation.space("word"), notation.space("quad"), notation.sign(",")
    if_, fallback = row(notation.words("if"), word), row(notation.words("otherwise"), stop)
    room = printer.room - 3 * quad.width
    if printer.style is Style.DISPLAY:
        narrow = replace(printer, room=room - 3 * quad.width)
        first, last = narrow.box(value), narrow.box(otherwise)
        tests = [row(narrow.box(condition), comma) for condition in conditions]
        beside = room - max(first.width, last.width)
        short = first.width <= room * _SHORT_VALUE and all(test.height < Height.ROWS for test in tests)
        if short or if_.width + max(test.width for test in tests) <= beside:
            lines = _tests(notation, tests, beside, if_)
            rows = [[first, lines[0]], *([EMPTY, line] for line in lines[1:]), [last, fallback]]
        else:
            beneath = (row(quad, quad, line) for line in _tests(notation, tests, room - 2 * quad.width, if_))
            rows = [[line] for line in (*wrap(first, room, quad), *beneath, row(last, quad, fallback))]
        if len(rows) <= _MOST_ROWS:
            return Piece(notation.cases(rows), Level.POWER)
    listed = joined(map(printer.box, conditions), notation.comma("word", Cost.CLAUSE))
    rest = row(comma, printer.connective("and"), printer.box(otherwise), word, fallback)
    return Piece(row(printer.box(value), printer.connective("if"), listed, rest), Level.FOR)


def _tests(notation: Notation, tests: Sequence[Box], room: float, if_: Box) -> list[Box]:
    """One condition to a line."""
    lines = [line for test in tests for line in wrap(test, room - if_.width, notation.space("quad"))]
    return [row(notation.space("if") if position else if_, line) for position, line in enumerate(lines)]
