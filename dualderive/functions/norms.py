"""Norms of vectors and matrices. Each one's conjugate is the unit ball of its dual norm."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from dualderive.expr import ONE, ZERO, Array, Call, Constraint, Expr, Product
from dualderive.expr.linear import collect
from dualderive.expr.ranges import extent
from dualderive.functions.absolute import ABS, POS
from dualderive.functions.base import (
    CONVEX,
    TABLE,
    Conjugate,
    Function,
    Slot,
    Tilt,
    concatenated,
    entries_sum,
    exponent_of,
    factored,
    holds,
    inner_call,
    is_zero,
)
from dualderive.functions.of_parameters import INV
from dualderive.functions.power import ABS_POWER, SQUARE, conjugate_exponent
from dualderive.functions.quadratic import QUAD_FORM, equal, times
from dualderive.prove import DEFINITE, Facts, definiteness
from dualderive.syntax import Apply, Keyword, Number, Tree

HALF = Fraction(1, 2)
ESCAPE = "{} can run off in a direction in which the linear term gains more than the norm costs"


class Norm(Function):
    written = "norm"
    homogeneous = vanishes_only_at_zero = True

    def sign(self, call: Call, facts: Facts) -> str:
        return "nonnegative"

    def dual(self, call: Call, slopes: Array, facts: Facts) -> Expr | None:
        raise NotImplementedError

    def conjugate(self, tilt: Tilt) -> Conjugate | None:
        size = self.dual(tilt.call, tilt.slopes[0], tilt.facts)
        return None if size is None else Conjugate(conditions=(holds(size, "<=", tilt.weight),), escape=ESCAPE)

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        if is_zero(call.arguments[0]):
            return ZERO
        if self.even and not call.arguments[0].rank:
            return ABS(call.arguments[0])
        found = factored(call.arguments[0], facts, signed=True)
        return None if found is None else ABS(found[0]) * call.with_arguments((found[1], *call.arguments[1:])).expr


class NamedNorm(Norm):
    """A norm that `norm(x, order)` picks by a number or a keyword."""

    unbounded_if_reversed = True

    def __init__(self, name: str, slot: Slot, order: int | str, dual_name: str, summary: str) -> None:
        super().__init__(name)
        self.slots, self.order, self.dual_name, self.summary = (slot,), order, dual_name, summary
        self.even = slot == "list"
        self.usages = (f"norm({'x' if self.even else 'A'}, {order})",)
        self.cvxpy = f"cp.norm({{0}}, {order!r})"

    def tree(self, call: Call, arguments: Sequence[Tree]) -> Tree:
        """Of a `list` that the caller wrote as a vector or as `e for i in I`."""
        order = Keyword(self.order) if isinstance(self.order, str) else Number(Fraction(self.order))
        return Apply("norm", (arguments[0],) if self.name == "norm2" else (arguments[0], order))

    def evaluate(self, np: Any, *arguments: Any) -> Any:
        if self.order == "inf":
            return np.max(np.abs(arguments[0]), axis=-1, initial=0)
        return np.linalg.norm(arguments[0], self.order, axis=-1 if self.even else (-2, -1))

    def dual(self, call: Call, slopes: Array, facts: Facts) -> Expr:
        return TABLE[self.dual_name](slopes)

    def sublevel(self, call: Call, weight: Expr, bound: Expr) -> Constraint | None:
        axes, entry = call.arguments[0].open()
        if self.order != "inf" or not isinstance(inner := entry.atom, Call) or inner.head is not POS:
            return None
        rank = axes.rank if all(extent(axis, axes.guards) for axis in axes.indices) else 0
        return POS.sublevel(inner, weight, bound).within(axes.with_rank(rank))


class EuclideanNorm(NamedNorm):
    spelt_with = ("square", "power")

    def formula(self, sympy: Any, *arguments: Any) -> Any:
        return sympy.sqrt(sum(entry**2 for entry in arguments[0]))

    def recognised(self, call: Call, facts: Facts) -> Expr | None:
        """The root of a sum of squares and semidefinite forms; and the norm's square, which is such a sum."""
        if exponent_of(call).number == 2 and (inner := inner_call(call, self)):
            return entries_sum(inner.arguments[0].map(SQUARE))
        if exponent_of(call).number != HALF or not call.unknown:
            return None
        parts = [_root(core, weight, facts) for core, weight in collect(call.arguments[0].scalar).items()]
        found = [part for part in parts if part is not None]
        return concatenated(self, found, facts) if len(found) == len(parts) else None


