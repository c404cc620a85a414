"""Translates each statement into facts: shapes, attributes, roles, relations and definitions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from dualderive.errors import InputError
from dualderive.inference.axes import shortest
from dualderive.inference.marks import OPEN, bound_by, indices_of, inside, name_of, shaped, sizes_stated
from dualderive.inference.shapes import Hints
from dualderive.latex_import.dots import offset
from dualderive.latex_import.names import is_simple
from dualderive.latex_import.nodes import (
    DOTS,
    INFINITY,
    TRANSPOSED,
    Big,
    Group,
    Letter,
    Product,
    Scripted,
    base_of,
    letters_in,
)
from dualderive.latex_import.outline import Sense
from dualderive.latex_import.prose import ATTRIBUTES, Statement
from dualderive.latex_import.sentences import STRICT
from dualderive.latex_import.spaces import Space, space_of
from dualderive.latex_import.translate import Translator
from dualderive.parse.source import typed
from dualderive.syntax import Apply, Binary, Compare, For, Keyword, Member, Name, Number, Range, Transpose, Tree
from dualderive.trees import ONE, ZERO, children, factors_of, multiplied, names_in, number, rewritten, unsigned

Kind = Literal["shape", "attribute", "relation", "mention"]
_Said = tuple[Kind, Tree, str]  # with the attribute that it states
_AS_RELATION = {"negative": "<", "nsd": "<<", "nd": "<<"}
_RANGE = "range"
_CLOSED = {">>>": ">>", "<<<": "<<", ":=": "=="}


@dataclass(eq=False)
class Fact:
    kind: Kind
    tree: Tree
    statement: Statement
    subject: Tree | None = None  # the symbol that it is about, if it is about one
    attribute: str = ""  # that a relation amounts to, if it holds for every entry
    multipliers: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return name_of(self.subject) if self.subject else ""

    @property
    def standing(self) -> str:
        return self.statement.standing

    @property
    def indices(self) -> tuple[Tree, ...]:
        return indices_of(self.subject or ZERO)

    @property
    def relations(self) -> tuple[str, ...]:
        return tree.relations if isinstance(tree := inside(self.tree), Compare) else ()

    @property
    def value(self) -> Tree:
        """The right side of an equation."""
        return children(inside(self.tree))[-1]

    @property
    def sense(self) -> Sense | None:
        """Of the inner problem that it defines."""
        return next((own for own in get_args(Sense) if own in self.statement.words), None)

    @property
    def is_bound(self) -> bool:
        """Whether it bounds one symbol by numbers, or on both sides."""
        named = sum(bool(names_in(side)) for side in children(inside(self.tree)))
        is_order = bool(self.subject and self.relations) and "==" not in self.relations
        return is_order and (len(self.relations) > 1 or named == 1)

    @property
    def is_strict(self) -> bool:
        return self.attribute in ("positive", "pd") or not {"<", ">", "!="}.isdisjoint(self.relations)

    @property
    def is_equation(self) -> bool:
        """Whether it gives its subject a value."""
        left = children(inside(self.tree))[0] if self.relations else None
        return set(self.relations) == {"=="} and self.subject in (left, getattr(left, "operand", left))


class Facts:
    def __init__(self, translator: Translator, hints: Hints) -> None:
        self.translator, self.names, self.hints = translator, translator.names, hints

    def of(self, statement: Statement) -> list[Fact]:
        self.translator.loosely = statement.standing not in STRICT
        return [fact for own in self.spread(statement) for fact in self.single(own)]

    def spread(self, statement: Statement) -> Iterator[Statement]:
        """`x >= 0` and `x_i >= 0` as one statement for each of x₁, x₂, x₃; and `(x, y) ∈ ℝⁿ × ℝᵐ` as two."""
        tree = statement.tree
        first, last = (tree.operands[0], tree.operands[-1]) if isinstance(tree, Compare) else (tree, None)
        first = first.base if isinstance(first, Scripted) and isinstance(first.base, Group) and not last else first
        if (
            isinstance(first, Group)
            and all(base_of(own) or own == DOTS for own in first.items)
            and first.brackets != "?"
        ):
            factors = last.factors if isinstance(last, Product) and "×" in last.operators else None
            is_power = isinstance(last, Scripted) and last.upper[-1:] == (number(len(first.items)),)
            space = space_of(last) if last and statement.standing == "under" and not is_power else None
            if space and not (space.attributes or space.bounds):  # (β₀, β) ∈ ℝᵖ⁺¹ only lists them
                last = None
            if last is None or factors or is_power or isinstance(last, Number):
                if factors and len(factors) != len(first.items) and DOTS not in first.items:
                    raise InputError("these symbols and sets differ in number", tree.span, "give each symbol its set")
                entries = replace(last, upper=last.upper[:-1]) if isinstance(last, Scripted) else last
                for item, own in zip(first.items, factors or [entries] * len(first.items), strict=False):
                    parts = replace(tree, operands=(item, own)) if isinstance(tree, Compare) and own else item
                    yield from self.spread(replace(statement, tree=parts)) if item != DOTS else ()
                return
        subject = statement.subjects[0] if is_simple(tree) else None
        scalars = self.names.spread(subject) if subject else None
        if subject is None or scalars is None:
            yield statement
            return
        for scalar in self.within(scalars, statement):
            sides = tuple(scalar if own is subject else own for own in children(tree))
            if isinstance(tree, Compare) and isinstance(sides[-1], Scripted) and tree.relations == ("in",):
                marks = tuple(own for own in sides[-1].upper if isinstance(own, Keyword))
                sides = (sides[0], replace(sides[-1], upper=marks))
            own = replace(tree, operands=sides) if isinstance(tree, Compare) else scalar
            yield replace(statement, tree=own, loops=[], words=statement.words - {"vector"}, sizes=())

    def within(self, scalars: Sequence[Tree], statement: Statement) -> list[Tree]:
        """Those whose numbers the statement's ranges take in."""
        loop = self.translator.loop()
        for limit in statement.loops:
            loop.add(limit)
        clauses, condition = loop.finished()
        ranges = [own.over for own in clauses if isinstance(own.over, Range)]
        if condition or (any(name_of(own.over) for own in clauses) and statement.standing in STRICT):
            raise InputError(
                "cannot tell which of the written-out symbols this is for", statement.tree.span, "list them"
            )

        def is_within(scalar: Tree) -> bool:
            numerals = [own for own in letters_in(scalar) if own.isdecimal()]
            numbers = map(int, numerals if len(numerals) >= len(ranges) else "".join(numerals))
            ends = [[offset(end) for end in (own.first, own.last)] for own in ranges]
            return all(
                low[1] <= own and (high[0] != ZERO or own <= high[1])
                for own, (low, high) in zip(numbers, ends, strict=False)
            )

        return list(filter(is_within, scalars))

    def single(self, statement: Statement) -> Iterator[Fact]:
        tree, translator = statement.tree, self.translator
        is_subset = isinstance(tree, Compare) and tree.relations == ("within",)
        if is_subset:
            self.subset(*children(tree))
            if not statement.is_listed:
                return
        if isinstance(tree, Compare) and (listed := self.entries_listed(tree)):
            statement, tree = replace(statement, tree=listed), listed
        loop = translator.statement(tree, statement.loops)
        clauses, condition = loop.finished()

        def fact(kind: Kind, body: Tree, attribute: str = "") -> Fact:
            whole = For(body, clauses, condition, span=tree.span) if clauses or condition else body
            return Fact(kind, whole, statement, subject, attribute)

        own = [part for part in statement.subjects[:1] if base_of(part)]
        subject = translator.value(own[0], loop.bound) if own else None
        subject = subject if subject and name_of(subject) else None
        is_member = isinstance(tree, Compare) and tree.relations == ("in",)
        space = space_of(tree.operands[1]) if isinstance(tree, Compare) and is_member else None
        if subject and statement.is_listed and list(map(name_of, indices_of(subject))) == bound_by(clauses):
            shortened = tuple(replace(own, over=shortest(own.over)) for own in clauses)
            self.hints.families[name_of(subject)] = For(subject, shortened, condition)
        if is_subset:
            return
        if subject:
            yield fact("mention", subject)
            for kind, body, attribute in self.described(subject, statement, loop.bound):
                yield fact(kind, body, attribute)
        if isinstance(tree, Compare) and space:
            value = subject or translator.value(tree.operands[0], loop.bound)
            for kind, body, attribute in self.in_space(value, space, tree, loop.bound):
                sizes = (sizes_stated(body) or ()) if statement.is_listed else ()
                self.hints.counts.update(own.text for own in sizes if isinstance(own, Name))
                yield fact(kind, body, attribute)
        elif subject and indices_of(subject) and statement.standing not in STRICT and (sign := _sign_of_entries(tree)):
            yield fact("attribute", Member((subject,), Keyword(sign), span=tree.span), sign)
        elif (
            subject
            and is_member
            and statement.standing not in STRICT
            and letters_in(children(tree)[1])[:1]
            and letters_in(children(tree)[1])[0] in self.names.sets
        ):
            yield fact("shape", Member((subject,), loop.set_of(children(tree)[1]), span=tree.span))
        elif isinstance(tree, Compare):
            relation = self.membership(tree, loop.bound) if is_member else self.relation(tree, loop.bound)
            finite = tree if len(children(relation)) == len(tree.operands) else relation  # 0 < a < ∞
            made = fact("relation", relation, _sign_stated(finite) if subject and isinstance(finite, Compare) else "")
            made.multipliers = [self.multiplier(own) for own in statement.multipliers]
            yield made
        elif statement.standing in STRICT and not self.is_excused(statement, subject):
            hint = "compare it with something; if it goes on from the line above, start it with its `+` or `-`"
            raise InputError(f"`{typed(tree)}` is neither a constraint nor a part of one", tree.span, hint)

    def is_excused(self, statement: Statement, subject: Tree | None) -> bool:
        """Whether a formula with no relation is only named, in a list of variables or by a sentence."""
        in_sentence = statement.run.place == "inline" and bool(set(statement.cues) - {"st", "and", ",", "for"})
        return in_sentence or bool(subject and (statement.standing == "under" or statement.words))

    def multiplier(self, tree: Tree) -> str:
        symbol = self.names.symbol(tree, loosely=True)
        self.names.typed.setdefault(symbol.name, symbol.typed)
        return symbol.name

    def entries_listed(self, tree: Compare) -> Tree | None:
        """`x = (x₁, …, xₙ)` as `x ∈ ℝⁿ`, and `X = Xᵀ` as `X ∈ 𝕊`."""
        left, right = tree.operands[:2]
        if tree.relations == ("==",) and right == Scripted(left, (), (TRANSPOSED,)):
            return Compare((left, Letter("S", "bb")), ("in",), span=tree.span)
        right = right.base if isinstance(right, Scripted) else right
        right = next((own.body for own in children(right) if isinstance(own, Big)), right)  # (xᵢ)ᵢ₌₁ⁿ
        if tree.relations[0] not in ("==", ":=") or not isinstance(left, Letter) or not isinstance(right, Group):
            return None
        if not all(
            own == DOTS or (isinstance(own, Scripted) and letters_in(own)[0].lower() == left.text.lower())
            for own in right.items
        ):
            return None
        last = getattr(right.items[-1], "lower", ())
        if len(tree.operands) > 2:
            return replace(tree, operands=(left, *tree.operands[2:]), relations=tree.relations[1:])
        is_sized = len(right.items) > 1 and len(last) == 1 and left.text not in self.names.running
        space = Scripted(Letter("R", "bb"), (), last)
        return Compare((left, space), ("in",), span=tree.span) if is_sized else left

    def subset(self, part: Tree, whole: Tree) -> None:
        if not base_of(part) or (space_of(whole) and not isinstance(whole, Group)):
            return
        loop = self.translator.loop()
        factors = list(map(loop.set_of, whole.factors if isinstance(whole, Product) else (whole,)))
        ground = Binary("*", factors[0], factors[1]) if len(factors) == 2 else factors[0]
        self.hints.subsets[self.translator.resolved(part).name] = ground

    def described(self, subject: Tree, statement: Statement, bound: frozenset[str]) -> Iterator[_Said]:
        words, span = statement.words, subject.span
        sizes = [self.size(own, bound) for own in statement.sizes if own != ONE or len(statement.sizes) == 1]
        is_matrix = bool(words & {"symmetric", "hermitian", "psd", "pd", "nsd", "nd"})
        if sizes:
            yield "shape", shaped(subject, sizes), ""
        elif is_matrix or words & {"scalar", "vector", "matrix"}:
            count = 2 if is_matrix or "matrix" in words else int("vector" in words)
            is_entry = bool(indices_of(subject)) and len(indices_of(subject)) == count and not is_matrix and count == 2
            yield "shape", shaped(subject, [OPEN] * (0 if is_entry else count), usually=True), ""
        if words & {"row", "column"} and "vector" not in words:
            self.hints.lines[name_of(subject)] = "row"
        if ("diagonal" in words and "matrix" in words) or words == {"diagonal"}:
            yield "attribute", Member((subject,), Keyword("diagonal"), span=span), "diagonal"
        for word in sorted(words & {*ATTRIBUTES.values()} - {"free"}):
            if word in _AS_RELATION:
                yield "relation", Compare((subject, ZERO), (_AS_RELATION[word],), span=span), ""
            else:
                yield "attribute", Member((subject,), Keyword(word), span=span), word

    def size(self, tree: Tree, bound: frozenset[str]) -> Tree:
        is_count = isinstance(tree, Apply) and tree.function == "abs"
        return tree if tree == OPEN else self.translator.value(children(tree)[0] if is_count else tree, bound)

    def in_space(self, value: Tree, space: Space, tree: Compare, bound: frozenset[str]) -> Iterator[_Said]:
        if space.sizes is not None or not (space.attributes or space.bounds):
            sizes = [self.size(own, bound) for own in space.sizes or ()]
            is_flat = len(sizes) == 1 and max(self.names.counts.get(name_of(value), {0})) > len(indices_of(value)) + 1
            if not is_flat:  # x ∈ ℝ^E, with x_{uv}
                yield "shape", shaped(value, sizes, usually=space.sizes is None), ""
        relations = {"nonnegative": ">=", "positive": ">", "nonpositive": "<=", "psd": ">>", "pd": ">>", "nsd": "<<"}
        for word in space.attributes:
            if name_of(value) and word != "nsd":
                yield "attribute", Member((value,), Keyword(word), span=tree.span), word
            elif word in relations:
                yield "relation", Compare((value, ZERO), (relations[word],), span=tree.span), ""
            elif word != "symmetric":
                raise InputError(f"only a symbol can be {word}", tree.span, "give this a variable of its own")
        ends = [(relation, self.translator.value(end, bound)) for relation, end in space.bounds]
        if len(ends) == 2 and ends[0][0] == ">=":
            yield "relation", Compare((ends[0][1], value, ends[1][1]), ("<=", ends[1][0]), span=tree.span), ""
            return
        for relation, end in ends:
            made = Compare((value, end), (relation,), span=tree.span)
            yield "relation", made, _sign_stated(made) if name_of(value) else ""

    def membership(self, tree: Compare, bound: frozenset[str]) -> Tree:
        member, container = tree.operands
        if isinstance(container, Product) and container.factors[:-1] == (Letter(_RANGE),):
            vector, matrix = (self.translator.value(own, bound) for own in (member, container.factors[1]))
            return Member((vector,), Apply(_RANGE, (matrix,)), span=tree.span)
        name = self.translator.resolved(container).name.removesuffix("star") if base_of(container) else ""
        if name not in self.translator.meanings.regions:
            hint = f"define it, as in `{typed(container)} = \\{{x : ...\\}}`, or say that it is a convex set or a cone"
            raise InputError(f"nothing says what the set `{typed(container)}` is", container.span, hint)
        found = self.translator.value(container, bound)
        found = found if name_of(found) == name else Apply("dual", (Name(name, span=found.span),), span=found.span)
        return Member((self.translator.value(member, bound),), found, span=tree.span)

    def relation(self, tree: Compare, bound: frozenset[str]) -> Tree:
        if getattr(tree.operands[1], "brackets", "") == "?":
            low, (first, second), high = (
                typed(tree.operands[0]),
                map(typed, children(tree.operands[1])),
                typed(tree.operands[-1]),
            )
            hint = (
                f"write `{low} \\le {first} \\le {high}` and the same for `{second}`, or put `\\quad` after the comma"
            )
            raise InputError(
                f"this could bound both `{first}` and `{second}` on both sides, or each on one", tree.span, hint
            )
        sides, relations = list(tree.operands), [_CLOSED.get(own, own) for own in tree.relations]
        for end in (0, -1):
            if len(sides) > 2 and unsigned(sides[end])[1] == INFINITY:
                del sides[end], relations[end]
        if not set(relations) <= {"<=", ">=", "==", "<", ">", "!=", ">>", "<<"}:
            raise InputError(
                "this relation cannot be read here", tree.span, r"compare with `\le`, `\ge`, `=` or `\succeq`"
            )
        return Compare(tuple(self.translator.value(side, bound) for side in sides), tuple(relations), span=tree.span)


