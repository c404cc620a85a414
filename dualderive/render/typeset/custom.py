"""The `latex:` key: the one place where a user's LaTeX is let through, and only what can name a symbol."""

from __future__ import annotations

import re

from dualderive.errors import InputError
from dualderive.render.typeset.symbols import GREEK

_SYMBOL = re.compile(
    rf"\\({'|'.join(GREEK)}|varpi|varsigma|varkappa|imath|jmath|aleph|hbar|partial|nabla|infty|star|ast|dagger|ddagger"
    r"|prime|top|perp|circ|bullet|sharp|flat|natural|pm|mp|uparrow|downarrow|diamond|emptyset|max|min)"
    r"|[A-Za-z0-9+\-,.()/]|\\text(rm)?\{.*"
)
_WITH_ARGUMENT = re.compile(
    r"\\(bar|hat|tilde|check|breve|dot|ddot|vec|overline|underline|widehat|widetilde"
    r"|math(rm|it|bf|sf|tt|cal|bb|frak)|boldsymbol)"
)
_TOKEN = re.compile(r"\\text(?:rm)?\{[A-Za-z0-9 .,-]*\}|\\[A-Za-z]+|\\.|\S", re.DOTALL)
_LONGEST = 100
_HINT = r"use letters, digits, Greek, scripts, accents such as \bar{x}, fonts such as \mathcal{L}, and \text{words}"


def read_custom(source: str) -> tuple[str, str, str]:
    """The base, subscript and superscript, written afresh from what was understood."""
    if len(source) > _LONGEST:
        raise _refusal(f"it is longer than {_LONGEST} characters")
    tokens = _TOKEN.findall(source.strip().removeprefix("$").removesuffix("$"))[::-1]
    base, below, above = _sequence(tokens)
    if tokens or not base:
        raise _refusal("its braces or scripts are incomplete")
    return base, below, above


def _refusal(reason: str) -> InputError:
    return InputError(reason, hint=_HINT)


def _attached(base: str, below: str, above: str) -> str:
    return base + (below and f"_{{{below}}}") + (above and f"^{{{above}}}")


def _sequence(tokens: list[str]) -> tuple[str, str, str]:
    """Up to a closing brace. The scripts are those of the last symbol."""
    base, scripts = "", {"_": "", "^": ""}
    while tokens and tokens[-1] != "}":
        if tokens[-1] == "'":
            tokens.pop()
            scripts["^"] += r"\prime"
        elif tokens[-1] in scripts:
            mark = tokens.pop()
            if scripts[mark]:
                raise _refusal(f"a symbol has `{mark}` twice")
            scripts[mark] = _argument(tokens)
        else:
            base, scripts = _attached(base, *scripts.values()), {"_": "", "^": ""}
            base += " " * bool(re.search(r"\\[A-Za-z]+$", base))
            base += f"{{{_argument(tokens)}}}" if tokens[-1] == "{" else _argument(tokens)
    return base, scripts["_"], scripts["^"]


def _argument(tokens: list[str]) -> str:
    token = tokens.pop() if tokens else "}"
    if token == "{":
        inner = _attached(*_sequence(tokens))
        if tokens and tokens.pop() == "}":
            return inner
    elif token == "*":
        return r"\ast"
    elif _SYMBOL.fullmatch(token):
        return token
    elif _WITH_ARGUMENT.fullmatch(token):
        return f"{token}{{{_argument(tokens)}}}"
    elif token not in "}_^":
        raise _refusal(f"`{token if token.isprintable() else ascii(token)}` is not allowed there")
    raise _refusal("its braces or scripts are incomplete")
