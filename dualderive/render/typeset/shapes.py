"""Whether a tree is a scalar, a vector or a matrix."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from enum import Enum

from dualderive.expr import Symbol
from dualderive.functions import written_as
from dualderive.parse.catalogue import callable_named
from dualderive.syntax import (
    Apply,
    Binary,
    Bracket,
    Clause,
    Conditional,
    For,
    Keyword,
    Name,
    Number,
    Range,
    Subscript,
    Sum,
    Transpose,
    Tree,
    UnitVector,
)


class Shape(Enum):
    """Whether it has several rows, and whether several columns."""

    SCALAR = (False, False)
    COLUMN = (True, False)
    ROW = (False, True)
    MATRIX = (True, True)


_LEAVES, _STRETCHES = (Name, Subscript, Number), (Range, Keyword)
_BY_RANK = (Shape.SCALAR, Shape.COLUMN, Shape.MATRIX)


def is_entrywise(call: Apply) -> bool:
    function = callable_named(call.function, len(call.arguments))
    return function is not None and function.slots[:1] == ("entry",)


class Shapes:
    def __init__(self, symbols: Mapping[str, Symbol], hidden: frozenset[str] = frozenset()) -> None:
        self.symbols, self._hidden = symbols, hidden

    def within(self, clauses: Iterable[Clause]) -> Shapes:
        """Where these indices hide any symbols of their names."""
        hidden = [name for clause in clauses for name in clause.names if name in self.symbols]
        return Shapes(self.symbols, self._hidden.union(hidden)) if hidden else self

    def symbol(self, name: str) -> Symbol | None:
        return None if name in self._hidden else self.symbols.get(name)

    def is_declared_function(self, name: str) -> bool:
        return name in self.symbols and self.symbols[name].role == "function"

    def is_scalar(self, tree: Tree) -> bool:
        return self.of(tree) is Shape.SCALAR

    def of(self, tree: Tree) -> Shape:
        if type(tree) is Binary and type(tree.left) is Number:
            tree = tree.right
        if isinstance(tree, _LEAVES):
            return _BY_RANK[min(self._rank(tree), 2)]
        match tree:
            case Binary(operator="*"):
                left, right = self.of(tree.left), self.of(tree.right)
                if Shape.SCALAR in (left, right):
                    return left if right is Shape.SCALAR else right
                return Shape((left.value[0], right.value[1]))
            case Binary():
                return self._widest((tree.left, tree.right))
            case Sum():
                return self._widest(term for _, term in tree.terms)
            case Transpose():
                rows, columns = self.of(tree.operand).value
                return Shape((columns, rows))
            case Conditional():
                return self.of(tree.body)
            case For():
                return self.within(tree.clauses).of(tree.body)
            case Bracket():
                first = tree.items[0].body if isinstance(tree.items[0], For) else tree.items[0]
                return Shape.MATRIX if isinstance(first, Bracket) else Shape.COLUMN
            case UnitVector():
                return Shape.COLUMN
            case Apply() if not self.is_declared_function(tree.function):
                return self._of_call(tree)
        return Shape.SCALAR

    def _widest(self, trees: Iterable[Tree]) -> Shape:
        for tree in trees:
            if (shape := self.of(tree)) is not _BY_RANK[0]:
                return shape
        return Shape.SCALAR

    def _rank(self, tree: Tree) -> int:
        if isinstance(tree, Name):
            symbol = self.symbol(tree.text)
            return len(symbol.domain.indices) if symbol else 0
        if isinstance(tree, Subscript):
            return max(0, self._rank(tree.base) - len([i for i in tree.indices if not isinstance(i, _STRETCHES)]))
        return 0 if isinstance(tree, Number) else sum(self.of(tree).value)

    def _of_call(self, call: Apply) -> Shape:
        function, arguments = call.function, call.arguments
        if function in ("ones", "zeros"):
            return _BY_RANK[len(arguments)]
        if function == "kron":
            return Shape(tuple(map(max, *(self.of(argument).value for argument in arguments))))
        if function in ("partial_trace", "partial_transpose"):
            return Shape.MATRIX
        if function == "diag":
            return Shape.COLUMN if self.of(arguments[0]) is Shape.MATRIX else Shape.MATRIX
        if function in ("sum", "mean"):
            return self.of(arguments[0]) if isinstance(arguments[0], For) else Shape.SCALAR
        if is_entrywise(call) or function == "partial":
            return self._widest(arguments)
        if (known := written_as(function)) and known.vector_of:
            return Shape.COLUMN
        return Shape.MATRIX if function == "eye" or (known and known.matrix_valued) else Shape.SCALAR
