"""The `dualderive` command as a process of its own, which `python -m dualderive` starts too."""

import atexit
import gc
import os
import sys

# Nearly all that is built is kept, and looking for garbage as often as usual doubles a large problem's time.
_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


def run() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    statuses: list[int] = []
    atexit.register(_leave, statuses)  # before the libraries register theirs, so that it runs after them
    from dualderive.cli import main

    try:
        main(prog_name="dualderive")
    except SystemExit as end:
        statuses += [end.code] if isinstance(end.code, int) else []
        raise


def _leave(statuses: list[int]) -> None:
    """Without freeing each object and module in turn, which would add up to a tenth to the time."""
    for status in statuses:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        os._exit(status)


if __name__ == "__main__":
    run()
