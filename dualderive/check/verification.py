"""Proves a derived or a claimed dual, then tries it on instances, and draws one verdict from the two."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from dualderive.check.report import Progress, Report
from dualderive.marking import Claim, Mark, Marker
from dualderive.model import Derivation, Problem

if TYPE_CHECKING:
    from dualderive.check.trials import Trials

_CONTRADICTED = "an instance contradicts the proof, which is a fault in dualderive"
_FILE_DUAL = "it is the dual that `derive` writes for this file, and the kernel checks only that of the notes"
_THEOREMS = {
    "exact": "there is no constraint to price",
    "Slater": "the problem is convex and meets Slater's condition",
    "inner": "only a convex part of the problem is priced",
    "S-lemma": "the S-lemma applies",
}


class Verifier:
    """With `data` there is that one instance, and otherwise `samples` random ones, which `seed` decides.

    With no samples there is the proof alone, and no numeric library is loaded. Claims share their instances.
    `progress` is called with a stage's name, the steps done and their total. A claim may match `file_dual` instead of
    the derived dual: that of a quadratic model file, which keeps copies of the variables.
    """

    def __init__(
        self,
        derivation: Derivation,
        *,
        samples: int | None = None,
        seed: int = 0,
        data: Mapping[str, Any] | None = None,
        progress: Progress | None = None,
        file_dual: Problem | None = None,
    ) -> None:
        self.derivation, self.samples, self.seed = derivation, samples, seed
        self._marker, self._data, self._progress = Marker(derivation), data, progress
        self._file_marker = file_dual and Marker(replace(derivation, dual=file_dual, rewrites=()))
        if self._file_marker:
            self._file_marker.derived = Mark(reason=_FILE_DUAL)

    @cached_property
    def trials(self) -> Trials | None:
        if self.samples == 0:
            return None
        from dualderive.check.trials import Trials

        return Trials(self.derivation, self.samples, self.seed, self._data, self._progress)

    def derived(self, curve: bool = False) -> Report:
        """The dual as it is printed. `curve` asks for what `plot` draws of the dual function."""
        mark, trials = self._marker.derived, self.trials
        if (relaxation := self.derivation.relaxation) is not None:
            mark = replace(mark, reason="a sum of integer subproblems is checked only with numbers")
            if trials is not None:
                return self._finished(trials.of_relaxation(relaxation), mark)
        if trials is None or self.derivation.obstacle:
            return self._finished(self._by_structure(mark), mark)
        report = trials.of_derived(curve)
        # Whether there is a gap is what the samples were asked, so only a theorem answers in their place.
        if mark.proved and self._theorem and not trials.fixed:
            report = self._settled(report, mark)
        return self._finished(report, mark)

    def claimed(self, text: str, file: str, curve: bool = False) -> Report:
        claim = Claim(text, file, self.derivation.primal)
        mark = self._marker.mark(claim)
        if not mark.matched and self._file_marker and (other := self._file_marker.mark(claim)).matched:
            mark = other
        if self.trials is None:
            return self._finished(self._by_structure(mark), mark)
        report = self.trials.of_claim(claim, mark, curve)
        if mark.proved:
            report = self._settled(report, mark)
        elif report.exit_status == 0 and not mark.matched:
            if self.trials.fixed or len(report.instances) == 1:
                reason = "the claim has the Lagrange dual's optimum here, but so can a wrong one, and it has no match."
                report = replace(report, verdict="inconclusive", reason=reason)
            else:
                mark = replace(mark, map=(), repairs=())  # what the search took for differences made none
        return self._finished(report, mark)

    @cached_property
    def _theorem(self) -> str:
        """Why there is no gap on any data for which the primal is feasible, if that is known."""
        strong = self.derivation.strong_duality
        return _THEOREMS[strong.theorem] if strong and strong.proved else ""

    def _by_structure(self, mark: Mark) -> Report:
        if mark.refuted:
            return Report("wrong", f"{mark.reason}.", basis="structure")
        if not mark.proved:
            unproved = "there is no proof, and no instance was tried."
            return Report("inconclusive", unproved if self.derivation.dual else mark.reason, basis="none")
        if self._theorem:
            reason = f"it is the Lagrange dual, and d* = p* wherever the primal is feasible, as {self._theorem}."
            return Report("strong", reason, basis="proof")
        return Report("weak", "it is the Lagrange dual, so d* bounds p*. There may be a gap.", basis="proof")

    def _settled(self, sampled: Report, mark: Mark) -> Report:
        """The proof stands where the solvers settle nothing, but not where they leave two values apart."""
        unsettled = [trial for trial in (*sampled.instances, *sampled.edges) if trial.verdict == "inconclusive"]
        apart = any(
            trial.dual_status != "local" and all(v is not None and math.isfinite(v) for v in (trial.primal, trial.dual))
            for trial in unsettled
        )
        if sampled.verdict != "inconclusive" or apart:
            return sampled
        proved = self._by_structure(mark)
        reason = f"{proved.reason} The samples settle nothing: {sampled.reason}"
        return replace(sampled, verdict=proved.verdict, reason=reason, basis=proved.basis)

    def _finished(self, report: Report, mark: Mark) -> Report:
        if mark.proved and report.verdict == "wrong":
            mark = replace(mark, proved=False, reason=_CONTRADICTED)
        elif mark.proved and report.basis == "samples" and report.exit_status == 0:
            report = replace(report, basis="proof and samples")
        return replace(
            report,
            proof="proved" if mark.proved else "none",
            proof_reason=mark.reason,
            map=mark.map,
            negated=mark.negated,
            repairs=mark.repairs,
            seed=self.seed,
            sense=self.derivation.primal.sense,
        )


def verify(derivation: Derivation, *, claimed: str | None = None, **options: Any) -> Report:
    """One dual, with a `Verifier`'s options: the derived one, or the problem file whose text is `claimed`."""
    verifier = Verifier(derivation, **options)
    return verifier.derived() if claimed is None else verifier.claimed(claimed, "<claimed>")
