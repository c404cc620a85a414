"""Parameters that are given as numbers."""

from __future__ import annotations

import re
from typing import Any

from dualderive import lazy
from dualderive.errors import InputError, Span
from dualderive.expr import Domain, Rational, Symbol, constant
from dualderive.expr.kinds import Kind
from dualderive.expr.ranges import interval
from dualderive.parse.document import Nested, Rows
from dualderive.parse.grammar import parse_line
from dualderive.parse.scope import Scope
from dualderive.parse.source import Source, typed
from dualderive.parse.trees import Key, exact, refuse_loose_sign
from dualderive.parse.words import NUMBER
from dualderive.prove.constants import leaves, with_values
from dualderive.syntax import Bracket, Tree

_NUMERAL = lazy.pattern(rf"[-+]?{NUMBER}")


def is_constant(value: Nested) -> bool:
    return isinstance(value, Rows) or re.match(r"[-+−\s(\[]*[0-9.¼-¾]", value.text) is not None


def constant_symbol(key: Key, family: Domain, given: Nested, scope: Scope) -> Symbol:
    value, shape = _read(given, scope)
    span = given.span if isinstance(given, Rows) else given.whole
    ranges = [interval(index, family.guards) for index in family.indices]
    counts = tuple(with_values(own.last - own.first + 1).number if own else None for own in ranges)
    if counts != shape[: len(counts)] or len(shape) > len(counts) + 2:
        hint = "give a number, a list or a list of lists; a family needs known ranges, as in `d[t in 0..2]`"
        raise InputError(f"these numbers do not fit the shape of `{key.name}`", span, hint)
    domain = family * Domain.of_shape(*map(constant, shape[len(counts) :]))
    attributes = {"integer"} if shape and all(type(leaf) is int for leaf in leaves(value)) else set()
    if len(shape) == domain.rank == 2 and value == tuple(zip(*value, strict=True)):
        attributes.add("symmetric")
    return Symbol(key.name, "parameter", domain, Kind.of(*attributes), value=value, span=key.span)


def _read(given: Nested | Tree, scope: Scope) -> tuple[Any, tuple[int, ...]]:
    if isinstance(given, Source):
        if _NUMERAL.fullmatch(given.text) and given.text.isascii():
            return _reduced(exact(given.text, given.whole)), ()
        given = parse_line(given)
    if isinstance(given, Rows | Bracket):
        items = [_read(item, scope) for item in given.items]
        for (_, shape), item in zip(items, given.items, strict=True):
            if isinstance(item, Source) and not item.text.isdigit():
                refuse_loose_sign(item.text, item.whole)
            elif isinstance(item, Source) and len(item.text) == 3 and item.text[0] == "0":
                message = f"the entry `{item.text}` looks like the end of a number with a comma in it"
                raise InputError(message, item.whole, "write 1000 for 1,000: every comma starts a new entry")
            if shape != items[0][1]:
                raise InputError(
                    "the rows of this constant differ in length", _span(item), "give each row the same length"
                )
        if not items:
            raise InputError("this constant has no entries", given.span, "every size is at least 1")
        return tuple(value for value, _ in items), (len(items), *items[0][1])
    value = scope.value(given)
    if value.rank != 0 or value.body.number is None:
        hint = "write a decimal or a fraction; an expression in other parameters goes under `where`"
        raise InputError(f"`{typed(given)}` is not a number", given.span, hint)
    return value.body.number, ()


def _reduced(number: Rational) -> Rational:
    return number.numerator if number.denominator == 1 else number


def _span(item: Nested | Tree) -> Span | None:
    return item.whole if isinstance(item, Source) else item.span
