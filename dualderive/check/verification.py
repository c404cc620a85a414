"""Checks a derived or a claimed dual on given or sampled instances."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from dualderive.check.claims import check_claim
from dualderive.check.conclusion import Tally
from dualderive.check.curves import curve_of
from dualderive.check.edits import Claim
from dualderive.check.programs import Data
from dualderive.check.report import Report
from dualderive.check.runs import Progress, Run
from dualderive.model import Derivation

SAMPLES = 5
_LEAST_EDGES = 12


def verify(
    derivation: Derivation,
    *,
    samples: int | None = None,
    seed: int = 0,
    data: Data | None = None,
    claimed: str | None = None,
    claimed_file: str = "<claimed>",
    progress: Progress | None = None,
    curve: bool = False,
) -> Report:
    """Checks the derived dual as it is printed, or the problem file whose text is `claimed`.

    With `data` there is that one instance, and otherwise `samples` random ones, which `seed` decides. `progress` is
    called with a stage's name, the steps done and their total. `curve` asks for what `plot` draws of the dual function.
    """
    run = Run(derivation, seed, data, progress)
    claim = None if claimed is None else Claim(claimed, claimed_file, derivation.primal)
    with np.errstate(all="ignore"):  # infinite and undefined values are results like any other
        if claim:
            report = check_claim(run, claim, samples)
        elif derivation.obstacle:
            report = Report("inconclusive", f"there is no dual to check: {derivation.obstacle.message}")
        else:
            report = _check_derived(run, samples or SAMPLES)
        if curve and report.typical:
            report = replace(report, curve=curve_of(run, report.typical, claim))
    return replace(report, seed=seed, sense=derivation.primal.sense)


def _check_derived(run: Run, samples: int) -> Report:
    tally, wanted = Tally(run), run.count(samples)
    for number in range(wanted if run.fixed else 2 * wanted):
        run.progress("instances", len(tally.counted), wanted)
        data, optimum = run.instance(number)
        tally.add(*run.examiner(number).examined(data, run.rng(number, "checks"), optimum))
        if len(tally.counted) == wanted or tally.refuted:
            break
    run.progress("instances", wanted, wanted)
    for number, data, description in (
        () if tally.refuted or not run.printed else run.edges(run.derivation.dual, _LEAST_EDGES)
    ):
        examiner = run.examiner(number)
        assert examiner.derived is not None
        baseline, dual, judgement = examiner.at_edge(
            data, run.rng(number, "checks"), examiner.derived, examiner.lagrangian.formula
        )
        tally.add_edge(examiner.trial(baseline, dual, judgement, {}), judgement.suspect, description)
        if tally.refuted:
            break
    return tally.report()
