"""Each command as a whole process, beside the imports that any such tool would pay for."""

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from timing import (
    ROOT,
    answer,
    command_seconds,
    compile_bytecode,
    heading,
    over_problems,
    python_seconds,
    row,
    seconds,
    spread,
)


def main():
    compile_bytecode()
    lasso, small_lp = ROOT / "problems/lasso.yaml", ROOT / "problems/lp-product-mix.yaml"
    derivations, floor = over_problems(partial(answer, "derive"), "import sympy")
    sympy = "import sympy", floor
    cvxpy = "import cvxpy", python_seconds("-c", "import cvxpy", repeats=5)

    heading("Commands, as whole processes")
    spread("`derive` over problems/", derivations, *sympy)
    row("`kkt`, lasso", command_seconds("kkt", lasso), *sympy)
    row("`conjugate 'x*log(x)'`", command_seconds("conjugate", "x*log(x)"), *sympy)
    row("`solve`, an LP with 3 variables", command_seconds("solve", small_lp), *cvxpy)
    row("`verify`, lasso", command_seconds("verify", lasso), *cvxpy)

    with tempfile.TemporaryDirectory() as folder:
        source, document = Path(folder, "notes.tex"), Path(folder, "notes.pdf")
        if shutil.which("pdflatex"):
            command_seconds("derive", lasso, "--standalone", "-o", source, repeats=1)
            alone = seconds(
                lambda: subprocess.run(["pdflatex", source.name], cwd=folder, capture_output=True, check=True)
            )
            row(
                "`derive -o notes.pdf`, lasso",
                command_seconds("derive", lasso, "-o", document),
                "pdflatex alone",
                alone,
            )


if __name__ == "__main__":
    main()
