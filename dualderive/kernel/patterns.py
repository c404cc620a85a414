"""Matching, and taking sums apart. Each match is confirmed by substituting it."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator

from dualderive.expr import ONE, Call, Domain, Entry, Expr, Group, Guard, Index, Product, total
from dualderive.expr.linear import all_arguments, atoms

_MOST_TRIALS = 64


def matches(pattern: Expr, target: Expr, indices: Iterable[Index]) -> Iterator[dict[Index, Expr]]:
    """Values for those of the indices that the pattern has, which turn it into the target."""
    options: dict[Index, list[Expr]] = {index: [] for index in indices if index in pattern.free}
    if pattern.symbols - target.symbols or any(symbol.unknown for symbol in target.symbols - pattern.symbols):
        return
    for own, other in itertools.product(_places(pattern), _places(target)) if options else ():
        loose = [index for index in options if index in own[1].free]
        if own[0] == other[0] and len(loose) == 1 and (slope := own[1].slope(loose[0])) in (1, -1):
            value = loose[0].expr + (other[1] - own[1]) * (slope or 0)
            options[loose[0]] += [value] * (value.free <= target.free and value.integral)
    free = [index.expr for index in sorted(target.free, key=lambda index: index.number)]
    trials = itertools.product(*(dict.fromkeys(own or free) for own in options.values()))
    for trial in itertools.islice(trials, _MOST_TRIALS):
        if pattern.substitute(values := dict(zip(options, trial, strict=True))) == target:
            yield values


def _places(expr: Expr) -> list[tuple[object, Expr]]:
    """Each subscript, with the symbol and the axis that it is of. A symmetric matrix's two axes count as one."""
    places: dict[tuple[object, Expr], None] = {}
    for atom, _ in atoms(expr):
        if isinstance(atom, Entry | Call):
            owner = atom.symbol if isinstance(atom, Entry) else atom.head
            last = len(atom.place) - (2 if isinstance(atom, Call) or atom.symbol.symmetric else 1)
            places |= {((owner, min(axis, last)), at): None for axis, at in enumerate(atom.place)}
    return list(places)


def summand(expr: Expr) -> tuple[tuple[Guard, ...], Expr] | None:
    """If every term is a sum: guards on k and an f(k), such that the expression is Σ f(k) where the guards hold."""
    products, common, parts = list(expr.products()), Index.fresh("k"), []
    if not (sums := [product for product in products if product.indices]):
        return None

    def range_of(product: Product, index: Index) -> set[Guard]:
        return {guard.renamed({index: common}) for guard in product.guards if guard.free == {index}}

    def spread(product: Product, index: Index) -> int:
        return sum(index in atom.free for atom in product.factors if not isinstance(atom, Entry) or atom.unknown)

    fewest = min(sums, key=lambda product: len(product.indices))
    wanted = range_of(fewest, max(fewest.indices, key=lambda index: spread(fewest, index)))
    count = Domain((common,), tuple(wanted)).sum(ONE).atom if len(wanted) == 2 and len(sums) < len(products) else None
    for product in (own for own in products if not own.indices):
        if count is None or product.factors.get(count) != 1:
            return None
        parts.append(product.without(count).close().guarded(tuple(wanted)))
    for product in sums:
        chosen = max(product.indices, key=lambda index: (range_of(product, index) == wanted, spread(product, index)))
        others = tuple(index for index in product.indices if index != chosen)
        part = Product(product.coefficient, others, product.guards, product.factors).close()
        parts.append(part.renamed({chosen: common}))
    whole = total(parts)
    return tuple(guard for guard in wanted if all(guard in term.guards for term in whole.terms)), whole


def free_guards(expr: Expr) -> Iterator[Guard]:
    """Those that mention no bound index, also inside brackets and calls."""
    for term in expr.terms:
        guards = list(term.guards)
        for atom in term.factors:
            if isinstance(atom, Group):
                guards += free_guards(atom.inner)
            elif isinstance(atom, Call):
                guards += [guard for argument in all_arguments(atom) for guard in free_guards(argument.open()[1])]
        yield from (guard for guard in guards if guard.free <= expr.free)
