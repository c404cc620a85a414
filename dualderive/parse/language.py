"""Whether a text is LaTeX or YAML."""

from __future__ import annotations

from dualderive import lazy

LATEX_FILES = (".tex", ".latex", ".ltx", ".md", ".markdown")
YAML_FILES = (".yaml", ".yml", ".json")
_YAML_SECTION = lazy.pattern(
    r"""(?m)^[{\s"']*(variables|parameters|latex|subject_to)["']?[ \t]*:[^$\\\n]*$|\A\s*\{\s*["']"""
)
_MATHEMATICS = lazy.pattern(r"(?m)^[^#\n]*?(\$|\\[A-Za-z]{2}|\\[\[(]|<math)|\A\s*(?i:min|max)[^:\n]*$")


def with_choice(name: str) -> tuple[str, str | None]:
    """`paper.tex#dual` names one problem of a file."""
    file, mark, choice = name.rpartition("#")
    return (file, choice) if mark and file.lower().endswith(LATEX_FILES) else (name, None)


def is_latex(text: str, name: str) -> bool:
    """By the name's extension, or else by the text."""
    file = with_choice(name)[0].lower()
    if file.endswith((*LATEX_FILES, *YAML_FILES)):
        return file.endswith(LATEX_FILES)
    return not _YAML_SECTION.search(text) and bool(_MATHEMATICS.search(text))
