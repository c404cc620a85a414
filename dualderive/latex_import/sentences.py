"""Reads a row or a sentence as statements, each with its ranges and with what the words and the margin say of it."""

from __future__ import annotations

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dualderive.errors import InputError
from dualderive.latex_import import prose
from dualderive.latex_import.brackets import is_enclosed, relates
from dualderive.latex_import.dots import offset
from dualderive.latex_import.listed import mark_lists
from dualderive.latex_import.nodes import (
    DOTS,
    Big,
    Group,
    Letter,
    Scripted,
    base_of,
    in_scripts,
    letters_in,
    members,
    subjects,
    ungrouped,
)
from dualderive.latex_import.outline import Standing, Unit
from dualderive.latex_import.phrases import joined
from dualderive.latex_import.pieces import Piece, Run, cut, is_label
from dualderive.latex_import.prose import Element, Statement
from dualderive.latex_import.ranges import compared, free_letters, index_names, summed_over
from dualderive.latex_import.spaces import space_of
from dualderive.latex_import.tokens import Token
from dualderive.latex_import.vocabulary import GREEK, KEYWORDS, LABELS, word_set
from dualderive.parse.source import typed
from dualderive.syntax import Compare, Conditional, Number, Range, Tree
from dualderive.trees import ONE, ZERO, children, subtrees

STRICT = ("under", "constraint")
KEPT = "kept"  # in the margin of a constraint that gets no multiplier
# They change what a constraint says, in ways that are not read.
_LOGICAL = word_set("or not unless except either otherwise some exists odd even most least distinct only else")
_JOINING = word_set("st and for if when whenever where with over all each every the is are be")


def trees_of(run: Run) -> list[Tree]:
    return [] if isinstance(run.parsed, InputError) else run.parsed


def _after_for(unit: Unit) -> list[Run]:
    """With at most a noun between."""
    texts = ["", "", *(getattr(own, "text", "formula") for own in unit.pieces)]
    after = (k for k in range(len(unit.pieces)) if "for" in texts[k : k + 2] and texts[k + 1] != "formula")
    return [run for k in after if isinstance(run := unit.pieces[k], Run)]


