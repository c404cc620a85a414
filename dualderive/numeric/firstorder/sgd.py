"""Projected stochastic subgradient descent, with a bound from the derived dual."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from dualderive.model import Derivation
from dualderive.numeric.evaluate import Numbers, value_of
from dualderive.numeric.firstorder.constants import gradient_bound, holding_an_optimum
from dualderive.numeric.firstorder.feasible import Feasible
from dualderive.numeric.firstorder.mean import Mean
from dualderive.numeric.firstorder.pricing import Dual
from dualderive.numeric.firstorder.refusal import Unsuited, require_plain
from dualderive.numeric.firstorder.region import Region
from dualderive.numeric.firstorder.run import EDGE, Certificate, Run
from dualderive.numeric.firstorder.terms import Ledger
from dualderive.numeric.instance import Instance

_CHECK_PASSES = 5  # the objective at two averages, the gradient at one, and the dual at two points
_ROUND_GROWTH = 0.3  # a round has this many steps for each that came before it
_LEAST_ROUND = 30  # steps
_LONGEST_ROUND = 5000  # steps, unless the least passes take more
_LEAST_ROUND_PASSES = 3
_LOOSE = 100  # a G this many times the gradients at the start would make the steps uselessly short
_FAR = 1e14  # a step this many diameters long ends where a linear function is least


def usual_batch(count: int) -> int:
    """Up to some hundred terms cost little more than one, since most of a step's time goes on calling NumPy."""
    return min(max(count, 32), 256)


