"""The scope in which an expression is written: the names of its indices, and the guards in force."""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import field
from typing import NamedTuple

from dualderive.analysis.occurrences import is_finite
from dualderive.expr import ONE, UNIT, Atom, Call, Domain, Entry, Expr, Guard, Index, Product, Rational, Symbol, Term
from dualderive.expr.labels import as_member, size_of_members
from dualderive.expr.linear import inline
from dualderive.expr.ranges import Interval, Loops, Members, extent, in_reading_order, interval, loops, loops_in_order
from dualderive.immutable import mutable
from dualderive.model.names import numbered
from dualderive.prove import Facts
from dualderive.render.lift.axes import Axis
from dualderive.render.lift.monomials import Layout, Monomial, of_array
from dualderive.render.lift.shapes import Shape, is_size, is_stacked, shape_of
from dualderive.render.lift.style import RangeKey, Style, interval_key, range_keys
from dualderive.syntax import Clause, Compare, For, Logic, Member, Name, Number, Range, Recovered, Subscript, Tree
from dualderive.trees import call

_REVERSED = {">=": "<=", ">": "<", "==": "==", "!=": "!="}
_KEYWORDS = frozenset(("for", "in", "if", "and", "or", "not"))


class Head(NamedTuple):
    """What follows a `for`."""

    clauses: tuple[Clause, ...]
    condition: Tree | None

    def over(self, body: Tree) -> Tree:
        return For(body, self.clauses, self.condition) if self.clauses or self.condition else body


