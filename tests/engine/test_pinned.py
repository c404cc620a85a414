"""The printed dual of every bundled and literature problem is as it was pinned. `make snapshots` pins them again."""

import os
from pathlib import Path

from engine.test_literature import PROBLEMS

import dualderive

PINNED = Path(__file__).with_name("pinned.txt")


def printed(problem):
    derivation = dualderive.derive(problem)
    if derivation.model.dual is None:
        return "no closed form\n"
    lines = derivation.yaml().splitlines(keepends=True)
    start = next(
        k for k, line in enumerate(lines) if line.startswith(("variables:", "where:", "minimize:", "maximize:"))
    )
    return "".join(lines[start:])


def test_the_duals_are_as_pinned():
    problems = {path.stem: path for path in sorted((Path(__file__).parents[2] / "problems").glob("*.yaml"))}
    problems |= {name: {key: value for key, value in own.items() if key != "expect"} for name, own in PROBLEMS.items()}
    duals = [f"== {name}\n{printed(problem)}" for name, problem in problems.items()]
    if os.environ.get("UPDATE_SNAPSHOTS"):
        PINNED.write_text("\n".join(duals), encoding="utf-8")
    assert "\n".join(duals).split("\n\n") == PINNED.read_text(encoding="utf-8").split("\n\n")
