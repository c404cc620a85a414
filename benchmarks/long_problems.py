"""How the time and memory of `derive` grow with ten times the text."""

import random
import sys
import tempfile
from pathlib import Path

import yaml
from timing import COMMAND, ROOT, compile_bytecode, python_cost

sys.path.append(str(ROOT / "tests"))

from engine.growing import chain, linked_terms, matrix_product, norm_constraints, quadratic_constraints


def least_squares(count):
    draw = random.Random(0)
    rows = (" + ".join(f"{draw.randint(1, 9)} x{k}" for k in range(count)) for _ in range(count + 5))
    return {
        "variables": {f"x{k}": "scalar" for k in range(count)},
        "minimize": " + ".join(f"({row} - 1)^2" for row in rows),
        "subject_to": ["x0 + x1 >= 1"],
    }


def dense_quadratic(count):
    draw = random.Random(0)
    products = (f"{draw.randint(1, 9)}*x{i}*x{j}" for i in range(count) for j in range(i))
    return {
        "variables": {f"x{k}": "nonnegative" for k in range(count)},
        "minimize": " + ".join([*(f"{5 * count}*x{k}^2" for k in range(count)), *products]),
        "subject_to": [" + ".join(f"x{k}" for k in range(count)) + " == 1"],
    }


CASES = (
    ("norm constraints", norm_constraints, 6, 60),
    ("norm constraints", norm_constraints, 30, 300),
    ("quadratic constraints", quadratic_constraints, 30, 300),
    ("exponentials of neighbours, written out", linked_terms, 30, 300),
    ("variables of least squares, written out", least_squares, 5, 20),
    ("variables of least squares, written out", least_squares, 20, 70),
    ("variables of a dense quadratic, written out", dense_quadratic, 21, 66),
    ("abbreviations in a chain", chain, 4, 40),
    ("matrices in a product", matrix_product, 2, 20),
)


def cost(problem, form, repeats=3):
    """The least seconds of a whole process, and its peak megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "problem.yaml")).write_text(yaml.safe_dump(problem, sort_keys=False), encoding="utf-8")
        best = min(python_cost(COMMAND, "derive", file, "--format", form) for _ in range(repeats))
    return best.seconds, best.megabytes


def main():
    compile_bytecode()
    print("\n## Ten times the text, as whole processes\n")
    print("| problem | time, s | memory, MB |\n| --- | --- | --- |")
    for what, write, *counts in CASES:
        forms = ([cost(write(count), form) for count in counts] for form in ("text", "yaml"))
        (short, little), (long, much) = max(forms, key=lambda costs: costs[1][0] / costs[0][0])
        times = f"{short:.2f} to {long:.2f} ({long / short:.1f}x)"
        memory = f"{little:.0f} to {much:.0f} ({much / little:.1f}x)"
        print(f"| {counts[0]} to {counts[1]} {what} | {times} | {memory} |", flush=True)


if __name__ == "__main__":
    main()
