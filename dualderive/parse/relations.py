"""Constraints and assumptions."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace

from dualderive.errors import InputError
from dualderive.expr import ZERO, Array, Constraint, Domain, Expr, Family, Symbol, unknowns
from dualderive.expr.linear import inline, numeric_ratio, replace_symbols, symmetric_part, transposed
from dualderive.functions.abstract import is_membership, membership
from dualderive.functions.calculus.sets import confining
from dualderive.model.complementarity import complementary
from dualderive.parse import limits
from dualderive.parse.calls import check_symmetric
from dualderive.parse.catalogue import built_in
from dualderive.parse.complex_numbers import as_real
from dualderive.parse.indexing import loop
from dualderive.parse.linear_calls import applied, check_count
from dualderive.parse.lookup import named
from dualderive.parse.scope import Scope
from dualderive.parse.source import next_character, typed
from dualderive.parse.trees import Listed
from dualderive.parse.values import Value, aligned, equal
from dualderive.prove import is_symmetric
from dualderive.syntax import Apply, Binary, Compare, Conditional, For, Logic, Member, Name, Number, Range, Tree


def relations(tree: Tree, scope: Scope, assumed: bool = False) -> list[Constraint]:
    """One for each link of a chain."""
    if isinstance(tree, Listed):
        return [link for own in _distributed(tree) for link in relations(own, scope, assumed)]
    if isinstance(tree, Conditional) and isinstance(tree.body, Compare | Member):
        tree = For(tree.body, (), tree.condition, span=tree.span)
    if not isinstance(tree, For):
        return _links(tree, scope, assumed)
    own = loop(tree.clauses, tree.condition, scope)
    links = _links(tree.body, own.scope, assumed)
    return [
        replace(link.within(own.domain), written=link.written and own.around(link.written, tree), span=tree.span)
        for link in links
    ]


def _distributed(tree: Listed) -> list[Tree]:
    """`x, y >= 0` bounds each of them, and so does `x >= 0, y >= 0`. But `0 <= x, y <= 1` could be either."""
    *others, last = tree.items
    if all(isinstance(item, Compare) for item in tree.items) and all(map(_apart, others, tree.items[1:])):
        return list(tree.items)
    inner = last.body if isinstance(last, For) else last
    if any(isinstance(item, For) for item in others):
        raise InputError("this follows the `for` but is not a clause", last.span, "write a condition after `if`")
    for before, item in itertools.pairwise(tree.items):
        clause = isinstance(item, Member) or (isinstance(item, Compare) and isinstance(item.operands[-1], Range))
        if clause and isinstance(before, Compare):
            raise InputError("a `for` is missing before this", item.span, f"write `for {typed(item)}`, with no comma")
    plain = not any(isinstance(item, Compare | Member | Logic) for item in others)
    if not plain or not isinstance(inner, Compare) or len(inner.relations) > 1 or typed(others[-1])[:1].isdigit():
        hint = "write one constraint to a line, indices after `for`, and a decimal with a point"
        raise InputError("a comma cannot stand here", last.span, hint)
    each = [replace(inner, operands=(item, inner.operands[1])) for item in (*others, inner.operands[0])]
    return [replace(last, body=own) if isinstance(last, For) else own for own in each]


def _apart(before: Tree, after: Tree) -> bool:
    """Whether the comma between two relations can neither be in a number nor join two sides."""
    assert isinstance(before, Compare)
    return isinstance(before.operands[-1], Number) and not typed(after)[:1].isdigit()


def _links(tree: Tree, scope: Scope, assumed: bool) -> list[Constraint]:
    if isinstance(tree, Logic) and tree.operator == "and" and assumed:
        return [link for operand in tree.operands for link in _links(operand, scope, assumed)]
    if isinstance(tree, Member) and assumed and len(tree.items) == 1 and isinstance(tree.container, Range):
        chain = Compare((tree.container.first, *tree.items, tree.container.last), ("<=", "<="), span=tree.span)
        tree = tree if tree.negated else chain
    if isinstance(tree, Member):
        return [_membership(tree, scope)]
    if not isinstance(tree, Compare):
        raise _no_relation(tree, "assumption" if assumed else "constraint")
    limits.check_items(len(tree.relations), tree.span)
    if "perp" in tree.relations:
        return _complementary(tree, scope, assumed)
    for relation in () if assumed else tree.relations:
        if relation in ("<", ">"):
            hint = f"write `{relation}=`, or `{relation * 2}` for the semidefinite order"
            message = f"a constraint cannot be strict: with `{relation}` the optimum need not be attained"
            raise InputError(message, tree.span, hint)
        if relation == "!=":
            message = "a constraint cannot use `!=`: what it allows is neither closed nor convex"
            raise InputError(message, tree.span, "to leave out some indices, write `for i in n if i != j`")
    sides = scope.values(tree.operands)
    for side in sides if assumed else ():
        if side.body.unknown:
            unknown = min(symbol.name for symbol in side.body.symbols if symbol.unknown)
            message = f"an assumption is about parameters and sizes, but `{unknown}` is or holds a variable"
            raise InputError(message, side.tree.span, "move it under `subject_to`")
    return [_link(*link, tree, scope) for link in zip(sides, tree.relations, sides[1:], strict=False)]


def _complementary(tree: Compare, scope: Scope, assumed: bool) -> list[Constraint]:
    if assumed or tree.relations[1:-1] != ("perp",) or not {*tree.relations[::2]} <= {"<=", ">="}:
        hint = "write the constraint as `a >= 0 perp b >= 0`"
        raise InputError("`perp` stands between two inequalities of a constraint", tree.span, hint)
    halves = (Compare(tree.operands[k : k + 2], tree.relations[k : k + 1], span=tree.span) for k in (0, 2))
    (first,), (second,) = (_links(half, scope, assumed) for half in halves)
    if Array.of(ZERO, first.domain) != Array.of(ZERO, second.domain):
        hint = "they are paired entry by entry: give them one shape, or write them with indices"
        raise InputError("the two sides of `perp` have different shapes", tree.span, hint)
    names = dict(zip(second.domain.indices, first.domain.indices, strict=True))
    second = replace(second, domain=first.domain, left=second.left.renamed(names), right=second.right.renamed(names))
    return [first, second, complementary(first, second)]


def _no_relation(tree: Tree, what: str) -> InputError:
    if isinstance(tree, Logic):
        hint = "write one to a line; alternatives need a binary variable"
        return InputError(f"`{tree.operator}` joins conditions, not {what}s", tree.span, hint)
    if isinstance(tree, Conditional) and isinstance(tree.body, Compare | Member):
        hint = "write `... for i in n if ...`, or bracket a term, as in `(x[t-1] if t > 1)`"
        return InputError(f"the `if` of this {what} must follow its `for`", tree.condition.span, hint)
    hint = "compare two sides with `<=`, `>=` or `==`"
    if isinstance(tree, Binary) and tree.operator == " ":
        hint += "; attributes such as `integer` or `psd` go in the declaration"
    elif next_character(tree.span) == ",":
        hint += "; inside `[...]` YAML splits the list at every comma, so put an item that has one in quotes"
    return InputError(f"this {what} has no relation", tree.span, hint)


def _symmetric(side: Value, relation: str, scope: Scope) -> Value:
    """A matrix that only constraints such as X == -X' make symmetric is its symmetric part wherever they hold."""
    if (
        scope.context.owed is None
        or not (side.body.unknown and side.body.real)
        or is_symmetric(side.array, scope.facts)
    ):
        check_symmetric(side, f"`{relation}`", scope)
        return side

    def check(constraints: Sequence[Constraint]) -> None:
        parts = dict(filter(None, map(_mirrored, constraints)))
        check_symmetric(side.like(side.tree, replace_symbols(inline(side.body), parts)), f"`{relation}`", scope)

    scope.context.owed.append(check)
    return side.like(side.tree, symmetric_part(side.body, *side.domain.indices))


