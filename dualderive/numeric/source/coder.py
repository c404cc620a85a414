"""What entries, blocks and calls need of the writer that calls them."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Collection

from dualderive.expr import Expr, Symbol
from dualderive.numeric.source.axes import Scope
from dualderive.numeric.source.code import Code
from dualderive.numeric.source.script import Script
from dualderive.numeric.source.tensors import Tensors
from dualderive.prove import Facts


class Coder(Tensors):
    """With `symbolic`, variables are CVXPY's and the code stands free. Otherwise they are numbers like the rest."""

    def __init__(self, script: Script, facts: Facts, symbolic: bool, sparse: Collection[Symbol] = ()) -> None:
        super().__init__(script, facts)
        self.symbolic, self.sparse = symbolic, sparse
        self.used: dict[Symbol, None] = {}  # the symbols that the code takes from outside
        self.pool: tuple[str, dict[Symbol, int]] = "", {}  # a vector, and the scalar variables that are its entries
        self.valued = False  # whether CVXPY will compute the value, which it gets wrong for an empty matrix
        # Whether a quadratic form here goes to the solver whole. CVXPY factors any other, and drops small eigenvalues.
        self.outermost = False
        self.lenient = False  # whether an index may be out of range, in a guard whose value then does not matter

    @abstractmethod
    def expr(self, expr: Expr, scope: Scope) -> Code: ...

    def argument(self, expr: Expr, scope: Scope) -> Code:
        outermost, self.outermost = self.outermost, False
        code = self.expr(expr, scope)
        self.outermost = outermost
        return code
