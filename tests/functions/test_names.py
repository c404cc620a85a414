"""Outside the table no function is named, apart from a short core."""

import ast
import importlib
from pathlib import Path
from types import ModuleType

from dualderive.functions import TABLE, Function
from dualderive.functions.function import WRITTEN_AS

PACKAGE = Path(__file__).parents[2] / "dualderive"
# Squares and reciprocals, of scalars and of matrices; and the bars |x| and ‖x‖, which are syntax.
CORE = {"square", "power", "quad_form", "inv", "matrix_frac", "abs", "norm"}
# Words that mean something else there. An entry that is no longer needed fails the test too.
OTHER_MEANINGS = {
    "cvxpy_import/declarations.py": {"pos"},  # CVXPY's attribute
    "explain/nesting.py": {"maximum", "minimum"},  # of an inner problem
    "numeric/firstorder/result.py": {"log"},  # a plot's scale
    "numeric/source/writer.py": {"maximum", "minimum"},  # NumPy's
    "parse/document.py": {"min", "max"},  # the objective's sense
    "parse/spelling.py": {"pos"},  # a mistaken attribute
    "parse/tokens.py": {"pos"},  # the syntax (x)_+
    "render/typeset/latex.py": {"log", "exp", "det", "max", "min"},  # LaTeX's own macros
    "render/typeset/names.py": {"pos"},  # a name's suffix
}
# They read what paper writes as operators, such as \log and a matrix's root.
NOTATION = ("latex_import", "inference")
EVERYDAY_WORDS = {"conjugate", "abstract", "root"}


def functions_named_in(source):
    words = {*TABLE, *WRITTEN_AS} - EVERYDAY_WORDS
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and node.value in words:
            yield node.value
        elif isinstance(node, ast.Subscript) and ast.unparse(node.value) == "TABLE":
            yield from [node.slice.value] if isinstance(node.slice, ast.Constant) else []
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name.startswith("dualderive.functions."))
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("dualderive.functions"):
            for alias in node.names:
                value = getattr(importlib.import_module(node.module), alias.name)
                yield from (f.name for f in TABLE.values() if value is f or value is type(f))
                members = vars(value).values() if isinstance(value, ModuleType) and alias.name != "sets" else ()
                yield from {alias.name for member in members if isinstance(member, Function)}


def test_no_function_is_named_outside_the_table():
    files = (
        path for path in PACKAGE.rglob("*.py") if path.relative_to(PACKAGE).parts[0] not in ("functions", *NOTATION)
    )
    named = {path.relative_to(PACKAGE).as_posix(): set(functions_named_in(path.read_text("utf-8"))) for path in files}
    assert {name: words - CORE for name, words in named.items() if words - CORE} == OTHER_MEANINGS


def test_each_way_of_naming_one_is_seen():
    source = """
from dualderive.functions.huber import HUBER
from dualderive.functions.logistic import Logistic
from dualderive.functions import Function, spectral
RULES = {"geo_mean": TABLE["conjugate"]}
"""
    assert set(functions_named_in(source)) == {"huber", "logistic", "spectral", "geo_mean", "conjugate"}
    assert all(isinstance(TABLE[name], Function) for name in CORE - {"norm"})
