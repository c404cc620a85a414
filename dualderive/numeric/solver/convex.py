"""Solves a convex program: runs a solver, polishes its point, and tries other units until a certificate holds."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import field, replace

import numpy as np

from dualderive.immutable import immutable
from dualderive.numeric.clock import Clock
from dualderive.numeric.solver import faces
from dualderive.numeric.solver.backends import Claim, Pace, by_clarabel, by_highs, by_scs
from dualderive.numeric.solver.certificates import Errors, cleaned, descent_ray, farkas_ray, optimality_errors
from dualderive.numeric.solver.condensing import solved_condensed
from dualderive.numeric.solver.cones import Exponential, Power, Semidefinite
from dualderive.numeric.solver.polish import Newton, is_affordable
from dualderive.numeric.solver.program import Answer, Pair, Program
from dualderive.numeric.solver.towers import solved_in_towers
from dualderive.numeric.solver.units import Units, around, as_written, balanced, beyond, is_ordinary, with_unit_cost

EXACT = 1e-11  # a relative error that is put down to rounding
ACCURATE = 1e-6  # one that ends the search
ACCEPTABLE = 1e-5  # and one that will do when nothing better is found
_FAR = 1e3  # in ordinary units: a point or a multiplier that may be on its way to infinity
_ZOOMS = 4
_SMALL = 20_000  # nonzeros in a program that is quick to solve again
_SMALL_BLOCKS = 200_000  # and entries in the dense blocks that its matrices put in the factors: one of side 29
_NARROW = 4  # the widest second-order cone that Clarabel keeps as a dense block
_UNSEEN = 3  # a margin on an error that no second point shows
_NO_MULTIPLIERS = "No point is strictly feasible, and as far as a solver can tell, no multipliers exist."


@immutable
class Settings:
    tolerance: float = ACCURATE
    solver: str | None = None  # CLARABEL or SCS, to rule out the others
    thorough: bool = True  # whether to find out which digits are right, and whether the multipliers are unique
    clock: Clock = field(default_factory=Clock)
    trusting: bool = False  # whether a solver's word that it has converged will do, as the caller tests the answer


@immutable
class _Run:
    solver: str
    units: Units
    claim: Claim
    again: Callable[..., Claim] | None = None  # takes the number of steps

    @functools.cached_property
    def newton(self) -> Newton:
        return Newton(self.units.program, self.claim.filled)


@immutable
class _Candidate:
    run: _Run
    pair: Pair  # in the run's units
    errors: Errors
    exact: bool = False
    earlier: Pair | None = None  # the Newton step before, if they have converged

    @property
    def original(self) -> Pair:
        return self.run.units.original(self.pair)


def solve_convex(program: Program, settings: Settings, auxiliary: bool = False) -> Answer:
    """An `auxiliary` program serves another's solve: it leads to no further ones, and its answer is not explained."""
    search = _Search(program, settings, auxiliary)
    answer = search.certified()
    if program.cones.curved and not (auxiliary or settings.trusting):
        doubtful = answer is None or (answer.status == "optimal" and search.may_be_a_mirage())
        answer = search.on_faces(answer) if doubtful else answer
    if answer is None and search.best and search.best.errors.worst < 1:
        return Answer("failed", reason=f"the best point found has a relative error of {search.best.errors.worst:.1g}")
    return answer or Answer("failed", reason=search.doubt)


