"""Pieces of Python whose values are arrays with labelled axes, and the operations that need no sizes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from dualderive.expr import Rational
from dualderive.numeric.source.axes import Axis

# Python's compiler recurses once for each `+`.
_LONGEST_CHAIN = 100


class Binding(IntEnum):
    SUM = 1
    MATMUL = 2
    PRODUCT = 3
    POWER = 4
    ATOM = 5


@dataclass(frozen=True, slots=True)
class Code:
    text: str
    axes: tuple[Axis, ...] = ()
    binding: Binding = Binding.ATOM
    symbolic: bool = False  # a CVXPY expression rather than numbers
    sparse: bool = False
    symmetric: bool = False  # a matrix that is its own transpose
    base: Code | None = None  # what it is the entrywise square of

    @property
    def library(self) -> str:
        return "cp" if self.symbolic else "np"

    def at(self, binding: Binding) -> str:
        """As an operand that must bind at least so tightly."""
        return self.text if self.binding >= binding else f"({self.text})"

    @property
    def atom(self) -> str:
        return self.at(Binding.ATOM)

    def becomes(self, text: str, axes: Iterable[Axis] | None = None, binding: Binding = Binding.ATOM) -> Code:
        return Code(text, self.axes if axes is None else tuple(axes), binding, self.symbolic, self.sparse)


def number(value: Rational) -> Code:
    short = value.denominator == 1 and abs(value.numerator) < 2**31
    text = str(value) if short else repr(float(value)) if -1e308 < value < 1e308 else f"{'-' * (value < 0)}np.inf"
    if len(text) > 12 and max(abs(value.numerator), value.denominator) < 10**6:
        return Code(str(value).replace("/", " / "), binding=Binding.SUM if value < 0 else Binding.PRODUCT)
    return Code(text, binding=Binding.SUM if value < 0 else Binding.ATOM)


def tuple_of(items: Sequence[str]) -> str:
    return f"({', '.join(items)}{',' * (len(items) == 1)})"


def union(codes: Iterable[Code]) -> tuple[Axis, ...]:
    """All their axes, in the order of the piece that has most."""
    return tuple(dict.fromkeys(axis for code in sorted(codes, key=lambda c: -len(c.axes)) for axis in code.axes))


def densified(code: Code) -> Code:
    return Code(f"dense({code.text})", code.axes) if code.sparse else code


def transposed(code: Code, axes: Sequence[Axis]) -> Code:
    """With its axes in the order that they have among `axes`."""
    order = tuple(axis for axis in axes if axis in code.axes)
    if order == code.axes:
        return code
    if code.symmetric:
        return relabelled(code, order)
    if len(order) == 2:
        return code.becomes(code.text[:-2] if code.atom.endswith(".T") else f"{code.atom}.T", order)
    return code.becomes(f"{code.library}.transpose({code.text}, {tuple(map(code.axes.index, order))})", order)


def aligned(code: Code, axes: Sequence[Axis]) -> Code:
    """Ready to broadcast against an array over `axes`. The result's own `axes` still leave out those of length 1."""
    code = transposed(densified(code), axes)
    trailing = axes[axes.index(code.axes[0]) :] if code.axes else ()
    if len(trailing) == len(code.axes):
        return code
    return code.becomes(f"{code.atom}[{', '.join(':' if axis in code.axes else 'None' for axis in trailing)}]")


def added(terms: Sequence[tuple[int, Code]]) -> Code:
    """The sum of pieces, each with a sign."""
    if not terms:
        return Code("0")
    if len(terms) == 1 and terms[0][0] > 0:
        return terms[0][1]
    if len(terms) > _LONGEST_CHAIN:
        chunks = [added(terms[k : k + _LONGEST_CHAIN]) for k in range(0, len(terms), _LONGEST_CHAIN)]
        return added([(1, chunk.becomes(chunk.atom)) for chunk in chunks])
    axes = union(code for _, code in terms)
    sparse = all(code.sparse for _, code in terms) and len(axes) == 2
    place = transposed if sparse else aligned
    text = " ".join(f"{'+' if sign > 0 else '-'} {place(code, axes).at(Binding.MATMUL)}" for sign, code in terms)
    text = text[2:] if terms[0][0] > 0 else f"-{text[2:]}"
    return Code(text, axes, Binding.SUM, any(code.symbolic for _, code in terms), sparse)


def multiplied(left: Code, right: Code) -> Code:
    """Entry by entry."""
    axes, symbolic = union((left, right)), left.symbolic or right.symbolic
    if right.sparse and not left.sparse:
        left, right = right, left
    sparse = left.sparse and not symbolic and len(axes) == 2
    first, second = transposed(left, axes) if sparse else aligned(left, axes), aligned(right, axes)
    if symbolic and left.axes and right.axes:
        return Code(f"cp.multiply({first.text}, {second.text})", axes, symbolic=True)
    return Code(f"{first.at(Binding.PRODUCT)} * {second.at(Binding.PRODUCT)}", axes, Binding.PRODUCT, symbolic, sparse)


def summed(code: Code, axes: Iterable[Axis]) -> Code:
    gone = tuple(k for k, axis in enumerate(code.axes) if axis in axes)
    kept = tuple(axis for k, axis in enumerate(code.axes) if k not in gone)
    if not gone:
        return code
    if code.base and not kept:
        return Code(f"cp.sum_squares({code.base.text})", symbolic=True)
    along = f"axis={gone[0] if len(gone) == 1 else gone}" if kept else ""
    if code.symbolic:
        return Code(f"cp.sum({code.text}{', ' * bool(along)}{along})", kept, symbolic=True)
    return Code(f"{code.atom}.sum({along})", kept)


def matrix_product(left: Code, right: Code, inner: Axis) -> Code:
    """Of vectors or matrices that share one axis, in the order that needs fewest transposes."""

    def awkwardness(pair: tuple[Code, Code]) -> tuple[bool, int, bool]:
        first, second = pair
        flips = (first.axes[-1] is not inner) + (second.axes[0] is not inner)
        return len(first.axes) < len(second.axes), flips, first.symbolic

    left, right = min((left, right), (right, left), key=awkwardness)
    rows, columns = ([axis for axis in code.axes if axis is not inner] for code in (left, right))
    left, right = transposed(left, [*rows, inner]), transposed(right, [inner, *columns])
    text = f"{left.at(Binding.POWER if left.binding != Binding.MATMUL else Binding.MATMUL)} @ {right.at(Binding.POWER)}"
    return Code(text, (*rows, *columns), Binding.MATMUL, left.symbolic or right.symbolic, left.sparse and right.sparse)


def relabelled(code: Code, axes: Iterable[Axis]) -> Code:
    return replace(code, axes=tuple(axes))
