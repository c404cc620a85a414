"""A piece of a problem file's text that knows where each of its characters stands."""

from __future__ import annotations

import bisect
import re
from collections.abc import Iterable, Sequence

from dualderive import lazy
from dualderive.errors import Span, blanked
from dualderive.syntax import Tree

_ESCAPE = lazy.pattern(r"\\(?:x..|u....|U........|.)", re.DOTALL)
_LONGEST_QUOTE = 48


class Source:
    """The text of one YAML scalar, which stands from `start` to `end` (line and column, from 0) in the file's lines."""

    tree: Tree | None = None  # what the text means, if another reader has parsed it

    def __init__(
        self, text: str, file: str, lines: Sequence[str], start: tuple[int, int], end: tuple[int, int], style: str = ""
    ) -> None:
        self.text, self.style = text, style
        self._file, self._lines, self._start, self._end = file, lines, start, end
        self._verbatim = not style and start[0] == end[0] and end[1] - start[1] == len(text)
        # Runs of the text that the file holds verbatim: where each starts in the text, and in the file.
        self._offsets: list[int] = []
        self._places: list[tuple[int, int]] = []

    @staticmethod
    def alone(text: str, file: str) -> Source:
        lines = text.split("\n")
        return Source(text, file, lines, (0, 0), (len(lines) - 1, len(lines[-1])))

    def emptied(self) -> Source:
        """No text, at the same place."""
        return Source("", self._file, self._lines, self._start, self._start)

    def part(self, start: int, end: int) -> Source:
        return Source(self.text[start:end], self._file, self._lines, self._place(start), self._place(end))

    @property
    def whole(self) -> Span:
        return self.span(0, len(self.text.rstrip()))

    @property
    def spans_lines(self) -> bool:
        return self._start[0] != self._end[0]

    def span(self, start: int, end: int) -> Span:
        """Of text[start:end], as far as that is on one line."""
        if self._verbatim:
            line, column = self._start
            return Span(self._file, line + 1, column + start + 1, end - start, self._lines[line])
        (line, column), (last_line, last) = self._place(start), self._place(max(start, end - 1))
        width = (last + 1 if last_line == line else len(self._lines[line].rstrip())) - column
        return Span(self._file, line + 1, column + 1, max(1, width), self._lines[line])

    def _place(self, offset: int) -> tuple[int, int]:
        if not self._offsets:
            self._align()
        run = max(0, bisect.bisect_right(self._offsets, offset) - 1)
        line, column = self._places[run]
        return line, min(column + max(0, offset - self._offsets[run]), len(self._lines[line]))

    def _align(self) -> None:
        """Follows the text through the file, past indentation, folded line breaks, quotes and escapes."""
        line, column = (self._start[0] + 1, 0) if self.style in ("|", ">") else self._start
        last_line = min(self._end[0], len(self._lines) - 1)
        column += self.style in ("'", '"')
        for match in re.finditer(r"\S", self.text):
            character = match.group()
            while line <= last_line:
                raw = self._lines[line]
                escape = _ESCAPE.match(raw, column) if self.style == '"' else None
                if column >= len(raw):
                    line, column = line + 1, 0
                elif escape and escape.group()[1] in "nrt ":
                    column = escape.end()
                elif escape or raw[column] == character:
                    if not self._offsets or self._places[-1] != (line, column - match.start() + self._offsets[-1]):
                        self._offsets.append(match.start())
                        self._places.append((line, column))
                    column = escape.end() if escape else column + 1 + (character == self.style == "'")
                    break
                else:
                    column += 1
        if not self._offsets:
            self._offsets, self._places = [0], [self._start]


def typed(where: Tree | Span | None) -> str:
    """What the user typed there, shortened if it is long."""
    span = where.span if isinstance(where, Tree) else where
    text = span.source_line[span.column - 1 : span.column - 1 + span.width] if span else ""
    return shortened(text)


def shortened(text: str) -> str:
    text = blanked(text[: _LONGEST_QUOTE + 1])
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "..."


def next_character(span: Span | None) -> str:
    return span.source_line[span.column - 1 + span.width :][:1] if span else ""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """`did you mean ...?`, or nothing if no choice is close."""
    by_spelling = {choice.lower().replace("_", ""): choice for choice in sorted(choices, reverse=True)}
    import difflib

    close = difflib.get_close_matches(word[:80].lower().replace("_", ""), by_spelling, n=1, cutoff=0.75)
    return f"did you mean `{by_spelling[close[0]]}`?" if close else ""


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number} {one if number == 1 else many or one + 's'}"
