"""What follows from a derivation: strong duality, the KKT conditions, the primal point, the gap."""

from __future__ import annotations

from dualderive.engine.optimality.gap import gap_terms
from dualderive.engine.optimality.kkt import kkt_conditions
from dualderive.engine.optimality.qualification import sensitivity, strong_duality
from dualderive.engine.optimality.recovery import recovery, recovery_weights, tight_values
from dualderive.engine.optimality.terms import Vocabulary
from dualderive.engine.pipeline import Run
from dualderive.model import Optimality


def optimality(run: Run) -> Optimality:
    words, tight = Vocabulary(run), tight_values(run)
    conditions, condition_steps = kkt_conditions(run, words)
    point, point_steps = recovery(run, words, tight)
    gap, gap_steps = gap_terms(run, words, tight)
    steps = (strong_duality(run), *condition_steps, *point_steps, *gap_steps, *sensitivity(run, words))
    return Optimality(words.definitions, conditions, point, recovery_weights(run, words), gap, steps)
