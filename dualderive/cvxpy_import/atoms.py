"""The rules for CVXPY's arithmetic and functions."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy

from dualderive.cvxpy_import.declarations import lengths, short_number, unsupported
from dualderive.cvxpy_import.graphs import is_weighted, needs_sign
from dualderive.cvxpy_import.loops import rolled_sum
from dualderive.cvxpy_import.translator import Translator, is_number, kind, rule
from dualderive.numeric.definiteness import asymmetry
from dualderive.numeric.runtime.arrays import dense
from dualderive.render.plain import plain
from dualderive.render.trees import ONE, ZERO, add, call, negative, number, times, transposed
from dualderive.syntax import Binary, Compare, For, Keyword, Name, Subscript, Tree

_RENAMED = {"maximum": "max", "minimum": "min"}


def _operands(translator: Translator, atom: Any) -> list[Tree]:
    return [tree for tree, _ in translator.entrywise(atom.args, atom.shape)]


@rule("Wrap", "conj", "real")
def _unchanged(translator: Translator, atom: Any) -> Tree:
    return translator.tree(atom.args[0])


@rule("AddExpression")
def _add(translator: Translator, atom: Any) -> Tree:
    return rolled_sum(add(*_operands(translator, atom)), translator.names)


@rule("NegExpression")
def _negate(translator: Translator, atom: Any) -> Tree:
    return negative(translator.tree(atom.args[0]))


@rule("multiply")
def _multiply(translator: Translator, atom: Any) -> Tree:
    (left, left_scalar), (right, right_scalar) = translator.entrywise(atom.args, atom.shape)
    if right_scalar and not left_scalar:
        return times(right, left)
    return times(left, right, "*" if left_scalar else ".*")


@rule("DivExpression")
def _divide(translator: Translator, atom: Any) -> Tree:
    (left, _), (right, scalar) = translator.entrywise(atom.args, atom.shape)
    if not (below := atom.args[1]).is_constant() and not below.is_nonneg():  # the format's 1/x brings x >= 0
        if not below.is_nonpos():
            raise unsupported("a division by an expression of unknown sign", "declare its sign, or use inv_pos")
        left, right = negative(left), negative(right)
    return Binary("/" if scalar else "./", left, right)


@rule("MulExpression")
def _matrix_product(translator: Translator, atom: Any) -> Tree:
    first, second = atom.args
    left, right = translator.tree(first), translator.tree(second)
    if first.size == 1 or second.size == 1:
        return times(left, right)
    if first.shape[-1] == 1:
        return times(left, transposed(right))
    if len(lengths(first.shape)) == 2:
        return times(left, right)
    return times(transposed(left), right) if atom.size == 1 else times(transposed(right), left)


@rule("abs", "exp", "log", "entr", "logistic", "rel_entr", "kl_div", "maximum", "minimum")
def _entry_by_entry(translator: Translator, atom: Any) -> Tree:
    operands = _operands(translator, atom)
    if kind(atom) == "maximum" and operands[1:] == [ZERO]:
        return call("pos", operands[0])
    return call(_RENAMED.get(kind(atom), kind(atom)), *operands)


@rule("log1p")
def _log_one_plus(translator: Translator, atom: Any) -> Tree:
    return call("log", add(ONE, translator.tree(atom.args[0])))


@rule("HuberAtom", "huber")
def _huber(translator: Translator, atom: Any) -> Tree:
    return call("huber", translator.tree(atom.args[0]), translator.tree(atom.M))


def _exponent(value: Any) -> Tree:
    """Never a parameter, whose curvature would be in doubt."""
    return short_number(float(value)) or number(Fraction(repr(float(value))), decimal=True)


@rule("Power", "power")
def _power(translator: Translator, atom: Any) -> Tree:
    if not is_number(atom.p):
        raise unsupported("the CVXPY atom power with a parameter as its exponent")
    base, exponent = translator.tree(atom.args[0]), float(atom.p.value)
    if exponent == 0:
        return add(times(ZERO, base), ONE)
    if exponent == 1 / 2:
        return call("sqrt", base)
    if needs_sign(atom) and exponent.is_integer() and exponent != -1:  # any other brings its domain along
        translator.implied.append(Compare((base, ZERO), (">=",)))
        if exponent > 1 and (not isinstance(base, Name) or atom.args[0].is_nonpos()):
            base = call("abs", base)  # convex on its face, also once a loop has been rolled round it
    if exponent == -1:
        return Binary("./" if atom.size > 1 else "/", ONE, base)
    return Binary(".^" if len(lengths(atom.shape)) == 2 else "^", base, _exponent(exponent))


def _reduced(
    translator: Translator,
    atom: Any,
    of_vector: Callable[[Tree], Tree],
    of_matrix: Callable[[Tree], Tree] | None = None,
) -> Tree:
    """A function of a vector, applied to all the entries of the atom's argument or along its axis."""
    argument = atom.args[0]
    if atom.size == 1:
        while kind(argument) == "reshape":  # no such function minds the order of the entries
            argument = argument.args[0]
        if of_matrix and len(lengths(argument.shape)) == 2:
            return of_matrix(translator.tree(argument))
        return of_vector(translator.entries(argument))
    index, whole = translator.names.indices[0], Keyword(":")
    down_columns = numpy.ravel(atom.axis)[0] % 2 == 0
    place = (whole, index) if down_columns and argument.size > atom.size else (index,)
    return translator.by_entry(of_vector(Subscript(translator.tree(argument), place)), lengths(atom.shape))


