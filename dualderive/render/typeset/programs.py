"""A whole problem as an aligned block: its objective, `subject to`, `where`, its variables and its data."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest

from dualderive.render.typeset import declarations
from dualderive.render.typeset.boxes import EMPTY, Box, Cost, packed, row, wrap
from dualderive.render.typeset.columns import in_columns
from dualderive.render.typeset.listing import SIGNS, Listing, Tagged
from dualderive.render.typeset.notation import Notation, Table
from dualderive.render.typeset.printer import Printer
from dualderive.syntax import Tree

_WIDEST_TAGS = 0.25  # of a line; wider ones run on after their formulas


def tag_cell(notation: Notation, tag: Box) -> Box:
    return row(notation.gap("quad", Cost.CLAUSE), notation.space("quad"), notation.emphasis(tag, "tag"))


def tag_room(notation: Notation, tags: Sequence[Box]) -> float:
    """The width of the tags' column; 0 if they get none."""
    widest = max((tag.width for tag in tags), default=0)
    return widest if widest <= notation.room * _WIDEST_TAGS and notation.room - widest >= notation.narrowest else 0


def _tag(printer: Printer, constraint: Tagged) -> Box:
    parts = [printer.inline.box(tag) for tag in constraint.tags] or [printer.notation.words("kept")] * constraint.kept
    return tag_cell(printer.notation, printer.inline.bracketed(printer.notation.listed(parts)).box) if parts else EMPTY


def _key(notation: Notation, words: str) -> Box:
    return row(notation.emphasis(notation.words(words), "keyword"), notation.space("quad"))


def program(printer: Printer, listing: Listing, spelt: Callable[[Tree], Tree]) -> tuple[Table, list[str | Box]]:
    """The display, and the words on its variables and data."""
    tags = [_tag(printer, constraint) for constraint in listing.constraints]
    printer.names.glosses.clear()
    table = _in_columns(printer, listing, spelt, tags)
    # Real scalars need no words where their signs are shown and no data is.
    signed = all(
        own.attributes and not own.shape and not own.clauses and set(own.attributes) <= SIGNS.keys()
        for own in listing.variables
    )
    plain = table or (signed and not listing.given)
    table = table or _block(printer, listing, spelt, tags)
    return table, declarations.described(printer.inline, replace(listing, variables=()) if plain else listing, spelt)


def beside(notation: Notation, titled: Mapping[str, Table]) -> Table:
    """Tables that start with a column of keys, next to each other under their titles."""
    gap, stacks = row(*[notation.space("quad")] * 2), []
    for position, (title, (rows, alignment)) in enumerate(titled.items()):
        rows = [[_key(notation, title), *[EMPTY] * (len(alignment) - 1)], *rows]
        stacks.append([[row(gap, key) if position and key.width else key, *cells] for key, *cells in rows])
    blanks = [[EMPTY] * len(table.alignment) for table in titled.values()]
    rows = [[c for own, blank in zip(line, blanks, strict=True) for c in own or blank] for line in zip_longest(*stacks)]
    return Table(rows, "".join(table.alignment for table in titled.values()))


def _in_columns(printer: Printer, listing: Listing, spelt: Callable[[Tree], Tree], tags: Sequence[Box]) -> Table | None:
    found = in_columns(printer.inline, listing, spelt)
    if found is None:
        return None
    rows, alignment = found
    keys = [_key(printer.notation, words) for words in (listing.sense, "subject to")] + [EMPTY] * len(rows)
    marks = [EMPTY, *tags] + [EMPTY] * len(rows)
    rows = [[key, *cells, tag] for key, cells, tag in zip(keys, rows, marks, strict=False)]
    return table if (table := Table(rows, f"l{alignment}l")).width <= printer.room else None


def _block(printer: Printer, listing: Listing, spelt: Callable[[Tree], Tree], tags: Sequence[Box]) -> Table:
    notation = printer.notation
    margin = tag_room(notation, tags)
    printer = replace(printer, room=printer.room - _key(notation, "subject to").width - margin)
    constraints = [(printer.box(spelt(own.tree)), tag) for own, tag in zip(listing.constraints, tags, strict=True)]
    constants = packed((printer.box(spelt(tree)) for tree in listing.constants), notation.comma("quad"), printer.room)
    parts = {
        listing.sense: [(printer.box(spelt(listing.objective)), EMPTY)],
        "subject to": constraints + [(box, EMPTY) for box in declarations.signs(printer, listing.variables)],
        "where": [(box, EMPTY) for box in (*constants, *(printer.box(spelt(tree)) for tree in listing.definitions))],
    }
    return keyed(notation, parts, printer.room, bool(margin))


def keyed(notation: Notation, parts: Mapping[str, Sequence[tuple[Box, Box]]], room: float, margin: bool) -> Table:
    """Formulas with their tags, under keys at the left. With `margin` the tags have a column."""
    rows = []
    for key, bodies in parts.items():
        for position, (body, tag) in enumerate(bodies):
            lines = wrap(body if margin else row(body, tag), room, notation.space("quad"))
            block = [[EMPTY, line, EMPTY] for line in lines]
            block[0][0] = EMPTY if position else _key(notation, key)
            block[-1][2] = tag if margin else EMPTY
            rows += block
    return Table(rows, "lll")
