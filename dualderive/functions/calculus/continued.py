"""A smooth function on an interval, continued beyond it along its tangents.

Less its tangent at one end, such a function is monotone. Sums of them and of kinks make up every function by cases.
"""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Generic, Literal, NamedTuple, TypeVar

from dualderive import trees
from dualderive.expr import ZERO, Array, Call, Constraint, Expr
from dualderive.functions.absolute import ABS, POS
from dualderive.functions.base import holds, scalars, scale_of, simplified
from dualderive.functions.extremes import MAXIMUM, MINIMUM
from dualderive.functions.formats import Site
from dualderive.functions.function import Conjugate, Function, Slot, Tilt, function_of
from dualderive.functions.huber import HUBER
from dualderive.functions.power import SQUARE
from dualderive.prove import Facts
from dualderive.syntax import Compare, Conditional, Tree

_Part = TypeVar("_Part")
_Stretch = Literal["above", "below", "between"]


class _Parts(NamedTuple, Generic[_Part]):
    """A call's arguments. `far` is the upper end, with the slope and the height there, if there are two ends."""

    point: _Part
    settings: Sequence[_Part]
    end: _Part
    slope: _Part
    height: _Part
    far: Sequence[_Part]


class Continued(Function):
    """f(u) less its tangent at an end, for u above it, below it or between it and another. Elsewhere it is linear."""

    def __init__(self, function: Function, stretch: _Stretch) -> None:
        self.function, self.side, self.shape = function, -1 if stretch == "below" else 1, function.shape
        end: tuple[Slot, ...] = ("constant", "constant", "constant")
        self.slots = ("scalar", *function.slots[1:], *end * (1 + (stretch == "between")))
        super().__init__(f"{function.name} {stretch}")

    def _parts(self, arguments: Sequence[_Part]) -> _Parts[_Part]:
        k = len(self.function.slots)
        end, slope, height, *far = arguments[k:]
        return _Parts(arguments[0], arguments[1:k], end, slope, height, far)

    def _values(self, call: Call) -> _Parts[Expr]:
        return self._parts([argument.scalar for argument in call.arguments])

    def _whole(self, call: Call, point: Expr | None = None) -> Call:
        first = call.arguments[0] if point is None else Array.of(point)
        return Call(self.function, (first, *self._parts(call.arguments).settings), scale=call.scale)

    def _inside(self, call: Call, point: Expr) -> Expr:
        own, scale = self._values(call), scale_of(call)
        return self._whole(call, point).expr - own.height * scale - own.slope * (point - own.end * scale)

    def tree(self, call: Call, arguments: Sequence[Tree]) -> Tree:
        own = self._parts(arguments)

        def minus(left: Tree, right: Tree) -> Tree:
            taken = tuple((-sign, term) for sign, term in trees.terms_of(right) if term != trees.ZERO)
            return trees.add(left, trees.summed(taken))

        def tangent(end: Tree, slope: Tree, height: Tree) -> Tree:
            return trees.add(height, slope if slope == trees.ZERO else trees.times(slope, minus(own.point, end)))

        first = tangent(own.end, own.slope, own.height)
        inside = minus(self.function.tree(self._whole(call), (own.point, *own.settings)), first)
        if not own.far:
            return Conditional(inside, Compare((own.point, own.end), (">" if self.side > 0 else "<",)))
        beyond = Conditional(minus(tangent(*own.far), first), Compare((own.point, own.far[0]), (">",)))
        return trees.add(Conditional(inside, Compare((own.end, own.point, own.far[0]), ("<", "<="))), beyond)

    def in_numpy(self, arguments: Sequence[str], many: bool = True) -> str:
        own = self._parts([f"({argument})" for argument in arguments])
        near = f"np.{'maximum' if self.side > 0 else 'minimum'}({own.point}, {own.end})"
        near = f"np.minimum({near}, {own.far[0]})" if own.far else near
        beyond = f" + ({own.far[1]} - {own.slope}) * np.maximum({own.point} - {own.far[0]}, 0)" if own.far else ""
        value = self.function.in_numpy([near, *own.settings], many)
        return f"({value} - {own.height} - {own.slope} * ({near} - {own.end}){beyond})"

    def epigraph(self, call: Call, site: Site) -> Expr:
        own, near = self._values(call), site.scalar()
        beyond = site.scalar("nonnegative") if own.far else ZERO
        site.require(holds(self.side * (near + beyond - own.point), ">="))
        return self._inside(call, near) + (beyond * (own.far[1] - own.slope) if own.far else beyond)

    def definition(self, call: Call) -> Expr | None:
        own = self._values(call)
        within = not own.far and Facts().nonnegative(self.side * (own.point - own.end))
        return self._inside(call, own.point) if within else None

    def curvature(self, call: Call, facts: Facts) -> int:
        return self.function.curvature(self._whole(call), facts)

    def sign(self, call: Call, facts: Facts) -> str:
        return ("", "nonnegative", "nonpositive")[self.curvature(call, facts)]

    def monotonicity(self, call: Call, slot: int, facts: Facts) -> int:
        return self.side * self.curvature(call, facts)

    def domain(self, call: Call) -> tuple[Constraint, ...]:
        return self.function.domain(self._whole(call)) if self.side < 0 else ()

    def is_barrier(self, call: Call, facts: Facts) -> bool:
        return self.side < 0 and self.function.is_barrier(self._whole(call), facts)

    def is_steep(self, call: Call, facts: Facts) -> bool:
        return self.function.is_steep(self._whole(call), facts)

    def gradient(self, call: Call) -> Mapping[int, Array] | None:
        own = self._values(call)
        near = (MAXIMUM if self.side > 0 else MINIMUM)(own.point, own.end)
        slopes = self.function.gradient(self._whole(call, MINIMUM(near, own.far[0]) if own.far else near))
        return slopes and scalars(slopes[0].scalar - own.slope)

    def conjugate(self, tilt: Tilt) -> Conjugate | None:
        """That of f, at the slopes which f has on the interval."""
        own, weight = self._values(tilt.call), tilt.weight * self.curvature(tilt.call, tilt.facts)
        turned = replace(tilt, call=self._whole(tilt.call), slopes=scalars(tilt.slope + weight * own.slope))
        if (whole := self.function.conjugate(turned)) is None:
            return None
        ends = [holds(self.side * tilt.slope, ">=")]
        ends += [holds(tilt.slope, "<=", weight * (own.far[1] - own.slope))] if own.far else []
        return Conjugate(
            whole.value + weight * (own.height - own.slope * own.end),
            (*ends, *whole.conditions),
            escape="the function is linear beyond an end of its curved part, and {} can run off there",
        )


