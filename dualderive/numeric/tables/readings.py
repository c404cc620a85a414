"""The ways in which a table can give a parameter's numbers."""

from __future__ import annotations

import math
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dualderive.expr import Symbol
from dualderive.expr.labels import extents
from dualderive.expr.ranges import Members, loops
from dualderive.numeric.tables.cells import Row, Table, are_quantities, as_one_column, is_number
from dualderive.numeric.tables.headings import columns_of_indices, is_named, names_an_index, names_size
from dualderive.numeric.tables.keyed import Key, Keyed, grid
from dualderive.numeric.tables.layouts import Layout, are_years, counts_up, layouts, no_numbers, whole_numbers
from dualderive.numeric.tables.summaries import refuse_summaries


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
        headers = [own for own in layout.above if is_named(own.cells[column], symbol.name)]
        for header in headers:
            table.refuse_overflow(header, body)
        if symbol.member_of is not None:
            return layout.column(column)
        if not headers:
            _refuse_quantities(layout, keys)
        values = table.numbers(body, [column])[:, 0]
        return values if keys else _unlabelled(layout, values)

    found = tuple(_key(layout, k, alone=len(keys) == 1) for k in keys)
    return Keyed(found, load, table.origin, () if keys else (len(body),), **more)


def after_row_numbers(layout: Layout, needed: int) -> list[int]:
    """The columns, without the unnamed one in which pandas and R number the rows, if enough are left."""
    columns = sorted([*layout.words, *layout.numeric])
    numbered = layout.above and not layout.heading(0) and whole_numbers(layout.column(0)) is not None
    return columns[1:] if numbered and len(columns) > needed and (0 in layout.words or layout.table.headed) else columns


def of_parameter(table: Table, symbol: Symbol) -> list[Keyed]:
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
    read = _of_vector if len(symbol.domain.indices) < 2 else _of_array
    found: list[Keyed] = []
    for layout in layouts(table, lambda heading: names_an_index(heading, symbol) or is_named(heading, symbol.name)):
        if not layout.numeric:
            raise no_numbers(table)
        found += (
            replace(own, reading=layout.doubt, advice=layout.advice) if layout.doubt else own
            for own in read(layout, symbol)
        )
    return found


def _named_column(layout: Layout, symbol: Symbol) -> int | None:
    """Words count too, to be refused, where they cannot be the labels."""
    columns = (*layout.numeric, *layout.words[len(symbol.domain.indices) or 1 :])
    return next((k for k in columns if any(is_named(row.cells[k], symbol.name) for row in layout.above)), None)


def by_position(layout: Layout, columns: Sequence[int]) -> Keyed:
    def load() -> Any:
        _refuse_quantities(layout, [0] if columns[1:] else layout.words)
        return _unlabelled(layout, layout.table.numbers(layout.body, columns))

    return Keyed((), load, layout.table.origin, (len(layout.body), len(columns)))


def _unlabelled(layout: Layout, values: Any) -> Any:
    """The rows' names are not used, but they may show a total."""
    names = layout.column(next(iter(layout.words), 0))
    if not is_number(names[-1]):
        refuse_summaries(Keyed((Key.listing(names, len(names)),), lambda: values, layout.table.origin))
    return values


def _refuse_quantities(layout: Layout, labels: Container[int]) -> None:
    """A column such as `3 kg` is no remark, to be left out."""
    for k in layout.words:
        if k not in labels and are_quantities(row.cells[k] for row in layout.body):
            layout.table.numbers(layout.body, [k])


def _side(layout: Layout) -> int | None:
    """The column of words that names the rows: the first without repeats, and a numbering only as the last resort."""
    distinct = [k for k in layout.words if len(set(layout.column(k))) == len(layout.body) and all(layout.column(k))]
    ranked = sorted(distinct, key=lambda k: whole_numbers(layout.column(k)) is not None)
    return next(iter(ranked or [k for k in layout.words if k < layout.numeric[0]][:1]), None)


def _of_vector(layout: Layout, symbol: Symbol) -> Iterator[Keyed]:
    table, body, numeric, named = layout.table, layout.body, layout.numeric, _named_column(layout, symbol)
    if not symbol.domain.indices:
        rows = [row for row in body if is_named(row.cells[0], symbol.name)]
        yield by_position(replace(layout, body=rows or body), numeric if named is None else [named])
        return
    side, first = _side(layout), layout.heading(numeric[0])
    if len(body) == 1 and numeric[1:] and not (named and (side is not None or names_an_index(first, symbol))):
        key = Key.listing(layout.header(numeric), len(numeric), layout.heading(0) if layout.words else None)
        yield Keyed((key,), lambda: table.numbers(body, numeric)[0], table.origin)
        return
    if len(numeric) == 2 and [names_an_index(layout.heading(k), symbol) for k in numeric] == [False, True]:
        numeric, first = (numeric if numeric[1] == named else numeric[::-1]), layout.heading(numeric[1])
    if numeric[1:] and numeric[0] != named and (side is None or whole_numbers(layout.column(side))):
        ids = whole_numbers(layout.column(numeric[0]))
        if ids and len(set(ids)) == len(ids) and (len(numeric) == 2 or (named and names_an_index(first, symbol))):
            side, numeric = numeric[0], numeric[1:]
    if named is None and numeric[1:]:
        yield by_position(layout, numeric)
    else:
        yield by_columns(layout, symbol, [] if side is None else [side], numeric[0] if named is None else named)


