"""Users' text as text: in a terminal, in LaTeX and in Markdown."""

from __future__ import annotations

import re
import unicodedata

from dualderive.render.typeset.symbols import COMMANDS

_SPECIAL_LETTERS = "ss ae AE oe OE o O l L i"
# Nothing here needs a font or an encoding beyond LaTeX's default.
_LATEX = {
    **{character: "\\" + character for character in "&%#_{}"},
    **{character: f"${command}$" for character, (command, _) in COMMANDS.items()},
    **{character: f"${character}$" for character in "<>|"},
    **{letter: rf"\{name}{{}}" for letter, name in zip("ßæÆœŒøØłŁı", _SPECIAL_LETTERS.split(), strict=True)},
    **dict(zip('–—‘’“”"', ("--", "---", "`", "'", "``", "''", "''"), strict=True)),
    **{small: f"$_{digit}$" for digit, small in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{small: f"$^{digit}$" for digit, small in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    "$": r"$\$$",
    "\\": r"$\backslash$",
    "^": r"\^{}",
    "~": r"\~{}",
    "`": r"\`{}",
    "…": r"\dots{}",
    "⁄": "/",
    "ᵀ": r"$^\top$",
}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)
_LONGEST_WORD = 20
_MARKDOWN = {
    **{character: "\\" + character for character in "\\`*_[]#|~"},
    "&": "&amp;",
    "<": "&lt;",
    ">": "&gt;",
    "$": r"<span>\$</span>",  # GitHub needs the span and Jupyter the backslash
}


def printable(text: str) -> str:
    """On one line, with no control or direction characters."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " if c.isspace() else "�" for c in text)


def _latex_character(character: str) -> str:
    if character in _LATEX or character.isascii():
        return _LATEX.get(character, character)
    base, *marks = list(unicodedata.normalize("NFKD", character))
    if base == character:
        return f"[U+{ord(character):04X}]"
    text = _latex_character(base)
    for mark in marks:
        if not unicodedata.combining(mark):
            text += _latex_character(mark)
        elif mark in _ACCENTS and base.isascii():
            text = f"\\{_ACCENTS[mark]}{{{text}}}"
    return text


def latex_text(text: str) -> str:
    """ASCII that pdflatex sets as this text. A character that its fonts lack shows as its code point."""
    pieces, run = [], 0
    for character in unicodedata.normalize("NFC", printable(text)):
        piece = _latex_character(character)
        run = 0 if character == " " else run + (len(piece) if piece.startswith("[") else 1)
        if run > _LONGEST_WORD:
            pieces.append(r"\allowbreak{}")
            run = 0
        pieces.append(piece)
    return "".join(pieces)


def markdown_text(text: str) -> str:
    return re.sub(r"[^\w ]|_", lambda found: _MARKDOWN.get(found[0], found[0]), printable(text))
