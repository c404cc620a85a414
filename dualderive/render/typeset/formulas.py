"""The formulas of a step as syntax trees."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from dualderive.expr import Constraint, Entry, Expr, Family, Symbol
from dualderive.model import Problem, Step
from dualderive.model.notes import (
    Cases,
    Chain,
    Display,
    Extremum,
    Formula,
    Infinity,
    Named,
    Program,
    Sentence,
    Subdifferential,
    Total,
)
from dualderive.render.lift import Lifter
from dualderive.render.lift.trees import negation, numeral
from dualderive.render.plain import plain
from dualderive.render.typeset.extras import Evaluated, Extra
from dualderive.render.typeset.indexing import Indexing
from dualderive.render.typeset.shapes import Shapes
from dualderive.syntax import Bracket, Compare, For, Keyword, Name, Subscript, Sum, Tree

_OTHER_LETTERS = {"L": ("L", "Lcal", "Lambda", "Lagrangian"), "g": ("g", "q", "h", "phi", "G", "psi", "dual")}
Written = TypeVar("Written", Constraint, Problem, Symbol)


def _symbols_in(item: object) -> Iterator[Symbol]:
    match item:
        case Symbol():
            yield item
        case Expr():
            yield from sorted(item.symbols, key=lambda symbol: symbol.name)
        case tuple():
            for part in item:
                yield from _symbols_in(part)
        case Problem():
            yield from item.symbols
        case Family():
            yield from _symbols_in(item.body)
        case Constraint():
            yield from _symbols_in((item.left, item.right))
        case (
            Step()
            | Sentence()
            | Display()
            | Program()
            | Named()
            | Extremum()
            | Total()
            | Cases()
            | Subdifferential()
            | Chain()
        ):
            yield from _symbols_in(tuple(getattr(item, field) for field in item.__slots__))


def covers(symbol: Symbol, constraint: Constraint) -> bool:
    """Whether the constraint has one entry for each of the symbol's, index for index."""
    own, domain = symbol.domain, constraint.domain
    return len(own.indices) == len(domain.indices) and set(own.guards_at(domain.entries)) == set(domain.guards)


class Formulas:
    """Lifts in the notation of `problem`. With `typeset`, the trees are for reading and need not parse back."""

    def __init__(self, problem: Problem, steps: Sequence[Step], typeset: bool = True) -> None:
        self.problem, self.typeset = problem, typeset
        self.symbols: dict[str, Symbol] = {}
        for symbol in _symbols_in((problem, *steps)):
            self.symbols.setdefault(symbol.name, symbol)
        self.lifter = Lifter(problem, typeset, self.symbols.values())
        self.shapes = Shapes(self.symbols)
        taken = {*self.symbols, *(index.hint for symbol in problem.symbols for index in symbol.domain.outer.indices)}
        self._indexing = Indexing(problem, self.lifter, self.shapes)
        self._letters = {
            name: next((other for other in others if other not in taken), name + "_")
            for name, others in _OTHER_LETTERS.items()
        }

    def meet(self, item: object) -> None:
        """Notes which symbol each name stands for here, as a later step may give a name to another."""
        self.symbols.update((symbol.name, symbol) for symbol in _symbols_in(item))

    def tree(self, formula: Formula) -> Tree:
        self.meet(formula)
        with self.lifter.formula():
            return self._tree(formula)

    def _each(self, formulas: Iterable[Formula]) -> tuple[Tree, ...]:
        return tuple(map(self._tree, formulas))

    def _conditions(self, constraints: Iterable[Constraint]) -> tuple[Tree, ...]:
        return tuple(line.tree for line in self.lifter.constraints(map(self.legible, constraints)))

    def _tree(self, formula: Formula) -> Tree:
        match formula:
            case Symbol():
                return Name(formula.name)
            case Expr() | Family():
                return self.lifter.value(formula)
            case Constraint():
                return self.lifter.constraint(self.legible(formula))
            case Infinity():
                return Keyword("inf") if formula.sign > 0 else negation(Keyword("inf"))
            case Named():
                head: Tree = Name(self._letters.get(formula.name, formula.name))
                head = Subscript(head, self._each(formula.subscripts)) if formula.subscripts else head
                return Evaluated(plain(head), self._each(formula.arguments), head) if formula.arguments else head
            case Extremum():
                return self._extremum(formula)
            case Total():
                parts = self._each(part for part in formula.parts if not isinstance(part, Expr) or part)
                terms = [term for part in parts for term in (part.terms if isinstance(part, Sum) else ((1, part),))]
                return Sum(tuple(terms)) if terms else numeral(0)
            case Cases():
                parts = (*self._each((formula.value, formula.otherwise)), *self._conditions(formula.conditions))
                return Extra("cases", parts) if formula.conditions else parts[0]
            case Subdifferential():
                return Extra("subdifferential", self._each((formula.body, formula.argument)))
        return self._chain(formula)

    def _extremum(self, extremum: Extremum) -> Tree:
        """Under the operator there is room for α ≥ 0, but not for its indices."""
        signs, others = [], []
        for own in extremum.conditions:
            symbol = own.left.atom.symbol if isinstance(own.left.atom, Entry) else None
            whole = symbol and covers(symbol, own) and own.left == symbol.at(*own.domain.entries)
            if symbol and whole and symbol in extremum.over and not own.right and not own.cone:
                signs.append(Compare((Name(symbol.name), numeral(0)), (own.relation,)))
            else:
                others.append(own)
        parts = (Bracket(self._each(extremum.over)), self._tree(extremum.body), *signs, *self._conditions(others))
        return Extra(f"{extremum.operator}_over", parts) if extremum.over else parts[1]

    def _chain(self, chain: Chain) -> Tree:
        outer, operands = chain.domain.outer, chain.operands
        head = self.lifter.clauses(outer) if outer.indices or outer.guards else None
        body = Compare(self._each(operands), chain.relations)
        by_entry = any(isinstance(side, Bracket) and isinstance(side.items[0], For) for side in body.operands)
        if by_entry and all(isinstance(side, Family) and side.domain == chain.domain for side in operands):
            entries = tuple(side.body for side in operands if isinstance(side, Family))
            return self._chain(Chain(entries, chain.relations, chain.domain.with_rank(0)))
        return head.over(body) if head else body

    def legible(self, item: Written) -> Written:
        """With what the user wrote made ready for paper."""
        written = self._indexing(item.written) if self.typeset else item.written
        return item if written is item.written else replace(item, written=written)
