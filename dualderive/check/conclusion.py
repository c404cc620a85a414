"""The verdict over all the trials of a run."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace

from dualderive.check.judging import BOTH_INFEASIBLE, RIGHT_VALUE
from dualderive.check.report import Finding, Report, Trial
from dualderive.check.runs import Run


class Tally:
    """Sampled instances that settle nothing are set aside, unless they are the greater part."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.counted: list[Trial] = []
        self.edges: list[Trial] = []
        self._all: list[Trial] = []

    @property
    def refuted(self) -> bool:
        return any(trial.verdict == "wrong" for trial in (*self.counted, *self.edges))

    def add_edge(self, trial: Trial, suspect: bool, description: str) -> None:
        """An edge can refute a dual. A gap there, or a solver's failure, says nothing against it."""
        settled = trial.verdict != "inconclusive" or suspect
        finding = trial.checks["optimal_values"] if settled else Finding("skipped", trial.note)
        self.edges.append(replace(trial, edge=description, checks={"edge": finding}))

    def add(self, trial: Trial, suspect: bool) -> None:
        """A `suspect` trial counts even if it is inconclusive."""
        if not self.run.fixed and trial.verdict == "weak" and trial.primal_status == "infeasible":
            trial = replace(trial, verdict="inconclusive", note="no feasible instance was found; give one with --data")
        self._all.append(trial)
        if trial.verdict != "inconclusive" or suspect or self.run.fixed:
            self.counted.append(trial)

    def report(self) -> Report:
        trials = self.counted if 2 * len(self.counted) >= len(self._all) else self._all
        report = Report("strong", "", tuple(trials), set_aside=len(self._all) - len(trials), edges=tuple(self.edges))
        doubts = [(f"where {t.edge}, ", t) for t in self.edges if t.checks["edge"].outcome in ("failed", "unclear")]
        numbered = [(f"on instance {number}, " * (len(trials) > 1), trial) for number, trial in enumerate(trials, 1)]
        for verdict in ("wrong", "inconclusive", "weak"):
            for where, trial in (*numbered, *doubts):
                if trial.verdict == verdict:
                    example = trial if verdict == "wrong" else None
                    return replace(report, verdict=verdict, reason=f"{where}{trial.note}.", counterexample=example)
        notes = {trial.note for trial in trials}
        where = "on this instance" if len(trials) == 1 else f"on all {len(trials)} instances"
        reason = f"{where}, {notes.pop() if len(notes) == 1 else 'p* = d*'}."
        return replace(report, reason=" ".join([reason, *self._caveats(trials)]))

    def _caveats(self, trials: list[Trial]) -> Iterator[str]:
        examiner = self.run.examiner(0)
        if general := [symbol.name for symbol in examiner.stand_ins.abstract if symbol.kind.mapping == "function"]:
            yield f"The stand-ins for {', '.join(general)} keep it convex; others may leave a gap."
        if self.run.fixed:
            return
        if not examiner.primal.convex:
            yield "The problem is not convex, so other instances may have a gap."
        else:
            gaps = (t for t in self.edges if t.verdict == "weak" and t.note not in (BOTH_INFEASIBLE, RIGHT_VALUE))
            yield from (f"Where {gap.edge}, {gap.note}." for gap in itertools.islice(gaps, 1))
        if all(trial.primal_status in ("infeasible", "unbounded") for trial in trials):
            yield "No instance with an optimum was found: if there is one, give it with --data."
