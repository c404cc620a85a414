"""Finds the partial traces, partial transposes and Kronecker products that a term's digits stand for."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

from dualderive.expr import (
    ONE,
    Array,
    Atom,
    Call,
    Conjugated,
    Domain,
    Entry,
    Expr,
    Guard,
    Index,
    Node,
    Product,
    compare,
)
from dualderive.expr.arrays import delta, identity, matrix_product, sizes
from dualderive.expr.kronecker import digits
from dualderive.expr.linear import atoms, connected
from dualderive.expr.nodes import Digit
from dualderive.functions import function_of
from dualderive.functions.function import Function, Slot
from dualderive.syntax import Apply, Bracket, Tree


class _Operation(Function):
    """Only to be shown, and so not in the table."""

    matrix_valued = variadic = True

    def __init__(self, name: str, *slots: Slot) -> None:
        self.name = self.written = name
        self.slots = slots

    def tree(self, call: Call, arguments: Sequence[Tree]) -> Tree:
        first, *listed, last = arguments
        return Apply(self.written, (first, Bracket(tuple(listed)), last) if listed else (first, last))

    def value_sizes(self, call: Call) -> tuple[Expr, ...]:
        if self is _KRON:
            return tuple(left * right for left, right in zip(*map(sizes, call.arguments), strict=True))
        if self is _TRACE:
            *factors, position = (own.scalar for own in call.arguments[1:])
            return (math.prod((size for k, size in enumerate(factors, 1) if k != position.number), start=ONE),) * 2
        return super().value_sizes(call)

    def is_complex(self, call: Call) -> bool:
        return not all(own.real for own in call.arguments)

    def barred(self, call: Call) -> Atom:
        if len(call.place) == 2 and all(own.hermitian for own in call.arguments if own.rank):
            return Call(self, call.arguments, call.place[::-1])
        return super().barred(call)

    def is_symmetric(self, arguments: tuple[Array, ...]) -> bool:
        return all(own.symmetric for own in arguments if own.rank)


_KRON = _Operation("kron", "matrix", "matrix")
_TRACE = _Operation("partial_trace", "square", "constant")
_TRANSPOSE = _Operation("partial_transpose", "square", "constant")


def as_vector(digit: Entry) -> Call:
    """The digit as an entry of a Kronecker product, for where nothing better is found."""
    assert isinstance(digit.symbol, Digit)
    vectors = []
    for position, size in enumerate(digit.symbol.sizes):
        axis = Domain.of_shape(size)
        vectors.append(Array.of(axis.entries[0] if position == digit.symbol.position else ONE, axis))
    return Call(_KRON, tuple(vectors), digit.place)


def without_digits(product: Product, axes: Sequence[Index]) -> Product:
    """As far as they are found. `axes` are the row and the column that it is shown over."""
    if not any(symbol.role == "digit" for node in (*product.guards, *product.factors) for symbol in node.symbols):
        return product
    split = _indices_with_digits(product)
    pairs = list(itertools.combinations(split, 2))
    bound = [_oriented(product, pair) for pair in pairs if set(pair) <= set(product.indices)]
    attempts: Iterable[Expr | None] = itertools.chain(
        (_traced(product, {index: split[index] for index in pair}) for pair in bound),
        (_transposed(product, pair, split[pair[0]], axes) for pair in bound if split[pair[0]] == split[pair[1]]),
        (_multiplied(product, {index: split[index]}) for index in split),
        (_multiplied(product, {k: split[k] for k in _in_order(pair, product, axes)}) for pair in pairs),
    )
    found = next((own for own in attempts if own is not None and len(own.terms) == 1), None)
    return product if found is None else without_digits(next(found.products()), axes)


def _digits_in(node: Node) -> Iterator[tuple[Expr, tuple[Expr, ...]]]:
    """What each digit in it is a digit of, and the sizes of the two."""
    if isinstance(node, Entry) and isinstance(node.symbol, Digit):
        yield node.place[0], node.symbol.sizes
    inside: list[Node] = []
    if isinstance(node, Expr):
        inside = [own for product in node.products() for own in (*product.guards, *product.factors)]
    elif isinstance(node, Guard):
        inside = [*node.parts]
    elif isinstance(node, Entry | Call):
        inside = [*node.place, *(own.open()[1] for own in (node.arguments if isinstance(node, Call) else ()))]
    elif isinstance(node, Conjugated):
        inside = [node.atom]
    yield from (found for own in inside for found in _digits_in(own))


def _indices_with_digits(product: Product) -> dict[Index, tuple[Expr, ...]]:
    """Each with the sizes of its digits: three, if the second of two has digits itself."""
    found: dict[Index, tuple[Expr, ...]] = {}
    for node in (*product.guards, *product.factors):
        for whole, factors in _digits_in(node):
            place, own = whole, factors
            if isinstance(outer := place.atom, Entry) and isinstance(outer.symbol, Digit) and outer.symbol.position:
                place, own = outer.place[0], (outer.symbol.sizes[0], *own)
            if isinstance(index := place.atom, Index) and index in node.free:
                found[index] = max(found.get(index, ()), own, key=len)
    return found


def _in_order(pair: tuple[Index, Index], product: Product, axes: Sequence[Index]) -> tuple[Index, Index]:
    """The row, then the column."""
    first, second = pair
    if first in axes or second in axes:
        return (second, first) if second in axes[:1] or first in axes[1:] else pair
    met = (atom.place[-2:] for atom in product.factors if isinstance(atom, Entry))
    return (second, first) if (first.expr, second.expr) in met else pair


def _opened(product: Product, split: Mapping[Index, tuple[Expr, ...]]) -> tuple[Product, Product, list[list[Index]]]:
    """The factors and guards that see these indices only by their digits, with new indices for those; and the rest."""
    parts = [[Index.fresh(index.hint) for _ in own] for index, own in split.items()]
    names = {
        digit.atom: part.expr
        for (index, own), new in zip(split.items(), parts, strict=True)
        for digit, part in zip(digits(index.expr, own), new, strict=True)
    }

    def changed(expr: Expr) -> Expr:
        return expr.rewrite(lambda node: not node.free.isdisjoint(split), names.get)

    guards = {own: new for own in product.guards if (new := own.map(changed)) != own and new.free.isdisjoint(split)}
    factors = {
        own: atom
        for own in product.factors
        if (atom := changed(own.expr).atom) and atom != own and atom.free.isdisjoint(split)
    }
    kept = {atom: exponent for atom, exponent in product.factors.items() if atom not in factors}
    rest = Product(product.coefficient, product.indices, tuple(g for g in product.guards if g not in guards), kept)
    return (
        Product(1, (), tuple(guards.values()), {new: product.factors[own] for own, new in factors.items()}),
        rest,
        parts,
    )


def _taken(whole: Product, ends: Sequence[Index], outer: Iterable[Index] = ()) -> tuple[Product, Product]:
    """The sum that holds the `ends`, which with the `outer` indices stay free in it; and the rest."""
    fixed = {*ends, *outer}
    inner = Product(whole.coefficient, tuple(i for i in whole.indices if i not in fixed), whole.guards, whole.factors)
    part, rest = connected(inner, [node for node in (*whole.guards, *whole.factors) if not node.free.isdisjoint(ends)])
    return part, Product(
        rest.coefficient, (*(i for i in whole.indices if i in fixed), *rest.indices), rest.guards, rest.factors
    )


def _over(ends: Sequence[Index], lengths: Sequence[Expr]) -> Domain:
    box = Domain.of_shape(*lengths)
    return Domain(tuple(ends), box.guards_at([end.expr for end in ends]), len(ends))


def _free(product: Product) -> set[Index]:
    return {index for node in (*product.guards, *product.factors) for index in node.free}


def _matrix(rest: Product, split: Mapping[Index, tuple[Expr, ...]], apart: set[Index]) -> tuple[Array, Product] | None:
    """What is summed over a pair of indices, as a matrix, and the product without it."""
    pair = tuple(split)
    square = _over(pair, [math.prod(own, start=ONE) for own in split.values()])
    if not set(square.guards) <= set(rest.guards):
        return None
    inner = Product(
        rest.coefficient, rest.indices, tuple(g for g in rest.guards if g not in square.guards), rest.factors
    )
    part, rest = _taken(inner, pair, (apart | _outer(rest)).difference(pair))
    if pair[1] not in _free(_taken(part, pair[:1], pair)[0]):  # x' * kron(A, B) * x is no trace
        return None
    others = tuple(index for index in rest.indices if index not in pair)
    return Array.of(part.close(), square), Product(rest.coefficient, others, rest.guards, rest.factors)


def _oriented(product: Product, pair: tuple[Index, Index]) -> tuple[Index, Index]:
    """The one that stands as a matrix's row comes first."""
    entries = (atom for atom in product.factors if isinstance(atom, Entry) and len(atom.place) > 1)
    return (
        pair[::-1] if any(own.place[-2] == pair[1].expr or own.place[-1] == pair[0].expr for own in entries) else pair
    )


