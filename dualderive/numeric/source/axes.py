"""How index tuples are laid out as the axes of an array.

An index with a fixed range gets an axis to itself. Indices that guards tie together share one, which runs over a table
of their members.
"""

from __future__ import annotations

import functools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TypeAlias

from dualderive.expr import Array, Domain, Expr, Guard, Index, Symbol, between, compare, member
from dualderive.expr.ranges import Interval, Members, implied_ranges, interval, loops
from dualderive.immutable import immutable
from dualderive.prove import Facts


@immutable
class Join:
    """The members of a subset that fit `parts`, of which `indices` are new and the others known."""

    indices: tuple[Index, ...]
    subset: Symbol
    parts: tuple[Expr, ...]


Step: TypeAlias = Interval | Join | Guard
Scope: TypeAlias = "Mapping[Index, Axis]"


class Axis:
    """The rows that some steps produce. With conditions alone it is a switch, which has one row or none."""

    def __init__(self, steps: Iterable[Step]) -> None:
        self.steps = tuple(steps)
        self.indices = tuple(index for step in self.steps if not isinstance(step, Guard) for index in step.indices)
        only = self.steps[0] if len(self.steps) == 1 else None
        self.range = only if isinstance(only, Interval) else None

    @property
    def single(self) -> bool:
        return self.range is not None and self.range.first == self.range.last

    @functools.cached_property
    def domain(self) -> Domain:
        return Domain(self.indices, tuple(guard for step in self.steps for guard in guards_of(step)))

    @functools.cached_property
    def key(self) -> Hashable:
        """Equal for axes that have the same rows in the same order."""
        names = {index: Index.numbered(-k) for k, index in enumerate(self.indices, 1)}
        return tuple(
            (0 if isinstance(step, Guard) else len(step.indices), *(guard.renamed(names) for guard in guards_of(step)))
            for step in self.steps
        )


def guards_of(step: Step) -> tuple[Guard, ...]:
    if isinstance(step, Interval):
        return between(step.first, step.index.expr, step.last)
    return (member(step.subset, *step.parts),) if isinstance(step, Join) else (step,)


def scope_of(axes: Iterable[Axis]) -> dict[Index, Axis]:
    return {index: axis for axis in axes for index in axis.indices}


@functools.lru_cache(maxsize=4096)
def layout(domain: Domain) -> tuple[Axis, ...]:
    """The axes of an array whose entries, read row by row, are in the domain's loop order."""
    found = loops(domain)
    switches = [guard for guard in found.conditions if not guard.free]
    conditions = [guard for guard in found.conditions if guard.free]
    generators = [_as_step(generator) for generator in found.generators]
    for k, step in enumerate(generators):
        own = [guard for guard in conditions if guard.free == set(step.indices)]
        if own and isinstance(step, Interval) and (part := narrowed(step, own, Facts())):
            generators[k], conditions = part, [guard for guard in conditions if guard not in own]
    tied = {index for guard in conditions for index in guard.free}
    for step in generators:
        reached = {index for guard in guards_of(step) for index in guard.free}
        tied |= reached if isinstance(step, Join) or len(reached) > 1 else set()
    places = [k for k, step in enumerate(generators) if not tied.isdisjoint(step.indices)]
    axes = [Axis([step]) for step in generators]
    if places:
        run = slice(places[0], places[-1] + 1)
        axes[run] = [Axis(_with_conditions(generators[run], conditions))]
    return (*([Axis(switches)] if switches else []), *axes)


def narrowed(whole: Interval, guards: Sequence[Guard], facts: Facts) -> Interval | None:
    """The part of a fixed range in which some guards hold, if the prover can tell that it is a range."""
    if whole.first.free or whole.last.free:
        return None
    if all(map(facts.given(guards_of(whole)).implies, guards)):
        return whole
    return interval(whole.index, facts.pruned_guards([whole.index], [*guards, *guards_of(whole)]) or ())


def _as_step(generator: Interval | Members) -> Interval | Join:
    if isinstance(generator, Interval):
        return generator
    return Join(generator.indices, generator.subset, (*generator.family, *(i.expr for i in generator.indices)))


def _with_conditions(generators: Sequence[Interval | Join], conditions: Iterable[Guard]) -> list[Step]:
    """Each condition as early as it can be tested. Those that look data up come last, once their indices are safe."""
    waiting = sorted(conditions, key=lambda guard: any(s.domain.indices and s.role != "set" for s in guard.symbols))
    steps: list[Step] = []
    known = set[Index]()
    for generator in generators:
        known.update(generator.indices)
        steps += [generator, *(guard for guard in waiting if guard.free <= known)]
        waiting = [guard for guard in waiting if not guard.free <= known]
    return steps


