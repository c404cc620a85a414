"""Benders, Lagrangian and Dantzig-Wolfe decomposition."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dualderive import model as records
from dualderive.api.notes import RecordNotes
from dualderive.api.options import require_choice
from dualderive.api.problem import Problem, Source
from dualderive.api.reformulation import Reformulation, of_one_level
from dualderive.api.symbolic import variables_named
from dualderive.errors import InputError
from dualderive.immutable import immutable

if TYPE_CHECKING:
    from dualderive.model.decomposition import Benders, Relaxation


@immutable
class Decomposition(RecordNotes):
    """Subproblems and a master, with the steps that lead to them."""

    model: Benders | Relaxation
    told: tuple[records.Step, ...]

    @property
    def steps(self) -> tuple[records.Step, ...]:
        return self.told

    @property
    def parts(self) -> dict[str, Problem]:
        """By name: `master`, and each block's `subproblem` with its `dual` and `ray`, or with its `pricing`."""
        return {name: Problem(own, self.notation) for name, own in self.model.parts.items()}

    def yaml(self) -> str:
        """Every part as a problem file, in one stream of YAML documents."""
        return "---\n".join(f"# part: {name}\n{own.yaml()}" for name, own in self.parts.items())

    def cvxpy(self) -> str:
        """A Python module with `benders(data)`, or with `column_generation(data)` and `lagrangian_bound`."""
        from dualderive.model.decomposition import Benders
        from dualderive.numeric.export_loops import benders_module, relaxation_module

        return benders_module(self.model) if isinstance(self.model, Benders) else relaxation_module(self.model)


def decompose(
    problem: Source, *, fix: str | Sequence[str] = (), signs: records.Convention = "standard"
) -> Decomposition:
    """Benders' decomposition with the variables in `fix` in the master; without any, that along `keep`.

    Raises `Unfinished` if Benders' cuts would not be exact.
    """
    from dualderive.explain import decomposition

    require_choice("signs", signs, records.CONVENTIONS)
    flat = of_one_level(problem)
    stated = flat.model
    record: Benders | Relaxation
    if fixed := variables_named(stated, fix):
        record, steps = decomposition.by_benders(stated, fixed, signs)
    elif any(constraint.kept for constraint in stated.constraints):
        record, steps = decomposition.by_relaxation(stated, signs)
    else:
        hint = "name the master's variables with --fix, or list the subproblems' constraints under `keep`"
        raise InputError("nothing says how to decompose the problem", stated.span, hint)
    return Decomposition(record, flat.introduced(steps) if isinstance(flat, Reformulation) else steps)
