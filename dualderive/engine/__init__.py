"""The calculus: from a problem to its dual, and what holds at their optima."""

from __future__ import annotations

from dualderive.engine.conjugation import conjugated
from dualderive.engine.names import multiplier_names
from dualderive.engine.obstacle import obstacle
from dualderive.engine.optimality import Findings, findings
from dualderive.engine.optimality.finite import domain_of_g, g_as_written
from dualderive.engine.optimality.qualification import strong_duality
from dualderive.engine.pipeline import Run, run
from dualderive.model import Conjugation, Convention, Derivation, Problem

__all__ = ["conjugate", "derive", "multiplier_names", "record"]


def derive(problem: Problem, convention: Convention = "standard", new_variables: bool = True) -> Derivation:
    result = run(problem, convention, new_variables)
    return record(result, findings(result))


def conjugate(problem: Problem) -> Conjugation:
    return conjugated(problem)[0]


def record(result: Run, found: Findings) -> Derivation:
    strong, finite = strong_duality(result), domain_of_g(result)
    return Derivation(
        primal=result.primal,
        convention=result.convention,
        convex=result.convex,
        reformulated=result.work.problem,
        multipliers=tuple(own.multiplier for own in result.multipliers),
        lagrangian=result.lagrangian,
        dual_function=result.dual_function,
        finite_where=finite,
        as_written_where=g_as_written(result, finite),
        dual=result.dual_problem(),
        multiplier_values=result.dual.values if result.dual else {},
        new_variables=found.words.new_variables,
        strong_duality=strong,
        optimality=found.record(result, strong),
        obstacle=obstacle(result),
    )
