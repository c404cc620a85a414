"""Finds one change to a wrong claim that makes its optimum the true one on every instance tried."""

from __future__ import annotations

import contextlib
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from dualderive.check.edit_candidates import Edit, Editor, Evidence, conditions
from dualderive.check.edits import Claim
from dualderive.check.programs import Program
from dualderive.check.report import Repair
from dualderive.check.runs import Run
from dualderive.errors import DualderiveError
from dualderive.model import Problem

_MOST_TRIED = 500


def repairs(claim: Claim, evidence: Sequence[Evidence], run: Run) -> tuple[Repair, ...]:
    """The first that works, of the likeliest slips. The evidence starts with instances on which the claim is wrong."""
    if not evidence:
        return ()
    edits = list(itertools.islice(Editor(claim, evidence, run.printed).edits(), _MOST_TRIED))
    candidates: Iterable[tuple[Edit, Problem]] = _applied(claim, edits, run)
    if len(evidence) == 1 and run.printed:
        # Many changes give one instance the right optimum by chance. A true repair has the derived dual's numbers.
        unlikeness = _unlikeness_to(run.printed)
        most = unlikeness(claim.problem)
        nearer = (pair for pair in candidates if unlikeness(pair[1]) <= most)
        candidates = sorted(nearer, key=lambda pair: unlikeness(pair[1]))
    found = next((edit for edit, problem in candidates if _fits(problem, evidence)), None)
    run.progress("repairs", len(edits), len(edits))
    return (Repair(found.change, claim.file, *found.place, found.shown),) if found else ()


def _applied(claim: Claim, edits: Sequence[Edit], run: Run) -> Iterator[tuple[Edit, Problem]]:
    """Each edit that leaves a valid file, and no two with one result."""
    tried: set[object] = set()
    for done, edit in enumerate(edits):
        run.progress("repairs", done, len(edits))
        if (key := (*edit.texts.items(), edit.constraint)) not in tried:
            tried.add(key)
            with contextlib.suppress(DualderiveError):
                yield edit, claim.edited(edit.texts, edit.constraint)


def _fits(problem: Problem, evidence: Sequence[Evidence]) -> bool:
    if problem.variables and problem.sign == evidence[0].examiner.primal.problem.sign:
        return False
    programs: dict[object, Program] = {}
    unknown = 0
    with contextlib.suppress(DualderiveError):
        for own in evidence:
            if own.examiner not in programs:
                programs[own.examiner] = own.examiner.program(problem)
            if not programs[own.examiner].convex or programs[own.examiner].undefined(own.data):
                return False
            optimum = programs[own.examiner].solved(own.data)
            unknown += optimum.value is None
            if (unknown > 1 or own is evidence[0]) if optimum.value is None else not own.accepts(optimum):
                return False
        return True
    return False


def _unlikeness_to(model: Problem) -> Callable[[Problem], int]:
    """How many coefficients and rows of coefficients two problems do not share, whatever their names."""

    def parts(problem: Problem) -> Counter[object]:
        constraints = conditions(problem)
        rows = [sorted(expr.terms.values()) for expr in (problem.objective, *(own.excess for own in constraints))]
        found = Counter[object](abs(number) for row in rows for number in row)
        found.update(("sizes", *sorted(max(number, -number) for number in row)) for row in rows)
        found.update(("row", own.relation == "==", *row) for own, row in zip(constraints, rows[1:], strict=True))
        return found

    theirs = parts(model)
    return lambda problem: ((ours := parts(problem)) - theirs).total() + (theirs - ours).total()
