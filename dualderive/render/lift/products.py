"""One term: which of its indices matrix notation hides, and which become the clauses of a `sum`."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dualderive.expr import Atom, Call, Domain, Entry, Expr, Group, Guard, Index, Product, Rational
from dualderive.expr.linear import connected
from dualderive.expr.ranges import Members, implied_ranges, interval, try_loops
from dualderive.functions.power import SQUARE
from dualderive.functions.quadratic import squared_length
from dualderive.render.lift.axes import Axis, NeedsIndices, is_identity
from dualderive.render.lift.calls import spelt_out
from dualderive.render.lift.contraction import Contraction, Link, Operand
from dualderive.render.lift.monomials import Binder, Factor, Monomial, Order, magnitude
from dualderive.render.lift.operands import operand, scalar_factor
from dualderive.render.lift.writer import Writer
from dualderive.syntax import Tree
from dualderive.trees import call

# With more indices than this that could be hidden, it is all of them or none.
_MOST_INDICES_TO_CHOOSE_FROM = 5


def monomial(writer: Writer, product: Product, axes: Sequence[Axis]) -> Monomial:
    """Raises `NeedsIndices` if it cannot be written over the axes."""
    product = spelt_out(writer, product)
    if writer.typeset and (true := [own for own in product.guards if not own.free and writer.facts.implies(own)]):
        product = replace(product, guards=_other(product.guards, true))
    if len(tight := writer.tightest(product.domain).guards) < len(product.guards):
        product = replace(product, guards=tight)
    varying = {*product.indices, *(axis.index for axis in axes)}
    if tests := [guard for guard in product.guards if guard.free.isdisjoint(varying)]:
        rest = Product(magnitude(product.coefficient), product.indices, _other(product.guards, tests), product.factors)
        inside = _unconditional(writer.given(tests), rest, axes)
        binder = Binder(condition=writer.condition(tests))
        return Monomial(1 if product.coefficient > 0 else -1, (), inside.array, binder, (inside,))
    return _unconditional(writer, product, axes)


def _other(guards: Sequence[Guard], gone: Sequence[Guard]) -> tuple[Guard, ...]:
    return tuple(guard for guard in guards if guard not in gone)


def _unconditional(writer: Writer, product: Product, axes: Sequence[Axis]) -> Monomial:
    """The factors that are in no sum, times each sum that shares no index with the others."""
    if not (axes or product.indices):
        return Monomial(product.coefficient, tuple([scalar_factor(writer, *own) for own in product.factors.items()]))
    parts, rest = [], product
    shown = [axis.index for axis in axes]
    if seeds := [node for node in (*product.factors, *product.guards) if not node.free.isdisjoint(shown)]:
        array, rest = connected(rest, seeds)
        parts.append((array, axes))
    while rest.indices:
        scalar, rest = connected(rest, rest.indices[:1])
        parts.insert(len(parts) - bool(seeds), (scalar, ()))
    alone = all(writer.may_leave(atom, (), part) for atom in rest.factors for part, _ in parts if part.indices)
    divisors = [atom for atom, power in rest.factors.items() if power < 0 and not writer.facts.nonzero(atom.expr)]
    alone = alone and (not divisors or all(writer.facts.nonempty(part.domain) for part, _ in parts if part.indices))
    if not alone or (len(parts) > 1 and not _stand_apart(writer, [part for part, _ in parts])):
        return _times(writer, product.coefficient, [_summed(writer, replace(product, coefficient=1), axes)])
    outside = Monomial(1, tuple(scalar_factor(writer, atom, exponent) for atom, exponent in rest.factors.items()))
    return _times(writer, product.coefficient, [outside, *(_summed(writer, *part) for part in parts)])


def _stand_apart(writer: Writer, parts: Sequence[Product]) -> bool:
    """Whether each part's entries are in range under its own guards."""
    pairs = itertools.permutations(parts, 2)
    return all(writer.may_leave(atom, own.guards, other) for own, other in pairs for atom in own.factors)


