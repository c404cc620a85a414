"""The dual while it is being simplified, with the way back to the Lagrangian's multipliers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum

from dualderive.engine.arrange import arranged
from dualderive.engine.names import Namer
from dualderive.engine.placement import tightest_bound
from dualderive.engine.sites import declared_domain, unknowns
from dualderive.expr import Constraint, Domain, Expr, Family, Symbol
from dualderive.expr.linear import atoms, cancel, replace_symbols
from dualderive.functions import simplified
from dualderive.model import Step
from dualderive.model.notes import Block
from dualderive.prove import Facts

SECTION = "Simplifying"


class Tier(IntEnum):
    """How freely a variable of the dual may be removed."""

    AUXILIARY = 0  # the engine's own: in any way
    UNNAMED = 1  # the multiplier of a constraint that the user wrote but did not name
    NAMED = 2  # only as a slack, or by monotonicity


@dataclass
class Dual:
    sign: int  # the primal's: sign · objective is to be maximised
    objective: Expr
    constraints: list[Constraint]
    tiers: dict[Symbol, Tier]  # the variables, in order
    facts: Facts
    namer: Namer
    in_numbers: bool  # a linear program written out, whose dual should be its plain transpose
    of_linear_program: bool
    values: dict[Symbol, Expr] = field(default_factory=dict)  # each original variable, in the present ones
    # Expressions that may get a name, each with the kind of name, or the primal variable that it equals.
    namable: list[tuple[str | Symbol, Family]] = field(default_factory=list)
    parts: dict[str, list[str]] = field(default_factory=dict)  # the names that each partition brought in
    cancelled: set[Symbol] = field(default_factory=set)  # invented points whose null space nothing sees
    abbreviations: list[Symbol] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)

    @property
    def gain(self) -> Expr:
        return self.sign * self.objective

    def holding(self, variable: Symbol) -> list[Constraint]:
        return [c for c in self.constraints if variable in c.left.symbols or variable in c.right.symbols]

    def cap(self, variable: Symbol) -> tuple[Constraint, Expr] | None:
        """A constraint that bounds every entry above by nonnegative data, and that bound."""
        for constraint in self.holding(variable):
            alone = unknowns(constraint) == [variable] and len(constraint.domain.indices) == len(
                variable.domain.indices
            )
            if alone and (bound := tightest_bound(constraint, variable, 1, self.facts)) is not None:
                return (constraint, bound) if self.facts.given(variable.domain.guards).nonnegative(bound) else None
        return None

    def note(self, rule: str, *blocks: Block) -> None:
        self.steps.append(Step(SECTION, rule, blocks))

    def tidied(self, expr: Expr, domain: Domain = Domain()) -> Expr:  # noqa: B008
        return cancel(simplified(expr, self.facts.given(domain.guards)))

    def shown(self, constraint: Constraint) -> Constraint:
        return arranged(constraint.map(lambda side: self.tidied(side, constraint.domain)), self.in_numbers)

    def swap(self, old: Constraint, new: Iterable[Constraint]) -> list[Constraint]:
        """Puts others in a constraint's place; they keep its label."""
        position = next(k for k, own in enumerate(self.constraints) if own is old)
        shown = [self.shown(replace(own, label=old.label)) for own in new]
        self.constraints[position : position + 1] = shown
        return shown

    def assign(self, values: Mapping[Symbol, Expr], new: Sequence[Symbol] = (), keep_domain: bool = True) -> None:
        """Replaces variables everywhere. The new ones take the place and the tier of the first of them."""
        if keep_domain:
            # A variable is `positive` because the objective is infinite at 0, so that stays strict.
            self.constraints += [
                replace(own, relation=">") if "positive" in variable.attributes and own.relation == ">=" else own
                for variable in values
                for own in declared_domain(variable)
            ]

        def changed(expr: Expr, domain: Domain) -> Expr:
            touched = not values.keys().isdisjoint(expr.symbols)
            return self.tidied(replace_symbols(expr, values), domain) if touched else expr

        self.objective = changed(self.objective, Domain())
        for position, own in enumerate(self.constraints):
            if not values.keys().isdisjoint(own.symbols):
                own = replace(own, left=changed(own.left, own.domain), right=changed(own.right, own.domain))
                self.constraints[position] = arranged(own, self.in_numbers)
        self.values = {symbol: changed(value, symbol.domain) for symbol, value in self.values.items()}
        self.namable = [(role, Family(own.domain, changed(own.body, own.domain))) for role, own in self.namable]
        first, tiers = next(iter(values)), dict[Symbol, Tier]()
        for variable, tier in self.tiers.items():
            tiers |= dict.fromkeys(new, tier) if variable is first else {} if variable in values else {variable: tier}
        self.tiers = tiers

    def forget(self, variable: Symbol) -> None:
        """Removes a variable that is left nowhere, and whose value has no formula."""
        del self.tiers[variable]
        self.values = {symbol: value for symbol, value in self.values.items() if variable not in value.symbols}
        self.namable = [own for own in self.namable if variable not in own[1].body.symbols]

    def redeclare(self, variable: Symbol, attributes: Iterable[str], factor: Expr | int = 1) -> Symbol:
        """The old variable is the factor times a new one of the same name."""
        fresh = replace(variable, attributes=frozenset(attributes))
        self.assign({variable: fresh.entry * factor}, [fresh], keep_domain=False)
        return fresh


def size(expr: Expr) -> int:
    """Roughly how long it is in print."""
    return len(expr.terms) + sum(1 + len(around.guards) // 4 for _, around in atoms(expr))
