"""A LaTeX document, compiled."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from pathlib import Path

from dualderive.errors import Unfinished

_HINT = "write the LaTeX with `--standalone -o notes.tex` and compile it where TeX is installed"


def compile_pdf(document: str) -> bytes:
    program = shutil.which("pdflatex")
    if program is None:
        raise Unfinished("a PDF needs pdflatex, which is not on the path", hint=_HINT)
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "notes.tex")
        source.write_text(document, encoding="utf-8")
        command = [program, "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", source.name]
        run = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
        if run.returncode:
            complaints = [line.lstrip("! ") for line in run.stdout.splitlines() if line.startswith("!")]
            reason = complaints[0] if complaints else f"exit status {run.returncode}"
            raise Unfinished(f"pdflatex failed: {reason}", hint="`--standalone -o notes.tex` shows the document")
        return source.with_suffix(".pdf").read_bytes()
