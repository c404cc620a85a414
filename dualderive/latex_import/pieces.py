"""Cuts the stream into words, breaks, the heads of problems and runs of mathematics that stand by themselves."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

from dualderive.errors import InputError, Span
from dualderive.immutable import immutable
from dualderive.latex_import import vocabulary as known
from dualderive.latex_import.brackets import builder_mark, closing, is_enclosed, relates, step, top_level
from dualderive.latex_import.formulas import starts_operand, statements
from dualderive.latex_import.tokens import Gap, Token, refusal, span_of
from dualderive.syntax import Tree

_LOOKAHEAD = 400
# Over one character for each token: `i = 1, ..., n`, `(i, j) ∈ E` and `1 <= i <= n`.
_RANGE = re.compile(r"(?:a'?,)*a'?=[da+\-]+,?(?:[da+\-]+,)*(?:…|d,d|:)|(?:\(a,a(?:,a)?\)|a)∈|d<a(?:[,<]a)?<")
_CHARACTERS = {known.DOTS: "…", r"\in": "∈", r"\le": "<"}
_NAMING = ("=", ":=", r"\in", r"\gets")


@immutable(eq=False)
class Run:
    tokens: Sequence[Token]
    known: list[Tree] | InputError | None = None  # what it says, where its tokens alone do not tell

    @property
    def span(self) -> Span:
        return span_of(self.tokens)

    @property
    def place(self) -> str:
        return self.tokens[0].place

    @functools.cached_property
    def parsed(self) -> list[Tree] | InputError:
        try:
            return statements(self.tokens) if self.known is None else self.known
        except InputError as error:
            return error


@immutable(eq=False)
class Head:
    """A `\\min` or `\\max` that starts a problem."""

    sense: Literal["minimize", "maximize"]
    token: Token
    under: Sequence[Token] = ()
    is_constraint: bool = False  # y ∈ argmin ...
    arguments: Sequence[str] = ()  # the b of p(b) = min ...


Piece: TypeAlias = Token | Run | Head


def cut(tokens: Sequence[Token], heads: bool = True) -> list[Piece]:
    return _Cutter(list(tokens), heads).pieces()


def _is_math(token: Token) -> bool:
    return token.kind in ("sign", "letter", "digit")


class _Cutter:
    def __init__(self, tokens: list[Token], heads: bool) -> None:
        self.tokens, self.heads, self.at = tokens, heads, 0
        self.out: list[Piece] = []
        self.run: list[Token] = []
        self.depth = 0
        self.related = self.row_related = self.in_margin = self.is_objective = self.constraining = False
        self.ambiguity: InputError | None = None

    def pieces(self) -> list[Piece]:
        while self.at < len(self.tokens):
            token, self.at = self.tokens[self.at], self.at + 1
            if token.kind == "label":
                self.out.append(token)
            elif token.kind == "break":
                self.at_break(token)
            elif self.depth > 0 and token.place != "prose":
                self.add(token)
            elif token.text == known.DOTS and re.fullmatch(r"…*\(d+a?\)", _outline(self.ahead(self.at))):
                self.flush()  # it leads to the number of the equation
            elif not _is_math(token) or self.is_stop(token):
                self.flush()
                self.constraining |= token.text == "st"
                text = ":" if token.text in (r"\mid", r"\gets", r"\perp", "|") else token.text
                self.out.append(replace(token, text=text, kind="stop") if _is_math(token) else token)
            else:
                if self.run and token.gap > Gap.NONE and self.stands_apart(token):
                    is_margin = token.text in ("(", "[") and self.is_margin(self.ahead(self.at - 1))
                    self.flush()
                    self.in_margin = is_margin
                if not (token.text in known.EXTREMES and self.heads and self.head(token)):
                    self.add(token)
        self.flush()
        return self.out

    def add(self, token: Token) -> None:
        if not self.depth and token.kind == "sign":
            separates = token.text == "," and _outline(self.tokens[max(self.at - 2, 0) : self.at + 3]) != "d,ddd"
            self.related = token.text in known.RELATIONS or (self.related and not separates)
            self.row_related |= self.related
        if self.run or token.text != ",":
            self.run.append(token)
        self.depth = max(0, self.depth + step(token))
        if self.in_margin and not self.depth:
            self.flush()

    def flush(self) -> None:
        comma = self.run.pop() if self.run and self.run[-1].text == "," else None
        if self.run:
            self.out.append(Run(self.run, self.ambiguity))
            self.is_objective &= is_enclosed(self.run) and is_label(self.run)
        if comma:
            self.out.append(replace(comma, kind="stop"))
        self.run, self.depth, self.related, self.in_margin, self.ambiguity = [], 0, False, False, None

    def ahead(self, start: int) -> list[Token]:
        """The mathematics from there to the end of its row."""
        found, depth = [], 0
        for token in self.tokens[start : start + _LOOKAHEAD]:
            if not _is_math(token) and token.kind != "label" and (not depth or token.place == "prose"):
                break
            depth += step(token)
            found += [token] * (token.kind != "label")
        return found

    def is_stop(self, token: Token) -> bool:
        following = self.tokens[self.at] if self.at < len(self.tokens) else token
        if token.text == ".":
            return following.kind != "digit" or following.gap > Gap.NONE
        if token.text == ":":
            return not (len(self.run) > 2 and self.run[-2].text in ("=", r"\in") and self.run[-1].kind == "digit")
        if token.text in (r"\mid", "|") and self.related and token.font not in known.LEFT:
            bars = sum(own.text == token.text for own in (*self.run, *self.ahead(self.at)))
            return not bars
        return token.text in (";", r"\gets", r"\perp") and not (token.text == r"\perp" and self.is_pair())

    def is_pair(self) -> bool:
        """Whether `⊥` joins a bound to a whole constraint, and is not a margin's mark."""
        return self.tokens[self.at - 1].gap < Gap.CELL

    def at_break(self, token: Token) -> None:
        start = self.at
        while start < len(self.tokens) and self.tokens[start].kind in ("break", "label") and start < self.at + 8:
            start += 1
        if token.text == "row" and self.depth > 0:
            self.run.append(token)
        elif not (self.run and not self.depth and self.goes_on(self.ahead(start), token.text)):
            self.flush()
            self.row_related = False
            self.constraining &= token.text in ("row", "inline") or (self.previous_word() == "st")
            self.out.append(token)

    def previous_word(self) -> str:
        last = next((own for own in reversed(self.out[-6:]) if not isinstance(own, Token) or own.kind == "word"), None)
        return last.text if isinstance(last, Token) else ""

    def goes_on(self, following: Sequence[Token], kind: str) -> bool:
        """Whether the formula is broken over the lines."""
        if not following:
            return False
        first, last = following[0].text, self.run[-1].text
        if last in known.OPERATORS or first in known.OPERATORS - {"+", "-"} or following[0].font == "binary":
            return True
        if following[0].font == "unary":
            return False
        complete = self.row_related or (self.is_objective and first == "-")
        return first in ("+", "-") and kind != "inline" and not (complete and _starts_with_relation(following))

    def stands_apart(self, token: Token) -> bool:
        """Whether a new statement starts here, although only space says so."""
        last = self.run[-1]
        ends = last.kind != "sign" or last.text in (*known.CLOSING, "|", r"\|", "'", *known.CONSTANTS, r"\top")
        is_remark = any(own.kind == "word" for own in self.tokens[self.at : self.at + 1])
        is_margin = token.text in ("(", "[") and (token.gap >= Gap.THIN or (is_remark and self.related))
        if is_enclosed(self.run) and self.run[1].text == "over":
            return True
        if not (ends or (last.text == "," and is_margin)) or not (starts_operand(token) or token.text == "-"):
            return False
        if self.ends_in_limits() or (token.gap < Gap.THIN and not self.related):
            return False
        following = self.ahead(self.at - 1)
        again = _starts_with_relation(following)
        if token.text == "-":
            return token.gap == Gap.WIDE and again and (self.related or self.is_objective)
        if is_margin and self.is_margin(following):
            return True
        if last.text == ",":
            return False
        if not self.related:
            labels = (
                is_enclosed(self.run) and not self.is_objective and (is_label(self.run) or _is_symbol(self.run[1:-1]))
            )
            return token.gap >= Gap.CELL and (labels or (self.is_objective and again and token.gap == Gap.WIDE))
        if token.gap >= Gap.CELL or self.starts_range(following):
            return True
        return token.gap >= Gap.NEWLINE and again and self.is_new_relation(token, following)

    def starts_range(self, following: Sequence[Token]) -> bool:
        """The Q of `a_k Q, k = 1, ..., n` is a factor, and not one of two indices."""
        if not _RANGE.match(_outline(following)):
            return False
        if _outline(following[:2]) != "a,":
            return True
        outer = {position for position, _ in top_level(self.run)}
        is_index = any(own.text == following[0].text for k, own in enumerate(self.run) if k not in outer)
        # Nor is the i of `3 i, i = 1, ..., n`.
        listed = [own.text for own in itertools.takewhile(lambda own: own.text not in known.RELATIONS, following)]
        return is_index and listed.count(listed[0]) == 1 and following[2].gap <= max(following[0].gap, Gap.THIN)

    def ends_in_limits(self) -> bool:
        """Whether the run ends with a sum or a function that still waits for its argument."""
        position = len(self.run) - 1
        while position > 1 and self.run[position].text == "}":
            depth = 0
            while position > 0 and (depth := depth + step(self.run[position])):
                position -= 1
            position -= 2 if self.run[position - 1].text in ("_", "^") else position + 1
        return position >= 0 and self.run[position].text in known.FUNCTIONS.values()

    def is_margin(self, following: Sequence[Token]) -> bool:
        end = closing(following, 0)
        if end is None or any(own.text not in (",", ".", ";", "(") for own in following[end + 1 : end + 2]):
            return False
        inside = following[1:end]
        is_sum = any(own.text in ("+", "-") for _, own in top_level(inside)) and not relates(inside)
        return not is_sum and (self.related or following[0].gap >= Gap.CELL or is_label(following[: end + 1]))

    def is_new_relation(self, token: Token, following: Sequence[Token]) -> bool:
        """`a <= b  c <= d` may be a chain or two constraints. Relations that make no chain settle it."""
        sides = (reversed(list(top_level(self.run))), top_level(following))
        before, after = (next(own.text for _, own in side if own.text in known.RELATIONS) for side in sides)
        if before != after or (self.run[-1].kind == "digit" and (self.run[-1].text in "01" or token.kind == "digit")):
            return True
        message = "this could start a new constraint, or be a factor in the middle of a chain"
        self.ambiguity = refusal(message, [token], r"put a comma or `\\` before it, or else `\cdot`")
        return False

    def head(self, token: Token) -> bool:
        """Takes the start of a problem, if that is what this is."""
        start, under = self.at, list[Token]()
        if start < len(self.tokens) and self.tokens[start].text == "_" and (end := closing(self.tokens, start + 1)):
            start, under = end + 1, _without_slices(self.tokens[start + 2 : end])
        head = Head("minimize" if token.text == r"\min" else "maximize", token, under)
        if self.run and self.run[-1].text == r"\to":  # f(x) → min
            self.run.pop()
            self.out.append(head)
            self.flush()
            self.at = start
            return True
        is_named = not self.run or self.run[-1].text in (*_NAMING, ",") or is_enclosed(self.run)
        if token.font != "word" and not (is_named and self.starts_problem(under, self.ahead(start))):
            return False
        if self.run and self.run[-1].text in _NAMING:
            is_constraint = self.constraining and token.font == "word"
            head = replace(head, under=under or self.run[:-1] * is_constraint, is_constraint=is_constraint)
            inside = itertools.dropwhile(lambda own: own.text != "(", self.run[1:])
            head = replace(head, arguments=[own.text for own in inside if own.kind == "letter"])
            self.run = []  # the name of the optimum
        self.flush()
        self.out.append(head)
        self.at, self.is_objective, self.constraining = start, True, False
        self.open_builder()
        return True

    def starts_problem(self, under: Sequence[Token], body: Sequence[Token]) -> bool:
        if self.is_objective or _is_index(under, body):
            return False
        end = closing(body, 0) if body and body[0].text in ("(", "[", r"\{") else None
        inside = body[1:end] if end else ()
        if not under and any(own.text == "," for _, own in top_level(inside)) and not relates(inside):
            return False
        return not (self.constraining and (relates(body) or bool(self.run)))

    def open_builder(self) -> None:
        """Writes `min {f(x) : conditions}` as `min f(x) subject to conditions`."""
        tokens, start = self.tokens, self.at
        end = closing(tokens, start) if start < len(tokens) and tokens[start].text in (r"\{", "(", "[") else None
        if end is None or any(own.text not in ",.;" and own.gap < Gap.THIN for own in self.ahead(end + 1)[:1]):
            return
        inside = tokens[start + 1 : end]
        commas = (position for position, own in top_level(inside) if own.text == "," and relates(inside))
        if mark := builder_mark(inside) or next(commas, None):
            word = replace(inside[mark], text="st", kind="word")
            stop = replace(tokens[end], text=";", font="builder")
            tokens[start : end + 1] = [*inside[:mark], word, *inside[mark + 1 :], stop]