class Sentences:
    def __init__(self, objective: Sequence[Tree], units: Sequence[Unit]) -> None:
        runs = [run for unit in units for run in unit.runs if unit.standings[run] in (*STRICT, "where")]
        trees = [*objective, *(tree for run in runs for tree in trees_of(run))]
        near = (run for unit in units for run in unit.runs if unit.standings[run] in ("before", "after"))
        trees += [tree for run in near for tree in trees_of(run) if self.defines(tree, trees)]
        trees = [ungrouped(own) for own in trees]
        self.ends: dict[str, set[Tree]] = defaultdict(set)  # where the sums over each letter end
        for big in (part for tree in trees for part in subtrees(tree) if isinstance(part, Big)):
            for limit in (own for own in big.limits if getattr(own, "relations", ()) in (("==",), ("in",))):
                self.ends[letters_in(limit)[0] if letters_in(limit) else ""].add(_end(children(limit)[-1]))
        announced = {
            name
            for unit in units
            for run in _after_for(unit)
            if unit.standings[run] in (*STRICT, "where")
            for tree in trees_of(run)[:2]
            for part in (tree, *members(tree.operands[0] if isinstance(tree, Compare) else tree))
            for name in _first_names([part])
        }
        spoken = {name for unit in units for run in unit.runs for name in _first_names(trees_of(run))}
        mark_lists(units)
        listed = (tree for unit in units if unit.role == "data" for run in unit.runs for tree in trees_of(run))
        self.counts = {own.text for tree in listed for own in _whole_numbers(tree)}
        self.indices = _index_letters(objective, trees, announced, spoken, self.counts)
        if ranges := {tree for unit in units if unit.role for run in _after_for(unit) for tree in trees_of(run)}:
            self.indices.update(_first_names([own for tree in trees for own in subtrees(tree) if own in ranges]))
        self.unknowns = {letter for tree in objective for letter in free_letters(tree)}
        self.uses = Counter(letter for tree in objective for letter in set(letters_in(tree)))
        for unit in units:
            for run in (run for run in unit.runs if unit.standings[run] in STRICT and not is_enclosed(run.tokens)):
                self.uses.update({token.text for token in run.tokens if token.kind == "letter"})
        self.statements: list[Statement] = []
        self.ranges: list[Statement] = []  # those of the prose that stand by themselves
        self.own_ranges: list[Statement] = []  # those of the constraints
        self.waiting: list[Tree] = []  # ranges that stand before their statements
        self.heading = ""
        self.prices: set[str] = set()  # what the leader chooses may be a multiplier of the follower's
        self.uncertain: dict[str, Statement] = {}
        self.said_of_all: list[tuple[str, str]] = []  # each role with an attribute
        self.spoken: list[tuple[Unit, list[Element]]] = []
        for unit in units:
            self.read(unit)

    @staticmethod
    def defines(tree: Tree, formulas: Sequence[Tree]) -> bool:
        """Whether it is an equation for a letter of the formulas."""
        is_equation = isinstance(tree, Compare) and tree.relations[0] in ("==", ":=") and letters_in(tree.operands[0])
        return bool(is_equation) and any(letters_in(tree)[0] in letters_in(own) for own in formulas[:100])

    def idle_ranges(self) -> list[Statement]:
        """Those that no constraint has a use for."""
        used = {id(loop) for statement in self.statements for loop in statement.loops}
        return [own for own in self.own_ranges if id(own.tree) not in used and own.standing == "constraint"]

    def read(self, unit: Unit) -> None:
        elements: list[Element] = []
        name = self.name_before(unit)
        earlier, for_all = list[Statement](), False
        for piece in (piece for piece in unit.pieces if piece is not name):
            is_marked = bool(elements) and getattr(elements[-1], "text", "") == ":"
            standing = unit.standings[piece] if isinstance(piece, Run) else "aside"
            elements += (new := self.elements(piece, standing, earlier, for_all, is_marked))
            earlier += [own for own in new if isinstance(own, Statement) and isinstance(own.tree, Compare)]
            for_all |= any(isinstance(own, Token) and (own.text, own.font) == ("for", "all") for own in new)
        elements = joined(elements)
        if unit.is_near:
            self.said_of_all += prose.said_of_all(unit.words)
            elements += prose.said_of_norms(elements)
        self.refuse_words(elements)
        _refuse_row_of_words(unit, self.statements)
        elements = self.quantified(elements, bool(unit.role))
        if (unit.words and not unit.runs) or not unit.opened_by.isdisjoint(("section",)):
            self.heading = prose.heading(unit.words) or self.heading * (
                "item" in unit.opened_by and len(unit.words) > 3
            )
        elif "paragraph" in unit.opened_by and "item" not in unit.opened_by and isinstance(unit.pieces[0], Token):
            self.heading = ""
        prose.describe(elements, self.indices, self.heading)
        found = [
            own for own in elements if isinstance(own, Statement) and getattr(own.tree, "relations", ()) != ("to",)
        ]
        for statement in found:
            statement.level, statement.is_close = unit.level, unit.is_close
            if unit.role == "data" or (unit.role and getattr(statement.tree, "relations", ()) == ("in",)):
                statement.is_listed = statement.standing not in ("far", "aside", "later")
                statement.words.add(unit.role)
        chosen = (own for own in found if own.standing == "under" and own.level == "follower")
        self.prices.update(letter for own in chosen for letter in letters_in(own.tree)[:1])
        self.spoken.append((unit, elements))
        if name and found and not is_label(name.tokens):
            trees = [own for tree in trees_of(name) for own in (children(tree) if isinstance(tree, Group) else [tree])]
            names = [Statement(tree, "constraint", name) for tree in trees]
            if names and self.are_multipliers(names, 1) and not letters_in(trees[0])[0].isupper():
                self.named(found[:1], names)
        self.statements += found

    def name_before(self, unit: Unit) -> Run | None:
        """The `C1:` or `(λ)` that a row starts with."""
        if len(unit.runs) < 2 or relates((run := unit.runs[0]).tokens) or unit.standings[run] != "constraint":
            return None
        position = unit.pieces.index(run)
        texts = [getattr(own, "text", "") for own in (*unit.pieces[:position], unit.pieces[position + 1])]
        is_index = any(self.is_range(tree, True) for tree in trees_of(run)) or relates(run.tokens[1:-1])
        is_marked = texts[-1] == ":" or is_enclosed(run.tokens)
        return run if is_marked and "for" not in texts and not is_index and len(run.tokens) < 16 else None

    def apart(self, tree: Tree, for_all: bool) -> list[Tree]:
        """The `i` of `∀i, x_i >= 0` is not in a list with x_i."""
        listed = members(tree.operands[0]) if isinstance(tree, Compare) else ()
        count = len(list(itertools.takewhile(lambda own: self.is_range(own, True), listed)))
        if for_all and count == len(listed) > 1:  # ∀i, t = 2..T
            own_ends = (self.ends[letters_in(own)[0]] for own in listed[:-1])
            count = len(list(itertools.takewhile(lambda own: own and _end(children(tree)[-1]) not in own, own_ends)))
        if not isinstance(tree, Compare) or count in (0, len(listed)):
            return [tree]
        rest = Group("", listed[count:]) if listed[count + 1 :] else listed[count]
        return [*listed[:count], replace(tree, operands=(rest, *tree.operands[1:]))]

    def elements(
        self,
        piece: Piece,
        standing: Standing,
        earlier: Sequence[Statement] = (),
        for_all: bool = False,
        marked: bool = False,
    ) -> list[Element]:
        """`earlier` are the relations before it, and `marked` says that it follows a colon."""
        if not isinstance(piece, Run):
            return [piece] if isinstance(piece, Token) else []
        if is_enclosed(piece.tokens) and standing != "under":
            return self.margin(piece, standing, earlier)
        if isinstance(piece.parsed, InputError):
            if standing in STRICT:
                raise piece.parsed
            return [Statement(Tree(span=piece.span), standing, piece, error=piece.parsed)]
        found = [Statement(own, standing, piece) for tree in piece.parsed for own in self.apart(tree, for_all)]
        if earlier and standing == "constraint" and self.are_multipliers(found, 1) and piece.place == "display":
            bases = [base_of(subject) for own in found for subject in subjects(own.tree)]
            if marked or not relates(piece.tokens) or all(own and own.text in GREEK.values() for own in bases):
                return self.named(earlier, found)
        return list(found)

    def margin(self, run: Run, standing: Standing, earlier: Sequence[Statement]) -> list[Element]:
        """What stands in brackets by itself: a label, a remark, a range or a multiplier."""
        inner = cut(run.tokens[1:-1], heads=False)
        words = [own.text for own in inner if isinstance(own, Token) and own.kind == "word"]
        if words == [KEPT] and earlier:
            return self.named(earlier, [Statement(Letter(KEPT, "word"), standing, run)])
        is_remark = bool(words) and not relates(run.tokens[1:-1]) and not {"for", "free"} & set(words)
        marks = [own for own in inner if isinstance(own, Token) and own.text in (*prose.ATTRIBUTES, *_LOGICAL)]
        if (is_remark and not (marks and any(isinstance(own, Run) for own in inner))) or (
            is_label(run.tokens) and not words
        ):
            return list(marks)
        elements = [own for piece in inner for own in self.elements(piece, standing)]
        found = [own for own in elements if isinstance(own, Statement) and not self.is_range(own.tree, True)]
        is_price = all(self.prices.intersection(letters_in(own.tree)[:1]) and base_of(own.tree) for own in found)
        if found and standing == "constraint" and earlier and (is_price or self.are_multipliers(found, 0)):
            self.named(earlier, found)
            return [own for own in elements if isinstance(own, Statement) and own not in found]
        return [] if len(run.tokens) == 3 and standing in STRICT else elements

    def are_multipliers(self, found: Sequence[Statement], own_uses: int) -> bool:
        bases = [[base_of(subject) for subject in subjects(own.tree)] for own in found]
        is_new = [
            own and self.uses[own.text] <= own_uses and own.text not in self.indices for row in bases for own in row
        ]
        return all(bases) and all(is_new)

    def named(self, earlier: Sequence[Statement], found: Sequence[Statement]) -> list[Element]:
        constraints = [own for own in earlier if not self.is_range(own.tree, False)] or earlier
        constraints[-1].multipliers += [subject for own in found for subject in subjects(own.tree)]
        return []

    def refuse_words(self, elements: Sequence[Element]) -> None:
        """Words may describe a constraint, but not change it."""
        last: Statement | None = None
        for position, element in enumerate(elements):
            if isinstance(element, Statement):
                last = element
            elif last and last.standing in STRICT and element.kind == "word" and element.text not in _JOINING:
                rest = elements[position + 1 : position + 4]
                joins = any(isinstance(own, Statement) and own.standing in STRICT for own in rest)
                is_ranged = any(getattr(own, "text", "") == "for" for own in elements[max(position - 4, 0) : position])
                is_free = element.place == "prose" or getattr(elements[position - 1], "text", "") == "for"
                is_known = element.text in prose.KNOWN or (is_free and element.text not in _LOGICAL)
                is_vague = (
                    isinstance(last.tree, Letter) and last.tree.text in self.indices and is_ranged
                )  # i in a group
                if is_vague and element.text in ("in", "that", "which", "whose") and not joins:
                    raise InputError(
                        "this condition is in words", element.span, r"write it in symbols, as in `i \in S`"
                    )
                if not is_known and (joins or (element.text in _LOGICAL and (element.place != "prose" or is_ranged))):
                    hint = r"write it in symbols; a remark may stand in brackets at the end of the row"
                    raise InputError(
                        f"the word `{typed(element.span)}` cannot be read in a constraint", element.span, hint
                    )

    def is_range(self, tree: Tree, announced: bool) -> bool:
        """Whether it binds or restricts indices. `announced` if `for` stands before it."""
        if not isinstance(tree, Compare):
            return announced and bool(names := index_names(tree)) and self.indices.issuperset(names)
        names = [name for side in tree.operands for name in index_names(side)]
        if isinstance(tree.operands[-1], Range) and index_names(tree.operands[0]):
            return announced or (DOTS not in subtrees(tree) and (names[0] in self.indices or names[0] in "ijklt"))
        if tree.relations[0] in ("in", "not in"):
            own = index_names(tree.operands[0])
            return bool(own) and self.indices.issuperset(own)
        is_plain = not any(isinstance(part, Big | Conditional) or getattr(part, "lower", ()) for part in subtrees(tree))
        first = next(iter(letters_in(tree)), "")
        is_index = first in self.indices and (announced or first not in self.unknowns)
        return is_plain and is_index and tree.relations[0] in ("<", "<=", ">", ">=", "!=", "==")

    def quantified(self, elements: Sequence[Element], is_list: bool) -> list[Element]:
        """Hands each range to the statements that it is for, and leaves the rest."""
        groups: list[tuple[list[Statement], list[Tree]]] = [([], self.waiting)]
        kept: list[Element] = []
        word, announced, for_all, self.waiting = "", False, False, []
        for element in elements:
            if isinstance(element, Token):
                before, word = word, element.text if element.text != "," else word
                is_noun = element.kind == "word" and word not in _JOINING and before == "for"  # for each edge e
                announced = word == "for" or (announced and (is_noun or word in (",", "and", "all", "each")))
                announced &= not (is_list and word == "and")
                for_all = word == "for" and element.font == "all"
                kept.append(element)
                continue
            statements, loops = groups[-1]
            is_test = word in ("if", "when", "whenever")
            is_test |= word in ("st", ":") and bool(loops) and bool(statements) and self.tests(element.tree, loops)
            is_test &= bool(statements) and statements[-1].standing in STRICT
            is_test &= element.standing in STRICT or self.is_range(element.tree, True)
            if isinstance(element.tree, Compare):
                is_test |= bool(loops) and self.indices.issuperset(letters_in(element.tree) or [""])
                is_test |= is_list and announced and not _is_in_field(element.tree)
            if is_test or self.is_range(element.tree, announced):
                if is_test and not isinstance(element.tree, Compare):
                    hint = r"write it in symbols, as in `i \in S`"
                    raise InputError("this condition is in words", element.tree.span, hint)
                loops.append(element.tree)
                (self.own_ranges if element.standing in STRICT else self.ranges).append(element)
                while kept and isinstance(kept[-1], Token) and kept[-1].text in ("for", ",", "and", "if", "st", "("):
                    kept.pop()
            else:
                if element.standing in STRICT and statements and (for_all or (announced and not loops)):
                    self.quantify(element, for_all)
                groups += [([], [])] * (bool(loops) and bool(statements))
                groups[-1][0].append(element)
                kept.append(element)
                announced = False
            word, for_all = "", False
        self.share(groups, elements)
        return kept

    def tests(self, tree: Tree, loops: Sequence[Tree]) -> bool:
        bound = {letter for loop in loops for letter in letters_in(loop)}
        return isinstance(tree, Compare) and not bound.isdisjoint(letters_in(tree))

    def quantify(self, statement: Statement, for_all: bool) -> None:
        """After `for all`, what is no index is uncertain. After a bare `for`, it is described."""
        letter = next(iter(letters_in(statement.tree)), "")
        if not for_all:
            statement.standing = "where"
            return
        first = self.uncertain.setdefault(letter, statement)
        if first.tree != statement.tree and first in self.statements:
            hint = "give each its own letter"
            raise InputError(f"`{letter}` runs over another set above", statement.tree.span, hint)
        mention = Statement(Letter(letter, span=statement.tree.span), "where", statement.run, words={"uncertain"})
        self.statements.append(mention)
        statement.standing = statement.standing if isinstance(statement.tree, Compare) else "where"

    def share(self, groups: list[tuple[list[Statement], list[Tree]]], elements: Sequence[Element]) -> None:
        statements, loops = groups[0]
        if not statements and loops:
            last = elements[-1] if elements else None
            if isinstance(last, Token) and last.text == ":":
                self.waiting = loops
                return
            earlier = [own for own in self.statements if own.standing in STRICT or own is self.statements[-1]]
            groups = [([own], []) for own in earlier[:-1]] + [(earlier[-1:], loops)]
        for position, (statements, _) in enumerate(groups):
            for statement in statements:
                for own, loops in groups[position:]:
                    statement.loops += (shared := self.relevant(statement, loops, statement in own[-1:]))
                    if own and statement is not own[-1] and statement.standing in STRICT:
                        _refuse_late_start(statement.tree, shared)

    def relevant(self, statement: Statement, loops: Sequence[Tree], is_beside: bool) -> list[Tree]:
        """The ranges of its free indices, with those that they and its conditions depend on."""
        sums = [own for own in subtrees(statement.tree) if isinstance(own, Big)]
        # The i of a sum over (i, j) is free if its range stands beside it, or if other arcs are summed too.
        at_node = is_beside or (not statement.loops and len({own.limits[:1] for own in sums}) > 1)
        bound = {letter for loop in statement.loops for letter in self.bound_by(loop)}
        needed = set(free_letters(statement.tree, at_node))
        for big in sums * is_beside:  # so is that of a sum over k ∈ K, i ∈ Uₖ
            tests = (own for own in big.limits[1:] if own not in loops and set(letters_in(own)[1:]) & self.indices)
            needed.update(name for own in tests for name in self.bound_by(own))
        needed -= bound
        chosen: list[Tree] = []
        for loop in (loop for _ in range(2) for loop in loops):
            is_test = not self.bound_by(loop) or not (isinstance(loop, Compare) and loop.relations[0] in ("in", "=="))
            letters = set(letters_in(loop)) & self.indices if is_test else set(self.bound_by(loop))
            if loop not in chosen and (needed & letters or (not letters and is_test and loops is not statement.loops)):
                chosen.append(loop)
                needed |= set(letters_in(loop)) - bound
        return [loop for loop in loops if loop in chosen]

    def bound_by(self, loop: Tree) -> list[str]:
        sides = loop.operands[: 1 + (len(loop.operands) > 2)] if isinstance(loop, Compare) else (loop,)
        return [name.removesuffix("prime") for side in sides for name in index_names(side)]


