"""Constraints, whole or by index, and bounds joined into chains."""

from __future__ import annotations

import contextlib
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from dualderive.expr import Call, Constraint, Domain, Entry, Expr, Group, Symbol
from dualderive.expr.linear import all_arguments, atoms, inline
from dualderive.expr.ranges import interval
from dualderive.functions.abstract import is_membership
from dualderive.functions.power import POWER
from dualderive.model import Problem
from dualderive.render.lift.axes import NeedsIndices
from dualderive.render.lift.monomials import positive_first
from dualderive.render.lift.operands import reads_better_by_index
from dualderive.render.lift.stacks import array_tree
from dualderive.render.lift.writer import Head, Writer
from dualderive.syntax import Compare, For, Member, Name, Tree
from dualderive.trees import call, children, numeral


class Line(NamedTuple):
    """What is written, and the constraints that it states, from left to right."""

    tree: Tree
    constraints: tuple[Constraint, ...]


def constraint_tree(writer: Writer, constraint: Constraint, by_index: bool = False) -> Tree:
    domain = constraint.domain
    if is_membership(constraint):
        inside, head = writer.within(domain, keep_hints=True)
        (member,) = children(inside.scalar(constraint.left, bracketed=False))
        return head.over(member)
    if constraint.entrywise:
        whole = writer.style.matrices or (
            writer.typeset and writer.style.blocks and _has_unindexed_axes(writer, domain)
        )
        for rank in _ranks(writer, constraint) if whole and not by_index else ():
            with contextlib.suppress(NeedsIndices):
                return _whole(writer, constraint, domain.with_rank(rank))
        inside, head = writer.within(domain, keep_hints=True)
        sides = (inside.scalar(side, bracketed=False) for side in (constraint.left, constraint.right))
        return head.over(_related(sides, constraint))
    inside, head = writer.within(domain.outer, keep_hints=True)
    if constraint.cone is not None:
        cone: Tree = Name(constraint.cone.name)
        vector = array_tree(inside, domain.inner, constraint.left - constraint.right, bracketed=False)
        return head.over(Member((vector,), cone if constraint.relation == "in" else call("dual", cone)))
    # One side must show that it is a matrix.
    left = array_tree(inside, domain.inner, constraint.left, False) if constraint.left or not constraint.right else None
    right = array_tree(inside, domain.inner, constraint.right, False) if constraint.right else None
    return head.over(_related((left or numeral(0), right or numeral(0)), constraint))


def _has_unindexed_axes(writer: Writer, domain: Domain) -> bool:
    axes = writer.axes(domain.with_rank(domain.rank or 1).inner) if domain.indices else None
    return any(not axis.indexed for axis in axes or ())


def _related(sides: Iterable[Tree], constraint: Constraint) -> Tree:
    return Compare(tuple(map(positive_first, sides)), (constraint.relation,))


def _ranks(writer: Writer, constraint: Constraint) -> Sequence[int]:
    """How many of its last indices to try to hide: its axes, or else those that the user never writes."""
    domain = constraint.domain
    if domain.rank or bounded_vector(writer, constraint):
        return [domain.rank or 1]
    ranges = [interval(index, domain.guards) for index in domain.indices[-2:]]
    unwritten = [own is not None and not writer.axis(own).indexed for own in ranges]
    return [rank for rank in range(len(ranges), 0, -1) if all(unwritten[-rank:])]


def bounded_vector(writer: Writer, constraint: Constraint) -> Symbol | None:
    """The vector whose every entry it compares with one scalar, which needs no index."""
    indexed = [side for side in (constraint.left, constraint.right) if side.free]
    entry = indexed[0].atom if len(indexed) == len(constraint.domain.indices) == 1 else None
    return (
        entry.symbol if isinstance(entry, Entry) and len(entry.place) == writer.shape(entry.symbol).rank == 1 else None
    )


def _whole(writer: Writer, constraint: Constraint, domain: Domain) -> Tree:
    inside, head = writer.within(domain.outer, keep_hints=True)
    axes, sides = inside.axes(domain.inner), (constraint.left, constraint.right)
    if not axes or all(side.free.isdisjoint(domain.axes) for side in sides):
        raise NeedsIndices
    if reads_better_by_index(inside, sides, axes):
        raise NeedsIndices
    return head.over(_related((inside.sum(side, axes, bracketed=False) for side in sides), constraint))


class _Bound(NamedTuple):
    """An inequality as a bound on its `middle`, from above if `direction` is +1."""

    head: Head
    middle: Tree
    limit: Tree
    direction: int


def _unpacked(tree: Tree) -> tuple[Head, Tree]:
    return (Head(tree.clauses, tree.condition), tree.body) if isinstance(tree, For) else (Head((), None), tree)


