"""Where a symbol stands alone in an indexed expression, so that the expression can be solved for it."""

from __future__ import annotations

from dataclasses import replace

from dualderive.expr import (
    ONE,
    ZERO,
    Constraint,
    Domain,
    Entry,
    Expr,
    Guard,
    Index,
    Product,
    Symbol,
    compare,
    total,
)
from dualderive.expr.linear import only_at, quotient
from dualderive.expr.ranges import bounds, in_reading_order
from dualderive.immutable import immutable
from dualderive.prove import Facts


@immutable
class Placement:
    """Where the guards hold the expression is slope · entry + rest, and it meets each of the symbol's entries once."""

    domain: Domain
    entry: Entry
    guards: tuple[Guard, ...]
    slope: Expr
    rest: Expr

    def per_entry(self, value: Expr, facts: Facts) -> Expr:
        """A value at the domain's indices, restated at the symbol's own."""
        own = self.entry.symbol.domain
        domain = self.domain.fresh()
        names = dict(zip(self.domain.indices, domain.indices, strict=True))
        guards = (*domain.guards, *(guard.renamed(names) for guard in self.guards))
        around, place = Product(1, domain.indices, guards, {}), self.entry.renamed(names).place
        parts = (only_at(around * product, place, own.entries) for product in value.renamed(names).products())
        return facts.given(own.guards).prune(total(parts))

    def solution(self, facts: Facts) -> Expr:
        """The symbol's value at which the expression is 0."""
        return self.per_entry(quotient(-self.rest, self.slope), facts)


def placement(expr: Expr, domain: Domain, symbol: Symbol, facts: Facts) -> Placement | None:
    """The slope is free of unknowns, but may be 0."""
    own = expr.holding(symbol)
    found: set[tuple[Entry, frozenset[Guard]]] = set()
    slope = ZERO
    for product in own.products():
        moving = [atom for atom in product.factors if atom.unknown]
        entry = moving[0]
        if len(moving) > 1 or not isinstance(entry, Entry) or entry.symbol is not symbol or product.factors[entry] != 1:
            return None
        if not entry.free.isdisjoint(product.indices):
            return None
        guards = tuple(guard for guard in product.guards if guard.free.isdisjoint(product.indices))
        found.add((entry, frozenset(guards)))
        inner = Domain(product.indices, tuple(guard for guard in product.guards if guard not in guards))
        slope += inner.sum(product.without(entry).body)
    if len(found) != 1:
        return None
    assert isinstance(entry, Entry)
    result = Placement(domain, entry, guards, slope, expr - own)
    if not (symbol.kind.complex or expr.real):  # its real part and its imaginary part would each ask for a value
        return None
    plain = not domain.indices and not entry.place and not guards and not domain.guards
    return result if plain or result.per_entry(ONE, facts) == ONE else None


def narrowed(constraint: Constraint, guards: tuple[Guard, ...], facts: Facts) -> Constraint | None:
    """An entrywise constraint on just the indices that meet the guards; None if there are none."""
    whole = constraint.domain
    kept = facts.pruned_guards(whole.indices, _with_ends_cut((*guards, *whole.guards), facts))
    if kept is None:
        return None
    cuts_axes = any(not guard.free.isdisjoint(whole.axes) for guard in set(kept) ^ set(whole.guards))
    domain, values = pinned(Domain(whole.indices, kept, 0 if cuts_axes else whole.rank), facts)
    inside = facts.given(domain.guards)
    left, right = (inside.prune(side.substitute(values)) for side in (constraint.left, constraint.right))
    return replace(constraint, domain=domain, left=left, right=right, written=None)


def _with_ends_cut(guards: tuple[Guard, ...], facts: Facts) -> tuple[Guard, ...]:
    """A range that misses one of its ends is a shorter range."""
    for guard in (guard for guard in guards if guard.kind == "!="):
        others = tuple(other for other in guards if other is not guard)
        if sign := facts.given(other for other in others if other.kind != "!=").sign(guard.expr):
            return _with_ends_cut((compare(sign * guard.expr, ">", ZERO), *others), facts)
    return guards


def section(domain: Domain, index: Index, value: Expr, facts: Facts | None = None) -> Domain:
    """The domain where one of its indices has that value. With `facts`, without the guards that they then settle."""
    indices = tuple(other for other in domain.indices if other != index)
    guards = (guard.substitute({index: value}) for guard in domain.guards)
    kept = tuple(own for own in guards if not (facts and own.free.isdisjoint(indices) and facts.implies(own)))
    return Domain(indices, kept, domain.rank - (index in domain.axes))


def pinned(domain: Domain, facts: Facts) -> tuple[Domain, dict[Index, Expr]]:
    """The domain without the family's indices that can take only one value, and those values."""
    for index in domain.outer.indices:
        for value in (bound for slope in (1, -1) for bound, _ in bounds(index, domain.guards, slope)):
            if facts.given(domain.guards).implies(compare(index.expr, "==", value)):
                rest, values = pinned(section(domain, index, value, facts), facts)
                return rest, {index: value.substitute(values), **values}
    return domain, {}


def outside(constraint: Constraint, guards: tuple[Guard, ...], facts: Facts) -> list[Constraint]:
    """The constraint on the indices that fail the guards, in disjoint parts."""
    guards = in_reading_order(guards)
    parts = (narrowed(constraint, (*guards[:k], *guard.negated()), facts) for k, guard in enumerate(guards))
    return [part for part in parts if part is not None]
