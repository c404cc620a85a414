"""Functions of a symmetric matrix's eigenvalues."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from dualderive.expr import Array, Call, Constraint, Domain, Expr
from dualderive.expr.arrays import sizes, trace
from dualderive.functions.base import (
    CONCAVE,
    CONVEX,
    Conjugate,
    Function,
    Tilt,
    each,
    holds,
    inner_call,
    negated,
    on_domain,
    positive_factor,
)
from dualderive.functions.exponential import LOG
from dualderive.functions.of_parameters import DET, INV, SQRTM
from dualderive.functions.power import divide
from dualderive.prove import Facts, is_symmetric
from dualderive.syntax import Apply, Tree

_ESCAPE = "{} can grow without end along an eigenvector of that matrix"


class _OnTheCone(Function):
    slots = ("symmetric",)

    def domain(self, call: Call) -> tuple[Constraint, ...]:
        return (each(call.arguments[0], ">>"),)


class LogDet(_OnTheCone):
    written = "log_det"
    summary = "log(det(X)), on X >> 0"
    usages = ("log_det(X)",)
    cvxpy = "cp.log_det({0})"
    spelt_with = ("log",)
    shape = CONCAVE
    unbounded_if_reversed = True

    def evaluate(self, np: Any, *arguments: Any) -> Any:
        return np.sum(LOG.evaluate(np, np.linalg.eigvalsh(arguments[0])), axis=-1)

    def conjugate(self, tilt: Tilt) -> Conjugate:
        price, weight = negated(tilt.slopes[0]), tilt.weight
        best = INV.of(price).map(lambda entry: weight * entry)
        value = -self(price, scale=weight) - sizes(price)[0] * weight
        return Conjugate(value, (each(price, ">>"),), {0: best}, "(and also if that matrix is singular) " + _ESCAPE)

    def is_barrier(self, call: Call, facts: Facts) -> bool:
        return True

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
        super().__init__(name)
        self.written, self.shape, self.cvxpy = name, shape, f"cp.{name}({{0}})"
        self.summary = f"the {'largest' if shape == CONVEX else 'smallest'} eigenvalue"
        self.usages = (f"{name}(X)",)

    def evaluate(self, np: Any, *arguments: Any) -> Any:
        return np.linalg.eigvalsh(arguments[0])[..., -1 if self.shape == CONVEX else 0]

    def conjugate(self, tilt: Tilt) -> Conjugate:
        density = tilt.slopes[0].map(lambda entry: self.shape * entry)
        return Conjugate(
            conditions=(each(density, ">>"), holds(trace(density), "==", tilt.weight)),
            escape="{} can run off along one eigenvector, or along the identity, where the terms are linear",
        )


class _Trace(_OnTheCone):
    """trace(inner(X)), which is homogeneous of some degree."""

    inner: Function
    degree: Fraction

    def tree(self, call: Call, arguments: Sequence[Tree]) -> Tree:
        return Apply("trace", (Apply(self.inner.written, tuple(arguments)),))

    def sign(self, call: Call, facts: Facts) -> str:
        return "nonnegative"

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        found = positive_factor(call.arguments[0], facts)
        return None if found is None else found[0] ** self.degree * self(found[1])


class TraceInverse(_Trace):
    inner, degree = INV, Fraction(-1)
    summary = "the sum of the reciprocal eigenvalues, on X >> 0"
    usages = ("trace(inv(X))",)
    cvxpy = "cp.tr_inv({0})"
    unbounded_if_reversed = True

    def evaluate(self, np: Any, *arguments: Any) -> Any:
        values = np.linalg.eigvalsh(arguments[0])
        return np.sum(on_domain(np, values > 0, lambda: 1 / values, np.inf), axis=-1)

    def conjugate(self, tilt: Tilt) -> Conjugate:
        price = negated(tilt.slopes[0])
        best = INV.of(SQRTM.of(price.map(lambda entry: divide(entry, tilt.weight))))
        return Conjugate(-2 * TRACE_SQRTM(price, scale=tilt.weight), (each(price, ">>"),), {0: best}, _ESCAPE)

    def is_barrier(self, call: Call, facts: Facts) -> bool:
        return True

    def gradient(self, call: Call) -> Mapping[int, Array]:
        inverse = INV.of(call.arguments[0])
        axes, _ = inverse.open()
        between = Domain.of_shape(sizes(inverse)[0], hints="k")
        (row, column), (middle,) = axes.entries, between.entries
        return {0: Array.of(-between.sum(inverse.at(row, middle) * inverse.at(middle, column)), axes)}


class TraceRoot(_Trace):
    inner, degree = SQRTM, Fraction(1, 2)
    summary = "the sum of the roots of the eigenvalues, on X >> 0"
    usages = ("trace(sqrtm(X))",)
    shape = CONCAVE

    def evaluate(self, np: Any, *arguments: Any) -> Any:
        values = np.linalg.eigvalsh(arguments[0])
        noise = 1e-12 * np.max(np.abs(values), axis=-1, keepdims=True)
        return np.sum(on_domain(np, values >= -noise, lambda: np.sqrt(np.maximum(values, 0)), -np.inf), axis=-1)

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
