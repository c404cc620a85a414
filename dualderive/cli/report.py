"""A solved instance, laid out for people."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

_MOST_ENTRIES = 24
_MOST_ROWS = 12
_NOISE = 1e-7  # a solver's zeros are this small
_MEANINGS = {"infeasible": "no point meets the constraints", "unbounded": "the objective improves without limit"}


def solution_report(found: Mapping[str, Any], width: int) -> str:
    """`found` is what `--json` prints."""
    sections = {name: found.get(name) or {} for name in ("variables", "multipliers")}
    status, meaning = found["status"], found.get("reason") or _MEANINGS.get(found["status"])
    facts = {"status": f"{status}: {meaning}" if meaning else status}
    for name, value in found.items():
        if name not in ("status", "reason", *sections) and value not in (None, ""):
            facts[name.replace("_", " ")] = value
    largest = max(map(abs, _leaves([list(section.values()) for section in sections.values()])), default=0)
    layout = _Layout(width, _NOISE * min(1, largest))
    parts = [layout.table(facts, "", "  ")]
    parts += [
        f"{name.capitalize()}\n{layout.table(values, '  ', ' = ')}" for name, values in sections.items() if values
    ]
    if layout.shortened:
        parts.append("Long arrays are cut short at `...`; --json prints every entry.")
    return "\n\n".join(parts)


def _leaves(nested: Any) -> Iterator[float]:
    if isinstance(nested, list):
        for item in nested:
            yield from _leaves(item)
    else:
        yield nested


class _Layout:
    def __init__(self, width: int, noise: float) -> None:
        self.width, self.noise, self.shortened = width, noise, False

    def table(self, values: Mapping[str, Any], margin: str, separator: str) -> str:
        longest = max(map(len, values))
        return "\n".join(self._hung(f"{margin}{name:{longest}}{separator}", value) for name, value in values.items())

    def _hung(self, label: str, value: Any) -> str:
        return label + "\n".join(self._lines(value, self.width - len(label))).replace("\n", "\n" + " " * len(label))

    def _lines(self, value: Any, room: int) -> list[str]:
        room = max(room, 20)
        if isinstance(value, Mapping):
            return self.table(value, "", ": ").splitlines() if value else []
        if not isinstance(value, list):
            return textwrap.wrap(self._word(value), room)
        if any(isinstance(item, list) for item in value):
            rows = [line for row in self._first(value, _MOST_ROWS) for line in self._lines(row, room - 2)]
        else:
            rows = textwrap.wrap(
                ", ".join(map(self._word, self._first(value, _MOST_ENTRIES))), room - 2, break_on_hyphens=False
            )
        return ("[" + "\n ".join(rows) + "]").split("\n")

    def _first(self, items: list[Any], most: int) -> list[Any]:
        if len(items) <= most:
            return items
        self.shortened = True
        return [*items[:most], f"... {len(items) - most} more"]

    def _word(self, value: Any) -> str:
        if isinstance(value, float):
            return "0" if abs(value) <= self.noise else f"{value:.6g}"
        return str(value)
