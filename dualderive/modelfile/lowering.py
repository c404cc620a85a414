"""Turns a problem and its data into a model in numbers, if it is linear or quadratic."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from dualderive.errors import Unfinished
from dualderive.expr import Symbol
from dualderive.lp import multiplier_names
from dualderive.model import Problem
from dualderive.modelfile.matrix import Bounded, Entries, Matrix, between, distinct
from dualderive.numeric.canonical import Canonical
from dualderive.numeric.concrete import require_concrete
from dualderive.numeric.instance import Instance
from dualderive.numeric.lowering import Lowering, lowered
from dualderive.numeric.observed import with_observed_facts
from dualderive.numeric.statements import NotConvex, convex_form
from dualderive.numeric.tables.legends import Legends


def lower(problem: Problem, data: Mapping[str, Any], primal: Problem | None = None) -> Matrix:
    """A dual's data is read as its `primal` declares it. `abs` and its like add columns and rows."""
    if any(own.kind.complex for own in problem.variables) or not all(own.excess.real for own in problem.constraints):
        hint = "--format cvxpy takes them"
        raise Unfinished("a model file cannot hold complex variables or constraints", problem.span, hint)
    subject = "the problem" if primal is None or primal.sense == problem.sense else "its dual"
    require_concrete(problem)
    instance = Instance(primal or problem, data)
    try:
        lowering = lowered(problem)
    except NotConvex:
        try:
            lowering = Lowering(convex_form(with_observed_facts(problem, instance)))
        except NotConvex as error:
            raise Unfinished(f"{subject} is no linear or convex quadratic program", error.diagnostics[0].span) from None
    with np.errstate(all="ignore"):
        model = lowering.build(instance)
        canonical = Canonical(model.problem, model.variables.values())
        lowering.cancellation.mend(canonical, model, instance)
    program, is_met = canonical.program, lowering.data_conditions.hold(instance)
    if program.cones.curved:
        hint = "a model file holds linear constraints and a linear or quadratic objective; --format cvxpy takes others"
        raise Unfinished(f"{subject} is no linear or quadratic program", problem.span, hint)
    height, width = program.A.shape
    columns, rows, turns = [""] * width, [""] * height, np.ones(height)
    legends = Legends(instance)
    canonical.store_positions()
    for symbol, places in model.point().items():
        if symbol.kind.values != "sign":  # that is 2z - 1 for a binary column z
            _name(columns, places, symbol.name, symbol, legends)
    names = multiplier_names(problem)
    for position, places in model.prices().items():
        if position < len(problem.constraints):
            own = problem.constraints[position]
            name = own.name or (own.label.name if isinstance(own.label, Symbol) else names[position]) or "kept"
            _name(rows, np.abs(places), name, own, legends)
            turns[np.rint(np.abs(places[places != 0])).astype(int) - 1] = own.direction or 1
    binary, whole = canonical.discrete
    lower, upper = np.where(binary, 0, -np.inf), np.where(binary, 1, np.inf)
    kept = ~np.isposinf(program.b) | (np.arange(height) < program.cones.equations)
    costs = program.c.copy()
    for row, column, slope in zip(*canonical.signs, strict=True):
        (lower if slope > 0 else upper)[column], kept[row] = 0, bool(rows[row])
        if costs[column] * slope == np.inf:
            costs[column] = lower[column] = upper[column] = 0
    entries, bounds = sp.coo_array(program.A[kept]), (turns * program.b)[kept]
    if not (
        is_met and all(np.isfinite(own).all() for own in (costs, entries.data, bounds, program.P.data, program.offset))
    ):
        fault = "a number is infinite or undefined" if is_met else "a constraint without variables is false"
        raise Unfinished(f"with this data, {fault}", problem.span)
    sides = (turns * (np.arange(height) >= program.cones.equations))[kept]
    curvature = sp.coo_array(program.P)
    return Matrix(
        canonical.sign,
        canonical.sign * costs + 0.0,
        _without_noise(Entries(entries.row, entries.col, turns[kept][entries.row] * entries.data)),
        Bounded(
            _filled([rows[k] for k in np.flatnonzero(kept)], "row"),
            *between(bounds, sides),
        ),
        Bounded(_filled(columns, "aux"), lower, upper),
        canonical.sign * program.offset + 0.0,
        _without_noise(Entries(curvature.row, curvature.col, canonical.sign * curvature.data)),
        whole if whole.any() else None,
        problem.title,
    )


def _name(names: list[str], positions: Any, name: str, owner: Any, legends: Legends) -> None:
    """As `x(Seattle,Topeka)`. The positions count from 1, and 0 is none."""
    places = legends.of(owner.domain).places if owner.domain.indices else [()] * len(positions)
    for position, place in zip(np.rint(positions).astype(int).tolist(), places, strict=True):
        if position and not names[position - 1]:
            names[position - 1] = f"{name}({','.join(map(str, place))})" if place else name


def _filled(names: Sequence[str], stem: str) -> list[str]:
    return distinct([name or f"{stem}{k}" for k, name in enumerate(names, 1)])


def _without_noise(entries: Entries) -> Entries:
    """What is left of terms that cancel is lost in the rounding of its row and of its column."""
    sizes = np.abs(entries.values)
    largest = [np.zeros(own.max(initial=0) + 1) for own in entries[:2]]
    for maxima, places in zip(largest, entries, strict=False):
        np.maximum.at(maxima, places, sizes)
    return entries.where(sizes > 1e-15 * np.minimum(largest[0][entries.rows], largest[1][entries.columns]))
