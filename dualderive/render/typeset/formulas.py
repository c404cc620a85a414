"""The formulas of a step as syntax trees."""

from __future__ import annotations

import functools
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TypeVar

from dualderive.analysis.proper_domains import ranges, sides
from dualderive.expr import Constraint, Domain, Entry, Expr, Family, Group, Symbol
from dualderive.model import Problem, Step
from dualderive.model.conditions import Condition, InRange, Interior
from dualderive.model.notes import (
    AtOptimum,
    Cases,
    Chain,
    Derivative,
    Extremum,
    Formula,
    Infinity,
    Joint,
    Named,
    Spelt,
    Subdifferential,
    Total,
    WholeValued,
)
from dualderive.render.lift import Lifter
from dualderive.render.lift.monomials import positive_first
from dualderive.render.plain import plain
from dualderive.render.typeset.extras import WHOLE_VALUES, Evaluated, Extra
from dualderive.render.typeset.indexing import Indexing
from dualderive.render.typeset.shapes import Shapes
from dualderive.syntax import Bracket, Compare, For, Keyword, Member, Name, Number, Subscript, Sum, Tree
from dualderive.trees import negation, numeral, rewritten

_OTHER_LETTERS = {
    "L": ("L", "Lcal", "Lambda", "Lagrangian"),
    "g": ("g", "q", "h", "phi", "G", "psi", "dual"),
    "gap": ("gap", "Gap"),
    "p*": ("p*", "f*", "v*", "P*", "primal*"),
    "d*": ("d*", "g*", "q*", "D*", "dual*"),
}
_DEFINITE = {">>": "≻", "<<": "≺"}
_MATHEMATICS = (Expr, Symbol, Problem, Constraint, Interior, InRange)
Written = TypeVar("Written", Constraint, Problem, Symbol)


def _leaves(item: object) -> Iterator[Expr | Symbol | Problem | Condition]:
    """The mathematics in steps, blocks and formulas."""
    waiting = [item]
    while waiting:
        if (parts := _parts_of(type(item := waiting.pop()))) is None:  # type: ignore[arg-type]
            yield item  # type: ignore[misc]
        elif parts:
            waiting += [getattr(item, name) for name in parts]
        elif isinstance(item, tuple):
            waiting += reversed(item)


@functools.cache
def _parts_of(kind: type) -> tuple[str, ...] | None:
    """The fields to look in, from the last; None for the mathematics itself."""
    if issubclass(kind, _MATHEMATICS):
        return None
    return () if issubclass(kind, Domain | Tree) else tuple(reversed(getattr(kind, "__dataclass_fields__", ())))


def _values_in(item: object) -> Iterator[tuple[Expr, Domain]]:
    for leaf in _leaves(item):
        if isinstance(leaf, Expr | Constraint):
            yield (leaf, Domain()) if isinstance(leaf, Expr) else (leaf.excess, leaf.domain)
        elif isinstance(leaf, Problem):
            yield from sides(leaf)


def _symbols_in(item: object) -> list[Symbol]:
    """In a repeatable order: as declared, and then by name."""
    declared, mentioned = list[Symbol](), set[Symbol]()
    for leaf in _leaves(item):
        if isinstance(leaf, Problem):
            declared += leaf.symbols
        else:
            mentioned.update((leaf,) if isinstance(leaf, Symbol) else leaf.symbols)
    return declared + sorted(mentioned.difference(declared), key=lambda symbol: (symbol.name, symbol.role))


def _with_signs_together(trees: Iterable[Tree]) -> Iterator[Tree]:
    """x, y >= 0 for x >= 0 and y >= 0."""

    def sign(tree: Tree) -> str | None:
        match tree:
            case Compare((Name(), Number(value=0)), ((">=" | "<=") as relation,)):
                return relation
        return None

    for relation, group in groupby(trees, sign):
        run = list(group)
        names = [tree.operands[0] for tree in run if isinstance(tree, Compare)]
        yield from [Compare((Extra("all_of", tuple(names)), numeral(0)), (relation,))] if relation and run[1:] else run


