"""The one rule for spectral functions: a symmetric f of the eigenvalues λ(X) has the conjugate f*(λ(Y)).

The same holds for singular values, where f is also even. So each is given by its function of a vector. That function's
answers, written in `eig` or `svd`, are `lifted` back to matrices.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from dualderive.expr import (
    ONE,
    ZERO,
    Array,
    Atom,
    Call,
    Constraint,
    Domain,
    Entry,
    Expr,
    Group,
    Index,
    Product,
    Term,
    total,
)
from dualderive.expr.arrays import delta, identity, matrix_product, sizes, trace
from dualderive.expr.linear import atoms
from dualderive.expr.ranges import extent
from dualderive.functions.absolute import ABS
from dualderive.functions.base import each, entries_sum, exponent_of, holds, scale_of, simplified
from dualderive.functions.exponential import ENTR, EXP, LOG, REL_ENTR
from dualderive.functions.extremes import MAX, MIN, SUM_LARGEST
from dualderive.functions.formats import Notation, Site
from dualderive.functions.function import CONCAVE, Conjugate, Function, Slot, Tilt, function_of
from dualderive.functions.geometric_mean import GEO_MEAN
from dualderive.functions.libraries import helper, np
from dualderive.functions.log_sum_exp import LOG_SUM_EXP
from dualderive.functions.norms import NORM1, NORM2, NORM_INF, NORM_P, NUCLEAR, SPECTRAL
from dualderive.functions.of_parameters import DET, EXPM, INV, LOGM, SQRTM, MatrixFunction
from dualderive.functions.power import ABS_POWER, ODD_POWER, POWER, SQUARE, power
from dualderive.functions.quadratic import QUAD_OVER_LIN
from dualderive.prove import Facts
from dualderive.syntax import Apply, Tree


@helper
def eigenvalues(matrix: Any) -> Any:
    """Of a symmetric matrix. One that is negative only by rounding is 0."""
    values = np.linalg.eigvalsh(matrix)
    noise = 2e-15 * values.shape[-1] * np.abs(values).max(axis=-1, keepdims=True, initial=0)
    return np.where((values < 0) & (values > -noise), 0, values)


class Spectrum(MatrixFunction):
    """One value for each column, in no order. It stands only on the way to a symmetric function of them all."""

    def __init__(self, name: str, slot: Slot, letter: str, noun: str, aliases: tuple[str, ...], numbers: str) -> None:
        self.written, self.slots, self.notation, self.aliases = name, (slot,), Notation("name", letter), aliases
        self.vector_of, self.numbers = noun, numbers  # a template of them
        super().__init__(name)

    def of(self, matrix: Array) -> Array:
        axis = Domain.of_shape(sizes(matrix)[1])
        return Array.of(Call(self, (matrix,), axis.entries).expr, axis)

    def is_symmetric(self, arguments: tuple[Array, ...]) -> bool:
        return False

    def is_complex(self, call: Call) -> bool:
        return False

    def sign(self, call: Call, facts: Facts) -> str:
        return "nonnegative" if self is SVD else ("", "nonnegative", "positive")[self.definiteness(call, facts)]


EIG = Spectrum("eig", "symmetric", "λ", "eigenvalues", ("eigvals", "eigvalsh"), "eigenvalues({0})")
SVD = Spectrum("svd", "matrix", "σ", "singular values", ("svdvals",), "np.linalg.svdvals({0})")
# By the spectrum and the function of it. An entrywise function is summed.
LIFTS: dict[tuple[Spectrum, Function], Function] = {(SVD, NORM1): NUCLEAR, (SVD, ABS): NUCLEAR, (SVD, NORM2): NORM2}
LIFTS |= dict.fromkeys([(SVD, NORM_INF), (SVD, MAX)], SPECTRAL)


class Spectral(Function):
    """`inner` of a matrix's spectrum, from which it takes all its mathematics."""

    def __init__(self, name: str, inner: Function, spectrum: Spectrum = EIG, setting: Expr | None = None) -> None:
        """With a `setting` for its constant argument, it is a special case of another."""
        self.inner, self.spectrum, self._settings = inner, spectrum, () if setting is None else (Array.of(setting),)
        self.slots = (*spectrum.slots, *inner.slots[1 + len(self._settings) :])
        for trait in ("shape", "homogeneous", "value_sign", "confined", "unbounded_if_reversed"):
            if getattr(self, trait) == getattr(Function, trait):
                setattr(self, trait, getattr(inner, trait))
        if not self.numpy:
            setting_text = "np.expand_dims({1}, -1)" if inner.entrywise else "{1}"
            form = inner.numpy.format(spectrum.numbers, setting_text, axis="{axis}")
            self.numpy = f"np.sum({form}{{axis}})" if inner.entrywise else form
        self.summary = self.summary or f"{inner.summary}: of the {'eigen' if spectrum is EIG else 'singular '}values"
        super().__init__(name)
        if setting is None:
            LIFTS[spectrum, inner] = self

    def of_values(self, call: Call, values: Array | None = None) -> tuple[Domain, Call]:
        """The sum that it is, of the matrix's spectrum or of other values."""
        values = values or self.spectrum.of(call.arguments[0])
        axis, entry = values.open() if self.inner.entrywise else (Domain(), ZERO)
        first = Array.of(entry) if self.inner.entrywise else values
        return axis, Call(self.inner, (first, *call.arguments[1:], *self._settings), scale=call.scale)

    def tree(self, call: Call, arguments: Sequence[Tree]) -> Tree:
        if self.trace_of is not None:
            return Apply("trace", (Apply(self.trace_of.written, tuple(arguments)),))
        if self.written:
            return super().tree(call, arguments)
        values = Apply(self.spectrum.written, (arguments[0],))
        inner = self.inner.tree(self.of_values(call)[1], (values, *arguments[1:]))
        return Apply("sum", (inner,)) if self.inner.entrywise else inner

    def curvature(self, call: Call, facts: Facts) -> int:
        return self.inner.curvature(self.of_values(call)[1], facts)

    def missing(self, call: Call, facts: Facts) -> str:
        return self.inner.advice

    def of_scalar_matrix(self, call: Call, entry: Expr, size: Expr, facts: Facts) -> Expr | None:
        """Every eigenvalue is the entry. That is taken only if it leaves no function of a list."""
        if (self.spectrum is not EIG or self.has_domain) and not facts.positive(entry):
            return None
        axis, inner = self.of_values(call, Array.of(entry, Domain.of_shape(size)))
        value = simplified(axis.sum(inner.expr), facts)
        return None if value.depth > entry.depth else value

    def matrix_monotonicity(self, call: Call, facts: Facts) -> int:
        """By Weyl's inequalities each eigenvalue rises with the matrix."""
        return self.inner.monotonicity(self.of_values(call)[1], 0, facts) if self.spectrum is EIG else 0

    def degree(self, call: Call) -> Expr | None:
        return self.inner.degree(self.of_values(call)[1])

    def is_barrier(self, call: Call, facts: Facts) -> bool:
        return self.inner.is_barrier(self.of_values(call)[1], facts)

    def is_steep(self, call: Call, facts: Facts) -> bool:
        return self.inner.is_steep(self.of_values(call)[1], facts)

    def requires(self, call: Call) -> tuple[Constraint, ...]:
        return self.inner.requires(self.of_values(call)[1])

    def conjugate(self, tilt: Tilt) -> Conjugate | None:
        (axis, call), slopes = self.of_values(tilt.call), self.spectrum.of(tilt.slopes[0])
        slope = Array.of(slopes.at(*axis.entries)) if axis.indices else slopes
        found = self.inner.conjugate(replace(tilt, call=call, slopes={0: slope}, facts=tilt.facts.given(axis.guards)))
        if found is None:
            return None
        value = lifted(axis.sum(found.value), tilt.facts)
        conditions = tuple(part for own in found.conditions for part in _lifted_condition(own.within(axis), tilt.facts))
        if any(map(holds_a_spectrum, (value, *(own.excess for own in conditions)))):
            return None
        best = _matrix_of(found.maximiser[0], axis, tilt.facts) if found.maximiser else None
        escape = "{} can run off along an eigenvector of that matrix" if self.spectrum is EIG else found.escape
        return Conjugate(value, conditions, {0: best} if best else {}, escape if conditions else "")

    def gradient(self, call: Call) -> Mapping[int, Array] | None:
        axis, inner = self.of_values(call)
        slopes = self.inner.gradient(inner)
        matrix = _matrix_of(slopes[0], axis, Facts()) if slopes else None
        return None if matrix is None else {0: matrix}

    def of_doubled(self, call: Call) -> Expr | None:
        inner, last = self.inner, call.arguments[-1]
        if inner is SUM_LARGEST:
            return call.with_arguments((call.arguments[0], last.map(lambda count: 2 * count))).expr / 2
        if inner is NORM_P:
            return call.expr * power(2 * ONE, -ONE / last.scalar)
        if inner is LOG_SUM_EXP:
            return call.expr - scale_of(call) * LOG(2 * ONE)
        return call.expr / 2 if inner.entrywise else call.expr if inner in (MAX, MIN, GEO_MEAN) else None

    def needs_epigraph(self, call: Call, site: Site) -> bool:
        return not self.cvxpy or (call.scale is not None and not self.cvxpy_perspective)

    def epigraph(self, call: Call, site: Site) -> Expr:
        """A convex symmetric function is no smaller at a falling vector that majorises the spectrum."""
        matrix, size = call.arguments[0], sizes(call.arguments[0])[1]
        values = site.array(Domain.of_shape(size), *["nonnegative"] * (self.spectrum is SVD))
        ranks = Domain.of_shape(size - 1, hints="r").with_rank(0)
        (rank,), (axis, entry) = ranks.entries, values.open()
        site.require(holds(values.at(rank), ">=", values.at(rank + 1)).within(ranks))
        leading = Domain.of_shape(rank)
        partial = leading.sum(values.at(*leading.entries))
        largest = LIFTS[self.spectrum, SUM_LARGEST](matrix, rank)
        site.require(holds(largest, "<=", partial).within(ranks))
        whole = (trace(matrix), "==") if self.spectrum is EIG else (NUCLEAR(matrix), "<=")
        site.require(holds(*whole, axis.sum(entry)))
        over, inner = self.of_values(call, values)
        return over.sum(inner.expr)


