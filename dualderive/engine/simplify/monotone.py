"""Rules that move a variable to its bound, where that harms neither the objective nor any other constraint."""

from __future__ import annotations

from dualderive.analysis.occurrences import is_affine, occurrences
from dualderive.engine.placement import placement, tightest_bound
from dualderive.engine.simplify.state import Dual, Tier
from dualderive.engine.sites import declared_signs, is_semidefinite
from dualderive.expr import ZERO, Constraint, Expr, Symbol
from dualderive.expr.linear import derivative
from dualderive.functions import function_of
from dualderive.model.notes import Display, defined, say
from dualderive.prove import Facts


def never_rises(expr: Expr, variable: Symbol, direction: int, facts: Facts) -> bool:
    """Whether moving any entries of the variable in that direction is proved not to raise the expression."""
    if variable not in expr.symbols:
        return True
    found, linear = occurrences(expr.holding(variable), facts)
    place = variable.domain.fresh()
    inside = facts.given(place.guards)
    if not inside.nonnegative(-direction * inside.prune(derivative(linear, variable, place.entries))):
        return False
    for own in found:
        call, inside = own.call, facts.given(own.domain.guards)
        if call.scale is not None and variable in call.scale.symbols:
            return False
        for slot, argument in enumerate(call.arguments):
            if variable in argument.symbols:
                sign = inside.sign(own.weight) * function_of(call).monotonicity(call, slot, inside)
                axes, body = argument.open()
                if not sign or not never_rises(sign * body, variable, direction, inside.given(axes.guards)):
                    return False
    return True


def _unharmed(constraint: Constraint, variable: Symbol, direction: int, facts: Facts) -> bool:
    inequality = constraint.entrywise and constraint.relation != "=="
    return inequality and never_rises(constraint.excess, variable, direction, facts.given(constraint.domain.guards))


def move_to_bound(dual: Dual) -> bool:
    for variable in sorted(dual.tiers, key=dual.tiers.__getitem__) if not dual.in_numbers else ():
        held, tier = dual.holding(variable), dual.tiers[variable]
        if not held and variable not in dual.objective.symbols:
            if tier == Tier.AUXILIARY:
                dual.assign({variable: ZERO})
                return True
        elif is_semidefinite(variable):
            if _semidefinite_slack(dual, variable, held):
                return True
        elif all(c.entrywise and c.relation != "==" for c in held):
            for direction in (-1, 1):
                if never_rises(-dual.gain, variable, direction, dual.facts) and _moved(dual, variable, direction, held):
                    return True
    return False


def _moved(dual: Dual, variable: Symbol, direction: int, held: list[Constraint]) -> bool:
    blocking = [c for c in held if not _unharmed(c, variable, direction, dual.facts)]
    stops_at_zero, tier = -direction in declared_signs(variable), dual.tiers[variable]
    if not blocking and stops_at_zero:
        value = ZERO
    elif len(blocking) == 1 and tier != Tier.NAMED and not variable.symmetric:
        (bound,) = blocking
        several = len(bound.domain.indices) > len(variable.domain.indices)
        # Many bounds on one entry become a maximum only where that spares a variable of the engine's own.
        if several and (tier != Tier.AUXILIARY or is_affine(bound.excess)):
            return False
        if (found := tightest_bound(bound, variable, direction, dual.facts)) is None:
            return False
        value = dual.tidied(found, variable.domain)
        if stops_at_zero and not _has_sign(dual, variable, -direction * value):
            return False
        # A linear program's multipliers stay, and so does a strict bound, which is never met.
        if (tier == Tier.UNNAMED and is_affine(value)) or bound.relation in ("<", ">"):
            return False
        dual.swap(bound, [])
    else:
        return False
    trend = ("falls" if direction < 0 else "rises") if dual.sign > 0 else ("rises" if direction < 0 else "falls")
    why = (
        f"The objective only {trend} as {{}} grows"
        if variable in dual.objective.symbols
        else "The objective does not depend on {}"
    )
    move = "lowering" if direction < 0 else "raising"
    dual.assign({variable: value})
    dual.note(
        "monotonicity",
        say(why + f", and {move} it breaks no other constraint. So it is best at its bound:", variable),
        Display((defined(variable, value),)),
    )
    return True


def _has_sign(dual: Dual, variable: Symbol, value: Expr) -> bool:
    others = [c for c in dual.constraints if c.entrywise and variable not in c.symbols and is_affine(c.excess)]
    return dual.facts.assuming(others).given(variable.domain.guards).nonnegative(value)


def _semidefinite_slack(dual: Dual, variable: Symbol, held: list[Constraint]) -> bool:
    """A semidefinite multiplier that is only subtracted in one matrix inequality is best at 0."""
    if len(held) != 1 or held[0].relation not in (">>", "<<") or variable in dual.objective.symbols:
        return False
    found = placement(held[0].excess, held[0].domain, variable, dual.facts)
    if found is None or found.guards or not (found.slope.number or 0) > 0:
        return False
    dual.assign({variable: ZERO})
    dual.note("monotonicity", say("{} only makes its one constraint harder to meet, so it is best at zero.", variable))
    return True
