"""The calculus: from a problem to its dual, and what holds at their optima. It gives records, and no sentences."""

from __future__ import annotations

from dualderive.engine.dualise import Dualisation, dualise
from dualderive.engine.optimality import Findings, findings
from dualderive.engine.optimality.finite import domain_of_g, g_as_written
from dualderive.engine.optimality.qualification import strong_duality
from dualderive.model import Derivation

__all__ = ["Dualisation", "dualise", "findings", "record"]


def record(run: Dualisation, found: Findings) -> Derivation:
    strong, finite = strong_duality(run), domain_of_g(run)
    return Derivation(
        primal=run.primal,
        convention=run.convention,
        convex=run.convex,
        reformulated=run.reformulation.problem,
        multipliers=run.multipliers,
        lagrangian=run.lagrangian,
        dual_function=run.dual_function,
        finite_where=finite,
        as_written_where=g_as_written(run, finite),
        dual=run.dual_problem,
        multiplier_values=run.multiplier_values,
        new_variables=found.words.new_variables,
        strong_duality=strong,
        optimality=found.record(run, strong),
        infima=tuple(outcome.record for outcome in run.inner.outcomes),
        rewrites=(*run.reformulation.rewrites, *(run.dual.history if run.dual else ())),
    )
