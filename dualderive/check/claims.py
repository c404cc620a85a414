"""Checks a user's own dual by its optimal value alone, so that no choice of names, scales or signs matters."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from dualderive.check.conclusion import Tally
from dualderive.check.edit_candidates import Evidence
from dualderive.check.edits import Claim
from dualderive.check.instance_checks import Examiner, weak_duality
from dualderive.check.judging import INVALID, Baseline, Judgement
from dualderive.check.narrowing import narrowings
from dualderive.check.programs import Data, Optimum, Program
from dualderive.check.random_data import Style
from dualderive.check.repairs import repairs
from dualderive.check.report import Finding, Report, Trial
from dualderive.check.runs import Run
from dualderive.errors import InputError, Unfinished
from dualderive.numeric.admission import needed_symbols

SAMPLES = 20
_LEAST_EDGES = 24
_LEAST_EVIDENCE = 8  # instances that a repair must fit
_WITH_PAIRS = 3  # instances on which feasible pairs are tried too
_ROUND_STYLES = [Style(1, 3, spread=1)] * 4 + [Style(1, 4)] * 4 + [Style(1 / 2, 4, spread=4)] * 4


@dataclass(frozen=True)
class _Result:
    trial: Trial
    judgement: Judgement
    evidence: Evidence


class _Checker:
    def __init__(self, run: Run, claim: Claim) -> None:
        self.run, self.claim = run, claim
        self._programs: dict[Examiner, Program] = {}

    def program(self, examiner: Examiner) -> Program:
        if examiner not in self._programs:
            self._programs[examiner] = examiner.program(self.claim.problem)
        return self._programs[examiner]

    def result(self, number: int, data: Data, optimum: Optimum | None, pairs: bool = False) -> _Result:
        examiner, rng = self.run.examiner(number), self.run.rng(number, "checks")
        baseline = examiner.baseline(data, rng, optimum, examiner.derived)
        side, judgement = examiner.compared(baseline, self.program(examiner), rng)
        checks = {"weak_duality": weak_duality(baseline, side, rng)[0]} if pairs and not judgement.undefined else {}
        return _result(examiner, baseline, side.optimum, judgement, checks)

    def at_edge(self, number: int, data: Data) -> _Result:
        examiner = self.run.examiner(number)
        found = examiner.at_edge(data, self.run.rng(number, "checks"), self.program(examiner), examiner.derived)
        return _result(examiner, *found, {})

    def sampled(self, number: int) -> _Result:
        """Scales are spread widely, so that each bound is active somewhere, and some instances have no optimum."""
        style, late = Style(spread=(2, 4, 8)[number // self.run.rounds % 3], variations=12), number >= _LEAST_EVIDENCE
        if late and number % 4 == 1 and not self.run.fixed:
            wild = self.run.examiner(number).sampler.unplanted(self.run.rng(number, "data"), style)
            found = self.result(number, wild.data, wild.optimum) if wild and wild.optimum.value is not None else None
            if found and found.trial.verdict != "inconclusive":
                return found
        return self.result(number, *self.run.instance(number, style), pairs=number < _WITH_PAIRS)

    def small(self) -> Iterator[_Result]:
        """Wrong results on small instances in round numbers."""
        for number, style in enumerate(_ROUND_STYLES, 1000):
            try:
                found = self.result(number, *self.run.instance(number, style))
            except Unfinished:
                continue
            if found.trial.verdict == "wrong" and math.isfinite(found.trial.primal or 0):
                yield found


def _result(
    examiner: Examiner, baseline: Baseline, claimed: Optimum, judgement: Judgement, checks: dict[str, Finding]
) -> _Result:
    trial = examiner.trial(baseline, claimed, judgement, checks, claim=True)
    truth = baseline.truth.optimum if baseline.truth else Optimum("unknown")
    return _Result(trial, judgement, Evidence(examiner, baseline.data, truth, claimed, judgement.verdict == "wrong"))


def check_claim(run: Run, claim: Claim, samples: int | None) -> Report:
    _require_known_data(claim)
    checker, tally = _Checker(run, claim), Tally(run)
    searched = not checker.program(run.examiner(0)).convex  # each instance then takes many local solves
    wanted = run.count(samples or (6 if searched else SAMPLES))
    results: list[_Result] = []
    for number in range(wanted):
        run.progress("instances", number, wanted)
        results.append(result := checker.sampled(number))
        tally.add(result.trial, result.judgement.suspect)
        if len(results) >= _LEAST_EVIDENCE and tally.refuted:
            break
    run.progress("instances", wanted, wanted)
    for number, data, description in () if tally.refuted else run.edges(claim.problem, 0 if searched else _LEAST_EDGES):
        result = checker.at_edge(number, data)
        tally.add_edge(result.trial, result.judgement.suspect, description)
        if tally.refuted:
            results.append(replace(result, trial=tally.edges[-1]))
            break
    report = tally.report()
    if report.verdict == "wrong":
        return _explained(report, checker, results)
    if narrowing := next(narrowings(claim), ""):
        advice = "Leave that out of the claim, or say it in the primal too."
        return replace(
            report, verdict="inconclusive", reason=f"no instance refutes the claim, but {narrowing}. {advice}"
        )
    if not run.fixed and not any(math.isfinite(own.evidence.truth.value or 0) for own in results):
        # Many wrong duals are infinite wherever the right one is.
        report = replace(report, verdict="inconclusive")
    reason = report.reason + " The claim has the optimum of the Lagrange dual." * (report.verdict != "inconclusive")
    if run.fixed and report.verdict != "inconclusive":
        reason += " A slip that leaves the optimum of this one instance as it is goes unseen."
    return replace(report, reason=reason)


def _require_known_data(claim: Claim) -> None:
    known = {symbol.name for symbol in claim.primal.given}
    for symbol in needed_symbols(claim.problem):
        if symbol in claim.problem.given and symbol.name not in known and symbol.value is None:
            hint = "a dual uses the primal's data, by the same names; a multiplier belongs under `variables`"
            raise InputError(f"the primal has no {symbol.role} `{symbol.name}`", symbol.span, hint)


def _explained(report: Report, checker: _Checker, results: list[_Result]) -> Report:
    """With a small counterexample, and a repair if there is one."""
    run, claim = checker.run, checker.claim
    wrong = [own for own in results if own.trial.verdict == "wrong"]
    example = wrong[0] if run.fixed or wrong[0].trial.edge else next(checker.small(), wrong[0])
    invalid = [own.trial for own in (example, *wrong) if own.trial.note.startswith(INVALID)]
    reason = report.reason if example.trial.edge else f"in the counterexample, {example.trial.note}."
    if narrowing := next(narrowings(claim), ""):
        reason += f" The claim is for less data than the primal: {narrowing}."
    if example.judgement.undefined:
        reason += " If the primal is not meant for such data, say so in its declarations or under `assume`."
    if narrowing or example.judgement.undefined:
        return replace(report, reason=reason, counterexample=example.trial)
    if invalid and invalid[0] is not example.trial:
        reason += f" On another instance, {invalid[0].note}."
    evidence = [own.evidence for own in (*wrong, example, *results)]
    if run.data is not None and run.examiner(0).sampler.drawer.symbols:
        # One instance fits many repairs.
        sampling = _Checker(Run(run.derivation, run.seed, None, None), claim)
        with contextlib.suppress(Unfinished):
            evidence += [own.evidence for own in map(sampling.sampled, range(sampling.run.count(5)))]
    found = repairs(claim, [own for own in dict.fromkeys(evidence) if own.truth.value is not None], run)
    reason += "" if found else " No single change that was tried makes it right."
    return replace(report, reason=reason, counterexample=example.trial, repairs=found)