def _refuse_row_of_words(unit: Unit, earlier: Sequence[Statement]) -> None:
    """Among displayed constraints, unless its colon makes it a heading."""
    words = [own for own in unit.pieces if isinstance(own, Token) and own.place == "display" and own.kind == "word"]
    is_row = "row" in unit.opened_by and not unit.runs and getattr(unit.pieces[-1], "text", "") != ":"
    if is_row and earlier and earlier[-1].standing == "constraint" and len(set(unit.words) - KEYWORDS - _JOINING) > 1:
        for word in words[:1]:
            raise InputError("a constraint in words is not read", word.span, "use symbols; end a heading with a colon")


def _refuse_late_start(tree: Tree, loops: Sequence[Tree]) -> None:
    """The `t = 2, ..., T` after a later constraint may be meant for that alone, unless this one needs it too."""
    scripts = (script for part in subtrees(tree) if isinstance(part, Scripted) for script in part.lower)
    if any(offset(script)[1] < 0 for script in scripts):
        return
    for loop in loops:
        if any(isinstance(own, Range) and offset(own.first)[1] > 1 for own in children(loop)):
            message = f"`{typed(loop)}` could be meant for `{typed(tree)}` too, or only for what follows that"
            raise InputError(message, loop.span, "give each constraint its own range")


