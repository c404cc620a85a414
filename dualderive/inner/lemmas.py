"""Worst cases over one ball that are no concave maximum, and are still exact: the S-lemma and its relatives."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

from dualderive.analysis.hessians import (
    as_vector,
    is_at_most_quadratic,
    is_quadratic_call,
    joined,
    polynomial,
    stacked_derivative,
)
from dualderive.analysis.occurrences import is_affine, occurrences
from dualderive.engine.algebra import Algebra
from dualderive.engine.eliminate.regions import region_of
from dualderive.expr import ONE, ZERO, Array, Call, Constraint, Domain, Expr, Symbol, total, unknowns
from dualderive.expr.arrays import Block, block_matrix, delta, from_one, sizes
from dualderive.expr.complex import holds_conjugate, imaginary_part
from dualderive.expr.kinds import COMPLEX, NONNEGATIVE, REAL, SYMMETRIC
from dualderive.expr.linear import atoms, derivative, partial, replace_symbols, symmetric_part, transposed
from dualderive.expr.outer import is_outer
from dualderive.expr.ranges import extent
from dualderive.functions import function_of
from dualderive.functions.calculus import sets
from dualderive.functions.of_parameters import INV
from dualderive.functions.power import SQUARE
from dualderive.inner.exchange import Setting
from dualderive.inner.rank_one import as_product
from dualderive.model import Problem
from dualderive.model.infimum import Region
from dualderive.prove import DEFINITE, Facts, definiteness


def region(problem: Problem, facts: Facts) -> Region | None:
    """The one known set that a problem's one variable ranges over."""
    found = None if problem.variables[1:] else region_of(problem.variables[0], problem.constraints, Algebra(facts))
    return None if found is None or found.family.indices or found.variable.kind.discrete else found


def farthest_point(problem: Problem, family: Domain, setting: Setting) -> Problem | None:
    """max ‖r + s·u‖ over ‖u‖ <= ρ is ‖r‖ + ρ·|s|, and max ‖r + D·g‖ over ‖D‖ <= ρ is ‖r‖ + ρ·‖g‖. Several add up."""
    facts = setting.facts(family)
    if (found := _one_norm(problem.objective, facts)) is None or any(unknowns(c)[1:] for c in problem.constraints):
        return None
    (weight, norm, squared), centres, radius = found, {}, ZERO
    for variable in problem.variables:
        ball = region_of(variable, [own for own in problem.constraints if variable in own.symbols], Algebra(facts))
        if ball is None or ball.norm is None or ball.size is None or (stretch := _stretch(norm, ball, facts)) is None:
            return None
        centres[variable], radius = ball.centre, radius + ball.family.sum(ball.size * stretch)
    length = replace_symbols(norm.expr, centres) + radius
    return Problem("minimize", weight * (SQUARE(length) if squared else length))


def _one_norm(objective: Expr, facts: Facts) -> tuple[Expr, Call, bool] | None:
    """As a nonnegative weight times a norm of something affine, or times its square."""
    terms, rest = occurrences(objective, facts)
    if rest or len(terms) != 1 or terms[0].call.scale is not None:
        return None
    (term,) = terms
    if (
        term.weight.unknown
        or not term.weight.free.isdisjoint(term.domain.indices)
        or not facts.nonnegative(term.weight)
    ):
        return None
    ball = sets.as_ball(term.call, term.domain, ONE, facts)
    if ball is None or not is_affine(ball[0].arguments[0].open()[1]):
        return None
    return term.weight, ball[0], is_quadratic_call(term.call)


def _in_one_field(arguments: Sequence[Array], variables: Sequence[Symbol]) -> list[Array] | None:
    """The arguments of a norm or a form, or all their conjugates, if the first is linear over the variables' field.

    The lemmas hold among real numbers and among complex ones, but not where real variables move complex values.
    """
    if not any(variable.kind.complex for variable in variables):
        return None if any(imaginary_part(own.open()[1]) for own in arguments) else list(arguments)
    both = (list(arguments), [own.map(Expr.conj) for own in arguments])
    return next((own for own in both if not holds_conjugate(own[0].open()[1], variables)), None)


