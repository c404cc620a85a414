"""Steps and problems as text, LaTeX, Markdown or JSON."""

from __future__ import annotations

from collections.abc import Sequence

from dualderive.model import Detail, Problem, Step, notes
from dualderive.render.typeset.formulas import Formulas
from dualderive.render.typeset.notation import Notation
from dualderive.render.typeset.page import Page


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
    shown = list(notes.shown(steps, detail))
    # Each format is imported where it is asked for, since most of a small derivation's time is start-up.
    if format == "json":
        from dualderive.render.typeset.records import json_document

        return json_document(problem, steps, shown, title)
    formulas = Formulas(problem, steps)
    notation: Notation
    if format == "text":
        from dualderive.render.typeset.terminal import Terminal

        notation = Terminal(width, colour, sum_sign="∑" if "Sigma" in formulas.symbols else "Σ")
    else:
        from dualderive.render.typeset.latex import Latex
        from dualderive.render.typeset.markdown import Markdown

        notation = Latex(standalone) if format == "latex" else Markdown()
    return Page(notation, formulas).document(shown, title, headings=detail > Detail.DUAL)
