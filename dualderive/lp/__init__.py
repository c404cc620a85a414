"""Linear programs that are written out row by row, whose dual is their transpose. They never enter the engine."""

from dualderive.lp.reading import WrittenOut, multiplier_names, written_out
from dualderive.lp.sparse import Column, LinearProgram, Row

__all__ = ["Column", "LinearProgram", "Row", "WrittenOut", "multiplier_names", "written_out"]
