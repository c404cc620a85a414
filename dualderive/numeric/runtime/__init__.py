"""The helpers that generated code calls.

An exported module gets a copy of each one that it uses, so they use nothing of dualderive but each other.
"""

import ast
import functools
import re
from importlib import resources


@functools.cache
def helper_sources() -> dict[str, str]:
    """The source of each helper, without annotations. It is read as text, so that no numeric library is loaded."""
    found = {}
    for module in ("arrays.py", "cones.py"):
        text = resources.files(__name__).joinpath(module).read_text(encoding="utf-8")
        for node in ast.parse(text).body:
            if isinstance(node, ast.FunctionDef):
                first, *body = text.splitlines()[node.lineno - 1 : node.end_lineno]
                plain = re.sub(r"(: | -> )(Any|int|float)", "", first).replace(" = ", "=")
                found[node.name] = "\n".join([plain, *body])
    return found
