"""Solving an instance, and checking a dual with numbers."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from dualderive.api.files import FilePath
from dualderive.api.options import require_choice
from dualderive.api.problem import Source, as_problem, as_text
from dualderive.api.symbolic import Derivation, derive
from dualderive.errors import InputError
from dualderive.model import CONVENTIONS, Convention

if TYPE_CHECKING:
    from dualderive.check import Report
    from dualderive.numeric.solution import Solution

# Names with their numbers or arrays, or what `--data` takes, once or several times.
Data: TypeAlias = Mapping[str, Any] | FilePath | Sequence[FilePath]


def as_data(data: Data) -> dict[str, Any]:
    from dualderive.numeric.data import read_data

    if isinstance(data, Mapping):
        return dict(data)
    return read_data([os.fspath(source) for source in ([data] if isinstance(data, str | os.PathLike) else data)])


def solve(problem: Source, data: Data = (), *, signs: Convention = "standard", tol: float | None = None) -> Solution:
    """The optimum of one instance, with its multipliers named and signed as `derive` has them."""
    from dualderive.engine import multiplier_names
    from dualderive.numeric import solve as conic

    require_choice("signs", signs, CONVENTIONS)
    stated = as_problem(problem).model
    return conic.solve(stated, as_data(data), convention=signs, names=multiplier_names(stated), tolerance=tol)


def verify(
    problem: Source | Derivation,
    *,
    dual: Source | None = None,
    data: Data | None = None,
    samples: int | None = None,
    seed: int = 0,
    curve: bool = False,
    progress: Callable[[str, int, int], None] | None = None,
) -> Report:
    """Checks the derived dual, or the claimed `dual`, on sampled instances or on `data`.

    `curve` also traces the dual function, for a plot. `progress` is told the stage, the steps done and their total.
    """
    from dualderive import check

    if samples is not None and samples < 1:
        raise InputError("samples must be at least 1")
    claimed = None if dual is None else as_text(dual)
    derivation = problem if isinstance(problem, Derivation) else derive(problem)
    return check.verify(
        derivation.model,
        samples=samples,
        seed=seed,
        data=None if data is None else as_data(data),
        claimed=claimed.content if claimed else None,
        claimed_file=claimed.name if claimed else "",
        progress=progress,
        curve=curve,
    )