def _inside(tree: Tree) -> Tree:
    """A matrix inequality or a membership, made strict."""
    match tree:
        case For():
            return replace(tree, body=_inside(tree.body))
        case Compare():
            return replace(tree, relations=tuple(_DEFINITE[relation] for relation in tree.relations))
    assert isinstance(tree, Member)
    return replace(tree, container=Extra("interior", (tree.container,)))


def covers(symbol: Symbol, constraint: Constraint) -> bool:
    """Whether the constraint has one entry for each of the symbol's, index for index."""
    own, domain = symbol.domain, constraint.domain
    return len(own.indices) == len(domain.indices) and set(own.guards_at(domain.entries)) == set(domain.guards)


def _as_sign(condition: Condition | WholeValued, symbols: Container[object]) -> Tree | None:
    """x >= 0, if it gives the whole of one of the symbols a sign."""
    own = condition.constraint if isinstance(condition, Interior) else condition
    if not isinstance(own, Constraint) or own.right or own.cone or not isinstance(entry := own.left.atom, Entry):
        return None
    if entry.symbol not in symbols or entry.place != own.domain.entries or not covers(entry.symbol, own):
        return None
    tree = Compare((Name(entry.symbol.name), numeral(0)), (own.relation,))
    return tree if own is condition else _inside(tree)


