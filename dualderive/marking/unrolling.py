"""Writes a problem in numbers out entry by entry, so that a vector can be compared with scalars."""

from __future__ import annotations

import itertools
import math
from dataclasses import replace

from dualderive.analysis.entries import numbered_ranges
from dualderive.expr import Domain, Expr, Symbol, compare, constant, total
from dualderive.expr.linear import inline, replace_symbols
from dualderive.functions import simplified
from dualderive.model import Problem
from dualderive.model.rewrite import Rewrite
from dualderive.prove import Facts
from dualderive.prove.constants import with_values

UNROLLING = "writing out"
_MOST_ENTRIES = 400


def unrolled(problem: Problem, facts: Facts) -> Rewrite | None:
    """None if there is nothing to write out, or too much, or a size is not a number."""
    places = {variable: _places(variable.domain) for variable in problem.variables}
    if any(own is None or variable.kind.symmetric for variable, own in places.items()):
        return None
    scalars: list[Symbol] = []
    old_in_new, new_in_old = dict[Symbol, Expr](), dict[Symbol, Expr]()
    for variable, own in places.items():
        if not variable.domain.indices:
            scalars.append(variable)
            continue
        parts = []
        for place in own or ():
            name = f"{variable.name}[{', '.join(str(entry.number) for entry in place)}]"
            scalars.append(scalar := Symbol(name, "variable", span=variable.span).with_kind(variable.kind))
            new_in_old[scalar] = variable.at(*place)
            here = [compare(at, "==", entry) for at, entry in zip(variable.domain.entries, place, strict=True)]
            parts.append(scalar.entry.guarded(here))
        old_in_new[variable] = total(parts)

    def written_out(expr: Expr) -> Expr:
        return simplified(with_values(_without_sums(replace_symbols(inline(expr), old_in_new))), facts)

    rows = []
    for constraint in problem.constraints:
        domain, own = constraint.domain, _places(constraint.domain) if constraint.entrywise else None
        for place in own or ():
            values = dict(zip(domain.indices, place, strict=True))
            rows.append(replace(constraint.map(lambda side, at=values: side.substitute(at)), domain=Domain()))  # type: ignore[misc]
        rows += [constraint] * (own is None)
    after = replace(problem, variables=tuple(scalars), constraints=tuple(rows)).map(written_out)
    same = not old_in_new and (after.objective, after.constraints) == (problem.objective, problem.constraints)
    return None if same else Rewrite(UNROLLING, None, problem, after, old_in_new, new_in_old)


def _places(domain: Domain) -> list[tuple[Expr, ...]] | None:
    ranges = numbered_ranges(domain) if domain.indices or not domain.guards else None
    if ranges is None or math.prod(map(len, ranges)) > _MOST_ENTRIES:
        return None
    return [tuple(map(constant, numbers)) for numbers in itertools.product(*ranges)]


def _without_sums(expr: Expr) -> Expr:
    parts = []
    for product in expr.products():
        places = _places(product.domain) if product.indices else None
        if places is None:
            parts.append(product.close())
        for place in places or ():
            values = dict(zip(product.indices, place, strict=True))
            parts.append(product.body.substitute(values).guarded(product.domain.guards_at(place)))
    return total(parts)
