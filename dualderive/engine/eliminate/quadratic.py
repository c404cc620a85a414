"""Variables in a quadratic, convex or not: the infimum by the Hessian."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from dualderive.analysis.hessians import polynomial, stacked_derivative
from dualderive.engine.algebra import Algebra
from dualderive.engine.eliminate.arguments import Parabola, Paraboloid
from dualderive.engine.eliminate.linear import coefficient_of
from dualderive.engine.eliminate.outcome import Context, Outcome, Stuck
from dualderive.engine.hessian import degree_in, hessian_of, member_of_family
from dualderive.expr import ONE, ZERO, Array, Call, Constraint, Domain, Entry, Expr, Family, Symbol, total
from dualderive.expr.arrays import inner, sizes
from dualderive.expr.complex import kind_for, real_product
from dualderive.expr.linear import bracketed, collect, common_factor
from dualderive.functions import Tilt
from dualderive.functions.base import each, holds, negated
from dualderive.functions.calculus.sets import part_on_side
from dualderive.functions.of_parameters import INV
from dualderive.functions.power import SQUARE, divide, power
from dualderive.functions.quadratic import MATRIX_FRAC, QUAD_FORM, times
from dualderive.prove import DEFINITE, Facts, definiteness
from dualderive.prove.claims import Definite, NonEmpty, Sign
from dualderive.prove.constants import entries
from dualderive.prove.matrices import cramer, determinant

_MOST_FOR_CRAMER = 3


def eliminate_quadratic(terms: Expr, variables: Sequence[Symbol], context: Context) -> Outcome:
    """inf x'Hx + c'x = -c'H⁺c/4, where H >> 0 and c is in its range."""
    expanded = polynomial(terms)
    if (hessian := hessian_of(expanded, variables, context.facts)) is None:
        raise Stuck("complex quadratic" if any(own.kind.complex for own in variables) else "coupled indices")
    linear = expanded.where(lambda term: degree_in(term, variables) == 1)
    if hessian.diagonal is not None:
        cost = coefficient_of(linear, variables[0], context.facts)
        outcome = _entry_by_entry(variables[0], hessian.diagonal, cost, context.algebra)
    elif not all(variable.kind.is_subspace for variable in variables):
        raise Stuck("quadratic over signs")
    else:
        assert hessian.matrix is not None and hessian.vector is not None
        outcome = _by_matrix(tuple(variables), hessian.family, hessian.matrix, hessian.vector, linear, context)
    return replace(outcome, constant=expanded.where(lambda term: degree_in(term, variables) == 0))


def _entry_by_entry(variable: Symbol, weight: Expr, cost: Expr, algebra: Algebra) -> Outcome:
    domain, signs, inside = variable.domain, variable.kind.signs, algebra.given(variable.domain.guards)
    if variable.kind.semidefinite or len(signs) > 1:
        raise Stuck("quadratic over a cone")
    pull = part_on_side(-cost, signs[0]) if signs else -cost
    convex = inside.proves("the parabola is convex", Sign(weight, ">="))
    terms = weight * SQUARE(variable.entry) + real_product(cost, variable.entry)
    conditions = () if convex else (Constraint(domain, weight, ">=", ZERO),)
    outcome = Outcome((variable,), Parabola(weight, cost, pull), domain, terms, ZERO, conditions)
    if not cost:
        return outcome
    best = divide(pull, 2 * weight)
    distance = weight * SQUARE(variable.entry - best) if not signs and inside.facts.positive(weight) else None
    value = -SQUARE(pull, scale=weight) / 4
    return replace(outcome, value=value, minimiser={variable: best}, weight=weight, distance=distance)


