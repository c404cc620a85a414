"""First-order methods with a certificate, generated from a derivation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np

from dualderive.errors import Unfinished
from dualderive.model import Derivation
from dualderive.numeric.firstorder.refusal import Unsuited
from dualderive.numeric.firstorder.result import CertifiedSolution, certified
from dualderive.numeric.firstorder.run import Run, Settings
from dualderive.numeric.instance import Instance
from dualderive.numeric.solution import Status

if TYPE_CHECKING:
    from dualderive.numeric.firstorder.bcfw import FrankWolfe
    from dualderive.numeric.firstorder.sgd import Descent

__all__ = ["CertifiedSolution", "Settings", "solve"]


def solve(
    derivation: Derivation,
    instance: Instance,
    method: Literal["bcfw", "sgd"],
    settings: Settings,
    multiplier_names: Sequence[str | None] = (),
) -> CertifiedSolution:
    """Raises `Unfinished` if the problem lacks the method's structure. An interrupt ends the run, and is not raised."""
    run = Run(settings)
    try:
        with np.errstate(all="ignore"):
            solver = _solver(derivation, instance, method, run)
            status: Status
            try:
                status = "optimal" if solver.iterate() else "limit"
            except KeyboardInterrupt:
                status = "interrupted"
            return certified(status, method, solver.certificate(), run, derivation, instance, multiplier_names)
    except Unsuited as error:
        hint = "; or ".join(filter(None, (error.hint, "leave out --method to use a conic solver")))
        span = error.span or derivation.primal.span
        raise Unfinished(f"{method} cannot solve this problem: {error.reason}", span, hint) from None


def _solver(derivation: Derivation, instance: Instance, method: str, run: Run) -> FrankWolfe | Descent:
    if method == "bcfw":
        from dualderive.numeric.firstorder.bcfw import FrankWolfe

        return FrankWolfe(derivation, instance, run)
    from dualderive.numeric.firstorder.sgd import Descent

    return Descent(derivation, instance, run)
