"""The ways in which a table can give a subset or a `member` parameter."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from dualderive.errors import InputError
from dualderive.expr import Symbol
from dualderive.numeric.tables.cells import Row, Table, is_number, label
from dualderive.numeric.tables.headings import HEADS, TAILS, is_named, is_units, names_an_index, owner
from dualderive.numeric.tables.keyed import Key, Keyed
from dualderive.numeric.tables.layouts import Layout, counts_up, whole_numbers
from dualderive.numeric.tables.readings import after_row_numbers, by_columns, label_columns, of_parameter


def layouts_of_labels(table: Table, symbol: Symbol, width: int) -> list[Layout]:
    """Of a table whose first columns hold members, which may be words as its header's are."""
    is_heading = functools.partial(_is_heading, symbol=symbol)
    rows = list(table.rows)
    while rows[1:] and (_is_title(rows[0], rows[1], width)):
        del rows[0]
    while rows[1:] and (_is_note(rows[-1], rows[-2])):
        rows.pop()
    if not rows:
        raise InputError(f"{table.origin} is empty")
    top, *others = rows
    over_numbers = any(
        a and not is_number(a) and is_number(b) for row in others[:2] for a, b in zip(top.cells, row.cells, strict=True)
    )
    recurs = not (set(top.cells) - {""}).isdisjoint(cell for row in others for cell in row.cells)
    is_numbering = counts_up(top.cells, 0) and others and not is_number(others[0].cells[0])
    if (
        table.headed
        or not top.cells[0]
        or over_numbers
        or is_numbering
        or (any(map(is_heading, top.cells)) and not recurs)
    ):
        if others[1:] and all(map(is_heading, others[0].cells[:width])) and not any(map(is_heading, top.cells)):
            top, *others = others  # the first row groups the columns
        return [Layout(table, [top], others[bool(others[1:]) and not table.headed and is_units(others[0]) :])]
    if recurs or not others or any(map(is_number, top.cells)):
        return [Layout(table, [], rows)]
    return [
        Layout(table, [], rows, f"line {top.line} is data"),
        Layout(table, [top], others, f"line {top.line} is a header"),
    ]


def _is_heading(cell: str, symbol: Symbol) -> bool:
    return cell.lower() in (*TAILS, *HEADS) or names_an_index(cell, symbol) or is_named(cell, symbol.name)


def _is_title(row: Row, after: Row, width: int) -> bool:
    """Words above an empty line, or one phrase where a member needs more."""
    return not any(map(is_number, row.cells)) and (row.line < after.line - 1 or (width > 1 and not any(row.cells[1:])))


def _is_note(row: Row, before: Row) -> bool:
    if any(map(is_number, row.cells)):
        return False
    is_unlike = any(map(is_number, before.cells)) or (any(before.cells[1:]) and not any(row.cells[1:]))
    return (is_unlike and row.line > before.line + 1) or (":" in row.cells[0] and ":" not in before.cells[0])


def _doubted(found: Keyed, layout: Layout, symbol: Symbol) -> Keyed:
    advice = f"head the first column {symbol.name}" if layout.above else f"add a header, with {symbol.name} in it"
    return replace(found, reading=layout.doubt, advice=advice)


def of_member(table: Table, symbol: Symbol) -> list[Keyed]:
    return of_parameter(table, symbol) if _holds_indices(table, symbol) else list(_of_members(table, symbol))


def _holds_indices(table: Table, symbol: Symbol) -> bool:
    """Whether a `member` parameter's values are numbers."""
    layout = layouts_of_labels(table, symbol, 1)[-1]
    named = (
        [k for k in range(len(table.rows[0].cells)) if is_named(layout.heading(k), symbol.name)] if layout.body else []
    )
    values = (row.cells[named[0]] if named else next(filter(None, reversed(row.cells))) for row in layout.body)
    return all(map(is_number, values))


def _of_members(table: Table, symbol: Symbol) -> Iterator[Keyed]:
    """A `member` parameter's values as words."""
    rank = len(symbol.domain.indices)
    for layout in layouts_of_labels(table, symbol, 1):
        if not layout.body:
            continue
        columns = after_row_numbers(layout, rank + 1)
        named = next((k for k in columns if is_named(layout.heading(k), symbol.name)), columns[-1])
        if (
            len(columns) > rank > 0
            and named not in columns[:rank]
            and (rank == 1 or columns[0] in layout.words)
            and (layout.body[1:] or layout.words)
        ):
            yield _doubted(by_columns(layout, symbol, columns[:rank], named), layout, symbol)
            continue
        kept = [named] if rank == 1 and layout.body[1:] else columns
        cells = [[label(row.cells[k]) for k in kept if row.cells[k]] for row in layout.body]
        yield _doubted(Keyed((), cells.copy, table.origin, (len(cells), len(kept))), layout, symbol)


def of_subset(table: Table, symbol: Symbol, parameters: Sequence[Symbol]) -> list[Keyed]:
    """A row for each member. For a family, a row for each subset, or its labels before each member."""
    found, width, depth = [], symbol.domain.rank, len(symbol.domain.outer.indices)
    for layout in layouts_of_labels(table, symbol, width + depth):
        if not layout.body:
            found.append(Keyed((), list, table.origin))
            continue
        taken = [k for k in layout.numeric if owner(layout.heading(k), parameters)]
        columns = label_columns(
            layout, symbol, width + depth, taken if layout.width - len(taken) >= width + depth else ()
        )
        is_keyed = depth and (columns[0] in layout.words or names_an_index(layout.heading(columns[0]), symbol))
        keys, columns = (columns[:depth], columns[depth:]) if is_keyed else ([], columns)
        numbers = [k for k in columns if k in layout.numeric and whole_numbers(list(filter(None, layout.column(k))))]
        if columns[1:] == numbers and len(numbers) >= width and not _is_heading(layout.heading(columns[0]), symbol):
            columns = numbers  # after the rows' names
        if width == 1 and (
            depth or (not layout.body[1:] and (columns == numbers or not layout.above))
        ):  # a row lists them
            columns = columns[:1] if keys and len(set(layout.column(keys[0]))) < len(layout.body) else columns
            rows = [[label(row.cells[k]) for k in columns if row.cells[k]] for row in layout.body]
        else:
            rows = [[label(row.cells[k]) for k in columns[:width]] for row in layout.body]
        for row, cells in zip(layout.body, rows, strict=True):
            if not all(cells) or (width > 1 and len(cells) < width):
                raise table.error(row, "", f"this row lacks a cell: a member of {symbol.name} has {width}")
        own = _grouped(layout, keys, rows, width) if keys else Keyed((), rows.copy, table.origin)
        found.append(_doubted(own, layout, symbol))
    return found


def _grouped(layout: Layout, keys: Sequence[int], rows: list[list[str]], width: int) -> Keyed:
    subsets: dict[tuple[str, ...], list[Any]] = {}
    for place, row in zip(zip(*map(layout.column, keys), strict=True), rows, strict=True):
        subsets.setdefault(place, []).extend([row] if width > 1 else row)
    found = tuple(Key.met(column) for column in zip(*subsets, strict=True))
    return Keyed(found, lambda: list(subsets.values()), layout.table.origin)
