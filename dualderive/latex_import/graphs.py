"""Writes the neighbours and the arcs of a node, such as δ⁺(i), in terms of the set of arcs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from dualderive.errors import InputError
from dualderive.latex_import.nodes import Big, Group, Letter, Product, Scripted, SetOf, base_of, letters_in, substituted
from dualderive.latex_import.pieces import Run, cut
from dualderive.latex_import.prose import Element, Statement
from dualderive.latex_import.ranges import index_names
from dualderive.latex_import.sentences import trees_of
from dualderive.latex_import.tokens import Token
from dualderive.latex_import.vocabulary import table
from dualderive.parse.source import typed
from dualderive.syntax import Compare, Keyword, Tree
from dualderive.trees import children, rewritten, subtrees

_Family: TypeAlias = tuple[str, tuple[Tree, ...]]  # its letter and its superscripts
_TAIL, _HEAD = 0, 1
_USUAL: dict[_Family, int] = {
    (letter, (Keyword(mark),)): end
    for letter in ("delta", "N", "Ncal", "Gamma")
    for mark, end in (("plus", _TAIL), ("minus", _HEAD))
}
_WAYS = table({"out": "outgoing leaving leave out successors", "in": "incoming entering enter into predecessors"})
_ARCS = ("E", "A", "Ecal", "Acal")


class _Definition(NamedTuple):
    """`family(node) = {member : conditions}`. The first condition is that a pair is an arc."""

    node: Tree
    member: list[Tree]
    conditions: list[Tree]


class Graphs:
    def __init__(self, objective: Tree, statements: Sequence[Statement], spoken: Sequence[Sequence[Element]]) -> None:
        self.given = {letter for own in statements if own.is_listed for letter in letters_in(own.tree)[:1]}
        self.defined: dict[_Family, _Definition | None] = {}
        self.rest = [own for own in statements if own.standing == "aside" or not self.takes(own.tree)]
        self.ends = _USUAL | {family: end for sentence in spoken for family, end in _ends_said(sentence)}
        self.over: dict[tuple[str, int], set[Tree]] = defaultdict(set)  # by a symbol, and where the pair starts in it
        self.plain: set[Tree] = set()  # the letters that run over a set by themselves
        self.pairs: dict[Tree, set[Tree]] = defaultdict(set)  # the letters that run over each set as pairs
        trees = [objective, *(Big("for", tuple(own.loops), own.tree) for own in self.rest if own.standing != "far")]
        for big in (own for tree in trees for own in subtrees(tree) if isinstance(own, Big)):
            for limit in big.limits:
                self.note(limit, big.body)

    def takes(self, tree: Tree) -> bool:
        if not (isinstance(tree, Compare) and tree.relations in (("==",), (":=",))):
            return False
        if not (found := _at_node(tree.operands[0])) or found[0][0] in self.given:
            return False
        self.defined[found[0]] = _definition(found[1], tree.operands[1])
        return bool(self.defined[found[0]])

    def note(self, limit: Tree, body: Tree) -> None:
        member, container = _membership(limit)
        if isinstance(container, Letter) and len(member) == 1:
            self.plain.update(member)
        elif isinstance(container, Letter) and len(member) == 2:
            self.pairs[container].update(member)
            for name, indices in _entries(body):
                for k in (k for k in range(len(indices)) if indices[k : k + 2] == member):
                    self.over[name, k].add(container)

    def statements(self) -> list[Statement]:
        return [replace(own, tree=self.formula(own.tree), loops=self.limits(own.loops, own.tree)) for own in self.rest]

    def formula(self, tree: Tree) -> Tree:
        def step(part: Tree) -> Tree:
            return replace(part, limits=tuple(self.limits(part.limits, part.body))) if isinstance(part, Big) else part

        return rewritten(tree, step) if self.pairs or self.defined else tree

    def limits(self, limits: Sequence[Tree], body: Tree) -> list[Tree]:
        return [own for limit in limits for own in self.written_out(limit, body) or [limit]]

    def written_out(self, limit: Tree, body: Tree) -> list[Tree]:
        member, container = _membership(limit)
        if not (container and len(member) in (1, 2) and (found := _at_node(container))) or found[0][0] in self.given:
            return []
        family, node = found
        if member[0] in self.plain and not member[1:] and member[0] not in set().union(*self.pairs.values()):
            return _instance(own, member, node, limit) if (own := self.defined.get(family)) else []
        if family[0] == "delta" and not member[1:]:
            self.refuse_lone_letter(member[0], node, body, limit)
        if family in self.defined:
            return _instance(own, member, node, limit) if (own := self.defined[family]) else []
        return self.usual(family, member, node, body, limit) if family in _USUAL else []

    def refuse_lone_letter(self, letter: Tree, node: Tree, body: Tree, limit: Tree) -> None:
        for name, indices in _entries(body):
            if letter in indices and node not in indices and (name, indices.index(letter)) in self.over:
                message = f"in `{typed(limit)}` an arc is one letter, but elsewhere `{name}` has a pair for it"
                raise InputError(message, limit.span, "write the arcs in one way throughout")

    def usual(self, family: _Family, member: list[Tree], node: Tree, body: Tree, limit: Tree) -> list[Tree]:
        """The entries that it is used for show the set of arcs, and may show their direction."""
        forms = {self.ends[family]: member} if member[1:] else {_TAIL: [node, *member], _HEAD: [*member, node]}
        shown = {
            (end, arcs)
            for name, indices in _entries(body)
            for end, pair in forms.items()
            for k in range(len(indices))
            if indices[k : k + 2] == pair
            for arcs in self.over.get((name, k), ())
        }
        sets = {arcs for _, arcs in shown}
        usual = {own for own in sets or self.pairs if letters_in(own)[0] in _ARCS}
        is_node = bool(shown or member[1:]) or any(member[0] in self.pairs[own] for own in usual)
        if not (is_node and (sets := usual or sets)):
            return []
        if len(sets) > 1:
            hint = r"name the arcs in its place, as in `j : (i, j) \in E`"
            raise InputError(f"`{typed(limit)}` could be of several sets of arcs", limit.span, hint)
        ends = {end for end, _ in shown}
        end = ends.pop() if len(ends) == 1 else self.ends[family]
        end = member.index(node) if node in member[:2] and member[1:] else end
        here, there = Letter("here"), Letter("there")
        pair: list[Tree] = [here, there] if end == _TAIL else [there, here]
        arc = Compare((Group("()", tuple(pair)), sets.pop()), ("in",))
        return _instance(_Definition(here, pair if member[1:] else [there], [arc]), member, node, limit)


def _instance(definition: _Definition, member: list[Tree], node: Tree, limit: Tree) -> list[Tree]:
    """The limits that say `member ∈ family(node)`."""
    if len(member) != len(definition.member):
        return []
    values = {definition.node: node} | dict(zip(definition.member, member, strict=True))
    conditions = [replace(substituted(own, values), span=limit.span) for own in definition.conditions]
    if (end := values[definition.node]) != node:
        conditions.append(Compare((end, node), ("==",), span=limit.span))
    running = [own for own in member if own != node]
    return conditions if running[1:] else [*running, *conditions]


def _at_node(tree: Tree) -> tuple[_Family, Tree] | None:
    """Of `δ⁺(v)` or `δ⁺_v`."""
    head, *others = tree.factors if isinstance(tree, Product) else (tree,)
    arguments = [own for other in others for own in (other.items if isinstance(other, Group) else (other, other))]
    nodes, base = [*getattr(head, "lower", ()), *arguments], base_of(head)
    is_family = base and len(nodes) == 1 and isinstance(nodes[0], Letter)
    return ((base.text, getattr(head, "upper", ())), nodes[0]) if base and is_family else None


def _membership(tree: Tree) -> tuple[list[Tree], Tree | None]:
    """The letter or the tuple that lies in a set, and that set."""
    if not (isinstance(tree, Compare) and tree.relations == ("in",)):
        return [], None
    return _letters(tree.operands[0]), tree.operands[1]


def _letters(tree: Tree) -> list[Tree]:
    parts: list[Tree] = [tree] if isinstance(tree, Letter) else children(tree)
    is_plain = index_names(tree) and getattr(tree, "brackets", "()") == "()" and not isinstance(tree, Scripted)
    return parts if is_plain else []


def _entries(tree: Tree) -> Iterator[tuple[str, list[Tree]]]:
    for part in subtrees(tree):
        if isinstance(part, Scripted) and isinstance(part.base, Letter):
            yield part.base.text, [own for script in part.lower for own in subtrees(script) if isinstance(own, Letter)]


def _definition(node: Tree, value: Tree) -> _Definition | None:
    """If it picks arcs or their ends by nothing but those ends."""
    if isinstance(value, SetOf):
        runs = [own for own in cut(value.conditions, heads=False) if getattr(own, "text", "") not in (",", "and")]
        first, rest = (
            value.member,
            [tree for own in runs for tree in (isinstance(own, Run) and trees_of(own)) or [node]],
        )
    elif isinstance(value, Group) and value.brackets == r"\{\}" and len(value.items) == 1:
        first, rest = value.items[0], []
    else:
        return None
    member = _membership(first)[0] or _letters(first)
    known = {node, *member}
    arcs = [own for own in (first, *rest) if len(pair := _membership(own)[0]) == 2 and known.issuperset(pair)]
    tests = [own for own in rest if own not in arcs]
    is_plain = all(isinstance(own, Compare) and known.issuperset(own.operands) for own in tests)
    tests += [first] * (isinstance(first, Compare) and first not in arcs)
    return _Definition(node, member, [*arcs, *tests]) if len(arcs) == 1 and member and is_plain else None


def _ends_said(sentence: Sequence[Element]) -> Iterator[tuple[_Family, int]]:
    """Some authors have δ⁺ for the arcs that enter."""
    found = (_at_node(own.tree) for own in sentence if isinstance(own, Statement))
    families = [own[0] for own in found if own and own[0] in _USUAL]
    ways = [_WAYS[own.text] for own in sentence if isinstance(own, Token) and own.text in _WAYS]
    for family, way in zip(families, ways, strict=True) if len(families) == len(ways) else ():
        yield family, _TAIL if way == "out" else _HEAD
