"""Linear programs that are written out row by row, whose dual is their transpose. They never enter the engine."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dualderive.lp.scalar_rows import may_be_written_out, multiplier_names

if TYPE_CHECKING:
    from dualderive.lp.reading import WrittenOut
    from dualderive.model import Problem

__all__ = ["multiplier_names", "written_out"]


def written_out(problem: Problem) -> WrittenOut | None:
    """None unless it is such a program."""
    if not may_be_written_out(problem):
        return None
    from dualderive.lp import reading

    return reading.written_out(problem)
