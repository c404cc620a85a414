"""Rules that merge two nonnegative multipliers into their difference."""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations

from dualderive.analysis.occurrences import is_affine
from dualderive.engine.names import CHOICES
from dualderive.engine.placement import placement, strict_sign
from dualderive.engine.simplify.monotone import never_rises
from dualderive.engine.simplify.state import Dual, Tier
from dualderive.expr import ONE, Array, Constraint, Domain, Entry, Expr, Family, Symbol
from dualderive.expr.linear import quotient, replace_symbols
from dualderive.functions.absolute import ABS, POS
from dualderive.functions.norms import NORM1, NORM_INF
from dualderive.model.notes import Display, defined, say
from dualderive.prove import Facts

_MOST_VARIABLES_TO_PAIR = 12


def merge_pair(dual: Dual) -> bool:
    """Two nonnegative multipliers whose sum stands in one place are the two parts of their difference."""
    signed = [v for v, tier in dual.tiers.items() if tier != Tier.NAMED and v.attributes == {"nonnegative"}]
    if dual.in_numbers or len(signed) > _MOST_VARIABLES_TO_PAIR:
        return False
    return any(
        Array.of(ONE, first.domain) == Array.of(ONE, second.domain)
        and (_merged(dual, first, second) or _merged_boxes(dual, first, second))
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
        short = len(objective.holding(both).terms) == 1
        if is_affine(objective) or not short or not never_rises(-dual.sign * objective, both, -1, dual.facts):
            return False
    elif (found := _as_budget(budgets[0][1], both, net_named, dual.facts)) is None or net in budgets[0][1].symbols:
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
    own = excess.holding(both)
    if not constraint.entrywise or len(own.terms) != 1 or not is_affine(own):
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
    # Of no entries the largest magnitude is 0, which would ask for room >= 0.
    whole = whole and (facts.nonempty(constraint.domain) or (facts.nonnegative(room) and facts.defines(room)))
    bound = (
        Constraint(Domain(), NORM_INF(Array.of(value, constraint.domain)), "<=", room)
        if whole
        else Constraint(constraint.domain, ABS(value), "<=", room)
    )
    return bound, found.per_entry(room, facts)


def _merged_boxes(dual: Dual, first: Symbol, second: Symbol) -> bool:
    """0 <= a <= p and 0 <= b <= q, which stand elsewhere only in a - b, are -q <= a - b <= p."""
    caps = [dual.cap(variable) for variable in (first, second)]
    if caps[0] is None or caps[1] is None or {dual.tiers[first], dual.tiers[second]} != {Tier.AUXILIARY}:
        return False
    (upper, top), (lower, bottom), domain = caps[0], caps[1], first.domain
    net = Symbol(first.name, "variable", domain)
    shifted = {first: net.entry + second.at(*domain.entries)}
    others = [dual.objective, *(c.excess for c in dual.constraints if c is not upper and c is not lower)]
    if any(second in replace_symbols(expr, shifted).symbols for expr in others):
        return False
    net = replace(net, name=dual.namer.pick("slope"))
    shifted = {first: net.entry + second.at(*domain.entries)}
    box = dual.swap(lower, [Constraint(domain, net.entry, ">=", -Family(second.domain, bottom).at(domain.entries))])
    dual.swap(upper, [])
    parts = {first: POS(net.entry), second: POS(-net.at(*second.domain.entries))}
    values = {symbol: replace_symbols(value, parts) for symbol, value in dual.values.items()}
    dual.assign(shifted, [net], keep_domain=False)
    dual.forget(second)
    dual.values = values
    dual.constraints.append(dual.shown(Constraint(domain, net.entry, "<=", top, label=upper.label)))
    difference = defined(net, first.entry - second.at(*domain.entries))
    told = say("{} and {} matter only through their difference {}, whose range is", first, second, difference)
    dual.note("merging a pair", told, Display((*box, dual.constraints[-1])))
    return True
