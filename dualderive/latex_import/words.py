"""Tells words from products of letters, and gives phrases and brackets their plain form."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

from dualderive.latex_import import vocabulary as known
from dualderive.latex_import.brackets import top_level
from dualderive.latex_import.complexes import is_complex, with_adjoints
from dualderive.latex_import.tokens import Cursor, Gap, Token

# `cost` and `Demand`, but not `abc`, `axy` or `Ax`.
_PRONOUNCED = re.compile(r"(?!.*[xyz]{2})(?=.[a-z]*[aeiou]|[aeiou][a-z]{3})[A-Za-z][a-z]{2,}(?:[A-Z][a-z]+)*")
_RUN_INTO = re.compile(r"(.?)(log|ln|exp)(.?)")
_ABBREVIATIONS = ("st", "sto", "sc", "wrt", "ie", "eg", "psd", "urs", "pd")
_COMMANDS = {"bold": r"\mathbf", "cal": r"\mathcal", "bb": r"\mathbb"}
_APPLIED = {*known.FUNCTIONS.values()} - {r"\sqrt"}


def letter_run(first: Token, cursor: Cursor, joining: str) -> tuple[str, Token]:
    """The letters that touch it, and a token for them all. `s.t.` is `st`, and `non-negative` is one word."""
    for word in _ABBREVIATIONS[::-1]:
        if first.text.lower() == word[0] and (length := _abbreviated(word, cursor)):
            return f"{word}.", replace(first, end=[cursor.pop() for _ in range(length)][-1].end)
    word, end = first.text, first.end
    while cursor.gap() == Gap.NONE:
        joins = cursor.peek() in joining and cursor.gap(1) == Gap.NONE and len(word) > 1
        if not _is_letter(cursor.peek(joins), first.text.isascii()):
            break
        token = [cursor.pop() for _ in range(1 + joins)][-1]
        word, end = word + token.text, token.end
    return word, replace(first, end=end)


def _is_letter(text: str, ascii_only: bool) -> bool:
    return text.isalpha() and (text.isascii() or not ascii_only or "À" <= text <= "ž")


def _abbreviated(word: str, cursor: Cursor) -> int:
    """How many tokens spell the rest of the word with points, or 0."""
    ahead = 0
    for position, letter in enumerate(word[1:]):
        if cursor.peek(ahead) == ".":
            ahead += 1
        elif not (word == "sto" and position):
            return 0
        while cursor.peek(ahead) in known.THIN or cursor.peek(ahead) == r"\,":
            ahead += 1
        if cursor.peek(ahead).lower() != letter:
            return 0
        ahead += 1
    if cursor.peek(ahead).isalpha() and cursor.gap(ahead) == Gap.NONE:
        return 0
    return ahead + (cursor.peek(ahead) == ".")


def tidied(tokens: Sequence[Token]) -> list[Token]:
    tokens = _with_bare_letters(_with_both_signs(_without_loose_brackets(tokens)))
    tokens = list(with_adjoints(tokens)) if is_complex(tokens) else tokens
    names = {own.text for own in _letters(tokens, ()) if own.font == "word" and own.kind == "letter"}
    names |= _named_by_prose(tokens)
    spelt = _phrases(list(_letters(tokens, names)))
    spelt = _with_increments(spelt)
    plain = {token.text for token in spelt if token.kind == "letter" and token.font not in ("cal", "bb")}
    return [replace(own, text=own.text + "cal") if own.font == "cal" and own.text in plain else own for own in spelt]


def _with_both_signs(tokens: list[Token]) -> list[Token]:
    """`= ±1` and `∈ {±1}` as `∈ {-1, 1}`."""
    for k in reversed([k for k, own in enumerate(tokens[:-1]) if own.text == r"\pm" and tokens[k + 1].text == "1"]):
        before, sign, one, *rest = tokens[max(k - 1, 0) : k + 3] if k else [tokens[k]] * 3
        both = [replace(sign, text="-"), one, replace(sign, text=","), one]
        if before.text == r"\{":
            tokens[k : k + 2] = both
        elif before.text == "=" and not any(own.kind in ("digit", "letter") for own in rest):
            ends = replace(before, text=r"\in"), replace(sign, text=r"\{"), replace(one, text=r"\}", kind="sign")
            tokens[k - 1 : k + 2] = [*ends[:2], *both, ends[2]]
    return tokens


def _with_bare_letters(tokens: list[Token]) -> list[Token]:
    """The Q of `where Q is positive definite` is the problem's, although no dollars say so."""
    letters = {letter for own in tokens if own.kind == "letter" and len(own.text) < 4 for letter in own.text} - {"I"}
    for k in range(len(tokens) - 2, 0, -1):
        token, following = tokens[k], [own.text for own in tokens[k + 1 : k + 3]]
        if token.kind != "word" or token.typed not in letters or token.gap == Gap.NONE:
            continue
        is_listed = following[0] in (",", "and") and tokens[min(k + 3, len(tokens) - 1)].typed in letters
        if following[0] in ("is", "are", "be", "has") or (is_listed and following[1:] == ["inline"]):
            edge = replace(token, text="inline", kind="break", typed="")
            tokens[k : k + 1] = [edge, replace(token, text=token.typed, kind="letter", place="inline"), edge]
    return tokens


