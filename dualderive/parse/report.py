"""Gathers the independent errors of one file."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from dualderive.errors import Diagnostic, InputError
from dualderive.parse import limits

# A name that is missing, or that cannot be a size, is worth one message however often it is used.
_SAID_ONCE = ("unknown", "a size ", "the size ")


class AlreadyReported(Exception):
    """An entry uses a name whose declaration was refused, so nothing more is said of it."""


class Report:
    def __init__(self) -> None:
        self.found: list[Diagnostic] = []

    def add(self, error: InputError) -> None:
        said = {diagnostic.message for diagnostic in self.found if diagnostic.message.startswith(_SAID_ONCE)}
        self.found += [new for new in error.diagnostics if new.message not in said and new not in self.found]

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Notes an error in the block and goes on after it, unless there is no use in reading on."""
        try:
            yield
        except AlreadyReported:
            pass
        except InputError as error:
            self.add(error)
            if isinstance(error, limits.TooLarge) or len(self.found) >= limits.MOST_ERRORS:
                self.finish(type(error))

    def finish(self, kind: type[InputError] = InputError) -> None:
        """Raises what was found, in the order of the file."""
        if self.found:
            first, *more = sorted(self.found, key=lambda own: (own.span.line, own.span.column) if own.span else (0, 0))
            raise kind(first.message, first.span, first.hint, more) from None
