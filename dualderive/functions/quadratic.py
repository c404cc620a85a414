"""Quadratic forms, and their jointly convex quotients by a scalar and by a matrix."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Any

from dualderive.expr import ONE, ZERO, Array, Call, Constraint, Domain, Expr, Symbol
from dualderive.expr.arrays import inner as inner_product
from dualderive.expr.arrays import product
from dualderive.expr.complex import real_part, squared_modulus
from dualderive.expr.linear import collect, quotient, symmetric_part
from dualderive.expr.outer import is_outer
from dualderive.functions.base import (
    each,
    entries_sum,
    factored,
    holds,
    is_diagonal,
    leading_factor,
    leading_number,
    negated,
    positive_factor,
    raised,
    summed,
)
from dualderive.functions.formats import CvxpyReader, Site
from dualderive.functions.function import CONCAVE, CONVEX, Conjugate, Function, Tilt
from dualderive.functions.libraries import helper, np
from dualderive.functions.of_parameters import (
    INV,
    ROOT,
    definiteness_of,
    spectrum,
    with_inverses_cancelled,
)
from dualderive.functions.power import POWER, SQUARE, divide
from dualderive.prove import DEFINITE, Facts, definiteness, is_symmetric
from dualderive.syntax import Binary, Keyword, Tree
from dualderive.trees import call as applied
from dualderive.trees import number


def times(matrix: Array, vector: Array) -> Array:
    """A square matrix times a vector."""
    domain, _ = vector.open()
    return Array.of(product(matrix, vector, domain.entries[0]), domain)


def equal(left: Array, right: Array) -> Constraint:
    domain, body = left.open()
    return Constraint(domain, body, "==", right.at(*domain.entries))


def diagonal_of(matrix: Array) -> Array | None:
    if not is_diagonal(matrix):
        return None
    domain, _ = matrix.open()
    row = domain.entries[0]
    own = tuple(guard for guard in domain.guards if domain.indices[1] not in guard.free)
    return Array.of(matrix.at(row, row), Domain(domain.indices[:1], own))


def rooted(call: Call) -> Array:
    """R·z, for a call on z and K = R'R."""
    return times(ROOT.of(call.arguments[1]), call.arguments[0])


def squared_length(array: Tree, rank: int, habits: Collection[str]) -> Tree:
    """The sum of the squares of a vector or a matrix, with its own function only if that is among the `habits`."""
    if SUM_SQUARES.written in habits:
        return applied(SUM_SQUARES.written, array)
    return Binary("^", applied("norm", array, *[Keyword("fro")] * (rank - 1)), number(2))


class SumSquares(Function):
    written = "sum_squares"
    slots = ("list",)
    summary = "the sum of the entries' squares"
    usages = ("sum_squares(x)",)
    spellings = ("norm({0}, fro)^2",)
    numpy, sparse = "np.sum(np.square({0}){axis})", "{0}.power(2).sum(axis={along})"
    value_sign = "nonnegative"

    def on_paper(self, rank: int | None, definite: Callable[[], bool]) -> str:
        return {None: "sum({0}^2)", 0: "{0}^2", 1: "norm({0})^2"}.get(rank, self.spellings[0])

    def in_sympy(self, sympy: Any, *arguments: Any) -> Any:
        return summed(arguments[0], lambda entry: entry**2)

    def simplify(self, call: Call, facts: Facts) -> Expr:
        return entries_sum(call.arguments[0].map(SQUARE))


