"""Which scripts are indices, which are part of a name, and which are powers. All the uses of a letter decide."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from dualderive.errors import InputError
from dualderive.latex_import.dots import offset
from dualderive.latex_import.nodes import (
    PRIME,
    TRANSPOSED,
    Big,
    Group,
    Letter,
    Product,
    Scripted,
    base_of,
    letters_in,
    members,
    subjects,
    ungrouped,
)
from dualderive.latex_import.ranges import index_names
from dualderive.latex_import.vocabulary import GREEK, LABELS
from dualderive.syntax import Apply, Compare, Keyword, Number, Range, Sum, Tree
from dualderive.trees import AXIS, ONE, ZERO, children, subtrees

_MARKS = {"star": "*", "plus": "+", "minus": "-", "prime": r"\prime", "plusplus": "++"}
_DISCOUNTS = ("beta", "gamma", "delta")
_LIKELY_VARIABLES = frozenset("xyzwuvXYZ")


@dataclass
class Symbol:
    """A letter with its scripts, taken apart."""

    name: str
    typed: str
    indices: list[Tree] = field(default_factory=list)
    powers: list[Tree] = field(default_factory=list)
    bold: bool = False
    below: int = 0  # how many of the indices are subscripts
    stem: str = ""  # the name without its written-out numbers


def is_numeral(tree: Tree) -> bool:
    return isinstance(tree, Letter) and tree.text.isdecimal()


def is_simple(statement: Tree) -> bool:
    """Whether it only names symbols, bounds them by numbers, or puts them in a set."""
    if isinstance(statement, Big):
        return False
    if not isinstance(statement, Compare):
        return bool(subjects(statement))
    named = [side for side in statement.operands if letters_in(side)]
    is_domain = statement.relations == ("in",) or (
        len(named) == 1 and not {">>", "<<", ">>>"} & set(statement.relations)
    )
    return is_domain and bool(subjects(statement))


class Names:
    def __init__(
        self,
        trees: Sequence[Tree],
        loops: Sequence[Tree],
        prose: Sequence[Tree],
        indices: Collection[str],
        variables: Collection[str],
        known: Collection[str],
        listed: Sequence[Tree],
        counts: Collection[str],
    ) -> None:
        """`trees` are the problem's own formulas, `loops` their ranges, and `prose` the formulas round it.

        `known` are names from elsewhere, which may have underscores. `counts` are the whole numbers among the `listed`.
        """
        self.indices = set(indices)
        parts = [part for tree in (*trees, *loops, *prose) for part in subtrees(tree)]
        self.sizes = {letter for part in parts if isinstance(part, Range) for letter in letters_in(part)} - self.indices
        self.ends = _ends(parts, self.indices)
        self.sizes.update(counts, self.ends)
        limits = [*loops, *(own for part in parts if isinstance(part, Big) for own in part.limits)]
        self.bound = {name for own in limits for side in _bound_sides(own) for name in index_names(side)} & self.indices
        self.starts: dict[str, set[Tree]] = defaultdict(set)
        for own in (own for own in (*limits, *prose) if isinstance(own, Compare)):
            for name in (name for side in own.operands[:2] for name in index_names(side)):
                self.starts[name].add(_start(own))
        tuples = (own for limit in limits for own in children(limit)[:1] if getattr(own, "brackets", "") == "()")
        self.nodes = {name for own in tuples for name in (*index_names(own), "s", "t")}  # of a graph, given or running
        if given := _given_nodes(limits, self.indices) - self.sizes:
            self.nodes |= {*given, "s", "t"}
        self.mentioned = {own.text for tree in (*trees, *prose) for own in symbols_in(tree) if isinstance(own, Letter)}
        self.scalars = {
            own.text
            for tree in prose
            if isinstance(tree, Compare)
            for own in subjects(tree)
            if isinstance(own, Letter) and _is_scalar_fact(tree)
        }
        self.variables: set[str] = {*_LIKELY_VARIABLES, *variables}
        self.apart = {subject for tree in prose if _is_shape_fact(tree) for subject in subjects(tree)}
        self.arrays = {own.text for own in self.apart if isinstance(own, Letter)}  # c_1 is an entry if c ∈ ℝⁿ
        self.arrays.update(_matrices_by_number(trees, parts))
        self.numbered_above = {letters_in(own)[0] for own in parts if base_of(own) and ONE in getattr(own, "upper", ())}
        self.whole: set[str] = set()
        self.running: dict[str, set[int]] = defaultdict(set)  # the places at which a name has an index that varies
        self.counts: dict[str, set[int]] = defaultdict(set)
        self.from_zero: set[str] = set()
        self.numbered: dict[str, dict[str, Tree]] = defaultdict(dict)  # each written-out scalar of a letter
        self.aliases = {re.sub(r"^eps$", "epsilon", name).replace("_", ""): name for name in known}
        self.typed: dict[str, str] = {}
        self.ragged = _ragged_sizes(parts, self.indices)
        self.below: Counter[str] = Counter()  # the subscripts of each name that has a superscript index too
        self.uses: Counter[str] = Counter()
        self.counted = _sides(prose, "within", 0) | _sides(limits[len(loops) :], "in", 1)  # bars round these count
        self.sets = self.counted | _sides(loops, "in", 1)
        for symbol in (self.split(own, loosely=True) for own in listed):
            self.note(symbol, is_bound=True, is_listed=True)
        self.arrays.update(self.running)
        self.survey(trees)
        self.listed = {self.symbol(own, loosely=True).name for own in listed}

    def survey(self, trees: Sequence[Tree]) -> None:
        uses = [own for tree in trees if not is_simple(tree) or tree is trees[0] for own in symbols_in(tree)]
        bounds = [own for tree in trees[1:] if is_simple(tree) for own in subjects(tree)]
        for symbol in map(self.split, uses):
            self.note(symbol)
        written_out = {own.name for own in map(self.split, uses) if own.indices and all(map(is_numeral, own.indices))}
        self.refuse_doubtful(uses, bounds, written_out)
        written_out -= {*self.whole, *self.running}
        for symbol in (own for own in map(self.split, bounds) if own.name not in written_out):
            self.note(symbol, is_bound=True)
        self.whole |= {own.name for own in map(self.split, bounds) if not own.indices} & set(self.running)
        for name in self.whole:
            if name.isupper() and self.counts.get(name.lower()) == {2} and name.lower() not in self.whole:
                self.aliases[name.lower()] = name
        for tree in (*uses, *bounds):
            symbol = self.symbol(tree)
            self.uses[symbol.name] += 1
            if 0 < symbol.below < len(symbol.indices):
                self.below[symbol.name] = symbol.below
            marks = [{"_", "^"}.intersection(own) for own in (symbol.typed, self.typed.get(symbol.name, ""))]
            if not symbol.indices and all(marks) and marks[0].isdisjoint(marks[1]):
                message = f"`{symbol.typed}` and `{self.typed[symbol.name]}` could be one symbol or two"
                raise InputError(message, tree.span, "write them alike, or give one another letter")
            if not symbol.indices or symbol.name not in self.typed:
                self.typed[symbol.name] = symbol.typed
            if symbol.stem != symbol.name and not symbol.indices:
                self.numbered[symbol.stem][symbol.name] = _without_powers(tree, symbol)

    def refuse_doubtful(self, uses: Sequence[Tree], bounds: Sequence[Tree], written_out: set[str]) -> None:
        """`x₁,₂ >= 0` beside x₁ and x₂; and a tᵏ that stands once, for k from 0, as in a polynomial."""
        symbols = [(tree, self.split(tree)) for tree in (*uses, *bounds)]
        single = written_out - {own.name for _, own in symbols[: len(uses)] if own.indices[1:]}
        counted = Counter(own.name for _, own in symbols)
        for tree, symbol in symbols:
            if symbol.name in single and symbol.indices[1:] and all(map(is_numeral, symbol.indices)):
                raise InputError("this could be one symbol or several", tree.span, r"list them, as in `x_1, x_2 \ge 0`")
            above = [
                own.text for own in getattr(tree, "upper", ()) if isinstance(own, Letter) and own in symbol.indices
            ]
            for index in (own for own in above if counted[symbol.name] == 1 and own != "t"):
                if ZERO in self.starts.get(index, ()):
                    hint = f"write an index as `^{{({index})}}`, and put brackets round the base of a power"
                    raise InputError(f"`{index}` could be an index or a power", tree.span, hint)

    def note(self, symbol: Symbol, is_bound: bool = False, is_listed: bool = False) -> None:
        if not symbol.indices and not is_bound:
            self.whole.add(symbol.name)
        for position, index in enumerate(symbol.indices):
            if letters := (self.starts.keys() if is_listed else self.indices) & set(letters_in(index)):
                self.running[symbol.name].add(position)
                self.counts[symbol.name].add(len(symbol.indices))
                shift, starts = offset(index)[1], set().union(*(self.starts[own] for own in letters))
                if ZERO in starts or shift < 0 or (shift > 0 and not starts):
                    self.from_zero.add(symbol.name)

    def split(self, tree: Tree, loosely: bool = False) -> Symbol:
        """With numbers and sizes still among the indices. `loosely`, any small letter is an index."""
        base = base_of(tree)
        assert base is not None
        lower, upper = (tree.lower, tree.upper) if isinstance(tree, Scripted) else ((), ())
        symbol, below, above = Symbol(base.text, "", bold=base.font == "bold"), list[Tree](), list[Tree]()
        for part in lower:
            part = ungrouped(part)
            for items in map(_side_by_side, children(part) if isinstance(part, Group) else [part]):
                marks = self.index_marks(items, base.text, loosely)
                symbol.indices += [item for item, mark in zip(items, marks, strict=True) if mark]
                below += [item for item, mark in zip(items, marks, strict=True) if not mark]
        symbol.below = len(symbol.indices)
        for script in upper:
            if symbol.powers or not self.joins(script, symbol, above, bool(lower)):
                symbol.powers.append(TRANSPOSED if self.is_transpose(script) and script != PRIME else script)
        symbol.name = symbol.stem = base.text + "".join(map(_label, (*below, *above)))
        symbol.typed = (base.typed or base.text) + _script("_", below) + _script("^", above)
        return symbol

    def index_marks(self, items: Sequence[Tree], base: str, loosely: bool) -> list[bool]:
        """Of letters side by side in a subscript, which are indices."""

        def is_index(item: Tree) -> bool:
            if isinstance(item, Keyword):
                return item == AXIS
            if not isinstance(item, Letter) or is_numeral(item) or item.text in self.indices or item.text in self.sizes:
                return True
            return (
                item.font != "word"
                and len(item.text) == 1
                and item.text.islower()
                and ((loosely and item.text not in "xyzuw") or item.text in self.nodes)
            )

        def is_bound(item: Tree) -> bool:
            return not isinstance(item, Letter) or is_numeral(item) or item.text in self.bound

        word = "".join(own.text if isinstance(own, Letter) else "?" for own in items)
        marks = [
            is_index(item)
            and not (isinstance(item, Letter) and item.font in ("text", "upright") and item.text not in self.bound)
            for item in items
        ]
        if (
            word in LABELS
            and not all(map(is_bound, items))
            and not (all(marks) and len(items) in self.counts.get(base, ()))
        ):
            return [False] * len(items)
        if all(marks):
            return marks
        is_short = sum(not mark for mark in marks) == 1 and len(items) < 4
        return [
            mark and is_short and is_bound(item) and not is_numeral(item)
            for item, mark in zip(items, marks, strict=True)
        ]

    def is_transpose(self, script: Tree) -> bool:
        return (
            script == PRIME
            or (script == Letter("t") and "t" not in self.bound)
            or (script == Letter("H") and "H" not in self.mentioned)
        )

    def joins(self, script: Tree, symbol: Symbol, labels: list[Tree], has_lower: bool) -> bool:
        """Takes a superscript as indices or as a label, unless it is a power or a transpose."""
        if self.is_transpose(script) or script == TRANSPOSED:
            return False
        if isinstance(script, Keyword):
            labels += [script] * (script.text in _MARKS)
            return script.text in _MARKS
        is_enclosed = isinstance(script, Group) and script.brackets in ("()", "[]")
        items = [
            item
            for part in (children(script) if isinstance(script, Group) else [script])
            for item in _side_by_side(part)
        ]
        letters = letters_in(script)
        is_usual = symbol.name in _DISCOUNTS and script == Letter("t") and symbol.name not in self.variables
        is_discount = not has_lower and (symbol.name in self.scalars or symbol.name == "e" or is_usual)
        is_counted = all(isinstance(offset(item)[0], Letter) and offset(item)[0].text in self.bound for item in items)  # type: ignore[attr-defined]
        if is_counted and not (is_discount and not is_enclosed):
            symbol.indices += items
        elif all(isinstance(item, Number) and item.value.denominator == 1 for item in items) and (
            is_enclosed or script in (ZERO, ONE) or symbol.name in self.numbered_above  # x², beside x¹
        ):
            symbol.indices += [Letter(str(item.value), span=item.span) for item in items if isinstance(item, Number)]
        elif is_discount or not all(isinstance(item, Letter) for item in items):
            return False
        elif len(items) > 1 and isinstance(script, Group) and not is_enclosed:
            symbol.indices += [item for item in items if letters_in(item)[0] in self.bound]
            labels += [item for item in items if letters_in(item)[0] not in self.bound]
        elif not is_enclosed and self.are_exponents(items, letters):
            return False
        else:
            labels += items
        return True

    def are_exponents(self, items: Sequence[Tree], letters: Sequence[str]) -> bool:
        if any(isinstance(item, Letter) and item.font in ("word", "text", "upright") for item in items):
            return False
        is_usual = len(letters) == 1 and (letters[0] in GREEK.values() or letters[0] in "abpq")
        return is_usual or self.mentioned.issuperset(letters)

    def symbol(self, tree: Tree, loosely: bool = False) -> Symbol:
        """With each number or size that never varies as part of the name."""
        symbol = self.split(tree, loosely)
        if symbol.name in self.ragged and symbol.indices:
            symbol.name, symbol.typed = f"{symbol.name}bar", rf"\bar{{{symbol.typed}}}"
        name, indices = symbol.name, symbol.indices
        is_array = (name in self.whole and name in self.variables) or name in self.arrays
        is_entry = is_array and self.apart.isdisjoint((tree, _without_powers(tree, symbol)))
        counts = (
            self.counts.get(name)
            or self.counts.get(name.lower() if is_entry else "")
            or {2 if is_entry and name.isupper() else 1}
        )
        if len(indices) < max(counts) and len(indices) not in counts:
            digits = [
                replace(own, text=digit) if isinstance(own, Letter) else own
                for own in indices
                for digit in (own.text if isinstance(own, Letter) and is_numeral(own) else "?")
            ]
            indices = digits if len(digits) in counts and (is_entry or name in self.running) else indices
        places = () if AXIS in indices else enumerate(indices)  # A_{:,1} is a column of A
        labels = [own for k, own in places if self.is_label(own, k, name, len(indices), is_entry)]
        symbol.indices = [own for own in indices if not any(own is label for label in labels)]
        texts = list(map(_label, labels))
        symbol.name = (
            self.aliases.get(name, name)
            if not labels
            else name + ("_" if any(len(own) > 1 for own in texts) else "").join(texts)
        )
        if labels:
            has_lower = "_" in symbol.typed
            symbol.typed += _script("^" if has_lower or not getattr(tree, "lower", ()) else "_", labels, ",")
            symbol.stem = name if all(map(is_numeral, labels)) else symbol.name
        else:
            symbol.stem = symbol.name
        return symbol

    def is_label(self, index: Tree, position: int, name: str, count: int, is_entry: bool) -> bool:
        if (
            not isinstance(index, Letter)
            or index.text in self.indices
            or (index.text.islower() and index.text not in self.sizes)
        ):
            return False
        if position in self.running.get(name, ()):
            return index.text == "0" and name not in self.from_zero
        if name in self.running and count <= max(self.counts[name]) and not is_entry:
            return True
        return index.text == "0" or not (is_entry or (name in self.running and name in self.variables))

    def spread(self, subject: Tree) -> list[Tree] | None:
        """The written-out scalars that `x` or `x_i` stands for, if that is all there is of it."""
        symbol = self.split(subject, loosely=True)
        if symbol.name in self.whole or symbol.name in self.running or any(map(is_numeral, symbol.indices)):
            return None
        if symbol.indices and self.symbol(subject).name in self.typed and not self.symbol(subject).indices:
            return None
        return list(self.numbered[symbol.name].values()) if symbol.name in self.numbered else None


def _without_powers(tree: Tree, symbol: Symbol) -> Tree:
    return replace(tree, upper=()) if isinstance(tree, Scripted) and symbol.powers else tree


def _sides(trees: Sequence[Tree], relation: str, side: int) -> set[str]:
    """The first letter on that side of each such relation."""
    related = (own for own in trees if isinstance(own, Compare) and own.relations == (relation,))
    return {letter for own in related for letter in letters_in(own.operands[side])[:1]}


def _ends(parts: Sequence[Tree], indices: set[str]) -> set[str]:
    """The n of xₙ beside xᵢ or x ∈ ℝⁿ, although no range ends at n."""
    lone = [own for own in parts if isinstance(own, Scripted) and len(own.lower) == 1]
    families = {own.base for own in lone if indices.intersection(letters_in(own.lower[0]))}
    spaces = (own.operands for own in parts if isinstance(own, Compare) and own.relations == ("in",))
    families.update(member for member, space in spaces if getattr(space, "upper", ()))
    return {getattr(own.lower[0], "text", "") for own in lone if own.base in families} & {"n", "N", "T"} - indices


def _ragged_sizes(parts: Sequence[Tree], indices: set[str]) -> set[str]:
    """The n of ℝ^(nᵢ × n), which stands for two sizes, and the W of j ∈ Wᵢ beside j ∈ W."""
    spaces = [own.operands[1] for own in parts if isinstance(own, Compare) and own.relations == ("in",)]
    powers = (power for own in spaces for power in getattr(own, "upper", ()))
    sizes = [own for power in powers for own in getattr(power, "factors", (power,))] + spaces
    indexed = {own.base for own in sizes if isinstance(own, Scripted) and indices.intersection(letters_in(own)[1:])}
    taken = {own.text for own in parts if isinstance(own, Letter)}
    return {own.text for own in indexed if isinstance(own, Letter) and own in sizes and f"{own.text}bar" not in taken}


def _matrices_by_number(trees: Sequence[Tree], parts: Sequence[Tree]) -> set[str]:
    """The Q of Q₁₂, beside Q ⪰ 0 or Q ∈ 𝕊²."""
    lower = ((own.base, getattr(own.lower[0], "text", "")) for own in parts if isinstance(own, Scripted) and own.lower)
    numbered = {base for base, text in lower if re.fullmatch(r"\d\d", text)}
    whole = {own.operands[0] for own in trees if isinstance(own, Compare) and own.relations[0] in ("in", ">>", ">>>")}
    return {own.text for own in whole & numbered if isinstance(own, Letter) and own.text.isupper()}


def _given_nodes(limits: Sequence[Tree], indices: set[str]) -> set[str]:
    """The s of e ∈ δ⁺(s), beside e ∈ δ⁺(v)."""
    sets = (own.operands[-1] for own in limits if isinstance(own, Compare) and own.relations == ("in",))
    pairs = [letters for own in sets if isinstance(own, Scripted | Product) and len(letters := letters_in(own)) == 2]
    families = {family for family, node in pairs if node in indices}
    return {node for family, node in pairs if family in families and re.fullmatch("[a-z]", node)} - indices


def _bound_sides(limit: Tree) -> Sequence[Tree]:
    return limit.operands if isinstance(limit, Compare) else (limit,)


def _start(limit: Compare) -> Tree:
    last = limit.operands[-1]
    return last.first if isinstance(last, Range) else last.items[0] if isinstance(last, Group) else limit.operands[0]


def _is_scalar_fact(tree: Compare) -> bool:
    last = tree.operands[-1]
    return not letters_in(last) and (
        tree.relations != ("in",) or (isinstance(last, Group) and last.brackets != r"\{\}")
    )


def _is_shape_fact(tree: Tree) -> bool:
    last = tree.operands[-1] if isinstance(tree, Compare) and tree.relations == ("in",) else None
    return isinstance(last, Scripted) and bool(last.upper)


def symbols_in(tree: Tree) -> Iterator[Tree]:
    """Each letter that stands for a value, with its scripts."""
    if isinstance(tree, Scripted) and isinstance(tree.base, Letter):
        yield tree
        for script in tree.upper:
            is_formula = not isinstance(script, Letter | Group) and not (
                isinstance(script, Product) and all(isinstance(own, Letter) for own in script.factors)
            )
            yield from symbols_in(script) if is_formula else ()
    elif isinstance(tree, Letter):
        yield tree
    elif isinstance(tree, Compare) and tree.relations == ("in",):
        yield from symbols_in(tree.operands[0])
        yield from symbols_in(tree.operands[1]) if isinstance(tree.operands[1], Group) else ()
    else:
        parts: Iterable[Tree] = children(tree)
        parts = (
            [tree.body] if isinstance(tree, Big) else (tree.base, *tree.upper) if isinstance(tree, Scripted) else parts
        )
        parts = tree.arguments[:1] if isinstance(tree, Apply) and tree.function == "norm" else parts
        yield from (own for part in parts for own in symbols_in(part))


def _side_by_side(tree: Tree) -> list[Tree]:
    """The indices of `ij`, `i j-1` and `i+1 j`."""
    if isinstance(tree, Product) and set(tree.operators) == {" "}:
        return [ungrouped(own) for own in tree.factors]
    if not isinstance(tree, Sum):
        return list(members(tree))
    rows: list[list[tuple[int, Tree]]] = [[]]
    for sign, term in tree.terms:
        first, *others = _side_by_side(term) if isinstance(term, Product) and not _is_multiple(term, rows) else [term]
        rows[-1].append((sign, first))
        rows += [[(1, other)] for other in others]
    return [row[0][1] if len(row) == 1 and row[0][0] > 0 else Sum(tuple(row), span=tree.span) for row in rows]


def _is_multiple(term: Product, rows: Sequence[Sequence[object]]) -> bool:
    """The 2i of `2i - 1`."""
    return not rows[-1] and (is_numeral(term.factors[0]) or isinstance(term.factors[0], Number))


def _label(tree: Tree) -> str:
    return re.sub(r"\W", "", tree.text) if isinstance(tree, Letter | Keyword) else "".join(letters_in(tree))


def _script(mark: str, labels: Sequence[Tree], between: str = "") -> str:
    def typed(label: Tree) -> str:
        if isinstance(label, Letter):
            return label.typed + " " * label.typed[-1:].isalpha() if label.typed.startswith("\\") else label.text
        return _MARKS.get(_label(label), _label(label))

    return f"{mark}{{{between.join(map(typed, labels)).strip()}}}" if labels else ""
