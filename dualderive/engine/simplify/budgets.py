"""A rule that removes a variable which only shares out a total."""

from __future__ import annotations

from dualderive.analysis.occurrences import is_affine
from dualderive.engine.placement import tightest_bound
from dualderive.engine.simplify.state import Dual, Tier
from dualderive.engine.sites import declared_signs
from dualderive.expr import ONE, Constraint, Domain, Symbol
from dualderive.expr.linear import quotient, ratio
from dualderive.model.notes import Display, say


def share_budget(dual: Dual) -> bool:
    """Entries between their bounds can add up to a total exactly if the total is between the bounds' sums."""
    own = (variable for variable, tier in dual.tiers.items() if tier == Tier.AUXILIARY and not variable.symmetric)
    return any(variable not in dual.objective.symbols and _shared(dual, variable) for variable in own)


def _shared(dual: Dual, variable: Symbol) -> bool:
    domain, facts = variable.domain, dual.facts
    if not domain.indices or len(dual.holding(variable)) not in (2, 3) or -1 in declared_signs(variable):
        return False
    cap = dual.cap(variable)
    held = sorted((c for c in dual.holding(variable) if not cap or c is not cap[0]), key=lambda c: c.relation != "==")
    if len(held) != 2 or held[0].relation != "==" or held[0].domain != Domain():
        return False
    (budget, bound), whole = held, domain.sum(variable.entry)
    slope, least = ratio(budget.excess.holding(variable), whole), tightest_bound(bound, variable, -1, facts)
    if slope is None or not slope.number or least is None or is_affine(least) or not facts.nonempty(domain):
        return False
    limit, needed = whole - budget.excess / slope, domain.sum(least)
    if declared_signs(variable) and not facts.given(domain.guards).nonnegative(least):
        return False
    if cap and not facts.nonnegative(domain.sum(cap[1]) - limit):
        return False
    shown = dual.swap(bound, [Constraint(domain, least, "<=", cap[1])] if cap else [])
    shown += dual.swap(budget, [Constraint(Domain(), needed, "<=", limit)])
    if cap:
        dual.swap(cap[0], [])
        dual.forget(variable)
    else:
        dual.assign({variable: least + quotient(limit - needed, domain.sum(ONE))}, keep_domain=False)
    told = say("{} only shares out the total {}, which is possible exactly if", variable, limit)
    dual.note("sharing a budget", told, Display(tuple(shown)))
    return True
