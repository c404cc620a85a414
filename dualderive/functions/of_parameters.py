"""Matrix functions that have no conjugate of their own: inverses, roots, exp, log and the determinant."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable
from typing import Any

from dualderive.expr import ONE, Array, Atom, Call, Constraint, Domain, Entry, Expr, Index, Product, constant, total
from dualderive.expr.arrays import delta, sizes
from dualderive.expr.linear import common_factor, multiply_out, quotient
from dualderive.expr.ranges import extent
from dualderive.functions.base import each, is_diagonal, positive_factor
from dualderive.functions.formats import Notation
from dualderive.functions.function import TABLE, Function, Slot
from dualderive.functions.libraries import helper, np
from dualderive.prove import DEFINITE, Facts, definiteness, is_symmetric
from dualderive.prove.constants import inverse, numbers


@helper
def spectrum(matrix: Any) -> Any:
    """d, eigenvalues L and eigenvectors V with P = diag(d) V diag(L) V' diag(d), for a semidefinite P; else NaN.

    With the units d taken out, an eigenvalue is set to 0 only if it is no more than rounding error.
    """
    units = np.sqrt(np.abs(np.linalg.diagonal(matrix)))
    units = np.where(units > 0, units, 1e-150)
    even = np.nan_to_num(matrix / units[..., None] / units[..., None, :], nan=np.nan, posinf=2, neginf=-2)
    values, vectors = np.linalg.eigh(even / np.maximum(np.abs(even) / 2, 1))
    if (values < -1e-8).any():  # a row that is all rounding error has no unit
        units = np.broadcast_to(units.max(axis=-1, keepdims=True), units.shape)
        values, vectors = np.linalg.eigh(matrix / units[..., None] / units[..., None, :])
    noise = 2e-15 * values.shape[-1] * values.max(axis=-1, keepdims=True, initial=0)
    units = np.where(units > 1e-150, units, 0)
    return units, np.where(values > noise, values, np.where(values < -1e-6 * values.shape[-1], np.nan, 0)), vectors


@helper
def root(matrix: Any) -> Any:
    """An R with R'R equal to the semidefinite matrix."""
    units, values, vectors = spectrum(matrix)
    return np.sqrt(values)[..., None] * vectors.conj().mT * units[..., None, :]


@helper
def sqrtm(matrix: Any) -> Any:
    """The semidefinite square root."""
    factor = root(matrix)
    left, _, right = np.linalg.svd(np.nan_to_num(factor))
    turned = (left @ right).conj().mT @ factor
    sizes = np.abs(factor).sum(axis=-2)
    # An entry is as accurate as its column is small.
    better = np.where(sizes[..., None, :] <= sizes[..., None], turned, turned.conj().mT)
    return (better + better.conj().mT) / 2


@helper
def pinv(matrix: Any) -> Any:
    """The pseudo-inverse. The rank is read with the rows and columns brought to one size."""
    even = matrix
    for axis in (-1, -2) * 5:
        even = even / np.sqrt(np.abs(even).max(axis=axis, keepdims=True, initial=1e-300))
    rank = np.asarray(np.linalg.matrix_rank(even, rtol=2e-15 * max(matrix.shape[-2:])))
    if np.all(rank == max(matrix.shape[-2:])):
        return np.linalg.inv(matrix)
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    kept = (np.arange(values.shape[-1]) < rank[..., None]) & (values > 0)
    return right.conj().mT / np.where(kept, values, np.inf)[..., None, :] @ left.conj().mT


def definiteness_of(matrix: Array, facts: Facts) -> int:
    """2 if it is proved symmetric and positive definite, 1 if semidefinite, else 0."""
    return definiteness(matrix, facts) if is_symmetric(matrix, facts) else 0


