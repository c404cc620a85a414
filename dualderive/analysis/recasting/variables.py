"""Changes of variables: logarithms for a geometric program, and a common scale for a ratio."""

from __future__ import annotations

from dataclasses import replace

from dualderive.analysis.normalise import normal_form, normalise
from dualderive.analysis.recasting.search import Search, written_out
from dualderive.analysis.rereading import as_fraction
from dualderive.expr import ONE, Domain, Family, Kind, grouped
from dualderive.functions.calculus.outer import envelope
from dualderive.functions.calculus.posynomials import exponential_of, logarithm_of
from dualderive.functions.power import POWER
from dualderive.kernel.identities import for_table
from dualderive.kernel.lemmas import feasible, is_positive
from dualderive.kernel.meaning import domains
from dualderive.model import Problem


def _without_abbreviations(problem: Problem) -> Problem | None:
    """Of unknowns. None if a call that has vanished still confines a variable."""
    if any(map(domains, problem.vanished)):
        return None
    return replace(problem.map(written_out), abbreviations=problem.data_abbreviations, vanished=())


def take_logarithms(search: Search) -> bool:
    if (before := _without_abbreviations(search.problem)) is None:
        return False
    given = feasible(before, search.known)
    positive = [variable for variable in before.variables if is_positive(variable, before, given)]
    new = {variable: search.namer.variable("variable", variable.domain) for variable in positive}
    back, forth = (
        {old: exponential_of(own) for old, own in new.items()},
        {own: logarithm_of(old) for old, own in new.items()},
    )
    return bool(new) and search.take(
        search.attempt("taking logarithms", before, new, old_in_new=back, new_in_old=forth)
    )


def scale_by_slope(search: Search) -> bool:
    """For an objective such as a product, which is an increasing function of one that has the right curvature."""
    if (plain := _without_abbreviations(search.problem)) is None:
        return False
    scale = search.namer.variable("bound", Domain(), Kind.of("positive"))
    found = envelope(plain.objective, plain.sign, scale.entry, for_table(feasible(plain, search.known)))
    if found is None:
        return False
    normal = normalise(replace(plain, objective=found.inner))
    before = replace(normal, objective=plain.objective, written=None)
    new = {own: search.namer.variable("variable", own.domain, own.kind) for own in before.variables}
    back = {old: own.entry * POWER(scale.entry, -ONE) for old, own in new.items()}
    forth = {own: old.entry * scale.entry for old, own in new.items()}
    arguments = normal.objective, new, scale
    return search.take(search.attempt("scaling by the slope", before, *arguments, old_in_new=back, new_in_old=forth))


def scale_by_denominator(search: Search) -> bool:
    """The transformation of Charnes and Cooper, which Schaible took to convex and concave ratios."""
    plain = _without_abbreviations(search.problem)
    if plain is None or (fraction := as_fraction(plain.objective)) is None:
        return False
    top, bottom = (normal_form(part, search.facts) for part in fraction)
    # Normalised beside the constraints, the two have any domains that they lose stated among those.
    normal = normalise(replace(plain, objective=fraction[0], vanished=(Family(Domain(), fraction[1]),)))
    before = replace(normal, objective=grouped(top) * POWER(bottom, -ONE), written=None)
    scale = search.namer.variable("bound", Domain(), Kind.of("positive"))
    new = {own: search.namer.variable("variable", own.domain, own.kind) for own in before.variables}
    back = {old: own.entry * POWER(scale.entry, -ONE) for old, own in new.items()}
    forth = {own: old.entry * POWER(bottom, -ONE) for old, own in new.items()} | {scale: POWER(bottom, -ONE)}
    arguments = top, bottom, new, scale
    return search.take(
        search.attempt("scaling by the denominator", before, *arguments, old_in_new=back, new_in_old=forth)
    )
