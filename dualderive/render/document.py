"""Steps and problems as text, LaTeX, Markdown or JSON."""

from __future__ import annotations

import json
from collections.abc import Sequence

from dualderive.model import Detail, Problem, Step
from dualderive.render.typeset.formulas import Formulas
from dualderive.render.typeset.latex import Latex
from dualderive.render.typeset.markdown import Markdown
from dualderive.render.typeset.notation import Notation
from dualderive.render.typeset.page import Page
from dualderive.render.typeset.records import Records
from dualderive.render.typeset.terminal import Terminal


def render_steps(
    steps: Sequence[Step],
    problem: Problem,
    format: str,
    *,
    title: str = "",
    detail: Detail = Detail.FULL,
    standalone: bool = False,
    width: int = 100,
    colour: bool = False,
) -> str:
    """The steps up to `detail`, in the notation of `problem`.

    `format` is `text`, which heeds `width` and `colour`; `latex`, which heeds `standalone`; `markdown`; or `json`.
    """
    shown = [step for step in steps if step.detail <= detail]
    if format == "json":
        records = Records(problem, steps)
        document = {"title": title, "steps": [records.step(step) for step in shown]}
        return json.dumps(document, indent=2) + "\n"
    formulas = Formulas(problem, steps)
    notation: Notation = Latex(standalone) if format == "latex" else Markdown()
    if format == "text":
        notation = Terminal(width, colour, sum_sign="∑" if "Sigma" in formulas.symbols else "Σ")
    return Page(notation, formulas).document(shown, title, headings=detail > Detail.DUAL)
