"""Names in a problem file for the symbols of another library's model."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable

from dualderive.parse.catalogue import ORDERS, function_names
from dualderive.parse.spelling import plain_name
from dualderive.parse.words import RESERVED, WORD


class FreshNames:
    """Hands out names that differ from each other and hide no function or word of the format."""

    def __init__(self) -> None:
        self.taken = {*function_names(), *RESERVED, "else", "forall", *ORDERS}

    def __call__(self, stems: Iterable[str]) -> str:
        candidates = (f"{stem}{suffix}" for suffix in itertools.chain([""], itertools.count(2)) for stem in stems)
        name = next(name for name in candidates if name not in self.taken)
        self.taken.add(name)
        return name


def stems_of(name: str) -> list[str]:
    """A foreign name as the parser would read it, alone in a list, or nothing if it cannot be made a name."""
    cleaned = re.sub(r"[\W_]+", "_", plain_name(name)).strip("_") if not re.fullmatch(WORD, name) else plain_name(name)
    return [cleaned] if re.fullmatch(WORD, cleaned) else []