def _stretch(norm: Call, ball: Region, facts: Facts) -> Expr | None:
    """The radius, in the norm, of what each unit ball of the variable adds to its argument, if that is a ball."""
    assert ball.norm is not None
    if (variable := ball.variable).symmetric or (arguments := _in_one_field(norm.arguments, [variable])) is None:
        return None
    axes, body = arguments[0].open()
    inside = facts.given(axes.guards + variable.domain.guards)
    slopes = inside.prune(partial(body, variable, variable.domain.entries))
    if variable.kind.complex and not axes.indices and not arguments[1:]:  # any ball becomes a disc
        weights = Array.of(slopes.conj(), ball.axes)
        return sets.dual_norm(ball.norm, weights, facts) if ball.axes.indices else sets.length(weights)
    alike = (norm.head, tuple(arguments[1:])) == (ball.norm.head, ball.norm.arguments[1:])
    if not (alike or (function_of(norm).euclidean and sets.is_round(ball.norm))):
        return None
    for along in itertools.permutations(ball.axes.indices, len(axes.indices)):
        names = dict(zip(along, axes.indices, strict=True))
        ranges, others = ball.axes.along(along).guards, ball.axes.without(along)
        factor = inside.prune(slopes.substitute({own: axis.expr for own, axis in names.items()}))
        diagonal = math.prod((delta(own.expr, axis.expr) for own, axis in names.items()), start=factor)
        fits = {guard.renamed(names) for guard in ranges} == set(axes.guards) and factor.free.isdisjoint(axes.indices)
        by_rank_one = len(along) == 1 and len(others.indices) == 1 and sets.is_round(ball.norm)
        if fits and not inside.prune(diagonal - slopes) and (by_rank_one or (alike and not others.indices)):
            return sets.length(Array.of(factor, others))
    return None


def s_lemma(problem: Problem, family: Domain, setting: Setting) -> Problem | None:
    """f(u) <= t wherever q(u) <= 0  ⇔  t - f + λ·q is nonnegative everywhere for some λ >= 0, for quadratic f and q.

    Squares that hold outer unknowns enter by a Schur complement, and so does a norm, as ‖v‖ <= t is v'v/t <= t.
    """
    facts, variables = setting.facts(family), problem.variables
    field = COMPLEX if variables[0].kind.complex else REAL
    vectors = [as_vector(variable, facts) if variable.kind == field else None for variable in variables]
    # It holds on a sphere too, with a multiplier of either sign.
    filled = tuple(replace(own, relation="<=") if own.is_equation else own for own in problem.constraints)
    on_sphere = (
        filled != problem.constraints and (ball := region(replace(problem, constraints=filled), facts)) and ball.norm
    )
    limits = [_as_quadratic(constraint, facts) for constraint in (filled if on_sphere else problem.constraints)]
    if None in vectors or None in limits or limits[1:]:
        return _by_arrow(problem, family, setting)
    namer = setting.namer.copy()
    bound = namer.variable("bound", Domain())
    if (split := _residuals(problem, bound.entry, facts)) is None:
        return None
    residuals, rest = split
    setting.namer.take([bound.name])
    prices = [setting.namer.variable("inequality", Domain(), REAL if on_sphere else NONNEGATIVE) for _ in limits]
    margin = total([bound.entry, -rest, *(p.entry * (q or ZERO) for p, q in zip(prices, limits, strict=True))])

    def slope(expr: Expr, position: Expr) -> Expr:
        return stacked_derivative(expr, variables, (), position)

    def at_zero(expr: Expr) -> Expr:
        return replace_symbols(expr, dict.fromkeys(variables, ZERO))

    if any(holds_conjugate(derivative(margin, own, own.domain.fresh().entries), variables) for own in variables):
        return None
    twice = 1 + field.complex  # the `slope` of a·u is 2·conj(a) among complex numbers
    blocks: dict[tuple[int, int], Block] = {
        (0, 0): lambda row, column: at_zero(margin),
        (0, 1): lambda row, column: at_zero(slope(margin, column)).conj() / 2,
        (1, 1): lambda row, column: slope(slope(margin, row), column).conj() / (2 * twice),
    }
    for k, (vector, inverse) in enumerate(residuals, 2):
        blocks[0, k] = lambda row, column, v=vector: at_zero(_entry(v, column)).conj()  # type: ignore[misc]
        blocks[1, k] = lambda row, column, v=vector: slope(_entry(v, column), row) / twice  # type: ignore[misc]
        blocks[k, k] = inverse
    lengths = [ONE, *sizes(joined([own for own in vectors if own])), *(_length(own) for own, _ in residuals)]
    return Problem("minimize", bound.entry, (bound, *prices), (_semidefinite(lengths, blocks, facts),))


