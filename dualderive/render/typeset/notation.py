"""What a format must be able to draw."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import Enum
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from dualderive.render.typeset.boxes import EMPTY, Box, Cost, breakable, columns_width, joined, row

# LaTeX puts `auto` round an operator by itself. `factor` stands between factors, `comma` between the indices of c_ij.
# `if` is as wide as that word and a space.
Space: TypeAlias = Literal["none", "comma", "factor", "auto", "thin", "word", "quad", "if"]
Accent: TypeAlias = Literal["bar", "hat", "tilde", "cal"]
Rows: TypeAlias = Sequence[Sequence[Box]]


class Table(NamedTuple):
    """A display whose columns are set `l`eft or `r`ight, with no space of their own between them."""

    rows: Rows
    alignment: str

    @property
    def width(self) -> float:
        return sum(columns_width(self.rows))


class Style(Enum):
    DISPLAY = "display"
    INLINE = "inline"
    SCRIPT = "script"


class Notation(ABC):
    """Signs and Greek letters are asked for by their Unicode characters. Widths are in the format's own unit."""

    room: float  # for a displayed formula
    narrowest: float = 0  # the least room that a column of tags may leave
    longest_inline: float
    draws: Literal["", "latex", "svg"] = ""  # how it shows pictures, if it does
    built_up: bool  # whether it has fraction bars, radicals and exponents of any kind
    reads_back = False  # whether it is an input format too, so that a dual by itself must state its data
    titled = False  # whether the document has a title above those of its problems
    capital_sigma = False  # whether the problem at hand has a Σ, which a sum must not look like
    _last_number = 0

    @abstractmethod
    def sign(self, character: str) -> Box: ...

    @abstractmethod
    def space(self, kind: Space) -> Box: ...

    @abstractmethod
    def letters(self, text: str, upright: bool = False) -> Box:
        """Digits, a letter, or a name of several letters."""

    @abstractmethod
    def verbatim(self, name: str) -> Box:
        """A name just as it was typed, unlike anything from `letters`."""

    def custom(self, source: str) -> tuple[Box, Box | None, Box | None] | None:
        """The base, subscript and superscript that a `latex:` entry asks for, if this format heeds it."""
        return None

    @abstractmethod
    def words(self, text: str) -> Box:
        """Ordinary text inside a formula."""

    @abstractmethod
    def operator(self, name: str) -> Box:
        """`log`, `tr` and their like."""

    @abstractmethod
    def accent(self, base: Box, accent: Accent) -> Box: ...

    @abstractmethod
    def scripts(self, below: Box | None, above: Box | None, exponent: bool = False, indices: Box | None = None) -> Box:
        """What follows a base. `indices` go after `below`, and an `exponent` is a power, not a mark."""

    @abstractmethod
    def big(self, operator: str, below: Sequence[Box], above: Box | None, style: Style) -> Box:
        """Σ, Π, `max` or `inf` with its limits."""

    @abstractmethod
    def fence(self, inner: Box, pair: str, style: Style) -> Box: ...

    @abstractmethod
    def fraction(self, top: Box, bottom: Box, style: Style) -> Box | None:
        """None where it is to be written with a slash."""

    @abstractmethod
    def root(self, inner: Box) -> Box: ...

    @abstractmethod
    def matrix(self, rows: Rows) -> Box: ...

    @abstractmethod
    def cases(self, rows: Rows) -> Box: ...

    def emphasis(self, box: Box, role: Literal["keyword", "tag"]) -> Box:
        return box

    @abstractmethod
    def write(self, box: Box) -> str: ...

    @abstractmethod
    def heading(self, text: str, level: int) -> str:
        """Of the document (0), a problem (1) or a section (2)."""

    @abstractmethod
    def paragraph(self, parts: Sequence[str | Box]) -> str: ...

    @abstractmethod
    def table(self, rows: Rows, alignment: str) -> str: ...

    def numbered(self, rows: Rows, alignment: str, label: str) -> str:
        """A table with the next number."""
        self._last_number += 1
        number = row(self.space("quad"), self.space("quad"), self.words(f"({self._last_number})"))
        return self.table([[*cells, EMPTY if k else number] for k, cells in enumerate(rows)], alignment + "l")

    def images(self, drawings: Sequence[str]) -> str:
        """A row of SVG documents, if it `draws` those."""
        raise NotImplementedError

    def passage(self, blocks: Sequence[str]) -> str:
        """One step's paragraphs and displays."""
        return "\n\n".join(blocks)

    def document(self, passages: Sequence[str]) -> str:
        return "\n\n".join(passages) + "\n"

    @cached_property
    def _separators(self) -> dict[tuple[str, str, Cost], Box]:
        """Each is made once."""
        return {}

    def infix(self, character: str, cost: Cost, style: Style = Style.DISPLAY) -> Box:
        if style is Style.SCRIPT:
            return self.sign(character)
        if (key := ("infix", character, cost)) not in self._separators:
            self._separators[key] = row(self.gap("auto", cost), self.sign(character), self.space("auto"))
        return self._separators[key]

    def between_factors(self, space: Space) -> Box:
        """A line that ends there goes on with a dot."""
        if (key := ("factors", space, Cost.FACTOR)) not in self._separators:
            self._separators[key] = breakable(self.space(space), Cost.FACTOR, row(self.sign("⋅"), self.space("auto")))
        return self._separators[key]

    def sign_between_cells(self, character: str) -> Box:
        """An operator or relation that has a column to itself."""
        return self.infix(character, Cost.TERM)

    def gap(self, space: Space, cost: Cost) -> Box:
        """A space at which a line may end."""
        return breakable(self.space(space), cost)

    def comma(self, space: Space = "auto", cost: Cost = Cost.COMMA) -> Box:
        if (key := ("comma", space, cost)) not in self._separators:
            self._separators[key] = row(self.sign(","), self.gap(space, cost))
        return self._separators[key]

    def listed(self, boxes: Sequence[Box], style: Style = Style.DISPLAY) -> Box:
        return joined(boxes, self.sign(",") if style is Style.SCRIPT else self.comma())