class QuadraticForm(Function):
    written = "quad_form"
    slots = ("vector", "square")
    summary = "a quadratic form"
    usages = ("quad_form(x, P)", "quad_form(x, Q)")
    paper = "{0}' * {1} * {0}"
    spellings = (paper,)
    numpy = "np.vecdot({0}, np.vecdot({1}, np.expand_dims({0}, -2)))"
    cvxpy, cvxpy_of_root = "cp.quad_form({0}, cp.psd_wrap({1}))", "cp.sum_squares({0})"
    cvxpy_atoms = ("QuadForm",)
    sees_only_product = True
    advice = "declare the matrix `psd` or `pd` if it is"
    homogeneity = 2

    def in_sympy(self, sympy: Any, *arguments: Any) -> Any:
        return arguments[0]

    def of_doubled(self, call: Call) -> Expr:
        return call.expr

    def needs_epigraph(self, call: Call, site: Site) -> bool:
        if self.curvature(call, site.facts) == CONCAVE or not site.is_regular(call):
            return True
        return bool(call.arguments[1].free if call.scale is None else call.free or not call.scale.unknown)

    def epigraph(self, call: Call, site: Site) -> Expr:
        if self.curvature(call, site.facts) == CONCAVE:
            return -call.with_arguments((call.arguments[0], negated(call.arguments[1]))).expr
        return entries_sum(rooted(call).map(SQUARE)) if call.scale is None else QUAD_OVER_LIN(rooted(call), call.scale)

    def from_cvxpy(self, atom: Any, reader: CvxpyReader) -> Tree:
        vector, matrix = atom.args
        if matrix.size == 1:
            weight, square = reader.tree(matrix), Binary("^", reader.tree(vector), number(2))
            return square if weight == number(1) else Binary("*", weight, square)
        return reader.form(atom, self.written)

    def sign(self, call: Call, facts: Facts) -> str:
        return {CONVEX: "nonnegative", CONCAVE: "nonpositive", 0: ""}[self.curvature(call, facts)]

    def curvature(self, call: Call, facts: Facts) -> int:
        matrix = call.arguments[1]
        if matrix.unknown or not is_symmetric(matrix, facts):
            return 0
        return CONVEX if definiteness(matrix, facts) else CONCAVE if definiteness(negated(matrix), facts) else 0

    def conjugate(self, tilt: Tilt) -> Conjugate:
        slopes, weight, matrix = tilt.slopes[0], tilt.weight, tilt.call.arguments[1]
        if self.curvature(tilt.call, tilt.facts) == CONCAVE:
            matrix = negated(matrix)
        if definiteness(matrix, tilt.facts) == DEFINITE:
            best = times(INV.of(matrix), slopes).map(lambda entry: divide(entry, 2 * weight))
            return Conjugate(self(slopes, INV.of(matrix), scale=weight) / 4, (), {0: best})
        escape = "{} can run off along the null space of the matrix, where the terms are linear"
        if is_outer(matrix):
            return Conjugate(MATRIX_FRAC(slopes, matrix.map(weight.__mul__)) / 4, escape=escape)
        point = tilt.invent("point", slopes.open()[0])
        if weight.unknown:
            return Conjugate(
                self(point, matrix, scale=weight) / 4, (equal(slopes, times(matrix, point)),), escape=escape
            )
        stationary = equal(slopes, times(matrix, point).map(lambda entry: 2 * weight * entry))
        return Conjugate(weight * self(point, matrix), (stationary,), escape=escape, point=point)

    def perspective(self, call: Call, scale: Expr) -> Expr | None:
        if not call.unknown and scale.unknown:
            return call.expr * POWER(scale, -ONE)
        if (found := factored(call.arguments[0], Facts(), signed=True)) and found[0].number:
            return found[0] ** 2 * self(found[1], call.arguments[1], scale=scale)
        return None

    def separated(self, call: Call, variable: Symbol) -> tuple[Expr, Expr] | None:
        plain = call.with_scale(None).expr
        return None if call.scale is None or variable in plain.symbols else (plain, POWER(call.scale, -ONE))

    def collapsed(self, call: Call) -> tuple[Constraint, ...] | None:
        return (each(times(call.arguments[1], call.arguments[0]), "=="),) if call.scale == ZERO else None

    def gradient(self, call: Call) -> Mapping[int, Array]:
        return {0: times(call.arguments[1], call.arguments[0]).map(lambda entry: 2 * entry)}

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        vector, matrix = call.arguments
        axes, body = matrix.open()
        if vector.is_zero or not body:
            return ZERO
        if not is_symmetric(matrix, facts):
            return self(vector, Array.of(symmetric_part(body, *axes.indices), axes))
        if vector.real and not matrix.real and not matrix.unknown:
            return self(vector, matrix.map(real_part))
        if found := factored(vector, facts, signed=True):
            return found[0] ** 2 * self(found[1], matrix)
        if found := factored(matrix, facts, signed=True):
            return found[0] * self(vector, found[1])
        domain, entry = vector.open()
        if diagonal := diagonal_of(matrix):
            return domain.sum(diagonal.at(*domain.entries) * SQUARE(entry))
        if len(parts := collect(entry)) == 1 and not matrix.unknown and vector.real:
            ((scalar, data),) = parts.items()
            if (
                scalar.unknown
                and scalar.free.isdisjoint(domain.indices)
                and not any(t.guards and not t.bound for t in scalar.terms)
            ):
                return SQUARE(scalar) * self(Array.of(data, domain), matrix)
        inner = body.atom
        whole = isinstance(inner, Call) and inner.place in (axes.entries, axes.entries[::-1])[: 2 - inner.complex]
        if isinstance(inner, Call) and inner.head is INV and inner.unknown and whole:
            return MATRIX_FRAC(vector, inner.arguments[0])
        if (
            isinstance(inner, Call)
            and inner.head is INV
            and inner.symbols <= vector.symbols
            and matrix == INV.of(inner.arguments[0])
        ):
            solved = times(matrix, vector).map(with_inverses_cancelled)
            if not any(own.head is INV for own in solved.open()[1].calls()):
                return self(solved, inner.arguments[0])
        # A form in a matrix of unknowns is linear, and one in a unit vector is an entry.
        pinned = len(entry.terms) == 1 and any(guard.kind == "==" for term in entry.terms for guard in term.guards)
        typed_out = not any(own.domain.indices for own in call.symbols) and all(t.guards for t in body.terms)
        if not vector.unknown and (matrix.unknown or pinned or typed_out):
            return axes.sum(vector.at(axes.entries[0]).conj() * body * vector.at(axes.entries[1]))
        return None

    def in_primitives(self, call: Call, facts: Facts) -> Expr:
        return inner_product(call.arguments[0], times(call.arguments[1], call.arguments[0]))

    def runs_off_reversed(self, call: Call, on_an_orthant: bool, facts: Facts) -> bool:
        return definiteness_of(call.arguments[1], facts) == DEFINITE

    def conjugate_if_not_convex(self, call: Call, slopes: Array, facts: Facts) -> Conjugate | None:
        """Of x'Hx, for a symmetric H that is not proved semidefinite data: s'H⁺s/4 where H >> 0."""
        if self.curvature(call, facts) == CONVEX:
            return None
        matrix = call.arguments[1]
        return Conjugate(ZERO if slopes.is_zero else MATRIX_FRAC(slopes, matrix) / 4, (each(matrix, ">>"),))


