"""Turns data with labels into data by position."""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dualderive.errors import InputError
from dualderive.expr import ONE, Domain, Index, Symbol, between
from dualderive.expr.labels import Extent, extents, listed_members
from dualderive.model import Problem
from dualderive.numeric.evaluate import Values, members_of
from dualderive.numeric.runtime.arrays import locate
from dualderive.numeric.tables.headings import names_size
from dualderive.numeric.tables.keyed import Key, Keyed
from dualderive.numeric.tables.layouts import whole_numbers
from dualderive.numeric.tables.orders import Mention, Mentions, uses_labels
from dualderive.numeric.tables.sources import member_columns, sources_of, with_members
from dualderive.numeric.tables.summaries import refuse_summaries


class Matching:
    """`data` is by position, and `labels` has the order of each range that has labels.

    `instance` reads sizes and subsets off data that is by position already.
    """

    def __init__(self, problem: Problem, data: Mapping[str, Any], instance: Callable[[dict[str, Any]], Values]) -> None:
        self._problem, self._instance = problem, instance
        self.data, readings = sources_of(problem, data)
        self._chosen: dict[Symbol, Keyed] = {}
        self._mentions: dict[tuple[Extent, object], Mentions] = {}
        self._ragged: dict[Symbol | None, dict[tuple[int, str], int]] = {}
        doubts = {symbol: sum(one.likely for one in own) for symbol, own in readings.items()}
        for symbol in sorted(readings, key=lambda own: (doubts[own], own.role == "set", len(own.domain.indices))):
            self._chosen[symbol] = self._choice(symbol, readings[symbol])
        self._values = {symbol: found.load() for symbol, found in self._chosen.items()}
        for symbol in problem.given:
            self._mention(symbol)
        self._orders = {at: order for at, own in self._mentions.items() if (order := own.order(problem))}
        self.labels = {extent: order for (extent, _), order in self._orders.items() if extent.last.symbols}
        for extent, order in self.labels.items():
            if (size := extent.size) and size.value is None and (size in self._chosen or size.name not in self.data):
                self.data[size.name] = len(order)
        for symbol in sorted(self._chosen, key=lambda own: (own.role != "set" and own.member_of is None, own.serial)):
            if symbol.role != "size" or symbol.domain.indices:
                self.data[symbol.name] = self._placed(symbol)

    def _choice(self, symbol: Symbol, readings: Sequence[Keyed]) -> Keyed:
        """The reading that fits the data read so far."""
        readings = [own for reading in readings for own in _with_turned(reading, symbol, self._known_labels)]
        if readings[1:]:
            fitting = [own for own in readings if self._fits(symbol, own)]
            fitting = [own for own in fitting if self._shares_names(symbol, own)] or fitting
            readings = (
                [own for own in fitting if own.likely] or fitting[:1] or [own for own in readings if own.likely][:1]
            )
        if readings[1:]:
            one, other = readings[:2]
            message = f"{one.origin} can be read in two ways as {symbol.name}: either {one.reading}, or {other.reading}"
            raise InputError(message, hint=f"for the first, {one.advice}; for the second, {other.advice}")
        refuse_summaries(readings[0], {text for size in self._problem.given for text in listed_members(size)})
        return readings[0]

    def _shares_names(self, symbol: Symbol, reading: Keyed) -> bool:
        named = ((extent, key.labels) for extent, key, _ in _labelled(symbol, reading, ()) if key.labels)
        return any(set(labels) == self._known_labels(extent) and not whole_numbers(labels) for extent, labels in named)

    def _fits(self, symbol: Symbol, reading: Keyed) -> bool:
        for extent, key, whole in _labelled(symbol, reading, None if _takes_members(symbol) else ()):
            known = self._known_labels(extent)
            by_label = known and key.labels and not key.weak and uses_labels(Mention(key, "", whole), known)
            if by_label and not (known == set(key.labels or ()) if whole else known >= set(key.labels or ())):
                return False
        if (shape := _shape(symbol, reading)) is None:
            return True
        stand_ins: dict[str, Any] = {
            s.name: np.zeros(own, bool) for s, one in self._chosen.items() if (own := _shape(s, one))
        }
        stand_ins |= {s.name: one.keys[0].length for s, one in self._chosen.items() if s.role == "size" and one.keys}
        with contextlib.suppress(InputError):
            alone = self._instance({symbol.name: np.zeros(shape, bool)}).shape(symbol.domain)
            if alone != shape:
                return False
        instance, index = self._instance(stand_ins | self.data), Index.fresh("i")
        for extent, length in zip(extents(symbol.domain).values(), shape, strict=True):
            with contextlib.suppress(InputError):
                if instance.shape(Domain((index,), between(extent.first, index.expr, extent.last))) != (length,):
                    return False
        return True

    def _known_labels(self, extent: Extent) -> set[str]:
        firm = (
            key.labels
            for symbol, reading in self._chosen.items()
            for own, key, whole in _labelled(symbol, reading, ())
            if own == extent and whole and key.labels and not (key.weak or key.row_numbers)
        )
        return set(listed_members(extent.size) or next(firm, [])) if extent.last.symbols else set()

    def _of(self, extent: Extent, key: Key | None) -> tuple[Extent, object]:
        """Two ranges that are both 1..3 need not be one thing. They are if they share labels."""
        if extent.last.symbols or key is None:
            return extent, None
        for (other, first), mentions in self._mentions.items():
            if other == extent and any(not set(own.labels).isdisjoint(key.labels or ()) for own in mentions.labelled):
                return extent, first
        return extent, key.labels and key.labels[0]

    def _mention(self, symbol: Symbol) -> None:
        def of(extent: Extent, key: Key | None = None) -> Mentions:
            return self._mentions.setdefault(self._of(extent, key), Mentions(extent))

        if symbol.role == "size" and not symbol.domain.indices:
            mentions = of(Extent(ONE, symbol.entry))
            if given := self._chosen.get(symbol):
                mentions.given = Mention(given.keys[0], given.origin, True)
            return
        reading = self._chosen.get(symbol)
        if reading is None and symbol.name not in self.data and symbol.value is None:
            return
        origin = reading.origin if reading else symbol.name
        labelled = list(_labelled(symbol, reading, self._values[symbol])) if reading else []
        for extent, key, whole in labelled:
            if key.labels is not None and not extent.ragged:
                of(extent, key).labelled.append(Mention(key, origin, whole))
        named = [extent for extent, key, _ in labelled if key.labels is not None]
        ranges = extents(symbol.domain.outer if symbol.role == "set" else symbol.domain).values()
        for extent in ranges:
            if extent not in named and extent.whole:
                of(extent).unlabelled.append(origin)

    def _positions(self, extent: Extent, key: Key, whole: bool) -> Any:
        """Of each entry, from 0."""
        if key.labels is None:
            return key.codes
        order = self._orders.get(self._of(extent, key))
        if order and uses_labels(Mention(key, "", whole), set(order)):
            places = {text: k for k, text in enumerate(order)}
            return np.array([places[text] for text in key.labels], int)[key.codes]
        if not whole and (numbers := whole_numbers(key.labels)) is not None:
            return np.array(numbers, int)[key.codes] - int(extent.first.number or 0)
        return key.codes

    def _placed(self, symbol: Symbol) -> Any:
        reading, values = self._chosen[symbol], self._values[symbol]
        labelled = list(_labelled(symbol, reading, values))
        keyed, members = labelled[: len(reading.keys)], labelled[len(reading.keys) :]
        if members:
            columns = [self._positions(*own) + int(own[0].first.number or 0) for own in members]
            values = with_members(values, np.column_stack(columns).ravel().tolist())
        if not keyed:
            return values
        # A square table with labels on one side only has its other side in the same order.
        twins = {extent: key for extent, key, _ in keyed if key.labels and key.ordered}
        for k, (extent, key, whole) in enumerate(keyed):
            if (
                key.labels is None
                and extent in twins
                and twins[extent].length == key.length
                and not _is_flat(symbol, reading)
            ):
                keyed[k] = extent, replace(key, labels=twins[extent].labels), whole
        positions = [self._positions(*own) for own in keyed]
        for k, (extent, key, _) in enumerate(keyed):
            if extent.ragged and key.labels:
                positions[k] = self._within(extent, key, positions[0], positions[k])
        ranges = list(extents(symbol.domain).values())[: len(keyed)]
        if _is_flat(symbol, reading) or all(own.whole for own in ranges):
            orders = (self._orders.get(self._of(extent, key)) if key.labels else None for extent, key, _ in keyed)
            lengths = [
                len(order) if order and not key.weak else key.length
                for order, (_, key, _) in zip(orders, keyed, strict=True)
            ]
            if symbol.role == "set":
                lengths = [max(length, int(own.max()) + 1) for length, own in zip(lengths, positions, strict=True)]
            shape: tuple[int, ...] = tuple(lengths)
            wanted = np.indices(shape).reshape(len(shape), -1)
        else:
            wanted = self._wanted(symbol, ranges)
            shape = wanted.shape[1:]
        return self._picked(symbol, values, keyed, positions, wanted, shape)

    def _within(self, extent: Extent, key: Key, owners: Any, positions: Any) -> Any:
        """A ragged size has labels of its own for each owner, and as many members as those."""
        if whole_numbers(key.labels or []) is None:
            known, counts = self._ragged.setdefault(extent.size, {}), np.zeros(owners.max() + 1, int)
            is_first, positions = not known, np.zeros(len(owners), int)
            for k, place in enumerate(zip(owners.tolist(), np.array(key.labels)[key.codes], strict=True)):
                if is_first and place not in known:
                    known[place], counts[place[0]] = counts[place[0]], counts[place[0]] + 1
                positions[k] = known.get(place, -1)
        if extent.size and len(extent.size.domain.indices) == 1 and extent.size.name not in self.data:
            self.data[extent.size.name] = sizes = np.zeros(owners.max() + 1, int)
            np.maximum.at(sizes, owners, positions + 1)
        return positions

    def _wanted(self, symbol: Symbol, ranges: Sequence[Extent]) -> Any:
        """The positions of the members of a domain's leading indices."""
        indices = list(extents(symbol.domain))[: len(ranges)]
        guards = tuple(guard for guard in symbol.domain.guards if guard.free <= set(indices))
        if any(
            guard.kind == "in" and not guard.free.isdisjoint(indices)
            for guard in set(symbol.domain.guards) - set(guards)
        ):
            raise InputError(f"{self._chosen[symbol].origin} has too few labels for each entry of {symbol.name}")
        members = members_of(Domain(tuple(indices), guards), self._instance(self.data))
        return (members - [int(own.first.number or 0) for own in ranges]).T

    def _picked(
        self,
        symbol: Symbol,
        values: Any,
        keyed: Sequence[tuple[Extent, Key, bool]],
        positions: Any,
        wanted: Any,
        shape: tuple[int, ...],
    ) -> Any:
        """The values at the wanted positions, each of which must have just one."""
        reading = self._chosen[symbol]

        def entry(k: int) -> str:
            words = (key.labels[key.codes[k]] if key.labels else str(key.codes[k] + 1) for _, key, _ in keyed)
            return f"{symbol.name}[{', '.join(words)}]"

        if len(twice := np.flatnonzero(locate(positions, positions) != np.arange(len(positions[0])))):
            raise InputError(f"{reading.origin} gives {entry(twice[0])} twice")
        found = locate(positions, wanted)
        lacking = found < 0
        if reading.wide and isinstance(values, np.ndarray):
            lacking |= np.isnan(values[found])
        if lacking.any() and symbol.role != "set":
            orders = (self._orders.get(self._of(extent, key)) for extent, key, _ in keyed)
            place = wanted[:, lacking.argmax()]
            words = [
                order[k] if order else str(k + int(own[0].first.number or 0))
                for order, k, own in zip(orders, place, keyed, strict=True)
            ]
            hint = "a missing entry is never taken for 0: add it, or declare the parameter over a subset"
            raise InputError(f"{reading.origin} has no {symbol.name}[{', '.join(words)}]", hint=hint)
        if not reading.wide and len(spare := np.setdiff1d(np.arange(len(positions[0])), found)):
            raise InputError(f"{reading.origin} gives {entry(spare[0])}, which the declaration leaves out", symbol.span)
        if isinstance(values, np.ndarray):
            return values[found].reshape(shape + values.shape[1:])
        items: list[Any] = [values[k] if k >= 0 else [] for k in found]
        for length in reversed(shape[1:]):
            items = [items[start : start + length] for start in range(0, len(items), length)]
        return items