def _by_matrix(
    variables: tuple[Symbol, ...], family: Domain, matrix: Array, vector: Array, linear: Expr, context: Context
) -> Outcome:
    inside, (axis, entry) = context.algebra.given(family.guards), vector.open()
    if len(variables) == 1:
        assert isinstance(entry.atom, Entry)
        slope = Family(variables[0].domain, coefficient_of(linear, variables[0], context.facts)).at(entry.atom.place)
    else:
        slope = stacked_derivative(linear, variables, family.entries, axis.entries[0])
    cost = Array.of(inside.facts.given(axis.guards).prune(slope), axis)
    convex = inside.proves("the matrix is semidefinite", Definite(matrix))
    # w·P >> 0 says w >= 0 only of a definite P that has an entry.
    weight, data = _scaled(matrix, inside)
    definite = data is not None and inside.proves("the data's matrix is definite", Definite(data, DEFINITE))
    by_weight = definite and inside.proves("the quadratic has an entry", NonEmpty(axis))
    bending = (holds(weight, ">=") if by_weight else each(matrix, ">>")).within(family)
    conditions: tuple[Constraint, ...] = () if convex else (bending,)
    argument = Paraboloid(matrix, vector, cost, not convex, bool(definite) and inside.facts.positive(weight))
    if data is not None and (
        by_weight or (convex and definiteness(data, inside.facts) and inside.facts.nonnegative(weight))
    ):
        argument = replace(argument, scaled=(weight, data))
    outcome = Outcome(variables, argument, family, QUAD_FORM(vector, matrix) + inner(cost, vector), ZERO, conditions)
    if cost.is_zero:
        return outcome
    if argument.scaled:
        form = Call(QUAD_FORM, (vector, argument.scaled[1]))
        kind = kind_for([vector])
        tilt = Tilt(
            form, weight, {0: negated(cost)}, inside.facts, lambda role, own: context.invent(role, family, own, kind)
        )
        conjugate = QUAD_FORM.conjugate(tilt)
        conditions += tuple(condition.within(family) for condition in conjugate.conditions)
        outcome, best = replace(outcome, value=-conjugate.value, conditions=conditions), conjugate.maximiser.get(0)
    else:
        argument = replace(argument, by_pseudo_inverse=True)
        outcome = replace(outcome, value=-MATRIX_FRAC(cost, matrix) / 4, argument=argument)
        best = times(INV.of(matrix), cost).map(lambda part: -part / 2)
    if best is None:
        return outcome
    distance = QUAD_FORM(Array.of(entry - best.at(*axis.entries), axis), matrix) if argument.definite else None
    scalars = len(variables) <= _MOST_FOR_CRAMER and all(
        len(v.domain.indices) == len(family.indices) for v in variables
    )
    if scalars and not (matrix.complex or cost.complex) and (rows := entries(matrix)) and determinant(rows):
        solved = zip(variables, _by_cramer(rows, cost), strict=True)
        point = {v: own.renamed(dict(zip(family.indices, v.domain.indices, strict=True))) for v, own in solved}
        return replace(outcome, minimiser=point, distance=distance)
    return replace(outcome, minimiser=_unstacked(best, variables, family, context.facts), distance=distance)


def _by_cramer(rows: list[list[Expr]], cost: Array) -> Iterator[Expr]:
    """The x with 2·H·x = -c, as quotients of determinants."""
    bottom = 2 * determinant(rows)
    for top in cramer(rows, negated(cost)):
        if bottom.unknown and top:
            (above,), (below,) = (common_factor(own).terms.values() for own in (top, bottom))
            yield bracketed(top / above) * power(bottom / below, -1) * above / below
        else:
            yield divide(top, bottom)


def _scaled(matrix: Array, algebra: Algebra) -> tuple[Expr, Array | None]:
    """The matrix as a scalar times a matrix of data, if it is one."""
    axes, body = matrix.open()
    if not body.unknown:
        return ONE, matrix
    parts = collect(body)
    data, weights = next(iter(parts.values())), []
    for core, part in parts.items():
        factor = algebra.ratio("the matrices' shared factor is not 0", part, data)
        if factor is None or not (core * factor).real or not (core.free | factor.free).isdisjoint(axes.indices):
            return ONE, None
        weights.append(core * factor)
    sign = 1 if definiteness(Array.of(data, axes), algebra.facts) else -1
    return sign * total(weights), Array.of(sign * data, axes)


def _unstacked(best: Array, variables: Sequence[Symbol], family: Domain, facts: Facts) -> dict[Symbol, Expr]:
    if len(variables) == 1:
        (axis,) = (index for index in variables[0].domain.indices if index not in family.indices)
        return {variables[0]: best.at(axis.expr)}
    values, offset = {}, ZERO
    for variable in variables:
        part = member_of_family(variable, family, facts)
        assert part is not None
        names = dict(zip(family.indices, variable.domain.indices, strict=False))
        position = offset.renamed(names) + (variable.domain.entries[-1] if part.rank else ONE)
        values[variable] = facts.given(variable.domain.guards).prune(best.renamed(names).at(position))
        offset += sizes(part)[0] if part.rank else ONE
    return values