def _traced(product: Product, split: Mapping[Index, tuple[Expr, ...]]) -> Expr | None:
    """Σ X[k, l]·B[l₂, k₂]·g(k₁, l₁) = Σ partial_trace(X·kron(I, B))[a, b]·g(a, b), where B is usually the identity."""
    factors, across = split.values()
    seen, rest, (rows, columns) = _opened(product, split)
    if len(factors) != len(across) or (found := _matrix(rest, split, _free(seen))) is None:
        return None
    matrix, whole = found[0], found[1] * seen
    for position in range(len(factors)):
        ends, others = (columns[position], rows[position]), [k for k in range(len(factors)) if k != position]
        (part, left), kept = _taken(whole, ends), [factors[k] for k in others]
        link = Array.of(part.close(), _over(ends, [across[position], factors[position]]))
        plain = part.close() == delta(*(end.expr for end in ends)) and factors == across
        pinned = not link.free and any(guard.kind == "==" for guard in left.guards) and len(factors) == 2
        if kept != [across[k] for k in others] or not (plain or (pinned and set(ends) <= _free(part))):
            continue
        if not plain:
            both = Call(_KRON, (identity(kept[0]), link)[:: 1 if position else -1])
            axes = Domain.of_shape(*function_of(both).value_sizes(both))
            matrix = matrix_product(matrix, Array.of(Call(_KRON, both.arguments, axes.entries).expr, axes))
        axes = Domain.of_shape(*[math.prod(kept, start=ONE)] * 2)
        values = {
            own[k]: digit
            for own, index in zip((rows, columns), axes.entries, strict=True)
            for k, digit in zip(others, digits(index, kept), strict=True)
        }
        traced = Call(_TRACE, (matrix, *map(Array.of, (*factors, ONE * (position + 1)))), axes.entries)
        return axes.sum((left * Product(1, (), (), {traced: 1})).close().substitute(values))
    return None


