"""Recognises a dual that has no feasible point, whose formulas would mean nothing."""

from __future__ import annotations

from dataclasses import replace

from dualderive.engine.eliminate.outcome import is_pole
from dualderive.engine.simplify.state import Dual
from dualderive.expr import ONE, ZERO, Array, Constraint, Domain, Expr, constant
from dualderive.model.notes import Named, Sentence, say
from dualderive.prove import Facts
from dualderive.prove.constants import numbers
from dualderive.prove.matrices import sum_of_squares


def give_up(dual: Dual) -> bool:
    """A linear program's dual is printed whole even so."""
    if dual.of_linear_program or (why := _obstruction(dual)) is None:
        return False
    told = say("So {} is infinite everywhere, and the dual has no feasible point.", Named("g"))
    dual.note("infeasible dual", why, told)
    never = Constraint(Domain(), ONE, "<=", ZERO)
    dual.objective, dual.constraints, dual.tiers, dual.values, dual.namable = ZERO, [never], {}, {}, []
    return True


def _obstruction(dual: Dual) -> Sentence | None:
    if _has_pole(dual.objective, Domain(), dual.facts):
        return say("That leaves the objective no finite value.")
    for constraint in dual.constraints:
        if _has_pole(constraint.excess, constraint.domain, dual.facts):
            return say("That leaves one of the conditions with an infinite term.")
        if not constraint.excess.unknown and _is_false(constraint, dual.facts):
            return say("The condition {} never holds.", constraint)
    return None


def _has_pole(expr: Expr, around: Domain, facts: Facts) -> bool:
    with_poles = expr.where(lambda term: any(map(is_pole, term.factors)))
    return any(
        facts.nonempty(around * product.domain) and all(is_pole(a) or facts.nonzero(a.expr) for a in product.factors)
        for product in with_poles.products()
    )


def _is_false(constraint: Constraint, facts: Facts) -> bool:
    if constraint.entrywise:
        opposite = {"<=": ">", ">=": "<", "<": ">=", ">": "<=", "==": "!="}[constraint.relation]
        return facts.nonempty(constraint.domain) and facts.satisfies(replace(constraint, relation=opposite))
    if constraint.cone is not None or constraint.domain.outer.indices:
        return False
    rows = numbers(Array.of(-constraint.excess, constraint.domain))
    return rows is not None and sum_of_squares([list(map(constant, row)) for row in rows], facts) is None
