"""First-order methods with a certificate, generated from a derivation."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np

from dualderive.analysis.hessians import long_form
from dualderive.errors import Unfinished
from dualderive.expr.linear import atoms, inline
from dualderive.model import Derivation
from dualderive.numeric.evaluate import value_of
from dualderive.numeric.firstorder.refusal import Unsuited
from dualderive.numeric.firstorder.result import CertifiedSolution, certified
from dualderive.numeric.firstorder.run import EDGE, Certificate, Run, Settings
from dualderive.numeric.instance import Instance
from dualderive.numeric.solution import Status
from dualderive.numeric.stand_ins import stand_ins

if TYPE_CHECKING:
    from dualderive.numeric.firstorder.bcfw import FrankWolfe
    from dualderive.numeric.firstorder.sgd import Descent

__all__ = ["CertifiedSolution", "Settings", "solve"]

_FAR = 1e3  # times the largest number in the data stands in for an infinite bound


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
            finite = stand_ins(instance, _FAR)
            near = instance.with_values(finite) if finite else instance
            solver = _solver(derivation, near, method, run)
            status: Status
            try:
                status = "optimal" if solver.iterate() else "limit"
            except KeyboardInterrupt:
                status = "interrupted"
            found = solver.certificate()
            if finite and not _holds_further_out(found, derivation, near, instance):
                raise Unsuited("its proof would put a price on an infinite bound")
            return certified(status, method, found, run, derivation, instance, multiplier_names)
    except Unsuited as error:
        hint = "; or ".join(filter(None, (error.hint, "leave out --method to use a conic solver")))
        span = error.span or derivation.primal.span
        raise Unfinished(f"{method} cannot solve this problem: {error.reason}", span, hint) from None


def _holds_further_out(found: Certificate, derivation: Derivation, near: Instance, instance: Instance) -> bool:
    """Whether the value and its bound are the same whatever stands in for ∞."""
    if derivation.dual is None or not found.dual_point:
        return not math.isfinite(found.bound)
    far = instance.with_values(stand_ins(instance, _FAR**3))
    sides = ((derivation.primal.objective, found.point), (derivation.dual.objective, found.dual_point))
    return all(math.isclose(value_of(own, near, at, EDGE), value_of(own, far, at, EDGE)) for own, at in sides)


def _solver(derivation: Derivation, instance: Instance, method: str, run: Run) -> FrankWolfe | Descent:
    if long_form(derivation.primal.objective):
        raise Unsuited("its quadratic is not a sum of squares")
    sides = derivation.primal.formulas
    if any(atom.complex for side in sides for atom, _ in atoms(inline(side))):
        raise Unsuited("it has complex numbers")
    if method == "bcfw":
        from dualderive.numeric.firstorder.bcfw import FrankWolfe

        return FrankWolfe(derivation, instance, run)
    from dualderive.numeric.firstorder.sgd import Descent

    return Descent(derivation, instance, run)
