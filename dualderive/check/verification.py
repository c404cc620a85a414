"""Checks a derived or a claimed dual on given or sampled instances."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from dualderive.check.claims import check_claim
from dualderive.check.conclusion import Tally
from dualderive.check.edits import Claim
from dualderive.check.optima import best
from dualderive.check.programs import Data, between, distance
from dualderive.check.report import Report, Trial
from dualderive.check.runs import Progress, Run
from dualderive.model import Derivation

SAMPLES = 5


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
            report = replace(report, curve=_curve(run, report.typical, claim))
    return replace(report, seed=seed, sense=derivation.primal.sense)


def _check_derived(run: Run, samples: int) -> Report:
    tally, wanted = Tally(run), run.count(samples)
    for number in range(wanted if run.fixed else 2 * wanted):
        run.progress("instances", len(tally.counted), wanted)
        data, optimum = run.instance(number, edges=number % 3 == 2)
        tally.add(*run.examiner(number).examined(data, run.rng(number, "checks"), optimum))
        if len(tally.counted) == wanted or (tally.counted and tally.counted[-1].verdict == "wrong"):
            break
    run.progress("instances", wanted, wanted)
    return tally.report()


def _curve(run: Run, trial: Trial, claim: Claim | None) -> tuple[tuple[float, float], ...]:
    """The dual objective from one feasible point (step -1) to the optimum (0) and on to another (1)."""
    examiner = next(own for own in map(run.examiner, range(run.rounds)) if own.stand_ins.described == trial.stand_ins)
    dual, rng = examiner.program(claim.problem) if claim else examiner.derived, run.rng(0, "curve")
    if dual is None or not dual.convex or not (optimum := best(dual, trial.data, rng)).finite:
        return ()
    ends = filter(None, (dual.random_point(trial.data, rng, optimum) for _ in range(8)))
    # Some end at the optimum itself, and some where the objective is as good as infinite.
    drops = [(distance(dual.value_at(trial.data, end), optimum.value or 0), end) for end in ends]
    chosen = sorted(drops, key=lambda pair: abs(math.log(pair[0] + 1e-9)))[:2]
    curve = {
        side * share: dual.value_at(trial.data, between(optimum.point, end, share))
        for side, (_, end) in zip((1, -1), chosen, strict=False)
        for share in np.linspace(0, 1, 41).tolist()
    }
    return tuple(sorted(pair for pair in curve.items() if math.isfinite(pair[1])))
