"""What the typesetter, the lowering and the CVXPY reader exchange with a function of the table."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, Protocol

from dualderive.expr import Array, Call, Constraint, Domain, Expr
from dualderive.prove import Facts
from dualderive.syntax import Tree


class Notation(NamedTuple):
    """How a call is typeset. `mark` is by default the function's name, and a constant argument is its subscript.

    name: f(x), or with a `subscript` λ_max(X). operator: log x. extreme: max{a, b}, or with limits over an index.
    mean: (∏ x)^(1/n), for the mark ∏. exponential: e^x. subscript: (x)₊. superscript: X†. power: X^mark.
    """

    device: Literal["name", "operator", "extreme", "mean", "exponential", "subscript", "superscript", "power"] = "name"
    mark: str = ""
    subscript: str = ""


class Site(Protocol):
    """Where a call stands in a conic problem. What is made for it is repeated for each member of its family."""

    @property
    def facts(self) -> Facts: ...

    def scalar(self, *attributes: str) -> Expr:
        """A new variable."""

    def array(self, axes: Domain, *attributes: str) -> Array: ...

    def require(self, *constraints: Constraint) -> None: ...

    def is_regular(self, call: Call) -> bool:
        """Whether its arguments have the same shapes in each member of the family."""


class CvxpyReader(Protocol):
    """Turns the parts of a CVXPY atom into syntax trees. Axes of length 1 are dropped."""

    def tree(self, expression: Any) -> Tree: ...

    def operands(self, atom: Any) -> list[Tree]:
        """The arguments of an atom that works entry by entry, broadcast."""

    def reduced(
        self, atom: Any, of_vector: Callable[[Tree], Tree], of_matrix: Callable[[Tree], Tree] | None = None
    ) -> Tree:
        """A function of a vector, applied to all the entries of the atom's argument or along its axis."""

    def symmetric_part(self, matrix: Any) -> Tree: ...

    def require_symmetry(self, matrix: Any) -> None: ...

    def require_lengths(self) -> None:
        """Says that the tree depends on the lengths of arrays, which then cannot go by name."""

    def form(self, atom: Any, function: str) -> Tree:
        """function(x, P), added up over the columns x of the atom's first argument."""

    def literal(self, value: Any) -> Tree:
        """A number that is never made a parameter."""
