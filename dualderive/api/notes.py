"""Anything that can be typeset, in each format."""

from __future__ import annotations

from abc import ABC, abstractmethod

from dualderive.api.options import DETAILS, DetailName, require_choice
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

    def text(self, detail: DetailName = "full", *, width: int = 100, colour: bool = False) -> str:
        return self._render("text", detail, width=width, colour=colour)

    def latex(self, detail: DetailName = "full", *, standalone: bool = False) -> str:
        return self._render("latex", detail, standalone=standalone)

    def markdown(self, detail: DetailName = "full") -> str:
        return self._render("markdown", detail)

    def json(self, detail: DetailName = "full") -> str:
        return self._render("json", detail)

    def pdf(self, detail: DetailName = "full") -> bytes:
        """The standalone LaTeX document, compiled by the pdflatex on the path."""
        from dualderive.api.pdf import compile_pdf

        return compile_pdf(self.latex(detail, standalone=True))

    def _render(
        self, form: str, detail: DetailName, standalone: bool = False, width: int = 100, colour: bool = False
    ) -> str:
        from dualderive.render.document import render_steps

        require_choice("detail", detail, DETAILS)
        return render_steps(
            self.steps,
            self.notation,
            form,
            title=self.title,
            detail=Detail[detail.upper()],
            standalone=standalone,
            width=width,
            colour=colour,
        )

    def __repr__(self) -> str:
        return self.text().rstrip("\n")

    def _repr_markdown_(self) -> str:
        return self.markdown()