@rule("Sum")
def _sum(translator: Translator, atom: Any) -> Tree:
    argument = atom.args[0]
    if argument.size == atom.size:
        return translator.tree(argument)
    if atom.size == 1 and kind(argument) == "multiply":
        (left, left_scalar), (right, right_scalar) = translator.entrywise(argument.args, argument.shape)
        if not (left_scalar or right_scalar):
            return call("dot", left, right)
    return _reduced(translator, atom, lambda vector: call("sum", vector), lambda matrix: call("sum", matrix))


@rule("max", "min", "log_sum_exp")
def _of_all_entries(translator: Translator, atom: Any) -> Tree:
    return _reduced(translator, atom, lambda vector: call(kind(atom), vector))


@rule("norm1")
def _one_norm(translator: Translator, atom: Any) -> Tree:
    return _reduced(translator, atom, lambda x: call("norm", x, ONE), lambda matrix: call("sum", call("abs", matrix)))


@rule("norm_inf")
def _infinity_norm(translator: Translator, atom: Any) -> Tree:
    return _reduced(translator, atom, lambda vector: call("norm", vector, Keyword("inf")))


def _frobenius(matrix: Tree) -> Tree:
    return call("norm", matrix, Keyword("fro"))


@rule("Pnorm")
def _norm(translator: Translator, atom: Any) -> Tree:
    if atom.p < 1:
        raise unsupported(f"the CVXPY atom pnorm with p = {atom.p}")
    if atom.p == 2:
        return _reduced(translator, atom, lambda vector: call("norm", vector), _frobenius)
    return _reduced(translator, atom, lambda vector: call("norm", vector, _exponent(atom.p)))


@rule("quad_over_lin")
def _quad_over_lin(translator: Translator, atom: Any) -> Tree:
    below = translator.tree(atom.args[1])
    if not (is_number(atom.args[1]) and atom.args[1].value > 0):
        return _reduced(translator, atom, lambda vector: call("quad_over_lin", vector, below))
    squares = _reduced(
        translator, atom, lambda x: call("sum_squares", x), lambda x: Binary("^", _frobenius(x), number(2))
    )
    return squares if below == ONE else Binary("/", squares, below)


@rule("sum_largest")
def _sum_largest(translator: Translator, atom: Any) -> Tree:
    translator.require_lengths()
    if atom.k >= atom.args[0].size // atom.size:
        return _sum(translator, atom)
    return _reduced(translator, atom, lambda vector: call("sum_largest", vector, _exponent(atom.k)))


