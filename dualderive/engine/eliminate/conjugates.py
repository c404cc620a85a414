"""A variable in one function and a linear term: the infimum is minus a conjugate."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from dualderive.analysis.curvature import call_curvature
from dualderive.analysis.hessians import is_quadratic_call
from dualderive.analysis.isolate import Placement
from dualderive.analysis.occurrences import Occurrence
from dualderive.engine.algebra import Algebra
from dualderive.engine.conjugable import argument_placement, direct_variable, needs_clipping
from dualderive.engine.eliminate.linear import coefficient_of
from dualderive.engine.eliminate.outcome import Argument, Context, Outcome, Stuck
from dualderive.expr import ZERO, Array, Constraint, Domain, Expr, Family, Symbol, total
from dualderive.expr.arrays import inner
from dualderive.expr.complex import kind_for, real_product
from dualderive.expr.kinds import COMPLEX, HERMITIAN, REAL, SYMMETRIC
from dualderive.expr.linear import all_arguments, all_negative
from dualderive.functions import Conjugate, Tilt, function_of, simplified
from dualderive.functions.base import holds
from dualderive.functions.calculus.sets import part_on_side
from dualderive.functions.complex import over_complex
from dualderive.immutable import immutable
from dualderive.model.infimum import Infimum
from dualderive.prove import Facts
from dualderive.prove.claims import NonEmpty, Proved, Sign, Symmetric


@immutable
class Slot:
    """An argument that is slope · entry + data, where the entry has the linear coefficient `cost`."""

    axes: Domain
    placed: Placement
    cost: Expr
    nonzero: Proved  # of the slope

    def tilt(self, algebra: Algebra) -> Array:
        """⟨cost, entry⟩ is -⟨tilt, argument - data⟩."""
        return Array.of(algebra.quotient(-self.cost.conj(), self.nonzero).conj(), self.axes)

    def solved(self, value: Array, algebra: Algebra) -> dict[Symbol, Expr]:
        """The variable at which the argument has that value."""
        entry = algebra.quotient(value.at(*self.axes.entries) - self.placed.rest, self.nonzero)
        return {self.placed.entry.symbol: self.placed.per_entry(entry, algebra.facts)}


@immutable
class Conjugacy(Argument):
    term: Occurrence
    slots: Mapping[int, Slot]
    conjugate: Conjugate
    clipped: bool  # the variable's sign hides a part of its cost
    bending: Constraint | None  # the condition that gives the weight its sign
    stationarity: tuple[Constraint, ...]  # inside the function's domain, if it is smooth there
    # The minimiser in the invented unknowns, where only a null space leaves it open: x = z, given 2·Q·z = -c.
    points: Mapping[Symbol, Expr]

    def recorded(self, infimum: Infimum) -> Infimum:
        return replace(infimum, weight=self.term.weight, call=self.term.call)


def eliminate_by_conjugate(term: Occurrence, linear: Expr, variables: Sequence[Symbol], context: Context) -> Outcome:
    """inf w·f(a·x + r) + ⟨c, x⟩ = -⟨c/a, r⟩ - (w·f)*(-c/a), where a is not 0 and w·f is convex."""
    algebra, call, function = context.algebra, term.call, function_of(term.call)
    inside, slots = algebra.given(term.domain.guards), _slots(term, linear, algebra)
    restricted = len(variables) == 1 and variables[0].kind not in (REAL, COMPLEX)
    if len(slots) != len(variables) or (restricted and direct_variable(term, context.facts) is None):
        raise Stuck("unknown composition" if call_curvature(call, inside.facts) is None else "inside an argument")
    if not (shape := function.curvature(call, inside.facts)):
        raise Stuck("unknown curvature", call, inside.facts)
    weight = shape * term.weight
    bending = (
        None
        if inside.proves("the function is convex", Sign(weight, ">="))
        else _bending(term, weight, variables[0], inside)
    )
    tilts = {position: slot.tilt(algebra) for position, slot in slots.items()}
    shift = total(inner(tilts[position], Array.of(slot.placed.rest, slot.axes)) for position, slot in slots.items())
    side = (needs_clipping(term, next(iter(slots.values())).placed, context.facts) or 0) if restricted else 0
    slopes = (
        {position: tilt.map(lambda entry: part_on_side(entry, side)) for position, tilt in tilts.items()}
        if side
        else tilts
    )
    conjugate, extra = _conjugate(term, weight, slopes, context)
    minimiser, points, distance = dict[Symbol, Expr](), dict[Symbol, Expr](), None
    for position, slot in slots.items() if call.scale is None else ():
        if position in conjugate.maximiser:
            minimiser |= slot.solved(conjugate.maximiser[position], algebra)
        elif conjugate.point is not None:
            points |= slot.solved(conjugate.point, algebra)
    if is_quadratic_call(call) and minimiser and not side and inside.facts.positive(weight):
        axes, body = call.arguments[0].open()
        apart = Array.of(body - conjugate.maximiser[0].at(*axes.entries), axes)
        distance = term.weight * call.with_first(apart).expr
    stationarity = () if side else _stationarity(term, slots, inside.facts)
    return Outcome(
        tuple(variables),
        Conjugacy(term, slots, conjugate, bool(side), bending, stationarity, points),
        term.domain,
        term.weight * call.expr
        + total(slot.axes.sum(real_product(slot.cost, slot.placed.entry.expr)) for slot in slots.values()),
        shift + extra - conjugate.value,
        (*([bending] if bending else []), *(condition.within(term.domain) for condition in conjugate.conditions)),
        minimiser,
        weight,
        distance,
    )


def _slots(term: Occurrence, linear: Expr, algebra: Algebra) -> dict[int, Slot]:
    """None unless each argument with unknowns has a variable of its own, which can give it any value."""
    slots, facts = {}, algebra.facts
    moving = {position: argument for position, argument in enumerate(all_arguments(term.call)) if argument.unknown}
    for position, argument in moving.items():
        if (located := argument_placement(term, argument, algebra)) is None:
            return {}
        axes, placed = located
        variable, nonzero = placed.entry.symbol, algebra.proved[-1]
        if len(moving) > 1 and variable.kind not in (REAL, COMPLEX):
            inside = algebra.given(term.domain.guards)
            if variable.kind not in (SYMMETRIC, HERMITIAN) or not inside.proves(
                "the argument is symmetric", Symmetric(argument)
            ):
                return {}
        cost = Family(variable.domain, coefficient_of(linear, variable, facts)).at(placed.entry.place)
        slots[position] = Slot(axes, placed, facts.given(placed.domain.guards).prune(cost), nonzero)
    return slots if len({slot.placed.entry.symbol for slot in slots.values()}) == len(slots) else {}


def _bending(term: Occurrence, weight: Expr, variable: Symbol, algebra: Algebra) -> Constraint:
    """With the wrong sign the terms have no bound, so the right one is part of the answer."""
    call, function = term.call, function_of(term.call)
    if not weight.unknown and not algebra.facts.positive(-weight):
        raise Stuck("unsigned weight")
    whole_domain = variable.kind.is_subspace or bool(function.domain(call))
    runs_off = function.unbounded_if_reversed and whole_domain and call.scale is None
    if not runs_off or not algebra.proves("the reversed function has an entry", NonEmpty(call.arguments[0].open()[0])):
        raise Stuck("reversed weight", call)
    return holds(weight, ">=").within(term.domain)


def _conjugate(term: Occurrence, weight: Expr, slopes: Mapping[int, Array], context: Context) -> tuple[Conjugate, Expr]:
    """The conjugate, and the terms that come from arguments which are data but which the conjugate is taken in."""
    call, function = term.call, function_of(term.call)
    inside, scale_slot = context.facts.given(term.domain.guards), len(call.arguments)
    slopes, extra = dict(slopes), ZERO
    for slot in [*function.moving(call, inside), *([] if call.scale is None else [scale_slot])]:
        if slot not in slopes:
            data = all_arguments(call)[slot]
            symmetric = data.rank == 2 and function.slots[slot] == "symmetric"
            kind = kind_for(call.arguments if over_complex(call, slot) else (), symmetric)
            slopes[slot] = context.invent("weights", term.domain, data.open()[0], kind)
            extra += inner(slopes[slot], data)
    scale_slope = slopes.pop(scale_slot, None)
    tilt = Tilt(
        call.with_scale(None),
        weight,
        slopes,
        inside,
        lambda role, axes: context.invent(role, term.domain, axes, kind_for(call.arguments)),
    )
    if (conjugate := function.conjugate(tilt)) is None:
        raise Stuck("unknown conjugate", call, inside)
    if scale_slope is None:
        return conjugate, extra
    # A perspective is homogeneous: its conjugate is 0 where f*(v) + s <= 0.
    return Conjugate(ZERO, (*conjugate.conditions, holds(conjugate.value + scale_slope.scalar, "<="))), extra


def _stationarity(term: Occurrence, slots: Mapping[int, Slot], facts: Facts) -> tuple[Constraint, ...]:
    gradient = function_of(term.call).gradient(term.call) if term.call.scale is None else None
    if gradient is None or not set(slots) <= set(gradient):
        return ()
    lines = []
    for position, slot in slots.items():
        slope = term.weight * slot.placed.slope.conj() * gradient[position].at(*slot.axes.entries)
        sign, inside = -1 if all_negative(slope) else 1, facts.given(slot.axes.guards)
        left, right = simplified(sign * slope, inside), simplified(-sign * slot.cost, inside)
        lines.append(Constraint(term.domain * slot.axes, left, "==", right))
    return tuple(lines)
