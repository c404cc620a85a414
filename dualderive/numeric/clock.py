"""Long work: the time that it has left, the way to stop it, and what it is doing meanwhile."""

from __future__ import annotations

import contextlib
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

_Result = TypeVar("_Result")
_under_way: list[Callable[[], str]] = []


@contextlib.contextmanager
def under_way(describe: Callable[[], str]) -> Iterator[None]:
    """`describe` is called only if someone is watching, and then from another thread."""
    _under_way.append(describe)
    try:
        yield
    finally:
        _under_way.remove(describe)


def activities() -> list[str]:
    """Outermost first."""
    return [text for describe in _under_way.copy() if (text := describe())]


def standing(best: float, bound: float) -> list[str]:
    """What is known of an optimum that is still being searched for."""
    known = {"the best value found is": best, "none is better than": bound}
    return [f"{text} {value + 0.0:.8g}" for text, value in known.items() if math.isfinite(value)]


class OutOfTime(Exception):
    def __init__(self) -> None:
        super().__init__("the time limit was reached")


class TooManyNodes(Exception):
    def __init__(self, count: int) -> None:
        super().__init__(f"branch and bound stopped after {count:,} nodes, its limit when there is no time limit")


class Clock:
    """The time that one solve has left. A search that is not `timed` is limited by its steps instead."""

    def __init__(self, seconds: float | None = None) -> None:
        self.timed, self._end = bool(seconds), time.monotonic() + (seconds or math.inf)

    @property
    def left(self) -> float:
        return max(self._end - time.monotonic(), 0.0)

    @property
    def limit(self) -> float | None:
        """The time limit for a part of the work."""
        return max(self.left, 1e-9) if self.timed else None

    def check(self) -> None:
        if not self.left:
            raise OutOfTime

    def run_briefly(self, work: Callable[[], _Result]) -> _Result:
        """For work that takes less than a thread does. Ctrl-C waits for it, as its callbacks would swallow one."""
        self.check()
        if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGINT) is None:
            return work()
        heard: list[int] = []
        usual = signal.signal(signal.SIGINT, lambda number, frame: heard.append(number))
        try:
            return work()
        finally:
            signal.signal(signal.SIGINT, usual)
            if heard:
                signal.raise_signal(signal.SIGINT)

    def run(self, work: Callable[[], _Result]) -> _Result:
        """In a thread, because compiled code hears no Ctrl-C. The work must stop once no time is left."""
        self.check()
        results: list[Any] = []
        errors: list[BaseException] = []

        def worker() -> None:
            try:
                results.append(work())
            except BaseException as error:
                errors.append(error)

        thread = threading.Thread(target=worker, daemon=True)
        try:
            thread.start()
            while thread.is_alive():
                thread.join(0.1)
        except KeyboardInterrupt:
            self._end = -math.inf
            if thread.is_alive():
                thread.join(2)
            raise
        if errors:
            raise errors[0]
        result: _Result = results[0]
        return result
