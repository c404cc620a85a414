"""A typeset subformula, with what decides the brackets round it."""

from __future__ import annotations

from typing import NamedTuple

from dualderive.render.precedence import Level
from dualderive.render.typeset.boxes import Box


class Piece(NamedTuple):
    """Whatever has a superscript is at `Level.POWER`, and whatever has only a subscript at `Level.POSTFIX`."""

    box: Box
    level: Level = Level.ATOM
    open: bool = False  # it would swallow a factor set after it, as Σ x, log x and 1/n would