def _is_spectrum(atom: Atom | None) -> bool:
    return isinstance(atom, Call) and isinstance(atom.head, Spectrum)


def holds_a_spectrum(expr: Expr) -> bool:
    return any(_is_spectrum(atom) for atom, _ in atoms(expr))


def _whole(value: Expr, index: Index, size: Expr | None, even: bool = False) -> tuple[Spectrum, Array] | None:
    """aM + bI, if the value is a·λ(M) + b at that index, which runs over the whole spectrum.

    A σ has no b, and its a is nonnegative unless the value stands in an `even` function.
    """
    moving = value.where(lambda term: index in term.free)
    marks = {atom for term in moving.terms for atom in term.factors if index in atom.free}
    mark = marks.pop() if len(marks) == 1 else None
    if not isinstance(mark, Call) or not isinstance(mark.head, Spectrum) or mark.place != (index.expr,):
        return None
    matrix, slope = mark.arguments[0], total(own.without(mark).close() for own in moving.products())
    if index in (slope.free | matrix.free) or sizes(matrix)[1] != size:
        return None
    if mark.head is SVD:
        scaled = moving == value and (even or Facts().nonnegative(slope))
        return (SVD, matrix.map(lambda entry: slope * entry)) if scaled else None
    axes, body = matrix.open()
    return EIG, Array.of(slope * body + (value - moving) * delta(*axes.entries), axes)


