"""The argument for each infimum, up to its result. Rules minimise, so `sign` turns a maximisation's terms back."""

from __future__ import annotations

import functools
from collections.abc import Iterator

from dualderive.analysis.arrange import arranged, divided_through
from dualderive.analysis.entries import by_entry, rows_of
from dualderive.engine.eliminate.arguments import (
    Chord,
    Linear,
    NestedBounds,
    Parabola,
    Paraboloid,
    Projection,
    StationaryPoint,
    Tangent,
)
from dualderive.engine.eliminate.conjugates import Conjugacy
from dualderive.engine.eliminate.outcome import Argument, Outcome
from dualderive.engine.optimality.finite import in_full, never_holds
from dualderive.expr import ZERO, Constraint, Expr, Family, total
from dualderive.expr.complex import real_product
from dualderive.expr.linear import bracketed
from dualderive.functions.base import simplified_constraint
from dualderive.functions.quadratic import times
from dualderive.model.notes import Block, Display, Extremum, Formula, Infinity, Named, Sentence, equation, say
from dualderive.prove import DEFINITE, Facts, definiteness, satisfied

_ALONG_A_RAY = "{} can run off along a ray, on which the terms are linear"
_RULES = {
    Conjugacy: "conjugate",
    Parabola: "quadratic",
    Paraboloid: "quadratic",
    Tangent: "quadratic",
    StationaryPoint: "stationary point",
}


def infimum(sign: int) -> str:
    return "inf" if sign > 0 else "sup"


def _least(sign: int) -> str:
    return "least" if sign > 0 else "greatest"


def _bends(what: str, condition: Constraint, sign: int) -> Block:
    if never_holds(condition):
        return say(f"The {what} bends the wrong way, so the terms reach {{}}.", Infinity(-sign))
    return say(
        f"Unless {{}}, the {what} bends the wrong way and the terms reach {{}}.", arranged(condition), Infinity(-sign)
    )


def rule_of(outcome: Outcome) -> str:
    argument = outcome.argument
    over_a_cone = isinstance(argument, Linear) and argument.region.size is None and argument.region.box is None
    return "linear" if over_a_cone else _RULES.get(type(argument), "support function")


def collected(outcome: Outcome, sign: int) -> Expr:
    """Its terms, with each coefficient in brackets."""
    argument = outcome.argument
    if isinstance(argument, Linear):
        variable = argument.region.variable
        return variable.domain.sum(real_product(bracketed(sign * argument.cost), variable.entry))
    if isinstance(argument, Conjugacy):
        term, slots = argument.term, argument.slots.values()
        linear = total(own.axes.sum(real_product(bracketed(sign * own.cost), own.placed.entry.expr)) for own in slots)
        return term.domain.sum(bracketed(sign * term.weight) * term.call.expr + linear)
    return sign * outcome.given


@functools.singledispatch
def argued(argument: Argument, outcome: Outcome, sign: int, facts: Facts) -> Iterator[Block]:
    raise NotImplementedError(type(argument))