class _Search:
    def __init__(self, program: Program, settings: Settings, auxiliary: bool) -> None:
        self.program, self.settings, self.auxiliary = program, settings, auxiliary
        blocks = sum(own.count * own.width**2 for own in program.cones.curved if isinstance(own, Semidefinite))
        self.small = program.A.nnz + program.P.nnz <= _SMALL and blocks <= _SMALL_BLOCKS
        # Balancing a large program takes about half as long as solving it.
        plain = (units(program) for units in ([as_written] if self.small else [as_written, with_unit_cost]))
        home = next((own for own in plain if is_ordinary(own.program, strictly=self.small)), None)
        self.ordinary, self.home = home is not None, home or balanced(program)
        self.best: _Candidate | None = None
        self.settled: list[_Candidate] = []  # with small residuals, whatever their gaps
        self._tower_claims: dict[Pace, Claim | None] = {}
        self._rays_to_seek = set() if auxiliary else {"infeasible", "unbounded"}
        self.doubt = "no solver found a point that passes the checks"

    def certified(self) -> Answer | None:
        for run in self._runs():
            if self.settings.trusting and run.claim.converged:
                return self._as_claimed(run)
            if run.claim.status == "optimal":
                self._consider(run)
                if self.best and self._suffices(self.best):
                    return self._optimum(self.best)
                if self.ordinary and not self.settings.thorough and (answer := self._zero()):
                    return answer
            elif answer := self._without_optimum(run):
                return answer
        if self.best and self.best.errors.worst <= max(ACCEPTABLE, self.settings.tolerance):
            return self._optimum(self.best)
        return self._zero() or self._within_rounding()

    def _as_claimed(self, run: _Run) -> Answer:
        if run.claim.status != "optimal":
            return Answer("infeasible" if run.claim.status == "infeasible" else "unbounded", run.solver)
        x, z = run.units.original(run.claim.pair)
        return Answer("optimal", run.solver, value=self.program.value(x), x=x, z=z)

    def _zero(self) -> Answer | None:
        """An infimum of 0, as of 1/x, leaves no size to measure the error against but the data's."""
        ranked = sorted(self.settled, key=lambda own: own.errors.drift)
        near = ranked[0] if ranked else None
        if not near or not abs(self.program.value(near.original.x)) / 10 <= near.errors.drift <= 1e-8 * self.home.cost:
            return None
        answer = self._against_the_data(near)
        error = abs(answer.bound) + answer.value_error
        # An entry that moves on while the value falls is not known.
        further = (own.original for own in ranked if own.errors.drift > 1e6 * near.errors.drift)
        answer = replace(answer, earlier=next(further, answer.earlier))
        return replace(
            answer, value=0.0, value_error=error, notes=(f"The value is 0 to within {2 * error:.0e}.", *answer.notes)
        )

    def _within_rounding(self) -> Answer | None:
        """The value of a close fit is so small beside its terms that their rounding leaves it few digits."""
        best = min(self.settled, key=lambda own: own.errors.gap, default=None)
        if not best or self.auxiliary or not self.settings.thorough or best.errors.gap > 0.1:
            return None
        if best.errors.drift > min(1e-12 * self._terms(best.original), 1e-8 * self.home.cost):
            return None
        answer = self._against_the_data(best)
        note = f"Rounding leaves the value known only to within {2 * answer.value_error:.0e}."
        return replace(answer, notes=(note, *answer.notes))

    def _against_the_data(self, best: _Candidate) -> Answer:
        """With its gap measured in an ordinary size of the objective."""
        self.best = replace(best, errors=best.errors._replace(size=self.home.cost))
        return self._optimum(self.best)

    def _runs(self) -> Iterator[_Run]:
        """In each of two sets of units, one run and then more in the units of the last point."""
        program, clock, only = self.program, self.settings.clock, self.settings.solver
        if only == "SCS":
            yield _Run("SCS", self.home, by_scs(self.home.program, clock, 1e-9))
            return
        if not self.small and self.settings.tolerance >= ACCURATE:
            yield from self._quick_runs()
        for cautious in (False, True):
            pace: Pace = "cautious" if cautious else "usual"
            start = self.home if not cautious else balanced(program) if self.ordinary else as_written(program)
            units = start
            for zoom in range(_ZOOMS + 1):
                first = not (zoom or cautious) and self.settings.tolerance >= ACCURATE
                again = functools.partial(by_clarabel, units.program, clock, 1e-9 if first else 1e-12, pace)
                yield (run := _Run("CLARABEL", units, again(), again))
                stalled = not (zoom or cautious or run.claim.converged)
                if stalled and (claim := self._in_towers("usual")):
                    yield _Run("CLARABEL", units, claim)
                if not (only or program.cones.curved or program.P.nnz):
                    yield _Run("HIGHS", units, by_highs(units.program, clock))
                if run.claim.status == "optimal" and np.isfinite(run.claim.pair.x).all():
                    units = units.then(around(units.program, run.claim.pair.x))
                elif run.claim.status == "infeasible" and program.cones.curved and not first:
                    units = units.then(beyond(units.program, run.claim.pair.z))
                elif not first:
                    break

    def _quick_runs(self) -> Iterator[_Run]:
        """Clarabel stalls among many power cones, and in a wide second-order cone unless it refines its steps."""
        program, clock, curved = self.home.program, self.settings.clock, self.home.program.cones.curved
        wide = any(own.width > _NARROW and not isinstance(own, Semidefinite) for own in curved)
        pace: Pace = "usual" if wide else "hasty"
        if claim := self._in_towers(pace):
            yield _Run("CLARABEL", self.home, claim)
        elif not (wide or any(isinstance(own, Power) for own in curved)):
            claim = solved_condensed(program, lambda own: by_clarabel(own, clock, _before_polishing(program), pace))
            yield _Run("CLARABEL", self.home, claim)

    def _in_towers(self, pace: Pace) -> Claim | None:
        """In the home units. The first run may have been the one that a stall then asks for."""
        if pace not in self._tower_claims:
            run = functools.partial(by_clarabel, clock=self.settings.clock, tolerance=1e-10, pace=pace)
            self._tower_claims[pace] = solved_in_towers(self.home.program, run)
        return self._tower_claims[pace]

    def _suffices(self, best: _Candidate) -> bool:
        """A small linear or quadratic program is expected to come out exactly."""
        demanding = self.small and self.settings.thorough and not self.program.cones.curved
        return best.exact or (best.errors.worst <= self.settings.tolerance and not demanding)

    def _consider(self, run: _Run) -> None:
        program, (x, z) = run.units.program, run.claim.pair
        start = Pair(x, z if program.c.any() or program.P.nnz else np.zeros(len(z)))
        rough = self._judged(run, start)
        if not self.settings.thorough and rough.errors.worst <= self.settings.tolerance:
            return
        last, change = start, math.inf
        for pair in run.newton.steps(start) if rough.errors.residual < math.inf else ():
            self.settings.clock.check()
            for clean in _with_zeros(pair):
                errors = self._errors(run.units.original(clean))
                if errors.residual <= EXACT and errors.worst <= 100 * EXACT:
                    self.best = _Candidate(run, clean, errors, exact=True)
                    return
                if errors.worst < 1e-2:
                    break
            change, before = max(map(_distance, pair, last)), change
            if change <= 1e-10 or change > before or not self.small:
                self._judged(run, pair, last if change <= 1e-9 else None)
                if change <= 1e-10 or change > before:
                    return
            last = pair
        if last is not start:
            self._judged(run, last)

    def _judged(self, run: _Run, pair: Pair, earlier: Pair | None = None) -> _Candidate:
        original = run.units.original(pair)
        ordinary = self.home.sizes(*(min(own, 1.0) for own in self._reach(original)))
        candidate = _Candidate(run, pair, self._errors(original, ordinary), earlier=earlier)
        if self.best is None or candidate.errors.worst < self.best.errors.worst:
            self.best = candidate
        if candidate.errors.residual <= ACCURATE:
            self.settled.append(candidate)
        return candidate

    def _errors(self, pair: Pair, ordinary: Pair | None = None) -> Errors:
        return optimality_errors(self.program, pair, self.home.cost, ordinary, _FAR * self._unit.x)

    @functools.cached_property
    def _unit(self) -> Pair:
        return self.home.sizes()

    def _reach(self, pair: Pair) -> tuple[float, float]:
        """The largest entries of a point and of its multipliers, in ordinary units."""
        x, z = (float(np.max(np.abs(own) / unit, initial=0)) for own, unit in zip(pair, self._unit, strict=True))
        return x, z

    def _is_far_out(self) -> bool:
        return self.best is not None and self._reach(self.best.original)[0] > _FAR

    def may_be_a_mirage(self) -> bool:
        """Without an interior, points can miss the feasible set by mere rounding and yet do much better."""
        assert self.best
        program, pair = self.home.program, self.best.original
        legs = (program.b - program.A @ (pair.x / self.home.columns))[program.cones.legs]
        let_off = legs.min() < ACCURATE < self._errors(pair).residual
        return self._is_far_out() or bool(let_off)

    def _terms(self, pair: Pair) -> float:
        """The size of all that adds up to the Lagrangian."""
        sizes, x = self.program.sizes, np.abs(pair.x)
        return float(sizes.value(x) + np.abs(pair.z) @ (sizes.A @ x + sizes.b))

    def _optimum(self, best: _Candidate) -> Answer:
        units, (x, z) = best.run.units, best.original
        value, error = self.program.value(x), best.errors.drift + 2e-16 * self._terms(best.original)
        answer = Answer("optimal", best.run.solver, value=value, value_error=error, x=x, z=z)
        if not best.exact:  # the objective is flat at its optimum, so a point has half the digits of its value
            answer = replace(answer, error=max(best.errors.residual, math.sqrt(max(best.errors.gap, EXACT**1.5))))
        if self.auxiliary or not self.settings.thorough:
            return answer
        earlier = self._less_accurate(best)
        answer = replace(answer, earlier=earlier and units.original(earlier), units=units.sizes())
        if earlier is None:
            answer = replace(answer, error=_UNSEEN * answer.error)
        if best.exact and 1e-7 * abs(value) < error < 1e-2 * abs(value):  # rounding alone costs digits
            answer = replace(answer, error=error / abs(value))
        runaway = self.program.cones.curved and self._reach(best.original)[1] > _FAR ** (1 + best.exact)
        if runaway and faces.has_interior(units.program, self._auxiliary) is False:
            error = max(answer.error, math.sqrt(EXACT))
            return replace(answer, z=None, error=error, units=self._unit, notes=(_NO_MULTIPLIERS,))
        other = best.run.newton.other_multipliers(best.pair) if best.exact or best.earlier else None
        return answer if other is None else replace(answer, other_z=units.original(Pair(best.pair.x, other)).z)

    def _less_accurate(self, best: _Candidate) -> Pair | None:
        """A point whose distance from the best one shows that one's error."""
        if best.earlier or not self.small:
            return best.earlier
        if best.exact:  # Newton's method comes back to it with other rounding errors
            random = np.random.default_rng(0)
            start = Pair(*(own * random.normal(1, 1e-10, len(own)) for own in best.pair))
            return next(best.run.newton.steps(start), None)
        return best.run.again(max(best.run.claim.steps - 2, 1)).pair if best.run.again else None

    def _without_optimum(self, run: _Run) -> Answer | None:
        program, status, (x, z) = run.units.program, run.claim.status, run.claim.pair
        if status == "nothing":
            return None
        self.doubt = f"a solver calls the problem {status}, but its certificate does not hold"
        checked = functools.partial(farkas_ray if status == "infeasible" else descent_ray, program)
        ray = checked(z if status == "infeasible" else x)
        if ray is None and program.cones.curved and status in self._rays_to_seek:
            self._rays_to_seek.remove(status)
            shortest = faces.shortest_ray(program, status, self._auxiliary)
            ray = None if shortest is None else checked(shortest)
        if ray is None:
            return None
        if status == "infeasible":
            return Answer("infeasible", run.solver, z=run.units.original(Pair(np.zeros(len(x)), ray)).z)
        # A direction of descent shows only that the problem is unbounded or infeasible.
        feasible = solve_convex(self.program.without_objective(), replace(self.settings, thorough=False))
        return Answer("unbounded", run.solver, x=run.units.columns * ray) if feasible.status == "optimal" else feasible

    def _auxiliary(self, program: Program) -> Answer:
        settings = Settings(thorough=not program.cones.curved, clock=self.settings.clock)
        return solve_convex(program, settings, auxiliary=True)

    def on_faces(self, answer: Answer | None) -> Answer | None:
        """A second look, at an answer that may be a mirage or at the lack of one."""
        program = faces.reduced(self.home.program, self._auxiliary)
        if program is None:
            return Answer("infeasible", "CLARABEL", "a constraint could be met only in the limit")
        if program is not self.home.program:
            other = self._from_face(solve_convex(program, self.settings))
            agree = answer and abs(other.bound - answer.bound) <= 10 * (other.value_error + answer.value_error)
            return answer if agree and answer and answer.z is not None and not self._is_far_out() else other
        if answer and not self._is_far_out():
            return answer
        if not faces.has_interior(self.best.run.units.program if answer and self.best else program, self._auxiliary):
            return answer and Answer(
                "failed", reason="no strictly feasible point was found, and the solver's is too far out to trust"
            )
        if faces.reduced(faces.dual_constraints(program), self._auxiliary) is None:
            return Answer("unbounded", "CLARABEL", "the objective improves without limit, along a curve")
        return answer

    def _from_face(self, answer: Answer) -> Answer:
        """Its multipliers are those of other constraints."""
        columns, cost, none = self.home.columns, self.home.cost, np.zeros(len(self.program.b))
        earlier, units = (own and Pair(columns * own.x, none) for own in (answer.earlier, answer.units))
        answer = replace(answer, x=None if answer.x is None else columns * answer.x, z=None, other_z=None)
        if answer.value is None:
            return answer
        value, error = cost * answer.value, cost * answer.value_error
        return replace(answer, value=value, value_error=error, earlier=earlier, units=units, notes=(_NO_MULTIPLIERS,))


def _before_polishing(program: Program) -> float:
    """A first run's tolerance. With linear rows or exponential cones, polishing finds the last digits sooner."""
    kinds = {type(own) for own in program.cones.curved}
    return 1e-8 if not kinds else 1e-7 if kinds == {Exponential} and is_affordable(program) else 1e-9


def _with_zeros(pair: Pair) -> Iterator[Pair]:
    """A row whose terms all vanish holds only if they are exactly 0. These are the different guesses at which are."""
    counts = set()
    for level, scale in ((1e-13, 0), (0, 0), (1e-13, 1), (1e-10, 1)):
        clean = Pair(cleaned(pair.x, level, scale), cleaned(pair.z, level, scale))
        if (count := tuple(map(np.count_nonzero, clean))) not in counts:
            counts.add(count)
            yield clean


def _distance(values: np.ndarray, others: np.ndarray) -> float:
    return float(np.abs(values - others).max(initial=0) / max(np.abs(others).max(initial=0), 1e-6))
