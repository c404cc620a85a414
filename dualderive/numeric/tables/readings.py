"""The ways in which a table can give what a declaration asks for."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dualderive.errors import InputError
from dualderive.expr import Symbol
from dualderive.expr.labels import Extent, extents
from dualderive.expr.ranges import Members, loops
from dualderive.numeric.tables.cells import Row, Table, as_one_column, is_number, label
from dualderive.numeric.tables.keyed import Key, Keyed, grid
from dualderive.numeric.tables.layouts import Layout, are_years, counts_up, layouts, whole_numbers, without_notes
from dualderive.parse.spelling import plain_name

# Headings that say that a column holds labels, whatever the problem calls its sizes.
_OF_LABELS = re.compile(r"name|label|id|index|no\.?|year|month|week|day|hour|period|.+[_ ]id|.+\\.+", re.IGNORECASE)
_TAILS = ("from", "source", "tail", "origin", "start", "src")
_HEADS = ("to", "target", "head", "destination", "end", "dst")
_MOST_TITLES = 20  # rows above a header


def names_size(heading: str, extent: Extent) -> bool:
    """As `bus` does `buses`, and `City` does `cities`."""
    word, name = heading.lower(), extent.size.name.lower() if extent.size else ""
    return bool(word) and (name in (f"{word}s", f"{word}es", f"{word[:-1]}ies") or (word == name and len(word) > 1))


def is_named(heading: str, name: str) -> bool:
    """`Max flow (MW)` is `max_flow`. A single letter keeps its case."""
    word = plain_name(re.sub(r"\s*[(\[].*[)\]]$", "", heading)).replace(" ", "_")
    return word == name or (len(name) > 1 and word.lower() == name.lower())


def _names_an_index(heading: str, symbol: Symbol) -> bool:
    return bool(
        any(names_size(heading, own) for own in extents(symbol.domain).values())
        or _OF_LABELS.fullmatch(heading)
        or heading in (index.hint for index in symbol.domain.outer.indices)
    )


def _key(layout: Layout, k: int, alone: bool) -> Key:
    """A label that several rows share may stand only in the first of them, as in merged cells."""
    texts = layout.column(k)
    for position, text in enumerate(texts):
        if not text and (alone or not position):
            raise layout.table.error(layout.body[position], "", "this row has no label", "delete it if it is a total")
        texts[position] = text or texts[position - 1]
    if alone:
        return Key.listing(texts, len(texts), layout.heading(k) or (None if layout.above else ""))
    return Key.met(texts, layout.heading(k))


def by_columns(layout: Layout, symbol: Symbol, keys: Sequence[int], column: int, **more: Any) -> Keyed:
    """A column of labels for each index, and one of values."""
    table, body = layout.table, layout.body

    def load() -> Any:
        return layout.column(column) if symbol.member_of is not None else table.numbers(body, [column])[:, 0]

    found = tuple(_key(layout, k, alone=len(keys) == 1) for k in keys)
    return Keyed(found, load, table.origin, () if keys else (len(body),), **more)


def after_row_numbers(layout: Layout, needed: int) -> list[int]:
    """The columns, without the unnamed one in which pandas and R number the rows, if enough are left."""
    columns = sorted([*layout.words, *layout.numeric])
    numbered = layout.above and not layout.heading(0) and whole_numbers(layout.column(0)) is not None
    return columns[1:] if numbered and len(columns) > needed and (0 in layout.words or layout.table.headed) else columns


def of_parameter(table: Table, symbol: Symbol) -> list[Keyed]:
    if symbol.member_of is not None and not _holds_indices(table, symbol):
        return list(_of_members(table, symbol))
    is_list = all(own.whole for own in extents(symbol.domain).values()) and len(symbol.domain.indices) < 2
    column = as_one_column(table) if is_list and symbol.member_of is None else None
    return _of_numbers(table, symbol) if column is None else _with_decimal_commas(table, column, symbol)


def _with_decimal_commas(table: Table, column: Table, symbol: Symbol) -> list[Keyed]:
    """Lines such as `12,5` are numbers, or a label and a number each."""
    body = [row for row in table.rows if is_number(row.cells[0])]
    firsts, has_header = [row.cells[0] for row in body], any(row.line == body[0].line - 1 for row in table.rows)
    is_numbering = bool(body[1:]) and (counts_up(firsts, 0, 1) or are_years(firsts))
    if (is_numbering and not has_header) or (symbol.domain.indices and not body[1:]):
        return _of_numbers(table, symbol)
    decimals = _of_numbers(column, symbol)
    could_be_labels = len(set(firsts)) == len(body) > 1 and all(row.cells[1] for row in body)
    if not could_be_labels or (has_header and not is_numbering):
        return decimals
    return [
        *(replace(own, reading="its commas are decimal marks", advice="write decimal points") for own in decimals),
        *(
            replace(own, reading="its first numbers name the rows", advice="give it a heading for each column")
            for own in _of_numbers(table, symbol)
        ),
    ]


def _of_numbers(table: Table, symbol: Symbol) -> list[Keyed]:
    found = []
    for layout in layouts(table, lambda heading: _names_an_index(heading, symbol) or heading == symbol.name):
        rank = len(symbol.domain.indices)
        for own in _of_vector(layout, symbol) if rank < 2 else _of_array(layout, symbol):
            if layout.doubt:
                first = layout.body[0] if "data" in layout.doubt else layout.above[-1]
                number = next(filter(is_number, first.cells))
                advice = f"write {number}.0 for {number}" if "data" in layout.doubt else "delete that line"
                own = replace(own, reading=layout.doubt, advice=advice)
            found.append(own)
    return found


def _named_column(layout: Layout, symbol: Symbol) -> int | None:
    named = (k for k in layout.numeric if any(is_named(row.cells[k], symbol.name) for row in layout.above))
    return next(named, None)


def _by_position(layout: Layout, columns: Sequence[int]) -> Keyed:
    for row in layout.body[-1:] if layout.words else ():
        Keyed((Key.met([row.cells[layout.words[0]]]),), list, layout.table.origin).refuse_totals(())
    shape = (len(layout.body), len(columns))
    return Keyed((), lambda: layout.table.numbers(layout.body, columns), layout.table.origin, shape)


def _side(layout: Layout) -> int | None:
    """The column of words that names the rows: the first without repeats, and a numbering only as the last resort."""
    distinct = [k for k in layout.words if len(set(layout.column(k))) == len(layout.body) and all(layout.column(k))]
    ranked = sorted(distinct, key=lambda k: whole_numbers(layout.column(k)) is not None)
    return next(iter(ranked or [k for k in layout.words if k < layout.numeric[0]][:1]), None)


def _of_vector(layout: Layout, symbol: Symbol) -> Iterator[Keyed]:
    table, body, numeric, named = layout.table, layout.body, layout.numeric, _named_column(layout, symbol)
    if not numeric:
        raise InputError(f"{table.origin} holds no numbers")
    if not symbol.domain.indices:
        rows = [row for row in body if is_named(row.cells[0], symbol.name)]
        yield _by_position(replace(layout, body=rows or body), numeric if named is None else [named])
        return
    side, first = _side(layout), layout.heading(numeric[0])
    if len(body) == 1 and numeric[1:] and not (named and (side is not None or _names_an_index(first, symbol))):
        key = Key.listing(layout.header(numeric), len(numeric), layout.heading(0) if layout.words else None)
        yield Keyed((key,), lambda: table.numbers(body, numeric)[0], table.origin)
        return
    if numeric[1:] and numeric[0] != named and (side is None or whole_numbers(layout.column(side))):
        ids = whole_numbers(layout.column(numeric[0]))
        if ids and len(set(ids)) == len(ids) and (len(numeric) == 2 or (named and _names_an_index(first, symbol))):
            side, numeric = numeric[0], numeric[1:]
    if named is None and numeric[1:]:
        yield _by_position(layout, numeric)
    else:
        yield by_columns(layout, symbol, [] if side is None else [side], numeric[0] if named is None else named)


def _of_array(layout: Layout, symbol: Symbol) -> Iterator[Keyed]:
    if not layout.numeric:
        raise InputError(f"{layout.table.origin} holds no numbers")
    long, certain = _long(layout, symbol)
    if long:
        yield long
    if not certain:
        yield from _wide(layout, symbol)


def _long(layout: Layout, symbol: Symbol) -> tuple[Keyed | None, bool]:
    """The reading with a column for each index, and whether it is the only one."""
    rank, named, body = len(symbol.domain.indices), _named_column(layout, symbol), layout.body
    only = layout.numeric[0] if len(layout.numeric) == 1 else None
    value = next(k for k in (named, only, layout.numeric[-1]) if k is not None)
    keys = _label_columns(layout, rank + 1, [value])
    if len(keys) < rank or (keys[rank:] and named is None and only is None):
        return None, False
    keys = keys[:rank]
    texts = [layout.column(k) for k in keys]
    are_words = [k in layout.words and whole_numbers(own) is None for k, own in zip(keys, texts, strict=True)]
    if not all(words or whole_numbers(list(filter(None, own))) for words, own in zip(are_words, texts, strict=True)):
        return None, False
    counts = [len(set(own)) for own in texts]
    distinct = len(set(zip(*texts, strict=True))) == len(body)
    complete = distinct and math.prod(counts) == len(body) and min(counts) > 1
    first = loops(symbol.domain).generators[0]
    over_subset = isinstance(first, Members) and len(first.indices) == rank and bool(body[1:] or layout.above)
    headings = [_names_an_index(layout.heading(k), symbol) for k in keys]
    repeated = counts[0] < len(body)
    certain = (
        over_subset
        or all(are_words)
        or all(headings)
        or (repeated and (named is not None or layout.heading(value).lower() == "value"))
        or (named is not None and any(headings[1:]))
        or (are_words[0] and repeated and (distinct or "" in texts[0]))
    )
    if not (certain or complete):
        return None, False
    reading, advice = "it is long, with a column for each index", f"name its last column {symbol.name}"
    likely = certain or bool(layout.above) or rank > 2
    return by_columns(layout, symbol, keys, value, reading=reading, advice=advice, likely=likely), certain


def _wide(layout: Layout, symbol: Symbol) -> Iterator[Keyed]:
    rank, numeric, side = len(symbol.domain.indices), layout.numeric, _side(layout)
    if rank > 2:
        sides = after_row_numbers(layout, rank)[: rank - 1]
        is_keyed = all(k in layout.words or _names_an_index(layout.heading(k), symbol) for k in sides)
        yield _grid(layout, symbol, sides if is_keyed else [], [k for k in numeric if not is_keyed or k not in sides])
        return
    plain = _grid(layout, symbol, [] if side is None else [side], numeric)
    heading, texts = layout.heading(numeric[0]), layout.column(numeric[0])
    unnamed = side is None or whole_numbers(layout.column(side))
    if not (unnamed and heading and numeric[1:] and whole_numbers(texts) and len(set(texts)) == len(texts)):
        yield replace(plain, reading="it is wide, with a cell for each entry", advice="delete its header")
        return
    numbered = _grid(layout, symbol, numeric[:1], numeric[1:])
    if any(names_size(heading, own) for own in extents(symbol.domain).values()):
        yield numbered
        return
    likely = _names_an_index(heading, symbol) or are_years(texts)
    yield replace(plain, reading=f"the column {heading} is data", advice=f"write {texts[0]}.0 for its {texts[0]}")
    if "." not in layout.body[0].cells[numeric[0]]:
        yield replace(
            numbered, reading=f"the column {heading} names the rows", advice="empty its heading", likely=likely
        )


def _grid(layout: Layout, symbol: Symbol, sides: Sequence[int], columns: Sequence[int]) -> Keyed:
    """Labels down the side and along the top. Either may be lacking."""
    table, body, ranges = layout.table, layout.body, list(extents(symbol.domain).values())
    top = Key.listing(layout.header(columns), len(columns), None)
    top = replace(top, row_numbers=False)
    rows = [_key(layout, k, alone=len(sides) == 1) for k in sides] or [Key.listing(None, len(body))]
    if len(rows) < len(ranges) - 1 or (not ranges[0].whole and rows[0].labels is None):
        flat = _by_position(layout, columns)  # a row for each member of the family
        if top.labels is None or not ranges[-1].whole:
            return flat
        return grid(rows, top, flat.load, table.origin)
    if top.labels is None and not sides:
        return _by_position(layout, columns)
    if top.labels is None or ranges[-1].ragged or (not ranges[-1].whole and len(columns) == 1):
        if not ranges[0].whole and len(columns) == 1:
            return _by_position(layout, columns)
        return Keyed(tuple(rows), lambda: table.numbers(body, columns), table.origin, (len(columns),))

    def load() -> Any:
        if all(own.whole for own in ranges) and all(row.cells[columns[-1]] for row in body):
            return table.numbers(body, columns)
        spare = not all(own.whole for own in ranges)  # a cell that is not needed may be empty
        cells = ((row, row.cells[k]) for row in body for k in columns)
        return [np.nan if spare and not is_number(cell) else table.number(row, cell) for row, cell in cells]

    return grid(rows, top, load, table.origin)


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
    recurs = any(cell in row.cells for row in others for cell in top.cells if cell)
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
        return [Layout(table, [top], others[bool(others[1:]) and not table.headed and _is_units(others[0]) :])]
    if recurs or not others or any(map(is_number, top.cells)):
        return [Layout(table, [], rows)]
    return [
        Layout(table, [], rows, f"line {top.line} is data"),
        Layout(table, [top], others, f"line {top.line} is a header"),
    ]


def _is_heading(cell: str, symbol: Symbol) -> bool:
    return cell.lower() in (*_TAILS, *_HEADS) or _names_an_index(cell, symbol) or is_named(cell, symbol.name)


def _is_title(row: Row, after: Row, width: int) -> bool:
    """Words above an empty line, or one phrase where a member needs more."""
    return not any(map(is_number, row.cells)) and (row.line < after.line - 1 or (width > 1 and not any(row.cells[1:])))


def _is_note(row: Row, before: Row) -> bool:
    if any(map(is_number, row.cells)):
        return False
    is_unlike = any(map(is_number, before.cells)) or (any(before.cells[1:]) and not any(row.cells[1:]))
    return (is_unlike and row.line > before.line + 1) or (":" in row.cells[0] and ":" not in before.cells[0])


def _is_units(row: Row) -> bool:
    return not any(map(is_number, row.cells)) and bool(re.match(r"-?$|[(\[]|units?$", row.cells[0]))


def _label_columns(layout: Layout, needed: int, taken: Container[int] = ()) -> list[int]:
    """Those that no parameter has taken. An arc's tail comes before its head."""
    columns = [k for k in after_row_numbers(layout, needed) if k not in taken]
    if columns[1:] and layout.heading(columns[0]).lower() in _HEADS and layout.heading(columns[1]).lower() in _TAILS:
        columns[:2] = columns[1], columns[0]
    return columns


