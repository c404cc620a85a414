"""What one verification shares: its instances, its examiners and its random numbers."""

from __future__ import annotations

import contextlib
import zlib
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from dualderive.check.assumptions import Values
from dualderive.check.concrete import ROUNDS
from dualderive.check.edges import edges
from dualderive.check.instance_checks import Examiner
from dualderive.check.programs import Data, Optimum
from dualderive.check.random_data import Style
from dualderive.errors import InputError, Unfinished
from dualderive.model import Derivation, Problem
from dualderive.numeric.instance import Instance
from dualderive.parse import parse_problem
from dualderive.render.problem_file import problem_yaml

Progress: TypeAlias = Callable[[str, int, int], None]

_FEWEST_FOR_EDGES = 3  # samples; whoever asks for fewer wants a quick look


class Run:
    def __init__(self, derivation: Derivation, seed: int, data: Data | None, progress: Progress | None) -> None:
        self.derivation, self.seed, self.data = derivation, seed, data
        self.progress: Progress = progress or (lambda stage, done, total: None)
        self.printed = _read_back(derivation)
        self._examiners = {0: Examiner(derivation, self.printed)}
        self.rounds = ROUNDS if self._examiners[0].stand_ins.abstract else 1
        self._samples: list[tuple[int, Values]] = []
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

    def instance(self, number: int, style: Style = Style()) -> tuple[Data, Optimum | None]:  # noqa: B008
        """Its data, and the primal's optimum if sampling found that."""
        if self.fixed:
            return self.data or {}, None
        sample = self.examiner(number).sampler.sample(self.rng(number, "data"), style)
        self._samples.append((number, sample.values))
        return sample.data, None if sample.optimum.value is None else sample.optimum

    def edges(self, dual: Problem | None, least: int) -> Iterator[tuple[int, Data, str]]:
        """Each edge that the primal allows: the number of the sample that it comes from, its data and description."""
        if self.fixed or len(self._samples) < _FEWEST_FOR_EDGES:
            return
        drawer, rng, seen = self.examiner(0).sampler.drawer, self.rng(0, "edges"), list[Data]()
        listed = list(edges(drawer, dual, least))
        for done, edge in enumerate(listed):
            self.progress("edges", done, len(listed))
            # An edge that comes round again starts from the next sample.
            turn = listed.index(edge) + listed[:done].count(edge)
            number, start = self._samples[turn % len(self._samples)]
            examiner = self.examiner(number)
            if (values := edge.reached(examiner.sampler, start, rng)) and (data := drawer.data(values)) not in seen:
                seen.append(data)
                if not examiner.primal.undefined(data, finite=True):
                    yield number, data, edge.description
        self.progress("edges", len(listed), len(listed))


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
