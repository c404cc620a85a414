"""Terms that are convex only together, as one smooth function of one affine number: that number gets a variable."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from dualderive.analysis import normal_form
from dualderive.analysis.curvature import flaws
from dualderive.analysis.isolate import placement
from dualderive.analysis.occurrences import Occurrence, is_affine, occurrences
from dualderive.engine.algebra import Algebra
from dualderive.engine.eliminate.stationary import in_numbers
from dualderive.engine.reformulation.new_variables import NewVariable
from dualderive.expr import UNIT, Call, Constraint, Entry, Expr, Kind, total, unknowns
from dualderive.expr.linear import atoms, replace_symbols
from dualderive.model import Problem
from dualderive.model.names import Namer
from dualderive.model.rewrite import Rewrite
from dualderive.parse.one_number import POINT, NoSuchForm, in_terms_of
from dualderive.prove import Facts


def name_common_argument(problem: Problem, facts: Facts, namer: Namer) -> Rewrite | None:
    """φ(u) = φ(y) with y = u, for the first such φ in the objective that its derivatives prove convex."""
    found = occurrences(problem.objective, facts, as_written=True)[0]
    affine = facts.assuming(own for own in problem.constraints if own.entrywise and is_affine(own.excess))
    for first in found:
        number, domain = _inner_number(first.call), first.domain
        if number is None or number.free != set(domain.indices) or not any(flaws(first.expr, problem.sign, facts)):
            continue
        inside = facts.given(domain.guards)
        members, summand = _terms_in(number, first, found, inside)
        rest = replace(problem, objective=problem.objective - total(own.expr for own in members))
        sign = affine.given(domain.guards).sign(number)
        if sign == inside.sign(number) and _stands_alone(number, first, rest, facts):
            continue
        weighted = in_numbers(problem.sign * summand, POINT, Algebra(inside)) if first in members else None
        if weighted is None or (signs := _convex_for(weighted[1], sign)) is None:
            continue
        variable = namer.variable("variable", domain, Kind(signs))
        defining = Constraint(domain, number, "==", variable.entry, defines=variable)
        after = replace(
            problem,
            objective=rest.objective
            + normal_form(domain.sum(replace_symbols(summand, {POINT: variable.entry})), facts),
            written=None,
            variables=(*problem.variables, variable),
            constraints=(*problem.constraints, defining),
        )
        place = (NewVariable(first.call, defining, "slope"),)
        return Rewrite("naming arguments", place, problem, after, {}, {variable: number}, (), (defining,))
    return None


def _inner_number(call: Call) -> Expr | None:
    """The first affine argument in it, less any number that is added. A multiple of one entry is that entry."""
    calls = (atom for atom, _ in atoms(call.expr) if isinstance(atom, Call) and not atom.arguments[0].rank)
    arguments = (own.arguments[0].scalar.where(lambda term: term != UNIT) for own in calls)
    number = next((own for own in arguments if own.unknown and is_affine(own)), None)
    return number if number is None or len(number.terms) > 1 else next(iter(number.terms)).expr


def _terms_in(
    number: Expr, first: Occurrence, found: Sequence[Occurrence], facts: Facts
) -> tuple[list[Occurrence], Expr]:
    """Those over the first one's domain that are functions of the number, and their sum at one index."""
    members, parts = [], []
    moving = set(unknowns(number))
    for own in (own for own in found if moving == set(unknowns(own.call))):
        names = dict(zip(own.domain.indices, first.domain.indices, strict=False))
        if len(own.domain.indices) == len(names) and {*own.domain.renamed(names).guards} == {*first.domain.guards}:
            with contextlib.suppress(NoSuchForm):
                weight, value = (
                    in_terms_of(number, part.renamed(names), facts) for part in (own.weight, own.call.expr)
                )
                members.append(own)
                parts.append(weight * value)
    return members, total(parts)


def _stands_alone(number: Expr, first: Occurrence, rest: Problem, facts: Facts) -> bool:
    """Whether it is already each entry of a variable that meets no other function."""
    if not isinstance(entry := number.atom, Entry) or not placement(number, first.domain, entry.symbol, facts):
        return False
    return all(is_affine(side.holding(entry.symbol)) for side in rest.formulas)


def _convex_for(function: Expr, sign: int) -> tuple[int, ...] | None:
    """No sign if it is convex on its whole domain; the sign that its argument has, if that is needed and enough."""
    from dualderive.engine.eliminate.legendre import derivative_if_convex

    options: list[tuple[int, ...]] = [(), (sign,)] if sign else [()]
    return next((signs for signs in options if derivative_if_convex(function, POINT, signs) is not None), None)
