"""Each part of the package imports only from the parts before it."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "dualderive"
LAYERS = [
    *(
        "lazy",
        "immutable",
        "errors",
        "syntax",
        "trees",
        "expr",
        "prove",
        "functions",
        "model",
        "kernel",
        "parse",
        "analysis",
        "lp",
        "engine",
        "inner",
        "exact",
        "explain",
        "render",
        "inference",
        "latex_import",
    ),
    *("marking", "numeric", "modelfile", "check", "cvxpy_import", "sympy_import", "api", "__init__", "cli", "__main__"),
]
# They are handed the engine's results as data, so that they cannot share its mistakes.
WITHOUT_THE_ENGINE = ("render", "numeric", "check")
HEAVY = {"numpy", "scipy", "cvxpy", "clarabel", "matplotlib", "sympy", "tqdm"}


def part_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path}:{node.lineno}: a relative import hides its layer"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for package, part, *_ in (f"{name}.__init__".split(".") for name in names):
            if package == "dualderive":
                yield part if part in LAYERS else "__init__", node.lineno


def test_every_part_has_a_layer():
    assert {part_of(path) for path in PACKAGE.rglob("*.py")} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_go_downwards(layer):
    allowed = set(LAYERS[: LAYERS.index(layer) + 1]) - (
        {"engine", "inner", "explain"} if layer in WITHOUT_THE_ENGINE else set()
    )
    files = [path for path in PACKAGE.rglob("*.py") if part_of(path) == layer]
    upward = [
        f"{path}:{line} imports {part}" for path in files for part, line in imported_parts(path) if part not in allowed
    ]
    assert not upward


def test_deriving_loads_no_heavy_library():
    script = """
import sys
import dualderive, dualderive.cli
for name in ("structured-svm", "analytic-centre", "sdp-standard", "min-cost-flow", "fenchel"):
    derivation = dualderive.derive(dualderive.example(name))
    derivation.text(), derivation.latex(), derivation.markdown(), derivation.json(), derivation.yaml()
print(*sys.modules)
"""
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "dualderive.engine" in loaded
    assert HEAVY.isdisjoint(loaded)


def test_the_derive_command_loads_no_other_feature():
    script = """
import sys
from dualderive.cli import main
main(["derive", "problems/lasso.yaml", "--format", "yaml"], standalone_mode=False)
print(*sys.modules, file=sys.stderr)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True, cwd=PACKAGE.parent)
    ours = {name.removeprefix("dualderive.") for name in run.stderr.split() if name.startswith("dualderive.")}
    others = ("numeric", "check", "kernel", "inner", "latex_import", "inference", "marking", "modelfile")
    assert "engine" in ours
    assert ours.isdisjoint({*others, "cli.solve", "cli.verify", "api.numerical", "api.verifying", "render.typeset"})


def test_each_public_name_is_found_when_it_is_first_used():
    import dualderive

    for name in dualderive.__all__:
        assert getattr(dualderive, name).__name__ == name
    assert set(dualderive.__all__) <= set(dir(dualderive))
    assert not hasattr(dualderive, "as_problem")


@pytest.mark.parametrize("command", [["solve"], ["derive", "--format", "mps"]])
def test_a_model_file_loads_no_expressions(command, tmp_path):
    (path := tmp_path / "model.lp").write_text("min\n obj: x + y\nst\n c: x + 2 y >= 1\nend\n")
    run = [sys.executable, "-X", "importtime", "-m", "dualderive", *command, path]
    loaded = subprocess.run(run, capture_output=True, text=True, check=True, cwd=PACKAGE.parent).stderr
    assert "dualderive.modelfile" in loaded
    assert "dualderive.expr" not in loaded
