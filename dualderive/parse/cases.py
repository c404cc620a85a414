"""A function of one number that is written by cases: `(1/2 - z if z <= 0) + ((1 - z)^2/2 if 0 < z < 1)`."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from dualderive import trees
from dualderive.errors import InputError
from dualderive.expr import ZERO, Call, Constraint, Domain, Expr, grouped, total
from dualderive.expr.linear import atoms, inline_grouped, is_unknown, multiply_out, replace_symbols
from dualderive.functions import function_of, simplified
from dualderive.functions.base import multiple
from dualderive.immutable import mutable
from dualderive.parse import limits
from dualderive.parse.one_number import POINT, NoSuchForm, Piece, at, in_terms_of, is_zero, joined, line_of, root
from dualderive.parse.scope import Scope
from dualderive.parse.source import typed
from dualderive.parse.values import Value, spelt
from dualderive.prove import Facts
from dualderive.prove.constants import with_values
from dualderive.syntax import Binary, Compare, Conditional, Logic, Sum, Tree

_RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
_MOST_COMPARISONS = 40
_FORM = (
    "the conditions compare one scalar, or its `abs`, with data, and each case is a sum of smooth convex or concave "
    "functions of it; otherwise use `max`, `pos` or `huber`"
)


class _Test(NamedTuple):
    holds: Callable[[Mapping[Expr, int]], bool]  # given the sign of each difference
    differences: tuple[Expr, ...]
    number: Expr  # what it compares first


_Term = tuple[Expr, tuple[_Test, ...]]


@mutable
class _Reader:
    scope: Scope
    has_cases: Callable[[Tree], bool]

    def scalar(self, tree: Tree) -> tuple[Tree, Expr]:
        value = self.scope.value(tree)
        if value.rank != 0:
            hint = "give it an index, as in `sum((x[i] if x[i] > 0) for i in n)`"
            raise InputError(f"cases on a variable take scalars, but {value}", value.tree.span, hint)
        return value.tree, with_values(inline_grouped(value.body, is_unknown))

    def cases(self, tree: Tree) -> tuple[Tree, list[_Term]]:
        """Its plain spelling, and its terms, each with the tests that it stands under."""
        if not self.has_cases(tree):
            plain, body = self.scalar(tree)
            return plain, [(body, ())]
        if isinstance(tree, Sum):
            parts = [(sign, *self.cases(term)) for sign, term in tree.terms]
            terms = [(sign * body, tests) for sign, _, own in parts for body, tests in own]
            return replace(tree, terms=tuple((sign, plain) for sign, plain, _ in parts)), terms
        if isinstance(tree, Conditional):
            (condition, test), (plain, terms) = self.test(tree.condition), self.cases(tree.body)
            return Conditional(plain, condition, span=tree.span), [(body, (*tests, test)) for body, tests in terms]
        assert isinstance(tree, Binary)
        (left, lefts), divides = self.cases(tree.left), tree.operator == "/"
        right, rights = self.cases(tree.right)
        if divides:
            rights = [(self.scalar(replace(tree, left=trees.ONE))[1], ())]
        terms = [(grouped(a) * grouped(b), (*first, *second)) for a, first in lefts for b, second in rights]
        return Binary("/" if divides else "*", left, right, span=tree.span), terms

    def test(self, tree: Tree) -> tuple[Tree, _Test]:
        if isinstance(tree, Logic):
            plain, tests = zip(*map(self.test, tree.operands), strict=True)
            joins, wanted = all if tree.operator == "and" else any, tree.operator != "not"
            return replace(tree, operands=plain), _Test(
                lambda signs: joins(test.holds(signs) for test in tests) == wanted,
                tuple(own for test in tests for own in test.differences),
                next((test.number for test in tests if test.number.unknown), ZERO),
            )
        if not isinstance(tree, Compare) or not set(tree.relations) <= _RELATIONS.keys():
            raise NoSuchForm
        plain, sides = zip(*map(self.scalar, tree.operands), strict=True)
        differences = tuple(left - right for left, right in itertools.pairwise(sides))
        links, moving = list(zip(differences, tree.relations, strict=True)), [side for side in sides if side.unknown]
        number = moving[0] if len(moving) == 1 else differences[0]
        return replace(tree, operands=plain), _Test(
            lambda signs: all(_RELATIONS[relation](signs[own], 0) for own, relation in links),
            differences,
            multiply_out((_kinks(number) or [number])[0]),
        )


def by_cases(tree: Tree, has_cases: Callable[[Tree], bool], scope: Scope) -> Value:
    """The terms whose conditions are on one number make up one function."""
    facts, parts, functions = scope.facts, [], dict[Expr, list[_Term]]()
    try:
        plain, terms = _Reader(scope, has_cases).cases(tree)
        for body, tests in terms:
            if not tests:
                parts.append(body)
            elif (number := tests[0].number).unknown:
                known = next((own for own in functions if multiple(number, own, facts.nonzero)), number)
                functions.setdefault(known, []).append((in_terms_of(known, body, facts), tests))
            else:
                raise NoSuchForm
        for number, cases in functions.items():
            compared = {
                own: in_terms_of(number, own, facts) for _, tests in cases for t in tests for own in t.differences
            }
            if len(compared) > _MOST_COMPARISONS:
                raise limits.too_many("comparisons in these cases", _MOST_COMPARISONS, tree.span)
            curved = any(call.unknown for call in number.calls())
            function = _Cases(tree, compared, cases, facts).function(curved and facts.nonnegative(number))
            parts.append(replace_symbols(function, {POINT: number}))
    except NoSuchForm:
        raise InputError(f"the cases of `{typed(tree)}` are not of a form that is read", tree.span, _FORM) from None
    return Value(plain, total(parts))


def _kinks(expr: Expr) -> list[Expr]:
    """The arguments of its functions that are linear on each side of 0."""
    calls = (atom for atom, _ in atoms(expr) if isinstance(atom, Call) and atom.unknown and atom.free <= expr.free)
    return [call.arguments[0].scalar for call in calls if function_of(call).has_one_kink]


@mutable
class _Cases:
    tree: Tree
    differences: Mapping[Expr, Expr]  # each as a function of POINT
    cases: Sequence[_Term]
    facts: Facts

    def function(self, from_zero: bool) -> Expr:
        """Between two breakpoints it has one formula. `from_zero`: it is of a length, and need be right only there."""
        formulas = (*self.differences.values(), *(body for body, _ in self.cases))
        kinked = [inner for own in formulas for inner in _kinks(own)]
        points = self._in_order([root(_line(inner), self.facts) for inner in kinked])
        lines = [line for ends in _stretches(points) for line in self._lines(*ends)]
        points = self._in_order([*points, *(root(line, self.facts) for line in lines if line[0])])
        pieces = []
        for k, (lower, upper) in enumerate(_stretches(points)):
            formula = self._formula(self._lines(lower, upper), points, k - Fraction(1, 2))
            pieces.append(Piece.of(formula, lower, upper, self._between(lower, upper)))
        for k, (before, after) in enumerate(itertools.pairwise(pieces)):
            limit, there = at(before.value, points[k], self.facts), points[k]
            if not is_zero(limit - at(after.value, there, self.facts), self.facts):
                hint = "put all the cases in one sum, and check their constants; a true jump needs a binary variable"
                raise InputError(f"these cases are not proved to join up at {spelt(there)}", self.tree.span, hint)
            formula = self._formula(self._lines(before.lower, there), points, Fraction(k))
            if not is_zero(limit - at(formula, there, self.facts), self.facts):
                hint = "let just one case hold there, as with `<=` in one and `>` in the next"
                raise InputError(f"these cases overlap or leave a hole at {spelt(there)}", self.tree.span, hint)
        pieces = _merged(pieces)
        if from_zero and (first := pieces[0]).upper is not None and self.facts.positive(first.upper):
            # Along its tangent below 0 it is monotone wherever it is so above.
            tangent = at(first.value, ZERO, self.facts) + first.slope(ZERO, self.facts) * POINT.entry
            pieces[:1] = [Piece(None, ZERO, tangent, ()), replace(first, lower=ZERO)]
        return joined(pieces, self.facts)

    def _between(self, lower: Expr | None, upper: Expr | None) -> Facts:
        ends = ((relation, end) for relation, end in ((">=", lower), ("<=", upper)) if end is not None)
        return self.facts.assuming(Constraint(Domain(), POINT.entry, *end) for end in ends)

    def _lines(self, lower: Expr | None, upper: Expr | None) -> list[tuple[Expr, Expr]]:
        """Each comparison's difference, between two points that no kink parts."""
        inside = self._between(lower, upper)
        return [_line(simplified(own, inside)) for own in self.differences.values()]

    def _formula(self, lines: Sequence[tuple[Expr, Expr]], points: Sequence[Expr], position: Fraction) -> Expr:
        """At the breakpoint in that position, or at a half between two."""
        signs = []
        for slope, offset in lines:
            if slope:
                crossing = root((slope, offset), self.facts)
                past = position - next(k for k, own in enumerate(points) if is_zero(own - crossing, self.facts))
                signs.append(self.facts.sign(slope) * ((past > 0) - (past < 0)))
            elif offset and not self.facts.positive(offset * self.facts.sign(offset)):
                raise NoSuchForm
            else:
                signs.append(self.facts.sign(offset) * bool(offset))
        known = dict(zip(self.differences, signs, strict=True))
        return total(body for body, tests in self.cases if all(test.holds(known) for test in tests))

    def _in_order(self, points: Sequence[Expr]) -> list[Expr]:
        def order(first: Expr, second: Expr) -> int:
            if not (sign := self.facts.sign(first - second)):
                message = f"it is not known which of {spelt(first)} and {spelt(second)} is the greater"
                raise InputError(message, self.tree.span, "declare their signs, or state their order under `assume`")
            return sign

        distinct: list[Expr] = []
        for point in points:
            distinct += [] if any(is_zero(point - own, self.facts) for own in distinct) else [point]
        return sorted(distinct, key=functools.cmp_to_key(order))


def _merged(pieces: Sequence[Piece]) -> list[Piece]:
    """Neighbours with one formula are one piece, unless that would leave no breakpoint."""
    runs = [list(run) for _, run in itertools.groupby(pieces, lambda piece: piece.value)]
    return [replace(run[0], upper=run[-1].upper) for run in runs] if runs[1:] else list(pieces)


def _stretches(points: Sequence[Expr]) -> list[tuple[Expr | None, Expr | None]]:
    return list(itertools.pairwise([None, *points, None]))


def _line(expr: Expr) -> tuple[Expr, Expr]:
    if (line := line_of(expr)) is None:
        raise NoSuchForm
    return line
