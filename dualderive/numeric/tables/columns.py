"""The parameters that the columns or the rows of one table are named after."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from dualderive.expr import Symbol
from dualderive.expr.labels import extents
from dualderive.numeric.tables.cells import Table, is_number
from dualderive.numeric.tables.headings import is_units, names_an_index, owner
from dualderive.numeric.tables.keyed import Keyed
from dualderive.numeric.tables.layouts import Layout, whole_numbers, without_notes
from dualderive.numeric.tables.readings import after_row_numbers, by_columns, by_position, label_columns

_MOST_TITLES = 20  # rows above a header


def columns_of(table: Table, parameters: Sequence[Symbol]) -> Iterator[tuple[Symbol, Keyed]]:
    """Each parameter that a column is named after. A scalar may name a row instead."""
    yield from _named_rows(table, [own for own in parameters if not own.domain.indices]).items()
    for position, header in enumerate(table.rows[:-1][:_MOST_TITLES]):
        is_title = len(header.cells) > 1 and not any(header.cells[1:])
        named = {k: symbol for k, cell in enumerate(header.cells) if (symbol := owner(cell, parameters))}
        if named and not is_title and not any(map(is_number, header.cells[1:])):
            body = without_notes(table.rows[position + 1 :])
            yield from _named_columns(Layout(table, [header], body[bool(body[1:]) and is_units(body[0]) :]), named)
            return


def _named_rows(table: Table, scalars: Sequence[Symbol]) -> dict[Symbol, Keyed]:
    found: dict[Symbol, Keyed] = {}
    header, column = None, 0
    for row in table.rows if scalars else ():
        numbers = [k for k, cell in enumerate(row.cells) if k and is_number(cell)]
        if not numbers and "value" in (cells := [cell.lower() for cell in row.cells])[1:]:
            header, column = row, cells.index("value", 1)
        if not numbers or not (symbol := owner(row.cells[0], scalars)) or (not header and numbers[0] > 1):
            continue
        if symbol in found:
            raise table.error(row, row.cells[0], f"two rows are named {symbol.name}")
        if header:
            table.refuse_overflow(header, [row])
        elif numbers[1:]:
            message = f"{symbol.name} is a scalar, but its row has {len(numbers)} numbers"
            raise table.error(row, row.cells[numbers[1]], message, "give the right column the heading `value`")
        found[symbol] = by_position(Layout(table, [], [row]), [column or 1])
    return found


def _named_columns(layout: Layout, named: dict[int, Symbol]) -> Iterator[tuple[Symbol, Keyed]]:
    # The first column holds labels, unless it is one more parameter over the same rows.
    first, rows_of = (
        after_row_numbers(layout, 1)[0],
        {k: list(extents(own.domain).values())[:1] for k, own in named.items()},
    )
    if rows_of.get(first) and any(own != rows_of[first] for own in rows_of.values()):
        del named[first]
    start, counts = min(named, default=0), Counter(named.values())
    for k, symbol in named.items():
        if counts[symbol] > 1:
            raise layout.table.error(layout.above[0], layout.heading(k), f"two columns are named {symbol.name}")
        rank = len(symbol.domain.indices)
        columns = label_columns(layout, symbol, len(named) + rank, named)
        # Whole numbers after the parameters, fractions and remarks name nothing.
        leading = {own for own in columns if own < start or rank > 1 or names_an_index(layout.heading(own), symbol)}
        keys = list(itertools.islice((own for own in columns if _could_name(layout, own, own in leading)), rank))
        if keys and len(keys) < rank:
            message = f"{symbol.name} has {rank} indices, so it needs {rank} columns of labels"
            raise layout.table.error(layout.above[0], layout.heading(k), message)
        yield symbol, by_columns(layout, symbol, keys, k)


def _could_name(layout: Layout, k: int, leading: bool) -> bool:
    texts = layout.column(k)
    if k in layout.words:
        return leading or (all(texts) and len(set(texts)) == len(texts))
    return leading and whole_numbers(list(filter(None, texts))) is not None
