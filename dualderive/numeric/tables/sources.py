"""Sorts data into what goes by position and what has labels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dualderive.errors import InputError
from dualderive.expr import Symbol
from dualderive.model import Problem
from dualderive.numeric.tables.cells import Table, from_frame, is_number, label
from dualderive.numeric.tables.columns import columns_of
from dualderive.numeric.tables.headings import is_named
from dualderive.numeric.tables.keyed import (
    Key,
    Keyed,
    Readings,
    from_mapping,
    from_series,
    grid,
    is_frame,
    is_series,
    of_index,
)
from dualderive.numeric.tables.margins import with_margins
from dualderive.numeric.tables.members import layouts_of_labels, of_member, of_subset
from dualderive.numeric.tables.readings import after_row_numbers, of_parameter
from dualderive.parse.spelling import plain_name


class Workbook(tuple[Table, ...]):
    """The tables of a file that was given without a name."""


def has_labels(problem: Problem, data: Mapping[str, Any]) -> bool:
    """A quick look, which may err on the side of yes."""
    if any(isinstance(own, Table | Workbook | Mapping) or hasattr(own, "iloc") for own in data.values()):
        return True
    named = (own for own in problem.given if own.role in ("size", "set") or own.member_of is not None)
    return any(_has_words(data.get(own.name)) for own in named)


def _has_words(value: Any) -> bool:
    if isinstance(value, list | tuple | set):
        return isinstance(value, set) or any(map(_has_words, value))
    return isinstance(value, str) or getattr(getattr(value, "dtype", None), "kind", "") in ("U", "O")


def sources_of(problem: Problem, data: Mapping[str, Any]) -> tuple[dict[str, Any], dict[Symbol, list[Keyed]]]:
    """The data that goes by position, and the readings of the rest. A later source overrides an earlier one."""
    takers = {own.name: own for own in problem.given if own.role in ("size", "set", "parameter")}
    parameters = [own for own in takers.values() if own.role == "parameter" and own.value is None]
    found: dict[str, Any] = {}
    for name, value in data.items():
        if isinstance(value, Workbook):
            given = dict(pair for table in value for pair in _of_sheet(table, takers, parameters))
            if not given:
                hint = f"name its columns or sheets after {', '.join(takers)}; for one array, pass --data NAME={name}"
                raise InputError(f"{name} gives nothing that the problem has, so it needs a name", hint=hint)
            found |= given
        elif name in takers:
            found |= _of_value(takers[name], value, parameters)
        elif is_frame(value):
            columns = columns_of(from_frame(value, name), parameters)
            found |= {own.name: Readings([one]) for own, one in columns if own.name not in data}
        else:
            found[name] = value
    found = with_margins(found, parameters)
    plain = {name: own for name, own in found.items() if not isinstance(own, Readings)}
    return plain, {own: found[name] for name, own in takers.items() if name in found and name not in plain}


def _of_sheet(table: Table, takers: Mapping[str, Symbol], parameters: Sequence[Symbol]) -> Iterator[tuple[str, Any]]:
    named = takers.get(plain_name(table.name))
    named = named or next((own for name, own in takers.items() if is_named(table.name, name)), None)
    is_size = named is not None and named.role == "size" and not named.domain.indices
    columns = [] if named and not is_size else list(columns_of(table, parameters))
    yield from ((own.name, Readings([one])) for own, one in columns)
    if named and table.rows and not columns:
        if named.role == "parameter" and any(is_named(cell, named.name) for cell in table.rows[0].cells[1:]):
            others = [own for own in parameters if own.domain.indices and len(own.name) > 1]
            yield from ((own.name, Readings([one])) for own, one in columns_of(table, others))
        yield from _of_value(named, table, parameters).items()


def _of_value(symbol: Symbol, value: Any, parameters: Sequence[Symbol]) -> dict[str, Any]:
    """With the parameters that further columns give, beside a subset's members or a size's."""
    name, is_size = symbol.name, symbol.role == "size" and not symbol.domain.indices
    if is_frame(value) and (wide := _wide_frame(symbol, value)):
        return {name: Readings([wide])}
    if is_frame(value) or isinstance(value, Table):
        table = value if isinstance(value, Table) else from_frame(value, name)
        if symbol.role != "set" and not (is_size and sum(len(row.cells) for row in table.rows) > 1):
            return {name: Readings((of_parameter if symbol.member_of is None else of_member)(table, symbol))}
        found = _of_size(table, symbol) if is_size else of_subset(table, symbol, parameters)
        others = [own for own in parameters if symbol in {s for guard in own.domain.guards for s in guard.symbols}]
        columns = columns_of(table, others if is_size else parameters)
        return {own.name: Readings([one]) for own, one in columns} | {name: Readings(found)}
    value = sorted(value) if isinstance(value, set) else value
    if is_size:
        if not (isinstance(value, list | tuple | np.ndarray) or hasattr(value, "tolist")) or np.size(
            value
        ) < 2 - _has_words(value):
            return {name: value}
        return {name: Readings([_listing(list(map(label, value)), name)])}
    if is_series(value):
        found = [from_series(value, name)]
    elif isinstance(value, Mapping):
        depth = len((symbol.domain.outer if symbol.role == "set" else symbol.domain).indices)
        if not depth:
            return {name: value}
        found = [from_mapping(value, depth, name)]
    elif symbol.role == "set" or symbol.member_of is not None:
        found = [Keyed((), lambda: value, name)]
    else:
        return {name: value}
    return {name: Readings(found)}


def _listing(labels: list[str], origin: str, **more: Any) -> Keyed:
    for twice in (own for own, count in Counter(labels).items() if count > 1):
        raise InputError(f"{origin} lists {twice!r} twice")
    return Keyed((Key.listing(labels, len(labels)),), list, origin, **more)


def _of_size(table: Table, size: Symbol) -> list[Keyed]:
    """Its labels are the first column."""
    found = []
    for layout in layouts_of_labels(table, size, 1):
        columns = after_row_numbers(layout, 1)
        more = {"reading": layout.doubt, "advice": f"start with a line that says {size.name}"}
        labels = layout.column(columns[0]) if layout.body[1:] or layout.above else layout.body[0].cells
        found.append(_listing(labels, table.origin, **more))
    return found


def _wide_frame(symbol: Symbol, frame: Any) -> Keyed | None:
    """A DataFrame of numbers that has one for each entry. Any other is read as a table is."""
    rank, rows = len(symbol.domain.indices), of_index(frame.index)
    if (
        symbol.role != "parameter"
        or symbol.member_of is not None
        or any(own.kind not in "biufc" for own in frame.dtypes)
    ):
        return None
    could_be_long = (
        rows[0].labels is None and frame.shape[1] > rank and all(own.kind in "iu" for own in frame.dtypes[:1])
    )
    headings = [str(own) for own in frame.columns]
    if rank < 2 or (could_be_long and not all(map(is_number, headings))) or frame.columns.nlevels + len(rows) > rank:
        return None
    columns = of_index(frame.columns)
    if len(columns) > 1:
        return from_series(frame.stack(list(range(len(columns))), future_stack=True), symbol.name)
    if all(key.labels is None for key in (*rows, *columns)):
        return Keyed((), frame.to_numpy, symbol.name, frame.shape)
    return grid(rows, replace(columns[0], row_numbers=False), frame.to_numpy, symbol.name)


def _leaves(values: Any) -> Iterator[Any]:
    if isinstance(values, list | tuple | set | np.ndarray) or hasattr(values, "nlevels"):
        for item in values:
            yield from _leaves(item)
    else:
        yield values


def member_columns(values: Any, width: int, origin: str) -> list[list[str]]:
    """Each coordinate of the members in nested lists."""
    texts = list(map(label, _leaves(values)))
    if len(texts) % width:
        raise InputError(f"in the data, {origin} should list its members, each a list of {width}")
    return [texts[k::width] for k in range(width)]


def with_members(values: Any, members: list[int]) -> Any:
    """The nested lists, with these in place of what they hold."""
    waiting = iter(members)

    def replaced(own: Any) -> Any:
        is_list = isinstance(own, list | tuple | set | np.ndarray) or hasattr(own, "nlevels")
        return list(map(replaced, own)) if is_list else next(waiting)

    return replaced(values)
