"""From a SymPy expression to a syntax tree. A matrix with one column is a vector, and with one entry a scalar."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

import sympy
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from dualderive.errors import InputError, Unfinished
from dualderive.functions.function import of_sympy_class
from dualderive.parse.catalogue import function_names
from dualderive.parse.foreign_names import stems_of
from dualderive.render.sympy_nodes import TableFunction
from dualderive.sympy_import.symbols import Limit, Symbols
from dualderive.syntax import Binary, Bracket, Clause, Compare, Conditional, For, Keyword, Name, Range, Subscript, Tree
from dualderive.trees import ONE, add, call, negative, number, times, transposed

_MOST_DIGITS = 17


def lengths(matrix: Any) -> list[Any]:
    return [length for length in matrix.shape if length != 1]


def is_matrix(expression: Any) -> bool:
    return isinstance(expression, sympy.MatrixExpr)


class Translator:
    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        self.in_subscripts: set[Any] = set()  # the symbols that are not indices, in subscripts and in limits
        self.in_limits: set[Any] = set()
        self._limits: list[Limit] = []
        self._bound: dict[Any, Tree] = {}

    @contextmanager
    def within(self, limits: Sequence[Limit]) -> Iterator[tuple[Clause, ...]]:
        """The clauses for these limits, which run from the outermost, with their indices in force meanwhile."""
        outer, clauses = (self._limits[:], dict(self._bound), set(self.symbols.fresh.taken)), []
        for index, first, last in limits:
            if index in self._bound:
                raise InputError(f"the index {index} is bound twice, one inside the other", hint="use another inside")
            self.in_limits |= (first.free_symbols | last.free_symbols) - self._bound.keys()
            over = Range(self.tree(first), self.tree(last))
            name = self.symbols.fresh(("ijkl" if isinstance(index, sympy.Dummy) else stems_of(index.name)) or "ijkl")
            clauses.append(Clause((name,), over))
            self._limits.append((index, first, last))
            self._bound[index] = Name(name)
        yield tuple(clauses)
        self._limits, self._bound, self.symbols.fresh.taken = outer

    def tree(self, expression: Any) -> Tree:
        if expression in self._bound:
            return self._bound[expression]
        if is_matrix(expression):
            return self._matrix(expression)
        match expression:
            case sympy.Rational():
                return number(Fraction(expression.p, expression.q))
            case sympy.Float():
                fits = sympy.Float(float(expression)) == expression
                return number(Fraction(repr(float(expression)) if fits else str(expression)), decimal=True)
            case sympy.NumberSymbol():
                return self.tree(
                    sympy.exp(1, evaluate=False) if expression is sympy.E else expression.evalf(_MOST_DIGITS)
                )
            case sympy.Symbol():
                return Name(self.symbols.name(expression))
            case sympy.Idx() | sympy.IndexedBase():
                hint = "sum over an index, or put its limits after the constraint; give an array its subscripts"
                raise InputError(f"{expression} stands alone", hint=hint)
            case sympy.Indexed():
                self.symbols.note_use(expression, self._limits)
                return Subscript(Name(self.symbols.name(expression.base)), self._place(expression.indices))
            case MatrixElement():
                return self._element(*expression.args)
            case sympy.Add():
                return self._added(expression.as_ordered_terms())
            case sympy.Mul():
                return self._product(expression)
            case sympy.Pow():
                return self._power(expression)
            case sympy.Sum():
                return self._sum(expression)
            case sympy.conjugate() | sympy.re():  # every symbol is real
                return self.tree(expression.args[0])
            case sympy.KroneckerDelta():
                return Conditional(ONE, Compare(self._place(expression.args[:2]), ("==",)))
            case sympy.Trace() | sympy.Determinant():
                tree = self.tree(expression.arg)
                if not lengths(expression.arg):
                    return tree
                return call("trace", tree) if expression.func is sympy.Trace else self._call(expression)
        return self._call(expression)

    def _added(self, terms: Sequence[Any]) -> Tree:
        return add(*map(self.tree, sorted(terms, key=lambda term: bool(term.could_extract_minus_sign()))))

    def _place(self, indices: Sequence[Any]) -> tuple[Tree, ...]:
        self.in_subscripts |= sympy.Tuple(*indices).free_symbols - self._bound.keys()
        return tuple(map(self.tree, indices))

    def _element(self, matrix: Any, *indices: Any) -> Tree:
        place = [index + 1 for index, length in zip(indices, matrix.shape, strict=True) if length != 1]
        return Subscript(self.column(matrix), self._place(place)) if place else self.tree(matrix)

    def _product(self, product: Any) -> Tree:
        coefficient, rest = product.as_coeff_Mul()
        if coefficient.is_negative:
            return negative(self.tree(-coefficient * rest if coefficient != -1 else rest))
        factors = product.as_ordered_factors()
        below = [own for own in factors if own.is_Pow and own.exp.is_Number and own.exp < 0]
        tree = functools.reduce(
            times, [self.tree(own) for own in factors if own not in below] or [self.tree(sympy.S.One)]
        )
        for own in below:
            tree = Binary("/", tree, self.tree(sympy.Pow(own.base, -own.exp, evaluate=own.exp == -1)))
        return tree

    def _power(self, power: Any) -> Tree:
        base, exponent = power.args
        if exponent is sympy.S.Half:
            return call("sqrt", self.tree(base))
        if exponent == -1:
            return Binary("/", ONE, self.tree(base))
        if base.is_number and base.is_positive and not exponent.is_number:
            return self.tree(sympy.exp(sympy.log(base, evaluate=False) * exponent, evaluate=False))
        return Binary("^", self.tree(base), self.tree(exponent))

    def _sum(self, total: Any) -> Tree:
        body, limits = total.function, [tuple(limit) for limit in reversed(total.limits)]
        for k, (index, first, last) in enumerate(limits):
            if isinstance(index, sympy.Dummy) and first == 0:  # as SymPy writes a product's entry
                shift = {index: index - 1}
                body, limits[k] = body.xreplace(shift), (index, sympy.S.One, last + 1)
                limits[k + 1 :] = [tuple(part.xreplace(shift) for part in own) for own in limits[k + 1 :]]
        with self.within(limits) as clauses:
            return call("sum", For(self.tree(body), clauses))

    def _call(self, applied: Any) -> Tree:
        name = applied.func.__name__
        if not (isinstance(applied, AppliedUndef | TableFunction) and name in function_names()):
            name = (function := of_sympy_class(name)) and function.written
        if name is None:
            what = applied.func.__name__ if applied.args else applied
            raise Unfinished(f"cannot import SymPy's {what}: the problem format has no such thing")
        return call(name, *(Keyword("inf") if own is sympy.oo else self.tree(own) for own in applied.args))

    def column(self, expression: Any) -> Tree:
        """With a row turned into a vector."""
        is_row = is_matrix(expression) and expression.shape[0] == 1 != expression.shape[1]
        return transposed(self.tree(expression)) if is_row else self.tree(expression)

    def _matrix(self, matrix: Any) -> Tree:
        shape, is_row = lengths(matrix), matrix.shape[0] == 1 != matrix.shape[1]

        def oriented(tree: Tree) -> Tree:
            return transposed(tree) if is_row else tree

        match matrix:
            case sympy.MatrixSymbol():
                return oriented(Name(self.symbols.name(matrix)))
            case sympy.Transpose() | sympy.Adjoint():
                return transposed(self.tree(matrix.arg)) if shape else self.tree(matrix.arg)
            case sympy.MatAdd():
                return self._added(matrix.args)
            case sympy.MatMul():
                scale = sympy.Mul(*(own for own in matrix.args if not is_matrix(own)))
                tree = self.tree(-scale if scale.could_extract_minus_sign() else scale)
                tree = functools.reduce(times, map(self.tree, filter(is_matrix, matrix.args)), tree)
                return negative(tree) if scale.could_extract_minus_sign() else tree
            case sympy.MatPow() if not shape:
                return Binary("^", self.tree(matrix.base), self.tree(matrix.exp))
            case sympy.MatPow() if matrix.exp.is_Integer and matrix.exp != 0:
                base = self.tree(matrix.base) if matrix.exp > 0 else call("inv", self.tree(matrix.base))
                return functools.reduce(times, [base] * abs(int(matrix.exp)))
            case sympy.HadamardProduct():
                return oriented(functools.reduce(lambda a, b: times(a, b, ".*"), map(self.column, matrix.args)))
            case sympy.HadamardPower() if not is_matrix(matrix.exp):
                return oriented(Binary(".^", self.column(matrix.base), self.tree(matrix.exp)))
            case sympy.DiagMatrix():
                return call("diag", self.column(matrix.args[0])) if shape else self.tree(matrix.args[0])
            case sympy.Identity() if shape:
                return call("eye", self.tree(shape[0]))
            case sympy.ZeroMatrix() | sympy.OneMatrix() if shape:
                return oriented(call("zeros" if matrix.is_ZeroMatrix else "ones", *map(self.tree, shape)))
            case sympy.BlockMatrix() if len(shape) == 2:
                return Bracket(tuple(Bracket(tuple(map(self.tree, row))) for row in matrix.blocks.tolist()))
            case sympy.BlockMatrix() | sympy.MatrixBase() if len(shape) == 1:
                pieces = matrix.blocks if isinstance(matrix, sympy.BlockMatrix) else matrix
                return oriented(Bracket(tuple(map(self.column, pieces))))
            case sympy.MatrixBase() if shape:
                return Bracket(tuple(Bracket(tuple(map(self.tree, row))) for row in matrix.tolist()))
            case _ if not shape and isinstance(matrix, _KNOWN_BY_ENTRY):
                return self.tree(matrix[0, 0])
            case ElementwiseApplyFunction() | sympy.MatrixSlice():
                return oriented(self._by_entry(matrix))
        return self._call(matrix)

    def _by_entry(self, matrix: Any) -> Tree:
        indices = [sympy.S.One if length == 1 else sympy.Dummy(integer=True) for length in matrix.shape]
        limits = [
            (index, sympy.S.One, length) for index, length in zip(indices, matrix.shape, strict=True) if length != 1
        ]
        with self.within(limits) as clauses:
            tree = self.tree(matrix[tuple(index - 1 for index in indices)])
        for clause in reversed(clauses):
            tree = Bracket((For(tree, (clause,)),))
        return tree


_KNOWN_BY_ENTRY = (
    *(sympy.MatrixBase, sympy.BlockMatrix, sympy.Identity, sympy.ZeroMatrix, sympy.OneMatrix),
    *(ElementwiseApplyFunction, sympy.MatrixSlice),
)
