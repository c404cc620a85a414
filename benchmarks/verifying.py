"""`dualderive verify` as a whole process, beside a process that only imports SymPy and CVXPY."""

import tempfile
from pathlib import Path

from timing import PROBLEMS, ROOT, command_seconds, compile_bytecode, heading, python_seconds, row, spread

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


def main():
    compile_bytecode()
    floor = python_seconds("-c", IMPORTS, repeats=7)
    heading("Verifying")
    times = {problem.stem: command_seconds("verify", problem, repeats=1) for problem in PROBLEMS}
    spread("`verify`, bundled problems", times, f"`{IMPORTS}`", floor)
    with tempfile.TemporaryDirectory() as folder:
        claim = Path(folder, "claim.yaml")
        for kind, box in CLAIMS.items():
            claim.write_text(CLAIM.format(box=box))
            arguments = ["verify", str(ROOT / "problems" / "svm-soft-margin.yaml"), "--dual", str(claim)]
            expecting = f"from dualderive.cli import main\ntry: main({arguments})\nexcept SystemExit as end: "
            expecting += f"assert end.code == {int(kind != 'right')}"
            row(f"`verify --dual`, SVM, {kind}", python_seconds("-c", expecting), f"`{IMPORTS}`", floor)
    print(
        f"\n{sum(time <= 2 * floor for time in times.values())} of {len(times)} take at most twice the imports' time."
    )


if __name__ == "__main__":
    main()