def with_quotients(objective: Tree, facts: list[Fact]) -> Tree:
    """Takes each `q ∈ range(H)` from the facts, as the domain of the qᵀH†q in them or in the objective."""

    def quotient(tree: Tree) -> Tree:
        match factors_of(tree):
            case [*others, Transpose(left), Apply("pinv", [matrix]), right] if left == right:
                if (domain := Member((right,), Apply(_RANGE, (matrix,)))) in domains:
                    idle.discard(domain)
                    whole = Apply("matrix_frac", (right, matrix), span=tree.span)
                    return replace(multiplied([*others, whole]), span=tree.span)
        return tree

    members = (own for fact in facts if isinstance(own := inside(fact.tree), Member))
    if not (domains := {own for own in members if getattr(own.container, "function", "") == _RANGE}):
        return objective
    idle, facts[:] = set(domains), [own for own in facts if inside(own.tree) not in domains]
    for fact in facts:
        fact.tree = rewritten(fact.tree, quotient)
    objective = rewritten(objective, quotient)
    for domain in idle:
        raise InputError(
            "a range is read only beside its pseudoinverse", domain.span, "write `q = Hz`, for a variable z"
        )
    return objective


def _sign_of_entries(tree: Tree) -> str:
    sign = _sign_stated(tree) if isinstance(tree, Compare) else ""
    return sign * (sign in ("positive", "nonnegative", "nonpositive"))


def _sign_stated(tree: Compare) -> str:
    """The attribute that `x > 0`, `0 <= x` or `Q = Q' ≻ 0` states."""
    signs = {">": "positive", ">=": "nonnegative", "<=": "nonpositive", ">>": "psd", ">>>": "pd"}
    if tree.operands[-1] == ZERO and (
        len(tree.operands) == 2 or getattr(tree.operands[1], "base", None) == tree.operands[0]
    ):
        return signs.get(tree.relations[-1], "")
    flipped = tree.relations[0].translate(str.maketrans("<>", "><"))
    return signs.get(flipped, "") if tree.operands[0] == ZERO and len(tree.operands) == 2 else ""
