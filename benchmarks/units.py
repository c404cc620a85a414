"""Solves random problems in awkward units, and their derived duals, and counts the wrong answers.

python benchmarks/units.py [INSTANCES] [SEED]
"""

import collections
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.numeric.planted import KINDS, verdicts


def main() -> None:
    count, seed = (int(word) for word in [*sys.argv[1:], *["100", "0"][len(sys.argv) - 1 :]])
    print("| problems | solves | right | failed | wrong |\n| --- | ---: | ---: | ---: | ---: |")
    for kind in KINDS:
        tally = collections.Counter(word for k in range(count) for word in verdicts(kind, seed + k))
        print(f"| {kind} | {tally.total()} | {tally['right']} | {tally['failed']} | {tally['wrong']} |", flush=True)


if __name__ == "__main__":
    main()