@argued.register(Linear)
def _linear(argument: Linear, outcome: Outcome, sign: int, facts: Facts) -> Iterator[Block]:
    region, least, lost = argument.region, _least(sign), Infinity(-sign)
    variable = region.variable
    if variable.symmetric:
        word = "Hermitian" if variable.kind.complex else "symmetric"
        yield say(f"As {{}} is {word}, only the {word} part of its coefficient counts.", variable)
    if region.size is not None:
        simplex = "a simplex, so the best it can do is to put all its weight on the best coefficient"
        budget = "a box with a budget, so the best it can do is to fill the entries with the best coefficients"
        ball = "a ball, over which a linear function ranges as far as the radius times its coefficient's dual norm"
        where = ball if region.norm is not None else simplex if region.upper is None else budget
        yield say(f"{{}} appears linearly and stays in {where}.", variable)
    elif variable.kind.semidefinite:
        for share in outcome.invented:
            yield say("The sign of its entries lets a nonnegative matrix {} take a share of the coefficient.", share)
        which = "the rest of its coefficient" if outcome.invented else "its coefficient"
        yield say(
            f"{{}} is semidefinite and appears linearly. If {which} has an eigenvalue of the wrong sign, growing "
            f"{{}} along that eigenvector takes the terms to {{}}. If not, they are {least} at zero.",
            *(variable, variable, lost),
        )
    elif box := region.box:
        yield say(
            "{} appears linearly, and each entry lies between {} and {}. Whichever sign its coefficient has, a term is "
            f"{least} at one of these two ends.",
            *(variable, *box),
        )
    else:
        needed = in_full(ZERO, (row for own in outcome.conditions for row in rows_of(own)), facts)
        subject: Formula = variable
        if half_line := region.half_line:
            subject = Constraint(variable.domain, variable.entry, ">=" if half_line[0] > 0 else "<=", half_line[1])
        if any(map(never_holds, needed)):
            rest = say(", and reaches {}.", lost)
        elif needed:
            rest = say(
                ", and reaches {} unless {}." + f" Then it is {least} at its bound." * bool(half_line), lost, needed
            )
        else:
            rest = say(f", and {least} at its bound." if half_line else ", with the coefficient zero.")
        yield Sentence(say("{} is linear in {}", Named("L"), subject).parts + rest.parts)


@argued.register(Chord)
def _chord(argument: Chord, outcome: Outcome, sign: int, facts: Facts) -> Iterator[Block]:
    (variable,) = outcome.variables
    if variable.kind.two_values:
        yield say("Each entry of {} takes two values, and on two values every function is affine.", variable)
    else:
        why = "The terms bend so that each entry of {} is best at an end of its range, so only their chord counts."
        yield say(why, variable)
    yield from argued(argument.linear, outcome, sign, facts)


@argued.register(NestedBounds)
def _nested(argument: NestedBounds, outcome: Outcome, sign: int, facts: Facts) -> Iterator[Block]:
    for step in argument.inner:
        best = Extremum(infimum(sign), (step.variable,), sign * step.terms, step.bounds)
        yield say("With the others fixed, each entry of {} is best at {} or at {}:", step.variable, *step.ends)
        yield Display((equation(best, sign * step.value),))
    for last in argument.outer:
        yield from argued(last.argument, last, sign, facts)


@argued.register(Projection)
def _projection(argument: Projection, outcome: Outcome, sign: int, facts: Facts) -> Iterator[Block]:
    (variable,) = outcome.variables
    target = Family(variable.domain, argument.target)
    yield say(f"The terms are {_least(sign)} where {{}} is as near to {{}} as its constraints allow.", variable, target)


@argued.register(Conjugacy)
def _conjugacy(argument: Conjugacy, outcome: Outcome, sign: int, facts: Facts) -> Iterator[Block]:
    variables, conjugate, least, lost = outcome.variables, argument.conjugate, _least(sign), Infinity(-sign)
    if argument.bending:
        yield _bends("function", argument.bending, sign)
        if never_holds(argument.bending):
            return
    if argument.clipped:
        yield say("{} has a sign, so only the part of its coefficient that pulls it away from zero counts.", variables)
    if argument.stationarity:
        told = f"The terms in {{}} are {least} where their derivative is zero: {{}}."
        yield say(told, variables, argument.stationarity)
    elif conjugate.value:
        what = f"a function plus a linear term, so their {least} value is a conjugate, up to sign."
        yield say("The terms in {} are " + what, variables)
    else:
        shifted = "After a shift, scaling" if any(slot.placed.rest for slot in argument.slots.values()) else "Scaling"
        why = " {} scales its terms in proportion, so they have a bound only if zero is their best value."
        yield say(shifted + why, variables)
    conditions = (simplified_constraint(c.within(outcome.family), facts) for c in conjugate.conditions)
    needed = tuple(arranged(divided_through(own, facts)) for own in conditions if not satisfied(own, facts))
    escape = conjugate.escape if argument.term.call.scale is None else _ALONG_A_RAY
    if needed and escape:
        yield say("That needs {}. Otherwise " + escape + ", and the terms reach {}.", needed, variables, lost)


