"""Settles what each token is from its neighbours, so that one token of lookahead is enough for the grammar."""

from __future__ import annotations

from collections.abc import Container

from dualderive.errors import InputError
from dualderive.immutable import immutable, mutable
from dualderive.parse import limits
from dualderive.parse.catalogue import is_operator
from dualderive.parse.source import Source
from dualderive.parse.words import Token, words

ENDS_OPERAND = frozenset(("NUMBER", "NAME", "KEYWORD", "PRIME", "CLOSE", "CLOSE_SQUARE", "CLOSE_ABS", "CLOSE_NORM"))
_STARTS_OPERAND = frozenset(("NUMBER", "NAME", "KEYWORD", "FUNCTION", "OPEN", "OPEN_SQUARE", "OPEN_ABS", "OPEN_NORM"))
_CLOSER = {"(": ")", "[": "]", "{": "}", "⟨": "⟩", "<": ">", "|": "|", "‖": "‖"}
_NOTHING = Token("", "", 0, 0)


@immutable
class Vocabulary:
    """The names that stand for values, and those that a bracket calls."""

    values: Container[str]
    functions: Container[str]


@mutable
class _Level:
    """An open bracket or bar."""

    opener: Token
    position: int
    part: str = ""  # of a generator: `names`, `range` or `condition`
    loose_bar: bool = False  # a bar closed here with a factor right after it


def tokens(source: Source, vocabulary: Vocabulary | None, found: list[Token] | None = None) -> list[Token]:
    """Without a vocabulary, a name with a bracket right after it is a call."""
    found = list(words(source, vocabulary.values if vocabulary else None)) if found is None else found
    return _Reader(source, vocabulary, found).read()


