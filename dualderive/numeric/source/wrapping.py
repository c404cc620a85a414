"""Breaks long statements of generated code into lines."""

from __future__ import annotations

from collections.abc import Iterator

_WIDTH = 100
_STEP = "    "
# Where a line may break, loosest first. The operator starts the new line.
_OPERATORS = (
    (" for ",),
    (" if ", " else "),
    (" <= ", " >= ", " == ", " >> ", " << "),
    (" + ", " - "),
    (" * ", " / ", " @ "),
)


def wrapped(line: str) -> list[str]:
    text = line.lstrip()
    indent = line[: len(line) - len(text)]
    # A statement that is indented further and ends with a comma is an item of a list, and so inside brackets.
    return _inside(text, indent) if text.endswith(",") else _opened(text, indent)


def _opened(text: str, indent: str) -> list[str]:
    """With the contents of its longest pair of brackets on lines of their own."""
    pairs = list(_brackets(text)) if len(indent + text) > _WIDTH else []
    start, stop = max(pairs, key=lambda pair: pair[1] - pair[0], default=(0, 0))
    if stop - start < 30:
        return [indent + text]
    body = text[start + 1 : stop]
    if body.startswith("[") and next(_brackets(body)) == (0, len(body) - 1):
        start, stop, body = start + 1, stop - 1, body[1:-1]
    items = [item.removeprefix(",").lstrip() for item in _split(body, (", ",))]
    if len(items) == 1:
        lines = _inside(body, indent + _STEP)
    elif max(map(len, items)) < 25:
        lines = _filled(items, indent + _STEP)
    else:
        lines = [line for item in items for line in _inside(f"{item},", indent + _STEP)]
    return [indent + text[: start + 1], *lines, *_opened(text[stop:], indent)]


def _inside(text: str, indent: str) -> list[str]:
    """For text in brackets, which may break at its operators."""
    for operators in _OPERATORS if len(indent + text) > _WIDTH else ():
        if len(parts := _split(text, operators)) > 1:
            return [line for part in parts for line in _inside(part.lstrip(), indent)]
    return _opened(text, indent)


def _filled(items: list[str], indent: str) -> list[str]:
    lines = [f"{indent}{items[0]},"]
    for item in items[1:]:
        if len(lines[-1]) + len(item) + 2 > _WIDTH:
            lines.append(f"{indent}{item},")
        else:
            lines[-1] += f" {item},"
    return lines


def _depths(text: str) -> Iterator[tuple[int, str, int]]:
    """Each character, with the number of brackets that are open after it."""
    depth = 0
    for position, character in enumerate(text):
        depth = max(0, depth + (character in "([{") - (character in ")]}"))
        yield position, character, depth


def _brackets(text: str) -> Iterator[tuple[int, int]]:
    """The positions of the outermost pairs."""
    start = None
    for position, _, depth in _depths(text):
        if depth and start is None:
            start = position
        elif not depth and start is not None:
            yield start, position
            start = None


def _split(text: str, separators: tuple[str, ...]) -> list[str]:
    """Before each separator that is outside all brackets."""
    cuts = [k for k, _, depth in _depths(text) if k and not depth and text.startswith(separators, k)]
    return [text[start:stop] for start, stop in zip([0, *cuts], [*cuts, len(text)], strict=True)]
