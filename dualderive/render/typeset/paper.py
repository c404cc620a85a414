"""A tree respelt as an author would write it: the format's functions become formulas, and signs are merged.

What comes out has the same value. A sum of one added term marks brackets that are to stay.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction

from dualderive.functions import Function, written_as
from dualderive.parse.catalogue import callable_named, of_matrices
from dualderive.render.templates import filled
from dualderive.render.typeset.complex import may_be_complex
from dualderive.render.typeset.extras import Entrywise, Sized
from dualderive.render.typeset.shapes import Shape, Shapes
from dualderive.syntax import (
    Apply,
    Binary,
    Bracket,
    Clause,
    Compare,
    Conditional,
    For,
    Keyword,
    Logic,
    Member,
    Name,
    Number,
    Range,
    Subscript,
    Sum,
    Transpose,
    Tree,
)
from dualderive.trees import (
    ONE,
    TWO,
    ZERO,
    call,
    conjugated,
    factors_of,
    multiplied,
    names_in,
    rewritten,
    signed,
    subtrees,
    unsigned,
)

_ONES = Apply("ones", (ONE,))  # sizes are not shown
_FILLED = {Shape.COLUMN: _ONES, Shape.ROW: Transpose(_ONES), Shape.MATRIX: Binary("*", _ONES, Transpose(_ONES))}


def _is_exact(tree: Tree) -> bool:
    return isinstance(tree, Number) and not tree.decimal


def _is_ones(tree: Tree) -> bool:
    bare = tree.operand if isinstance(tree, Transpose) else tree
    return isinstance(bare, Apply) and bare.function == "ones"


def _is_big(tree: Tree) -> bool:
    return isinstance(tree, Apply) and any(isinstance(argument, For) for argument in tree.arguments)


class Paper:
    def __init__(self, shapes: Shapes, all_definite: Callable[[], bool] = lambda: False) -> None:
        """`all_definite` says whether a true inverse may stand in each x' pinv(X) x."""
        self.shapes, self._all_definite = shapes, all_definite

    def __call__(self, tree: Tree) -> Tree:
        match tree:
            case Name() | Number() | Keyword():
                return tree
            case Binary("*", Number(value), Name()) if value != 1:  # most of a written-out linear program
                return tree
            case Sum():
                return self._sum(tree.terms)
            case Binary():
                return self._binary(tree.operator, self(tree.left), self(tree.right))
            case Subscript():
                plain = type(tree.base) is Name and all(type(index) is Name for index in tree.indices)
                return tree if plain else Subscript(self(tree.base), self._each(tree.indices))
            case Transpose():
                return self._transposed(self(tree.operand))
            case Apply():
                return self._call(tree)
            case For():
                inside = Paper(self.shapes.within(tree.clauses), self._all_definite)
                clauses = tuple(Clause(clause.names, inside(clause.over)) for clause in tree.clauses)
                return For(inside(tree.body), clauses, tree.condition and inside(tree.condition))
            case Compare():
                return self._comparison(self._each(tree.operands), tree.relations)
            case Conditional():
                sign, body = unsigned(self(tree.body))
                return signed(sign, Conditional(body, self(tree.condition)))
            case Range():
                return Range(self(tree.first), self(tree.last))
            case Bracket():
                return Bracket(self._each([self._sized(item, ("ones", "zeros")) for item in tree.items]))
            case Member():
                return replace(tree, items=self._each(tree.items))
            case Logic():
                return Logic(tree.operator, self._each(tree.operands))
        return tree

    def _each(self, trees: Sequence[Tree]) -> tuple[Tree, ...]:
        return tuple(map(self, trees))

    def _sum(self, terms: Sequence[tuple[int, Tree]]) -> Tree:
        found: list[tuple[int, Tree]] = []
        for sign, term in terms:
            spelt = self(term)
            # Brackets that the author put round added terms stay; those that respelling would bring in do not.
            if isinstance(spelt, Sum) and (len(spelt.terms) == 1 or (sign > 0 and not isinstance(term, Sum))):
                found += [(sign * own, part) for own, part in spelt.terms]
            else:
                found.append((sign, spelt))
        if len(found := _over_common_denominators(found)) == 1:
            return signed(*found[0])
        spread = self._spread([term for _, term in found], lambda _: True)
        return Sum(tuple((sign, term) for (sign, _), term in zip(found, spread, strict=True)))

    def _spread(self, trees: Sequence[Tree], wanted: Callable[[Tree], bool]) -> Sequence[Tree]:
        """Beside an array, a scalar is a multiple of the array of ones."""
        shapes = [self.shapes.of(tree) for tree in trees]
        if (ones := next((_FILLED[shape] for shape in shapes if shape is not Shape.SCALAR), None)) is None:
            return trees
        return [
            self._product(tree, ones) if shape is Shape.SCALAR and tree != ZERO and wanted(tree) else tree
            for tree, shape in zip(trees, shapes, strict=True)
        ]

    def _sized(self, tree: Tree, functions: Sequence[str]) -> Tree:
        """With the sizes of these constant arrays shown, unless a term beside them tells: ‖t𝟏ₙ‖, but ‖x − t𝟏‖."""

        def is_constant(part: Tree) -> bool:
            return type(part) is Apply and part.function in functions and part.function not in self.shapes.symbols

        def shown(part: Tree) -> Tree:
            return Sized(part.function, part.arguments) if isinstance(part, Apply) and is_constant(part) else part

        def tells(part: Tree) -> bool:
            part = part.operand if isinstance(part, Transpose) else part
            arrays = [term for _, term in part.terms] if isinstance(part, Sum) else factors_of(part)
            if arrays == [part]:
                return isinstance(part, Bracket) or not any(map(is_constant, subtrees(part)))
            arrays = [array for array in arrays if not self.shapes.is_scalar(array)]
            outer = not isinstance(part, Sum) and any(_is_ones(array) for array in arrays)
            return not outer and any(map(tells, arrays))

        whole = isinstance(tree, Name | For) or self.shapes.is_scalar(tree) or tells(tree)
        return tree if whole else rewritten(tree, shown)

    def _comparison(self, operands: Sequence[Tree], relations: tuple[str, ...]) -> Tree:
        bounds_a_matrix = "==" not in relations and Shape.MATRIX in map(self.shapes.of, operands)
        if "in" not in relations and "implies" not in relations and not bounds_a_matrix:
            operands = self._spread(
                operands, lambda side: "==" in relations or not isinstance(unsigned(side)[1], Number)
            )
        return Compare(tuple(operands), relations)

    def _binary(self, operator: str, left: Tree, right: Tree) -> Tree:
        if operator in ("^", ".^"):
            return self._power(left, right, entrywise=operator == ".^")
        if operator in ("/", "./"):
            return self._quotient(left, right)
        if operator == ".*":
            return self._entrywise(left, right)
        if operator == "@" and self.shapes.of(left) is Shape.COLUMN:
            left = self._transposed(left)
        return self._product(left, right)

    def _power(self, base: Tree, exponent: Tree, entrywise: bool = True) -> Tree:
        shape = self.shapes.of(base)
        if shape is Shape.MATRIX and not entrywise and exponent == signed(-1, ONE):
            return call("inv", base)
        if exponent == TWO:
            base = unsigned(base)[1]
        return Binary("^" if shape is Shape.SCALAR else ".^", base, exponent)

    def _transposed(self, tree: Tree) -> Tree:
        sign, bare = unsigned(tree)
        if self.shapes.is_scalar(bare):
            return signed(sign, conjugated(bare)) if may_be_complex(bare, self.shapes.symbols) else tree
        return signed(sign, bare.operand if isinstance(bare, Transpose) else Transpose(bare))

    def _entrywise(self, left: Tree, right: Tree) -> Tree:
        if self.shapes.is_scalar(left) or self.shapes.is_scalar(right):
            return self._product(left, right)
        (first, left), (second, right) = unsigned(left), unsigned(right)
        return signed(first * second, Binary(".*", left, right))

    def _product(self, left: Tree, right: Tree) -> Tree:
        (first, left), (second, right) = unsigned(left), unsigned(right)
        before, after = factors_of(left), factors_of(right)
        scalar = self.shapes.is_scalar
        form = (
            isinstance(left, Transpose) and isinstance(left.operand, Name | Subscript) and not any(map(scalar, after))
        )
        if len(after) > 1 and not (form or all(map(scalar, before)) or all(map(scalar, after))):
            after = [right]
        if not all(map(scalar, after)) and scalar(left) and not all(map(scalar, before)):
            inner = next(position for position, factor in enumerate(before) if not scalar(factor))
            before[inner:] = [Sum(((1, multiplied(before[inner:])),))]  # (aᵀx) b, which is not aᵀ x b
        if isinstance(inverse := before[-1], Apply) and inverse.function == "inv" and inverse == after[0]:
            before[-1], after = Binary("^", inverse.arguments[0], signed(-1, TWO)), after[1:]
        match before[-1], *after[:1]:
            case Apply("sqrt", [x]), Apply("sqrt", [y]) if scalar(x) and scalar(y):
                before[-1], after = call("sqrt", self._product(x, y)), after[1:]
        factors = [factor for factor in (*before, *after) if factor != ONE]
        if sum(isinstance(factor, Number) for factor in factors) == 1:
            factors.sort(key=lambda factor: not isinstance(factor, Number))
        match factors:
            case [Number(decimal=False) as number, Binary(operator="/") as quotient]:
                top, bottom = factors_of(quotient.left), factors_of(quotient.right)
                value = number.value * _take_number(top) / (_take_number(bottom) or 1)
                if value and bottom and ZERO not in factors_of(quotient.right):
                    numbers = Number(Fraction(value.numerator)), Number(Fraction(value.denominator))
                    sides = (self._product(n, multiplied(side)) for n, side in zip(numbers, (top, bottom), strict=True))
                    factors = [Binary("/", *sides)]
        return signed(first * second, multiplied(factors))

    def _quotient(self, top: Tree, bottom: Tree) -> Tree:
        """A minus stays below the line if it shows the domain, as in x²/(−ν)."""
        is_unknown = any((own := self.shapes.symbol(name)) and own.unknown for name in names_in(bottom))
        (first, top), (second, bottom) = unsigned(top), (1, bottom) if is_unknown else unsigned(bottom)
        return signed(first * second, self._positive_quotient(top, bottom))

    def _positive_quotient(self, top: Tree, bottom: Tree) -> Tree:
        if not self.shapes.is_scalar(bottom):
            return Binary("./", self._spread((top, bottom), lambda _: True)[0], bottom)
        if bottom == ONE:
            return top
        if isinstance(top, Number) and isinstance(bottom, Number) and _is_exact(top) and _is_exact(bottom):
            value = top.value / (bottom.value or 1)
            if value.numerator == top.value and value.denominator == bottom.value:
                return Number(value)
        factors = factors_of(top)
        beside = next((k for k, own in enumerate(factors) if _is_big(own) or not self.shapes.is_scalar(own)), None)
        if beside is None or (self.shapes.is_scalar(top) and not _is_big(factors[beside])):
            return Binary("/", top, bottom)
        return self._product(
            self._positive_quotient(multiplied(factors[:beside]), bottom), multiplied(factors[beside:])
        )

    def _call(self, tree: Apply) -> Tree:
        if isinstance(tree, Sized) and tree.function == "ones" and len(tree.arguments) == 2:
            rows, columns = (Sized("ones", (size,)) for size in self._each(tree.arguments))
            return Binary("*", rows, Transpose(columns))
        if type(tree) is not Apply or self.shapes.is_declared_function(tree.function):
            return replace(tree, arguments=self._each(tree.arguments))
        first, *others = tree.arguments
        if tree.function == "kron":
            first, *others = (self._sized(own, ("ones", "eye")) for own in tree.arguments)
        function = callable_named(tree.function, len(tree.arguments))
        if not (function and function.slots[:1] == ("vector",) and others) and self.shapes.is_scalar(tree):
            first = self._sized(first, ("ones", "eye"))
        if isinstance(function, Function):
            rank = None if isinstance(first, For) else sum(self.shapes.of(first).value)
            if function.slots[0] == "list" and not rank and may_be_complex(first, self.shapes.symbols):
                first = replace(first, body=call("abs", first.body)) if isinstance(first, For) else call("abs", first)
            inner = written_as(first.function) if isinstance(first, Apply) else None
            is_spectral = function.entrywise and inner and inner.vector_of  # the table knows it only by its name
            if (template := function.on_paper(rank, self._all_definite)) and not is_spectral:
                return self(filled(template, (first, *others), function.slots))
        arguments = self._each((first, *others))
        if self.shapes.of(first) is Shape.MATRIX and of_matrices(tree.function):
            return Entrywise(tree.function, arguments)
        return self._formula(tree.function, arguments) or Apply(tree.function, arguments)

    def _formula(self, function: str, arguments: Sequence[Tree]) -> Tree | None:
        match function, arguments:
            case "sum", [x]:
                return self._total(x)
            case "mean", [For(condition=None) as x] if count := _count(x.clauses):
                return self._product(self._quotient(ONE, count), self._total(x))
            case "dot", [x, y] if self.shapes.of(x) is not Shape.MATRIX:
                return self._product(self._transposed(x), y)
            case "ones", [_, _]:
                return _FILLED[Shape.MATRIX]
            case "sqrt", [Binary("^", Apply("norm" | "abs") as x, Number(value=2))]:
                return x
            case "abs", [x]:
                return call("abs", unsigned(x)[1])
            case "norm", [x, *_] if not isinstance(x, For) and self.shapes.is_scalar(x):
                return call("abs", unsigned(x)[1])
            case "norm", [x, *order]:
                return call("norm", unsigned(x)[1], *(order or (TWO,)))
        return None

    def _total(self, tree: Tree) -> Tree:
        if isinstance(tree, For):
            sign, body = unsigned(tree.body)
            return signed(sign, call("sum", replace(tree, body=body)))
        shape = self.shapes.of(tree)
        if shape is Shape.SCALAR:
            return tree
        summed = tree if shape is Shape.ROW else self._product(Transpose(_ONES), tree)
        return summed if shape is Shape.COLUMN else self._product(summed, _ONES)


