"""A rule's private draft of the next dual. What the rule does to it goes into the record."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import replace

from dualderive.analysis.arrange import arranged
from dualderive.engine.algebra import Algebra
from dualderive.engine.simplify.state import Dual, Removability
from dualderive.expr import Constraint, Domain, Expr, Kind, Symbol, declared_domain
from dualderive.expr.linear import cancel, replace_symbols
from dualderive.functions import simplified
from dualderive.model.names import Namer
from dualderive.model.rewrite import Rewrite
from dualderive.prove.claims import Proved

_LONG_SUM = 60  # in a longer one, a new value is tidied only within its own term


class Edit:
    def __init__(self, dual: Dual) -> None:
        self.dual, self.facts, self.algebra = dual, dual.facts, Algebra(dual.facts)
        self.objective, self.constraints = dual.objective, dual.constraints
        self.removability, self.abbreviations = dual.removability, dual.problem.abbreviations
        self.old_in_new: dict[Symbol, Expr] = {}
        self.new_in_old: dict[Symbol, Expr] = {}
        self.choices: dict[Symbol, Expr] = {}
        self.stated: list[Constraint] = []

    @functools.cached_property
    def namer(self) -> Namer:
        return self.dual.namer.copy()

    def tidied(self, expr: Expr, domain: Domain = Domain()) -> Expr:  # noqa: B008
        return cancel(simplified(expr, self.facts.given(domain.guards)))

    def shown(self, constraint: Constraint) -> Constraint:
        return arranged(constraint.map_within(self.tidied))

    def add(self, *constraints: Constraint) -> None:
        self.stated += (shown := tuple(map(self.shown, constraints)))
        self.constraints += shown

    def restate(self, old: Constraint, first: Constraint, *others: Constraint) -> None:
        """Puts others in a constraint's place. They keep its label."""
        self.stated += (shown := tuple(self.shown(replace(new, label=old.label)) for new in (first, *others)))
        self._swap(old, shown)

    def drop(self, old: Constraint, because: Proved, leaving: Iterable[Constraint] = ()) -> None:
        """Drops a constraint, or all of it but the parts that are left."""
        assert any(proof is because for proof in self.algebra.proved)
        if parts := list(leaving):
            self.restate(old, *parts)
        else:
            self._swap(old, ())

    def _swap(self, old: Constraint, new: tuple[Constraint, ...]) -> None:
        position = next(k for k, constraint in enumerate(self.constraints) if constraint is old)
        self.constraints = self.constraints[:position] + new + self.constraints[position + 1 :]

    def map(self, change: Callable[[Expr, Domain], Expr], symbols: Set[Symbol] | None = None) -> None:
        """Changes the objective and each side of each constraint, or of those that have one of the symbols."""

        def changed(old: Constraint) -> Constraint:
            if symbols is not None and symbols.isdisjoint(old.symbols):
                return old
            return old if (new := old.map_within(change)) is old else arranged(new)

        self.objective, self.constraints = change(self.objective, Domain()), tuple(map(changed, self.constraints))

    def assign(
        self, values: Mapping[Symbol, Expr], new: Mapping[Symbol, Expr] | None = None, keep_domain: bool = True
    ) -> None:
        """Replaces variables everywhere. `new` has the ones that take their place, each in the old ones."""
        # A variable is `positive` because the objective is infinite at 0, so that stays strict.
        self.constraints += tuple(
            replace(bound, relation=">") if variable.kind.strict and bound.relation == ">=" else bound
            for variable in (values if keep_domain else ())
            for bound in declared_domain(variable)
        )

        is_untouched = frozenset(values).isdisjoint

        def changed(expr: Expr, domain: Domain) -> Expr:
            if is_untouched(expr.symbols):
                return expr
            if len(expr.terms) <= _LONG_SUM:
                return self.tidied(replace_symbols(expr, values), domain)
            touched = [term for term in expr.terms if not is_untouched(term.symbols)]
            return expr.with_terms_replaced({t: self.tidied(replace_symbols(t.expr, values), domain) for t in touched})

        self.map(changed, frozenset(values))
        self.old_in_new |= values
        self.new_in_old |= new or {}
        first, ranked = next(iter(values)), dict[Symbol, Removability]()
        for variable, level in self.removability.items():
            if variable is first:
                ranked |= dict.fromkeys(new or (), level)
            elif variable not in values:
                ranked[variable] = level
        self.removability = ranked

    def forget(self, variable: Symbol) -> None:
        """Removes a variable that is left nowhere, and whose value has no formula."""
        self.removability = {other: level for other, level in self.removability.items() if other is not variable}

    def make_auxiliary(self, *variables: Symbol) -> None:
        self.removability = {**self.removability, **dict.fromkeys(variables, Removability.AUXILIARY)}

    def redeclare(self, kinds: Mapping[Symbol, Kind], sign: int = 1) -> None:
        """Each old variable is `sign` times a new one of the same name, which takes its place."""
        fresh = {variable: variable.with_kind(kind) for variable, kind in kinds.items()}
        ranked = {fresh.get(variable, variable): level for variable, level in self.removability.items()}
        values = {old: sign * new.entry for old, new in fresh.items()}
        self.assign(values, {new: sign * old.entry for old, new in fresh.items()}, keep_domain=False)
        self.removability = ranked

    def finished(self, rule: str, place: object) -> Dual:
        before = self.dual.problem
        variables = before.variables if self.removability is self.dual.removability else tuple(self.removability)
        after = replace(
            before,
            objective=self.objective,
            variables=variables,
            constraints=self.constraints,
            abbreviations=self.abbreviations,
        )
        obligations, stated = tuple(self.algebra.proved), tuple(self.stated)
        record = Rewrite(
            rule, place, before, after, self.old_in_new, self.new_in_old, obligations, stated, self.choices
        )
        namer = vars(self).get("namer", self.dual.namer)
        history = (*self.dual.history, record)
        return replace(self.dual, problem=after, removability=self.removability, namer=namer, history=history)
