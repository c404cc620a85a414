"""Cuts text into tokens, each in its plain spelling. What a token is to its neighbours is left to `tokens`."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Container, Iterator
from functools import cache

from dualderive import lazy
from dualderive.errors import InputError
from dualderive.expr.labels import plain_label
from dualderive.immutable import mutable
from dualderive.parse import limits
from dualderive.parse.catalogue import function_names
from dualderive.parse.source import Source
from dualderive.parse.spelling import GREEK, OTHER_CHARACTERS, plain_name


@mutable
class Token:
    type: str
    value: str
    start: int
    end: int
    source: Source | None = None  # set when the parser takes it


_RAISED = "²³¹⁰⁴-⁻ⁱⁿʰʲʳʷʸˡˢˣᴬ-ᴿᵁ-ᵛᶜᶠᶻ"
_LOWERED = "₀-₉ₐ-ₜᵢ-ᵥⱼ"
_NO_LETTER = rf"\W{_RAISED}{_LOWERED}ᵀ¼-¾⅐-⅞ʼ"
WORD = rf"(?![\d_])[^{_NO_LETTER}]+(?!(?<=_)\+)[{_LOWERED}]*"
_NAMES = lazy.pattern(rf"(?:\s*{WORD}\s*(?:,(?=\s*\S)|$))+")
NUMBER = r"(?:[0-9]+(?:\.(?![.*/^])[0-9]*)?|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?"

_SIGNS = {
    ("SIGN", "+"): "+",
    ("SIGN", "-"): "- − – — ‐ ‑",
    ("TIMES", "*"): "* · ⋅ ∗ ∙",
    ("TIMES", "×"): "×",
    ("TIMES", "/"): "/ ÷ ∕ ⁄",
    ("TIMES", "@"): "@",
    ("TIMES", ".*"): ".* ⊙ ∘",
    ("TIMES", "./"): "./",
    ("POWER", "^"): "^ **",
    ("POWER", ".^"): ".^ .**",
    ("PRIME", "'"): "' ’ ‘ ′ ´ ʼ",
    ("PRIME", ".T"): ".' ᵀ ⊤ ^⊤ ^{⊤}",
    ("RELATION", "<="): "<= ≤ ⩽ ≦",
    ("RELATION", ">="): ">= ≥ ⩾ ≧",
    ("RELATION", "=="): "== =",
    ("RELATION", "!="): "!= ≠",
    ("RELATION", "<"): "<",
    ("RELATION", ">"): ">",
    ("RELATION", ">>"): ">> ⪰ ≽",
    ("RELATION", "<<"): "<< ⪯ ≼",
    ("RELATION", "perp"): "⊥ ⟂",
    ("DOTS", ".."): "..",
    ("DOTS", "..."): "... … ⋯",
    ("COLON", ":"): ":",
    ("COMMA", ","): ",",
    ("IN", "in"): "∈ ∊",
    ("FOR", "for"): "∀",
    ("KEYWORD", "inf"): "∞",
    ("BAR", "|"): "| ∣",
    ("BAR", "‖"): "‖ ∥",
    ("OPEN", "("): "(",
    ("OPEN", "{"): "{",
    ("OPEN", "⟨"): "⟨ 〈",
    ("OPEN_SQUARE", "["): "[",
    ("CLOSE", ")"): ")",
    ("CLOSE", "}"): "}",
    ("CLOSE", "⟩"): "⟩ 〉",
    ("CLOSE_SQUARE", "]"): "]",
}
_SIGN_OF = {spelling: token for token, spellings in _SIGNS.items() for spelling in spellings.split()}
RESERVED = {word: word.upper() for word in ("for", "in", "if", "and", "or", "not")}

_INVISIBLE = "\u200b-\u200d\u2060-\u2062\ufeff"
_TOKEN = (
    rf"[\s{_INVISIBLE}]*+(?:(?P<word>{WORD})|(?P<mixed>[0-9]+ ?[¼-¾⅐-⅞])"
    rf"|(?P<unit>1j\b)|(?P<number>{NUMBER})|(?P<transpose>\.[TH]\b)"
    rf"""|(?P<quoted>['"](?:fro|nuc|inf)['"](?=\s*\)))|(?P<reversed>=[<>])"""
    r"""|(?P<label>"[^"\n]+"|“[^"”\n]+”|(?:(?<=[\[(,=])|(?<=[,=] ))'[^'"\n]+')"""
    rf"|(?P<sign>{'|'.join(map(re.escape, sorted(_SIGN_OF, key=len, reverse=True)))})"
    rf"|(?P<raised>[{_RAISED}]+)|(?P<order>_(?:[0-9]+(?:\.[0-9]+)?|[A-Za-zα-ω]+|[*∗∞]|\{{\*\}}|\+\+?|(?=[({{]))|[{_LOWERED}]+|₊₊?)"
    r"|(?P<fraction>[¼-¾⅐-⅞])|(?P<other>.)|$)"
)
_LOWERED_END = rf"(.+?)([{_LOWERED}]+)"
_GREEK_OR_NOT = rf"[{''.join(GREEK)}](?:[0-9]+|_\w+)?|[^{''.join(GREEK)}]+"


@cache
def _tokens(only_ascii: bool) -> re.Pattern[str]:
    """A set of characters past Latin-1 is slow to compile. ASCII text has none of them, and no U+0080 either."""
    return re.compile("".join(min(own, "\x80") for own in _TOKEN) if only_ascii else _TOKEN)


def are_names(text: str) -> bool:
    """One, or several with commas."""
    return (text.isascii() and text.isalpha()) or bool(_NAMES.fullmatch(text))


def words(source: Source, declared: Container[str] | None) -> Iterator[Token]:
    """With `declared` names, `λx`, `x₁` and `c^Tx` come apart unless they are among them."""
    matches = _tokens(source.text.isascii()).finditer(source.text, 0, _before_punctuation(source.text))
    for count, match in enumerate(matches):
        if count > limits.MOST_TOKENS:
            raise limits.too_many("names, numbers and signs in this expression", limits.MOST_TOKENS, source.whole)
        kind = match.lastgroup
        if kind is None:
            return
        text, (start, end) = match.group(kind), match.span(kind)
        if kind == "sign":
            yield Token(*_SIGN_OF[text], start, end)
        elif kind == "number":
            if declared is not None and (name := text.lstrip("0123456789.")) and name in declared:
                digits = text.removesuffix(name)
                hint = f"write `{digits}*{name}` for the product, or `{digits}{name[0]}+{name[1:]}` for the number"
                raise InputError(f"`{text}` is ambiguous, since `{name}` is declared", source.span(start, end), hint)
            yield Token("NUMBER", text.replace("−", "-"), start, end)
        elif kind == "label":
            yield Token("NAME", f'"{plain_label(text[1:-1])}', start, end)
        elif kind == "word":
            name = plain_name(text)
            if name in RESERVED:
                yield Token(RESERVED[name], name, start, end)
            elif declared is None or name in declared:
                yield Token("NAME", name, start, end)
            else:
                yield from _parts(text, start, source.text[start - 1 : start] == "^", declared)
        else:
            yield from (Token(*token, start, end) for token in _spelt_out(kind, text, source, start))


def _before_punctuation(text: str) -> int:
    """A formula may end as a sentence does."""
    text = text.rstrip()
    return len(text) - (len(text) > 1 and text[-1] in ",;." and text[-2] not in ",;.")


def _parts(word: str, start: int, raised: bool, declared: Container[str]) -> Iterator[Token]:
    end = start + len(word)
    if raised and word[1:2].isalpha() and (word[0] == "T" or (word[0] == "H" and word[1:] in declared)):
        yield Token("NAME", word[0], start, start + 1)
        yield from _parts(word[1:], start + 1, False, declared)
    elif word.isascii() or plain_name(word) in declared or plain_name(word) in function_names():
        yield Token("NAME", plain_name(word), start, end)
    elif lowered := re.fullmatch(_LOWERED_END, word):
        yield from _parts(lowered[1], start, False, declared)
        start += len(lowered[1])
        yield Token("OPEN_SQUARE", "[", start, end)
        for number, index in enumerate(re.findall(r"[0-9]+|.", plain_name(lowered[2]))):
            yield from [Token("COMMA", ",", start, end)] if number else []
            yield Token("NUMBER" if index.isdigit() else "NAME", index, start, end)
        yield Token("CLOSE_SQUARE", "]", start, end)
    else:
        parts = re.findall(_GREEK_OR_NOT, word)
        for part in parts if all(plain_name(part) in declared for part in parts) else [word]:
            yield Token("NAME", plain_name(part), start, start + len(part))
            start += len(part)


def _spelt_out(kind: str, text: str, source: Source, start: int) -> list[tuple[str, str]]:
    plain = unicodedata.normalize("NFKC", text)
    if kind == "transpose":
        return [("PRIME", "'" if text == ".H" else text)]
    if kind == "unit":
        return [("KEYWORD", text)]
    if kind == "quoted":
        return [("KEYWORD", text[1:-1])]
    if kind == "order":
        return [("ORDER", plain_name(text).strip("_{}"))]
    if kind == "mixed":
        whole, fraction = text[:-1].strip(), _spelt_out("fraction", text[-1], source, start)
        return [("OPEN", "("), ("NUMBER", whole), ("SIGN", "+"), *fraction, ("CLOSE", ")")]
    if kind in ("raised", "fraction") and re.fullmatch(r"[−+⁄0-9A-Za-z]+", plain):
        inside = [(token.type, token.value) for token in words(Source.alone(plain.replace("x", " x "), ""), None)]
        return [("POWER", "^")] * (kind == "raised") + [("OPEN", "("), *inside, ("CLOSE", ")")]
    if text == "∉":
        return [("NOT", "not"), ("IN", "in")]
    span = source.span(start, start + len(text))
    if kind == "reversed":
        raise InputError(f"`{text}` is not a relation", span, f"write `{text[::-1]}`")
    if unicodedata.combining(text[0]):
        raise InputError("a name cannot carry this accent", span, r"write `xbar`, with `xbar: \bar{x}` under `latex`")
    shown = f"`{text}`" if text.isprintable() else f"U+{ord(text[0]):04X}"
    hint = OTHER_CHARACTERS.get(text, "remove it, or write the operation with the format's operators and functions")
    raise InputError(f"unexpected character {shown}", span, hint)
