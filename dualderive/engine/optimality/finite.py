"""Where a best value that the rules gave is finite, in full."""

from __future__ import annotations

from collections.abc import Iterable

from dualderive.analysis.proper_domains import finite_where, is_proved, once_each, unstated
from dualderive.engine.arrange import arranged
from dualderive.engine.pipeline import Run, inner_value
from dualderive.expr import Constraint, Expr
from dualderive.model.conditions import Condition, InRange, Interior
from dualderive.prove import Facts


def in_full(value: Expr, conditions: Iterable[Constraint], facts: Facts) -> tuple[Condition, ...]:
    """The rules' conditions, with those that they leave to their functions' domains. Each stands once."""
    stated = [own for own in conditions if not is_proved(own, facts)]
    implied = finite_where(value, facts) + [own for c in stated for own in finite_where(c.excess, facts, c.domain)]
    return tuple(map(tidied, once_each([*stated, *unstated(implied, stated, facts)], facts)))


def tidied(condition: Condition) -> Condition:
    if isinstance(condition, InRange):
        return condition
    return Interior(arranged(condition.constraint)) if isinstance(condition, Interior) else arranged(condition)


def domain_of_g(run: Run) -> tuple[Condition, ...]:
    if run.dual and run.dual.in_numbers:
        return tuple(dict.fromkeys(arranged(own, True) for own in run.conditions if not is_proved(own, run.facts)))
    return in_full(inner_value(run), run.conditions, run.facts)
