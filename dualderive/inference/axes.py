"""An axis that several symbols may share, and the range that all that is known of it asks for."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TypeAlias

from dualderive.errors import InputError, Span
from dualderive.render.plain import plain
from dualderive.syntax import Binary, Compare, Name, Number, Range, Sum, Tree
from dualderive.trees import ONE, ZERO, number, summed, times

Form: TypeAlias = dict[Tree, Fraction]  # a linear form; the constant is the coefficient of ONE


def linear(tree: Tree) -> Form:
    if isinstance(tree, Number):
        return {ONE: tree.value}
    if isinstance(tree, Sum):
        return combined((Fraction(sign), linear(term)) for sign, term in tree.terms)
    if isinstance(tree, Binary) and tree.operator == "*" and isinstance(tree.left, Number):
        return combined([(tree.left.value, linear(tree.right))])
    return {tree: Fraction(1)}


def combined(parts: Iterable[tuple[Fraction, Form]]) -> Form:
    total: Form = defaultdict(Fraction)
    for factor, form in parts:
        for atom, coefficient in form.items():
            total[atom] += factor * coefficient
    return {atom: coefficient for atom, coefficient in total.items() if coefficient}


def written(form: Mapping[Tree, Fraction]) -> Tree:
    order = sorted(form.items(), key=lambda own: (own[0] == ONE, own[1] < 0))
    return summed(tuple((1 if c > 0 else -1, times(number(abs(c)), atom)) for atom, c in order if c))


def split(tree: Tree) -> tuple[Tree, Fraction]:
    """n - 1 as (n, -1)."""
    form = linear(tree)
    return written({atom: c for atom, c in form.items() if atom != ONE}), form.get(ONE, Fraction(0))


def moved(tree: Tree, by: Fraction) -> Tree:
    return written(combined([(Fraction(1), linear(tree)), (by, {ONE: Fraction(1)})]))


def as_range(over: Tree) -> Range:
    return over if isinstance(over, Range) else Range(ONE, over)


def shortest(over: Tree) -> Tree:
    """`n` for 1..n."""
    is_size = isinstance(over, Range) and over.first == ONE and not isinstance(over.last, Sum)
    return over.last if isinstance(over, Range) and is_size else over


@dataclass(eq=False)
class Axis:
    declared: list[Tree] = field(default_factory=list)
    reached: list[Range] = field(default_factory=list)  # by indices
    at_most: list[Range] = field(default_factory=list)  # by indices that a condition restricts
    points: list[Fraction] = field(default_factory=list)  # written-out entries
    sets: list[Tree] = field(default_factory=list)  # the named sets that its indices run over
    pieces: list[list[Axis | None]] = field(default_factory=list)  # what it is stacked from; None is one entry
    letters: list[str] = field(default_factory=list)
    whole: set[str] = field(default_factory=set)  # the symbols that are used along all of it
    span: Span | None = None
    _parent: Axis | None = None

    @property
    def root(self) -> Axis:
        axis = self
        while axis._parent:
            axis._parent = axis._parent._parent or axis._parent
            axis = axis._parent
        return axis

    def join(self, other: Axis) -> None:
        ours, theirs = self.root, other.root
        if ours is not theirs:
            theirs._parent, ours.span = ours, ours.span or theirs.span
            smaller, ours.whole = sorted((ours.whole, theirs.whole), key=len)
            ours.whole |= smaller
            for name in ("declared", "reached", "at_most", "points", "sets", "pieces", "letters"):
                getattr(ours, name).extend(own for own in getattr(theirs, name) if own not in getattr(ours, name))


class Ranges:
    """Settles each axis, and names the sizes that the text does not."""

    def __init__(
        self, taken: Collection[str], subsets: Collection[str], ordered: Collection[tuple[Tree, Tree]]
    ) -> None:
        self.taken, self.subsets, self.ordered = set(taken), subsets, set(ordered)
        self.assumed: dict[Compare, None] = {}
        self.invented: list[str] = []
        self._open: set[Axis] = set()

    def grounds(self, axis: Axis) -> list[Tree]:
        return [own for own in axis.root.sets if plain(own).partition("[")[0] not in self.subsets]

    def is_known(self, axis: Axis) -> bool:
        axis = axis.root
        return bool(axis.declared or axis.reached or axis.at_most or axis.pieces or self.grounds(axis))

    def of(self, axis: Axis) -> Range:
        axis = axis.root
        axis.reached = axis.reached or axis.at_most * (not axis.declared)
        starts = [start for own in axis.reached if (start := _constant(own.first)) is not None]
        first = number(min([Fraction(1), *starts, *axis.points]))
        ends = [own.last for own in axis.reached] + [number(point) for point in axis.points]
        last = self.last(axis, ends)
        base, extra = split(last)
        for other, more in map(split, ends):
            if other != base and (other != ZERO or more - extra > 1) and (other, base) not in self.ordered:
                self.assumed[Compare((moved(other, more), last), ("<=",), span=axis.span)] = None
        return Range(first, last)

    def last(self, axis: Axis, ends: list[Tree]) -> Tree:
        if axis.declared:
            return axis.declared[0]
        bases = {base: max(c for own, c in map(split, ends) if own == base) for base, _ in map(split, ends)}
        named = [base for base in bases if base != ZERO]
        starts = {split(own.first)[0] for own in axis.reached if own.first != own.last}
        widest = [base for base in named if base not in starts and not any((base, b) in self.ordered for b in named)]
        if len(named) > 1 and len(widest) != 1:
            one, other = map(plain, named[:2])
            hint = f"say which is its size, as in `x \\in \\mathbb{{R}}^{{{one}}}`, or that `{other} \\le {one}`"
            raise InputError(f"the same index runs up to `{one}` and up to `{other}`", axis.span, hint)
        if named:
            return moved((widest or named)[0], bases[(widest or named)[0]])
        if (stacked := self.stacked(axis)) is not None:
            return stacked
        grounds = [own for own in self.grounds(axis) if isinstance(own, Name)] or self.grounds(axis)
        if axis.reached or (axis.points and len(axis.whole) < 2 and not axis.letters and not grounds):
            return number(bases[ZERO])
        axis.declared.append(grounds[0] if len(grounds) == 1 else self.new_size(axis))
        return axis.declared[0]

    def stacked(self, axis: Axis) -> Tree | None:
        if not axis.pieces or axis in self._open:
            return None
        self._open.add(axis)
        lengths = [ONE if piece is None else self.of(piece).last for piece in axis.pieces[0]]
        self._open.discard(axis)
        return written(combined((Fraction(1), linear(length)) for length in lengths))

    def new_size(self, axis: Axis) -> Name:
        capitals = [letter.upper() for letter in axis.letters if len(letter) == 1 and letter not in "ij"]
        names = itertools.chain(capitals[:1], "nmpqkrdNM", (f"n{count}" for count in itertools.count(1)))
        self.invented.append(next(name for name in names if name not in self.taken))
        self.taken.add(self.invented[-1])
        return Name(self.invented[-1])


def _constant(tree: Tree) -> Fraction | None:
    base, amount = split(tree)
    return amount if base == ZERO else None