def _as_bound(line: Line) -> _Bound | None:
    """If one side is data or a single term."""
    (constraint, *others), (head, body) = line.constraints, _unpacked(line.tree)
    if others or constraint.written or constraint.relation not in ("<=", ">=") or not isinstance(body, Compare):
        return None
    left, right = body.operands
    if not constraint.left.unknown and (constraint.right.unknown or constraint.left.number is not None):
        return _Bound(head, right, left, -constraint.direction)
    short = len(constraint.right.terms) == 1 or not constraint.right.unknown or constraint.name
    return _Bound(head, left, right, constraint.direction) if short else None


def chained(lines: Sequence[Line]) -> list[Line]:
    """With the links of the user's chains together again, and two bounds on one expression made into a chain."""
    found: list[Line] = []
    waiting: dict[Hashable, tuple[int, _Bound]] = {}
    for line in lines:
        (constraint,) = line.constraints
        if constraint.written and found and (longer := _continued(found[-1], line)):
            found[-1] = longer
            continue
        if bound := _as_bound(line):
            # A long row's expression has its hash already, and its tree has not.
            side = constraint.left if bound.direction == constraint.direction else constraint.right
            key = (
                bound.head,
                bound.middle if constraint.domain.indices else side,
                constraint.kept,
                constraint.name is None,
            )
            if opposite := waiting.pop((key, -bound.direction), None):
                position, other = opposite
                both = (*found[position].constraints, constraint)[:: bound.direction]
                lower, upper = (other.limit, bound.limit)[:: bound.direction]
                found[position] = Line(_between(lower, upper, bound), both)
                continue
            waiting.setdefault((key, bound.direction), (len(found), bound))
        found.append(line)
    return found


def perpendicular(first: Tree, second: Tree) -> Tree | None:
    """`a >= 0 perp b >= 0`, if the two inequalities have one `for`."""
    (head, left), (other, right) = _unpacked(first), _unpacked(second)
    if head != other or not isinstance(left, Compare) or not isinstance(right, Compare):
        return None
    return head.over(Compare(left.operands + right.operands, (*left.relations, "perp", *right.relations)))


def _between(lower: Tree, upper: Tree, bound: _Bound) -> Tree:
    return bound.head.over(Compare((lower, bound.middle, upper), ("<=", "<=")))


def _continued(before: Line, line: Line) -> Line | None:
    """The two as one chain, if the user wrote them so."""
    (head, start), (own_head, link) = _unpacked(before.tree), _unpacked(line.tree)
    last, (own,) = before.constraints[-1], line.constraints
    if not isinstance(start, Compare) or not isinstance(link, Compare) or last.written is None:
        return None
    middle, same = start.operands[-1], link.operands[0]
    if head != own_head or middle != same or middle.span != same.span or last.kept != own.kept:
        return None
    if (last.name is None) != (own.name is None):
        return None
    chain = Compare(start.operands + link.operands[1:], start.relations + link.relations)
    return Line(head.over(chain), (*before.constraints, own))


def boxed(problem: Problem, lines: Sequence[Line]) -> tuple[list[Line], set[Symbol]]:
    """With `0 <=` before each upper bound on the whole of a nonnegative variable; and those variables."""
    found, unsigned = list(lines), set[Symbol]()
    for position, line in enumerate(lines):
        variable = _bounded_above(line.constraints[0])
        if (
            variable
            and variable not in unsigned
            and (bound := _as_bound(line))
            and not _needs_its_sign(problem, variable)
        ):
            found[position] = line._replace(tree=_between(numeral(0), bound.limit, bound))
            unsigned.add(variable)
    return found, unsigned


def _bounded_above(constraint: Constraint) -> Symbol | None:
    entry = constraint.left.atom
    if constraint.name or constraint.kept or constraint.relation != "<=":
        return None
    if not isinstance(entry, Entry) or entry.symbol.role != "variable" or "nonnegative" not in entry.symbol.kind.words:
        return None
    domain = constraint.domain
    everywhere = set(entry.symbol.domain.guards_at(entry.place)) == set(domain.guards)
    one_each = len(entry.place) == len(domain.indices) and set(entry.place) == set(domain.entries)
    return entry.symbol if everywhere and one_each and not constraint.right.unknown else None


def _needs_its_sign(problem: Problem, variable: Symbol) -> bool:
    """Whether the proof of some curvature may rest on the variable's declared sign."""
    for body in problem.sides:
        curved = inline(body).where(lambda term: any(isinstance(a, Call | Group) and a.unknown for a in term.factors))
        for atom, _ in atoms(curved):
            if isinstance(atom, Call) and variable in atom.symbols:
                nested = any(_has_calls(argument.open()[1]) for argument in all_arguments(atom))
                if nested or atom.scale is not None or atom.head is POWER:
                    return True
    return False


def _has_calls(expr: Expr) -> bool:
    return any(call.unknown for call in expr.calls())
