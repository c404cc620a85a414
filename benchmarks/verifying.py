"""`dualderive verify` as a whole process, beside a process that only imports SymPy and CVXPY."""

import tempfile
from functools import partial
from pathlib import Path

from timing import (
    PROBLEMS,
    ROOT,
    answer,
    best_in_turn,
    compile_bytecode,
    heading,
    over_problems,
    python_seconds,
    row,
    spread,
)

SVM = ROOT / "problems" / "svm-soft-margin.yaml"
IMPORTS = "import sympy, cvxpy"
CLAIMS = {
    "right": "0 <= alpha <= C",
    "wrong, with a counterexample and a repair": "0 <= alpha <= C/n",
}
CLAIM = """
variables:
  alpha: vector(n)
maximize: sum(alpha) - norm(sum(alpha[i] * y[i] * x[i] for i in n))^2 / 2
subject_to:
  - y' * alpha == 0
  - {box}
"""


def proving():
    """Each beside `derive` of the same problem."""
    pairs = {
        problem.stem: best_in_turn([answer("verify", problem, "--samples", 0), answer("derive", problem)])
        for problem in PROBLEMS
    }
    ranked = sorted(pairs, key=lambda name: pairs[name][0] / pairs[name][1])
    for place, name in (("median", ranked[len(ranked) // 2]), ("worst", ranked[-1])):
        row(f"`verify --samples 0`, {place} ratio ({name})", pairs[name][0], "`derive`", pairs[name][1])
    return sum(ours <= 1.5 * theirs for ours, theirs in pairs.values())


def marking():
    """Half of the answers have a slip, and no two are the same."""
    with tempfile.TemporaryDirectory() as folder:
        for k in range(40):
            box = f"0 <= alpha <= {k + 1}*C" if k % 2 else CLAIMS["right"]
            Path(folder, f"{k}.yaml").write_text(CLAIM.format(box=box).replace("alpha", f"a{k}"))
        for options in ((), ("--samples", 0)):
            claims = Path(folder, "0.yaml"), folder
            one, forty = best_in_turn([answer("verify", SVM, "--dual", own, *options) for own in claims])
            row(f"forty answers, SVM{', `--samples 0`' * bool(options)}", forty, "one right answer", one)


def main():
    compile_bytecode()
    heading("Verifying")
    times, floor = over_problems(partial(answer, "verify"), IMPORTS, repeats=3)
    spread("`verify`, bundled problems", times, f"`{IMPORTS}`", floor)
    with tempfile.TemporaryDirectory() as folder:
        claim = Path(folder, "claim.yaml")
        for kind, box in CLAIMS.items():
            claim.write_text(CLAIM.format(box=box))
            arguments = ["verify", str(SVM), "--dual", str(claim)]
            expecting = f"from dualderive.cli import main\ntry: main({arguments})\nexcept SystemExit as end: "
            expecting += f"assert end.code == {int(kind != 'right')}"
            row(f"`verify --dual`, SVM, {kind}", python_seconds("-c", expecting), f"`{IMPORTS}`", floor)
    quick = proving()
    marking()
    within = sum(time <= 2 * floor for time in times.values())
    print(f"\nOf {len(times)} problems, {within} verify in twice the imports' time.", end=" ")
    print(f"For {quick}, the proof alone takes at most 1.5 times `derive`.")


if __name__ == "__main__":
    main()
