"""A problem's data, in the shapes that its declarations ask for."""

from __future__ import annotations

import contextlib
import copy
import functools
import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse as sp

from dualderive.errors import InputError
from dualderive.expr import ONE, Domain, Symbol
from dualderive.expr.labels import Extent, listed_members
from dualderive.expr.ranges import loops
from dualderive.model import Problem
from dualderive.numeric import nesting
from dualderive.numeric.admission import (
    MissingData,
    admitted,
    check_assumptions,
    check_members,
    check_names,
    needed_symbols,
)
from dualderive.numeric.evaluate import Numbers, as_stored, members_of, shape_of, value_of
from dualderive.numeric.infinite import may_be_infinite
from dualderive.numeric.nesting import Nest, describe, levels_of
from dualderive.numeric.runtime.arrays import dense, lengths, listed
from dualderive.numeric.sizes import Reading, largest_members, readings
from dualderive.numeric.source.axes import layout
from dualderive.numeric.tables.matching import Matching
from dualderive.numeric.tables.sources import has_labels
from dualderive.parse.spelling import plain_name


class Instance:
    """Sizes are read off the arrays or given by name, and data that breaks a declaration raises `InputError`.

    Data with labels is put in one order: `data` has it by position, and `labels` the order of each range.
    With `check=False` each symbol is read when it is first asked for, and only its shape is checked.
    """

    def __init__(self, problem: Problem, data: Mapping[str, Any], check: bool = True) -> None:
        if check:
            check_names(problem, data)
        self.problem = problem
        self.data = {plain_name(str(name)): _with_dense_items(value) for name, value in data.items()}
        self.labels = {Extent(ONE, own.entry): listed for own in problem.given if (listed := listed_members(own))}
        self._origins: dict[Symbol, str] = {}  # the array that each size was read off
        if has_labels(problem, self.data):
            matching = Matching(problem, self.data, lambda known: Instance(problem, known, check=False))
            counted = matching.data.keys() - self.data.keys()
            self._origins = {own: "its labels" for own in problem.given if own.name in counted}
            self.data, self.labels = matching.data, self.labels | matching.labels
        self._checked = check
        self._values: dict[Symbol, Any] = {}
        self._shapes: dict[Domain, tuple[int, ...]] = {}
        self._nests: dict[str, Nest] = {}
        self._reading: set[Symbol] = set()
        self._readings = readings(symbol for symbol in problem.given if symbol.name in self.data)
        self._single_precision = {name for name, own in self.data.items() if getattr(own, "dtype", None) == np.float32}
        if check:
            self._check()

    def value(self, symbol: Symbol) -> Any:
        """A parameter or a size in its domain's `shape`, maybe sparse; for a set, a row for each member."""
        if symbol not in self._values:
            if symbol in self._reading:
                raise MissingData([symbol])
            self._reading.add(symbol)
            try:
                read = {"size": self._size, "set": self._subset}.get(symbol.role, self._parameter)
                self._values[symbol] = read(symbol)
            finally:
                self._reading.remove(symbol)
        return self._values[symbol]

    def with_values(self, values: Mapping[Symbol, Any]) -> Instance:
        """A copy with these values, unchecked and in order: flat or shaped arrays, and for a set its rows."""
        other = copy.copy(self)
        other._values, other._reading = dict(self._values), set()
        shaping = any(symbol.role in ("size", "set") or symbol.integral for symbol in values)
        other._shapes = {} if shaping else dict(self._shapes)
        for symbol, own in values.items():
            if symbol.role == "set":
                other._values[symbol] = np.asarray(own, int).reshape(-1, len(symbol.domain.indices))
            else:
                other._values[symbol] = own if sp.issparse(own) else as_stored(symbol, own, other.shape(symbol.domain))
        return other

    def shape(self, domain: Domain) -> tuple[int, ...]:
        """Of an array over the domain. Indices that are ragged, or in a subset, or under an `if`, share one axis."""
        if domain not in self._shapes:
            self._shapes[domain] = shape_of(domain, self) if domain.guards else ()
        return self._shapes[domain]

    def count(self, domain: Domain) -> int:
        return math.prod(self.shape(domain))

    def members(self, domain: Domain) -> Numbers:
        """A row of index values for each member, in loop order."""
        return members_of(domain, self)

    def nested(self, domain: Domain, values: Any) -> Any:
        """Flat values as a number, or as lists nested like data."""
        return nesting.nested(domain, values, self)

    def _check(self) -> None:
        needed = needed_symbols(self.problem)
        given = [symbol for symbol in self.problem.given if symbol.role in ("size", "set", "parameter")]
        absent = [s for s in given if s in needed and s.role != "size" and s.value is None and s.name not in self.data]
        if absent:
            raise MissingData(absent, self.data.keys() - {symbol.name for symbol in given})
        for symbol in given:
            with contextlib.suppress(*(() if symbol in needed else (MissingData,))):
                self.value(symbol)
            with contextlib.suppress(MissingData):
                check_members(symbol, self)
        check_assumptions(self.problem, self, self._single_precision)

    def _nest(self, symbol: Symbol) -> Nest:
        if symbol.name not in self.data:
            raise MissingData([symbol])
        if isinstance(unreadable := self.data[symbol.name], InputError):
            raise unreadable
        if symbol.name not in self._nests:
            try:
                nest = Nest.of(dense(self.data[symbol.name]), complex if symbol.kind.complex else float)
            except (ValueError, OverflowError) as error:
                if not symbol.kind.complex and re.search(r"[\d.][ij]\)?'$", str(error)):
                    raise _refusal(
                        symbol, f"{error}, but should hold numbers that are real", "declare it `complex`"
                    ) from None
                raise _refusal(symbol, f"{error}, but should hold numbers") from None
            if not np.isfinite(values := nest.values).all():
                _require_finite(symbol, values[~np.isinf(values)] if may_be_infinite(symbol, self.problem) else values)
            self._nests[symbol.name] = nest
        return self._nests[symbol.name]

    def _parameter(self, symbol: Symbol) -> Any:
        raw = self.data.get(symbol.name)
        if symbol.value is not None:
            values = Nest.of(symbol.value).values
            if raw is not None and not _same(self._nest(symbol).values, values):
                raise _refusal(symbol, "differs from the value that the problem fixes", "declare it as a symbol")
            return as_stored(symbol, values, self.shape(symbol.domain))
        if raw is None and self.count(symbol.domain) == 0:
            return np.zeros(self.shape(symbol.domain))
        axes = layout(symbol.domain)
        if sp.issparse(raw) and not symbol.kind.complex and len(axes) == 2 and all(axis.range for axis in axes):
            if self.data[symbol.name].dtype.kind == "c":
                raise _refusal(symbol, "holds complex numbers, but should hold real ones")
            values = sp.csr_array(raw, dtype=float)
            _require_finite(symbol, values.data)
            if values.shape != self.shape(symbol.domain):
                raise self._mismatch(symbol, symbol.domain, nesting.regular_levels(values.shape))
            return self._admitted(symbol, values)
        values = self._fitted(symbol)
        return as_stored(symbol, self._admitted(symbol, values), values.shape)

    def _admitted(self, symbol: Symbol, values: Any) -> Any:
        return admitted(symbol, values, self, symbol.name in self._single_precision) if self._checked else values

    def _fitted(self, symbol: Symbol) -> Numbers:
        nest, shape = self._nest(symbol), self.shape(symbol.domain)
        if _is_plain(symbol.domain) and 0 not in shape:
            fits = nest.shape is not None and _with_rank(nest.shape, len(shape)) == shape
        else:
            fits = nest.shape == shape or nest.fits(levels_of(symbol.domain, self))
        if not fits:
            raise self._mismatch(symbol, symbol.domain, nest.levels)
        return nest.values.reshape(shape)

    def _mismatch(self, symbol: Symbol, domain: Domain, levels: Any) -> InputError:
        involved = {own for guard in domain.guards for own in guard.symbols}
        sizes = [own for own in self.problem.given if own in involved and own.role == "size"]
        origins = [
            f"{own.name}{'' if own.domain.indices else f' = {self.value(own)}'} is "
            + (f"read off {self._origins[own]}" if own in self._origins else "given by name")
            for own in sizes
        ]
        return _refusal(
            symbol, f"is {describe(levels)}, but should be {describe(levels_of(domain, self))}", "; ".join(origins)
        )

    def _subset(self, symbol: Symbol) -> Numbers:
        nest, family, width = self._nest(symbol), symbol.domain.outer, symbol.domain.rank
        if not nest.values.size and not self.count(family):  # a family with no sets has no level for their members
            return np.zeros((0, len(symbol.domain.indices)), int)
        wanted = levels_of(family, self)
        levels = list(nest.levels[len(wanted) :])
        listed_alike = all(np.array_equal(*pair) for pair in zip(wanted, nest.levels, strict=False))
        if not listed_alike or not (levels or not wanted):
            raise self._mismatch(symbol, family, nest.levels[: len(wanted)])
        if width > 1:
            fits = not nest.values.size or (len(levels) == 2 and bool(np.all(levels[1] == width)))
        else:
            fits = len(levels) < 2 or (len(levels) == 2 and any(np.all(level == 1) for level in levels))
        if not fits or np.any(nest.values != np.rint(nest.values)):
            member = "a whole number" if width == 1 else f"a list of {width} whole numbers"
            raise _refusal(symbol, f"should list its members, each {member}")
        raw = dense(self.data[symbol.name])
        rows: Numbers = listed(raw if wanted else [raw], len(wanted), width, self.members(family).T)
        return rows

    def _size(self, size: Symbol) -> Any:
        if size.value is not None:
            return self._parameter(size)
        if size.name not in self.data:
            return as_stored(size, self._inferred(size), self.shape(size.domain))
        one_for_all = self._nest(size).values.size == 1
        values = np.full(self.shape(size.domain), self._nest(size).values[0]) if one_for_all else self._fitted(size)
        if np.any(values < 1) or np.any(values != np.rint(values)) or np.any(values > 2**31):
            raise _refusal(size, f"is {values.tolist()!s:.60}, but a size is a whole number from 1 to 2^31")
        return as_stored(size, values, values.shape)

    def _inferred(self, size: Symbol) -> Any:
        for reading in self._readings:
            with contextlib.suppress(MissingData):
                if reading.size.name == size.name and (found := self._read_off(reading)) is not None:
                    self._origins[size] = f"{reading.source.name}, which is {self._described(reading.source)}"
                    return found
        bounded = [own for own in largest_members(size, self.problem.given) if own[0].name in self.data]
        largest = [(self._nest(s).values[k::width].max(initial=0), s.name) for s, k, width in bounded]
        if largest and max(largest)[0] >= 1:
            self._origins[size] = f"the largest member of {max(largest)[1]}"
            return min(max(largest)[0], 2**31)
        for own in self._readings:
            if own.size is size and not own.rest and not self._has_full_depth(own):
                raise _refusal(
                    own.source,
                    f"is {describe(self._nest(own.source).levels)}, but should have "
                    f"{own.depth} {'index' if own.depth == 1 else 'indices'}",
                )
        raise MissingData([size])

    def _described(self, symbol: Symbol) -> str:
        raw = self.data[symbol.name]
        return describe(nesting.regular_levels(raw.shape) if sp.issparse(raw) else self._nest(symbol).levels)

    def _has_full_depth(self, reading: Reading) -> bool:
        return sp.issparse(self.data[reading.source.name]) or len(self._nest(reading.source).levels) == reading.depth

    def _read_off(self, reading: Reading) -> Numbers | None:
        source, path = reading.source, reading.path
        raw = self.data[source.name]
        shape = raw.shape if sp.issparse(raw) else self._nest(source).shape
        depth = len(self._nest(source).levels if shape is None else shape)
        if shape is not None and source.role != "set":
            shape = _with_rank(shape, reading.depth) if _is_plain(source.domain) or reading.depth == 1 else shape
            depth, raw = len(shape), np.broadcast_to(0, shape)
        if source.role == "size" and not self._nest(source).levels:
            return None
        if depth != reading.depth and not (source.role == "set" and depth > reading.depth):
            # A family may come as one flat list of its vectors or matrices.
            shift, irregular = reading.depth - depth, not _is_plain(source.domain)
            if not irregular or depth != source.domain.rank + 1 or any(path) or len(path) <= shift or shift < 0:
                return None
            path = path[shift:]
        found: Numbers = (np.array(lengths(raw, path)) - value_of(reading.rest, self)) / float(reading.slope)
        found = found / value_of(reading.others, self) if reading.others.symbols else found
        whole = np.all(found >= 1) and np.all(found == np.rint(found))
        return found if whole and found.size == self.count(reading.size.domain) else None


