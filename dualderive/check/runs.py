"""What one verification shares: its instances, its examiners and its random numbers."""

from __future__ import annotations

import contextlib
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from dualderive.check.concrete import ROUNDS
from dualderive.check.instance_checks import Examiner
from dualderive.check.programs import Data, Optimum
from dualderive.check.random_data import Style
from dualderive.errors import InputError, Unfinished
from dualderive.model import Derivation, Problem
from dualderive.numeric.instance import Instance
from dualderive.parse import parse_problem
from dualderive.render.problem_file import problem_yaml

Progress: TypeAlias = Callable[[str, int, int], None]


class Run:
    def __init__(self, derivation: Derivation, seed: int, data: Data | None, progress: Progress | None) -> None:
        self.derivation, self.seed, self.data = derivation, seed, data
        self.progress: Progress = progress or (lambda stage, done, total: None)
        self.printed = _read_back(derivation)
        self._examiners = {0: Examiner(derivation, self.printed)}
        self.rounds = ROUNDS if self._examiners[0].stand_ins.abstract else 1
        if data is not None:
            self.data = _with_sizes(Instance(self._examiners[0].primal.problem, data))

    @property
    def fixed(self) -> bool:
        """Whether there is nothing to sample."""
        return self.data is not None or not self.examiner(0).sampler.drawer.symbols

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
        return found.data, None if found.optimum.value is None else found.optimum


def _read_back(derivation: Derivation) -> Problem | None:
    """The dual as its printed file reads, so that the printer is checked too."""
    if derivation.dual is None:
        return None
    try:
        return parse_problem(problem_yaml(derivation.dual, style=derivation.primal), "<derived dual>")
    except InputError as error:
        message = f"the derived dual cannot be read back: {error.diagnostics[0].message}"
        raise Unfinished(message, hint="this is a fault in dualderive, not in your input") from error


def _with_sizes(instance: Instance) -> Data:
    """A dual may not have the array that a size was read off."""
    sizes = {}
    for size in instance.problem.given:
        if size.role == "size" and size.name not in instance.data:
            with contextlib.suppress(InputError):
                sizes[size.name] = instance.value(size)
    return {**instance.data, **sizes}
