"""The text of a problem file."""

from __future__ import annotations

import os
import re
from typing import IO, NamedTuple, TypeAlias, TypeGuard

from dualderive.errors import InputError, Span

FilePath: TypeAlias = str | os.PathLike[str]
MODEL_FILES = (".mps", ".qps", ".lp")
_MPS_STARTS = ("NAME", "OBJSENSE", "ROWS")


class Text(NamedTuple):
    content: str
    name: str  # stands for the file in messages


def extension(name: str) -> str:
    """What says how a file is read: `.mps` for `Model.MPS.gz`."""
    return os.path.splitext(name.lower().removesuffix(".gz"))[1]


def is_path(source: object) -> TypeGuard[FilePath]:
    return isinstance(source, os.PathLike) or (isinstance(source, str) and "\n" not in source)


def is_model_file(source: object) -> bool:
    """Whether it is the path of an MPS or an LP file, which is not read as text."""
    return is_path(source) and extension(os.fspath(source)) in MODEL_FILES


def model_format(text: str) -> str:
    """`.mps` or `.lp`, for a text without a name that starts as only those do."""
    if any(word in text for word in _MPS_STARTS) and re.match(rf"(\*.*\n|\s)*+({'|'.join(_MPS_STARTS)})(\s|$)", text):
        return ".mps"
    return ".lp" * bool(
        text.rstrip()[-3:].lower() == "end" and re.match(r"(?i)(\\.*\n|\s)*+(min|max)(imi[sz]e)?\s+(?!:)", text)
    )


def read_file(path: FilePath) -> Text:
    from dualderive.parse.language import with_choice

    name = os.fspath(path)
    try:
        with open(name if os.path.exists(name) else with_choice(name)[0], "rb") as stream:
            return read_stream(stream, name)
    except OSError as error:
        is_bare_name = isinstance(error, FileNotFoundError) and re.fullmatch(r"[\w-]+", name)
        hint = f"`dualderive examples {name}` prints a bundled problem of that name, if there is one"
        message = f"cannot read the file: {error.strerror}"
        raise InputError(message, Span(name, 1, 1), hint if is_bare_name else "") from None


def read_stream(stream: IO[bytes], name: str) -> Text:
    from dualderive.parse.limits import MOST_CHARACTERS, too_long
    from dualderive.parse.yaml_text import decoded

    # Reading stops at the most that the longest text could need, so that an endless stream is refused too.
    content = stream.read(4 * MOST_CHARACTERS + 1)
    if len(content) > 4 * MOST_CHARACTERS:
        raise too_long(Span(name, 1, 1))
    return Text(decoded(content, name), name)
