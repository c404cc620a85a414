"""Cuts a matrix into runs of rows, each without its empty columns, so that a step touches only what it moves."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import scipy.sparse as sp

from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.firstorder.matrices import Matrix

Part: TypeAlias = tuple[Numbers | slice, Matrix]  # the columns, and the rows' entries in them

_MOST_PADDING = 32  # what is sparse is made dense if that takes no more than this many times the room
_AT_ONCE = 200_000  # entries: enough to spare calls of NumPy, and few enough to stay in the cache


def parts(matrix: Matrix, bounds: Numbers) -> list[Part]:
    """Of the rows between each bound and the next."""
    if not sp.issparse(matrix):
        return [(slice(None), matrix[start:stop]) for start, stop in pairwise(bounds.tolist())]
    ends = matrix.indptr[bounds]
    if np.all(np.diff(bounds) == 1):
        columns = matrix.indices.astype(np.intp)  # or each use would convert them
        return [(columns[start:stop], matrix.data[None, start:stop]) for start, stop in pairwise(ends.tolist())]
    cuts = [*np.flatnonzero(np.diff(ends[:-1] // _AT_ONCE, prepend=-1)), len(bounds) - 1]
    return [part for first, last in pairwise(cuts) for part in _squeezed(matrix, bounds[first : last + 1])]


def _squeezed(matrix: Matrix, bounds: Numbers) -> Iterator[Part]:
    ends, rows, heights = matrix.indptr[bounds[0] : bounds[-1] + 1], bounds - bounds[0], np.diff(bounds)
    stored, ends, counts, width = slice(ends[0], ends[-1]), ends - ends[0], np.diff(ends), matrix.shape[1]
    # Each part's columns are numbered after those of the parts before it.
    shifts = width * np.arange(len(bounds))
    columns, places = _distinct(shifts[:-1].repeat(np.diff(ends[rows])) + matrix.indices[stored], shifts[-1])
    firsts, data = columns.searchsorted(shifts), matrix.data[stored]
    widths = np.diff(firsts)
    columns -= shifts[:-1].repeat(widths)
    full = heights * widths <= _MOST_PADDING * np.diff(ends[rows])
    # The dense parts lie end to end in one array.
    starts = np.append(0, (full * widths).repeat(heights).cumsum())
    wanted = slice(None) if full.all() else full.repeat(heights).repeat(counts)
    dense = np.zeros(starts[-1])
    dense[(places + (starts[:-1] - firsts[:-1].repeat(heights)).repeat(counts))[wanted]] = data[wanted]
    for (top, bottom), (left, right), is_full in zip(
        pairwise(rows.tolist()), pairwise(firsts.tolist()), full.tolist(), strict=True
    ):
        shape = bottom - top, right - left
        if is_full:
            yield columns[left:right], dense[starts[top] : starts[bottom]].reshape(shape)
        else:
            own, row_ends = slice(ends[top], ends[bottom]), ends[top : bottom + 1] - ends[top]
            yield columns[left:right], sp.csr_array((data[own], places[own] - left, row_ends), shape)


def _distinct(keys: Numbers, limit: int) -> tuple[Numbers, Numbers]:
    """Those that occur, in order, and each key's place among them. With a low limit, a table is faster than a sort."""
    if limit > _MOST_PADDING * len(keys):
        return np.unique(keys, return_inverse=True)
    used, places = np.zeros(limit, bool), np.empty(limit, np.intp)
    used[keys] = True
    found = np.flatnonzero(used)
    places[found] = np.arange(len(found))
    return found, places[keys]