_continued = functools.cache(Continued)


def squared_between(point: Expr, length: Expr | None, centred: bool = False) -> Expr:
    """The square on 0..length, or if `centred` on -length..length, continued."""
    if length is None:
        return SQUARE(POS(point))
    if centred:
        return HUBER(point, length)
    return _continued(SQUARE, "between")(point, ZERO, ZERO, ZERO, length, 2 * length, length * length)


def kink(point: Expr, side: int) -> Expr:
    """Its slope rises by 1 at 0: it is flat on the side opposite to this one, or for 0 even."""
    return POS(side * point) if side else ABS(point) / 2


def continued(call: Call, lower: Expr | None, upper: Expr | None, facts: Facts) -> tuple[Expr, Expr] | None:
    """The call on that range of its argument, less a tangent and continued; and that tangent.

    None unless it is a convex or concave function of one number, with a slope at each end.
    """
    function, point = function_of(call), call.arguments[0]
    fixed = not any(argument.unknown for argument in call.arguments[1:]) and call.scale is None
    if not (function.entrywise and fixed and function.curvature(call, facts) and function.is_smooth(call, facts)):
        return None
    described = []
    for end in (end for end in (lower, upper) if end is not None):
        there = call.with_first(Array.of(end))
        has_slope = facts.positive if function.is_steep(call, facts) else facts.nonnegative
        edges = [edge.left for edge in function.domain(call)]
        rooms = (end if edge == point.scalar else edge for edge in edges)
        if (slopes := function.gradient(there)) is None or any(room.unknown or not has_slope(room) for room in rooms):
            return None
        described += [end, simplified(slopes[0].scalar, facts), simplified(there.expr, facts)]
    head = _continued(function, "below" if lower is None else "above" if upper is None else "between")
    return head(*call.arguments, *described), described[2] + described[1] * (point.scalar - described[0])
