"""How far a point is from meeting a constraint or a declaration."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from dualderive.analysis import implicit_domains, normalise
from dualderive.errors import Unfinished
from dualderive.expr import ONE, ZERO, Constraint, Family, Symbol
from dualderive.model import Problem
from dualderive.numeric.evaluate import Numbers, Point, Values, evaluate
from dualderive.numeric.nesting import matrices

_BOUNDS = {"nonnegative": ">=", "positive": ">=", "nonpositive": "<=", "psd": ">>", "pd": ">>"}


def violation(constraint: Constraint, instance: Values, point: Point | None = None, slack: float = 0.0) -> Numbers:
    """At most 0 where the constraint holds: a number for each entry, or in the semidefinite order for each matrix."""
    if constraint.cone:
        raise Unfinished(f"{constraint.cone.name} is abstract, so membership of it cannot be tested", constraint.span)
    excess = evaluate(Family(constraint.domain, constraint.excess), instance, point, slack)
    if constraint.entrywise:
        return np.abs(excess) if constraint.relation == "==" else excess
    stacks = matrices(constraint.domain, excess, instance)
    return np.concatenate([np.zeros(0), *map(_largest_eigenvalues, stacks)])


def _largest_eigenvalues(stack: Numbers) -> Numbers:
    finite = np.asarray(np.isfinite(stack).all(axis=(1, 2)))
    safe = np.where(finite[:, None, None], stack, 0)
    return np.where(finite, np.linalg.eigvalsh((safe + safe.mT) / 2)[:, -1], np.inf)


def declared(symbol: Symbol, apart_from: Collection[str] = ()) -> tuple[Constraint, ...]:
    """The signs, bounds and semidefiniteness that a symbol's declaration states, closed."""
    relations = dict.fromkeys(r for name, r in _BOUNDS.items() if name in symbol.attributes and name not in apart_from)
    bounds = [(relation, ZERO) for relation in relations]
    bounds += [] if symbol.member_of is None else [(">=", ONE), ("<=", symbol.member_of)]
    return tuple(
        Constraint(symbol.domain.with_rank(2) if relation == ">>" else symbol.domain, symbol.entry, relation, bound)
        for relation, bound in bounds
    )


def domain_violation(symbol: Symbol, instance: Values, point: Point) -> float:
    """The most by which a variable's value breaks one of its attributes; 0 if it breaks none."""
    values = np.ravel(point[symbol])
    errors = [violation(constraint, instance, point) for constraint in declared(symbol)]
    errors += [np.abs(values - nearest_allowed(symbol, values))]
    if symbol.symmetric:
        errors += [np.abs(stack - stack.mT) for stack in matrices(symbol.domain, values, instance)]
    return max(float(np.max(own, initial=0)) for own in errors)


def nearest_allowed(symbol: Symbol, values: Numbers) -> Numbers:
    """Rounded, if the symbol takes whole values."""
    if "sign" in symbol.attributes:
        return np.where(values < 0, -1.0, 1.0)
    whole: Numbers = np.rint(values) + 0.0 if symbol.integral else values
    return np.clip(whole, 0, 1) if "binary" in symbol.attributes else whole


def implicit_constraints(problem: Problem) -> tuple[Constraint, ...]:
    """The closed domains of the problem's functions, those whose weight is 0 included."""
    normal = normalise(problem)
    return (*implicit_domains(normal), *normal.constraints[len(problem.constraints) :])
