"""The scope in which an expression is written: the names of its indices, and the guards in force."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from dualderive.expr import ONE, UNIT, Atom, Domain, Entry, Expr, Guard, Index, Product, Symbol
from dualderive.expr.linear import inline
from dualderive.expr.ranges import Interval, Loops, Members, extent, interval, loops, loops_in_order
from dualderive.prove import Facts
from dualderive.render.lift.axes import Axis
from dualderive.render.lift.clauses import clause, condition, set_tree
from dualderive.render.lift.factoring import Part, factored
from dualderive.render.lift.monomials import Layout, Monomial, of_array, signed_sum
from dualderive.render.lift.operands import subscripted
from dualderive.render.lift.products import monomial
from dualderive.render.lift.shapes import Shape, is_size, is_stacked, shape_of
from dualderive.render.lift.sparse import on_patterns, pattern
from dualderive.render.lift.stacks import cuts_an_axis, stacked
from dualderive.render.lift.style import RangeKey, Style, interval_key, range_keys
from dualderive.render.lift.trees import Recovered, call, magnitude
from dualderive.syntax import Binary, Clause, For, Name, Tree

_LONG_SUM = 8
_KEYWORDS = frozenset(("for", "in", "if", "and", "or", "not"))


class Head(NamedTuple):
    """What follows a `for`."""

    clauses: tuple[Clause, ...]
    condition: Tree | None

    def over(self, body: Tree) -> Tree:
        return For(body, self.clauses, self.condition) if self.clauses or self.condition else body


@dataclass(slots=True)
class Writer:
    style: Style
    layout: Layout
    assumed: Facts
    typeset: bool
    declared: frozenset[str]
    names: Mapping[Index, str] = field(default_factory=dict)
    guards: tuple[Guard, ...] = ()
    shapes: dict[Symbol, Shape] = field(default_factory=dict)
    lifted: dict[Hashable, Monomial] = field(default_factory=dict)  # the same terms recur from step to step

    @property
    def facts(self) -> Facts:
        return self.assumed.given(self.guards)

    def given(self, guards: Iterable[Guard]) -> Writer:
        more = tuple(guards)
        return replace(self, guards=self.guards + more) if more else self

    def naming(self, index: Index, wishes: Iterable[str]) -> Writer:
        """With the first of the wishes that is free as the index's name."""
        taken = {name for other, name in self.names.items() if other != index} | _KEYWORDS
        numbered = (f"i{number}" for number in itertools.count(1))
        free = (w for w in itertools.chain(wishes, numbered) if w not in taken and w not in self.declared)
        return replace(self, names={**self.names, index: next(filter(str.isidentifier, free))})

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
        return Head(tuple(clause(self, generator) for generator in found.generators), condition(self, found.conditions))

    def name(self, symbol: Symbol) -> Tree:
        namesake = self.style.symbols.get(symbol.name)
        if self.typeset and symbol.definition is not None and namesake in self.style.variables:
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

    def sum(self, expr: Expr, axes: Sequence[Axis], bracketed: bool = True) -> Tree:
        """A vector or matrix over the axes, or a scalar that stands for every entry. Raises `NeedsIndices`."""
        if expr.free.isdisjoint(axis.index for axis in axes) and (linear := self._linear(expr, bracketed)):
            return linear
        return self.layout.sum(self.terms(expr, axes), bracketed)

    def terms(self, expr: Expr, axes: Sequence[Axis]) -> list[Monomial]:
        if len(axes) == 2 and (sparse := expr.where(lambda term: pattern(self, term, axes))):
            dense = [own if own.array else self.filled(own, axes) for own in self.terms(expr - sparse, axes)]
            return [*dense, *on_patterns(self, sparse, axes)]
        if axes and any(cuts_an_axis(term, axes) for term in expr.terms):
            return stacked(self, expr, axes)
        found = [self._monomial(part, axes)._replace(kin=part.kin) for part in factored(expr, self.may_leave)]
        if any(term.array for term in found):
            found = [self.filled(term, axes) if self._needs_ones(term, axes) else term for term in found]
        return found

    def _monomial(self, part: Part, axes: Sequence[Axis]) -> Monomial:
        number = part.product.coefficient
        if part.term is None or part.term.free or self.names or self.guards:
            return monomial(self, part.product, axes)
        key = (part.term, magnitude(number))
        if key not in self.lifted:
            self.lifted[key] = monomial(self, replace(part.product, coefficient=magnitude(number)), ())
        found = self.lifted[key]
        return found if number > 0 else found._replace(number=-found.number)

    def _needs_ones(self, term: Monomial, axes: Sequence[Axis]) -> bool:
        """A scalar beside a matrix is too easily read as a multiple of the identity."""
        habit = "ones" in self.style.functions and axes[0].forced and bool(term.factors) and not self.typeset
        return not term.array and (len(axes) == 2 or habit)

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
        return set_tree(self, atom.symbol, atom.place) if isinstance(atom, Entry) else self.index(expr)

    def may_leave(self, atom: Atom, guards: Sequence[Guard], under: Product) -> bool:
        """Whether an atom's indices stay in range once it stands outside a product's guards."""
        if self.typeset or (isinstance(atom, Entry) and not atom.place):
            return True
        sizes = [extent(index, under.guards) for index in under.indices]
        if len(under.guards) == 2 * len(sizes) and all(size is not None and is_size(size) for size in sizes):
            return True
        return self.facts.given(guards).in_range(atom.expr)

    def _linear(self, expr: Expr, bracketed: bool) -> Tree | None:
        """The short way for numbers times entries, of which a written-out linear program has very many."""
        terms: list[tuple[int, Tree]] = []
        # x/2 stays as it is, but not beside (2/3) y.
        in_front = bool(self.style.decimals) or len(expr.terms) > _LONG_SUM or _has_unlike_fractions(expr)
        for term, number in expr.terms.items():
            atom, size = term.atom, magnitude(number)
            if term == UNIT:
                tree = self.layout.number(size)
            elif isinstance(atom, Entry | Index) and (type(number) is int or in_front):
                tree = Name(self.names[atom]) if isinstance(atom, Index) else subscripted(self, atom, ())[0]
                tree = tree if size == 1 else Binary("*", self.layout.number(size), tree)
            else:
                return None
            terms.append((1 if number > 0 else -1, tree))
        return signed_sum(terms, bracketed)


def _has_unlike_fractions(expr: Expr) -> bool:
    fractions = {magnitude(number) for number in expr.terms.values() if number.denominator > 1}
    return len(fractions) > 1 and any(fraction.numerator > 1 for fraction in fractions)


def _keys(index: Index, generator: Interval | Members, domain: Domain) -> list[RangeKey]:
    keys = list(range_keys(index, domain.guards))
    return [interval_key(generator.last), *keys] if isinstance(generator, Interval) else keys
