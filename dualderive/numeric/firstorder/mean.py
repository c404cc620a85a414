"""Reads an objective as sums over examples, which are sampled, and a regulariser, which is not."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from dualderive.analysis.occurrences import Occurrence, is_affine, occurrences
from dualderive.expr import Call, Domain, Expr, Family, Product, unknowns
from dualderive.expr.ranges import interval
from dualderive.functions import function_of
from dualderive.functions.absolute import ABS
from dualderive.functions.power import SQUARE, ScalarPower
from dualderive.functions.quadratic import QUAD_FORM
from dualderive.immutable import immutable
from dualderive.model import Derivation
from dualderive.numeric.evaluate import Numbers, evaluate
from dualderive.numeric.firstorder.entries import Entries, entries_of
from dualderive.numeric.firstorder.matrices import scaled_rows
from dualderive.numeric.firstorder.terms import Ledger, Sum, Terms
from dualderive.numeric.firstorder.trees import Trees
from dualderive.numeric.instance import Instance
from dualderive.numeric.runtime.arrays import dense

_MOST_WORK = 2e9  # multiplications for a Hessian and its spectrum


@immutable
class Part:
    """The sum of some rows of terms."""

    terms: Terms
    count: int
    # For a quadratic, the most that it curves.
    smoothness: float | None = None
    # Whether no two rows hold the same entry of x.
    disjoint: bool = False
    # Whether it is counted in `Mean.growth`.
    grows: bool = False


def _extreme_eigenvalues(matrix: Numbers) -> tuple[float, float]:
    """Of a semidefinite matrix. The least is 0 if rounding could explain it."""
    spectrum = np.linalg.eigvalsh((matrix + matrix.T) / 2)
    return float(spectrum[0]) * (spectrum[0] > 1e-10 * spectrum[-1]), float(spectrum[-1])


class Mean:
    """The objective, minimised, over the free variables."""

    def __init__(self, derivation: Derivation, instance: Instance) -> None:
        self.trees = trees = Trees(derivation, instance)
        self.space, self._instance = trees.space, instance
        self.whole: list[Part] = []
        self.curvature = np.zeros(self.space.size)  # the regulariser curves at least this much in each entry
        self.growth = np.zeros(self.space.size)  # and is at least ‖growth · x‖ - allowance
        self.allowance = 0.0
        problem = derivation.reformulated
        calls, linear = occurrences(problem.sign * problem.objective, trees.facts)
        families = [family for own in calls for family in self._sums(own)]
        rest = []
        for product in linear.products():
            if (family := self._over_examples(product, families)) is not None:
                families.append(family)
            else:
                rest.append(product.close())
        if rest:
            self.whole.append(Part(trees.family(Family(Domain(), sum(rest[1:], rest[0]))), 1))
        by_count: dict[int, list[Terms]] = {}
        for family in families:
            by_count.setdefault(instance.count(family.domain), []).append(trees.family(family))
        # Terms that are equally many are drawn together.
        self.sampled = [Part(Sum(own) if own[1:] else own[0], count) for count, own in by_count.items() if count]
        self.convexity = max(float(self.curvature.min(initial=np.inf)), self._least_curvature(calls))
        self.has_sums = bool(families) or any(part.disjoint for part in self.whole)

    def _sums(self, own: Occurrence) -> Iterator[Family]:
        """Its terms, unless it belongs to the regulariser."""
        own = own.by_entries()
        inlined = self.trees.slacks.inlined(own.call.expr).atom
        call = inlined if isinstance(inlined, Call) else None
        entries = None if call is None else entries_of(Domain(), Occurrence(own.domain, call, own.weight), self.space)
        family = Family(own.domain, own.weight * own.call.expr)
        if entries is not None:
            assert call is not None
            smoothness = self._curving(Occurrence(own.domain, call, own.weight), entries)
            function = function_of(call)
            is_power = isinstance(function, ScalarPower) and function.even and function is not SQUARE
            if grows := (function is ABS or function.euclidean or is_power) and not entries.centres.any():
                self.growth[entries.columns] += entries.weights * np.abs(entries.scales)
                self.allowance += float(entries.weights.sum()) * is_power  # as |t|^p >= |t| - 1
            count = self._instance.count(own.domain)
            self.whole.append(Part(self.trees.family(family), count, smoothness, disjoint=True, grows=grows))
        elif own.domain.indices:
            yield family
        else:
            self.whole.append(Part(self.trees.family(family), self._instance.count(own.domain)))

    def _curving(self, own: Occurrence, entries: Entries) -> float | None:
        """Notes the least that a quadratic curves, and returns the most."""
        head, squares = own.call.head, 2 * entries.weights * entries.scales**2
        if head is SQUARE:
            self.curvature[entries.columns] += squares
            return float(squares.max(initial=0))
        if head is QUAD_FORM and not own.domain.indices:
            matrix = evaluate(Family(*own.call.arguments[1].open()), self._instance).reshape(len(squares), -1)
            least, most = _extreme_eigenvalues(matrix * np.outer(entries.scales, entries.scales) * 2 * entries.weights)
            self.curvature[entries.columns] += least
            return most
        return None

    def _least_curvature(self, calls: list[Occurrence]) -> float:
        """That of the regulariser and the squared losses together, if it is cheap to find."""
        size, hessian = self.space.size, None
        for own in calls:
            if own.call.head is not SQUARE or size**2 * (size + self._instance.count(own.domain)) > _MOST_WORK:
                continue
            body = self.trees.slacks.inlined(own.call.arguments[0].scalar)
            if is_affine(body) and set(unknowns(body)).issubset(self.space.variables):
                matrix = self.space.affine(Family(own.domain, body)).matrix
                weights = evaluate(Family(own.domain, 2 * own.weight), self._instance)
                hessian = dense(matrix.T @ scaled_rows(matrix, weights)) + (0 if hessian is None else hessian)
        return 0.0 if hessian is None or not size else _extreme_eigenvalues(hessian)[0]

    def _over_examples(self, product: Product, families: list[Family]) -> Family | None:
        """A linear term as a sum over examples: over the entries of a slack, or over as many as another sum has."""
        if any(symbol in self.trees.slacks.defined for atom in product.factors for symbol in atom.symbols):
            return Family(product.domain, product.body) if product.indices else None
        counts = {self._instance.count(family.domain) for family in families}
        for index in product.indices:
            own = tuple(guard for guard in product.guards if guard.free == {index})
            if interval(index, own) and self._instance.count(examples := Domain((index,), own)) in counts:
                others = tuple(other for other in product.indices if other != index)
                body: Expr = Domain(others, tuple(g for g in product.guards if g not in own)).sum(product.body)
                return Family(examples, body)
        return None

    @property
    def parts(self) -> list[Part]:
        return [*self.sampled, *self.whole]

    def ledger(self) -> Ledger:
        return Ledger(np.zeros((2, self.space.size)), np.zeros(self.trees.multipliers.size))

    def sweep(self, x: Numbers, ledger: Ledger | None = None) -> float:
        """The value at x. A ledger gets its gradient and its multipliers."""
        value = 0.0
        for part in self.parts:
            values, pull = part.terms.at(x)
            value += float(values.sum())
            if ledger is not None:
                pull(np.ones((2, part.count)), ledger)
        return value