def _times(writer: Writer, number: Rational, parts: Sequence[Monomial]) -> Monomial:
    """The product of monomials whose numbers are 1. The last sum among them stays open to merging."""
    last = next((part for part in reversed(parts) if part.binder), None)
    factors: list[Factor] = []
    for part in parts:
        factors += part.factors
        if part.binder and part is not last:
            factors.append(Factor((writer.layout.sum([part._replace(factors=())]),), Order.SUM, tall=True))
    array = any(part.array for part in parts)
    if last is None or (array and not last.array):
        if last is not None:
            factors.append(Factor((writer.layout.sum([last._replace(factors=())]),), Order.SUM, tall=True))
        return Monomial(number, tuple(factors), array)
    return Monomial(number, tuple(factors), array, last.binder, last.inside)


def _summed(writer: Writer, product: Product, axes: Sequence[Axis]) -> Monomial:
    if not product.factors and not axes and (counted := _count(writer, product)):
        return Monomial(1, (Factor((counted,), Order.DATA),))
    for hidden in _choices(writer, product, axes):
        with contextlib.suppress(NeedsIndices):
            return _with_hidden(writer, product, axes, hidden)
    raise NeedsIndices


def _count(writer: Writer, product: Product) -> Tree | None:
    """`size(E)`, if the sum counts a subset."""
    found = try_loops(product.domain)
    if found and not found.conditions and len(found.generators) == 1 and isinstance(found.generators[0], Members):
        return call("size", writer.set_tree(found.generators[0].subset, found.generators[0].family))
    return None


def _choices(writer: Writer, product: Product, axes: Sequence[Axis]) -> Iterator[Sequence[Axis]]:
    """The sets of indices to try to hide, the largest first."""
    lone = next(iter(product.factors)) if len(product.factors) == 1 and not axes else None
    forced = any(axis.forced for axis in axes)
    plain_sum = isinstance(lone, Entry) and product.factors[lone] == 1
    on_diagonal = isinstance(lone, Entry) and len(set(lone.place)) < len(lone.place)
    arrays = {symbol for atom in product.factors for symbol in atom.symbols if symbol.domain.indices}
    of_one_matrix = len(product.indices) == 2 and not axes and [writer.shape(symbol).rank for symbol in arrays] == [2]
    able = []
    for index in product.indices:
        if (whole := interval(index, product.guards)) is None or not _may_be_axis(writer, index, product):
            continue
        axis = writer.axis(whole)
        if lone is not None and not writer.typeset and writer.style.matrices:
            axis = replace(axis, functions=True)
        if of_one_matrix and not writer.typeset:
            axis = replace(axis, functions=True, products=True)
        if plain_sum and writer.typeset and axis.indexed and not on_diagonal:
            continue
        if writer.style.matrices or forced or axis.blocks or (plain_sum and not writer.typeset):
            able.append(axis)
    counts = range(len(able), -1, -1) if len(able) <= _MOST_INDICES_TO_CHOOSE_FROM else (len(able), 0)
    for count in counts:
        yield from itertools.combinations(able[::-1], count)


def _may_be_axis(writer: Writer, index: Index, product: Product) -> bool:
    """A quick refusal: the index is a number, or picks a member of a family."""
    for atom in product.factors:
        if atom == index:
            return False
        if isinstance(atom, Entry) and index in atom.free:
            family = atom.place[: len(atom.place) - len(writer.shape(atom.symbol).sizes)]
            if any(index in part.free for part in family):
                return False
    return True


