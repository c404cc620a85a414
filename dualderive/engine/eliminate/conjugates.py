"""A variable in one function and a linear term: the infimum is minus a conjugate."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dualderive.analysis.curvature import call_curvature
from dualderive.analysis.hessians import is_quadratic_call
from dualderive.analysis.occurrences import Occurrence
from dualderive.engine.arrange import arranged
from dualderive.engine.eliminate.linear import bracketed, coefficient_of
from dualderive.engine.eliminate.outcome import Context, Outcome, Stuck
from dualderive.engine.placement import Placement
from dualderive.engine.sites import argument_placement, direct_variable, needs_clipping
from dualderive.expr import ZERO, Array, Call, Constraint, Domain, Entry, Expr, Family, Symbol, total
from dualderive.expr.arrays import inner
from dualderive.expr.linear import all_arguments, all_negative, quotient
from dualderive.functions import Conjugate, Tilt, function_of, simplified
from dualderive.functions.absolute import POS
from dualderive.functions.base import holds, simplified_constraint
from dualderive.functions.power import POWER
from dualderive.model.notes import Block, Display, say
from dualderive.prove import Facts, is_symmetric
from dualderive.prove.matrices import satisfied


@dataclass(frozen=True, slots=True)
class _Argument:
    """An argument that is slope · entry + data, where the entry has the linear coefficient `cost`."""

    axes: Domain
    placed: Placement
    cost: Expr

    @property
    def tilt(self) -> Array:
        """cost · entry is -tilt · (argument - data)."""
        return Array.of(quotient(-self.cost, self.placed.slope), self.axes)

    def solved(self, value: Array, facts: Facts) -> dict[Symbol, Expr]:
        """The variable at which the argument has that value."""
        entry = quotient(value.at(*self.axes.entries) - self.placed.rest, self.placed.slope)
        return {self.placed.entry.symbol: self.placed.per_entry(entry, facts)}


def eliminate_by_conjugate(own: Occurrence, linear: Expr, variables: Sequence[Symbol], context: Context) -> Outcome:
    facts, call, function = context.facts, own.call, function_of(own.call)
    inside = facts.given(own.domain.guards)
    arguments = _arguments(own, linear, facts)
    if len(arguments) != len(variables) or (len(variables) == 1 and not _stands_alone(own, arguments, facts)):
        if call_curvature(call, inside) is None:
            raise Stuck("the function that it stands in is not proved convex or concave")
        hint = "allow new variables; beside a nonconvex term, give the argument a variable and a constraint of its own"
        raise Stuck("it stands inside a function's argument", hint)
    shape = function.curvature(call, inside)
    if not shape:
        raise Stuck("the function is not proved convex or concave", function.missing(call, inside))
    terms = own.weight * call.expr + total(a.axes.sum(a.cost * a.placed.entry.expr) for a in arguments.values())
    outcome = Outcome(tuple(variables), "conjugate", own.domain, terms)
    shown = (a.axes.sum(bracketed(context.sign * a.cost) * a.placed.entry.expr) for a in arguments.values())
    outcome.collected = context.sign * own.domain.sum(bracketed(context.sign * own.weight) * call.expr + total(shown))
    weight = outcome.weight = shape * own.weight
    if not inside.nonnegative(weight):
        _require_sign(outcome, call, weight, context)
    slopes = {slot: argument.tilt for slot, argument in arguments.items()}
    shift = total(
        inner(argument.tilt, Array.of(argument.placed.rest, argument.axes)) for argument in arguments.values()
    )
    if len(arguments) == 1 and variables[0].attributes:
        ((slot, only),) = arguments.items()
        if side := needs_clipping(own, only.placed, facts):
            slopes[slot] = slopes[slot].map(lambda entry: side * POS(side * entry))
            outcome.blocks.append(
                say(
                    "{} has a sign, so only the part of its coefficient that pulls it away from zero counts.",
                    variables[0],
                )
            )
    conjugate, extra = _conjugate(own, weight, slopes, context)
    outcome.value = shift + extra - conjugate.value
    outcome.conditions += [condition.within(own.domain) for condition in conjugate.conditions]
    for slot, argument in arguments.items() if call.scale is None else ():
        if slot in conjugate.maximiser:
            outcome.minimiser |= argument.solved(conjugate.maximiser[slot], facts)
        elif conjugate.point is not None:
            outcome.points |= argument.solved(conjugate.point, facts)
    clipped = any(slopes[slot] != argument.tilt for slot, argument in arguments.items())
    if is_quadratic_call(call) and outcome.minimiser and not clipped and inside.positive(weight):
        axes, body = call.arguments[0].open()
        apart = Array.of(body - conjugate.maximiser[0].at(*axes.entries), axes)
        outcome.distance = own.weight * call.with_arguments((apart, *call.arguments[1:])).expr
    outcome.reading = function.reading
    outcome.blocks += _explanation(outcome, own, {} if clipped else arguments, conjugate, context)
    return outcome


def _arguments(own: Occurrence, linear: Expr, facts: Facts) -> dict[int, _Argument]:
    found = {}
    for slot, argument in enumerate(all_arguments(own.call)):
        if argument.unknown:
            if (placed := argument_placement(own, argument, facts)) is None:
                return {}
            entry = placed[1].entry
            cost = Family(entry.symbol.domain, coefficient_of(linear, entry.symbol, facts)).at(entry.place)
            found[slot] = _Argument(*placed, facts.given(placed[1].domain.guards).prune(cost))
    distinct = {argument.placed.entry.symbol for argument in found.values()}
    inside = facts.given(own.domain.guards)
    plain = len(found) == 1 or all(
        not (attributes := argument.placed.entry.symbol.attributes)
        or (attributes == {"symmetric"} and is_symmetric(all_arguments(own.call)[slot], inside))
        for slot, argument in found.items()
    )
    return found if plain and len(distinct) == len(found) else {}


def _stands_alone(own: Occurrence, arguments: Mapping[int, _Argument], facts: Facts) -> bool:
    (only,) = arguments.values()
    return not only.placed.entry.symbol.attributes or direct_variable(own, facts) is not None


def _require_sign(outcome: Outcome, call: Call, weight: Expr, context: Context) -> None:
    """With the wrong sign the terms have no bound, so the right one is part of the answer."""
    function, (variable, *_) = function_of(call), outcome.variables
    whole_domain = not variable.attributes - {"symmetric"} or bool(function.domain(call))
    plainly_wrong = context.facts.given(outcome.family.guards).positive(-weight)
    if not weight.unknown and not plainly_wrong:
        raise Stuck("the sign of its function's weight is not known", "declare the sign of its weight")
    filled = context.facts.given(outcome.family.guards).nonempty(call.arguments[0].open()[0])
    if not (function.unbounded_if_reversed and whole_domain and filled) or call.scale is not None:
        hint = (
            "1/x and fractional powers imply x >= 0: for a negative x, write them in -x" if call.head is POWER else ""
        )
        raise Stuck(
            "its function's weight may have the sign that bends it the wrong way, and still leave a bound", hint
        )
    outcome.conditions.append(holds(weight, ">=").within(outcome.family))
    outcome.blocks.append(
        say(
            "Unless {}, the function bends the wrong way and the terms reach {}.",
            arranged(outcome.conditions[-1]),
            context.lost,
        )
    )


def _conjugate(own: Occurrence, weight: Expr, slopes: dict[int, Array], context: Context) -> tuple[Conjugate, Expr]:
    """The conjugate, and the terms that come from arguments which are data but which the conjugate is taken in."""
    call, function = own.call, function_of(own.call)
    inside, scale_slot = context.facts.given(own.domain.guards), len(call.arguments)
    slopes, extra = dict(slopes), ZERO
    for slot in [*function.moving(call, inside), *([] if call.scale is None else [scale_slot])]:
        if slot not in slopes:
            data = all_arguments(call)[slot]
            symmetric = data.rank == 2 and function.slots[slot] == "symmetric"
            slopes[slot] = context.invent("weights", own.domain, data.open()[0], ["symmetric"] * symmetric)
            extra += inner(slopes[slot], data)
    scale_slope = slopes.pop(scale_slot, None)
    tilt = Tilt(
        call.with_scale(None), weight, slopes, inside, lambda role, axes: context.invent(role, own.domain, axes)
    )
    found = function.conjugate(tilt)
    if found is None:
        raise Stuck("its function's conjugate is not known from the declarations", function.missing(call, inside))
    if scale_slope is None:
        return found, extra
    # A perspective is homogeneous: its conjugate is 0 where f*(v) + s <= 0.
    conditions = (*found.conditions, holds(found.value + scale_slope.scalar, "<="))
    return Conjugate(ZERO, conditions, escape="{} can run off along a ray, on which the terms are linear"), extra


def _explanation(
    outcome: Outcome, own: Occurrence, arguments: Mapping[int, _Argument], conjugate: Conjugate, context: Context
) -> list[Block]:
    inside, variables = context.facts.given(own.domain.guards), outcome.variables
    gradient = function_of(own.call).gradient(own.call) if own.call.scale is None else None
    blocks: list[Block] = []
    if gradient is not None and arguments and set(arguments) <= set(gradient):
        lines = []
        for slot, argument in arguments.items():
            domain = own.domain * argument.axes
            slope = own.weight * argument.placed.slope * gradient[slot].at(*argument.axes.entries)
            sign = -1 if all_negative(slope) else 1
            sides = (
                simplified(side, inside.given(argument.axes.guards)) for side in (sign * slope, -sign * argument.cost)
            )
            lines.append(Constraint(domain, next(sides), "==", next(sides)))
        outcome.smooth = lines
        outcome.solved = all(isinstance(line.left.atom, Entry) for line in lines)
        told = say("The terms in {} are {} where their derivative is zero:", variables, context.least)
        blocks += [told, Display(tuple(lines))]
    elif conjugate.value:
        told_conjugate = (
            "The terms in {} are a function plus a linear term, so their {} value is a conjugate, up to sign."
        )
        blocks.append(say(told_conjugate, variables, context.least))
    else:
        shifted = "After a shift, scaling" if any(own.placed.rest for own in arguments.values()) else "Scaling"
        why = " {} scales its terms in proportion, so they have a bound only if zero is their best value."
        blocks.append(say(shifted + why, variables))
    conditions = (simplified_constraint(c.within(own.domain), context.facts) for c in conjugate.conditions)
    needed = tuple(arranged(condition) for condition in conditions if not satisfied(condition, context.facts))
    if needed and conjugate.escape:
        told_escape = "That needs {}. Otherwise " + conjugate.escape + ", and the terms reach {}."
        blocks.append(say(told_escape, needed, variables, context.lost))
    return blocks
