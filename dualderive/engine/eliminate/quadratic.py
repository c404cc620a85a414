"""Variables in a quadratic, convex or not: the infimum by the Hessian."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from dualderive.analysis.hessians import as_vector, joined, polynomial, stacked_derivative
from dualderive.engine.arrange import arranged
from dualderive.engine.eliminate.linear import coefficient_of
from dualderive.engine.eliminate.outcome import Context, Outcome, Stuck
from dualderive.engine.sites import declared_domain, declared_signs, is_semidefinite
from dualderive.expr import (
    ONE,
    ZERO,
    Array,
    Call,
    Constraint,
    Domain,
    Entry,
    Expr,
    Family,
    Symbol,
    Term,
    total,
)
from dualderive.expr.arrays import delta, inner, sizes
from dualderive.expr.linear import collect, derivative, ratio, symmetric_part
from dualderive.expr.ranges import extent
from dualderive.functions import Tilt
from dualderive.functions.absolute import POS
from dualderive.functions.base import each, holds, is_zero, negated
from dualderive.functions.of_parameters import INV
from dualderive.functions.power import SQUARE, divide
from dualderive.functions.quadratic import MATRIX_FRAC, QUAD_FORM, times
from dualderive.model.notes import Display, say
from dualderive.prove import DEFINITE, Facts, definiteness


@dataclass(frozen=True)
class Hessian:
    """Half the Hessian, block by block: for each member of the family a number, or a matrix over `vector`."""

    family: Domain
    diagonal: Expr | None = None
    matrix: Array | None = None
    vector: Array | None = None


def degree_in(term: Term, variables: Sequence[Symbol]) -> int:
    return sum(int(e) for atom, e in term.factors.items() if isinstance(atom, Entry) and atom.symbol in variables)


def hessian_of(expanded: Expr, variables: Sequence[Symbol], facts: Facts) -> Hessian | None:
    """None if the entries are coupled along more than one index."""
    pure = expanded.where(lambda term: degree_in(term, variables) == 2)
    return _of_one(pure, variables[0], facts) if len(variables) == 1 else _of_several(pure, variables, facts)


def _of_one(pure: Expr, variable: Symbol, facts: Facts) -> Hessian | None:
    own, other = variable.domain, variable.domain.fresh()
    inside = facts.given(own.guards + other.guards)
    second = inside.prune(derivative(derivative(pure, variable, own.entries), variable, other.entries) / 2)
    pairs = list(zip(own.indices, other.indices, strict=True))
    coupled = [(a, b) for a, b in pairs if inside.prune(second * delta(a.expr, b.expr) - second)]
    block = second.substitute({b: a.expr for a, b in pairs if (a, b) not in coupled})
    if not coupled:
        block = symmetric_part(block, *own.indices[-2:]) if variable.symmetric else block
        return Hessian(own, diagonal=facts.given(own.guards).prune(block))
    (row, column), *more = coupled
    axis = Domain((row,), tuple(guard for guard in own.guards if row in guard.free), 1)
    if more or variable.symmetric or extent(row, axis.guards) is None:
        return None
    family = Domain(tuple(i for i in own.indices if i != row), tuple(g for g in own.guards if g not in axis.guards))
    axes = axis * axis.renamed({row: column})
    matrix = Array.of(facts.given(family.guards + axes.guards).prune(block), axes)
    return Hessian(family, matrix=matrix, vector=Array.of(variable.entry, axis))


def _of_several(pure: Expr, variables: Sequence[Symbol], facts: Facts) -> Hessian | None:
    first = variables[0].domain
    for count in range(min(len(variable.domain.indices) for variable in variables), -1, -1):
        family = first.with_rank(len(first.indices) - count).outer
        parts = [_member(variable, family, facts) for variable in variables]
        if None in parts:
            continue
        vector, other = joined([part for part in parts if part is not None]), family.fresh()
        axes = vector.open()[0] * vector.open()[0]
        row, column = axes.entries
        slope = stacked_derivative(pure, variables, family.entries, row)
        inside = facts.given(family.guards + other.guards + axes.guards)
        second = inside.prune(stacked_derivative(slope, variables, other.entries, column) / 2)
        if all(
            not inside.prune(second * delta(a, b) - second) for a, b in zip(family.entries, other.entries, strict=True)
        ):
            block = second.substitute(dict(zip(other.indices, family.entries, strict=True)))
            return Hessian(family, matrix=Array.of(inside.prune(block), axes), vector=vector)
    return None


def _member(variable: Symbol, family: Domain, facts: Facts) -> Array | None:
    """The variable's scalar or vector at one member of the family, if that is its family too."""
    count = len(family.indices)
    names = dict(zip(variable.domain.indices, family.indices, strict=False))
    own = variable.domain.with_rank(len(variable.domain.indices) - count).outer.renamed(names)
    vector = as_vector(variable, facts, count)
    return vector.renamed(names) if vector is not None and set(own.guards) == set(family.guards) else None


