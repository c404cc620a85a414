"""Writes the entries of a stored array: whole, as slices, or gathered."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from dualderive.expr import Expr, Index
from dualderive.numeric.source.axes import Axis, Scope
from dualderive.numeric.source.code import Binding, Code, aligned, densified, union
from dualderive.numeric.source.coder import Coder


def select(writer: Coder, whole: Code, place: Mapping[Index, Expr], scope: Scope) -> Code:
    """The entries of an array at a place, which gives an expression for each index of its axes."""
    if not whole.axes:
        return whole
    places = [[place[index] for index in axis.indices] for axis in whole.axes]
    slices = [_slice(writer, axis, own, scope) for axis, own in zip(whole.axes, places, strict=True)]

    def gathered(k: int) -> Code:
        own, at = whole.axes[k].range, places[k]
        if own and at[0] == own.last and at[0].number is None and not writer.lenient:
            return Code("-1", binding=Binding.SUM)
        code = writer.position(whole.axes[k], places[k], scope)
        last = f"{whole.atom}.shape[{k}] - 1"
        return code.becomes(f"np.clip({code.text}, 0, {last})") if writer.lenient else code

    selectors = [own or gathered(k) for k, own in enumerate(slices)]
    picked = [k for k, own in enumerate(slices) if own is None]
    along = union(selectors[k] for k in picked)
    sliced = [own.axes[0] for own in slices if own]
    # NumPy leaves gathered axes in place only if the selectors that gather are next to each other.
    in_place = not along or (picked[-1] - picked[0] < len(picked) and len(along) == 1)
    if in_place and len({*sliced, *along}) == len(sliced) + len(along):
        axes = tuple(dict.fromkeys(axis for selector in selectors for axis in selector.axes))
        texts = [selector.text for selector in selectors]
        while texts and texts[-1] == ":":
            texts.pop()
        code = whole.becomes(f"{whole.atom}[{', '.join(texts)}]" if texts else whole.text, axes, whole.binding)
        if len(axes) == len(selectors) == 2 and picked == [0] and len(texts) == 1 and not whole.sparse:
            return replace(code, rows_of=(whole.atom, texts[0]))
        return densified(code) if len(axes) < 2 else code
    diagonal = len(selectors) == 2 and all(own.text == ":" for own in selectors)
    if diagonal and not whole.symbolic:
        return Code(f"{whole.atom}.diagonal()", selectors[0].axes, total=f"{whole.atom}.trace()")
    selectors = [gathered(k) if own else selectors[k] for k, own in enumerate(slices)]
    axes = union(selectors)
    source = densified(whole) if len(axes) > 1 else whole
    texts = [aligned(selector, axes).text for selector in selectors]
    code = densified(source.becomes(f"{source.atom}[{', '.join(texts)}]", axes))
    return replace(code, total=f"cp.trace({whole.text})", as_side=f"cp.diag({whole.text})") if diagonal else code


def _slice(writer: Coder, axis: Axis, place: Sequence[Expr], scope: Scope) -> Code | None:
    """`:` or `a:b`, if the place runs along an axis of the scope in step with the stored axis."""
    free = {index for part in place for index in part.free}
    if len(running := {scope[index] for index in free}) != 1:
        return None
    (own,) = running
    if own.key == axis.key and list(place) == [index.expr for index in own.indices]:
        return Code(":", (own,))
    if not axis.range or not own.range or place[0].slope(own.range.index) != 1 or writer.lenient:
        return None
    shift = place[0] - own.range.index.expr
    start, stop = own.range.first + shift - axis.range.first, own.range.last + shift - axis.range.first + 1
    short = (axis.range.last - own.range.last - shift).number
    end = writer.integer(stop, {}).text if short is None or stop.number is not None else f"-{short}"
    return Code(f"{writer.integer(start, {}).text if start else ''}:{'' if short == 0 else end}", (own,))
