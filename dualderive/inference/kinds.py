"""Which expressions are scalars, columns, rows and matrices.

What each operation allows is propagated first. The habits of the field then settle what is left, strongest first, and
a habit that contradicts what is known is passed over.
"""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto

from dualderive.errors import InputError
from dualderive.functions.of_parameters import MatrixFunction
from dualderive.inference.marks import (
    DOT,
    PARTIAL,
    RaisedToT,
    bound_by,
    indices_of,
    inside,
    name_of,
    orders_matrices,
    sizes_stated,
)
from dualderive.inference.network import Network, Row, Table
from dualderive.parse.catalogue import ORDERS, callable_named
from dualderive.parse.source import typed
from dualderive.syntax import (
    Apply,
    Binary,
    Bracket,
    Compare,
    Conditional,
    For,
    Keyword,
    Member,
    Name,
    Number,
    Range,
    Subscript,
    Sum,
    Transpose,
    Tree,
)
from dualderive.trees import AXIS, ONE, ZERO, children, names_in, unsigned

SCALAR, COLUMN, ROW, MATRIX = KINDS = "SCRM"
RANKS = {SCALAR: 0, COLUMN: 1, ROW: 1, MATRIX: 2}
ARGUMENT = -1  # stands for the count of indices where a function's argument or a set's member is meant
SQUARE = tuple(map(Keyword, ("symmetric", "psd", "pd", "hermitian")))
_TALL, _WIDE = "CM", "RM"
_PRICES = tuple(map(Name, ("y", "u", "w", "pi")))  # before A, they are a row
_OF_RANK = ("S", "CR", "M")


def _rows(text: str) -> frozenset[Row]:
    return frozenset(map(tuple, text.split()))


_SAME = _rows("SS CC RR MM")
_REPEATED = _SAME | _rows("SC SR SM")
_ENTRYWISE = _rows("SSS SCC SRR SMM CSC CCC RSR RRR MSM MMM")
_TURNED = _rows("SS CR RC MM")
_PRODUCT = _rows("SSS SCC SRR SMM CSC RSR MSM RCS CRM MCC RMR MMM")
_INNER = _rows("CCS RRS")
_ONE_MORE_INDEX = _rows("CS RS MC MR")
_SLOTS = {"scalar": "S", "constant": "S", "vector": "SC", "list": KINDS, "matrix": "SM", "square": "SM"}


class Habit(IntEnum):
    STATED = auto()
    TRANSPOSED = auto()  # x' is a row, and what follows it is no scalar
    POSITIVE = auto()  # C > 0 is a number
    ALIKE = auto()  # a scalar is not repeated to fit
    APPLIED = auto()  # Ax is a matrix times a vector
    MEASURED = auto()  # a norm is of a vector, and a trace of a matrix
    BOLD = auto()
    PLAIN = auto()  # a power is of a scalar, and a dot is a product


@dataclass(eq=False)
class Node:
    tree: Tree
    cell: int
    parts: list[Node] = field(default_factory=list)
    symbol: str = ""


def is_capital(name: str) -> bool:
    return (name.removeprefix("Delta") or name)[:1].isupper()


