"""What is known at one place: signs and guards, decided exactly. A `False` means only that it is not proved."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, TypeAlias, cast

from dualderive.expr import (
    IMAGINARY,
    UNIT,
    ZERO,
    Array,
    Atom,
    Call,
    Conjugated,
    Constraint,
    Domain,
    Entry,
    Expr,
    Group,
    Guard,
    Index,
    Product,
    Rational,
    Term,
    constant,
    total,
)
from dualderive.expr.linear import collect, common_factor, denominator_of, multiply_out, times_atom
from dualderive.expr.ranges import at_an_end, bounds, implied_ranges, try_loops
from dualderive.functions.calculus.definitions import is_sum_of_forms
from dualderive.kernel.patterns import matches, summand
from dualderive.prove.constants import leaves, with_values

Row: TypeAlias = tuple[Expr, bool]  # expr > 0 if strict, else expr >= 0

# A sign is 2 for positive, 1 for nonnegative, their negatives, or 0 for unknown.
_SIGNS = {"positive": 2, "nonnegative": 1, "nonpositive": -1, "negative": -2, "": 0}
_DEEPEST, _MOST_TERMS, _MOST_ROWS, _MOST_INSTANCES = 9, 60, 300, 24
_MOST_PER_SIGN = 150


def contradictory(inequalities: Iterable[Row]) -> bool:
    """By Fourier-Motzkin elimination, with each term as a real number of its own."""
    rows = [(dict(expr.terms), strict) for expr, strict in inequalities]
    while len(rows) <= _MOST_ROWS:
        if any(row.keys() <= {UNIT} and (row.get(UNIT, 0) < 0 or (strict and not row)) for row, strict in rows):
            return True
        signs = Counter((term, c > 0) for row, _ in rows for term, c in row.items() if term != UNIT)
        if not signs:
            break
        if one_sided := {term for term, sign in signs if (term, not sign) not in signs}:
            rows = [row for row in rows if one_sided.isdisjoint(row[0])]
            continue
        pivot = min((term for term, _ in signs), key=lambda term: signs[term, True] * signs[term, False])
        above, below = ([row for row in rows if row[0].get(pivot, 0) * sign > 0] for sign in (1, -1))
        rows = [row for row in rows if pivot not in row[0]]
        for (high, strict), (low, also) in itertools.product(above, below):
            sums = ((term, high.get(term, 0) * -low[pivot] + low.get(term, 0) * high[pivot]) for term in high | low)
            rows.append(({term: c for term, c in sums if c}, strict or also))
    return False


class Exhausted(Exception):
    """The effort allowed for one question is spent."""


@dataclass
class _Effort:
    depth: int = 0
    used: int = 0
    limit: float = math.inf  # for the question in hand
    overall: float = math.inf  # for the step in hand
    spent: int = 0  # on the sign in hand

    @property
    def allows_more(self) -> bool:
        return not self.depth or (self.depth < _DEEPEST and self.spent < _MOST_PER_SIGN)


class Known:
    """The declarations, some assumptions and the guards in force. The table of functions puts its questions to this."""

    def __init__(
        self, assumptions: Sequence[Constraint] = (), guards: tuple[Guard, ...] = (), root: Known | None = None
    ) -> None:
        self.assumptions, self.guards = tuple(assumptions), guards
        self.memo: dict[Hashable, Any] = {}
        self.root: Known = root or self  # the same without guards
        self.effort: _Effort = root.effort if root else _Effort()

    def given(self, guards: Iterable[Guard]) -> Known:
        if not (new := tuple(guard for guard in guards if guard not in self.guards and not guard.truth)):
            return self
        if (key := self.guards + new) not in self.root.memo:
            self.root.memo[key] = Known(self.assumptions, key, self.root)
        narrower: Known = self.root.memo[key]
        return narrower

    @cached_property
    def on_data(self) -> Known:
        """Without the cases that speak of variables, which seldom help inside a term and would defeat the memo."""
        return self.root.given(guard for guard in self.guards if not guard.unknown)

    def assuming(self, constraints: Iterable[Constraint]) -> Known:
        wider = Known((*self.assumptions, *constraints))
        wider.effort = self.effort
        return wider.given(self.guards)

    def recalled(self, question: Hashable, answer: Callable[[], int]) -> int:
        """Afresh, since the answer may depend on the effort that is left."""
        return answer()

    def within_effort(self, most: int, question: Callable[[], bool]) -> bool:
        """Its answer, or False if that takes more steps. They are counted, so that no result depends on a clock."""
        before, self.effort.limit = self.effort.limit, self.effort.used + most
        try:
            return question()
        except Exhausted:
            return False
        finally:
            self.effort.limit = before

    @contextmanager
    def allowing(self, most: int) -> Iterator[None]:
        """A bound on all the questions together."""
        self.effort.overall = self.effort.used + most
        try:
            yield
        finally:
            self.effort.overall = math.inf

    def spend(self) -> None:
        self.effort.used += 1
        if self.effort.used > min(self.effort.limit, self.effort.overall):
            raise Exhausted

    def nonnegative(self, expr: Expr) -> bool:
        return self._holds(expr, False)

    def positive(self, expr: Expr) -> bool:
        return self._holds(expr, True)

    def sign(self, expr: Expr) -> int:
        return 1 if self.nonnegative(expr) else -1 if self.nonnegative(-expr) else 0

    def entry_sign(self, array: Array) -> int:
        axes, body = array.open()
        return self.given(axes.guards).sign(body)

    def nonzero(self, expr: Expr) -> bool:
        if self.positive(expr) or self.positive(-expr) or Guard("!=", (expr,)) in self.guards:
            return True
        for term, coefficient in expr.terms.items():
            stated = (slack for slack, relation in self._facts_about(term) if relation == "!=")
            if any(slack * coefficient == expr * slack.terms.get(term, 0) for slack in stated if slack):
                return True
        if len(expr.terms) != 1 or (term := next(iter(expr.terms))).bound or term.guards:
            return False
        bases = (atom.inner if isinstance(atom, Group) else atom.expr for atom in term.factors)
        return all(
            _is_a_sign(base) or base.atom is IMAGINARY or (base != expr and self.nonzero(base)) for base in bases
        )

    def satisfies(self, constraint: Constraint) -> bool:
        inside, slack = self.given(constraint.domain.guards), -constraint.excess
        if constraint.relation == "!=":
            return inside.nonzero(slack)
        sides = (slack, -slack) if constraint.is_equation else (slack,)
        return constraint.entrywise and all(inside._holds(side, constraint.strict) for side in sides)

    def implies(self, guard: Guard) -> bool:
        if guard.truth or guard in self.guards:
            return True
        if guard.kind == "or":
            return self.given(guard.negated()).impossible()
        if guard.symbol is None:
            return self.satisfies(Constraint(Domain(), guard.expr, guard.kind, ZERO))
        return any(
            all(self.implies(Guard("==", (a - b,))) for a, b in zip(own.parts, guard.parts, strict=True))
            for own in self.guards
            if own.kind == guard.kind and own.symbol is guard.symbol
        )

    def impossible(self) -> bool:
        if "impossible" not in self.memo:
            self.memo["impossible"] = False
            denied = (guard.negated()[0] for guard in self.guards if guard.kind in ("not in", "!="))
            false = any(guard.truth is False for guard in self.guards) or any(map(self.implies, denied))
            self.memo["impossible"] = false or self._refutes([], self.guards)
        return bool(self.memo["impossible"])

    def nonempty(self, domain: Domain) -> bool:
        """By a member: each index at one of its bounds."""
        if not domain.indices:
            return all(map(self.implies, domain.guards))
        return any(
            self.nonempty(Domain(rest, tuple(guard.substitute({index: end}) for guard in domain.guards)))
            for index in domain.indices
            for rest in [tuple(other for other in domain.indices if other != index)]
            for side in (1, -1)
            for end, _ in bounds(index, domain.guards, side)[:2]
            if end.free.isdisjoint(rest) and (side > 0 or not rest)
        )

    def common_factor(self, expr: Expr, over: Domain = Domain()) -> Expr:  # noqa: B008
        """One that has a value outside the terms' guards too."""
        ((term, number),) = (factor := common_factor(expr, over.indices)).terms.items()
        total_powers = (
            atom for atom, e in term.factors.items() if isinstance(atom, Entry) and type(e) is int and e > 0
        )
        others = term.factors.keys() - total_powers
        return factor if all(self.nonzero(atom.expr) for atom in others) else constant(number)

    def instances(self, fact: Constraint, pattern: Expr, target: Expr) -> Iterator[dict[Index, Expr]]:
        """Values of the fact's indices at which a part of it is the target. Its guards are still to be proved."""
        in_scope = list(dict.fromkeys(index.expr for guard in self.guards for index in guard.free))
        for values in matches(pattern, target, fact.domain.indices):
            idle = [index for index in fact.domain.indices if index not in values]
            guards = [guard.substitute(values) for guard in fact.domain.guards] if idle else ()
            ends = (
                [end for side in (1, -1) for end, _ in bounds(index, guards, side) if end.free.isdisjoint(idle)]
                for index in idle
            )
            for chosen in itertools.islice(itertools.product(*(own + in_scope for own in ends)), _MOST_INSTANCES):
                yield values | dict(zip(idle, chosen, strict=True))

    def prune(self, expr: Expr) -> Expr:
        """Without the guards that always hold here, and the terms whose guards never do."""
        return self.transform(expr, _unchanged)

    def transform(self, expr: Expr, change: Callable[[Call, Any], Expr | None]) -> Expr:
        """Prunes, and offers each call to `change`, innermost first, with what is known where it stands.

        Its answers are remembered, so they must depend on nothing else.
        """
        if all(map(is_bare, expr.terms)):
            return expr
        if self.on_data is not self:
            return self.on_data.transform(expr, change)
        parts = [expr.where(is_bare)]
        for product in expr.where(lambda term: not is_bare(term)).products():
            if (domain := self._pruned(product.domain)) is not None:
                inside, body = self.given(domain.guards), constant(product.coefficient)
                for atom, exponent in product.factors.items():
                    body *= inside._transformed(atom, change) ** exponent
                parts.append(domain.sum(body))
        return total(parts)

    def _transformed(self, atom: Atom, change: Callable[[Call, Any], Expr | None]) -> Expr:
        if isinstance(atom, Group | Conjugated):
            return atom.map(lambda inner: self.transform(inner, change))
        if not isinstance(atom, Call):
            return atom.expr
        if self.effort.depth:  # inside the search for a sign, less can be proved
            return self._transformed_call(atom, change)
        if (atom, change) not in self.memo:  # one long call may stand in every term
            self.memo[atom, change] = self._transformed_call(atom, change)
        return cast("Expr", self.memo[atom, change])

    def _transformed_call(self, atom: Call, change: Callable[[Call, Any], Expr | None]) -> Expr:
        arguments = []
        for axes, body in (argument.open() for argument in atom.arguments):
            axes = self._pruned(axes) or axes
            arguments.append(Array.of(self.given(axes.guards).transform(body, change), axes))
        scale = None if atom.scale is None else self.transform(atom.scale, change)
        changed = change(call := atom.with_arguments(arguments).with_scale(scale), self)
        return call.expr if changed is None else changed

    def _pruned(self, domain: Domain) -> Domain | None:
        kept = [guard for guard in domain.guards if guard not in self.guards]
        if not _are_plain_ranges(domain.indices, kept):
            if self.given(kept).impossible():
                return None
            for guard in reversed(kept.copy()):
                others = [other for other in kept if other is not guard]
                if _has_ranges(domain.indices, others) and self.given(others).implies(guard):
                    kept = others
        return replace(domain, guards=tuple(kept))

    @contextmanager
    def _deeper(self, levels: int) -> Iterator[None]:
        self.effort.spent = self.effort.spent + 1 if self.effort.depth else 0
        self.effort.depth += levels
        try:
            yield
        finally:
            self.effort.depth -= levels

    def _holds(self, expr: Expr, strict: bool) -> bool:
        if (number := expr.number) is not None:
            return number > 0 or (number == 0 and not strict)
        if (key := (expr, strict)) not in self.memo and self.effort.allows_more:
            self.memo[key] = False  # a proof may not rest on itself
            with self._deeper(1):
                self.memo[key] = self._proves(expr, strict)
            if not self.memo[key] and self.effort.depth > _DEEPEST // 2:
                return bool(self.memo.pop(key))
        return bool(self.memo.get(key))

    def _proves(self, expr: Expr, strict: bool) -> bool:
        rooms = ((expr - guard.expr).number for guard in self.guards if guard.kind == ">=" and guard.free == expr.free)
        if any(room is not None and (room > 0 or (room == 0 and not strict)) for room in rooms):
            return True
        denial = (-expr - 1, False) if expr.integral and not strict else (-expr, not strict)
        if expr.free and self._only_counts and all(map(_is_a_count, expr.terms)):  # no other means adds anything
            return self._refutes([denial], self.guards)
        signs = [self._term_sign(term) * (1 if c > 0 else -1) for term, c in expr.terms.items()]
        if min(signs) > 0 and (not strict or max(signs) == 2):
            return True
        if len(expr.terms) > _MOST_TERMS or any(map(self._is_free, expr.terms)):
            return False
        if self._refutes([denial], self.guards):
            return True
        if (opened := self.prune(multiply_out(with_values(expr), lambda group: True))) != expr:
            return self._holds(opened, strict)
        return len(expr.terms) > 1 and self._by_parts(expr, strict)

    @cached_property
    def _only_counts(self) -> bool:
        """Whether each index is bounded by nothing but indices and sizes."""
        sides = (part for guard in self.guards if not guard.unknown for part in guard.parts if part.free)
        return all(_is_a_count(term) for side in sides for term in side.terms)

    def _is_free(self, term: Term) -> bool:
        """Whether it is a multiple of a variable that nothing bounds, so that looking for a sign is a waste."""
        entries = (atom for atom, e in term.factors.items() if isinstance(atom, Entry) and atom.unknown and e == 1)
        return sum(atom.unknown for atom in term.factors) == 1 and any(
            entry.symbol.role == "variable" and entry.symbol.kind.is_subspace and not self._speaks_of(entry)
            for entry in entries
        )

    def _by_parts(self, expr: Expr, strict: bool) -> bool:
        if (divisor := denominator_of(expr)) and abs(sign := self._atom_sign(divisor)) == 2:
            return self._holds(times_atom(expr, divisor) * (sign // 2), strict)
        if any(self.nonnegative(slope) and self._holds(least, strict) for slope, least in at_an_end(expr, self.guards)):
            return True
        if (factor := self.common_factor(expr)).number is None:
            signs = (sign for sign in (1, -1) if self._holds(factor * sign, strict))
            if any(self._holds(expr / factor * sign, strict) for sign in signs):
                return True
        if not strict and len(parts := collect(expr)) < len(expr.terms) and expr.unknown:
            signed = (self.sign(core) * self.sign(coefficient) for core, coefficient in parts.items())
            if all(sign > 0 for sign in signed):
                return True
        if (
            not strict
            and (term := summand(expr))
            and (inside := self.given(term[0])).nonnegative(inside.prune(term[1]))
        ):
            return True
        guard = next((g for term in expr.terms for g in term.guards if g.free.isdisjoint(term.bound)), None)
        cases = (self.given([guard]), self.given(guard.negated())) if guard else ()
        return bool(cases) and all(case.impossible() or case._holds(case.prune(expr), strict) for case in cases)

    def _term_sign(self, term: Term) -> int:
        if term.bound and (known := self.on_data if term.free else self.root) is not self:
            return known._term_sign(term)
        if (key := (term, "sign")) not in self.memo:
            self.memo[key] = 0
            self.memo[key] = self._product_sign(term.open())
        return int(self.memo[key])

    def _product_sign(self, product: Product) -> int:
        inside, sign, strict = self.given(product.guards), 1, True
        for atom, exponent in product.factors.items():
            own = inside._atom_sign(atom)
            if not atom.complex and (type(exponent) is not int or exponent % 2 == 0):
                own = 2 if abs(own) == 2 else 1
            if not own:
                return int(
                    (len(product.indices) > 1 or product.body.complex) and is_sum_of_forms(product, cast("Any", self))
                )
            sign, strict = sign if own > 0 else -sign, strict and abs(own) == 2
        return sign * (2 if strict and self.nonempty(product.domain) else 1)

    def _atom_sign(self, atom: Atom) -> int:
        if atom not in self.memo:
            self.memo[atom] = 0
            self.memo[atom] = self._sign_of(atom)
        return int(self.memo[atom])

    def _sign_of(self, atom: Atom) -> int:
        if isinstance(atom, Call) and (sign := _SIGNS[atom.head.sign(atom, self)]):
            return sign if atom.scale is None or abs(sign) < 2 else sign // 2
        plain = isinstance(atom, Entry) and atom.symbol.definition is None and not self._speaks_of(atom)
        if plain and isinstance(atom, Entry) and len(declared := list(_declared(atom))) < 2:
            return next(((1 + strict) * (1 if row == atom.expr else -1) for row, strict in declared), 0)

        def holds(sign: int, strict: bool) -> bool:
            if isinstance(atom, Group):
                return self._holds(atom.inner * sign, strict)
            if isinstance(atom, Entry) and (valued := with_values(atom.expr)) != atom.expr:
                return self._holds(valued * sign, strict)
            return self._refutes([(atom.expr * -sign, not strict)], self.guards)

        return next((sign * (1 + holds(sign, True)) for sign in (1, -1) if holds(sign, False)), 0)

    def _speaks_of(self, entry: Entry) -> bool:
        facts: tuple[Constraint | Guard, ...] = (*self.assumptions, *self.guards)
        return any(entry.symbol in fact.symbols for fact in facts)

    def _refutes(self, claims: list[Row], guards: tuple[Guard, ...], splits: int = 3) -> bool:
        self.effort.used += 1
        rows, seen = [*claims, *_guard_rows(guards)], {UNIT}
        for expr, _ in rows:  # grows as facts about its terms are found
            for term in expr.terms:
                if term not in seen and len(seen) < _MOST_TERMS:
                    seen.add(term)
                    rows += [row for fact in self._facts_about(term) for row in _rows(*fact)]
        if contradictory(rows):
            return True
        for guard in guards if splits else ():
            apart = guard.kind == "!=" and guard.expr.integral
            if cases := [(Guard(">=", (guard.expr * sign - 1,)),) for sign in (1, -1)] if apart else guard.branches:
                others = [other for other in guards if other is not guard]
                return all(self._refutes(claims, (*others, *case), splits - 1) for case in cases)
        return False

    def _facts_about(self, term: Term) -> list[tuple[Expr, str]]:
        """Each is an expression and its relation to 0."""
        if isinstance(term.atom, Index):
            return []
        if (key := (term, "facts")) in self.memo:
            return list(self.memo[key])
        facts: list[tuple[Expr, str]] = []
        self.memo[key] = facts
        if isinstance(entry := term.atom, Entry):
            facts += [(row, ">" if strict else ">=") for row, strict in _declared(entry)]
            facts += [(entry.expr - with_values(entry.expr), "==")] * (entry.symbol.definition is not None)
        elif self.effort.allows_more:
            with self._deeper(3 if term.bound else 1):
                sign = self._term_sign(term)
            facts += [(term.expr * (1 if sign > 0 else -1), ">" if abs(sign) == 2 else ">=")] * bool(sign)
        for fact in self.assumptions:
            for own in fact.excess.terms if fact.entrywise and not term.symbols.isdisjoint(fact.symbols) else ():
                for values in self.instances(fact, own.expr, term.expr) if own.symbols else ():
                    if all(self.implies(guard.substitute(values)) for guard in fact.domain.guards):
                        facts.append((-fact.excess.substitute(values), fact.relation.replace("<", ">")))
        return facts


def _unchanged(call: Call, known: Known) -> None:
    return None


def _rows(expr: Expr, relation: str) -> list[Row]:
    if relation == ">":
        return [(expr - 1, False) if expr.integral else (expr, True)]
    return [(expr, False)] if relation == ">=" else [(expr, False), (-expr, False)] if relation == "==" else []


@lru_cache(maxsize=1024)
def _guard_rows(guards: tuple[Guard, ...]) -> list[Row]:
    every = (*guards, *implied_ranges(guards))
    return [row for guard in every if guard.parts for row in _rows(guard.expr, guard.kind)]


def _declared(entry: Entry) -> Iterator[Row]:
    """A variable ranges over the closure of what it is declared."""
    symbol, kind, value = entry.symbol, entry.symbol.kind, entry.expr
    on_diagonal = kind.semidefinite and entry.place[-1] == entry.place[-2]
    if 1 in kind.signs or on_diagonal:
        yield value, not symbol.unknown and (kind.strict or (on_diagonal and kind.structure == "pd"))
    if -1 in kind.signs:
        yield -value, False
    ends: Sequence[Rational] = kind.two_values or ()
    if symbol.value is not None:
        ends = list(leaves(symbol.value)) if (number := with_values(value).number) is None else [number]
    if ends:
        yield from ((value - min(ends), False), (max(ends) - value, False))
    if symbol.member_of is not None:
        last = symbol.member_of.substitute(dict(zip(symbol.domain.indices, entry.place, strict=True)))
        yield from ((value - 1, False), (last - value, False))


def _is_a_count(term: Term) -> bool:
    """1, an index, or one size that has no value."""
    if isinstance(atom := term.atom, Entry):
        return atom.symbol.role == "size" and not atom.place and atom.symbol.value is atom.symbol.definition is None
    return term == UNIT or isinstance(atom, Index)


def _is_a_sign(expr: Expr) -> bool:
    return isinstance(entry := expr.atom, Entry) and entry.symbol.kind.values == "sign"


def is_bare(term: Term) -> bool:
    factors = (
        (atom.atom if isinstance(atom, Conjugated) else atom for atom in term.factors) if term.complex else term.factors
    )
    return not term.guards and {Call, Group}.isdisjoint(map(type, factors))


def _are_plain_ranges(indices: Sequence[Index], guards: Sequence[Guard]) -> bool:
    """Whether each index runs from 1 to a size, or over a subset, so that there is nothing to prune."""
    subsets = [guard for guard in guards if guard.kind == "in"]
    members = [part.atom for guard in subsets for part in guard.parts if part.atom in indices]
    ranges = [guard for guard in guards if guard.kind == ">=" and len(guard.free.intersection(indices)) == 1]
    alone = all(len(guard.free) == 1 or (len(guard.expr.terms) == 2 and guard.symbols) for guard in ranges)
    return (
        alone
        and len(subsets) <= len(members)
        and len(guards) - len(subsets) == len(ranges) == 2 * (len(indices) - len(members))
    )


def _has_ranges(indices: Sequence[Index], guards: Sequence[Guard]) -> bool:
    """Whether loops over the indices can be read off the guards, so that dropping another leaves the usual form."""
    stated = [*guards, *implied_ranges(guards)]
    bounded = all(bounds(index, stated, side) for index in indices for side in (1, -1))
    return bounded and try_loops(Domain(tuple(indices), tuple(guards))) is not None
