"""Which axes are the same, and what each index that has no range runs over."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from dualderive.errors import InputError
from dualderive.functions.of_parameters import MatrixFunction
from dualderive.immutable import immutable
from dualderive.inference.axes import Axis, Form, Ranges, as_range, combined, linear, moved, split, written
from dualderive.inference.kinds import ARGUMENT, COLUMN, MATRIX, RANKS, ROW, SCALAR, SQUARE, Kinds, Node, grid, is_grid
from dualderive.inference.marks import OPEN, PARTIAL, indices_of, name_of, orders_matrices, sizes_stated
from dualderive.parse.catalogue import callable_named
from dualderive.parse.source import typed
from dualderive.render.plain import plain
from dualderive.syntax import (
    Apply,
    ApplyMember,
    Binary,
    Bracket,
    Clause,
    Compare,
    Conditional,
    For,
    Keyword,
    Member,
    Name,
    Range,
    Subscript,
    Transpose,
    Tree,
)
from dualderive.trees import AXIS, ONE, ZERO, children, multiplied, names_in, number, subtrees

IDENTITY = "I"


@dataclass(eq=False)
class Index:
    name: str
    clause: Clause
    loop: For
    axis: Axis | None = None  # of the named set that it runs over
    uses: list[tuple[Axis, Fraction, Tree]] = field(default_factory=list)  # with no range: where, and how shifted
    found: Tree | None = None


@immutable
class Scope:
    indices: Mapping[str, Index] = field(default_factory=dict)
    tuples: tuple[tuple[tuple[Tree, ...], Tree], ...] = ()  # indices that are known to be a member of a set
    tested: frozenset[str] = frozenset()  # the indices that a condition restricts
    in_case: bool = False
    describing: bool = False  # the statement only says what a symbol is


@dataclass
class Layout:
    """The axes of a symbol, a set or a function."""

    axes: list[Axis]
    declared: dict[int, Tree] = field(default_factory=dict)
    letters: dict[int, str] = field(default_factory=dict)
    over: set[tuple[int, int, Tree] | None] = field(default_factory=set)  # for each use: the indices that are a tuple
    counts: set[int] = field(default_factory=set)  # of indices, in its uses
    member_of: Axis | None = None


class Sizes:
    def __init__(self, kinds: Kinds, ranges: Ranges, subsets: set[str], counted: set[str], identity: bool) -> None:
        """`counted` are the sets whose members are added to, which makes them ranges."""
        self.kinds, self.ranges, self.subsets, self.counted, self.identity = kinds, ranges, subsets, counted, identity
        self.layouts: dict[str, Layout] = {}
        self.sets: dict[str, tuple[Layout, list[Axis]]] = {}
        self.arguments: dict[str, list[Axis]] = {}
        self.shapes: dict[Node, list[Axis]] = {}
        self.indices: dict[Node, list[Index]] = {}

    def walk(self, node: Node, scope: Scope) -> list[Axis]:
        self.shapes[node] = shape = self.shape(node, scope)
        return shape

    def fresh(self, node: Node) -> list[Axis]:
        return [Axis(span=node.tree.span) for _ in range(RANKS[self.kinds.kind(node)])]

    def is_identity(self, node: Node) -> bool:
        return self.identity and node.tree == Name(IDENTITY) and self.kinds.kind(node) == MATRIX

    def shape(self, node: Node, scope: Scope) -> list[Axis]:
        tree = node.tree
        if self.is_identity(node):
            return [Axis(span=tree.span)] * 2
        if node.symbol:
            return self.symbol(node, scope)
        if isinstance(tree, For):
            scope = self.looped(node, tree, scope)
        if isinstance(tree, For | Conditional):
            scope = replace(scope, tested=scope.tested.union(names_in(tree.condition or ONE)))
            scope = replace(scope, in_case=isinstance(tree, Conditional))
        if isinstance(tree, Member):
            return self.member(node, tree, scope)
        parts = [self.walk(part, scope) for part in node.parts]
        for test in subtrees(tree.condition) if isinstance(tree, For) and tree.condition else ():
            self.identified(test, scope)
        match tree:
            case For() | Conditional():
                return parts[0]
            case Transpose():
                return parts[0][::-1]
            case Subscript():
                self.placed(Layout(parts[0] if parts else []), tree.indices, scope, tree)
                return parts[0][len(tree.indices) :] if parts else []
            case Binary(operator) if operator not in ("^", ".^", "/", "./", ".*"):
                return self.product(node, *parts)
            case Bracket():
                return self.stacked(node, tree)
            case Apply():
                return self.applied(node, tree, parts, scope)
        shape = _aligned(parts)
        is_square = orders_matrices(tree)
        if is_square or (isinstance(tree, Binary) and tree.operator == "^"):
            _aligned([[axis] for axis in shape])
        return shape

    def identified(self, test: Tree, scope: Scope) -> None:
        """The t of `v ≠ t` is a member of v's set, and the i of `(i, j) ∈ E, i = v` runs over that set."""
        if not (isinstance(test, Compare) and test.relations in (("==",), ("!=",))):
            return
        for ours, other in itertools.permutations(test.operands):
            index = scope.indices.get(ours.text) if isinstance(ours, Name) else None
            if index and index.axis and isinstance(other, Name):
                is_end = len(index.clause.names) > 1 and test.relations == ("==",)
                if is_end or (other.text not in scope.indices and other.text in self.layouts):
                    self.place(index.axis, other, scope, test)

    def symbol(self, node: Node, scope: Scope) -> list[Axis]:
        tree, name, indices = node.tree, node.symbol, indices_of(node.tree)
        if name not in self.layouts:
            counts = self.kinds.cells[name].items()
            rank = max(count + RANKS[self.kinds.kind(cell)] for count, cell in counts if count != ARGUMENT)
            self.layouts[name] = Layout([Axis(span=tree.span) for _ in range(rank)])
        layout = self.layouts[name]
        for member in node.parts:
            self.walk(member, scope)
        self.placed(layout, indices, scope, tree)
        places = list(zip(layout.axes, itertools.chain(indices, itertools.repeat(AXIS)), strict=False))
        for axis in (axis for axis, index in places if index == AXIS):
            axis.root.whole.add(name)
        return [axis if own == AXIS else _slice(own) for axis, own in places if own == AXIS or isinstance(own, Range)]

    def placed(self, layout: Layout, indices: Sequence[Tree], scope: Scope, tree: Tree) -> None:
        layout.counts.add(len(indices))
        for position, (axis, index) in enumerate(zip(layout.axes, indices, strict=False)):
            if isinstance(index, Name) and index.text in scope.indices:
                layout.letters.setdefault(position, index.text)
            for end in children(index) if isinstance(index, Range) else [index] * (index != AXIS):
                self.place(axis, end, scope, tree)
        spans = (
            (start, len(items), over)
            for items, over in scope.tuples
            for start in range(len(indices))
            if tuple(indices[start : start + len(items)]) == items
        )
        if (found := next(spans, None)) or not scope.describing:
            layout.over.add(found)

    def place(self, axis: Axis, tree: Tree, scope: Scope, entry: Tree) -> None:
        """Notes that an index reaches the axis."""
        base, shift = split(tree)
        index = scope.indices.get(base.text) if isinstance(base, Name) else None
        is_tested = bool(index and index.name in scope.tested and (shift or scope.in_case))
        if is_tested:
            tree, shift = base, Fraction(0)  # the condition keeps it in range, as the parser will check
        if index and index.axis:
            axis.join(index.axis)
        elif index and index.clause.over == OPEN:
            index.uses.append((axis, shift, entry))
            axis.root.letters += [index.name] * (index.name not in axis.root.letters)
        elif base == ZERO:
            axis.root.points += [shift] * (not scope.in_case)
        elif not index and name_of(tree) in self.layouts:
            layout = self.layouts[name_of(tree)]
            layout.member_of = layout.member_of or axis
            layout.member_of.join(axis)
        elif all(ends := [_extreme(linear(tree), scope, last) for last in (False, True)]):
            reached = Range(*(written(end or {}) for end in ends))
            known = axis.root.at_most if is_tested else axis.root.reached
            known += [reached] * (reached not in known)

    def looped(self, node: Node, tree: For, scope: Scope) -> Scope:
        self.indices[node] = []
        for clause in tree.clauses:
            is_set = bool(name_of(clause.over)) and name_of(clause.over) not in self.counted
            axes = self.set_axes(clause.over, len(clause.names), scope) if is_set else [None] * len(clause.names)
            made = [Index(name, clause, tree, axis) for name, axis in zip(clause.names, axes, strict=True)]
            self.indices[node] += made
            tuples = ((tuple(map(Name, clause.names)), clause.over),) * (len(clause.names) > 1)
            scope = replace(scope, indices={**scope.indices, **{own.name: own for own in made}})
            scope = replace(scope, tuples=scope.tuples + tuples)
        tests = [own for own in subtrees(tree.condition or ONE) if isinstance(own, Member) and not own.negated]
        return replace(scope, tuples=(*scope.tuples, *((own.items, own.container) for own in tests if own.items[1:])))

    def set_axes(self, over: Tree, count: int, scope: Scope) -> list[Axis]:
        name, indices = name_of(over), indices_of(over)
        if name not in self.sets:
            axes = [Axis(sets=[over] * (count == 1), span=over.span) for _ in range(count)]
            self.sets[name] = Layout([Axis(span=over.span) for _ in indices]), axes
            self.subsets.update([name] * (count > 1))
        layout, axes = self.sets[name]
        for node in (own.text for own in indices if isinstance(own, Name) and own.text not in scope.indices):
            if node in self.kinds.cells:  # the given s of δ⁺(s)
                self.layouts.setdefault(node, Layout([]))
        if len(axes) != count or len(layout.axes) != len(indices):
            raise InputError(f"the set `{name}` is used in two ways", over.span, "give its members one form throughout")
        self.placed(layout, indices, scope, over)
        return axes

    def member(self, node: Node, tree: Member, scope: Scope) -> list[Axis]:
        sizes, container = sizes_stated(tree), tree.container
        scope = replace(scope, describing=sizes is not None or isinstance(container, Keyword))
        parts = [self.walk(part, scope) for part in node.parts]
        container = container.arguments[0] if isinstance(container, Apply) and sizes is None else container
        if sizes is not None and (layout := self.layouts.get(node.parts[0].symbol)):
            for axis, size in zip(parts[0], sizes, strict=False):
                if size != OPEN:
                    layout.declared.setdefault(layout.axes.index(axis), size)
                    axis.root.declared.append(size)
        elif sizes is not None:
            for axis, size in zip(parts[0], sizes, strict=False):
                axis.root.declared += [size] * (size != OPEN)
        elif container in SQUARE:
            _aligned([[axis] for axis in parts[0]])
        elif name_of(container) in self.kinds.abstract:
            self.argument(name_of(container), parts[0], indices_of(container), scope, container)
        elif name_of(container):
            for axis, item in zip(self.set_axes(container, len(tree.items), scope), tree.items, strict=True):
                self.place(axis, item, scope, tree)
        return []

    def argument(self, name: str, shape: list[Axis], indices: Sequence[Tree], scope: Scope, tree: Tree) -> None:
        _aligned([self.arguments.setdefault(name, shape), shape])
        self.placed(self.layouts.setdefault(name, Layout([Axis() for _ in indices])), indices, scope, tree)

    def product(self, node: Node, left: list[Axis], right: list[Axis]) -> list[Axis]:
        first, second = map(self.kinds.kind, node.parts)
        if not left or not right or (first, second) == (COLUMN, ROW):
            return left + right
        if self.kinds.kind(node) == SCALAR:
            _aligned([left, right])
            return []
        left[-1].join(right[0])
        return left[:-1] + right[1:]

    def stacked(self, node: Node, tree: Bracket) -> list[Axis]:
        if isinstance(tree.items[0], For):
            index = self.indices[node.parts[0]][0]
            axis = index.axis or (Axis(span=tree.span) if index.clause.over == OPEN else _slice(index.clause.over))
            return [axis, *self.shapes[node.parts[0]]][: RANKS[self.kinds.kind(node)]]
        if not is_grid(tree):
            return [Axis(pieces=[[next(iter(self.shapes[part]), None) for part in node.parts]], span=tree.span)]
        rows, shape = grid(node), []
        for lines, grows, side in ((rows, "CM", 0), (list(zip(*rows, strict=True)), "RM", -1)):
            shared = [
                _aligned([[self.shapes[own][side]] for own in line if self.kinds.kind(own) in grows]) for line in lines
            ]
            pieces = [next(iter(own), None) for own in shared]
            if len(pieces) > 1 or pieces[0]:
                shape.append(pieces[0] if len(pieces) == 1 and pieces[0] else Axis(pieces=[pieces], span=tree.span))
        return shape

    def applied(self, node: Node, tree: Apply, parts: list[list[Axis]], scope: Scope) -> list[Axis]:
        name, known = tree.function, callable_named(tree.function, len(tree.arguments))
        first = tree.arguments[0] if tree.arguments else tree
        if parts and (name in self.kinds.abstract or name_of(first) in self.kinds.abstract):
            own = name in self.kinds.abstract
            indices = tree.indices if isinstance(tree, ApplyMember) else () if own else indices_of(first)
            self.argument(name if own else name_of(first), parts[-1], indices, scope, tree)
            return []
        if name == "size" and indices_of(first):
            self.set_axes(first, len(self.sets[name_of(first)][1]) if name_of(first) in self.sets else 1, scope)
        if known is None or not known.slots or name == "kron":
            shape = [Axis()] * 2 if name == "eye" else self.fresh(node)
            for axis, size in zip(shape, tree.arguments if known and not known.slots else (), strict=False):
                axis.declared.append(size)
            return shape
        if name in PARTIAL and len(tree.arguments) == 3:
            kept = [own for k, own in enumerate(children(tree.arguments[1]), 1) if number(k) != tree.arguments[2]]
            return [Axis(declared=[multiplied(kept)])] * 2 if name == "partial_trace" else parts[0]
        if known.slots[0] == "entry" or isinstance(node.parts[0].tree, For) or name == "dot":
            return _aligned(parts)[: RANKS[self.kinds.kind(node)]]
        sided = [shape for shape, slot in zip(parts, known.slots, strict=False) if slot not in ("list", "matrix")]
        side = _aligned([[axis] for shape in sided for axis in shape])
        rank = RANKS[self.kinds.kind(node)]
        return parts[0][::-1][:rank] if isinstance(known, MatrixFunction) else side * rank

    def resolve(self, usual: Mapping[str, Tree]) -> None:
        """Gives a range to each index that has none. `usual` has those that the text gives to letters."""
        waiting = [own for made in self.indices.values() for own in made if own.clause.over == OPEN]
        for index in (own for _ in range(3) for own in waiting):
            known = {axis.root for axis, _, _ in index.uses if self.ranges.is_known(axis)}
            if len(known) < 2 and not any(shift for _, shift, _ in index.uses):
                _aligned([[axis] for axis, _, _ in index.uses])
        waiting.sort(key=lambda own: not any(shift for _, shift, _ in own.uses))
        while waiting:
            for index in waiting:
                if any(self.ranges.is_known(axis) for axis, _, _ in index.uses):
                    index.found = self.range_of(index, usual.get(index.name))
            if not any(own.found for own in waiting):
                index = next((own for own in waiting if own.name in usual), waiting[0])
                index.found = self.range_of(index, usual.get(index.name))
            waiting = [own for own in waiting if not own.found]

    def range_of(self, index: Index, usual: Tree | None) -> Tree:
        known = [use for use in index.uses if self.ranges.is_known(use[0])]
        shifts = any(shift for _, shift, _ in index.uses)
        if not index.uses and usual is None:
            hint = f"give it one, as in `{index.name} = 1, \\dots, n`"
            raise InputError(f"nothing says what `{index.name}` runs over", index.clause.span, hint)
        if usual is not None and (not known or (shifts and isinstance(usual, Range))):
            found = as_range(usual)
        else:
            found = self.shared(index, known or [min(index.uses, key=lambda use: abs(use[1]))])
        for axis, shift, _ in index.uses:
            if not self.ranges.is_known(axis) or (usual is not None and shifts):
                axis.root.reached.append(Range(moved(found.first, shift), moved(found.last, shift)))
        return found

    def shared(self, index: Index, uses: Sequence[tuple[Axis, Fraction, Tree]]) -> Range:
        """The values for which every entry exists."""
        if len({split(self.ranges.of(axis).last)[0] for axis, _, _ in uses}) > 1:
            _aligned([[axis] for axis, _, _ in uses])
        spans = [(self.ranges.of(axis), shift) for axis, shift, _ in uses]
        spans += [(spans[0][0], shift) for axis, shift, _ in index.uses if axis.root is uses[0][0].root]
        firsts = [split(own.first)[1] - shift for own, shift in spans]
        last = min((moved(own.last, -shift) for own, shift in spans), key=lambda end: split(end)[1])
        body, entry = index.loop.body, min(index.uses, key=lambda use: use[1])[2]
        if max(firsts) > 1 and isinstance(body, Compare) and body.relations == ("==",):
            start, end = f"{index.name} = ", plain(last)
            message = f"`{index.name}` has no range: it could start at 1, where `{typed(entry)}` is new, or after it"
            raise InputError(message, entry.span, f"write `{start}1, \\dots, {end}` or `{start}2, \\dots, {end}`")
        return Range(number(max(firsts)), last)