def _named_by_prose(tokens: Sequence[Token]) -> set[str]:
    """Its `\\mathit{risk}`, and capitals such as `$MC$` that it has by themselves and that never stand apart."""
    single = {own.text for own in tokens if own.kind == "letter" and len(own.text) == 1}
    alone = (
        own
        for before, own, after in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if before.text == "inline" and after.text in ("inline", "_")
    )
    named = [own.text for own in alone if own.text.isupper() and single.isdisjoint(own.text)]
    named += [own.text for own in tokens if (own.kind, own.font, own.place) == ("letter", "upright", "inline")]
    named += ["lb", "ub"] * any((own.text, own.kind) == ("lb", "letter") for own in tokens)
    return {text for text in named if len(text) > 1}


def _with_increments(tokens: list[Token]) -> list[Token]:
    """Δt is one name, unless Δ also stands alone."""
    places = [k for k, own in enumerate(tokens[:-1]) if own.text == "Delta" and own.kind == "letter"]
    if all(tokens[k + 1].kind == "letter" and tokens[k + 1].gap <= Gap.SPACE for k in places):
        for k in reversed(places):
            first, second = tokens[k : k + 2]
            typed = f"{first.typed} {second.typed}"
            tokens[k : k + 2] = [replace(first, text=first.text + second.text, typed=typed, end=second.end)]
    return tokens


def _without_loose_brackets(tokens: Sequence[Token]) -> list[Token]:
    """Drops braces that group nothing, and the tall brace beside a list of constraints."""
    kept: list[Token | None] = list(tokens)
    braces, tall = list[int](), list[int]()
    for position, token in enumerate(tokens):
        if token.kind == "break" and token.text != "row":
            braces, tall = [], []
        elif token.text == "{" or token.font == "left":
            (braces if token.text == "{" else tall).append(position)
        elif token.text == "}" and braces:
            start = braces.pop()
            if tokens[start].font in ("loose", "scripted") and not _groups(tokens, start, position):
                kept[start] = kept[position] = None
        elif token.font == "right" and tall:
            start = tall.pop()
            ends = tokens[start].text, token.text
            is_list = tokens[start + 1].font == "begin" and tokens[position - 1].font == "end"
            is_list |= tokens[start + 1].font == "cases"
            for own in (start, position):
                if is_list and (ends[0] == r"\{" or "." in ends or ends == ("[", "]")):
                    kept[own] = None
                elif tokens[own].text == "|" and "." in ends:
                    kept[own] = replace(tokens[own], text=r"\mid")
    out, gap = list[Token](), Gap.NONE
    for token, own_token in zip(tokens, kept, strict=True):
        gap = max(gap, token.gap)
        if own_token is None or (token.text == "." and token.font in ("left", "right")):
            continue
        doubled = out and out[-1].text == token.text == "|" and out[-1].font == token.font and gap <= Gap.SPACE
        doubled = doubled and token.font in ("left", "right")
        out.append(replace(out.pop(), text=r"\|") if doubled else replace(own_token, gap=gap))
        gap = Gap.NONE
    return out


def _groups(tokens: Sequence[Token], start: int, end: int) -> bool:
    """Whether the braces hold a sum that a function before them, or a script after them, is meant for."""
    outside = list(top_level(tokens[start + 1 : end], bars=True))
    if any(own.text in known.RELATIONS or own.kind == "break" for _, own in outside) or len(outside) < 2:
        return False
    before = start - 1
    while before > 0 and tokens[before].text == "}":  # past the limits of a sum
        depth = 0
        while before > 0 and (depth := depth + (tokens[before].text == "}") - (tokens[before].text == "{")):
            before -= 1
        before -= 2 if tokens[before - 1].text in ("_", "^") else before
    function = tokens[max(before, 0)].text
    if known.FUNCTIONS.get(function.lower(), function) in _APPLIED - {*known.EXTREMES}:
        return True
    return tokens[start].font == "scripted" and any(own.text in ("+", "-") for _, own in outside[1:])


def _letters(tokens: Sequence[Token], names: Container[str]) -> Iterator[Token]:
    """`names` are words that are known to be symbols."""
    for position, token in enumerate(tokens):
        if token.text == r"\forall":
            yield replace(token, text="for", kind="word", font="all")
        elif token.text == "Sigma" and _has_limits(tokens[position + 1 : position + 6]):
            yield replace(token, text=r"\sum", kind="sign")
        elif token.text == r"\arg":
            yield replace(token, text="arg", kind="word")
        elif token.kind == "word":
            yield replace(token, text=token.text.rstrip("."))
        elif token.kind != "letter":
            yield token
        elif token.typed.startswith("\\") or len(token.text) == 1:
            yield _letter(token)
        else:
            yield from _run(token, tokens[position - 1], tokens[min(position + 1, len(tokens) - 1)], names)


def _has_limits(following: Sequence[Token]) -> bool:
    texts = [own.text for own in following]
    return texts[:2] == ["_", "{"] and texts[3:4] in (["="], [r"\in"])


