"""Brackets, lists, operators and scripts in one style: what calls, arrays and ranges need of the printer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Self

from dualderive.immutable import immutable
from dualderive.render.precedence import Level
from dualderive.render.typeset.boxes import Box, Cost, breakable, joined, row
from dualderive.render.typeset.names import Names
from dualderive.render.typeset.notation import Notation, Style
from dualderive.render.typeset.pieces import Piece
from dualderive.syntax import Conditional, Name, Tree

_RELATIONS = {"==": "=", "<=": "≤", ">=": "≥", "!=": "≠", ">>": "⪰", "<<": "⪯", "in": "∈", "implies": "⇒"}
_RELATIONS["perp"] = "⊥"
# The share of a line that may be taken by what cannot be broken, such as a fraction.
_RIGID_SHARE = 0.8


@immutable
class Setter(ABC):
    names: Names
    style: Style
    room: float

    @property
    def notation(self) -> Notation:
        return self.names.notation

    @cached_property
    def inline(self) -> Self:
        return type(self)(self.names, Style.INLINE, self.room) if self.style is Style.DISPLAY else self

    @cached_property
    def script(self) -> Self:
        return self if self.style is Style.SCRIPT else type(self)(self.names, Style.SCRIPT, self.room)

    @abstractmethod
    def piece(self, tree: Tree) -> Piece: ...

    @abstractmethod
    def closed(self, tree: Tree, loosest: Level = Level.PRODUCT) -> Piece: ...

    @abstractmethod
    def raised(self, base: Tree, above: Box, exponent: bool = False) -> Piece: ...

    def fits(self, box: Box) -> bool:
        return box.width <= self.room * _RIGID_SHARE

    def box(self, tree: Tree, loosest: Level = Level.FOR) -> Box:
        return self.guarded(self.piece(tree), loosest).box

    def guarded(self, piece: Piece, loosest: Level) -> Piece:
        return self.bracketed(piece.box) if piece.level < loosest else piece

    def bracketed(self, box: Box, pair: str = "()") -> Piece:
        return Piece(self.notation.fence(box, pair, self.style))

    def listed(self, trees: Iterable[Tree]) -> Box:
        return self.notation.listed([self.box(tree) for tree in trees], self.style)

    def infix(self, character: str, cost: Cost = Cost.RELATION) -> Box:
        return self.notation.infix(character, cost, self.style)

    def relation(self, relation: str) -> str:
        return _RELATIONS.get(relation, relation)

    def connective(self, word: str) -> Box:
        space = self.notation.space("word")
        return row(breakable(space, Cost.CLAUSE), self.notation.words(word), space)

    def conditional(self, tree: Conditional) -> Box:
        return row(self.box(tree.body), self.connective("if"), self.box(tree.condition))

    def with_scripts(
        self,
        base: Piece,
        below: Box | None,
        above: Box | None = None,
        exponent: bool = False,
        indices: Box | None = None,
    ) -> Piece:
        lowered = below is not None or indices is not None
        if base.level < (Level.ATOM if lowered else Level.POSTFIX):
            base = self.bracketed(base.box)
        scripts = self.notation.scripts(below, above, exponent, indices)
        return Piece(row(base.box, scripts), Level.POSTFIX if above is None else Level.POWER)

    def indices(self, indices: Sequence[Tree]) -> Box:
        boxes = [self.script.box(index) for index in indices]
        letters = all(
            isinstance(i, Name) and not box.parts and not box.edge for i, box in zip(indices, boxes, strict=True)
        )
        return joined(boxes, self.notation.space("comma") if letters else self.notation.sign(","))