def _as_quadratic(constraint: Constraint, facts: Facts) -> Expr | None:
    """The q of q(u) <= 0."""
    if not constraint.is_inequality or constraint.domain != Domain():
        return None
    moving = constraint.excess.where(lambda term: term.unknown)
    if is_at_most_quadratic(moving):
        return polynomial(constraint.excess)
    found, radius = _one_norm(moving, facts), moving - constraint.excess
    squares = None if found is None else sets.squared_norm(found[1])
    if found is None or squares is None or not facts.nonnegative(radius):
        return None
    return found[0] ** 2 * polynomial(squares) - radius**2


def _residuals(problem: Problem, bound: Expr, facts: Facts) -> tuple[list[tuple[Array, Block]], Expr] | None:
    """As Σ v'·inv(W)·v plus a polynomial of degree 2: each v with its W, and the polynomial."""
    objective, variables = problem.objective, problem.variables
    if (found := _one_norm(objective, facts)) is not None and not found[2]:
        arguments = _in_one_field(found[1].arguments, variables)
        vector = from_one(arguments[0].map(lambda entry: found[0] * entry)) if arguments else None
        if vector is None or vector.rank > 1 or not function_of(found[1]).euclidean:
            return None
        return [(vector, lambda row, column: bound * delta(row, column))], ZERO
    if not is_at_most_quadratic(objective):
        return None
    residuals: list[tuple[Array, Block]] = []
    for term in occurrences(objective, facts)[0]:
        if not is_outer(term.call.arguments[0]) or not facts.given(term.domain.guards).positive(term.weight):
            continue
        if (arguments := _in_one_field(term.call.arguments, variables)) is None:
            return None
        first, *matrix = arguments
        if matrix and term.domain == Domain() and definiteness(matrix[0], facts) == DEFINITE:
            residuals.append((first, _over(INV.of(matrix[0]).at, term.weight)))
        elif not matrix and len(term.domain.indices) < 2 and (vector := from_one(Array.of(first.scalar, term.domain))):
            weights = from_one(Array.of(term.weight, term.domain)) or vector
            residuals.append((vector, lambda r, c, w=weights: delta(r, c) / _entry(w, r)))  # type: ignore[misc]
        else:
            continue
        objective -= term.expr
    return residuals, polynomial(objective)


def _over(block: Block, divisor: Expr) -> Block:
    return lambda row, column: block(row, column) / divisor


def _entry(vector: Array, position: Expr) -> Expr:
    return vector.at(position) if vector.rank else vector.scalar


def _length(vector: Array) -> Expr:
    return sizes(vector)[0] if vector.rank else ONE


def _semidefinite(lengths: Sequence[Expr], blocks: dict[tuple[int, int], Block], facts: Facts) -> Constraint:
    """That the symmetric matrix with these blocks on and above its diagonal is."""

    def block(i: int, j: int) -> Block:
        own = blocks.get((min(i, j), max(i, j)), lambda row, column: ZERO)
        return own if i <= j else lambda row, column: own(column, row).conj()

    rows = [[(width, block(i, j)) for j, width in enumerate(lengths)] for i in range(len(lengths))]
    axes, entry = block_matrix(lengths, rows)
    return Constraint(axes, facts.given(axes.guards).prune(entry), ">>", ZERO)


def _by_arrow(problem: Problem, family: Domain, setting: Setting) -> Problem | None:
    """‖v‖ <= t  ⇔  [[t, v'], [v, t·I]] >> 0, and v'v <= t likewise with I, for a v that is affine in a matrix."""
    facts = setting.facts(family)
    found = _one_norm(problem.objective, facts)
    vector = None if found is None else from_one(found[1].arguments[0])
    if found is None or vector is None or vector.rank != 1 or not function_of(found[1]).euclidean:
        return None
    bound = setting.namer.variable("bound", Domain())
    blocks: dict[tuple[int, int], Block] = {
        (0, 0): lambda row, column: bound.entry,
        (0, 1): lambda row, column: vector.at(column).conj(),
        (1, 1): lambda row, column: (ONE if found[2] else bound.entry) * delta(row, column),
    }
    arrow = _semidefinite([ONE, _length(vector)], blocks, facts)
    if (robust := petersen(replace(problem, objective=arrow.left), arrow.domain, family, setting)) is None:
        return None
    return replace(robust, objective=found[0] * bound.entry, variables=(bound, *robust.variables))


