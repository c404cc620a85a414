"""The notes of one or more problems, arranged to be handed out."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from dualderive.api.notes import Notes
from dualderive.api.options import LAYOUTS, Layout, require_choice
from dualderive.errors import InputError
from dualderive.immutable import immutable
from dualderive.model import Detail, Problem, Step


@immutable
class Document(Notes):
    """Made by `document`."""

    parts: tuple[Notes, ...]
    layout: Layout
    sections: tuple[str, ...]
    numbered: bool
    heading: str

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(step for part in self.parts for step in part.steps)

    @property
    def notation(self) -> Problem:
        return self.parts[0].notation

    @property
    def title(self) -> str:
        return self.heading

    def _typeset(self, form: str, detail: Detail, options: dict[str, Any]) -> str:
        from dualderive.explain.documents import chapters
        from dualderive.model.notes import Chapter
        from dualderive.render.document import render

        parts = [Chapter(part.notation, part.title, part.steps, ()) for part in self.parts]
        arranged = chapters(parts, self.layout, self.sections, detail, self.numbered)
        form = "slides" if (form, self.layout) == ("latex", "slides") else form
        return render(arranged, form, self.title, detail > Detail.DUAL, **options)


def document(
    notes: Notes | Iterable[Notes],
    *,
    layout: Layout = "notes",
    sections: str | Iterable[str] = (),
    numbered: bool = False,
    title: str = "",
) -> Document:
    """One document of what `derive`, `kkt` and their like return. `sections` may be a string, with commas."""
    from dualderive.explain.documents import SECTIONS, section_of

    require_choice("layout", layout, LAYOUTS)
    parts = (notes,) if isinstance(notes, Notes | str) else tuple(notes)
    if not parts or not all(isinstance(part, Notes) and not isinstance(part, Document) for part in parts):
        raise InputError("a document is made of the notes of one or more problems", hint="pass derive(file), not file")
    chosen = tuple(sections.lower().replace(",", " ").split() if isinstance(sections, str) else sections)
    known = dict.fromkeys([*SECTIONS, *(section_of(step) for part in parts for step in part.steps if step.section)])
    for section in chosen:
        require_choice("a section", section, known)
    return Document(parts, layout, chosen, numbered, title)
