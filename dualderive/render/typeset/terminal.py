"""Unicode mathematics for a terminal. Widths are in columns."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Sequence
from typing import Literal

from dualderive.render.typeset.boxes import EMPTY, Box, Cost, Edge, Height, breakable, columns_width, joined, row, wrap
from dualderive.render.typeset.escape import printable
from dualderive.render.typeset.notation import Accent, Notation, Rows, Space, Style

_MARGIN = "    "
_UNSAID = "\u2063"  # the comma of c[i,j], which goes unwritten in cᵢⱼ
_LOWERED = dict(zip("0123456789+−=(),aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎,ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True))
_RAISED_NUMBERS = dict(zip("0123456789+−()ᵀ*′†H", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ᵀ*′†ᴴ", strict=True))
_RAISED = _RAISED_NUMBERS | dict(
    zip("abcdefghijklmnoprstuvwxyzABDEGHIJKLMNOPRTUVW×", "ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᴬᴮᴰᴱᴳᴴᴵᴶᴷᴸᴹᴺᴼᴾᴿᵀᵁⱽᵂˣ", strict=True)
)
_SUPERSCRIPTS = set(_RAISED.values())
_VULGAR = {"1/2": "½", "1/4": "¼"}
_ACCENTS = {"bar": "\u0304", "hat": "\u0302", "tilde": "\u0303"}
_SIGNS = {"⋆": "*", "⊤": "ᵀ", "⋅": "·", "ϵ": "ε", "ϕ": "φ"}
_SPACES = {"none": "", "comma": _UNSAID, "factor": "", "auto": " ", "thin": " ", "word": " ", "quad": "  ", "if": "   "}
_ENDS_IN_A_WORD = re.compile(r"[_^]\w+$")
_COLOURS = {"heading": "1", "keyword": "36", "tag": "33"}


def columns(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


@functools.lru_cache(maxsize=4096)
def _leaf(text: str, edge: Edge = "") -> Box:
    return Box(text, columns(text), edge=edge)


@functools.lru_cache(maxsize=1024)
def _words(text: str) -> Box:
    return joined(map(_leaf, printable(text).split(" ")), breakable(_leaf(_SPACES["word"]), Cost.WORD))


def _translated(text: str, small: dict[str, str]) -> str | None:
    return "".join(map(small.__getitem__, text)) if small.keys() >= set(text) else None


def _marked(mark: str, text: str, pair: str) -> str:
    return mark + (text if text.isalnum() or len(text) == 1 else pair[0] + text + pair[1])


class Terminal(Notation):
    built_up = False
    narrowest = 44

    def __init__(self, width: int, colour: bool = False) -> None:
        self.width, self.colour = width, colour
        self.room = width - len(_MARGIN)
        self.longest_inline = max(self.room * 0.6, 30)
        self._spaces = {kind: _leaf(text) for kind, text in _SPACES.items()}

    def sign(self, character: str) -> Box:
        return _leaf("Σ" if character == "∑" and not self.capital_sigma else _SIGNS.get(character, character))

    def space(self, kind: Space) -> Box:
        return self._spaces[kind]

    def letters(self, text: str, upright: bool = False) -> Box:
        return _leaf(printable(text), "digit" if text[0].isdigit() else "word" if len(text) > 1 else "")

    def verbatim(self, name: str) -> Box:
        return _leaf(printable(name), "word")

    def words(self, text: str) -> Box:
        return _words(text)

    def operator(self, name: str) -> Box:
        return _leaf(name, "operator")

    def accent(self, base: Box, accent: Accent) -> Box:
        if accent == "cal":
            return _leaf(unicodedata.lookup("SCRIPT CAPITAL L") if base.text == "L" else base.text + "cal")
        return _leaf(base.text + _ACCENTS[accent])

    def scripts(self, below: Box | None, above: Box | None, exponent: bool = False, indices: Box | None = None) -> Box:
        label = "" if below is None else self._lowered(below) or self._spelt_out(below)
        place = "" if indices is None else self._lowered(indices) or f"[{self.write(indices).replace(_UNSAID, ',')}]"
        if label and place and not place.startswith("["):
            place = f"[{self.write(indices or EMPTY).replace(_UNSAID, ',')}]" if label[0] == "_" else "," + place
        upper = "" if above is None else self.write(above)
        small = _translated(upper, _RAISED_NUMBERS if exponent else _RAISED)
        mark = _marked("^", upper, "()") if small is None else small
        text = label + mark + place if place.startswith("[") and not exponent and upper != "ᵀ" else label + place + mark
        return _leaf(text, "word" if _ENDS_IN_A_WORD.search(text) else "")

    def _lowered(self, box: Box) -> str | None:
        if any(leaf.edge == "word" for leaf in box.leaves()):
            return None
        return _translated(self.write(box).replace(_UNSAID, ""), _LOWERED)

    def _spelt_out(self, box: Box) -> str:
        text = self.write(box)
        return text if text in ("∞", "*") else _marked("_", text, "{}")

    def big(self, operator: str, below: Sequence[Box], above: Box | None, style: Style) -> Box:
        lower, upper = ", ".join(map(self.write, below)), self.write(above or EMPTY)
        small, high = _translated(lower, _LOWERED), _translated(upper, _RAISED)
        if small is None or high is None or "," in lower or re.search("[a-z]{2}", lower):
            first, comma, others = lower.partition(", ")
            spelt = f"{first}..{upper}{comma}{others}" if upper else lower
            small, high = "_" + (spelt if len(spelt) == 1 else f"{{{spelt}}}"), ""
        first, *pieces = (self.sign(operator).text + small + high).split(", ")
        return joined((_leaf(text, "operator") for text in (first, *pieces)), self.comma(cost=Cost.FACTOR))

    def fence(self, inner: Box, pair: str, style: Style) -> Box:
        return row(_leaf(pair[0]), inner, _leaf(pair[1]), nested=True)

    def fraction(self, top: Box, bottom: Box, style: Style) -> Box | None:
        vulgar = style is not Style.SCRIPT and _VULGAR.get(f"{top.text}/{bottom.text}")
        return _leaf(vulgar, "digit") if vulgar else None

    def root(self, inner: Box) -> Box:
        return row(_leaf("√"), inner if inner.width == 1 else self.fence(inner, "()", Style.INLINE), Box(edge="word"))

    def _lines(self, rows: Rows, alignment: str, gap: str = "") -> list[str]:
        widths = columns_width(rows)
        lines: list[str] = []
        for cells in rows:
            padded = []
            for cell, width, side in zip(cells, widths, alignment, strict=True):
                padding = _leaf(" " * int(width - cell.width))
                padded.append(row(padding, cell) if side == "r" else row(cell, padding))
            lines += self.write(joined(padded, _leaf(gap))).split("\n")
        return lines

    def _tall(self, lines: Sequence[str], left: str, right: str = "") -> Box:
        """Each side is drawn from its pieces for the top, a plain row, the middle and the bottom."""
        places = [2 if k == (len(lines) - 1) // 2 else 1 for k in range(len(lines))]
        places[0], places[-1] = 0, 3
        drawn = [f"{left[k]} {line}" + (right and f" {right[k]}") for k, line in zip(places, lines, strict=True)]
        return Box("\n".join(drawn), columns(drawn[0]), Height.ROWS)

    def matrix(self, rows: Rows) -> Box:
        lines = self._lines(rows, "r" * len(rows[0]), "  ")
        return self._tall(lines, "⎡⎢⎢⎣", "⎤⎥⎥⎦") if len(lines) > 1 else _leaf(f"[{lines[0]}]")

    def cases(self, rows: Rows) -> Box:
        return self._tall(self._lines(rows, "l" * len(rows[0]), "   "), "⎧⎪⎨⎩")

    def _coloured(self, box: Box, role: str) -> Box:
        return row(Box(f"\x1b[{_COLOURS[role]}m"), box, Box("\x1b[0m")) if self.colour else box

    def emphasis(self, box: Box, role: Literal["keyword", "tag"]) -> Box:
        return self._coloured(box, role)

    def write(self, box: Box) -> str:
        if not box.parts:
            return box.text
        if box.height < Height.ROWS:
            return box.source
        leaves = box.leaves()
        stacks = [leaf.text.split("\n") for leaf in leaves]
        height = max(map(len, stacks))
        lines = [""] * height
        top = 0
        for leaf, stack in zip(leaves, stacks, strict=True):
            if leaf.text[:1] not in _SUPERSCRIPTS:  # which stay at the top of what they follow
                top = (height - 1) // 2 - (len(stack) - 1) // 2
            for k in range(height):
                lines[k] += stack[k - top] if 0 <= k - top < len(stack) else " " * int(leaf.width)
        return "\n".join(lines)

    def heading(self, text: str, level: int) -> str:
        lines = wrap(self.words(text), self.width)
        rule = _leaf("━═─"[level] * int(min(self.width, max(line.width for line in lines))))
        return "\n".join(self.write(self._coloured(line, "heading")) for line in (*lines, rule))

    def paragraph(self, parts: Sequence[str | Box]) -> str:
        text = row(*(self.words(part) if isinstance(part, str) else row(part, nested=True) for part in parts))
        return "\n".join(self.write(line).rstrip() for line in wrap(text, self.width))

    def table(self, rows: Rows, alignment: str) -> str:
        return "\n".join((_MARGIN + line).rstrip() for line in self._lines(rows, alignment))