def _over_common_denominators(terms: Sequence[tuple[int, Tree]]) -> list[tuple[int, Tree]]:
    """a/(1 + x) + b/(1 + x) as one fraction."""
    groups: dict[Tree | int, list[tuple[int, Tree]]] = {}
    for position, (sign, term) in enumerate(terms):
        shared = isinstance(term, Binary) and term.operator == "/" and isinstance(factors_of(term.right)[-1], Sum)
        groups.setdefault(term.right if shared and isinstance(term, Binary) else position, []).append((sign, term))
    found = []
    for bottom, ((first, term), *others) in groups.items():
        if others and isinstance(bottom, Tree):
            tops = ((first * sign, own.left) for sign, own in groups[bottom] if isinstance(own, Binary))
            term = Binary("/", Sum(tuple(tops)), bottom)
        found.append((first, term))
    return found


def _count(clauses: Sequence[Clause]) -> Tree | None:
    """Of the members of ranges that do not depend on each other."""
    indices = {Name(name) for clause in clauses for name in clause.names}
    counts: list[Tree] = []
    for clause in clauses:
        match clause.over:
            case over if not indices.isdisjoint(subtrees(over)):
                return None
            case Range(Number(value=1), count) | (Number() as count):
                counts.append(count)
            case Range(Number(first), Name() as last):
                counts.append(Sum(((1, last), (1 if first < 1 else -1, Number(abs(first - 1))))))
            case Name() | Subscript():
                counts.append(call("size", clause.over))
            case _:
                return None
    return multiplied(counts)


def _take_number(factors: list[Tree]) -> Fraction:
    first = factors[0]
    if isinstance(first, Number) and not first.decimal:
        del factors[0]
        return first.value
    return Fraction(1)