def _doubted(found: Keyed, layout: Layout, symbol: Symbol) -> Keyed:
    advice = f"head the first column {symbol.name}" if layout.above else f"add a header, with {symbol.name} in it"
    return replace(found, reading=layout.doubt, advice=advice)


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
        taken = [k for k in layout.numeric if _owner(layout.heading(k), parameters)]
        columns = _label_columns(layout, width + depth, taken if layout.width - len(taken) >= width + depth else ())
        is_keyed = depth and (columns[0] in layout.words or _names_an_index(layout.heading(columns[0]), symbol))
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


def _owner(heading: str, parameters: Sequence[Symbol]) -> Symbol | None:
    exact = (own for own in parameters if own.name == plain_name(heading))
    return next(exact, None) or next((own for own in parameters if is_named(heading, own.name)), None)


def columns_of(table: Table, parameters: Sequence[Symbol]) -> Iterator[tuple[Symbol, Keyed]]:
    """Each parameter that a column is named after. A scalar may name a row instead."""
    scalars = [own for own in parameters if not own.domain.indices]
    for row in table.rows if scalars else ():
        if (symbol := _owner(row.cells[0], scalars)) and is_number("".join(row.cells[1:2])):
            yield symbol, _by_position(Layout(table, [], [row]), [1])
    for position, header in enumerate(table.rows[:-1][:_MOST_TITLES]):
        is_title = len(header.cells) > 1 and not any(header.cells[1:])
        named = {k: symbol for k, cell in enumerate(header.cells) if (symbol := _owner(cell, parameters))}
        if named and not is_title and not any(map(is_number, header.cells[1:])):
            body = without_notes(table.rows[position + 1 :])
            yield from _named_columns(Layout(table, [header], body[bool(body[1:]) and _is_units(body[0]) :]), named)
            return


