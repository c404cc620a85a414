"""Stationarity of one function plus a linear term, as an inclusion."""

from __future__ import annotations

from dataclasses import dataclass

from dualderive.analysis.occurrences import Occurrence, has_call, own_domain, unknown_call
from dualderive.engine.eliminate.linear import coefficient_of
from dualderive.engine.eliminate.outcome import Outcome
from dualderive.engine.sites import argument_placement, needs_clipping
from dualderive.expr import Call, Domain, Expr, Family, total
from dualderive.expr.linear import all_arguments
from dualderive.prove import Facts


@dataclass(frozen=True)
class Inclusion:
    """For each member of the family, the slopes together are a subgradient of weight · call in all the arguments.

    One inclusion for each argument would say less: at y = z, 0 is a partial subgradient of max(y, z) in each.
    """

    family: Domain
    slopes: tuple[Family, ...]
    weight: Expr
    call: Call
    arguments: tuple[Family, ...]


def inclusion_of(outcome: Outcome, facts: Facts) -> Inclusion | None:
    """None where it would miss a normal: of a variable's sign, or of a domain that outlasts a weight of 0."""
    if outcome.rule != "conjugate":
        return None
    family, inside = outcome.family.with_rank(0), facts.given(outcome.family.guards)
    curved = [(p, unknown_call(p)) for p in outcome.terms.where(has_call).products()]
    call = curved[0][1]
    assert call is not None
    own = Occurrence(family, call, total(p.without(c).close() for p, c in curved if c is not None))
    if own_domain(call) and not inside.positive(outcome.weight):
        return None
    linear, slopes, arguments = family.sum(outcome.terms.where(lambda term: not has_call(term))), [], []
    for argument in (argument for argument in all_arguments(call) if argument.unknown):
        found = argument_placement(own, argument, facts)
        if found is None or (
            len(outcome.variables) == 1 and call.scale is None and needs_clipping(own, found[1], facts)
        ):
            return None
        domain, entry = family * found[0], found[1].entry
        cost = Family(entry.symbol.domain, coefficient_of(linear, entry.symbol, facts)).at(entry.place)
        slopes.append(Family(domain, -facts.given(domain.guards).prune(cost)))
        arguments.append(Family(domain, entry.expr))
    return Inclusion(family, tuple(slopes), own.weight, call, tuple(arguments))