@mutable
class Writer(ABC):
    """`sums.SumWriter` completes it, with the modules that take a writer."""

    style: Style
    layout: Layout
    assumed: Facts
    typeset: bool
    declared: frozenset[str]
    names: Mapping[Index, str] = field(default_factory=dict)
    guards: tuple[Guard, ...] = ()
    shapes: dict[Symbol, Shape] = field(default_factory=dict)
    lifted: dict[Hashable, Monomial] = field(default_factory=dict)  # the same terms recur from step to step
    leaves: dict[Term | Rational, Tree] = field(default_factory=dict)  # and fixed entries and numbers from row to row

    @property
    def facts(self) -> Facts:
        return self.assumed.given(self.guards)

    def given(self, guards: Iterable[Guard]) -> Writer:
        more = tuple(guards)
        return self.inside(self.names, self.guards + more) if more else self

    def inside(self, names: Mapping[Index, str], guards: tuple[Guard, ...]) -> Writer:
        """In another scope, with all else shared."""
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__ | {"names": names, "guards": guards}
        return twin

    def naming(self, index: Index, wishes: Iterable[str]) -> Writer:
        """With the first of the wishes that is free as the index's name."""
        taken = {name for other, name in self.names.items() if other != index} | _KEYWORDS
        free = (w for w in itertools.chain(wishes, numbered("i")) if w not in taken and w not in self.declared)
        return self.inside({**self.names, index: next(filter(str.isidentifier, free))}, self.guards)

    def within(self, domain: Domain, keep_hints: bool = False, declaring: bool = False) -> tuple[Writer, Head]:
        """The scope inside a loop over the domain, and that loop's head."""
        if not domain.indices and not domain.guards:
            return self, Head((), None)
        found, inside = (loops_in_order if declaring else loops)(self.tightest(domain)), self.given(domain.guards)
        for generator in found.generators:
            for index in generator.indices:
                primed = inside.names.values() if self.typeset else ()
                wishes = self.style.candidates(_keys(index, generator, domain), index.hint, keep_hints, primed)
                inside = inside.naming(index, wishes)
        return inside, inside.head(found)

    def tightest(self, domain: Domain) -> Domain:
        """On paper, without the bounds that others imply: j = n + 1, …, 2n, and not j = 1, …, 2n if j > n."""
        if not self.typeset or len(domain.guards) <= 2 * len(domain.indices):
            return domain
        guards = list(dict.fromkeys(domain.guards))
        for index in domain.indices:
            for slope in (1, -1):
                own = [guard for guard in guards if guard.kind == ">=" and guard.expr.slope(index) == slope]
                for weak, strong in itertools.permutations(own, 2):
                    if weak in guards and strong in guards and self.facts.nonnegative(weak.expr - strong.expr):
                        guards.remove(weak)
        return Domain(domain.indices, tuple(guards), domain.rank)

    def head(self, found: Loops) -> Head:
        """Of loops whose indices have their names."""
        return Head(tuple(self._clause(generator) for generator in found.generators), self.condition(found.conditions))

    def name(self, symbol: Symbol) -> Tree:
        namesake = self.style.symbols.get(symbol.name)
        if (
            self.typeset
            and symbol.definition is not None
            and symbol.written is None
            and namesake in self.style.variables
        ):
            unknowns = (own.name for own in inline(symbol.definition).symbols if own.role == "variable")
            if arguments := tuple(map(Name, sorted(unknowns))):
                return Recovered(symbol.name, arguments)
        return Name(symbol.name)

    def shape(self, symbol: Symbol) -> Shape:
        if symbol not in self.shapes:
            shape = shape_of(symbol)
            self.shapes[symbol] = shape._replace(declared=True) if self._becomes_an_array(symbol, shape) else shape
        return self.shapes[symbol]

    def _becomes_an_array(self, symbol: Symbol, shape: Shape) -> bool:
        """Whether the user would declare a new family of scalars as a vector or a matrix."""
        style, keys = self.style, [interval_key(size) for size in shape.sizes]
        if not keys or len(keys) < len(symbol.domain.indices) or symbol.role == "size" or style.declares(symbol):
            return False
        return not style.only_families(keys[0]) if len(keys) == 1 else not all(map(style.indexes, keys))

    def axis(self, whole: Interval, forced: bool = False) -> Axis:
        stacks = self.typeset and self.style.blocks
        indexed = self.style.indexes(interval_key(whole.last)) and not (
            stacks and whole.first == ONE and is_stacked(whole.last)
        )
        compact = not self.typeset and (self.style.entrywise or (self.style.matrices and not indexed))
        products = forced or compact or self.style.entrywise
        blocks = forced or (stacks and not indexed)
        return Axis(whole.index, whole.first, whole.last, indexed, products, forced or compact, forced, blocks)

    def axes(self, domain: Domain, forced: bool = False) -> tuple[Axis, ...] | None:
        """The indices of a domain that is nothing but one range, or two that do not depend on each other."""
        ranges = [found for index in domain.indices if (found := interval(index, domain.guards))]
        apart = all((found.first.free | found.last.free).isdisjoint(domain.indices) for found in ranges)
        if not apart or len(ranges) != len(domain.indices) or len(ranges) > 2:
            return None
        if any(guard.free.isdisjoint(domain.indices) for guard in domain.guards):
            return None
        return tuple(self.axis(found, forced) for found in ranges)

    def scalar(self, expr: Expr, bracketed: bool = True) -> Tree:
        return self.sum(expr, (), bracketed)

    @abstractmethod
    def sum(self, expr: Expr, axes: Sequence[Axis], bracketed: bool = True) -> Tree:
        """A vector or matrix over the axes, or a scalar that stands for every entry. Raises `NeedsIndices`."""

    @abstractmethod
    def terms(self, expr: Expr, axes: Sequence[Axis]) -> list[Monomial]: ...

    def filled(self, term: Monomial, axes: Sequence[Axis]) -> Monomial:
        """A scalar times the array of ones."""
        ones = of_array(call("ones", *(self.size(axis.length) for axis in axes)))
        return term._replace(factors=(*term.factors, *ones.factors), array=True)

    def index(self, expr: Expr) -> Tree:
        """An index or a bound, with its number last: `t - 1`."""
        if isinstance(atom := expr.atom, Index):
            return Name(self.names[atom])
        if len(expr.terms) > 1:
            expr = Expr(dict(sorted(expr.terms.items(), key=lambda item: item[0] == UNIT)))
        return self.scalar(expr)

    def size(self, expr: Expr) -> Tree:
        """A dimension, as in `vector(J[g])`."""
        atom = expr.atom
        return self.set_tree(atom.symbol, atom.place) if isinstance(atom, Entry) else self.index(expr)

    def may_leave(self, atom: Atom, guards: Sequence[Guard], under: Product) -> bool:
        """Whether an atom keeps its indices in range, and confines nothing more, outside a product's guards."""
        if isinstance(atom, Call):
            outside = self.facts.given(guards)
            if not (outside.nonempty(under.domain) or is_finite(atom, outside)):
                return False
        if self.typeset or (isinstance(atom, Entry) and not atom.place):
            return True
        sizes = [extent(index, under.guards) for index in under.indices]
        if len(under.guards) == 2 * len(sizes) and all(size is not None and is_size(size) for size in sizes):
            return True
        return self.facts.given(guards).in_range(atom.expr)

    def _clause(self, generator: Interval | Members) -> Clause:
        names = tuple(self.names[index] for index in generator.indices)
        if isinstance(generator, Members):
            return Clause(names, self.set_tree(generator.subset, generator.family))
        last = generator.last.atom
        if generator.first == ONE and isinstance(last, Entry) and last.symbol.role == "size":
            return Clause(names, self.set_tree(last.symbol, last.place))
        return Clause(names, Range(self.index(generator.first), self.index(generator.last)))

    def set_tree(self, symbol: Symbol, family: Sequence[Expr]) -> Tree:
        """`n`, `Y[i]`, `E` or `S[j]`."""
        return Subscript(Name(symbol.name), tuple(map(self.index, family))) if family else Name(symbol.name)

    def condition(self, guards: Sequence[Guard]) -> Tree | None:
        if not guards:
            return None
        trees = tuple(self._test(guard) for guard in in_reading_order(guards))
        return trees[0] if len(trees) == 1 else Logic("and", trees)

    def _test(self, guard: Guard) -> Tree:
        if guard.kind == "or" and guard.truth is None:
            possible = (branch for branch in guard.branches if not any(own.truth is False for own in branch))
            tests = (self.condition([own for own in branch if not own.truth]) for branch in possible)
            first, *others = filter(None, tests)
            return Logic("or", (first, *others)) if others else first
        if guard.kind == "or":
            return self._comparison(ONE, "!=" if guard.truth else "==")
        if guard.symbol is None:
            return self._comparison(guard.expr, guard.kind)
        split = len(guard.parts) - guard.symbol.domain.rank
        container = self.set_tree(guard.symbol, guard.parts[:split])
        return Member(tuple(map(self.index, guard.parts[split:])), container, guard.kind == "not in")

    def _comparison(self, expr: Expr, relation: str) -> Tree:
        """`expr relation 0`, with an index alone on the left where that is possible."""
        indices = [index for index in self.names if expr.slope(index) in (1, -1)]
        subject = next((index for index in (indices if relation in ("==", "!=") else reversed(indices))), None)
        varying = expr.where(lambda term: term != UNIT)
        if relation == ">=" and expr.integral and (number := expr.terms.get(UNIT, 0)) < 0:
            against_number = len(varying.terms) == 1
            # t < T for t <= T-1, and t > 1 for t >= 2
            if number == (-2 if against_number else -1):
                expr, relation = expr + 1, ">"
        lead = subject.expr if isinstance(subject, Index) else varying
        if lead and expr.terms[next(iter(lead.terms))] < 0:
            expr, relation = -expr, _REVERSED[relation]
        left = subject.expr if subject else expr.where(lambda term: term != UNIT and expr.terms[term] > 0)
        right = self.index(left - expr)
        if relation in ("==", "!=") and isinstance(right, Number):
            right = as_member(right, size_of_members(left, Domain(tuple(self.names), self.guards)))
        return Compare((self.index(left), right), (relation,))


def _keys(index: Index, generator: Interval | Members, domain: Domain) -> list[RangeKey]:
    keys = list(range_keys(index, domain.guards))
    return [interval_key(generator.last), *keys] if isinstance(generator, Interval) else keys