def _named_columns(layout: Layout, named: dict[int, Symbol]) -> Iterator[tuple[Symbol, Keyed]]:
    # The first column holds labels, unless it is one more parameter over the same rows.
    first, rows_of = (
        after_row_numbers(layout, 1)[0],
        {k: list(extents(own.domain).values())[:1] for k, own in named.items()},
    )
    if rows_of.get(first) and any(own != rows_of[first] for own in rows_of.values()):
        del named[first]
    for k, symbol in named.items():
        if list(named.values()).count(symbol) > 1:
            raise layout.table.error(layout.above[0], layout.heading(k), f"two columns are named {symbol.name}")
        rank = len(symbol.domain.indices)
        columns = _label_columns(layout, len(named) + rank, named)
        # Whole numbers after the parameters, fractions and remarks name nothing.
        keys = [own for own in columns if _could_name(layout, own, leading=own < min(named) or rank > 1)][:rank]
        if keys and len(keys) < rank:
            message = f"{symbol.name} has {rank} indices, so it needs {rank} columns of labels"
            raise layout.table.error(layout.above[0], layout.heading(k), message)
        yield symbol, by_columns(layout, symbol, keys, k)


def _could_name(layout: Layout, k: int, leading: bool) -> bool:
    texts = layout.column(k)
    if k in layout.numeric:
        return leading and whole_numbers(list(filter(None, texts))) is not None
    return leading or (all(texts) and len(set(texts)) == len(texts))
