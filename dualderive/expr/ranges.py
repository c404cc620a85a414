"""From guards back to loops: the `for` clauses that list a domain's members, in order."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from dualderive.expr.nodes import ONE, Domain, Expr, Guard, Index, Symbol
from dualderive.immutable import immutable


@immutable
class Interval:
    """`index in first..last`."""

    index: Index
    first: Expr
    last: Expr

    @property
    def indices(self) -> tuple[Index, ...]:
        return (self.index,)


@immutable
class Members:
    """`indices in subset[family]`, in the order that the data lists them."""

    indices: tuple[Index, ...]
    subset: Symbol
    family: tuple[Expr, ...]


@immutable
class Loops:
    """Nested loops, outermost first, and the guards that are left to test inside them."""

    generators: tuple[Interval | Members, ...]
    conditions: tuple[Guard, ...]


def bounds(index: Index, guards: Iterable[Guard], slope: int) -> list[tuple[Expr, Guard]]:
    """The lower (slope 1) or upper (slope -1) bounds on an index, each with the guard that states it."""
    found = []
    for guard in guards:
        if end := guard.end:
            if end[0] is index and end[1] == slope:
                found.append((end[2], guard))
        elif index in guard.free and guard.kind in (">=", "=="):
            own = guard.expr.slope(index)
            if (own == slope or (own == -slope and guard.kind == "==")) and guard.expr.integral:
                found.append((guard.expr.solved_for(index), guard))
    return found


def at_an_end(expr: Expr, guards: Sequence[Guard]) -> Iterator[tuple[Expr, Expr]]:
    """Pairs c and e such that expr >= e wherever c >= 0, for an index that is multiplied by data: a·n >= n."""
    for term in expr.terms:
        for index in (a for a, e in term.factors.items() if isinstance(a, Index) and e == 1 and len(term.factors) > 1):
            moving = expr.where(lambda own, index=index: index in own.free)  # type: ignore[misc]
            slope = moving.substitute({index: ONE})
            if index in expr.free and slope * index.expr == moving:
                for side in (1, -1):
                    yield from ((side * slope, expr - moving + slope * end) for end, _ in bounds(index, guards, side))
                return


def implied_ranges(guards: Iterable[Guard]) -> list[Guard]:
    """The ranges of a subset's coordinates. Not those of its family: `j in U[k]` has no meaning without them."""
    subsets = ((guard.symbol.domain, guard.parts) for guard in guards if guard.kind == "in" and guard.symbol)
    return [
        placed
        for domain, place in subsets
        for declared, placed in zip(domain.guards, domain.guards_at(place), strict=True)
        if not declared.free.isdisjoint(domain.axes)
    ]


def in_reading_order(guards: Iterable[Guard]) -> tuple[Guard, ...]:
    """Tests of the indices alone, then of subsets, then of data: each may be what lets a later one be read."""

    def reads(guard: Guard) -> int:
        indexed = [symbol for symbol in guard.symbols if symbol.domain.outer.indices or symbol.role != "set"]
        return max((1 + (symbol.role != "set") for symbol in indexed if symbol.domain.indices), default=0)

    return tuple(sorted(guards, key=reads))


def loops(domain: Domain) -> Loops:
    """Loops over the domain, in the order of its indices wherever the guards allow it."""
    found = try_loops(domain)
    assert found is not None, f"an index has no range in {domain}"
    return found


def loops_in_order(domain: Domain) -> Loops:
    """Loops that bind the indices in their own order, as a declaration must."""
    plain = loops(domain)
    if tuple(index for generator in plain.generators for index in generator.indices) == domain.indices:
        return plain
    known = _with_consequences(list(domain.guards), list(reversed(domain.indices)))
    generators, used = [], set[Guard]()
    for position, index in enumerate(domain.indices):
        later = domain.indices[position:]
        lower, upper = (next(b for b in bounds(index, known, side) if b[0].free.isdisjoint(later)) for side in (1, -1))
        generators.append(Interval(index, lower[0], upper[0]))
        used |= {lower[1], upper[1]}
    return Loops(tuple(generators), tuple(guard for guard in domain.guards if guard not in used))


def try_loops(domain: Domain) -> Loops | None:
    waiting, conditions = dict.fromkeys(domain.indices), dict.fromkeys(domain.guards)
    generators: list[Interval | Members] = []
    while waiting:
        step = _next_generator(waiting, conditions)
        if (step := step or _next_generator(waiting, _with_consequences([*conditions], [*waiting]))) is None:
            return None
        generators.append(step[0])
        for index in step[0].indices:
            del waiting[index]
        for guard in step[1]:
            conditions.pop(guard, None)
    return Loops(tuple(generators), tuple(guard for guard in conditions if guard.truth is not True))


def _next_generator(
    waiting: Mapping[Index, None], known: Collection[Guard]
) -> tuple[Interval | Members, Sequence[Guard]] | None:
    is_ready = waiting.keys().isdisjoint
    for index in waiting:
        guards = [guard for guard in known if not index.free.isdisjoint(guard.free)]
        lower, upper = ([b for b in bounds(index, guards, slope) if is_ready(b[0].free)] for slope in (1, -1))
        if lower and upper:
            return Interval(index, lower[0][0], upper[0][0]), (lower[0][1], upper[0][1])
        for guard in guards:
            if guard.kind == "in" and guard.symbol:
                split = len(guard.parts) - guard.symbol.domain.rank
                family, coordinates = guard.parts[:split], [part.atom for part in guard.parts[split:]]
                indices = tuple(dict.fromkeys(c for c in coordinates if isinstance(c, Index) and c in waiting))
                if len(indices) == len(coordinates) and all(is_ready(part.free) for part in family):
                    return Members(indices, guard.symbol, family), (guard,)
    return None


def _with_consequences(guards: list[Guard], waiting: list[Index]) -> list[Guard]:
    """With the bounds that follow from subsets and from chains such as i <= j <= n."""
    known = guards + implied_ranges(guards)
    for index in waiting:
        pairs = [(low, high) for low, _ in bounds(index, known, 1) for high, _ in bounds(index, known, -1)]
        known += [Guard(">=", (high - low,)) for low, high in pairs]
    return known


def interval(index: Index, guards: Iterable[Guard]) -> Interval | None:
    """The range of an index, if one lower and one upper bound are all that the guards say of it."""
    own = dict.fromkeys([guard for guard in guards if not index.free.isdisjoint(guard.free)])
    lower, upper = bounds(index, own, 1), bounds(index, own, -1)
    if len(lower) == len(upper) == 1 and {lower[0][1], upper[0][1]} == set(own):
        return Interval(index, lower[0][0], upper[0][0])
    return None


def extent(index: Index, guards: Iterable[Guard]) -> Expr | None:
    """n, if the guards say of the index just that it is in 1..n."""
    found = interval(index, guards)
    return found.last if found and found.first == ONE else None


def shape(domain: Domain) -> tuple[Expr, ...]:
    """The sizes of a domain's axes, each of which counts from 1."""
    sizes = [extent(axis, domain.guards) for axis in domain.axes]
    assert all(size is not None for size in sizes), f"not a vector or a matrix: {domain}"
    return tuple(size for size in sizes if size is not None)