def _end(over: Tree) -> Tree:
    return offset(children(over)[-1] if isinstance(over, Range | Group) else over)[0]


def _whole_numbers(tree: Tree) -> list[Letter]:
    """The k of `k ∈ ℤ`."""
    space = space_of(tree.operands[1]) if isinstance(tree, Compare) and tree.relations == ("in",) else None
    is_whole = space and "integer" in space.attributes and not space.sizes
    return [own for own in subjects(tree) if is_whole and isinstance(own, Letter)]


def _index_letters(
    objective: Sequence[Tree], trees: Sequence[Tree], announced: set[str], spoken: set[str], counts: set[str]
) -> set[str]:
    """Those that a sum or a range binds, and those that stand in subscripts as only an index would."""
    parts = [part for tree in trees for part in subtrees(tree)]
    bases: dict[str, set[Tree]] = defaultdict(set)
    bound = set[str]()
    for part in parts:
        if isinstance(part, Scripted) and letters_in(part.base):
            for script in (*part.lower, *(own for own in part.upper if isinstance(own, Group))):
                is_word = getattr(script, "font", "") in ("text", "upright") or "".join(letters_in(script)) in LABELS
                for letter in letters_in(script) * (not is_word):
                    bases[letter].add(part.base)
        elif isinstance(part, Compare) and isinstance(part.operands[-1], Range) and not _is_binary(part):
            bound.update(index_names(part.operands[0]))
        elif isinstance(part, Group) and part.brackets == "()":
            bound.update(own.text for own in part.items if isinstance(own, Letter) and own.text in ("i", "j"))
    values = {letter for tree in trees if not _is_about_letters(tree) for letter in _values(tree)}
    values.update(letters_in(own)[0] for own in parts if isinstance(own, Scripted) and own.lower and base_of(own))
    sizes = {letter for part in parts if isinstance(part, Range) for letter in letters_in(part)}
    limits = [limit for part in parts if isinstance(part, Big) for limit in part.limits]
    powers = {letter for tree in trees for letter in in_scripts(tree)}
    bound |= powers.intersection(name for part in parts if isinstance(part, Big) for name in summed_over(part))
    sums = (part for part in parts if isinstance(part, Big) and part.operator == "sum")
    bound.update(name for part in sums for name in _first_names(part.limits[:1]))
    for names in (index_names(part) for part in parts if isinstance(part, Group) and part.brackets):
        bound |= announced.intersection(names) if bound.intersection(names) else set()  # R(s, a)
    bound |= {
        name for limit in limits for name in compared(limit) if name in bases and name not in sizes and name.islower()
    }
    members_of = (own for own in trees if getattr(own, "relations", ()) == ("in",) and not _is_in_field(own))
    ranged = set(_first_names(list(members_of)))
    bound |= ranged & powers & set("ijklst")
    is_open = any(isinstance(part, Big) and not summed_over(part) for tree in objective for part in subtrees(tree))
    fixed = set() if is_open else {letter for tree in objective for letter in free_letters(tree)}
    whole = {part for tree in objective for part in _whole(tree)}
    lower = (letters_in(Group("", part.lower)) for part in parts if isinstance(part, Scripted))
    paired = {letter for own in lower if len(own) == 2 and bound.intersection(own) for letter in own}
    limits_of_one = {"l", "u"} if bases.get("l", set()) & bases.get("u", set()) else set()  # x_l <= x <= x_u
    for letter in bases.keys() - values - sizes - counts - limits_of_one:
        is_usual = letter in ("i", "j", "k") and (letter not in fixed or whole.isdisjoint(bases[letter]))
        is_usual &= not (letter == "k" and letter in fixed and bool(whole))  # the iterate's H_k
        is_shared = re.fullmatch("[a-z]", letter) and (letter in ("t", *paired) or len(bases[letter]) > 1 or is_open)
        is_told = is_open or letter in {*"ijkt", *paired, *bound, *ranged, *announced, *spoken, *fixed}
        if is_shared and not is_told:
            span = next(part.span for part in parts if part == Letter(letter))
            hint = rf"give its range, or write a label as `_\text{{{letter}}}`"
            raise InputError(f"`{letter}` could be an index or part of a name", span, hint)
        bound.update([letter] * bool(is_usual or letter in ranged or (is_shared and letter not in fixed)))
    bound |= ranged & {v for own in limits for side in children(own)[1:] for v in letters_in(side)[1:]}  # e ∈ δ(v)
    bound |= announced & {*bases, *(letter for limit in limits for letter in letters_in(limit) if letter.islower())}
    if any(getattr(own, "brackets", "") == "()" for limit in limits for own in children(limit)[:1]):
        bound -= {"s", "t"} & {letter for own in parts if _excludes(own) for letter in letters_in(children(own)[-1])}
    return bound | {f"{letter}prime" for letter in bound}


