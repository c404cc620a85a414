"""The domains of the functions that a problem applies to its data."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from dualderive.analysis.occurrences import has_call
from dualderive.errors import InputError
from dualderive.expr import Call, Constraint, Domain, Expr, Family
from dualderive.expr.linear import atoms
from dualderive.functions import function_of
from dualderive.model import Problem
from dualderive.numeric.definiteness import as_semidefinite
from dualderive.numeric.evaluate import Numbers, evaluate
from dualderive.numeric.instance import Instance
from dualderive.numeric.nesting import matrices
from dualderive.numeric.parts import calls_in, parts_of, term_sizes
from dualderive.numeric.violation import violation

_ROUNDING = 1e-9


class DataConditions:
    """Of a problem as it is lowered, in which a quotient that has a limit at 0 is a perspective."""

    def __init__(self, problem: Problem) -> None:
        self._stated = [own for own in problem.constraints if not own.excess.unknown]
        facts = problem.facts()
        self._implied = [
            (replace(own, span=span), call)
            for call, place, span in calls_in(problem)
            if not call.unknown and not call.symbol and call.scale is None
            for own in (edge.within(place) for edge in function_of(call).domain(call))
            if not (own.entrywise and not own.is_equation and facts.given(own.domain.guards).nonnegative(-own.excess))
        ]
        divisors = ((own, span) for expr, domain, span in parts_of(problem) for own in _divisors(expr, domain))
        self._divisors = {own: span for own, span in divisors if not facts.nonzero(own.body)}

    def hold(self, instance: Instance) -> bool:
        """Data outside a domain is refused, unless the problem's own constraints rule it out."""
        if any(_is_broken(own, instance) for own in self._stated if not own.entrywise):
            return False
        for error in self._errors(instance):
            if any(_is_broken(own, instance) for own in self._stated):
                return False
            raise error
        return True

    def _errors(self, instance: Instance) -> Iterator[InputError]:
        for constraint, call in self._implied:
            if _is_broken(constraint, instance):
                name = function_of(call).written or "a power"
                yield InputError(f"with this data, {name} has an argument outside its domain", constraint.span)
        for family, span in self._divisors.items():
            if not evaluate(family, instance).all():
                yield InputError("with this data, the problem divides by 0, or takes a mean of nothing", span)


def _divisors(expr: Expr, around: Domain) -> Iterator[Family]:
    """Those of the terms that hold a variable. In a constant, a quotient may be infinite."""
    for product in expr.where(lambda term: term.unknown and term.atom is None).products():
        place = around.with_rank(0) * product.domain
        yield from (Family(place, atom.expr) for atom, k in product.factors.items() if k < 0 and not atom.unknown)
    for call, place in atoms(expr.where(has_call), around.with_rank(0)):
        for axes, body in (own.open() for own in call.arguments) if isinstance(call, Call) and call.unknown else ():
            yield from _divisors(body, place * axes)


def _is_broken(constraint: Constraint, instance: Instance) -> bool:
    def rounding() -> Numbers:
        return _ROUNDING * evaluate(Family(constraint.domain, term_sizes(constraint.excess)), instance)

    def is_indefinite(slack: Numbers) -> bool:
        stacks = matrices(constraint.domain, slack, instance)
        return any(as_semidefinite((own + own.conj().mT) / 2, _ROUNDING) is None for own in stacks if own.size)

    if not constraint.entrywise:
        slack = evaluate(Family(constraint.domain, -constraint.excess), instance)
        return is_indefinite(slack) and is_indefinite(np.where(np.abs(slack) < rounding(), 0, slack))
    excess = violation(constraint, instance)
    return bool((excess > 0).any() and np.any(excess > rounding()))
