"""Proving and checking the derived dual, and marking claimed ones."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from dualderive.api.files import Text, is_path
from dualderive.api.numerical import Data
from dualderive.api.problem import ModelFile, Problem, Source, as_text
from dualderive.api.reformulation import Reformulation
from dualderive.api.symbolic import Derivation, ModelFileDerivation, derive
from dualderive.errors import DualderiveError, InputError

if TYPE_CHECKING:
    from dualderive.check import Marks, Report, Verifier
    from dualderive.check.trials import Trials

Progress: TypeAlias = Callable[[str, int, int], None]

_EXTENSIONS = (".yaml", ".yml", ".tex", ".mps", ".lp")


def verify(
    problem: Source | Derivation,
    *,
    dual: Source | None = None,
    reformulation: Source | None = None,
    data: Data | None = None,
    samples: int | None = None,
    seed: int = 0,
    curve: bool = False,
    progress: Progress | None = None,
) -> Report:
    """Proves the derived dual, or the claimed `dual`, then checks it on sampled instances or on `data`.

    `samples=0` asks for the proof alone. `curve` also traces the dual function, for a plot. `progress` is told the
    stage, the steps done and their total. The reformulation of a problem with problems inside it, or the claimed
    `reformulation`, is first tried against those problems solved directly.
    """
    claimed = None if dual is None else as_text(dual)
    derivation = problem if isinstance(problem, Derivation) else derive(problem)
    if reformulation is not None and (derivation.reformulation is None or dual is not None or samples == 0):
        hint = "it is tried on instances of a problem with inner problems, `uncertain` or a `follower`, with no dual"
        raise InputError("a claimed reformulation cannot be checked here", hint=hint)
    if isinstance(derivation, ModelFileDerivation) and claimed is None and not curve:
        from dualderive.check.model_files import checked

        derivation.source.refuse(data)
        proof = _verifier(Derivation(derivation.model), None, 0, seed, progress).derived()
        return checked(proof, derivation.source.matrix, derivation.signs, solved=samples != 0)
    verifier, first = _verifier(derivation, data, samples, seed, progress), None
    if derivation.reformulation and samples != 0:
        has_dual = not derivation.obstacle and derivation.reformulation.record.follower is None
        trials = verifier.trials if has_dual else None
        first = _of_reformulation(derivation.reformulation, reformulation, data, samples, seed, progress, trials)
        if reformulation is not None or first.verdict == "wrong" or (dual is None and not has_dual):
            return first
    report = verifier.derived(curve) if claimed is None else verifier.claimed(*claimed, curve)
    if derivation.reformulation and first is None:
        caveat = "The primal here is the reformulation, which only samples check."
        return replace(report, reason=f"{report.reason.removesuffix('.')}. {caveat}")
    return replace(report, reformulation=first)


def _of_reformulation(
    derived: Reformulation,
    claim: Source | None,
    data: Data | None,
    samples: int | None,
    seed: int,
    progress: Progress | None,
    trials: Trials | None,
) -> Report:
    from dualderive.check.reformulations import check_reformulation
    from dualderive.inner.levels import Levels
    from dualderive.marking import Claim
    from dualderive.numeric.data import as_data

    stated = derived.record.stated
    claimed = None if claim is None else Claim(*as_text(claim), derived.model).problem
    if claimed is not None and (claimed.nesting or claimed.sense != stated.sense):
        raise InputError(f"a reformulation has one level, and is to {stated.sense} as the problem is", claimed.span)
    given = None if data is None else as_data(data)
    flatten, sampler = Levels(stated).flattened, trials.sampler() if trials else None
    return check_reformulation(
        stated,
        derived.model,
        flatten,
        claimed,
        data=given,
        samples=samples,
        seed=seed,
        progress=progress,
        sampler=sampler,
    )


def mark(
    problem: Source | Derivation,
    duals: Source | Iterable[Source],
    *,
    data: Data | None = None,
    samples: int | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Marks:
    """`verify` for many claims: any number of them, each perhaps a folder. One that cannot be read stops no other."""
    from dualderive.check import Marks, Report

    is_one = isinstance(duals, str | os.PathLike | Mapping | Problem | Text)
    claims = list(claims_in([duals] if is_one else duals, problem))  # type: ignore[list-item, arg-type]
    verifier, reports = _verifier(problem, data, samples, seed, None), {}
    _ = verifier.trials  # a fault in the data is nobody's claim's
    for number, claim in enumerate(claims, 1):
        if progress:
            progress("claims", number - 1, len(claims))
        name = claim.name if isinstance(claim, Text) else os.fspath(claim) if is_path(claim) else f"<claim {number}>"
        try:
            reports[name] = verifier.claimed(as_text(claim).content, name)
        except DualderiveError as error:
            verdict = "unreadable" if isinstance(error, InputError) else "inconclusive"
            reports[name] = Report(verdict, str(error), basis="none", seed=seed)  # type: ignore[arg-type]
    return Marks(reports)


def claims_in(sources: Iterable[Source], primal: object = None) -> Iterator[Source]:
    """With each folder replaced by its problem files, by name, but for the primal's own."""
    for source in sources:
        if not is_folder(source):
            yield source
            continue
        folder = Path(source)  # type: ignore[arg-type]
        try:
            files = sorted(own for own in folder.iterdir() if own.suffix.lower() in _EXTENSIONS)
        except OSError as error:
            raise InputError(f"cannot read the folder {folder}: {error.strerror}") from None
        if not (files := [own for own in files if not own.name.startswith(".") and not _is_same(own, primal)]):
            raise InputError(f"the folder {folder} has no claim", hint="their names must end in .yaml, .yml or .tex")
        yield from map(str, files)


def is_folder(source: object) -> bool:
    return is_path(source) and os.path.isdir(source)


def _is_same(file: Path, other: object) -> bool:
    with contextlib.suppress(OSError):
        return is_path(other) and file.samefile(other)
    return False


def _verifier(
    problem: Source | Derivation, data: Data | None, samples: int | None, seed: int, progress: Progress | None
) -> Verifier:
    from dualderive.check import Verifier

    if samples is not None and not (isinstance(samples, Integral) and samples >= 0):
        raise InputError(f"samples must be a whole number from 0 up, not {samples!r}")
    if samples == 0 and data is not None:
        raise InputError("with 0 samples no instance is tried, so the data would go unused", hint="leave one out")
    derivation = problem if isinstance(problem, Derivation) else derive(problem)
    file_dual = None
    if isinstance(derivation, ModelFileDerivation):  # a claim is compared row by row
        file_dual = None if derivation.source.matrix.is_linear else derivation.dual.model
        derivation = derive(Problem(ModelFile(derivation.source.matrix.relaxed).model), signs=derivation.signs)
    if data is not None:
        from dualderive.numeric.data import as_data

        data = as_data(data)
    return Verifier(derivation.model, samples=samples, seed=seed, data=data, progress=progress, file_dual=file_dual)
