"""Runs the benchmarks, each in a process of its own: `python benchmarks/run.py [NAME ...]`.

They need the `bench` extra and a machine that is doing nothing else.
"""

import argparse
import os
import platform
import subprocess
import sys
from pathlib import Path

BENCHMARKS = ("commands", "calls", "linear_programs", "solving", "verifying", "first_order")


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("names", nargs="*", metavar="NAME", help=f"from {', '.join(BENCHMARKS)}; by default all")
    names = options.parse_args().names or BENCHMARKS
    if unknown := sorted(set(names) - set(BENCHMARKS)):
        options.error(f"there is no benchmark called {', '.join(unknown)}")
    print(
        f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores",
        flush=True,
    )
    failed = [
        name for name in names if subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")]).returncode
    ]
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
