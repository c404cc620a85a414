"""The one walk from a tree in paper form to boxes, for every notation."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property

from dualderive.expr.labels import Label
from dualderive.render.precedence import POWERS, Level, decimal_digits, level, operand_level
from dualderive.render.typeset import arrays, calls, ranges
from dualderive.render.typeset.boxes import Box, Cost, breakable, joined, row
from dualderive.render.typeset.complex import may_be_complex
from dualderive.render.typeset.extras import Evaluated
from dualderive.render.typeset.notation import Style
from dualderive.render.typeset.pieces import Piece
from dualderive.render.typeset.setter import Setter
from dualderive.syntax import (
    Apply,
    Binary,
    Bracket,
    Compare,
    Conditional,
    For,
    Keyword,
    Logic,
    Member,
    Name,
    Number,
    Range,
    Recovered,
    Subscript,
    Sum,
    Transpose,
    Tree,
    UnitVector,
)
from dualderive.trees import factors_of, numeral

_KEYWORDS = {"inf": "∞", ":": ":", "dot": "⋅", "...": "…", "1j": "ⅈ"}
_MANY_ZEROS = re.compile(r"^0\.0000|000000$")


def _plain_entry(tree: Tree) -> tuple[str, ...]:
    """The names in x or x[i, j], which is set alike in any style and room."""
    if type(tree) is Name:
        return (tree.text,)
    if type(tree) is not Subscript:
        return ()
    names = tuple([part.text for part in (tree.base, *tree.indices) if type(part) is Name])
    return names if len(names) > len(tree.indices) else ()


class Printer(Setter):
    @cached_property
    def _multiples(self) -> dict[tuple[int, str], Piece]:
        return {}

    def piece(self, tree: Tree) -> Piece:
        notation = self.notation
        if names := _plain_entry(tree):
            return self.names.set.get(names) or self.names.set.setdefault(names, self.scripted(tree))  # type: ignore[arg-type]
        match tree:
            case Name() | Subscript():
                return self.scripted(tree)
            case Number():
                return self._number(tree)
            case Label():
                return Piece(notation.words(tree.text))
            case Bracket((Label(size=size), *_)) if size:  # all the members of a size
                members = self.bracketed(self.listed(tree.items), "{}").box
                return Piece(row(ranges.container(self, Name(size)), self.infix("="), members), Level.RELATION)
            case Keyword():
                return Piece(notation.sign(_KEYWORDS[tree.text]))
            case Sum():
                return self._sum(tree)
            case Binary("*", Number(number), Name(name)) if number.denominator == 1 and type(tree.right) is Name:
                key = (number.numerator, name)  # a written-out linear program repeats these
                return self._multiples.get(key) or self._multiples.setdefault(key, self._product(factors_of(tree)))
            case Binary(operator="*"):
                return self._product(factors_of(tree))
            case Binary(operator="/"):
                return self._quotient(tree)
            case Binary() if tree.operator in POWERS:
                exponent = self.script.box(tree.right)
                if tree.operator == ".^":
                    exponent = row(notation.sign("∘"), self.script.box(tree.right, Level.POWER))
                return self.raised(tree.left, exponent, exponent=True)
            case Binary():
                return self._entrywise(tree)
            case Transpose(Apply("conj", (operand,))):
                return self.raised(operand, notation.sign("⊤"))
            case Transpose() if may_be_complex(tree.operand, self.names.symbols):
                return self.raised(tree.operand, notation.letters("H", upright=True))
            case Transpose():
                return self.raised(tree.operand, notation.sign("⊤"))
            case UnitVector():
                return self.scripted(self._unit(tree))
            case Apply():
                return calls.call(self, tree)
            case Bracket():
                return arrays.bracket(self, tree)
            case Conditional():
                return self.bracketed(self.conditional(tree))
        return Piece(self._statement(tree), level(tree))

    def _statement(self, tree: Tree) -> Box:
        match tree:
            case Range():
                return row(self.box(tree.first), self.notation.sign(":"), self.box(tree.last))
            case For():
                return row(self.box(tree.body), ranges.trailing(self, tree))
            case Compare():
                parts = [self.box(tree.operands[0])]
                for relation, operand in zip(tree.relations, tree.operands[1:], strict=True):
                    parts += [self.infix(self.relation(relation)), self.box(operand)]
                return row(*parts)
            case Member():
                items = self.listed(tree.items)
                container = ranges.container(self, tree.container)
                members = self.bracketed(items).box if len(tree.items) > 1 else items
                return row(members, self.infix("∉" if tree.negated else "∈"), container)
            case Logic(operator="not"):
                return row(
                    self.notation.words("not"), self.notation.space("word"), self.box(tree.operands[0], Level.SUM)
                )
            case Logic():
                operands = (self.box(operand, Level.NOT) for operand in tree.operands)
                return joined(operands, self.connective(tree.operator))
        raise TypeError(f"no way to typeset {tree}")

    def _number(self, number: Number) -> Piece:
        if (digits := decimal_digits(number)) is not None:
            return self._scientific(digits) if _MANY_ZEROS.search(digits) else Piece(self.notation.letters(digits))
        top, bottom = (self.notation.letters(str(part)) for part in number.value.as_integer_ratio())
        return self._built_up(top, bottom) or Piece(row(top, self.notation.sign("/"), bottom), Level.PRODUCT, open=True)

    def _scientific(self, digits: str) -> Piece:
        figures, exponent = digits.replace(".", "").strip("0"), Decimal(digits).adjusted()
        power = self.raised(numeral(10), self.script.box(numeral(exponent)), exponent=True)
        if figures == "1":
            return power
        mantissa = self.notation.letters(f"{figures[0]}.{figures[1:]}".rstrip("."))
        return Piece(row(mantissa, self.infix("⋅", Cost.OPERAND), power.box), Level.PRODUCT)

    def _sum(self, tree: Sum) -> Piece:
        parts: list[Box] = []
        for sign, term in tree.terms:
            if parts:
                parts.append(self.infix("+" if sign > 0 else "−", Cost.TERM))
            elif sign < 0:
                parts.append(self.notation.sign("−"))
            parts.append(self.box(term, Level.PRODUCT))
        return Piece(row(*parts), Level.SUM)

    def closed(self, tree: Tree, loosest: Level = Level.PRODUCT) -> Piece:
        """So that what follows cannot be taken for a part of it: log(x) y, (Σ x) y, (1/n) y."""
        piece = calls.call(self, tree, closed=True) if type(tree) is Apply else self.piece(tree)
        return self.bracketed(piece.box) if piece.open else self.guarded(piece, loosest)

    def _product(self, factors: Sequence[Tree]) -> Piece:
        parts: list[Box] = []
        for position, factor in enumerate(factors):
            nested = isinstance(factor, Binary) and factor.operator in ("*", ".*", "./")
            loosest = Level.POWER if nested else Level.PRODUCT
            piece = (
                self.closed(factor, loosest)
                if position < len(factors) - 1
                else self.guarded(self.piece(factor), loosest)
            )
            if parts:
                parts.append(self._times(parts[-1].end(-1), piece.box.end(0)))
            parts.append(piece.box)
        return Piece(row(*parts), Level.PRODUCT, open=piece.open)

    def _times(self, before: Box, after: Box) -> Box:
        notation = self.notation
        if after.edge == "digit" or (before.edge == "digit" and after == notation.sign("𝟏")):
            return self.infix("⋅", Cost.FACTOR)
        if after.edge == "operator":
            return notation.between_factors("auto")
        return notation.between_factors("thin" if "word" in (before.edge, after.edge) else "factor")

    def _entrywise(self, tree: Binary) -> Piece:
        chained = isinstance(tree.left, Binary) and tree.left.operator == tree.operator == ".*"
        left = self.closed(tree.left, Level.PRODUCT if chained else Level.POWER)
        sign = self.infix("∘" if tree.operator == ".*" else "⊘", Cost.FACTOR)
        return Piece(row(left.box, sign, self.closed(tree.right, Level.POWER).box), Level.PRODUCT)

    def _built_up(self, top: Box, bottom: Box) -> Piece | None:
        fraction = self.notation.fraction(top, bottom, self.style)
        return Piece(fraction, Level.POWER) if fraction is not None and self.fits(fraction) else None

    def _quotient(self, tree: Binary) -> Piece:
        if self.notation.built_up and self.style is Style.DISPLAY:
            built = self._built_up(self.inline.box(tree.left), self.inline.box(tree.right))
            if built:
                return built
        top = self.closed(tree.left, operand_level(tree, "left"))
        bottom = self.closed(tree.right, operand_level(tree, "right"))
        slash = row(breakable(self.notation.space("none"), Cost.FACTOR), self.notation.sign("/"))
        return Piece(row(top.box, slash, bottom.box), Level.PRODUCT, open=True)

    def _unit(self, vector: UnitVector) -> Subscript:
        entry = Subscript(Name(vector.function), vector.arguments)
        self.names.glosses.setdefault(vector.function, [self.inline.box(entry), " is a standard basis vector"])
        return entry

    def raised(self, base: Tree, above: Box, exponent: bool = False) -> Piece:
        if isinstance(base, UnitVector):
            base = self._unit(base)
        if isinstance(base, Name | Subscript):
            return self.scripted(base, above, exponent)
        piece = self.piece(base)
        return self.with_scripts(self.bracketed(piece.box) if piece.open else piece, None, above, exponent)

    def scripted(self, tree: Name | Subscript, above: Box | None = None, exponent: bool = False) -> Piece:
        """A name or an entry, with all its scripts set together."""
        base: Tree = tree
        indices: tuple[Tree, ...] = ()
        while isinstance(base, Subscript):
            if indices and any(isinstance(index, Range | Keyword) for index in base.indices):
                break
            indices = (*base.indices, *indices)
            base = base.base
        place = self.indices(indices) if indices else None
        if isinstance(base, Recovered):
            value = calls.call(self, Evaluated(base.text, base.arguments, Subscript(Name(base.text), indices)))
            return value if above is None else self.with_scripts(value, None, above, exponent)
        if isinstance(base, Name):
            glyph = self.names.glyph(base.text)
            if above is not None and (glyph.above is not None or ranges.is_set(self, tree)):
                return self.with_scripts(self.scripted(tree), None, above, exponent)
            box = self.names.box(glyph, place, above, exponent)
            if ranges.is_set(self, tree):
                return self.bracketed(box, "||")
            if glyph.above is not None or above is not None:
                return Piece(box, Level.POWER)
            return Piece(box, Level.POSTFIX if glyph.below or indices else Level.ATOM)
        return self.with_scripts(self.piece(base), None, above, exponent, place)