def eliminate_quadratic(terms: Expr, variables: Sequence[Symbol], context: Context) -> Outcome:
    expanded = polynomial(terms)
    hessian = hessian_of(expanded, variables, context.facts)
    if hessian is None:
        raise Stuck("its quadratic terms couple its entries along more than one index")
    linear = expanded.where(lambda term: degree_in(term, variables) == 1)
    outcome = Outcome(tuple(variables), "quadratic", hessian.family, ZERO, collected=terms)
    if hessian.diagonal is not None:
        _entry_by_entry(outcome, hessian.diagonal, coefficient_of(linear, variables[0], context.facts), context)
    elif any(map(declared_domain, variables)):
        raise Stuck(
            "it is a quadratic over a cone", "state the variable's sign as a constraint, to give it a multiplier"
        )
    else:
        _by_matrix(outcome, hessian, linear, context)
    outcome.constant = expanded.where(lambda term: degree_in(term, variables) == 0)
    return outcome


def _entry_by_entry(outcome: Outcome, weight: Expr, cost: Expr, context: Context) -> None:
    (variable,) = outcome.variables
    domain, signs, sign = variable.domain, declared_signs(variable), context.sign
    if is_semidefinite(variable) or len(signs) > 1:
        raise Stuck(
            "it is a quadratic over a cone", "state the variable's cone as a constraint, to give it a multiplier"
        )
    inside = context.facts.given(domain.guards)
    outcome.terms = weight * SQUARE(variable.entry) + cost * variable.entry
    pull = signs[0] * POS(-signs[0] * cost) if signs else -cost
    outcome.value = -SQUARE(pull, scale=weight) / 4
    if not inside.nonnegative(weight):
        outcome.conditions = [Constraint(domain, weight, ">=", ZERO)]
        bends = arranged(outcome.conditions[0])
        outcome.blocks.append(
            say("Unless {}, the quadratic bends the wrong way and the terms reach {}.", bends, context.lost)
        )
    if not cost:
        outcome.value = ZERO
        outcome.blocks.append(say("With no linear term, the terms are {} where {} is zero.", context.least, variable))
        return
    outcome.minimiser, outcome.weight = {variable: divide(pull, 2 * weight)}, weight
    if not signs and inside.positive(weight):
        outcome.distance = weight * SQUARE(variable.entry - outcome.minimiser[variable])
    stationary = Constraint(domain, sign * (2 * weight * variable.entry + cost), "==", ZERO)
    where = (
        "where their derivative is zero, or at zero if that point has the wrong sign:"
        if signs
        else "where their derivative is zero:"
    )
    outcome.blocks += [
        say("The terms are quadratic in {}, and {} " + where, variable, context.least),
        Display((stationary,)),
    ]
    if not inside.positive(weight):
        told = "Where {} is zero the terms are linear, and have a bound only if {} is zero too."
        outcome.blocks.append(say(told, sign * weight, pull if signs else sign * cost))


