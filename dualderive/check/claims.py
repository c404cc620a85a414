"""Checks a user's own dual by its optimal value alone, so that no choice of names, scales or signs matters."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from dualderive.check.conclusion import Tally
from dualderive.check.edit_candidates import Evidence
from dualderive.check.edits import Claim
from dualderive.check.instance_checks import Examiner, solved_side, weak_duality
from dualderive.check.judging import INVALID, judge
from dualderive.check.programs import Data, Optimum, Program
from dualderive.check.random_data import Style
from dualderive.check.repairs import repairs
from dualderive.check.report import Report, Trial
from dualderive.check.runs import Run
from dualderive.errors import InputError, Unfinished
from dualderive.numeric.admission import needed_symbols
from dualderive.numeric.instance import Instance

SAMPLES = 24
_LEAST_EVIDENCE = 8  # instances that a repair must fit
_WITH_PAIRS = 3  # instances on which feasible pairs are tried too
_ROUND_STYLES = [Style(1, 3, spread=1)] * 4 + [Style(1, 4)] * 4 + [Style(1 / 2, 4, spread=4)] * 4


@dataclass(frozen=True)
class _Result:
    trial: Trial
    suspect: bool
    undefined: bool  # the claim's value is infinite before any solver sees it
    evidence: Evidence


class _Checker:
    def __init__(self, run: Run, claim: Claim) -> None:
        self.run, self.claim = run, claim
        self.refusal: InputError | None = None
        self.undefined = 0  # instances that the claim does not cover
        self._programs: dict[Examiner, Program] = {}

    def program(self, examiner: Examiner) -> Program:
        if examiner not in self._programs:
            self._programs[examiner] = examiner.program(self.claim.problem)
        return self._programs[examiner]

    def result(self, number: int, data: Data, optimum: Optimum | None, pairs: bool = False) -> _Result | None:
        """None if the claim is not defined on the instance."""
        examiner, rng = self.run.examiner(number), self.run.rng(number, "checks")
        program = self.program(examiner)
        baseline = examiner.baseline(data, rng, optimum, examiner.derived)
        try:
            Instance(program.problem, data)
            side = solved_side(program, data, rng, baseline.slater, baseline.true_value)
        except InputError as error:
            self.refusal = self.refusal or error
            return None
        claimed = side.optimum
        judgement = judge(baseline, side)
        checks = {"weak_duality": weak_duality(baseline, side, rng)[0]} if pairs else {}
        trial = examiner.trial(baseline, claimed, judgement, checks, claim=True)
        evidence = Evidence(examiner, data, baseline.true_value, claimed.value, judgement.verdict == "wrong")
        return _Result(trial, judgement.suspect, not (claimed.finite or claimed.method), evidence)

    def sampled(self, number: int) -> _Result | None:
        """Scales are spread widely, so that each bound is active somewhere, and some instances have no optimum."""
        style, late = Style(spread=(2, 4, 8)[number // self.run.rounds % 3], variations=12), number >= _LEAST_EVIDENCE
        if late and number % 4 == 1 and not self.run.fixed:
            wild = self.run.examiner(number).sampler.unplanted(self.run.rng(number, "data"), style)
            found = self.result(number, wild.data, wild.optimum) if wild and wild.optimum.value is not None else None
            if found and found.trial.verdict != "inconclusive":
                return found
        edges = late and number % 4 == 3
        found = self.result(number, *self.run.instance(number, style, edges), pairs=number < _WITH_PAIRS)
        # A formula that divides by a weight is not wrong for being undefined where that is 0.
        if found is None or (edges and found.undefined):
            self.undefined += 1
            return None
        return found

    def small(self) -> Iterator[_Result]:
        """Wrong results on small instances in round numbers."""
        for number, style in enumerate(_ROUND_STYLES, 1000):
            try:
                found = self.result(number, *self.run.instance(number, style))
            except Unfinished:
                continue
            if found and found.trial.verdict == "wrong" and math.isfinite(found.trial.primal or 0):
                yield found


def check_claim(run: Run, claim: Claim, samples: int | None) -> Report:
    _require_known_data(claim)
    checker, tally = _Checker(run, claim), Tally(run)
    searched = not checker.program(run.examiner(0)).convex  # each instance then takes many local solves
    wanted = run.count(samples or (6 if searched else SAMPLES))
    results: list[_Result] = []
    for number in range(wanted):
        run.progress("instances", number, wanted)
        if result := checker.sampled(number):
            results.append(result)
            tally.add(result.trial, result.suspect)
        if len(results) >= _LEAST_EVIDENCE and any(own.trial.verdict == "wrong" for own in results):
            break
    run.progress("instances", wanted, wanted)
    if not results:
        raise checker.refusal or Unfinished("the claimed dual is not defined on any sampled instance")
    report = tally.report()
    if report.verdict == "wrong":
        return _explained(report, checker, results)
    if not run.fixed and not any(math.isfinite(own.evidence.true_value or 0) for own in results):
        # Many wrong duals are infinite wherever the right one is.
        report = replace(report, verdict="inconclusive")
    reason = report.reason + " The claim has the optimum of the Lagrange dual." * (report.verdict != "inconclusive")
    if run.fixed and report.verdict != "inconclusive":
        reason += " A slip that leaves the optimum of this one instance as it is goes unseen."
    if checker.undefined:
        why = f": {checker.refusal.diagnostics[0].message}" if checker.refusal else ""
        reason += f" The claim is not defined on {checker.undefined} more that the primal allows{why}."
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
    example = wrong[0] if run.fixed else next(checker.small(), wrong[0])
    invalid = [own.trial for own in (example, *wrong) if own.trial.note.startswith(INVALID)]
    reason = f"in the counterexample, {example.trial.note}."
    if invalid and invalid[0] is not example.trial:
        reason += f" On another instance, {invalid[0].note}."
    evidence = [own.evidence for own in (*wrong, example, *results)]
    if run.data is not None and run.examiner(0).sampler.drawer.symbols:
        # One instance fits many repairs.
        sampling = _Checker(Run(run.derivation, run.seed, None, None), claim)
        with contextlib.suppress(Unfinished):
            evidence += [own.evidence for own in map(sampling.sampled, range(sampling.run.count(5))) if own]
    found = repairs(claim, [own for own in dict.fromkeys(evidence) if own.true_value is not None], run)
    reason += "" if found else " No single change that was tried makes it right."
    return replace(report, reason=reason, counterexample=example.trial, repairs=found)