@helper
def quad_over_lin(x: Any, t: Any) -> Any:
    """The sum of the squares of x over t, on t >= 0, where 0/0 is 0."""
    top = np.sum(np.square(x), axis=-1)
    return np.where(t > 0, top / np.where(t > 0, t, 1), np.where((top == 0) & (t == 0), 0, np.inf))[()]


class QuadOverLin(Function):
    written = "quad_over_lin"
    slots = ("list", "scalar")
    summary = "sum_squares(x)/t on t >= 0, with 0/0 read as 0"
    usages = ("quad_over_lin(x, t)",)
    paper, convention = "sum_squares({0}) / {1}", "quotients"
    spellings = (paper,)
    numpy, cvxpy = "quad_over_lin({0}, {1})", "cp.quad_over_lin({0}, {1})"
    jointly_homogeneous = vanishes_only_at_zero = True
    value_sign = "nonnegative"
    advice = "declare its denominator `positive`"
    confined = (1,)
    homogeneity = 2

    def formula(self, sympy: Any, *arguments: Any) -> Any:
        return SUM_SQUARES.in_sympy(sympy, arguments[0]) / arguments[1]

    def needs_epigraph(self, call: Call, site: Site) -> bool:
        return super().needs_epigraph(call, site) or not call.arguments[1].unknown

    def from_cvxpy(self, atom: Any, reader: CvxpyReader) -> Tree:
        bottom, below = atom.args[1], reader.tree(atom.args[1])
        if bottom.variables() or bottom.parameters() or not bottom.value > 0:
            return reader.reduced(atom, lambda vector: applied(self.written, vector, below))
        top = reader.reduced(atom, lambda x: applied(SUM_SQUARES.written, x), lambda x: squared_length(x, 2, ()))
        return top if below == number(1) else Binary("/", top, below)

    def summand(self, call: Call, entry: Expr) -> Expr:
        return SQUARE(entry, scale=call.arguments[1].scalar)

    def moving(self, call: Call, facts: Facts) -> tuple[int, ...]:
        bottom = call.arguments[1].scalar
        if not call.arguments[0].unknown:
            return (1,)
        return (0,) if not bottom.unknown and facts.nonnegative(bottom) else (0, 1)

    def monotonicity(self, call: Call, slot: int, facts: Facts) -> int:
        return -1 if slot else facts.entry_sign(call.arguments[0])

    def conjugate(self, tilt: Tilt) -> Conjugate | None:
        if 0 not in tilt.slopes:
            weight = tilt.weight * entries_sum(tilt.call.arguments[0].map(squared_modulus))
            reciprocal = Call(POWER, (tilt.call.arguments[1], Array.of(-ONE)))
            found = POWER.conjugate(Tilt(reciprocal, weight, {0: tilt.slopes[1]}, tilt.facts, tilt.invent))
            return found and Conjugate(found.value, found.conditions, {1: found.maximiser[0]}, found.escape)
        if 1 not in tilt.slopes:
            # With t = 0 the domain is x = 0, whatever the weight.
            if not (tilt.weight.unknown or tilt.facts.positive(tilt.weight)):
                return None
            return Conjugate(tilt.fixed(1) * self(tilt.slopes[0], tilt.weight) / 4)
        condition = holds(self(tilt.slopes[0], tilt.weight) / 4 + tilt.slopes[1].scalar, "<=")
        return Conjugate(conditions=(condition,), escape="{} can run off along a ray, on which the terms are linear")

    def separated(self, call: Call, variable: Symbol) -> tuple[Expr, Expr] | None:
        top, bottom = call.arguments
        return None if variable in top.symbols else (entries_sum(top.map(SQUARE)), POWER(bottom, -ONE))

    def collapsed(self, call: Call) -> tuple[Constraint, ...] | None:
        if call.arguments[0].is_zero:
            return self.domain(call)
        return (each(call.arguments[0], "=="),) if call.arguments[1].is_zero else None

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        top, bottom = call.arguments[0], call.arguments[1].scalar
        if not bottom.unknown and facts.positive(bottom):
            return entries_sum(top.map(SQUARE)) * quotient(ONE, bottom)
        if top.is_zero and facts.nonnegative(bottom):
            return ZERO
        if not top.rank and not top.unknown and bottom.unknown and facts.nonzero(top.scalar):
            return squared_modulus(top.scalar) * POWER(bottom, -ONE)
        # A factor that may be 0 stays inside, where it lets the denominator be 0.
        if (found := factored(top, facts, signed=True)) and facts.nonzero(found[0]):
            return found[0] ** 2 * self(found[1], bottom)
        if found := positive_factor(call.arguments[1], facts):
            return self(top, found[1]) / found[0]
        return None

    def in_primitives(self, call: Call, facts: Facts) -> Expr | None:
        top, bottom = call.arguments[0], call.arguments[1].scalar
        if top.rank:
            return entries_sum(top.map(lambda entry: self(entry, bottom)))
        if (factor := leading_factor(top.scalar, facts, signed=True)) != ONE:
            return (factor * facts.sign(factor)) ** 2 * self(top.scalar / factor, bottom)
        return None if (factor := leading_factor(bottom, facts)) == ONE else self(top, bottom / factor) / factor

    def inside_domain(self, call: Call, facts: Facts) -> Expr | None:
        top, bottom = call.arguments[0], call.arguments[1].scalar
        return None if top.rank else top.scalar.conj() * top.scalar * raised(bottom, -1, facts)