def _by_matrix(outcome: Outcome, hessian: Hessian, linear: Expr, context: Context) -> None:
    matrix, vector, family, variables = hessian.matrix, hessian.vector, hessian.family, outcome.variables
    assert matrix is not None and vector is not None
    facts, sign = context.facts.given(family.guards), context.sign
    axis, entry = vector.open()
    if len(variables) == 1:
        assert isinstance(entry.atom, Entry)
        slope = Family(variables[0].domain, coefficient_of(linear, variables[0], context.facts)).at(entry.atom.place)
    else:
        slope = stacked_derivative(linear, variables, family.entries, axis.entries[0])
    cost = Array.of(facts.given(axis.guards).prune(slope), axis)
    outcome.terms = QUAD_FORM(vector, matrix) + inner(cost, vector)
    axes, body = matrix.open()
    outcome.blocks = [
        say("The terms are a quadratic in {}, whose matrix is", variables),
        Display((Family(axes, sign * body),)),
    ]
    weight, data = _scaled(matrix, facts)
    level = definiteness(data, facts) if data is not None else 0
    if not definiteness(matrix, facts):
        by_weight = level == DEFINITE and facts.nonempty(axis)
        outcome.conditions = [(holds(weight, ">=") if by_weight else each(matrix, ">>")).within(family)]
        outcome.blocks.append(
            say(
                "If it has an eigenvalue of the wrong sign, moving along that eigenvector takes the terms to {}.",
                context.lost,
            )
        )
    if is_zero(cost):
        outcome.blocks.append(say("With no linear term, they are otherwise {} at zero.", context.least))
        return
    gradient = times(matrix, vector).at(*axis.entries) * 2 + cost.at(*axis.entries)
    outcome.blocks += [
        say(
            ("Otherwise they" if outcome.conditions else "They") + " are {} where their gradient is zero:",
            context.least,
        ),
        Display((Constraint(family * axis, sign * facts.given(axis.guards).prune(gradient), "==", ZERO),)),
    ]
    if data is not None and level and (facts.nonnegative(weight) or (level == DEFINITE and facts.nonempty(axis))):
        form = Call(QUAD_FORM, (vector, data))
        found = QUAD_FORM.conjugate(
            Tilt(form, weight, {0: negated(cost)}, facts, lambda role, own: context.invent(role, family, own))
        )
        outcome.value = -found.value
        outcome.conditions += [condition.within(family) for condition in found.conditions]
        best = found.maximiser.get(0)
    else:
        outcome.value = -MATRIX_FRAC(cost, matrix) / 4
        outcome.namable = [
            ("quadratic part", Family(family * axes.with_rank(2), body)),
            ("linear part", Family(family * axis, cost.at(*axis.entries) / 2)),
        ]
        best = times(INV.of(matrix), cost).map(lambda own: -own / 2)
    if level != DEFINITE or not facts.positive(weight):
        outcome.blocks.append(
            say(
                "If the matrix is singular and the linear term is not in its range, there is no such point and the "
                "terms reach {}.",
                context.lost,
            )
        )
    if best is not None:
        if level == DEFINITE and facts.positive(weight):
            outcome.distance = QUAD_FORM(Array.of(entry - best.at(*axis.entries), axis), matrix)
        outcome.minimiser = _unstacked(best, vector, variables, family, context.facts)


def _scaled(matrix: Array, facts: Facts) -> tuple[Expr, Array | None]:
    """The matrix as a scalar times a matrix of data, if it is one."""
    axes, body = matrix.open()
    if not body.unknown:
        return ONE, matrix
    parts = collect(body)
    data = next(iter(parts.values()))
    factors = [
        None if core.free & set(axes.indices) else ratio(own, data, facts.nonzero) for core, own in parts.items()
    ]
    if any(factor is None or factor.free & set(axes.indices) for factor in factors):
        return ONE, None
    weight = total(core * factor for core, factor in zip(parts, factors, strict=True) if factor is not None)
    sign = 1 if definiteness(Array.of(data, axes), facts) else -1
    return sign * weight, Array.of(sign * data, axes)


def _unstacked(
    best: Array, vector: Array, variables: Sequence[Symbol], family: Domain, facts: Facts
) -> dict[Symbol, Expr]:
    if len(variables) == 1:
        (axis,) = (index for index in variables[0].domain.indices if index not in family.indices)
        return {variables[0]: best.at(axis.expr)}
    values, offset = {}, ZERO
    for variable in variables:
        part = _member(variable, family, facts)
        assert part is not None
        names = dict(zip(family.indices, variable.domain.indices, strict=False))
        position = offset.renamed(names) + (variable.domain.entries[-1] if part.rank else ONE)
        values[variable] = facts.given(variable.domain.guards).prune(best.renamed(names).at(position))
        offset += sizes(part)[0] if part.rank else ONE
    return values
