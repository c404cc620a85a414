"""The first entry of a recursion: x₀ is data if the text says so, and if it says nothing that is not clear."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from dualderive.errors import InputError
from dualderive.inference.marks import indices_of, inside, name_of
from dualderive.latex_import.selection import Selection
from dualderive.parse.source import typed
from dualderive.syntax import Clause, Compare, Conditional, For, Name, Range, Subscript, Sum, Tree
from dualderive.trees import ZERO, subtrees


def _from_zero(tree: Tree) -> bool:
    return isinstance(tree, Clause) and isinstance(tree.over, Range) and tree.over.first == ZERO


def starting_equations(selection: Selection, formulas: Sequence[Tree]) -> Iterator[Tree]:
    """Each `x[0] == x0`. It declares the `x0` too."""
    shapes = selection.inference.symbols
    for name in selection.variables:
        places = [k for k, clause in enumerate(shapes[name].clauses) if _from_zero(clause)]
        if len(places) == 1:
            yield from _start(selection, formulas, name, places[0])


def _start(selection: Selection, formulas: Sequence[Tree], name: str, place: int) -> Iterator[Tree]:
    def is_first(tree: Tree) -> bool:
        return name_of(tree) == name and indices_of(tree)[place : place + 1] == (ZERO,)

    shapes, parts = selection.inference.symbols, [part for tree in formulas for part in subtrees(tree)]
    equations = (own for own in map(inside, formulas) if isinstance(own, Compare) and own.relations == ("==",))
    if any(is_first(side) for equation in equations for side in equation.operands):
        return
    mentions = [fact for fact in selection.facts if fact.subject and is_first(fact.subject)]
    if given := next((fact for fact in mentions if "data" in fact.statement.words), None):
        rest = tuple(own for k, own in enumerate(shapes[name].clauses) if k != place)
        shapes[f"{name}0"] = replace(shapes[name], clauses=rest, reason=f"as the given start of `{name}`")
        others = tuple(Name(own) for clause in rest for own in clause.names)
        start = Subscript(Name(f"{name}0"), others) if others else Name(f"{name}0")
        entry = Subscript(Name(name), (*others[:place], ZERO, *others[place:]))
        equation = Compare((entry, start), ("==",), span=given.tree.span)
        yield For(equation, rest, span=equation.span) if rest else equation
    elif not (mentions or name in selection.text.hints.families) and not any(
        is_first(own) or _from_zero(own) or isinstance(own, Conditional) for own in parts
    ):
        for entry in (own for own in parts if isinstance(own, Subscript) and name_of(own) == name):
            if any(isinstance(index, Sum) and index.terms[-1][0] < 0 for index in entry.indices):
                message = f"`{typed(entry)}` reaches `{name}_0`, which could be data or a variable"
                hint = f"say that `{name}_0` is given or that it is a variable, or add a constraint `{name}_0 = 0`"
                raise InputError(message, entry.span, hint)
