"""The SymPy nodes for what SymPy lacks: conditions in sums, lists over index sets, and the table's functions."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

import sympy
from sympy.logic.boolalg import BooleanFunction
from sympy.printing.precedence import PRECEDENCE

from dualderive.functions import TABLE
from dualderive.functions.libraries import np

# SymPy has no annotations, so its classes are `Any` here.
# mypy: disable-error-code="misc"


class BoundIndex(sympy.Symbol):
    """An index of a sum. It equals no plain Symbol, so `subs` and `diff` cannot confuse it with one of its name."""

    __slots__ = ()


class Member(BooleanFunction):
    """`Member(E, u, v)`: decided once the indices are numbers and E has been replaced by a `FiniteSet`."""

    @classmethod
    def eval(cls, subset: Any, *coordinates: Any) -> Any:
        if isinstance(subset, sympy.Set) and all(coordinate.is_Integer for coordinate in coordinates):
            return subset.contains(_point(coordinates))
        return None

    def __new__(cls, *arguments: Any, **options: Any) -> Any:
        arguments = tuple(map(sympy.sympify, arguments))
        decided = cls.eval(*arguments)
        return sympy.Basic.__new__(cls, *arguments) if decided is None else decided

    @property
    def binary_symbols(self) -> set[Any]:
        return set()

    def _sympystr(self, printer: Any) -> str:
        return f"({printer._print(_point(self.args[1:]))} in {printer._print(self.args[0])})"

    def _latex(self, printer: Any) -> str:
        return rf"{printer._print(_point(self.args[1:]))} \in {printer._print(self.args[0])}"


def _point(coordinates: tuple[Any, ...]) -> Any:
    return coordinates[0] if len(coordinates) == 1 else sympy.Tuple(*coordinates)


class When(sympy.Expr):
    """`When(body, condition, otherwise)`: a `Piecewise` that is safe in nested sums.

    `Sum` lifts a `Piecewise` out of the sums inside it, and the index in its condition is then no longer bound.
    """

    is_commutative = True
    precedence = PRECEDENCE["Atom"]

    def __new__(cls, body: Any, condition: Any, otherwise: Any = 0) -> Any:
        body, condition, otherwise = map(sympy.sympify, (body, condition, otherwise))
        if condition is sympy.false:
            return otherwise
        decided = condition is sympy.true or body == otherwise
        return body if decided else sympy.Expr.__new__(cls, body, condition, otherwise)

    def _eval_derivative(self, symbol: Any) -> Any:
        body, condition, otherwise = self.args
        return When(body.diff(symbol), condition, otherwise.diff(symbol))

    def _sympystr(self, printer: Any) -> str:
        return "({} if {} else {})".format(*map(printer._print, self.args))

    def _latex(self, printer: Any) -> str:
        body, condition, otherwise = map(printer._print, self.args)
        return rf"\begin{{cases}} {body} & \text{{if }} {condition} \\ {otherwise} & \text{{otherwise}} \end{{cases}}"


class Listing(sympy.Expr):
    """`Listing(body, condition, (i, first, last), ...)`: a vector or matrix argument, outermost index first."""

    is_commutative = True
    precedence = PRECEDENCE["Atom"]

    @property
    def bound_symbols(self) -> list[Any]:
        return [limit[0] for limit in self.args[2:]]

    @property
    def free_symbols(self) -> set[Any]:
        bound = self.bound_symbols
        return {symbol for part in self.args for symbol in part.free_symbols if not symbol.has(*bound)}

    def doit(self, **hints: Any) -> Any:
        """The entries, once their number is known: a matrix for two indices with no condition, else a column."""
        try:
            points = list(_points(self.args[2:], {}))
            kept = [point for point in points if bool(self.args[1].subs(point).doit() is sympy.true)]
            dropped = [point for point in points if self.args[1].subs(point).doit() is sympy.false]
        except TypeError:
            return self
        if len(kept) + len(dropped) < len(points):
            return self
        entries = [self.args[0].subs(point).doit(**hints) for point in kept]
        rows = len({point[self.bound_symbols[0]] for point in kept})
        inner_limits = self.args[-1][1:]
        rectangular = len(self.args) == 4 and not dropped and not any(e.has(self.args[2][0]) for e in inner_limits)
        if rectangular and entries:
            return Entries(
                *(sympy.Tuple(*entries[k : k + len(kept) // rows]) for k in range(0, len(kept), len(kept) // rows))
            )
        return Entries(*entries)

    def _whole(self) -> Any:
        """The array that it lists, if it is nothing more."""
        body = self.args[0]
        plain = isinstance(body, sympy.Indexed) and list(body.indices) == self.bound_symbols
        limits = [(first, last) for _, first, last in self.args[2:]]
        whole = plain and self.args[1] is sympy.true and body.base.shape and limits == [(1, n) for n in body.base.shape]
        return body.base if whole else None

    def _sympystr(self, printer: Any) -> str:
        show = printer._print
        if self._whole() is not None:
            return str(show(self._whole()))
        clauses = ", ".join(f"{show(index)} in {show(first)}..{show(last)}" for index, first, last in self.args[2:])
        return (
            f"[{show(self.args[0])} for {clauses}{'' if self.args[1] is sympy.true else f' if {show(self.args[1])}'}]"
        )

    def _latex(self, printer: Any) -> str:
        show = printer._print
        if self._whole() is not None:
            return str(show(self._whole()))
        ranges = [rf"{show(index)} = {show(first)}, \ldots, {show(last)}" for index, first, last in self.args[2:]]
        under = r";\ ".join(ranges + [show(self.args[1])] * (self.args[1] is not sympy.true))
        return rf"\left[{show(self.args[0])}\right]_{{{under}}}"


def _points(limits: tuple[Any, ...], point: dict[Any, Any]) -> Iterator[dict[Any, Any]]:
    """Raises TypeError at a limit that is not yet a number."""
    if not limits:
        yield point
        return
    index, first, last = limits[0]
    for value in range(int(first.subs(point).doit()), int(last.subs(point).doit()) + 1):
        yield from _points(limits[1:], {**point, index: sympy.Integer(value)})


class Entries(sympy.Expr):
    """A vector's entries, or a matrix's rows as tuples."""

    is_commutative = True
    precedence = PRECEDENCE["Atom"]

    def _sympystr(self, printer: Any) -> str:
        return f"[{', '.join(map(printer._print, self.args))}]"

    def _latex(self, printer: Any) -> str:
        return str(printer._print(sympy.Matrix(self.args)))


class TableFunction(sympy.Function):
    """A function of the table. It takes a value under `evalf`, once `subs` and `doit` have left only numbers in it.

    A matrix-valued one has the row and the column of its entry as its last two arguments.
    """

    is_commutative = True

    def _eval_evalf(self, precision: int) -> Any:
        function = TABLE[type(self).__name__]
        try:
            arrays = [np.array(_numbers(argument.doit()), float) for argument in self.args]
        except TypeError:
            return None
        if function.matrix_valued:
            *arrays, row, column = arrays
            return sympy.Float(function.evaluate(*arrays)[int(row) - 1, int(column) - 1])
        if function.slots[0] == "list":
            arrays[0] = arrays[0].ravel()
        return sympy.Float(float(function.evaluate(*arrays)))

    def _formula(self, arguments: Any) -> Any:
        """It differs from the function only at the edge of the domain, where it has no value."""
        function = TABLE[type(self).__name__]
        return function.formula(sympy, *arguments) if function.entrywise else None

    def _eval_rewrite(self, rule: Any, arguments: Any, **hints: Any) -> Any:
        return self._formula(arguments) if rule is sympy.log else None

    def _eval_derivative(self, symbol: Any) -> Any:
        return None if (formula := self._formula(self.args)) is None else formula.diff(symbol)

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        name = type(self).__name__.replace("_", r"\_")
        text = rf"\operatorname{{{name}}}\left({', '.join(map(printer._print, self.args))}\right)"
        return text if exp is None else f"{text}^{{{exp}}}"


def _numbers(value: Any) -> Any:
    return [_numbers(item) for item in value.args] if isinstance(value, Entries | sympy.Tuple) else float(value)


@functools.cache
def table_function(name: str) -> Any:
    return type(name, (TableFunction,), {})
