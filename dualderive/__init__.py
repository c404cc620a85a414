"""Lagrange duals of optimisation problems with symbolic sizes and data."""

from typing import TYPE_CHECKING

from dualderive.lazy import loading

if TYPE_CHECKING:
    from dualderive.api.bundled import example, examples
    from dualderive.api.decomposition import Decomposition, decompose
    from dualderive.api.documents import document
    from dualderive.api.exact import ExactSolution, Optimum
    from dualderive.api.notes import Notes
    from dualderive.api.numerical import arrays, solve
    from dualderive.api.problem import Constraint, Problem, from_cvxpy, from_dict, from_sympy, load, loads, show
    from dualderive.api.reformulation import Reformulation, reformulate
    from dualderive.api.symbolic import Conjugate, Derivation, conjugate, derive, kkt
    from dualderive.api.verifying import mark, verify
    from dualderive.errors import DualderiveError, InputError, Unfinished

__all__ = [
    "Conjugate",
    "Constraint",
    "Decomposition",
    "Derivation",
    "DualderiveError",
    "ExactSolution",
    "InputError",
    "Notes",
    "Optimum",
    "Problem",
    "Reformulation",
    "Unfinished",
    "arrays",
    "conjugate",
    "decompose",
    "derive",
    "document",
    "example",
    "examples",
    "from_cvxpy",
    "from_dict",
    "from_sympy",
    "kkt",
    "load",
    "loads",
    "mark",
    "reformulate",
    "show",
    "solve",
    "verify",
]

if not TYPE_CHECKING:
    __getattr__ = loading(
        __name__,
        {
            "api.bundled": "example examples",
            "api.decomposition": "Decomposition decompose",
            "api.documents": "document",
            "api.exact": "ExactSolution Optimum",
            "api.notes": "Notes",
            "api.numerical": "arrays solve",
            "api.problem": "Constraint Problem from_cvxpy from_dict from_sympy load loads show",
            "api.reformulation": "Reformulation reformulate",
            "api.symbolic": "Conjugate Derivation conjugate derive kkt",
            "api.verifying": "mark verify",
            "errors": "DualderiveError InputError Unfinished",
        },
    )


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
