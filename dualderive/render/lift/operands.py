"""One factor of a product: as a scalar, or as the vector or matrix over some of its indices."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from dualderive.expr import IMAGINARY, ONE, Atom, Call, Conjugated, Entry, Expr, Group, Index, Rational, Symbol
from dualderive.expr.labels import as_member, listed_members, size_of_members
from dualderive.functions import function_of
from dualderive.functions.power import POWER
from dualderive.render.lift.axes import Axis, NeedsIndices, is_own_transpose, upright
from dualderive.render.lift.calls import call_parts, divisor_of
from dualderive.render.lift.contraction import Link, Operand, entrywise_spelling
from dualderive.render.lift.monomials import Factor, Order, magnitude
from dualderive.render.lift.shapes import is_stacked
from dualderive.render.lift.sparse import pattern
from dualderive.render.lift.writer import Writer
from dualderive.syntax import Apply, Binary, Name, Range, Subscript, Tree
from dualderive.trees import AXIS, IMAGINARY_UNIT, call, conjugated, conjugates_in, multiplied, numeral


def scalar_factor(writer: Writer, atom: Atom, exponent: Rational) -> Factor:
    if exponent == 1 and (divisor := divisor_of(atom)) is not None:
        return Factor((writer.scalar(divisor),), _order(writer, atom), divides=True, unknown=divisor.unknown)
    if writer.typeset and isinstance(atom, Call) and atom.head is POWER and atom.scale is None and exponent == 1:
        base, own = (argument.scalar for argument in atom.arguments)
        if (own.number or 0) < 0:
            return Factor(
                (_raised(writer.scalar(base), -(own.number or 0)),), Order.FUNCTION, False, True, atom.unknown
            )
    parts: tuple[Tree, ...]
    if isinstance(atom, Index):
        parts = (Name(writer.names[atom]),)
    elif atom is IMAGINARY:
        parts = (IMAGINARY_UNIT,)
    elif isinstance(atom, Conjugated):
        parts = (conjugated(subscripted(writer, atom.atom, ())[0]),)
    elif isinstance(atom, Group):
        parts = (writer.scalar(atom.inner),)
        if atom.complex and conjugates_in(parts[0]) > 1:
            parts = (min(parts[0], conjugated(writer.scalar(atom.inner.conj())), key=conjugates_in),)
        while exponent == 1 and isinstance(first := parts[0], Binary) and first.operator == "*":
            parts = (first.left, first.right, *parts[1:])
    elif isinstance(atom, Call) and not atom.place:
        parts = call_parts(writer, atom, ())
    else:
        parts = (subscripted(writer, atom, ())[0],)
    order = _order(writer, atom)
    if len(parts) > 1 or (isinstance(atom, Group) and exponent > 1 and (atom.unknown or atom.free)):
        order = Order.SUM if len(parts) > 1 else Order.FUNCTION
    tall = order >= Order.FUNCTION and (len(parts) > 1 or isinstance(parts[0], Apply))
    if magnitude(exponent) != 1:
        parts = (_raised(multiplied(parts), magnitude(exponent)),)
    positive = isinstance(atom, Entry) and atom.symbol.kind.strict
    return Factor(parts, order, tall, exponent < 0, atom.unknown, positive)


def operand(writer: Writer, atom: Atom, exponent: Rational, hidden: Sequence[Axis]) -> Operand:
    """Over those of the hidden axes that are in it."""
    if isinstance(atom, Conjugated):
        return operand(writer, atom.atom, exponent, hidden).conj()
    own = _operand(writer, atom, exponent, hidden)
    if isinstance(atom, Group) and atom.complex:
        # A bracket is written whichever way shows the fewest conjugates.
        others = [_operand(writer, atom, exponent, hidden, turned=True)]
        others += [_operand(writer, atom.barred(), exponent, hidden, turned).conj() for turned in (False, True)]
        return min(own, *others, key=lambda found: conjugates_in(found.chain[0].tree))
    return own


def _operand(writer: Writer, atom: Atom, exponent: Rational, hidden: Sequence[Axis], turned: bool = False) -> Operand:
    axes = [axis for axis in hidden if axis.index in atom.free]
    if len(axes) > 2 or isinstance(atom, Index):
        raise NeedsIndices
    symmetric = nonlinear = False
    divisor = divisor_of(atom) if exponent == 1 else None
    if isinstance(atom, Entry) or (isinstance(atom, Call) and atom.place):
        tree, axes = subscripted(writer, atom, axes)
        symmetric = len(axes) == 2 and axes[0].first == axes[1].first and is_own_transpose(atom.expr, axes)
    elif isinstance(atom, Group) or divisor is not None:
        inner = atom.inner if isinstance(atom, Group) else divisor
        assert inner is not None
        if reads_better_by_index(writer, (inner,), axes):
            raise NeedsIndices
        axes = upright(inner, axes)[:: -1 if turned else 1]
        tree, symmetric = writer.sum(inner, axes), len(axes) == 2 and is_own_transpose(inner, axes)
    else:
        assert isinstance(atom, Call)
        if not all(axis.functions for axis in axes):
            raise NeedsIndices
        axes = upright(atom.expr, axes)
        tree, nonlinear = entrywise_spelling(multiplied(call_parts(writer, atom, axes))), True
    if magnitude(exponent) != 1:
        if not all(axis.functions for axis in axes):
            raise NeedsIndices
        tree, nonlinear = entrywise_spelling(_raised(tree, magnitude(exponent))), True
    link = Link(tree, _order(writer, atom) if atom.unknown else Order.DATA, symmetric, complex=atom.complex)
    if atom.complex and len(axes) == 2 and not symmetric:
        link = link._replace(hermitian=is_own_transpose(atom.expr, axes, conjugating=True))
    return Operand(tuple(axis.index for axis in axes), (link,), nonlinear, exponent < 0 or divisor is not None)


def reads_better_by_index(writer: Writer, sums: Sequence[Expr], axes: Sequence[Axis]) -> bool:
    """Whether, on paper, a scalar among the terms would need a vector of ones where the user has an index."""
    if not writer.typeset or not all(axis.indexed and not axis.forced for axis in axes):
        return False
    terms = [term for own in sums for term in own.terms]
    spread = any(term.free.isdisjoint(axis.index for axis in axes) for term in terms)
    return spread and not any(pattern(writer, term, axes) for term in terms)


def subscripted(writer: Writer, atom: Atom, axes: Sequence[Axis]) -> tuple[Tree, list[Axis]]:
    """An entry, or a row, column, slice or diagonal, of a symbol or of a matrix function; and its axes in order."""
    if isinstance(atom, Entry) and atom.symbol.role == "digit":
        from dualderive.render.lift.kronecker import as_vector

        atom = as_vector(atom)
    if isinstance(atom, Call):
        if any(axis.index in argument.free for axis in axes for argument in atom.arguments):
            raise NeedsIndices
        base = multiplied(call_parts(writer, atom, ()))
        return _picked(writer, base, atom.place, function_of(atom).value_sizes(atom) if axes else (), axes)
    assert isinstance(atom, Entry)
    symbol, place = atom.symbol, atom.place
    base = writer.name(symbol)
    if not place:
        return base, []
    if symbol.role == "size":
        return call("size", _picked(writer, base, place, (), axes)[0]), []
    shape = writer.shape(symbol)
    if not all(_may_hide(writer, symbol, axis) for axis in axes):
        raise NeedsIndices
    lengths = shape.sizes if axes else ()
    if any(length.free for length in lengths):
        values = dict(zip(symbol.domain.indices, place, strict=True))
        lengths = tuple(length.substitute(values) for length in lengths)
    family = len(place) - len(shape.sizes) if shape.declared else 0
    if family:
        base = _with_labels(_picked(writer, base, place[:family], (), axes)[0], symbol, 0)
    tree, found = _picked(writer, base, place[family:], lengths, axes)
    return tree if tree is base else _with_labels(tree, symbol, family), found


def _with_labels(tree: Tree, symbol: Symbol, first: int) -> Tree:
    """x["Seattle"] for x[1]."""
    if not isinstance(tree, Subscript) or not any(
        listed_members(s) for own in symbol.domain.guards for s in own.symbols
    ):
        return tree
    sizes = (size_of_members(index, symbol.domain) for index in symbol.domain.entries[first:])
    return Subscript(tree.base, tuple(map(as_member, tree.indices, sizes)))


def _may_hide(writer: Writer, symbol: Symbol, axis: Axis) -> bool:
    """Whether the user would write the symbol without this index."""
    style = writer.style
    if axis.forced or not axis.indexed or symbol.name in style.whole:
        return True
    if style.declares(symbol):
        return not writer.typeset and writer.shape(symbol).declared
    return writer.shape(symbol).declared or len(symbol.domain.indices) == 1


def _picked(
    writer: Writer, base: Tree, place: Sequence[Expr], lengths: Sequence[Expr], axes: Sequence[Axis]
) -> tuple[Tree, list[Axis]]:
    """`lengths` are those of the last positions, in which alone an axis may stand."""
    items: list[Tree] = []
    found: list[tuple[Axis, Tree]] = []
    for position, part in enumerate(place, len(lengths) - len(place)):
        own = [axis for axis in axes if axis.index in part.free]
        if own and (position < 0 or len(own) > 1):
            raise NeedsIndices
        items.append(_stretch(writer, part, own[0], lengths[position]) if own else writer.index(part))
        found += [(axis, items[-1]) for axis in own]
    while items and items[-1] == AXIS:
        items.pop()
    tree = Subscript(base, tuple(items)) if items else base
    if len(found) == 2 and found[0][0] is found[1][0]:
        return call("diag", tree), [found[0][0]]
    return tree, [axis for axis, _ in found]


def _stretch(writer: Writer, part: Expr, axis: Axis, length: Expr) -> Tree:
    """`:` or a slice: what a position runs through along an axis."""
    first, last = axis.first, axis.last
    if part.atom != axis.index:
        if part.slope(axis.index) != 1:
            raise NeedsIndices
        first, last = (part - axis.index.expr + end for end in (first, last))
    if first == ONE and last == length:
        return AXIS
    block = writer.typeset and writer.style.blocks and is_stacked(length)
    if not (axis.blocks or block or writer.style.slices) or not writer.facts.nonnegative(last - first):
        raise NeedsIndices
    return Range(writer.index(first), writer.index(last))


def _raised(tree: Tree, exponent: Rational) -> Tree:
    return call("sqrt", tree) if exponent == Fraction(1, 2) else Binary("^", tree, numeral(exponent))


def _order(writer: Writer, atom: Atom) -> Order:
    if isinstance(atom, Conjugated):
        return _order(writer, atom.atom)
    if atom is IMAGINARY:
        return Order.PARAMETER
    if isinstance(atom, Call) and not atom.place:
        divides = divisor_of(atom) is not None
        plain = not atom.unknown and not atom.free and not function_of(atom).written
        return Order.CONSTANT if plain and not divides else Order.FUNCTION
    if isinstance(atom, Index):
        return Order.INDEX
    if not atom.unknown:
        if isinstance(atom, Entry) and not atom.place:
            return Order.SIZE if atom.symbol.role == "size" else Order.PARAMETER
        if not atom.free and not any(symbol.domain.indices for symbol in atom.symbols):
            return Order.CONSTANT
        sign = isinstance(atom, Entry) and atom.symbol.kind.values == "sign"
        return Order.BRACKET if sign or (isinstance(atom, Group) and atom.free) else Order.DATA
    if any(_is_primal(writer, symbol) for symbol in atom.symbols):
        return Order.VARIABLE_BRACKET if isinstance(atom, Group) else Order.VARIABLE
    return Order.MULTIPLIER


def _is_primal(writer: Writer, symbol: Symbol) -> bool:
    if symbol.definition is None:
        return symbol in writer.style.variables
    return any(_is_primal(writer, inner) for inner in symbol.definition.symbols)
