"""SymPy expressions and relations, written as a problem file's mapping, and results put back in their symbols."""

from dualderive.sympy_import.document import import_problem
from dualderive.sympy_import.restoring import restored

__all__ = ["import_problem", "restored"]
