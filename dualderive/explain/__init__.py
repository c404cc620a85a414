"""The notes: what the engine did and found, as a lecturer would tell it. Each claim is made from the engine's data."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from dualderive import engine, lp
from dualderive.analysis.chains import unchained
from dualderive.engine.dualise import Dualisation, dualise
from dualderive.engine.optimality import Findings, findings
from dualderive.errors import Diagnostic
from dualderive.explain.conclusions import gap_steps, recovery_steps, sensitivity_steps
from dualderive.explain.conditions import dual_steps, kkt_steps, notation_steps
from dualderive.explain.derivation import derivation_steps
from dualderive.explain.duality import bound_steps, strong_duality_step
from dualderive.explain.obstacles import obstacle
from dualderive.model import Conjugation, Convention, Derivation, Detail, Problem, Step
from dualderive.model.recasting import Recasting

__all__ = ["conjugate", "derive", "kkt"]


def derive(problem: Problem, convention: Convention = "standard", new_variables: bool = True) -> Derivation:
    if written := lp.written_out(problem):
        from dualderive.explain import linear_programs
        from dualderive.lp.duality import Transposition

        return linear_programs.derivation(Transposition(written, convention))
    if new_variables and (record := _unchained(problem, convention, derive)):
        return record
    result = dualise(problem, convention=convention, new_variables=new_variables)
    if new_variables and (recasting := _recasting(result)):
        from dualderive.explain.recasting import with_recasting

        convex = derive(recasting.problem, convention)
        if result.dual is None or (convex.dual is not None and recasting.is_what_was_meant):
            return with_recasting(convex, recasting)
    found = findings(result)
    record = replace(engine.record(result, found), obstacle=obstacle(result))
    conclusions = (
        strong_duality_step(result, record.strong_duality),
        *bound_steps(result, record.strong_duality),
        *kkt_steps(result, record, found),
        *recovery_steps(result, record, found),
        *gap_steps(result, record, found),
        *_sensitivity(result, found),
    )
    return replace(record, steps=tuple(derivation_steps(result, record)), conclusions=conclusions)


def kkt(problem: Problem, convention: Convention = "standard", new_variables: bool = True) -> Derivation:
    """With no derivation, so the conditions are in the Lagrangian's own multipliers, and the dual comes after them."""
    if written := lp.written_out(problem):
        from dualderive.explain import linear_programs
        from dualderive.lp.duality import Transposition

        return linear_programs.kkt(Transposition(written, convention))
    if new_variables and (record := _unchained(problem, convention, kkt)):
        return record
    result = dualise(problem, convention=convention, new_variables=new_variables)
    found = findings(result, rescaled=False)
    if recasting := _recasting(result) if new_variables else None:
        from dualderive.explain.recasting import with_recasting, with_sufficiency

        if found.system is not None and found.system.unstated:
            return with_recasting(kkt(recasting.problem, convention), recasting)
    record = replace(engine.record(result, found), obstacle=obstacle(result))
    strong = strong_duality_step(result, record.strong_duality)
    conclusions = (
        *kkt_steps(result, record, found),
        strong if record.strong_duality and result.multipliers else replace(strong, detail=Detail.ASKED),
        *_sensitivity(result, found),
        *dual_steps(result, record, found),
        *recovery_steps(result, record, found),
        *gap_steps(result, record, found),
    )
    record = replace(record, steps=tuple(notation_steps(result, found)), conclusions=conclusions)
    return with_sufficiency(record, recasting) if recasting and found.system else record


def _sensitivity(run: Dualisation, found: Findings) -> Iterator[Step]:
    others = (*run.reformulation.definitions, *(run.dual.variables if run.dual else ()))
    return sensitivity_steps(run.primal, run.multipliers if run.convex else (), found.words.restated, others)


def _unchained(
    problem: Problem, convention: Convention, told: Callable[[Problem, Convention], Derivation]
) -> Derivation | None:
    if (recasting := unchained(problem)) is None or (record := told(recasting.problem, convention)).recasting:
        return None
    from dualderive.explain.recasting import with_recasting

    return with_recasting(record, recasting)


def _recasting(run: Dualisation, problem: Problem | None = None) -> Recasting | None:
    if not run.flaws:
        return None
    from dualderive.analysis.recasting import recast

    return recast(problem or run.primal)


def conjugate(problem: Problem, minimised: frozenset[str] = frozenset()) -> Conjugation:
    from dualderive.engine.conjugation import conjugated
    from dualderive.explain.conjugates import conjugation_steps

    record, result = conjugated(problem, minimised)
    if record.function is None and (recasting := _recasting(result, problem)) and recasting.only_respells:
        return conjugate(recasting.problem, minimised)
    abstract = Diagnostic("the conjugate of these abstract functions has no closed form", problem.span)
    why = (obstacle(result) or abstract) if record.function is None else None
    return replace(record, obstacle=why, steps=tuple(conjugation_steps(result, record)))
