"""A table as its cells, from a text file, a workbook or a DataFrame; and the numbers that cells spell."""

from __future__ import annotations

import contextlib
import csv
import io
import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from numbers import Real
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from dualderive.errors import InputError, Span
from dualderive.expr.labels import plain_label
from dualderive.immutable import immutable

# A sign or an opening bracket, a currency, the digits, an exponent, and what may follow.
_NUMBER = re.compile(
    r"(?P<before>[-+(]?[$€£¥]?[-+]?)(?P<digits>[.,]?\d[\d.,]*)(?P<power>[eE][-+]?\d+|D[-+]\d+)?(?P<after>[%$€£¥]?\)?)"
)
_GROUPED = {mark: re.compile(rf"[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_SPACED = re.compile(r"(?<=\d)[ '’\u00a0\u202f](?=\d{3}\b)|(?<=[$€£¥])\s|\s(?=[%$€£¥])")
_WITH_DECIMAL_COMMA = re.compile(r"[-−]?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?([eE][-+]?\d+|\s?[%€])?")
_SPACED_DECIMALS = re.compile(r" *-?\d+(,\d+)?( +-?(0|[1-9]\d*)(,\d+)?)+\s*")
_FRACTION = re.compile(r"(-?[1-9]\d{0,2})/([1-9]\d{0,2})")
_OF_DATES = re.compile(r"date|day|week|month|year|period|season", re.IGNORECASE)
_INFINITE = re.compile(r"([-+−]?)(\.?inf|infinity|∞)", re.IGNORECASE)
_COMPLEX = re.compile(r"\(?[-+.\de]+[-+][.\d][-+.\de]*[ij]\)?|[-+.\de]*\dj")
# A number with its unit. A date, a time of day and an ordinal have none.
_QUANTITY = re.compile(
    r"[-+−]?\d[\d.,]*(?P<gap>\s?)(?!(?i:st|nd|rd|th|[ap]m|jan|feb|mar|apr|may|ju[nl]|aug|sept?|oct|nov|dec)\b)"
    r"(?P<unit>(?:[^\W\d_]|[°$€£¥%]/?[^\W\d_])(?:[^\W\d_]|[/^²³]|(?<=[m^])[23])*\.?)"
    r"|(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|Rs\.?|kr\.?|[A-Z]{1,2}\$|[₹₽₩])\s?\d[\d.,]*"
)
_LACKING = re.compile(r"<?n/?a>?|nan|null|none|-+|#.*[!?A]", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: list[str]


@immutable
class Table:
    """Without its empty rows and margins. All rows have one length."""

    origin: str  # for messages
    name: str  # of the file or the sheet
    rows: list[Row]
    lines: Sequence[str] = ()  # of a text file
    delimiter: str | None = ","
    headed: bool = False  # its first row is known to be the header

    @staticmethod
    def of(origin: str, name: str, rows: Iterable[Row], **more: Any) -> Table:
        comment = r"# |#$|```" if more.get("delimiter", ",") is None else r"# |```"  # `#` may head row numbers
        kept = [row for row in rows if any(row.cells) and row.cells != ["#"] and not re.match(comment, row.cells[0])]
        width = max((len(row.cells) for row in kept), default=0)
        if kept[1:] and _lacks_its_corner(kept, width, more.get("lines", ())):
            kept[0].cells.insert(0, "")
        for row in kept:
            row.cells.extend([""] * (width - len(row.cells)))
        used = [k for k in range(width) if any(row.cells[k] for row in kept)]
        if len(used) < width:
            kept = [Row(row.line, row.cells[used[0] : used[-1] + 1]) for row in kept]
        return Table(origin, name, kept, **more)

    def error(self, row: Row, cell: str, message: str, hint: str = "") -> InputError:
        line = self.lines[row.line - 1] if self.lines else ",".join(row.cells)
        return InputError(message, Span(self.origin, row.line, max(line.find(cell), 0) + 1, len(cell), line), hint)

    def numbers(self, rows: Sequence[Row], columns: Sequence[int]) -> Any:
        """A matrix, or a list of rows if some end early."""
        cells = [[row.cells[k] for k in columns] for row in rows]
        if self._mark == "." or (self._mark is None and self.delimiter != ";"):
            with contextlib.suppress(ValueError):
                if not np.isnan(plain := np.array(cells, float)).any():
                    return plain
        for own in cells:
            while own[1:] and not own[-1]:
                own.pop()
        values = [[self.number(row, cell) for cell in own] for row, own in zip(rows, cells, strict=True)]
        return np.array(values) if len(set(map(len, values))) == 1 else values

    def number(self, row: Row, cell: str) -> float | complex:
        if not cell:
            raise self.error(row, "", "this row has an empty cell", "write 0 if that is meant, and inf for no bound")
        if infinite := _INFINITE.fullmatch(cell):
            return -np.inf if infinite[1] in ("-", "−") else np.inf
        if _COMPLEX.fullmatch(cell):
            with contextlib.suppress(ValueError):
                return complex(cell.replace("i", "j"))
        if (found := _match(cell)) and ("(" in found["before"]) == (")" in found["after"]):
            if self._is_in_doubt(cell):
                hint = "save the numbers without thousands separators, with a decimal point"
                raise self.error(row, cell, f"{cell} could have a decimal mark or a thousands separator", hint)
            whole, _, fraction = found["digits"].partition(self._mark or ".")
            separator = ",."[self._mark == ","]
            if (separator not in whole or _GROUPED[separator].fullmatch(whole)) and not re.search(r"[.,]", fraction):
                size = float(f"{whole.replace(separator, '')}.{fraction}{found['power'] or ''}".replace("D", "e"))
                negative = not set(found["before"]).isdisjoint("-(")
                return (-size if negative else size) / (100 if "%" in found["after"] else 1)
        hint = "give a column's numbers in one unit, and put that in its heading" * are_quantities([cell])
        raise self.error(row, cell, f"{cell!r} is not a number", hint)

    def _is_in_doubt(self, cell: str) -> bool:
        """Where `;` parts the cells a comma is usually the decimal mark, though a label such as 1.2 has a point."""
        if self._mark is None:
            return "," in cell or ("." in cell and self.delimiter == ";")
        return (self._mark, self.delimiter, cell.count(",")) == (".", ";", 1) and "." not in cell

    def refuse_overflow(self, header: Row, rows: Sequence[Row]) -> None:
        """In a text, a number beyond the header's end means that some cell was cut in two."""
        if not self.lines or self.lines[header.line - 1].rstrip("\r ").endswith(self.delimiter or " "):
            return
        end = max(k for k, cell in enumerate(header.cells) if cell) + 1
        for row in rows if end < len(header.cells) else ():
            if extra := next(filter(is_number, row.cells[end:]), ""):
                hint = "quote a cell that holds the separator, and give each column a heading"
                raise self.error(row, extra, "this row has more cells than the header", hint)

    @cached_property
    def _mark(self) -> str | None:
        """The decimal mark, if some number settles it: 1,234 could be read either way."""
        if not self.lines:
            return "."
        for cell in (cell for row in self.rows for cell in row.cells if "." in cell or "," in cell):
            digits = found["digits"] if (found := _match(cell)) else ""
            if marks := re.findall(r"[.,]", digits):
                if len(marks) == 1 and not _GROUPED[marks[0]].fullmatch(digits):
                    return str(marks[0])
                if len(set(marks)) > 1 or (marks[1:] and _GROUPED[marks[0]].fullmatch(digits)):
                    return ",."[marks[0] == ","]
        return None


def _lacks_its_corner(rows: list[Row], width: int, lines: Sequence[str]) -> bool:
    """R's write.table puts nothing above the rows' names, and nor does pandas' print."""
    header, *others = (row.cells for row in rows)
    is_short = len(header) == width - 1 and all(own and not is_number(own) for own in header)
    if not (is_short and rows[0].line + 1 == rows[1].line and all(len(own) == width and own[-1] for own in others)):
        return False
    texts = [lines[row.line - 1] for row in rows] if lines else [""]
    if all(own[0].isdecimal() for own in others) and all(text.startswith('"') for text in texts):
        return True
    starts = (0, 1) if texts[0].startswith(" ") else (1,)
    counts = any(all(own[0] == str(k) for k, own in enumerate(others, start)) for start in starts)
    return bool(others[1:]) and (counts or (width > 2 and not is_number(others[0][0])))


def _match(cell: str) -> re.Match[str] | None:
    cell = {"TRUE": "1", "FALSE": "0"}.get(cell.upper(), cell)
    return _NUMBER.fullmatch(_SPACED.sub("", cell.replace("−", "-").replace("–", "-").removeprefix("'")))


def is_number(cell: str) -> bool:
    is_date = cell.count(".") == 2 and bool(re.fullmatch(r"\d\d?\.\d\d?\.\d+", cell))
    return bool(_match(cell) or _INFINITE.fullmatch(cell) or _COMPLEX.fullmatch(cell)) and not is_date


def are_quantities(cells: Iterable[str]) -> bool:
    """As `3 kg` and `500 g` are, but not the seats `1A` and `2B`."""
    units = set[str]()
    for cell in (own for own in cells if own and not is_lacking(own)):
        if not (found := _QUANTITY.fullmatch(cell)):
            return False
        units.add(found["unit"] if found["unit"] and not found["gap"] and not found["unit"].islower() else "")
    return len(units) == 1


def is_lacking(cell: str) -> bool:
    """As #N/A."""
    return bool(_LACKING.fullmatch(cell))


def label(value: Any) -> str:
    """One spelling for 3, 3.0 and "3", and for a date as text and as an object."""
    text = plain_label(_text(value)).removesuffix(" 00:00:00")
    if text.startswith("'") and text[1:2] in tuple("=+-@"):  # as spreadsheets keep text from being a formula
        return text[1:]
    return text[:-2] if text.endswith(".0") and text[:-2].removeprefix("-").isdecimal() else text


def _text(value: Any) -> str:
    if value is None or (isinstance(value, Real) and value != value):
        return ""
    return str(value).strip()


def from_text(text: str, path: str) -> Table:
    lines = text.split("\n")
    stated = re.fullmatch(r'"?sep=(.)"?', lines[0])
    delimiter = stated[1] if stated else _delimiter(lines)
    cleaned = text if delimiter else "\n".join(" ".join(line.split()) for line in lines)
    reader = csv.reader(io.StringIO(cleaned), delimiter=delimiter or " ", skipinitialspace=True)
    rows = [Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader][bool(stated) :]
    table = Table.of(path, PurePath(path).stem, rows, lines=lines, delimiter=delimiter)
    if "/" in text and table.rows:
        _divide_fractions(table.rows)
    for row, after in itertools.zip_longest(rows, rows[1:]) if '""' in lines else ():
        if lines[row.line - 1] == '""' and (not after or not any(after.cells) or is_number(after.cells[0])):
            table.number(row, "")  # that is how a lone column's empty cell is saved
    return table


def _divide_fractions(rows: list[Row]) -> None:
    """Beside or beneath a corner, and under a heading of dates, 1/3 is a label."""
    rows = list(itertools.dropwhile(lambda row: row.cells[1:] and not any(row.cells[1:]), rows)) or rows  # titles
    top = rows[0].cells
    skipped = int(not (is_number(top[0]) or _FRACTION.fullmatch(top[0])))
    columns = [k for k, cell in enumerate(top) if (k >= skipped or not top[1:]) and not _OF_DATES.search(cell)]
    for row, k in itertools.product(rows[skipped:], columns):
        if found := _FRACTION.fullmatch(row.cells[k]):
            row.cells[k] = f"{10**20 * int(found[1]) // int(found[2])}e-20"  # with no decimal mark to settle


def as_one_column(table: Table) -> Table | None:
    """If its commas could be decimal marks: a spreadsheet that puts `;` between cells has none in a lone column."""
    if not table.lines or table.delimiter != "," or any(len(row.cells) != 2 for row in table.rows[:1]):
        return None
    rows = [Row(row.line, [",".join(filter(None, row.cells))]) for row in table.rows]
    body = list(itertools.dropwhile(lambda row: not is_number(row.cells[0]) and "," not in row.cells[0], rows))
    if not body or not all(_WITH_DECIMAL_COMMA.fullmatch(table.lines[row.line - 1].strip()) for row in body):
        return None
    return replace(table, rows=rows, delimiter=";")


def _delimiter(lines: list[str]) -> str | None:
    """None for spaces. It is judged first on the lines with digits, and so not on titles."""
    unquoted = [re.sub(r'"[^"]*"', "0", line) for line in lines[:200] if line.strip()]
    sample = [line for line in unquoted if re.search(r"\d", line)]
    if any("," in line for line in sample) and all(map(_SPACED_DECIMALS.fullmatch, sample)):
        return None
    for judged, delimiter in itertools.product((sample, unquoted), ";\t|,"):
        if 2 * sum(delimiter in line for line in judged) > len(judged):
            return delimiter
    spaced = [len(words := line.split()) > 1 and is_number(words[-1]) for line in sample]
    if any(spaced[-1:]) or 2 * sum(spaced) > len(spaced):
        return None
    return max(",;\t|", key=lambda own: sum(own in line for line in unquoted) * (not sample))


def from_workbook(path: str) -> list[Table]:
    """Each sheet, with the values that its formulas had when it was saved."""
    import openpyxl

    book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    with contextlib.closing(book):
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs state them wrongly
        return [
            Table.of(f"{path}[{sheet.title}]", sheet.title.strip(), _rows(sheet.iter_rows(values_only=True)))
            for sheet in book.worksheets
        ]


def from_frame(frame: Any, name: str) -> Table:
    """An index that has names or labels comes first, as columns."""
    index = frame.index
    counts = index.nlevels == 1 and index.name is None and index.dtype.kind in "iu"
    heads = [] if counts and list(index) == list(range(len(index))) else [own or "" for own in index.names]
    keys = [index.get_level_values(level) for level in range(len(heads))]
    columns = [frame.iloc[:, k].tolist() for k in range(frame.shape[1])]
    rows = [[*heads, *frame.columns], *zip(*keys, *columns, strict=True)]
    return Table(f"the DataFrame {name}", name, list(_rows(rows)), headed=True)


def _rows(rows: Iterable[Iterable[Any]]) -> Iterable[Row]:
    return (Row(line, list(map(_text, cells))) for line, cells in enumerate(rows, 1))
