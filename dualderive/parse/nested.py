"""Reads the problems inside a problem: entries of `where`, the uncertainty set and the follower."""

from __future__ import annotations

import copy
import functools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from dualderive.errors import InputError
from dualderive.expr import ZERO, Constraint, Domain, Family, Kind, Symbol
from dualderive.expr.linear import inline
from dualderive.model import Inner, Multiplier, Nesting, Problem
from dualderive.model.names import numbered
from dualderive.parse.document import Declared, Document, Entry, is_quantified
from dualderive.parse.grammar import parse_keys
from dualderive.parse.indexing import loop
from dualderive.parse.inherit import Heritage
from dualderive.parse.problem import Assembly
from dualderive.parse.quantifiers import quantified
from dualderive.parse.report import AlreadyReported, Report
from dualderive.parse.scope import Scope
from dualderive.parse.source import Source
from dualderive.parse.trees import Key
from dualderive.parse.written_out import RowReader


class NestedAssembly(Assembly):
    """Each level has an assembly of its own. They share the names, from which an inner problem's go once it is read."""

    def __init__(self, document: Document, report: Report, inherit: Problem | None) -> None:
        super().__init__(document, report, inherit)
        self.inner: list[Inner] = []
        self.values: set[Symbol] = set()  # of all levels
        self.quantified: list[Problem] = []  # the set of each `for all`
        self.prices: dict[str, Symbol] = {}
        self.follower: NestedAssembly | None = None
        self._links: dict[int, list[Constraint]] = {}
        if document.follower:
            self.follower = self.below(document.follower, self.scope)
            self.follower.share_names(self)

    def below(self, document: Document, scope: Scope) -> NestedAssembly:
        level = copy.copy(self)
        level.document, level.scope, level.rows, level.heritage = document, scope, RowReader(scope), Heritage(None, {})
        level.keys, level.multipliers, level.inner, level.prices = {}, {}, [], {}
        for declared in document.declarations:
            level.register(declared)
        level.abbreviations = {name: k for k, (name, own) in enumerate(level.keys.items()) if own[1].section == "where"}
        return level

    def share_names(self, leader: NestedAssembly) -> None:
        """The leader may use the follower's variables and named multipliers."""
        named = []
        for entry in self.document.constraints:
            with self.report.attempt():
                named += [(key, entry) for key in parse_keys(entry.key)] if entry.key else []
        for key in (*(key for key, _ in self.keys.values()), *(key for key, _ in named)):
            if key.name in leader.keys:
                message = f"`{key.name}` is declared for both the leader and the follower"
                raise InputError(message, key.span, "rename one of them: each level sees the other's names")
        for key, entry in named:
            self.names.waiting.setdefault(key.name, functools.partial(self.price, key, entry))

    def price(self, key: Key, entry: Entry) -> Symbol:
        assert entry.key is not None
        keys, links = [own.name for own in parse_keys(entry.key)], self.links(entry.value)
        if len(keys) != len(links):
            hint = f"give each relation its own name, as in `{key.name}1, {key.name}2: l <= y <= u`"
            raise InputError(f"`{key.name}` names the multipliers of several relations", key.span, hint)
        link = links[keys.index(key.name)]
        self.prices[key.name] = Multiplier.of(link, key.name, 1, None, self.context.facts).symbol
        return self.prices[key.name]

    def check_multipliers(self) -> None:
        self.multipliers, named = {k: v for k, v in self.multipliers.items() if k not in self.prices}, self.multipliers
        super().check_multipliers()
        self.multipliers = named

    def symbol(self, key: Key, declared: Declared) -> Symbol:
        if isinstance(declared.value, Document):
            return self.value_of(key, declared.value)
        section = "variables" if declared.section == "uncertain" else declared.section
        return super().symbol(key, replace(declared, section=section))

    def value_of(self, key: Key, document: Document) -> Symbol:
        if self.context.postponed is not None:
            hint = "a size, a declaration or an assumption can use only data"
            raise InputError(f"`{key.name}` is an inner problem, and is needed too early", key.span, hint)
        family = loop(key.clauses, key.condition, self.scope_at(key.name))
        errors, vanished = len(self.report.found), len(self.context.vanished)
        with self.inside(document, family.scope) as level:
            level.declare_all(abbreviations=False)
            problem = level.level()
        if len(self.report.found) > errors:
            raise AlreadyReported
        around = family.scope.domain
        lost = (Family(_without(own.domain, around), own.body) for own in self.context.vanished[vanished:])
        problem = replace(problem, vanished=tuple(lost))
        del self.context.vanished[vanished:]
        sign = family.scope.facts.sign(inline(problem.objective))
        role = "variable" if _outer_unknowns(problem) else "parameter"
        value = name = Symbol(key.name, role, around, Kind((sign,) if sign else ()), span=key.span)  # type: ignore[arg-type]
        if self.scope.domain.indices:
            name = Symbol(key.name, "abbreviation", family.domain, definition=value.entry, span=key.span)
        self.values.add(value)
        self.inner.append(Inner(name, value, problem))
        return name

    @contextmanager
    def inside(self, document: Document, scope: Scope) -> Iterator[NestedAssembly]:
        """An inner problem's names hide the outer ones."""
        names = self.names
        symbols, waiting = dict(names.symbols), dict(names.waiting)
        level = self.below(document, scope)
        hidden = [key for name, (key, _) in level.keys.items() if name in symbols or name in waiting]
        # The leader's and the follower's names are read as they are needed, which could be while one is hidden.
        for key in hidden if self.follower else ():
            raise InputError(f"`{key.name}` is declared at an outer level too", key.span, "rename one of them")
        level.scope = replace(scope, is_later=lambda name: name not in level.keys and scope.is_later(name))
        for name in level.keys:
            names.symbols.pop(name, None)
        try:
            yield level
        finally:
            for name in level.keys:
                names.symbols.pop(name, None)
                names.waiting.pop(name, None)
                names.refused.discard(name)
                names.rows.discard(name)
            names.symbols |= {name: symbols[name] for name in level.keys if name in symbols}
            names.waiting |= {name: waiting[name] for name in level.keys if name in waiting}
            names.symbols = {name: names.symbols[name] for name in (*symbols, *names.symbols)}

    def links(self, source: Source) -> list[Constraint]:
        if id(source) not in self._links:
            uncertain = {name for name, (_, declared) in self.keys.items() if declared.section == "uncertain"}
            found = quantified(source, self.vocabulary, self.scope, uncertain) if is_quantified(source.text) else None
            self._links[id(source)] = super().links(source) if found is None else self.with_own_names(*found)
        return self._links[id(source)]

    def with_own_names(self, links: list[Constraint], among: Problem) -> list[Constraint]:
        """Each `for all` has uncertain names of its own, which are numbered where they are used again."""
        taken = {variable.name for earlier in self.quantified for variable in earlier.variables}
        copies = {}
        for variable in (variable for variable in among.variables if variable.name in taken):
            name = next(name for name in numbered(variable.name, 2) if name not in taken and name not in self.names)
            copies[variable] = replace(variable, name=name)
        self.quantified.append(among.with_copies(copies))
        return list(replace(among, constraints=tuple(links)).with_copies(copies).constraints)

    def level(self) -> Problem:
        problem = super().level()
        inner = {own.name for own in self.inner}
        abbreviations = tuple(symbol for symbol in problem.abbreviations if symbol not in inner)
        return replace(problem, abbreviations=abbreviations, nesting=Nesting(tuple(self.inner)) if inner else None)

    def problem(self) -> Problem:
        problem, follower, among = super().problem(), None, list[Constraint]()
        for entry in self.document.uncertainty_set:
            with self.report.attempt():
                among += self.constraint(entry)
        if self.follower:
            self.follower.declare_all(abbreviations=False)
            follower = self.follower.level()
        self.report.finish()
        symbols, prices = self.names.symbols, self.follower.prices if self.follower else {}
        declared = [symbols[name] for name, (_, own) in self.keys.items() if own.section == "uncertain"]
        own = {variable.name for each in self.quantified for variable in each.variables}
        used = _mentioned(problem).union(*(constraint.symbols for constraint in among))
        for twice in (symbol for symbol in declared if symbol.name in own and symbol in used):
            message = f"`{twice.name}` is used both with a `for all` of its own and without one"
            raise InputError(message, twice.span, "give the one in the `for all` another name")
        nesting = Nesting(
            tuple(self.inner),
            (*(s for s in declared if s.name not in own), *(s for each in self.quantified for s in each.variables)),
            (*among, *(constraint for each in self.quantified for constraint in each.constraints)),
            follower,
            {k: prices[c.name] for k, c in enumerate(follower.constraints if follower else ()) if c.name in prices},
        )
        _check(nesting)
        given = (own for own in symbols.values() if own.role not in ("variable", "abbreviation"))
        return replace(
            problem,
            given=self.heritage.given(symbol for symbol in given if symbol not in self.values),
            assumptions=self.context.facts.assumptions,
            vanished=tuple(self.context.vanished),
            nesting=nesting if nesting != Nesting() else None,
        )


