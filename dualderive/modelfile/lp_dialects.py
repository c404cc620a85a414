"""An LP file as other programs write it, respelt line for line so that HiGHS reads what they mean."""

from __future__ import annotations

import re

# Gurobi's `x[1,2]`. The brackets of a quadratic term follow no name, or hold a product.
_INDEXED = rb"(?<![^\s:+*\[-])[A-Za-z_][\w.]*+(?:\[[^\s\]*^]*\][\w.]*)+"
# CBC's `x <= 4` and then `x Free`, which lifts only the lower bound.
_BOUNDED_ABOVE = rb"(?m)^ *(\S+)( <= \S+\s+)\1 Free\b"
_GLPK_CONSTANT = rb"\\\* constant term = ([-+]?\d+(?:\.\d+)?(?:e[-+]?\d+)?) \*\\"
_STAND_IN = "indexed{{{}}}"


class Respelt:
    def __init__(self, text: bytes) -> None:
        numbers: dict[bytes, int] = {}
        if b"[" in text:
            text = re.sub(
                _INDEXED, lambda own: _STAND_IN.format(numbers.setdefault(own[0], len(numbers))).encode(), text
            )
        if b" Free" in text:
            text = re.sub(_BOUNDED_ABOVE, rb" -inf <= \1\2", text)
        self.text, self._names = text, [name.decode() for name in numbers]
        self.constant = float(found[1]) if (found := re.search(_GLPK_CONSTANT, text)) else 0.0

    def restored(self, text: str) -> str:
        """A name or a message, with the file's own names."""
        return re.sub(r"indexed\{(\d+)\}", lambda own: self._names[int(own[1])], text) if self._names else text
