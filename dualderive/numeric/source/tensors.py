"""Operations on labelled arrays that need the axes' sizes or rows."""

from __future__ import annotations

import itertools
import string
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence

from dualderive.expr import ONE, ZERO, Expr, Guard, Index, Symbol
from dualderive.expr.ranges import Interval
from dualderive.numeric.source.axes import Axis, Join, Refinement, Scope, Step, scope_of
from dualderive.numeric.source.code import (
    Binding,
    Code,
    aligned,
    densified,
    matrix_product,
    multiplied,
    relabelled,
    summed,
    transposed,
    tuple_of,
    union,
)
from dualderive.numeric.source.script import Script
from dualderive.prove import Facts


class Tensors(ABC):
    """The part of a writer that knows axes but not expressions."""

    def __init__(self, script: Script, facts: Facts) -> None:
        self.script, self.facts = script, facts

    @abstractmethod
    def integer(self, expr: Expr, scope: Scope) -> Code: ...

    @abstractmethod
    def condition(self, guard: Guard, scope: Scope) -> Code: ...

    @abstractmethod
    def stored(self, symbol: Symbol) -> Code: ...

    def size(self, axis: Axis) -> Code:
        if axis.range:
            length = axis.range.last - axis.range.first + 1
            own = self.integer(length, {})
            return own if self.facts.nonnegative(length) else Code(f"max({own.text}, 0)")
        return Code(f"len({self.columns(axis)[0]})" if axis.indices else f"int({self.occupied([axis])})")

    def shape(self, axes: Iterable[Axis]) -> str:
        return tuple_of([self.size(axis).text for axis in axes])

    def count(self, axes: Iterable[Axis]) -> str:
        return " * ".join(self.size(axis).at(Binding.PRODUCT) for axis in axes) or "1"

    def occupied(self, axes: Iterable[Axis]) -> str:
        """The test that each axis has a row; no text if that is certain."""
        tests = []
        for axis in axes:
            if not axis.indices:
                tests += [self.condition(guard, {}).text for guard in axis.domain.guards]
            elif self.facts.nonempty(axis.domain):
                continue
            elif axis.range:
                tests.append(self.condition(Guard(">=", (axis.range.last - axis.range.first,)), {}).text)
            else:
                tests.append(self.size(axis).text)
        return " and ".join(tests)

    def columns(self, axis: Axis) -> list[str]:
        """The names of a table's columns, which are computed when first asked for."""
        known = self.script.known
        if axis.key not in known:
            names = [self.script.names.fresh(index.hint) for index in axis.indices]
            for done, step in enumerate(axis.steps):
                before = Axis(axis.steps[:done])
                own = names[: len(before.indices)]
                finished, known[before.key] = known.get(before.key), own
                text = self._step(step, own, scope_of([before]))
                del known[before.key]
                if finished is not None:
                    known[before.key] = finished
                targets = names[: len(own) + (0 if isinstance(step, Guard) else len(step.indices))]
                single = isinstance(step, Interval) and not done
                self.script.lines.append(
                    f"{', '.join(targets) if single or targets[1:] else tuple_of(targets)} = {text}"
                )
            known[axis.key] = names
        return list(known[axis.key])

    def _step(self, step: Step, columns: Sequence[str], scope: Scope) -> str:
        table = f"[{', '.join(columns)}]"
        if isinstance(step, Guard):
            return f"select({table}, {self.condition(step, scope).text})"
        if isinstance(step, Join):
            fixed = [(k, part) for k, part in enumerate(step.parts) if part.atom not in step.indices]
            subset = self.stored(step.subset).text
            known = ", ".join(f"{k}: {self.integer(part, scope).text}" for k, part in fixed)
            if fixed:
                return f"join({table}, {subset}, {{{known}}})"
            if not columns:
                return f"{subset}.T"
            return f"join({table}, np.insert({subset}, 0, 0, axis=1), {{0: 0}})"
        if not columns:
            return self._arange(step, ZERO)
        return f"extend({table}, {self.integer(step.first, scope).text}, {self.integer(step.last, scope).text})"

    def _arange(self, own: Interval, shift: Expr) -> str:
        start, stop = (self.integer(end + shift, {}).text for end in (own.first, own.last + ONE))
        return f"np.arange({stop})" if start == "0" else f"np.arange({start}, {stop})"

    def values(self, index: Index, scope: Scope, shift: Expr = ZERO) -> Code:
        """An index along its axis. Only one with a fixed range may be shifted."""
        axis = scope[index]
        text = self._arange(axis.range, shift) if axis.range else self.columns(axis)[axis.indices.index(index)]
        return Code(text, (axis,))

    def position(self, axis: Axis, place: Sequence[Expr], scope: Scope) -> Code:
        """Where along an axis, counted from 0, the row with these indices stands."""
        if not axis.indices:
            return Code("0")
        if axis.range:
            return self.integer(place[0] - axis.range.first, scope)
        parts = [self.integer(part, scope) for part in place]
        axes = union(parts)
        wanted = ", ".join(aligned(part, axes).text for part in parts)
        return Code(f"locate([{', '.join(self.columns(axis))}], [{wanted}])", axes)

    def flat_position(self, axes: Sequence[Axis], scope: Scope) -> Code:
        """Where the scope's indices stand in a flattened array over some outer axes."""
        parts = [self.position(axis, [index.expr for index in axis.indices], scope) for axis in axes]
        if len(parts) < 2:
            return parts[0] if parts else Code("0")
        own = union(parts)
        places = tuple_of([aligned(part, own).text for part in parts])
        return Code(f"np.ravel_multi_index({places}, {self.shape(axes)})", own)

    def expanded(self, code: Code, axes: Sequence[Axis], sparse: bool = False) -> Code:
        """With just these axes, in order, and its entries repeated along those that it lacks."""
        if len(code.axes) == len(axes):
            return transposed(code if sparse else densified(code), axes)
        code = aligned(code, axes)
        if not code.axes and not code.symbolic:
            shape = self.size(axes[0]).text if len(axes) == 1 else self.shape(axes)
            name = {"0": "zeros", "1": "ones"}.get(code.text)
            return code.becomes(f"np.{name}({shape})" if name else f"np.full({shape}, {code.text})", axes)
        if code.axes[:1] == tuple(axes[:1]) and all(axis in code.axes or axis.single for axis in axes):
            return relabelled(code, axes)
        if code.symbolic:
            return code.becomes(f"{code.text} + np.zeros({self.shape(axes)})", axes, Binding.SUM)
        return code.becomes(f"np.broadcast_to({code.text}, {self.shape(axes)})", axes)

    def merged(self, code: Code, runs: Sequence[Sequence[Axis]]) -> Code:
        """With each run of axes flattened into one, which is labelled as a new axis unless the run has just one."""
        code = self.expanded(code, [axis for run in runs for axis in run])
        if all(len(run) == 1 for run in runs):
            return code
        axes = [run[0] if len(run) == 1 else Axis(()) for run in runs]
        return _reshaped(code, tuple_of([self.count(run) for run in runs]), axes)

    def unmerged(self, code: Code, axes: Sequence[Axis]) -> Code:
        return relabelled(code, axes) if len(code.axes) == len(axes) else _reshaped(code, self.shape(axes), axes)

    def contracted(self, factors: Sequence[Code], over: Collection[Axis]) -> Code:
        """The product of arrays, summed over some of their axes, a pair at a time and the cheapest first."""
        factors = list(factors)

        def finished(*own: int) -> list[Axis]:
            others = {axis for k, code in enumerate(factors) if k not in own for axis in code.axes}
            return [axis for axis in union(factors[k] for k in own) if axis in over and axis not in others]

        def cost(pair: tuple[int, int]) -> tuple[int, int, bool]:
            rank = len(union(factors[k] for k in pair))
            return rank, rank - len(finished(*pair)), any(factors[k].symbolic for k in pair)

        factors = [summed(code, finished(k)) for k, code in enumerate(factors)]
        while len(factors) > 1:
            first, second = min(itertools.combinations(range(len(factors)), 2), key=cost)
            factors[first] = self._paired(factors[first], factors[second], finished(first, second))
            del factors[second]
        return factors[0]

    def _paired(self, left: Code, right: Code, inner: Sequence[Axis]) -> Code:
        if left.symbolic or (right.sparse and left.rows_of):
            left, right = right, left
        if left.sparse and right.rows_of and set(left.axes) == set(right.axes) and right.axes[1] in inner:
            text = f"row_products({transposed(left, right.axes).text}, {', '.join(right.rows_of)})"
            return summed(Code(text, right.axes[:1], symbolic=right.symbolic), inner)
        axes, shared = union((left, right)), [axis for axis in left.axes if axis in right.axes]
        if len(shared) == len(inner) == 1 and max(len(left.axes), len(right.axes)) <= 2:
            return matrix_product(left, right, inner[0])
        if not inner or (len(axes) <= 2 and (right.symbolic or left.sparse or right.sparse)):
            return summed(multiplied(left, right), inner)
        if len(shared) == len(inner) and len(axes) > 2:
            inner = [axis for axis in right.axes if axis in inner]
            rows, columns = ([axis for axis in code.axes if axis not in inner] for code in (left, right))
            # Transposing the flattened matrix is free, and permuting the array is not.
            runs = [run for run in (rows, inner) if run]
            across = left.axes == (*inner, *rows) and bool(rows)
            first = self.merged(left, runs[::-1] if across else runs)
            first = transposed(first, first.axes[::-1]) if across else first
            second = self.merged(right, [run for run in (inner, columns) if run])
            second = relabelled(second, (first.axes[-1], *second.axes[1:]))
            whole = transposed(matrix_product(first, second, first.axes[-1]), first.axes + second.axes)
            return self.unmerged(whole, [*rows, *columns])
        letters = dict(zip(axes, string.ascii_lowercase[8:] + string.ascii_uppercase, strict=False))
        kept = tuple(axis for axis in axes if axis not in inner)
        one, two, result = ("".join(letters[axis] for axis in own) for own in (left.axes, right.axes, kept))
        text = f'{right.library}.einsum("{one},{two}->{result}", {densified(left).text}, {densified(right).text})'
        return Code(text, kept, symbolic=right.symbolic)

    def folded(self, code: Code, refinement: Refinement) -> Code:
        """Summed along a refined axis, each row into the place that it has among the parents."""
        axis, parents = refinement.axis, refinement.parents
        others = [own for own in code.axes if own is not axis]
        scope = scope_of([axis])
        places = [self.position(parent, [index.expr for index in parent.indices], scope) for parent in parents]
        if len(parents) == 1 and len(others) < 2:
            matrix = Code(f"incidence({places[0].text}, {self.size(parents[0]).text})", (parents[0], axis), sparse=True)
            return matrix_product(matrix, self.expanded(code, union((code, Code("", (axis,)))), sparse=True), axis)
        where = tuple_of([place.text for place in places])
        text = f"scatter({self.expanded(code, [axis, *others]).text}, {where}, {self.shape(parents)})"
        return Code(text, (*parents, *others), symbolic=code.symbolic)

    def unless_empty(self, axes: Iterable[Axis], write: Callable[[], Code], plain: bool = False) -> Code:
        """Zeros where one of the axes has no rows, NumPy's if `plain`; nothing that `write` writes is run then."""
        if not (test := self.occupied(axes)):
            return write()
        with self.script.aside() as lines:
            code = densified(write())
        zeros = f"np.zeros({self.shape(code.axes)})" if code.axes else "0.0"
        zeros = f"cp.Constant({zeros})" if code.symbolic and not plain else zeros
        if not lines:
            return code.becomes(f"({code.text} if {test} else {zeros})")
        name = self.script.assign("term", zeros)
        self.script.branch(test, [*lines, f"{name} = {code.text}"])
        return code.becomes(name)


def _reshaped(code: Code, shape: str, axes: Sequence[Axis]) -> Code:
    if code.symbolic:
        text = f'cp.vec({code.text}, order="C")' if len(axes) == 1 else f'cp.reshape({code.text}, {shape}, order="C")'
        return code.becomes(text, axes)
    return code.becomes(f"np.ravel({code.text})" if len(axes) == 1 else f"np.reshape({code.text}, {shape})", axes)
