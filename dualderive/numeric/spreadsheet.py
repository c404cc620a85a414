"""Reads one array from a table, as spreadsheets save it."""

from __future__ import annotations

import csv
import io
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from dualderive.errors import InputError, Span

# A sign or an opening bracket, a currency, the digits, an exponent, and what may follow.
_NUMBER = re.compile(
    r"(?P<before>[-+(]?[$€£¥]?[-+]?)(?P<digits>[.,]?\d[\d.,]*)(?P<power>[eE][-+]?\d+)?(?P<after>[%$€£¥]?\)?)"
)
_GROUPED = {mark: re.compile(rf"[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_SPACED = re.compile(r"(?<=\d)[ '’\u00a0\u202f](?=\d{3}\b)|(?<=[$€£¥])\s|\s(?=[%$€£¥])")
_LACKING = re.compile(r"n/?a|nan|null|none|-?inf(inity)?|-+|#.*[!?A]|[-+.]?\d.*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Row:
    line: int
    cells: list[str]


def read_table(text: str, path: str) -> Any:
    """A matrix, or a list of rows if their lengths differ. Titles, headers, labels and notes are left out."""
    lines = text.splitlines()
    delimiter = _delimiter(lines)
    try:
        plain = np.array([line.split(delimiter) for line in lines if line.strip()], float)
        if plain.size and np.isfinite(plain).all() and delimiter != ";" and not _counts_up(plain[0].tolist()):
            return plain
    except ValueError:
        pass
    return _Table(lines, delimiter, path).read()


def _delimiter(lines: list[str]) -> str | None:
    """None for spaces. It is judged on the lines with most digits, and so not on titles."""
    if lines and (stated := re.fullmatch(r'"?sep=(.)"?', lines[0])):
        return stated[1]
    sample = [re.sub(r'"[^"]*"', "0", line) for line in lines[:200] if re.search(r"\d", line)]
    for delimiter in ";\t|,":
        if 2 * sum(delimiter in line for line in sample) > len(sample):
            return delimiter
    return None if any(re.search(r"\d +[-+.\d]", line) for line in sample[-1:]) else ","


class _Table:
    def __init__(self, lines: list[str], delimiter: str | None, path: str) -> None:
        self.lines, self.path, self.delimiter = lines, path, delimiter
        if delimiter is None:
            rows = [_Row(k, line.split()) for k, line in enumerate(lines, 1)]
        else:
            reader = csv.reader(io.StringIO("\n".join(lines)), delimiter=delimiter, skipinitialspace=True)
            rows = [_Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        self.rows = [row for row in rows if any(row.cells) and not re.match(r"# |#$|```", row.cells[0])]

    def read(self) -> Any:
        rows = self._without_labels(self._body())
        for row in rows:
            while not row.cells[-1]:
                row.cells.pop()
        self._refuse_numbered_header(rows)
        mark = self._decimal_mark(rows)
        values = [[self._number(row, cell, mark) for cell in row.cells] for row in rows]
        return np.array(values) if len(set(map(len, values))) == 1 else values

    def _body(self) -> list[_Row]:
        """The rows from the first with a number to the last; a row of words between them is an error."""
        numeric = [k for k, row in enumerate(self.rows) if any(map(_is_data, row.cells))]
        if not numeric:
            raise InputError(f"{self.path} holds no numbers")
        rows, before, after = (
            self.rows[numeric[0] : numeric[-1] + 1],
            self.rows[: numeric[0]],
            self.rows[numeric[-1] + 1 :],
        )
        if all(sum(map(bool, row.cells)) == 1 for row in rows):
            self._refuse_strays(before, rows, after)
        # An empty corner marks a header of numbers, as pandas writes.
        counted = [[str(k) for k in range(first, first + len(rows) - 1)] for first in (0, 1)]
        cornered = (
            not before and not rows[0].cells[0] and [row.cells[0] for row in rows[1:]] in counted and bool(rows[1:])
        )
        heading = rows[0] if cornered else before[-1] if before else None
        rows = rows[cornered:]
        if heading and not heading.cells[0] and heading.cells[1:2] != [""] and all(row.cells[0] for row in rows):
            self._refuse_totals(rows)
            return [_Row(row.line, row.cells[1:]) for row in rows]
        return rows

    def _refuse_strays(self, before: list[_Row], rows: list[_Row], after: list[_Row]) -> None:
        """In one column, a mistyped or lacking number at either end would pass for a header or a note."""
        for line in range(before[-1].line if before else 0, len(self.lines)):
            if self.lines[line] == '""' and (line < rows[-1].line or not after):
                raise self._error(_Row(line + 1, []), "", "this row has an empty cell", "write 0 if that is meant")
        above = [
            row for row in before[1:][-1:] if row.line == rows[0].line - 1 and re.search(r"\b\d", "".join(row.cells))
        ]
        below = [row for row in after[:1] if row.line == rows[-1].line + 1]
        for row in (*above, *below):
            raise self._error(row, "".join(row.cells), f"{''.join(row.cells)!r} is not a number")

    def _without_labels(self, rows: list[_Row]) -> list[_Row]:
        self._refuse_totals(rows)
        kept = sorted({k for row in rows for k, cell in enumerate(row.cells) if _is_data(cell)})
        # A column of words is dropped wherever it is.
        words = {
            k for k in range(min(len(row.cells) for row in rows)) if k not in kept and all(r.cells[k] for r in rows)
        }
        rows = [_Row(r.line, [cell for k, cell in enumerate(r.cells) if k >= kept[0] and k not in words]) for r in rows]
        for row in rows:
            if not any(row.cells):
                raise self._error(row, "", "this row has no numbers")
        return rows

    def _refuse_numbered_header(self, rows: list[_Row]) -> None:
        """Years, or pandas' 0, 1, 2 above decimals, at the top of a table that has no other header."""
        first, *others = rows
        if others and first.line == self.rows[0].line and all(map(str.isdecimal, first.cells)):
            decimals = all("." in cell for cell in others[0].cells)
            if _counts_up(list(map(int, first.cells))) and (first.cells[0] != "0" or decimals):
                hint = f"delete it if it is one, and write {first.cells[0]}.0 if it is data"
                raise self._error(first, first.cells[0], "this row could be a header", hint)

    def _refuse_totals(self, rows: list[_Row]) -> None:
        if rows[-1].cells and re.fullmatch(r"(grand )?totals?:?|sum:?", rows[-1].cells[0], re.IGNORECASE):
            raise self._error(rows[-1], rows[-1].cells[0], "this row looks like a total", "delete it, or rename it")

    def _decimal_mark(self, rows: list[_Row]) -> str:
        """Some number must settle it, if one such as 1,234 could be read either way."""
        doubtful = None
        for row in rows:
            for cell in row.cells:
                digits = found["digits"] if (found := _match(cell)) else ""
                if marks := re.findall(r"[.,]", digits):
                    if len(marks) > 1 and len(set(marks)) == 1:
                        return ",."[marks[0] == ","]
                    if not _GROUPED[marks[-1]].fullmatch(digits):
                        return str(marks[-1])
                    if marks[-1] == "," or self.delimiter == ";":
                        doubtful = doubtful or (row, cell)
        if doubtful:
            message = f"{doubtful[1]} could have a decimal mark or a thousands separator"
            raise self._error(*doubtful, message, "save the numbers without thousands separators, with a decimal point")
        return "."

    def _number(self, row: _Row, cell: str, mark: str) -> float:
        if not cell:
            raise self._error(row, "", "this row has an empty cell", "write 0 if that is meant")
        if (found := _match(cell)) and ("(" in found["before"]) == (")" in found["after"]):
            whole, _, fraction = found["digits"].partition(mark)
            separator = ",."[mark == ","]
            if (separator not in whole or _GROUPED[separator].fullmatch(whole)) and not re.search(r"[.,]", fraction):
                size = float(f"{whole.replace(separator, '')}.{fraction}{found['power'] or ''}")
                negative = not set(found["before"]).isdisjoint("-(")
                return (-size if negative else size) / (100 if "%" in found["after"] else 1)
        raise self._error(row, cell, f"{cell!r} is not a number")

    def _error(self, row: _Row, cell: str, message: str, hint: str = "") -> InputError:
        line = self.lines[row.line - 1]
        return InputError(message, Span(self.path, row.line, max(line.find(cell), 0) + 1, len(cell), line), hint)


def _counts_up(row: list[float]) -> bool:
    return len(row) > 1 and (row[0] == 0 or 1900 <= row[0] <= 2100) and bool(np.all(np.diff(row) == 1))


def _match(cell: str) -> re.Match[str] | None:
    cell = {"TRUE": "1", "FALSE": "0"}.get(cell.upper(), cell)
    return _NUMBER.fullmatch(_SPACED.sub("", cell.replace("−", "-").replace("–", "-").removeprefix("'")))


def _is_data(cell: str) -> bool:
    """A number, or something that stands where one is lacking or mistyped."""
    return bool(_match(cell) or (_LACKING.fullmatch(cell) and not re.search(r"\d.*[^\W\d]{2}|\d-\d+-\d|/\d+/", cell)))
