"""The one table of precedence: which children of a syntax tree need brackets, in any format."""

from __future__ import annotations

from enum import IntEnum
from typing import Literal

from dualderive.syntax import Binary, Compare, For, Logic, Member, Number, Range, Subscript, Sum, Transpose, Tree


class Level(IntEnum):
    """From the loosest to the tightest. A negation is a sum; a `Conditional` carries its own brackets."""

    FOR = 0
    OR = 1
    AND = 2
    NOT = 3
    RELATION = 4
    RANGE = 5
    SUM = 6
    PRODUCT = 7
    POWER = 8
    POSTFIX = 9
    ATOM = 10


POWERS = ("^", ".^")
_LOGIC = {"or": Level.OR, "and": Level.AND, "not": Level.NOT}
_LEVELS: dict[type[Tree], Level] = {
    For: Level.FOR,
    Compare: Level.RELATION,
    Member: Level.RELATION,
    Range: Level.RANGE,
    Sum: Level.SUM,
    Transpose: Level.POSTFIX,
    Subscript: Level.POSTFIX,
}


def decimal_digits(number: Number) -> str | None:
    """A number's digits, if it is whole, or was typed as a decimal and terminates. Otherwise it is a quotient."""
    top, bottom = number.value.as_integer_ratio()
    if bottom == 1:
        return str(top)
    places = bottom.bit_length()
    scaled, remainder = divmod(top * 10**places, bottom)
    if remainder or not number.decimal:
        return None
    digits = str(scaled).rjust(places + 1, "0")
    return f"{digits[:-places]}.{digits[-places:].rstrip('0')}"


def level(tree: Tree) -> Level:
    if isinstance(tree, Binary):
        return Level.POWER if tree.operator in POWERS else Level.PRODUCT
    if isinstance(tree, Number):
        return Level.PRODUCT if decimal_digits(tree) is None else Level.ATOM
    if isinstance(tree, Logic):
        return _LOGIC[tree.operator]
    return _LEVELS.get(type(tree), Level.ATOM)


def operand_level(tree: Binary, side: Literal["left", "right"]) -> Level:
    """The loosest level that an operand may have without brackets. Products group from the left."""
    if tree.operator in POWERS:
        return Level.POSTFIX
    return Level.PRODUCT if side == "left" else Level.POWER


def needs_brackets(tree: Tree, loosest: Level) -> bool:
    return level(tree) < loosest


def signed_terms(tree: Tree) -> list[tuple[int, Tree]]:
    """A tree's terms, each to be printed at `Level.PRODUCT`. An added term's own minus, as in (-a) * b, is its sign."""
    found = []
    for sign, term in tree.terms if isinstance(tree, Sum) else ((1, tree),):
        is_plain = sign < 0 or (type(term) is Binary and type(term.left) is Number)
        unsigned = None if is_plain else _without_minus(term)
        found.append((sign, term) if unsigned is None else (-1, unsigned))
    return found


def _without_minus(tree: Tree) -> Tree | None:
    if isinstance(tree, Sum):
        return tree.terms[0][1] if len(tree.terms) == 1 and tree.terms[0][0] < 0 else None
    if isinstance(tree, Binary) and tree.operator not in POWERS and (left := _without_minus(tree.left)) is not None:
        return Binary(tree.operator, left, tree.right)
    return None