def _of_matrix(call: Call, value: Expr, index: Index, size: Expr | None) -> Expr | None:
    """A function of a list, or the sum of an entrywise one, whose first argument has this value at each index."""
    function, others = function_of(call), call.arguments[1:]
    if (found := _whole(value, index, size, function.even)) is None or any(index in own.free for own in others):
        return None
    if call.scale is not None and index in call.scale.free:
        return None
    spectrum, matrix = found
    if function is SQUARE:
        return entries_sum(matrix.map(lambda entry: SQUARE(entry, scale=call.scale)))
    function = ABS_POWER if function in (POWER, ODD_POWER) and spectrum is SVD else function
    # The magnitudes of a symmetric matrix's eigenvalues are its singular values.
    lift = LIFTS.get((spectrum, function)) or (LIFTS.get((SVD, function)) if function.even else None)
    return None if lift is None else lift(matrix, *others, scale=call.scale)


def _as_perspective(call: Call, index: Index) -> tuple[int, Call]:
    """A sign and a function of one entry, for a function of two of which one is the same at each index."""
    if call.head not in (REL_ENTR, QUAD_OVER_LIN) or call.scale is not None or call.arguments[0].rank:
        return 1, call
    first, second = call.arguments
    sign, entropic = (-1, True) if call.head is REL_ENTR else (1, False)
    if index not in second.free:
        return sign, Call(ENTR if entropic else SQUARE, (first,), scale=second.scalar)
    head, settings = (LOG, ()) if entropic else (POWER, (Array.of(-ONE),))
    return sign, Call(head, (second, *settings), scale=first.scalar)


