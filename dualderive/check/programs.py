"""One problem, ready for many instances: its optimum, a second opinion on it, and feasible points."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import field, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from dualderive.analysis import implicit_domains, is_convex, normalise
from dualderive.analysis.curvature import problem_flaws
from dualderive.check.entries import bounds, magnitude, normal_draw, symmetrised
from dualderive.check.variants import coefficients
from dualderive.errors import InputError, Unfinished
from dualderive.expr import Constraint, Expr, Family, Symbol, declared_domain
from dualderive.expr.complex import real_part
from dualderive.immutable import immutable
from dualderive.model import Problem
from dualderive.numeric.canonical import Canonical
from dualderive.numeric.concrete import require_concrete
from dualderive.numeric.evaluate import Numbers, evaluate, value_of
from dualderive.numeric.instance import Instance
from dualderive.numeric.lowering import Lowering
from dualderive.numeric.solution import Solution, extended_value
from dualderive.numeric.solve import Compiled, solve
from dualderive.numeric.solver import program as conic
from dualderive.numeric.solver.convex import ACCURATE, Settings
from dualderive.numeric.violation import violation

Data: TypeAlias = Mapping[str, Any]
Point: TypeAlias = Mapping[Symbol, Numbers]

AGREEMENT = 1e-4  # two values are the same if their `distance` is at most this
SOLVERS = ("CLARABEL", "SCS", "HIGHS")
_ROUNDING = 1e-14
_ANY_POINT = Settings(1e-3, thorough=False, trusting=True)  # it need only be feasible, which is tested apart
_ANY_VALUE = Settings(math.inf, thorough=False, trusting=True)
_EDGE = 1e-7  # an argument this far outside its function's domain counts as on the edge


@immutable
class Optimum:
    """An infeasible or unbounded problem has an infinite value. A `local` one is only that of a feasible point."""

    status: Literal["optimal", "infeasible", "unbounded", "local", "unknown"]
    value: float | None = None
    point: Point = field(default_factory=dict)
    prices: tuple[Numbers | None, ...] = ()  # in the standard convention
    method: str = ""
    reason: str = ""  # why it is unknown
    error: float = 0.0  # of the value, as the solver estimates it
    constant: float = 0.0  # the part of the value that no variable affects
    columns: Numbers | None = None  # the point in the conic program

    @property
    def finite(self) -> bool:
        return self.value is not None and math.isfinite(self.value)

    @property
    def size(self) -> float:
        """Of the value, or of what the variables add to it if that is less."""
        return min(abs(self.value or 0), abs((self.value or 0) - self.constant))

    def known_to(self, error: float) -> Optimum:
        """With at least that error. A value that is all error is 0."""
        error = max(error, self.error)
        return replace(self, error=error, value=0.0 if self.finite and abs(self.value or 0) <= error else self.value)


def distance(value: float, other: float, unit: float | None = None) -> float:
    """In the `unit`. Without one it is never more than their difference, which suits only data of moderate size."""
    unit = 1 + min(abs(value), abs(other)) if unit is None else unit
    return 0.0 if value == other else abs(value - other) / min(max(unit, 1e-300), 1e300)


def unit_of(one: Optimum, other: Optimum) -> float:
    """What two optima are compared in. Ten times their errors is still `AGREEMENT`."""
    return min(one.size, other.size) + 10 * (one.error + other.error) / AGREEMENT


def apart(one: Optimum, other: Optimum) -> float:
    """The `distance` between two optima, which does not depend on the data's units. NaN if one is unknown."""
    return (
        math.nan if one.value is None or other.value is None else distance(one.value, other.value, unit_of(one, other))
    )


def attempt(problem: Problem, instance: Instance, tolerance: float | None = None) -> Solution:
    return _or_failure(lambda: solve(problem, instance, tolerance=tolerance))


def _or_failure(work: Callable[[], Solution]) -> Solution:
    """A problem that cannot be solved is a failure and not an exception."""
    try:
        return work()
    except Unfinished as error:
        return Solution("failed", reason=error.diagnostics[0].message)
    except np.linalg.LinAlgError:
        return Solution("failed", reason="a matrix that the problem inverts is singular at the solver's point")


