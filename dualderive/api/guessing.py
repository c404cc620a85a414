"""Declarations for the names that a lone expression leaves undeclared. Shapes are inferred, and no sign is."""

from __future__ import annotations

import re

from dualderive.errors import InputError
from dualderive.inference.given import Given
from dualderive.inference.marks import free_names
from dualderive.inference.shapes import Hints, Inference
from dualderive.model import Detail, Problem, Step
from dualderive.model.notes import Sentence, say
from dualderive.parse import parse_function, parse_tree
from dualderive.parse.catalogue import ORDERS, function_names, written_with
from dualderive.parse.spelling import GREEK
from dualderive.parse.values import box_sizes
from dualderive.syntax import Apply, Binary, Name, Transpose, Tree
from dualderive.trees import rewritten

_USUAL_VARIABLE = re.compile(r"[xyzXYZ]_?\d*")
_ONLY_OF_MATRICES = re.compile(r"[^[]*:(\s*(symmetric|hermitian|psd|pd))+\s*")
_RUN_TOGETHER = re.compile(rf"(?=..)(?:[A-Za-z]|{'|'.join(GREEK.values())})?(?:log|ln|exp)?[xyz]")


def reading(problem: Problem, section: str) -> Step:
    """Says what each name was taken for, since the formulas do not show shapes."""
    parameters = [symbol for symbol in problem.given if symbol.role == "parameter"]
    sentences = []
    for kind, symbols in (("variable", problem.variables), ("parameter", parameters)):
        for symbol in symbols:
            sizes = box_sizes(symbol.domain) if symbol.domain.indices else ()
            word = {(True, True): "Hermitian ", (True, False): "complex ", (False, True): "symmetric "}
            matrix = "matrix of size {} × {}"
            shape = "family" if sizes is None else ("scalar", "vector of length {}", matrix)[len(sizes)]
            shape = word.get((symbol.kind.complex, symbol.symmetric), "") + shape
            sentences.append(say(f"The {kind} {{}} is a {shape}. ", symbol, *sizes or ()))
    *parts, end = (part for sentence in sentences for part in sentence.parts)
    return Step(section, "reading", (Sentence((*parts, str(end).rstrip())),), Detail.BRIEF)


def _refuse_doubtful(name: str) -> None:
    """In `x log x`, `e*x` and `x'Px` it is unlikely that `log`, `e` and `Px` are new parameters."""
    if name in function_names():
        fix = f"write `{name}(...)` with its brackets"
    elif name in ("e", "pi"):
        fix = "write `exp(x)` for the exponential, and other constants in digits"
    elif _RUN_TOGETHER.fullmatch(name) and name not in GREEK.values():
        fix = "put `*` or a space between factors, and brackets round an argument"
    else:
        return
    raise InputError(f"cannot tell what `{name}` is", hint=f"{fix}; if it is a name, declare it: --parameter {name}")


def _with_transposes(tree: Tree) -> Tree:
    is_transpose = isinstance(tree, Binary) and tree.operator == "^" and tree.right == Name("T")
    return Transpose(tree.left, span=tree.span) if isinstance(tree, Binary) and is_transpose else tree


def _with_exponentials(tree: Tree) -> Tree:
    if isinstance(tree, Binary) and tree.operator == "^" and tree.left == Name("e"):
        return Apply(written_with("e"), (tree.right,), span=tree.span)
    return tree


def _settles_shape(declaration: str) -> bool:
    """As in a file, `a: positive` is a scalar. But `P: pd` cannot be one."""
    return ":" in declaration and not _ONLY_OF_MATRICES.fullmatch(declaration)


def function_problem(expression: str, given: Given) -> Problem:
    """The function as a problem's objective. A bare name among the declarations has its shape inferred."""
    if "\\" in expression:
        from dualderive.latex_import import read_latex

        return read_latex(expression, "<expression>", given=given, is_function=True).problem()
    shaped = [[own for own in kind if _settles_shape(own)] for kind in (given.variables, given.parameters)]
    settled, named = given.names((*shaped[0], *shaped[1])), given.names((*given.variables, *given.parameters))
    tree = parse_tree(expression)
    tree = tree if "T" in named else rewritten(tree, _with_transposes)
    tree = tree if "e" in named else rewritten(tree, _with_exponentials)
    for name in free_names(tree):
        if name not in named and name not in ORDERS:
            _refuse_doubtful(name)
    shapes = Inference(tree, list(given.shapes(*shaped)), Hints()).symbols
    open_names = [name for name in shapes if name not in settled]
    unknowns = set(given.names(given.variables))
    if not unknowns:
        free = [name for name in open_names if name not in named]
        unknowns = set(free if len(free) == 1 else filter(_USUAL_VARIABLE.fullmatch, free))
    if not unknowns:
        raise InputError("cannot tell what the function's variable is", hint="name it, as in --variable 'u: vector(n)'")
    for name in open_names:
        shape = shapes[name]
        shaped[name not in unknowns].append(f"{shape.key(name)}: {shape.description(given.attributes(name))}")
    return parse_function(expression, shaped[0], shaped[1], given.assume)