def _without_symmetry(problem: Problem) -> Problem:
    """The symmetric matrices of a ball about 0 are the symmetric parts of all its matrices."""
    variable, *others = problem.variables
    whole = Array.of(variable.entry, variable.domain)
    calls = [
        atom for own in problem.constraints for atom, _ in atoms(own.excess) if isinstance(atom, Call) and atom.unknown
    ]
    if (
        others
        or variable.kind != SYMMETRIC
        or len(problem.constraints) != 1
        or [own.arguments[0] for own in calls] != [whole]
    ):
        return problem
    general = variable.with_kind(REAL)
    part = replace_symbols(problem.objective, {variable: symmetric_part(general.entry, *general.domain.indices[-2:])})
    ball = problem.constraints[0].map(
        lambda side: _with_argument(side, calls[0], Array.of(general.entry, general.domain))
    )
    return problem if variable in ball.symbols else Problem(problem.sense, part, (general,), (ball,))


def _with_argument(expr: Expr, call: Call, argument: Array) -> Expr:
    changed = call.with_first(argument).expr
    return expr.rewrite(lambda node: node.unknown, lambda atom: changed if atom == call else None)


def petersen(problem: Problem, axes: Domain, family: Domain, setting: Setting) -> Problem | None:
    """F + L·D·R + R'·D'·L' >> 0 for all ‖D‖ <= ρ  ⇔  [[F - λ·L·L', ρ·R'], [ρ·R, λ·I]] >> 0 for some λ, if L is not 0.

    The objective is the matrix's entry at the axes.
    """
    problem, facts = _without_symmetry(problem), setting.facts(family)
    ball, matrix = region(problem, facts), problem.objective
    if ball is None or ball.size is None or ball.norm is None or not sets.is_round(ball.norm):
        return None
    is_complex = ball.variable.kind.complex
    if len(ball.variable.domain.indices) > 2 or ball.variable.symmetric or (imaginary_part(matrix) and not is_complex):
        return None
    place, (row, column) = ball.variable.domain.fresh(), axes.indices
    lengths = [extent(index, place.guards) for index in place.indices]
    if not is_affine(matrix.holding(ball.variable)) or None in lengths:
        return None
    inside = facts.given(axes.guards + place.guards)
    sides = [place.indices[:1], place.indices[1:]]
    # A matrix is semidefinite if its conjugate is, and one of the two may have the outer unknowns in R.
    for whole, (first, second) in itertools.product(dict.fromkeys((matrix, matrix.conj())), (sides, sides[::-1])):
        slopes = inside.prune(partial(whole, ball.variable, place.entries))
        left, right = as_product(slopes, {row, *first}, {column, *second}) or (ZERO, ZERO)
        mirrored = ZERO if is_complex else transposed(left * right, row, column)
        if is_outer(left) or inside.prune(left * right + mirrored - slopes):
            continue
        price = setting.namer.variable("inequality", Domain(), NONNEGATIVE)
        summed = place.along(first)
        gram = summed.sum(left * left.substitute({row: column.expr}).conj())
        corner = Array.of(replace_symbols(whole, {ball.variable: ball.centre}) - price.entry * gram, axes)
        border = ball.size * right.conj()
        blocks: dict[tuple[int, int], Block] = {
            (0, 0): corner.at,
            (0, 1): lambda r, c: border.substitute({column: r, **dict.fromkeys(second, c)}),  # noqa: B023
            (1, 1): lambda r, c: price.entry * delta(r, c),  # noqa: B023
        }
        width = next((extent(index, place.guards) for index in second), None) or ONE
        return Problem("minimize", ZERO, (price,), (_semidefinite([sizes(corner)[0], width], blocks, facts),))
    return None
