"""Finite numbers in place of an instance's infinite bounds, for work that multiplies each bound by its multiplier."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from dualderive.expr import Symbol
from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.infinite import may_be_infinite
from dualderive.numeric.instance import Instance


def stand_ins(instance: Instance, times: float, beyond: Iterable[Numbers] = ()) -> dict[Symbol, Numbers]:
    """The parameters that hold ±∞, with that many times the largest number in the data or `beyond` in its place."""
    given = (own for own in instance.problem.given if own.role == "parameter" and own.name in instance.data)
    values = {own: value for own in given if isinstance(value := instance.value(own), np.ndarray | float)}
    infinite = {s: own for s, own in values.items() if may_be_infinite(s, instance.problem) and np.isinf(own).any()}
    sizes = map(np.abs, (*values.values(), *beyond) if infinite else ())
    far = times * max((np.max(own, where=np.isfinite(own), initial=1) for own in sizes), default=1)
    return {symbol: np.clip(own, -far, far) for symbol, own in infinite.items()}
