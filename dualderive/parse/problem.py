"""Reads a document's entries in the order that they need each other, and puts the problem together."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from dualderive import lazy
from dualderive.errors import InputError, Span
from dualderive.expr import ONE, ZERO, Constraint, Symbol
from dualderive.model import Problem
from dualderive.parse import habits, limits
from dualderive.parse.catalogue import function_names
from dualderive.parse.complex_numbers import as_real
from dualderive.parse.declarations import abbreviate, declare
from dualderive.parse.document import Declared, Document, Entry
from dualderive.parse.expressions import evaluate
from dualderive.parse.grammar import parse_keys, parse_line
from dualderive.parse.inherit import Heritage
from dualderive.parse.relations import relations
from dualderive.parse.report import AlreadyReported, Report
from dualderive.parse.scope import Context, Names, Scope
from dualderive.parse.source import Source, counted, suggestion
from dualderive.parse.spelling import plain_name
from dualderive.parse.tokens import Vocabulary
from dualderive.parse.trees import Key
from dualderive.parse.values import Value
from dualderive.parse.words import WORD, are_names
from dualderive.parse.written_out import RowReader
from dualderive.prove import Facts
from dualderive.syntax import Tree

_AS_SIZE = lazy.pattern(
    rf"(?:\bfor\s+\w+\s*(?:in\s|∈)|,\s*\w+\s+in\s|\.\.|\b(?:ones|zeros|eye)\()\s*({WORD})(?![\w\[(])"
)


def vocabulary_of(names: Names, abstract: set[str]) -> Vocabulary:
    builtin = {name for name in (*function_names(), "dual") if name not in names}
    return Vocabulary(names, builtin | abstract)


class Assembly:
    def __init__(self, document: Document, report: Report, inherit: Problem | None) -> None:
        self.document, self.report = document, report
        self.names = Names(report)
        self.names.is_size = lambda name: name in self.sizes_in_expressions
        self.context = Context(self.names, limits.Allowance(document.characters), evaluate)
        self.scope = Scope(self.context)
        self.rows = RowReader(self.scope)
        self.keys: dict[str, tuple[Key, Declared]] = {}
        self.multipliers: dict[str, Span] = {}
        for declared in document.declarations:
            self.register(declared)
        sections = {name: declared.section for name, (_, declared) in self.keys.items()}
        self.heritage = Heritage(inherit, sections)
        self.names.symbols |= {name: own for name, own in self.heritage.symbols.items() if name not in sections}
        self.context.facts = Facts(self.heritage.assumptions)
        self.abbreviations = {name: k for k, name in enumerate(sections) if sections[name] == "where"}
        abstract = {name for name, own in self.names.symbols.items() if own.role == "function"}
        self.vocabulary = vocabulary_of(
            self.names, abstract | {name for name in sections if sections[name] == "functions"}
        )

    @functools.cached_property
    def sizes_in_expressions(self) -> set[str]:
        return {plain_name(name) for text in self.document.texts() for name in _AS_SIZE.findall(text)}

    def register(self, declared: Declared) -> None:
        keys = None
        with self.report.attempt():
            keys = parse_keys(declared.key)
        if keys is None:
            self.names.refused.update(map(plain_name, re.findall(WORD, re.sub(r"\[.*", "", declared.key.text))))
        for key in keys or ():
            with self.report.attempt():
                if key.name in self.keys:
                    first, other = self.keys[key.name]
                    message = f"`{key.name}` is declared twice: first under `{other.section}` on line {first.span.line}"
                    self.names.refused.add(key.name)
                    raise InputError(message, key.span, "remove or rename the duplicate")
                self.keys[key.name] = key, declared
                self.names.waiting[key.name] = functools.partial(self.symbol, key, declared)

    def symbol(self, key: Key, declared: Declared) -> Symbol:
        if declared.value is None:
            raise AlreadyReported
        assert not isinstance(declared.value, Document)
        if declared.section != "where":
            text = declared.value if isinstance(declared.value, Source) else declared.key.emptied()
            with habits.explaining(text, habits.IN_DECLARATIONS):
                return self.heritage.matched(declare(declared.section, key, declared.value, self.scope))
        assert isinstance(declared.value, Source)
        with self.reading(declared.value, habits.IN_EXPRESSIONS) as tree:
            return abbreviate(key, tree, self.scope_at(key.name))

    def scope_at(self, abbreviation: str) -> Scope:
        order, outer = self.abbreviations, self.scope.is_later
        position = order[abbreviation]
        return replace(self.scope, is_later=lambda name: order[name] > position if name in order else outer(name))

    @contextmanager
    def reading(self, source: Source, usual: Sequence[habits.Habit]) -> Iterator[Tree]:
        context = self.context
        outer, context.loose_guards = context.loose_guards, False
        try:
            with habits.explaining(source, usual):
                yield source.tree or self.rows.read(source) or parse_line(source, self.vocabulary)
        except RecursionError:
            raise limits.too_deep(source.whole, "functions and abbreviations") from None
        finally:
            context.loose_guards = outer

    def declare_all(self, abbreviations: bool) -> None:
        for name, (key, declared) in self.keys.items():
            if (declared.section == "where") == abbreviations:
                with self.report.attempt():
                    self.names.find(name, key.span)

    def problem(self) -> Problem:
        document, report = self.document, self.report
        self.declare_all(abbreviations=False)
        before = len(report.found)
        for entry in document.assume:
            with report.attempt():
                self.assume(entry.value)
        # Without a refused assumption, indices and orders may only seem to be out of range.
        self.context.settle(trusted=len(report.found) == before)
        level = self.level()
        report.finish()
        given = (own for own in self.names.symbols.values() if own.role not in ("variable", "abbreviation"))
        return replace(
            level,
            given=self.heritage.given(given),
            assumptions=self.context.facts.assumptions,
            vanished=tuple(self.context.vanished),
            title=document.title,
            latex=document.latex,
        )

    def level(self) -> Problem:
        """All that follows the declarations and assumptions. It lacks what was refused."""
        document, report = self.document, self.report
        self.declare_all(abbreviations=True)
        objective = Value(Tree(), ZERO)
        if document.objective:
            with report.attempt():
                objective = self.objective(document.objective)
        constraints: list[Constraint] = []
        outer, self.context.owed = self.context.owed, []
        for entry in document.constraints:
            with report.attempt():
                constraints += self.constraint(entry)
        owed, self.context.owed = self.context.owed, outer
        for check in owed:
            with report.attempt():
                check(constraints)
        self.check_multipliers()
        kept = self.kept()
        symbols = self.names.symbols
        sections = {symbols[name]: declared.section for name, (_, declared) in self.keys.items() if name in symbols}
        abbreviations = [symbol for symbol, section in sections.items() if section == "where"]
        return Problem(
            document.sense,
            objective.body,
            tuple(symbol for symbol, section in sections.items() if section == "variables"),
            tuple(replace(own, kept=True) if own.name in kept else own for own in constraints),
            abbreviations=self.heritage.abbreviations(abbreviations, objective.body, constraints),
            written=objective.tree,
            span=objective.tree.span,
        )

    def assume(self, source: Source) -> None:
        with self.reading(source, habits.IN_RELATIONS) as tree:
            for fact in relations(tree, self.scope, assumed=True):
                if fact.left.unknown:
                    message = "an assumption is about parameters and sizes, not variables"
                    raise InputError(message, tree.span, "move it under `subject_to`")
                if max(len(self.context.facts.assumptions) + 1, len(self.document.assume)) > limits.MOST_ASSUMPTIONS:
                    raise limits.too_many("assumptions", limits.MOST_ASSUMPTIONS, source.whole)
                if self.scope.refutes(fact):
                    hint = "it contradicts the declarations or the assumptions above it"
                    raise InputError("this assumption can never hold", tree.span, hint)
                if fact not in self.heritage.assumptions:
                    self.context.assume(fact)

    def objective(self, source: Source) -> Value:
        with self.reading(source, habits.IN_OBJECTIVES) as tree:
            value = self.scope.value(tree)
            if value.sizes is None or any(size != ONE for size in value.sizes):
                hint = "add its entries up with `sum(...)`, or take `norm(...)`, `max(...)` or `trace(...)`"
                raise InputError(f"the objective must be a scalar, but {value}", tree.span, hint)
            body = value.array.at(*value.sizes) if value.sizes else value.body
            body = as_real(Value(value.tree, body), "the objective", self.scope).body
            return Value(value.tree, self.scope.finished(body, self.scope.domain, tree.span))

    def constraint(self, entry: Entry) -> list[Constraint]:
        keys = parse_keys(entry.key) if entry.key else []
        for key in keys:
            if key.name in self.multipliers:
                first = self.multipliers[key.name].line
                message = f"the name `{key.name}` is a duplicate: it also names the constraint on line {first}"
                raise InputError(message, key.span, "give each multiplier its own name")
            self.multipliers[key.name] = key.span
        links = self.links(entry.value)
        if len(keys) not in (0, 1, len(links)):
            message = f"there are {len(keys)} names for {counted(len(links), 'relation')}"
            raise InputError(message, keys[0].span, "give one name, or one for each relation of a chain")
        names = [key.name for key in keys] * (len(links) if len(keys) == 1 else 1)
        return [replace(link, name=name) for link, name in zip(links, names, strict=True)] if keys else links

    def links(self, source: Source) -> list[Constraint]:
        with self.reading(source, habits.IN_RELATIONS) as tree:
            return relations(tree, self.scope)

    def check_multipliers(self) -> None:
        for name, span in self.multipliers.items():
            symbol = self.names.symbols.get(name)
            with self.report.attempt():
                if symbol and (name in self.keys or name not in self.heritage.symbols):
                    message = f"`{name}` cannot name a multiplier: the {symbol.role} `{name}` already has that name"
                    raise InputError(message, span, "give the constraint another name")

    def kept(self) -> set[str]:
        kept = set()
        for source in self.document.keep:
            with self.report.attempt():
                if not are_names(source.text):
                    hint = "name a constraint, as in `box: x <= 1`, and list the names, as in `keep: [box, ball]`"
                    raise InputError("`keep` lists the names of constraints", source.whole, hint)
                for key in parse_keys(source):
                    if key.name not in self.multipliers:
                        hint = suggestion(key.name, self.multipliers) or f"name one, as in `{key.name}: x >= 0`"
                        raise InputError(f"`keep` lists `{key.name}`, but no constraint has that name", key.span, hint)
                    kept.add(key.name)
        return kept
