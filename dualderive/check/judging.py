"""The verdict on one dual on one instance, from the optimal values."""

from __future__ import annotations

import math
from dataclasses import dataclass

from dualderive.check.entries import magnitude
from dualderive.check.programs import AGREEMENT, Data, Optimum, Program, distance
from dualderive.check.report import Verdict, figure
from dualderive.check.slater import BOXES

DIFFERENT = 5e-4  # values further apart than this differ, if a second solver confirms both
FAR_APART = 2e-2  # the same, where an optimum may not be attained
INVALID = "the bound is invalid"
_MODERATE = 200


@dataclass(frozen=True)
class Side:
    program: Program
    optimum: Optimum

    @property
    def moderate(self) -> bool:
        return magnitude(self.optimum.point) <= _MODERATE


@dataclass(frozen=True)
class Baseline:
    """What is known of an instance without the dual under test."""

    data: Data
    primal: Side
    slater: bool | None
    # Its optimum is the true d*: the primal itself where there can be no gap, else another statement of the dual.
    truth: Side | None

    @property
    def true_value(self) -> float | None:
        return self.truth.optimum.value if self.truth else None


@dataclass(frozen=True, slots=True)
class Judgement:
    verdict: Verdict
    note: str
    suspect: bool = False  # inconclusive, though the values are far apart where they should agree


def judge(baseline: Baseline, dual: Side) -> Judgement:
    p, d, true = baseline.primal.optimum.value, dual.optimum.value, baseline.true_value
    if d is None:
        return Judgement("inconclusive", f"d* is unknown: {dual.optimum.reason}")
    if fault := _fault(baseline, dual, d):
        return Judgement("wrong", fault)
    astray = true is not None and distance(d, true) > FAR_APART
    if p is None:
        return Judgement("inconclusive", f"p* is unknown: {baseline.primal.optimum.reason}")
    if distance(p, d) <= AGREEMENT and not (astray and math.isfinite(p)):
        return Judgement("strong", _without_gap(baseline.primal.optimum))
    if true is not None and distance(d, true) <= DIFFERENT and (gap := _gap(baseline, dual, p, d)):
        return Judgement("weak", gap)
    why = "the dual is not convex, so its optimum was only sought locally" if dual.optimum.status == "local" else ""
    note = f"p* = {figure(p)} and d* = {figure(d)} differ, but {why or 'not beyond the doubt that the solvers leave'}"
    return Judgement("inconclusive", note, suspect=astray and baseline.truth is baseline.primal)


def _fault(baseline: Baseline, dual: Side, d: float) -> str:
    primal, truth, data = baseline.primal, baseline.truth, baseline.data
    p, true, sign = primal.optimum.value, baseline.true_value, primal.program.problem.sign
    beyond = "above" if sign > 0 else "below"
    # A local optimum is still the value of a feasible point, and the true one is further out.
    settled = dual.optimum.status != "local" or dual.program.problem.sign == -sign
    if p is not None and sign * d > sign * p and settled:
        safe = truth is primal or primal.optimum.method in ("enumeration", "HIGHS")
        least = DIFFERENT if safe else FAR_APART if primal.moderate else math.inf
        if _differ(data, primal, dual, least):
            return f"{INVALID}: {_said('d*', dual.optimum)} is {beyond} {_said('p*', primal.optimum)}"
    if truth is None or true is None or truth.optimum.status == "local":
        return ""
    if primal.optimum.status == "infeasible" and math.isinf(d) and math.isinf(true):
        return ""  # Two right duals of an infeasible problem may be one unbounded and one infeasible.
    if dual.optimum.status == "local" and dual.program.problem.sign * (true - d) < 0:
        return ""  # A better search might close the difference.
    attained = truth is primal or (truth.moderate and dual.moderate and not primal.program.convex)
    values = f"{_said('d*', dual.optimum)}, but the Lagrange dual's optimum is {figure(true)}"
    if not _differ(data, truth, dual, DIFFERENT if attained else FAR_APART):
        if not (attained and _differ_slightly(data, truth, dual)):
            return ""
        values += f", a difference of {abs(d - true):.2g}"
    if dual.program.problem.sign == sign and dual.program.problem.variables:
        return f"it is no bound, as it {dual.program.problem.sense}s like the primal: {values}"
    if sign * d < sign * true:
        return f"the bound is valid here but loose: {values}"
    return f"{INVALID if truth is primal else 'the bound is too strong'}: {values}"


def _differ(data: Data, one: Side, other: Side, least: float) -> bool:
    assert one.optimum.value is not None and other.optimum.value is not None
    apart = distance(one.optimum.value, other.optimum.value)
    least = max(least, FAR_APART) if BOXES in (one.optimum.method, other.optimum.method) else least
    return apart > least and all(own.program.confirmed(data, own.optimum, min(apart / 5, 0.02)) for own in (one, other))


def _differ_slightly(data: Data, one: Side, other: Side) -> bool:
    """For a small slip, or any slip where the data is small or a constant large: it must dwarf the solvers' errors."""
    assert one.optimum.value is not None and other.optimum.value is not None
    noise = 1e-7 + 3e-6 * abs(one.optimum.value)
    solved = all(own.program.convex and own.optimum.finite and own.optimum.method != BOXES for own in (one, other))
    if not solved or abs(one.optimum.value - other.optimum.value) <= noise:
        return False
    first, second = (own.program.sharply(data) for own in (one, other))
    return bool(first and second and abs(first[0] - second[0]) > max(noise, 1000 * (first[1] + second[1])))


def _said(name: str, optimum: Optimum) -> str:
    return f"{name} = {figure(optimum.value)}" + ("" if optimum.finite else f" ({optimum.status})")


def _without_gap(primal: Optimum) -> str:
    if primal.status == "infeasible":
        return "the primal is infeasible, and the dual proves it by being unbounded"
    if primal.status == "unbounded":
        return "the primal is unbounded, so no bound exists and the dual is infeasible"
    return "p* = d*"


def _gap(baseline: Baseline, dual: Side, p: float, d: float) -> str:
    """Why a right dual falls short of p*, if it can."""
    primal, sign = baseline.primal, baseline.primal.program.problem.sign
    if sign * d > sign * p or baseline.truth is primal:
        return ""
    if math.isinf(p) and math.isinf(d):
        return "the primal and the dual are both infeasible"
    values = f"p* = {figure(p)} and d* = {figure(d)}"
    if primal.program.convex:
        certain = primal.optimum.method == BOXES and dual.moderate and _differ(baseline.data, primal, dual, FAR_APART)
        return f"{values}: the problem is convex, but no point is strictly feasible" if certain else ""
    if math.isinf(d):
        return f"{values}: the problem is not convex, and its dual is infeasible, so it gives no bound"
    if math.isinf(p):
        return f"{values}: the problem is infeasible, but it is not convex, and its dual does not show that"
    if primal.optimum.status == "local":
        found = f"d* = {figure(d)}, and the best point found has the value {figure(p)}"
        return f"{found}. The problem is not convex and the search local, so the gap is at most {figure(abs(p - d))}"
    means = "by " + primal.optimum.method.replace("HIGHS", "HiGHS") if primal.optimum.method else "exactly"
    return f"{values}: the problem is not convex, and the gap, with p* found {means}, is {figure(abs(p - d))}"
