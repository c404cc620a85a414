"""What a table's headings say of its columns."""

from __future__ import annotations

import re
from collections.abc import Sequence

from dualderive.expr import Symbol
from dualderive.expr.labels import Extent, extents
from dualderive.numeric.tables.cells import Row, is_number
from dualderive.parse.spelling import plain_name

# Headings that say that a column holds labels, whatever the problem calls its sizes.
_OF_LABELS = re.compile(r"#|name|label|id|index|no\.?|year|month|week|day|hour|period|.+[_ ]id|.+\\.+", re.IGNORECASE)
TAILS = ("from", "source", "tail", "origin", "start", "src")
HEADS = ("to", "target", "head", "destination", "end", "dst")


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


def owner(heading: str, parameters: Sequence[Symbol]) -> Symbol | None:
    exact = (own for own in parameters if own.name == plain_name(heading))
    return next(exact, None) or next((own for own in parameters if is_named(heading, own.name)), None)


def is_units(row: Row) -> bool:
    return not any(map(is_number, row.cells)) and bool(re.match(r"-?$|[(\[]|units?$", row.cells[0]))
