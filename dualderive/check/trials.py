"""Tries a derived or a claimed dual on given or sampled instances."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from dualderive.check.claims import Baselines, check_claim
from dualderive.check.conclusion import Tally
from dualderive.check.curves import curve_of
from dualderive.check.programs import Data
from dualderive.check.relaxation import check_relaxation
from dualderive.check.report import Progress, Report
from dualderive.check.runs import Run
from dualderive.check.sampling import Sampler
from dualderive.check.witnesses import witness
from dualderive.marking import Claim, Mark
from dualderive.model import Derivation, Problem
from dualderive.model.decomposition import Relaxation

SAMPLES = 5
_SAMPLES_OF_A_PROVED_CLAIM = 3
_LEAST_EDGES = 12


class Trials:
    def __init__(
        self, derivation: Derivation, samples: int | None, seed: int, data: Data | None, progress: Progress | None
    ) -> None:
        self._run, self._samples = Run(derivation, seed, data, progress), samples
        self._baselines, self.fixed = Baselines(self._run), self._run.fixed

    @np.errstate(all="ignore")  # infinite and undefined values are results like any other
    def of_derived(self, curve: bool) -> Report:
        report = _check_derived(self._run, self._samples or SAMPLES)
        return self._with_curve(report, None) if curve else report

    @np.errstate(all="ignore")
    def of_relaxation(self, found: Relaxation) -> Report:
        return check_relaxation(self._run, found, self._samples or SAMPLES)

    @np.errstate(all="ignore")
    def of_claim(self, claim: Claim, mark: Mark, curve: bool) -> Report:
        problem = claim.problem
        if mark.negated:
            problem = replace(problem, sense=problem.dual_sense, objective=-problem.objective, written=None)
        samples = self._samples or (_SAMPLES_OF_A_PROVED_CLAIM if mark.proved else None)
        report = check_claim(self._baselines, claim, problem, samples, mark.proved)
        if mark.refuted and report.verdict != "wrong":
            report = _refuted(report, mark)
        return self._with_curve(report, problem) if curve else report

    def sampler(self) -> Sampler:
        """For instances other than these."""
        return self._run.examiner(0).sampler.afresh()

    def _with_curve(self, report: Report, claimed: Problem | None) -> Report:
        return replace(report, curve=curve_of(self._run, report.typical, claimed)) if report.typical else report


def _refuted(report: Report, mark: Mark) -> Report:
    """By its structure, where the values do not."""
    reason = f"{mark.reason}." + " With these numbers the optimal value does not show it." * (report.exit_status == 0)
    point, amiss = (mark.readings and witness(*mark.readings)) or ({}, "")
    if point:
        reason += f" At {', '.join(f'{name} = {value}' for name, value in point.items())}, {amiss}."
    return replace(report, verdict="wrong", basis="structure", reason=reason, point=point)


def _check_derived(run: Run, samples: int) -> Report:
    tally, wanted, starts = Tally(run), run.count(samples), []
    for number in range(wanted if run.fixed else 2 * wanted):
        run.progress("instances", len(tally.counted), wanted)
        data, optimum = run.instance(number)
        starts.append(number)
        tally.add(*run.examiner(number).examined(data, run.rng(number, "checks"), optimum))
        if len(tally.counted) == wanted or tally.refuted:
            break
    run.progress("instances", wanted, wanted)
    edges = () if tally.refuted or not run.printed else run.edges(run.derivation.dual, _LEAST_EDGES, starts)
    for number, data, description in edges:
        examiner = run.examiner(number)
        assert examiner.derived is not None
        baseline, dual, judgement = examiner.at_edge(
            data, run.rng(number, "checks"), examiner.derived, examiner.lagrangian.formula
        )
        tally.add_edge(examiner.trial(baseline, dual, judgement, {}), judgement.suspect, description)
        if tally.refuted:
            break
    return tally.report()