def _without_slices(tokens: list[Token]) -> list[Token]:
    """The variable `x_{0:N}` is x."""
    for found in reversed(list(re.finditer(r"_\{[ad]:[ad+\-]+\}", _outline(tokens, None)))):
        del tokens[found.start() : found.end()]
    return tokens


def _starts_with_relation(tokens: Sequence[Token]) -> bool:
    """Before the next comma, or the next range that only space sets off."""
    ends = (
        k
        for k, own in top_level(tokens)
        if own.text == "," or (k and own.gap >= Gap.THIN and _RANGE.match(_outline(tokens[k : k + 24])))
    )
    return relates(tokens[: next(ends, len(tokens))])


def _outline(tokens: Sequence[Token], most: int | None = 24) -> str:
    kinds = {"letter": "a", "digit": "d"}
    return "".join(kinds.get(own.kind) or _CHARACTERS.get(own.text, own.text[:1]) for own in tokens[:most])


def is_label(tokens: Sequence[Token]) -> bool:
    """`(2a)`, `(P)` or `(budget)`."""
    inside = tokens[1:-1]
    if any(token.kind == "word" for token in inside):
        return True
    return bool(re.fullmatch(r"d[d.]*a?|a?\*+|a{1,4}(?:[.-]?d+|_\{[ad]\})?'?", _outline(inside))) and (
        inside[0].kind != "letter" or inside[0].text[0].isupper() or {own.text for own in inside} <= set("iv")
    )


def _is_symbol(tokens: Sequence[Token]) -> bool:
    return bool(re.fullmatch(r"a(?:[_^]\{[ad,+\-]+\})*", _outline(tokens)))


def _is_index(under: Sequence[Token], body: Sequence[Token]) -> bool:
    """Whether what stands under a `\\max` is an index of what follows it."""
    position = next((k for k, token in enumerate(under) if token.kind == "letter"), None)
    if position is None or any(own.text in ("_", "^") for own in under[1 : position + 2]):
        return False
    letter, scripted, depth = under[position].text, list[bool](), 0
    for before, token in itertools.pairwise(body):
        depth += step(token) if depth or before.text == "_" else 0
        scripted += [depth > 0] * (token.text == letter)
    return any(scripted) and (letter in "ijk" or (all(scripted) and body[0].text != letter))