def _takes_members(symbol: Symbol) -> bool:
    return symbol.role == "set" or symbol.member_of is not None


def _is_flat(symbol: Symbol, reading: Keyed) -> bool:
    """A row for each member of the family, by position, beneath the labels of the last index."""
    return reading.wide and len(reading.keys) < len(symbol.domain.indices)


def _labelled(symbol: Symbol, reading: Keyed, values: Any) -> Iterator[tuple[Extent, Key, bool]]:
    """Each key with its range and whether it is to have all of it; then the same for the members among the values."""
    ranges = list(extents(symbol.domain).values())
    if symbol.role == "size" and not ranges:
        yield Extent(ONE, symbol.entry), reading.keys[0], True
        return
    if len(reading.keys) > len(ranges) - symbol.domain.rank * (symbol.role == "set"):
        raise InputError(f"{reading.origin} has more labels for each entry than {symbol.name} has indices", symbol.span)
    keyed = [ranges[0], ranges[-1]] if _is_flat(symbol, reading) else ranges
    for extent, key in zip(keyed, reading.keys, strict=False):
        yield extent, key, (extent.whole or reading.wide) and symbol.role != "set"
    if _takes_members(symbol) and not (isinstance(values, tuple) and not values):
        targets = [Extent(ONE, symbol.member_of)] if symbol.member_of is not None else ranges[-symbol.domain.rank :]
        columns = member_columns(reading.load() if values is None else values, len(targets), reading.origin)
        yield from ((extent, Key.met(column), False) for extent, column in zip(targets, columns, strict=True))


