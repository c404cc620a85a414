"""What one verification shares: its instances, its random numbers, and the verdict over all its trials."""

from __future__ import annotations

import contextlib
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from dualderive.check.concrete import ROUNDS
from dualderive.check.drawing import Style
from dualderive.check.examiner import Examiner
from dualderive.check.programs import Data, Optimum
from dualderive.check.report import Report, Trial
from dualderive.errors import InputError
from dualderive.model import Derivation
from dualderive.numeric.instance import Instance
from dualderive.parse import parse_problem
from dualderive.render.problem_file import problem_yaml

Progress: TypeAlias = Callable[[str, int, int], None]


class Run:
    def __init__(self, derivation: Derivation, seed: int, data: Data | None, progress: Progress | None) -> None:
        self.derivation, self.seed, self.data = derivation, seed, data
        self.progress: Progress = progress or (lambda stage, done, total: None)
        self.printed_text = derivation.dual and problem_yaml(derivation.dual, style=derivation.primal)
        self.printed = parse_problem(self.printed_text, "<derived dual>") if self.printed_text else None
        self._examiners = {0: Examiner(derivation, self.printed)}
        self.rounds = ROUNDS if self._examiners[0].stand_ins.abstract else 1
        if data is not None:
            self.data = _with_sizes(Instance(self._examiners[0].primal.problem, data))

    @property
    def fixed(self) -> bool:
        """Whether there is nothing to sample."""
        return self.data is not None or not self.examiner(0).sampler.drawer.symbols

    @property
    def caveat(self) -> str:
        general = [s.name for s in self.examiner(0).stand_ins.abstract if "function" in s.attributes]
        return f" The stand-ins for {', '.join(general)} keep it convex; others may leave a gap." if general else ""

    def count(self, samples: int) -> int:
        return self.rounds if self.fixed else samples

    def examiner(self, number: int) -> Examiner:
        if (round_ := number % self.rounds) not in self._examiners:
            self._examiners[round_] = Examiner(self.derivation, self.printed, round_)
        return self._examiners[round_]

    def rng(self, number: int, purpose: str) -> np.random.Generator:
        return np.random.default_rng([abs(self.seed), self.seed < 0, number, zlib.crc32(purpose.encode())])

    def instance(self, number: int, style: Style = Style(), edges: bool = False) -> tuple[Data, Optimum | None]:  # noqa: B008
        """Its data, and the primal's optimum if sampling found that."""
        if self.fixed:
            return self.data or {}, None
        sampler = self.examiner(number).sampler
        found = sampler.sample(self.rng(number, "data"), replace(style, edges=edges))
        if edges and not found.regular:
            found = sampler.sample(self.rng(number, "data"), style)
        return found.data, found.optimum


def _with_sizes(instance: Instance) -> Data:
    """A dual may not have the array that a size was read off."""
    sizes = {}
    for size in instance.problem.given:
        if size.role == "size" and size.name not in instance.data:
            with contextlib.suppress(InputError):
                sizes[size.name] = instance.value(size)
    return {**instance.data, **sizes}


def is_unsettled(trial: Trial, must_count: bool) -> bool:
    return trial.verdict == "inconclusive" and not must_count


def concluded(results: Sequence[tuple[Trial, bool]], caveat: str = "") -> Report:
    """Each trial comes with whether it must count. Unsettled ones are left out, unless they are the greater part."""
    trials = [trial for trial, must_count in results if not is_unsettled(trial, must_count)]
    if 2 * len(trials) < len(results):
        trials = [trial for trial, _ in results]
    report = Report("strong", "", tuple(trials), set_aside=len(results) - len(trials))
    for verdict in ("wrong", "inconclusive", "weak"):
        if own := [trial for trial in trials if trial.verdict == verdict]:
            where = f"on instance {[t is own[0] for t in trials].index(True) + 1}, " * (len(trials) > 1)
            example = own[0] if verdict == "wrong" else None
            return replace(report, verdict=verdict, reason=f"{where}{own[0].note}.", counterexample=example)
    notes = {trial.note for trial in trials}
    where = "on this instance" if len(trials) == 1 else f"on all {len(trials)} instances"
    return replace(report, reason=f"{where}, {notes.pop() if len(notes) == 1 else 'p* = d*'}.{caveat}")
