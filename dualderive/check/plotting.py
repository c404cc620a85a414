"""Pictures of a report."""

from __future__ import annotations

import math
from typing import Any

from dualderive.check.report import Report
from dualderive.errors import InputError


def plot(report: Report) -> Any:
    """A matplotlib Figure: the dual function beneath p*, if the report has a `curve`, and p* against d*."""
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise InputError("plotting needs matplotlib", hint="pip install 'dualderive[plot]'") from None
    panels = 2 if report.curve else 1
    figure = Figure(figsize=(4.8 * panels, 4), layout="constrained")
    if report.curve:
        _dual_function(figure.add_subplot(1, panels, 1), report)
    _values(figure.add_subplot(1, panels, panels), report)
    for axes in figure.axes:
        axes.locator_params(nbins=6)
    return figure


def _dual_function(axes: Any, report: Report) -> None:
    first = report.typical
    assert first is not None
    number = [trial is first for trial in report.instances].index(True) + 1
    axes.plot(*zip(*report.curve, strict=True), label="dual objective")
    if first.primal is not None and math.isfinite(first.primal):
        axes.axhline(first.primal, color="black", linestyle="--", linewidth=1, label="$p^*$")
    axes.plot([0], [first.dual], "o", color="C3", label="$d^*$")
    side = "beneath" if report.sense == "minimize" else "above"
    steps = "step from the dual optimum, in two feasible directions"
    axes.set(title=f"The dual function {side} $p^*$", xlabel=steps, ylabel=f"value on instance {number}")
    axes.legend()


def _values(axes: Any, report: Report) -> None:
    for verdict, colour in {"strong": "C2", "weak": "C0", "wrong": "C3", "inconclusive": "C7"}.items():
        trials = (trial.to_json() for trial in report.instances if trial.verdict == verdict)
        if pairs := [(t["primal"], t["dual"]) for t in trials if None not in (t["primal"], t["dual"])]:
            axes.scatter(*zip(*pairs, strict=True), color=colour, label=verdict, zorder=2)
    middle = sum(axes.get_xlim()) / 2
    axes.axline((middle, middle), slope=1, color="black", linestyle="--", linewidth=1, label="no gap")
    axes.set(title="Optimal values", xlabel="primal, $p^*$", ylabel="dual, $d^*$")
    axes.legend()
