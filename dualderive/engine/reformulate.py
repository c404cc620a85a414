"""Decides what gets a multiplier and what gets a new variable, without changing the dual's value."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from dualderive.analysis.curvature import Flaw, is_discrete
from dualderive.analysis.hessians import is_quadratic
from dualderive.analysis.occurrences import domains, has_call, is_affine, own_domain
from dualderive.engine.eliminate.regions import Region, region_of
from dualderive.engine.sites import Site, argument_placement, declared_domain, sites, unknowns
from dualderive.engine.split import Reformulation, bound_inner_functions, split_arguments
from dualderive.engine.staying import clusters
from dualderive.expr import ONE, ZERO, Array, Call, Constraint, Domain, Expr, Symbol
from dualderive.expr.arrays import delta
from dualderive.expr.linear import all_arguments, atoms, replace_symbols
from dualderive.functions import function_of, simplified
from dualderive.model import Problem
from dualderive.prove import DEFINITE, Facts, definiteness


def reformulate(work: Reformulation, flaws: Sequence[Flaw], new_variables: bool) -> None:
    found = sites(work.problem, work.facts)
    frozen = _entangled(work.problem, found, flaws)
    linear_only = _price_kept_constraints(work, frozen, found, new_variables)
    if new_variables:
        bound_inner_functions(work, frozen)
        split_arguments(work, frozen, linear_only)


def _entangled(problem: Problem, found: Sequence[Site], flaws: Sequence[Flaw]) -> set[Symbol]:
    """The variables that meet a nonconvex term or a discrete variable. Splitting one would lose the bound."""
    seeds = {variable for flaw in flaws for variable in unknowns(flaw.term)} | set(
        filter(is_discrete, problem.variables)
    )
    links = [site.variables for site in found] + [unknowns(c) for c in problem.constraints if c.kept]
    return seeds.union(*(cluster for cluster in clusters(links) if not seeds.isdisjoint(cluster)))


def _price_kept_constraints(
    work: Reformulation, frozen: set[Symbol], found: Sequence[Site], split: bool
) -> set[Symbol]:
    """Kept constraints that make no known set get multipliers after all, if the inner problem has no duality gap.

    Returns the variables that stay in a known set.
    """
    problem, facts, in_sets = work.problem, work.facts, set[Symbol]()
    kept = [constraint for constraint in problem.constraints if constraint.kept]
    released = [constraint for constraint in kept if not unknowns(constraint)]
    for cluster in clusters(map(unknowns, kept)):
        own = [constraint for constraint in kept if not constraint.symbols.isdisjoint(cluster)]
        tangled = not frozen.isdisjoint(cluster)
        region = region_of(cluster[0], own, facts) if not tangled and len(cluster) == 1 else None
        curved = any(
            cluster[0] in site.variables
            for site in found
            if site.in_objective or not all(c.kept for c in site.constraints)
        )
        # Under a function, one multiplier for a simplex is shorter than a copy of the variable.
        if region and not (curved and (not split or (region.size is not None and region.norm is None))):
            in_sets.update(cluster)
        elif _is_trust_region(problem, own, frozen, facts) if tangled else _has_no_gap(problem, own, region, facts):
            released += own
    if released:
        work.roles |= {k: "inner" for k, c in enumerate(problem.constraints) if any(c is own for own in released)}
        constraints = tuple(
            replace(c, kept=False) if work.roles.get(k) == "inner" else c for k, c in enumerate(problem.constraints)
        )
        work.problem = replace(problem, constraints=constraints)
        work.released = released
    return in_sets


def _has_no_gap(problem: Problem, kept: Sequence[Constraint], region: Region | None, facts: Facts) -> bool:
    """Of a feasible inner problem over the kept constraints: by compactness, or by Slater's condition.

    The interior that it needs is not that of an open domain, which holds every feasible point, nor that of a
    function of one affine number: a monotropic program has no gap.
    """
    if region is not None and (region.box or region.size is not None):
        return True
    variables = list(dict.fromkeys(variable for constraint in kept for variable in unknowns(constraint)))
    edges = [
        edge.within(place)
        for expr, around in [(problem.objective, Domain()), *((c.excess, c.domain) for c in problem.constraints)]
        for atom, place in atoms(expr.where(has_call), around.with_rank(0))
        if isinstance(atom, Call) and atom.unknown and not _has_harmless_edge(atom, facts.given(place.guards))
        for edge in own_domain(atom)
        if not edge.symbols.isdisjoint(variables)
    ]
    if not edges:
        return has_strict_point(kept, variables, facts)
    variables = list(dict.fromkeys([*variables, *(variable for edge in edges for variable in unknowns(edge))]))
    return strict_point(kept, variables, facts, edges) is not None


def _has_harmless_edge(call: Call, facts: Facts) -> bool:
    moving = [argument for argument in all_arguments(call) if argument.unknown]
    of_one_number = len(moving) == 1 and not moving[0].rank and is_affine(moving[0].scalar)
    return of_one_number or (call.scale is None and function_of(call).is_barrier(call, facts))


def _is_trust_region(problem: Problem, kept: Sequence[Constraint], frozen: set[Symbol], facts: Facts) -> bool:
    """By the S-lemma, a quadratic over one strictly feasible quadratic inequality has no duality gap."""
    if (
        len([c for c in problem.constraints if c.kept]) != 1
        or kept[0].domain.indices
        or kept[0].relation not in ("<=", ">=")
    ):
        return False
    exprs = [problem.objective, *(constraint.excess for constraint in problem.constraints)]
    quadratic = all(is_affine(expr.where(lambda term: not is_quadratic(term))) for expr in exprs)
    free = not any(is_discrete(variable) or declared_domain(variable) for variable in frozen)
    return quadratic and free and has_strict_point(kept, unknowns(kept[0]), facts)


def is_polyhedral(constraint: Constraint) -> bool:
    return constraint.entrywise and is_affine(constraint.excess)


def has_strict_point(constraints: Sequence[Constraint], variables: Sequence[Symbol], facts: Facts) -> bool:
    """Whether the constraints are all affine, or a simple point is proved to meet Slater's condition."""
    return all(map(is_polyhedral, constraints)) or strict_point(constraints, variables, facts) is not None


