"""The value of an expression: a scalar body over the axes of its shape."""

from __future__ import annotations

from collections.abc import Sequence

from dualderive.errors import InputError
from dualderive.expr import UNIT, Array, Domain, Entry, Expr, Guard, Index
from dualderive.expr.ranges import extent
from dualderive.immutable import mutable
from dualderive.parse.source import typed
from dualderive.prove import Facts
from dualderive.syntax import Transpose, Tree

NO_AXES = Domain()


@mutable
class Value:
    """`sizes` is None for a family that is no vector or matrix: ragged, over a subset, from 0, or of vectors."""

    tree: Tree  # in the plain spelling
    body: Expr
    domain: Domain = NO_AXES
    sizes: tuple[Expr, ...] | None = ()
    row: bool = False
    turned: Tree | None = None  # a neater spelling of its transpose

    @staticmethod
    def over(tree: Tree, body: Expr, domain: Domain) -> Value:
        """A vector or matrix if the domain is that of one, else a family."""
        sizes = box_sizes(domain)
        return Value(tree, body, domain if sizes is None else domain.with_rank(len(sizes)), sizes)

    @property
    def rank(self) -> int | None:
        return None if self.sizes is None else len(self.sizes)

    @property
    def shape(self) -> tuple[Expr, ...]:
        assert self.sizes is not None
        return self.sizes

    @property
    def array(self) -> Array:
        return Array.of(self.body, self.domain)

    @property
    def transpose(self) -> Tree:
        """The spelling of its transpose."""
        return self.turned or Transpose(self.tree, span=self.tree.span)

    def as_row(self) -> Value:
        return Value(
            Transpose(self.tree, span=self.tree.span), self.body.conj(), self.domain, self.sizes, True, self.tree
        )

    def like(self, tree: Tree, body: Expr) -> Value:
        return Value(tree, body, self.domain, self.sizes, self.row)

    def on(self, *indices: Index) -> Expr:
        """The body at other axes."""
        return self.body.renamed(dict(zip(self.domain.indices, indices, strict=True)))

    def __str__(self) -> str:
        return f"`{typed(self.tree)}` is {self.kind}"

    @property
    def kind(self) -> str:
        if self.sizes is None:
            return f"a family of {('scalars', 'vectors', 'matrices')[self.domain.rank]}"
        sizes = ", ".join(map(spelt, self.sizes))
        return ("a scalar", f"a {'row ' * self.row}vector({sizes})", f"a matrix({sizes})")[len(self.sizes)]


def box_sizes(domain: Domain) -> tuple[Expr, ...] | None:
    count = len(domain.indices)
    if count > 2 or domain.rank not in (0, count) or len(set(domain.guards)) != 2 * count:
        return None
    sizes = [extent(index, domain.guards) for index in domain.indices]
    if any(size is None or not size.free.isdisjoint(domain.indices) for size in sizes):
        return None
    return tuple(size for size in sizes if size is not None)


def equal(left: Expr, right: Expr, facts: Facts) -> bool:
    return left == right or (bool(facts.assumptions or facts.guards) and facts.implies(Guard("==", (left - right,))))


def same_shape(left: Value, right: Value, facts: Facts) -> bool:
    if left.sizes is not None and right.sizes is not None:
        pairs = zip(left.sizes, right.sizes, strict=False)
        return len(left.sizes) == len(right.sizes) and all(equal(*pair, facts) for pair in pairs)
    if len(left.domain.indices) != len(right.domain.indices):
        return False
    return set(right.domain.guards_at(left.domain.entries)) == set(left.domain.guards)


def aligned(values: Sequence[Value], facts: Facts, whole: Tree, rows_matter: bool = True) -> tuple[Value, list[Expr]]:
    """A value with the shape that they share, where a scalar stands for every entry, and their bodies over its axes."""
    leader = next((value for value in values if value.domain.indices), None)
    if leader is None:
        return values[0], [value.body for value in values]
    bodies = []
    for value in values:
        if value is leader or not value.domain.indices:
            bodies.append(value.body)
            continue
        if not same_shape(leader, value, facts):
            raise mismatch(leader, value, whole)
        if rows_matter and value.row != leader.row:
            raise mismatch(leader, value, whole, "transpose one of them")
        bodies.append(value.on(*leader.domain.indices))
    return leader, bodies


def mismatch(left: Value, right: Value, whole: Tree, hint: str = "") -> InputError:
    if left.sizes is None or right.sizes is None:
        hint = hint or "write it entry by entry, with indices and `for`"
    elif left.rank != right.rank:
        hint = hint or "only a scalar stands for every entry: use indices, or a product with `ones(n)`"
    hint = hint or "sizes with different names may differ: check the declarations"
    return InputError(f"the shapes do not match: {left}, but {right}", whole.span, hint)


def spelt(expr: Expr) -> str:
    """A size or a bound, for a message."""
    text = ""
    for term, coefficient in sorted(expr.terms.items(), key=lambda item: (item[1] < 0, item[0] == UNIT)):
        factors = [str(abs(coefficient))] if abs(coefficient) != 1 or term == UNIT else []
        for atom, exponent in term.factors.items():
            name = atom.hint if isinstance(atom, Index) else atom.symbol.name if isinstance(atom, Entry) else "..."
            place = ", ".join(map(spelt, atom.place)) if isinstance(atom, Entry) else ""
            factors.append(name + (f"[{place}]" if place else "") + (f"^{exponent}" if exponent != 1 else ""))
        text += (" - " if coefficient < 0 else " + ") + ("size(...)" if term.bound else "*".join(factors))
    return text[3:] if text.startswith(" + ") else "-" + text[3:] if text else "0"
