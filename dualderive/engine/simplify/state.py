"""The dual between two rules, with the records of how it came to be."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping
from enum import IntEnum
from itertools import chain

from dualderive.analysis.proper_domains import domain_of, once_each, open_signs
from dualderive.expr import Constraint, Expr, Family, Symbol, Term
from dualderive.expr.linear import atoms
from dualderive.immutable import immutable
from dualderive.model import Problem
from dualderive.model.conditions import Condition
from dualderive.model.names import Namer
from dualderive.model.rewrite import Rewrite, carried_forward
from dualderive.prove import Facts

_MOST_SYMBOLS = 80
_EDGES_TO_SPARE = 20  # conditions of the domain, beyond one for each variable, before their repeats are worth finding


class Removability(IntEnum):
    """How freely a variable of the dual may be removed."""

    AUXILIARY = 0  # the engine's own: in any way
    UNNAMED = 1  # the multiplier of a constraint that the user wrote but did not name
    NAMED = 2  # only as a slack, or by monotonicity


@immutable
class Dual:
    problem: Problem
    removability: Mapping[Symbol, Removability]
    facts: Facts
    namer: Namer  # a rule takes its names from a copy
    invented: tuple[Symbol, ...] = ()  # by conjugates
    history: tuple[Rewrite, ...] = ()

    @property
    def objective(self) -> Expr:
        return self.problem.objective

    @property
    def constraints(self) -> tuple[Constraint, ...]:
        return self.problem.constraints

    @property
    def variables(self) -> tuple[Symbol, ...]:
        return self.problem.variables

    def is_auxiliary(self, variable: Symbol) -> bool:
        return self.removability[variable] == Removability.AUXILIARY

    def is_named(self, variable: Symbol) -> bool:
        return self.removability[variable] == Removability.NAMED

    def holding(self, variable: Symbol) -> list[Constraint]:
        return self._constraints_by_symbol.get(variable, [])

    def cost(self, variable: Symbol) -> Expr:
        """The objective's terms in it, with the sign that makes them best when they are least."""
        terms = self._terms_by_symbol.get(variable, ())
        return Expr({term: self.problem.sign * self.objective.terms[term] for term in terms})

    def is_in_a_long_term(self, variable: Symbol) -> bool:
        """To study such a term for each of its variables would take quadratic time, so they are left as they are."""
        return any(len(term.symbols) > _MOST_SYMBOLS for term in self._terms_with(variable))

    def depth_of(self, variable: Symbol) -> int:
        """How many sums and axes the deepest term with it has."""
        return max((term.depth for term in self._terms_with(variable)), default=0)

    @functools.cached_property
    def equation_count(self) -> int:
        return sum(constraint.is_equation for constraint in self.constraints)

    def count_of(self, variable: Symbol) -> int:
        """How many terms have it."""
        return sum(1 for _ in self._terms_with(variable))

    def _terms_with(self, variable: Symbol) -> Iterator[Term]:
        held = [term for own in self.holding(variable) for term in own.excess.terms if variable in term.symbols]
        return chain(self._terms_by_symbol.get(variable, ()), held)

    def value_of(self, family: Family) -> Expr | None:
        """Of something in the first variables, in the present ones."""
        return carried_forward(family, self.history, self.facts)

    @functools.cached_property
    def conditions(self) -> list[Condition]:
        """What a point with a finite value meets."""
        edges = domain_of(self.problem, self.facts)
        if len(edges) > len(self.variables) + _EDGES_TO_SPARE:
            edges = once_each(edges, self.facts)
        return [*self.constraints, *open_signs(self.variables), *edges]

    @functools.cached_property
    def _constraints_by_symbol(self) -> dict[Symbol, list[Constraint]]:
        index: dict[Symbol, list[Constraint]] = {}
        for constraint in self.constraints:
            for symbol in constraint.symbols:
                index.setdefault(symbol, []).append(constraint)
        return index

    @functools.cached_property
    def _terms_by_symbol(self) -> dict[Symbol, list[Term]]:
        index: dict[Symbol, list[Term]] = {}
        for term in self.objective.terms:
            for symbol in term.symbols:
                index.setdefault(symbol, []).append(term)
        return index


def printed_length(expr: Expr) -> int:
    """Roughly."""
    return len(expr.terms) + sum(1 + len(around.guards) // 4 for _, around in atoms(expr))
