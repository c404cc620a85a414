"""Writes the declarations of a problem, each with the reason for what was inferred."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from dualderive.errors import InputError, Span
from dualderive.inference.axes import shortest
from dualderive.inference.marks import inside, name_of
from dualderive.inference.shapes import Shape
from dualderive.latex_import.facts import Fact
from dualderive.latex_import.prose import IMPLIED
from dualderive.latex_import.selection import FOLLOWER, Selection
from dualderive.parse.document import Declared, Document, Nested, Rows
from dualderive.parse.entry_points import declared_by
from dualderive.parse.source import Source
from dualderive.render.plain import plain, plain_clauses
from dualderive.render.typeset.custom import read_custom
from dualderive.syntax import Apply, Bracket, Clause, Compare, For, Range, Transpose, Tree
from dualderive.trees import ONE, factors_of, names_in, subtrees, transposed


class Written(Source):
    """Text that stands for something in the file. Messages about it point at that."""

    def __init__(self, text: str, span: Span, tree: Tree | None = None) -> None:
        super().__init__(text, span.file, [span.source_line], (0, 0), (0, 0))
        # The parser takes a name for a function's if a bracket follows its span.
        end = span.column - 1 + span.width
        is_called = span.source_line[end : end + 1] == "("
        self.tree, self._span = tree, replace(span, source_line=span.source_line[:end]) if is_called else span

    @staticmethod
    def of(tree: Tree, top: Span) -> Written:
        return Written(plain(tree), tree.span or top, tree)

    def span(self, start: int, end: int) -> Span:
        return self._span

    def emptied(self) -> Source:
        return Written("", self._span)


class Declarations:
    def __init__(
        self, selection: Selection, attributes: Mapping[str, list[str]], levels: Mapping[str, Document]
    ) -> None:
        """Fills `levels`, which has the problem itself under the empty name."""
        self.selection, self.attributes, self.levels, self.top = selection, attributes, levels, selection.top
        self.reasons: dict[str, str] = {}
        given, inference, document = selection.given, selection.inference, levels[""]
        whole = {"variables": given.whole(given.variables), "parameters": given.whole(given.parameters)}
        self.taken = {name for own in whole.values() for name in given.names(own)}
        self.taken |= {name for name in selection.inherited if name not in attributes} | selection.prices
        for name, labels in selection.text.hints.labels.items():
            members = Rows(tuple(Written(own, self.top) for own in labels), self.top)
            is_new = name in inference.numbers and name not in self.taken
            document.declarations += [Declared("sets", Written(name, self.top), members)] * is_new
        for name, shape in inference.sets.items():
            if any(isinstance(own, Range) for own in shape.sizes):
                hint = "a subset is of the numbers from 1 to a size; or write its range in its place"
                raise InputError(f"cannot tell what `{name}` is a subset of", shape.span, hint)
            self.add("sets", name, shape, f"subset({shape.listed})", f"a subset, {shape.reason}")
        for name, shape in inference.abstract.items():
            self.abstract(name, shape)
        for name, shape in inference.symbols.items():
            if name not in selection.definitions:
                self.symbol(name, shape)
        for name in self.bare_sizes():
            if ground := selection.text.hints.subsets.get(name):  # only its size is used
                sizes = ", ".join(plain(shortest(own)) for own in factors_of(ground))
                self.add("sets", name, Shape((), ()), f"subset({sizes})", "")
            else:
                self.add("parameters", name, Shape((), ()), "positive integer", "a size")
        for fact in _in_order(selection.definitions):
            self.definition(fact)
        document.declarations += [declared_by(section, own) for section, texts in whole.items() for own in texts]
        document.latex = dict(self.spellings())

    def add(self, section: str, name: str, shape: Shape, value: str, reason: str) -> None:
        if name not in self.taken:
            key, text = (Written(own, shape.span or self.top) for own in (shape.key(name), value))
            self.levels[self.selection.levels.get(name, "")].declarations.append(Declared(section, key, text))
            self.reasons |= {name: reason} if reason else {}

    def bare_sizes(self) -> list[str]:
        """Those that stand in a formula, and only there."""
        inference = self.selection.inference
        shapes = (*inference.symbols.values(), *inference.sets.values(), *inference.abstract.values())
        trees = (inference.objective, *inference.statements)
        clauses = (own for tree in trees for own in subtrees(tree) if isinstance(own, Clause))
        sizes = (*clauses, *(own for shape in shapes for own in (*shape.clauses, *shape.sizes, shape.member_of or ONE)))
        known = {*inference.symbols, *inference.sets, *(name for own in sizes for name in names_in(own))}
        return sorted(inference.numbers.intersection(name for tree in trees for name in names_in(tree)) - known)

    def abstract(self, name: str, shape: Shape) -> None:
        meanings = self.selection.text.meanings
        if name in meanings.functions:
            kind = f"{meanings.functions[name]}({shape.description()})"
            self.add("functions", name, shape, kind, f"a function, shaped {shape.reason}")
        elif name not in self.taken:
            declaration = f"{shape.key(name)}: {meanings.regions[name]}({shape.listed or 'scalar'})"
            self.levels[""].declarations.append(declared_by("sets", declaration))

    def symbol(self, name: str, shape: Shape) -> None:
        selection, stated = self.selection, self.attributes.get(name, [])
        role = "variable" if name in selection.variables else "data"
        takes_all = role == "variable" or not (stated or shape.member_of)
        shared = [word for own, word in selection.text.said_of_all if own == role and takes_all]
        words = list(dict.fromkeys([*stated, *selection.given.attributes(name), *shared]))
        if "invertible" in words:  # it is of use only beside psd
            words = ["pd" if own == "psd" else own for own in words if own != "invertible"]
        if "diagonal" in words:  # its signs are those of its diagonal
            words = [{"positive": "pd", "nonnegative": "psd", "diagonal": "symmetric"}.get(own, own) for own in words]
        words = [word for word in words if not any(word in IMPLIED.get(other, ()) for other in words)]
        reasons = []
        if selection.text.hints.is_complex:
            words = self.over_complex(name, shape, words)
        if selection.variables.get(name):
            reasons.append(f"a variable, {selection.variables[name]}")
        elif role == "data" and name not in selection.said.data:
            reasons.append("data, as nothing makes it a variable")
        if shape.reason:
            noun = "a family" if shape.clauses else ("a scalar", "a vector", "a matrix")[len(shape.sizes)]
            reasons.append(f"{noun}, {shape.reason}")
        if shape.symmetric and not {"symmetric", "hermitian", "psd", "pd"} & set(words):
            reasons.append("symmetric, as its use needs that")
        section = "uncertain" if name in selection.uncertain else "variables" if role == "variable" else "parameters"
        self.add(section, name, shape, shape.description(words), "; ".join(reasons))

    def over_complex(self, name: str, shape: Shape, words: list[str]) -> list[str]:
        """Data is complex unless something makes it real. For a variable that would change the problem."""
        layout = self.selection.inference.sizes.layouts[name]
        is_open = shape.reason and min(layout.counts) < len(layout.axes) and set(words) <= {"psd", "pd"}
        if is_open and name in self.selection.variables and name not in self.taken:
            hint = rf"say `{name} \in \mathbb{{C}}^n` or `{name} \in \mathbb{{R}}^n`"
            raise InputError(f"`{name}` could be real or complex", shape.span, hint)
        if not (is_open or "complex" in words or "hermitian" in words):
            return words
        is_hermitian = shape.symmetric or not {"hermitian", "psd", "pd"}.isdisjoint(words)
        return [
            "hermitian" if is_hermitian else "complex",
            *(own for own in words if own not in ("complex", "hermitian")),
        ]

    def definition(self, fact: Fact) -> None:
        equation, value, span = inside(fact.tree), fact.value, fact.tree.span or self.top
        is_row = isinstance(equation, Compare) and isinstance(equation.operands[0], Transpose)
        is_listed = isinstance(value, Transpose) and isinstance(value.operand, Bracket)
        value = transposed(value) if is_listed or (is_row and not isinstance(value, Bracket)) else value
        clauses = fact.tree.clauses if isinstance(fact.tree, For) else ()
        order = [own for index in fact.indices for own in clauses if name_of(index) == own.names[0]]
        key = Written(f"{fact.name}[{plain_clauses(order)}]" if order else fact.name, span)
        declarations = self.levels[self.home(fact)].declarations
        if fact.sense:
            declarations += [Declared("where", key, self.levels[fact.statement.level])] * (fact.name != FOLLOWER)
        elif order or names_in(value) or any(isinstance(own, Apply) for own in subtrees(value)):
            declarations.append(Declared("where", key, Written.of(value, span)))
        else:
            declarations.append(Declared("parameters", key, _constant(value, span)))

    def home(self, definition: Fact) -> str:
        """The innermost problem whose variables it depends on."""
        selection, own_level = self.selection, definition.statement.level
        inner = [own.tree for own in selection.facts if own.statement.level == own_level] if definition.sense else []
        owners = {selection.levels.get(name) for tree in (definition.tree, *inner) for name in names_in(tree)}
        earlier = itertools.takewhile(lambda level: level != own_level or not definition.sense, self.levels)
        return [level for level in ("", *earlier) if not level or (level in owners and level != FOLLOWER)][-1]

    def spellings(self) -> Iterator[tuple[str, str]]:
        """Of the names that would not be printed as they were typed."""
        inference, facts = self.selection.inference, self.selection.facts
        names = {*inference.symbols, *inference.abstract, *(own for fact in facts for own in fact.multipliers)}
        names |= inference.numbers
        for name, markup in self.selection.text.typed.items():
            if name in names and markup.replace("\\", "").replace("_{", "").replace("}", "") != name:
                with contextlib.suppress(InputError):
                    read_custom(markup)
                    yield name, markup


def _constant(tree: Tree, span: Span) -> Nested:
    if isinstance(tree, Bracket):
        return Rows(tuple(_constant(item, span) for item in tree.items), span)
    return Written(plain(tree), tree.span or span)


def _in_order(definitions: Mapping[str, Fact]) -> Sequence[Fact]:
    """Each after those that it uses."""
    waiting, ordered = dict(definitions), []
    while waiting:
        ready = (name for name, fact in waiting.items() if waiting.keys().isdisjoint(names_in(fact.value)))
        ordered.append(waiting.pop(next(ready, next(iter(waiting)))))
    return ordered
