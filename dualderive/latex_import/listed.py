"""A plain list of the variables or the data, which is taken at its word: each item is a symbol, as it is written."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from dualderive.latex_import.names import symbols_in
from dualderive.latex_import.nodes import DOTS, Group, Letter, Scripted, base_of, letters_in, members, subjects
from dualderive.latex_import.outline import Unit
from dualderive.latex_import.pieces import Run
from dualderive.latex_import.prose import ATTRIBUTES, Statement
from dualderive.latex_import.vocabulary import word_set
from dualderive.syntax import Compare, Number, Tree
from dualderive.trees import with_children

_OPENING = re.compile(r"with (variable)s?|the (?:problem )?(?:(variable)s?|data|parameters) (?:are|is)")
_INSIDE = word_set("and for a an with on entries nonempty closed convex concave affine cone set function norm")
_LABEL = r"\\text\{([^{}\\]+)\}"
_LABELLED = re.compile(rf"=\s*\\\{{{_LABEL}(?:,[\s&]*(?:\\\\[\s&]*\\quad\s*)?{_LABEL})*\\\}}")
_MOST_ELIDED = 1000


def mark_lists(units: Sequence[Unit]) -> None:
    """Gives its role to each sentence that is such a list, and to each part of it after a semicolon."""
    role = ""
    for unit in units:
        spoken = " ".join(unit.words)
        if opening := _OPENING.match(spoken):
            role, spoken = "variable" if opening.lastindex else "data", spoken[opening.end() :]
        is_plain = all(own in ATTRIBUTES or {own, own[:-1]} & _INSIDE for own in spoken.split())
        is_one = unit.words[:2] == ["with", "variable"] and len(unit.runs) > 1
        is_list = is_plain and not is_one and (opening or unit.opened_by == {";"})
        unit.role = role = role if is_list else ""


def labelled_set(run: Run) -> dict[str, list[str]]:
    """The name and the labels in `plants = \\{\\text{Seattle}, \\text{San-Diego}\\}`."""
    found = _LABELLED.fullmatch(run.tokens[0].source.text, run.tokens[1].start, run.tokens[-1].end)
    return {run.tokens[0].text: re.findall(_LABEL, found[0])} if found else {}


def _number(tree: Tree) -> tuple[str, str, str] | None:
    """The letter, the script and the number of `x_1`, `x_{1,i}` or `x^{(1)}`."""
    if not (isinstance(tree, Scripted) and isinstance(tree.base, Letter)):
        return None
    match tree.lower, tree.upper:
        case _, [Group("()", [Number(value)]), *_]:
            return tree.base.text, "^", str(value)
        case [Letter(text), *_], _ if text.isdecimal():
            return tree.base.text, "_", text
    return None


class Numbered:
    """Gives a letter to each listed `x_1`, unless it could be an entry of x."""

    def __init__(self, statements: Sequence[Statement], formulas: Sequence[Tree], indices: Collection[str]) -> None:
        listed = [own.tree for own in statements if own.is_listed]
        scalars = {*map(Letter, indices), *(own for tree in listed if not _has_sizes(tree) for own in subjects(tree))}
        uses = (own for tree in (*formulas, *listed) if listed for own in symbols_in(tree) if not _number(own))
        arrays = {letters_in(own)[0] for own in uses if getattr(own, "lower", ()) or base_of(own) not in scalars}
        numbers = (_number(own) for tree in listed for side in _sides(tree) for own in _written_out(members(side)))
        self.own = {own for own in numbers if own and (own[1] == "^" or own[0] not in arrays)}

    def named(self, tree: Tree) -> Tree:
        if isinstance(tree, Group) and not tree.brackets and self.own.intersection(map(_number, tree.items)):
            tree = replace(tree, items=tuple(_written_out(tree.items)))
        tree = with_children(tree, self.named) if self.own else tree
        if not (key := _number(tree)) or key not in self.own:
            return tree
        assert isinstance(tree, Scripted) and isinstance(tree.base, Letter)
        letter, script, number = key
        is_low = script == "_"
        text = letter + "_" * (not is_low and (letter, "_", number) in self.own) + number
        mark = f"_{{{number}}}" if is_low else f"^{{({number})}}"
        base = replace(tree.base, text=text, typed=tree.base.typed + mark)
        lower, upper = tree.lower[is_low:], tree.upper[not is_low :]
        return replace(tree, base=base, lower=lower, upper=upper) if lower or upper else replace(base, span=tree.span)


def _sides(tree: Tree) -> Sequence[Tree]:
    return tree.operands[:1] if isinstance(tree, Compare) else (tree,)


def _has_sizes(tree: Tree) -> bool:
    return not isinstance(tree, Compare) or bool(getattr(tree.operands[-1], "upper", ()))


def _written_out(items: Sequence[Tree]) -> list[Tree]:
    """With the members that the dots of `x_1, ..., x_4` stand for."""
    found = list(items)
    for k in reversed(range(1, len(items) - 1)):
        model, first, last = items[k - 1], _number(items[k - 1]), _number(items[k + 1])
        if items[k] == DOTS and isinstance(model, Scripted) and first and last and first[:2] == last[:2]:
            between = range(int(first[2]) + 1, int(last[2]))
            if first[1] == "_" and len(between) <= _MOST_ELIDED:
                found[k : k + 1] = (replace(model, lower=(Letter(str(own)), *model.lower[1:])) for own in between)
    return found