class Descent:
    def __init__(self, derivation: Derivation, instance: Instance, run: Run) -> None:
        require_plain(derivation.primal.variables)
        if not derivation.convex:
            raise Unsuited("it is not proved convex")
        self._derivation, self._instance, self._run, settings = derivation, instance, run, run.settings
        self.mean = mean = Mean(derivation, instance)
        self._feasible = Feasible(mean.trees)
        if not mean.has_sums:
            raise Unsuited("its objective has no sum of terms to sample from")
        self._dual, self._random = Dual(derivation, mean.trees), np.random.default_rng(settings.seed)
        self._count = sum(part.count for part in mean.sampled)
        self._batch = settings.batch or usual_batch(max((part.count for part in mean.sampled), default=1))
        self._passes_a_step = self._batch * len(mean.sampled) / self._count if self._count else 1.0

        self.x = start = self._feasible.region.projected(np.zeros(mean.space.size))
        self._primal: tuple[float, Numbers] = math.inf, start
        self._bound = self._dual.value(self._dual.anchor), self._dual.anchor
        self._offer(start)
        if not math.isfinite(self._primal[0]):
            raise Unsuited("its objective is not finite at the feasible point nearest to 0, where the descent starts")
        self.region = holding_an_optimum(mean, self._feasible.region, start, self._bound[0], settings.diameter)
        self.diameter = self.region.diameter
        self.gradient_bound = settings.gradient_bound or gradient_bound(mean, self.region, start)
        run.passes += 4
        at_start = gradient_bound(mean, Region(start, start), start)
        if not math.isfinite(at_start):
            raise Unsuited("its gradient is not finite at the feasible point nearest to 0, where the descent starts")
        self._measured = settings.gradient_bound is None and not self.gradient_bound < _LOOSE * at_start
        self._least = _LOOSE / 2 * at_start  # keeps the first measured steps short
        self._squares = 0.0  # of all the sampled gradients' lengths
        self._checked_steps = 0
        self.average = start  # of all the iterates: the point that the guarantee speaks of
        # Averages with weights that grow with time, and so forget the start sooner.
        self._weight, self._late, self._ledger = 0.0, start, mean.ledger()

    def iterate(self) -> bool:
        """Whether it reached the tolerance before a limit."""
        run = self._run
        while True:
            value = self._primal[0]
            run.record(value - self._bound[0], value)
            if run.accepts(value - self._bound[0], value):
                return True
            wanted = min(max(_ROUND_GROWTH * run.steps, _LEAST_ROUND), _LONGEST_ROUND)
            wanted = max(wanted, _LEAST_ROUND_PASSES / self._passes_a_step)
            steps = int(min(wanted, run.steps_left(self._passes_a_step, reserve=_CHECK_PASSES + 2)))
            if not steps or not self.descend(steps):
                return False
            self._check()

    def descend(self, steps: int) -> bool:
        """A round of steps, whose iterates and multipliers join the averages. False if it was cut short."""
        run, mean, x = self._run, self.mean, self.x
        times = np.arange(run.steps + 1, run.steps + steps + 1)
        weights = times**2.0
        shares = weights / weights.sum()
        draws = [self._random.integers(part.count, size=(steps, self._batch)) for part in mean.sampled]
        # A term's multipliers are averaged over its own visits, which keeps them in their box or simplex.
        visits = [
            np.bincount(own.ravel(), shares.repeat(self._batch), part.count)
            for own, part in zip(draws, mean.sampled, strict=True)
        ]
        ledger, sums = mean.ledger(), np.zeros((2, len(x)))
        for k, (time, share) in enumerate(zip(times.tolist(), shares.tolist(), strict=True)):
            gradient = self.gradient(x, [own[k] for own in draws], ledger, share, visits)
            size = float(gradient @ gradient)
            if not math.isfinite(size):
                run.trouble = "a gradient is not finite"
            if run.late or run.trouble:
                return False
            sums[0] += x
            sums[1] += share * x
            x = self.region.projected(x - self._step(time, size) * gradient)
            run.passes += self._passes_a_step
        for part, own in zip(mean.sampled, visits, strict=True):
            if len(missed := np.flatnonzero(own == 0)):
                part.terms.take(missed).at(sums[1])[1](np.ones((2, len(missed))), ledger)
                run.passes += len(missed) / self._count
        self.x, self.average = x, (run.steps * self.average + sums[0]) / (run.steps + steps)
        run.steps += steps
        self._weight += weights.sum()
        new, old = weights.sum() / self._weight, self._ledger
        self._late = (1 - new) * self._late + new * sums[1]
        self._ledger = Ledger(
            (1 - new) * old.gradients + new * ledger.gradients, (1 - new) * old.prices + new * ledger.prices
        )
        return True

    def gradient(
        self, x: Numbers, batches: list[Numbers], ledger: Ledger, share: float, visits: list[Numbers]
    ) -> Numbers:
        """An unbiased one, from a batch of each sum's terms. The ledger's averages get this step's `share`."""
        ledger.gradients[0] = 0
        for part, rows, own in zip(self.mean.sampled, batches, visits, strict=True):
            weights = np.empty((2, len(rows)))
            weights[0], weights[1] = part.count / len(rows), share / own[rows]
            part.terms.take(rows).at(x)[1](weights, ledger)
        for part in self.mean.whole:
            weights = np.empty((2, part.count))
            weights[0], weights[1] = 1, share
            part.terms.at(x)[1](weights, ledger)
        gradient: Numbers = ledger.gradients[0]
        return gradient

    def _step(self, time: int, size: float) -> float:
        """D/(G√t), and at most 1/(μt) where the objective is μ-strongly convex.

        The cap does not weaken the guarantee, as the curvature pays for it. Nor, by Jensen's inequality, does taking
        the root mean square of the gradients so far for G.
        """
        self._squares += size
        divisor = (
            max(math.sqrt(self._squares), self._least) if self._measured else self.gradient_bound * math.sqrt(time)
        )
        step = self.diameter / divisor if divisor else 0.0
        return min(step, 1 / (self.mean.convexity * time)) if self.mean.convexity else step

    def _check(self) -> None:
        self._offer(self._late)
        self._offer_multipliers(self._late, self._ledger)
        self._offer_point(self.average, self.mean.sweep(self.average))
        self._run.passes += 1
        self._checked_steps = self._run.steps

    def _offer(self, x: Numbers) -> None:
        """A point, and the multipliers at it, which suit smooth terms better than averaged ones do."""
        ledger = self.mean.ledger()
        self._offer_point(x, self.mean.sweep(x, ledger))
        self._offer_multipliers(x, ledger)
        self._run.passes += 2

    def _offer_point(self, x: Numbers, value: float) -> None:
        if value < self._primal[0]:
            self._primal = value, x

    def _offer_multipliers(self, x: Numbers, ledger: Ledger) -> None:
        """The constraints get those that are best beside the terms': the normal after the longest safe step."""
        prices, gradient, region = ledger.prices.copy(), ledger.gradients[1], self._feasible.region
        held = ~region.outside_shapes | np.isfinite(region.lower) | np.isfinite(region.upper)
        if held.any() and (steepest := np.abs(gradient[held]).max()) > 0:
            rate = self.mean.curvature[held].min() or steepest / (_FAR * (np.abs(x).max() or 1))
            self._feasible.add_prices(x - gradient / rate, rate, prices)
        point = self._dual.point(prices, x)
        if (bound := self._dual.value(point)) > self._bound[0]:
            self._bound = bound, point
        self._run.passes += 1 + self._dual.rows_read
        self._dual.rows_read = 0

    def certificate(self) -> Certificate:
        """The best point, whose value is that of the objective as typed, and the best bound."""
        primal, (bound, dual_point) = self._derivation.primal, self._bound
        free = self.mean.space.point(self._feasible.region.projected(self._primal[1]))
        point = self.mean.trees.slacks.completed(free)
        self._run.passes += 1
        return Certificate(
            value_of(primal.objective, self._instance, point, EDGE),
            primal.sign * bound,
            point,
            {} if dual_point is None else self._dual.space.point(dual_point),
            self._facts(),
        )

    def _facts(self) -> dict[str, Any]:
        steps, bounded = self._checked_steps, math.isfinite(self.gradient_bound)
        return {
            "steps": steps,
            "batch": self._batch,
            "diameter": self.diameter,
            "gradient_bound": self.gradient_bound if bounded else None,
            "guarantee": 3 * self.gradient_bound * self.diameter / (2 * math.sqrt(steps))
            if steps and bounded
            else None,
        }
