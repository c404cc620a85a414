"""A smooth convex function of one entry that is not in the table: the infimum by its stationary point."""

from __future__ import annotations

from dualderive.analysis import normal_form
from dualderive.analysis.curvature import curvature
from dualderive.analysis.isolate import placement
from dualderive.engine.algebra import Algebra
from dualderive.engine.eliminate.arguments import StationaryPoint
from dualderive.engine.eliminate.linear import coefficient_of
from dualderive.engine.eliminate.outcome import Context, Outcome
from dualderive.expr import ZERO, Constraint, Entry, Expr, Symbol, total
from dualderive.expr.linear import atoms, content, replace_symbols
from dualderive.functions import function_of
from dualderive.functions.calculus.sets import greatest, least
from dualderive.functions.calculus.standing import standing_conjugate
from dualderive.prove.claims import Proved, Sign


def eliminate_by_stationarity(nonlinear: Expr, linear: Expr, variable: Symbol, context: Context) -> Outcome | None:
    """inf w·φ(x) + c·x is at φ'(x) = -c/w or at an end of φ's domain, where w > 0 and φ is written in numbers."""
    domain, inside = variable.domain, context.algebra.given(variable.domain.guards)
    point, slope = Symbol(variable.name, "variable"), Symbol("slope", "variable")
    summand = None if variable.symmetric else _summand(nonlinear, variable, point, context)
    if summand is None or (weighted := in_numbers(summand, point, inside)) is None:
        return None
    # SymPy takes longer to load than most derivations do, so only this rule loads it.
    from dualderive.engine.eliminate.legendre import derivative_if_convex, legendre_transform

    (weight, function, positive), signs = weighted, variable.kind.signs
    cost = coefficient_of(linear, variable, context.facts)
    tilt = inside.quotient(-cost, positive)
    terms = replace_symbols(summand, {point: variable.entry}) + cost * variable.entry

    def stationary(derivative: Expr) -> StationaryPoint:
        left = weight * replace_symbols(derivative, {point: variable.entry})
        return StationaryPoint(Constraint(domain, left, "==", -cost))

    if (found := legendre_transform(function, point, signs, slope)) is None:
        # A sum of the table's convex functions has a dual in their conjugates, and a tilt of data would gain nothing.
        needed = tilt.unknown and curvature(nonlinear, context.facts) is None
        if not needed or (derivative := derivative_if_convex(function, point, signs)) is None:
            return None
        conjugate = standing_conjugate(function, context.namer.pick("point"), signs)
        return Outcome((variable,), stationary(derivative), domain, terms, -weight * conjugate(tilt))
    clipped, beyond, conditions = tilt, ZERO, []
    for end, side, clip in ((found.lower, 1, greatest), (found.upper, -1, least)):
        if end.slope is not None and end.place is None:
            conditions.append(Constraint(domain, tilt, (">" if side > 0 else "<") + "=" * end.attained, end.slope))
        elif end.slope is not None and end.place is not None:
            clipped, beyond = clip((clipped, end.slope)), beyond + end.place * (tilt - clip((tilt, end.slope)))
    return Outcome(
        (variable,),
        stationary(found.derivative),
        domain,
        terms,
        -weight * normal_form(replace_symbols(found.value, {slope: clipped}) + beyond, inside.facts),
        tuple(conditions),
        {variable: replace_symbols(found.maximiser, {slope: clipped})},
    )


def in_numbers(summand: Expr, point: Symbol, algebra: Algebra) -> tuple[Expr, Expr, Proved] | None:
    """w, φ and the proof that w > 0, if the summand is w·φ(point) for a smooth φ that is written in numbers."""
    weight = content(summand)
    if not (positive := algebra.proves("the smooth function's weight is positive", Sign(weight, ">"))):
        return None
    function = algebra.quotient(summand, positive)
    smooth = all(function_of(call).has("formula") for call in function.calls())
    return (weight, function, positive) if smooth and function.symbols == {point} and not function.free else None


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
