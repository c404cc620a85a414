"""What a table's headings say of its columns."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from dualderive.expr import Symbol
from dualderive.expr.labels import Extent, extents
from dualderive.numeric.tables.cells import Row, is_number
from dualderive.parse.spelling import plain_name

# Headings that say that a column holds labels, whatever the problem calls its sizes.
_OF_LABELS = re.compile(r"#|name|label|id|index|no\.?|year|month|week|day|hour|period|.+[_ ]id|.+\\.+", re.IGNORECASE)
CALENDAR = "jan feb mar apr may jun jul aug sep oct nov dec mon tue wed thu fri sat sun".split()  # noqa: SIM905
TAILS = ("from", "source", "tail", "origin", "start", "src", "fbus")
HEADS = ("to", "target", "head", "destination", "end", "dst", "dest", "tbus")
_OF_ARCS = re.compile(r"(arc|edge|line|link|branch|route)([_ ]?(id|no\.?))?", re.IGNORECASE)


def names_size(heading: str, extent: Extent) -> bool:
    """As `bus` does `buses`, and `City` does `cities`."""
    word, name = heading.lower(), extent.size.name.lower() if extent.size else ""
    return bool(word) and (name in (f"{word}s", f"{word}es", f"{word[:-1]}ies") or (word == name and len(word) > 1))


def is_named(heading: str, name: str) -> bool:
    """`Max flow (MW)` is `max_flow`. A single letter keeps its case."""
    word = plain_name(re.sub(r"\s*[(\[].*[)\]]$", "", heading)).replace(" ", "_")
    return word == name or (len(name) > 1 and word.lower() == name.lower())


def names_an_index(heading: str, symbol: Symbol) -> bool:
    return bool(
        any(names_size(heading, own) for own in extents(symbol.domain).values())
        or _OF_LABELS.fullmatch(heading)
        or heading in (index.hint for index in symbol.domain.outer.indices)
    )


def columns_of_indices(headings: Mapping[int, str], symbol: Symbol) -> list[int]:
    """The column of each index, if the headings say which, by the indices' sizes or as an arc's ends."""
    ranges = list(extents(symbol.domain).values())
    by_size = [[k for k, own in headings.items() if names_size(own, extent)] for extent in ranges]
    if all(len(own) == 1 for own in by_size) and len(set(map(tuple, by_size))) == len(ranges):
        return [k for (k,) in by_size]
    if len(ranges) != 2:
        return []
    words = {
        k: set(re.split(r"[\W_]", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", own).lower())) for k, own in headings.items()
    }
    first_two = list(headings)[:2]  # further on, `start` and `end` are times
    ends = [
        [k for k, own in words.items() if own.difference(() if k in first_two else ("start", "end")) & set(names)]
        for names in (TAILS, HEADS)
    ]
    if all(len(own) == 1 for own in ends) and ends[0] != ends[1]:
        return [k for (k,) in ends]
    if len(headings) < 3 or ranges[0].last != ranges[1].last:
        return []
    first, second, third = list(headings.values())[:3]
    is_pair = second + third in ("uv", "ij") or (second.endswith("1") and third == f"{second[:-1]}2")
    names_the_rows = _OF_ARCS.fullmatch(first) or (is_pair and _OF_LABELS.fullmatch(first))
    return list(headings)[1:3] if names_the_rows else []


def owner(heading: str, parameters: Sequence[Symbol]) -> Symbol | None:
    exact = (own for own in parameters if own.name == plain_name(heading))
    return next(exact, None) or next((own for own in parameters if is_named(heading, own.name)), None)


def is_units(row: Row) -> bool:
    return not any(map(is_number, row.cells)) and bool(re.match(r"-?$|[(\[]|[Uu]nits?$", row.cells[0]))
