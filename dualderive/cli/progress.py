"""A line of progress that appears only on a terminal, and only once a run has proved long."""

from __future__ import annotations

import sys
import threading

_PATIENCE_SECONDS = 1.0
_REFRESH_SECONDS = 0.2


class Progress:
    """Shows the stage that it was last told of, and what the solvers are doing within it."""

    def __init__(self, stage: str, counted: bool = True) -> None:
        self._state: tuple[str, float, float] = stage, 0, 0
        self._layout = "{desc} {bar} {n_fmt}/{total_fmt} [{elapsed}]" if counted else "{desc} {bar} [{elapsed}]"
        self._ended, self._painter = threading.Event(), threading.Thread(target=self._paint, daemon=True)

    def __enter__(self) -> Progress:
        if sys.stderr is not None and sys.stderr.isatty():
            self._painter.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._ended.set()
        if self._painter.is_alive():
            self._painter.join()

    def show(self, stage: str, done: float, total: float) -> None:
        self._state = stage, done, total

    def _paint(self) -> None:
        if self._ended.wait(_PATIENCE_SECONDS):
            return
        from tqdm import tqdm

        from dualderive.numeric.clock import activities

        with tqdm(leave=False, bar_format="{desc}", dynamic_ncols=True) as bar:
            bar.start_t -= _PATIENCE_SECONDS
            while True:
                stage, bar.n, bar.total = self._state
                bar.bar_format = self._layout if bar.total else "[{elapsed}] {desc}"
                bar.set_description_str(": ".join([stage, *activities()[:2]]))
                if self._ended.wait(_REFRESH_SECONDS):
                    return