class _Reader:
    def __init__(self, source: Source, vocabulary: Vocabulary | None, found: list[Token]) -> None:
        self.source, self.vocabulary = source, vocabulary
        self.waiting = found[::-1]
        self.done: list[Token] = []
        self.levels = [_Level(_NOTHING, -1)]
        self.closed = self.levels[0]  # the bracket that was closed last
        triples = zip(found, found[1:], found[2:], strict=False)
        bound = (name.value for name, prime, then in triples if prime.type == "PRIME" and then.type == "IN")
        self.primed = {name for name in bound if vocabulary is None or name not in vocabulary.values}

    def read(self) -> list[Token]:
        waiting, steps = self.waiting, _STEPS
        while waiting:
            token = waiting.pop()
            steps.get(token.type, _Reader.add)(self, token)
        if len(self.levels) > 1:
            opener = self.levels[-1].opener
            raise self.error(opener, f"this `{opener.value}` is never closed", f"add its `{_CLOSER[opener.value]}`")
        return self.done

    @property
    def last(self) -> Token:
        return self.done[-1] if self.done else _NOTHING

    def ahead(self, steps: int = 0) -> Token:
        return self.waiting[-1 - steps] if steps < len(self.waiting) else _NOTHING

    def past_bracket(self, steps: int) -> int:
        """How far ahead the token is that follows the bracket which opens there."""
        depth = 0
        while (kind := self.ahead(steps).type) and (depth := depth + ("OPEN" in kind) - ("CLOSE" in kind)):
            steps += 1
        return steps + 1

    def is_called(self) -> bool:
        """Whether a round bracket follows the square one that is next."""
        return self.ahead(self.past_bracket(0)).value == "("

    def is_primed_index(self, name: Token) -> bool:
        """An index has no transpose, so s' is another index: in a subscript, or where a clause binds it."""
        level = self.levels[-1]
        starts_index = level.opener.type == "INDEX" and self.last.type in ("INDEX", "COMMA", "FOR", "SIGN", "OPEN")
        ends_index = self.ahead(1).type in ("COMMA", "CLOSE_SQUARE", "SIGN", "IN")
        return (starts_index and ends_index) or level.part == "names" or name.value in self.primed

    def is_bare_operator(self, token: Token) -> bool:
        return self.vocabulary is not None and token.value in self.vocabulary.functions and is_operator(token.value)

    def past_operand(self, steps: int) -> int:
        """Where the argument of an operator with no brackets ends; 0 if that is in doubt, as in log x y or log x^2."""
        while self.is_bare_operator(self.ahead(steps)) and self.ahead(steps + 1).type == "NAME":
            steps += 1
        first, steps = self.ahead(steps), steps + 1
        if first.type not in ("NAME", "NUMBER"):
            return 0
        is_call = self.vocabulary is not None and first.value in self.vocabulary.functions
        while self.ahead(steps).value in ("[", "(" if is_call else "["):
            steps = self.past_bracket(steps)
        after = self.ahead(steps)
        goes_on = after.type in ("TIMES", "POWER", "PRIME", "ORDER", *_STARTS_OPERAND)
        goes_on |= after.type == "BAR" and self.levels[-1].opener.value != after.value
        return 0 if goes_on and not self.is_bare_operator(after) else steps

    def error(self, token: Token, message: str, hint: str) -> InputError:
        return InputError(message, self.source.span(token.start, token.end), hint)

    def add(self, token: Token) -> None:
        done = self.done
        if token.type in _STARTS_OPERAND and done and (last := done[-1]).type in ENDS_OPERAND:
            touching = last.end == token.start
            if token.type == "NUMBER" and (touching or last.type == "NUMBER"):
                hint = "write `*` for a product, `^` for a power, `_1` for a norm's order or a comma between entries"
                raise self.error(token, "an operator is missing before this number", hint)
            # A product with no space in it holds together more tightly than `/`, to some readers.
            tight = touching and last.type != "CLOSE" and token.type not in ("OPEN_ABS", "OPEN_NORM")
            done.append(Token("TIMES", "" if tight else " ", token.start, token.start))
        done.append(token)

    def name(self, token: Token) -> None:
        following, vocabulary = self.ahead(), self.vocabulary
        if following.value in ("(", "{"):
            touching = following.start == token.end
            if touching and token.value.endswith("_"):
                hint = "write `x[i, j]` for an entry, and `sum(x[i] for i in n)` for a sum"
                raise self.error(token, "a subscript is not written with `_`, as in LaTeX", hint)
            if self.last.type == "POWER" and token.value in ("T", "H"):
                pass
            elif touching if vocabulary is None else token.value in vocabulary.functions:
                token.type = "FUNCTION"
        elif following.value == "[" and vocabulary and token.value in vocabulary.functions and self.is_called():
            token.type, following.type = "FUNCTION", "INDEX"
        elif following.type == "PRIME" and following.start == token.end and self.is_primed_index(token):
            token.value, token.end = token.value + "prime", self.waiting.pop().end
        elif self.is_bare_operator(token) and (steps := self.past_operand(0)):
            # The closing bracket goes in first, as the waiting tokens are in reverse.
            token.type, end = "FUNCTION", self.ahead(steps - 1).end
            self.waiting.insert(len(self.waiting) - steps, Token("CLOSE", ")", end - 1, end))
            self.waiting.append(Token("OPEN", "(", token.end, token.end))
        if token.value in _SOFT_WORDS and (vocabulary is None or token.value not in vocabulary.values):
            if token.value == "else" and self.last.type in ENDS_OPERAND:
                token.type = "ELSE"
            elif token.value == "perp" and self.last.type in ENDS_OPERAND:
                token.type = "RELATION"
            elif token.value == "forall":
                return self.loop(Token("FOR", "for", token.start, token.end))
            elif token.value in _IN_CLAUSES:
                part, kind = _IN_CLAUSES[token.value]
                if self.levels[-1].part == part and self.last.type in ENDS_OPERAND:
                    return _STEPS[kind](self, Token(kind, token.value, token.start, token.end))
            elif self.last.type == "FOR" and self.starts_clause():
                return None
        return self.add(token)

    def open(self, token: Token) -> None:
        last = self.last
        if token.value in ("⟨", "<"):
            self.add(Token("FUNCTION", "dot", token.start, token.end))
        elif token.value == "[" and last.type in ENDS_OPERAND and last.type != "NUMBER":
            indexed = last.end == token.start or last.type in ("NAME", "CLOSE_SQUARE")
            token.type = "INDEX" if indexed else token.type
        if (
            token.value == "("
            and last.type == "CLOSE_SQUARE"
            and self.done[self.closed.position - 1].type == "FUNCTION"
        ):
            self.done.append(token)  # f[i](x)
        else:
            self.add(token)
        self.levels.append(_Level(token, len(self.done) - 1))
        if len(self.levels) > limits.DEEPEST_BRACKETS + 1:
            raise limits.too_deep(self.source.span(token.start, token.end))

    def close(self, token: Token) -> None:
        opener = self.levels[-1].opener
        if opener is _NOTHING:
            raise self.error(token, f"this `{token.value}` closes nothing", "remove it, or add the opening bracket")
        if _CLOSER[opener.value] != token.value:
            message = f"this `{opener.value}` is not closed before the `{token.value}` that follows"
            raise self.error(opener, message, f"close it with `{_CLOSER[opener.value]}`")
        self.closed = self.levels.pop()
        self.done.append(token)

    def bar(self, token: Token) -> None:
        level, last, following = self.levels[-1], self.last, self.ahead()
        leans_right = following.start == token.end and following.type in ("NAME", "NUMBER", "OPEN")
        if (
            level.opener.value != token.value
            or last.type not in ENDS_OPERAND
            or (leans_right and last.end < token.start)
        ):
            if level.loose_bar and last.type in ENDS_OPERAND and last.end == token.start:
                raise self.error(
                    token, "it is ambiguous which bars pair up", "write `abs(...)`, or `*` between factors"
                )
            token.type = "OPEN_ABS" if token.value == "|" else "OPEN_NORM"
            return self.open(token)
        self.levels.pop()
        outer = self.levels[-1]
        doubled = outer.position == level.position - 1 and outer.opener.end == level.opener.start
        if doubled and token.value == outer.opener.value == following.value == "|" and following.start == token.end:
            self.levels.pop()
            del self.done[level.position]
            outer.opener.type, token.end = "OPEN_NORM", self.waiting.pop().end
        elif token.value == "|":
            outer.loose_bar = leans_right
            return self.done.append(Token("CLOSE_ABS", "|", token.start, token.end))
        self.done.append(Token("CLOSE_NORM", "‖", token.start, token.end))
        self.closed = self.levels[0]
        return self.norm_order()

    def norm_order(self) -> None:
        # In ||x||^2_2 the power comes first.
        steps = next((k for k in (2, 4) if self.ahead().type == "POWER" and self.ahead(k).type == "ORDER"), 0)
        token = self.ahead(steps)
        if token.type != "ORDER" and (token.type != "KEYWORD" or token.start != self.last.end):
            return
        if steps and not token.value:
            return
        del self.waiting[-1 - steps]
        self.done.append(Token("ORDER", "_", token.start, token.end))
        if token.value:
            word = {"*": "nuc", "∗": "nuc", "∞": "inf"}.get(token.value)
            kind = "KEYWORD" if word else "NUMBER" if token.value[0].isdigit() else "NAME"
            parts = ("OPEN", "("), (kind, word or token.value), ("CLOSE", ")")
            self.done += [Token(*part, token.start, token.end) for part in parts]

    def order(self, token: Token) -> None:
        opener, position = self.closed.opener, self.closed.position
        is_group = opener.value in ("(", "[") and opener.type != "INDEX" and self.done[position - 1].type != "FUNCTION"
        if token.value == "+" and self.last.type in ("CLOSE", "CLOSE_SQUARE") and is_group:
            # (a)_+ is pos(a).
            opener.type, self.last.type, self.last.end = "OPEN", "CLOSE", token.end
            self.done.insert(position, Token("FUNCTION", "pos", opener.start, opener.end))
            self.closed = self.levels[0]
            return
        hint = "write an index as in `x[i]`, the positive part as `pos(x)` and a norm as `norm(x, 1)` or `||x||_1`"
        raise self.error(token, "a subscript like this follows only the double bars of a norm", hint)

    def starts_clause(self) -> bool:
        if self.ahead().type == "NAME" and self.ahead(1).type == "PRIME":
            return self.ahead(2).type == "IN"
        bracketed = int(self.ahead().value == "(")
        steps = bracketed
        while self.ahead(steps).type == "NAME" and self.ahead(steps + 1).type == "COMMA" and steps < 60:
            steps += 2
        after = self.ahead(steps + 1 + bracketed)
        closed = not bracketed or self.ahead(steps + 1).value == ")"
        is_range = after.value == "==" and after.end - after.start == 1
        return self.ahead(steps).type == "NAME" and closed and (after.type == "IN" or is_range)

    def loop(self, token: Token) -> None:
        if self.last.type == "COMMA":
            self.done.pop()
        self.levels[-1].part = "names"
        self.done.append(token)

    def separator(self, token: Token) -> None:
        """A comma or `and`, either of which may lead to the next clause."""
        level = self.levels[-1]
        if token.type == "COMMA" and self.ahead().value == "...":
            # 1, 2, ..., n
            if [own.value for own in self.done[-3:]] == ["1", ",", "2"]:
                del self.done[-2:]
        elif (level.part == "range" or (level.part == "condition" and token.type == "COMMA")) and self.starts_clause():
            self.loop(Token("FOR", "for", token.start, token.end))
        elif token.type == "COMMA" and len(self.levels) == 1 and not level.part and self.binds_new_name():
            self.loop(Token("FOR", "for", token.start, token.end))  # x[i] >= 0, i = 1..n
        elif token.type == "COMMA" and level.part == "range" and self.ahead(1).type == "RELATION":
            self.relation(Token("IF", "if", token.start, token.end))  # for i in n, j in n, i < j
        else:
            self.done.append(token)

    def binds_new_name(self) -> bool:
        name = self.ahead(self.ahead().value == "(").value
        return self.vocabulary is not None and name not in self.vocabulary.values and self.starts_clause()

    def power(self, token: Token) -> None:
        sign, after = self.ahead(), self.ahead(1)
        has_exponent = after.type == "NUMBER" or (sign.value == "-" and after.type in (*_STARTS_OPERAND, "BAR"))
        if sign.type == "SIGN" and sign.start == token.end and not has_exponent:
            hint = "write `pos(x)` for the positive part, `pinv(A)` for the pseudo-inverse, or a name like `xplus`"
            raise self.error(sign, f"`^{sign.value}` is not a power", hint)
        self.done.append(token)

    def relation(self, token: Token) -> None:
        level = self.levels[-1]
        if token.value == "<" and self.last.type not in ENDS_OPERAND and any(own.value == ">" for own in self.waiting):
            return self.open(Token("OPEN", "<", token.start, token.end))
        if token.value == ">" and level.opener.value == "<":
            return self.close(Token("CLOSE", ">", token.start, token.end))
        if level.part == "names" and (token.type == "IN" or token.value == "=="):
            token.type, level.part = "IN", "range"
        elif level.part and token.type == "IF":
            level.part = "condition"
        return self.done.append(token)

    def dots(self, token: Token) -> None:
        if token.value == "..." and self.ahead().type == "COMMA":
            self.waiting.pop()
        whole_axis = self.last.type in ("INDEX", "COMMA") and self.ahead().type in ("COMMA", "CLOSE_SQUARE")
        token.type = "COLON" if whole_axis and token.value == ":" else "DOTS"
        self.done.append(token)


# In `for i from 1 to n where i > 1`: the part of the clause that each word ends, and the token that it stands for.
_IN_CLAUSES = {"from": ("names", "IN"), "to": ("range", "DOTS"), "where": ("range", "IF")}
_SOFT_WORDS = frozenset(("else", "perp", "forall", "all", "each", "every", *_IN_CLAUSES))
_STEPS = {
    "NAME": _Reader.name,
    "OPEN": _Reader.open,
    "OPEN_SQUARE": _Reader.open,
    "INDEX": _Reader.open,
    "CLOSE": _Reader.close,
    "CLOSE_SQUARE": _Reader.close,
    "BAR": _Reader.bar,
    "ORDER": _Reader.order,
    "POWER": _Reader.power,
    "FOR": _Reader.loop,
    "COMMA": _Reader.separator,
    "AND": _Reader.separator,
    "RELATION": _Reader.relation,
    "IN": _Reader.relation,
    "IF": _Reader.relation,
    "DOTS": _Reader.dots,
    "COLON": _Reader.dots,
}
