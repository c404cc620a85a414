"""The table's functions of a matrix's eigenvalues or singular values. eigenvalues.py has their mathematics."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from dualderive.expr import ONE, Array, Call, Expr, Symbol, constant
from dualderive.expr.arrays import delta, identity, sizes, trace
from dualderive.expr.arrays import inner as inner_product
from dualderive.functions.absolute import ABS, POS
from dualderive.functions.base import each, exponent_of, factored, holds, inner_call, negated, positive_factor, under
from dualderive.functions.eigenvalues import EIG, SVD, Spectral, Spectrum, eigenvalues
from dualderive.functions.exponential import ENTR, EXP, LOG
from dualderive.functions.extremes import MAX, MIN, SUM_LARGEST
from dualderive.functions.formats import CvxpyReader, Notation, Site
from dualderive.functions.function import CONCAVE, CONVEX, Conjugate, Function, Tilt
from dualderive.functions.geometric_mean import GEO_MEAN
from dualderive.functions.huber import HUBER
from dualderive.functions.libraries import cp, helper, np
from dualderive.functions.log_sum_exp import LOG_SUM_EXP
from dualderive.functions.logistic import LOGISTIC
from dualderive.functions.norms import ESCAPE, NORM2, NORM_P, NUCLEAR, SPECTRAL
from dualderive.functions.of_parameters import DET, EXPM, INV, SQRTM
from dualderive.functions.power import ABS_POWER, POWER, SQUARE
from dualderive.prove import Facts, definiteness, is_symmetric
from dualderive.syntax import Binary, Tree
from dualderive.trees import call as applied
from dualderive.trees import number


@helper
def log_det_perspective(matrix: Any, t: Any, constraints: Any) -> Any:
    """t log det(X/t), on X >> 0 and t >= 0."""
    size = matrix.shape[0]
    factor = cp.vec_to_upper_tri(cp.Variable(size * (size + 1) // 2))
    pivots = factor[np.arange(size), np.arange(size)]
    constraints.append(cp.bmat([[cp.diag(pivots), factor], [factor.T, matrix]]) >> 0)
    return -cp.sum(cp.rel_entr(t * np.ones(size), pivots))


class LogDet(Spectral):
    written, aliases = "log_det", ("logdet",)
    summary = "log(det(X)), on X >> 0"
    usages = ("log_det(X)",)
    paper = "log(det({0}))"
    numpy, cvxpy = "np.sum(np.log(np.linalg.eigvalsh({0})){axis})", "cp.log_det({0})"
    cvxpy_perspective = "log_det_perspective({0}, {t}, constraints)"
    spelt_with = ("log",)
    cvxpy_takes_complex = True

    def from_cvxpy(self, atom: Any, reader: CvxpyReader) -> Tree:
        return applied((self if atom.args[0].size > 1 else LOG).written, reader.symmetric_part(atom.args[0]))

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
        raised = inner_call(call, POWER)
        if (root := inner_call(raised or call, DET_ROOT)) and root.unknown:
            return (exponent_of(raised) if raised else ONE) / sizes(root.arguments[0])[0] * self(root.arguments[0])
        matrix = _under_determinant(call, facts)
        return None if matrix is None else self(matrix)


def _under_determinant(call: Call, facts: Facts) -> Array | None:
    inner = inner_call(call, DET)
    return inner.arguments[0] if inner and inner.unknown and is_symmetric(inner.arguments[0], facts) else None


class DeterminantRoot(Spectral):
    summary = "the geometric mean of the eigenvalues, on X >> 0"
    usages = ("det(X)^(1/n)",)
    spelt_with = ("power", "det")

    def spelt(self, call: Call) -> Expr:
        return POWER(DET(call.arguments[0]), ONE / sizes(call.arguments[0])[0])

    def epigraph(self, call: Call, site: Site) -> Expr:
        """t^n <= det X."""
        bound = site.scalar("nonnegative")
        site.require(holds(LOG_DET(call.arguments[0], scale=bound), ">="))
        return bound

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        if not call.unknown and call.scale is None and definiteness(call.arguments[0], facts):
            return self.spelt(call)
        found = positive_factor(call.arguments[0], facts)
        return None if found is None else found[0] * self(found[1])

    def recognised(self, call: Call, facts: Facts) -> Expr | None:
        if call.head is DET:
            inverse = under(call.arguments[0], INV) if call.unknown else None
            if inverse is None or not is_symmetric(inverted := inverse.arguments[0], facts):
                return None
            return POWER(self(inverted), -sizes(inverted)[0])
        if (matrix := _under_determinant(call, facts)) is None:
            return None
        exponent = exponent_of(call) * sizes(matrix)[0]
        return self(matrix) if exponent == ONE else POWER(self(matrix), exponent)


class _OfCvxpy(Spectral):
    """CVXPY has an atom of its name."""

    def from_cvxpy(self, atom: Any, reader: CvxpyReader) -> Tree:
        reader.require_symmetry(matrix := atom.args[0])
        if self.slots[1:]:
            reader.require_lengths()
            if atom.k >= matrix.shape[0]:
                return applied("trace", reader.tree(matrix))
            return applied(self.written, reader.symmetric_part(matrix), reader.literal(atom.k))
        if matrix.size > 1:
            return applied(self.written, reader.symmetric_part(matrix))
        return applied(self.inner.written, reader.tree(matrix)) if self.inner.entrywise else reader.tree(matrix)


class Eigenvalue(_OfCvxpy):
    def __init__(self, name: str, inner: Function) -> None:
        self.written, self.notation = name, Notation("name", "λ", inner.name)
        self.numpy, self.cvxpy = f"np.linalg.eigvalsh({{0}})[..., {-(inner.shape == CONVEX)}]", f"cp.{name}({{0}})"
        self.summary = f"the {'largest' if inner.shape == CONVEX else 'smallest'} eigenvalue"
        self.usages = (f"{name}(X)",)
        super().__init__(name, inner)


class LargestEigenvalues(_OfCvxpy):
    written = "lambda_sum_largest"
    summary = "the sum of the k largest eigenvalues"
    usages = ("lambda_sum_largest(X, k)",)
    paper = "sum_largest(eig({0}), {1})"

    def epigraph(self, call: Call, site: Site) -> Expr:
        """The least k·t + tr Z with Z >> 0 and Z >> X - t·I."""
        axes, body = call.arguments[0].open()
        level, above = site.scalar(), site.array(axes, "psd")
        site.require(each(Array.of(above.at(*axes.entries) + level * delta(*axes.entries) - body, axes), ">>"))
        return call.arguments[1].scalar * level + trace(above)

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        return LAMBDA_MAX(call.arguments[0]) if call.arguments[1].scalar == ONE else None


class SmallestEigenvalues(Function):
    """A call is at once one of the largest."""

    written = "lambda_sum_smallest"
    slots, shape = ("symmetric", "constant"), CONCAVE
    summary = "the sum of the k smallest eigenvalues"
    usages = ("lambda_sum_smallest(X, k)",)

    def __call__(self, *arguments: Expr | Array, scale: Expr | None = None) -> Expr:
        matrix = arguments[0]
        assert isinstance(matrix, Array)
        return -LAMBDA_SUM_LARGEST(negated(matrix), *arguments[1:], scale=scale)


class Entropy(_OfCvxpy):
    written = "von_neumann_entr"
    summary = "-trace(X * logm(X)), on X >> 0"
    usages = ("von_neumann_entr(X)",)
    paper = "-trace({0} * logm({0}))"
    spellings = (paper,)


class TraceExponential(Spectral):
    trace_of = EXPM
    summary = "the sum of the eigenvalues' exponentials"
    usages = ("trace(expm(X))",)

    def separated(self, call: Call, variable: Symbol) -> tuple[Expr, Expr] | None:
        """exp(M + t·I) = exp(t)·exp(M)."""
        axes, body = call.arguments[0].open()
        own = body.where(lambda term: variable in term.symbols or not term.factors)
        shift = own.substitute({axes.indices[1]: axes.entries[0]})
        if call.scale is not None or axes.indices[0] in shift.free or own != shift * delta(*axes.entries):
            return None
        return self(Array.of(body - own, axes)), EXP(shift)


class LogTraceExponential(Spectral):
    summary = "the soft maximum of the eigenvalues"
    usages = ("log(trace(expm(X)))",)
    spelt_with = ("log",)

    def tree(self, call: Call, arguments: Sequence[Tree]) -> Tree:
        return applied(LOG.written, TRACE_EXPM.tree(call, arguments))

    def definition(self, call: Call) -> Expr:
        return LOG(TRACE_EXPM(call.arguments[0]))

    def recognised(self, call: Call, facts: Facts) -> Expr | None:
        found = positive_factor(call.arguments[0], facts) or (ONE, call.arguments[0])
        inner = inner_call(call.with_arguments(found[1:]), TRACE_EXPM)
        return self(inner.arguments[0]) + LOG(found[0]) if inner and inner.unknown else None


class TracePower(Spectral):
    summary = "the sum of a power of the eigenvalues, on X >> 0"
    usages = ("sum(eig(X)^(1/3))",)
    confined, value_sign = (0,), "nonnegative"

    def evaluate(self, *arguments: Any) -> Any:
        finite = np.isfinite(arguments[0])
        powers = POWER.evaluate(eigenvalues(np.where(finite, arguments[0], 0)), np.expand_dims(arguments[1], -1))
        return np.where(finite.all(axis=(-2, -1)), powers.sum(axis=-1), np.nan)

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        """Above 1 it is a power of singular values, and `normalise` states the domain."""
        matrix, exponent = call.arguments[0], exponent_of(call)
        if special := _TRACES.get(exponent):
            return special(matrix)
        return SUM_SVD_POWERS(matrix, exponent) if facts.nonnegative(exponent - 1) else None

    def perspective(self, call: Call, scale: Expr) -> Expr | None:
        special = _TRACES.get(exponent_of(call))
        return None if special is None else special(call.arguments[0], scale=scale)


class _Trace(Spectral):
    """The trace of a power of X that has a name."""

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        found, degree = positive_factor(call.arguments[0], facts), (self.degree(call) or ONE).number
        return None if found is None or degree is None else found[0] ** degree * self(found[1])


@helper
def trace_inv_perspective(matrix: Any, t: Any, constraints: Any) -> Any:
    """t^2 trace(inv(X)), on X >> 0 and t >= 0."""
    bound, corner = cp.Variable(matrix.shape, symmetric=True), t * np.eye(matrix.shape[0])
    constraints.append(cp.bmat([[matrix, corner], [corner, bound]]) >> 0)
    return cp.trace(bound)


class TraceInverse(_Trace):
    trace_of = INV
    summary = "the sum of the reciprocal eigenvalues, on X >> 0"
    usages = ("trace(inv(X))",)
    numpy, cvxpy = "np.sum(np.sqrt(np.linalg.eigvalsh({0})) ** -2{axis})", "cp.tr_inv({0})"
    cvxpy_perspective, cvxpy_atoms = "trace_inv_perspective({0}, {t}, constraints)", ("tr_inv",)
    confined, value_sign, unbounded_if_reversed = (0,), "nonnegative", True

    def from_cvxpy(self, atom: Any, reader: CvxpyReader) -> Tree:
        matrix = reader.symmetric_part(atom.args[0])
        return applied("trace", applied("inv", matrix)) if atom.args[0].size > 1 else Binary("/", number(1), matrix)

    def inside_domain(self, call: Call, facts: Facts) -> Expr:
        return inner_product(INV.of(call.arguments[0]), identity(sizes(call.arguments[0])[0]))


@helper
def trace_sqrtm(matrix: Any, t: Any, constraints: Any) -> Any:
    """trace(sqrtm(t X)), on X >> 0 and t >= 0."""
    root = cp.Variable(matrix.shape, symmetric=True)
    constraints.append(cp.bmat([[matrix, root], [root, t * np.eye(matrix.shape[0])]]) >> 0)
    return cp.trace(root)


class TraceRoot(_Trace):
    trace_of = SQRTM
    summary = "the sum of the roots of the eigenvalues, on X >> 0"
    usages = ("trace(sqrtm(X))",)
    numpy, cvxpy = "np.linalg.trace(sqrtm({0}))", "trace_sqrtm({0}, 1, constraints)"
    cvxpy_perspective = "trace_sqrtm({0}, {t}, constraints)"
    confined, value_sign, shape = (0,), "nonnegative", CONCAVE


class Plain(Spectral):
    """It is written with `eig` or `svd`, and needs nothing of its own."""

    def __init__(self, name: str, inner: Function, spectrum: Spectrum, usage: str, summary: str) -> None:
        self.usages, self.summary = (usage,), summary
        super().__init__(name, inner, spectrum)


class SumOfSingularPowers(Spectral):
    summary = "the sum of a power of the singular values"
    usages = ("sum(svd(A)^p)",)
    spelt_with = ("power",)

    def tree(self, call: Call, arguments: Sequence[Tree]) -> Tree:
        return applied("sum", Binary("^", applied(SVD.written, arguments[0]), arguments[1]))

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        (axes, body), exponent = call.arguments[0].open(), exponent_of(call).number
        return NUCLEAR(call.arguments[0]) if exponent == 1 else axes.sum(SQUARE(body)) if exponent == 2 else None

    def recognised(self, call: Call, facts: Facts) -> Expr | None:
        """A root of it is a power of the Schatten norm, and that norm's own power is it."""
        outer = exponent_of(call)
        if (norm := inner_call(call, SCHATTEN)) and exponent_of(norm) == outer:
            return self(*norm.arguments)
        if not (inner := inner_call(call, self)) or not facts.positive(1 - outer):
            return None
        degree = exponent_of(inner) * outer
        if not (facts.nonnegative(degree - 1) and facts.positive(outer)):
            return None
        return SCHATTEN(*inner.arguments) if degree == ONE else POWER(SCHATTEN(*inner.arguments), degree)


