"""Anything that can be typeset, in each format."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, cast

from dualderive.api.options import DETAILS, DetailName, require_choice
from dualderive.errors import Diagnostic

if TYPE_CHECKING:
    from dualderive.model import Detail, Problem, Step


class Notes(ABC):
    """Steps that print as text, and typeset themselves in Jupyter."""

    @property
    @abstractmethod
    def steps(self) -> tuple[Step, ...]: ...

    @property
    @abstractmethod
    def notation(self) -> Problem:
        """The problem whose names and notation the formulas keep."""

    @property
    def title(self) -> str:
        return self.notation.title

    @property
    def advice(self) -> tuple[Diagnostic, ...]:
        """Remarks on the problem's file, for its author. No format prints them."""
        return tuple(own for step in self.steps for own in step.advice)

    def text(self, detail: DetailName = "full", *, width: int = 100, colour: bool = False) -> str:
        return self._render("text", detail, width=width, colour=colour)

    def latex(self, detail: DetailName = "full", *, standalone: bool = False) -> str:
        return self._render("latex", detail, standalone=standalone)

    def markdown(self, detail: DetailName = "full", *, pictures: bool = False) -> str:
        """`pictures` embeds them as SVG, which Jupyter shows and GitHub does not."""
        return self._render("markdown", detail, pictures=pictures)

    def json(self, detail: DetailName = "full") -> str:
        return self._render("json", detail)

    def blocks(self, detail: DetailName = "full", *, width: float = 36) -> list[dict[str, Any]]:
        """Headings, paragraphs and displays as data for a web page, with formulas in LaTeX that fit `width` em."""
        import json

        return list(json.loads(self._render("blocks", detail, width=width)))

    def pdf(self, detail: DetailName = "full") -> bytes:
        """The standalone LaTeX document, compiled by the pdflatex on the path."""
        from dualderive.api.pdf import compile_pdf

        return compile_pdf(self.latex(detail, standalone=True))

    def _render(self, form: str, detail: DetailName, **options: Any) -> str:
        from dualderive.model import Detail

        require_choice("detail", detail, DETAILS)
        return self._typeset(
            form, Detail.ASKED if (form, detail) == ("json", "full") else Detail[detail.upper()], options
        )

    def _typeset(self, form: str, detail: Detail, options: dict[str, Any]) -> str:
        from dualderive.model.notes import Chapter, Detail, shown
        from dualderive.render.document import render

        chapter = Chapter(self.notation, self.title, self.steps, list(shown(self.steps, detail)))
        return render([chapter], form, "", detail > Detail.DUAL, **options)

    def __repr__(self) -> str:
        return self.text().rstrip("\n")

    def _repr_markdown_(self) -> str:
        return self.markdown(pictures=True)


class RecordNotes(Notes):
    """Those of a record that has a `primal` and `steps`."""

    model: Any

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(self.model.steps)

    @property
    def notation(self) -> Problem:
        return cast("Problem", self.model.primal)
