"""Norms of vectors and matrices. Each one's conjugate is the unit ball of its dual norm."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from dualderive.expr import ONE, ZERO, Array, Call, Constraint, Expr, Rational
from dualderive.expr.linear import collect
from dualderive.expr.ranges import extent
from dualderive.functions.absolute import ABS, POS
from dualderive.functions.base import (
    concatenated,
    each,
    entries_sum,
    exponent_of,
    factored,
    holds,
    inner_call,
    summed,
)
from dualderive.functions.extremes import MAX
from dualderive.functions.formats import CvxpyReader, Site
from dualderive.functions.function import CONVEX, TABLE, Conjugate, Function, Slot, Tilt
from dualderive.functions.libraries import helper, np
from dualderive.functions.of_parameters import INV
from dualderive.functions.power import ABS_POWER, POWER, SQUARE, conjugate_exponent
from dualderive.functions.quadratic import QUAD_FORM, equal, rooted, times
from dualderive.prove import DEFINITE, Facts, definiteness
from dualderive.syntax import Apply, For, Keyword, Tree
from dualderive.trees import call as applied
from dualderive.trees import number

HALF = Fraction(1, 2)
ESCAPE = "{} can run off in a direction in which the linear term gains more than the norm costs"


def _literal(order: int | str) -> str:
    return f'"{order}"' if isinstance(order, str) else str(order)


class Norm(Function):
    written, takes_matrices = "norm", False
    orders: tuple[int | str | None, ...] = ()  # what picks it in `norm(x, order)`, where None is no order
    matrix_orders: tuple[int | str, ...] = ()  # the same, for a matrix
    homogeneous = vanishes_only_at_zero = symmetric_in_sign = True
    value_sign = "nonnegative"

    def dual(self, call: Call, slopes: Array, facts: Facts) -> Expr | None:
        raise NotImplementedError

    def of_doubled(self, call: Call) -> Expr | None:
        return call.expr / 2 if self is NUCLEAR else call.expr if self in (SPECTRAL, QUAD_ROOT) else None

    def conjugate(self, tilt: Tilt) -> Conjugate | None:
        size = self.dual(tilt.call, tilt.slopes[0], tilt.facts)
        return None if size is None else Conjugate(conditions=(holds(size, "<=", tilt.weight),), escape=ESCAPE)

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        if call.arguments[0].is_zero:
            return ZERO
        if self.even and not call.arguments[0].rank:
            return ABS(call.arguments[0])
        found = factored(call.arguments[0], facts, signed=True)
        return None if found is None else ABS(found[0]) * call.with_first(found[1]).expr


class NamedNorm(Norm):
    """A norm that `norm(x, order)` picks by a number or a keyword."""

    slots: tuple[Slot, ...] = ("list",)
    unbounded_if_reversed = cvxpy_takes_complex = True

    def __init__(self, name: str, order: int | str, dual_name: str, summary: str) -> None:
        super().__init__(name)
        self.dual_name, self.summary, self.even = dual_name, summary, self.slots == ("list",)
        self.order = Keyword(order) if isinstance(order, str) else number(order)
        self.usages = (f"norm({'x' if self.even else 'A'}, {order})",)
        self.cvxpy = f"cp.norm({{0}}, {_literal(order)}{'{axis}' * self.even})"

    def tree(self, call: Call, arguments: Sequence[Tree]) -> Tree:
        return applied("norm", arguments[0], self.order)

    def dual(self, call: Call, slopes: Array, facts: Facts) -> Expr:
        return TABLE[self.dual_name](slopes)


class SumOfMagnitudes(NamedNorm):
    orders, foreign_names = (1,), ("norm_1",)
    numpy, sparse = "np.sum(np.abs({0}){axis})", "abs({0}).sum(axis={along})"

    def in_sympy(self, sympy: Any, *arguments: Any) -> Any:
        return summed(arguments[0], sympy.Abs)

    def summand(self, call: Call, entry: Expr) -> Expr:
        return ABS(entry)

    def in_primitives(self, call: Call, facts: Facts) -> Expr:
        return entries_sum(call.arguments[0].map(ABS))

    def from_cvxpy(self, atom: Any, reader: CvxpyReader) -> Tree:
        return reader.reduced(
            atom, lambda x: applied("norm", x, self.order), lambda x: applied("sum", applied("abs", x))
        )


class LargestMagnitude(NamedNorm):
    orders, signs = ("inf",), (1, -1)
    numpy = "np.max(np.abs({0}), initial=0{axis})"

    def epigraph(self, call: Call, site: Site) -> Expr:
        bound = site.scalar("nonnegative")
        site.require(each(call.arguments[0], "<=", bound), each(call.arguments[0], ">=", -bound))
        return bound

    def from_cvxpy(self, atom: Any, reader: CvxpyReader) -> Tree:
        return reader.reduced(atom, lambda vector: applied("norm", vector, self.order))

    def sublevel(self, call: Call, weight: Expr, bound: Expr) -> Constraint | None:
        axes, entry = call.arguments[0].open()
        if not isinstance(inner := entry.atom, Call) or inner.head is not POS:
            return None
        rank = axes.rank if all(extent(axis, axes.guards) for axis in axes.indices) else 0
        return POS.sublevel(inner, weight, bound).within(axes.with_rank(rank))

    def in_primitives(self, call: Call, facts: Facts) -> Expr | None:
        return MAX(call.arguments[0].map(ABS)) if facts.nonempty(call.arguments[0].open()[0]) else None

    def pieces(self, call: Call) -> Sequence[Array]:
        return call.arguments[0].map(ABS), Array.of(ZERO)


class SingularValueNorm(NamedNorm):
    slots = ("matrix",)

    def __init__(self, name: str, order: int | str, dual_name: str, summary: str, atom: str) -> None:
        super().__init__(name, order, dual_name, summary)
        self.matrix_orders, self.cvxpy_atoms, self.foreign_names = (order,), (atom,), (atom,)
        self.numpy = f"np.linalg.norm({{0}}, {_literal(order)}, axis=(-2, -1))"

    def from_cvxpy(self, atom: Any, reader: CvxpyReader) -> Tree:
        is_matrix = sum(length != 1 for length in atom.args[0].shape) == 2
        return applied("norm", reader.tree(atom.args[0]), *[self.order] * is_matrix)


def _bound_by_powers(call: Call, site: Site, power: Function) -> Expr:
    """The least t with Σ |u|^p / t^(p-1) <= t."""
    bound = site.scalar("nonnegative")
    shares = call.arguments[0].map(lambda entry: power(entry, *call.arguments[1:], scale=bound))
    site.require(holds(entries_sum(shares), "<=", bound))
    return bound


class EuclideanNorm(NamedNorm):
    orders, matrix_orders = (None, 2, "fro"), ("fro",)
    spelt_with = ("square", "power")
    numpy, sparse = "np.linalg.norm({0}{axis})", "np.sqrt({0}.power(2).sum(axis={along}))"
    euclidean = takes_matrices = True

    def tree(self, call: Call, arguments: Sequence[Tree]) -> Tree:
        is_matrix = call.arguments[0].rank == 2 and not isinstance(arguments[0], For)
        return applied("norm", arguments[0], *[Keyword("fro")] * is_matrix)

    def formula(self, sympy: Any, *arguments: Any) -> Any:
        return sympy.sqrt(summed(arguments[0], lambda entry: entry**2))

    def subgradient(self, *arguments: Any) -> Sequence[Any]:
        lengths = np.sqrt(np.vecdot(arguments[0], arguments[0]))[..., None]
        return [arguments[0] / np.where(lengths > 0, lengths, 1)]

    def epigraph(self, call: Call, site: Site) -> Expr:
        return _bound_by_powers(call, site, SQUARE)

    def in_primitives(self, call: Call, facts: Facts) -> Expr:
        return POWER(entries_sum(call.arguments[0].map(SQUARE)), ONE / 2)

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
    weight *= product.data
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


@helper
def p_norm(x: Any, p: Any) -> Any:
    """Along the last axis."""
    largest = np.max(np.abs(1.0 * x), axis=-1, initial=1e-300)
    return largest * np.sum(np.abs(x / largest[..., None]) ** np.expand_dims(p, -1), axis=-1) ** (1 / p)


class PNorm(Norm):
    slots = ("list", "constant")
    summary = "the p-norm"
    usages = ("norm(x, p)",)
    foreign_names = ("pnorm",)
    numpy, cvxpy, cvxpy_atoms = "p_norm({0}, {1})", "cp.pnorm({0}, {1}, approx=False)", ("Pnorm",)
    spelt_with = ("power", "abs_power")
    even = True
    unbounded_if_reversed = True
    advice = "say under `assume` that the order of the norm is above 1, so that its dual order is finite"

    def in_sympy(self, sympy: Any, *arguments: Any) -> Any:
        return summed(arguments[0], lambda entry: sympy.Abs(entry) ** arguments[1]) ** (1 / arguments[1])

    def subgradient(self, *arguments: Any) -> Sequence[Any]:
        x, p = arguments
        return [np.sign(x) * np.abs(x / np.maximum(p_norm(x, p), 1e-300)[..., None]) ** np.expand_dims(p - 1, -1), None]

    def epigraph(self, call: Call, site: Site) -> Expr:
        return _bound_by_powers(call, site, ABS_POWER)

    def in_primitives(self, call: Call, facts: Facts) -> Expr:
        order = call.arguments[1].scalar
        return POWER(entries_sum(call.arguments[0].map(lambda entry: ABS_POWER(entry, order))), ONE / order)

    def from_cvxpy(self, atom: Any, reader: CvxpyReader) -> Tree:
        if atom.p == 2:
            return reader.reduced(atom, lambda x: applied("norm", x), lambda x: applied("norm", x, Keyword("fro")))
        return reader.reduced(atom, lambda vector: applied("norm", vector, reader.literal(atom.p)))

    def cvxpy_obstacle(self, atom: Any) -> str:
        return f"pnorm with p = {atom.p}" if atom.p < 1 else ""

    def requires(self, call: Call) -> tuple[Constraint, ...]:
        return (holds(call.arguments[1].scalar, ">=", ONE),)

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
    numpy = "np.linalg.norm(np.vecdot(root({1}), np.expand_dims({0}, -2)){axis})"
    cvxpy_of_root = "cp.norm({0})"

    def tree(self, call: Call, arguments: Sequence[Tree]) -> Tree:
        return Apply("sqrt", (Apply("quad_form", tuple(arguments)),))

    def in_sympy(self, sympy: Any, *arguments: Any) -> Any:
        return sympy.sqrt(arguments[0])

    def needs_epigraph(self, call: Call, site: Site) -> bool:
        return bool(call.free) or not site.is_regular(call)

    def epigraph(self, call: Call, site: Site) -> Expr:
        return NORM2(rooted(call))

    def in_primitives(self, call: Call, facts: Facts) -> Expr:
        return POWER(QUAD_FORM(*call.arguments), ONE / 2)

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


def norm_of_order(order: Rational | str | None, of_matrix: bool) -> Norm | None:
    """The norm that `norm(x, order)` is. The order is a number, a keyword, "" if it is of parameters, or None."""
    for norm in TABLE.values():
        if isinstance(norm, Norm) and order in (norm.matrix_orders if of_matrix else norm.orders):
            return norm
    return None if of_matrix or (isinstance(order, str) and order) else NORM_P


NORM1 = SumOfMagnitudes("norm1", 1, "norm_inf", "the sum of the magnitudes")
NORM2 = EuclideanNorm("norm2", 2, "norm2", "the Euclidean norm; of a matrix, norm(X, fro)")
NORM_INF = LargestMagnitude("norm_inf", "inf", "norm1", "the largest magnitude")
NORM_P = PNorm("norm_p")
SPECTRAL = SingularValueNorm("spectral", 2, "nuclear", "the largest singular value", "sigma_max")
NUCLEAR = SingularValueNorm("nuclear", "nuc", "spectral", "the sum of the singular values", "normNuc")
QUAD_ROOT = QuadraticRoot("quad_root")