class MatrixFunction(Function):
    slots: tuple[Slot, ...] = ("square",)
    matrix_valued = True
    shape = 0
    advice = "of a variable, only trace(inv(X)), trace(sqrtm(X)) and x' * inv(X) * x have a known curvature"

    def of(self, matrix: Array) -> Array:
        if not matrix.symmetric and (opened := matrix.map(lambda entry: multiply_out(entry, lambda _: True))).symmetric:
            matrix = opened
        axes = Domain.of_shape(*reversed(sizes(matrix)))
        return Array.of(Call(self, (matrix,), axes.entries).expr, axes)

    def is_symmetric(self, arguments: tuple[Array, ...]) -> bool:
        return arguments[0].symmetric

    def is_complex(self, call: Call) -> bool:
        return not call.arguments[0].real and not (call.place[0] == call.place[1] and self._is_hermitian(call))

    def barred(self, call: Call) -> Atom:
        return Call(self, call.arguments, call.place[::-1]) if self._is_hermitian(call) else super().barred(call)

    def _is_hermitian(self, call: Call) -> bool:
        return call.arguments[0].hermitian

    def definiteness(self, call: Call, facts: Facts) -> int:
        return definiteness_of(call.arguments[0], facts)

    def sign(self, call: Call, facts: Facts) -> str:
        level = self.definiteness(call, facts) if call.place[0] == call.place[1] else 0
        return ("", "nonnegative", "positive")[level]


class Inverse(MatrixFunction):
    written = "inv"
    summary = "the inverse, of parameters"
    usages = ("inv(P)",)
    spellings = ("{0}^-1",)
    notation = Notation("power", "-1")
    numpy = "np.linalg.inv({0})"

    def definiteness(self, call: Call, facts: Facts) -> int:
        # A semidefinite matrix that has an inverse is definite.
        return DEFINITE if super().definiteness(call, facts) else 0

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        matrix = call.arguments[0]
        if not matrix.symbols and (inverted := _inverse_in_numbers(matrix)):
            return inverted.at(*call.place)
        if _is_written_out_in_full(matrix):
            return None
        domain, body = matrix.open()
        inner = body.atom
        if isinstance(inner, Call) and inner == Call(self, inner.arguments, domain.entries):
            whole = inner.arguments[0]
            if whole.free.isdisjoint(domain.indices) and sizes(whole) == sizes(matrix):
                return whole.at(*call.place)
        if found := positive_factor(matrix, facts):
            return self.of(found[1]).at(*call.place) / found[0]
        if not matrix.unknown and is_diagonal(matrix):
            return delta(*call.place) * quotient(constant(1), matrix.at(call.place[0], call.place[0]))
        return inverted.at(*call.place) if (inverted := _inverse_in_numbers(matrix)) else None

    def in_primitives(self, call: Call, facts: Facts) -> Expr | None:
        matrix = call.arguments[0]
        if matrix.symmetric and isinstance(twice := matrix.open()[1].atom, Call) and twice.head is self:
            return twice.arguments[0].at(*call.place) if matrix == self.of(twice.arguments[0]) else None
        return None

    def closed_domain(self, call: Call) -> tuple[Constraint, ...]:
        return (each(call.arguments[0], ">>"),) if call.unknown else ()

    def needs_of_data(self, call: Call) -> Iterable[Call]:
        return (call,)


@functools.lru_cache(maxsize=8)
def _is_written_out_in_full(matrix: Array) -> bool:
    """With no factor to take out and no inverse in numbers, which need not be found again for each entry."""
    body = matrix.open()[1]
    plain = len(body.terms) > 1 and common_factor(body) == ONE and not is_diagonal(matrix)
    return plain and _inverse_in_numbers(matrix) is None


@functools.lru_cache(maxsize=8)
def _inverse_in_numbers(matrix: Array) -> Array | None:
    """Of a matrix that is written out. Each of the inverse's entries asks for it."""
    domain, body = matrix.open()
    named = any(isinstance(atom, Entry) and atom.place for term in body.terms for atom in term.factors)
    if named or not (rows := numbers(matrix)) or is_diagonal(matrix) or not (inverted := inverse(rows)):
        return None
    down, across = ([delta(axis, constant(k + 1)) for k in range(len(rows))] for axis in domain.entries)
    places = ((i, j, entry) for i, row in enumerate(inverted) for j, entry in enumerate(row))
    return Array.of(total(down[i] * across[j] * entry for i, j, entry in places), domain)


def with_inverses_cancelled(expr: Expr) -> Expr:
    """K·inv(K) is the identity."""

    def cancelled(product: Product) -> Expr:
        for atom, entry in itertools.permutations(product.factors, 2):
            if (
                not isinstance(atom, Call)
                or atom.head is not INV
                or not isinstance(entry, Entry)
                or len(entry.place) < 2
            ):
                continue
            matrix, rest = atom.arguments[0], product.without(atom, entry)
            orders = [atom.place, atom.place[::-1]][: 1 + matrix.symmetric]
            for (row, link), other in itertools.product(orders, entry.place[-2:]):
                index = link.atom
                if not isinstance(index, Index) or index not in product.indices or index in (row.free | other.free):
                    continue
                alone = not any(index in node.free for node in (*rest.factors, matrix))
                if alone and matrix.at(link, other).atom == entry and extent(index, product.guards) == sizes(matrix)[0]:
                    return product.domain.without([index]).sum(rest.body * delta(row, other))
        return product.close()

    return total(map(cancelled, expr.products()))


