"""How each name is typeset: `theta_old`, `x1`, `xbar`, `Foods`. No two names look the same."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import cast, get_args

from dualderive import lazy
from dualderive.errors import InputError
from dualderive.expr import Symbol, constant
from dualderive.immutable import immutable
from dualderive.render.lift.style import LETTERS
from dualderive.render.typeset.abridge import DOTS
from dualderive.render.typeset.boxes import Box, joined, row
from dualderive.render.typeset.extras import ELLIPSIS
from dualderive.render.typeset.notation import Accent, Notation, Style
from dualderive.render.typeset.pieces import Piece
from dualderive.render.typeset.symbols import GREEK
from dualderive.syntax import Name, Tree

_LETTERS = {**GREEK, "eps": "ε"}
_SIGNS = {*_LETTERS.values(), DOTS}
_RAISED = {"star": "*", "*": "⋆", "plus": "+", "pos": "+", "minus": "−", "neg": "−", "prime": "′"}
_LETTER = rf"(?:{'|'.join(_LETTERS)}|[^\W\d_])"
# A letter and an ending that is no part of a word: `xbar`, `Pmax`, `lambdahat`, `Qf`.
_JOINED = lazy.pattern(rf"({_LETTER})(bar|hat|tilde|star|plus|minus|prime|max|min|init|des|opt)|([A-Z])(cal|[a-z])")
_NUMBERED = lazy.pattern(r"(.*?)(\d{1,9})")
_LONGEST_RUN = 3


@immutable
class Glyph:
    base: Box
    below: tuple[Box, ...] = ()
    above: Box | None = None


class Names:
    """Gives each name the first of its spellings that no other name, and no entry of one, could be taken for."""

    def __init__(
        self,
        notation: Notation,
        symbols: Mapping[str, Symbol],
        custom: Mapping[str, str],
        indices: Container[str] = LETTERS,
    ) -> None:
        """`indices` are the letters that an index may be named by."""
        self.indices = indices
        self.notation, self.symbols, self._custom = notation, symbols, custom
        subsets = (symbol for symbol in symbols.values() if symbol.role == "set")
        self.ground_sets = {size for s in subsets for guard in s.domain.inner.guards for size in guard.symbols}
        self._glyphs: dict[str, Glyph] = {}
        self.set: dict[tuple[str, ...], Piece] = {}  # names and their entries, as the printers have set them
        self._owners: dict[str, str] = {}
        self._hiding: dict[str, bool] = {}
        self.glosses: dict[str, list[str | Box]] = {}  # for notation that was set and could be taken for a symbol
        for name in sorted([*custom, *symbols], key=lambda name: (name not in custom, len(re.split(r"_|\d+", name)))):
            self.glyph(name)

    def has_own_spelling(self, name: str) -> bool:
        return name in self._custom

    def glyph(self, name: str) -> Glyph:
        if name not in self._glyphs:
            free = (glyph for glyph in self._spellings(name) if not self._taken(glyph))
            self._glyphs[name] = next(free, None) or Glyph(self.notation.verbatim(name))
            self._owners[self._source(self._glyphs[name])] = name
        return self._glyphs[name]

    def box(self, glyph: Glyph, indices: Box | None = None, above: Box | None = None, exponent: bool = False) -> Box:
        """With the name's own subscript and any indices side by side. `above` is for a name with no superscript."""
        notation, above = self.notation, glyph.above or above
        own = notation.listed(glyph.below, Style.SCRIPT) if len(glyph.below) > 1 else next(iter(glyph.below), None)
        if own is None and indices is None and above is None:
            return glyph.base
        return row(glyph.base, notation.scripts(own, above, exponent, indices))

    def _source(self, glyph: Glyph) -> str:
        return self.notation.write(self.box(glyph))

    def _taken(self, glyph: Glyph) -> bool:
        if self._source(glyph) in self._owners:
            return True
        for count, part in enumerate(glyph.below):
            owner = self._owners.get(self._source(replace(glyph, below=glyph.below[:count])), "")
            if owner in self.symbols and _could_index(self.symbols[owner], self.notation.write(part), self.indices):
                return True
        return False

    def _spellings(self, name: str) -> Iterator[Glyph]:
        if name in self._custom and (custom := self._customised(name)):
            yield custom
        if name.endswith("*") and name in self.symbols:  # a variable at its optimum
            own, star = self.glyph(name[:-1]), self.notation.sign("⋆")
            yield replace(own, above=row(own.above, star) if own.above else star)
        first, *others = re.sub(r"\*$", "_*", name).split("_")
        if not all((first, *others)):
            return
        if len(first) > 2 and first not in _LETTERS and any(map(_is_word, others)):
            yield Glyph(self.notation.letters(name))
            return
        stem, digits = cast("re.Match[str]", re.fullmatch(r"(.+?)(\d*)", first)).groups()
        split = None if len(stem) == 1 or stem in _LETTERS else _JOINED.fullmatch(stem)
        stem, *ending = filter(None, split.groups()) if split else (stem,)
        glyph = Glyph(self._letters(stem))
        for part in filter(None, (*ending, digits, *others)):
            if part in get_args(Accent) and glyph.base == self._letters(stem) and re.fullmatch(_LETTER, stem):
                glyph = replace(glyph, base=self.notation.accent(glyph.base, cast("Accent", part)))
            elif part in _RAISED and glyph.above is None:
                glyph = replace(glyph, above=self.notation.sign(_RAISED[part]))
            else:
                glyph = replace(glyph, below=(*glyph.below, self._letters(part, upright=len(part) > 1)))
        # Numbered names look alike, so bus0 gives way to the entries of bus if bus1 must.
        if not (digits and stem in self.symbols and self._hides_an_entry(stem)):
            yield glyph
        if glyph.below and glyph.above is None:
            label = joined(glyph.below, self.notation.sign(","))
            yield Glyph(glyph.base, above=self.notation.fence(label, "()", Style.SCRIPT))

    def _hides_an_entry(self, stem: str) -> bool:
        """Whether some name with this stem and a number could be taken for an entry of the stem."""
        if stem not in self._hiding:
            numbers = (found[2] for own in self.symbols if (found := _NUMBERED.fullmatch(own)) and found[1] == stem)
            self._hiding[stem] = any(_could_index(self.symbols[stem], own, self.indices) for own in numbers)
        return self._hiding[stem]

    def _letters(self, text: str, upright: bool = False) -> Box:
        if text in _LETTERS or text in _SIGNS:
            return self.notation.sign(_LETTERS.get(text, text))
        return self.notation.letters(text, upright)

    def _customised(self, name: str) -> Glyph | None:
        try:
            parts = self.notation.custom(self._custom[name])
        except InputError as refusal:
            reason, symbol = refusal.diagnostics[0], self.symbols.get(name)
            message = f"`{name}` cannot be typeset as `latex` asks: {reason.message}"
            raise InputError(message, symbol.span if symbol else None, reason.hint) from None
        return parts and Glyph(parts[0], (parts[1],) if parts[1] else (), parts[2])


