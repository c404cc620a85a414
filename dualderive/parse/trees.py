"""Builds syntax trees as the grammar's rules are reduced."""

from __future__ import annotations

import re
from fractions import Fraction
from typing import Any, TypeAlias

from dualderive.errors import InputError, Span
from dualderive.expr.labels import Label
from dualderive.immutable import immutable, mutable
from dualderive.parse import limits
from dualderive.parse.source import Source, shortened, typed
from dualderive.parse.words import Token
from dualderive.syntax import (
    Apply,
    ApplyMember,
    Binary,
    Bracket,
    Clause,
    Compare,
    Conditional,
    For,
    Keyword,
    Logic,
    Member,
    Name,
    Number,
    Range,
    Subscript,
    Sum,
    Transpose,
    Tree,
)


@immutable
class Listed(Tree):
    """Items with commas between them. Only some places take these, and no resolved tree holds one."""

    items: tuple[Tree, ...]


@immutable
class PlainTranspose(Transpose):
    """`.T`, which does not conjugate. No resolved tree holds one."""


@immutable
class Key:
    """One name that a declaration declares, with the clauses of its family."""

    name: str
    span: Span
    clauses: tuple[Clause, ...] = ()
    condition: Tree | None = None


@mutable
class _Piece:
    """A tree with the stretch of text that it takes up, brackets included."""

    tree: Tree
    start: int
    end: int
    source: Source
    bare: bool = True


_Loops: TypeAlias = tuple[list[Clause], list[Tree], int]


def exact(text: str, span: Span | None) -> Fraction:
    """The value of a numeral, with an optional sign."""
    if len(text) < 16 and text.isdigit():
        return Fraction(int(text))
    digits, *exponent = re.split("[eE]", text)
    if len(text) > 2 * limits.MOST_DIGITS or (exponent and abs(int(exponent[0])) > limits.MOST_DIGITS + len(digits)):
        raise limits.number_too_large(span)
    value = Fraction(text)
    limits.check_number(value, span)
    return value


def refuse_loose_sign(entry: str, span: Span | None) -> None:
    """In MATLAB `[a -b]` has two entries."""
    if re.search(r"[\w)\]']\s+[-+−][^\s]", entry):
        hint = "write `[a, -b]` for two entries, or `[a - b]` for one"
        raise InputError("a sign with a space only before it is ambiguous in square brackets", span, hint)


def _made(kind: Any, first: _Piece | Token, last: _Piece | Token, *fields: Any) -> _Piece:
    source = first.source
    assert source is not None
    return _Piece(kind(*fields, span=source.span(first.start, last.end)), first.start, last.end, source)


def _trees(pieces: list[_Piece]) -> tuple[Tree, ...]:
    return tuple(piece.tree for piece in pieces)


def _indices(pieces: list[_Piece]) -> tuple[Tree, ...]:
    """f[(u, v)] is f[u, v]."""
    first = pieces[0].tree
    return first.items if isinstance(first, Listed) and len(pieces) == 1 else _trees(pieces)


def _gathered(parts: list[Any]) -> list[Any]:
    """The items of a left-recursive list with separators."""
    if len(parts) == 1:
        return parts
    gathered: list[Any] = parts[0]
    gathered.append(parts[2])
    return gathered


def _sign(token: Token) -> int:
    return 1 if token.value == "+" else -1


def _condition(conditions: list[Tree]) -> Tree | None:
    if len(conditions) > 1:
        return Logic("and", tuple(conditions), span=conditions[0].span)
    return conditions[0] if conditions else None


