"""Trees for what notes say and problem files cannot. Each is a call or a word, so that it has a plain spelling too."""

from __future__ import annotations

from dualderive.immutable import immutable
from dualderive.syntax import Apply, Keyword, Tree

ELLIPSIS = Keyword("...")
WHOLE_VALUES = ("sign", "binary", "integer")


@immutable
class Extra(Apply):
    """One of these:

    - `inf_over([x, y], body, condition, ...)`, and the same with `sup`, `min` and `max`;
    - `all_of(x, y, ...)`, each of which a relation holds for;
    - `cases(value, otherwise, condition, ...)`;
    - `subdifferential(body, argument)`, and `tuple(y, z)` for a joint argument; `partial(f, x)` for ∂f/∂x;
    - the sets `range(matrix)` and `interior(cone)`, and `binary(n)`, `sign(n)` and `integer(n)` with their sizes.
    """


@immutable
class Evaluated(Apply):
    """A name at its arguments, such as L(x, λ)."""

    head: Tree


@immutable
class Entrywise(Apply):
    """Of a matrix, where its name alone would stand for the matrix function."""


@immutable
class Sized(Apply):
    """`ones`, `zeros` or `eye` where nothing beside it tells its size."""