def _transposed(
    product: Product, pair: tuple[Index, Index], factors: tuple[Expr, ...], axes: Sequence[Index]
) -> Expr | None:
    split = dict.fromkeys(pair, factors)
    seen, rest, (rows, columns) = _opened(product, split)
    others = [index for index, own in _indices_with_digits(seen).items() if own == factors]
    if seen.factors or len(others) != 2 or (found := _matrix(rest, split, set(others))) is None:
        return None
    first = _in_order((others[0], others[1]), rest, axes)
    for (row, column), position in itertools.product((first, first[::-1]), reversed(range(len(factors)))):
        above, beside = digits(row.expr, factors), digits(column.expr, factors)
        above[position], beside[position] = beside[position], above[position]
        if {compare(own.expr, "==", digit) for own, digit in zip(rows + columns, above + beside, strict=True)} == set(
            seen.guards
        ):
            arguments = (found[0], *map(Array.of, (*factors, ONE * (position + 1))))
            return (found[1] * Product(1, (), (), {Call(_TRANSPOSE, arguments, (row.expr, column.expr)): 1})).close()
    return None


def _multiplied(product: Product, split: Mapping[Index, tuple[Expr, ...]]) -> Expr | None:
    """A[k₁, l₁]·B[k₂, l₂] = kron(A, B)[k, l], and likewise for vectors."""
    split = {index: (own[0], math.prod(own[1:], start=ONE)) for index, own in split.items()}
    seen, rest, parts = _opened(product, split)
    whole, arguments = rest * seen, []
    for ends, lengths in zip(zip(*parts, strict=True), zip(*split.values(), strict=True), strict=True):
        part, whole = _taken(whole, ends, _outer(product))
        arguments.append(Array.of(part.close(), _over(ends, lengths)))
    hidden = {*split, *(index for own in parts for index in own), *_indices_with_digits(product)}
    if not (seen.guards or seen.factors) or any(not own.free.isdisjoint(hidden) for own in arguments):
        return None
    call = Call(_KRON, tuple(arguments), tuple(index.expr for index in split))
    return (whole * Product(1, (), (), {call: 1})).close()


def _outer(product: Product) -> set[Index]:
    """The bound indices that pick members of families, or that have digits."""
    entries = (atom for own in product.factors for atom, _ in atoms(own.expr) if isinstance(atom, Entry))
    members = {i for own in entries for part in own.place[: len(own.place) - own.symbol.domain.rank] for i in part.free}
    return {*members, *_indices_with_digits(product)}