def _with_dense_items(value: Any) -> Any:
    """Only a whole parameter can be sparse, and not the matrices of a family."""
    if isinstance(value, np.ndarray) and hasattr(value, "mask"):  # a masked entry is lacking
        return np.where(value.mask, np.nan, np.asarray(value))
    if getattr(value, "is_Matrix", False):  # SymPy's
        return value.tolist()
    return list(map(dense, value)) if type(value) in (list, tuple) and any(map(sp.issparse, value)) else value


@functools.lru_cache(maxsize=4096)
def _is_plain(domain: Domain) -> bool:
    """Whether it is a whole vector, matrix or array, whose data a flat list would leave in doubt."""
    return all(axis.range for axis in layout(domain)) and not loops(domain).conditions


def _with_rank(shape: tuple[int, ...], rank: int) -> tuple[int, ...]:
    """Spreadsheets and MATLAB have only matrices: a row or a column is a vector, and trailing 1s go unsaid."""
    if len(shape) == 2 and rank < 2:
        shorter = tuple(size for size in shape if size != 1)
        return shorter or (1,) * rank
    if shape in ((), (1,)) or len(shape) >= 2:
        return shape[:rank] if shape == (1,) and not rank else shape + (1,) * (rank - len(shape))
    return shape


def _same(values: Numbers, others: Numbers) -> bool:
    return values.size == others.size and np.allclose(values, others, rtol=1e-12, atol=0)


def _require_finite(symbol: Symbol, values: Numbers) -> None:
    if not np.isfinite(values).all():
        hint = "only a bound in an inequality may be infinite" * bool(np.isinf(values).any())
        raise _refusal(symbol, f"holds {values[~np.isfinite(values)][0]}, but its numbers must be finite", hint)


def _refusal(symbol: Symbol, complaint: str, hint: str = "") -> InputError:
    return InputError(f"in the data, {symbol.name} {complaint}", symbol.span, hint)
