"""Indices: the clauses that bind them, the conditions on them, and the subscripts that use them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from dualderive.errors import InputError
from dualderive.expr import ONE, Constraint, Domain, Expr, Guard, Index, Symbol, between, compare, either, member
from dualderive.expr.ranges import bounds, implied_ranges
from dualderive.parse import limits
from dualderive.parse.lookup import named, symbol_of
from dualderive.parse.scope import Scope
from dualderive.parse.source import counted, typed
from dualderive.parse.trees import Listed
from dualderive.parse.values import Value, spelt
from dualderive.prove.constants import with_values
from dualderive.syntax import Bracket, Clause, Compare, For, Keyword, Logic, Member, Name, Range, Subscript, Tree


@dataclass(frozen=True, slots=True)
class Loop:
    """The indices that some clauses bind, the scope inside them, and their plain spelling."""

    domain: Domain
    scope: Scope
    clauses: tuple[Clause, ...]
    condition: Tree | None

    def around(self, body: Tree, like: Tree) -> For:
        return For(body, self.clauses, self.condition, span=like.span)


@dataclass(frozen=True, slots=True)
class IndexSet:
    tree: Tree
    arity: int
    holds: Callable[[Sequence[Expr]], tuple[Guard, ...]]

    def domain(self, hints: Sequence[str]) -> Domain:
        indices = tuple(map(Index.fresh, hints))
        return Domain(indices, self.holds([index.expr for index in indices]))


def whole_number(tree: Tree, scope: Scope, what: str) -> Value:
    """An index, a bound or a size, with constants as their numbers."""
    if what == "an index" and isinstance(tree, Name):
        if (
            tree.text not in scope.indices
            and tree.text not in scope.context.names
            and not scope.context.names.is_size(tree.text)
        ):
            hint = f"give it a range, as in `for {tree.text} in n`; a sum's `for` goes inside its brackets"
            raise InputError(f"unknown index `{tree.text}`: no `for` here binds it", tree.span, hint)
    value = scope.with_sizing(what != "an index").value(tree)
    if value.body.unknown:
        hint = "use an index or an integer parameter; to multiply by a list, write `*` before it"
        raise InputError(f"{what} cannot depend on a variable, as `{typed(tree)}` does", tree.span, hint)
    if value.rank != 0:
        raise InputError(f"{what} must be one whole number, but {value}", tree.span, "give it an index of its own")
    body = with_values(value.body) if value.body.symbols else value.body
    if not body.integral:
        hint = "declare a parameter that serves as one `integer` or `member(n)`; a size needs no declaration"
        raise InputError(f"{what} must be an integer, and `{typed(tree)}` need not be one", tree.span, hint)
    return Value(value.tree, body)


def size_of(tree: Tree, scope: Scope) -> Value:
    size = whole_number(tree, scope, "a size")
    complaint = InputError(f"the size `{typed(tree)}` is less than 1", tree.span, "every size is at least 1")
    scope.require(Constraint(Domain(), size.body, ">=", ONE), lambda: complaint)
    return size


def index_set(tree: Tree, scope: Scope) -> IndexSet:
    if isinstance(tree, Bracket) and len(tree.items) == 1 and isinstance(tree.items[0], Name | Range):
        tree = tree.items[0]
    if isinstance(tree, Bracket | Listed):
        hint = "write a range such as `1..n`, or declare a subset under `sets`"
        raise InputError("an index cannot run over a list", tree.span, hint)
    if isinstance(tree, Range):
        first, last = (whole_number(end, scope, "a bound") for end in (tree.first, tree.last))
        resolved = Range(first.tree, last.tree, span=tree.span)
        return IndexSet(resolved, 1, lambda place: between(first.body, place[0], last.body))
    subset = named(tree, scope)
    if subset is None or subset.role != "set":
        size = size_of(tree, scope) if isinstance(tree, Name | Subscript) else whole_number(tree, scope, "a size")
        return IndexSet(size.tree, 1, lambda place: between(ONE, place[0], size.body))
    trees, family = tree.indices if isinstance(tree, Subscript) else (), subset.domain.outer
    if len(trees) != len(family.indices):
        message = f"the set `{subset.name}` takes {counted(len(family.indices), 'index', 'indices')}, not {len(trees)}"
        raise InputError(message, tree.span, "use it as it is declared")
    own = [whole_number(index, scope, "an index") for index in trees]
    at = [index.body for index in own]
    _check_range(subset.name, family, at, trees, scope, tree)
    resolved_set = replace(tree, indices=tuple(index.tree for index in own)) if isinstance(tree, Subscript) else tree
    return IndexSet(resolved_set, subset.domain.rank, lambda place: (member(subset, *at, *place),))


def loop(clauses: Sequence[Clause], test: Tree | None, scope: Scope) -> Loop:
    domain, resolved, bound = Domain(), [], set[str]()
    for clause in clauses:
        limits.check_indices(len(scope.domain.indices) + len(clause.names), clause.span)
        for name in clause.names:
            if name in bound:
                raise InputError(f"the index `{name}` is bound twice", clause.span, "give each index its own name")
            bound.add(name)
        over = index_set(clause.over, scope)
        if over.arity != len(clause.names) and (over.arity > 1 or typed(clause).startswith("(")):
            raise _wrong_arity(over, len(clause.names), clause)
        # `i, j in n` binds each of them.
        for names in [clause.names] if over.arity > 1 else [(name,) for name in clause.names]:
            own = over.domain(names)
            domain, scope = domain * own, scope.binding(own, names)
            resolved.append(Clause(names, over.tree, span=clause.span))
    guards, test = condition(test, scope) if test else ((), None)
    return Loop(Domain(domain.indices, domain.guards + guards), scope.given(guards), tuple(resolved), test)


def _wrong_arity(over: IndexSet, given: int, tree: Tree) -> InputError:
    name = typed(over.tree)
    example = "i" if over.arity == 1 else f"({', '.join('ijklmnpqrstuvwabcdefghxy'[: over.arity])})"
    message = f"a member of `{name}` has {counted(over.arity, 'index', 'indices')}, not {given}"
    declare = f"; a set of pairs is declared under `sets`, as in `{name}: subset(n, n)`" if over.arity == 1 else ""
    return InputError(message, tree.span, f"write `{example} in {name}`{declare}")


def condition(tree: Tree, scope: Scope, depth: int = 0) -> tuple[tuple[Guard, ...], Tree]:
    """Each part is read knowing that the parts to its left have not settled the matter."""
    if depth > limits.DEEPEST_BRACKETS:
        raise limits.too_deep(tree.span, "conditions")
    if isinstance(tree, Logic):
        branches, operands = [], []
        for operand in tree.operands:
            guards, resolved = condition(operand, scope, depth + 1)
            branches.append(guards)
            operands.append(resolved)
            scope = scope.given(guards if tree.operator == "and" else _negated(guards))
        resolved = Logic(tree.operator, tuple(operands), span=tree.span)
        if tree.operator == "and":
            return tuple(guard for branch in branches for guard in branch), resolved
        return _negated(branches[0]) if tree.operator == "not" else either(*branches), resolved
    if isinstance(tree, Member):
        over = index_set(tree.container, scope)
        if over.arity != len(tree.items):
            raise _wrong_arity(over, len(tree.items), tree)
        items = [whole_number(item, scope, "an index") for item in tree.items]
        guards = over.holds([item.body for item in items])
        resolved = Member(tuple(item.tree for item in items), over.tree, tree.negated, span=tree.span)
        return _negated(guards) if tree.negated else guards, resolved
    if not isinstance(tree, Compare) or {">>", "<<"} & set(tree.relations):
        hint = "compare scalars, as in `t > 1` or `i != j`, or write `i in S`"
        raise InputError(f"`{typed(tree)}` is not a condition", tree.span, hint)
    sides = [scope.with_sizing(False).value(operand) for operand in tree.operands]
    for side in sides:
        if side.body.unknown:
            message = f"a condition cannot depend on a variable, as `{typed(side.tree)}` does"
            raise InputError(
                message, side.tree.span, "conditions test indices and parameters; `max` or `pos` may serve"
            )
        if side.rank != 0:
            raise InputError(f"a condition compares scalars, but {side}", side.tree.span, "give it an index")
    bodies = [with_values(side.body) for side in sides]
    guards = tuple(map(compare, bodies, tree.relations, bodies[1:]))
    return guards, Compare(tuple(side.tree for side in sides), tree.relations, span=tree.span)


def _negated(guards: Sequence[Guard]) -> tuple[Guard, ...]:
    return either(*(guard.negated() for guard in guards))


def of_symbol(symbol: Symbol, tree: Tree, scope: Scope) -> Value:
    if symbol.role in ("set", "cone", "function"):
        name = symbol.name
        hints = {"set": f"`size({name})` counts it", "cone": f"write `x in {name}`", "function": f"write `{name}(x)`"}
        raise InputError(f"`{name}` is a {symbol.role}, not a value", tree.span, hints[symbol.role])
    if symbol.domain.indices:
        domain = symbol.domain.fresh()
        return Value.over(tree, symbol.at(*domain.entries), domain)
    entries = scope.context.entries
    if symbol not in entries:
        entries[symbol] = symbol.entry
    return Value(tree, entries[symbol])


def subscript(tree: Subscript, scope: Scope) -> Value:
    base, row = tree.base, False
    if isinstance(base, Name) and base.text not in scope.indices:
        symbol = symbol_of(base, scope, tree.indices)
        if symbol.role in ("set", "cone", "function") or not symbol.domain.indices:
            of_symbol(symbol, base, scope)
        domain, entry = symbol.domain, symbol.at
    else:
        whole = scope.value(base)
        base, domain, entry = whole.tree, whole.domain, whole.array.at
        row = whole.row
        scope.context.loose_guards = True
    name, count = typed(base), len(domain.indices)
    if len(tree.indices) > count:
        has = f"takes at most {counted(count, 'index', 'indices')}" if count else "is a scalar and takes no index"
        hint = "check its declaration; to multiply by a list, write `*` before it"
        raise InputError(f"`{name}` {has}, but has {len(tree.indices)} here", tree.span, hint)
    place, axes, resolved, fixed = [], [], [], []
    slices = Domain()
    for position, index in enumerate(domain.indices):
        given = tree.indices[position] if position < len(tree.indices) else None
        if given is None or given == Keyword(":"):
            axes.append(Index.fresh(index.hint))
            place.append(axes[-1].expr)
        elif isinstance(given, Range):
            first, last = (whole_number(end, scope, "an index") for end in (given.first, given.last))
            if scope.facts.positive(first.body - last.body) and not scope.facts.impossible():
                raise InputError(f"the slice `{typed(given)}` is empty", given.span, "a slice runs from low to high")
            own = Domain.of_shape(last.body - first.body + 1, hints=[index.hint])
            slices, given = slices * own, Range(first.tree, last.tree, span=given.span)
            axes.append(own.indices[0])
            place.append(own.entries[0] + first.body - 1)
            fixed.append(index)
        else:
            value = whole_number(given, scope, "an index")
            place.append(value.body)
            given = value.tree
            fixed.append(index)
        resolved += [] if given is None else [given]
    result = Subscript(base, tuple(resolved), span=tree.span)
    settled = tuple(guard for guard in domain.guards if guard.free.intersection(domain.indices) <= set(fixed))
    _check_range(name, Domain(domain.indices, settled), place, tree.indices, scope.given(slices.guards), tree)
    if not axes:
        return Value(result, entry(*place))
    others = Domain(domain.indices, tuple(guard for guard in domain.guards if guard not in settled)).guards_at(place)
    rank = sum(not part.free.isdisjoint(axes) for part in place[count - domain.rank :])
    value = Value.over(result, entry(*place), Domain(tuple(axes), slices.guards + others, rank))
    value.row = row and value.rank == 1
    return value


def _check_range(
    name: str, domain: Domain, place: Sequence[Expr], trees: Sequence[Tree], scope: Scope, whole: Tree
) -> None:
    def check() -> None:
        facts = scope.facts
        for declared, guard in zip(domain.guards, domain.guards_at(place), strict=True):
            if not facts.implies(guard) and not facts.impossible() and scope.context.trusted:
                raise _out_of_range(name, domain, declared, place, trees, scope, whole)

    scope.context.once_assumed(check)


def _out_of_range(
    name: str, domain: Domain, broken: Guard, place: Sequence[Expr], trees: Sequence[Tree], scope: Scope, whole: Tree
) -> InputError:
    position = max((k for k, index in enumerate(domain.indices) if index in broken.free), default=0)
    values = dict(zip(domain.indices, place, strict=True))
    ends = [bounds(domain.indices[position], domain.guards, slope) for slope in (1, -1)]
    if not all(ends) or broken not in (ends[0][0][1], ends[1][0][1]):
        needed = (
            f"its indices are in `{broken.symbol.name}`" if broken.symbol else "the condition in its declaration holds"
        )
        message = f"`{typed(whole)}` may not exist: `{name}` is declared only where {needed}"
        return InputError(
            message, whole.span, "run over the same set as the declaration, or add its condition with `if`"
        )
    first, last = (spelt(end[0][0].substitute(values)) for end in ends)
    tree, at = trees[position], place[position]
    known = [*scope.ranges, *implied_ranges(scope.ranges)]
    runs = [
        f"{own} runs over {spelt(low[0][0])}..{spelt(high[0][0])}"
        for own, index in scope.indices.items()
        if index in at.free and (low := bounds(index, known, 1)) and (high := bounds(index, known, -1))
    ]
    message = f"the index `{typed(tree)}` can leave the range {first}..{last} of `{name}`"
    needed = f"{typed(tree)} >= {first}" if broken == ends[0][0][1] else f"{typed(tree)} <= {last}"
    if isinstance(tree, Range):
        hint = "a slice counts from 1 and includes both ends"
    elif at.number is not None and broken.substitute(values).truth is False:
        message = message.replace("can leave", "is outside")
        hint = "vectors and matrices count from 1, and a family as it is declared"
    elif runs and not at.symbols:
        hint = f"check the range of the index, or add `if {needed}`"
    else:
        hint = f"state `{needed}` under `assume`, or declare a parameter that is an index as `member({last})`"
    return InputError(message + (f": {' and '.join(runs)}" if runs else ""), tree.span, hint)
