"""Pictures of a report."""

from __future__ import annotations

import math
from typing import Any

from dualderive.check.report import Report
from dualderive.errors import InputError


def plot(report: Report) -> Any:
    """A matplotlib Figure: the dual function against a multiplier, if the report has a `curve`, and p* against d*."""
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
    curve, trial = report.curve, report.typical
    assert curve is not None and trial is not None
    number = [other is trial for other in report.instances].index(True) + 1
    name = curve.multiplier
    label = "dual objective, the rest at their best" if curve.others else f"g({name})"
    axes.plot(*zip(*curve.points, strict=True), label=label)
    if trial.primal is not None and math.isfinite(trial.primal):
        axes.axhline(trial.primal, color="black", linestyle="--", linewidth=1, label="$p^*$")
    axes.plot([curve.best], [trial.dual], "o", color="C3", label="$d^*$")
    where = f" on instance {number}" * (len(report.instances) > 1)
    axes.set(title=f"The dual function{where}", xlabel=name, ylabel="value")
    axes.legend(fontsize="small")


def _values(axes: Any, report: Report) -> None:
    """On equal axes that reach 0, so that a gap looks as large as it is and noise does not look like one."""
    shown = [0.0]
    for verdict, colour in {"strong": "C2", "weak": "C0", "wrong": "C3", "inconclusive": "C7"}.items():
        trials = (trial.to_json() for trial in (*report.instances, *report.edges) if trial.verdict == verdict)
        if pairs := [(t["primal"], t["dual"]) for t in trials if None not in (t["primal"], t["dual"])]:
            axes.scatter(*zip(*pairs, strict=True), color=colour, label=verdict, zorder=2)
            shown += [value for pair in pairs for value in pair]
    margin = (max(shown) - min(shown) or 10) / 10
    ends = (min(shown) - margin, max(shown) + margin)
    axes.plot(ends, ends, color="black", linestyle="--", linewidth=1, label="no gap")
    axes.set(title="Optimal values", xlabel="primal, $p^*$", ylabel="dual, $d^*$", xlim=ends, ylim=ends)
    axes.legend(fontsize="small")
