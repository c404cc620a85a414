"""Finds the numbers of a model that are mere rounding error, such as sum(p) - 1 for probabilities p.

A small number that was given is as good as any other. One that is left when larger terms cancel must not be, or it
would turn a constraint that always holds into one that never does.

The opposite happens in p + M(1 - y), where adding a big M rounds p away, although y = 1 takes M off again.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from dualderive.analysis.occurrences import has_call
from dualderive.expr import Call, Expr, Family, Term, total
from dualderive.functions import function_of
from dualderive.functions.absolute import ABS
from dualderive.model import Problem
from dualderive.numeric.evaluate import Numbers, evaluate
from dualderive.numeric.instance import Instance

_OF_A_SUM = 1e-14
_OF_AN_INVERSE = 1e-12


def term_sizes(expr: Expr) -> Expr:
    """The sum of the magnitudes of all that an expression adds up."""
    return total(own.domain.sum(ABS(own.body)) for own in expr.products())


class Cancellation:
    def __init__(self, problem: Problem) -> None:
        self._variables = problem.variables
        self._constants: dict[int, tuple[Family, Family]] = {}
        self._coefficients: dict[int, Family] = {}
        self._beside_whole: dict[int, Family] = {}
        for position, own in enumerate(problem.constraints):
            if not own.entrywise:
                continue
            constant = own.excess.where(lambda term: not term.unknown)
            if len(constant.terms) > 1 or any(term.bound for term in constant.terms):
                self._constants[position] = Family(own.domain, constant), Family(own.domain, term_sizes(constant))
            if constant and any(symbol.role == "variable" and symbol.integral for symbol in own.excess.symbols):
                self._beside_whole[position] = Family(own.domain, constant)
            linear = own.excess.where(lambda term: term.unknown and not has_call(term))
            if any(map(_has_inverse, linear.terms)):
                self._coefficients[position] = Family(own.domain, term_sizes(linear))

    def noise(self, instance: Instance) -> Iterator[tuple[int, Numbers, Numbers]]:
        """By constraint, for each of its rows: the largest constant, and the largest coefficient, that count as 0."""
        for position, families in self._constants.items():
            values, sizes = (evaluate(own, instance) for own in families)
            inverted = any(map(_has_inverse, families[0].body.terms))
            levels = (_OF_AN_INVERSE if inverted else _OF_A_SUM) * sizes
            exact = (values != 0) & (values == np.rint(values))  # as in (1e15 + 1) - 1e15
            if (close := (np.abs(values) < levels) & ~exact & np.isfinite(sizes)).any():
                yield position, np.where(close, levels, 0), np.zeros(len(sizes))
        for position, family in self._coefficients.items():
            ones = {symbol: np.ones(instance.count(symbol.domain)) for symbol in self._variables}
            sizes = evaluate(family, instance, ones)
            yield position, np.zeros(len(sizes)), _OF_AN_INVERSE * sizes

    def summands(self, instance: Instance) -> Iterator[tuple[int, Numbers]]:
        """By constraint on whole variables: floats whose exact sum is its constant, with a column for each row."""
        for position, family in self._beside_whole.items():
            parts = []
            for product in family.body.products():
                parts.append(evaluate(Family(family.domain, term := product.close()), instance))
                if (number := term.number) is not None:
                    parts.append(np.full(len(parts[-1]), float(number - Fraction(float(number)))))
            yield position, np.array(parts)


def _has_inverse(term: Term) -> bool:
    return any(isinstance(atom, Call) and not atom.symbol and function_of(atom).matrix_valued for atom in term.factors)
