"""Steps and problems as text, LaTeX, Markdown or JSON."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from dualderive.errors import InputError
from dualderive.model import Detail, Problem, Step
from dualderive.model.notes import Program
from dualderive.render.typeset.formulas import Formulas
from dualderive.render.typeset.latex import Latex
from dualderive.render.typeset.markdown import Markdown
from dualderive.render.typeset.notation import Notation
from dualderive.render.typeset.page import Page
from dualderive.render.typeset.records import Records
from dualderive.render.typeset.terminal import Terminal

FORMATS = ("text", "latex", "markdown", "json")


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
    fields: Mapping[str, Any] | None = None,
) -> str:
    """The steps up to `detail`, in the notation of `problem`.

    `width` and `colour` are for text and `standalone` for LaTeX. `fields` are added to the top level of JSON.
    """
    if format not in FORMATS:
        raise InputError(f"there is no format `{format}`", hint=f"choose from {', '.join(FORMATS)}")
    shown = [step for step in steps if step.detail <= detail]
    if format == "json":
        records = Records(problem, steps)
        document = {"title": title, **(fields or {}), "steps": [records.step(step) for step in shown]}
        return json.dumps(document, indent=2) + "\n"
    formulas = Formulas(problem, steps)
    notation: Notation = Latex(standalone) if format == "latex" else Markdown()
    if format == "text":
        notation = Terminal(width, colour, sum_sign="∑" if "Sigma" in formulas.symbols else "Σ")
    return Page(notation, formulas).document(shown, title, headings=detail > Detail.DUAL)


def problem_latex(problem: Problem, style: Problem | None = None) -> str:
    """A display and a sentence, for a document that loads amsmath and amssymb, in the notation of `style`."""
    return _alone(Latex(), problem, style or problem)


def problem_markdown(problem: Problem, style: Problem | None = None) -> str:
    return _alone(Markdown(), problem, style or problem)


def _alone(notation: Notation, problem: Problem, style: Problem) -> str:
    program = Program(problem)
    return notation.passage(Page(notation, Formulas(style, [Step("", "problem", (program,))])).program(program)) + "\n"