def _is_word(part: str) -> bool:
    """Whether it makes one name with the word before it, as in `unit_cost`, and is no label, as in `cost_max`."""
    return len(part) > 3 and part.isalpha() and part not in (*_RAISED, *get_args(Accent))


def _could_index(symbol: Symbol, subscript: str, indices: Container[str]) -> bool:
    domain = symbol.domain
    if not domain.indices:
        return False
    if not subscript.isdecimal():
        return len(subscript) == 1 and subscript in indices
    if domain.rank == 2 and len(subscript) == 2:  # the block Z₁₂; an entry has a comma
        return False
    place = (constant(int(subscript)), *domain.entries[1:])
    return all(guard.truth is not False for guard in domain.guards_at(place))


def elided(items: Sequence[Tree]) -> list[Tree]:
    """With each long run of consecutively numbered names as its first and its last: x₁, …, x₉."""

    def run(numbered: tuple[int, Tree]) -> object:
        position, item = numbered
        found = _NUMBERED.fullmatch(item.text) if isinstance(item, Name) else None
        return (found[1], int(found[2]) - position) if found else position

    runs = ([item for _, item in group] for _, group in groupby(enumerate(items), run))
    return [item for own in runs for item in ((own[0], ELLIPSIS, own[-1]) if len(own) > _LONGEST_RUN else own)]
