"""The options that choose a format and a file for notes, and writing them there."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import click

import dualderive
from dualderive.api.files import extension as files_extension
from dualderive.api.files import is_model_file
from dualderive.api.notes import Notes
from dualderive.api.options import DETAILS, LAYOUTS, DetailName, Layout
from dualderive.cli import options
from dualderive.cli.progress import Progress
from dualderive.cli.streams import (
    STANDARD_STREAM,
    check_output,
    is_terminal,
    text_width,
    wants_colour,
    write,
)
from dualderive.errors import InputError, Unfinished
from dualderive.immutable import immutable

TYPESET = ("text", "latex", "markdown", "json", "pdf")
FOR_PROBLEMS = (*TYPESET, "yaml", "cvxpy")
_MODEL_FILES = ("mps", "lp")
WITH_MODEL_FILES = (*FOR_PROBLEMS, *_MODEL_FILES)
_BY_EXTENSION = {
    ".txt": "text",
    ".tex": "latex",
    ".md": "markdown",
    ".markdown": "markdown",
    ".json": "json",
    ".pdf": "pdf",
    ".yaml": "yaml",
    ".yml": "yaml",
    ".py": "cvxpy",
    ".mps": "mps",
    ".qps": "mps",
    ".lp": "lp",
}
# Their programs could not open any of our formats.
_NOT_PLAIN = (".doc", ".docx", ".odt", ".rtf", ".ppt", ".pptx", ".xls", ".xlsx", ".ipynb", ".png", ".jpg", ".svg")
_Command = TypeVar("_Command", bound=Callable[..., None])


def writes_notes(formats: tuple[str, ...]) -> Callable[[_Command], _Command]:
    decorators = [
        click.option("--format", "form", type=click.Choice(formats), help="[default: by the extension of -o, or text]"),
        click.option("--standalone", is_flag=True, help="A whole LaTeX document, not a fragment."),
        click.option(
            "--detail", type=click.Choice(DETAILS), default="full", help="From the result alone to every step."
        ),
        click.option("--sections", metavar="NAMES", help="Only these sections, such as primal,dual,kkt."),
        click.option(
            "--layout", type=click.Choice(LAYOUTS), default="notes", help="The kind of document. Slides are LaTeX."
        ),
        click.option("--numbered", is_flag=True, help="Number the displayed formulas; in LaTeX, label them too."),
        click.option("--title", metavar="TEXT", help="The title of the whole document."),
        click.option("-o", "--output", type=options.OUTPUT_FILE, help="Write this file, not standard output."),
    ]

    def decorate(command: _Command) -> _Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


@immutable
class Output:
    """How and where the options say that the notes are written."""

    form: str
    standalone: bool
    detail: DetailName
    output: str
    arrangement: dict[str, Any]  # the options of `document` that differ from the usual
    data: Sequence[str]

    @staticmethod
    def of(
        files: Sequence[str],
        formats: tuple[str, ...],
        form: str | None,
        standalone: bool,
        detail: DetailName,
        output: str | None,
        layout: Layout,
        data: Sequence[str] = (),
        **arrangement: Any,
    ) -> Output:
        check_output(output, [*files, *data])
        arrangement = {name: own for name, own in arrangement.items() if own} | (
            {} if layout == "notes" else {"layout": layout}
        )
        output = output or STANDARD_STREAM
        extension = (
            files_extension(output) if is_model_file(output) else os.path.splitext(output)[1].lower().rstrip(".")
        )
        if extension and extension not in _BY_EXTENSION and (form is None or extension in _NOT_PLAIN):
            known = ", ".join(suffix for suffix, its_form in _BY_EXTENSION.items() if its_form in formats)
            hint = f"end the name with one of {known}" + ", or give --format" * (extension not in _NOT_PLAIN)
            raise InputError(f"cannot write {output}: no format has the extension {extension}", hint=hint)
        implied = _BY_EXTENSION.get(extension, "text")
        implied = "latex" if (standalone or layout == "slides") and implied == "text" else implied
        form = "pdf" if implied == "pdf" and form == "latex" else form or implied
        if form not in formats:
            raise click.UsageError(f"this command cannot write {form}; its formats are {', '.join(formats)}")
        if implied == "pdf" != form:
            raise click.UsageError(f"a PDF is made from LaTeX, not from --format {form}")
        if (standalone or layout == "slides") and form not in ("latex", "pdf"):
            option = "--standalone" if standalone else "--layout slides"
            raise click.UsageError(f"{option} is for LaTeX, and the format here is {form}")
        if form not in TYPESET and (files[1:] or arrangement):
            wish = f"--{next(iter(arrangement))} is" if arrangement else "several files are"
            raise click.UsageError(f"{wish} for notes, and the format {form} holds one problem")
        if form == "pdf" and is_terminal(output):
            raise click.UsageError("a PDF is not for a terminal: name a file with -o")
        if data and form not in _MODEL_FILES:
            raise click.UsageError(f"--data is for .mps and .lp files; the format {form} keeps the data as symbols")
        return Output(form, standalone, detail, output, arrangement, data)

    def _content(self, results: Sequence[Any]) -> str | bytes:
        first = results[0]
        if self.form in _MODEL_FILES:
            text: str = getattr(first, self.form)(self.data)
            if not self.output.lower().endswith(".gz"):
                return text
            import gzip

            return gzip.compress(text.encode(), 6, mtime=0)
        notes = dualderive.document(results, **self.arrangement) if results[1:] or self.arrangement else first
        formats: dict[str, Callable[[], str | bytes]] = {
            "text": lambda: notes.text(self.detail, width=text_width(self.output), colour=wants_colour(self.output)),
            "latex": lambda: notes.latex(self.detail, standalone=self.standalone),
            "markdown": lambda: notes.markdown(self.detail),
            "json": lambda: notes.json(self.detail),
            "pdf": lambda: notes.pdf(self.detail),
            "yaml": lambda: first.yaml(),
            "cvxpy": lambda: first.cvxpy(),
        }
        return formats[self.form]()

    def write(self, work: Callable[[Any], Notes], problems: Iterable[Any]) -> None:
        """The steps are written as far as they go, and what stopped them is the error."""
        problems, results = list(problems), list[Notes]()
        with Progress("deriving") as progress:
            for problem in problems:
                progress.show("deriving", len(results), len(problems) * bool(problems[1:]))
                results.append(work(problem))
            progress.show(f"writing {self.form}", 0, 0)
            content = self._content(results)
        write(content, self.output)
        for advice in (own for result in results for own in result.advice):
            click.echo(advice.told_as("note"), err=True)
        if obstacles := [own for result in results if (own := getattr(result, "obstacle", None))]:
            raise Unfinished.of(*obstacles)