class Builder:
    """A method for each rule of the grammar, given the rule's parts."""

    items = keys = names = staticmethod(_gathered)

    def line(self, parts: list[list[_Piece]]) -> Tree:
        (items,) = parts
        return items[0].tree if len(items) == 1 else _made(Listed, items[0], items[-1], _trees(items)).tree

    def key(self, parts: list[Any]) -> Key:
        name = self.name(parts[:1]).tree
        assert name.span is not None
        clauses, conditions, _ = parts[2] if len(parts) > 1 else ([], [], 0)
        return Key(parts[0].value, name.span, tuple(clauses), _condition(conditions))

    def number(self, parts: list[Token]) -> _Piece:
        (token,) = parts
        assert token.source is not None
        span = token.source.span(token.start, token.end)
        tree = Number(exact(token.value, span), not token.value.isdigit(), span=span)
        return _Piece(tree, token.start, token.end, token.source)

    def name(self, parts: list[Token]) -> _Piece:
        (token,) = parts
        return (
            _made(Label, token, token, token.value[1:])
            if token.value[0] == '"'
            else _made(Name, token, token, token.value)
        )

    def keyword(self, parts: list[Token]) -> _Piece:
        return _made(Keyword, parts[0], parts[0], parts[0].value)

    def call(self, parts: list[Any]) -> _Piece:
        return _made(Apply, parts[0], parts[3], parts[0].value, _trees(parts[2]))

    def call_member(self, parts: list[Any]) -> _Piece:
        return _made(ApplyMember, parts[0], parts[6], parts[0].value, _trees(parts[5]), _indices(parts[2]))

    def brackets(self, parts: list[Any]) -> _Piece:
        opener, items, closer = parts
        if len(items) > 1:
            return _made(Listed, opener, closer, _trees(items))
        return _Piece(items[0].tree, opener.start, closer.end, items[0].source, bare=False)

    def stack(self, parts: list[Any]) -> _Piece:
        opener, items, closer = parts
        made, only = _made(Bracket, opener, closer, _trees(items)), items[0].tree
        side_by_side = len(items) == 1 and items[0].bare and isinstance(only, Binary) and only.operator == " "
        if side_by_side and not isinstance(only.left, Number):
            hint = "write `[a, b]` for two entries, or `[a * b]` for one"
            raise InputError("a space in square brackets is ambiguous", made.tree.span, hint)
        if len(items) == 1 and items[0].bare and isinstance(only, Sum):
            refuse_loose_sign(made.source.text[items[0].start : items[0].end], made.tree.span)
        return made

    def bars(self, parts: list[Any]) -> _Piece:
        function = "abs" if parts[0].type == "OPEN_ABS" else "norm"
        return _made(Apply, parts[0], parts[-1], function, _trees(parts[1::4]))

    def transpose(self, parts: list[Any]) -> _Piece:
        return _made(PlainTranspose if parts[1].value == ".T" else Transpose, parts[0], parts[1], parts[0].tree)

    def subscript(self, parts: list[Any]) -> _Piece:
        return _made(Subscript, parts[0], parts[3], parts[0].tree, _indices(parts[2]))

    def binary(self, parts: list[Any]) -> _Piece:
        left, operator, right = parts
        if not operator.value and left.bare and isinstance(left.tree, Binary) and left.tree.operator in ("/", "./"):
            raise _ambiguous_quotient(left, right)
        symbol = "*" if operator.value == "×" else operator.value or " "
        return _made(Binary, left, right, symbol, left.tree, right.tree)

    def prefixed(self, parts: list[Any]) -> _Piece:
        return _made(Sum, parts[0], parts[1], ((_sign(parts[0]), parts[1].tree),))

    def terms(self, parts: list[Any]) -> list[Any]:
        """The first part, then each term with its sign."""
        *before, sign, term = parts
        terms = [sign] if not before else before[0] if isinstance(before[0], list) else [before[0], (1, before[0])]
        terms.append((_sign(sign), term))
        return terms

    def added(self, parts: list[list[Any]]) -> _Piece:
        first, *terms = parts[0]
        return _made(Sum, first, terms[-1][1], tuple((sign, term.tree) for sign, term in terms))

    def range(self, parts: list[Any]) -> _Piece:
        return _made(Range, parts[0], parts[2], parts[0].tree, parts[2].tree)

    def chain(self, parts: list[Any]) -> list[Any]:
        if not isinstance(parts[0], list):
            return parts
        parts[0].extend(parts[1:])
        return parts[0]

    def compare(self, parts: list[list[Any]]) -> _Piece:
        (chain,) = parts
        return _made(Compare, chain[0], chain[-1], _trees(chain[::2]), tuple(token.value for token in chain[1::2]))

    def member(self, parts: list[Any]) -> _Piece:
        left = parts[0].tree
        items = left.items if isinstance(left, Listed) else (left,)
        return _made(Member, parts[0], parts[-1], items, parts[-1].tree, len(parts) == 4)

    def negated(self, parts: list[Any]) -> _Piece:
        return _made(Logic, parts[0], parts[1], "not", (parts[1].tree,))

    def logic(self, parts: list[Any]) -> _Piece:
        left, operator, right = parts
        same = left.bare and isinstance(left.tree, Logic) and left.tree.operator == operator.value
        before = left.tree.operands if same else (left.tree,)
        made = _made(Logic, left, right, operator.value, (*before, right.tree))
        if len(before) >= limits.DEEPEST_OPERATIONS:
            raise limits.too_deep(made.tree.span, "operations", limits.DEEPEST_OPERATIONS)
        return made

    def conditional(self, parts: list[Any]) -> _Piece:
        body, _, condition, *otherwise = parts
        first = _made(Conditional, body, condition, body.tree, condition.tree)
        if not otherwise:
            return first
        opposite = _made(Logic, condition, condition, "not", (condition.tree,)).tree
        second = _made(Conditional, otherwise[1], otherwise[1], otherwise[1].tree, opposite)
        return _made(Sum, body, second, ((1, first.tree), (1, second.tree)))

    def clause(self, parts: list[Any]) -> _Piece:
        bracketed = isinstance(parts[0], Token)
        names = parts[bracketed]
        first = parts[0] if bracketed else names[0]
        over = parts[-1].tree
        made = _made(Clause, first, parts[-1], tuple(name.value for name in names), over)
        is_range = isinstance(over.items[0] if isinstance(over, Bracket) else over, Range)
        if parts[-2].value != "in" and not is_range:
            index, last = shortened(names[0].value), typed(over)
            hint = f"write `{index} in {last}` for all of them, or `{index} in {last}..{last}` for that one"
            raise InputError(f"`{typed(made.tree)}` is ambiguous: one value, or a range?", made.tree.span, hint)
        return made

    def loops(self, parts: list[Any]) -> _Loops:
        clauses, conditions, _ = parts[0] if len(parts) == 3 else ([], [], 0)
        (clauses if parts[-2].type == "FOR" else conditions).append(parts[-1].tree)
        return clauses, conditions, parts[-1].end

    def generator(self, parts: list[Any]) -> _Piece:
        body, (clauses, conditions, end) = parts
        return _made(For, body, Token("", "", end, end), body.tree, tuple(clauses), _condition(conditions))


def _ambiguous_quotient(quotient: _Piece, factor: _Piece) -> InputError:
    text = quotient.source.text
    above, _, below = text[quotient.start : quotient.end].rpartition("/")
    above, below, after = (shortened(part.strip()) for part in (above, below, text[factor.start : factor.end]))
    hint = f"write `{above}/({below}*{after})` or `{above}/{below} * {after}`"
    return InputError(f"`{above}/{below}{after}` is ambiguous", quotient.source.span(quotient.start, factor.end), hint)
