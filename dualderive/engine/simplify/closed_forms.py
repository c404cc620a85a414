"""Rules that optimise over a multiplier which stands in the objective alone."""

from __future__ import annotations

from collections.abc import Callable

from dualderive.analysis import curvature, normal_form
from dualderive.analysis.occurrences import has_call, unknown_call
from dualderive.engine.eliminate.linear import coefficient_of
from dualderive.engine.simplify.state import Dual, Tier
from dualderive.engine.sites import declared_signs
from dualderive.expr import ONE, Call, Entry, Expr, Symbol, total
from dualderive.functions import CONCAVE
from dualderive.functions.base import entries_sum, exponent_of
from dualderive.functions.exponential import EXP, LOG
from dualderive.functions.norms import HALF
from dualderive.functions.power import POWER, SQUARE, power
from dualderive.functions.quadratic import QUAD_FORM, QUAD_OVER_LIN
from dualderive.model.notes import Display, defined, say


def optimise_out(dual: Dual) -> bool:
    for variable, tier in dual.tiers.items():
        own = dual.gain.where(lambda term, variable=variable: variable in term.symbols)  # type: ignore[misc]
        calls = own.where(has_call)
        if tier == Tier.NAMED or not calls or variable.symmetric or dual.holding(variable):
            continue
        price = -coefficient_of(own - calls, variable, dual.facts)
        found = _against_reciprocal(dual, variable, calls, price) or _against_exponential(dual, variable, calls, price)
        if found is None:
            continue
        best, value = found
        gain = normal_form(variable.domain.sum(best), dual.facts)
        if curvature(gain, dual.facts) not in (0, CONCAVE):
            continue
        dual.objective += dual.sign * (gain - own)
        value = dual.tidied(value, variable.domain)
        dual.assign({variable: value}, keep_domain=False)
        dual.note(
            "closed form",
            say("{} stands only in the objective, whose derivative in it is zero at", variable),
            Display((defined(variable, value),)),
        )
        return True
    return False


def _cofactor(
    calls: Expr, variable: Symbol, dual: Dual, factor: Callable[[Call], tuple[Expr, Expr] | None]
) -> Expr | None:
    """The S in calls == -Σ S·h(variable), where `factor` gives each call's entry of the variable and the rest of it."""
    parts = []
    for product in calls.products():
        call = unknown_call(product)
        found = factor(call) if call else None
        if call is None or found is None or variable in found[1].symbols:
            return None
        if not isinstance(found[0].atom, Entry) or found[0].atom.symbol is not variable:
            return None
        parts.append(product.domain.sum(-product.without(call).body * found[0] * found[1]))
    return coefficient_of(total(parts), variable, dual.facts)


def _against_reciprocal(dual: Dual, variable: Symbol, calls: Expr, price: Expr) -> tuple[Expr, Expr] | None:
    """The greatest -c·μ - S/μ over μ >= 0 is -2·sqrt(cS)."""

    def over(call: Call) -> tuple[Expr, Expr] | None:
        if call.head is QUAD_FORM and call.scale is not None:
            return call.scale, call.with_scale(None).expr
        if call.head is QUAD_OVER_LIN and call.scale is None:
            return call.arguments[1].scalar, entries_sum(call.arguments[0].map(SQUARE))
        reciprocal = call.head is POWER and call.scale is None and exponent_of(call).number == -1
        return (call.arguments[0].scalar, ONE) if reciprocal else None

    inside = dual.facts.given(variable.domain.guards)
    if declared_signs(variable) != [1] or not inside.positive(price):
        return None
    top = _cofactor(calls, variable, dual, over)
    if top is None or not inside.nonnegative(top):
        return None
    root = normal_form(power(top, HALF), inside)
    return -2 * price**HALF * root, root / price**HALF


def _against_exponential(dual: Dual, variable: Symbol, calls: Expr, price: Expr) -> tuple[Expr, Expr] | None:
    """The greatest -m·ν - S·exp(-ν - 1) is m·(log m - log S), and likewise with ν's sign changed."""
    inside = dual.facts.given(variable.domain.guards)
    sign = 1 if inside.positive(price) else -1 if inside.positive(-price) else 0

    def shifted(call: Call) -> tuple[Expr, Expr] | None:
        if call.head is not EXP or call.scale is not None:
            return None
        exponent = call.arguments[0].scalar
        own = exponent.where(lambda term: variable in term.symbols)
        return -sign * own, EXP(exponent - own + 1)

    # With as many exponentials as entries of the variable the logarithm would only undo them.
    several = any(len(term.bound) > len(variable.domain.indices) for term in calls.terms) or len(calls.terms) > 1
    if (
        not sign
        or variable.attributes
        or not several
        or (variable.domain.indices and dual.tiers[variable] != Tier.AUXILIARY)
    ):
        return None
    weights = _cofactor(calls, variable, dual, shifted)
    if weights is None or not weights.unknown or not inside.positive(weights):
        return None
    mass, partition = sign * price, normal_form(LOG(weights), inside)
    return mass * (LOG(mass) - partition), sign * (partition - LOG(mass) - 1)
