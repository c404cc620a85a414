"""The bundled problems and some awkward ones, each derived once."""

import functools
from pathlib import Path

import dualderive

AWKWARD = {path.stem: path for path in sorted((Path(__file__).parent / "awkward").glob("*.yaml"))}
NAMES = [*dualderive.examples(), *AWKWARD]


@functools.cache
def derived(name):
    return dualderive.derive(AWKWARD.get(name) or dualderive.example(name))
