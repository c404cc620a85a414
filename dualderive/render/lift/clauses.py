"""Guards as `for` clauses and `if` conditions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dualderive.expr import ONE, UNIT, Entry, Expr, Guard, Index, Symbol
from dualderive.expr.ranges import Interval, Members, in_reading_order
from dualderive.syntax import Clause, Compare, Logic, Member, Name, Range, Subscript, Tree

if TYPE_CHECKING:
    from dualderive.render.lift.writer import Writer

_REVERSED = {">=": "<=", ">": "<", "==": "==", "!=": "!="}


def clause(writer: Writer, generator: Interval | Members) -> Clause:
    names = tuple(writer.names[index] for index in generator.indices)
    if isinstance(generator, Members):
        return Clause(names, set_tree(writer, generator.subset, generator.family))
    last = generator.last.atom
    if generator.first == ONE and isinstance(last, Entry) and last.symbol.role == "size":
        return Clause(names, set_tree(writer, last.symbol, last.place))
    return Clause(names, Range(writer.index(generator.first), writer.index(generator.last)))


def set_tree(writer: Writer, symbol: Symbol, family: Sequence[Expr]) -> Tree:
    """`n`, `Y[i]`, `E` or `S[j]`."""
    return Subscript(Name(symbol.name), tuple(map(writer.index, family))) if family else Name(symbol.name)


def condition(writer: Writer, guards: Sequence[Guard]) -> Tree | None:
    if not guards:
        return None
    trees = tuple(_test(writer, guard) for guard in in_reading_order(guards))
    return trees[0] if len(trees) == 1 else Logic("and", trees)


def _test(writer: Writer, guard: Guard) -> Tree:
    if guard.kind == "or" and guard.truth is None:
        possible = (branch for branch in guard.branches if not any(own.truth is False for own in branch))
        tests = (condition(writer, [own for own in branch if not own.truth]) for branch in possible)
        first, *others = filter(None, tests)
        return Logic("or", (first, *others)) if others else first
    if guard.kind == "or":
        return _comparison(writer, ONE, "!=" if guard.truth else "==")
    if guard.symbol is None:
        return _comparison(writer, guard.expr, guard.kind)
    split = len(guard.parts) - guard.symbol.domain.rank
    container = set_tree(writer, guard.symbol, guard.parts[:split])
    return Member(tuple(map(writer.index, guard.parts[split:])), container, guard.kind == "not in")


def _comparison(writer: Writer, expr: Expr, relation: str) -> Tree:
    """`expr relation 0`, with an index alone on the left where that is possible."""
    indices = [index for index in writer.names if expr.slope(index) in (1, -1)]
    subject = next((index for index in (indices if relation in ("==", "!=") else reversed(indices))), None)
    varying = expr.where(lambda term: term != UNIT)
    if relation == ">=" and expr.integral and (number := expr.terms.get(UNIT, 0)) < 0:
        against_number = len(varying.terms) == 1
        # t < T for t <= T-1, and t > 1 for t >= 2
        if number == (-2 if against_number else -1):
            expr, relation = expr + 1, ">"
    lead = subject.expr if isinstance(subject, Index) else varying
    if lead and expr.terms[next(iter(lead.terms))] < 0:
        expr, relation = -expr, _REVERSED[relation]
    left = subject.expr if subject else expr.where(lambda term: term != UNIT and expr.terms[term] > 0)
    return Compare((writer.index(left), writer.index(left - expr)), (relation,))
