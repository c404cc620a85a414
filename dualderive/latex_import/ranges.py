"""The limits of sums and the ranges of constraints, as clauses and a condition."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace

from dualderive.errors import InputError
from dualderive.inference.marks import OPEN
from dualderive.latex_import.dots import counting, shifted
from dualderive.latex_import.nodes import DOTS, PRIME, Big, Group, Letter, Product, Scripted, base_of, letters_in
from dualderive.parse.source import typed
from dualderive.syntax import Binary, Clause, Compare, Logic, Member, Name, Number, Range, Subscript, Tree
from dualderive.trees import ONE, children, names_in

Translate = Callable[[Tree, frozenset[str]], Tree]


def index_names(tree: Tree) -> list[str]:
    """Of `i`, `i'`, `i, j`, `ij` or `(i, j)`, and otherwise none."""
    if isinstance(tree, Letter):
        return [tree.text] * (not tree.text.isdecimal())
    if isinstance(tree, Scripted) and isinstance(tree.base, Letter) and not tree.lower and tree.upper == (PRIME,):
        return [tree.base.text + "prime"]
    if isinstance(tree, Group) or (isinstance(tree, Product) and set(letters_in(tree)) <= set("ijkluv")):
        names = list(map(index_names, children(tree)))
        return [name for own in names for name in own] if all(names) else []
    return []


def summed_over(big: Big, outer: Container[str] = ()) -> list[str]:
    """The letters that its limits bind, where those in `outer` are bound already."""
    names: list[str] = []
    for limit in big.limits:
        sides = limit.operands if isinstance(limit, Compare) else (limit,)
        first = next(filter(None, map(index_names, sides)), [])
        is_range = isinstance(sides[-1], Range) or getattr(limit, "relations", ("in",)) == ("in",)
        is_tuple = getattr(sides[0], "brackets", "") == "()"
        # After `j :` come only conditions.
        is_test = isinstance(limit, Compare) and not isinstance(big.limits[0], Compare)
        if not names or (is_range and not is_test):
            own = [name for name in first if name not in outer] if is_tuple or names else first
            names += own or first * (not names)
    return names


def compared(limit: Tree) -> list[str]:
    """The letters that stand alone in `i < j` or `1 <= i <= n`."""
    is_order = isinstance(limit, Compare) and set(limit.relations) <= {"<", "<=", ">", ">=", "!="}
    return [name for side in children(limit) for name in index_names(side)] if is_order else []


def free_letters(tree: Tree, at_node: bool = True) -> Iterator[str]:
    """Those that no sum binds. A sum reaches over the later terms that have its index."""
    if isinstance(tree, Letter):
        yield tree.text
    elif isinstance(tree, Big):
        first = tree.limits[0] if tree.limits else None
        is_tuple = isinstance(first, Compare) and getattr(first.operands[0], "brackets", "") == "()"
        bound = set() if at_node and is_tuple and len(tree.limits) == 1 else set(summed_over(tree))
        yield from (own for part in children(tree) for own in free_letters(part, at_node) if own not in bound)
    else:
        for child in children(tree):
            yield from free_letters(child, at_node)


class Loop:
    """Reads limits in which the letters of `outer` are bound already."""

    def __init__(self, translate: Translate, outer: frozenset[str], is_index: Callable[[str], bool]) -> None:
        self.translate, self.outer, self.is_index = translate, outer, is_index
        self.ranges: dict[tuple[str, ...], tuple[Tree, Tree]] = {}  # with where each stands
        self.tests: list[Tree] = []

    @property
    def own(self) -> list[str]:
        return [name for names in self.ranges for name in names]

    @property
    def bound(self) -> frozenset[str]:
        return self.outer.union(self.own)

    def leave_open(self, names: Sequence[str], where: Tree) -> None:
        for name in names:
            if name not in self.own:
                self.ranges[name,] = OPEN, where

    def bind(self, names: Sequence[str], over: Tree, where: Tree) -> None:
        for name in names:
            if self.ranges.get((name,), (None,))[0] == OPEN:
                del self.ranges[name,]
        if set(names).isdisjoint(self.own):
            self.ranges[tuple(names)] = over, where
        else:
            self.tests.append(Compare((Group("()", tuple(map(Letter, names))), over), ("in",), span=where.span))

    def add(self, limit: Tree) -> None:
        if not isinstance(limit, Compare):
            if not index_names(limit):
                raise InputError(f"`{typed(limit)}` is not an index or a range", limit.span, r"write `i = 1, \dots, n`")
            self.leave_open(index_names(limit), limit)
            return
        (first, *_, last), relation = limit.operands, limit.relations[0]
        names = index_names(first)
        is_new = bool(names) and (not self.ranges or not set(names) <= self.bound or OPEN in self.over(names))
        is_new &= not (isinstance(last, Letter) and last.text in self.own and set(names) <= self.outer)
        if relation == "holds":
            self.leave_open(names, first)
            self.tests.append(replace(limit, operands=(last, first), relations=("in",)))
        elif (
            len(limit.relations) == 1
            and is_new
            and (relation == "in" or (relation == "==" and isinstance(last, Range)))
        ):
            self.member(names, first, last, limit)
        elif isinstance(last, Range) and last.span and last.span in (over.span for over in self.over(self.own)):
            self.tests.append(replace(limit, operands=(first, last.first)))  # the upper limit is another index's
        else:
            self.compared(limit)

    def over(self, names: Sequence[str]) -> list[Tree]:
        return [over for own, (over, _) in self.ranges.items() if not set(own).isdisjoint(names)]

    def member(self, names: list[str], subject: Tree, container: Tree, limit: Tree) -> None:
        while isinstance(container, Binary) and container.operator == "without":
            self.tests.append(Compare((subject, container.right), ("not in",), span=limit.span))
            container = container.left
        is_tuple = len(names) > 1 and getattr(subject, "brackets", "()") not in ("", "?")
        factors = container.factors if isinstance(container, Product) and "×" in container.operators else ()
        if len(factors) == len(names):
            for name, factor in zip(names, factors, strict=True):
                self.bind([name], factor, limit)
        elif not is_tuple:
            for name in names:
                self.bind([name], OPEN if name in letters_in(container)[1:] else container, limit)  # ∀i, j ∈ Jᵢ
        elif len(running := [own for own in names if own not in self.outer and self.is_index(own)]) in (0, len(names)):
            self.bind(names, container, limit)
        else:  # the arcs at an outer node, or at a given one
            self.leave_open(running, limit)
            self.tests.append(Compare((subject, container), ("in",), span=limit.span))

    def compared(self, limit: Compare) -> None:
        """`1 <= i < j <= n` gives ranges. Any other comparison is a condition."""
        sides, relations = list(limit.operands), limit.relations
        fresh = [
            [name for name in index_names(side) if name not in self.bound and self.is_index(name)] for side in sides
        ]
        if not self.ranges and not any(fresh) and not any(isinstance(own, Number) for own in sides):
            fresh[0] = index_names(sides[0])
        if relations in (("<=",), ("<",)) and fresh[0] and not fresh[1] and self.bound.isdisjoint(letters_in(sides[1])):
            sides, relations, fresh = [ONE, *sides], ("<=", *relations), [[], *fresh]
        if len(sides) > 2 and set(relations) <= {"<", "<="} and all(map(index_names, sides[1:-1])) and not fresh[0]:
            first = shifted(sides[0], 1) if relations[0] == "<" else sides[0]
            last = shifted(sides[-1], -1) if relations[-1] == "<" else sides[-1]
            for name in (name for side in sides[1:-1] for name in index_names(side)):
                self.bind([name], Range(first, last, span=limit.span), limit)
            if len(sides) > 3:
                self.tests.append(replace(limit, operands=tuple(sides[1:-1]), relations=relations[1:-1]))
            return
        self.leave_open([name for names in fresh for name in names], limit)
        self.tests.append(limit)

    def finished(self) -> tuple[tuple[Clause, ...], Tree | None]:
        bound = self.bound
        waiting = [Clause(names, self.set_of(over), span=where.span) for names, (over, where) in self.ranges.items()]
        clauses: list[Clause] = []
        while waiting:  # each after the indices that it depends on
            later = {name for clause in waiting for name in clause.names} - self.outer
            clauses.append(next((own for own in waiting if later.isdisjoint(names_in(own.over))), waiting[0]))
            waiting.remove(clauses[-1])
        tests = [own for test in self.tests for own in self.conditions(test, bound)]
        return tuple(clauses), Logic("and", tuple(tests), span=tests[0].span) if tests[1:] else next(iter(tests), None)

    def set_of(self, tree: Tree) -> Tree:
        if tree == OPEN:
            return tree
        if (
            isinstance(tree, Group)
            and len(tree.items) == 1
            and (tree.brackets == "()" or isinstance(tree.items[0], Range))
        ):
            return self.set_of(tree.items[0])
        if isinstance(tree, Group) and tree.brackets == "[]" and len(tree.items) <= 2:
            return self.set_of(Range(*(ONE, *tree.items)[-2:], span=tree.span))
        if isinstance(tree, Group) and (DOTS in tree.items or not letters_in(tree)):
            return self.set_of(counting(tree.items, tree.span))
        if isinstance(tree, Range):
            return replace(
                tree, first=self.translate(tree.first, self.bound), last=self.translate(tree.last, self.bound)
            )
        is_call = isinstance(tree, Product) and len(tree.factors) == 2 and isinstance(tree.factors[1], Group)
        if isinstance(tree, Product) and is_call and (base := base_of(tree.factors[0])):  # δ⁺(v)
            scripts = tree.factors[0] if isinstance(tree.factors[0], Scripted) else Scripted(base, (), ())
            tree = replace(scripts, lower=(*scripts.lower, *children(tree.factors[1])), span=tree.span)
        if isinstance(tree, Letter) and tree.text in self.bound:  # an index that runs over sets
            return Subscript(Name("members", span=tree.span), (Name(tree.text, span=tree.span),), span=tree.span)
        if isinstance(tree, Scripted) and index_names(tree):  # J'
            return Name(index_names(tree)[0], span=tree.span)
        if not base_of(tree):
            hint = r"write a range such as `\{1, \dots, n\}`, or the name of a set"
            raise InputError(f"an index cannot run over `{typed(tree)}`", tree.span, hint)
        return self.translate(tree, self.bound)

    def test(self, tree: Tree) -> Tree:
        """The condition of a case."""
        if isinstance(tree, Logic):
            return replace(tree, operands=tuple(map(self.test, tree.operands)))
        first, *others = self.conditions(tree, self.bound)
        return Logic("and", (first, *others), span=tree.span) if others else first

    def conditions(self, test: Tree, bound: frozenset[str]) -> Iterator[Tree]:
        if not isinstance(test, Compare):
            raise InputError(f"`{typed(test)}` is not a condition", test.span, "compare it with something")
        first, last = test.operands[0], test.operands[-1]
        if (test.relations == ("!=",) and isinstance(last, Group)) or (
            test.relations == ("not in",) and _is_listing(last)
        ):
            for item in children(last):
                yield Compare((self.translate(first, bound), self.translate(item, bound)), ("!=",), span=test.span)
        elif test.relations in (("in",), ("not in",)) or isinstance(last, Range):
            is_tuple = isinstance(first, Group) or len(index_names(first)) > 1
            items = tuple(self.translate(own, bound) for own in (children(first) if is_tuple else [first]))
            over = self.set_of(last)
            if isinstance(over, Range) and test.relations != ("not in",):
                yield Compare((over.first, items[0], over.last), ("<=", "<="), span=test.span)
            else:
                yield Member(items, over, test.relations == ("not in",), span=test.span)
        elif set(test.relations) <= {"<", "<=", ">", ">=", "==", "!="}:
            yield replace(test, operands=tuple(self.translate(own, bound) for own in test.operands))
        else:
            raise InputError(f"`{typed(test)}` is not a condition on indices", test.span, "compare two of them")


def _is_listing(tree: Tree) -> bool:
    return isinstance(tree, Number) or (isinstance(tree, Group) and tree.brackets == r"\{\}" and DOTS not in tree.items)