class PseudoInverse(MatrixFunction):
    written = "pinv"
    slots = ("matrix",)
    summary = "the Moore-Penrose inverse, of parameters"
    usages = ("pinv(Q)",)
    notation = Notation("superscript", "†")
    numpy = "pinv({0})"


class RootFactor(MatrixFunction):
    """An R with R'R == P, for the lowering. Unlike sqrtm(P) it follows a change of units."""

    slots = ("symmetric",)
    numpy = "root({0})"

    def _is_hermitian(self, call: Call) -> bool:
        return False

    def is_symmetric(self, arguments: tuple[Array, ...]) -> bool:
        return False

    def definiteness(self, call: Call, facts: Facts) -> int:
        return 0


class SquareRoot(MatrixFunction):
    written = "sqrtm"
    slots = ("symmetric",)
    summary = "the semidefinite square root, of parameters"
    usages = ("sqrtm(Q)",)
    notation = Notation("power", "1/2")
    numpy = "sqrtm({0})"

    def is_symmetric(self, arguments: tuple[Array, ...]) -> bool:
        return arguments[0].real

    def _is_hermitian(self, call: Call) -> bool:
        return True

    def definiteness(self, call: Call, facts: Facts) -> int:
        return max(1, super().definiteness(call, facts))

    def requires(self, call: Call) -> tuple[Constraint, ...]:
        return () if call.unknown else (each(call.arguments[0], ">>"),)

    def closed_domain(self, call: Call) -> tuple[Constraint, ...]:
        return INV.closed_domain(call)


@helper
def of_eigenvalues(function: Any, matrix: Any) -> Any:
    """The symmetric matrix with the same eigenvectors, and the function of each eigenvalue."""
    values, vectors = np.linalg.eigh(matrix)
    return vectors * function(values)[..., None, :] @ vectors.conj().mT


class OfEigenvalues(MatrixFunction):
    slots = ("symmetric",)

    def __init__(self, scalar: str, summary: str, usage: str) -> None:
        self.written, self.notation = f"{scalar}m", Notation("operator", scalar)
        self.numpy, self.summary, self.usages = f"of_eigenvalues(np.{scalar}, {{0}})", summary, (usage,)
        super().__init__(self.written)

    def is_symmetric(self, arguments: tuple[Array, ...]) -> bool:
        return arguments[0].real

    def _is_hermitian(self, call: Call) -> bool:
        return True

    def definiteness(self, call: Call, facts: Facts) -> int:
        return DEFINITE if self is EXPM else 0

    def requires(self, call: Call) -> tuple[Constraint, ...]:
        return () if call.unknown or self is EXPM else (each(call.arguments[0], ">>"),)


class Determinant(Function):
    written = "det"
    sympy_class = "Determinant"
    slots = ("square",)
    summary = "the determinant; of a variable in log, in a root, or as the objective"
    usages = ("det(P)",)
    notation = Notation("operator")
    numpy = "np.linalg.det({0})"
    shape = 0
    advice = "log(det(X)) of a symmetric X is concave, and has the same maximisers"

    def is_complex(self, call: Call) -> bool:
        return not (call.arguments[0].real or call.arguments[0].hermitian)

    def sign(self, call: Call, facts: Facts) -> str:
        return ("", "nonnegative", "positive")[definiteness_of(call.arguments[0], facts)]

    def of_scalar_matrix(self, call: Call, entry: Expr, size: Expr, facts: Facts) -> Expr | None:
        return ONE if entry == ONE else TABLE["power"](entry, size) if facts.positive(entry) else None


INV = Inverse("inv")
PINV = PseudoInverse("pinv")
SQRTM = SquareRoot("sqrtm")
EXPM = OfEigenvalues("exp", "the matrix exponential", "expm(Q)")
LOGM = OfEigenvalues("log", "the matrix logarithm", "logm(P)")
ROOT = RootFactor("root")
DET = Determinant("det")
