"""Functions of a symmetric matrix's eigenvalues."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from dualderive.expr import Array, Call, Domain, Expr
from dualderive.expr.arrays import sizes, trace
from dualderive.functions.base import each, holds, inner_call, negated, positive_factor
from dualderive.functions.exponential import LOG
from dualderive.functions.formats import CvxpyReader, Notation
from dualderive.functions.function import CONCAVE, CONVEX, Conjugate, Function, Tilt
from dualderive.functions.libraries import cp, helper, np
from dualderive.functions.of_parameters import DET, INV, SQRTM
from dualderive.functions.power import divide
from dualderive.prove import Facts, is_symmetric
from dualderive.syntax import Apply, Binary, Tree
from dualderive.trees import call as applied
from dualderive.trees import number

_ESCAPE = "{} can grow without end along an eigenvector of that matrix"


@helper
def log_det_perspective(matrix: Any, t: Any, constraints: Any) -> Any:
    """t log det(X/t), on X >> 0 and t >= 0."""
    size = matrix.shape[0]
    factor = cp.vec_to_upper_tri(cp.Variable(size * (size + 1) // 2))
    pivots = factor[np.arange(size), np.arange(size)]
    constraints.append(cp.bmat([[cp.diag(pivots), factor], [factor.T, matrix]]) >> 0)
    return -cp.sum(cp.rel_entr(t * np.ones(size), pivots))


class LogDet(Function):
    written, aliases = "log_det", ("logdet",)
    slots, confined = ("symmetric",), (0,)
    summary = "log(det(X)), on X >> 0"
    usages = ("log_det(X)",)
    paper = "log(det({0}))"
    numpy, cvxpy = "np.sum(np.log(np.linalg.eigvalsh({0})){axis})", "cp.log_det({0})"
    cvxpy_perspective = "log_det_perspective({0}, {t}, constraints)"
    spelt_with = ("log",)
    shape = CONCAVE
    unbounded_if_reversed = True
    barrier = True

    def from_cvxpy(self, atom: Any, reader: CvxpyReader) -> Tree:
        return applied((self if atom.args[0].size > 1 else LOG).written, reader.symmetric_part(atom.args[0]))

    def conjugate(self, tilt: Tilt) -> Conjugate:
        price, weight = negated(tilt.slopes[0]), tilt.weight
        best = INV.of(price).map(lambda entry: weight * entry)
        value = -self(price, scale=weight) - sizes(price)[0] * weight
        return Conjugate(value, (each(price, ">>"),), {0: best}, "(and also if that matrix is singular) " + _ESCAPE)

    def gradient(self, call: Call) -> Mapping[int, Array]:
        return {0: INV.of(call.arguments[0])}

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        domain, body = call.arguments[0].open()
        inner = body.atom
        if isinstance(inner, Call) and inner.head is INV and set(inner.place) == set(domain.entries):
            whole = inner.arguments[0]
            if sizes(whole) == sizes(call.arguments[0]) and is_symmetric(whole, facts):
                return -self(whole)
        found = positive_factor(call.arguments[0], facts)
        # A number stays inside: it is usually the 1/2 of a symmetric part.
        if found is None or found[0].number is not None:
            return None
        return self(found[1]) + sizes(found[1])[0] * LOG(found[0])

    def recognised(self, call: Call, facts: Facts) -> Expr | None:
        inner = inner_call(call, DET)
        return self(inner.arguments[0]) if inner and inner.unknown and is_symmetric(inner.arguments[0], facts) else None


class Eigenvalue(Function):
    slots = ("symmetric",)
    homogeneous = True

    def __init__(self, name: str, shape: int) -> None:
        self.written, self.shape, self.notation = name, shape, Notation("name", "λ", name.removeprefix("lambda_"))
        super().__init__(name)
        self.numpy, self.cvxpy = f"np.linalg.eigvalsh({{0}})[..., {-(shape == CONVEX)}]", f"cp.{name}({{0}})"
        self.summary = f"the {'largest' if shape == CONVEX else 'smallest'} eigenvalue"
        self.usages = (f"{name}(X)",)

    def from_cvxpy(self, atom: Any, reader: CvxpyReader) -> Tree:
        reader.require_symmetry(matrix := atom.args[0])
        return applied(self.written, reader.symmetric_part(matrix)) if matrix.size > 1 else reader.tree(matrix)

    def conjugate(self, tilt: Tilt) -> Conjugate:
        density = tilt.slopes[0].map(lambda entry: self.shape * entry)
        return Conjugate(
            conditions=(each(density, ">>"), holds(trace(density), "==", tilt.weight)),
            escape="{} can run off along one eigenvector, or along the identity, where the terms are linear",
        )


class _Trace(Function):
    """The trace of a power of X."""

    trace_of: Function
    homogeneity: Fraction
    slots, confined = ("symmetric",), (0,)
    value_sign = "nonnegative"

    def tree(self, call: Call, arguments: Sequence[Tree]) -> Tree:
        return Apply("trace", (Apply(self.trace_of.written, tuple(arguments)),))

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        found = positive_factor(call.arguments[0], facts)
        return None if found is None else found[0] ** self.homogeneity * self(found[1])


@helper
def trace_inv_perspective(matrix: Any, t: Any, constraints: Any) -> Any:
    """t^2 trace(inv(X)), on X >> 0 and t >= 0."""
    bound, corner = cp.Variable(matrix.shape, symmetric=True), t * np.eye(matrix.shape[0])
    constraints.append(cp.bmat([[matrix, corner], [corner, bound]]) >> 0)
    return cp.trace(bound)


class TraceInverse(_Trace):
    trace_of, homogeneity = INV, Fraction(-1)
    summary = "the sum of the reciprocal eigenvalues, on X >> 0"
    usages = ("trace(inv(X))",)
    numpy, cvxpy = "np.sum(np.sqrt(np.linalg.eigvalsh({0})) ** -2{axis})", "cp.tr_inv({0})"
    cvxpy_perspective, cvxpy_atoms = "trace_inv_perspective({0}, {t}, constraints)", ("tr_inv",)
    unbounded_if_reversed = True
    barrier = True

    def from_cvxpy(self, atom: Any, reader: CvxpyReader) -> Tree:
        matrix = reader.symmetric_part(atom.args[0])
        return applied("trace", applied("inv", matrix)) if atom.args[0].size > 1 else Binary("/", number(1), matrix)

    def conjugate(self, tilt: Tilt) -> Conjugate:
        price = negated(tilt.slopes[0])
        best = INV.of(SQRTM.of(price.map(lambda entry: divide(entry, tilt.weight))))
        return Conjugate(-2 * TRACE_SQRTM(price, scale=tilt.weight), (each(price, ">>"),), {0: best}, _ESCAPE)

    def gradient(self, call: Call) -> Mapping[int, Array]:
        inverse = INV.of(call.arguments[0])
        axes, _ = inverse.open()
        between = Domain.of_shape(sizes(inverse)[0], hints="k")
        (row, column), (middle,) = axes.entries, between.entries
        return {0: Array.of(-between.sum(inverse.at(row, middle) * inverse.at(middle, column)), axes)}


@helper
def trace_sqrtm(matrix: Any, t: Any, constraints: Any) -> Any:
    """trace(sqrtm(t X)), on X >> 0 and t >= 0."""
    root = cp.Variable(matrix.shape, symmetric=True)
    constraints.append(cp.bmat([[matrix, root], [root, t * np.eye(matrix.shape[0])]]) >> 0)
    return cp.trace(root)


class TraceRoot(_Trace):
    trace_of, homogeneity = SQRTM, Fraction(1, 2)
    summary = "the sum of the roots of the eigenvalues, on X >> 0"
    usages = ("trace(sqrtm(X))",)
    numpy, cvxpy = "np.linalg.trace(sqrtm({0}))", "trace_sqrtm({0}, 1, constraints)"
    cvxpy_perspective = "trace_sqrtm({0}, {t}, constraints)"
    shape = CONCAVE

    def conjugate(self, tilt: Tilt) -> Conjugate:
        price = negated(tilt.slopes[0])
        return Conjugate(TRACE_INV(price, scale=tilt.weight) / 4, (each(price, ">>"),), escape=_ESCAPE)

    def gradient(self, call: Call) -> Mapping[int, Array]:
        return {0: INV.of(SQRTM.of(call.arguments[0])).map(lambda entry: entry / 2)}


LOG_DET = LogDet("log_det")
LAMBDA_MAX = Eigenvalue("lambda_max", CONVEX)
LAMBDA_MIN = Eigenvalue("lambda_min", CONCAVE)
TRACE_INV = TraceInverse("trace_inv")
TRACE_SQRTM = TraceRoot("trace_sqrtm")