def strict_point(
    constraints: Sequence[Constraint], variables: Sequence[Symbol], facts: Facts, implicit: Sequence[Constraint] = ()
) -> dict[Symbol, Expr] | None:
    """Tries zero, then ones (the identity, for a symmetric matrix), then the centre of each norm."""
    ones = {v: delta(*v.domain.entries[-2:]) if v.symmetric else ONE for v in variables}
    implicit = [*implicit, *(own for c in constraints for own in domains(c.excess, c.domain))]
    needed = [
        (c, not is_polyhedral(c)) for c in (*constraints, *(own for v in variables for own in declared_domain(v)))
    ]
    needed += [(constraint, True) for constraint in implicit]
    for point in (dict.fromkeys(variables, ZERO), ones, *_centres(constraints, variables, facts)):
        if all(_meets(constraint, strictly, point, facts) for constraint, strictly in needed):
            return point
    return None


def _centres(
    constraints: Sequence[Constraint], variables: Sequence[Symbol], facts: Facts
) -> Iterator[dict[Symbol, Expr]]:
    for site in sites(Problem("minimize", ZERO, constraints=tuple(constraints)), facts):
        argument = site.call.arguments[0]
        if placed := argument_placement(site.occurrence, argument, facts):
            yield dict.fromkeys(variables, ZERO) | {placed[1].entry.symbol: placed[1].solution(facts)}


def _meets(constraint: Constraint, strictly: bool, point: dict[Symbol, Expr], facts: Facts) -> bool:
    inside = facts.given(constraint.domain.guards)
    slack = simplified(replace_symbols(-constraint.excess, point), inside)
    if constraint.cone is not None or slack.unknown or (strictly and constraint.relation == "=="):
        return False
    if constraint.entrywise:
        return (
            not slack
            if constraint.relation == "=="
            else inside.positive(slack)
            if strictly
            else inside.nonnegative(slack)
        )
    return (
        definiteness(Array.of(slack, constraint.domain.inner), facts.given(constraint.domain.outer.guards)) == DEFINITE
    )
