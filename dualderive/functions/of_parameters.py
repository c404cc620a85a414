"""Matrix functions that have no conjugate of their own: inverses, the square root and the determinant."""

from __future__ import annotations

import itertools
from typing import Any

from dualderive.expr import Array, Call, Constraint, Domain, Entry, Expr, Index, Product, constant, total
from dualderive.expr.arrays import delta, sizes
from dualderive.expr.linear import quotient
from dualderive.expr.ranges import extent
from dualderive.functions.base import Function, Slot, each, positive_factor
from dualderive.prove import DEFINITE, Facts, definiteness, is_symmetric
from dualderive.prove.constants import inverse, numbers

NOISE = 1e-12  # an eigenvalue this small, of a matrix whose diagonal is 1, is a rounded 0


def scaled_spectrum(np: Any, matrix: Any) -> tuple[Any, Any, Any]:
    """d, and the eigenvalues and eigenvectors of C, where matrix = diag(d)·C·diag(d) and C's diagonal is 1."""
    diagonal = np.diagonal(matrix, 0, -2, -1)
    largest = np.max(np.abs(diagonal), axis=-1, keepdims=True, initial=0)
    units = np.sqrt(np.where(diagonal > 0, diagonal, np.where(largest > 0, largest, 1)))
    return units, *np.linalg.eigh(matrix / units[..., None] / units[..., None, :])


class MatrixFunction(Function):
    slots: tuple[Slot, ...] = ("square",)
    matrix_valued = True
    shape = 0

    def of(self, matrix: Array) -> Array:
        axes = Domain.of_shape(*reversed(sizes(matrix)))
        return Array.of(Call(self, (matrix,), axes.entries).expr, axes)

    def is_symmetric(self, arguments: tuple[Array, ...]) -> bool:
        return arguments[0].symmetric

    def definiteness(self, call: Call, facts: Facts) -> int:
        return definiteness(call.arguments[0], facts) if is_symmetric(call.arguments[0], facts) else 0

    def sign(self, call: Call, facts: Facts) -> str:
        level = self.definiteness(call, facts) if call.place[0] == call.place[1] else 0
        return ("", "nonnegative", "positive")[level]

    def missing(self, call: Call, facts: Facts) -> str:
        return "of a variable, only trace(inv(X)), trace(sqrtm(X)) and x' * inv(X) * x have a known curvature"


class Inverse(MatrixFunction):
    written = "inv"
    summary = "the inverse, of parameters"
    usages = ("inv(P)",)

    def evaluate(self, np: Any, *arguments: Any) -> Any:
        return np.linalg.inv(arguments[0])

    def definiteness(self, call: Call, facts: Facts) -> int:
        # A semidefinite matrix that has an inverse is definite.
        return DEFINITE if super().definiteness(call, facts) else 0

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        matrix = call.arguments[0]
        domain, body = matrix.open()
        inner = body.atom
        if isinstance(inner, Call) and inner.head is self and inner.place == domain.entries:
            whole = inner.arguments[0]
            if whole.free.isdisjoint(domain.indices) and sizes(whole) == sizes(matrix):
                return whole.at(*call.place)
        if found := positive_factor(matrix, facts):
            return self.of(found[1]).at(*call.place) / found[0]
        diagonal = matrix.at(call.place[0], call.place[0])
        if not matrix.unknown and body == delta(*domain.entries) * matrix.at(*domain.entries[:1] * 2):
            return delta(*call.place) * quotient(constant(1), diagonal)
        named = any(isinstance(atom, Entry) and atom.place for term in body.terms for atom in term.factors)
        if not named and (rows := numbers(matrix)) and (inverted := inverse(rows)):
            places = ((i, j, entry) for i, row in enumerate(inverted, 1) for j, entry in enumerate(row, 1))
            return total(
                delta(call.place[0], constant(i)) * delta(call.place[1], constant(j)) * e for i, j, e in places
            )
        return None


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
                    indices = tuple(own for own in product.indices if own != index)
                    guards = tuple(guard for guard in product.guards if index not in guard.free)
                    return Domain(indices, guards).sum(rest.body * delta(row, other))
        return product.close()

    return total(map(cancelled, expr.products()))


class PseudoInverse(MatrixFunction):
    written = "pinv"
    slots = ("matrix",)
    summary = "the Moore-Penrose inverse, of parameters"
    usages = ("pinv(Q)",)

    def evaluate(self, np: Any, *arguments: Any) -> Any:
        # The rank is that of the equilibrated matrix, so that it does not depend on the units.
        matrix = balanced = np.asarray(arguments[0], float)
        for axis in (-1, -2):
            largest = np.max(np.abs(balanced), axis=axis, keepdims=True, initial=0)
            balanced = balanced / np.where(largest > 0, largest, 1)
        rank = np.asarray(np.linalg.matrix_rank(balanced, rtol=NOISE))
        left, values, right = np.linalg.svd(matrix, full_matrices=False)
        kept = (np.arange(values.shape[-1]) < rank[..., None]) & (values > 0)
        return np.matrix_transpose((left * (kept / np.where(kept, values, 1))[..., None, :]) @ right)


class SquareRoot(MatrixFunction):
    written = "sqrtm"
    slots = ("symmetric",)
    summary = "the semidefinite square root, of parameters"
    usages = ("sqrtm(Q)",)

    def is_symmetric(self, arguments: tuple[Array, ...]) -> bool:
        return True

    def definiteness(self, call: Call, facts: Facts) -> int:
        return max(1, super().definiteness(call, facts))

    def evaluate(self, np: Any, *arguments: Any) -> Any:
        units, values, vectors = scaled_spectrum(np, arguments[0])
        # Rounding noise in a singular matrix would get roots far above the noise.
        factor = units[..., None] * vectors * np.sqrt(np.where(values > NOISE, values, 0))[..., None, :]
        left, roots, _ = np.linalg.svd(factor * (np.diagonal(arguments[0], 0, -2, -1) > 0)[..., None])
        return (left * roots[..., None, :]) @ np.matrix_transpose(left)

    def requires(self, call: Call) -> tuple[Constraint, ...]:
        return () if call.unknown else (each(call.arguments[0], ">>"),)


class Determinant(Function):
    written = "det"
    slots = ("square",)
    summary = "the determinant; of a variable only inside log"
    usages = ("det(P)",)
    shape = 0

    def evaluate(self, np: Any, *arguments: Any) -> Any:
        return np.linalg.det(arguments[0])

    def sign(self, call: Call, facts: Facts) -> str:
        matrix = call.arguments[0]
        return ("", "nonnegative", "positive")[is_symmetric(matrix, facts) and definiteness(matrix, facts)]

    def missing(self, call: Call, facts: Facts) -> str:
        return "log(det(X)) of a symmetric X is concave, and has the same maximisers"


INV = Inverse("inv")
PINV = PseudoInverse("pinv")
SQRTM = SquareRoot("sqrtm")
DET = Determinant("det")