class _Norm(Spectral):
    value_sign = "nonnegative"

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        found = factored(call.arguments[0], facts, signed=True)
        return None if found is None else ABS(found[0]) * self(found[1], call.arguments[1])


class SchattenNorm(_Norm):
    summary = "the Schatten p-norm"
    usages = ("norm(svd(A), p)",)

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        order = exponent_of(call).number
        return (
            (NUCLEAR if order == 1 else NORM2)(call.arguments[0]) if order in (1, 2) else super().simplify(call, facts)
        )


class KyFanNorm(_Norm):
    """The sum of the largest entries is not even, so this one has its own conjugate."""

    summary = "the sum of the k largest singular values"
    usages = ("sum_largest(svd(A), k)",)

    def conjugate(self, tilt: Tilt) -> Conjugate:
        slopes, weight = tilt.slopes[0], tilt.weight
        bounds = holds(SPECTRAL(slopes), "<=", weight), holds(NUCLEAR(slopes), "<=", tilt.fixed(1) * weight)
        return Conjugate(conditions=bounds, escape=ESCAPE)

    def epigraph(self, call: Call, site: Site) -> Expr:
        axes, body = call.arguments[0].open()
        part = site.array(axes)
        return call.arguments[1].scalar * SPECTRAL(Array.of(body - part.at(*axes.entries), axes)) + NUCLEAR(part)


