"""A model's arrays, to and from HiGHS."""

from __future__ import annotations

import re
from typing import Any

import highspy
import numpy as np

from dualderive.errors import Unfinished
from dualderive.modelfile.matrix import Bounded, Entries, Matrix, distinct

SMALLEST = 1e-12  # HiGHS keeps no coefficient that is smaller


def new_highs() -> Any:
    highs = highspy.Highs()
    for name, value in {"log_to_console": False, "small_matrix_value": SMALLEST, "large_matrix_value": np.inf}.items():
        highs.setOptionValue(name, value)
    return highs


def _entries(stored: Any) -> Entries:
    """Of a matrix that is stored by columns."""
    counts = np.diff(np.array(stored.start_, int))
    entries = Entries(np.array(stored.index_, int), np.repeat(np.arange(len(counts)), counts), np.array(stored.value_))
    return entries.where(entries.values != 0)


def matrix_of(model: Any, title: str) -> Matrix:
    lp, triangle = model.lp_, _entries(model.hessian_)
    kinds = np.array(list(map(int, lp.integrality_)), int)
    if (kinds > int(highspy.HighsVarType.kInteger)).any():
        raise Unfinished("semi-continuous variables are not supported", hint="state each with a binary variable")
    rows = [
        own if own and not own.startswith("HiGHS_R") else f"c{k}"
        for k, own in enumerate(lp.row_names_ or [""] * lp.num_row_, 1)
    ]
    return Matrix(
        int(lp.sense_),
        np.array(lp.col_cost_),
        _entries(lp.a_matrix_),
        Bounded(distinct(rows), np.array(lp.row_lower_), np.array(lp.row_upper_)),
        Bounded(lp.col_names_, np.array(lp.col_lower_), np.array(lp.col_upper_)),
        lp.offset_,
        triangle.beside(triangle.where(triangle.rows != triangle.columns).transposed),
        kinds > 0 if kinds.any() else None,
        title,
    )


def passed(matrix: Matrix, named: bool = False) -> Any:
    """A HiGHS that holds the model."""
    highs, model = new_highs(), highspy.HighsModel()
    highs.setOptionValue("output_flag", False)
    lp, (m, n), curvature = model.lp_, matrix.shape, matrix.curvature
    lp.num_row_, lp.num_col_, lp.col_cost_, lp.offset_ = m, n, matrix.costs, matrix.offset
    lp.sense_ = highspy.ObjSense(matrix.sign)
    (_, lp.row_lower_, lp.row_upper_), (_, lp.col_lower_, lp.col_upper_) = matrix.rows, matrix.columns
    parts: list[tuple[Any, Entries]] = [(lp.a_matrix_, matrix.entries)]
    if not matrix.is_linear:
        model.hessian_.dim_ = n
        parts.append((model.hessian_, curvature.where(curvature.rows >= curvature.columns)))
    for stored, entries in parts:
        starts, by_columns = entries.transposed.by_rows(n)
        stored.start_, stored.index_, stored.value_ = (
            starts.tolist(),
            by_columns.columns.tolist(),
            by_columns.values.tolist(),
        )
    if matrix.whole is not None:
        lp.integrality_ = [highspy.HighsVarType(int(own)) for own in matrix.whole]
    if named:
        lp.row_names_, lp.col_names_ = matrix.rows.names, matrix.columns.names
        lp.model_name_ = re.sub(r"\W+", "_", matrix.title, flags=re.ASCII).strip("_")
    if highs.passModel(model) == highspy.HighsStatus.kError:
        raise Unfinished("HiGHS does not accept the numbers of this model")
    return highs
