"""Problems, steps and derivations as frozen data, and the table of signs."""

from typing import TYPE_CHECKING

from dualderive.lazy import loading
from dualderive.model.signs import CONVENTIONS, Convention

if TYPE_CHECKING:
    from dualderive.model.derivation import Conjugation, Derivation, Optimality, StrongDuality
    from dualderive.model.multipliers import Multiplier
    from dualderive.model.notes import Detail, Step
    from dualderive.model.problem import Inner, Nesting, Problem
else:  # a model file needs only the signs
    __getattr__ = loading(
        __name__,
        {
            "derivation": "Conjugation Derivation Optimality StrongDuality",
            "multipliers": "Multiplier",
            "notes": "Detail Step",
            "problem": "Inner Nesting Problem",
        },
    )

__all__ = [
    "CONVENTIONS",
    "Conjugation",
    "Convention",
    "Derivation",
    "Detail",
    "Inner",
    "Multiplier",
    "Nesting",
    "Optimality",
    "Problem",
    "Step",
    "StrongDuality",
]
