from dualderive.engine.columns import is_written_out
from dualderive.model import Problem, names
from dualderive.model.names import CHOICES, Namer

__all__ = ["CHOICES", "Namer", "multiplier_names"]


def multiplier_names(problem: Problem, namer: Namer | None = None) -> tuple[str | None, ...]:
    return names.multiplier_names(problem, namer, is_written_out(problem))
