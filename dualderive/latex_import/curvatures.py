"""Gives each of f₀, f₁, … the curvature that the text states of it, and not that of another with its letter."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from dualderive.errors import InputError
from dualderive.latex_import.dots import offset
from dualderive.latex_import.names import Names, Symbol, is_numeral, symbols_in
from dualderive.latex_import.nodes import base_of, letters_in
from dualderive.latex_import.prose import CURVATURES, Statement
from dualderive.syntax import Range, Tree
from dualderive.trees import ZERO, subtrees


class _Said(NamedTuple):
    symbol: Symbol
    kind: str
    statement: Statement


def settle_curvatures(
    functions: dict[str, str], statements: Sequence[Statement], formulas: Sequence[Tree], names: Names
) -> None:
    """`functions` comes with a kind for each letter, and gets one for each name."""
    families: dict[str, list[_Said]] = defaultdict(list)
    apart: dict[str, str] = {}
    for statement in (own for own in statements if own.standing != "aside" and not own.error):
        kind = next((own for own in CURVATURES if own in statement.words), "")
        for subject in (own for own in statement.subjects if kind and _is_of(functions, own)):
            symbol, family = names.symbol(subject, loosely=True), families[letter := letters_in(subject)[0]]
            if symbol.name.removesuffix("star") == letter:
                family.append(_Said(symbol, kind, statement))
            else:
                apart[symbol.name] = kind
    functions |= {letter: _of_family(said) for letter, said in families.items() if functions[letter] != "mapping"}
    for use in (own for tree in formulas if families for own in symbols_in(tree) if _is_of(functions, own)):
        name, (letter, *number) = names.symbol(use).name.removesuffix("star"), letters_in(use)
        if name != letter and name == letter + "".join(number) and "".join(number).isdecimal():
            covering = [own.kind for own in families.get(letter, ()) if _covers(own, int("".join(number)))]
            functions |= dict.fromkeys([name] * bool(covering), "".join(covering[-1:]))
    functions |= apart


def _is_of(functions: dict[str, str], tree: Tree) -> bool:
    return bool(base := base_of(tree)) and getattr(base, "text", "") in functions


def _of_family(said: Sequence[_Said]) -> str:
    near = [own for own in said if own.statement.standing != "far"] or said
    last = {(*own.symbol.indices, *own.statement.loops): own for own in near}
    if not last or (len(last) == 1 and any(map(is_numeral, near[-1].symbol.indices))):
        return "function"
    kinds = {own.kind for own in last.values()}
    if kinds >= {"convex", "concave"}:
        message = f"some of the functions `{near[-1].symbol.name}` are convex and some concave"
        raise InputError(message, near[-1].statement.tree.span, "give each kind a letter of its own")
    return next(own for own in CURVATURES if own in kinds)


def _covers(said: _Said, number: int) -> bool:
    """With no range, `the fᵢ` takes in f₀ too, unless it speaks of the constraints."""
    if len(said.symbol.indices) != 1 or is_numeral(said.symbol.indices[0]):
        return False
    if not said.statement.loops:
        is_of_rows = said.kind == "affine" or any(
            own.startswith(("constrain", "inequal")) for own in said.statement.cues
        )
        return number > 0 or not is_of_rows
    ranges = (own for loop in said.statement.loops for own in subtrees(loop) if isinstance(own, Range))
    ends = [(_end(own.first), _end(own.last)) for own in ranges]
    return any(first is not None and first <= number and (last is None or number <= last) for first, last in ends)


def _end(tree: Tree) -> int | None:
    base, amount = offset(tree)
    return int(amount) if base == ZERO else None
