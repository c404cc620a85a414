"""How large a problem file may be. Each limit is far above real use and stops a runaway before it costs much."""

from __future__ import annotations

import math
from collections.abc import Iterable

from dualderive.errors import InputError, Span
from dualderive.expr import Atom, Call, Entry, Expr, Group, Node, Rational, Term

MOST_CHARACTERS = 4_000_000  # also with YAML aliases written out
MOST_VALUES = 1_000_000  # that YAML sees: keys, entries and the numbers of constants
MOST_ENTRIES = 20_000  # in one section
MOST_ITEMS = 2_500  # in one bracket or chain, or as the arguments of one function
MOST_TOKENS = 200_000  # names, numbers and signs in one expression
DEEPEST_BRACKETS = 50  # also of YAML collections, and of functions with abbreviations written out
DEEPEST_OPERATIONS = 120  # a chain of products or powers nests one level for each operator
MOST_INDICES = 24  # in force at one place, or summed over in one term
MOST_DIGITS = 400  # of a numerator or denominator
LARGEST_EXPONENT = 1000
MOST_EXTRA_TERMS = 50_000  # that abbreviations and multiplying out add to those that are written
MOST_ASSUMPTIONS = 200
MOST_ERRORS = 10

_LARGEST_NUMBER = 10**MOST_DIGITS


class TooLarge(InputError):
    """A limit is passed. Reading stops here."""


def too_deep(span: Span | None, what: str = "brackets", limit: int = DEEPEST_BRACKETS) -> TooLarge:
    return TooLarge(f"the nesting is too deep: the limit for {what} is {limit} levels", span, "write it more flatly")


def too_long(span: Span, what: str = "the file") -> TooLarge:
    message = f"{what} is too large: the limit is {MOST_CHARACTERS:,} characters"
    return TooLarge(message, span, "declare large arrays as symbols, and give their numbers with --data")


def too_many(what: str, limit: int, span: Span | None) -> TooLarge:
    message = f"there are too many {what}: the limit is {limit:,}"
    return TooLarge(message, span, "use vectors and indices, and give the numbers with --data")


def check_items(count: int, span: Span | None) -> None:
    if count > MOST_ITEMS:
        raise too_many("items in this list", MOST_ITEMS, span)


def number_too_large(span: Span | None) -> TooLarge:
    message = f"this number is too large or too fine: the limit is {MOST_DIGITS} digits"
    return TooLarge(message, span, "rescale the problem, or make the number a parameter")


def check_number(number: Rational, span: Span | None) -> None:
    if abs(number.numerator) > _LARGEST_NUMBER or number.denominator > _LARGEST_NUMBER:
        raise number_too_large(span)


def check_sum(parts: Iterable[Expr], span: Span | None) -> None:
    """Before fractions are added, each of which may lengthen their common denominator."""
    common: dict[Term, int] = {}
    for part in parts:
        for term, coefficient in part.terms.items():
            if type(coefficient) is not int:
                common[term] = math.lcm(common.get(term, 1), coefficient.denominator)
                check_number(common[term], span)


def check_exponent(exponent: Rational, span: Span | None) -> None:
    if not -LARGEST_EXPONENT <= exponent <= LARGEST_EXPONENT:
        message = f"this exponent is too large: the limit is {LARGEST_EXPONENT}"
        raise TooLarge(message, span, "make the exponent a parameter")


def check_indices(count: int, span: Span | None) -> None:
    if count > MOST_INDICES:
        message = f"there are too many indices here: the limit is {MOST_INDICES} at a time"
        raise TooLarge(message, span, "make a part of it a parameter, or a variable with a constraint")


class Allowance:
    """Counts the terms that a problem has once abbreviations are written out and products multiplied out."""

    def __init__(self, characters: int) -> None:
        self._most = self._left = MOST_EXTRA_TERMS + characters // 2
        self._measures: dict[Node, tuple[int, int]] = {}

    def check_product(self, left: Expr, right: Expr, span: Span | None) -> None:
        """Before two expressions are multiplied term by term."""
        self._spend(len(left.terms) * len(right.terms) - len(left.terms) - len(right.terms), span)
        check_indices(sum(max((len(term.bound) for term in side.terms), default=0) for side in (left, right)), span)

    def check(self, expr: Expr, span: Span | None, copies: int = 0) -> None:
        """Charges for that many copies of the expression; with none, it only has to fit."""
        terms, depth = self._measure(expr, span)
        if depth > DEEPEST_BRACKETS:
            raise too_deep(span, "functions and abbreviations")
        self._spend(terms if terms > self._left else terms * copies, span)

    def _spend(self, terms: int, span: Span | None) -> None:
        self._left -= max(0, terms)
        if self._left < 0:
            message = (
                "the problem is too large once abbreviations are written out and products multiplied out: "
                f"the limit is {MOST_EXTRA_TERMS:,} terms more than are written"
            )
            raise TooLarge(message, span, "use indexed sums, or a variable and a constraint for a repeated part")

    def _measure(self, expr: Expr, span: Span | None) -> tuple[int, int]:
        terms = depth = 0
        for term, coefficient in expr.terms.items():
            if type(coefficient) is not int or abs(coefficient) > _LARGEST_NUMBER:
                check_number(coefficient, span)
            own, own_depth = self._measures.get(term) or self._measures.setdefault(term, self._of_term(term, span))
            terms, depth = terms + own, own_depth if own_depth > depth else depth
        return terms, depth

    def _of_term(self, term: Term, span: Span | None) -> tuple[int, int]:
        expanded, held, depth = 1, 0, 0
        for atom, exponent in term.factors.items():
            check_exponent(exponent, span)
            if atom not in self._measures:
                self._measures[atom] = self._of_atom(atom, span)
            own, own_depth = self._measures[atom]
            depth = max(depth, own_depth)
            if isinstance(atom, Call) or type(exponent) is not int or exponent < 0:
                held += own - 1
            else:
                expanded = min(expanded * math.comb(own + exponent - 1, exponent), self._most + 1)
        return min(expanded * (1 + held), self._most + 1), depth

    def _of_atom(self, atom: Atom, span: Span | None) -> tuple[int, int]:
        if isinstance(atom, Call):
            parts = [self._measure(argument.open()[1], span) for argument in atom.arguments]
            return 1 + sum(terms for terms, _ in parts), 1 + max(depth for _, depth in parts)
        inner = atom.inner if isinstance(atom, Group) else atom.symbol.definition if isinstance(atom, Entry) else None
        if inner is None:
            return 1, 0
        terms, depth = self._measure(inner, span)
        return max(1, terms), depth + 1
