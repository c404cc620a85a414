"""Refuses a row or a column that sums up the others, and so is no member."""

from __future__ import annotations

import contextlib
import itertools
import math
import re
import statistics
from collections.abc import Callable, Container, Iterator, Sequence

import numpy as np

from dualderive.errors import InputError
from dualderive.numeric.tables.keyed import Key, Keyed

_TOTAL = re.compile(
    r"((grand |sub-?|row |column )?(totals?|sum)|summe|gesamt|totale|totaal|somme|suma|итого|合計|合计|[Σ∑]|all):?",
    re.IGNORECASE,
)
_MEAN = r"averages?|avg|means?|mittelwert|durchschnitt|moyenne|promedio|gemiddelde|среднее|平均"
# Alone, these may be weighted in any way.
_CENTRAL = re.compile(rf"((weighted|grand|overall|row|column) )?({_MEAN}|overall)[.:]?", re.IGNORECASE)
_STATISTICS: dict[str, tuple[Callable[[list[float]], float], ...]] = {
    "total|overall": (math.fsum,),
    _MEAN: (statistics.fmean,),
    "median": (statistics.median,),
    "min|minimum": (min,),
    "max|maximum": (max,),
    "count": (len,),
    "sd|std|stdev|stddev|deviation": (lambda own: float(np.std(own)), lambda own: float(np.std(own, ddof=1))),
}


def refuse_summaries(reading: Keyed, members: Container[str] = ()) -> None:
    """`members` are those that the problem lists."""
    for key in reading.keys:
        for name in (own for own in _summaries(reading, key) if own not in members):
            what = "total" if _TOTAL.fullmatch(name) or "total" in name.lower() else "summary of the others"
            hint = "delete it; if it is a member, rename it, or list the members under `sets`"
            raise InputError(f"in {reading.origin}, the row or column {name!r} looks like a {what}", hint=hint)


def _summaries(reading: Keyed, key: Key) -> Iterator[str]:
    """A total is known by its name. Any other stands at the end and has its numbers, as `Total fat` has not."""
    labels = key.labels or []
    yield from (own for own in labels if _TOTAL.fullmatch(own) and (own.lower() != "all" or own == labels[-1]))
    last = list(itertools.takewhile(_statistics, reversed(labels[-len(_STATISTICS) :])))
    last *= last != ["SD"]  # a place, unless it follows a mean
    for code in range(len(labels) - len(last), len(labels)):
        for count in {len(labels) - len(last), code} - {0}:
            if _sums_up(labels[code], _lines(reading, key, code, count)):
                yield labels[code]


def _statistics(name: str) -> list[Callable[[list[float]], float]]:
    named = (own for words, own in _STATISTICS.items() if re.search(rf"(?<!\d )\b({words})\b", name, re.IGNORECASE))
    return list(itertools.chain.from_iterable(named))


def _lines(reading: Keyed, key: Key, code: int, count: int) -> list[tuple[float, list[float]]]:
    """Each number of the label `code`, with those that the first `count` labels have in its line."""
    values = None
    with contextlib.suppress(TypeError, ValueError):
        values = np.asarray(reading.load())
    if values is None or values.dtype.kind not in "iuf" or len(values) != len(key.codes):
        return []
    others = [own.codes.tolist() for own in reading.keys if own is not key]
    claimed: dict[tuple[int, ...], float] = {}
    above: dict[tuple[int, ...], list[float]] = {}
    for row, own, *place in zip(values.reshape(len(values), -1).tolist(), key.codes.tolist(), *others, strict=True):
        for column, value in enumerate(row):
            if own == code and math.isfinite(value):
                claimed[column, *place] = value
            elif own < count and math.isfinite(value):
                above.setdefault((column, *place), []).append(value)
    return [(value, above[line]) for line, value in claimed.items() if line in above]


def _sums_up(name: str, lines: Sequence[tuple[float, list[float]]]) -> bool:
    if not any(own[1:] for _, own in lines):
        return bool(lines) and "total" in name.lower() and all([value] == own for value, own in lines)
    if _CENTRAL.fullmatch(name) and all(min(own) <= value <= max(own) for value, own in lines):
        return True
    return any(all(_rounds_to(of(own), value) for value, own in lines if own[1:]) for of in _statistics(name))


def _rounds_to(exact: float, shown: float) -> bool:
    decimals = len(np.format_float_positional(shown).partition(".")[2])
    return math.isclose(exact, shown, rel_tol=1e-3, abs_tol=min(0.51 * 10**-decimals, 0.05 * abs(exact)))
