"""Values with the labels of their leading indices: the one form that tables, mappings and pandas objects are put in."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import field
from typing import Any

import numpy as np

from dualderive.errors import InputError
from dualderive.immutable import immutable
from dualderive.numeric.tables.cells import label
from dualderive.numeric.tables.layouts import counts_up, whole_numbers

_STOCK_NAME = re.compile(r"(?:V|X|Var|Column ?|Unnamed: )(\d+)")


@immutable
class Key:
    """The label of each entry is `labels[codes[entry]]`. With no labels, the codes are positions."""

    labels: list[str] | None
    codes: Any
    heading: str = ""
    ordered: bool = True  # the labels are listed, each in one place, and not just met as the entries go by
    row_numbers: bool = False  # as pandas and R keep them

    @staticmethod
    def listing(labels: Sequence[str] | None, count: int, heading: str | None = "") -> Key:
        """Down the side of a table or along its top. With the heading None, whole numbers only number the rows."""
        numbered = labels is not None and heading is None and whole_numbers(labels) is not None
        if labels is None or (numbered and counts_up(labels, 0, 1)):
            return Key(None, np.arange(count))
        return Key(list(labels), np.arange(count), heading or "", row_numbers=numbered)

    @staticmethod
    def met(texts: Iterable[str], heading: str = "") -> Key:
        """In a column of a long table."""
        seen: dict[str, int] = {}
        codes = np.array([seen.setdefault(text, len(seen)) for text in texts], int)
        return Key(list(seen), codes, heading, ordered=False)

    @property
    def length(self) -> int:
        return int(self.codes.max(initial=-1)) + 1

    @property
    def weak(self) -> bool:
        """Whether the labels may be no names at all: they repeat, as classes do, or a program made them up."""
        labels = self.labels or []
        stock = [found[1] if (found := _STOCK_NAME.fullmatch(own)) else "" for own in labels]
        return len(set(labels)) < len(labels) or counts_up(stock, 0, 1)

    def taken(self, entries: Any) -> Key:
        return Key(self.labels, self.codes[entries], self.heading, self.ordered, self.row_numbers)


@immutable
class Keyed:
    """With no keys, `values` is the whole, by position. Otherwise it has a number, a label or a list for each entry."""

    keys: tuple[Key, ...]
    load: Callable[[], Any] = field(repr=False)  # a reading that is not chosen must not complain of its cells
    origin: str
    shape: tuple[int, ...] = ()  # of the indices that have no key, as far as it is known
    reading: str = ""  # how it takes its table, if there are other ways
    advice: str = ""  # how to ask for that
    likely: bool = True  # an unlikely reading is taken only if no other fits the rest of the data
    wide: bool = False  # it has a cell for every pair of labels, needed or not
    block: Callable[[Sequence[int], Sequence[int]], Any] | None = None  # the cells of some rows and columns, if wide


class Readings(list[Keyed]):
    """The ways in which one source can be read. Any other value goes by position."""


def grid(rows: Sequence[Key], columns: Key, load: Callable[[], Any], origin: str) -> Keyed:
    """A wide table: `load` gives a matrix."""
    height, width = len(rows[0].codes), len(columns.codes)
    keys = [key.taken(np.repeat(np.arange(height), width)) for key in rows]
    keys.append(columns.taken(np.tile(np.arange(width), height)))

    def block(some: Sequence[int], along: Sequence[int]) -> Any:
        return np.reshape(load(), (height, width))[np.ix_(some, along)]

    return Keyed(tuple(keys), lambda: np.ravel(load()), origin, wide=True, block=block)


def is_frame(value: Any) -> bool:
    """pandas is never imported."""
    return hasattr(value, "iloc") and hasattr(value, "columns")


def is_series(value: Any) -> bool:
    return hasattr(value, "iloc") and not hasattr(value, "columns")


def of_index(index: Any) -> list[Key]:
    """Of a pandas Index or MultiIndex."""
    if index.nlevels > 1:
        levels = (index.get_level_values(k) for k in range(index.nlevels))
        return [Key.met(map(label, level), str(level.name or "")) for level in levels]
    return [Key.listing(list(map(label, index)), len(index), None if index.name is None else str(index.name))]


def from_series(series: Any, origin: str) -> Keyed:
    keys = of_index(series.index)
    values = series.to_numpy() if series.dtype.kind in "biufc" else series.tolist()
    return Keyed(() if keys[0].labels is None else tuple(keys), lambda: values, origin)


def from_mapping(mapping: Mapping[Any, Any], depth: int, origin: str) -> Keyed:
    """A key is a label or a tuple of them, and a value may be a mapping in turn, down to this depth."""
    entries = [((), mapping)]
    while (
        entries and len(entries[0][0]) < depth and all(isinstance(own, Mapping) or is_series(own) for _, own in entries)
    ):
        entries = [
            ((*place, *(key if isinstance(key, tuple) else (key,))), value)
            for place, own in entries
            for key, value in own.items()
        ]
    if len({len(place) for place, _ in entries}) > 1:
        raise InputError(f"the keys of {origin} have different numbers of labels")
    columns = [list(map(label, column)) for column in zip(*(place for place, _ in entries), strict=True)]
    keys = [Key.met(own) if columns[1:] else Key.listing(own, len(own)) for own in columns]
    return Keyed(tuple(keys), lambda: [value for _, value in entries], origin)
