"""The text of a problem file."""

from __future__ import annotations

import os
from typing import IO, NamedTuple, TypeAlias

from dualderive.errors import InputError, Span

FilePath: TypeAlias = str | os.PathLike[str]

# Reading stops here, so that an endless stream is refused too.
_MOST_BYTES = 16_000_000


class Text(NamedTuple):
    content: str
    name: str  # stands for the file in messages


def read_file(path: FilePath) -> Text:
    name = os.fspath(path)
    try:
        with open(name, "rb") as stream:
            return read_stream(stream, name)
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}", Span(name, 1, 1)) from None


def read_stream(stream: IO[bytes], name: str) -> Text:
    content = stream.read(_MOST_BYTES + 1)
    if len(content) > _MOST_BYTES:
        raise InputError("the file is too large to be a problem", Span(name, 1, 1), "large arrays go in a data file")
    try:
        return Text(content.decode("utf-8-sig"), name)
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode().split("\n")
        span = Span(name, len(before), len(before[-1]) + 1)
        raise InputError("the file is not UTF-8 text", span, "save it with the encoding UTF-8") from None