def _slice(over: Tree) -> Axis:
    first, last = children(as_range(over))
    length = combined([(Fraction(1), linear(last)), (Fraction(-1), linear(first)), (Fraction(1), linear(ONE))])
    return Axis(declared=[written(length)], span=over.span)


def _aligned(shapes: Iterable[list[Axis]]) -> list[Axis]:
    """Makes them the same, but for the scalars."""
    leader: list[Axis] = []
    for shape in shapes:
        for ours, theirs in zip(leader, shape, strict=False):
            ours.join(theirs)
        leader = leader or shape
    return leader


def _extreme(form: Form, scope: Scope, last: bool) -> Form | None:
    """The least or the greatest value of a form in indices. The form of 0 is {ONE: 0}."""
    for name, index in reversed(list(scope.indices.items())):
        if coefficient := form.get(Name(name)):
            if index.axis or index.clause.over == OPEN:
                return None
            over = as_range(index.clause.over)
            end = linear(over.last if last == (coefficient > 0) else over.first)
            form = combined([(Fraction(1), form), (-coefficient, {Name(name): Fraction(1)}), (coefficient, end)])
    is_plain = all(isinstance(atom, Name | Subscript) or not scope.indices.keys() & names_in(atom) for atom in form)
    return (form or {ONE: Fraction(0)}) if is_plain else None
