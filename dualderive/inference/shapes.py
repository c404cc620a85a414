"""Infers a declaration for each name of some formulas, and writes out what the formulas leave open."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from dualderive.errors import InputError, Span
from dualderive.immutable import immutable
from dualderive.inference.axes import Axis, Ranges, as_range, shortest, split
from dualderive.inference.kinds import (
    COLUMN,
    MATRIX,
    RANKS,
    ROW,
    SCALAR,
    SQUARE,
    Habit,
    Kinds,
    Node,
    grid,
    is_capital,
    is_grid,
)
from dualderive.inference.marks import (
    DOT,
    OPEN,
    RaisedToT,
    bound_by,
    free_names,
    indices_of,
    name_of,
    orders_matrices,
    sizes_stated,
)
from dualderive.inference.sizes import IDENTITY, Layout, Scope, Sizes
from dualderive.parse.catalogue import callable_named, of_matrices
from dualderive.parse.source import typed
from dualderive.render.plain import plain, plain_clauses
from dualderive.render.typeset.extras import Entrywise
from dualderive.syntax import (
    Apply,
    Binary,
    Bracket,
    Clause,
    Compare,
    For,
    Keyword,
    Member,
    Name,
    Range,
    Subscript,
    Sum,
    Transpose,
    Tree,
)
from dualderive.trees import AXIS, ONE, TWO, ZERO, children, names_in, subtrees, transposed, unsigned, with_children


@dataclass
class Hints:
    """What the text says besides its formulas."""

    abstract: set[str] = field(default_factory=set)  # functions, cones and convex sets
    subsets: dict[str, Tree | None] = field(default_factory=dict)  # with what each is a subset of
    ranges: dict[str, Tree] = field(default_factory=dict)  # of index letters
    families: dict[str, For] = field(default_factory=dict)  # as a list of the symbols gives them
    labels: dict[str, list[str]] = field(default_factory=dict)  # of the sets that list their members
    counts: set[str] = field(default_factory=set)  # the sizes of data that may stand nowhere else
    positive: set[Tree] = field(default_factory=set)
    bold: set[Tree] = field(default_factory=set)
    lines: dict[str, str] = field(default_factory=dict)  # whether an index of a matrix picks its `row` or `column`
    ordered: set[tuple[Tree, Tree]] = field(default_factory=set)  # the first is at most the second
    is_complex: bool = False
    has_labels: bool = False  # a superscript may be part of a name, as in LaTeX
    identity: bool = False  # `I` is the identity wherever it is a matrix


@immutable
class Shape:
    """`name[clauses]: kind(sizes)`."""

    clauses: tuple[Clause, ...]
    sizes: tuple[Tree, ...]
    span: Span | None = None
    reason: str = ""  # empty if the text states it
    symmetric: bool = False
    member_of: Tree | None = None
    condition: Tree | None = None

    def key(self, name: str) -> str:
        return f"{name}[{plain_clauses(self.clauses, self.condition)}]" if self.clauses else name

    @property
    def listed(self) -> str:
        return ", ".join(map(plain, self.sizes))

    def description(self, attributes: Sequence[str] = ()) -> str:
        member = [] if self.member_of is None else [f"member({plain(self.member_of)})"]
        shape = ("", f"vector({self.listed})", f"matrix({self.listed})")[len(self.sizes)]
        symmetric = ["symmetric"] * (self.symmetric and not {"symmetric", "hermitian", "psd", "pd"} & set(attributes))
        return " ".join([*attributes, *symmetric, *member, shape]).strip() or "scalar"


class Inference:
    """Of a scalar `objective` and statements. Each is a relation, or says of a symbol its shape or an attribute."""

    def __init__(self, objective: Tree, statements: Sequence[Tree], hints: Hints) -> None:
        trees = [objective, *statements]
        parts = [part for tree in trees for part in subtrees(tree)]
        self.hints, self.numbers = (
            hints,
            {name for tree in trees for name in _numbers(tree, frozenset())} - hints.abstract,
        )
        self.numbers |= {
            name for over in (*hints.ranges.values(), *hints.subsets.values()) for name in names_in(over or ONE)
        }
        self.stated = {
            name_of(part.items[0]): own
            for part in parts
            if isinstance(part, Member) and (own := sizes_stated(part)) is not None and OPEN not in own
        }
        self.numbers = (self.numbers | hints.counts) - {name for name, sizes in self.stated.items() if sizes}
        families = {name_of(part) for part in parts if isinstance(part, Subscript)}
        self.kinds = kinds = Kinds(self.numbers | hints.abstract, hints.abstract, families)
        kinds.positive = hints.positive
        order = sorted(
            range(len(trees)), key=lambda k: not any(sizes_stated(own) is not None for own in subtrees(trees[k]))
        )
        nodes = dict(sorted((k, kinds.visit(trees[k])) for k in order))
        self.scalar(nodes[0])
        self.suggest()
        kinds.settle()
        subsets = set(hints.subsets) | set(_subsets(parts, hints.abstract))
        self.families = {name: own for name, own in hints.families.items() if _is_sparse(own, hints.subsets)}
        taken = {name for tree in trees for name in names_in(tree)} | self.numbers | hints.abstract
        taken |= {name for part in parts if isinstance(part, Clause) for name in part.names}
        self.ranges = Ranges(taken, subsets, hints.ordered)
        identity = hints.identity and IDENTITY not in families
        self.sizes = sizes = Sizes(kinds, self.ranges, subsets, set(_counted(parts)) - subsets, identity)
        for node in nodes.values():
            sizes.walk(node, Scope())
        self.ground_subsets()
        sizes.resolve(hints.ranges)
        self.symmetric = {name for node in nodes.values() for name in self.needs_symmetry(node)}
        self.compared_matrices = [
            (own.tree, [name for side in own.parts for name in self.summands(side)])
            for own in (node.parts[0] if isinstance(node.tree, For) else node for node in nodes.values())
            if isinstance(own.tree, Compare) and {"<=", ">="} & set(own.tree.relations)
            if all(side == ZERO or names_in(side) for side in own.tree.operands)
        ]
        self.square = {name_of(own.items[0]) for own in parts if isinstance(own, Member) and own.container in SQUARE}
        declared = [name for name in sizes.layouts if name not in hints.abstract]
        for axis in sizes.layouts["x"].axes if "x" in declared else ():
            self.ranges.of(axis)  # so that its size is n
        self.symbols = {name: self.symbol(name) for name in declared}
        self.abstract = {name: self.function(name) for name in sizes.layouts if name in hints.abstract}
        self.sets = {name: shape for name in sizes.sets if (shape := self.subset(name))}
        self.objective, *self.statements = map(self.rebuilt, nodes.values())
        for part in (part for tree in (self.objective, *self.statements) for part in subtrees(tree)):
            if isinstance(part, Apply) and not part.arguments and callable_named(part.function):
                raise InputError("an array cannot stand in an index or a range", part.span, "write a whole number")

    def scalar(self, objective: Node) -> None:
        try:
            self.kinds.require(objective.tree, (objective.cell,), SCALAR)
        except InputError:
            hint = "is a transpose, an index or a sum missing?"
            raise InputError("the objective must be a scalar, and this is not", objective.tree.span, hint) from None

    def suggest(self) -> None:
        for habit, trees in ((Habit.POSITIVE, self.hints.positive), (Habit.BOLD, self.hints.bold)):
            for tree in sorted(trees, key=plain):
                name = name_of(tree)
                if (cell := self.kinds.cells.get(name, {}).get(len(indices_of(tree)))) is None:
                    continue
                if habit == Habit.BOLD:
                    self.kinds.usually(habit, cell, "CRM", tree)
                elif name in ("C", "M") or (len(name) > 1 and name.isalpha() and name.islower()):
                    self.kinds.usually(habit, cell, SCALAR, tree)
                elif is_capital(name):
                    self.kinds.usually(habit, cell, SCALAR + MATRIX, tree)

    def ground_subsets(self) -> None:
        sizes = self.sizes
        for name, ground in self.hints.subsets.items():
            factors = (ground.left, ground.right) if isinstance(ground, Binary) else (ground,) * (ground is not None)
            for axis, factor in zip(sizes.sets.get(name, (None, []))[1], factors, strict=False):
                if isinstance(factor, Name):
                    axis.join(sizes.set_axes(factor, 1, Scope())[0])
                elif isinstance(factor, Range):
                    axis.root.reached.append(factor)
        listed = {own.over for family in self.hints.families.values() for own in family.clauses}
        for name, (layout, axes) in sizes.sets.items():
            axis = axes[0].root
            axis.declared[:0] = [Name(name)] * (name in self.hints.labels)
            # Beside a sum over every entry, a sum over S is over some of them.
            is_usual = name in ("S", "C", "B", "U") and (axis.whole or axis.letters)
            # So is a range of constraints on a symbol that is used whole.
            is_partial = axis.whole and (layout.axes or (name not in ("N", "V", "A", "E") and not self.is_summed(axis)))
            if (is_usual or is_partial) and Name(name) not in (*axis.declared, *listed):
                sizes.subsets.update([name] * (len(axis.sets) > 1 or bool(axis.whole) or self.is_summed(axis)))

    def is_summed(self, axis: Axis) -> bool:
        indices = (index for made in self.sizes.indices.values() for index in made)
        return any(
            own.root is axis and not isinstance(i.loop.body, Compare | Member) for i in indices for own, *_ in i.uses
        )

    def needs_symmetry(self, node: Node) -> Iterator[str]:
        tree = node.tree
        known = callable_named(tree.function, len(tree.arguments)) if isinstance(tree, Apply) else None
        ordered = orders_matrices(tree)
        for part in (
            node.parts if ordered or (known and known.slots[:1] in (("symmetric",),)) or _is_determinant(tree) else ()
        ):
            yield from self.summands(part)
        for part in node.parts:
            yield from self.needs_symmetry(part)

    def summands(self, node: Node) -> Iterator[str]:
        """The matrices that it adds up, unless their transposes stand beside them."""
        tree, parts = node.tree, [part for part in node.parts if self.kinds.kind(part) == MATRIX]
        if self.kinds.kind(node) != MATRIX:
            return
        if node.symbol:
            yield node.symbol
        elif isinstance(tree, Bracket):
            yield from (
                name for k, row in enumerate(grid(node)) for own in row[k : k + 1] for name in self.summands(own)
            )
        elif isinstance(tree, Sum | For | Apply) or (isinstance(tree, Binary) and len(parts) == 1):
            turned = {part.parts[0].tree for part in parts if isinstance(part.tree, Transpose)}
            yield from (name for part in parts if part.tree not in turned for name in self.summands(part))

    def over(self, layout: Layout, position: int) -> Range:
        found = self.ranges.of(layout.axes[position])
        return Range(ONE, layout.declared[position]) if position in layout.declared else found

    def clauses(self, layout: Layout, count: int) -> tuple[Clause, ...]:
        letters: list[str] = []
        for position in range(count):
            options = (layout.letters.get(position, ""), *"ijklrs", f"i{position}")
            reserved = {own for k, own in layout.letters.items() if k > position}
            letters.append(
                next(
                    own for own in options if own and own not in letters and (own == options[0] or own not in reserved)
                )
            )
        clauses = [Clause((own,), shortest(self.over(layout, k))) for k, own in enumerate(letters)]
        if len(layout.over) == 1 and (tupled := next(iter(layout.over))):
            start, length, members = tupled
            clauses[start : start + length] = [Clause(tuple(letters[start : start + length]), members)]
        return tuple(clauses)

    def symbol(self, name: str) -> Shape:
        layout, cells = self.sizes.layouts[name], self.kinds.cells[name]
        ranges = [self.over(layout, position) for position in range(len(layout.axes))]
        count = min(layout.counts)
        is_ragged = any(indices_of(own.last) for own in ranges)
        is_box = all(own.first == ONE and (not count or not isinstance(own.last, Sum)) for own in ranges)
        if count == len(ranges) <= 2 and is_box and not is_ragged and layout.over <= {None}:
            count = 0
        count = max([count, *(k + 1 for k, own in enumerate(ranges) if own.first != ONE)])
        origin = self.kinds.network.settled_by.get(cells[min(layout.counts)])
        reason = f"by its use in `{typed(origin)}`" if origin and typed(origin) else "as nothing asks for more"
        reason = "sized by its use" if isinstance(origin, Member) else reason
        reason = "by its indices" if min(layout.counts) == len(ranges) > 0 else reason
        member_of = self.ranges.of(layout.member_of).last if layout.member_of else None
        span = layout.axes[0].span if layout.axes else origin.span if origin else None
        family = self.families.get(name) or For(ONE, self.clauses(layout, count))
        sizes = tuple(own.last for own in ranges[len(bound_by(family.clauses)) :])
        reason = "" if name in self.stated else reason
        return Shape(family.clauses, sizes, span, reason, name in self.symmetric, member_of, family.condition)

    def function(self, name: str) -> Shape:
        layout = self.sizes.layouts[name]
        sizes = tuple(self.ranges.of(axis).last for axis in self.sizes.arguments[name])
        return Shape(self.clauses(layout, len(layout.axes)), sizes, reason="by its argument")

    def subset(self, name: str) -> Shape | None:
        """None if it is a size."""
        layout, axes = self.sizes.sets[name]
        grounds = tuple(shortest(self.ranges.of(axis)) for axis in axes)
        if len(grounds) == 1 and name_of(grounds[0]) == name:
            return None
        clauses = self.families[name].clauses if name in self.families else self.clauses(layout, len(layout.axes))
        return Shape(clauses, grounds, axes[0].span, "by the indices that run over it")

    def rebuilt(self, node: Node) -> Tree:
        tree, kind = node.tree, self.kinds.kind(node)
        if self.sizes.is_identity(node):
            return Apply("eye", (self.ranges.of(self.sizes.shapes[node][0]).last,), span=tree.span)
        if node.symbol:
            return _turned(self.entry(node), kind == ROW)
        self.refuse_flattened(node)
        for sides in (node.parts, node.parts[::-1]) if isinstance(tree, Compare) and len(node.parts) == 2 else ():
            self.refuse_total(*sides)
        parts = list(map(self.rebuilt, node.parts))
        match tree:
            case For():
                found = {index.clause: index.found or index.clause.over for index in self.sizes.indices[node]}
                return replace(
                    tree, body=parts[0], clauses=tuple(replace(c, over=shortest(found[c])) for c in tree.clauses)
                )
            case RaisedToT() if kind == SCALAR:
                return Binary("^", parts[0], Name("T", span=tree.span), span=tree.span)
            case Transpose() if kind == SCALAR and self.hints.is_complex:
                return Apply("conj", (parts[0],), span=tree.span)
            case Transpose() if kind == SCALAR and node.parts[0].symbol:
                hint = "leave the mark out, or give this a letter of its own"
                raise InputError(f"`{typed(tree)}` transposes what is otherwise a scalar", tree.span, hint)
            case Transpose():
                return _turned(parts[0], kind != SCALAR)
            case Subscript() if parts:
                return replace(tree, base=parts[0])
            case Bracket():
                return self.stacked(node, tree, parts)
            case Binary():
                return self.binary(node, tree, *parts)
            case Member():
                items = (own.operand if isinstance(own, Transpose) else own for own in parts)
                return replace(tree, items=tuple(items)) if parts else tree
            case Apply("ones" | "eye", ()):
                sizes = tuple(self.ranges.of(axis).last for axis in self.sizes.shapes[node])
                return _turned(replace(tree, arguments=sizes[: 1 if tree.function == "eye" else 2]), kind == ROW)
            case Apply("norm", (_, *order)) if self.hints.has_labels and self.kinds.kind(node.parts[0]) == MATRIX:
                if order not in ([TWO], [Keyword("fro")], [Keyword("nuc")]):
                    hint = r"write `\|X\|_F`, `\|X\|_2` (spectral), `\|X\|_*`, or a sum or a maximum over `|X_{ij}|`"
                    raise InputError(f"`{typed(tree)}` could be one of several norms of a matrix", tree.span, hint)
                self.refuse_offset(node.parts[0])
                return replace(tree, arguments=tuple(parts))
            case Apply("norm", (_, Keyword("fro"))) if self.kinds.kind(node.parts[0]) in (COLUMN, ROW):
                return replace(tree, arguments=(parts[0], TWO))
            case Apply(name) if kind == MATRIX and self.hints.has_labels and of_matrices(name):
                return Apply(of_matrices(name) if self.is_of_matrix(node) else name, tuple(parts), span=tree.span)
            case Apply():
                return replace(tree, arguments=tuple(parts)) if parts else _turned(tree, kind == ROW)
            case Compare() if parts and all(self.kinds.kind(part) != MATRIX for part in node.parts):
                relations = tuple({">>": ">=", "<<": "<="}.get(own, own) for own in tree.relations)
                return replace(tree, operands=tuple(parts), relations=relations)
        remaining = iter(parts)
        return with_children(tree, lambda _: next(remaining)) if parts else tree

    def refuse_total(self, total: Node, other: Node) -> None:
        """In `∑ᵢ Dᵢ = D` the author has used one letter for two symbols."""
        is_sum = isinstance(total.tree, Apply) and total.tree.function == "sum" and self.kinds.kind(total) == SCALAR
        is_vector = isinstance(other.tree, Name) and self.kinds.kind(other) != SCALAR
        if is_sum and is_vector and other.symbol in names_in(total.tree):
            raise InputError(f"`{other.symbol}` could be the vector or a total", other.tree.span, "give each a letter")

    def refuse_offset(self, total: Node) -> None:
        """The b of `Y - XW - b` is seldom meant to have an entry for each of Y's."""
        terms = [own for own in total.parts if isinstance(own.tree, Name)] * isinstance(total.tree, Sum)
        for own in terms * any(is_capital(own.symbol) for own in terms):
            is_open = not isinstance(self.kinds.network.settled_by.get(own.cell), Member)
            if is_open and re.fullmatch("[a-z]|[a-z]+0", own.symbol) and self.kinds.kind(own) == MATRIX:
                hint = rf"give its shape; a vector for every row is `\mathbf{{1}} {typed(own.tree)}^\top`"
                raise InputError(f"`{own.symbol}` could be a number, a vector or a matrix", own.tree.span, hint)

    def refuse_flattened(self, node: Node) -> None:
        """Bars are read as magnitudes, which must not force the A of `|Ax|` or of `A ⪰ 0` to be no matrix."""
        tree, doubtful = node.tree, list[Node]()
        if orders_matrices(tree):
            doubtful = [own for own in node.parts if self.kinds.kind(own) == SCALAR]
        elif isinstance(tree, Apply) and tree.function == "abs" and self.hints.has_labels:
            products = (own for own in (*node.parts, *node.parts[0].parts) if isinstance(own.tree, Binary))
            doubtful = [own.parts[0] for own in products if isinstance(own.parts[1].tree, Name)]
        elif (
            isinstance(tree, Binary)
            and tuple(map(self.kinds.kind, node.parts)) == (COLUMN, ROW)
            and node.parts[1].symbol
        ):
            raise InputError(f"`{typed(tree)}` is a matrix only with a transpose", tree.span, "give the shapes")
        for own in doubtful:
            is_open = isinstance(own.tree, Name) and own.symbol not in self.stated and is_capital(own.symbol)
            if is_open and self.kinds.kind(own) != MATRIX:
                hint = r"give its shape; a norm is `\|x\|` and a determinant `\det X`"
                raise InputError(f"`{own.symbol}` is written as a matrix, but its use makes it none", tree.span, hint)

    def is_of_matrix(self, node: Node) -> bool:
        """Whether `log X` is the matrix function, as it is for a symmetric X."""
        if isinstance(node.tree, Entrywise) or len(set(map(self.ranges.of, self.sizes.shapes[node]))) > 1:
            return False
        general = set(self.summands(node.parts[0])) - {*self.symmetric, *self.square, IDENTITY}
        if general - self.stated.keys():
            hint = "say that the matrix is symmetric, or write its entries by index"
            raise InputError(f"`{typed(node.tree)}` could be of the matrix or of its entries", node.tree.span, hint)
        return not general

    def entry(self, node: Node) -> Tree:
        """One index of a matrix picks a row, unless the text says that it is a column."""
        tree, name = node.tree, node.symbol
        if not (isinstance(tree, Subscript) and self.kinds.kind(node) == COLUMN):
            return tree
        if any(own == AXIS or isinstance(own, Range) for own in tree.indices):
            return tree
        shape = self.symbols[name]
        if len(shape.sizes) == 2 and len(tree.indices) == len(shape.clauses) + 1 and name not in self.hints.lines:
            index = typed(tree.indices[-1])
            hint = f"write `{name}_{{{index},:}}` for the row, or `{name}_{{:,{index}}}` for the column"
            raise InputError(f"`{typed(tree)}` could be a row or a column of `{name}`", tree.span, hint)
        return tree

    def stacked(self, node: Node, tree: Bracket, parts: list[Tree]) -> Tree:
        kind = self.kinds.kind(node)
        if kind == SCALAR:
            return parts[0]
        if kind != MATRIX:
            columns = (_turned(own, self.kinds.kind(part) == ROW) for own, part in zip(parts, node.parts, strict=True))
            return _turned(replace(tree, items=tuple(columns)), kind == ROW)
        remaining = iter(parts)
        if not is_grid(tree):
            return replace(tree, items=tuple(parts))
        return with_children(tree, lambda row: with_children(row, lambda _: next(remaining)))

    def binary(self, node: Node, tree: Binary, left: Tree, right: Tree) -> Tree:
        first, second = map(self.kinds.kind, node.parts)
        if tree.operator in (DOT, "@") and first == second and RANKS[first] > RANKS[self.kinds.kind(node)]:
            if first == COLUMN:
                return Binary("*", _turned(left, True), right, span=tree.span)
            return Apply("dot", (left, right), span=tree.span)
        if tree.operator == "^" and first == MATRIX and unsigned(right)[1] == Binary("/", ONE, TWO):
            root = Apply("sqrtm", (left,), span=tree.span)
            return root if unsigned(right)[0] > 0 else Apply("inv", (root,), span=tree.span)
        may_be_label = self.hints.has_labels and isinstance(right, Name) and node.parts[0].symbol
        if tree.operator == "^" and first != SCALAR and may_be_label:
            hint = rf"write a label as `^\text{{{name_of(right)}}}`, and a power for each entry"
            raise InputError(f"`{typed(tree)}` could be a power or a symbol of its own", tree.span, hint)
        operator = "*" if tree.operator == DOT else "./" if tree.operator == "/" and second != SCALAR else tree.operator
        return replace(tree, operator=operator, left=left, right=right)

    def covers(self, statement: Tree) -> bool:
        """Whether a settled statement about one symbol is about all its entries."""
        clauses, condition = (statement.clauses, statement.condition) if isinstance(statement, For) else ((), None)
        subject = next(part for part in subtrees(statement) if name_of(part) in self.symbols)
        shape, indices = self.symbols[name_of(subject)], indices_of(subject)
        if family := self.families.get(name_of(subject)):
            return (subject, condition) == (family.body, family.condition) and clauses == family.clauses
        letters = [own.text if isinstance(own, Name) else "" for own in indices]
        if condition or len(set(letters)) < len(letters) or not set(letters) <= set(bound_by(clauses)):
            return False
        layout, ours = self.sizes.layouts[name_of(subject)], {name: own for own in clauses for name in own.names}
        tuples = {own.over for own in shape.clauses if len(own.names) > 1}
        return all(
            ours[letter].over in tuples or _alike(as_range(ours[letter].over), self.over(layout, position))
            for position, letter in enumerate(letters)
        )


