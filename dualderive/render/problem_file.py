"""A problem as a file in the format that the parser reads."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import yaml

from dualderive.expr import ONE, ZERO, Constraint, Node, Symbol
from dualderive.expr.labels import listed_members
from dualderive.functions.abstract import is_membership
from dualderive.model import Nesting, Problem
from dualderive.model.names import numbered
from dualderive.prove import Facts
from dualderive.render.lift import Declaration, Lifter, Line
from dualderive.render.lift.hidden import Hidden, Respeller
from dualderive.render.lift.shapes import shape_of
from dualderive.render.plain import plain, plain_clauses
from dualderive.syntax import Tree
from dualderive.trees import names_in, number

# Text that YAML takes as it stands: it starts with no indicator, and has no `: ` or ` #`.
_PLAIN_START = re.compile(r"""[^\s\-?:,\[\]{}#&*!|>'"%@`]|-\S""")
_NAMES_IN_A_KEY = 8


def problem_yaml(problem: Problem, style: Problem | None = None, comments: Mapping[str, str] = {}) -> str:
    """The whole file. `style` is the problem whose notation to keep: for a dual, its primal. `comments` are by name."""
    renamed: dict[str, str] = {}
    while True:
        try:
            return "".join(f"{line}\n" for line in _File(problem, style or problem, renamed, comments).lines())
        except Hidden as hidden:
            # Data files go by the names of what is given, so only the other names may change.
            if hidden.symbol in problem.given:
                raise
            taken = {symbol.name for symbol in problem.symbols}
            renamed[hidden.symbol.name] = next(name for name in numbered(hidden.symbol.name) if name not in taken)


def _quoted(text: str) -> str:
    if text.isprintable() and _PLAIN_START.match(text) and not (": " in text or " #" in text or text[-1] in ": "):
        return text
    return yaml.dump(text, default_style='"', allow_unicode=True, width=2**30).rstrip("\n")


class _File:
    def __init__(
        self, problem: Problem, style: Problem, renamed: Mapping[str, str], comments: Mapping[str, str]
    ) -> None:
        self._problem, self._renamed, self._comments = problem, renamed, comments
        self._lifter = Lifter(style, others=problem.symbols)
        self._abbreviations = _used_abbreviations(problem)
        self._symbols = {symbol.name: symbol for symbol in (*problem.given, *problem.variables, *self._abbreviations)}
        self._respeller = Respeller(self._symbols, renamed)
        self._assumptions = _stated_assumptions(problem)

    def lines(self) -> Iterator[str]:
        problem, lifter = self._problem, self._lifter
        yield from (f"# {old} is written {new}, so as not to hide the function." for old, new in self._renamed.items())
        if problem.title:
            yield f"title: {_quoted(problem.title)}"
        yield from _section("sets", self._declared(self._given("set", "cone")))
        yield from _section("parameters", self._declared(self._parameters()))
        yield from _section("functions", self._declared(self._given("function")))
        yield from _section("assume", (f"- {self._value(line.tree)}" for line in lifter.constraints(self._assumptions)))
        yield from self._level(problem, self._abbreviations)
        spellings = (
            (self._renamed.get(name, name), text) for name, text in problem.latex.items() if name in self._symbols
        )
        yield from _section("latex", (f"{_quoted(name)}: {_quoted(text)}" for name, text in spellings))

    def _level(self, problem: Problem, abbreviations: Sequence[Symbol]) -> Iterator[str]:
        lifter, nesting = self._lifter, problem.nesting or Nesting()
        variables, constraints = lifter.bounded(problem)
        yield from _section("variables", self._declared(variables))
        yield from _section("uncertain", self._declared(list(map(lifter.declaration, nesting.uncertain))))
        inner = {own.name: own.problem for own in nesting.inner}
        entries = sorted((*abbreviations, *inner), key=lambda symbol: symbol.serial) if inner else abbreviations
        yield from _section("where", (line for own in entries for line in self._definition(own, inner.get(own))))
        yield from self._constraints(lifter.constraints(nesting.uncertainty_set), "uncertainty_set")
        if follower := nesting.follower:
            yield from _section("follower", self._level(follower, follower.abbreviations))
        yield f"{problem.sense}: {self._value(lifter.objective(problem))}"
        yield from self._constraints(constraints, "subject_to")

    def _definition(self, symbol: Symbol, inner: Problem | None) -> Iterator[str]:
        if inner is None:
            declaration, body = self._lifter.definition(symbol)
            yield f"{_quoted(self._key(declaration))}: {self._value(body)}"
        else:
            key = self._key(Declaration(symbol, *self._lifter.clauses(symbol.domain)))
            yield from _section(_quoted(key), self._level(inner, inner.abbreviations))

    def _given(self, *roles: str) -> list[Declaration]:
        def role(symbol: Symbol) -> str:
            return "set" if symbol.kind.mapping == "set" or listed_members(symbol) else symbol.role

        return [self._lifter.declaration(symbol) for symbol in self._problem.given if role(symbol) in roles]

    def _parameters(self) -> list[Declaration]:
        """With the sizes that the formulas use and no declaration brings in."""
        problem = self._problem
        declared = (symbol for symbol in (*problem.given, *problem.variables) if symbol.role != "size")
        introduced = _symbols_in(
            part for symbol in declared for part in (*symbol.domain.guards, symbol.member_of or ZERO)
        )
        used = _symbols_in(_formulas(problem, self._assumptions, self._abbreviations))
        wanted = (s for s in problem.given if s.role == "parameter" or (s.role == "size" and s in used - introduced))
        return list(map(self._lifter.declaration, itertools.filterfalse(listed_members, wanted)))

    def _value(self, tree: Tree) -> str:
        return _quoted(plain(self._respeller.tree(tree)))

    def _key(self, declaration: Declaration) -> str:
        name, respelt = self._renamed.get(declaration.name, declaration.name), self._respeller.tree
        family = plain_clauses(
            map(respelt, declaration.clauses), declaration.condition and respelt(declaration.condition)
        )
        return f"{name}[{family}]" if family else name

    def _declared(self, declarations: Sequence[Declaration]) -> Iterator[str]:
        """Neighbours with one description share a key."""

        def likeness(declaration: Declaration) -> tuple[str, str]:
            alone = declaration.clauses or declaration.symbol.value is not None or declaration.name in self._comments
            return _description(declaration), declaration.name if alone else ""

        for (description, name), group in itertools.groupby(declarations, likeness):
            keys = list(map(self._key, group))
            description += f"  # {self._comments[name]}" if name in self._comments else ""
            for start in range(0, len(keys), _NAMES_IN_A_KEY):
                yield f"{_quoted(', '.join(keys[start : start + _NAMES_IN_A_KEY]))}: {description}"

    def _constraints(self, lines: Sequence[Line], section: str) -> Iterator[str]:
        taken = set(self._symbols)
        wished = taken | {constraint.name for line in lines for constraint in line.constraints}
        spare = (name for number in itertools.count(1) if (name := f"kept{number}") not in wished)
        keys, kept = list[str](), list[str]()
        for line in lines:
            names = list(dict.fromkeys(c.name for c in line.constraints if c.name))
            names = names if taken.isdisjoint(names) else []
            if line.constraints[0].kept and not is_membership(line.constraints[0]):
                names = names or [next(spare)]
                kept += names
            taken.update(names)
            keys.append(", ".join(names))
        mark = "" if all(keys) else "- "
        items = zip((f"{_quoted(key)}: " if key else "" for key in keys), lines, strict=True)
        yield from _section(section, (f"{mark}{key}{self._value(line.tree)}" for key, line in items))
        if kept:
            yield f"keep: [{', '.join(kept)}]"


def _section(key: str, items: Iterable[str]) -> Iterator[str]:
    if indented := [f"  {item}" for item in items]:
        yield f"{key}:"
        yield from indented


def _description(declaration: Declaration) -> str:
    symbol, sizes = declaration.symbol, ", ".join(map(plain, declaration.shape))
    if members := listed_members(symbol):
        return yaml.dump(members, default_flow_style=True, allow_unicode=True, width=2**30).rstrip("\n")
    if symbol.value is not None:
        return _constant(symbol.value)
    if symbol.role in ("set", "cone"):
        return f"{'subset' if symbol.role == 'set' else 'cone'}({sizes})"
    shape = f"{declaration.kind}({sizes})" if sizes else ""
    if symbol.kind.mapping == "set":
        return f"convex set({sizes or 'scalar'})"
    if symbol.role == "function":
        return f"{symbol.kind.mapping}({shape or 'scalar'})"
    member = [] if declaration.member_of is None else [f"member({plain(declaration.member_of)})"]
    return _quoted(" ".join([*declaration.attributes, *member, shape]).strip() or "scalar")


def _constant(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_constant, value))}]"
    return plain(number(value, decimal=True))


