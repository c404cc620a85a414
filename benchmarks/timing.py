"""Timing, and the table in which each figure stands beside its floor or peer."""

import compileall
import json
import math
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
PROBLEMS = sorted((ROOT / "problems").glob("*.yaml"))
COMMAND = Path(sys.executable).with_name("dualderive")

# A command is started from this small process, since a child's peak memory counts its parent's.
LAUNCHER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
output = subprocess.check_output(sys.argv[1:])
seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(json.dumps([seconds, usage.ru_utime + usage.ru_stime, megabytes, output.decode()]))
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # at the peak
    output: str


def python_cost(*arguments):
    """Of one whole process, which must succeed."""
    command = [sys.executable, "-c", LAUNCHER, sys.executable, *map(str, arguments)]
    return Cost(*json.loads(subprocess.check_output(command)))


def best_in_turn(actions, repeats=3):
    """The least time of each. They run in turn, so that a slow spell of the machine falls on all of them."""
    best = [math.inf] * len(actions)
    for _ in range(repeats):
        for place, action in enumerate(actions):
            start = time.perf_counter()
            action()
            best[place] = min(best[place], time.perf_counter() - start)
    return best


def seconds(action, repeats=3):
    return best_in_turn([action], repeats)[0]


def python(*arguments, statuses=(0,)):
    """Runs a whole process, which must succeed."""

    def run():
        done = subprocess.run([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        assert done.returncode in statuses, done.stderr
        assert b"internal error" not in done.stderr, done.stderr

    return run


def answer(*arguments):
    """Runs a command whose answer may be that a dual is wrong (status 1), or has no closed form (3)."""
    return python(COMMAND, *arguments, statuses=(0, 1, 3))


def python_seconds(*arguments, repeats=3):
    return seconds(python(*arguments), repeats)


def seconds_in_turn(*commands, repeats):
    return best_in_turn([python(*arguments) for arguments in commands], repeats)


def command_seconds(*arguments, repeats=3):
    return python_seconds(COMMAND, *arguments, repeats=repeats)


def over_problems(work, floor, repeats=5):
    """The time of `work(problem)` for each bundled problem, and the median of a floor that runs after every fourth."""
    actions = {}
    for count, problem in enumerate(PROBLEMS):
        actions[problem.stem] = work(problem)
        if count % 4 == 0:
            actions[count] = python("-c", floor)
    times = dict(zip(actions, best_in_turn(list(actions.values()), repeats), strict=True))
    floors = [times.pop(count) for count in range(0, len(PROBLEMS), 4)]
    return times, statistics.median(floors)


def compile_bytecode():
    """As an installed package has it, even where PYTHONDONTWRITEBYTECODE is set."""
    compileall.compile_dir(ROOT / "dualderive", quiet=1)


def heading(title):
    print(f"\n## {title}\n\n| what | time | beside | its time | ratio |\n| --- | ---: | --- | ---: | ---: |")


def row(what, ours, peer="", theirs=None):
    def shown(value):
        return (
            f"{value:.2f} s" if value >= 1 else f"{value * 1000:.0f} ms" if value >= 0.01 else f"{value * 1000:.1f} ms"
        )

    beside = f"{shown(theirs)} | {ours / theirs:.3g}" if theirs else " | "
    print(f"| {what} | {shown(ours)} | {peer} | {beside} |", flush=True)


def spread(what, times, peer="", theirs=None):
    """The median and the worst of the times, which are by name."""
    worst = max(times, key=times.get)
    row(f"{what}, median of {len(times)}", statistics.median(times.values()), peer, theirs)
    row(f"{what}, worst ({worst})", times[worst], peer, theirs)