def _mirrored(constraint: Constraint) -> tuple[Symbol, Expr] | None:
    """X and (X ± X')/2, if it says that X == ±X'."""
    whole = constraint.domain
    for matrix in unknowns(constraint) if constraint.is_equation and len(whole.indices) > 1 else ():
        own = matrix.domain
        if len(own.indices) == len(whole.indices) and set(own.guards_at(whole.entries)) == set(whole.guards):
            excess, turned = (
                Family(whole, constraint.excess).at(own.entries),
                transposed(matrix.entry, *own.indices[-2:]),
            )
            for sign in (1, -1):
                if numeric_ratio(excess, matrix.entry - sign * turned):
                    return matrix, (matrix.entry + sign * turned) / 2
    return None


def _link(left: Value, relation: str, right: Value, whole: Compare, scope: Scope) -> Constraint:
    if relation in (">>", "<<"):
        matrices = [side for side in (left, right) if side.body or side.rank != 0] or [left]
        for side in matrices:
            if side.rank != 2 or not equal(side.shape[0], side.shape[1], scope.facts):
                scaled = "write `t * eye(n)` for a multiple of the identity, or " * (side.rank == 0)
                message = f"each side of `{relation}` is 0 or a symmetric matrix, but {side}"
                raise InputError(message, side.tree.span, f"{scaled}use `{relation[0]}=` to compare entry by entry")
        left, right = (_symmetric(side, relation, scope) if side.rank else side for side in (left, right))
    elif relation not in ("==", "!="):
        left, right = (as_real(side, f"each side of `{relation}`", scope) for side in (left, right))
    leader, bodies = aligned((left, right), scope.facts, whole, rows_matter=False)
    first, second = (scope.finished(body, leader.domain, whole.span) for body in bodies)
    written = Compare((left.tree, right.tree), (relation,), span=whole.span)
    return Constraint(leader.domain, first, relation, second, written=written, span=whole.span)


