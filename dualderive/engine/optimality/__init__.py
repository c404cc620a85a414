"""What follows from a derivation: the KKT conditions, the primal point, the gap."""

from __future__ import annotations

from dataclasses import dataclass

from dualderive.engine.optimality.gap import Gap, gap_terms
from dualderive.engine.optimality.kkt import System, kkt_system
from dualderive.engine.optimality.recovery import Recovery, recovery, tight_values
from dualderive.engine.optimality.terms import Vocabulary
from dualderive.engine.pipeline import Run
from dualderive.model import Optimality, StrongDuality


@dataclass(frozen=True)
class Findings:
    words: Vocabulary
    system: System | None  # None where a variable is discrete
    recovery: Recovery
    gap: Gap | None

    def record(self, convex: bool, strong: StrongDuality | None) -> Optimality:
        system, point = self.system or System({}), self.recovery
        values = point.values() if convex else {}
        # With no multiplier, strong duality asks nothing of the constraints and domains that these conditions price.
        exposed = bool(system.kept_multipliers or system.unstated or system.groups.get("domain"))
        qualified = strong is not None and strong.proved and not (strong.theorem == "exact" and exposed)
        return Optimality(
            self.words.definitions,
            system.conditions(),
            tuple(own.multiplier for own in system.kept_multipliers),
            system.unstated,
            convex,
            convex and qualified,
            {variable: own.value for variable, own in values.items()},
            {variable: own.conditions for variable, own in values.items() if own.conditions},
            self.gap.families if self.gap else (),
        )


def findings(run: Run, rescaled: bool = True) -> Findings:
    """With `rescaled`, a name in the KKT conditions means the dual's variable. Without, it means the Lagrangian's."""
    words, tight = Vocabulary(run, rescaled), tight_values(run)
    return Findings(words, kkt_system(run, words), recovery(run, words, tight), gap_terms(run, words, tight))
