"""Tries a reformulation, derived or claimed, against the inner problems solved directly."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from dualderive.analysis.recasting import recast
from dualderive.check.direct import Direct, Flatten, Unsettled, Visit
from dualderive.check.entries import sizes_of
from dualderive.check.optima import best
from dualderive.check.programs import AGREEMENT, Data, Optimum, Point, Program, distance
from dualderive.check.random_data import Style
from dualderive.check.report import Progress, Report, Trial, Verdict, figure
from dualderive.check.runs import with_sizes
from dualderive.check.sampling import Sampler
from dualderive.check.variants import invented, tightened
from dualderive.errors import InputError, Unfinished
from dualderive.expr import Symbol
from dualderive.expr.linear import replace_symbols
from dualderive.model import Problem
from dualderive.model.complementarity import factors
from dualderive.numeric import complementarity
from dualderive.numeric.instance import Instance
from dualderive.numeric.solution import extended_value
from dualderive.numeric.violation import nearest_allowed

_SAMPLES = 3
_STYLE = Style(largest=3, variations=0)
_BROKEN = 1e-3  # a relative excess that no solver's rounding explains
_MET = 1e-7
_MARGINS = (0.02, 0.5)
_OTHER_CHOICES = 6


class _Flat:
    """A problem of one level that is to have the optimum of the stated one, in variables of the same names."""

    def __init__(self, problem: Problem, direct: Direct, known: Program | None = None) -> None:
        """A `known` program of the same problem lends its lowering, and the instance that it last compiled."""
        self._known = known
        convex = None if complementarity.has_pairs(problem) else recast(problem)
        self.problem, self._direct = problem if convex is None or convex.changes_variables else convex.problem, direct
        named = {variable.name: variable for variable in problem.variables}
        self.same = {variable: named.get(variable.name) for variable in direct.variables}
        for variable, own in self.same.items():
            if own is None or len(own.domain.indices) != len(variable.domain.indices):
                hint = "the outer variables keep their names and shapes, and so do the follower's"
                raise InputError(
                    f"the reformulation has no variable `{variable.name}` of that shape", problem.span, hint
                )

    @cached_property
    def program(self) -> Program:
        return self._known if self._known and self._known.source is self.problem else Program(self.problem)

    @cached_property
    def loosened(self) -> tuple[Program, Symbol]:
        """With room in each inequality, but those of the stated problem that are certain."""
        margin = invented("parameter")
        moved = {old: new.at(*old.domain.entries) for old, new in self.same.items() if new and new is not old}
        certain = filter(self._direct.is_certain, self._direct.stated.constraints)
        loose = (c if c.is_equation or c.cone else tightened(c, -margin.entry) for c in self.problem.constraints)
        constraints = (*loose, *(own.map(lambda side: replace_symbols(side, moved)) for own in certain))
        return Program(replace(self.problem, constraints=constraints, given=(*self.problem.given, margin))), margin

    def optimum(self, data: Data, rng: np.random.Generator) -> Optimum:
        if not complementarity.has_pairs(self.problem):
            return best(self.program, data, rng)
        try:
            found = complementarity.solve(self.problem, Instance(self.problem, data, check=False))
        except Unfinished as error:
            return Optimum("unknown", reason=error.diagnostics[0].message)
        if found.status in ("infeasible", "unbounded"):
            return Optimum(found.status, extended_value(found, self.problem.sign))
        return Optimum("unknown" if found.value is None else "optimal", found.value, found.point, reason=found.reason)

    def outer(self, optimum: Optimum) -> Point:
        return {variable: optimum.point[own] for variable, own in self.same.items() if own}


@np.errstate(all="ignore")
def check_reformulation(
    stated: Problem,
    derived: Problem,
    flatten: Flatten,
    claimed: Problem | None = None,
    *,
    data: Mapping[str, Any] | None = None,
    samples: int | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    sampler: Sampler | None = None,
) -> Report:
    """`exact` if it agrees on each instance that shows anything, and `wrong` with a point at which it does not.

    A `sampler` of the derived problem that knows its dual finds bounded instances sooner.
    """
    direct = Direct(stated, flatten)
    ours = _Flat(derived, direct, sampler.primal if sampler else None)
    tested, wanted = ours if claimed is None else _Flat(claimed, direct), samples or _SAMPLES
    trials: list[Trial] = []
    for number, own in enumerate(_instances(ours.problem, data, 4 * wanted, seed, sampler)):
        if progress:
            progress("inner problems", sum(trial.verdict == "exact" for trial in trials), wanted)
        trials.append(_trial(direct, tested, ours, own, np.random.default_rng([abs(seed), number])))
        if trials[-1].verdict == "wrong" or sum(trial.verdict == "exact" for trial in trials) == wanted:
            break
    settled = tuple(trial for trial in trials if trial.verdict != "inconclusive")
    if not settled:
        reason = trials[-1].note if trials else "no random data met the declarations and assumptions"
        return Report("inconclusive", f"{reason}.", tuple(trials[-1:]), basis="none", seed=seed, sense=stated.sense)
    wrong = settled[-1] if settled[-1].verdict == "wrong" else None
    reason = wrong.note if wrong else "the reformulation agrees with the inner problems solved directly"
    found = Report(settled[-1].verdict, f"{reason}.", settled, wrong, seed=seed, sense=stated.sense)
    return replace(found, set_aside=len(trials) - len(settled), of_reformulation=True)


def _instances(
    flat: Problem, data: Mapping[str, Any] | None, most: int, seed: int, sampler: Sampler | None
) -> Iterator[Data]:
    if data is not None:
        yield with_sizes(Instance(flat, data))
        return
    unpaired = tuple(own for own in flat.constraints if not factors(own))
    sampler = sampler or Sampler(Program(replace(flat, constraints=unpaired)))
    yield from [] if sampler.drawer.symbols else [{}]
    for number in range(most if sampler.drawer.symbols else 0):
        with contextlib.suppress(Unfinished):
            yield sampler.sample(np.random.default_rng([abs(seed), seed < 0, number]), _STYLE).data


def _trial(direct: Direct, tested: _Flat, ours: _Flat, data: Data, rng: np.random.Generator) -> Trial:
    instance, found = Instance(direct.stated, data, check=False), tested.optimum(data, rng)
    try:
        verdict, note, value = _judged(direct, tested, ours, instance, found, rng)
    except Unsettled as why:
        verdict, note, value = "inconclusive", str(why), None
    return Trial(data, sizes_of(instance), verdict, value, found.value, "optimal", found.status, note=note)


def _judged(
    direct: Direct, tested: _Flat, ours: _Flat, instance: Instance, found: Optimum, rng: np.random.Generator
) -> tuple[Verdict, str, float | None]:
    """With the reason, and the stated problem's value at the point that shows it."""
    sign, claimed, value = direct.stated.sign, found.value, None
    if claimed is None:
        raise Unsettled(f"the reformulation was not solved: {found.reason}")
    opening = f"the reformulation's optimum is {figure(claimed)}"

    def is_below(one: float, other: float) -> bool:
        return sign * one < sign * other and distance(one, other) > 10 * AGREEMENT

    if found.finite:
        visit = Visit(direct, instance, tested.outer(found), rng)
        value = visit.value()
        if any(excess > _BROKEN for excess in visit.excesses()):
            return "wrong", "the reformulation's optimum breaks a constraint of the problem as it is stated", value
        if is_below(claimed, value) or (is_below(value, claimed) and visit.exact and found.status != "local"):
            return "wrong", f"{opening}, but the objective at that point is {figure(value)}", value
    for point in _rivals(direct, tested, ours, instance, found, rng) if found.status != "local" else ():
        with contextlib.suppress(Unsettled):
            rival = Visit(direct, instance, point, rng, local=False)
            if is_below(reached := rival.value(), claimed) and all(e <= _MET for e in rival.excesses()) and rival.exact:
                return "wrong", f"{opening}, but a feasible point reaches {figure(reached)}", reached
    if value is None:
        raise Unsettled(f"the reformulation is {found.status}")
    derived = claimed if tested is ours else ours.optimum(instance.data, rng).value
    if is_below(value, claimed) or derived is None or is_below(derived, claimed) or found.status == "local":
        raise Unsettled("a local search could not confirm the reformulation's optimum")
    return "exact", "", value


def _rivals(
    direct: Direct, tested: _Flat, ours: _Flat, instance: Instance, found: Optimum, rng: np.random.Generator
) -> Iterator[Point]:
    """Points that a reformulation which asks too much would have lost."""
    data = instance.data
    if tested is not ours and (other := ours.optimum(data, rng)).finite:
        yield ours.outer(other)
    if found.finite and direct.nesting.follower:
        start = tested.outer(found)
        for _ in range(_OTHER_CHOICES):
            moved = {
                v: nearest_allowed(v, start[v] * rng.uniform(0, 2, start[v].shape)) for v in direct.stated.variables
            }
            with contextlib.suppress(Unsettled):
                yield from filter(None, [direct.followed(instance, {**start, **moved}, rng)])
    elif found.finite:
        program, margin = tested.loosened
        optima = (best(program, {**data, margin.name: own}, rng) for own in _MARGINS)
        yield from (tested.outer(own) for own in optima if own.finite and own.point)
