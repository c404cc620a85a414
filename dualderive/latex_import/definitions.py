"""Writes out the functions and sets that the text defines, and notes what it says of the others."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import get_args

from dualderive.errors import InputError
from dualderive.functions import TABLE
from dualderive.latex_import.dots import offset
from dualderive.latex_import.lists import each
from dualderive.latex_import.nodes import (
    DOTS,
    ONES,
    TRANSPOSED,
    Big,
    Group,
    Letter,
    Product,
    Scripted,
    SetOf,
    base_of,
    letters_in,
    members,
    subjects,
    substituted,
)
from dualderive.latex_import.outline import Sense, listed
from dualderive.latex_import.pieces import cut
from dualderive.latex_import.prose import CURVATURES, Statement
from dualderive.latex_import.ranges import index_names, summed_over
from dualderive.latex_import.sentences import STRICT, Sentences
from dualderive.latex_import.translate import Meanings
from dualderive.latex_import.vocabulary import GREEK
from dualderive.parse.source import typed
from dualderive.syntax import Apply, Binary, Compare, Keyword, Number, Range, Tree
from dualderive.trees import AXIS, ONE, TWO, ZERO, children, rewritten, subtrees

_FEATURES = ("phi", "Phi", "psi", "K", "k", "kappa")
_LISTS = [own for own in TABLE.values() if own.vector_of]
_OF_FUNCTIONS = ("mapping", *CURVATURES, "function")
_SIMPLEX = Keyword("simplex")
_DEEPEST = 4
_LARGEST = 20_000


def as_call(tree: Tree) -> tuple[Tree, tuple[Tree, ...]] | None:
    """The `f` and the `x, y` of `f(x, y)`."""
    if isinstance(tree, Product) and tree.operators == (" ",) and base_of(tree.factors[0]):
        group = tree.factors[1]
        if (
            isinstance(group, Group)
            and group.brackets == "()"
            and all(base_of(own) or own in (DOTS, AXIS) for own in group.items)
        ):
            return tree.factors[0], group.items
    return None


def _equated(statement: Statement) -> tuple[Tree, Tree] | None:
    tree = statement.tree
    if isinstance(tree, Compare) and set(tree.relations) <= {"==", ":="}:
        return tree.operands[0], tree.operands[-1]
    return None


def _may_define(statement: Statement, objective: Tree) -> bool:
    """Among the constraints, `P = {x : ...}` and `f(x) := ...` do, and a formula for a function of the objective."""
    if statement.standing == "constraint" and (sides := _equated(statement)):
        call, relations = as_call(sides[0]), getattr(statement.tree, "relations", ())
        is_formula = call and call[0] in subtrees(objective) and set(call[1]) <= set(subtrees(sides[1]))
        is_function = call and (relations == (":=",) or (relations == ("==",) and is_formula and not as_call(sides[1])))
        return bool(is_function) or isinstance(sides[1], SetOf) or getattr(sides[1], "brackets", "") == r"\{\}"
    return statement.standing not in (*STRICT, "aside")


class Definitions:
    def __init__(
        self, statements: Sequence[Statement], objective: Tree, indices: set[str], named: Callable[[Tree], Tree]
    ) -> None:
        self.indices, self.meanings = indices, Meanings()
        statements = [replace(own, tree=named(own.tree), loops=list(map(named, own.loops))) for own in statements]
        self.functions: dict[Tree, tuple[Tree, tuple[Tree, ...], Tree]] = {}
        self.sets: dict[Tree, Tree] = {}
        self.called: set[str] = set()
        self.rest = [
            own
            for own in statements
            if not _may_define(own, objective) or own.words & {*get_args(Sense)} or not self.takes(own)
        ]

        if not any(own.standing in STRICT and ONE in children(own.tree) for own in self.rest):
            for statement in (own for own in self.rest if {"probability", "vector"} <= own.words):
                if isinstance(statement.tree, Letter) and statement.standing in (*STRICT, "where"):
                    statement.tree = Compare((statement.tree, _SIMPLEX), ("in",), span=statement.tree.span)
                    statement.words.add("simplex")

    def takes(self, statement: Statement) -> bool:
        """Notes what the statement defines. If that is all it says, it is done with."""
        words, meanings = statement.words, self.meanings
        for subject in statement.subjects:
            name = letters_in(subject)[0] if base_of(subject) else ""
            if not name:
                meanings.norm = _norm(statement, subject, meanings)
            elif words & {"set", "cone"} and words & {"convex", "cone"}:
                meanings.regions[name] = "cone" if "cone" in words else "convex set"
            elif "simplex" in words and "in" not in getattr(statement.tree, "relations", ()):
                self.sets.setdefault(subject, _SIMPLEX)
            elif lists := [own for own in _LISTS if {"vector", *own.vector_of.split()} <= {*statement.cues}]:
                meanings.lists.update({name: lists[0].written} if as_call(statement.tree) else {})
            elif not _is_in_interval(statement.tree) and (kinds := [own for own in _OF_FUNCTIONS if own in words]):
                meanings.functions[name] = meanings.functions.get(name, kinds[0]) if kinds == ["function"] else kinds[0]
            meanings.ones.update([name] * ("ones" in words))
            meanings.units.update([name] * ("basis" in words))
            meanings.identities.update([name] * ("identity" in words and "function" not in words))
            meanings.columns.update(
                [name] * ("column" in words and "vector" not in words and isinstance(subject, Scripted))
            )
        if isinstance(statement.tree, Compare) and statement.tree.operands[0] == ONES:
            return True
        if not (sides := _equated(statement)):
            return False
        left, right = sides
        call = as_call(left)
        cases = {"otherwise", "else", *(("if", "when") if call else ())}.intersection(statement.cues)
        is_again = call and self.functions.get(_head(call[0], self.indices), [right])[-1] != right
        if statement.standing == "where" and letters_in(right) and (cases or is_again):
            raise InputError("a definition by cases is not read from words", left.span, r"write it with `\max`")
        if call and letters_in(right) and not {own for item in call[1] for own in letters_in(item)} <= self.indices:
            if any(call[0] in own.factors for own in subtrees(right) if isinstance(own, Product)):
                return False
            self.functions[_head(call[0], self.indices)] = (*call, right)
            if isinstance(call[0], Scripted) and statement.loops and not call[0].upper:  # g(x) lists the gᵢ(x)
                whole = Big("matrix" if call[0].lower[1:] else "vector", tuple(statement.loops), right, span=right.span)
                self.functions.setdefault(call[0].base, (call[0].base, call[1], whole))
            return True
        if isinstance(left, Letter) and _is_all_ones(right):
            meanings.ones.add(left.text)
            return True
        is_set = isinstance(right, SetOf | Range) or getattr(right, "brackets", "") == r"\{\}"
        is_set |= getattr(base_of(right), "font", "") == "bb" or (
            getattr(right, "brackets", "") == "[]" and len(children(right)) == 1 and bool(letters_in(right))
        )
        if base_of(left) and is_set:
            self.sets[left] = right
        return bool(base_of(left)) and is_set

    def note_calls(self, trees: Sequence[Tree]) -> None:
        """The letters that take their indices in brackets, as x(t) does; and the φ of wᵀφ(xᵢ), which is a vector."""
        said = (*trees, *(own.tree for own in self.rest), *(body for *_, body in self.functions.values()))
        spoken = (part for own in said for part in subtrees(own))
        for name in (name for own in spoken if isinstance(own, Product) for name in _feature_maps(own)):
            if self.meanings.functions.get(name) in ("function", "mapping"):
                del self.meanings.functions[name]
        for tree in (part for own in trees for part in subtrees(own) if isinstance(part, Product)):
            for first, operator, second in zip(tree.factors, tree.operators, tree.factors[1:], strict=False):
                group, base = second.base if isinstance(second, Scripted) else second, base_of(first)
                if not base or operator != " " or base.text in {*self.indices, *self.meanings.functions}:
                    continue
                if isinstance(group, Group) and set(index_names(group) or [""]) <= set(self.indices):
                    self.called.add(base.text)

    def written_out(self, tree: Tree) -> Tree:
        tree = self.functions[tree][2] if tree in self.functions else tree
        for _ in range(_DEEPEST):
            tree, before = rewritten(tree, self.step), tree
            if tree == before:
                break
            if sum(1 for _ in zip(subtrees(tree), range(_LARGEST), strict=False)) == _LARGEST and self.functions:
                raise InputError("the definitions make this formula too long", before.span, "does one use itself?")
        return tree

    def step(self, tree: Tree) -> Tree:
        if (
            isinstance(tree, Compare)
            and tree.relations[-1] in ("in", "not in", "within")
            and tree.operands[-1] in self.sets
        ):
            return replace(tree, operands=(*tree.operands[:-1], self.sets[tree.operands[-1]]))
        if isinstance(tree, Binary) and tree.operator == "without":
            return replace(tree, left=self.sets.get(tree.left, tree.left))
        if not isinstance(tree, Product):
            return tree
        factors, operators = [tree.factors[0]], list[str]()
        for operator, factor in zip(tree.operators, tree.factors[1:], strict=True):
            group = factor.base if isinstance(factor, Scripted) and not factor.lower else factor
            is_call = (
                operator == " " and base_of(factors[-1]) and isinstance(group, Group) and group.brackets in ("()", "[]")
            )
            if is_call and (value := self.applied(factors[-1], children(group))):
                upper = factor.upper if isinstance(factor, Scripted) else ()
                is_symbol = isinstance(value, Scripted)
                factors[-1] = (
                    replace(value, upper=value.upper + upper)
                    if isinstance(value, Scripted) and is_symbol
                    else Scripted(value, (), upper, span=value.span)
                    if upper
                    else value
                )
            else:
                factors.append(factor)
                operators.append(operator)
        return replace(tree, factors=tuple(factors), operators=tuple(operators)) if operators else factors[0]

    def applied(self, function: Tree, arguments: Sequence[Tree]) -> Tree | None:
        base = base_of(function)
        assert base is not None
        lower, upper = (function.lower, function.upper) if isinstance(function, Scripted) else ((), ())
        if defined := self.functions.get(function) or self.functions.get(_head(function, self.indices)):
            head, parameters, body = defined
            if len(parameters) != len(arguments) and not (len(arguments) == 1 or len(parameters) == 1):
                raise InputError(
                    f"`{typed(function)}` is defined with other arguments", function.span, "give it as many"
                )
            values = dict(zip(getattr(head, "lower", ()), lower, strict=False))
            if len(parameters) == len(arguments):
                grouped = (
                    own if base_of(own) and not getattr(own, "upper", ()) else Group("()", (own,), span=own.span)
                    for own in arguments
                )
                values |= zip(parameters, grouped, strict=True)
            values = {old: new for old, new in values.items() if old != new}
            summed = {name for own in subtrees(body) if isinstance(own, Big) for name in summed_over(own)}
            for name in summed.intersection(letter for own in values.values() for letter in letters_in(own)):
                values[Letter(name)] = Letter(f"{name}2", span=function.span)  # or its sum would capture the argument
                self.indices.add(f"{name}2")
            return Group("()", (_flattened(substituted(body, values)),), span=function.span)
        is_features = base.text in _FEATURES and all(getattr(own, "base", None) == Letter("x") for own in arguments)
        if is_features and base.text not in self.meanings.functions:
            return Scripted(
                base,
                (*lower, *(own for item in arguments for own in getattr(item, "lower", ()))),
                upper,
                span=base.span,
            )
        if base.text in self.called and all(index_names(offset(own)[0]) or not letters_in(own) for own in arguments):
            indices = (Letter(str(own.value), span=own.span) if isinstance(own, Number) else own for own in arguments)
            return Scripted(base, (*lower, *indices), upper, span=base.span)
        return None

    def statements(self) -> Iterator[Statement]:
        """One for each symbol of a list, and with the conditions of a set in place of its name."""
        for statement in self.rest:
            if statement.error or statement.standing == "aside":
                yield statement
                continue
            tree = self.written_out(_without_name(statement.tree, self.meanings))
            if statement.standing == "under":
                _refuse_shared_sign(tree)
            loops = list(map(self.written_out, statement.loops))
            for own in (parts := each(tree, statement.standing in STRICT)):
                ours = self.loops_of(own, loops) if parts[1:] else loops
                body, limits = (own.body, own.limits) if isinstance(own, Big) and own.operator == "for" else (own, ())
                yield from self.opened(replace(statement, tree=body, loops=[*ours, *limits]), 0)

    def loops_of(self, member: Tree, loops: Sequence[Tree]) -> list[Tree]:
        """In `x_ij, y_j >= 0 for all i, j` the i is not for y_j, unless a range or a condition ties it to j."""
        loops = [own for loop in loops for own in members(loop)]
        indices = [set(letters_in(loop)).intersection(self.indices) for loop in loops]
        needed = set(letters_in(member))
        for own in indices * len(loops):
            needed |= own if own & needed else set()
        return [loop for loop, own in zip(loops, indices, strict=True) if own <= needed]

    def opened(self, statement: Statement, depth: int) -> Iterator[Statement]:
        tree = statement.tree
        member, container = tree.operands if isinstance(tree, Compare) and tree.relations == ("in",) else (tree, None)
        if container == _SIMPLEX:
            total = Big("sum", (), member, span=tree.span)
            yield replace(statement, tree=Compare((member, ZERO), (">=",), span=tree.span))
            yield replace(statement, tree=Compare((total, ONE), ("==",), span=tree.span), multipliers=[])
        elif isinstance(container, SetOf) and depth < _DEEPEST:
            dummy = container.member.operands[0] if isinstance(container.member, Compare) else container.member
            if not all(map(base_of, children(dummy) if isinstance(dummy, Group) else [dummy])):
                hint = "write what stands before its colon in the problem itself, and put its letter in a set"
                raise InputError("a set of the values of a formula is not read", dummy.span, hint)
            if isinstance(container.member, Compare):
                yield replace(
                    statement, tree=replace(container.member, operands=(member, container.member.operands[-1]))
                )
            else:
                yield replace(statement, tree=member, standing="under" if statement.standing == "under" else "after")
            pairs = (
                zip(children(dummy), children(member), strict=False) if isinstance(dummy, Group) else [(dummy, member)]
            )
            values = dict(pairs)
            conditions = Sentences([dummy], listed(cut(container.conditions, heads=False), "constraint"))
            self.indices |= conditions.indices
            for inner in conditions.statements:
                for own in each(self.written_out(_flattened(substituted(inner.tree, values))), True):
                    standing = "constraint" if statement.standing in (*STRICT, "where") else statement.standing
                    yield from self.opened(
                        replace(
                            inner,
                            level=statement.level,
                            tree=own,
                            loops=[*statement.loops, *inner.loops],
                            standing=standing,
                        ),
                        depth + 1,
                    )
        else:
            yield statement


def _feature_maps(product: Product) -> Iterator[str]:
    for before, factor in itertools.pairwise(product.factors):
        if isinstance(factor, Letter) and factor.text in _FEATURES and TRANSPOSED in getattr(before, "upper", ()):
            yield factor.text


def _head(function: Tree, indices: Collection[str]) -> Tree:
    """f_i and f_j are one family."""
    if isinstance(function, Scripted) and function.lower and set(letters_in(function)[1:]) <= {*indices, *"ijk"}:
        return replace(function, lower=(AXIS,) * len(function.lower))
    return function


def _flattened(tree: Tree) -> Tree:
    """With the scripts of a symbol that took a letter's place joined to that letter's."""

    def joined(part: Tree) -> Tree:
        if isinstance(part, Scripted) and isinstance(inner := part.base, Scripted) and not inner.upper:
            return replace(part, base=inner.base, lower=inner.lower + part.lower)
        return part

    return rewritten(tree, joined)


def _without_name(tree: Tree, meanings: Meanings) -> Tree:
    """The `g(x) =` of `g(x) = x + y <= 1` only names the constraint."""
    if (
        isinstance(tree, Compare)
        and len(tree.relations) > 1
        and tree.relations[0] in ("==", ":=")
        and as_call(tree.operands[0])
    ):
        return replace(tree, operands=tree.operands[1:], relations=tree.relations[1:])
    return tree


def _refuse_shared_sign(tree: Tree) -> None:
    """Under a `\\min`, `x, y >= 0` bounds both, but `w, ξ >= 0` often lists a free w."""
    if isinstance(tree, Compare) and tree.relations in ((">=",), (">",), (">>",)):
        *others, last = (letters_in(own)[0] for own in subjects(tree) or [Letter("")])
        for own in others:
            if own != last and (own in ("w", "b", "nu") or len({name in GREEK.values() for name in (own, last)}) > 1):
                hint = f"put `{own}` last, or give it a bound of its own"
                raise InputError(f"this could bound `{own}` too, or only list it", tree.span, hint)


def _is_in_interval(tree: Tree) -> bool:
    return isinstance(tree, Compare) and tree.relations == ("in",) and isinstance(tree.operands[1], Group)


def _is_all_ones(tree: Tree) -> bool:
    tree = tree.base if isinstance(tree, Scripted) else tree
    return tree == ONES or (isinstance(tree, Group) and set(tree.items) == {ONE, DOTS})


def _norm(statement: Statement, subject: Tree, meanings: Meanings) -> Tree | str | None:
    """What `‖·‖ is ...` makes of bars with no subscript."""
    words = statement.words
    if (
        not isinstance(subject, Apply)
        or len(subject.arguments) > 1
        or "euclidean" in words
        or subject.function != "norm"
    ):
        return meanings.norm
    if words & {"frobenius", "spectral"}:
        return Keyword("fro") if "frobenius" in words else TWO
    if "norm" in words and {"a", "an", "any", "some", "arbitrary", "general"} & set(statement.cues):
        meanings.functions["N"] = "norm"
        return "N"
    if {"usual", "standard"} & set(statement.cues):
        return None
    raise InputError("cannot tell which norm this is", subject.span, r"give each norm its subscript, as in `\|x\|_2`")
