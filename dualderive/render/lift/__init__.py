"""From index form back to the syntax tree that an author would have written.

The law: the tree, printed and parsed, has the value, the domain and the convexity of what was lifted. Matrix notation
is tried first and gives up by raising `NeedsIndices`; explicit sums and brackets always fit.
"""

from dualderive.render.lift.declarations import Declaration
from dualderive.render.lift.lifter import Lifter, Line

__all__ = ["Declaration", "Lifter", "Line"]