class Formulas:
    """Lifts in the notation of `problem`. With `typeset`, the trees are for reading and need not parse back."""

    def __init__(self, problem: Problem, steps: Sequence[Step], typeset: bool = True) -> None:
        self.problem, self.typeset, self._steps = problem, typeset, tuple(steps)
        self.symbols: dict[str, Symbol] = {}
        for symbol in _symbols_in((problem, *steps)):
            self.symbols.setdefault(symbol.name, symbol)
        self.lifter = Lifter(problem, typeset, self.symbols.values())
        self.shapes = Shapes(self.symbols)
        taken = {*self.symbols, *(index.hint for symbol in problem.symbols for index in symbol.domain.outer.indices)}
        taken |= {f"{name}*" for name, symbol in self.symbols.items() if symbol.unknown or symbol.role == "function"}
        self._indexing = Indexing(self.lifter, self.shapes)
        self._letters = {
            name: next((other for other in others if other not in taken), name + "_")
            for name, others in _OTHER_LETTERS.items()
        }

    @functools.cached_property
    def all_definite(self) -> bool:
        """Whether each x' pinv(X) x in the steps has an X that is proved definite."""
        facts = self.problem.facts()
        return not any(any(ranges(value, facts, domain)) for value, domain in _values_in((self.problem, *self._steps)))

    def meet(self, item: object) -> None:
        """Notes which symbol each name stands for here, as a later step may give a name to another."""
        self.symbols.update((symbol.name, symbol) for symbol in _symbols_in(item))

    def tree(self, formula: Formula) -> Tree:
        self.meet(formula)
        with self.lifter.formula():
            return self._tree(formula)

    def _each(self, formulas: Iterable[Formula]) -> tuple[Tree, ...]:
        return tuple(map(self._tree, formulas))

    def joined(self, constraints: Sequence[Constraint]) -> tuple[Tree, ...]:
        """On as few lines as an author would use."""
        self.meet(tuple(constraints))
        return self._conditions(constraints)

    def _conditions(self, conditions: Sequence[Condition | WholeValued]) -> tuple[Tree, ...]:
        constraints = [self.legible(own) for own in conditions if isinstance(own, Constraint)]
        trees = [line.tree for line in self.lifter.constraints(constraints)]
        others = self._each(own for own in conditions if not isinstance(own, Constraint))
        return (*(_with_signs_together(trees) if self.typeset else trees), *others)

    def _tree(self, formula: Formula) -> Tree:
        match formula:
            case Symbol():
                return self.lifter.name(formula)
            case Expr():
                return self.lifter.value(formula)
            case Family():
                return positive_first(self.lifter.value(formula))
            case Constraint():
                return self.lifter.constraint(self.legible(formula))
            case Interior():
                return _inside(self._tree(formula.constraint))
            case InRange():
                vector, matrix = (self._tree(Family(*own.open())) for own in (formula.vector, formula.matrix))
                return self._over(formula.domain, Compare((vector, Extra("range", (matrix,))), ("in",)))
            case WholeValued():
                return self._whole_valued(formula.variable)
            case Joint():
                parts = self._each(formula.parts)
                return Extra("tuple", parts) if parts[1:] else parts[0]
            case Infinity():
                return Keyword("inf") if formula.sign > 0 else negation(Keyword("inf"))
            case Named():
                head: Tree = Name(self._letters.get(formula.name, formula.name))
                head = Subscript(head, self._each(formula.subscripts)) if formula.subscripts else head
                return Evaluated(plain(head), self._each(formula.arguments), head) if formula.arguments else head
            case Extremum():
                return self._extremum(formula)
            case Total():
                return self._total([part for part in formula.parts if not isinstance(part, Expr) or part])
            case Cases():
                parts = (*self._each((formula.value, formula.otherwise)), *self._conditions(formula.conditions))
                return Extra("cases", parts) if formula.conditions else parts[0]
            case Subdifferential():
                return Extra("subdifferential", self._each((formula.body, formula.argument)))
            case Spelt():
                return formula.tree
            case Derivative():
                return Extra("partial", self._each((formula.of, formula.by)))
            case AtOptimum():
                return rewritten(self._tree(formula.formula), self._starred)
        return self._chain(formula)

    def _starred(self, tree: Tree) -> Tree:
        if not (self.typeset and type(tree) is Name and (symbol := self.symbols.get(tree.text)) and symbol.unknown):
            return tree
        self.symbols[tree.text + "*"] = symbol
        return Name(tree.text + "*")

    def _over(self, domain: Domain, body: Tree) -> Tree:
        return self.lifter.clauses(domain).over(body) if domain.indices or domain.guards else body

    def _whole_valued(self, variable: Symbol) -> Tree:
        declared = self.lifter.declaration(variable)
        indices = tuple(Name(index) for clause in declared.clauses for index in clause.names)
        member = Subscript(Name(variable.name), indices) if indices else Name(variable.name)
        kind = next(own for own in declared.attributes if own in WHOLE_VALUES)
        body = Compare((member, Extra(kind, declared.shape)), ("in",))
        return For(body, declared.clauses, declared.condition) if indices else body

    def _total(self, parts: Sequence[Formula]) -> Tree:
        terms: list[tuple[int, Tree]] = []
        for part, tree in zip(parts, self._each(parts), strict=True):
            bracketed = len(parts) > 1 and isinstance(part, Expr) and isinstance(part.atom, Group)
            terms += tree.terms if isinstance(tree, Sum) and not bracketed else [(1, tree)]
        return Sum(tuple(terms)) if terms else numeral(0)

    def _extremum(self, extremum: Extremum) -> Tree:
        """Under the operator there is room for α ≥ 0, but not for its indices."""
        signs, others, over = [], [], set(extremum.over)
        for own in extremum.conditions:
            if (sign := _as_sign(own, over)) is not None:
                signs.append(sign)
            else:
                others.append(own)
        parts = (
            Bracket(self._each(extremum.over)),
            self._tree(extremum.body),
            *(_with_signs_together(signs) if self.typeset else signs),
            *self._conditions(others),
        )
        return Extra(f"{extremum.operator}_over", parts) if extremum.over else parts[1]

    def _chain(self, chain: Chain) -> Tree:
        outer = chain.domain.outer
        match chain.operands, chain.relations:
            case (Family() as left, Family() as right), (("==" | "<=" | ">=" | "<" | ">") as relation,):
                if left.domain == right.domain == chain.domain:
                    return self.lifter.constraint(Constraint(chain.domain, left.body, relation, right.body))
        head = self.lifter.clauses(outer) if outer.indices or outer.guards else None
        sides = self._each(chain.operands)
        # The terms of a Lagrangian or of a dual function stay in the order given.
        ordered = any(isinstance(operand, Named | Extremum) for operand in chain.operands)
        body = Compare(sides if ordered else tuple(map(positive_first, sides)), chain.relations)
        return head.over(body) if head else body

    def legible(self, item: Written) -> Written:
        """With what the user wrote made ready for paper."""
        written = self._indexing(item.written) if self.typeset else item.written
        return item if written is item.written else replace(item, written=written)