LOG_DET = LogDet("log_det", LOG)
DET_ROOT = DeterminantRoot("det_root", GEO_MEAN)
LAMBDA_MAX = Eigenvalue("lambda_max", MAX)
LAMBDA_MIN = Eigenvalue("lambda_min", MIN)
LAMBDA_SUM_LARGEST = LargestEigenvalues("lambda_sum_largest", SUM_LARGEST)
LAMBDA_SUM_SMALLEST = SmallestEigenvalues("lambda_sum_smallest")
VON_NEUMANN_ENTR = Entropy("von_neumann_entr", ENTR)
TRACE_EXPM = TraceExponential("trace_expm", EXP)
LOG_TRACE_EXPM = LogTraceExponential("log_trace_expm", LOG_SUM_EXP)
TRACE_POWER = TracePower("trace_power", POWER)
TRACE_INV = TraceInverse("trace_inv", POWER, setting=-ONE)
TRACE_SQRTM = TraceRoot("trace_sqrtm", POWER, setting=constant(Fraction(1, 2)))
TRACE_POS = Plain("trace_pos", POS, EIG, "sum(pos(eig(X)))", "the sum of the positive eigenvalues")
TRACE_LOGISTIC = Plain("trace_logistic", LOGISTIC, EIG, "sum(logistic(eig(X)))", "log det(I + exp X)")
SUM_SVD_HUBER = Plain("svd_huber", HUBER, SVD, "sum(huber(svd(A), c))", "the nuclear norm, smoothed")
SUM_SVD_POWERS = SumOfSingularPowers("svd_powers", ABS_POWER, SVD)
SCHATTEN = SchattenNorm("schatten", NORM_P, SVD)
KY_FAN = KyFanNorm("ky_fan", SUM_LARGEST, SVD)
_TRACES: dict[Expr, Function] = {-ONE: TRACE_INV, constant(Fraction(1, 2)): TRACE_SQRTM}
