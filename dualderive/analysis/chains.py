"""Abbreviations that build on each other so deeply that, written out, they would be far longer than the problem."""

from __future__ import annotations

from dataclasses import replace

from dualderive.analysis.occurrences import is_affine
from dualderive.expr import Expr, Symbol
from dualderive.expr.kinds import REAL
from dualderive.model import Problem
from dualderive.model.names import Namer
from dualderive.model.recasting import Recasting
from dualderive.model.rewrite import Rewrite

DEEPEST_SUMS = 8  # one inside the other, as in A·A·A·x


def unchained(problem: Problem) -> Recasting | None:
    """With a variable and an equation for each link of such a chain, as a system's states have."""
    depths: dict[Symbol, int] = {}
    for symbol in sorted(problem.abbreviations, key=lambda symbol: symbol.serial):
        if (body := symbol.definition) and symbol.unknown and symbol.kind == REAL and is_affine(body):
            inner = [own for own in body.symbols if own.unknown and own.definition is not None]
            if all(own in depths for own in inner):
                depths[symbol] = body.depth + max((depths[own] for own in inner), default=0)
    links = {own for own, depth in depths.items() if depth > DEEPEST_SUMS and depth > _body(own).depth}
    if not links:
        return None
    from dualderive.kernel.lemmas import naming

    for symbol in reversed(depths):
        links.update(_body(symbol).symbols & depths.keys() if symbol in links else ())
    copies = {own: Symbol(own.name, "variable", own.domain) for own in depths if own in links}
    names = Namer(problem).numbered("equality", len(copies))
    after = replace(naming(problem, None, copies, names), origin=problem)
    stated = after.constraints[len(problem.constraints) :]
    meanings = {copy: own.entry for own, copy in copies.items()}
    return Recasting(
        problem, (Rewrite("naming abbreviations", (copies, names), problem, after, {}, meanings, (), stated),)
    )


def _body(abbreviation: Symbol) -> Expr:
    assert abbreviation.definition is not None
    return abbreviation.definition
