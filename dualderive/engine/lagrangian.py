from dualderive.model.multipliers import Multiplier as Priced
from dualderive.model.multipliers import lagrangian

priced = Priced.of

__all__ = ["Priced", "lagrangian", "priced"]
