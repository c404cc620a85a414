"""A rule that gives kept constraints multipliers after all, where the inner problem has no duality gap of its own."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from dualderive.analysis.hessians import is_at_most_quadratic
from dualderive.analysis.occurrences import has_call, is_affine, own_domain
from dualderive.engine.algebra import Algebra
from dualderive.engine.eliminate.regions import region_of
from dualderive.engine.sites import Site, clusters
from dualderive.engine.slater import HasSlaterPoint, is_polyhedral
from dualderive.expr import Call, Constraint, Domain, Symbol, unknowns
from dualderive.expr.linear import all_arguments, atoms
from dualderive.functions import function_of
from dualderive.functions.abstract import is_membership
from dualderive.immutable import immutable
from dualderive.model import Problem
from dualderive.model.infimum import Region
from dualderive.model.rewrite import Rewrite
from dualderive.prove import Facts


@immutable
class Kept:
    rewrite: Rewrite | None  # its place is the constraints that it released
    in_sets: frozenset[Symbol]  # the variables that stay in a known set


def release_kept(
    problem: Problem,
    facts: Facts,
    found: Sequence[Site],
    frozen: Collection[Symbol],
    in_form: Collection[Symbol],
    split: bool,
) -> Kept:
    """inf f(x) over h(x) <= 0 = sup over μ >= 0 of inf f(x) + μ·h(x), for the kept h that make no known set.

    Nor can a variable stay in a set if it is `in_form`, the objective's long quadratic.
    """
    kept = [c for c in problem.constraints if c.kept and not is_membership(c)]  # a set acts as its indicator
    algebra, in_sets = Algebra(facts), set[Symbol]()
    released = [constraint for constraint in kept if not unknowns(constraint)]
    for cluster in clusters(map(unknowns, kept)):
        held = [constraint for constraint in kept if not constraint.symbols.isdisjoint(cluster)]
        if any(variable in frozen for variable in cluster):
            released += (
                held if _is_trust_region(problem, kept, frozen) and _is_qualified(held, cluster, [], algebra) else []
            )
            continue
        region = region_of(cluster[0], held, algebra) if len(cluster) == 1 and cluster[0] not in in_form else None
        priced = (site for site in found if site.in_objective or any(map(_is_a_term, site.constraints)))
        curved = any(cluster[0] in site.variables for site in priced)
        # Under a function, one multiplier for a simplex is shorter than a copy of the variable.
        if region and not (curved and (not split or (region.size is not None and region.norm is None))):
            in_sets.update(cluster)
        elif _is_compact(region) or _is_qualified(held, cluster, _edges(problem, cluster, facts), algebra):
            released += held
    if not released:
        return Kept(None, frozenset(in_sets))
    constraints = tuple(replace(c, kept=False) if any(c is own for own in released) else c for c in problem.constraints)
    after, obligations = replace(problem, constraints=constraints), tuple(algebra.proved)
    return Kept(Rewrite("releasing", tuple(released), problem, after, obligations=obligations), frozenset(in_sets))


def _is_a_term(constraint: Constraint) -> bool:
    """Whether the inner problem's objective will hold its functions."""
    return not constraint.kept or is_membership(constraint)


def _is_compact(region: Region | None) -> bool:
    return region is not None and (region.box is not None or region.size is not None)


def _is_qualified(
    kept: Sequence[Constraint], variables: Sequence[Symbol], edges: Sequence[Constraint], algebra: Algebra
) -> bool:
    if not edges and all(map(is_polyhedral, kept)):
        return True
    variables = list(dict.fromkeys([*variables, *(variable for edge in edges for variable in unknowns(edge))]))
    return bool(algebra.proves("the inner problem has a Slater point", HasSlaterPoint(kept, variables, edges)))


def _edges(problem: Problem, variables: Collection[Symbol], facts: Facts) -> list[Constraint]:
    """The domains whose interior Slater's condition needs.

    An open one holds every feasible point, and functions of one affine number make a monotropic program, with no gap.
    """
    return [
        edge.within(place)
        for expr, around in [(problem.objective, Domain()), *((c.excess, c.domain) for c in problem.constraints)]
        for atom, place in atoms(expr.where(has_call), around.with_rank(0))
        if isinstance(atom, Call) and atom.unknown and not _has_harmless_edge(atom, facts.given(place.guards))
        for edge in own_domain(atom)
        if not edge.symbols.isdisjoint(variables)
    ]


def _has_harmless_edge(call: Call, facts: Facts) -> bool:
    moving = [argument for argument in all_arguments(call) if argument.unknown]
    of_one_number = len(moving) == 1 and not moving[0].rank and is_affine(moving[0].scalar)
    return of_one_number or (call.scale is None and function_of(call).is_barrier(call, facts))


def _is_trust_region(problem: Problem, kept: Sequence[Constraint], frozen: Collection[Symbol]) -> bool:
    """By the S-lemma, a quadratic over one strictly feasible quadratic inequality has no duality gap."""
    if any(map(is_membership, problem.constraints)):
        return False
    if len(kept) != 1 or kept[0].domain != Domain() or not kept[0].is_inequality:
        return False
    quadratic = all(map(is_at_most_quadratic, problem.formulas))
    return quadratic and all(variable.kind.is_subspace for variable in frozen)