def _of_array(layout: Layout, symbol: Symbol) -> Iterator[Keyed]:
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
    keys = label_columns(layout, symbol, rank + 1, [value])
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
    headings = [names_an_index(layout.heading(k), symbol) for k in keys]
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
        is_keyed = all(k in layout.words or names_an_index(layout.heading(k), symbol) for k in sides)
        yield _grid(layout, symbol, sides if is_keyed else [], [k for k in numeric if not is_keyed or k not in sides])
        return
    plain = _grid(layout, symbol, [] if side is None else [side], numeric)
    if side is not None and _could_be_data(layout, symbol, side):
        title = f"the column of {layout.column(side)[0]!r}"
        data = _grid(layout, symbol, [], sorted([side, *numeric]))
        yield replace(data, reading=f"{title} is data", advice="put its unit in its heading")
        yield replace(plain, reading=f"{title} names the rows", advice="head it `name`")
        return
    heading, texts = layout.heading(numeric[0]), layout.column(numeric[0])
    unnamed = side is None or whole_numbers(layout.column(side))
    if not (unnamed and heading and numeric[1:] and whole_numbers(texts) and len(set(texts)) == len(texts)):
        yield replace(plain, reading="it is wide, with a cell for each entry", advice="delete its header")
        return
    numbered = _grid(layout, symbol, numeric[:1], numeric[1:])
    named = [names_size(heading, own) for own in extents(symbol.domain).values()]
    if named == [False, True]:
        side_key, top = _key(layout, numeric[0], alone=True), Key.listing(layout.header(numeric[1:]), len(numeric) - 1)
        turned = grid([side_key], top, lambda: layout.table.numbers(layout.body, numeric[1:]), layout.table.origin)
        numbered = replace(turned, keys=turned.keys[::-1])
    if any(named):
        yield numbered
        return
    likely = names_an_index(heading, symbol) or are_years(texts)
    yield replace(plain, reading=f"the column {heading} is data", advice=f"write {texts[0]}.0 for its {texts[0]}")
    if "." not in layout.body[0].cells[numeric[0]]:
        yield replace(
            numbered, reading=f"the column {heading} names the rows", advice="empty its heading", likely=likely
        )


def _could_be_data(layout: Layout, symbol: Symbol, side: int) -> bool:
    is_named_so = layout.has_row_names or names_an_index(layout.heading(side), symbol)
    return not is_named_so and are_quantities(layout.column(side))


def _grid(layout: Layout, symbol: Symbol, sides: Sequence[int], columns: Sequence[int]) -> Keyed:
    """Labels down the side and along the top. Either may be lacking."""
    table, body, ranges = layout.table, layout.body, list(extents(symbol.domain).values())
    top = Key.listing(layout.header(columns), len(columns), None)
    top = replace(top, row_numbers=False)
    rows = [_key(layout, k, alone=len(sides) == 1) for k in sides] or [Key.listing(None, len(body))]
    if len(rows) < len(ranges) - 1 or (not ranges[0].whole and rows[0].labels is None):
        flat = by_position(layout, columns)  # a row for each member of the family
        if top.labels is None or not ranges[-1].whole:
            return flat
        return grid(rows, top, flat.load, table.origin)
    if top.labels is None and not sides:
        return by_position(layout, columns)
    if top.labels is None or ranges[-1].ragged or (not ranges[-1].whole and len(columns) == 1):
        if not ranges[0].whole and len(columns) == 1:
            return by_position(layout, columns)
        return Keyed(tuple(rows), lambda: _beside(layout, sides, body, columns), table.origin, (len(columns),))

    def block(some: Sequence[int], along: Sequence[int]) -> Any:
        lines, places = [body[k] for k in some], [columns[k] for k in along]
        spare = not all(own.whole for own in ranges)  # a cell that is not needed may be empty
        if not spare and all(row.cells[places[-1]] for row in lines):
            return _beside(layout, sides, lines, places)
        cells = ((row, row.cells[k]) for row in lines for k in places)
        return [np.nan if spare and not is_number(cell) else table.number(row, cell) for row, cell in cells]

    return replace(grid(rows, top, lambda: block(range(len(body)), range(len(columns))), table.origin), block=block)


def _beside(layout: Layout, sides: Sequence[int], rows: Sequence[Row], columns: Sequence[int]) -> Any:
    _refuse_quantities(layout, sides)
    return layout.table.numbers(rows, columns)


def label_columns(layout: Layout, symbol: Symbol, needed: int, taken: Container[int] = ()) -> list[int]:
    """Those that no parameter has taken. The ones that are headed as the symbol's indices come first."""
    columns = [k for k in after_row_numbers(layout, needed) if k not in taken]
    headed = columns_of_indices({k: layout.heading(k) for k in columns}, symbol) if symbol.domain.indices[1:] else []
    return [*headed, *(k for k in columns if k not in headed)]
