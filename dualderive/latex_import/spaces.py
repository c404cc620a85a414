"""The sets that declare a symbol: ℝⁿ₊, 𝕊ⁿ, {0, 1}ⁿ and intervals."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from dualderive.errors import InputError
from dualderive.inference.marks import OPEN
from dualderive.latex_import.dots import counting
from dualderive.latex_import.nodes import DOTS, INFINITY, TRANSPOSED, Group, Letter, Product, Scripted, letters_in
from dualderive.latex_import.vocabulary import LABELS
from dualderive.syntax import Keyword, Range, Tree
from dualderive.trees import ONE, ZERO, negation, unsigned

_LETTERS = {"R": (), "Z": ("integer",), "N": ("integer", "nonnegative"), "S": ("symmetric",), "B": ("binary",)}
_LETTERS |= {"Q": (), "C": ("complex",), "H": ("hermitian",), "M": ()}
_SIGNS = {"plus": ("nonnegative", "psd"), "plusplus": ("positive", "pd"), "minus": ("nonpositive", "nsd")}


@dataclass
class Space:
    attributes: list[str] = field(default_factory=list)
    sizes: list[Tree] | None = None  # None if it is said of the entries
    bounds: list[tuple[str, Tree]] = field(default_factory=list)  # each relation with what stands on its right


def space_of(tree: Tree) -> Space | None:
    if isinstance(tree, Scripted) and TRANSPOSED in tree.upper:
        upper = (Letter("T", span=tree.span) if own == TRANSPOSED else own for own in tree.upper)
        tree = replace(tree, upper=tuple(upper))
    scripts = (*tree.lower, *tree.upper) if isinstance(tree, Scripted) else ()
    base, powers = tree.base if isinstance(tree, Scripted) else tree, getattr(tree, "upper", ())
    sizes = [own for own in powers if not isinstance(own, Keyword)]
    space = _entries(
        base, any(getattr(own, "text", "") not in (*LABELS, "min", "max") for own in sizes)
    )  # S^min is none
    if space is None:
        return None
    for script in (own for own in scripts if own not in sizes):
        if isinstance(script, Keyword) and script.text in _SIGNS:
            doubled = scripts.count(script) > 1 and script.text == "plus"
            space.attributes.append(
                _SIGNS["plusplus" if doubled else script.text][
                    "symmetric" in space.attributes or "hermitian" in space.attributes
                ]
            )
        elif (script == Letter("0") and "nonnegative" in space.attributes) or (
            script == Letter("0") and Keyword("plus") in scripts
        ):
            continue
        elif {"symmetric", "hermitian"} & set(space.attributes) and not sizes and not isinstance(script, Keyword):
            sizes = [script]
        else:
            raise InputError("this script of a set is not understood", tree.span, r"write as in `\mathbb{R}^n_+`")
    if sizes:
        space.sizes = _factors(sizes[0])
        is_square = len(space.sizes) == 1 and {"symmetric", "hermitian"} & set(space.attributes)
        space.sizes *= 2 if is_square else 1
    elif "symmetric" in space.attributes:
        space.sizes = [OPEN, OPEN]
    return space


def _entries(tree: Tree, has_size: bool) -> Space | None:
    if isinstance(tree, Letter):
        letter = tree.text.removesuffix("cal")
        is_marked = tree.font == "bb" or (letter in "RZ" and tree.font != "cal") or (has_size and letter in "RSZ")
        if letter == "N" and tree.font in ("bold", "upright"):
            is_marked = True
        return Space(list(_LETTERS[letter])) if letter in _LETTERS and is_marked else None
    if isinstance(tree, Group) and len(tree.items) == 1 and tree.brackets == "()":
        return space_of(tree.items[0])
    values = (
        set(tree.items) if isinstance(tree, Group) else {tree.first, tree.last} if isinstance(tree, Range) else set()
    )
    is_listed = isinstance(tree, Range) or getattr(tree, "brackets", "") == r"\{\}"
    if is_listed and values in ({ZERO, ONE}, {negation(ONE), ONE}):
        return Space(["binary" if ZERO in values else "sign"])
    if isinstance(tree, Group) and tree.items[-1] == DOTS:
        return Space(["integer"], bounds=[(">=", counting(tree.items[:-1], tree.span).first)])
    if is_listed and (isinstance(tree, Range) or DOTS in values or not letters_in(tree)):
        over = tree if isinstance(tree, Range) else counting(getattr(tree, "items", ()), tree.span)
        return Space(["integer"], bounds=[(">=", over.first), ("<=", over.last)])
    if isinstance(tree, Group) and len(tree.items) == 2 and tree.brackets[0] in "([":
        ends = zip((">", "<"), tree.brackets, tree.items, strict=True)
        return Space(
            bounds=[(sign + "=" * (end in "[]"), own) for sign, end, own in ends if unsigned(own)[1] != INFINITY]
        )
    return None


def _factors(size: Tree) -> list[Tree]:
    """The m and n of `m × n`."""
    if isinstance(size, Group) and len(size.items) == 2:
        return list(size.items)
    if not isinstance(size, Product):
        return [size]
    cuts = [k + 1 for k, operator in enumerate(size.operators) if operator in ("×", "·")]
    if len(size.factors) == 3 and size.factors[1] == Letter("x"):
        return [size.factors[0], size.factors[2]]
    parts = [
        (size.factors[a:b], size.operators[a : b - 1])
        for a, b in zip([0, *cuts], [*cuts, len(size.factors)], strict=True)
    ]
    sizes = [Product(*own, span=size.span) if own[1] else own[0][0] for own in parts]
    if len(sizes) > 2:
        raise InputError(
            "an array of more than two axes needs its indices", size.span, "write its entries, as `x_{ijk}`"
        )
    return sizes[:1] if sizes[1:] == [ONE] else sizes[1:] if sizes[0] == ONE and sizes[1:] else sizes
