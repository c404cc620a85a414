"""Finds where a nonlinear function stands: one call over a domain, with everything that multiplies it."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from dualderive.expr import ZERO, Call, Constraint, Domain, Entry, Expr, Index, Product, Term, total
from dualderive.expr.linear import atoms
from dualderive.expr.mirror import renamings
from dualderive.expr.ranges import implied_ranges, try_loops
from dualderive.functions import function_of
from dualderive.functions.base import holds
from dualderive.immutable import immutable
from dualderive.prove import Facts


@immutable
class Occurrence:
    """Σ over the domain of weight · call."""

    domain: Domain
    call: Call
    weight: Expr

    @property
    def expr(self) -> Expr:
        return self.domain.sum(self.weight * self.call.expr)

    def by_entries(self) -> Occurrence:
        """With a function that is a sum over its one list, as the 1-norm is, taken apart."""
        function = function_of(self.call)
        if not function.has("summand") or self.call.arguments[1:] or self.call.scale is not None:
            return self
        axes, body = self.call.arguments[0].open()
        summand = function.summand(self.call, body).atom
        return Occurrence(self.domain * axes.with_rank(0), summand, self.weight) if isinstance(summand, Call) else self


def unknown_call(product: Product) -> Call | None:
    return next((atom for atom in product.factors if isinstance(atom, Call) and atom.unknown), None)


def unknown_degree(term: Term | Product) -> int:
    return sum(int(exponent) for atom, exponent in term.factors.items() if atom.unknown)


def has_call(term: Term) -> bool:
    return any(isinstance(atom, Call) and atom.unknown for atom in term.factors)


def is_affine(expr: Expr) -> bool:
    return not any(term.unknown and (has_call(term) or unknown_degree(term) > 1) for term in expr.terms)


def in_one_entry(expr: Expr) -> bool:
    """Whether it is affine in a single entry of the variables."""
    moving = expr.where(lambda term: term.unknown)
    return is_affine(moving) and len(moving.terms) == 1 and not any(term.bound for term in moving.terms)


def occurrences(
    expr: Expr, facts: Facts, pick: Callable[[Product], Call | None] = unknown_call, as_written: bool = False
) -> tuple[list[Occurrence], Expr]:
    """The terms from which `pick` takes a call, gathered by that call; and the other terms."""
    found: dict[Expr, list[Occurrence]] = {}
    rest, calling = [], {term for term in expr.terms if Call in map(type, term.factors)}
    for term, coefficient in expr.terms.items():
        if term not in calling or (call := pick(product := term.open(coefficient))) is None:
            rest.append(term.times(coefficient))
            continue
        own = locate(product, call, facts, as_written)
        peers = found.setdefault(own.domain.sum(call.expr) if len(calling) > 1 else ZERO, [])
        for position, peer in enumerate(peers):
            if (names := same_place(own, peer)) is not None:
                peers[position] = Occurrence(peer.domain, peer.call, peer.weight + own.weight.renamed(names))
                break
        else:
            peers.append(own)
    return [own for peers in found.values() for own in peers], total(rest)


def same_place(own: Occurrence, other: Occurrence) -> dict[Index, Index] | None:
    """The renaming of one's indices to the other's, if they are the same call over the same domain."""
    indices, others = own.domain.indices, other.domain.indices
    for names in renamings(own.call, other.call, {}, {*indices, *others}) if len(indices) == len(others) else ():
        loose = zip(
            (i for i in indices if i not in names), (i for i in others if i not in names.values()), strict=False
        )
        names = names | dict(loose)
        if {guard.renamed(names) for guard in own.domain.guards} == set(other.domain.guards):
            return names
    return None


def locate(product: Product, call: Call, facts: Facts, as_written: bool = False) -> Occurrence:
    """Σ_i Σ_j w[i, j]·f(u[i]) is Σ_i (Σ_j w[i, j])·f(u[i]), if f(u[i]) is defined where the inner sum is empty.

    `as_written` undoes the multiplying out of a sum times a call, where the sum may be a part of a spelling.
    """
    weight = product.without(call)
    spare = tuple(index for index in product.indices if index not in call.free)
    indices = tuple(index for index in product.indices if index in call.free)
    guards, others = list(product.domain.without(spare).guards), product.domain.along(spare)
    if spare and not try_loops(Domain(indices, tuple(guards))):
        guards += [g for g in implied_ranges(others.guards) if g.free.isdisjoint(spare) and g not in guards]
    own = Domain(indices, tuple(guards))
    if spare and try_loops(own):
        inside = facts.given(guards)
        summed = (atom for atom in weight.factors if not atom.free.isdisjoint(spare))
        spelling = as_written and any(atom.unknown or atom.symbols <= call.symbols for atom in summed)
        if spelling or inside.nonempty(others) or is_finite(call, inside):
            return Occurrence(own, call, others.sum(weight.body))
    return Occurrence(product.domain, call, weight.body)


def is_finite(call: Call, facts: Facts) -> bool:
    """Whatever the unknowns are. Data on the edge of a domain can confine them: x²/0 needs x = 0."""
    edges = (
        edge.within(place) for atom, place in atoms(call.expr) if isinstance(atom, Call) for edge in own_domain(atom)
    )
    inside = (
        edge.entrywise and not edge.left.unknown and facts.given(edge.domain.guards).positive(edge.left)
        for edge in edges
    )
    confines = any(symbol.kind.mapping == "set" for symbol in call.symbols)
    return not confines and all(inside) and facts.defines(call.expr)


def own_domain(call: Call) -> tuple[Constraint, ...]:
    """The closed domain of one call. A perspective's is that of its function, which is a cone, and t >= 0."""
    return function_of(call).domain(call) + (() if call.scale is None else (holds(call.scale, ">="),))


def domains(expr: Expr, around: Domain = Domain()) -> Iterator[Constraint]:  # noqa: B008
    """The constraints that the calls of unknowns in an expression imply."""
    nonlinear = expr.where(lambda term: any(atom.unknown and not isinstance(atom, Entry) for atom in term.factors))
    for atom, place in atoms(nonlinear, around.with_rank(0)):
        if isinstance(atom, Call) and atom.unknown:
            yield from (own.within(place) for own in own_domain(atom) if own.left.unknown)
