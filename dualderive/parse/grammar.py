"""Runs the grammar over tokens, and says what is wrong when it stops."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

from dualderive.errors import InputError, Span
from dualderive.parse.source import Source, shortened
from dualderive.parse.table import RULES, STARTS, STATES
from dualderive.parse.tokens import ENDS_OPERAND, Vocabulary, tokens
from dualderive.parse.trees import Builder, Key
from dualderive.parse.words import RESERVED, Token, words
from dualderive.syntax import Tree

_RULES = [(name, length, method and getattr(Builder(), method)) for name, length, method in RULES]
_LABEL = ("OPEN", "NUMBER", "CLOSE")
_CLAUSE = "write `for i in n`, `for t in 0..T` or `for (u, v) in E`, and any condition after `if`"


def parse_line(source: Source, vocabulary: Vocabulary | None = None, found: list[Token] | None = None) -> Tree:
    """An expression, a relation or a list of them. `found` are its words, if the caller has respelt any."""
    settled = tokens(source, vocabulary, found)
    _refuse_joined_lines(source, settled)
    _refuse_label(source, settled)
    tree: Tree = _parse(source, settled, "line")
    _refuse_product_of_lines(source, settled)
    return tree


def parse_keys(source: Source) -> list[Key]:
    found: list[Token] = []
    depth = 0
    for token in words(source, None):
        if not depth and token.value in RESERVED and (not found or found[-1].type == "COMMA"):
            raise InputError(
                f"`{token.value}` is a word of the format, not a name", source.whole, "choose another name"
            )
        found.append(token)
        depth += (token.value == "[") - (token.value == "]")
        if token.value == "[" and depth == 1:
            found.append(Token("FOR", "for", token.start, token.end))
    keys: list[Key] = _parse(source, tokens(source, None, found), "keys")
    return keys


def _parse(source: Source, found: list[Token], start: str) -> Any:
    first, last = STARTS[start]
    states, values = [first], list[Any]()
    end = found[-1].end if found else 0
    for position, token in enumerate([*found, Token("$END", "", max(0, end - 1), end)]):
        token.source = source
        while (action := STATES[states[-1]].get(token.type)) is not None and action < 0:
            name, length, build = _RULES[~action]
            if build:
                values[-length:] = [build(values[-length:])]
            del states[-length:]
            states.append(STATES[states[-1]][name])
            if states[-1] == last and position == len(found):
                return values[0]
        if action is None:
            break
        states.append(action)
        values.append(token)
    raise _complaint(source, found, position, start)


def _complaint(source: Source, found: list[Token], position: int, start: str) -> InputError:
    if not found:
        return InputError(
            "this is empty", source.whole, "write a name here" if start == "keys" else "write a value here"
        )
    at_end = position == len(found)
    implied = not at_end and found[position].start == found[position].end
    token = found[min(position + implied, len(found) - 1)]
    before = found[position - 1] if position else Token("", "", 0, 0)
    shown, previous = (shortened(source.text[own.start : own.end]) for own in (token, before))
    message = f"something is missing after `{shown}`" if at_end else f"unexpected `{shown}`"
    recent = [own.type for own in found[:position] if own.type in ("FOR", "IN", "IF")][-1:]
    if start == "keys":
        message = f"`{shortened(source.text)}` is neither a name nor a family: {message}"
        hint = "declare a name as `x`, several as `x, y`, and a family as `x[i in n]`"
    elif recent == ["FOR"] or (recent == ["IN"] and token.type == "RELATION"):
        hint = _CLAUSE
    elif "DOTS" in (token.type, before.type):
        hint = "a range or slice has both ends, as in `x[2..n]`; write a long sum as `sum(x[i] for i in n)`"
    elif token.value == "<" and before.type not in ENDS_OPERAND:
        hint = "write an inner product as `dot(x, y)` or `x' * y`"
    elif before.type == "POWER" and token.value == "*":
        hint = "a name cannot carry a star: write `xstar`, `conjugate(f, v)` or `dual(K)`"
    elif before.type not in ENDS_OPERAND:
        hint = f"a number, a name or a bracket must follow `{previous}`" if position else "start with a value"
    else:
        hint = "check the operators and brackets here"
    return InputError(message, source.span(token.start, token.end), hint)


def _refuse_joined_lines(source: Source, found: list[Token]) -> None:
    """YAML joins the lines of one value, which would turn `x >= 0` above `y >= 0` into the chain x >= 0 y >= 0."""
    related, joint = False, None
    for token, line_start in _outside_brackets(source, found):
        if token.type == "IF":
            related = False
        elif token.type == "RELATION":
            if joint:
                hint = "start each constraint with `- ` at one indentation; to continue a line, end it with an operator"
                raise InputError("YAML joins this line to the one above, and both hold a relation", joint, hint)
            related = True
        elif related and token.value in ("-", " "):
            joint = line_start or joint


def _refuse_product_of_lines(source: Source, found: list[Token]) -> None:
    for token, line_start in _outside_brackets(source, found):
        if line_start and token.value == " ":
            message = "YAML joins this line to the one above, with no operator between them"
            raise InputError(message, line_start, "write `+` for a sum, or `*` for a product")


def _outside_brackets(source: Source, found: list[Token]) -> Iterator[tuple[Token, Span | None]]:
    """Of a value that spans lines: each such token, with its place if it follows an operand on an earlier line."""
    depth = 0
    for before, token in itertools.pairwise(found if source.spans_lines else ()):
        depth += before.type.startswith(("OPEN", "INDEX")) - before.type.startswith("CLOSE")
        if not depth:
            span = source.span(token.start, token.start + 1)
            is_new = before.type in ENDS_OPERAND and span.line > source.span(before.end - 1, before.end).line
            yield token, span if is_new else None


def _refuse_label(source: Source, found: list[Token]) -> None:
    """In `x + y <= 4  (2)` the number of the equation would be a factor."""
    for ends, kinds in ((found[-4:], ("TIMES", *_LABEL)), (found[:4], (*_LABEL, "TIMES"))):
        if tuple(token.type for token in ends) == kinds and ends[kinds.index("TIMES")].value == " ":
            opener, number, closer = (token for token in ends if token.type != "TIMES")
            is_spaced = ends[0].type == "TIMES" or ends[-1].start > closer.end
            is_typed = source.text[opener.start] == "(" and number.value.isdigit()
            if is_spaced and is_typed and any(token.type == "RELATION" for token in found):
                message = f"`({number.value})` is ambiguous: it could be a factor, or the number of an equation"
                hint = "write `*` for a product; put a label after `#`, or name the constraint as in `cap: x <= 1`"
                raise InputError(message, source.span(opener.start, closer.end), hint)
