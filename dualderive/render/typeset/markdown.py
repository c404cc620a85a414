"""Markdown whose formulas survive GitHub as well as Jupyter.

GitHub reads Markdown inside dollars first. So formulas hold no backslash before punctuation, no `*`, `<`, `>` or square
bracket, and no `_` that could open emphasis; nor `\\operatorname`, which it bars.
"""

from __future__ import annotations

import base64
import re
from collections.abc import Sequence
from typing import ClassVar

from dualderive.render.typeset.boxes import Box
from dualderive.render.typeset.escape import markdown_text
from dualderive.render.typeset.latex import Latex
from dualderive.render.typeset.notation import Notation, Rows, Space

_ROOM = 42


def _without_emphasis(source: str) -> str:
    return re.sub(r"(?<![A-Za-z0-9])_", "_ ", source)


class Markdown(Latex):
    reads_back = False
    new_row = r" \cr"
    more_room = ""
    underscore = r"\underline{\ }"
    environments = ("aligned", "alignedat")
    respelt: ClassVar[dict[str, str]] = {
        "{": r"\lbrace",
        "}": r"\rbrace",
        "[": r"\lbrack",
        "]": r"\rbrack",
        "|": r"\vert",
        "‖": r"\Vert",
        "<": r"\lt",
        ">": r"\gt",
        "*": r"\ast",
    }
    spaces: ClassVar[dict[Space, Box]] = {**Latex.spaces, "thin": Box(r"\thinspace ", 0.17)}

    def __init__(self, pictures: bool = False) -> None:
        super().__init__()
        self.draws = "svg" if pictures else ""
        self.room, self.longest_inline = _ROOM, _ROOM * 0.55

    def text(self, text: str) -> str:
        """Inside `\\text`, where neither renderer has escapes."""
        return re.sub(r"[^\w .,:;'()=+/-]|_", " ", text)

    def verbatim(self, name: str) -> Box:
        text = self.underscore.join(rf"\texttt{{{self.text(part)}}}" for part in name.split("_"))
        return Box(f"{{{text}}}", 0.55 * len(name), edge="word")

    def named_operator(self, name: str) -> str:
        return rf"\mathop{{\mathrm{{{name}}}}}\nolimits"

    def heading(self, text: str, level: int) -> str:
        return f"{'#' * (level + self.titled)} {markdown_text(text)}"

    def inline(self, box: Box) -> str:
        return f"${_without_emphasis(self.write(box))}$"

    def paragraph(self, parts: Sequence[str | Box]) -> str:
        return "".join(markdown_text(part) if isinstance(part, str) else self.inline(part) for part in parts)

    def display(self, source: str, environment: bool = False) -> str:
        return f"$$\n{_without_emphasis(source)}\n$$"

    def numbered(self, rows: Rows, alignment: str, label: str) -> str:
        return Notation.numbered(self, rows, alignment, label)

    def images(self, drawings: Sequence[str]) -> str:
        encoded = (base64.b64encode(own.encode()).decode() for own in drawings)
        return " ".join(f"![picture](data:image/svg+xml;base64,{own})" for own in encoded)

    def passage(self, blocks: Sequence[str]) -> str:
        return Notation.passage(self, blocks)

    def document(self, passages: Sequence[str]) -> str:
        return Notation.document(self, passages)
