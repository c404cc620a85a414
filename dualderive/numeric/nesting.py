"""Between flat arrays and lists nested one level for each loop of a domain."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from dualderive.expr import Domain, Guard
from dualderive.immutable import immutable
from dualderive.numeric.evaluate import Numbers, Values, members_of
from dualderive.numeric.runtime.arrays import locate
from dualderive.numeric.source.axes import Axis, layout


@immutable
class Nest:
    """Numbers in order and, for each level of nesting, the length of each list on it."""

    values: Numbers
    levels: Sequence[Numbers]

    @staticmethod
    def of(data: Any, kind: type[float | complex] = float) -> Nest:
        """Raises ValueError or TypeError unless it holds numbers of that kind alone, all at one depth."""
        try:
            array = np.asarray(data)
        except ValueError:
            array = None
        if array is not None and array.dtype.kind in ("biuf" if kind is float else "biufc"):
            return Nest(array.astype(kind, copy=False).ravel(), regular_levels(array.shape))
        levels, nodes = [], [data]
        while nodes and all(_is_list(node) for node in nodes):
            levels.append(np.array([len(node) for node in nodes]))
            nodes = list(itertools.chain.from_iterable(nodes))
        if kind is complex:
            return Nest(np.array(list(map(_complex_number, nodes)), complex), levels)
        for node in nodes:
            if (
                isinstance(node, str | bytes | complex | np.complexfloating)
                or not hasattr(node, "__float__")
                or _is_list(node)
            ):
                raise ValueError(
                    "has numbers and lists side by side" if _is_list(node) else f"holds {str(node)[:40]!r}"
                )
        return Nest(np.array(nodes, float), levels)

    @cached_property
    def shape(self) -> tuple[int, ...] | None:
        """If it is a plain array."""
        even = all(level.size and level.min() == level.max() for level in self.levels)
        return tuple(int(level[0]) for level in self.levels) if even else None

    def fits(self, levels: Sequence[Numbers]) -> bool:
        """Whether it is nested like those levels, though it may leave some out, and empty lists too."""
        count = int(levels[-1].sum()) if levels else 1
        if count != self.values.size:
            return False
        wanted = _boundaries(levels)
        own = (ends for ends in _boundaries(self.levels) if len(ends) <= count)
        return all(any(np.array_equal(ends, other) for other in wanted) for ends in own if len(ends) > 2)


def _complex_number(node: Any) -> complex:
    """Text is as Python or MATLAB writes it: 1+2j, 1 + 2i."""
    try:
        return complex(
            re.sub(r"i(?=\)?$)", "j", "".join(node.split()).replace("−", "-")) if isinstance(node, str) else node
        )
    except (TypeError, ValueError):
        raise ValueError(
            "has numbers and lists side by side" if _is_list(node) else f"holds {str(node)[:40]!r}"
        ) from None


def _is_list(node: Any) -> bool:
    return isinstance(node, list | tuple) or (isinstance(node, np.ndarray) and node.ndim > 0)


def regular_levels(shape: Sequence[int], count: int = 1) -> list[Numbers]:
    return [np.broadcast_to(size, count * math.prod(shape[:depth])) for depth, size in enumerate(shape)]


def _boundaries(levels: Sequence[Numbers]) -> list[Numbers]:
    """For each level, the positions among the numbers at which its lists start and end."""
    found, below = [], None
    for level in reversed(levels):
        ends = np.concatenate([[0], np.cumsum(level)])
        below = ends if below is None else below[ends]
        found.append(np.unique(below))
    return found


def levels_of(domain: Domain, instance: Values) -> list[Numbers]:
    axes, shape = layout(domain), instance.shape(domain)
    irregular = max((k + 1 for k, axis in enumerate(axes) if not axis.range), default=0)
    steps = [step for axis in axes[:irregular] for step in axis.steps]
    starts = [k for k, step in enumerate(steps) if not isinstance(step, Guard)]
    levels, above = [], np.zeros((1, 0), int)
    for stop in [*starts[1:], len(steps)] if starts else ():
        members = members_of(Axis(steps[:stop]).domain, instance)
        owners = locate(above.T, members.T[: above.shape[1]]) if above.shape[1] else np.zeros(len(members), int)
        levels.append(np.bincount(owners, minlength=len(above)))
        above = members
    if 0 in shape[:irregular] and not starts:
        return [np.zeros(1, int)]
    return [*levels, *regular_levels(shape[irregular:], len(above))]


def nested(domain: Domain, values: Any, instance: Values) -> Any:
    if all(axis.range for axis in layout(domain)):
        return np.reshape(values, instance.shape(domain)).tolist()
    items = np.ravel(values).tolist()
    for level in reversed(levels_of(domain, instance)):
        items = [items[start:stop] for start, stop in itertools.pairwise([0, *np.cumsum(level).tolist()])]
    return items[0]


def matrices(domain: Domain, values: Numbers, instance: Values) -> list[Numbers]:
    """The square matrices over the domain's last two indices, in order, as views in stacks of equal size."""
    if not values.size:
        return []
    if all(axis.range for axis in layout(domain)[-2:]):
        return [values.reshape(-1, *instance.shape(domain)[-2:])]
    sizes = levels_of(domain, instance)[-2]
    pieces = np.split(values.ravel(), np.cumsum(sizes**2)[:-1])
    return [piece.reshape(1, size, size) for piece, size in zip(pieces, sizes, strict=True) if size]


def describe(levels: Sequence[Numbers]) -> str:
    """A shape in words, such as `3 x (2, 4, 3) x 2`."""

    def lengths(level: Numbers) -> str:
        if not level.size or level.min() == level.max():
            return str(level.max(initial=0))
        return f"({', '.join(map(str, level[:8]))}{', ...' * (level.size > 8)})"

    if len(levels) < 2:
        return f"a list of {lengths(levels[0])}" if levels else "one number"
    return " x ".join(map(lengths, levels))
