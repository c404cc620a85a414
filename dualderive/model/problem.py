"""An optimisation problem, primal or dual."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from dataclasses import field, replace
from typing import Any, Literal

from dualderive.errors import Span
from dualderive.expr import Constraint, Domain, Expr, Family, Index, Symbol
from dualderive.expr.linear import replace_symbols
from dualderive.immutable import immutable
from dualderive.prove import Facts
from dualderive.syntax import Tree


@immutable
class Problem:
    sense: Literal["minimize", "maximize"]
    objective: Expr
    variables: tuple[Symbol, ...] = ()
    constraints: tuple[Constraint, ...] = ()
    # Every size, set, cone, abstract function and parameter, each after those that its declaration mentions.
    given: tuple[Symbol, ...] = ()
    abbreviations: tuple[Symbol, ...] = ()
    # The user's `assume` facts, which have `written`, and those that sizes imply (`vector(T-1)` needs T >= 2).
    assumptions: tuple[Constraint, ...] = ()
    # Calls that cancelled or were multiplied by 0. Their domains still bind.
    vanished: tuple[Family, ...] = ()
    title: str = ""
    latex: Mapping[str, str] = field(default_factory=dict)
    written: Tree | None = field(default=None, repr=False)  # the objective as the user wrote it
    span: Span | None = field(default=None, repr=False)  # of the objective
    # The problem that it is a convex form of. The notes speak of both, so they share names and notation.
    origin: Problem | None = field(default=None, repr=False, compare=False)
    nesting: Nesting | None = None  # only `inner/` takes a problem that has one, and it gives one that has none
    # What other modules have found out about it, such as its normal form.
    memo: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def sign(self) -> int:
        """+1 when minimising, -1 when maximising."""
        return 1 if self.sense == "minimize" else -1

    @property
    def dual_sense(self) -> Literal["minimize", "maximize"]:
        return "maximize" if self.sign > 0 else "minimize"

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        return (*self.given, *self.variables, *self.abbreviations, *(self.nesting.symbols if self.nesting else ()))

    @property
    def mentioned(self) -> frozenset[Symbol]:
        """The symbols that stand in its objective or its constraints."""
        return self.objective.symbols.union(*(constraint.symbols for constraint in self.constraints))

    @property
    def formulas(self) -> tuple[Expr, ...]:
        """The objective, and each constraint's excess."""
        return (self.objective, *(constraint.excess for constraint in self.constraints))

    @property
    def sides(self) -> tuple[Expr, ...]:
        """The objective, and both sides of each constraint."""
        return (self.objective, *(side for own in self.constraints for side in (own.left, own.right)))

    @property
    def data_abbreviations(self) -> tuple[Symbol, ...]:
        return tuple(symbol for symbol in self.abbreviations if not symbol.unknown)

    def title_of(self, part: str) -> str:
        """Of a problem that is made from this one."""
        return self.title and f"{self.title} ({part})"

    def facts(self) -> Facts:
        return Facts(self.assumptions)

    def map(self, change: Callable[[Expr], Expr]) -> Problem:
        """With `change` applied to the objective and to both sides of each constraint."""
        return self.map_within(lambda expr, _: change(expr))

    def map_within(self, change: Callable[[Expr, Domain], Expr]) -> Problem:
        """`map`, for a change that needs to know the indices and guards in force."""
        changed = self.with_objective(change(self.objective, Domain()))
        return replace(changed, constraints=tuple(constraint.map_within(change) for constraint in self.constraints))

    def with_objective(self, objective: Expr) -> Problem:
        """It is as the user wrote it only if that is the same."""
        return replace(self, objective=objective, written=self.written if objective == self.objective else None)

    def all_priced(self) -> Problem:
        return replace(self, constraints=tuple(replace(constraint, kept=False) for constraint in self.constraints))

    def with_copies(self, copies: Mapping[Symbol, Symbol]) -> Problem:
        """With each of these variables replaced by a symbol whose indices are among its own."""
        entries = {variable: copy.entry for variable, copy in copies.items()}
        variables = tuple(copies.get(variable, variable) for variable in self.variables)
        return replace(self.map(lambda expr: replace_symbols(expr, entries)), variables=variables)

    def part(self, variables: Collection[Symbol]) -> Problem:
        """The terms and the constraints that hold any of these variables."""
        return replace(
            self,
            objective=self.objective.where(lambda term: not term.symbols.isdisjoint(variables)),
            written=None,
            variables=tuple(variable for variable in self.variables if variable in variables),
            constraints=tuple(own for own in self.constraints if not own.symbols.isdisjoint(variables)),
        )

    def spread(self, over: Domain, values: Mapping[Index, Expr] = {}) -> Problem:
        """A copy of each variable and constraint for each member of a family, whose indices stay free in the objective.

        `values` are put in first, for indices that are free in it.
        """

        copies = {own: replace(own, domain=over * own.domain.substitute(values)) for own in self.variables}
        moved = self.map(lambda expr: expr.substitute(values)).with_copies(copies)
        rows = (replace(own, domain=over * own.domain.substitute(values), written=None) for own in moved.constraints)
        return replace(moved, constraints=tuple(rows))


@immutable
class Inner:
    """An entry of `where` that stands for a problem's optimal value."""

    name: Symbol  # as its own level writes it: the value itself, or an abbreviation with only the last indices
    value: Symbol  # over the families of all levels. It is a parameter if the problem holds no outer unknown
    problem: Problem  # in which the indices of that domain are free


@immutable
class Nesting:
    """The problems inside a problem."""

    inner: tuple[Inner, ...] = ()
    uncertain: tuple[Symbol, ...] = ()
    uncertainty_set: tuple[Constraint, ...] = ()
    follower: Problem | None = None
    prices: Mapping[int, Symbol] = field(default_factory=dict)  # its named multipliers, by their constraints' positions

    def everywhere(self) -> Iterator[Inner]:
        """The inner problems of all levels, each before those inside it."""
        for own in self.inner:
            yield from (own, *(own.problem.nesting or Nesting()).everywhere())
        yield from self.follower.nesting.everywhere() if self.follower and self.follower.nesting else ()

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        levels = (*(own.problem for own in self.inner), *filter(None, [self.follower]))
        inside = (symbol for level in levels for symbol in level.symbols)
        return (*inside, *(own.name for own in self.inner), *self.uncertain, *self.prices.values())