@rule("GeoMean", "geo_mean")
def _geometric_mean(translator: Translator, atom: Any) -> Tree:
    if is_weighted(atom):
        raise unsupported("the CVXPY atom geo_mean with unequal weights")
    if atom.args[0].size == atom.size:  # CVXPY asks no sign of a single entry
        return translator.tree(atom.args[0])
    return _reduced(translator, atom, lambda vector: call("geo_mean", vector))


def _form(translator: Translator, atom: Any, function: str) -> Callable[[Tree], Tree]:
    matrix = atom.args[1]
    if is_number(matrix):
        sign, tree = translator.names.form_matrix(matrix.value)
    else:
        sign, tree = 1, translator.symmetric_part(matrix)
    return lambda vector: call(function, vector, tree) if sign > 0 else negative(call(function, vector, tree))


@rule("QuadForm")
def _quadratic_form(translator: Translator, atom: Any) -> Tree:
    vector, matrix = atom.args
    if matrix.size == 1:
        return times(translator.tree(matrix), Binary("^", translator.tree(vector), number(2)))
    return _form(translator, atom, "quad_form")(translator.tree(vector))


@rule("MatrixFrac")
def _matrix_fraction(translator: Translator, atom: Any) -> Tree:
    above, matrix = atom.args
    if matrix.size == 1:
        return call("quad_over_lin", translator.tree(above), translator.tree(matrix))
    _require_symmetry(translator, matrix)
    form, shape = _form(translator, atom, "matrix_frac"), lengths(above.shape)
    if len(shape) < 2:
        return form(translator.tree(above))
    column = Subscript(translator.tree(above), (Keyword(":"), translator.names.indices[0]))
    return call("sum", For(form(column), translator.names.clauses(shape[1:])))


@rule("sigma_max", "normNuc")
def _matrix_norm(translator: Translator, atom: Any) -> Tree:
    tree = translator.tree(atom.args[0])
    if len(lengths(atom.args[0].shape)) < 2:
        return call("norm", tree)
    return call("norm", tree, Keyword("nuc") if kind(atom) == "normNuc" else number(2))


@rule("Trace")
def _trace(translator: Translator, atom: Any) -> Tree:
    tree = translator.tree(atom.args[0])
    return call("trace", tree) if atom.args[0].size > 1 else tree


@rule("log_det")
def _log_determinant(translator: Translator, atom: Any) -> Tree:
    return call("log_det" if atom.args[0].size > 1 else "log", translator.symmetric_part(atom.args[0]))


@rule("tr_inv")
def _trace_of_inverse(translator: Translator, atom: Any) -> Tree:
    matrix = translator.symmetric_part(atom.args[0])
    return call("trace", call("inv", matrix)) if atom.args[0].size > 1 else Binary("/", ONE, matrix)


@rule("lambda_max")
def _largest_eigenvalue(translator: Translator, atom: Any) -> Tree:
    _require_symmetry(translator, matrix := atom.args[0])
    return call("lambda_max", translator.symmetric_part(matrix)) if matrix.size > 1 else translator.tree(matrix)


def _require_symmetry(translator: Translator, matrix: Any) -> None:
    """As CVXPY does for some functions. The others see only the symmetric part."""
    if is_number(matrix):
        if asymmetry(dense(matrix.value)[None]):
            raise unsupported("a function of a symmetric matrix at a constant that is not symmetric")
    elif (tree := translator.tree(matrix)) is not translator.symmetric_part(matrix):
        place, clauses = translator.names.indices[:2], translator.names.clauses(matrix.shape)
        mirrored = Compare((Subscript(tree, place), Subscript(tree, place[::-1])), ("==",))
        symmetry = For(mirrored, clauses, Compare(place, ("<",)))
        if matrix.is_constant():
            translator.names.assume.append(plain(symmetry))
        else:
            translator.implied.append(symmetry)
