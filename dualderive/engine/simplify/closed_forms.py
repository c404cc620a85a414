"""Rules that optimise over a multiplier which stands in the objective alone."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from dualderive.analysis import curvature, normal_form
from dualderive.analysis.occurrences import has_call, is_affine, occurrences, unknown_call
from dualderive.engine.eliminate.linear import coefficient_of
from dualderive.engine.placement import placement
from dualderive.engine.simplify.state import Dual, Tier
from dualderive.engine.sites import declared_signs
from dualderive.expr import ONE, ZERO, Array, Call, Constraint, Domain, Entry, Expr, Family, Symbol, total
from dualderive.expr.linear import quotient
from dualderive.functions import CONCAVE
from dualderive.functions.absolute import ABS, POS
from dualderive.functions.base import entries_sum
from dualderive.functions.exponential import EXP, LOG
from dualderive.functions.extremes import MAXIMUM, MINIMUM
from dualderive.functions.norms import HALF, NORM2, NORM_INF
from dualderive.functions.power import SQUARE, is_reciprocal, power
from dualderive.functions.quadratic import QUAD_FORM, QUAD_OVER_LIN
from dualderive.model.notes import Display, defined, say
from dualderive.prove.constants import unrolled


def optimise_out(dual: Dual) -> bool:
    for variable, tier in dual.tiers.items():
        own = dual.gain.holding(variable)
        calls = own.where(has_call)
        # The last multiplier of the user's stays, or there would be a number and no dual to read.
        if tier == Tier.UNNAMED and len(dual.tiers) == 1:
            continue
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
        return (call.arguments[0].scalar, ONE) if is_reciprocal(call) else None

    inside = dual.facts.given(variable.domain.guards)
    if declared_signs(variable) != [1] or price.unknown or not inside.positive(price):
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
        own = exponent.holding(variable)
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


def _held_once(dual: Dual) -> Iterator[tuple[Symbol, Constraint, Expr]]:
    """Each free variable of the engine's own that is in one constraint and the gain: that constraint and its terms."""
    for variable, tier in dual.tiers.items():
        held = dual.holding(variable) if tier == Tier.AUXILIARY and not variable.attributes else []
        if len(held) == 1 and (own := dual.gain.holding(variable)):
            yield variable, held[0], own


def shrink_by_box(dual: Dual) -> bool:
    """A variable in a box that stands only in one square takes up as much of that square's argument as it can."""
    for variable, box, own in _held_once(dual):
        (found, rest), radius = occurrences(own, dual.facts), _half_width(box, variable, dual)
        if radius is None or rest or len(found) != 1 or found[0].call.head is not SQUARE or found[0].weight.unknown:
            continue
        square, inside = found[0], dual.facts.given(found[0].domain.guards)
        placed = placement(square.call.arguments[0].scalar, square.domain, variable, dual.facts)
        if (
            placed is None
            or placed.guards
            or placed.slope.number not in (1, -1)
            or not inside.nonnegative(-square.weight)
        ):
            continue
        left = POS(ABS(placed.rest) - Family(variable.domain, radius).at(placed.entry.place))
        dual.objective += dual.sign * (square.domain.sum(square.weight * SQUARE(left)) - own)
        value = MAXIMUM(-radius, MINIMUM(placed.solution(dual.facts), radius))
        dual.swap(box, [])
        dual.assign({variable: value})
        dual.objective = dual.tidied(dual.objective)
        told = say("{} stands only in one square, and makes it as small as its box allows:", variable)
        dual.note("closed form", told, Display((defined(variable, value),)))
        return True
    return False


def _half_width(constraint: Constraint, variable: Symbol, dual: Dual) -> Expr | None:
    """The data c >= 0, if the constraint is abs(variable) <= c for every entry."""
    found, rest = occurrences(constraint.excess, dual.facts)
    if constraint.relation not in ("<=", ">=") or len(found) != 1 or rest.unknown or found[0].domain != Domain():
        return None
    call, weight = found[0].call, found[0].weight
    if (
        call.head not in (ABS, NORM_INF)
        or weight.unknown
        or not dual.facts.given(constraint.domain.guards).positive(weight)
    ):
        return None
    axes, body = call.arguments[0].open()
    placed = placement(body, constraint.domain * axes, variable, dual.facts)
    if placed is None or placed.guards or placed.rest or placed.slope.number not in (1, -1):
        return None
    radius = placed.per_entry(quotient(-rest, weight), dual.facts)
    return radius if dual.facts.given(variable.domain.guards).nonnegative(radius) else None


def fill_ball(dual: Dual) -> bool:
    """A coordinate of a ball that stands elsewhere only in a linear term takes the room that the others leave."""
    for variable, ball, own in _held_once(dual):
        if not is_affine(own):
            continue
        inside = dual.facts.given(ball.domain.guards)
        found, rest = occurrences(ball.excess, inside)
        if ball.relation == "==" or len(found) != 1 or rest.unknown or not inside.nonnegative(-rest):
            continue
        if found[0].call.head is not NORM2 or found[0].weight != ONE or found[0].domain != Domain():
            continue
        squares = unrolled(entries_sum(found[0].call.arguments[0].map(SQUARE)))
        squares = dual.tidied(squares, ball.domain)
        mine = squares.holding(variable)
        call = mine.atom
        placed = (
            placement(call.arguments[0].scalar, ball.domain, variable, dual.facts) if isinstance(call, Call) else None
        )
        price = coefficient_of(own, variable, dual.facts)
        sign = dual.facts.given(variable.domain.guards).sign(price)
        if placed is None or placed.guards or placed.rest or placed.slope != ONE or not sign:
            continue
        value = sign * placed.per_entry(power(rest**2 - (squares - mine), HALF), dual.facts)
        dual.swap(ball, [Constraint(ball.domain, squares - mine, "<=", rest**2)])
        dual.assign({variable: value})
        told = say("{} stands only in a ball and in a linear term, so it takes all the room that is left:", variable)
        dual.note("closed form", told, Display((defined(variable, value),)))
        return True
    return False


def absorb_sign(dual: Dual) -> bool:
    """A signed variable that stands only inside one bounded norm cancels the entries that it can."""
    for variable, tier in dual.tiers.items():
        held, signs = dual.holding(variable), declared_signs(variable)
        if tier == Tier.NAMED or variable.symmetric or len(signs) != 1 or len(held) != 1:
            continue
        (bound,), inside = held, dual.facts.given(held[0].domain.guards)
        found, rest = occurrences(bound.excess.holding(variable), inside)
        if variable in dual.objective.symbols or bound.relation not in ("<=", ">=") or rest or len(found) != 1:
            continue
        (norm,), (axes, body) = found, found[0].call.arguments[0].open()
        if norm.call.head not in (ABS, NORM_INF) or not inside.given(norm.domain.guards).nonnegative(norm.weight):
            continue
        placed = placement(body, bound.domain * norm.domain * axes, variable, dual.facts)
        if placed is None or placed.guards or placed.slope.number not in (1, -1):
            continue
        value = signs[0] * POS(signs[0] * placed.solution(dual.facts))
        left = norm.call.with_arguments([Array.of(POS(signs[0] * placed.slope * placed.rest), axes)]).expr
        excess = bound.excess - norm.expr + norm.domain.sum(norm.weight * left)
        shown = dual.swap(bound, [Constraint(bound.domain, excess, "<=", ZERO)])
        dual.assign({variable: value}, keep_domain=False)
        told = say("{} stands only in one constraint, where it cancels all that its sign allows:", variable)
        dual.note("closed form", told, Display((defined(variable, value), *shown)))
        return True
    return False