def _extreme(call: Call, value: Expr, index: Index, size: Expr | None, facts: Facts) -> Expr | None:
    """max g(λ) = g(max λ) for a rising g, and so on. Only the least value can keep a domain."""
    if not isinstance(inner := value.atom, Call) or not function_of(inner).entrywise or inner.scale is not None:
        return None
    function, first = function_of(inner), inner.arguments[0].scalar
    side = function_of(call).shape * function.monotonicity(inner, 0, facts)
    if (
        not side
        or any(index in own.free for own in inner.arguments[1:])
        or (side != CONCAVE and function.domain(inner))
    ):
        return None
    extreme = _of_matrix(Call(MIN if side == CONCAVE else MAX, call.arguments), first, index, size)
    return None if extreme is None else inner.with_first(Array.of(extreme)).expr


def lifted(expr: Expr, facts: Facts) -> Expr:
    """With each symmetric function of a whole spectrum as a function of the matrix, as far as the table has one."""
    return total(_lifted_product(own, facts) for own in expr.products()) if holds_a_spectrum(expr) else expr


def _lifted_atom(atom: Atom, facts: Facts) -> Expr:
    value = atom.map(lambda inner: lifted(inner, facts)) if isinstance(atom, Call | Group) else atom.expr
    if not isinstance(call := value.atom, Call) or function_of(call).slots[0] != "list" or call.arguments[0].rank != 1:
        return value
    axis, body = call.arguments[0].open()
    place = body, axis.indices[0], extent(axis.indices[0], axis.guards)
    found = _of_matrix(call, *place)
    if found is None and call.head in (MAX, MIN) and call.scale is None:
        found = _extreme(call, *place, facts)
    return value if found is None else found


def _lifted_product(product: Product, facts: Facts) -> Expr:
    value = product.map(lambda atom: _lifted_atom(atom, facts.given(product.guards)))
    return total(_summed(own, facts) for own in value.products())