@built_in("indicator", "list")
def _indicator(tree: Apply, scope: Scope) -> Value:
    """Of an abstract set it is a function. Of a relation it is 0, and has that relation as its domain."""
    check_count(tree, 1, 1, "`indicator(x in X)` or `indicator(norm(x) <= 1)`")
    (stated,) = tree.arguments
    links = _links(stated, scope, assumed=False) if isinstance(stated, Compare | Member) else []
    if not links or any(link.cone or not link.excess.unknown for link in links):
        hint = "put a cone under `subject_to`; write `(1 if i == j)` for a condition on indices or data"
        raise InputError("`indicator` takes a relation on the variables, or `x in X`", stated.span, hint)
    written = [link.written for link in links if link.written]
    if is_membership(links[0]):
        return Value(applied(tree, *written), links[0].left)
    for family, call in (own for link in links for own in confining(link)):
        scope.context.vanished.append(Family((scope.domain * family).with_rank(0), call))
    chain = [own for own in written if isinstance(own, Compare)]
    operands = (chain[0].operands[0], *(own.operands[1] for own in chain))
    return Value(applied(tree, Compare(operands, tuple(own.relations[0] for own in chain), span=stated.span)), ZERO)


def _membership(tree: Member, scope: Scope) -> Constraint:
    from dualderive.parse.abstract import applied_to, check_declared_shape

    name, is_dual = tree.container, False
    if isinstance(name, Apply) and name.function == "dual" and len(name.arguments) == 1:
        name, is_dual = name.arguments[0], True
    cone = named(name, scope)
    if cone and cone.kind.mapping == "set" and not (is_dual or tree.negated or tree.items[1:]):
        name, point, indicator = applied_to(cone, name, tree.items[0], scope)
        if not indicator.unknown:
            message = f"nothing can be assumed or checked of the data in the abstract set `{cone.name}`"
            raise InputError(message, tree.span, "leave it out")
        inside = membership(scope.finished(indicator, Domain(), tree.span))
        return replace(inside, kept=True, written=Member((point,), name, span=tree.span), span=tree.span)
    if cone is None or cone.role != "cone" or not isinstance(name, Name) or tree.negated or len(tree.items) > 1:
        hint = (
            "declare `K: cone(m)` or `X: convex set(n)` under `sets`; write an interval as `l <= x <= u`, "
            "and declare `binary` or `integer` with the variable"
        )
        message = f"`in` here puts one vector in an abstract cone or set, and `{typed(tree)}` does not"
        raise InputError(message, tree.container.span, hint)
    value = scope.value(tree.items[0])
    check_declared_shape(cone, value, scope)
    body = scope.finished(value.body, value.domain, tree.span)
    written = Member((value.tree,), tree.container, span=tree.span)
    return Constraint(value.domain, body, "in dual" if is_dual else "in", ZERO, cone, written=written, span=tree.span)
