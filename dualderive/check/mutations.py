"""The syntax trees that are one slip away from a given one. Each comes with the node changed, and a phrase."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from dualderive.functions import TABLE, Function, written_as
from dualderive.functions.abstract import starred
from dualderive.render.plain import plain
from dualderive.syntax import (
    Apply,
    Binary,
    Compare,
    Conditional,
    For,
    Keyword,
    Member,
    Name,
    Number,
    Subscript,
    Sum,
    Transpose,
    Tree,
)
from dualderive.trees import ONE, TWO, ZERO, Terms, children, summed, terms_of, with_children

_OTHER_RELATIONS = {"<=": (">=", "=="), ">=": ("<=", "=="), "==": ("<=", ">="), ">>": ("<<", "=="), "<<": (">>", "==")}
_ORDERS = (ONE, TWO, Keyword("inf"), Keyword("nuc"), Keyword("fro"))

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Mutation:
    tree: Tree
    at: Tree  # the part that it changes
    change: str


Local = Callable[[Tree], Iterator[Mutation]]


def everywhere(tree: Tree, local: Local) -> Iterator[Mutation]:
    """Applies a local change to each part in turn, apart from indices and conditions."""
    yield from local(tree)
    parts = children(tree)
    for position, part in enumerate(parts[:1] if isinstance(tree, Subscript | For | Conditional) else parts):
        for mutation in everywhere(part, local):
            yield replace(mutation, tree=_with_child(tree, position, mutation.tree))


def _with_child(tree: Tree, position: int, new: Tree) -> Tree:
    positions = itertools.count()
    return with_children(tree, lambda child: new if next(positions) == position else child)


def _with(items: tuple[T, ...], position: int, *new: T) -> tuple[T, ...]:
    return (*items[:position], *new, *items[position + 1 :])


def negated(tree: Tree) -> Tree:
    return summed(tuple((-sign, term) for sign, term in terms_of(tree)))


def quoted(tree: Tree) -> str:
    text = plain(tree)
    return f"`{text if len(text) <= 60 else f'{text[:56]} ...'}`"


def of_terms(tree: Tree, change: Callable[[int, Tree], Iterator[tuple[Terms, str]]]) -> Iterator[Mutation]:
    """Changes each term of the whole, of each side of a relation, and of each sum inside it."""

    def own_terms(part: Tree) -> Iterator[Mutation]:
        terms = terms_of(part)
        for position, (sign, term) in enumerate(terms):
            for new, phrase in change(sign, term) if term != ZERO else ():
                yield Mutation(summed(_with(terms, position, *new)), term, phrase)

    def local(part: Tree) -> Iterator[Mutation]:
        if isinstance(part, Sum) or (part is tree and not isinstance(part, Compare | For)):
            yield from own_terms(part)
        linear = isinstance(part, Apply) and part.function in ("sum", "mean", "norm", "trace")
        for position, item in enumerate(children(part) if isinstance(part, Compare | Apply) and not linear else ()):
            for own in () if isinstance(item, Sum | For | Keyword) else own_terms(item):
                yield replace(own, tree=_with_child(part, position, own.tree))

    return everywhere(tree, local)


def signs(tree: Tree) -> Iterator[Mutation]:
    def flipped(sign: int, term: Tree) -> Iterator[tuple[Terms, str]]:
        yield ((-sign, term),), f"{quoted(term)} has the other sign"

    return of_terms(tree, flipped)


def surplus_terms(tree: Tree) -> Iterator[Mutation]:
    def dropped(sign: int, term: Tree) -> Iterator[tuple[Terms, str]]:
        yield (), f"{quoted(term)} is left out"

    return of_terms(tree, dropped)


def factors(tree: Tree, by: Sequence[Tree]) -> Iterator[Mutation]:
    for factor in by:

        def scaled(sign: int, term: Tree, factor: Tree = factor) -> Iterator[tuple[Terms, str]]:
            yield ((sign, Binary("*", factor, term)),), f"{quoted(term)} is multiplied by {plain(factor)}"
            yield ((sign, Binary("/", term, factor)),), f"{quoted(term)} is divided by {plain(factor)}"

        yield from of_terms(tree, scaled)


def directions(tree: Tree) -> Iterator[Mutation]:
    def local(part: Tree) -> Iterator[Mutation]:
        if not isinstance(part, Compare):
            return
        for position, relation in enumerate(part.relations):
            for other in _OTHER_RELATIONS.get(relation, ()):
                changed = replace(part, relations=_with(part.relations, position, other))
                yield Mutation(changed, part.operands[position], f"`{relation}` is `{other}`")
        for end, rest in ((0, slice(1, None)), (-1, slice(-1))) if len(part.relations) > 1 else ():
            bound = part.operands[end]
            yield Mutation(
                Compare(part.operands[rest], part.relations[rest]), bound, f"the bound {quoted(bound)} is left out"
            )

    return everywhere(tree, local)


def names(tree: Tree, groups: Sequence[Sequence[str]], noun: str = "") -> Iterator[Mutation]:
    """One name for another of its group."""
    constants = [term for _, term in terms_of(tree)]

    def local(part: Tree) -> Iterator[Mutation]:
        if isinstance(part, Name):
            what = "the constant " if any(part is term for term in constants) else noun
            for other in (name for group in groups if part.text in group for name in group if name != part.text):
                yield Mutation(Name(other), part, f"{what}{part.text} is {other}")

    return everywhere(tree, local)


def operations(tree: Tree) -> Iterator[Mutation]:
    """A surplus factor or power, a missing square, a transpose, an inverse, another norm, swapped indices."""

    def others(part: Tree) -> Iterator[Tree]:
        match part:
            case Binary("*" | " " | ".*", left, right):
                yield from (right, left, Binary("/", left, right))
            case Binary("/", left, right):
                yield from (left, Binary("*", left, right))
            case Binary("^", left, _) | Transpose(left):
                yield left
            case Apply("norm", (first, *rest)):
                yield from (Apply("norm", (first, order)) for order in _ORDERS if [order] != (rest or [_ORDERS[1]]))
                yield Binary("^", part, _ORDERS[1])
            case Apply("sqrt", arguments):
                yield from arguments
            case Apply(name, arguments) if function := written_as(name, len(arguments)):
                yield from (
                    Apply(other.written, arguments) for other in TABLE.values() if _are_confused(function, other)
                )
                yield from arguments if function.matrix_valued or function.has_one_kink else []
                yield from [Apply(name, arguments[::-1])] * (
                    function.slots == ("entry", "entry") and not function.variadic
                )
            case Subscript(base, (row, column)):
                yield Subscript(base, (column, row))

    return _replacing(tree, others)


def _are_confused(function: Function, other: Function) -> bool:
    """As max and min are, or the positive part and the magnitude."""
    mirrored = type(other) is type(function) and other.shape != function.shape
    return mirrored or (other is not function and other.has_one_kink and function.has_one_kink)


def numbers(tree: Tree, others: Sequence[Tree]) -> Iterator[Mutation]:
    """One number for another, or for the 1 that goes unwritten before a term."""

    def weighted(sign: int, term: Tree) -> Iterator[tuple[Terms, str]]:
        for other in others if isinstance(term, Name | Subscript) else ():
            yield ((sign, Binary("*", other, term)),), f"{quoted(term)} is multiplied by {plain(other)}"

    yield from _replacing(tree, lambda part: (own for own in others if isinstance(part, Number) and own != part))
    yield from of_terms(tree, weighted)


def stars(tree: Tree, norms: Collection[str], functions: Collection[str]) -> Iterator[Mutation]:
    """A cone, a norm or an abstract function for its dual, and the other way round."""

    def others(part: Tree) -> Iterator[Tree]:
        match part:
            case Member(_, Apply("dual", (cone,))):
                yield replace(part, container=cone)
            case Member(_, Name() as cone):
                yield replace(part, container=Apply("dual", (cone,)))
            case Apply(word, (Name(name), *arguments)) if (function := written_as(word)) and function.starred:
                yield Apply(name, tuple(arguments))
            case Apply("norm", (first, Name() | Number() as order)) if order not in _ORDERS:
                yield Apply("norm", (first, Binary("/", order, Sum(((1, order), (-1, _ORDERS[0]))))))
            case Apply(name, arguments) if name in norms or name in functions:
                yield Apply(starred(name in norms).written, (Name(name), *arguments))

    return _replacing(tree, others)


def _replacing(tree: Tree, others: Callable[[Tree], Iterator[Tree]]) -> Iterator[Mutation]:
    def local(part: Tree) -> Iterator[Mutation]:
        return (Mutation(other, part, f"{quoted(part)} is {quoted(other)}") for other in others(part))

    return everywhere(tree, local)


def wrapped(tree: Tree, wrappers: dict[str, Sequence[Callable[[Tree], Tree]]]) -> Iterator[Mutation]:
    """A name with something missing round it."""
    return _replacing(tree, lambda part: (wrap(part) for wrap in wrappers.get(getattr(part, "text", ""), ())))
