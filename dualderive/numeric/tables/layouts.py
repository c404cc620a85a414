"""Which rows of a table are its header and its body. Titles and notes are neither."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from dualderive.errors import InputError
from dualderive.immutable import immutable
from dualderive.numeric.tables.cells import Row, Table, are_quantities, is_lacking, is_number, label
from dualderive.numeric.tables.headings import CALENDAR, is_units

_YEARS = range(1900, 2201)
# What people write where a number should stand.
_STAND_IN = re.compile(
    r"\?+|tb[acd]|unknown|missing|pending|closed|free|nil|unlimited|unbounded|infinite|varies|n\.[ad]\.?|"
    r"(no|not|see) .+|zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|hundred",
    re.IGNORECASE,
)


@immutable
class Layout:
    table: Table
    above: list[Row]  # the header is among these
    body: list[Row]
    doubt: str = ""  # what it takes the first row for, if that is in doubt
    advice: str = ""  # how to settle that

    @property
    def width(self) -> int:
        return len(self.body[0].cells)

    def column(self, k: int) -> list[str]:
        return [label(row.cells[k]) for row in self.body]

    @cached_property
    def numeric(self) -> list[int]:
        """The columns that hold numbers, or should."""
        found = [k for k in range(self.width) if self._is_numeric(k) and not (k == 0 and self.has_row_names)]
        inside = range(1 if self.has_row_names else min(found, default=0), max(found, default=0))
        return sorted({*found, *(k for k in inside if not any(row.cells[k] for row in self.body))})

    @cached_property
    def words(self) -> list[int]:
        return [k for k in sorted({*range(self.width)} - {*self.numeric}) if any(row.cells[k] for row in self.body)]

    def _is_numeric(self, k: int) -> bool:
        if any(is_number(row.cells[k]) for row in self.body):
            # Names such as 1, 2 and spare have a heading; a column of numbers with one slip does not pass for them.
            return (
                k > 0 or not self.heading(0) or 2 * sum(is_number(row.cells[0]) for row in self.body) > len(self.body)
            )
        cells = [row.cells[k] for row in self.body]
        return any(cells) and all(not cell or is_lacking(cell) for cell in cells)

    @cached_property
    def has_row_names(self) -> bool:
        """Beneath an empty corner, as pandas and R write them."""
        return self.width > 1 and any(not row.cells[0] and all(row.cells[1:]) for row in self.above[-1:])

    def heading(self, k: int) -> str:
        return next((row.cells[k] for row in reversed(self._heads) if row.cells[k]), "")

    @cached_property
    def _heads(self) -> list[Row]:
        return [row for row in self.above if self.width == 1 or _filled(row) > 1 or row is self.above[-1]]

    def header(self, columns: Sequence[int]) -> list[str] | None:
        """The labels along the top of these columns. A row of units beneath them has no corner, or has repeats."""
        full = [row for row in self.above if all(row.cells[k] for k in columns)]
        distinct = [row for row in full if len({row.cells[k] for k in columns}) == len(columns)]
        chosen = [row for row in distinct if row.cells[0]][-1:] or distinct[-1:]
        return [label(chosen[0].cells[k]) for k in columns] if chosen else None


def whole_numbers(texts: Sequence[str]) -> list[int] | None:
    return [int(text) for text in texts] if all(re.fullmatch(r"-?\d{1,18}", text) for text in texts) else None


def counts_up(texts: Sequence[str], *starts: int) -> bool:
    return bool(texts) and any(
        texts[0] == str(k) and list(texts) == list(map(str, range(k, k + len(texts)))) for k in starts
    )


def are_years(texts: Sequence[str]) -> bool:
    numbers = whole_numbers(texts) or []
    return len(numbers) > 1 and numbers[0] in _YEARS and numbers[-1] in _YEARS and _increase(texts)


def _increase(texts: Sequence[str]) -> bool:
    return (numbers := whole_numbers(texts)) is not None and all(a < b for a, b in itertools.pairwise(numbers))


def layouts(table: Table, names_an_index: Callable[[str], bool]) -> Iterator[Layout]:
    """Of a table of numbers. There are two if its first numbers could be a header."""
    rows = table.rows
    if table.headed and rows[1:]:
        yield Layout(table, rows[:1], rows[1:])
        return
    first = next((k for k, row in enumerate(rows) if _has_numbers(row)), None)
    if first is None:
        raise no_numbers(table)
    above, body = rows[:first], without_notes(rows[first:])
    if above and above[-1].line == body[0].line - 1 and len(numeric := Layout(table, above, body).numeric) == 1:
        _refuse_stray(table, above, numeric[0])
    while (
        body[1:]
        and body[0].line < body[1].line - 1
        and _filled(body[0]) < _filled(body[1])
        and not _is_all_numbers(body[0])
    ):
        above, body = [*above, body[0]], body[1:]  # a title with a number beside it
    plain = Layout(table, above, body)
    start = next((k for k, row in enumerate(body) if k and _has_numbers(row)), 0)
    headed = Layout(table, [*above, *body[:start]], body[start:])
    layout = headed if start and _is_header(body[0], headed, plain, names_an_index) else plain
    if layout is plain and start == 1 and _could_be_header(body[0], headed, plain):
        number = next(filter(is_number, body[0].cells))
        yield from _either(headed, f"write {number}.0 for {number}")
    elif word := _word_for_a_number(layout, names_an_index):
        yield from _either(layout, f"write a number for {word!r}")
    else:
        yield layout


def no_numbers(table: Table) -> InputError:
    for row in table.rows[-1:]:
        for cell in (own for own in row.cells if are_quantities([own])):
            table.number(row, cell)
    return InputError(f"{table.origin} holds no numbers")


def _either(headed: Layout, advice: str) -> Iterator[Layout]:
    """With the last line of its header as data, and as it is."""
    *above, row = headed.above
    yield Layout(headed.table, above, [row, *headed.body], f"line {row.line} is data", advice)
    yield replace(headed, doubt=f"line {row.line} is a header", advice="delete that line")


def _word_for_a_number(layout: Layout, names_an_index: Callable[[str], bool]) -> str:
    """The word in the last line of a header, if that line could be the first row of data."""
    if not layout.above or layout.above[-1].line < layout.body[0].line - 1:
        return ""
    *earlier, row = layout.above
    values = [row.cells[k] for k in layout.numeric]
    words = [cell for cell in values if not is_number(cell)]
    if not (words and all(values)) or is_units(row) or any(map(names_an_index, row.cells)):
        return ""
    if all(map(_STAND_IN.fullmatch, words)) or (not values[1:] and are_quantities(words) and not _is_dated(words[0])):
        return words[0]
    if 0 not in layout.words:
        return ""
    is_headed = any(
        own.line == row.line - 1
        and not own.cells[0].endswith(":")
        and len({own.cells[k] for k in layout.numeric} - {""}) == len(values)
        for own in earlier[-1:]
    )
    names = [row.cells[0], *layout.column(0)]
    is_series = len({re.sub(r"\d+", "0", own) for own in names}) == 1 and row.cells[0] not in names[1:]
    is_series |= all(own[:3].lower() in CALENDAR for own in names) and _follows(*names[:2])
    return words[0] * (is_headed or is_series)


def _is_dated(heading: str) -> bool:
    return heading[:4].isdecimal() and int(heading[:4]) in _YEARS


def _follows(earlier: str, later: str) -> bool:
    return CALENDAR.index(later[:3].lower()) == CALENDAR.index(earlier[:3].lower()) + 1


def _filled(row: Row) -> int:
    return len(row.cells) - row.cells.count("")


def _is_all_numbers(row: Row) -> bool:
    return all(is_number(cell) for cell in row.cells if cell)


def _has_numbers(row: Row) -> bool:
    """Or stands where they are lacking."""
    values = row.cells[len(row.cells) > 1 :]
    return any(map(is_number, row.cells)) or (all(map(is_lacking, values)) and not re.fullmatch("-{3,}", values[0]))


def without_notes(rows: list[Row]) -> list[Row]:
    """A row right beneath the last numbers is kept, to be refused, if it could be one whose numbers are lacking."""
    last = next((k for k in reversed(range(len(rows))) if _has_numbers(rows[k])), len(rows) - 1)
    longest = max((len(own.cells[0].split()) for own in rows[: last + 1]), default=0)
    for row in rows[last + 1 :]:
        before, first = rows[last], row.cells[0]
        is_sentence = ":" in first or first.startswith(("*", "#")) or len(first.split()) > max(longest, 2)
        is_row = len(row.cells) == 1 or _filled(row) > 1 or not is_number(before.cells[0])
        if row.line > before.line + 1 or (is_sentence and len(row.cells) > 1) or not is_row:
            break
        last, longest = last + 1, max(longest, len(first.split()))
    return rows[: last + 1]


def _refuse_stray(table: Table, above: list[Row], column: int) -> None:
    """Over one column of numbers, a row whose number is mistyped or lacking would pass for a header."""
    row, cell = above[-1], above[-1].cells[column]
    has_header = any(own.cells[column] for own in above[:-1])
    if re.search(r"\b\d" if has_header else r"^[-+.]?\d(?!.*[^\W\d]{2})", cell) or (has_header and not cell):
        table.number(row, cell)


def _is_header(top: Row, headed: Layout, plain: Layout, names_an_index: Callable[[str], bool]) -> bool:
    corner, *others = top.cells
    beneath = headed.column(0)
    has_names = all(own and not is_number(own) for own in beneath)
    values = [top.cells[k] for k in headed.numeric if k]
    if not values or not all(values):
        return False
    if not corner:
        return (
            has_names
            or counts_up(beneath, 0, 1)
            or counts_up(values, 0, 1)
            or are_years(values)
            or not _is_all_numbers(top)
        )
    if is_number(corner) or is_lacking(corner) or all(map(is_lacking, values)):
        return False
    words = [cell for cell in values if not is_number(cell) and not is_lacking(cell)]
    if plain.header(plain.numeric) is not None and plain.width > 1:
        return False
    if 2 * len(words) > len(values) or (words and names_an_index(corner)) or not any(map(is_number, values)):
        return True
    if names_an_index(corner) and corner not in beneath:
        return counts_up(values, 0, 1) or (len(corner) > 1 and len(set(values)) == len(values) > 1)
    if not has_names:
        return corner.isalpha() and (counts_up(values, 0, 1) or (len(values) > 1 and _increase(values)))
    return are_years(others) and not any(are_years(row.cells[1:]) for row in headed.body)


def _could_be_header(top: Row, headed: Layout, plain: Layout) -> bool:
    """pandas numbers columns from 0. People number them from 1, beside the heading of the rows' names."""
    if plain.header(plain.numeric) is not None and (plain.width > 1 or plain.above[-1].line == top.line - 1):
        return False
    values = [top.cells[k] for k in headed.numeric]
    has_names = 0 in headed.words and len(values) > 1
    is_long = has_names and top.cells[0] in headed.column(0)
    is_scale = has_names and top.cells[0].isalpha() and len(top.cells[0]) > 2 and _are_evenly_spaced(values)
    return not is_long and (counts_up(values, 0, *[1] * has_names) or are_years(values) or is_scale)


def _are_evenly_spaced(texts: Sequence[str]) -> bool:
    """As 10, 20, 30 are."""
    if len(texts) < 3 or not all(re.fullmatch(r"-?\d{1,18}([.,]\d{1,18})?", text) for text in texts):
        return False
    steps = {b - a for a, b in itertools.pairwise(Fraction(text.replace(",", ".")) for text in texts)}
    return len(steps) == 1 and min(steps) > 0