def _without(domain: Domain, around: Domain) -> Domain:
    indices = tuple(index for index in domain.indices if index not in around.indices)
    return Domain(indices, tuple(guard for guard in domain.guards if guard not in around.guards))


def _mentioned(problem: Problem) -> frozenset[Symbol]:
    inside = (_mentioned(own.problem) for own in (problem.nesting.inner if problem.nesting else ()))
    return ZERO.symbols.union(*(inline(side).symbols for side in problem.sides), *inside)


def _outer_unknowns(problem: Problem) -> set[Symbol]:
    own = {*problem.symbols, *(inner.value for inner in (problem.nesting or Nesting()).everywhere())}
    return {symbol for symbol in _mentioned(problem) if symbol.role == "variable" and symbol not in own}


def _check(nesting: Nesting) -> None:
    for constraint in nesting.uncertainty_set:
        if inline(constraint.left).symbols.union(inline(constraint.right).symbols).isdisjoint(nesting.uncertain):
            hint = "declare the name under `uncertain`, or move the constraint under `subject_to` or `assume`"
            raise InputError("this constraint of the uncertainty set has no uncertain name", constraint.span, hint)
    if nesting.follower:
        for name in _mentioned(nesting.follower).intersection((*nesting.uncertain, *nesting.prices.values())):
            what = "is uncertain" if name in nesting.uncertain else "is one of its own multipliers"
            hint = "only the leader's objective and constraints can"
            raise InputError(f"the follower cannot use `{name.name}`, which {what}", nesting.follower.span, hint)
        if not nesting.follower.variables:
            raise InputError(
                "the follower has no variables", nesting.follower.span, "declare them under its `variables`"
            )
