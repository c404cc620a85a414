"""The files that `--plot` writes."""

from __future__ import annotations

from collections.abc import Iterable
from importlib.util import find_spec
from typing import Any

from dualderive.cli.streams import check_output, replacing
from dualderive.errors import InputError

_EXTENSIONS = (".png", ".svg", ".pdf")


def check_picture(output: str | None, inputs: Iterable[str | None]) -> None:
    """Refuses, before a long run, a picture that could not be saved after it."""
    if output is None:
        return
    if not output.lower().endswith(_EXTENSIONS):
        raise InputError(f"cannot tell what kind of picture {output} is", hint=f"end it with {', '.join(_EXTENSIONS)}")
    if find_spec("matplotlib") is None:
        raise InputError("--plot needs matplotlib", hint="install dualderive with its `plot` extra")
    check_output(output, inputs)


def save_picture(figure: Any, output: str) -> None:
    with replacing(output) as draft:
        figure.savefig(draft, dpi=150)