def _stated_assumptions(problem: Problem) -> list[Constraint]:
    """The user's own, and those that their text implied and the shapes in this file do not."""
    if all(assumption.written for assumption in problem.assumptions):
        return list(problem.assumptions)
    shaped = (s for s in (*problem.given, *problem.variables) if s.domain.rank and shape_of(s).declared)
    nonempty = [
        Constraint(symbol.domain.outer, size, ">=", ONE) for symbol in shaped for size in shape_of(symbol).sizes
    ]
    facts = Facts([*(assumption for assumption in problem.assumptions if assumption.written), *nonempty])
    return [assumption for assumption in problem.assumptions if assumption.written or not facts.satisfies(assumption)]


def _formulas(problem: Problem, assumptions: Sequence[Constraint], abbreviations: Sequence[Symbol]) -> Iterator[Node]:
    yield problem.objective
    for relation in (*problem.constraints, *assumptions):
        yield from (relation.left, relation.right, *relation.domain.guards)
    for symbol in abbreviations:
        yield from (symbol.definition or ZERO, *symbol.domain.guards)


def _symbols_in(nodes: Iterable[Node]) -> set[Symbol]:
    return {symbol for node in nodes for symbol in node.symbols}


def _used_abbreviations(problem: Problem) -> list[Symbol]:
    """In order, those that the rest of the file mentions."""
    if not problem.abbreviations or problem.nesting:
        return list(problem.abbreviations)
    declared = (guard for symbol in (*problem.given, *problem.variables) for guard in symbol.domain.guards)
    names = {symbol.name for symbol in _symbols_in((*_formulas(problem, problem.assumptions, ()), *declared))}
    names |= _names_in(problem.written, *(own.written for own in (*problem.constraints, *problem.assumptions)))
    used = []
    for symbol in reversed(problem.abbreviations):
        if symbol.name in names:
            used.append(symbol)
            names |= {inner.name for inner in _symbols_in((symbol.definition or ZERO, *symbol.domain.guards))}
            names |= _names_in(symbol.written)
    return used[::-1]


def _names_in(*written: Tree | None) -> set[str]:
    """A term that cancels is still in the user's text."""
    return {name for tree in written if tree for name in names_in(tree)}