class Kinds:
    def __init__(self, numbers: Collection[str], abstract: Collection[str], families: Collection[str]) -> None:
        """`numbers` are the sizes, `abstract` the functions and sets, and `families` the names that have indices."""
        self.numbers, self.abstract, self.families = numbers, abstract, families
        self.network = Network()
        self.cells: dict[str, dict[int, int]] = {}  # by name, and by the count of indices
        self.habits: list[tuple[Habit, Table]] = []
        self.free: list[int] = []
        self.positive: Collection[Tree] = ()
        self.products: list[Node] = []
        self.in_norms: set[Node] = set()

    def kind(self, node: Node | int) -> str:
        values = self.network.values[node if isinstance(node, int) else node.cell]
        return next(kind for kind in KINDS if kind in values)

    def usually(self, habit: Habit, cell: int, kinds: str, origin: Tree | None) -> None:
        self.habits.append((habit, Table((cell,), [(kind,) for kind in kinds], origin)))

    def require(self, tree: Tree, cells: Sequence[int], rows: Iterable[Sequence[str]]) -> None:
        if self.network.impose(Table(tuple(cells), [tuple(row) for row in rows], tree)):
            return
        known = {
            name: {RANKS[kind] for kind in self.network.values[own[0]]}
            for name in names_in(tree)
            if 0 in (own := self.cells.get(name, {}))
        }
        nouns = ("a scalar", "a vector", "a matrix")
        said = [f"`{name}` is {nouns[min(ranks)]}" for name, ranks in known.items() if len(ranks) == 1]
        message = f"the shapes in `{typed(tree)}` do not fit together" + ": " * bool(said) + ", ".join(said[:4])
        raise InputError(message, tree.span, "is a transpose, an index or a sum missing?")

    def cell_of(self, name: str, count: int, tree: Tree) -> int:
        own = self.cells.setdefault(name, {})
        if count not in own:
            own[count] = self.network.cell(KINDS)
            for other in (other for other in own if other != count and ARGUMENT not in (other, count)):
                rows = (_ONE_MORE_INDEX, _rows("MS"), ())[min(abs(other - count), 3) - 1]
                self.require(tree, (own[min(other, count)], own[max(other, count)]), rows)
        return own[count]

    def visit(self, tree: Tree, bound: frozenset[str] = frozenset()) -> Node:
        name = name_of(tree)
        if name and name not in bound and name not in self.numbers:
            return self.symbol(tree, name, bound)
        if isinstance(tree, For):
            bound = bound.union(bound_by(tree.clauses))
            body, *tests = (self.visit(part, bound) for part in (tree.body, tree.condition) if part)
            return Node(tree, body.cell, [body, *tests])
        if name or isinstance(tree, Number | Keyword):
            return Node(tree, self.network.cell(SCALAR))
        if isinstance(tree, Compare) and self.is_bound_on_family(tree):
            return Node(tree, self.network.cell(SCALAR))
        inner = children(tree)
        if isinstance(tree, Member):
            inner = list(tree.items) * (
                not isinstance(tree.container, Keyword) or isinstance(inner[0], Subscript) or tree.container in SQUARE
            )
        elif isinstance(tree, Subscript):
            inner = [tree.base]
        elif isinstance(tree, Bracket) and is_grid(tree):
            inner = [cell for row in tree.items for cell in children(row)]
        elif isinstance(tree, Apply):
            known = None if tree.function in self.abstract else callable_named(tree.function, len(tree.arguments))
            inner = [] if known and not known.slots else [_as_order(tree, own) for own in tree.arguments]
        node = Node(tree, self.network.cell(KINDS), [self.visit(part, bound) for part in inner])
        self.constrain(node)
        return node

    def is_bound_on_family(self, tree: Compare) -> bool:
        """`x >= 0` says nothing of the shape of an x that has indices elsewhere."""
        named = [side for side in tree.operands if not isinstance(unsigned(side)[1], Number)]
        return (
            not orders_matrices(tree)
            and len(named) == 1
            and isinstance(named[0], Name)
            and named[0].text in self.families
        )

    def symbol(self, tree: Tree, name: str, bound: frozenset[str]) -> Node:
        indices = indices_of(tree)
        cell = self.cell_of(name, len(indices), tree)
        members = [self.visit(own, bound) for own in indices if name_of(own) and name_of(own) not in bound]
        for member in members:
            self.require(member.tree, (member.cell,), SCALAR)
        if sliced := sum(own == AXIS or isinstance(own, Range) for own in indices):
            self.require(tree, (cell,), SCALAR)
            self.free.append(cell := self.network.cell(_OF_RANK[min(sliced, 2)]))
        return Node(tree, cell, members, name)

    def constrain(self, node: Node) -> None:
        tree, cell, parts = node.tree, node.cell, node.parts
        match tree:
            case Sum():
                self.aligned(node, parts)
            case Compare():
                self.compared(node, tree)
            case Member():
                self.member(node, tree)
            case Subscript():
                self.require(tree, (parts[0].cell, cell), _rows("CS RS MC") if len(tree.indices) == 1 else _rows("MS"))
            case Conditional():
                self.aligned(node, parts[:1])
            case Transpose():
                self.require(tree, (parts[0].cell, cell), _TURNED)
                if isinstance(tree, RaisedToT) and any(own == ONE for own in children(tree.operand)):  # 1 + r
                    self.usually(Habit.STATED, cell, SCALAR, tree)
                usual = "M" if is_capital(parts[0].symbol) else "C" if parts[0].symbol else "CRM"
                self.usually(Habit.TRANSPOSED, parts[0].cell, "CM", tree)
                self.usually(Habit.TRANSPOSED if usual == "C" else Habit.MEASURED, parts[0].cell, usual, tree)
            case Binary("^" | ".^" | "/" | "./" | ".*"):
                self.entrywise(node, tree.operator)
            case Binary():
                self.product(node, tree.operator)
            case Bracket():
                self.stacked(node, tree)
            case Apply():
                self.applied(node, tree)

    def aligned(self, node: Node, parts: Sequence[Node]) -> None:
        """Terms of one shape, among which a scalar is repeated."""
        shaped = [part for part in parts if self.network.values[part.cell] != {SCALAR} or names_in(part.tree)]
        if len(shaped) < 2:
            self.require(node.tree, (node.cell, (shaped or parts)[0].cell), _SAME)
            return
        so_far = shaped[0].cell
        for part in shaped[1:]:
            both = node.cell if part is shaped[-1] else self.network.cell(KINDS)
            self.require(node.tree, (so_far, part.cell, both), _ENTRYWISE)
            self.habits.append((Habit.ALIKE, Table((so_far, part.cell), _SAME, node.tree)))
            so_far = both

    def compared(self, node: Node, tree: Compare) -> None:
        for (left, right), relation in zip(itertools.pairwise(node.parts), tree.relations, strict=True):
            cells = left.cell, right.cell
            self.require(tree, cells, _REPEATED | _rows("CS RS MS CR RC"))
            # The u of `x <= u`, with u > 0, is one number.
            bare = [unsigned(side.tree)[1] for side in (left, right)]
            is_bound = relation != "==" and all(map(name_of, bare)) and any(own in self.positive for own in bare)
            if not is_bound and all(
                names_in(side.tree) or self.network.values[side.cell] != {SCALAR} for side in (left, right)
            ):
                self.habits.append((Habit.ALIKE, Table(cells, _SAME, tree)))
            for side in (own for own in (left, right) if isinstance(own.tree, Binary)):
                if all(own.symbol.islower() for own in side.parts):  # px <= w is a budget
                    self.usually(Habit.PLAIN, side.cell, SCALAR, tree)
            for side in (left, right) if relation in (">>", "<<") else ():
                if is_capital(side.symbol):
                    self.usually(Habit.TRANSPOSED, side.cell, MATRIX, tree)
                self.usually(Habit.MEASURED, side.cell, "CRM", tree)

    def member(self, node: Node, tree: Member) -> None:
        sizes, container = sizes_stated(tree), tree.container
        region = name_of(container.arguments[0] if isinstance(container, Apply) and container.arguments else container)
        if sizes is not None and tree.negated:
            self.usually(Habit.STATED, node.parts[0].cell, _OF_RANK[len(sizes)], tree)
        elif sizes is not None:
            self.require(tree, (node.parts[0].cell,), _OF_RANK[len(sizes)])
        elif region in self.abstract:
            self.argument(region, node.parts[0], tree)

    def argument(self, name: str, given: Node, tree: Tree) -> None:
        self.require(tree, (self.cell_of(name, ARGUMENT, tree), given.cell), _SAME - _rows("RR"))
        if not indices_of(given.tree):
            self.usually(Habit.MEASURED, given.cell, "CM", tree)

    def entrywise(self, node: Node, operator: str) -> None:
        left, right = node.parts
        if operator in (".*", "./"):
            self.aligned(node, node.parts)
            self.usually(Habit.MEASURED, node.cell, "CRM", node.tree)
            return
        self.require(node.tree, (left.cell, right.cell, node.cell), _ENTRYWISE)
        if not (isinstance(left.tree, Sum) and right.symbol and right.tree in children(left.tree)):  # (x - a)/a
            self.usually(Habit.POSITIVE, right.cell, SCALAR, node.tree)
        if operator == "^" and not (is_capital(left.symbol) and is_matrix_power(right.tree)):
            is_discount = isinstance(right.tree, Name) and not right.symbol and not is_capital(left.symbol)
            self.usually(Habit.STATED if is_discount else Habit.ALIKE, left.cell, SCALAR, node.tree)

    def product(self, node: Node, operator: str) -> None:
        (left, right), tree = node.parts, node.tree
        cells, inner = (left.cell, right.cell, node.cell), _INNER | _rows("MMS") if operator == DOT else _INNER
        self.require(tree, cells, _PRODUCT | inner if operator in (DOT, "@") else _PRODUCT)
        self.products.append(node)
        last = _last_factor(left)
        turned = isinstance(last.tree, Transpose)
        matrix = last.parts[0] if turned else last
        if turned or operator == "@":
            self.usually(Habit.TRANSPOSED, right.cell, "CM", tree)
        is_numbered = all(own.symbol.endswith(tuple("123456789")) for own in (matrix, right))
        is_priced = is_numbered and (operator == DOT or matrix.symbol[0] not in "AB")  # P₁x₁, but not A₁x₁
        is_applied = is_capital(matrix.symbol) and right.symbol and not is_capital(right.symbol) and not is_priced
        if is_applied and not indices_of(right.tree):
            self.usually(Habit.TRANSPOSED, matrix.cell, "SCM", tree)
            self.habits.append((Habit.APPLIED, Table((matrix.cell, right.cell), _rows("MC"), tree)))
        if right.tree == Name("A") and left.tree in _PRICES:
            self.habits.append((Habit.APPLIED, Table((left.cell, right.cell), _rows("RM"), tree)))
        if operator == "@" or (operator == DOT and right.symbol and right.tree == last.tree):
            self.usually(Habit.MEASURED, left.cell, "CRM", tree)

    def stacked(self, node: Node, tree: Bracket) -> None:
        if not is_grid(tree):
            is_matrix = _is_by_entry(tree) and _is_by_entry(inside(tree.items[0]))
            self.require(tree, (node.cell,), MATRIX if is_matrix else "CR")
            self.free.append(node.cell)
            for part in node.parts:
                self.require(tree, (part.cell,), "SCR")
            return
        rows = grid(node)
        for lines, grows in ((rows, _TALL), (list(zip(*rows, strict=True)), _WIDE)):
            alike = [(a, b) for a in KINDS for b in KINDS if (a in grows) == (b in grows)]
            for line in ([part for part in line if part.tree != ZERO] for line in lines):
                for first, second in itertools.pairwise([*line, *[node] * (len(lines) == 1)]):
                    self.require(tree, (first.cell, second.cell), alike)
            self.require(tree, (node.cell,), grows if len(lines) > 1 else KINDS)
        for part in (own for own in node.parts if is_capital(_last_factor(own).symbol) and not indices_of(own.tree)):
            self.usually(Habit.BOLD, _last_factor(part).cell, MATRIX, tree)
        for k, row in enumerate(rows if len(rows) == len(rows[0]) > 1 else ()):
            self.usually(Habit.MEASURED, row[k].cell, MATRIX if is_capital(row[k].symbol) else "SM", tree)

    def applied(self, node: Node, tree: Apply) -> None:
        parts, name = node.parts, tree.function
        known = callable_named(name, len(tree.arguments))
        abstract = name if name in self.abstract else name_of(tree.arguments[0]) if tree.arguments else ""
        if abstract in self.abstract and parts:
            self.argument(abstract, parts[len(tree.arguments) - 1], tree)
            self.require(tree, (node.cell,), SCALAR)
        elif known is None or name == "kron":
            self.free.append(node.cell)
        elif not known.slots:
            self.filled(node, tree)
        elif known.slots[0] == "entry":
            self.aligned(node, [part for k, part in enumerate(parts) if known.slots[k:][:1] != ("constant",)])
        elif isinstance(known, MatrixFunction) or name in PARTIAL:
            self.require(tree, (parts[0].cell, node.cell), _rows("MC" if getattr(known, "vector_of", "") else "MM"))
        elif name == "diag":
            self.require(tree, (parts[0].cell, node.cell), _rows("CM RM MC"))
        elif isinstance(parts[0].tree, For):
            self.require(tree, (parts[0].cell, node.cell), _SAME if name in ("sum", "mean") else _rows("SS"))
        else:
            self.measured(node, tree, known.slots)

    def filled(self, node: Node, tree: Apply) -> None:
        kinds = {"size": SCALAR, "eye": MATRIX}.get(tree.function) or ("CRM", "CR", "M")[min(len(tree.arguments), 2)]
        self.require(tree, (node.cell,), kinds)
        self.free.append(node.cell)

    def measured(self, node: Node, tree: Apply, slots: Sequence[str]) -> None:
        """A number made from vectors or matrices."""
        self.require(tree, (node.cell,), SCALAR)
        if tree.function == "dot" and len(node.parts) == 2:
            self.require(tree, [part.cell for part in node.parts], _SAME)
            slots = ("list", "list")
        for part, slot in zip(node.parts, (*slots, *["constant"] * len(node.parts)), strict=False):
            self.require(tree, (part.cell,), _SLOTS.get(slot, "SM"))
            is_plain = tree.function == "norm" and isinstance(part.tree, Name) and part is node.parts[0]
            self.usually(Habit.TRANSPOSED if is_plain else Habit.MEASURED, part.cell, "CRM", tree)
        inner = node.parts[0]
        terms = inner.parts if isinstance(inner.tree, Sum) else [inner]
        self.in_norms.update(terms if tree.function == "norm" else ())
        if {part.tree for part in node.parts[1:]} & {Keyword("fro"), Keyword("nuc")}:
            is_sample = any(own.symbol.islower() and len(indices_of(own.tree)) == 1 for own in terms)  # ‖yᵢ - Wxᵢ‖_F
            self.usually(Habit.STATED, node.parts[0].cell, "CM" if is_sample else MATRIX, tree)
            self.habits += [(Habit.MEASURED, Table((node.parts[0].cell,), [(COLUMN,)], tree))] * is_sample

    def settle(self) -> None:
        for _, table in sorted(self.habits, key=lambda own: own[0]):
            self.network.impose(table)
        for node in self.products * 3:
            last, right = _last_factor(node.parts[0]), node.parts[1]
            is_array = SCALAR not in self.network.values[right.cell] and bool(names_in(right.tree))
            if is_array and is_capital(last.symbol):
                self.network.impose(Table((last.cell,), [(MATRIX,)], node.tree))
            if is_capital(last.symbol) and right.symbol and node in self.in_norms:  # ‖AX - B‖_F, ‖y - Wxᵢ‖
                is_matrix = self.network.values[node.cell] == {MATRIX}
                if not indices_of(last.tree) or (is_matrix and is_capital(right.symbol)):
                    self.network.impose(
                        Table((last.cell, right.cell), _rows("MM" if is_matrix else "MC MM"), node.tree)
                    )
            if is_capital(right.symbol) and self.network.values[node.parts[0].cell] == {MATRIX}:
                self.network.impose(Table((right.cell,), [(MATRIX,)], node.tree))
        symbols = [(name, count, cell) for name, own in self.cells.items() for count, cell in own.items()]
        for name, _, cell in sorted(symbols, key=lambda own: (is_capital(own[0]), -own[1])):
            self.choose(cell, "SMCR" if is_capital(name) else "SCRM")
        for cell in self.free:
            self.choose(cell, "CRMS")
        for cell in range(len(self.network.values)):
            self.choose(cell, "MSCR")

    def choose(self, cell: int, order: str) -> None:
        if len(self.network.values[cell]) > 1:
            any(self.network.impose(Table((cell,), [(kind,)])) for kind in order)


def is_grid(tree: Bracket) -> bool:
    rows = [len(row.items) if isinstance(row, Bracket) else 0 for row in tree.items]
    return len(set(rows)) == 1 and rows[0] > 0


def _is_by_entry(tree: Tree) -> bool:
    return isinstance(tree, Bracket) and isinstance(tree.items[0], For)


def grid(node: Node) -> list[Sequence[Node]]:
    width = len(node.parts) // len(children(node.tree))
    return [node.parts[start : start + width] for start in range(0, len(node.parts), width)]


def is_matrix_power(exponent: Tree) -> bool:
    """-1, 1/2 or -1/2."""
    sign, size = unsigned(exponent)
    return (size == ONE and sign < 0) or (isinstance(size, Binary) and (size.operator, size.left) == ("/", ONE))


def _last_factor(node: Node) -> Node:
    return node.parts[1] if isinstance(node.tree, Binary) and node.tree.operator in ("*", " ", DOT) else node


def _as_order(call: Apply, argument: Tree) -> Tree:
    is_order = call.function == "norm" and argument is not call.arguments[0] and name_of(argument) in ORDERS
    return Keyword(name_of(argument), span=argument.span) if is_order else argument
