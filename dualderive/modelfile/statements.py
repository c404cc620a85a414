"""A model as a problem file: written out row by row, or in matrix form with its numbers left out."""

from __future__ import annotations

import itertools
import json
import re
from collections.abc import Iterable, Sequence

import numpy as np

from dualderive.errors import Unfinished
from dualderive.model.notes import Sentence
from dualderive.model.signs import RELATIONS
from dualderive.modelfile.matrix import Entries, Matrix, distinct
from dualderive.parse import limits
from dualderive.parse.words import RESERVED

_MOST_NONZEROS_SHOWN = 2_000
_MOST_CURVATURE_SHOWN = 30
_NAMES_IN_A_KEY = 8
_SECTIONS = re.compile(r"m_*(i_*n|a_*x)_*i_*m_*i_*[sz]_*e_*|subject_?to|constraints", re.IGNORECASE)
_SIGNS = {1: "nonnegative", 0: "", -1: "nonpositive"}
_BLOCKS = {0: ("A", "b", "m", "nu"), 1: ("G", "h", "p", "lambda"), -1: ("F", "l", "q", "mu")}


def is_small(matrix: Matrix) -> bool:
    """Whether notes show its rows, and not its matrix form."""
    count = max(len(matrix.priced.entries.values), *matrix.shape)
    return count <= _MOST_NONZEROS_SHOWN and len(matrix.curvature.values) <= _MOST_CURVATURE_SHOWN


def written_out(matrix: Matrix) -> str:
    priced, n = matrix.priced, matrix.shape[1]
    longest = max(
        np.count_nonzero(matrix.costs) + len(matrix.curvature.values), np.bincount(priced.entries.rows).max(initial=0)
    )
    too_large = Unfinished("the model is too large to be written out as a problem file", hint="write it as .mps or .lp")
    if (
        len(priced.names) > limits.MOST_ENTRIES
        or 4 * longest > limits.MOST_TOKENS
        or 5 * matrix.nonzeros > limits.MOST_CHARACTERS
    ):
        raise too_large
    names = distinct(list(map(_identifier, (*matrix.columns.names, *priced.names))), RESERVED)
    lines = [f"title: {json.dumps(matrix.title, ensure_ascii=False)}"] * bool(matrix.title) + ["variables:"]
    whole = [False] * n if matrix.whole is None else matrix.whole.tolist()
    kinds = [
        f"{_SIGNS[sign]} {'integer' * own}".strip() or "scalar"
        for sign, own in zip(matrix.signs.tolist(), whole, strict=True)
    ]
    for kind, run in itertools.groupby(range(n), kinds.__getitem__):
        alike = [names[j] for j in run]
        lines += [
            f"  {', '.join(alike[k : k + _NAMES_IN_A_KEY])}: {kind}" for k in range(0, len(alike), _NAMES_IN_A_KEY)
        ]
    declarations = len(lines)
    terms = [
        *zip(matrix.costs.tolist(), names, strict=False),
        *_quadratic(matrix.curvature, names),
        (matrix.offset, ""),
    ]
    lines.append(f"{'minimize' if matrix.sign > 0 else 'maximize'}: {_sum(terms)}")
    starts, entries = priced.entries.by_rows(len(priced.names))
    terms = list(zip(entries.values.tolist(), map(names.__getitem__, entries.columns.tolist()), strict=True))
    rows = zip(names[n:], itertools.pairwise(starts), priced.directions.tolist(), priced.bounds.tolist(), strict=True)
    lines += ["subject_to:"] * bool(priced.names)
    lines += [f"  {name}: {_sum(terms[a:b])} {RELATIONS[side]} {_number(bound)}" for name, (a, b), side, bound in rows]
    text = "\n".join([*lines, ""])
    if len(text) > limits.MOST_CHARACTERS or declarations > limits.MOST_ENTRIES:
        raise too_large
    return text


def _identifier(name: str) -> str:
    name = name if name.isascii() and name.isidentifier() else re.sub(r"\W+_?", "_", name, flags=re.ASCII).strip("_")
    return name if name[:1].isalpha() and not _SECTIONS.fullmatch(name) else f"n{name}"


def _number(value: float) -> str:
    return repr(value + 0.0).removesuffix(".0")


def _quadratic(curvature: Entries, names: Sequence[str]) -> Iterable[tuple[float, str]]:
    for i, j, value in zip(
        *(own.tolist() for own in curvature.where(curvature.rows <= curvature.columns)), strict=True
    ):
        yield (value / 2, f"{names[i]}^2") if i == j else (value, f"{names[i]}*{names[j]}")


def _sum(terms: Iterable[tuple[float, str]]) -> str:
    parts = []
    for value, name in terms:
        if value:
            term = name if abs(value) == 1 and name else f"{_number(abs(value))}{'*' * bool(name)}{name}"
            parts.append(f"{'-' if value < 0 else '+'} {term}")
    text = " ".join(parts)
    return text[2:] if text.startswith("+") else f"-{text[2:]}" if text else "0"


def matrix_form(matrix: Matrix) -> str:
    """Of its relaxation."""
    signs, sides = set(matrix.signs.tolist()), [own for own in _BLOCKS if own in matrix.priced.directions]
    mixed = [(sign, name) for sign, name in ((1, "P"), (-1, "N")) if sign in signs and len(signs) > 1]
    parameters = [
        "c: vector(n)",
        *["Q: psd matrix(n, n)"] * (not matrix.is_linear),
        *["d: scalar"] * bool(matrix.offset),
    ]
    rows = []
    for side in sides:
        block, bound, height, multiplier = _BLOCKS[side]
        parameters += [f"{block}: matrix({height}, n)", f"{bound}: vector({height})"]
        rows.append(f"{multiplier}: {block} * x {RELATIONS[side]} {bound}")
    rows += [f"{'s' if sign > 0 else 't'}: x[j] {RELATIONS[-sign]} 0 for j in {name}" for sign, name in mixed]
    curved = "" if matrix.is_linear else f" {'+' if matrix.sign > 0 else '-'} 1/2 * x' * Q * x"
    sections = {
        "sets": [f"{name}: subset(n)" for _, name in mixed],
        "parameters": parameters,
        "variables": [f"x: {_SIGNS[matrix.signs[0]] * (not mixed)} vector(n)"],
        "subject_to": rows,
    }
    lines = [line for key, items in sections.items() if items for line in (f"{key}:", *(f"  {own}" for own in items))]
    objective = f"{'minimize' if matrix.sign > 0 else 'maximize'}: c' * x{curved}{' + d' * bool(matrix.offset)}"
    return "\n".join([f"title: {json.dumps(matrix.title, ensure_ascii=False)}", *lines, objective, ""])


def description(matrix: Matrix) -> list[Sentence]:
    """What the notes say before the problem, which they show as its relaxation."""
    (m, n), priced, sentences = matrix.shape, matrix.priced, []
    if not is_small(matrix):
        counts = {side: int(np.count_nonzero(priced.directions == side)) for side in _BLOCKS}
        sizes = [f"n = {n:,}", *(f"{_BLOCKS[side][2]} = {count:,}" for side, count in counts.items() if count)]
        sentences.append(
            f"The model has {m:,} rows, {n:,} columns and {matrix.nonzeros:,} nonzeros, so it is shown in matrix form, "
            f"with {', '.join(sizes)}. Each side of a range counts as a row, and so does each bound other than a sign. "
            "Write it, or its dual, as an .mps or an .lp file to get the numbers."
        )
    if matrix.whole is not None:
        sentences.append(matrix.relaxation_note)
    return [Sentence((own,)) for own in sentences]