def _root(core: Expr, weight: Expr, facts: Facts) -> Array | None:
    """An array whose entries' squares add up to weight · core."""
    (product,) = core.products()
    moving = [atom for atom in product.factors if atom.unknown]
    weight *= Product(1, (), (), {a: e for a, e in product.factors.items() if not a.unknown}).close()
    inside = facts.given(product.guards)
    if len(moving) > 1 or not inside.nonnegative(weight):
        return None
    entry = ONE
    for atom in moving:
        if not isinstance(atom, Call) or atom.scale is not None or product.factors[atom] != 1:
            return None
        if atom.head is SQUARE:
            entry = atom.arguments[0].scalar
        elif atom.head is QUAD_FORM and QUAD_FORM.curvature(atom, inside) == CONVEX:
            entry = QUAD_ROOT(*atom.arguments)
        else:
            return None
    entry *= weight**HALF
    return Array.of(entry, product.domain) if product.indices else Array.of(entry.guarded(product.guards))


class PNorm(Norm):
    slots = ("list", "constant")
    summary = "the p-norm"
    usages = ("norm(x, p)",)
    cvxpy = "cp.pnorm({0}, {1}, approx=False)"
    spelt_with = ("power", "abs_power")
    even = True
    unbounded_if_reversed = True

    def evaluate(self, np: Any, *arguments: Any) -> Any:
        order = np.asarray(arguments[1], float)
        return np.sum(np.abs(arguments[0]) ** order[..., None], axis=-1) ** (1 / order)

    def requires(self, call: Call) -> tuple[Constraint, ...]:
        return (holds(call.arguments[1].scalar, ">=", ONE),)

    def missing(self, call: Call, facts: Facts) -> str:
        return "say under `assume` that the order of the norm is above 1, so that its dual order is finite"

    def dual(self, call: Call, slopes: Array, facts: Facts) -> Expr | None:
        order = call.arguments[1].scalar
        return self(slopes, conjugate_exponent(order)) if facts.positive(order - 1) else None

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        if (order := call.arguments[1].scalar.number) in (1, 2):
            return (NORM1 if order == 1 else NORM2)(call.arguments[0])
        return super().simplify(call, facts)

    def recognised(self, call: Call, facts: Facts) -> Expr | None:
        """The p-th root of a sum of p-th powers, and the norm's p-th power."""
        if (inner := inner_call(call, self)) and inner.arguments[1].scalar == exponent_of(call):
            return entries_sum(inner.arguments[0].map(lambda entry: ABS_POWER(entry, exponent_of(call))))
        products = list(call.arguments[0].scalar.products())
        atom = products[0].body.atom if len(products) == 1 and products[0].indices else None
        if isinstance(atom, Call) and atom.head is ABS_POWER and atom.scale is None:
            order = exponent_of(atom)
            if order * exponent_of(call) == ONE and facts.nonnegative(order - 1):
                return self(Array.of(atom.arguments[0].scalar, products[0].domain), order)
        return None


class QuadraticRoot(Norm):
    written = ""
    slots = ("vector", "symmetric")
    summary = "the root of a semidefinite form"
    vanishes_only_at_zero, sees_only_product = False, True
    usages = ("sqrt(x' * P * x)", "sqrt(x' * Q * x)")

    def tree(self, call: Call, arguments: Sequence[Tree]) -> Tree:
        return Apply("sqrt", (Apply("quad_form", tuple(arguments)),))

    def evaluate(self, np: Any, *arguments: Any) -> Any:
        return np.sqrt(np.maximum(QUAD_FORM.evaluate(np, *arguments), 0))

    def dual(self, call: Call, slopes: Array, facts: Facts) -> Expr | None:
        matrix = call.arguments[1]
        return self(slopes, INV.of(matrix)) if definiteness(matrix, facts) == DEFINITE else None

    def conjugate(self, tilt: Tilt) -> Conjugate:
        slopes, matrix = tilt.slopes[0], tilt.call.arguments[1]
        if found := super().conjugate(tilt):
            return found
        point = tilt.invent("point", slopes.open()[0])
        conditions = equal(slopes, times(matrix, point)), holds(self(point, matrix), "<=", tilt.weight)
        return Conjugate(conditions=conditions, escape=ESCAPE)


NORM1 = NamedNorm("norm1", "list", 1, "norm_inf", "the sum of the magnitudes")
NORM2 = EuclideanNorm("norm2", "list", 2, "norm2", "the Euclidean norm; of a matrix, norm(X, fro)")
NORM_INF = NamedNorm("norm_inf", "list", "inf", "norm1", "the largest magnitude")
NORM_P = PNorm("norm_p")
SPECTRAL = NamedNorm("spectral", "matrix", 2, "nuclear", "the largest singular value")
NUCLEAR = NamedNorm("nuclear", "matrix", "nuc", "spectral", "the sum of the singular values")
QUAD_ROOT = QuadraticRoot("quad_root")