@argued.register(Parabola)
def _parabola(argument: Parabola, outcome: Outcome, sign: int, facts: Facts) -> Iterator[Block]:
    (variable,), weight, least = outcome.variables, argument.weight, _least(sign)
    yield from (_bends("quadratic", condition, sign) for condition in outcome.conditions)
    if any(map(never_holds, outcome.conditions)):
        return
    the_terms = "Otherwise the terms" if outcome.conditions else "The terms"
    if not argument.cost:
        yield say(f"{the_terms} are {least} where {{}} is zero, since there is no linear term.", variable)
        return
    clipped = ", or at zero if that point has the wrong sign" * bool(variable.kind.signs)
    zero = Constraint(variable.domain, sign * (2 * weight * variable.entry + argument.cost), "==", ZERO)
    yield say(f"{the_terms} in {{}} are {least} where their derivative is zero{clipped}: {{}}.", variable, zero)
    if not facts.given(variable.domain.guards).positive(weight):
        pull, flat = (
            argument.pull if clipped else sign * argument.cost,
            "Where {} is zero the terms are linear, and have ",
        )
        if pull.number is None:
            yield say(flat + "a bound only if {} is zero too.", sign * weight, pull)
        elif pull:
            yield say(flat + "no bound.", sign * weight)


@argued.register(Paraboloid)
def _paraboloid(argument: Paraboloid, outcome: Outcome, sign: int, facts: Facts) -> Iterator[Block]:
    (axes, matrix), axis, least, lost = argument.matrix.open(), argument.vector.open()[0], _least(sign), Infinity(-sign)
    hessian, told = Family(axes, 2 * sign * matrix), "The terms in {} are a quadratic with the Hessian"
    if by_entry(matrix, axes):
        yield from (say(told, outcome.variables), Display((hessian,)))
    else:
        yield say(told + " {}.", outcome.variables, hessian)
    if any(map(never_holds, outcome.conditions)):
        yield say("It always has an eigenvalue of the wrong sign, and along that eigenvector they reach {}.", lost)
        return
    definite = argument.definite or definiteness(argument.matrix, facts.given(outcome.family.guards)) == DEFINITE
    if argument.bends:
        yield say(
            "If it has an eigenvalue of the wrong sign, moving along that eigenvector takes the terms to {}.", lost
        )
    they = "Otherwise they" if argument.bends else "They"
    they = (
        f"It is {'positive' if sign > 0 else 'negative'} definite, so they" if definite and not argument.bends else they
    )
    if argument.cost.is_zero:
        yield say(f"{they} are {least} at zero, since there is no linear term.")
        return
    domain = outcome.family * axis
    gradient = times(argument.matrix, argument.vector).at(*axis.entries) * 2 + argument.cost.at(*axis.entries)
    yield say(f"{they} are {least} where their gradient is zero:")
    yield Display(tuple(rows_of(Constraint(domain, sign * facts.given(domain.guards).prune(gradient), "==", ZERO))))
    if not definite:
        why = "If the Hessian is singular and the linear term is not in its range, there is no such point"
        yield say(why + " and the terms reach {}.", lost)


@argued.register(Tangent)
def _tangent(argument: Tangent, outcome: Outcome, sign: int, facts: Facts) -> Iterator[Block]:
    shape, side = ("convex", "above") if sign > 0 else ("concave", "below")
    yield say(
        f"Their terms are a {shape} quadratic, which lies {side} its tangent at the point that those unknowns give. "
        "The tangent is linear, and has a bound only if each slope is zero or, for a variable with a sign, makes zero "
        f"that variable's best value. The best of these bounds is the {_least(sign)} value of the terms."
    )


@argued.register(StationaryPoint)
def _stationary_point(argument: StationaryPoint, outcome: Outcome, sign: int, facts: Facts) -> Iterator[Block]:
    yield say(
        "The function of {} is smooth, and its second derivative keeps one sign on its domain. So the terms are "
        f"{_least(sign)} where their derivative is zero, or else at an end of the domain:",
        outcome.variables,
    )
    yield Display((argument.equation,))
    if needed := tuple(map(arranged, outcome.conditions)):
        why = "That needs {}. Otherwise the linear term takes over as {} runs off, and the terms reach {}."
        yield say(why, needed, outcome.variables, Infinity(-sign))
