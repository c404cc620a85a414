"""A progress bar that appears only on a terminal, and only once a run has proved long."""

from __future__ import annotations

import sys
from types import TracebackType
from typing import Any

_PATIENCE_SECONDS = 1.0


class Progress:
    def __init__(self, counted: bool = True) -> None:
        self._bar: Any = None
        self._layout = "{desc} {bar} {n_fmt}/{total_fmt} [{elapsed}]" if counted else "{desc} {bar} [{elapsed}]"

    def __enter__(self) -> Progress:
        if sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(total=1, delay=_PATIENCE_SECONDS, leave=False, miniters=0, bar_format=self._layout)
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        if self._bar is not None:
            self._bar.close()

    def show(self, stage: str, done: float, total: float) -> None:
        if self._bar is not None:
            self._bar.total = total
            self._bar.set_description_str(stage, refresh=False)
            self._bar.update(done - self._bar.n)
