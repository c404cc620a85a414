"""A rule that merges two nonnegative multipliers into their difference."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from dualderive.analysis.isolate import placement
from dualderive.analysis.occurrences import is_affine
from dualderive.engine.simplify.budgets import cap_of
from dualderive.engine.simplify.driver import rule
from dualderive.engine.simplify.edit import Edit
from dualderive.engine.simplify.monotone import NeverRises
from dualderive.engine.simplify.state import Dual
from dualderive.expr import ONE, ZERO, Array, Constraint, Domain, Entry, Expr, Family, Symbol
from dualderive.expr.kinds import NONNEGATIVE
from dualderive.expr.linear import replace_symbols
from dualderive.functions.calculus.sets import largest_magnitude, part_on_side, total_magnitude
from dualderive.model.names import CHOICES
from dualderive.prove.claims import NonEmpty, Sign

_MOST_VARIABLES_TO_PAIR = 12


def _pairs(dual: Dual) -> Iterator[tuple[Symbol, Symbol]]:
    signed = [variable for variable in dual.variables if variable.kind == NONNEGATIVE and not dual.is_named(variable)]
    return combinations(signed if len(signed) <= _MOST_VARIABLES_TO_PAIR else (), 2)


@rule("merging a pair", _pairs)
def merge_pair(edit: Edit, pair: tuple[Symbol, Symbol]) -> bool:
    """Some a, b >= 0 have a - b = d and a + b = s  ⇔  |d| <= s. With a <= p and b <= q in place of s: -q <= d <= p."""
    first, second = pair
    if Array.of(ONE, first.domain) != Array.of(ONE, second.domain):
        return False
    dual = edit.dual
    if dual.holding(first) == dual.holding(second):
        # The user's own stay apart, unless their constraints are the two halves of a norm's epigraph.
        halves = first.domain.indices and dual.holding(first)
        mergeable = (dual.is_auxiliary(first) and dual.is_auxiliary(second)) or halves
        alike = bool(dual.cost(first)) == bool(dual.cost(second))
        return bool(mergeable) and alike and _by_their_sum(edit, first, second)
    return dual.is_auxiliary(first) and dual.is_auxiliary(second) and _by_their_caps(edit, first, second)


def _halves(first: Symbol, second: Symbol, both: Expr, net: Expr) -> dict[Symbol, Expr]:
    names = dict(zip(first.domain.indices, second.domain.indices, strict=True))
    return {first: (both + net) / 2, second: ((both - net) / 2).renamed(names)}


def _difference(first: Symbol, second: Symbol) -> Expr:
    return first.entry - second.at(*first.domain.entries)


def _by_their_sum(edit: Edit, first: Symbol, second: Symbol) -> bool:
    """The sum must stand in one place, which then asks for the least that it can be."""
    dual = edit.dual
    name = next(filter(dual.namer.free, CHOICES["slope"].split()), first.name)
    both, net = Symbol("sum", "variable", first.domain), Symbol(name, "variable", first.domain)
    halves = _halves(first, second, both.entry, net.entry)
    cost = replace_symbols(
        (dual.problem.sign * dual.objective).where(lambda t: not t.symbols.isdisjoint(halves)), halves
    )
    changed = [(old, replace_symbols(old.excess, halves)) for old in dual.holding(first)]
    budgets = [(old, excess) for old, excess in changed if both in excess.symbols]
    uses_net = any(net in expr.symbols for expr in (cost, *(excess for _, excess in changed)))
    if len(budgets) + (both in cost.symbols) != 1 or not uses_net:
        return False
    value, arbitrary = total_magnitude(Array.of(net.entry)), False
    if budgets:
        ((budget, excess),) = budgets
        if net in excess.symbols or (restated := _as_budget(edit, budget, excess, both, net)) is None:
            return False
        edit.restate(budget, restated[0])
        _, value, arbitrary = restated
    # A linear program stays one.
    elif is_affine(dual.objective) or len(cost.holding(both).terms) != 1 or not dual.is_auxiliary(first):
        return False
    else:
        edit.algebra.require("a smaller sum is no worse", NeverRises(cost, both, -1))
    edit.namer.take([name, f"{name}_net"])
    edit.assign(_halves(first, second, value, net.entry), {net: _difference(first, second)}, keep_domain=False)
    if arbitrary:
        edit.choices, edit.old_in_new = edit.old_in_new, {}
    edit.make_auxiliary(net)
    return True


def _as_budget(
    edit: Edit, budget: Constraint, excess: Expr, both: Symbol, net: Symbol
) -> tuple[Constraint, Expr, bool] | None:
    """The constraint on the sum as one on the difference, with the sum's value, and whether that is one of many."""
    domain, inside, spent = budget.domain, edit.algebra.given(budget.domain.guards), excess.holding(both)
    if not budget.entrywise or not excess.real or len(spent.terms) != 1 or not is_affine(spent):
        return None
    (product,) = spent.products()
    (entry,) = (atom for atom in product.factors if isinstance(atom, Entry) and atom.unknown)
    slope, axes = product.without(entry).body, product.domain
    placed = placement(entry.expr, domain * axes, both, edit.facts)
    if placed is None or not slope.free.isdisjoint(axes.indices):
        return None
    sides = [Sign(slope, ">"), *[Sign(-slope, ">")] * budget.is_equation]
    signed = inside.given(axes.guards).require("the sum is bounded above", *sides)
    inside.require("the sum has a term", NonEmpty(axes))
    room = inside.quotient(spent - excess if signed.claim is sides[0] else excess - spent, signed)
    value = net.at(*entry.place)
    if axes.indices:
        least, spare = total_magnitude(Array.of(net.entry)), room - axes.sum(total_magnitude(Array.of(value)))
        share = placed.per_entry(spare / axes.sum(ONE), edit.facts) if budget.is_equation else ZERO
        return Constraint(domain, total_magnitude(Array.of(value, axes)), "<=", room), least + share, budget.is_equation
    # Of no entries the largest magnitude is 0, which would ask for room >= 0.
    whole = domain.rank == 1 == len(domain.indices) and not room.free
    if whole and edit.algebra.proves("one bound serves all the entries", NonEmpty(domain), Sign(room, ">=")):
        bound = Constraint(Domain(), largest_magnitude(Array.of(value, domain)), "<=", room)
    else:
        bound = Constraint(domain, total_magnitude(Array.of(value)), "<=", room)
    return bound, placed.per_entry(room, edit.facts), False


def _by_their_caps(edit: Edit, first: Symbol, second: Symbol) -> bool:
    if (top := cap_of(edit, first)) is None or (bottom := cap_of(edit, second)) is None:
        return False
    capped, domain = edit.algebra.proved[-1], first.domain
    shifted = {first: Symbol(first.name, "variable", domain).entry + second.at(*domain.entries)}
    others = [edit.objective, *(c.excess for c in edit.constraints if c is not top[0] and c is not bottom[0])]
    if any(second in replace_symbols(expr, shifted).symbols for expr in others):
        return False
    net = Symbol(edit.namer.pick("slope"), "variable", domain)
    edit.restate(bottom[0], Constraint(domain, net.entry, ">=", -Family(second.domain, bottom[1]).at(domain.entries)))
    edit.drop(top[0], because=capped)
    edit.assign({first: net.entry, second: ZERO}, {net: _difference(first, second)}, keep_domain=False)
    edit.add(replace(Constraint(domain, net.entry, "<=", top[1]), label=top[0].label))
    edit.old_in_new = {first: part_on_side(net.entry, 1), second: -part_on_side(net.at(*second.domain.entries), -1)}
    return True
