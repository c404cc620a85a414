"""A smooth convex function of one entry that is not in the table: the infimum by its stationary point."""

from __future__ import annotations

from dualderive.analysis import normal_form
from dualderive.engine.arrange import arranged
from dualderive.engine.eliminate.linear import coefficient_of
from dualderive.engine.eliminate.outcome import Context, Outcome
from dualderive.engine.placement import placement
from dualderive.engine.sites import declared_signs, is_semidefinite
from dualderive.expr import ZERO, Call, Constraint, Entry, Expr, Symbol, total
from dualderive.expr.linear import atoms, content, quotient, replace_symbols
from dualderive.functions import function_of
from dualderive.functions.base import Function
from dualderive.functions.extremes import MAXIMUM, MINIMUM
from dualderive.model.notes import Display, say


def eliminate_by_stationarity(nonlinear: Expr, linear: Expr, variable: Symbol, context: Context) -> Outcome | None:
    """The terms must be Σ w·φ(x) + v·x, with w positive data and φ written in numbers."""
    domain, facts = variable.domain, context.facts.given(variable.domain.guards)
    point, slope = Symbol(variable.name, "variable"), Symbol("slope", "variable")
    summand = None if variable.symmetric or is_semidefinite(variable) else _summand(nonlinear, variable, point, context)
    if summand is None:
        return None
    weight = content(summand)
    function = summand / weight
    calls = (atom for atom, _ in atoms(function) if isinstance(atom, Call))
    if function.symbols != {point} or function.free or not facts.positive(weight):
        return None
    if any(type(function_of(call)).formula is Function.formula for call in calls):
        return None
    # SymPy takes longer to load than most derivations do, so only this rule loads it.
    from dualderive.engine.eliminate.legendre import legendre_transform

    if (found := legendre_transform(function, point, declared_signs(variable), slope)) is None:
        return None
    cost = coefficient_of(linear, variable, context.facts)
    tilt = quotient(-cost, weight)
    outcome = Outcome(
        (variable,),
        "stationary point",
        domain,
        replace_symbols(summand, {point: variable.entry}) + cost * variable.entry,
    )
    clipped, beyond = tilt, ZERO
    for end, side, clip in ((found.lower, 1, MAXIMUM), (found.upper, -1, MINIMUM)):
        if end.slope is not None and end.place is None:
            relation = (">" if side > 0 else "<") + "=" * end.attained
            outcome.conditions.append(Constraint(domain, tilt, relation, end.slope))
        elif end.slope is not None and end.place is not None:
            clipped, beyond = clip(clipped, end.slope), beyond + end.place * (tilt - clip(tilt, end.slope))
    outcome.value = -weight * normal_form(replace_symbols(found.value, {slope: clipped}) + beyond, facts)
    outcome.minimiser = {variable: replace_symbols(found.maximiser, {slope: clipped})}
    derivative = replace_symbols(found.derivative, {point: variable.entry})
    outcome.blocks = [
        say(
            "The function of {} is smooth, and its second derivative keeps one sign on its domain. So the terms are "
            "{} where their derivative is zero, or else at an end of the domain:",
            variable,
            context.least,
        ),
        Display((Constraint(domain, weight * derivative, "==", -cost),)),
    ]
    if outcome.conditions:
        needed = tuple(map(arranged, outcome.conditions))
        outcome.blocks.append(
            say(
                "That needs {}. Otherwise the linear term takes over as {} runs off, and the terms reach {}.",
                needed,
                variable,
                context.lost,
            )
        )
    return outcome


def _summand(nonlinear: Expr, variable: Symbol, point: Symbol, context: Context) -> Expr | None:
    """What the terms are for one entry, if each term treats every entry alone."""
    parts = []
    for product in nonlinear.products():
        body = product.body
        entries = {atom for atom, _ in atoms(body) if isinstance(atom, Entry) and atom.symbol is variable}
        entry = next(iter(entries))
        found = placement(entry.expr, product.domain, variable, context.facts) if entry.free <= body.free else None
        if len(entries) > 1 or found is None:
            return None
        parts.append(found.per_entry(replace_symbols(body, {variable: point.entry}), context.facts))
    return total(parts)