def _is_sparse(family: For, subsets: Collection[str]) -> bool:
    """Whether it leaves out members of its box, as one for i = 2, ..., n, for j < i or for i ∈ S does."""
    overs, narrowing = [own.over for own in family.clauses], {*bound_by(family.clauses), *subsets}
    is_box = all(as_range(own).first in (ZERO, ONE) and narrowing.isdisjoint(names_in(own)) for own in overs)
    return OPEN not in overs and (bool(family.condition) or not is_box)


def _alike(one: Range, other: Range) -> bool:
    ragged = indices_of(one.last) and name_of(one.last) == name_of(other.last)
    return split(one.first) == split(other.first) and bool(ragged or split(one.last) == split(other.last))


def _turned(tree: Tree, turn: bool) -> Tree:
    return replace(transposed(tree), span=tree.span) if turn else tree


def _is_determinant(tree: Tree) -> bool:
    return isinstance(tree, Apply) and tree.function == "det"


def _numbers(tree: Tree, bound: frozenset[str]) -> Iterator[str]:
    """The names of sizes and of sets of indices."""
    sizes: Sequence[Tree] = tree.arguments if isinstance(tree, Apply) and _takes_sizes(tree) else ()
    if isinstance(tree, For):
        bound = bound.union(bound_by(tree.clauses))
        tests = [own.container for own in subtrees(tree.condition or ONE) if isinstance(own, Member)]
        sizes = [*(clause.over for clause in tree.clauses), *tests]
    yield from (name for size in sizes for name in _outside_indices(size, bound))
    for child in children(tree):
        yield from _numbers(child, bound)


def _takes_sizes(tree: Apply) -> bool:
    known = callable_named(tree.function, len(tree.arguments))
    return (known is not None and not known.slots) or sizes_stated(Member((), tree)) is not None


def _outside_indices(tree: Tree, indices: frozenset[str]) -> set[str]:
    inner = {name for part in subtrees(tree) for index in indices_of(part) for name in names_in(index)}
    return set(free_names(tree, indices)) - inner


def _subsets(parts: Collection[Tree], abstract: Collection[str]) -> Iterator[str]:
    """The sets that a condition tests, unless an index also runs over them."""
    ranged = {name_of(part.over) for part in parts if isinstance(part, Clause)}
    for part in parts:
        if isinstance(part, Member) and (name := name_of(part.container)) and name not in abstract:
            yield from [name] * (part.negated or name not in ranged or bool(indices_of(part.container)))


def _counted(parts: Collection[Tree]) -> Iterator[str]:
    for part in parts:
        for clause in part.clauses if isinstance(part, For) and not part.condition else ():
            indices = (index for own in subtrees(part) for index in indices_of(own) if isinstance(index, Sum))
            if isinstance(clause.over, Name) and any(clause.names[0] in names_in(index) for index in indices):
                yield clause.over.text
