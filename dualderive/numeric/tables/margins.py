"""The rows and columns of a wide table that are other parameters, as the supply is beside the costs."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from dualderive.errors import InputError
from dualderive.expr import Symbol
from dualderive.expr.labels import extents
from dualderive.numeric.tables.headings import owner
from dualderive.numeric.tables.keyed import Key, Keyed, Readings, grid


class _Margin(NamedTuple):
    vector: Symbol
    side: int  # 0 for a row
    code: int
    is_turned: bool  # it fits only if the table is transposed


def with_margins(found: Mapping[str, Any], parameters: Sequence[Symbol]) -> dict[str, Any]:
    """The data by name, with each margin taken off its matrix. It gives its parameter if nothing else does."""
    data = dict(found)
    vectors = [own for own in parameters if len(own.domain.indices) == 1 and own.member_of is None]
    for matrix in (own for own in parameters if len(own.domain.indices) == 2):
        if not isinstance(readings := found.get(matrix.name), Readings):
            continue
        data[matrix.name] = Readings()
        for reading in readings:
            margins = _margins(reading, matrix, vectors, found)
            for margin in () if readings[1:] else margins:
                data.setdefault(margin.vector.name, Readings([_line(reading, margin, margins)]))
            # The other data may yet have a margin's name as a member.
            data[matrix.name] += [_inside(reading, margins), replace(reading, likely=False)] if margins else [reading]
    return data


def _margins(reading: Keyed, matrix: Symbol, vectors: Sequence[Symbol], found: Mapping[str, Any]) -> list[_Margin]:
    ranges, margins = list(extents(matrix.domain).values()), []
    if not (reading.block and len(reading.keys) == 2 and all(own.whole for own in ranges)):
        return []
    for side, key in enumerate(reading.keys):
        for code, text in enumerate(key.labels or ()):
            if (vector := owner(text, vectors)) and (over := next(iter(extents(vector.domain).values()))) in ranges:
                margins.append(_Margin(vector, side, code, over != ranges[1 - side]))
    # One letter may as well be a member's name, as among the columns x, y and z.
    margins = [
        own
        for own in margins
        if own.vector.name[1:] or _is_copy(_line(reading, own, margins), found.get(own.vector.name))
    ]
    margins = [own for own in margins if not own.is_turned] or margins
    return margins if all(_kept(reading, side, margins) for side in (0, 1)) else []


def _is_copy(line: Keyed, given: Any) -> bool:
    with contextlib.suppress(InputError, TypeError, ValueError):
        values = np.asarray(given[0].load() if isinstance(given, Readings) else given, float)
        return np.array_equal(np.sort(values, None), np.sort(line.load(), None))
    return False


def _kept(reading: Keyed, side: int, margins: Sequence[_Margin]) -> list[int]:
    taken = {own.code for own in margins if own.side == side}
    return [code for code in range(reading.keys[side].length) if code not in taken]


def _key(key: Key, codes: Sequence[int]) -> Key:
    labels = key.labels and [key.labels[code] for code in codes]
    return replace(Key.listing(labels, len(codes), key.heading or None), row_numbers=key.row_numbers)


def _line(reading: Keyed, margin: _Margin, margins: Sequence[_Margin]) -> Keyed:
    block, along = reading.block, _kept(reading, 1 - margin.side, margins)
    assert block is not None
    rows, columns = (along, [margin.code]) if margin.side else ([margin.code], along)
    return Keyed((_key(reading.keys[1 - margin.side], along),), lambda: np.ravel(block(rows, columns)), reading.origin)


def _inside(reading: Keyed, margins: Sequence[_Margin]) -> Keyed:
    block, (rows, columns) = reading.block, (_kept(reading, side, margins) for side in (0, 1))
    assert block is not None
    side, top = _key(reading.keys[0], rows), _key(reading.keys[1], columns)
    inside = grid([side], top, lambda: block(rows, columns), reading.origin)
    keys = inside.keys[:: -1 if margins[0].is_turned else 1]
    return replace(reading, keys=keys, load=inside.load, block=None)