@helper
def matrix_frac(vector: Any, matrix: Any) -> Any:
    """x' pinv(P) x on numbers; infinite unless x is in the range of P."""
    units, values, vectors = spectrum(matrix)
    squares = np.einsum("...ij,...i->...j", vectors, vector / np.where(units > 0, units, 1e-100)) ** 2
    beyond = np.where((squares > 1e-18 * squares.sum(axis=-1, keepdims=True)) | np.isnan(values), np.inf, 0)
    return np.where(values > 0, squares / np.where(values > 0, values, 1), beyond).sum(axis=-1)


class MatrixFraction(Function):
    written = "matrix_frac"
    slots = ("vector", "symmetric")
    summary = "x' pinv(X) x, where X >> 0 and x is in its range"
    usages = ("matrix_frac(x, X)",)
    convention = "pseudo-inverses"
    numpy, cvxpy, cvxpy_atoms = "matrix_frac({0}, {1})", "cp.matrix_frac({0}, {1})", ("MatrixFrac",)
    jointly_homogeneous = symmetric_in_sign = True
    value_sign = "nonnegative"
    confined = (1,)

    def on_paper(self, rank: int | None, definite: Callable[[], bool]) -> str:
        return "quad_form({0}, inv({1}))" if definite() else "quad_form({0}, pinv({1}))"

    def of_doubled(self, call: Call) -> Expr:
        return call.expr

    def needs_epigraph(self, call: Call, site: Site) -> bool:
        return not call.arguments[1].unknown

    def epigraph(self, call: Call, site: Site) -> Expr:
        """The least |z|² with u == R'z for R'R == P, which also keeps u in the range of a singular P."""
        root = site.array(call.arguments[0].open()[0])
        factor, axes = ROOT.of(call.arguments[1]), call.arguments[1].open()[0]
        site.require(equal(call.arguments[0], times(Array.of(factor.at(*axes.entries[::-1]), axes), root)))
        return entries_sum(root.map(SQUARE))

    def from_cvxpy(self, atom: Any, reader: CvxpyReader) -> Tree:
        if atom.args[1].size == 1:
            return applied(QUAD_OVER_LIN.written, *map(reader.tree, atom.args))
        reader.require_symmetry(atom.args[1])
        return reader.form(atom, self.written)

    def moving(self, call: Call, facts: Facts) -> tuple[int, ...]:
        matrix = call.arguments[1]
        return (0,) if not matrix.unknown and definiteness(matrix, facts) else (0, 1)

    def conjugate(self, tilt: Tilt) -> Conjugate:
        if 1 not in tilt.slopes:
            return Conjugate(QUAD_FORM(tilt.slopes[0], tilt.call.arguments[1], scale=tilt.weight) / 4)
        condition = holds(self(tilt.slopes[0], negated(tilt.slopes[1])), "<=", 4 * tilt.weight)
        return Conjugate(conditions=(condition,), escape="{} can run off along a ray, on which the terms are linear")

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        vector, matrix = call.arguments
        if not matrix.unknown and definiteness(matrix, facts) == DEFINITE:
            return QUAD_FORM(vector, INV.of(matrix))
        if (found := factored(vector, facts, signed=True)) and facts.nonzero(found[0]):
            return found[0] ** 2 * self(found[1], matrix)
        if found := positive_factor(matrix, facts):
            return self(vector, found[1]) / found[0]
        return None

    def in_primitives(self, call: Call, facts: Facts) -> Expr | None:
        vector, matrix = call.arguments
        factor = leading_number(vector.open()[1], signed=True)
        return None if factor == 1 else self(vector.map(lambda entry: entry / factor), matrix) * factor**2

    def inside_domain(self, call: Call, facts: Facts) -> Expr:
        return QUAD_FORM(call.arguments[0], INV.of(call.arguments[1]))


SUM_SQUARES = SumSquares("sum_squares")
QUAD_FORM = QuadraticForm("quad_form")
QUAD_OVER_LIN = QuadOverLin("quad_over_lin")
MATRIX_FRAC = MatrixFraction("matrix_frac")