def _letter(token: Token) -> Token:
    typed = token.typed if token.typed.startswith("\\") else token.text
    if token.font in _COMMANDS and not typed.startswith((r"\vec", r"\mathfrak")):
        command = _COMMANDS[token.font] if token.font != "bold" or "\\" not in typed else r"\boldsymbol"
        typed = f"{command}{{{typed}}}"
    return replace(token, typed=typed)


def _run(token: Token, before: Token, after: Token, names: Container[str]) -> Iterator[Token]:
    """Several letters in mathematics are a function, a word, one name or a product."""
    text, word = token.text, token.text.lower()
    written, in_script = token.font in ("text", "upright"), token.typed == "script"
    apart = token.gap > Gap.NONE and after.gap > Gap.NONE and after.text not in known.OPERATORS
    takes_argument = after.text in known.OPENING or (after.gap > Gap.NONE and after.text[0].isupper())
    is_operator = token.typed == "operator" or (word in known.OPERATOR_WORDS and not in_script)
    is_operator &= before.font != "text" or before.kind != "letter" or token.gap > Gap.SPACE
    are_indices = (
        in_script and not token.font and after.text in "}," and known.FUNCTIONS.get(word) not in known.EXTREMES
    )
    if word in known.FUNCTIONS and not are_indices and (token.font or word != "tr" or takes_argument):
        yield replace(token, text=known.FUNCTIONS[word], kind="sign", typed=text)
    elif word in known.SENSES:
        yield replace(token, text="\\" + known.SENSES[word][:3], kind="sign", font="word")
    elif word.endswith(".") or (word == "st" and not in_script and (written or after.text in ".:" or apart)):
        yield replace(token, text=word.rstrip("."), kind="word")
    elif word in known.SHORT_KEYWORDS and not in_script and (written or apart or before.text.lower() == "subject"):
        yield replace(token, text=r"\in", kind="sign") if _joins(word, before, after) else _word(token)
    elif word in known.KEYWORDS and word != "st" and (not in_script or word in ("and", "with", "for")):
        yield _word(token)
    elif is_operator and text not in names and after.gap <= Gap.THIN and after.kind in ("letter", "digit"):
        yield replace(token, text=f"\\{text}", kind="sign")
    elif text in names and (text.isupper() or (text in ("lb", "ub") and not in_script)):
        yield replace(token, font="word", typed=rf"\mathit{{{text}}}")
    elif (written and not re.fullmatch(r"[A-Z][a-z]", text + "_" * (token.font == "text" or in_script))) or (
        _PRONOUNCED.fullmatch(text) and not in_script and not _RUN_INTO.fullmatch(text)
    ):
        attached = before.text in known.OPERATORS or after.text in (*known.OPERATORS, "_", "^")
        called = after.text == "(" and after.gap == Gap.NONE
        typed = rf"\{'text' if written else 'mathit'}{{{text}}}"
        is_name = (
            in_script
            or called
            or (is_operator and after.text in known.OPENING)
            or (text in names and token.font != "text")
            or (attached and (after.gap < Gap.THIN or after.text != "-"))
        )
        yield replace(token, font="word", typed=typed) if is_name or before.text == "{" else _word(token)
    else:
        parts = found.groups() if (found := not are_indices and _RUN_INTO.fullmatch(text)) else text
        for position, part in enumerate(filter(None, parts)):
            exact = token.end - token.start == len(text) and len(part) == 1 and not found
            own = replace(token, start=token.start + position, end=token.start + position + 1) if exact else token
            own = replace(own, text=part, gap=Gap.NONE if position else token.gap)
            yield _letter(own) if len(part) == 1 else replace(own, text=known.FUNCTIONS[part], kind="sign")


def _word(token: Token) -> Token:
    return replace(token, text=token.text.lower(), kind="word", typed=token.text)


def _joins(word: str, before: Token, after: Token) -> bool:
    """`i in S`, but not `free in sign`."""
    return word == "in" and all(own.kind != "letter" or len(own.text) == 1 for own in (before, after))


def _phrases(tokens: Sequence[Token]) -> list[Token]:
    out: list[Token] = []
    for token in tokens:
        if token.text == "." and out and out[-1].text in ("subj", "sub", "st", *known.EXTREMES):
            continue
        if token.text in known.EXTREMES and out and out[-1].text == "arg":
            token = replace(token, font="word", gap=out.pop().gap)
        if token.text == "a" and token.font == "text" and out and out[-1].kind == "word" and out[-1].text != "for":
            token = _word(token)
        if token.text == "t" and [own.text for own in out[-2:]] == ["s", "."] and out[-2].kind == "letter":
            token = replace(out[-2], text="st", kind="word", end=token.end)
            del out[-2:]
        out.append(token)
        for length in (3, 2, 1) if token.kind == "word" else ():
            words = tuple(own.text for own in out[-length:] if own.kind == "word")
            if len(words) == length and words in known.PHRASES:
                out[-length:] = [replace(out[-length], text=known.PHRASES[words], end=token.end, font="all")]
                break
    return out