def _summed(product: Product, facts: Facts) -> Expr:
    for index in product.indices:
        holders = [atom for atom in product.factors if index in atom.free]
        if len(holders) != 1 or not isinstance(atom := holders[0], Call) or product.factors[atom] != 1:
            continue
        size, sign = extent(index, product.guards), 1
        if _is_spectrum(atom):
            found = _whole(atom.expr, index, size)
            value = found and (trace(found[1]) if found[0] is EIG else NUCLEAR(found[1]))
        else:
            sign, call = _as_perspective(atom, index)
            value = _of_matrix(call, call.arguments[0].scalar, index, size) if function_of(call).entrywise else None
        if value is not None:
            rest = product.domain.without([index])
            return lifted(rest.sum(product.without(atom).body * sign * value), facts)
    return product.close()


def _lifted_condition(condition: Constraint, facts: Facts) -> Iterator[Constraint]:
    """λ(M) >= 0 says M >> 0, and a bound on each magnitude is one on the largest."""
    domain, closed = condition.domain, condition.closed
    if not domain.indices:
        yield closed.map(lambda side: lifted(side, facts))
        return
    (index,), magnitude = domain.indices, closed.left.atom
    if found := _whole(-closed.excess, index, extent(index, domain.guards)):
        yield each(found[1], ">>")
    elif isinstance(magnitude, Call) and magnitude.head is ABS and closed.relation == "<=":
        yield holds(lifted(NORM_INF(Array.of(magnitude.arguments[0].scalar, domain)), facts), "<=", closed.right)
    else:
        yield condition


def _matrix_of(values: Array, axis: Domain, facts: Facts) -> Array | None:
    """The matrix with these eigenvalues, and the eigenvectors of the matrix that they are written in."""
    axis, body = (axis, values.scalar) if axis.indices else values.open()
    (index,), size = axis.indices, extent(axis.indices[0], axis.guards) or ZERO
    axes, parts = Domain.of_shape(size, size), []
    for own in lifted(body, facts).products():
        moving = [atom for atom in own.factors if index in atom.free]
        matrix = _function_of_matrix(moving[0], index, size) if moving else identity(size)
        if matrix is None or index in own.without(*moving[:1]).close().free:
            return None
        parts.append(own.without(*moving).close() * matrix.at(*axes.entries))
    return Array.of(total(parts), axes)


def _function_of_matrix(atom: Atom, index: Index, size: Expr) -> Array | None:
    if not isinstance(atom, Call) or atom.scale is not None or not (_is_spectrum(atom) or function_of(atom).entrywise):
        return None
    found = _whole(atom.expr if _is_spectrum(atom) else atom.arguments[0].scalar, index, size)
    if found is None or found[0] is SVD or _is_spectrum(atom):
        return found[1] if found and found[0] is EIG else None
    matrix = found[1]
    if atom.head is not POWER:
        return {EXP: EXPM.of(matrix), LOG: LOGM.of(matrix)}.get(atom.head)  # type: ignore[call-overload,no-any-return]
    exponent, inverse = exponent_of(atom).number, INV.of(matrix)
    if exponent == -2:
        return matrix_product(inverse, inverse)
    powers = {Fraction(-1): inverse, Fraction(1, 2): SQRTM.of(matrix), Fraction(-1, 2): INV.of(SQRTM.of(matrix))}
    return None if exponent is None else powers.get(Fraction(exponent))


def takes_eigenvalues(function: Function) -> bool:
    return function is DET or (isinstance(function, Spectral) and function.spectrum is EIG)


def may_be_spectral(term: Term) -> bool:
    if all(isinstance(atom, Entry | Index) for atom in term.factors):
        return term.unknown and len(term.bound) > 1 and sum(e for a, e in term.factors.items() if a.unknown) > 2
    found = (atom for atom, _ in atoms(term.expr) if isinstance(atom, Call | Entry))
    return any(_is_of_a_matrix(atom) for atom in found)


def _is_of_a_matrix(atom: Call | Entry) -> bool:
    if isinstance(atom, Entry):
        return atom.unknown and len(atom.place) > 1
    return isinstance(atom.head, Spectrum) or (atom.unknown and atom.arguments[0].rank == 2)
