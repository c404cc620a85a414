"""Restatements of a problem with fewer or more variables, each with the steps that lead to it."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from dualderive.analysis import normalise
from dualderive.engine.simplify import constraints, equations, monotone, pairs, partial
from dualderive.engine.simplify.driver import Rule, exhausted, rule
from dualderive.engine.simplify.edit import Edit
from dualderive.engine.simplify.state import Dual, Removability
from dualderive.expr import ONE, Array, Expr, Family, Symbol
from dualderive.expr.kinds import NONNEGATIVE, REAL
from dualderive.expr.linear import replace_symbols
from dualderive.functions.calculus.sets import total_magnitude
from dualderive.immutable import immutable
from dualderive.marking.rows import Outline
from dualderive.marking.unrolling import UNROLLING, unrolled
from dualderive.model import Problem
from dualderive.model.names import Namer
from dualderive.model.rewrite import Rewrite, carried_back, carried_forward
from dualderive.prove import Facts


def _signed_pairs(dual: Dual) -> Iterator[tuple[Symbol, ...]]:
    return itertools.combinations((variable for variable in dual.variables if variable.kind == NONNEGATIVE), 2)


@rule("joining two parts", _signed_pairs)
def _join_parts(edit: Edit, pair: tuple[Symbol, ...]) -> bool:
    """Any d is p - q for some p, q >= 0, which stand only in that difference."""
    plus, minus = pair
    if shape_of(plus, edit.facts) != shape_of(minus, edit.facts):
        return False
    beside = minus.at(*plus.domain.entries)
    for expr in (edit.objective, *(constraint.excess for constraint in edit.constraints)):
        if minus in replace_symbols(expr, {plus: plus.entry + beside}).symbols:
            return False
    free = plus.with_kind(REAL)
    size = total_magnitude(Array.of(free.entry))
    names = dict(zip(plus.domain.indices, minus.domain.entries, strict=True))
    parts = {plus: (size + free.entry) / 2, minus: ((size - free.entry) / 2).substitute(names)}
    edit.assign(parts, {free: plus.entry - beside}, keep_domain=False)
    return True


_EXACT: tuple[Rule[Any], ...] = (
    equations.drop_slack,
    equations.substitute,
    _join_parts,
    pairs.merge_pair,
    equations.cancel_matrix,
)
_OPTIMISING: tuple[Rule[Any], ...] = (monotone.move_to_bound, partial.optimise_out)
_TIDYING: tuple[Rule[Any], ...] = (constraints.drop_idle_index, constraints.collapse, constraints.tighten)
_MOST_FORMS = 16
_MOST_VARIABLES = 40  # beyond which only the slacks are dropped


@immutable(eq=False)
class Form:
    problem: Problem
    facts: Facts
    steps: tuple[Rewrite, ...] = ()

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.problem, self.facts)

    @cached_property
    def shapes(self) -> Counter[Hashable]:
        """How many variables it has over each set of indices."""
        return Counter(shape_of(variable, self.facts) for variable in self.problem.variables)

    @property
    def optimised(self) -> bool:
        return any(step.rule == own.name for step in self.steps for own in _OPTIMISING)

    @property
    def mixed(self) -> bool:
        """Whether a variable was replaced by others, which spreads one slip over many rows, or hides it."""
        plain = (UNROLLING, equations.drop_slack.name, _join_parts.name)
        return any(step.rule not in plain and step.before.variables != step.after.variables for step in self.steps)

    def forward(self, variable: Symbol) -> Expr | None:
        """One of the first problem's variables, in this one's."""
        return carried_forward(Family(variable.domain, variable.entry), self.steps, self.facts)

    def back(self, value: Family) -> Expr | None:
        return carried_back(value, self.steps, self.facts)

    def then(self, steps: Sequence[Rewrite]) -> Form:
        return Form(steps[-1].after, self.facts, (*self.steps, *steps)) if steps else self


def shape_of(variable: Symbol, facts: Facts) -> Hashable:
    domain = facts.pruned_domain(variable.domain) or variable.domain
    return len(domain.indices), variable.kind.symmetric, domain.sum(ONE)


def first_form(problem: Problem, facts: Facts) -> Form:
    return Form(normalise(replace(problem, assumptions=tuple(facts.assumptions))), facts)


def forms(start: Form, fewest: int = 0, optimising: bool = True) -> Iterator[Form]:
    """The problem itself, then without its slacks, then with one variable after another gone, down to `fewest`."""
    yield start
    if (written_out := unrolled(start.problem, start.facts)) is not None:
        yield (start := start.then([written_out]))
    plain = exhausted(_as_dual(start), [*_TIDYING, equations.drop_slack, _join_parts])
    if plain.history:
        yield start.then(plain.history)
    if fewest < len(plain.variables) <= _MOST_VARIABLES:
        duals = _eliminations(plain, _EXACT + _OPTIMISING * optimising)
        yield from (start.then(dual.history) for dual in itertools.islice(duals, _MOST_FORMS))


def earlier_forms(last: Form, history: Sequence[Rewrite]) -> Iterator[Form]:
    """A derived dual before each of the steps that removed a variable, the latest first."""
    undone: list[Rewrite] = []
    for step in reversed(history):
        undone.append(Rewrite(step.rule + ", undone", None, step.after, step.before, step.new_in_old, step.old_in_new))
        if len(step.before.variables) > len(step.after.variables):
            yield last.then(undone)


def _as_dual(form: Form) -> Dual:
    problem = form.problem
    return Dual(problem, dict.fromkeys(problem.variables, Removability.AUXILIARY), form.facts, Namer(problem))


def _eliminations(start: Dual, rules: Sequence[Rule[Any]]) -> Iterator[Dual]:
    """Breadth first. A variable that matters always stays, or problems with one optimal value would be alike."""
    waiting, seen = [start], set[frozenset[str]]()
    for dual in waiting:
        idle = not dual.objective.unknown and not dual.constraints
        for each in rules if len(dual.variables) > 1 or idle else ():
            for place in each.places(dual):
                after = each(dual, place)
                if (
                    after
                    and (after.variables or idle)
                    and (left := frozenset(v.name for v in after.variables)) not in seen
                ):
                    seen.add(left)
                    waiting.append(exhausted(after, _TIDYING))
                    yield waiting[-1]
