"""The parts of a problem that its data is checked against."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterator

from dualderive.errors import Span
from dualderive.expr import (
    IMAGINARY,
    ONE,
    Atom,
    Call,
    Domain,
    Entry,
    Expr,
    Group,
    Product,
    Rational,
    Symbol,
    constant,
    grouped,
    total,
)
from dualderive.expr.complex import imaginary_part, real_part, unbarred
from dualderive.expr.linear import atoms
from dualderive.functions.absolute import ABS
from dualderive.model import Problem


def parts_of(problem: Problem) -> Iterator[tuple[Expr, Domain, Span | None]]:
    yield problem.objective, Domain(), problem.span
    yield from ((side, own.domain, own.span) for own in problem.constraints for side in (own.left, own.right))
    yield from ((own.definition, own.domain, own.span) for own in problem.abbreviations if own.definition)


def calls_in(problem: Problem) -> Iterator[tuple[Call, Domain, Span | None]]:
    for expr, domain, span in parts_of(problem):
        nested = expr.where(lambda term: not all(isinstance(atom, Entry) for atom in term.factors))
        yield from ((own, place, span) for own, place in atoms(nested, domain.with_rank(0)) if isinstance(own, Call))


def term_sizes(expr: Expr, imaginary: int = 0) -> Expr:
    """The sum of the magnitudes of all that it adds up, which is what its rounding error is proportional to.

    With `imaginary` ±1, a factor u counts as |Re u| ± |Im u|. Half the sum of the two results is then the size of the
    real part, and half their difference that of the imaginary part.
    """

    def size(atom: Atom, power: Rational) -> Expr:
        sign = imaginary * atom.complex
        plain = unbarred(atom)
        if power > 0 and (not sign or power == int(power)):
            if isinstance(plain, Group):
                return term_sizes(plain.inner, sign) ** power
            if isinstance(plain, Entry) and plain.symbol.definition is not None and not plain.unknown:
                return _sizes_of(plain.symbol, sign).at(*plain.place) ** power
            if sign and plain is IMAGINARY:
                return constant(sign) ** power
            if sign and isinstance(plain, Entry):
                return grouped(ABS(real_part(plain.expr)) + sign * ABS(imaginary_part(plain.expr))) ** power
        return (1 + sign) * ABS(atom.expr) ** power  # either part may be as wrong as the whole

    def of_term(term: Product) -> Expr:
        sizes = itertools.starmap(size, term.factors.items())
        return term.domain.sum(math.prod(sizes, start=ONE) * max(term.coefficient, -term.coefficient))

    return total(map(of_term, expr.products()))


@functools.lru_cache(maxsize=256)
def _sizes_of(abbreviation: Symbol, imaginary: int) -> Symbol:
    assert abbreviation.definition is not None
    sizes = term_sizes(abbreviation.definition, imaginary)
    return Symbol(f"{abbreviation.name}_size", "abbreviation", abbreviation.domain, definition=sizes)