class Program:
    """Solvers see the normal form. Their points are judged on the problem as it was written."""

    def __init__(self, problem: Problem) -> None:
        self.source = problem
        self.problem = replace(problem, constraints=tuple(constraint.closed for constraint in problem.constraints))
        self.normal = normalise(self.problem)
        self.convex = is_convex(self.normal)
        self.relaxes_to_convex = self.convex or not any(problem_flaws(self.normal))
        self._last: tuple[Data, Instance] | None = None
        self._compiled: tuple[Data, Compiled] | None = None

    @cached_property
    def conditions(self) -> list[Constraint]:
        """All that a feasible point meets: its constraints, its functions' domains, its variables' declarations."""
        lost = self.normal.constraints[len(self.problem.constraints) :]
        own = (c for variable in self.problem.variables for c in declared_domain(variable))
        return list(dict.fromkeys((*self.problem.constraints, *lost, *implicit_domains(self.normal), *own)))

    @cached_property
    def _lowering(self) -> Lowering:
        require_concrete(self.normal)
        return Lowering(self.normal)

    @cached_property
    def _coefficients(self) -> list[Family]:
        return list(dict.fromkeys(coefficients(self.problem)))

    @cached_property
    def _constants(self) -> list[Expr]:
        terms = self.normal.objective.terms.items()
        return [real_part(Expr({term: number})) for term, number in terms if not term.unknown]

    def undefined(self, data: Data, finite: bool = False) -> str:
        """Why the problem means nothing with this data, if so. 1/0 means nothing; log(0) is -∞, unless `finite`."""
        try:
            instance = Instance(self.problem, data)
            for family in self._coefficients:
                values = evaluate(family, instance)
                divides = any(exponent < 0 for term in family.body.terms for exponent in term.factors.values())
                if np.isnan(values).any() or ((divides or finite) and np.isinf(values).any()):
                    return "it divides by 0" if divides else "it applies a function outside its domain"
        except InputError as error:
            return error.diagnostics[0].message.removeprefix("with this data, ").replace("the problem", "it")
        return ""

    def variation(self, data: Data) -> float:
        """How much the objective varies among points of moderate size, up to 1."""
        instance, rng = self.instance(data), np.random.default_rng(0)
        points = ({s: rng.uniform(0, 2, instance.count(s.domain)) for s in self.problem.variables} for _ in range(4))
        values = [value_of(self.normal.objective, instance, point) for point in points]
        return min(1.0, max(values) - min(values)) if math.isfinite(sum(values)) else 1.0

    def optimum(self, data: Data, found: Optimum) -> Optimum:
        """With the objective's constant, and the error that rounding it adds."""
        constants = [value_of(constant, self.instance(data)) for constant in self._constants]
        if not math.isfinite(sum(constants)):
            return found
        rounding = _ROUNDING * (abs(found.value or 0) + sum(map(abs, constants)))
        return replace(found, constant=sum(constants)).known_to(rounding)

    def instance(self, data: Data) -> Instance:
        if self._last is None or self._last[0] is not data:
            self._last = data, Instance(self.problem, data, check=False)
        return self._last[1]

    def value_at(self, data: Data, point: Point) -> float:
        """NaN where it depends on how far an argument is moved into its domain, as x·log(x/0) does."""
        value, other = (value_of(self.problem.objective, self.instance(data), point, _EDGE * k) for k in (1, 100))
        return value if distance(value, other) <= AGREEMENT else math.nan

    def infeasibility(self, data: Data, point: Point, slack: float = _EDGE) -> float:
        """The worst excess, relative to the size of the point and of the constraint's sides."""
        instance, worst = self.instance(data), 0.0
        for constraint in self.conditions:
            excess = np.nan_to_num(violation(constraint, instance, point, slack=slack), nan=np.inf, posinf=np.inf)
            if (own := float(np.max(excess, initial=0))) > 1e-7:
                sides = evaluate(Family(constraint.domain, constraint.right), instance, point)
                own /= 1 + magnitude(point) + np.max(np.abs(sides[np.isfinite(sides)]), initial=0)
            worst = max(worst, own)
        return worst

    def solved(self, data: Data, tolerance: float = ACCURATE, solver: str | None = None) -> Optimum:
        """For a problem that is convex with this data, apart from any whole variables."""
        if not self.relaxes_to_convex:
            return self._judged(data, attempt(self.normal, self.instance(data), tolerance))
        return self._judged(data, self._solution(data, Settings(tolerance, solver, thorough=False)))

    def within(self, data: Data, radius: float) -> Optimum:
        """The same, with no entry of a variable larger than the radius."""
        return self._judged(data, self._solution(data, Settings(thorough=False), lambda own: own.within(radius)))

    def guessed(self, data: Data, radius: float = math.inf) -> float | None:
        """Where one run of a solver ends. That is no certificate, but it does not meet a given value by chance."""
        return extended_value(self._solution(data, _ANY_VALUE, lambda own: own.within(radius)), self.problem.sign)

    @np.errstate(all="ignore")
    def _solution(
        self, data: Data, settings: Settings, variant: Callable[[Canonical], conic.Program] | None = None
    ) -> Solution:
        """Solves in a row on the same data share one compilation, which costs more than they do."""

        def work() -> Solution:
            if self._compiled is None or self._compiled[0] is not data:
                self._compiled = data, Compiled(self.normal, self._lowering, self.instance(data))
            return self._compiled[1].solve(settings, variant)

        return _or_failure(work)

    def _judged(self, data: Data, solution: Solution) -> Optimum:
        if solution.status in ("infeasible", "unbounded"):
            return Optimum(solution.status, extended_value(solution, self.problem.sign), method=solution.solver)
        if solution.value is None:
            return Optimum("unknown", reason=solution.reason)
        # On the edge of a domain, noise makes a value infinite or a quotient wild: the normal form's is then as wild.
        instance, point = self.instance(data), solution.point
        written, normal = (value_of(own.objective, instance, point) for own in (self.problem, self.normal))
        if math.isfinite(written - normal) and distance(written, normal) > 1e-3:
            return Optimum("unknown", reason="at the solver's point, the objective as written has another value")
        if self._broken(instance, point):
            return Optimum("unknown", reason="the solver's point breaks a constraint as it is written")
        method = solution.solver if self.convex or solution.solver == "HIGHS" else "branch and bound"
        found = Optimum("optimal", solution.value, point, solution.prices, method, error=solution.error)
        return self.optimum(data, replace(found, columns=solution.columns))

    def _broken(self, instance: Instance, point: Point) -> bool:
        for written, normal in zip(self.problem.constraints, self.normal.constraints, strict=False):
            if written is not normal:
                own, solved = (violation(constraint, instance, point) for constraint in (written, normal))
                with np.errstate(invalid="ignore"):
                    if np.any(np.isfinite(own) & (own > np.maximum(solved, 0) + 1e-3 * (1 + magnitude(point)))):
                        return True
        return False

    def confirmed(self, data: Data, optimum: Optimum, within: float) -> bool:
        """Whether a second solve finds the same value, `within` so much. A search needs no second."""
        if optimum.value is None or optimum.method not in SOLVERS or not self.convex:
            return optimum.value is not None
        tolerance = min(max(within / 4 / (optimum.size or math.inf), 1e-6), 5e-3) if optimum.finite else 5e-3
        other = self.solved(data, tolerance, "CLARABEL" if optimum.method == "SCS" else "SCS")
        if other.value is None:  # SCS often has no answer at all
            other = self.solved(data, 1e-9)
        return other.value is not None and (other.value == optimum.value or abs(other.value - optimum.value) < within)

    def sharply(self, data: Data) -> tuple[float, float] | None:
        """The optimum of a convex problem as precisely as it can be had, and how far two solvers are apart on it."""
        first, second = (self.solved(data, 1e-10, solver) for solver in ("CLARABEL", "SCS"))
        if first.value is None or second.value is None or not (first.finite and second.finite):
            return None
        return first.value, abs(first.value - second.value) + first.error / 100

    def random_point(self, data: Data, rng: np.random.Generator, near: Optimum) -> Point | None:
        """A feasible point of a convex problem, drawn towards a random one around an optimum."""
        weight, instance = 0.1 / (1 + abs(near.value or 0)) if near.finite else 0.1, self.instance(data)
        solution = self._solution(data, _ANY_POINT, lambda own: own.pulled(weight, near.columns, rng))
        if solution.status != "optimal":
            return None
        idle = (own for own in self.problem.variables if own not in self.normal.mentioned and not own.kind.semidefinite)
        drawn = {own: symmetrised(own, normal_draw(own, instance.count(own.domain), rng), instance) for own in idle}
        return {**solution.point, **{own: np.clip(flat, *bounds(own)) for own, flat in drawn.items()}}


def between(point: Point, other: Point, share: float) -> dict[Symbol, Numbers]:
    return {symbol: (1 - share) * flat + share * other[symbol] for symbol, flat in point.items()}
