"""The helpers that generated code calls.

An exported module gets a copy of each one that it uses, so they use nothing of dualderive but each other.
"""

import ast
import functools
import inspect
import re
from importlib import resources

from dualderive.functions.libraries import HELPERS


@functools.cache
def _definitions(text: str) -> dict[str, str]:
    found, lines = {}, text.splitlines()
    for node in ast.parse(text).body:
        if isinstance(node, ast.FunctionDef):
            first, *body = lines[node.lineno - 1 : node.end_lineno]
            plain = re.sub(r"(: | -> )(Any|int|float)", "", first).replace(" = ", "=")
            found[node.name] = "\n".join([plain, *body])
    return found


@functools.cache
def general_helpers() -> dict[str, str]:
    """The source of each, without annotations. It is read as text, so that no numeric library is loaded."""
    arrays, cones = (resources.files(__name__).joinpath(name).read_text("utf-8") for name in ("arrays.py", "cones.py"))
    return _definitions(arrays) | _definitions(cones)


def helper_source(name: str) -> str | None:
    """Of a general helper, or of one of the table's."""
    return _definitions(inspect.getsource(HELPERS[name]))[name] if name in HELPERS else general_helpers().get(name)
