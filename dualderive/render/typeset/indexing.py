"""Gives an index to the calls that need one on paper: sum(log(y)) is Σ log yᵢ, and max(x) is max xᵢ."""

from __future__ import annotations

from dualderive.functions import written_as
from dualderive.render.lift import Lifter
from dualderive.render.typeset.shapes import Shapes, is_entrywise
from dualderive.syntax import Apply, Binary, Bracket, For, Name, Subscript, Sum, Tree
from dualderive.trees import rewritten, subtrees


class _NotEntrywise(Exception):
    pass


class Indexing:
    def __init__(self, lifter: Lifter, shapes: Shapes) -> None:
        self._lifter, self._shapes = lifter, shapes

    def __call__(self, written: Tree | None) -> Tree | None:
        """What the user wrote, ready to be set; None if it is better lifted afresh from its index form."""
        if written is None or not any(map(self._is_bare, subtrees(written))):
            return written
        families = [part for part in subtrees(written) if isinstance(part, For)]
        try:
            return rewritten(written, lambda tree: self._indexed(tree, families))
        except _NotEntrywise:
            return None

    def _is_bare(self, tree: Tree) -> bool:
        if not isinstance(tree, Apply) or len(tree.arguments) != 1:
            return False
        function = written_as(tree.function)
        if not (function.slots == ("list",) and function.increasing if function else tree.function in ("sum", "mean")):
            return False
        return not isinstance(tree.arguments[0], For | Bracket) and not self._shapes.is_declared_function(tree.function)

    def _indexed(self, tree: Tree, families: list[For]) -> Tree:
        if not isinstance(tree, Apply) or not self._is_bare(tree):
            return tree
        (argument,) = tree.arguments
        linear = tree.function == "sum" and not any(
            isinstance(part, Apply) or (isinstance(part, Binary) and part.operator != "*")
            for part in subtrees(argument)
        )
        named = (self._shapes.symbols.get(part.text) for part in subtrees(argument) if isinstance(part, Name))
        if linear and all(self._lifter.is_never_indexed(symbol) for symbol in named if symbol):
            return tree
        try:
            return Apply(tree.function, (self._family(argument, [f for f in families if tree in subtrees(f)]),))
        except _NotEntrywise:
            if linear:
                return tree
            raise

    def _family(self, argument: Tree, enclosing: list[For]) -> For:
        arrays: list[Name] = []
        self._entry(argument, (), arrays)
        if not arrays:
            raise _NotEntrywise
        head = self._lifter.clauses(self._shapes.symbols[arrays[0].text].domain.fresh().with_rank(0))
        names = [name for clause in head.clauses for name in clause.names]
        if any(name in clause.names for family in enclosing for clause in family.clauses for name in names):
            raise _NotEntrywise
        return For(self._entry(argument, tuple(map(Name, names)), []), head.clauses, head.condition)

    def _entry(self, tree: Tree, place: tuple[Tree, ...], arrays: list[Name]) -> Tree:
        """The entry of something made from whole arrays entry by entry. They are added to `arrays`."""
        scalar = self._shapes.is_scalar
        if scalar(tree):
            return tree
        match tree:
            case Name():
                arrays.append(tree)
                return Subscript(tree, place)
            case Sum():
                return Sum(tuple((sign, self._entry(term, place, arrays)) for sign, term in tree.terms))
            case Binary(operator, left, right) if operator[0] == "." or (
                operator != "^" and (scalar(left) or scalar(right))
            ):
                return Binary(operator.lstrip("."), self._entry(left, place, arrays), self._entry(right, place, arrays))
            case Binary("^", left, right) if sum(self._shapes.of(left).value) == 1:
                return Binary("^", self._entry(left, place, arrays), right)
            case Apply() if is_entrywise(tree):
                return Apply(tree.function, tuple(self._entry(part, place, arrays) for part in tree.arguments))
        raise _NotEntrywise
