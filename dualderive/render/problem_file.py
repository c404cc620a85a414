"""A problem as a file in the format that the parser reads."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import yaml

from dualderive.expr import Constraint, Node, Symbol
from dualderive.model import Problem
from dualderive.render.lift import Declaration, Lifter, Line
from dualderive.render.lift.hidden import without_hidden_functions
from dualderive.render.lift.trees import subtrees
from dualderive.render.plain import plain, plain_clauses
from dualderive.syntax import Name, Number, Tree

# Text that YAML takes as it stands: it starts with no indicator, and has no `: ` or ` #`.
_PLAIN_START = re.compile(r"""[^\s\-?:,\[\]{}#&*!|>'"%@`]|-\S""")
_PLAIN_BREAK = re.compile(r":\s|\s#|[:\s]$")
_NAMES_IN_A_KEY = 8
_FUNCTION_KINDS = ("norm", "affine", "convex", "concave", "function")


def problem_yaml(problem: Problem, style: Problem | None = None) -> str:
    """The whole file. `style` is the problem whose notation to keep: for a dual, its primal."""
    return "".join(f"{line}\n" for line in _File(problem, style or problem).lines())


def _quoted(text: str) -> str:
    if text.isprintable() and _PLAIN_START.match(text) and not _PLAIN_BREAK.search(text):
        return text
    return yaml.dump(text, default_style='"', allow_unicode=True, width=2**30).rstrip("\n")


class _File:
    def __init__(self, problem: Problem, style: Problem) -> None:
        self._problem = problem
        self._lifter = Lifter(style, others=problem.symbols)
        self._abbreviations = _used_abbreviations(problem)
        self._names = {symbol.name for symbol in (*problem.given, *problem.variables, *self._abbreviations)}

    def lines(self) -> Iterator[str]:
        problem, lifter = self._problem, self._lifter
        variables, constraints = lifter.bounded(problem)
        if problem.title:
            yield f"title: {_quoted(problem.title)}"
        yield from _section("sets", self._declared(self._given("set", "cone")))
        yield from _section("parameters", self._declared(self._given("parameter")))
        yield from _section("functions", self._declared(self._given("function")))
        yield from _section("assume", (f"- {self._value(line.tree)}" for line in lifter.constraints(self._assumed())))
        yield from _section("variables", self._declared(variables))
        definitions = map(lifter.definition, self._abbreviations)
        yield from _section("where", (f"{_quoted(self._key(own))}: {self._value(body)}" for own, body in definitions))
        yield f"{problem.sense}: {self._value(lifter.objective(problem))}"
        yield from self._constraints(constraints)
        spellings = ((name, text) for name, text in problem.latex.items() if name in self._names)
        yield from _section("latex", (f"{_quoted(name)}: {_quoted(text)}" for name, text in spellings))

    def _given(self, *roles: str) -> list[Declaration]:
        return [self._lifter.declaration(symbol) for symbol in self._problem.given if symbol.role in roles]

    def _assumed(self) -> list[Constraint]:
        """The user's own facts, and those that the sizes in their problem implied, which this one may not imply."""
        return list(self._problem.assumptions)

    def _text(self, tree: Tree) -> str:
        return plain(without_hidden_functions(tree, self._names))

    def _value(self, tree: Tree) -> str:
        return _quoted(self._text(tree))

    def _key(self, declaration: Declaration) -> str:
        family = plain_clauses(declaration.clauses, declaration.condition)
        return f"{declaration.name}[{family}]" if family else declaration.name

    def _declared(self, declarations: Sequence[Declaration]) -> Iterator[str]:
        """Neighbours with one description share a key."""

        def likeness(declaration: Declaration) -> tuple[str, object]:
            alone = declaration.clauses or declaration.symbol.value is not None
            return _description(declaration), declaration.name if alone else None

        for (description, _), group in itertools.groupby(declarations, likeness):
            keys = list(map(self._key, group))
            for start in range(0, len(keys), _NAMES_IN_A_KEY):
                yield f"{_quoted(', '.join(keys[start : start + _NAMES_IN_A_KEY]))}: {description}"

    def _constraints(self, lines: Sequence[Line]) -> Iterator[str]:
        spare = (name for number in itertools.count(1) if (name := f"kept{number}") not in self._names)
        keys, kept = list[str](), list[str]()
        for line in lines:
            names = list(dict.fromkeys(c.name for c in line.constraints if c.name))
            if line.constraints[0].kept:
                names = names or [next(spare)]
                kept += names
            keys.append(", ".join(names))
        mark = "" if all(keys) and len(set(keys)) == len(keys) else "- "
        items = zip((f"{_quoted(key)}: " if key else "" for key in keys), lines, strict=True)
        yield from _section("subject_to", (f"{mark}{key}{self._value(line.tree)}" for key, line in items))
        if kept:
            yield f"keep: [{', '.join(map(_quoted, dict.fromkeys(kept)))}]"


def _section(key: str, items: Iterable[str]) -> Iterator[str]:
    if indented := [f"  {item}" for item in items]:
        yield f"{key}:"
        yield from indented


def _description(declaration: Declaration) -> str:
    symbol, sizes = declaration.symbol, ", ".join(map(plain, declaration.shape))
    if symbol.value is not None:
        return _constant(symbol.value)
    if symbol.role in ("set", "cone"):
        return f"{'subset' if symbol.role == 'set' else 'cone'}({sizes})"
    shape = f"{declaration.kind}({sizes})" if sizes else ""
    if symbol.role == "function":
        return f"{next(kind for kind in _FUNCTION_KINDS if kind in symbol.attributes)}({shape or 'scalar'})"
    member = [] if declaration.member_of is None else [f"member({plain(declaration.member_of)})"]
    return _quoted(" ".join([*declaration.attributes, *member, shape]).strip() or "scalar")


def _constant(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_constant, value))}]"
    return ("-" if value < 0 else "") + plain(Number(Fraction(abs(value)), decimal=True))


def _used_abbreviations(problem: Problem) -> list[Symbol]:
    """In order, those that the rest of the file mentions."""
    relations = (*problem.constraints, *problem.assumptions)
    domains = [symbol.domain for symbol in problem.symbols] + [relation.domain for relation in relations]
    nodes: list[Node | Constraint] = [problem.objective, *relations, *(g for domain in domains for g in domain.guards)]
    names = {symbol.name for node in nodes for symbol in node.symbols}
    written = [problem.written, *(relation.written for relation in relations)] if problem.abbreviations else []
    used = []
    for symbol in reversed(problem.abbreviations):
        while written:
            tree = written.pop()
            names.update(own.text for own in (subtrees(tree) if tree else ()) if isinstance(own, Name))
        if symbol.name in names and symbol.definition is not None:
            used.append(symbol)
            names.update(inner.name for inner in symbol.definition.symbols)
            written.append(symbol.written)
    return used[::-1]
