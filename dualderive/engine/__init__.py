"""The calculus: from a problem to its dual, step by step."""

from __future__ import annotations

from dualderive.engine.conjugation import conjugate
from dualderive.engine.names import multiplier_names
from dualderive.engine.narrate import narrate
from dualderive.engine.obstacle import obstacle
from dualderive.engine.optimality import optimality
from dualderive.engine.optimality.terms import resolved
from dualderive.engine.pipeline import run
from dualderive.model import Convention, Derivation, Problem

__all__ = ["conjugate", "derive", "multiplier_names"]


def derive(problem: Problem, convention: Convention = "standard", new_variables: bool = True) -> Derivation:
    result = run(problem, convention, new_variables)
    dual = result.dual_problem()
    return Derivation(
        primal=problem,
        convention=convention,
        steps=narrate(result, dual),
        convex=result.convex,
        reformulated=result.work.problem,
        multipliers=tuple(own.multiplier for own in result.multipliers),
        lagrangian=result.lagrangian,
        dual_function=result.dual_function,
        dual=dual,
        multiplier_values=result.dual.values if result.dual else {},
        new_variables={v: resolved(value, result.work.definitions) for v, value in result.work.definitions.items()},
        optimality=optimality(result),
        obstacle=obstacle(result),
    )
