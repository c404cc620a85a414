"""The places in a problem where a nonlinear function of the variables stands."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from dualderive.analysis.hessians import is_quadratic_call
from dualderive.analysis.occurrences import Occurrence, has_call, locate, same_place, unknown_call
from dualderive.expr import Call, Constraint, Domain, Expr, Product, Symbol, unknowns
from dualderive.model import Problem
from dualderive.prove import Facts


def clusters(groups: Iterable[Iterable[Symbol]]) -> list[list[Symbol]]:
    """The variables, in the sets that the groups link."""
    linked: dict[Symbol, list[Symbol]] = {}
    for group in groups:
        lead: list[Symbol] = []
        for variable in group:
            if (own := linked.setdefault(variable, [variable])) is not lead and lead:
                lead += own
                linked.update(dict.fromkeys(own, lead))
            lead = lead or own
    return list({id(cluster): cluster for cluster in linked.values()}.values())


@dataclass(eq=False)
class Site:
    """One call over one domain, however many terms of the objective and constraints hold it."""

    occurrence: Occurrence
    constraints: list[Constraint] = field(default_factory=list)
    in_objective: bool = False
    evenly_weighted: bool = True  # in the Lagrangian too, its weight is the same at all its indices

    @property
    def call(self) -> Call:
        return self.occurrence.call

    @property
    def domain(self) -> Domain:
        return self.occurrence.domain

    @property
    def quadratic(self) -> bool:
        return is_quadratic_call(self.call)

    @property
    def variables(self) -> list[Symbol]:
        return unknowns(self.call)


def _located(product: Product, around: Domain, facts: Facts) -> Occurrence | None:
    call = unknown_call(product)
    return None if call is None else locate(Product(1, around.indices, around.guards, {}) * product, call, facts)


def _sides(problem: Problem) -> Iterator[tuple[Expr, Constraint | None]]:
    yield problem.objective, None
    for constraint in problem.constraints:
        yield constraint.left, constraint
        yield constraint.right, constraint


def sites(problem: Problem, facts: Facts) -> list[Site]:
    found: list[Site] = []
    by_outline: dict[int, list[Site]] = {}
    for expr, constraint in _sides(problem):
        for product in expr.where(has_call).products():
            own = _located(product, constraint.domain if constraint else Domain(), facts)
            assert own is not None
            peers = by_outline.setdefault(own.call.outline({}), [])
            site = next((peer for peer in peers if same_place(_apart(own), peer.occurrence) is not None), None)
            if site is None:
                found.append(site := Site(own))
                peers.append(site)
            site.constraints += [constraint] if constraint else []
            site.in_objective |= constraint is None
            site.evenly_weighted &= not own.weight.free and not (constraint and constraint.domain.indices)
    return found


def _apart(own: Occurrence) -> Occurrence:
    """With fresh indices, as two terms of one constraint share theirs."""
    domain = own.domain.fresh()
    names = dict(zip(own.domain.indices, domain.indices, strict=True))
    return Occurrence(domain, own.call.renamed(names), own.weight.renamed(names))


def with_sites_replaced(problem: Problem, values: dict[Site, Expr], facts: Facts) -> Problem:
    """With each site's call replaced by its value, which is given at the site's own indices."""

    by_outline: dict[int, list[Site]] = {}
    for site in values:
        by_outline.setdefault(site.call.outline({}), []).append(site)

    def changed(expr: Expr, around: Domain) -> Expr:
        def term(product: Product) -> Expr:
            own = _located(product, around, facts)
            assert own is not None
            for site in by_outline.get(own.call.outline({}), ()):
                apart, value = _apart(own), values[site]
                if (names := same_place(site.occurrence, apart)) is not None:
                    back = dict(zip(apart.domain.indices, own.domain.indices, strict=True))
                    return product.domain.sum(product.without(own.call).body * value.renamed(names).renamed(back))
            return product.close()

        return expr.map_products(term, has_call)

    return problem.map_within(changed)
