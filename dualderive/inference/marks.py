"""What a tree may hold until inference has settled it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from dualderive.immutable import immutable
from dualderive.syntax import Apply, Clause, Compare, For, Keyword, Member, Name, Subscript, Transpose, Tree
from dualderive.trees import children

# The range of an index, or a size, that the text leaves open.
OPEN = Keyword("?")
# The dot of `a · b`, which is a product or an inner product.
DOT = "·"
PARTIAL = ("partial_trace", "partial_transpose")
_SPACE = "space"


@immutable
class RaisedToT(Transpose):
    """`^T` where T is a number: the power of a scalar, and the transpose of anything else."""


def shaped(subject: Tree, sizes: Sequence[Tree], usually: bool = False) -> Member:
    """The statement that it has these sizes. `usually` lets its use overrule their number."""
    return Member((subject,), Apply(_SPACE, tuple(sizes)), usually, span=subject.span)


def sizes_stated(tree: Tree) -> tuple[Tree, ...] | None:
    is_shape = isinstance(tree, Member) and isinstance(tree.container, Apply) and tree.container.function == _SPACE
    return tree.container.arguments if is_shape else None  # type: ignore[attr-defined]


def name_of(tree: Tree) -> str:
    """Of a symbol or an entry of one, and otherwise nothing."""
    base = tree.base if isinstance(tree, Subscript) else tree
    return base.text if isinstance(base, Name) else ""


def indices_of(tree: Tree) -> tuple[Tree, ...]:
    return tree.indices if isinstance(tree, Subscript) else ()


def inside(statement: Tree) -> Tree:
    return statement.body if isinstance(statement, For) else statement


def orders_matrices(tree: Tree) -> bool:
    return isinstance(tree, Compare) and not {">>", "<<"}.isdisjoint(tree.relations)


def bound_by(clauses: Sequence[Clause]) -> list[str]:
    return [name for clause in clauses for name in clause.names]


def free_names(tree: Tree, bound: frozenset[str] = frozenset()) -> Iterator[str]:
    """In reading order, without the indices."""
    if isinstance(tree, Name):
        yield from [tree.text] * (tree.text not in bound)
        return
    bound = bound.union(bound_by(tree.clauses)) if isinstance(tree, For) else bound
    for child in children(tree):
        yield from free_names(child, bound)
