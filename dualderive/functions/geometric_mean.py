"""The geometric mean."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from dualderive.expr import Array, Call, Constraint, Expr, Group
from dualderive.expr.arrays import count, stack
from dualderive.functions.base import (
    CONCAVE,
    Conjugate,
    Function,
    Tilt,
    each,
    exponent_of,
    holds,
    negated,
    on_domain,
    positive_factor,
)
from dualderive.prove import Facts


class GeometricMean(Function):
    written = "geo_mean"
    slots = ("list",)
    summary = "the geometric mean, on x >= 0"
    usages = ("geo_mean(x)",)
    cvxpy = "cp.geo_mean({0}, approx=False)"
    spelt_with = ("power",)
    shape = CONCAVE
    increasing = 1
    homogeneous = True

    def evaluate(self, np: Any, *arguments: Any) -> Any:
        values = arguments[0]
        return on_domain(np, np.all(values >= 0, axis=-1), lambda: np.exp(np.mean(np.log(values), axis=-1)), -np.inf)

    def sign(self, call: Call, facts: Facts) -> str:
        return "nonnegative"

    def domain(self, call: Call) -> tuple[Constraint, ...]:
        return (each(call.arguments[0], ">="),)

    def conjugate(self, tilt: Tilt) -> Conjugate:
        prices = negated(tilt.slopes[0])
        return Conjugate(
            conditions=(each(prices, ">="), holds(count(prices) * self(prices), ">=", tilt.weight)),
            escape="the inequality of the means leaves a ray on which {} can run off",
        )

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        found = positive_factor(call.arguments[0], facts)
        return None if found is None else found[0] * self(found[1])

    def recognised(self, call: Call, facts: Facts) -> Expr | None:
        """The k-th root of a product of k factors that are known to be nonnegative."""
        products = list(call.arguments[0].scalar.products())
        if len(products) != 1 or products[0].indices or products[0].guards:
            return None
        (product,) = products
        atoms = [atom for atom, times in product.factors.items() if atom.unknown for _ in range(int(times))]
        if len(atoms) < 2 or exponent_of(call).number != Fraction(1, len(atoms)):
            return None
        factors, weight = [a.inner if isinstance(a, Group) else a.expr for a in atoms], product.without(*atoms).body
        # A root of u/t is left for its perspective to be recognised.
        if any(isinstance(atom, Call) for atom in atoms) or not all(map(facts.nonnegative, [*factors, weight])):
            return None
        return weight ** Fraction(1, len(atoms)) * self(stack([Array.of(factor) for factor in factors]))


GEO_MEAN = GeometricMean("geo_mean")
