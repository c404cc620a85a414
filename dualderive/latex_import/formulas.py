"""Parses one stretch of mathematics."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from dualderive.errors import InputError, Span
from dualderive.latex_import import vocabulary as known
from dualderive.latex_import.brackets import builder_mark, closing, relates, top_level
from dualderive.latex_import.dots import general
from dualderive.latex_import.lists import gathered, neighbours, with_limit
from dualderive.latex_import.nodes import (
    DOTS,
    INFINITY,
    ONES,
    PRIME,
    TRANSPOSED,
    Big,
    Group,
    Letter,
    Product,
    Scripted,
    SetOf,
)
from dualderive.latex_import.tokens import Gap, Token, refusal, span_of, spelt
from dualderive.parse import limits
from dualderive.parse.source import typed
from dualderive.render.typeset.extras import Entrywise
from dualderive.syntax import Apply, Binary, Bracket, Compare, Conditional, Keyword, Logic, Number, Range, Sum, Tree
from dualderive.trees import AXIS, IMAGINARY_UNIT, ONE, ZERO, summed

_BARS = {"|": "abs", r"\mid": "abs", r"\|": "norm"}
_CONSTANTS = {known.DOTS: DOTS, known.ONES: ONES, known.IMAGINARY: IMAGINARY_UNIT, r"\infty": INFINITY}
_APPLIED = {*known.FUNCTIONS.values()} - {*known.BIG, r"\sqrt"}
_STARTS = {*known.OPENING, *known.BIG, *_APPLIED, *_BARS, r"\frac", r"\sqrt", *known.CONSTANTS}
_MARKS = {r"\top": TRANSPOSED, "'": PRIME, "*": Keyword("star"), "+": Keyword("plus"), "-": Keyword("minus")}
_MARKS |= {r"\dagger": Keyword("dagger"), r"\conj": Keyword("conj"), r"\odot": Keyword("entrywise")}
_SEPARATORS = (":", r"\mid", ";", "st", "and", "with", "for", "row")
_HINTS = {
    r"\pm": "write the two constraints",
    r"\int": "integrals are not read: write a sum",
    r"\nabla": "derivatives are not read: give the gradient a letter",
    r"\partial": "derivatives are not read: give the derivative a letter",
}


def starts_operand(token: Token) -> bool:
    return token.kind in ("letter", "digit") or (token.kind == "sign" and token.text in _STARTS)


def statements(tokens: Sequence[Token]) -> list[Tree]:
    """The relations and expressions that commas separate."""
    parser = _Parser(tokens, 0)
    found = parser.finished(parser.items())
    start = max((k + 1 for k, own in enumerate(found) if isinstance(own, Compare)), default=0)
    return [*found[:start], Group("", tuple(found[start:]), span=span_of(tokens))] if DOTS in found[start:] else found


class _Parser:
    def __init__(self, tokens: Sequence[Token], depth: int, in_subscript: bool = False) -> None:
        self.tokens, self.at, self.depth, self.in_subscript = tokens, 0, depth, in_subscript
        self.bars: list[str] = []

    def peek(self, ahead: int = 0) -> str:
        """The sign or the word that comes next. A letter or a digit is named by its kind."""
        token = self.tokens[self.at + ahead] if self.at + ahead < len(self.tokens) else None
        return "" if token is None else f"<{token.kind}>" if token.kind in ("letter", "digit") else token.text

    def pop(self) -> Token:
        self.at += 1
        return self.tokens[self.at - 1]

    def take(self, text: str) -> bool:
        return self.peek() == text and bool(self.pop())

    def since(self, start: int) -> Span:
        return span_of(self.tokens[start : max(self.at, start + 1)])

    def finished(self, found: list[Tree]) -> list[Tree]:
        if self.at < len(self.tokens):
            raise self.unexpected()
        return found

    def unexpected(self) -> InputError:
        if self.at == len(self.tokens):
            return refusal("the formula stops short after this", self.tokens[-1:], "something must follow it")
        token = self.tokens[self.at]
        text, hint = token.text, "check what stands on either side of it"
        if text.startswith("unclosed "):
            return refusal(
                f"this `{text[9:]}` is never closed", [token], r"a dollar sign is written `\$`" * ("$" in text)
            )
        if token.kind == "word":
            return refusal(f"the word `{typed(token.span)}` cannot be read inside a formula", [token], "use symbols")
        if text.startswith("\\") and text not in (*known.OPERATORS, *known.CLOSING, *_STARTS, known.DOTS):
            hint = _HINTS.get(text, r"if it is a macro of yours, paste its `\newcommand` too")
            return refusal(f"cannot read `{text}`", [token], hint)
        return refusal(f"`{typed(token.span) or text}` cannot stand here", [token], hint)

    def inner(self, tokens: Sequence[Token], in_subscript: bool = False) -> _Parser:
        if self.depth >= limits.DEEPEST_BRACKETS:
            raise limits.too_deep(span_of(tokens))
        return _Parser(tokens, self.depth + 1, in_subscript)

    def enclosed(self) -> Sequence[Token]:
        """What stands between the bracket that comes next and its partner."""
        if self.peek() not in known.OPENING:
            raise self.unexpected()
        start, end = self.at, closing(self.tokens, self.at)
        if end is None:
            raise refusal("this bracket is never closed", [self.tokens[start]], "add its partner")
        self.at = end + 1
        return self.tokens[start + 1 : end]

    def listed(self, tokens: Sequence[Token], in_subscript: bool = False) -> list[Tree]:
        breaks = {position for position, token in top_level(tokens) if token.kind == "break"}
        tokens = [token for position, token in enumerate(tokens) if position not in breaks]
        if not tokens:
            raise refusal("something is missing here", self.tokens[max(self.at - 2, 0) : self.at], "fill it in")
        parser = self.inner(tokens, in_subscript)
        return parser.finished(parser.items())

    def argument(self) -> Tree:
        start, items = self.at, self.listed(self.enclosed())
        return items[0] if len(items) == 1 else Group("", tuple(items), span=self.since(start))

    def items(self) -> list[Tree]:
        found, wide = [self.relation()], [False]
        while self.peek() in (",", known.DOTS) or (found[-1] == DOTS and self.peek()):
            while self.take(","):
                pass
            if self.peek():
                wide.append(self.tokens[self.at].gap >= Gap.CELL)
                found.append(self.relation())
        limits.check_items(len(found), self.since(0))
        return gathered(found, wide)

    def relation(self) -> Tree:
        start, operands, relations = self.at, [self.sum()], []
        while self.peek() in known.RELATIONS:
            relations.append(known.RELATIONS[self.pop().text])
            cone = self.argument() if self.take("_") else None
            operands.append(self.sum())
            if cone and len(relations) == 1 and relations[0] in (">>", ">=", "<<", "<="):
                larger, smaller = operands if ">" in relations[0] else operands[::-1]
                excess = Sum(((1, larger), (-1, smaller)), span=self.since(start))
                return Compare((larger if smaller == Number(Fraction(0)) else excess, cone), ("in",), span=excess.span)
            if cone:
                raise InputError("this subscript of a relation is not understood", cone.span, "leave it out")
        if (relations[-1:] in (["=="], ["in"]) or self.in_subscript) and self.take(":"):
            operands[-1] = Range(operands[-1], self.sum(), span=self.since(start))
        if DOTS in operands and len(set(relations)) == 1:
            return neighbours(operands, relations[0], self.since(start))
        return Compare(tuple(operands), tuple(relations), span=self.since(start)) if relations else operands[0]

    def sum(self) -> Tree:
        start, terms = self.at, list[tuple[int, Tree]]()
        while not terms or self.peek() in ("+", "-") or self.dots_go_on(terms):
            sign = 1
            while self.peek() in ("+", "-"):
                sign *= -1 if self.pop().text == "-" else 1
            terms.append((sign, self.product()))
        while len(terms) > 1 and DOTS in (items := [term for _, term in terms]):
            first, end, whole = general(items, "sum", self.since(start))
            if len({sign for sign, term in terms[first:end]}) > 1:
                raise InputError("the terms round these dots differ in sign", whole.span, r"write a `\sum`")
            terms[first:end] = [(terms[first][0], Group("()", (whole,), span=whole.span))]
        found = summed(tuple(terms))
        found = replace(found, span=self.since(start)) if isinstance(found, Sum) else found
        while self.take(r"\setminus"):
            found = Binary("without", found, self.product(), span=self.since(start))
        return found

    def dots_go_on(self, terms: list[tuple[int, Tree]]) -> bool:
        """Whether a plus is left out beside the dots of a sum."""
        if self.peek() == known.DOTS:
            return self.peek(1) == "+"
        return len(terms) > 1 and terms[-1][1] == DOTS and self.peek() in ("<letter>", "<digit>")

    def goes_on(self) -> bool:
        """Whether a factor follows, with no sign before it."""
        if not self.peek() or not starts_operand(token := self.tokens[self.at]):
            return False
        opens = token.font == "left" or (token.font in known.LEFT and self.peek(1) not in ("_", "^", "+", ""))
        return token.text not in _BARS or opens or _BARS[token.text] not in self.bars[-1:]

    def product(self) -> Tree:
        start, factors, operators = self.at, [self.factor()], list[str]()
        while factors[-1] != DOTS and (self.peek() in known.TIMES or self.goes_on()):
            if self.in_subscript and self.peek() in (r"\cdot", "*", r"\bullet"):
                operators.append(" ")
            elif self.peek() in known.TIMES:
                operators.append(known.TIMES[self.pop().text])
            else:
                self.refuse_doubtful(start, factors, operators)
                operators.append(" ")
            negative = operators[-1] != " " and self.take("-")
            factors.append(Sum(((-1, self.factor()),), span=self.since(start)) if negative else self.factor())
        return Product(tuple(factors), tuple(operators), span=self.since(start)) if operators else factors[0]

    def refuse_doubtful(self, start: int, factors: Sequence[Tree], operators: Sequence[str]) -> None:
        token, before = self.tokens[self.at], typed(self.since(start))
        if self.in_subscript:
            return
        if token.kind == "digit" and (token.gap == Gap.NONE or isinstance(factors[-1], Number)):
            hint = rf"put a script in braces, as in `x_{{12}}`, or write `{before} \cdot {token.text}` for a product"
            raise refusal(f"this number after `{before}` could be a factor or part of a name", [token], hint)
        if token.text == "(" and isinstance(factors[-1], Number) and self.peek(1) == "<digit>" and self.peek(2) == ")":
            hint = r"write `\cdot` for a product, or `\tag{...}` for a label"
            raise refusal("this could be a factor or the number of the equation", [token], hint)
        if token.text == r"\frac" and isinstance(factors[-1], Number) and self.peek(2) == self.peek(5) == "<digit>":
            raise refusal("this could be a factor or a part of the number", [token], r"write `\cdot`, or one fraction")
        is_apart = token.gap > Gap.NONE or self.peek(1) in ("^", "_", "'")
        is_weight = is_apart and all(isinstance(factor, Number) for factor in factors[-2:])  # 1/2 x
        is_weight |= token.gap > Gap.NONE and not isinstance(factors[-1], Number)
        if operators[-1:] == ["/"] and token.kind == "letter" and not is_weight:
            above, below, last = typed(factors[-2]), typed(factors[-1]), typed(token.span)
            hint = rf"write `\frac{{{above}}}{{{below}}} {last}` or `\frac{{{above}}}{{{below} {last}}}`"
            raise refusal(f"`{last}` could stand above or below the line of this quotient", [token], hint)

    def factor(self) -> Tree:
        start, base = self.at, self.atom()
        if isinstance(base, Group) and base.brackets in ("()", "[]") and len(base.items) == 1 and self.has_range():
            ranges = self.ranges(start)  # (xᵢ)ᵢ₌₁ⁿ
            whole = Big("matrix" if base.brackets == "[]" else "vector", ranges, base, span=self.since(start))
            return Group("()", (whole,), span=whole.span)
        lower, upper = self.scripts()
        if not (lower or upper):
            return base
        if isinstance(base, Group) and base.brackets == "{}":
            hint = "braces are not printed: put brackets round the whole, or the script on its last term"
            raise InputError("this script could be meant for the sum or for its last term", self.since(start), hint)
        return Scripted(base, lower, upper, span=self.since(start))

    def has_range(self) -> bool:
        end = closing(self.tokens, self.at + 1) if self.peek() == "_" else None
        return bool(end) and self.peek(2) in ("<letter>", "(") and relates(self.tokens[self.at + 2 : end])

    def scripts(self) -> tuple[tuple[Tree, ...], tuple[Tree, ...]]:
        lower, upper = list[Tree](), list[Tree]()
        while self.peek() in ("_", "^", "'", r"\top"):
            mark = self.pop().text
            if mark in _MARKS:
                upper.append(_MARKS[mark])
            elif inside := self.enclosed():
                if mark == "^":
                    upper += self.superscript(inside)
                elif all(token.text in ("+", "-") for token in inside):
                    lower.append(Keyword("".join(_MARKS[token.text].text for token in inside)))
                elif inside[0].text in (r"\ge", ">") and [token.text for token in inside[1:]] == ["0"]:
                    lower.append(Keyword("plus" * (1 + (inside[0].text == ">"))))
                else:
                    lower += self.listed([_as_label(token) for token in inside], in_subscript=True)
        return tuple(lower), tuple(upper)

    def superscript(self, inside: Sequence[Token]) -> list[Tree]:
        *rest, last = inside
        if rest and rest[0].text == r"\odot":
            return [Apply(".^", (self.cell(inside[1:]),), span=span_of(inside))]
        if all(token.text in _MARKS for token in inside) and [token.text for token in inside] != ["-", r"\top"]:
            return [_MARKS[token.text] for token in inside]
        if last.text == r"\top" or (last.text == "T" and (not rest or rest[-1].text in ("*", ")", "-"))):
            inverse = [token.text for token in rest] == ["-"]
            earlier = [Sum(((-1, ONE),))] if inverse else self.superscript(rest) if rest else []
            return [*earlier, replace(TRANSPOSED, span=None if rest else last.span)]
        if last.text in ("+", "-", "*") and rest:
            return [*self.superscript([own for own in rest if own.text != ","] or rest), _MARKS[last.text]]
        labelled = all(token.kind == "letter" or token.text in (",", *known.FUNCTIONS.values()) for token in inside)
        items = self.listed([_as_label(token) for token in inside] if labelled else inside)
        return [items[0] if len(items) == 1 else Group("", tuple(items), span=span_of(inside))]

    def atom(self) -> Tree:
        start, text = self.at, self.peek()
        if text == "<digit>" or (text == "." and self.peek(1) == "<digit>"):
            return self.number()
        if text in known.OPENING:
            return self.group()
        if text == "<letter>":
            token = self.pop()
            return Letter(token.text, token.font, token.typed, span=token.span)
        if text in _CONSTANTS or (self.in_subscript and text in (":", r"\cdot", "*", r"\bullet")):
            return replace(_CONSTANTS.get(text, AXIS), span=self.pop().span)
        if text not in _STARTS:
            raise self.unexpected()
        self.pop()
        self.depth += 1
        if self.depth > limits.DEEPEST_BRACKETS:
            raise limits.too_deep(self.since(start))
        found = self.command(text, start)
        self.depth -= 1
        return replace(found, span=self.since(start))

    def command(self, text: str, start: int) -> Tree:
        if text in _BARS:
            return self.barred(_BARS[text], start)
        if text in known.BIG:
            return self.big(text[1:], start)
        if text == r"\frac":
            return Binary("/", self.argument(), self.argument())
        if text == r"\sqrt" and self.peek() == "{":
            radicand = self.argument()
            if self.peek() == "{" and self.tokens[self.at].font == "root":
                return Binary("^", radicand, Binary("/", ONE, self.argument()))
            return Apply("sqrt", (radicand,))
        return self.applied(text[1:], start)

    def number(self) -> Tree:
        start, digits = self.at, ""
        while True:
            ahead = [self.peek(k) for k in range(5)]
            point = ahead[:2] == [".", "<digit>"] and "." not in digits
            grouped = digits and self.depth == 0 and ahead[1:4] == ["<digit>"] * 3 and ahead[4] != "<digit>"
            if grouped and ahead[0] == "," and self.tokens[self.at + 1].gap == Gap.NONE and "." not in digits:
                self.pop()
            elif point or (ahead[0] == "<digit>" and (digits in ("", ".") or self.touches(ahead))):
                digits += self.pop().text
            else:
                break
        power = self.tokens[self.at : self.at + 3]
        if re.fullmatch(r"[eE][+-]\d", spelt(power)) and all(own.gap == Gap.NONE for own in power):
            raise refusal("this could be a power of ten or a letter", power, r"write as in `2 \cdot 10^{-3}`")
        if len(digits) > limits.MOST_DIGITS:
            raise limits.number_too_large(self.since(start))
        if self.in_subscript and "." not in digits:
            return Letter(digits, span=self.since(start))
        whole = 100 if self.take(r"\%") else 1
        return Number(Fraction(digits) / whole, "." in digits or whole > 1, span=self.since(start))

    def touches(self, ahead: Sequence[str]) -> bool:
        """Whether the next digit belongs to the number, as those of `10\\,000` do."""
        gap = self.tokens[self.at].gap
        return gap == Gap.NONE or (gap <= Gap.THIN and ahead[:3] == ["<digit>"] * 3 and not self.in_subscript)

    def group(self) -> Tree:
        start, inside = self.at, self.enclosed()
        opening, ending = self.tokens[start].text, self.tokens[self.at - 1].text
        span, brackets = self.since(start), opening + ending
        if self.tokens[start].font == "cases" or any(own.text == "if" for _, own in top_level(inside)):
            return self.cases([row for row in _split(inside, r"\row") if row], span)
        if opening == r"\matrix":
            rows = [[self.cell(cell) for cell in _split(row, r"\cell")] for row in _split(inside, r"\row") if row]
            return Bracket(tuple(Bracket(tuple(row), span=span) for row in rows), span=span)
        if opening == r"\{" and (mark := builder_mark(inside)):
            return SetOf(self.listed(inside[:mark])[0], tuple(inside[mark + 1 :]), span=span)
        if brackets not in ("()", "[]", "[)", "(]", "{}", r"\{\}", r"\langle\rangle"):
            raise refusal(f"`{ending}` cannot close `{opening}`", [self.tokens[self.at - 1]], "check the brackets")
        if opening == r"\langle":
            bar = (
                builder_mark([*inside, replace(self.tokens[start], text="=")])
                if "," not in (o.text for o in inside)
                else None
            )
            items = self.listed([replace(own, text=",") if k == bar else own for k, own in enumerate(inside)])
            return Apply("dot", tuple(items), span=span)
        if [own.text for own in inside] == [r"\cdot"]:
            return Group(brackets, (AXIS,), span=span)
        if all(own.kind == "digit" or own.text in "-." for own in inside):
            inside = _spaced_out(inside)
        rows_of_column = _split(inside, ";")
        if len(rows_of_column) > 1 and opening == "[":
            rows = [self.listed(row) for row in rows_of_column]
            return Bracket(tuple(Bracket(tuple(row), span=span) for row in rows), span=span)
        bars = [own for own in inside if own.text in _BARS]
        commas = [own for own in inside if own.text == ";"] + bars * (len(bars) == 1)  # P(s' | s, a)
        items = self.listed([replace(own, text=",") if own in commas else own for own in inside])
        if brackets == "{}" and self.tokens[start].font != "scripted":
            brackets = "()"
        return Group(brackets, tuple(items), span=span)

    def cases(self, rows: Sequence[Sequence[Token]], span: Span) -> Tree:
        """Each value where its condition holds, added up."""
        terms, tests = list[tuple[int, Tree]](), list[Tree]()
        for row in rows:
            end = next((k for k, own in top_level(row) if own.text == r"\cell" or own.kind == "word"), len(row))
            rest = [own for own in row[end:] if own.text not in (r"\cell", "if", "for", "when")]
            value = self.cell(row[:end])
            while rest and rest[-1].text in (",", ".", ";"):
                rest.pop()
            if value == ZERO and len(rows) > 1:
                continue
            if tests and [own.text for own in rest] in (["otherwise"], ["else"]) and len(tests) == len(rows) - 1:
                test: Tree = Logic("not", (Logic("or", tuple(tests)) if tests[1:] else tests[0],), span=span)
            else:
                first, *others = self.listed([replace(own, text=",") if own.text == "and" else own for own in rest])
                test = Logic("and", (first, *others), span=span) if others else first
            tests.append(test)
            terms.append((1, Conditional(value, test, span=span)))
        return Group("()", (summed(tuple(terms)),), span=span)

    def cell(self, tokens: Sequence[Token]) -> Tree:
        first, *others = self.listed(tokens)
        if others:
            raise InputError("an entry of a matrix cannot be a list", others[0].span, "put `&` between the entries")
        return first

    def barred(self, function: str, start: int) -> Tree:
        self.bars.append(function)
        inside = AXIS if self.peek() in (r"\cdot", ".", r"\bullet") and self.pop() else self.sum()
        if _BARS.get(self.peek()) != function:
            raise self.unexpected() if self.peek() else refusal("this bar is never closed", [self.tokens[start]])
        self.pop()
        self.bars.pop()
        lower, upper = self.scripts()
        order = tuple(replace(own, span=own.span or self.since(start)) for own in lower)
        whole = Apply("norm" if lower else function, (inside, *order), span=self.since(start))
        return Scripted(whole, (), upper) if upper else whole

    def applied(self, function: str, start: int) -> Tree:
        lower, upper = self.scripts()
        factors = upper if function == "trace" and lower else ()
        if lower and not factors:
            function += "".join(own.text if isinstance(own, Letter) else "?" for own in lower).replace("e", "")
        if self.peek() in known.OPENING:
            argument = self.group()
            arguments = argument.items if isinstance(argument, Group) else (argument,)
        elif function in ("trace", "det", "logdet", "real", "imag"):
            arguments = (self.product(),)
        else:
            arguments = (self.factor(),)
            goes_on = self.peek() in ("<letter>", "/") or (self.peek() == "(" and not isinstance(arguments[0], Number))
            if goes_on and not (self.peek(1) == "_" and self.tokens[self.at].gap > Gap.SPACE):
                whole, after = typed(self.since(start)), typed(self.tokens[self.at].span)
                message = f"`{whole}` could end here, or `{after}` could belong to its argument"
                raise refusal(message, [self.tokens[self.at]], "put brackets round the argument")
        if factors:
            return Apply("partial_trace", (*arguments, *factors, *lower))
        if upper == (_MARKS[r"\odot"],):
            return Entrywise(function, arguments)
        whole_call = Apply(function, arguments, span=self.since(start))
        return Scripted(whole_call, (), upper) if upper else whole_call

    def limits(self, tokens: Sequence[Token]) -> list[Tree]:
        return [limit for part in _split(_joined_alike(tokens), ";") if part for limit in self.listed(part)]

    def ranges(self, start: int) -> tuple[Tree, ...]:
        below, above = list[Tree](), None
        while self.peek() in ("_", "^"):
            if self.pop().text == "^":
                above = None if self.peek(1) == "}" and not self.enclosed() else self.argument()
            elif inside := self.enclosed():
                below += self.limits(inside)
        return tuple(with_limit(below, above, self.since(start)))

    def big(self, operator: str, start: int) -> Tree:
        ranges = self.ranges(start)
        if operator in ("max", "min") and not ranges and self.peek() in known.OPENING:
            listed = self.group()
            if isinstance(listed, SetOf):
                return Big(operator, tuple(self.limits(listed.conditions)), listed.member)
            return _extreme(operator, listed, self.since(start))
        negative = self.take("-")
        body = Sum(((-1, self.product()),), span=self.since(start)) if negative else self.product()
        return Big(operator, ranges, body)


def _extreme(operator: str, listed: Tree, span: Span) -> Tree:
    items = list(listed.items if isinstance(listed, Group) else (listed,))
    if DOTS in items:
        first, end, whole = general(items, operator, span)
        items[first:end] = [whole]
    return items[0] if isinstance(items[0], Big) and len(items) == 1 else Apply(operator, tuple(items))


def _joined_alike(tokens: Sequence[Token]) -> list[Token]:
    """The limits of a sum, with a semicolon for every way of joining them but the comma."""
    marks = (*_SEPARATORS, "|") if [token.text for token in tokens].count("|") == 1 else _SEPARATORS
    ranged = [k for k, own in enumerate(tokens) if own.text == ":" and k > 1 and tokens[k - 2].text == "="]
    return [
        replace(own, text=";", kind="sign") if own.text in marks and own.kind != "letter" and k not in ranged else own
        for k, own in enumerate(tokens)
    ]


def _spaced_out(tokens: Sequence[Token]) -> Sequence[Token]:
    """With commas in `1 -2 3`. Without two numbers side by side it is a difference."""
    cuts = [k for k, own in enumerate(tokens) if k and own.gap > Gap.NONE and tokens[k - 1].kind == "digit"]
    if not any(tokens[k].kind == "digit" and tokens[k].gap >= Gap.THIN for k in cuts):
        return tokens
    return [
        part for k, own in enumerate(tokens) for part in [replace(own, text=",", kind="sign")] * (k in cuts) + [own]
    ]


def _as_label(token: Token) -> Token:
    """In a script, `\\max` is a label."""
    if token.kind != "sign" or token.text not in known.FUNCTIONS.values():
        return token
    word = token.typed or token.text[1:]
    return replace(
        token, text=word, kind="letter", font="word", typed=token.text if token.text in known.EXTREMES else ""
    )


def _split(tokens: Sequence[Token], mark: str) -> list[Sequence[Token]]:
    cuts = [-1, *(position for position, token in top_level(tokens) if token.text == mark), len(tokens)]
    return [tokens[start + 1 : end] for start, end in itertools.pairwise(cuts)]
