"""The `dualderive` command as a process of its own, which `python -m dualderive` starts too."""

import atexit
import gc

# Nearly all that is built is kept, and looking for garbage as often as usual doubles a large problem's time.
_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


def run() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # nor need the interpreter look through it on its way out
    from dualderive.cli import main

    main(prog_name="dualderive")


if __name__ == "__main__":
    run()
