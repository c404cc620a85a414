"""TeX's tokens, each with its place in the file."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import field, replace
from enum import IntEnum
from typing import Literal

from pylatexenc import latexwalker, macrospec

from dualderive.errors import InputError, Span
from dualderive.immutable import immutable
from dualderive.parse.source import Source

PARAGRAPH = r"\par"
# Markdown's and Wikipedia's delimiters of mathematics, and what HTML makes of some signs.
_FENCE = re.compile(r"(```+ *(?:math|latex|tex)\b|<math\b[^<>]{0,80}>)([^`]*?)(```+|</math>)")
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&amp;": "&", "&nbsp;": " ", "$`": "$", "`$": "$"}
_ENTITY = re.compile("|".join(map(re.escape, _ENTITIES)))
_TAG = re.compile(r"</?(?:br|li|ul|div|center) ?/?>|<https?://[^<>\s]*>")
_PER_CENT = re.compile(r"(?<=\d)%(?=[ ,.)])")
_ENVIRONMENT = re.compile(r"\s*\{\s*([\w@-]+)[*!]?\s*\}")


class Gap(IntEnum):
    """What stands before a token, from nothing to a `\\quad`."""

    NONE = 0
    SPACE = 1
    NEWLINE = 2
    THIN = 3
    CELL = 4
    WIDE = 5


@immutable
class Token:
    text: str
    start: int
    end: int
    source: Source = field(repr=False)
    gap: Gap = Gap.NONE
    kind: Literal["sign", "letter", "digit", "word", "stop", "break", "label"] = "sign"
    font: str = ""
    typed: str = ""  # of a letter: its LaTeX, with accents and fonts
    place: Literal["prose", "inline", "display"] = "prose"

    @property
    def span(self) -> Span:
        return span_of([self])


def span_of(tokens: Sequence[Token]) -> Span:
    first, last = tokens[0], tokens[-1]
    text, start, end = first.source.text, min(first.start, last.start), max(first.end, last.end)
    unclosed = text.count("{", start, end) - text.count("}", start, end)
    while unclosed > 0 and text[end : end + 1] == "}":
        unclosed, end = unclosed - 1, end + 1
    return first.source.span(start, end)


def refusal(message: str, tokens: Sequence[Token], hint: str = "") -> InputError:
    return InputError(message, span_of(tokens), hint)


def tokenise(source: Source) -> Iterator[Token]:
    """Without comments. `\\begin{align*}` is the one token `\\begin{align}`, and `$$` is two."""
    text = _plain(source.text)
    walker = latexwalker.LatexWalker(text, macrospec.LatexContextDb())
    state, position = walker.make_parsing_state(), 0
    while True:
        try:
            found = walker.get_token(position, environments=False, parsing_state=state)
        except latexwalker.LatexWalkerEndOfStream:
            return
        start, blank = found.pos, text[position : found.pos]
        word = "\\" + found.arg if found.tok == "macro" else "$" if found.arg == "$$" else found.arg
        position = start + len(word) + (found.tok == "comment")
        if word == "\n\n" or blank.count("\n") > 1:
            yield Token(PARAGRAPH, start, start + 1, source)
        if word == "\n\n" or found.tok == "comment":
            continue
        if word in (r"\begin", r"\end") and (name := _ENVIRONMENT.match(text, position)):
            word, position = f"{word}{{{name[1]}}}", name.end()
        starts_line = "\n" in blank or not start or text[start - 1] == "\n"
        gap = Gap.NEWLINE if starts_line else Gap.SPACE if blank else Gap.NONE
        yield Token("\\ " if word[1:].isspace() else word, start, position, source, gap)


def _plain(text: str) -> str:
    """As plain LaTeX of the same length, so that every place stays where it is."""
    text = _FENCE.sub(_unfenced, text)
    text = _ENTITY.sub(lambda found: _ENTITIES[found[0]].ljust(len(found[0])), text)
    text = _TAG.sub(lambda found: r"\\".ljust(len(found[0])), text)
    return _PER_CENT.sub("％", text)


def _unfenced(found: re.Match[str]) -> str:
    inline = found[1] == "<math>" and r"\begin" not in found[2]
    opening, closing = ("", "") if re.search(r"\$|\\\[", found[2]) else (r"\(", r"\)") if inline else (r"\[", r"\]")
    return opening.ljust(len(found[1])) + found[2] + closing.ljust(len(found[3]))


class Cursor:
    """Tokens that wait to be read, with TeX's ways of taking an argument."""

    def __init__(self, tokens: Iterable[Token]) -> None:
        self._waiting = list(tokens)[::-1]

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def pop(self) -> Token:
        return self._waiting.pop()

    def push(self, tokens: Sequence[Token]) -> None:
        self._waiting += reversed(tokens)

    def peek(self, ahead: int = 0) -> str:
        return self._waiting[-1 - ahead].text if ahead < len(self._waiting) else ""

    def gap(self, ahead: int = 0) -> Gap:
        return self._waiting[-1 - ahead].gap if ahead < len(self._waiting) else Gap.WIDE

    def take(self, text: str) -> bool:
        return self.peek() == text and bool(self.pop())

    def until(self, closing: Container[str], opening: str = "") -> tuple[list[Token], Token | None]:
        """What stands before the closing token, and that token if it comes. Each `opening` asks for one more."""
        inside, depth = list[Token](), 0
        while self:
            token = self.pop()
            if token.text in closing and not depth:
                return inside, token
            depth += (token.text == opening) - (token.text in closing)
            inside.append(token)
        return inside, None

    def argument(self) -> list[Token]:
        if not self or self.peek() == "}":
            return []
        token = self.pop()
        return self.group(token) if token.text == "{" else [token]

    def group(self, opening: Token) -> list[Token]:
        inside, closing = self.until(("}",), "{")
        return inside if closing else [replace(opening, text="unclosed {"), *inside]

    def optional(self) -> list[Token] | None:
        return self.until(("]",), "[")[0] if self.take("[") else None


def spelt(tokens: Iterable[Token]) -> str:
    return "".join(token.text for token in tokens)