def table(indices: Sequence[Index], guards: Iterable[Guard]) -> Axis:
    """One axis over a closed domain, in whichever order lists it fastest."""
    waiting, left = list(indices), list(dict.fromkeys(guards))
    generators: list[Interval | Join] = []
    while waiting:
        step = _shortcut(waiting, left) or _as_step(loops(Domain(tuple(waiting), tuple(left))).generators[0])
        met = [*guards_of(step), *implied_ranges(guards_of(step))]
        if isinstance(step, Interval) and step.first == step.last:
            met.append(compare(step.index.expr, "==", step.first))
        generators.append(step)
        waiting = [index for index in waiting if index not in step.indices]
        left = [guard for guard in left if guard not in met]
    return Axis(_with_conditions(generators, left))


def _shortcut(waiting: Sequence[Index], guards: Sequence[Guard]) -> Interval | Join | None:
    """A step that lists only rows that are wanted: a subset's members, or the solution of an equation."""
    for guard in guards:
        new = [part.atom for part in guard.parts if not part.free.isdisjoint(waiting)]
        indices = tuple(dict.fromkeys(atom for atom in new if isinstance(atom, Index)))
        safe = not any(symbol.domain.indices for part in guard.parts for symbol in part.symbols)
        if guard.kind == "in" and guard.symbol and indices and len(indices) == len(new) and safe:
            return Join(indices, guard.symbol, guard.parts)
        if guard.kind == "==" and safe and len(own := guard.free.intersection(waiting)) == 1:
            (index,) = own
            if solved := interval(index, [guard]):
                return solved
    return None


@immutable
class Refinement:
    """An axis under a binder. It replaces its `parents`, outer axes whose rows it repeats or leaves out."""

    axis: Axis
    parents: tuple[Axis, ...]


def refine(scope: Scope, domain: Domain, facts: Facts) -> list[Refinement]:
    """The axes that a binder brings in: one for each group of indices that its guards connect."""
    parts: list[tuple[set[Index], list[Guard]]] = [({index}, []) for index in domain.indices]
    for guard in domain.guards:
        if guard.free:
            reached = {own for index in guard.free for own in (scope[index].indices if index in scope else (index,))}
            touched = [part for part in parts if not reached.isdisjoint(part[0])]
            guards = [*(own for part in touched for own in part[1]), guard]
            parts = [part for part in parts if reached.isdisjoint(part[0])]
            parts.append((reached.union(*(part[0] for part in touched)), guards))
    switches = [guard for guard in domain.guards if not guard.free and not facts.implies(guard)]
    found = [Refinement(Axis(switches), ())] if switches else []
    order = [*scope, *domain.indices]
    for indices, guards in sorted(parts, key=lambda part: min(map(order.index, part[0]))):
        parents = tuple(dict.fromkeys(axis for index, axis in scope.items() if index in indices))
        found.append(Refinement(_within(parents, [i for i in domain.indices if i in indices], guards, facts), parents))
    return found


def _within(parents: Sequence[Axis], indices: Sequence[Index], guards: Sequence[Guard], facts: Facts) -> Axis:
    every = [*(index for parent in parents for index in parent.indices), *indices]
    guards = [*guards, *(guard for parent in parents for guard in parent.domain.guards)]
    axis = table(every, guards)
    if len(every) > 1 or axis.range or not isinstance(first := axis.steps[0], Interval):
        return axis
    part = narrowed(first, [step for step in axis.steps if isinstance(step, Guard)], facts)
    return Axis([part]) if part else axis


def elements(batch: Sequence[Axis], domain: Domain) -> Axis:
    """One table of an argument's entries, for all the calls along some outer axes."""
    indices = [*(index for axis in batch for index in axis.indices), *domain.indices]
    guards = [*(guard for axis in batch for guard in axis.domain.guards), *domain.guards]
    axis = table(indices, [guard for guard in guards if guard.free])
    return Axis([*axis.steps, *(guard for guard in guards if not guard.free)])


def is_regular(array: Array, facts: Facts) -> bool:
    """Whether an argument has the same entries, and some, in every call."""
    domain, _ = array.open()
    return all(guard.free.issubset(domain.indices) for guard in domain.guards) and facts.nonempty(domain)