def _with_hidden(writer: Writer, product: Product, kept: Sequence[Axis], hidden: Sequence[Axis]) -> Monomial:
    axes = [*kept, *reversed(hidden)]
    unseen, summed = {axis.index for axis in axes}, [axis.index for axis in hidden]
    if any(not (axis.first.free | axis.last.free).isdisjoint(unseen) for axis in hidden):
        raise NeedsIndices
    guards = [guard for guard in product.guards if guard.free.isdisjoint(summed)]
    identities = [guard for guard in guards if is_identity(guard, kept)]
    listed = Domain(_in_reading_order(product, summed), _other(guards, identities))
    if any(not guard.free.isdisjoint(unseen) for guard in listed.guards) or (hidden and try_loops(listed) is None):
        raise NeedsIndices
    # Within a sum over i, the user's own j reads better than a second way of summing.
    if listed.indices and any(axis.indexed for axis in hidden) and not _has_family_of_arrays(product):
        raise NeedsIndices
    # A bracket is merged with no other sum, so its indices can keep the names that they came with.
    bracketed = any(isinstance(atom, Group) and atom.unknown for atom in product.factors)
    inside, head = writer.within(_over_subsets(listed), keep_hints=bracketed and writer.typeset)
    arrays = {atom: exponent for atom, exponent in product.factors.items() if not atom.free.isdisjoint(unseen)}
    if len(arrays) == 1 and not kept and (norm := _squared_norm(inside, *next(iter(arrays.items())), axes)):
        parts = [Monomial(1, (Factor((norm,), Order.SUM, tall=True),))]
    else:
        operands = [operand(inside, atom, exponent, axes) for atom, exponent in arrays.items()]
        if identities:
            eye = Link(call("eye", inside.size(kept[0].length)), symmetric=True)
            operands.append(Operand(tuple(axis.index for axis in kept), (eye,), identity=True))
        parts = Contraction(inside, kept, hidden[::-1]).result(operands)
        if head.clauses and any(part.binder for part in parts):
            raise NeedsIndices
    scalars = (scalar_factor(inside, atom, e) for atom, e in product.factors.items() if atom not in arrays)
    body = _times(writer, 1, [Monomial(1, tuple(scalars)), *parts])
    if not head.clauses and head.condition is None:
        return body
    return Monomial(1, (), body.array, Binder(head.clauses, head.condition), (body,))


def _has_family_of_arrays(product: Product) -> bool:
    domains = (symbol.domain for atom in product.factors for symbol in atom.symbols)
    return any(0 < domain.rank < len(domain.indices) for domain in domains)


def _over_subsets(domain: Domain) -> Domain:
    """Without the ranges that a subset implies, where the sum can then run over the subset itself."""
    if implied := implied_ranges(domain.guards):
        narrower = Domain(domain.indices, _other(domain.guards, implied))
        found = try_loops(narrower)
        if found and any(isinstance(generator, Members) for generator in found.generators):
            return narrower
    return domain


def _in_reading_order(product: Product, summed: Sequence[Index]) -> tuple[Index, ...]:
    """The other indices, in the order of the entry that has the most of them."""
    listed = [index for index in product.indices if index not in summed]
    if len(listed) > 1:
        entries = [atom for atom in product.factors if isinstance(atom, Entry)]
        widest = max(entries, key=lambda entry: len(entry.free.intersection(listed)), default=None)
        leading = [part.atom for part in widest.place] if widest else []
        listed.sort(key=lambda index: leading.index(index) if index in leading else len(leading))
    return tuple(listed)


def _squared_norm(writer: Writer, atom: Atom, exponent: Rational, axes: Sequence[Axis]) -> Tree | None:
    """`norm(v)^2`, if the atom is a square that is summed over just these axes."""
    base: Expr | None = atom.expr if exponent == 2 and not (isinstance(atom, Call) or atom.complex) else None
    if isinstance(atom, Call) and atom.head is SQUARE and exponent == 1:
        base = atom.arguments[0].scalar
    if base is None or len(axes) > 2 or not all(axis.index in base.free for axis in axes):
        return None
    (link,) = operand(writer, Group(base.atom.inner if isinstance(base.atom, Group) else base), 1, axes).chain
    tree = link.tree
    return squared_length(tree, len(axes), () if writer.typeset else writer.style.functions)
