"""The marks that mean something else in a text with complex numbers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dualderive.latex_import.tokens import Token, refusal
from dualderive.latex_import.vocabulary import IMAGINARY, OPENING, RELATIONS

_WORDS = re.compile(r"hermitian|complex ?(?:vector|matri|number|valued|scalar)|(?:is|are|be) complex")
_PARTS = {"Re": r"\real", "Im": r"\imag", r"\Im": r"\imag"}


def is_complex(tokens: Sequence[Token]) -> bool:
    words = " ".join(token.text for token in tokens if token.kind == "word")
    has_field = any(own.font == "bb" and own.text in ("C", "H") for own in tokens)
    return has_field or bool(_WORDS.search(words)) or any(_is_unit(tokens, k) for k in range(2, len(tokens) - 1))


def _is_unit(tokens: Sequence[Token], position: int) -> bool:
    """An i or a j that is set upright by itself, and is no label or index."""
    token = tokens[position]
    if token.text not in ("i", "j") or token.font != "upright" or token.end - token.start == 1:
        return False
    mark, before, after = (tokens[position + own].text for own in (-2, -1, 1))
    return before + after not in ("()", "{}", ",}") and mark != "_" and after not in RELATIONS


def with_adjoints(tokens: Sequence[Token]) -> Iterator[Token]:
    """With a prime for `^H`, `^*` and `^†`, a script for a bar said to conjugate, and Re and Im as functions."""
    texts = ["", "", *(token.text for token in tokens), ""]
    declared = {own.text for own, _, field in zip(tokens, tokens[1:], tokens[2:], strict=False) if field.text == "C"}
    conjugates = {
        own.text for k, own in enumerate(tokens) if own.text[1:].endswith("bar") and "conjugate" in texts[k : k + 10]
    }
    for position, token in enumerate(tokens):
        text, following = token.text, texts[position + 3]
        if texts[position : position + 2] == ["^", "{"] and following == "}" and text in ("H", "*", r"\dagger"):
            if text == r"\dagger" and texts[position - 1].isupper():
                hint = r"write `^H` or `\operatorname{pinv}`"
                raise refusal("this could be the conjugate transpose or the pseudoinverse", [token], hint)
            yield replace(token, text="'", kind="sign")
        elif _is_unit(tokens, position):
            yield replace(token, text=IMAGINARY, kind="sign")
        elif text in conjugates:
            yield replace(token, text=text[:-3], typed=token.typed.partition("{")[2][:-1])
            yield from (replace(token, text=own, kind="sign", font="") for own in ("^", "{", r"\conj", "}"))
        elif text.endswith("bar") and text[:-3] in declared:
            raise refusal("this could be a conjugate or a symbol of its own", [token], "write `^*`, or say which it is")
        elif token.place != "prose" and (
            text in _PARTS or (text == "R" and token.font == "bb" and following in OPENING)
        ):
            yield replace(token, text=_PARTS.get(text, r"\real"), kind="sign")
        else:
            yield token
