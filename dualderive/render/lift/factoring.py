"""Takes out of a multiplied-out sum the factors that an author would: A'p - A'q is A'(p - q).

A pivot is one factor with the indices that it is summed over. The terms that have it become the pivot times a bracket.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from dualderive.expr import Atom, Call, Conjugated, Entry, Expr, Group, Guard, Index, Product, Term, total
from dualderive.expr.complex import unbarred
from dualderive.expr.linear import all_negative
from dualderive.expr.mirror import renamings
from dualderive.expr.ranges import try_loops
from dualderive.render.lift.calls import divisor_of
from dualderive.render.lift.monomials import magnitude

# Whether an atom, under the given guards alone, may stand outside the sum and the guards of a product.
MayLeave: TypeAlias = Callable[[Atom, Sequence[Guard], Product], bool]

# A product over k indices may be nested k deep, at k steps a level. Past the budget a sum stays multiplied out.
_SHALLOW, _MOST_STEPS = 4, 1500


class Part(NamedTuple):
    """A term, or several as one. It may be merged only with terms of the same `kin`."""

    product: Product
    kin: Hashable = None
    term: Term | None = None  # if it is still one term of the expression


class _Split(NamedTuple):
    atom: Atom | None
    pivot: Product
    rest: Product


def factored(expr: Expr, may_leave: MayLeave, in_scope: Iterable[Index]) -> list[Part]:
    taken = expr.free.union(in_scope)
    opened = ((number, term.reopen(taken)) for term, number in expr.terms.items())
    return _factored(expr, [Product(number, own.indices, own.guards, own.factors) for number, own in opened], may_leave)


def _factored(expr: Expr, products: list[Product], may_leave: MayLeave) -> list[Part]:
    parts = list(map(Part, products, _kinships(products, bool(expr.free)), expr.terms))
    if sum(len(product.indices) ** 2 for product in products if len(product.indices) > _SHALLOW) > _MOST_STEPS:
        return parts
    while len(parts) > 1 and len(fewer := _with_pivots_taken_out(parts, may_leave)) < len(parts):
        parts = fewer
    return parts


def _kinships(products: Sequence[Product], indexed: bool) -> Sequence[Hashable]:
    """The shape of a Lagrangian is the point of showing it: its brackets stay, and its variables stay apart."""
    unknowns = [[atom for atom in product.factors if atom.unknown and divisor_of(atom) is None] for product in products]
    alone = [(len(own) > 1 and not indexed) or any(isinstance(atom, Group) for atom in own) for own in unknowns]
    if not any(alone):
        return [None] * len(products)
    symbols = (frozenset(symbol for atom in own for symbol in atom.symbols if symbol.unknown) for own in unknowns)
    return [(frozenset(unknowns[k]),) if alone[k] else None if indexed else own for k, own in enumerate(symbols)]


def _pivots(product: Product) -> Iterator[tuple[Hashable, Atom | None]]:
    """Each factor that may be a pivot, under a key that its likes share. None is the identity matrix."""
    atoms = [a for a in product.factors if (a.unknown or a.free) and not isinstance(a, Index)]
    if not atoms:  # of scalar data, a function's value is worth writing once: (p - 1) * y^q
        atoms = [atom for atom in product.factors if isinstance(atom, Call) and divisor_of(atom) is None]
    keys = [(atom.outline({}), product.factors[atom], atom.free.difference(product.indices)) for atom in atoms]
    counts = Counter(keys)
    # Taking one b out of b' P b would spoil it.
    barred = {
        (atom.barred().outline({}), *key[1:])
        for key, atom in zip(keys, atoms, strict=True)
        if isinstance(atom, Conjugated)
    }
    for key, atom in zip(keys, atoms, strict=True):
        bare = (atom.atom.outline({}), *key[1:]) if isinstance(atom, Conjugated) else key
        if counts[key] == 1 and not (bare in barred and bare in counts):
            yield key, atom
    if not product.indices and any(guard.kind == "==" and len(guard.free) == 2 for guard in product.guards):
        yield (frozenset(product.guards), any(atom.free for atom in product.factors)), None  # I + diag(v) stays apart


def _with_pivots_taken_out(parts: list[Part], may_leave: MayLeave) -> list[Part]:
    holders: dict[Hashable, list[tuple[int, Atom | None]]] = {}
    for position, part in enumerate(parts):
        for key, atom in _pivots(part.product):
            holders.setdefault((key, part.kin), []).append((position, atom))
    merged: dict[int, list[Part]] = {}
    brackets: set[int] = set()
    for group in sorted((group for group in holders.values() if len(group) > 1), key=_gain, reverse=True):
        splits = {k: _split(parts[k].product, atom, may_leave) for k, atom in group if k not in merged}
        waiting = {position: split for position, split in splits.items() if split}
        while len(waiting) > 1:
            lead = waiting.pop(first := next(iter(waiting)))
            rests = {k: rest for k, split in waiting.items() if (rest := _rest_beside(lead, split))}
            if rests:
                inner = total(rest.close() for rest in (lead.rest, *rests.values()))
                merged[first] = (
                    [Part(_times(lead.pivot, _as_one(inner, may_leave, brackets)), parts[first].kin)] if inner else []
                )
                merged |= {position: [] for position in rests}
                waiting = {position: split for position, split in waiting.items() if position not in rests}
    return [new for position, part in enumerate(parts) for new in merged.get(position, [part])]


def _gain(group: list[tuple[int, Atom | None]]) -> tuple[int, bool]:
    atom = group[0][1]
    size = 1 if atom is None or isinstance(atom, Entry) else 1 + len(atom.symbols)
    return (len(group) - 1) * size, atom is not None and atom.unknown


def _split(product: Product, atom: Atom | None, may_leave: MayLeave) -> _Split | None:
    own = tuple(index for index in product.indices if atom is not None and index in atom.free)
    others = tuple(index for index in product.indices if index not in own)
    inner = frozenset(others)
    guards = tuple(guard for guard in product.guards if guard.free.isdisjoint(inner))
    pivot = Product(1, own, guards, {} if atom is None else {atom: product.factors[atom]})
    factors = {other: exponent for other, exponent in product.factors.items() if other is not atom}
    rest = Product(product.coefficient, others, tuple(g for g in product.guards if g.free & inner), factors)
    # Nobody takes P out of q' P r.
    is_form = atom is not None and len(own) == 2 and _is_matrix(atom)
    if is_form and not any(other.free.issuperset(own) for other in factors):
        return None
    if atom is not None and others:
        apart = not own or (try_loops(pivot.domain) and try_loops(rest.domain))
        if not apart or not may_leave(atom, guards, rest):
            return None
    return _Split(atom, pivot, rest)


def _is_matrix(atom: Atom) -> bool:
    atom = unbarred(atom)
    return atom.symbol.domain.rank == 2 if isinstance(atom, Entry) else isinstance(atom, Call) and bool(atom.place)


def _rest_beside(lead: _Split, other: _Split) -> Product | None:
    """The other's rest in the indices of the lead's pivot, if the two pivots are the same."""
    if lead.atom is None or other.atom is None:
        return other.rest
    for names in renamings(other.atom, lead.atom, {}, {*lead.pivot.indices, *other.pivot.indices}):
        if {guard.renamed(names) for guard in other.pivot.guards} == set(lead.pivot.guards):
            rest = other.rest
            factors = {atom.renamed(names): exponent for atom, exponent in rest.factors.items()}
            return Product(rest.coefficient, rest.indices, tuple(g.renamed(names) for g in rest.guards), factors)
    return None


def _as_one(inner: Expr, may_leave: MayLeave, brackets: set[int]) -> Product:
    """A sum as one product: what all its terms share, times a bracket."""
    products = list(inner.products())
    if not _has_a_loner(products) and len(parts := _factored(inner, products, may_leave)) == 1:
        return parts[0].product
    counts = Counter(item for p in products for item in p.factors.items() if not item[0].unknown and not item[0].free)
    shared = {
        atom: exponent
        for (atom, exponent), count in counts.items()
        if count == len(products) and all(may_leave(atom, (), product) for product in products)
    }
    sizes = {magnitude(product.coefficient) for product in products}
    number = sizes.pop() if len(sizes) == 1 else 1
    if shared:
        cancelling = Product(1, (), (), {atom: -exponent for atom, exponent in shared.items()})
        inner = total((product * cancelling).close() for product in products)
    inner /= number
    # A bracket that has stood with the other sign may be the next pivot.
    if all_negative(inner) or (brackets and (-inner).outline({}) in brackets):
        inner, number = -inner, -number
    brackets.add(inner.outline({}))
    return Product(number, (), (), shared) * Product(1, (), (), {Group(inner): 1})


def _has_a_loner(products: Sequence[Product]) -> bool:
    """Whether one of several has nothing in common with the rest, so that they cannot become one."""
    keys = [{(atom.outline({}), atom.free.difference(own.indices)) for atom in own.factors} for own in products]
    counts = Counter(key for own in keys for key in own)
    return len(products) > 1 and any(
        all(counts[key] == 1 for key in own)
        and not any(isinstance(atom, Group) for atom in product.factors)
        and all(guard.kind != "==" for guard in product.guards)
        for own, product in zip(keys, products, strict=True)
    )


def _times(left: Product, right: Product) -> Product:
    both = left * right
    return Product(both.coefficient, both.indices, both.guards, {atom: e for atom, e in both.factors.items() if e})
