"""A declaration's attributes as constraints."""

from __future__ import annotations

from collections.abc import Collection

from dualderive.expr import ONE, ZERO, Constraint, Symbol

_BOUNDS = {"nonnegative": ">=", "positive": ">=", "nonpositive": "<=", "psd": ">>", "pd": ">>"}


def declared(symbol: Symbol, apart_from: Collection[str] = ()) -> tuple[Constraint, ...]:
    """The signs, bounds and semidefiniteness that a symbol's declaration states, closed."""
    relations = dict.fromkeys(r for name, r in _BOUNDS.items() if name in symbol.attributes and name not in apart_from)
    bounds = [(relation, ZERO) for relation in relations]
    bounds += [] if symbol.member_of is None else [(">=", ONE), ("<=", symbol.member_of)]
    return tuple(
        Constraint(symbol.domain.with_rank(2) if relation == ">>" else symbol.domain, symbol.entry, relation, bound)
        for relation, bound in bounds
    )
