"""Problems made from a problem in normal form: with variables fixed or boxed, or with a margin."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from dualderive.analysis.normalise import normal_form
from dualderive.analysis.occurrences import occurrences
from dualderive.analysis.proper_domains import sides
from dualderive.expr import ONE, Call, Constraint, Domain, Entry, Expr, Family, Group, Product, Symbol, total
from dualderive.expr.arrays import delta
from dualderive.expr.complex import imaginary_part, real_part
from dualderive.expr.kinds import REAL, Kind
from dualderive.expr.linear import all_arguments, inline_grouped, replace_symbols
from dualderive.expr.nodes import Role
from dualderive.functions.power import SQUARE
from dualderive.model import Problem
from dualderive.numeric.closure import closed_at_zero, constants_closed
from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.instance import Instance

_numbers = itertools.count()


def invented(role: Role, domain: Domain = Domain(), kind: Kind = REAL) -> Symbol:  # noqa: B008
    return Symbol(f"check__{next(_numbers)}", role, domain, kind)


def relaxed(symbol: Symbol) -> Symbol:
    """A variable like it that need not be whole."""
    return invented(
        "variable", symbol.domain, replace(symbol.kind, values="real") if symbol.kind.discrete else symbol.kind
    )


def real_rows(constraint: Constraint) -> list[Constraint]:
    """An entrywise constraint on complex numbers, as one on their real parts and one on their imaginary parts."""
    return [constraint] if constraint.excess.real else [constraint.map(part) for part in (real_part, imaginary_part)]


def written_parts(problem: Problem) -> Iterator[Family]:
    return (Family(domain, side) for side, domain in sides(problem))


def coefficients(problem: Problem) -> Iterator[Family]:
    """What the problem computes from its data alone, other than by adding and multiplying."""
    facts = problem.facts()

    def inside(expr: Expr, domain: Domain) -> Iterator[Family]:
        # The 1/w in a perspective w·f(u/w) is defined at w = 0.
        given = facts.given(domain.guards)
        found, rest = occurrences(constants_closed(normal_form(expr, given), given), given)
        for product in total((rest, *(closed_at_zero(own, given).expr for own in found))).products():
            around = domain * product.domain
            known = {atom: exponent for atom, exponent in product.factors.items() if not atom.unknown}
            if not all(isinstance(atom, Entry) and exponent > 0 for atom, exponent in known.items()):
                yield Family(around, Product(1, (), (), known).close())
            for atom in filter(lambda atom: atom.unknown, product.factors):
                if isinstance(atom, Group):
                    yield from inside(atom.inner, around)
                elif isinstance(atom, Call):
                    for axes, body in (argument.open() for argument in all_arguments(atom)):
                        yield from inside(body, around * axes)

    for family in written_parts(replace(problem, abbreviations=())):
        yield from inside(inline_grouped(family.body), family.domain.with_rank(0))


def with_data(problem: Problem, data: Mapping[str, Any], more: Mapping[Symbol, Numbers]) -> Instance:
    """An instance of a variant: the data, and flat values for the parameters that were invented for it."""
    instance = Instance(problem, data, check=False)
    instance.data.update({s.name: np.reshape(flat, instance.shape(s.domain)) for s, flat in more.items()})
    return instance


def renamed(problem: Problem, copies: Mapping[Symbol, Symbol]) -> Problem:
    """With symbols replaced by copies over the same domains, which may have another role."""
    values = {symbol: copy.entry for symbol, copy in copies.items()}
    symbols = [copies.get(symbol, symbol) for symbol in (*problem.given, *problem.variables)]
    return replace(
        problem.map(lambda expr: replace_symbols(expr, values)),
        variables=tuple(symbol for symbol in symbols if symbol.role == "variable"),
        given=tuple(symbol for symbol in symbols if symbol.role != "variable"),
        abbreviations=problem.data_abbreviations,
    )


def squared_distance(symbol: Symbol, centre: Symbol) -> Expr:
    return symbol.domain.sum(SQUARE(symbol.entry - centre.entry))


def tightened(constraint: Constraint, margin: Expr) -> Constraint:
    """An inequality that must hold with a margin: in each entry, or in each eigenvalue."""
    unit = ONE if constraint.entrywise else delta(*constraint.domain.entries[-2:])
    relation = "<=" if constraint.entrywise else "<<"
    return Constraint(constraint.domain, constraint.excess + margin * unit, relation, 0 * unit)


def widest_margin(problem: Problem, plain: Iterable[Constraint], strict: Iterable[Constraint]) -> Problem:
    """In the problem's variables: the most, up to 1, by which the strict constraints can hold beside the plain ones."""
    margin = invented("variable")
    tight = (tightened(constraint, margin.entry) for constraint in dict.fromkeys(strict))
    constraints = (*plain, *tight, Constraint(Domain(), margin.entry, "<=", ONE))
    variables = (*problem.variables, margin)
    return Problem("maximize", margin.entry, variables, constraints, problem.given, assumptions=problem.assumptions)


def boxed(problem: Problem, middles: Mapping[Symbol, Symbol], rooms: Mapping[Symbol, Symbol]) -> Problem:
    """With each variable within its room of its middle. A complex entry has that room in each of its two parts."""
    box = (
        Constraint(variable.domain, side * row.excess, "<=", rooms[variable].entry)
        for variable, middle in middles.items()
        for row in real_rows(Constraint(variable.domain, variable.entry, "==", middle.entry))
        for side in (1, -1)
    )
    given = (*problem.given, *middles.values(), *rooms.values())
    return replace(problem, constraints=(*problem.constraints, *box), given=given)
