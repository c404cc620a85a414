"""Terms that are lifted but not yet written down: their merging, and the layout of their factors."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Sequence
from enum import IntEnum, auto
from fractions import Fraction
from typing import NamedTuple

from dualderive.expr import Rational
from dualderive.syntax import Apply, Binary, Clause, Conditional, For, Name, Subscript, Sum, Tree
from dualderive.trees import call, multiplied, numeral

_MOST_DECIMAL_PLACES = 15
_USUAL = (Fraction(1, 2), Fraction(1, 4))


class Order(IntEnum):
    """Where a factor stands in its product."""

    PARAMETER = auto()
    SIZE = auto()
    CONSTANT = auto()  # any other scalar of parameters that has no index
    INDEX = auto()
    DATA = auto()
    MULTIPLIER = auto()
    BRACKET = auto()
    VARIABLE = auto()
    VARIABLE_BRACKET = auto()
    FUNCTION = auto()
    SUM = auto()  # or an inner product
    ARRAY = auto()


class Binder(NamedTuple):
    """What stands round some terms: a sum with clauses, a sum of all the entries over `whole`, or just a condition."""

    clauses: tuple[Clause, ...] = ()
    condition: Tree | None = None
    whole: Hashable = None


class Factor(NamedTuple):
    """`parts` are multiplied from left to right. A `tall` factor stands beside a fraction, not above its bar."""

    parts: tuple[Tree, ...]
    order: Order
    tall: bool = False
    divides: bool = False
    unknown: bool = False
    positive: bool = False


class Monomial(NamedTuple):
    """A number, times the factors, times the `inside` terms under their `binder`.

    `array` is False for a scalar, which may stand for every entry. It is merged only with others of its `kin`.
    """

    number: Rational
    factors: tuple[Factor, ...] = ()
    array: bool = False
    binder: Binder | None = None
    inside: tuple[Monomial, ...] = ()
    kin: Hashable = None


def of_array(tree: Tree, number: Rational = 1) -> Monomial:
    return Monomial(number, (Factor((tree,), Order.ARRAY, tall=True),), array=True)


class Layout:
    """Writes monomials as trees."""

    def __init__(self, decimals: Collection[Rational], typeset: bool) -> None:
        self._decimals, self._typeset = decimals, typeset

    def sum(self, monomials: Sequence[Monomial], bracketed: bool = False) -> Tree:
        """In brackets, a sum starts with a positive term if it has one."""
        if len(monomials) > 1:
            monomials = _merged(monomials, _binder_key, _under_one_binder)
            monomials = _merged(monomials, _constants_key, self._behind_one_coefficient)
            shared = {magnitude(monomial.number) for monomial in monomials}
            if bracketed and len(monomials) > 1 and len(shared) == 1 and shared.pop().denominator > 1:
                monomials = [self._behind_one_coefficient(monomials, ())]
        terms = [(1 if monomial.number > 0 else -1, self._product(monomial)) for monomial in monomials]
        return signed_sum(terms, bracketed)

    def number(self, value: Rational) -> Tree:
        return numeral(value, self._is_decimal(value))

    def _is_decimal(self, value: Rational) -> bool:
        """A user who types 0.1 gets decimals, but for the ½ and ¼ of formulas."""
        return value in self._decimals or (bool(self._decimals) and value not in _USUAL and is_short_decimal(value))

    def _behind_one_coefficient(self, group: Sequence[Monomial], shared: Sequence[Factor] | None = None) -> Monomial:
        shared = _constants(group[0]) if shared is None else shared
        number = magnitude(group[0].number) * _common_sign(group)
        rests = [
            m._replace(number=1 if m.number * number > 0 else -1, factors=_without(m.factors, shared)) for m in group
        ]
        array = any(monomial.array for monomial in group)
        tall = any(m.binder or any(factor.tall for factor in m.factors) for m in rests)
        bracket = Factor((self.sum(rests, bracketed=True),), Order.ARRAY if array else Order.SUM, tall)
        return Monomial(number, (*shared, bracket), array, kin=group[0].kin)

    def _bound(self, monomial: Monomial, binder: Binder) -> Factor:
        body = self.sum(monomial.inside, bracketed=True)
        order = Order.ARRAY if monomial.array else Order.SUM
        if binder.clauses:
            return Factor((call("sum", For(body, binder.clauses, binder.condition)),), order, tall=True)
        if binder.condition is None:
            return Factor((call("sum", body),), order, tall=True)
        return Factor((Conditional(body, binder.condition),), order)

    def _product(self, monomial: Monomial) -> Tree:
        """Without its sign."""
        number, factors = magnitude(monomial.number), monomial.factors
        if monomial.binder:
            factors += (self._bound(monomial, monomial.binder),)
        above = _in_order([factor for factor in factors if not factor.divides])
        below = _in_order([factor for factor in factors if factor.divides])
        if not below and (number.denominator == 1 or self._is_decimal(number)):
            return _times(None if number == 1 else self.number(number), above)
        top, bottom = (None if part == 1 else numeral(part) for part in (number.numerator, number.denominator))
        if any(factor.unknown for factor in below):
            return multiplied([_times(top, above), *self._divisors(bottom, below)], "/")
        beside = next((k for k, factor in enumerate(above) if factor.tall), len(above))
        if self._typeset and not below and any(map(_is_long, above)):
            beside = min(beside, sum(factor.order <= Order.CONSTANT for factor in above))
        if top and not below and all(factor.order > Order.CONSTANT for factor in above):
            beside = 0
        return _times(Binary("/", _times(top, above[:beside]), _times(bottom, below)), above[beside:])

    def _divisors(self, number: Tree | None, below: list[Factor]) -> list[Tree]:
        """In a file, 1/x implies x >= 0, so an unknown shares its denominator only with positive factors."""
        first = next(factor for factor in below if factor.unknown)
        together = [f for f in below if self._typeset or f is first or (f.positive and not f.unknown)]
        return [*(_times(None, [f]) for f in below if f not in together), _times(number, together)]


def signed_sum(terms: list[tuple[int, Tree]], bracketed: bool = False) -> Tree:
    if len(terms) == 1 and terms[0][0] > 0:
        return terms[0][1]
    tree = Sum(tuple(terms)) if terms else numeral(0)
    return positive_first(tree) if bracketed else tree


def magnitude(value: Rational) -> Rational:
    return -value if value < 0 else value


def positive_first(tree: Tree) -> Tree:
    """b + c - a for -a + b + c; and b + Σ a for Σ a + b, where b could be taken for a part of the sum."""
    if not isinstance(tree, Sum):
        return tree
    terms = tree.terms
    start = next((k for k, (sign, _) in enumerate(terms) if sign > 0), 0)
    if len(terms) == 2 and terms[1][0] > 0 and _ends_in_a_sum(terms[0][1]) and not _ends_in_a_sum(terms[1][1]):
        start = 1
    if not start:
        return tree
    end = next((k for k in range(start, len(terms)) if terms[k][0] < 0), len(terms))
    return Sum((*terms[start:end], *terms[:start], *terms[end:]))


def _ends_in_a_sum(tree: Tree) -> bool:
    last = tree.right if isinstance(tree, Binary) and tree.operator == "*" else tree
    return isinstance(last, Apply) and last.function == "sum" and isinstance(last.arguments[0], For)


def is_short_decimal(value: Rational) -> bool:
    return bool(10**_MOST_DECIMAL_PLACES % value.denominator == 0)


def _is_long(factor: Factor) -> bool:
    """Whether it is the power of a sum or a norm, which reads better as ½(x - y)² than over a bar."""
    power = factor.parts[0]
    return isinstance(power, Binary) and power.operator == "^" and isinstance(power.left, Sum | Apply)


def _in_order(factors: list[Factor]) -> list[Factor]:
    """Data comes before unknowns, as in c[i] * x[i], but for weights: t * c[i], alpha[i] * y[i] * x[i]."""
    if len(factors) < 2:
        return factors
    weighs = any(factor.order >= Order.SUM for factor in factors)
    entries = any(factor.order == Order.DATA and isinstance(factor.parts[0], Subscript) for factor in factors)

    def leads(factor: Factor) -> bool:
        scalar = factor.unknown and isinstance(factor.parts[0], Name) and len(factor.parts) == 1
        return (weighs and factor.order == Order.MULTIPLIER) or (entries and scalar)

    def place(factor: Factor) -> float:
        if factor.order == Order.CONSTANT and isinstance(factor.parts[0], Sum):
            return Order.CONSTANT - 0.5  # (p - 1) * y^q
        return Order.DATA - 0.5 if leads(factor) else factor.order

    return sorted(factors, key=place)


def _times(lead: Tree | None, factors: Sequence[Factor]) -> Tree:
    parts = [] if lead is None else [lead]
    chained = False
    for factor in factors:
        # A second matrix product keeps its brackets: a' * x * (b' * y).
        parts += [multiplied(factor.parts)] if chained else factor.parts
        chained = chained or len(factor.parts) > 1
    return multiplied(parts)


def _merged(
    monomials: Sequence[Monomial],
    key: Callable[[Monomial], Hashable],
    merge: Callable[[Sequence[Monomial]], Monomial],
) -> list[Monomial]:
    """With those that have one key merged where the first of them stood."""
    groups: dict[Hashable, list[Monomial]] = {}
    for position, monomial in enumerate(monomials):
        own = key(monomial)
        groups.setdefault(position if own is None else (own, monomial.kin), []).append(monomial)
    return [merge(group) if len(group) > 1 else group[0] for group in groups.values()]


def _binder_key(monomial: Monomial) -> Hashable:
    binder, factors = monomial.binder, frozenset(monomial.factors)
    if binder is None or len(factors) < len(monomial.factors):
        return None
    if binder.whole is None:
        return binder, monomial.array, factors
    named = all(isinstance(part, Name) for m in monomial.inside for factor in m.factors for part in factor.parts)
    # sum(u) + sum(v) is as short as sum(u + v), and plainer.
    return (binder, factors, magnitude(monomial.number)) if factors or not named else None


def _under_one_binder(group: Sequence[Monomial]) -> Monomial:
    number: Rational = _common_sign(group)
    if len({magnitude(monomial.number) for monomial in group}) == 1:
        number *= magnitude(group[0].number)
        weights: list[Rational] = [1 if monomial.number == number else -1 for monomial in group]
    else:
        weights = [monomial.number * number for monomial in group]
    inside = (
        m._replace(number=m.number * weight) for own, weight in zip(group, weights, strict=True) for m in own.inside
    )
    return group[0]._replace(number=number, inside=tuple(inside))


def _constants(monomial: Monomial) -> list[Factor]:
    return list(dict.fromkeys(factor for factor in monomial.factors if factor.order <= Order.CONSTANT))


def _constants_key(monomial: Monomial) -> Hashable:
    constants = _constants(monomial)
    halved = monomial.array and monomial.number.denominator > 1 and not monomial.binder  # (P + P')/2
    return (magnitude(monomial.number), frozenset(constants)) if constants or halved else None


def _without(factors: Sequence[Factor], shared: Sequence[Factor]) -> tuple[Factor, ...]:
    rest = list(factors)
    for factor in shared:
        rest.remove(factor)
    return tuple(rest)


def _common_sign(group: Sequence[Monomial]) -> int:
    return -1 if all(monomial.number < 0 for monomial in group) else 1