def _is_in_field(tree: Tree) -> bool:
    return getattr(base_of(children(tree)[-1]), "font", "") == "bb" and letters_in(children(tree)[-1])[0] in "RCSH"


def _excludes(tree: Tree) -> bool:
    """What `V \\ {s, t}` and `v ≠ s` leave out are given nodes."""
    return getattr(tree, "operator", "") == "without" or getattr(tree, "relations", ()) in (("!=",), ("not in",))


def _whole(tree: Tree) -> Iterator[Tree]:
    """The letters that stand with no subscript."""
    if isinstance(tree, Letter):
        yield tree
    elif not (isinstance(tree, Scripted) and tree.lower and base_of(tree)):
        yield from (own for child in children(tree) for own in _whole(child))


def _is_binary(tree: Compare) -> bool:
    return tree.operands[-1] == Range(ZERO, ONE)


def _first_names(limits: Sequence[Tree]) -> Iterator[str]:
    for limit in limits:
        sides = limit.operands if isinstance(limit, Compare) else (limit,)
        yield from next(filter(None, map(index_names, sides)), ())


def _is_about_letters(tree: Tree) -> bool:
    """Whether it may be a range, such as `i ∈ S` or `1 <= i <= n`."""
    sides = tree.operands if isinstance(tree, Compare) else (tree,)
    return bool(index_names(sides[0]) or (isinstance(sides[0], Number) and sides[1:] and index_names(sides[1])))


def _values(tree: Tree) -> Iterator[str]:
    if isinstance(tree, Letter):
        yield tree.text
    for child in (
        [tree.base] if isinstance(tree, Scripted) else [tree.body] if isinstance(tree, Big) else children(tree)
    ):
        yield from _values(child)
