"""Each command as a whole process, beside the imports that any such tool would pay for."""

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from timing import (
    COMMAND,
    ROOT,
    answer,
    best_in_turn,
    compile_bytecode,
    heading,
    over_problems,
    python,
    row,
    seconds_in_turn,
    spread,
)


def bundled(name):
    return ROOT / "problems" / f"{name}.yaml"


def beside(library, what, *arguments):
    ours, floor = seconds_in_turn((COMMAND, *arguments), ("-c", f"import {library}"), repeats=7)
    row(what, ours, f"import {library}", floor)


def main(folder):
    lasso, pasted, source = bundled("lasso"), folder / "svm.tex", folder / "notes.tex"
    python(COMMAND, "show", bundled("svm-soft-margin"), "-o", pasted)()
    derivations, floor = over_problems(partial(answer, "derive"), "import sympy")

    heading("Commands, as whole processes")
    spread("`derive` over problems/", derivations, "import sympy", floor)
    beside("sympy", "`derive`, an SVM in LaTeX", "derive", pasted)
    beside("sympy", "`kkt --solve`, water-filling", "kkt", bundled("water-filling"), "--solve")
    beside("sympy", "`conjugate 'x*log(x)'`", "conjugate", "x*log(x)")
    beside("sympy", "`reformulate`, robust-budget", "reformulate", bundled("robust-budget"))
    beside("sympy", "`decompose`, facility-location", "decompose", bundled("facility-location"), "--fix", "y")
    beside("cvxpy", "`solve`, an LP with 3 variables", "solve", bundled("lp-product-mix"))
    if shutil.which("pdflatex"):
        python(COMMAND, "derive", lasso, "--standalone", "-o", source)()
        alone = partial(subprocess.run, ["pdflatex", source.name], cwd=folder, capture_output=True, check=True)
        ours, floor = best_in_turn([python(COMMAND, "derive", lasso, "-o", folder / "notes.pdf"), alone])
        row("`derive -o notes.pdf`, lasso", ours, "pdflatex alone", floor)


if __name__ == "__main__":
    compile_bytecode()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
