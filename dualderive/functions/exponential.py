"""The exponential, the logarithm, entropy and relative entropy: each is the conjugate of another."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from dualderive.expr import (
    ONE,
    UNIT,
    ZERO,
    Array,
    Call,
    Constraint,
    Expr,
    Product,
    Symbol,
    Term,
    constant,
    grouped,
    total,
)
from dualderive.expr.linear import all_negative, common_factor, content
from dualderive.functions.base import (
    holds,
    inner_call,
    leading_factor,
    multiple,
    raised,
    scalars,
    scale_of,
    under_determinant,
)
from dualderive.functions.formats import CvxpyReader, Notation, Site
from dualderive.functions.function import CONCAVE, Conjugate, Function, Tilt
from dualderive.functions.libraries import helper, np
from dualderive.functions.power import divide
from dualderive.prove import Facts
from dualderive.syntax import Tree
from dualderive.trees import add, number
from dualderive.trees import call as applied


class Exponential(Function):
    written = "exp"
    sympy_class = "exp"
    summary = "the exponential"
    usages = ("exp(t)",)
    notation = Notation("exponential", "e")
    numpy, cvxpy = "np.exp({0})", "cp.exp({0})"
    increasing = 1
    unbounded_if_reversed = True
    value_sign = "positive"

    def formula(self, sympy: Any, *arguments: Any) -> Any:
        return sympy.exp(arguments[0])

    def conjugate(self, tilt: Tilt) -> Conjugate:
        slope, weight = tilt.slope, tilt.weight
        return Conjugate(
            REL_ENTR(slope, weight) - slope,
            (holds(slope, ">="),),
            scalars(LOG(divide(slope, weight))),
            "the exponential vanishes as {} falls, and the linear term is left to run off",
        )

    def gradient(self, call: Call) -> Mapping[int, Array]:
        return scalars(call.expr)

    def epigraph(self, call: Call, site: Site) -> Expr:
        bound = site.scalar()
        site.require(holds(REL_ENTR(scale_of(call), bound) + call.arguments[0].scalar, "<="))
        return bound

    def times(self, call: Call, other: Call, facts: Facts) -> Expr | None:
        return self(call.arguments[0].scalar + other.arguments[0].scalar) if other.head is self else None

    def separated(self, call: Call, variable: Symbol) -> tuple[Expr, Expr] | None:
        exponent = call.arguments[0].scalar
        own = exponent.where(lambda term: variable in term.symbols or term == UNIT)
        return None if call.scale is not None else (EXP(exponent - own), EXP(own))

    def collapsed(self, call: Call) -> tuple[Constraint, ...] | None:
        return (holds(call.arguments[0].scalar, "<="),) if call.scale == ZERO else None

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        exponent = call.arguments[0].scalar
        for term, coefficient in exponent.terms.items():
            atom = term.atom
            if isinstance(atom, Call) and atom.head is LOG and not atom.unknown and atom.scale is None:
                return atom.arguments[0].scalar ** coefficient * EXP(exponent - coefficient * atom.expr)
        return None if exponent else ONE

    def in_primitives(self, call: Call, facts: Facts) -> Expr | None:
        """exp(u + k·v) = exp(u)·exp(v)^k, and exp(log u) = u for a positive u."""
        value = call.arguments[0].scalar
        if len(value.terms) != 1:
            return math.prod((self(term.expr * c) for term, c in value.terms.items()), start=ONE)
        ((term, coefficient),) = value.terms.items()
        if isinstance(logarithm := term.atom, Call) and logarithm.head is LOG and logarithm.scale is None:
            base = logarithm.arguments[0].scalar
            if facts.positive(base):
                return raised(base, coefficient, facts)
        return None if coefficient == 1 else Term((), (), {Call(self, (Array.of(term.expr),)): coefficient}).expr


class Logarithm(Function):
    written, aliases = "log", ("ln",)
    sympy_class = "log"
    summary = "the natural logarithm, on t >= 0"
    usages = ("log(t)",)
    notation = Notation("operator")
    numpy, cvxpy, cvxpy_atoms = "np.log({0})", "cp.log({0})", ("log1p",)
    shape = CONCAVE
    increasing = 1
    unbounded_if_reversed = True
    barrier = True
    confined = (0,)

    def formula(self, sympy: Any, *arguments: Any) -> Any:
        return sympy.log(arguments[0])

    def from_cvxpy(self, atom: Any, reader: CvxpyReader) -> Tree:
        shift = number(1) if type(atom).__name__ == "log1p" else number(0)
        return applied(self.written, add(shift, *reader.operands(atom)))

    def sign(self, call: Call, facts: Facts) -> str:
        excess = call.arguments[0].scalar - scale_of(call)
        if facts.nonnegative(excess):
            return "positive" if facts.positive(excess) else "nonnegative"
        return "negative" if facts.positive(-excess) else "nonpositive" if facts.nonnegative(-excess) else ""

    def conjugate(self, tilt: Tilt) -> Conjugate:
        slope, weight = tilt.slope, tilt.weight
        # 2·log(2/(4λ)) is -2·log(2λ).
        cancels = (number := weight.number) and all(own % number == 0 for own in slope.terms.values())
        return Conjugate(
            (weight * REL_ENTR(ONE, -slope / weight) if cancels else REL_ENTR(weight, -slope)) - weight,
            (holds(slope, "<" if tilt.facts.positive(weight) else "<="),),
            scalars(divide(weight, -slope)),
            "nothing checks the logarithm as {} grows",
        )

    def gradient(self, call: Call) -> Mapping[int, Array]:
        return scalars(divide(ONE, call.arguments[0].scalar))

    def perspective(self, call: Call, scale: Expr) -> Expr:
        return -REL_ENTR(scale, call.arguments[0])

    def times_numerator(self, top: Expr, bottom: Expr) -> Expr:
        return REL_ENTR(top, bottom)

    def of_product(self, call: Call, powers: Sequence[tuple[Expr, Expr]]) -> Expr:
        return total(exponent * self(base) for base, exponent in powers)

    def weighted(self, call: Call, weight: Expr, facts: Facts, is_beside: Callable[[Expr], bool]) -> Expr | None:
        value = call.arguments[0].scalar
        # x·log(a·x) is rel_entr(x, 1/a), and has no value at a = 0. But a·x·log(a·x) has, so that a stays inside.
        (inner,) = (factor := facts.common_factor(value)).terms
        outer = next(iter(common_factor(weight).terms)).factors
        vanishing = {a: e for a, e in inner.factors.items() if e > 0 and a in outer and not facts.nonzero(a.expr)}
        divisor = Term((), (), vanishing).expr / factor
        if not facts.nonnegative(divisor) and divisor.atom is None:
            divisor = ONE
        if parts := multiple(weight, value * divisor, lambda factor: True):
            return parts[0] * REL_ENTR(value * divisor, divisor) + parts[1] * call.expr
        # x log x - x log y
        factor = common_factor(weight) * (-1 if all_negative(weight) else 1)
        entropy = factor * ENTR(weight / factor)
        return -entropy - factor * REL_ENTR(weight / factor, value) if is_beside(entropy) else None

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        value = call.arguments[0].scalar
        if inner := inner_call(call, EXP):
            return inner.arguments[0].scalar
        if value == ONE:
            return ZERO
        if value.unknown or len(value.terms) != 1:
            return None
        ((term, coefficient),) = value.terms.items()
        bases = [(a.contents, e) for a, e in term.factors.items()]
        bases += [(constant(coefficient.numerator), 1), (constant(coefficient.denominator), -1)]
        bases = [(base, exponent) for base, exponent in bases if base != ONE]
        if term.bound or term.guards or len(bases) != 1 or bases[0][1] == 1 or not facts.positive(bases[0][0]):
            return None
        return total(exponent * LOG(base) for base, exponent in bases)

    def in_primitives(self, call: Call, facts: Facts) -> Expr | None:
        return self._of_factors(call, facts, closure=False)

    def inside_domain(self, call: Call, facts: Facts) -> Expr | None:
        return self._of_factors(call, facts, closure=True)

    def _of_factors(self, call: Call, facts: Facts, closure: bool) -> Expr | None:
        """log(u·v/w) = log u + log v - log w for positive factors; up to `closure`, for nonnegative ones."""
        value = call.arguments[0].scalar
        if value == ONE:
            return ZERO
        if (ratio := value.number) is not None:
            whole = ratio.numerator * ratio.denominator
            prime = next((p for p in range(2, min(whole + 1, 100)) if whole % p == 0), None)
            if prime is None or ratio == prime:
                return None
            sign = 1 if ratio.numerator % prime == 0 else -1
            return sign * self(constant(prime)) + self(value / Fraction(prime) ** sign)
        if (factor := leading_factor(value, facts)) not in (ONE, value):
            return self(factor) + self(value / factor)
        for term, coefficient in value.terms.items():
            if len(value.terms) == 1 and coefficient > 0 and coefficient != 1:
                return self(constant(coefficient)) + self(term.expr)
            for atom, exponent in term.factors.items():
                base = atom.contents
                shared = len(value.terms) == 1 and not term.guards and base != value
                divisor = closure and exponent < 0 and atom.unknown
                signed = divisor or (shared and (facts.nonnegative if closure else facts.positive)(base))
                if signed and atom.free.isdisjoint(term.bound):
                    rest = total((own * Product(1, (), (), {atom: -exponent})).close() for own in value.products())
                    return exponent * self(base) + self(rest)
        return inner.arguments[0].scalar if (inner := inner_call(call, EXP)) else None

    def closed_domain(self, call: Call) -> tuple[Constraint, ...]:
        return under_determinant(call) or super().closed_domain(call)

    def needs_of_data(self, call: Call) -> Iterable[Constraint]:
        return self.closed_domain(call) if call.scale is not None else (holds(call.arguments[0].scalar, ">"),)


class LogarithmTo(Function):
    """A call is at once a multiple of the natural logarithm."""

    barrier = True
    confined = (0,)

    def __init__(self, base: int) -> None:
        self.written, self.base, self.notation = f"log{base}", base, Notation("name", "log", str(base))
        super().__init__(self.written)
        self.summary, self.usages = f"the logarithm to base {base}, on t >= 0", (f"{self.written}(t)",)

    def __call__(self, *arguments: Expr | Array, scale: Expr | None = None) -> Expr:
        return LOG(*arguments, scale=scale) / LOG(constant(self.base))


def exponential(base: Expr, exponent: Expr) -> Expr:
    """base^exponent, for a positive base and an exponent with unknowns."""
    return EXP(grouped(exponent) * LOG(base))


@helper
def rel_entr(x: Any, y: Any) -> Any:
    """x log(x/y) on numbers, which is 0 at x = 0."""
    with np.errstate(all="ignore"):
        return np.where((x > 0) & (y > 0), x * np.log(np.divide(x, y)), np.where((x == 0) & (y >= 0), 0, np.inf))[()]


class Entropy(Function):
    written, foreign_names = "entr", ("entropy",)
    summary = "-t log t, on t >= 0"
    usages = ("entr(t)",)
    spellings = ("-rel_entr({0}, 1)",)
    paper, convention = "-{0} .* log({0})", "entropies"
    numpy, cvxpy = "np.negative(rel_entr({0}, 1))", "cp.entr({0})"
    shape = CONCAVE
    unbounded_if_reversed = True
    confined = (0,)

    def formula(self, sympy: Any, *arguments: Any) -> Any:
        return -arguments[0] * sympy.log(arguments[0])

    def factors(self, call: Call) -> tuple[Expr, ...]:
        return -ONE, call.arguments[0].scalar, LOG(call.arguments[0])

    def entropy_reference(self, call: Call) -> Expr:
        return ONE

    def conjugate(self, tilt: Tilt) -> Conjugate:
        slope, weight = tilt.slope, tilt.weight
        return Conjugate(EXP(slope - weight, scale=weight), (), scalars(EXP(divide(slope, weight) - 1)))

    def gradient(self, call: Call) -> Mapping[int, Array]:
        return scalars(-LOG(call.arguments[0]) - 1)

    def perspective(self, call: Call, scale: Expr) -> Expr:
        return -REL_ENTR(call.arguments[0], scale)

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        value = call.arguments[0].scalar
        if not value.unknown and facts.positive(value):
            return -value * LOG(value)
        return None if value else ZERO

    def in_primitives(self, call: Call, facts: Facts) -> Expr:
        return -REL_ENTR(call.arguments[0], ONE)


class RelativeEntropy(Function):
    written = "rel_entr"
    slots = ("entry", "entry")
    summary = "the first argument times the logarithm of their ratio, where both are nonnegative"
    usages = ("rel_entr(t, r)", "rel_entr(t, c)")
    spellings = ("kl_div({0}, {1}) + {0} - {1}",)
    paper, convention = "{0} .* log({0} / {1})", "entropies"
    numpy, cvxpy = "rel_entr({0}, {1})", "cp.rel_entr({0}, {1})"
    jointly_homogeneous = True
    advice = "declare its second argument, or its weight, `positive`"
    confined = (0, 1)

    def formula(self, sympy: Any, *arguments: Any) -> Any:
        return arguments[0] * sympy.log(arguments[0] / arguments[1])

    def factors(self, call: Call) -> tuple[Expr, ...] | None:
        """x·log(n·x) for x·log(x/(1/n))."""
        x, y = (argument.scalar for argument in call.arguments)
        if y.unknown or len(y.terms) != 1:
            return None
        ((term, number),) = y.terms.items()
        divides = number.denominator > 1 or min(term.factors.values(), default=1) < 0
        return (x, LOG(x / y)) if divides and not term.bound and not term.guards else None

    def entropy_reference(self, call: Call) -> Expr:
        return call.arguments[1].scalar

    def moving(self, call: Call, facts: Facts) -> tuple[int, ...]:
        values = [argument.scalar for argument in call.arguments]
        return tuple(slot for slot, value in enumerate(values) if value.unknown or not facts.nonnegative(value))

    def monotonicity(self, call: Call, slot: int, facts: Facts) -> int:
        return -slot

    def collapsed(self, call: Call) -> tuple[Constraint, ...] | None:
        x, y = (argument.scalar for argument in call.arguments)
        return (holds(y, ">="),) if not x else None if y else (holds(x, "=="),)

    def conjugate(self, tilt: Tilt) -> Conjugate | None:
        weight, facts = tilt.weight, tilt.facts
        if 0 not in tilt.slopes:
            x, slope = tilt.fixed(0), tilt.slopes[1].scalar
            value = REL_ENTR(weight * x, -slope) - weight * x + weight * ENTR(x)
            best = {1: Array.of(divide(weight * x, -slope))}
            return Conjugate(value, (holds(slope, "<="),), best, "nothing checks the logarithm as {} grows")
        tilted = EXP(tilt.slope - weight, scale=weight)
        if 1 in tilt.slopes:
            condition = holds(tilted + tilt.slopes[1].scalar, "<=")
            return Conjugate(
                conditions=(condition,), escape="{} can run off along a ray, on which the terms are linear"
            )
        y = tilt.fixed(1)
        # With y = 0 and a weight of 0 the domain is x = 0, which the formula misses.
        if not (weight.unknown or facts.positive(weight) or facts.positive(y)):
            return None
        return Conjugate(y * tilted, (), scalars(y * EXP(divide(tilt.slope, weight) - 1)))

    def gradient(self, call: Call) -> Mapping[int, Array] | None:
        x, y = (argument.scalar for argument in call.arguments)
        if x.unknown and y.unknown:
            return None
        return scalars(LOG(divide(x, y)) + 1) if x.unknown else {1: Array.of(-divide(x, y))}

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        x, y = (argument.scalar for argument in call.arguments)
        if y == ONE:
            return -ENTR(x)
        if (not x or x == y) and facts.nonnegative(y):
            return ZERO
        if y and not x.unknown and facts.positive(x):
            return x * LOG(x) - x * LOG(y)
        if not x or not y:
            return None
        shared = facts.common_factor(y)
        divides = content(x) == content(y) and (common_factor(x) == shared or not y.unknown)
        if (
            shared != ONE
            and divides
            and facts.positive(shared)
            and (shared.number is None or common_factor(x) == shared)
        ):
            return shared * REL_ENTR(x / shared, y / shared)
        return None

    def in_primitives(self, call: Call, facts: Facts) -> Expr | None:
        x, y = (argument.scalar for argument in call.arguments)
        return None if (factor := leading_factor(y, facts)) == ONE else factor * self(x / factor, y / factor)

    def inside_domain(self, call: Call, facts: Facts) -> Expr:
        x, y = (argument.scalar for argument in call.arguments)
        return x * (LOG(x) - LOG(y))


class Divergence(Function):
    """It stays whole only against positive data, where its conjugate is shorter than its parts'."""

    written = "kl_div"
    slots = ("entry", "entry")
    summary = "rel_entr(t, c) - t + c"
    usages = ("kl_div(t, c)",)
    paper, convention = "rel_entr({0}, {1}) - {0} + {1}", "entropies"
    spellings = (paper,)
    numpy, cvxpy = "(rel_entr({0}, {1}) - ({0}) + ({1}))", "cp.kl_div({0}, {1})"
    value_sign = "nonnegative"
    confined = (0, 1)

    def formula(self, sympy: Any, *arguments: Any) -> Any:
        return REL_ENTR.formula(sympy, *arguments) - arguments[0] + arguments[1]

    def conjugate(self, tilt: Tilt) -> Conjugate:
        y, slope, weight = tilt.fixed(1), tilt.slope, tilt.weight
        return Conjugate(y * (EXP(slope, scale=weight) - weight), (), scalars(y * EXP(divide(slope, weight))))

    def gradient(self, call: Call) -> Mapping[int, Array]:
        return scalars(LOG(divide(*(argument.scalar for argument in call.arguments))))

    def perspective(self, call: Call, scale: Expr) -> Expr:
        return self(call.arguments[0], scale * call.arguments[1].scalar)

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        x, y = (argument.scalar for argument in call.arguments)
        return None if x.unknown and not y.unknown and facts.positive(y) else self.in_primitives(call, facts)

    def in_primitives(self, call: Call, facts: Facts) -> Expr:
        x, y = (argument.scalar for argument in call.arguments)
        return REL_ENTR(x, y) - x + y


EXP = Exponential("exp")
LOG = Logarithm("log")
LOG2, LOG10 = LogarithmTo(2), LogarithmTo(10)
ENTR = Entropy("entr")
REL_ENTR = RelativeEntropy("rel_entr")
KL_DIV = Divergence("kl_div")
