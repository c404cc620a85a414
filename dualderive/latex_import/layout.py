"""Takes the typesetting out of a document. What is left is one stream of words, letters, signs and breaks."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Literal

from dualderive.latex_import import vocabulary as known
from dualderive.latex_import.tokens import PARAGRAPH, Cursor, Gap, Token, spelt
from dualderive.latex_import.words import letter_run, tidied
from dualderive.parse import limits

_LENGTH = re.compile(r"-?[\d.]*(pt|em|ex|mm|cm|in|mu|\\jot|\\baselineskip)")
_DELIMITED = {r"\(": r"\)", r"\[": r"\]"}
_PAIRS = {("<", "="): r"\le", (">", "="): r"\ge", (":", "="): ":=", ("=", "="): "=", ("!", "="): r"\ne"}
_PAIRS |= {(r"\not", "="): r"\ne", (r"\not", r"\in"): r"\notin", ("|", "|"): r"\|"}
_MATHEMATICAL = {*known.RELATIONS, *known.BIG, r"\frac", "^"} - {r"\to"}
_STOPS = ",.;:()?!"
_STATES_A_PROBLEM = re.compile(r"(?i)min|max|s\.t|subject")


def laid_out(tokens: Sequence[Token]) -> list[Token]:
    start = next((k + 1 for k, token in enumerate(tokens) if token.text == r"\begin{document}"), 0)
    layout = _Layout()
    layout.prose(Cursor(tokens[start:]).until((r"\end{document}",))[0])
    return tidied(layout.out)


def _sign(token: Token) -> str:
    return known.SYNONYMS.get(token.text, token.text)


def _environment(token: Token) -> str:
    return token.text[7:-1] if token.text.startswith(r"\begin{") else ""


def _opens_mathematics(token: Token) -> bool:
    name = _environment(token)
    return token.text in ("$", *_DELIMITED) or name in known.DISPLAYS or name in known.OPTIDEF or name in known.MATRICES


class _Layout:
    def __init__(self) -> None:
        self.out: list[Token] = []
        self.gap = Gap.NONE
        self.place: Literal["prose", "inline", "display"] = "prose"
        self.depth = self.scripts = 0

    def emit(self, token: Token, text: str, kind: Any = "sign", font: str = "", typed: str = "") -> None:
        gap, self.gap = self.gap, Gap.NONE
        self.out.append(Token(text, token.start, token.end, token.source, gap, kind, font, typed, self.place))

    def widen(self, gap: Gap) -> None:
        """Two small spaces make a wide one."""
        self.gap = Gap.WIDE if min(gap, self.gap) >= Gap.THIN and gap == self.gap else max(gap, self.gap)

    @contextmanager
    def nested(self, token: Token) -> Iterator[None]:
        self.depth += 1
        if self.depth > limits.DEEPEST_BRACKETS:
            raise limits.too_deep(token.span)
        yield
        self.depth -= 1

    def prose(self, tokens: Sequence[Token]) -> None:
        cursor, starts_paragraph = Cursor(tokens), True
        while cursor:
            if starts_paragraph and cursor.peek() != PARAGRAPH:
                self.undelimited(cursor)
            if cursor:
                token = cursor.pop()
                starts_paragraph = token.text == PARAGRAPH
                self.widen(token.gap)
                self.in_prose(token, cursor)

    def undelimited(self, cursor: Cursor) -> None:
        """Takes a paragraph that is mathematics although nothing says so."""
        ahead, signs = 0, False
        while (text := cursor.peek(ahead)) not in ("", PARAGRAPH):
            if text in ("$", r"\displaystyle", *_DELIMITED) or text.startswith(r"\begin"):
                return
            signs, ahead = signs or known.SYNONYMS.get(text, text) in _MATHEMATICAL, ahead + 1
        if signs:
            tokens = [cursor.pop() for _ in range(ahead)]
            lines = [replace(own, gap=Gap.WIDE) if own.gap == Gap.NEWLINE else own for own in tokens]
            self.formula(tokens[0], lines, "display")

    def in_prose(self, token: Token, cursor: Cursor) -> None:
        text, name = token.text, _environment(token)
        if text == "$" or text in _DELIMITED:
            self.delimited(token, cursor)
        elif _opens_mathematics(token):
            inside, end = cursor.until((rf"\end{{{name}}}",), text)
            self.formula(token, [token, *inside, *([end] if end else [])], "display")
        elif text == "{" and cursor.peek() in (r"\displaystyle", r"\textstyle"):
            self.formula(token, cursor.group(token), "inline")
        elif name in known.UNREAD:
            cursor.until((rf"\end{{{name}}}",))
        elif name in known.WITH_COLUMNS or text in known.NOT_PROSE:
            if text.endswith("ref"):
                self.emit(token, "reference", "word")
            cursor.take("*")
            cursor.optional()
            cursor.argument()
        elif text in known.NOT_RUN:
            self.emit(token, text + f"{{{spelt(cursor.argument())}}}", "label", "unread")
        elif text == r"\label":
            self.emit(token, spelt(cursor.argument()), "label")
        elif text in known.SECTIONS:
            cursor.take("*")
            self.emit(token, "section", "break")
            cursor.push([*cursor.argument(), replace(token, text=PARAGRAPH)])
        elif text == PARAGRAPH or name or text.startswith(r"\end{"):
            self.emit(token, "paragraph", "break")
        elif text in (r"\item", r"\\") or (token.gap == Gap.NEWLINE and _is_bullet(token, cursor)):
            self.emit(token, "item", "break")
        elif text in "'’" and cursor.peek() == "s":
            cursor.pop()
        elif text.isalpha():
            self.word(token, cursor)
        elif text in _STOPS or text in "&|":
            self.emit(token, text if text in _STOPS else ":", "stop")
        elif text == ">" and token.gap == Gap.NEWLINE:  # a quotation, or Python's prompt
            while cursor.take(">"):
                pass
        elif _sign(token) in _MATHEMATICAL:
            self.emit(token, _sign(token))
        elif text.isdigit() and not (self.out and self.out[-1].text == "numeral"):
            self.emit(token, "zero" if text == "0" and not _goes_on(cursor) else "numeral", "word")

    def word(self, token: Token, cursor: Cursor) -> None:
        word, token = letter_run(token, cursor, joining="-'’")
        self.emit(token, word.lower(), "word", typed=word)

    def delimited(self, token: Token, cursor: Cursor) -> None:
        double = token.text == "$" and cursor.gap() == Gap.NONE and cursor.take("$")
        closing, inside, depth = _DELIMITED.get(token.text, "$"), [], 0
        while cursor and (cursor.peek() != closing or depth > 0 or (double and cursor.peek(1) != "$")):
            if cursor.peek() == PARAGRAPH and (depth > 0 or (not double and closing != r"\]")):
                break
            inside.append(cursor.pop())
            depth += (inside[-1].text == "{") - (inside[-1].text == "}")
        if not all(cursor.take(closing) for _ in range(1 + double)):
            inside.insert(0, replace(token, text=f"unclosed {token.text}"))
        displayed = double or closing == r"\]" or any(_environment(own) in known.DISPLAYS for own in inside)
        self.formula(token, inside, "display" if displayed else "inline")

    def formula(self, token: Token, inside: Sequence[Token], place: Literal["inline", "display"]) -> None:
        self.emit(token, place, "break")
        self.place = place
        self.math(inside, "")
        self.place = "prose"
        self.emit(inside[-1] if inside else token, place, "break")

    def math(self, tokens: Sequence[Token], font: str) -> None:
        if not tokens:
            return
        cursor, outer = Cursor(tokens), font
        with self.nested(tokens[0]):
            while cursor:
                token = cursor.pop()
                self.widen(token.gap)
                if token.text in known.SWITCHES:
                    font = known.FONTS[token.text]
                elif token.text in ("$", r"\(", r"\)") and outer == "text":
                    font = "" if font == "text" else "text"
                else:
                    self.in_math(token, cursor, font)

    def in_math(self, token: Token, cursor: Cursor, font: str) -> None:
        side = token.text * (token.text in known.LEFT)
        if side in known.INVISIBLE and known.SYNONYMS.get(cursor.peek(), cursor.peek()) in ("|", r"\|"):
            token = cursor.pop()
        text = _sign(token)
        if not (self.spacing(token, cursor) or self.symbol(token, cursor, font) or self.command(token, cursor, font)):
            if (pair := (text, known.SYNONYMS.get(cursor.peek(), cursor.peek()))) in _PAIRS and (
                text != "|" or (token.text == cursor.peek() and cursor.gap() == Gap.NONE)
            ):
                token, text = replace(token, end=cursor.pop().end), _PAIRS[pair]
            elif text == "." and cursor.peek() == ".":
                while cursor.peek() == ".":
                    token, text = replace(token, end=cursor.pop().end), known.DOTS
            self.emit(token, text, font=side)

    def spacing(self, token: Token, cursor: Cursor) -> bool:
        text = _sign(token)
        if text == r"\quad" and "".join(map(cursor.peek, range(3))) in ("{}-", "{}+") and cursor.peek(3) != "{":
            sign = [cursor.pop() for _ in range(3)][-1]
            self.emit(sign, sign.text, font="binary")
        elif text in known.THIN or text in known.WIDE or text in ("&", r"\,"):
            self.widen({"&": Gap.CELL, r"\,": Gap.SPACE}.get(text, Gap.WIDE if text in known.WIDE else Gap.THIN))
        elif text in (r"\hspace", r"\mspace") or text in known.SKIPPING:
            cursor.take("*")
            skipped = [spelt(cursor.argument()) for _ in range(known.SKIPPING.get(text, 1))]
            self.widen(Gap.NONE if text in known.SKIPPING or skipped[0].startswith("-") else Gap.WIDE)
        elif text in (r"\\", PARAGRAPH):
            _skip_length(cursor)
            self.emit(token, "row", "break")
        elif text in (r"\label", r"\tag"):
            cursor.take("*")
            gap = self.gap
            self.emit(token, spelt(cursor.argument()), "label")
            self.gap = gap
        elif text == r"\bbox":
            cursor.optional()
        else:
            return text in known.INVISIBLE or text in ("$", r"\[", r"\]")
        return True

    def symbol(self, token: Token, cursor: Cursor, font: str) -> bool:
        text = _sign(token)
        if text in known.GREEK:
            self.emit(token, known.GREEK[text], "letter", font, text)
        elif len(text) > 1:
            return False
        elif text.isascii() and text.isalpha():
            word, token = letter_run(token, cursor, joining="-" * (font == "text" and not self.scripts))
            self.emit(token, word, "letter", font, "script" * bool(self.scripts))
        elif text in "0123456789":
            is_ones = text == "1" and font in ("bold", "bb") and not cursor.peek().isdigit()
            self.emit(token, *((known.ONES,) if is_ones else (text, "digit")))
        elif not text.isascii() and (plain := unicodedata.normalize("NFKC", text)) != text:
            form = unicodedata.decomposition(text).partition(" ")[0]
            before = {"<super>": ["^"], "<sub>": ["_"]}.get(form, [r"\mathbb"] * (text in "ℝℤℕ𝕊𝟙𝟏"))
            parts = [*before, "{", *plain.replace("⁄", "/"), "}"]
            cursor.push([replace(token, text=part, gap=Gap.NONE) for part in parts])
        else:
            return False
        return True

    def command(self, token: Token, cursor: Cursor, font: str) -> bool:
        text = _sign(token)
        if text == "{":
            self.braces(token, cursor.group(token), cursor.peek(), font)
        elif text in ("^", "_"):
            self.script(token, text, _operand(cursor), font)
        elif text in (r"\frac", r"\sqrt"):
            self.emit(token, text)
            root = cursor.optional() if text == r"\sqrt" else None
            self.braced(token, _operand(cursor), font)
            if text == r"\frac" or root:
                self.braced(token, root or _operand(cursor), font, "root" * bool(root))
        elif text in known.FONTS:
            cursor.take("*")
            self.styled(token, _operand(cursor), font)
        elif text in known.ACCENTS:
            self.accented(token, _operand(cursor), font)
        elif text in (r"\left", r"\right", r"\middle", r"\bigm", r"\Bigm") and cursor:
            mark = _sign(cursor.pop())
            mark = {"<": r"\langle", ">": r"\rangle"}.get(mark, mark)
            self.emit(token, mark if text in (r"\left", r"\right") else r"\mid", font=text[1:])
        elif text in (r"\underset", r"\overset", r"\stackrel"):
            self.stacked(token, cursor.argument(), cursor.argument(), font)
        elif text in (r"\underbrace", r"\overbrace"):
            self.math(cursor.argument(), font)
            if cursor.take("_") or cursor.take("^"):
                _operand(cursor)
        elif text == r"\forall" and cursor.take("_"):
            self.emit(token, text)
            self.math(cursor.argument(), font)
        elif text == r"\substack":
            self.math(cursor.argument(), font)
        elif name := _environment(token):
            self.environment(token, name, Cursor(cursor.until((rf"\end{{{name}}}",), text)[0]), font)
        else:
            return False
        return True

    def braced(self, token: Token, inside: Sequence[Token], font: str, role: str = "") -> None:
        self.emit(token, "{", font=role)
        self.math(inside, font)
        self.emit(inside[-1] if inside else token, "}")

    def braces(self, token: Token, inside: Sequence[Token], following: str, font: str) -> None:
        """Braces are invisible, so they group only what a function or a script is applied to."""
        if spelt(inside) == "-":
            self.emit(inside[0], "-", font="unary")
            return
        depth = 0
        for position, own in enumerate(inside):
            depth += (own.text == "{") - (own.text == "}")
            if own.text == r"\over" and not depth:
                self.emit(own, r"\frac")
                self.braced(token, inside[:position], font)
                self.braced(own, inside[position + 1 :], font)
                return
        self.emit(token, "{", font="scripted" if following in ("^", "_") else "loose")
        self.math(inside, font)
        gap = self.gap
        self.emit(inside[-1] if inside else token, "}")
        self.gap = gap

    def script(self, token: Token, mark: str, inside: Sequence[Token], font: str) -> None:
        self.emit(token, mark)
        self.scripts += 1
        self.braced(token, inside, "upright" if font == "text" else "")
        self.scripts -= 1

    def stacked(self, token: Token, small: Sequence[Token], main: Sequence[Token], font: str) -> None:
        if len(main) == 1 and _sign(main[0]) in known.RELATIONS:
            self.emit(token, ":=" if main[0].text == "=" else _sign(main[0]))
        elif _STATES_A_PROBLEM.search(spelt(small)) and not _STATES_A_PROBLEM.search(spelt(main)):
            self.stacked(replace(token, text=r"\underset"), main, small, font)
        else:
            self.math(main, font)
            self.script(token, "_" if token.text == r"\underset" else "^", small, font)

    def styled(self, token: Token, inside: Sequence[Token], outer: str) -> None:
        start, font = len(self.out), known.FONTS[token.text]
        self.math(inside, outer if outer == "bold" and font == "upright" else font)
        if not inside:
            self.widen(Gap.THIN)
        elif len(self.out) == start + 1 and font != "text":
            self.out[start] = replace(self.out[start], start=min(token.start, self.out[start].start))
        if token.text == r"\operatorname" and len(self.out) == start + 1 and not self.out[start].typed:
            self.out[start] = replace(self.out[start], typed="operator")
        if token.text in (r"\vec", r"\overrightarrow", r"\mathfrak") and len(self.out) > start:
            command = r"\vec" if font == "bold" else token.text
            self.retype(start, "", command, token)

    def accented(self, token: Token, inside: Sequence[Token], font: str) -> None:
        start = len(self.out)
        self.math(inside, font)
        made = [own for own in self.out[start:] if own.text not in "{}"]
        if "," in (own.text for own in made) and made[0].kind == "digit":  # the range from 1 to n
            self.out[start:] = [replace(own, text=known.DOTS) if own.text == "," else own for own in self.out[start:]]
        elif made and made[0].kind == "letter" and (len(made) == 1 or made[1].text in "_^"):
            command = r"\underline" if known.ACCENTS[token.text] == "under" else token.text
            self.retype(self.out.index(made[0], start), known.ACCENTS[token.text], command, token)
        else:
            self.emit(token, token.text)

    def retype(self, position: int, ending: str, command: str, token: Token) -> None:
        own = self.out[position]
        if own.kind == "letter":
            typed = f"{command}{{{own.typed if own.typed.startswith(chr(92)) else own.text}}}"
            self.out[position] = replace(own, text=own.text + ending, typed=typed, start=min(token.start, own.start))

    def environment(self, token: Token, name: str, cursor: Cursor, font: str) -> None:
        if name in known.OPTIDEF:
            self.optidef(token, name, cursor)
            return
        if cursor.peek() == "[" and cursor.peek(2) == "]" and cursor.peek(1) in "tbcrl":
            cursor.optional()
        if name in known.WITH_COLUMNS and cursor.peek() == "{":
            cursor.argument()
        inside = cursor.until(())[0]
        outer = list(_outside_scripts(Cursor(inside)))
        states = bool(_STATES_A_PROBLEM.search(spelt(outer)))
        relates = any(_sign(own) in known.RELATIONS for own in outer)
        *_, before, brace = ("", "", *(own.text for own in self.out[-2:]))
        is_value = (before if brace == r"\{" else brace if "cases" in name else "") in known.OPERATORS
        if name in known.MATRICES and not (states or relates):
            self.matrix(token, name, inside, font)
        elif is_value and not states:
            self.matrix(token, "cases", inside, font)
        else:
            self.emit(token, "row", "break", "begin")
            self.math(inside, font)
            self.emit(inside[-1] if inside else token, "row", "break", "end")

    def matrix(self, token: Token, name: str, inside: Sequence[Token], font: str) -> None:
        around = {"vmatrix": (r"\det", ""), "Vmatrix": (r"\|", r"\|")}.get(name, ("", ""))
        marks = {"&": r"\cell", r"\\": r"\row"}
        cursor, cells = Cursor(inside), []
        while cursor:
            cells.append(replace(own := cursor.pop(), text=marks.get(_sign(own), own.text)))
            if cells[-1].text == r"\row":
                _skip_length(cursor)
        for text in filter(None, (around[0], r"\matrix")):
            self.emit(token, text, font=name)
        self.math(cells, font)
        for text in filter(None, (r"\endmatrix", around[1])):
            self.emit(inside[-1] if inside else token, text)

    def optidef(self, token: Token, name: str, cursor: Cursor) -> None:
        """{variables}{objective}{label}{result}, then \\addConstraint{left}{right}{extra} for each row."""
        for opening, closing in ("||", "[]", "<>", "||"):
            if cursor.take(opening):
                cursor.until((closing,))
        under, objective, label, _ = (cursor.argument() for _ in range(4))
        self.emit(token, r"\min" if "min" in name else r"\max", font="word")
        self.script(token, "_", under, "")
        self.math(objective, "")
        self.math(label, "")
        while cursor:
            rest, row = cursor.until((r"\addConstraint",))
            self.math(rest, "")
            if row:
                self.emit(row, "row", "break")
                self.emit(row, "st", "word")
                self.math([*cursor.argument(), *(cursor.argument() if cursor.peek() == "{" else ())], "")
                self.gap = Gap.WIDE


def _operand(cursor: Cursor) -> list[Token]:
    """As MathJax does, takes `x^\\mathsf{T}` and `\\hat\\mathbf{x}` with the inner argument."""
    commands = []
    while cursor.peek() not in known.SWITCHES and (cursor.peek() in known.FONTS or cursor.peek() in known.ACCENTS):
        commands.append(cursor.pop())
    if known.SYNONYMS.get(cursor.peek(), cursor.peek()) == r"\frac":
        commands.append(cursor.pop())
        return [*commands, *_in_braces(commands[0], cursor.argument()), *_in_braces(commands[0], cursor.argument())]
    return [*commands, *_in_braces(commands[0], cursor.argument())] if commands else cursor.argument()


def _outside_scripts(cursor: Cursor) -> Iterator[Token]:
    while cursor:
        if cursor.take("_") or cursor.take("^"):
            cursor.argument()
        else:
            yield cursor.pop()


def _in_braces(like: Token, inside: Sequence[Token]) -> list[Token]:
    return [replace(like, text="{"), *inside, replace(inside[-1] if inside else like, text="}", gap=Gap.NONE)]


def _skip_length(cursor: Cursor) -> None:
    """The `[2pt]` or `*[2pt]` after the end of a row."""
    if (cursor.peek(), cursor.peek(1)) == ("*", "["):
        cursor.pop()
    texts = [cursor.peek(ahead) for ahead in range(12)]
    if texts[0] == "[" and "]" in texts and _LENGTH.fullmatch("".join(texts[1 : texts.index("]")])):
        cursor.optional()


def _goes_on(cursor: Cursor) -> bool:
    return cursor.peek(cursor.peek() == ".").isdigit()


def _is_bullet(token: Token, cursor: Cursor) -> bool:
    if token.text.isdigit() and cursor.peek() in (".", ")") and cursor.gap(1) > Gap.NONE:
        return bool(cursor.pop())
    return token.text in "#|" or (token.text in "-*+•" and cursor.gap() > Gap.NONE)
