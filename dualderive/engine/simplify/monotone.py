"""Rules that move a variable to its bound, where that harms neither the objective nor any other constraint."""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations

from dualderive.analysis.occurrences import is_affine, occurrences
from dualderive.engine.names import CHOICES
from dualderive.engine.placement import placement, strict_sign
from dualderive.engine.simplify.state import Dual, Tier, defined
from dualderive.engine.sites import declared_signs, is_semidefinite
from dualderive.expr import ONE, ZERO, Array, Constraint, Domain, Entry, Expr, Family, Symbol
from dualderive.expr.linear import derivative, quotient, replace_symbols
from dualderive.functions import function_of
from dualderive.functions.absolute import ABS
from dualderive.functions.norms import NORM1, NORM_INF
from dualderive.model.notes import Display, say
from dualderive.prove import Facts

_MOST_VARIABLES_TO_PAIR = 12


def never_rises(expr: Expr, variable: Symbol, direction: int, facts: Facts) -> bool:
    """Whether moving any entries of the variable in that direction is proved not to raise the expression."""
    if variable not in expr.symbols:
        return True
    found, linear = occurrences(expr.where(lambda term: variable in term.symbols), facts)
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
        found = placement(bound.excess, bound.domain, variable, dual.facts)
        if not found or found.guards or strict_sign(found.slope, dual.facts.given(bound.domain.guards)) != direction:
            return False
        value = dual.tidied(found.solution(dual.facts), variable.domain)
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


def merge_pair(dual: Dual) -> bool:
    """Two nonnegative multipliers whose sum stands in one place are the two parts of their difference."""
    signed = [v for v, tier in dual.tiers.items() if tier != Tier.NAMED and v.attributes == {"nonnegative"}]
    if dual.in_numbers or len(signed) > _MOST_VARIABLES_TO_PAIR:
        return False
    return any(
        Array.of(ONE, first.domain) == Array.of(ONE, second.domain) and _merged(dual, first, second)
        for first, second in combinations(signed, 2)
    )


def _merged(dual: Dual, first: Symbol, second: Symbol) -> bool:
    held = dual.holding(first)
    if held != dual.holding(second) or (first in dual.objective.symbols) != (second in dual.objective.symbols):
        return False
    domain = first.domain
    both, net = (Symbol(name, "variable", domain) for name in ("sum", "difference"))
    names = dict(zip(domain.indices, second.domain.indices, strict=True))
    halves = {first: (both.entry + net.entry) / 2, second: ((both.entry - net.entry) / 2).renamed(names)}
    objective = replace_symbols(dual.objective, halves)
    changed = [(c, c.map(lambda side: replace_symbols(side, halves))) for c in held]
    budgets = [(old, new) for old, new in changed if both in new.excess.symbols]
    if len(budgets) + (both in objective.symbols) != 1 or not any(
        net in e.symbols for e in (objective, *(new.excess for _, new in changed))
    ):
        return False
    net_named = replace(net, name=next(filter(dual.namer.free, CHOICES["slope"].split()), first.name))
    sum_value: Expr | None = ABS(net_named.entry)
    if not budgets:
        # A linear program stays one.
        short = len(objective.where(lambda term: both in term.symbols).terms) == 1
        if is_affine(objective) or not short or not never_rises(-dual.sign * objective, both, -1, dual.facts):
            return False
    elif (found := _as_budget(budgets[0][1], both, net_named, dual.facts)) is None:
        return False
    else:
        dual.swap(budgets[0][0], [found[0]])
        sum_value = found[1]
    dual.namer.take([net_named.name, f"{net_named.name}_net"])
    if sum_value is None:
        dual.assign(
            {first: net_named.entry + second.entry.renamed({b: a for a, b in names.items()})},
            [net_named],
            keep_domain=False,
        )
        dual.forget(second)
    else:
        parts = {first: (sum_value + net_named.entry) / 2, second: ((sum_value - net_named.entry) / 2).renamed(names)}
        dual.assign(parts, [net_named], keep_domain=False)
    dual.tiers[net_named] = Tier.AUXILIARY
    difference = defined(net_named, first.entry - second.at(*domain.entries))
    dual.note(
        "merging a pair",
        say(
            "{} and {} matter only through their difference {} and their sum, which is at least {}.",
            first,
            second,
            difference,
            Family(domain, ABS(net_named.entry)),
        ),
    )
    return True


def _as_budget(
    constraint: Constraint, both: Symbol, net: Symbol, facts: Facts
) -> tuple[Constraint, Expr | None] | None:
    """The constraint on the sum as one on the difference, with the sum's value if it has one."""
    excess, inside = constraint.excess, facts.given(constraint.domain.guards)
    own = excess.where(lambda term: both in term.symbols)
    if (
        not constraint.entrywise
        or len(own.terms) != 1
        or not is_affine(own)
        or any(s.name == "difference" for s in excess.symbols)
    ):
        return None
    (product,) = own.products()
    (entry,) = (atom for atom in product.factors if atom.unknown)
    slope, axes = product.without(entry).body, product.domain
    sign = strict_sign(slope, inside.given(axes.guards))
    found = placement(entry.expr, constraint.domain * axes, both, facts)
    if not isinstance(entry, Entry) or found is None or not sign or not slope.free.isdisjoint(axes.indices):
        return None
    if (sign < 0 and constraint.relation != "==") or not inside.nonempty(axes):
        return None
    room, value = quotient(own - excess, slope), net.at(*entry.place)
    if axes.indices:
        return Constraint(constraint.domain, NORM1(Array.of(value, axes)), "<=", room), ABS(
            net.entry
        ) if constraint.relation != "==" else None
    whole = constraint.domain.rank == 1 == len(constraint.domain.indices) and not room.free
    bound = (
        Constraint(Domain(), NORM_INF(Array.of(value, constraint.domain)), "<=", room)
        if whole
        else Constraint(constraint.domain, ABS(value), "<=", room)
    )
    return bound, found.per_entry(room, facts)
