"""Where problems come from and where results go."""

from __future__ import annotations

import contextlib
import math
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import click

from dualderive.api.files import Text, is_model_file, read_file, read_stream
from dualderive.api.problem import Problem, load, loads
from dualderive.cli.libraries import keep_to_one_thread, put_off_yaml_patterns
from dualderive.errors import InputError, Unfinished

STANDARD_STREAM = "-"
_USUAL_WIDTH = 100
_NARROWEST = 40


def declared() -> dict[str, Any]:
    """The options of `options.declarations`."""
    return dict(click.get_current_context().meta.get("declarations", {}))


def read_problem(file: str, reasons: bool = True) -> Problem:
    """Says on standard error what was assumed or left out, and with `reasons` what was inferred."""
    source = read_source(file)
    problem = loads(*source, **declared()) if isinstance(source, Text) else load(source, **declared())
    if reasons and (inferred := problem.inferred):
        click.echo("\n  ".join([f"{file}: note: these declarations are inferred", *inferred]), err=True)
    for remark in problem.remarks:
        click.echo(remark.told_as("note"), err=True)
    return problem


def read_source(file: str) -> Text | str:
    """A model file stays a path."""
    if is_model_file(file):
        keep_to_one_thread()  # its arrays are sparse, and threads take long to start
        return file
    put_off_yaml_patterns()
    if file != STANDARD_STREAM:
        return read_file(file)
    if sys.stdin is None:
        raise InputError("standard input is closed", hint="name a problem file")
    return read_stream(sys.stdin.buffer, "<stdin>")


def is_terminal(output: str) -> bool:
    return output == STANDARD_STREAM and sys.stdout is not None and sys.stdout.isatty()


def text_width(output: str = STANDARD_STREAM) -> int:
    """Prose is hard to read on longer lines than the usual, so a wide terminal is not filled."""
    if output != STANDARD_STREAM or not (is_terminal(output) or "COLUMNS" in os.environ):
        return _USUAL_WIDTH
    import shutil

    return max(_NARROWEST, min(_USUAL_WIDTH, shutil.get_terminal_size((_USUAL_WIDTH, 0)).columns))


def wants_colour(output: str = STANDARD_STREAM) -> bool:
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return is_terminal(output) and not plain


def strict_json(value: Any) -> str:
    """JSON has no NaN or infinity, so those are null."""
    import json

    def finite(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: finite(item) for key, item in part.items()}
        if isinstance(part, list | tuple):
            return [finite(item) for item in part]
        return None if isinstance(part, float) and not math.isfinite(part) else part

    try:
        return json.dumps(value, allow_nan=False)
    except ValueError:
        return json.dumps(finite(value))


def check_one_printed(output: str | None, as_json: bool) -> None:
    if output == STANDARD_STREAM and as_json:
        raise click.UsageError("--json and -o cannot both have standard output")


def check_output(output: str | None, inputs: Iterable[str | None]) -> None:
    """Refuses, before any work is done, a file that has no folder to go in or that the command also reads."""
    if output is None or output == STANDARD_STREAM:
        return
    if not os.path.isdir(os.path.dirname(output) or "."):
        raise InputError(f"cannot write {output}: there is no folder {os.path.dirname(output)}")
    if not os.path.isfile(output):
        return
    for source in filter(None, inputs):
        for name in {source, source.partition("=")[2]}:  # --data takes NAME=FILE too
            with contextlib.suppress(OSError):
                if os.path.samestat(os.stat(sys.stdin.fileno() if name == STANDARD_STREAM else name), os.stat(output)):
                    raise InputError(f"writing {output} would overwrite this command's input", hint="name another file")


@contextlib.contextmanager
def replacing(output: str) -> Iterator[str]:
    """A path to write to, with the same extension. It takes the place of `output` only once it is complete."""
    try:
        if os.path.exists(output) and not os.path.isfile(output):  # a device or a pipe cannot be replaced
            yield output
            return
        target = os.path.realpath(output)
        if os.path.exists(target):
            open(target, "ab").close()  # renaming would get round a file's being read-only
        draft = os.path.join(os.path.dirname(target), f".dualderive-{os.urandom(8).hex()}{os.path.splitext(output)[1]}")
        try:
            yield draft
            if os.path.exists(target):
                os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
            os.replace(draft, target)
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.remove(draft)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror}") from None


def write(result: str | bytes, output: str = STANDARD_STREAM) -> None:
    """Files and pipes get UTF-8. A terminal gets its own encoding, with escapes for what that lacks."""
    if isinstance(result, str):
        encoding = sys.stdout.encoding if is_terminal(output) else "utf-8"
        result = (result.rstrip("\n") + "\n").encode(encoding, "backslashreplace")
    if output != STANDARD_STREAM:
        with replacing(output) as draft, open(draft, "wb") as stream:
            stream.write(result)
        return
    try:
        click.echo(result, nl=False)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Unfinished(f"cannot write to standard output: {error.strerror}") from None
