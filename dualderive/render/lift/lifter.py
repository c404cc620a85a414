"""Lifts values, constraints and declarations in the notation of one problem."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from dualderive.expr import Constraint, Domain, Entry, Expr, Family, Guard, Index, Node, Symbol
from dualderive.expr.linear import atoms
from dualderive.expr.ranges import loops
from dualderive.model import Problem
from dualderive.model.complementarity import is_complementary
from dualderive.render.lift.constraints import Line, bounded_vector, boxed, chained, constraint_tree, perpendicular
from dualderive.render.lift.declarations import Declaration, declaration, definition
from dualderive.render.lift.monomials import Layout
from dualderive.render.lift.stacks import array_tree
from dualderive.render.lift.style import LETTERS, RangeKey, Style, interval_key, place_keys, range_keys
from dualderive.render.lift.sums import SumWriter
from dualderive.render.lift.writer import Head, Writer
from dualderive.syntax import For, Tree

__all__ = ["Lifter", "Line"]


class Lifter:
    """Keeps the notation of `problem`, usually the primal. `others` are more symbols that no index may be named after.

    With `typeset`, trees are for reading: they spell functions as papers do, and need not parse back.
    """

    def __init__(self, problem: Problem, typeset: bool = False, others: Iterable[Symbol] = ()) -> None:
        style = Style(problem)
        self._met = {*problem.symbols, *others}
        declared = frozenset(symbol.name for symbol in self._met)
        self._writer: Writer = SumWriter(style, Layout(style.decimals, typeset), problem.facts(), typeset, declared)
        self._constraints: dict[tuple[Constraint, bool], Tree] = {}
        self._usual_names: dict[Index, str] = {}
        self._formula: dict[Index, str] | None = None

    @contextlib.contextmanager
    def formula(self) -> Iterator[None]:
        """Within it, a free index has one name, and no other free index has that name."""
        outer = self._formula
        self._formula = {} if outer is None else outer
        try:
            yield
        finally:
            self._formula = outer

    def value(self, value: Family | Expr) -> Tree:
        """A scalar, or a family's vector or matrix. Free indices, a family's own among them, stand by name."""
        if isinstance(value, Expr):
            return self._scope([value]).scalar(value, bracketed=False)
        domain = value.domain
        writer = self._scope([*domain.guards, value.body], domain.axes).given(domain.outer.guards)
        if not domain.rank:
            return writer.scalar(value.body, bracketed=False)
        return array_tree(writer, domain.inner, value.body, bracketed=False)

    def objective(self, problem: Problem) -> Tree:
        return problem.written or self.value(problem.objective)

    @property
    def index_letters(self) -> set[str]:
        """The user's names for indices, and those that may be picked for new ones."""
        return {*LETTERS, *(name for names in self._writer.style.index_names.values() for name in names)}

    def name(self, symbol: Symbol) -> Tree:
        return self._writer.name(symbol)

    def is_never_indexed(self, symbol: Symbol) -> bool:
        """Whether it is a scalar, a vector or a matrix, over ranges that the user runs no index over."""
        sizes = self._writer.shape(symbol).sizes
        indexed = (self._writer.style.indexes(interval_key(size)) for size in sizes)
        return len(sizes) == len(symbol.domain.indices) and not any(indexed)

    def constraint(self, constraint: Constraint, by_index: bool = False) -> Tree:
        """With its `for`."""
        if constraint.written is not None:
            return constraint.written
        domain, key = constraint.domain, (constraint, by_index)
        writer = self._scope([*domain.guards, constraint.left, constraint.right], domain.indices)
        if writer.names:
            return constraint_tree(writer, constraint, by_index)
        if key not in self._constraints:
            self._constraints[key] = constraint_tree(writer, constraint, by_index)
        return self._constraints[key]

    def constraints(self, constraints: Iterable[Constraint]) -> list[Line]:
        """Each line with the constraints that it states, from left to right: 0 <= a and a <= C make one."""
        waiting, lines, plain = list(constraints)[::-1], list[Line](), list[Constraint]()
        while waiting:
            if len(waiting) > 2 and (pair := self._pair(*waiting[:-4:-1])):
                lines, plain, waiting[-3:] = [*lines, *self._chained(plain), pair], [], []
            else:
                plain.append(waiting.pop())
        return lines + self._chained(plain)

    def _pair(self, *constraints: Constraint) -> Line | None:
        if constraints[2].written or not is_complementary(*constraints):
            return None
        ways = ((own, by_index) for own in (constraints, _unwritten(constraints)) for by_index in (False, True))
        trees = (perpendicular(*(self.constraint(own[k], by_index) for k in (0, 1))) for own, by_index in ways)
        return next((Line(tree, constraints) for tree in trees if tree), None)

    def _chained(self, constraints: Sequence[Constraint]) -> list[Line]:
        trees = [(own, self.constraint(own), bounded_vector(self._writer, own)) for own in constraints]
        # If one bound on a vector has an index, so must the other, to be joined with it.
        indexed = {vector for _, tree, vector in trees if vector and isinstance(tree, For)}
        return chained(
            [Line(self.constraint(own, True) if vector in indexed else tree, (own,)) for own, tree, vector in trees]
        )

    def bounded(self, problem: Problem) -> tuple[list[Declaration], list[Line]]:
        """A problem's variables and constraints. A `nonnegative` that makes a box moves into the chain."""
        lines, unsigned = boxed(problem, self.constraints(problem.constraints))
        declarations = [self.declaration(variable) for variable in problem.variables]
        return [d.without("nonnegative") if d.symbol in unsigned else d for d in declarations], lines

    def clauses(self, domain: Domain) -> Head:
        """The `for` clauses and the condition of a domain, whose indices are named as free ones are."""
        return self._scope(domain.guards).head(loops(domain))

    def declaration(self, symbol: Symbol) -> Declaration:
        return declaration(self._scope(symbol.domain.guards, symbol.domain.indices, symbol), symbol)

    def definition(self, abbreviation: Symbol) -> tuple[Declaration, Tree]:
        """The two sides of a `where` line."""
        assert abbreviation.definition is not None
        domain = abbreviation.domain
        return definition(
            self._scope([*domain.guards, abbreviation.definition], domain.indices, abbreviation), abbreviation
        )

    def _scope(self, nodes: Sequence[Node], bound: Sequence[Index] = (), *own: Symbol) -> Writer:
        """A writer with a name for each free index of the nodes."""
        writer = self._writer
        if new := set(own).union(*[node.symbols for node in nodes]) - self._met:
            self._met |= new
            self._writer = writer = replace(writer, declared=writer.declared.union(symbol.name for symbol in new))
        names = {} if self._formula is None else self._formula
        free = {index for node in nodes for index in node.free}.difference(bound)
        for index in sorted(free.difference(names), key=lambda index: index.number):
            usual = [self._usual_names[index]] if index in self._usual_names else []
            wishes = writer.style.candidates(_ranges_of(index, nodes), index.hint, keep_hint=True)
            names[index] = writer.inside(names, ()).naming(index, (*usual, *wishes)).names[index]
            self._usual_names.setdefault(index, names[index])
        shown = {index: name for index, name in names.items() if index not in bound}
        return writer.inside(shown, ()) if shown else writer


def _unwritten(constraints: Sequence[Constraint]) -> tuple[Constraint, ...]:
    return tuple(replace(own, written=None) for own in constraints)


def _ranges_of(index: Index, nodes: Sequence[Node]) -> list[RangeKey]:
    """What a free index runs over, by its guards or else by the first entry that it picks."""
    if keys := list(range_keys(index, (node for node in nodes if isinstance(node, Guard)))):
        return keys
    for node in nodes:
        for atom, _ in atoms(node.where(lambda term: index in term.free)) if isinstance(node, Expr) else ():
            if isinstance(atom, Entry) and (keys := list(place_keys(index, atom))):
                return keys
    return []
