"""The process around a command: its settings, and every way that it can end, as a message and an exit status."""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys
from typing import Any, NoReturn

import click

from dualderive.errors import DualderiveError, Unfinished

# What a shell reports for a process that SIGINT or SIGPIPE ended. Click's own 1 would mean that a dual is wrong.
INTERRUPTED = 130
PIPE_CLOSED = 141
# Nearly all that is built is kept, and looking for garbage as often as usual doubles a large problem's time.
_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


def _fail(error: DualderiveError) -> NoReturn:
    click.echo(str(error), err=True)
    sys.exit(error.exit_status)


def _leave(statuses: list[int]) -> None:
    """Without freeing each object and module in turn, which would add up to a tenth to the time."""
    for status in statuses:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        os._exit(status)


class Commands(click.Group):
    def __call__(self, *args: Any, **options: Any) -> Any:
        """With no arguments given, it is the process's own command, and the process ends with it."""
        statuses: list[int] = []
        if not args and "args" not in options:
            atexit.register(_leave, statuses)  # before the libraries register theirs, so that it runs after them
        try:
            return self.main(*args, **options)
        except SystemExit as end:
            statuses += [end.code] if isinstance(end.code, int) else []
            raise

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def main(self, *args: Any, **options: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # click prints help in the stream's encoding, however narrow
            sys.stdout.reconfigure(errors="backslashreplace")
        options["windows_expand_args"] = False  # `x*y` and `b=[1,2]` are no patterns of file names
        usual = gc.get_threshold()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        try:
            return super().main(*args, **options)
        finally:
            gc.freeze()  # with `unfreeze`, this makes all objects old, so that no collection falls due at once
            gc.unfreeze()
            gc.set_threshold(*usual)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except DualderiveError as error:
            _fail(error)
        except KeyboardInterrupt:
            click.echo("interrupted", err=True)
            sys.exit(INTERRUPTED)
        except BrokenPipeError:
            # Python flushes standard output once more on its way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(PIPE_CLOSED)
        except MemoryError:
            _fail(Unfinished("out of memory"))
        except Exception as error:
            if os.environ.get("DUALDERIVE_DEBUG"):
                raise
            hint = "this is a fault in dualderive, not in your input; DUALDERIVE_DEBUG=1 shows where"
            _fail(Unfinished(f"internal error: {type(error).__name__}: {str(error)[:200]}", hint=hint))
