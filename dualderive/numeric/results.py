"""A solution's numbers beside their labels: as rows, as CSV, as a workbook and as HTML."""

from __future__ import annotations

import csv
import html
import io
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from dualderive.immutable import immutable

Place: TypeAlias = tuple[str | int, ...]  # a label for each index, or its value where it has none

SECTIONS = {"variables": "variable", "multipliers": "multiplier", "reduced_costs": "reduced cost"}
_MOST_ROWS_SHOWN = 40
_MOST_COLUMNS_SHOWN = 20
_MOST_ROWS_IN_A_SHEET = 1_048_575


@immutable
class Legend:
    """Where each number of one array stands, in loop order."""

    headings: tuple[str, ...] = ()
    places: Sequence[Place] = ((),)

    @property
    def labelled(self) -> bool:
        return any(isinstance(own, str) for place in self.places[:1] for own in place)

    def entries(self, nested: Any) -> list[tuple[Place, Any]]:
        values = [nested]
        while values and isinstance(values[0], list):
            values = list(itertools.chain.from_iterable(values))
        return list(zip(self.places, values, strict=True))

    def columns(self) -> list[str | int]:
        """The labels of the second index, if the places fill a matrix."""
        if len(self.headings) != 2 or not self.places:
            return []
        top = [place[1] for place in itertools.takewhile(lambda own: own[0] == self.places[0][0], self.places)]
        side = dict.fromkeys(place[0] for place in self.places)
        return top if list(self.places) == list(itertools.product(side, top)) else []

    def cells(self, nested: Any, wide: bool = True) -> list[list[Any]]:
        """A table with its header."""
        entries = self.entries(nested)
        if not (top := self.columns() if wide else []):
            return [[*self.headings, "value"], *([*place, value] for place, value in entries)]
        rows = (entries[start : start + len(top)] for start in range(0, len(entries), len(top)))
        return [[self.headings[0], *top], *([row[0][0][0], *(value for _, value in row)] for row in rows)]


@immutable
class Results:
    """`found` is what `--json` prints. A name that has no legend is one number."""

    found: Mapping[str, Any]
    legends: Mapping[str, Legend]

    def _arrays(self, section: str) -> Iterator[tuple[str, Legend, Any]]:
        return ((name, self.legends.get(name, Legend()), own) for name, own in self.found.get(section, {}).items())

    def _rows(self, section: str) -> list[list[Any]]:
        return [
            [name, place, value] for name, legend, own in self._arrays(section) for place, value in legend.entries(own)
        ]

    def _depth(self) -> int:
        return max((len(own.headings) for own in self.legends.values()), default=0)

    def _long(self, section: str) -> list[list[Any]]:
        blank = [None] * self._depth()
        return [[name, *place, *blank[len(place) :], value] for name, place, value in self._rows(section)]

    def _header(self) -> list[str]:
        return ["name", *(f"index{k + 1}" for k in range(self._depth())), "value"]

    def csv(self) -> str:
        """A row for each number."""
        blank = [None] * self._depth()
        rows: list[list[Any]] = [
            ["kind", *self._header()],
            ["status", self.found["status"], *blank, self.found["value"]],
        ]
        rows += [[kind, *row] for section, kind in SECTIONS.items() for row in self._long(section)]
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([list(map(never_a_formula, row)) for row in rows])
        return text.getvalue()

    def workbook(self) -> bytes:
        """A sheet with the status, and one for each kind of number."""
        import openpyxl
        from openpyxl.cell import WriteOnlyCell
        from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

        def cell(sheet: Any, value: Any) -> Any:
            if not isinstance(value, str) and (value is None or abs(value) < float("inf")):
                return value
            made = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", str(value)))
            made.data_type = "s"  # or =A1 would be a formula
            return made

        sheets: dict[str, list[list[Any]]] = {"summary": [[key, self.found[key]] for key in ("status", "value")]}
        sheets["summary"] += [["note", note] for note in self.found.get("notes", ())]
        for section in SECTIONS:
            rows = self._long(section)
            for number, start in enumerate(range(0, len(rows), _MOST_ROWS_IN_A_SHEET), 1):
                title = section.replace("_", " ") + f" {number}" * (number > 1)
                sheets[title] = [self._header(), *rows[start : start + _MOST_ROWS_IN_A_SHEET]]
        book, saved = openpyxl.Workbook(write_only=True), io.BytesIO()
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append([cell(sheet, value) for value in row])
        book.save(saved)
        return saved.getvalue()

    def html(self) -> str:
        value = self.found["value"]
        parts = [f"<p><b>{self.found['status']}</b>{'' if value is None else f', with the value {value:.6g}'}</p>"]
        for section, kind in SECTIONS.items():
            arrays = list(self._arrays(section))
            if scalars := [[name, own] for name, legend, own in arrays if not legend.headings]:
                parts.append(_html_table(f"{kind}s", [["name", "value"], *scalars]))
            shown = [own for own in arrays if own[1].headings][:_MOST_ROWS_SHOWN]
            parts += [_html_table(f"{kind} {name}", legend.cells(own)) for name, legend, own in shown]
        words = filter(None, (self.found.get("reason"), *self.found.get("notes", ())))
        return "\n".join([*parts, *(f"<p>{html.escape(own)}</p>" for own in words)])


def never_a_formula(value: Any) -> Any:
    """Spreadsheets take a leading apostrophe to mean text."""
    is_risky = isinstance(value, str) and re.match(r"\s|[=+@-](?!\d+\Z)", value)
    return f"'{value}" if is_risky else value


def _html_table(caption: str, rows: Sequence[Sequence[Any]]) -> str:
    def line(row: Sequence[Any], tag: str) -> str:
        words = [f"{own:.6g}" if isinstance(own, float) else html.escape(str(own)) for own in row[:_MOST_COLUMNS_SHOWN]]
        cells = "".join(f"<{tag}>{word}</{tag}>" for word in words + ["…"] * (len(row) > len(words)))
        return f"<tr>{cells}</tr>"

    header, *body = rows
    lines = [line(header, "th"), *(line(row, "td") for row in body[:_MOST_ROWS_SHOWN])]
    lines += [line([f"… {len(body) - _MOST_ROWS_SHOWN} more"], "td")] * (len(body) > _MOST_ROWS_SHOWN)
    plain = "tex2jax_ignore mathjax_ignore"  # or Jupyter would typeset what stands between two dollar signs
    return f'<table class="{plain}"><caption>{html.escape(caption)}</caption>{"".join(lines)}</table>'
