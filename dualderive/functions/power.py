"""Powers: the square, x^p on x >= 0, and abs(x)^p."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeGuard

from dualderive.expr import ONE, ZERO, Array, Atom, Call, Constraint, Expr, Rational, constant
from dualderive.expr.linear import all_negative, quotient
from dualderive.functions.absolute import ABS, POS
from dualderive.functions.base import (
    CONCAVE,
    CONVEX,
    TABLE,
    Conjugate,
    Function,
    Tilt,
    exponent_of,
    factored,
    holds,
    inner_call,
    on_domain,
    positive_factor,
    scalars,
)
from dualderive.prove import Facts
from dualderive.prove.constants import with_values
from dualderive.syntax import Apply, Binary, Number, Tree


def power(base: Expr, exponent: Expr | Rational) -> Expr:
    """base^exponent, for an exponent of parameters."""
    exponent = exponent if isinstance(exponent, Expr) else constant(exponent)
    if base.unknown and with_values(exponent).number is not None:
        exponent = with_values(exponent)
    number = exponent.number
    if number is not None and (not base.unknown or number in (0, 1)):
        return base**number
    if isinstance(number, int) and number > 0 and number % 2 == 0:
        return SQUARE(base) if number == 2 else ABS_POWER(base, exponent)
    may_be_odd = exponent.integral and (number is None or number > 0)
    return ODD_POWER(base, exponent) if may_be_odd else POWER(base, exponent)


def divide(numerator: Expr, denominator: Expr) -> Expr:
    """A quotient for formulas that hold where the denominator is positive."""
    return numerator * power(denominator, -1) if denominator.unknown else quotient(numerator, denominator)


def conjugate_exponent(exponent: Expr) -> Expr:
    """The q with 1/p + 1/q = 1."""
    return quotient(exponent, exponent - 1)


def is_reciprocal(atom: Atom) -> TypeGuard[Call]:
    return isinstance(atom, Call) and atom.head is POWER and atom.scale is None and exponent_of(atom).number == -1


class Square(Function):
    summary = "the square"
    usages = ("t^2",)
    cvxpy = "cp.square({0})"
    even = vanishes_only_at_zero = True
    unbounded_if_reversed = True

    def formula(self, sympy: Any, *arguments: Any) -> Any:
        return arguments[0] ** 2

    def tree(self, call: Call, arguments: Sequence[Tree]) -> Tree:
        return Binary("^", arguments[0], Number(Fraction(2)))

    def evaluate(self, np: Any, *arguments: Any) -> Any:
        return np.square(arguments[0])

    def sign(self, call: Call, facts: Facts) -> str:
        return "nonnegative"

    def conjugate(self, tilt: Tilt) -> Conjugate:
        return Conjugate(SQUARE(tilt.slope, scale=tilt.weight) / 4, (), scalars(divide(tilt.slope, 2 * tilt.weight)))

    def gradient(self, call: Call) -> Mapping[int, Array]:
        return scalars(2 * call.arguments[0].scalar)

    def perspective(self, call: Call, scale: Expr) -> Expr:
        return TABLE["quad_over_lin"](call.arguments[0], scale)

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        base = call.arguments[0].scalar
        if not base.unknown:
            return base**2
        if found := factored(call.arguments[0], facts, signed=True):
            return found[0] ** 2 * SQUARE(found[1])
        return None


class Power(Function):
    slots = ("entry", "constant")
    summary = "a power, on t >= 0"
    usages = ("t^p", "sqrt(t)", "1/t")
    cvxpy = "cp.power({0}, {1}, approx=False)"
    spelt_with = ("square", "power", "abs_power")

    def formula(self, sympy: Any, *arguments: Any) -> Any:
        return arguments[0] ** arguments[1]

    def tree(self, call: Call, arguments: Sequence[Tree]) -> Tree:
        exponent = call.arguments[1].scalar.number
        if exponent == Fraction(1, 2):
            return Apply("sqrt", (arguments[0],))
        return Binary("/", Number(Fraction(1)), arguments[0]) if exponent == -1 else Binary("^", *arguments)

    def evaluate(self, np: Any, *arguments: Any) -> Any:
        base, exponent = arguments
        outside = np.where((exponent > 0) & (exponent < 1), -np.inf, np.inf)
        return on_domain(np, base >= 0, lambda: np.power(np.asarray(base, float), exponent), outside)

    def sign(self, call: Call, facts: Facts) -> str:
        return "positive" if facts.positive(call.arguments[0].scalar) else "nonnegative"

    def curvature(self, call: Call, facts: Facts) -> int:
        exponent = call.arguments[1].scalar
        if exponent == ONE:
            return 0  # until it is read as its base, with the domain stated
        if facts.nonnegative(exponent - 1) or facts.nonnegative(-exponent):
            return CONVEX
        return CONCAVE if facts.nonnegative(exponent) and facts.nonnegative(1 - exponent) else 0

    def missing(self, call: Call, facts: Facts) -> str:
        return "say under `assume` that the exponent is above 1, strictly between 0 and 1, or below 0"

    def monotonicity(self, call: Call, slot: int, facts: Facts) -> int:
        base, exponent = (argument.scalar for argument in call.arguments)
        # Below 0 a convex rising power is +∞, so it rises only from a base that is known to be nonnegative.
        if self.curvature(call, facts) == CONVEX and facts.nonnegative(exponent):
            return int(facts.nonnegative(base))
        return facts.sign(exponent)

    def domain(self, call: Call) -> tuple[Constraint, ...]:
        return (holds(call.arguments[0].scalar, ">="),) if call.unknown else ()

    def conjugate(self, tilt: Tilt) -> Conjugate | None:
        p, slope, facts = tilt.fixed(1), tilt.slope, tilt.facts
        if facts.positive(p - 1):
            sign, base, conditions = 1, quotient(POS(slope), p), tuple[Constraint, ...]()
        elif facts.positive(-p):
            sign, base, conditions = 1, quotient(slope, p), (holds(slope, "<="),)
        elif facts.positive(p) and facts.positive(1 - p):
            sign, base, conditions = (
                -1,
                quotient(-slope, p),
                (holds(slope, "<" if facts.positive(tilt.weight) else "<="),),
            )
        else:
            return None
        value = sign * (p - 1) * POWER(base, conjugate_exponent(p), scale=tilt.weight)
        if p.number == Fraction(1, 2) and (tilt.weight.unknown or not facts.positive(tilt.weight)):
            value = TABLE["quad_over_lin"](tilt.weight, base) / 2
        best = power(divide(base, tilt.weight), quotient(ONE, p - 1))
        return Conjugate(value, conditions, scalars(best), "the linear term takes over as {} grows")

    def gradient(self, call: Call) -> Mapping[int, Array]:
        base, exponent = (argument.scalar for argument in call.arguments)
        return scalars(exponent * power(base, exponent - 1))

    def perspective(self, call: Call, scale: Expr) -> Expr | None:
        exponent = call.arguments[1].scalar.number
        return (
            scale ** (1 - exponent) * call.expr if exponent is not None and exponent < 1 and not scale.unknown else None
        )

    def is_barrier(self, call: Call, facts: Facts) -> bool:
        return facts.positive(-call.arguments[1].scalar)

    def is_steep(self, call: Call, facts: Facts) -> bool:
        return facts.positive(1 - call.arguments[1].scalar)

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        base, exponent = (argument.scalar for argument in call.arguments)
        number = exponent.number
        if base == ONE or (not base and facts.positive(exponent)):
            return base
        if number is not None and not base.unknown:
            return base**number if base or number > 0 else None
        if isinstance(number, int) and (number == 1 or number % 2 == 0) and number > 0 and facts.nonnegative(base):
            return power(base, number)
        if number is not None and (found := positive_factor(call.arguments[0], facts)):
            factor = found[0] ** number
            if all(
                isinstance(e, int) or number == Fraction(1, 2) for term in factor.terms for e in term.factors.values()
            ):
                return factor * POWER(found[1], exponent)
        return None

    def recognised(self, call: Call, facts: Facts) -> Expr | None:
        if (inner := inner_call(call, self)) is None:
            return None
        base, own = (argument.scalar for argument in inner.arguments)
        product = (own * exponent_of(call)).number
        return POWER(base, constant(product)) if product else None


class OddPower(Function):
    """A whole power that may be odd, on the whole line."""

    slots = ("entry", "constant")
    shape = 0

    def formula(self, sympy: Any, *arguments: Any) -> Any:
        return arguments[0] ** arguments[1]

    def tree(self, call: Call, arguments: Sequence[Tree]) -> Tree:
        return Binary("^", *arguments)

    def evaluate(self, np: Any, *arguments: Any) -> Any:
        return np.power(np.asarray(arguments[0], float), arguments[1])

    def missing(self, call: Call, facts: Facts) -> str:
        return "an odd power is convex only where its base is nonnegative: declare or constrain it so, or use abs"

    def gradient(self, call: Call) -> Mapping[int, Array]:
        return POWER.gradient(call)

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        base, exponent = (argument.scalar for argument in call.arguments)
        if facts.nonnegative(base):
            return POWER(base, exponent)
        odd = isinstance(exponent.number, int) and exponent.number % 2
        return -POWER(-base, exponent) if odd and facts.nonnegative(-base) else None


class AbsolutePower(Function):
    slots = ("entry", "constant")
    summary = "a power of the magnitude; an even power"
    usages = ("abs(t)^p",)
    cvxpy = "cp.power(cp.abs({0}), {1}, approx=False)"
    spelt_with = ("square", "power", "abs_power")
    even = True
    unbounded_if_reversed = True

    def formula(self, sympy: Any, *arguments: Any) -> Any:
        return arguments[0] ** arguments[1] if arguments[1].is_even else None

    def tree(self, call: Call, arguments: Sequence[Tree]) -> Tree:
        exponent = call.arguments[1].scalar.number
        even = isinstance(exponent, int) and exponent % 2 == 0
        return Binary("^", arguments[0] if even else Apply("abs", (arguments[0],)), arguments[1])

    def evaluate(self, np: Any, *arguments: Any) -> Any:
        return np.power(np.abs(arguments[0]), arguments[1])

    def sign(self, call: Call, facts: Facts) -> str:
        return "nonnegative"

    def curvature(self, call: Call, facts: Facts) -> int:
        return CONVEX if facts.nonnegative(call.arguments[1].scalar - 1) else 0

    def missing(self, call: Call, facts: Facts) -> str:
        return "say under `assume` that the exponent is above 1"

    def conjugate(self, tilt: Tilt) -> Conjugate | None:
        p = tilt.fixed(1)
        if not tilt.facts.positive(p - 1):
            return None
        base = quotient(tilt.slope, p)
        value = (p - 1) * ABS_POWER(base, conjugate_exponent(p), scale=tilt.weight)
        return Conjugate(value, (), scalars(_signed_power(divide(base, tilt.weight), quotient(ONE, p - 1))))

    def gradient(self, call: Call) -> Mapping[int, Array]:
        base, exponent = (argument.scalar for argument in call.arguments)
        return scalars(exponent * _signed_power(base, exponent - 1))

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        base, exponent = (argument.scalar for argument in call.arguments)
        if exponent.number in (1, 2):
            return ABS(base) if exponent.number == 1 else SQUARE(base)
        if not base and facts.positive(exponent):
            return ZERO
        return ABS_POWER(-base, exponent) if all_negative(base) else None

    def recognised(self, call: Call, facts: Facts) -> Expr | None:
        for function, own in ((ABS, 1), (SQUARE, 2)):
            if (inner := inner_call(call, function)) and facts.nonnegative(own * exponent_of(call) - 1):
                return self(inner.arguments[0], own * exponent_of(call))
        return None


def _signed_power(base: Expr, exponent: Expr) -> Expr:
    if isinstance(exponent.number, int) and exponent.number % 2:
        return power(base, exponent)
    return POWER(POS(base), exponent) - POWER(POS(-base), exponent)


SQUARE = Square("square")
POWER = Power("power")
ODD_POWER = OddPower("odd_power")
ABS_POWER = AbsolutePower("abs_power")
