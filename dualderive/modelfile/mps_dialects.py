"""What an MPS file states, and HiGHS passes over without a warning."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

_HEADING = rb"\n(QSECTION|[A-Z]+(?=[ \t\r]*\n))"
_BOUNDS_WITH_A_VALUE = (b"UP", b"LO", b"FX", b"LI", b"UI")


class Sections:
    def __init__(self, text: bytes) -> None:
        parts = re.split(_HEADING, b"\n" + text + b"\n")
        self._headings = [own.decode() for own in parts[1::2]]
        self._bodies = dict(zip(self._headings, parts[2::2], strict=True))
        self._preamble = text.partition(b"\nROWS")[0]

    @property
    def maximises(self) -> bool:
        """By `OBJSENSE MAXIMIZE` on one line, by lp_solve's `OBJSENS`, or else by the comment that PuLP writes."""
        if b"SENS" not in self._preamble:
            return False
        stated = re.search(rb"(?m)^OBJSENSE?\s+(\w+)", self._preamble)
        if not stated and "OBJSENSE" not in self._headings:
            stated = re.search(rb"\*SENSE:(\w+)", self._preamble)
        return bool(stated and stated[1].upper().startswith(b"MAX"))

    def losses(self) -> Iterator[tuple[str, str]]:
        """Each with its remedy."""
        after = itertools.dropwhile("ENDATA".__ne__, self._headings)
        if later := next((own for own in after if own != "ENDATA" and any(self._lines(own))), ""):
            yield f"{later} stands after ENDATA, and would be lost", "remove the first ENDATA and the second NAME"
        if "LAZYCONS" in self._headings:
            yield "LAZYCONS is not read", "remove that line, so that its rows stand in ROWS"
        if named := b"OBJNAME" in self._preamble and re.search(rb"(?m)^OBJNAME\s+(\S+)", self._preamble):
            first = next((fields[1] for fields in self._lines("ROWS") if fields[0] == b"N"), named[1])
            if first != named[1]:
                yield "OBJNAME names another row than the first N row", "move the objective to the top of ROWS"
        for heading in ("RHS", "RANGES", "BOUNDS"):
            if len(names := self._set_names(heading)) > 1:
                hint = "programs differ on whether the second counts: remove it, or give both one name"
                yield f"{heading} holds two sets, {names[0]} and {names[1]}", hint
        pairs = {(fields[0], other) for fields in self._lines("QUADOBJ") for other in fields[1::2]}
        if any(first != second and (second, first) in pairs for first, second in pairs):
            yield (
                "QUADOBJ has both triangles, which would be added up",
                "call the section QMATRIX, or give one triangle",
            )

    def _lines(self, heading: str) -> Iterator[list[bytes]]:
        lines = self._bodies.get(heading, b"").splitlines()
        return (fields for line in lines if (fields := line.split()) and not line.startswith(b"*"))

    def _set_names(self, heading: str) -> list[str]:
        """A line may leave its set's name out, and then has a field fewer."""
        if heading == "BOUNDS":
            names = (own[1] for own in self._lines(heading) if len(own) == 4 and own[0] in _BOUNDS_WITH_A_VALUE)
        else:
            names = (own[0] for own in self._lines(heading) if len(own) % 2)
        return [name.decode(errors="replace") for name in dict.fromkeys(names)]
