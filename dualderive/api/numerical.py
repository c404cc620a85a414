"""Solving an instance."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, TypeAlias

from dualderive import model as records
from dualderive.api.files import FilePath
from dualderive.api.options import METHODS, SAMPLINGS, Method, Sampling, require_choice
from dualderive.api.problem import ModelFile, Problem, Source, as_problem
from dualderive.api.reformulation import of_one_level, with_constants_solved
from dualderive.errors import InputError
from dualderive.model import CONVENTIONS, Convention

if TYPE_CHECKING:
    from dualderive.numeric.instance import Instance
    from dualderive.numeric.solution import Solution

# Names with their numbers or arrays, or what `--data` takes, once or several times.
Data: TypeAlias = Mapping[str, Any] | FilePath | Sequence[FilePath]

USUAL_TOLERANCES = {"bcfw": 1e-3, "sgd": 1e-2}
_TAKERS: Mapping[str, Sequence[Method]] = {
    **dict.fromkeys(("tol", "time_limit"), METHODS),
    "sampling": ("bcfw",),
    "max_passes": ("bcfw", "sgd"),
    **dict.fromkeys(("batch", "diameter", "gradient_bound"), ("sgd",)),
}


def solve(
    problem: Source,
    data: Data = (),
    *,
    method: Method = "conic",
    signs: Convention = "standard",
    tol: float | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    max_passes: float | None = None,
    max_seconds: float | None = None,
    sampling: Sampling | None = None,
    batch: int | None = None,
    diameter: float | None = None,
    gradient_bound: float | None = None,
    progress: Callable[[float, float], None] | None = None,
) -> Solution:
    """The optimum of one instance, with its multipliers named and signed as `derive` has them.

    After `time_limit` seconds (`max_seconds` is another name for it), any method stops with the status `limit`.
    `bcfw` and `sgd` stop at the relative duality gap `tol`, at a limit, or when interrupted, and return a
    `CertifiedSolution`. They tell `progress` the passes made and the gap. `sampling` is for `bcfw`; `batch`,
    `diameter` and `gradient_bound` are for `sgd`.
    """
    require_choice("signs", signs, CONVENTIONS)
    require_choice("method", method, METHODS)
    time_limit = max_seconds if time_limit is None else time_limit
    options = {"max_passes": max_passes, "time_limit": time_limit, "sampling": sampling, "batch": batch}
    options |= {"diameter": diameter, "gradient_bound": gradient_bound}
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    _check_options(method, given | ({} if tol is None else {"tol": tol}))
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed must be a whole number from 0 up, not {seed!r}")
    stated, data = with_constants_solved(as_problem(problem), data)
    stated = of_one_level(stated)
    if isinstance(stated, ModelFile):
        from dualderive.modelfile import solving

        stated.refuse(data)
        if method == "conic":
            return solving.solve(stated.matrix, signs, tol, time_limit)
        stated = Problem(stated.model)
    from dualderive.lp import multiplier_names
    from dualderive.model.complementarity import factors
    from dualderive.numeric.concrete import require_concrete
    from dualderive.numeric.data import as_data
    from dualderive.numeric.instance import Instance
    from dualderive.numeric.tables.legends import Legends, labels_by_size

    require_concrete(stated.model)
    names, instance = multiplier_names(stated.model), Instance(stated.model, as_data(data))
    if method == "conic" and any(map(factors, stated.model.constraints)):
        from dualderive.numeric import complementarity

        found = complementarity.solve(stated.model, instance, tol, time_limit)
    elif method == "conic":
        found = _solve_convex(instance, signs, names, tol, time_limit)
    else:
        from dualderive.numeric import firstorder

        settings = firstorder.Settings(tol or USUAL_TOLERANCES[method], seed, progress=progress, **given)
        found = firstorder.solve(_derivation(stated.model, signs), instance, method, settings, names)
    return replace(found, labels=labels_by_size(instance), legends=Legends(instance, names))


def _solve_convex(
    instance: Instance, signs: Convention, names: Sequence[str | None], tol: float | None, time_limit: float | None
) -> Solution:
    from dualderive.lp.scalar_rows import is_long_written_out
    from dualderive.numeric.clock import Clock

    problem, clock = instance.problem, Clock(time_limit)
    if is_long_written_out(problem):
        from dualderive.modelfile import written_out

        if found := written_out.solve(instance, signs, names, tol, clock):
            return found
    from dualderive.numeric import solve as conic

    found = conic.solve(
        problem, instance, convention=signs, names=names, tolerance=tol, time_limit=clock.limit, thorough=True
    )
    if found.status == "optimal" and any(constraint.kept for constraint in problem.constraints):
        return _with_bound(found, instance, signs, clock.limit)
    return found


def _derivation(problem: records.Problem, signs: Convention) -> records.Derivation:
    """For a first-order method, which needs no notes."""
    from dualderive import engine, lp
    from dualderive.analysis.chains import unchained
    from dualderive.analysis.normalise import with_form_completed

    # These methods work term by term, and take no equations that the problem lacks.
    plain = with_form_completed(problem)
    plain = replace(plain, abbreviations=plain.data_abbreviations) if unchained(plain) else plain
    if not lp.written_out(plain) and not (run := engine.dualise(plain, convention=signs)).flaws:
        return engine.record(run, engine.findings(run))
    from dualderive.api.symbolic import derive

    return derive(Problem(plain), signs=signs).model


def _with_bound(solution: Solution, instance: Instance, signs: Convention, time_limit: float | None) -> Solution:
    from dualderive.engine.decompose.relaxation import keeps_integer_subproblems, relaxation
    from dualderive.numeric.relaxation import with_bound

    if not keeps_integer_subproblems(instance.problem):
        return solution
    return with_bound(solution, relaxation(instance.problem, signs), instance, time_limit)


def arrays(problem: Source, data: Data) -> dict[str, Any]:
    """The data by position, as an exported CVXPY module takes it. Any labels are matched first."""
    from dualderive.numeric.data import as_data
    from dualderive.numeric.instance import Instance

    return Instance(of_one_level(problem).model, as_data(data)).data


def _check_options(method: Method, given: Mapping[str, Any]) -> None:
    for name, value in given.items():
        word = name.replace("_", "-")
        if method not in (takers := _TAKERS[name]):
            raise InputError(f"{word} does not apply to the method {method}", hint=f"it is for {' and '.join(takers)}")
        if name == "sampling":
            require_choice(word, value, SAMPLINGS)
        elif not (isinstance(value, Integral if name == "batch" else Real) and 0 < float(value) < math.inf):
            raise InputError(f"{word} must be a positive {'whole ' * (name == 'batch')}number, not {value!r}")