def _shape(symbol: Symbol, reading: Keyed) -> tuple[int, ...] | None:
    """If it is that of a plain array."""
    ranges = extents(symbol.domain).values()
    shape = (*(key.length for key in reading.keys), *reading.shape)
    shape = (math.prod(shape),) if len(ranges) == 1 and 1 in shape else shape
    return (
        shape if symbol.role == "parameter" and len(shape) == len(ranges) and all(own.whole for own in ranges) else None
    )


def _with_turned(reading: Keyed, symbol: Symbol, known: Callable[[Extent], set[str]]) -> Iterator[Keyed]:
    """The labels may show that the indices come in another order. In a long table, so may the headings."""
    ranges, keys = list(extents(symbol.domain).values()), reading.keys
    if not (len(set(ranges)) == len(keys) == len(ranges) <= 3 and all(key.labels for key in keys)):
        yield reading
        return
    turns = list(itertools.permutations(keys))
    if not reading.wide:
        turns.sort(key=lambda turn: -sum(map(names_size, (key.heading for key in turn), ranges)))
    for k, turn in enumerate(turns):
        named = (
            set(key.labels) == known(own)
            for key, own in zip(turn, ranges, strict=True)
            if key.labels and not whole_numbers(key.labels)
        )
        if k == 0 or any(named):
            yield replace(reading, keys=turn, likely=reading.likely and k == 0)
