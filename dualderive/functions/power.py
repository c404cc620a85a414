"""Powers: the square, x^p on x >= 0, and abs(x)^p."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeGuard

from dualderive.expr import ONE, ZERO, Array, Atom, Call, Constraint, Expr, Rational, constant, grouped
from dualderive.expr.linear import all_negative, quotient
from dualderive.functions.absolute import ABS, POS
from dualderive.functions.base import (
    exponent_of,
    factored,
    holds,
    inner_call,
    multiple,
    positive_factor,
    raised,
    scalars,
    scale_of,
    under_determinant,
)
from dualderive.functions.formats import Site
from dualderive.functions.function import CONCAVE, CONVEX, TABLE, Conjugate, Function, Tilt, function_of
from dualderive.functions.libraries import cp, helper, np
from dualderive.prove import Facts
from dualderive.prove.constants import with_values
from dualderive.syntax import Apply, Binary, Tree
from dualderive.trees import number


def power(base: Expr, exponent: Expr | Rational) -> Expr:
    """base^exponent, for an exponent of parameters."""
    exponent = exponent if isinstance(exponent, Expr) else constant(exponent)
    if base.unknown and with_values(exponent).number is not None:
        exponent = with_values(exponent)
    number = exponent.number
    if number is not None and (not base.unknown or number in (0, 1)):
        return base**number
    if isinstance(number, int) and number > 0 and not base.real:
        return grouped(base) ** number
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


@helper
def flattened(shape: Any, *values: Any) -> Any:
    """Numbers or expressions, each broadcast to a shape and flattened."""
    return [cp.vec(cp.Constant(np.zeros(shape)) + value, order="C") for value in values]


@helper
def square_over(u: Any, t: Any, shape: Any, constraints: Any) -> Any:
    """u^2 / t, entry by entry, on t >= 0."""
    bound = cp.Variable(shape, nonneg=True)
    u, t, z = flattened(shape, u, t, bound)
    constraints.append(cp.SOC(t + z, cp.vstack([t - z, 2 * u]), axis=0))
    return bound


@helper
def power_perspective(u: Any, p: Any, t: Any, shape: Any, constraints: Any) -> Any:
    """t (u/t)^p, entry by entry, on u, t >= 0."""
    bound = cp.Variable(shape)
    u, t, z = flattened(shape, u, t, bound)
    p = np.broadcast_to(p, shape).ravel()
    if (k := np.flatnonzero(p > 1)).size:
        constraints += [cp.PowCone3D(z[k], t[k], u[k], 1 / p[k]), u[k] >= 0]
    if (k := np.flatnonzero((p > 0) & (p < 1))).size:
        constraints += [cp.PowCone3D(u[k], t[k], z[k], p[k])]
    if (k := np.flatnonzero(p < 0)).size:
        constraints += [cp.PowCone3D(z[k], u[k], t[k], 1 / (1 - p[k])), t[k] >= 0]
    if (k := np.flatnonzero((p == 0) | (p == 1))).size:
        constraints += [z[k] == cp.multiply(p[k], u[k]) + cp.multiply(1 - p[k], t[k]), u[k] >= 0, t[k] >= 0]
    return bound


class ScalarPower(Function):
    """A power of a scalar or of its magnitude."""

    def degree(self, call: Call) -> Expr:
        return exponent_of(call)


class PlainPower(ScalarPower):
    """A power of the scalar itself, so that exponents add up in a product."""

    def tree(self, call: Call, arguments: Sequence[Tree]) -> Tree:
        return Binary("^", arguments[0], arguments[1] if arguments[1:] else number(2))

    def formula(self, sympy: Any, *arguments: Any) -> Any:
        return arguments[0] ** (arguments[1] if arguments[1:] else 2)

    def gradient(self, call: Call) -> Mapping[int, Array]:
        return scalars(exponent_of(call) * power(call.arguments[0].scalar, exponent_of(call) - 1))

    def weighted(self, call: Call, weight: Expr, facts: Facts, is_beside: Callable[[Expr], bool]) -> Expr | None:
        parts = multiple(weight, call.arguments[0].scalar, facts.nonzero) if call.arguments[0].real else None
        return parts and parts[0] * self._raised(call, ONE) + parts[1] * call.expr

    def times(self, call: Call, other: Call, facts: Facts) -> Expr | None:
        alike = isinstance(other.head, PlainPower) and other.arguments[0].scalar == call.arguments[0].scalar
        return self._raised(call, exponent_of(other)) if alike and call.arguments[0].real else None

    def in_primitives(self, call: Call, facts: Facts) -> Expr | None:
        base, exponent = call.arguments[0].scalar, exponent_of(call).number
        return (
            raised(base, exponent, facts) if exponent is not None and (exponent > 0 or facts.positive(base)) else None
        )

    def _raised(self, call: Call, more: Expr) -> Expr:
        # The sum of the exponents may hide the domain, which `normalise` then states.
        base, exponent = call.arguments[0].scalar, exponent_of(call) + more
        return self(base, exponent) if self is POWER and exponent.number not in (0, 1) else power(base, exponent)


class Square(PlainPower):
    summary = "the square"
    usages = ("t^2",)
    numpy, sparse, cvxpy = "np.square({0})", "{0}.power(2)", "cp.square({0})"
    cvxpy_perspective = "square_over({0}, {t}, {shape}, constraints)"
    even = vanishes_only_at_zero = True
    unbounded_if_reversed = True
    value_sign = "nonnegative"

    def tree(self, call: Call, arguments: Sequence[Tree]) -> Tree:
        """Of a complex number, it is the square of the modulus."""
        return super().tree(call, arguments if call.arguments[0].real else [Apply("abs", (arguments[0],))])

    def conjugate(self, tilt: Tilt) -> Conjugate:
        return Conjugate(SQUARE(tilt.slope, scale=tilt.weight) / 4, (), scalars(divide(tilt.slope, 2 * tilt.weight)))

    def perspective(self, call: Call, scale: Expr) -> Expr:
        return TABLE["quad_over_lin"](call.arguments[0], scale)

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        base = call.arguments[0].scalar
        if not base.unknown and base.real:
            return base**2
        if found := factored(call.arguments[0], facts, signed=True):
            return found[0] ** 2 * SQUARE(found[1])
        return None

    def in_primitives(self, call: Call, facts: Facts) -> Expr:
        return call.arguments[0].scalar.conj() * call.arguments[0].scalar

    def runs_off_reversed(self, call: Call, on_an_orthant: bool, facts: Facts) -> bool:
        return True


class Power(PlainPower):
    slots = ("entry", "constant")
    summary = "a power, on t >= 0"
    usages = ("t^p", "sqrt(t)", "1/t")
    foreign_names = ("pow",)
    numpy, cvxpy = "np.float_power({0}, {1})", "cp.power({0}, {1}, approx=False)"
    cvxpy_perspective = "power_perspective({0}, {1}, {t}, {shape}, constraints)"
    spelt_with = ("square", "power", "abs_power")
    advice = "say under `assume` that the exponent is above 1, strictly between 0 and 1, or below 0"

    def tree(self, call: Call, arguments: Sequence[Tree]) -> Tree:
        exponent = call.arguments[1].scalar.number
        if exponent == Fraction(1, 2):
            return Apply("sqrt", (arguments[0],))
        return Binary("/", number(1), arguments[0]) if exponent == -1 else Binary("^", *arguments)

    def evaluate(self, *arguments: Any) -> Any:
        base, exponent = arguments
        outside = np.where((exponent > 0) & (exponent < 1), -np.inf, np.inf)
        return np.where(base >= 0, super().evaluate(base, exponent), outside)

    def sign(self, call: Call, facts: Facts) -> str:
        return "positive" if facts.positive(call.arguments[0].scalar) else "nonnegative"

    def curvature(self, call: Call, facts: Facts) -> int:
        exponent = call.arguments[1].scalar
        if exponent == ONE:
            return 0  # until it is read as its base, with the domain stated
        if facts.nonnegative(exponent - 1) or facts.nonnegative(-exponent):
            return CONVEX
        return CONCAVE if facts.nonnegative(exponent) and facts.nonnegative(1 - exponent) else 0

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

    def perspective(self, call: Call, scale: Expr) -> Expr | None:
        exponent = call.arguments[1].scalar.number
        if exponent is None or exponent >= 1 or scale.unknown or not call.arguments[0].scalar:
            return None
        return scale ** (1 - exponent) * call.expr

    def epigraph(self, call: Call, site: Site) -> Expr:
        return self(*call.arguments, scale=ONE)

    def times(self, call: Call, other: Call, facts: Facts) -> Expr | None:
        if (product := super().times(call, other, facts)) is not None:
            return product
        (u, a), function = (argument.scalar for argument in call.arguments), function_of(other)
        # For f of degree p, u^(1-p)·f(v) = u·f(v/u).
        if function.shape and function.degree(other) == 1 - a and not any(rest.unknown for rest in other.arguments[1:]):
            return other.with_scale(u).expr
        if function is not self:
            return None
        v, b = (argument.scalar for argument in other.arguments)
        if facts.positive(-a) and facts.positive(-b):
            return TABLE["exp"](a * TABLE["log"](u) + b * TABLE["log"](v))
        concave = all(map(facts.positive, (a, b, 1 - a - b)))
        return self(self(u, quotient(a, a + b), scale=v), a + b) if concave else None

    def of_product(self, call: Call, powers: Sequence[tuple[Expr, Expr]]) -> Expr:
        raised = ((self if base.unknown else power)(base, inner * exponent_of(call)) for base, inner in powers)
        return math.prod(raised, start=ONE)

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

    def inside_domain(self, call: Call, facts: Facts) -> Expr | None:
        exponent = exponent_of(call)
        if (inner := inner_call(call, self)) and exponent_of(inner).number is None:
            return self(inner.arguments[0], exponent_of(inner) * exponent)
        return None if exponent.number is None else raised(call.arguments[0].scalar, exponent.number, facts)

    def perspective_inside_domain(self, call: Call, scale: Expr) -> Expr | None:
        apart = exponent_of(call).number is None and call.arguments[0].unknown and scale.unknown
        return self(*call.arguments) * self(scale, 1 - exponent_of(call)) if apart else None

    def closed_domain(self, call: Call) -> tuple[Constraint, ...]:
        return under_determinant(call) or super().closed_domain(call)

    def needs_of_data(self, call: Call) -> Iterable[Constraint]:
        base = ONE if exponent_of(call).integral else call.arguments[0].scalar
        return *self.closed_domain(call), holds(base, ">=")


class OddPower(PlainPower):
    """A whole power that may be odd, on the whole line."""

    slots = ("entry", "constant")
    numpy = Power.numpy
    shape = 0
    advice = "an odd power is convex only where its base is nonnegative: if that is meant, declare or constrain it so"

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        base, exponent = (argument.scalar for argument in call.arguments)
        if facts.nonnegative(base):
            return POWER(base, exponent)
        odd = isinstance(exponent.number, int) and exponent.number % 2
        return -POWER(-base, exponent) if odd and facts.nonnegative(-base) else None


class AbsolutePower(ScalarPower):
    slots = ("entry", "constant")
    summary = "a power of the magnitude; an even power"
    usages = ("abs(t)^p",)
    numpy, cvxpy = "np.float_power(np.abs({0}), {1})", "cp.power(cp.abs({0}), {1}, approx=False)"
    spelt_with = ("square", "power", "abs_power")
    even = True
    unbounded_if_reversed = True
    value_sign = "nonnegative"
    advice = "say under `assume` that the exponent is above 1"

    def formula(self, sympy: Any, *arguments: Any) -> Any:
        return arguments[0] ** arguments[1] if arguments[1].is_even else None

    def in_sympy(self, sympy: Any, *arguments: Any) -> Any:
        return sympy.Abs(arguments[0]) ** arguments[1]

    def epigraph(self, call: Call, site: Site) -> Expr:
        return POWER(ABS(call.arguments[0]), call.arguments[1], scale=scale_of(call))

    def tree(self, call: Call, arguments: Sequence[Tree]) -> Tree:
        exponent = call.arguments[1].scalar.number
        even = isinstance(exponent, int) and exponent % 2 == 0 and call.arguments[0].real
        return Binary("^", arguments[0] if even else Apply("abs", (arguments[0],)), arguments[1])

    def curvature(self, call: Call, facts: Facts) -> int:
        return CONVEX if facts.nonnegative(call.arguments[1].scalar - 1) else 0

    def is_smooth(self, call: Call, facts: Facts) -> bool:
        return facts.positive(call.arguments[1].scalar - 1)

    def conjugate(self, tilt: Tilt) -> Conjugate | None:
        p = tilt.fixed(1)
        if not tilt.facts.positive(p - 1):
            return None
        base = quotient(tilt.slope, p)
        value = (p - 1) * ABS_POWER(base, conjugate_exponent(p), scale=tilt.weight)
        best = scalars(_signed_power(divide(base, tilt.weight), quotient(ONE, p - 1))) if base.real else {}
        return Conjugate(value, (), best)

    def gradient(self, call: Call) -> Mapping[int, Array] | None:
        base, exponent = (argument.scalar for argument in call.arguments)
        return scalars(exponent * _signed_power(base, exponent - 1)) if base.real else None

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

    def in_primitives(self, call: Call, facts: Facts) -> Expr:
        return POWER(ABS(call.arguments[0]), call.arguments[1])


def _signed_power(base: Expr, exponent: Expr) -> Expr:
    if isinstance(exponent.number, int) and exponent.number % 2:
        return power(base, exponent)
    return POWER(POS(base), exponent) - POWER(POS(-base), exponent)


SQUARE = Square("square")
POWER = Power("power")
ODD_POWER = OddPower("odd_power")
ABS_POWER = AbsolutePower("abs_power")
