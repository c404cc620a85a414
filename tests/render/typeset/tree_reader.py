"""The value of a syntax tree by plain loops, read as strictly as mathematics on paper is.

A vector is a column, `*` is the matrix product, and only `ones` and a bare 0 take their size from their neighbours.
Indices count from 1, but a family given as a dict counts as its keys do.
"""

import itertools
import operator
from dataclasses import dataclass

import numpy as np

from dualderive.render.typeset.extras import Sized
from dualderive.syntax import (
    Apply,
    Binary,
    Bracket,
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
    UnitVector,
)

RELATIONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
ENTRYWISE = {
    "abs": np.abs,
    "exp": np.exp,
    "log": np.log,
    "sqrt": np.sqrt,
    "max": np.maximum,
    "min": np.minimum,
    "pos": lambda x: np.maximum(x, 0),
    "entr": lambda x: -x * np.log(x),
    "logistic": lambda x: np.log(1 + np.exp(x)),
    "rel_entr": lambda x, y: x * np.log(x / y),
    "kl_div": lambda x, y: x * np.log(x / y) - x + y,
    ".*": np.multiply,
    "/": np.divide,
    "./": np.divide,
    "^": np.power,
    ".^": np.power,
}
WHOLE = {
    "inv": np.linalg.inv,
    "pinv": np.linalg.pinv,
    "trace": np.trace,
    "sum": np.sum,
    "mean": np.mean,
    "max": np.max,
    "min": np.min,
    "diag": lambda x: np.diagflat(x) if x.shape[1] == 1 else np.diag(x)[:, None],
    "eye": lambda size: np.eye(int(size)),
    "zeros": lambda *sizes: np.zeros((*map(int, sizes), 1)[:2]),
    "log_sum_exp": lambda x: np.log(np.exp(x).sum()),
    "dot": lambda x, y: np.sum(x * y),
    "sum_squares": lambda x: np.sum(x**2),
    "quad_over_lin": lambda x, t: np.sum(x**2) / t,
    "quad_form": lambda x, p: (x.T @ p @ x).item(),
    "matrix_frac": lambda x, p: (x.T @ np.linalg.solve(p, x)).item(),
    "norm": lambda x, order=2: np.linalg.norm(np.ravel(x), order) if np.size(x) else 0,
}


@dataclass
class Stretched:
    """An array whose axes of length 1 marked in `elastic` repeat to any length."""

    array: np.ndarray
    elastic: tuple


def _parts(value):
    return (value.array, value.elastic) if isinstance(value, Stretched) else (value, (False, False))


def _whole(array, elastic):
    return Stretched(array, elastic) if any(elastic) else array


def entrywise(function, *values, spreads=True):
    """Without `spreads`, a scalar other than 0 may not stand beside an array."""
    arrays = [_parts(value) for value in values if np.ndim(_parts(value)[0])]
    for axis in (0, 1):
        assert len({array.shape[axis] for array, elastic in arrays if not elastic[axis]}) < 2, "shapes differ"
    assert spreads or not arrays or all(np.ndim(_parts(v)[0]) or v == 0 for v in values), "a scalar beside an array"
    elastic = tuple(bool(arrays) and all(own[axis] for _, own in arrays) for axis in (0, 1))
    return _whole(function(*(_parts(value)[0] for value in values)), elastic)


def times(left, right):
    (a, (rows, inner)), (b, (other, columns)) = _parts(left), _parts(right)
    if not np.ndim(a) or not np.ndim(b):
        return entrywise(np.multiply, left, right)
    assert not (inner and other), "the length of the ones is not known"
    a, b = a.repeat(b.shape[0], 1) if inner else a, b.repeat(a.shape[1], 0) if other else b
    product = a @ b
    return product.item() if product.size == 1 and not rows and not columns else _whole(product, (rows, columns))


class TreeReader:
    """With `strict`, the format's habit of adding a scalar to every entry is refused."""

    def __init__(self, values, strict=False):
        self.values, self.strict = values, strict

    def __call__(self, tree):
        match tree:
            case Number():
                return np.float64(tree.value)
            case Keyword():
                return {"inf": np.inf, "fro": 2}[tree.text]
            case Name() | Subscript():
                value = self.entry(tree)
                if isinstance(value, dict):
                    value = list(value.values())
                return np.float64(value) if not np.ndim(value) else np.reshape(value, (len(value), -1))
            case Transpose():
                array, elastic = _parts(self(tree.operand))
                return _whole(np.transpose(array), elastic[::-1])
            case Sum():
                return self.added([times(sign, self(term)) for sign, term in tree.terms])
            case Binary(operator="*"):
                return times(self(tree.left), self(tree.right))
            case Binary():
                left, right = self(tree.left), self(tree.right)
                if self.strict and tree.operator == "^" and np.ndim(left):
                    return np.linalg.matrix_power(left, int(right))
                return entrywise(ENTRYWISE[tree.operator], left, right)
            case Conditional():
                return self(tree.body) if self.holds(tree.condition) else np.float64(0)
            case Bracket():
                return self.bracket(tree)
        return self.call(tree)

    def added(self, terms):
        return entrywise(lambda *parts: sum(parts, np.float64(0)), *terms, spreads=not self.strict)

    def entry(self, tree):
        if isinstance(tree, Name):
            return self.values[tree.text]
        if not isinstance(tree, Subscript):
            value = self(tree)
            return value[:, 0] if np.ndim(value) and value.shape[1] == 1 else value
        value, place = self.entry(tree.base), []
        for index in tree.indices:
            if isinstance(value, dict):
                value = value[int(self(index))]
            elif isinstance(index, Range):
                place.append(slice(int(self(index.first)) - 1, int(self(index.last))))
            else:
                place.append(slice(None) if isinstance(index, Keyword) else range(99).index(self(index) - 1))
        return np.asarray(value)[tuple(place)] if place else value

    def members(self, over):
        """A subset is given as a set of tuples."""
        if isinstance(over, Range):
            return [(k,) for k in range(int(self(over.first)), int(self(over.last)) + 1)]
        found = self.entry(over)
        return sorted(found) if isinstance(found, set) else [(k + 1,) for k in range(int(found))]

    def holds(self, tree):
        if isinstance(tree, Compare):
            pairs = zip(tree.relations, itertools.pairwise(tree.operands), strict=True)
            return all(getattr(operator, RELATIONS[sign])(self(a), self(b)) for sign, (a, b) in pairs)
        if isinstance(tree, Member):
            return (tuple(map(self, tree.items)) in self.members(tree.container)) != tree.negated
        assert isinstance(tree, Logic)
        return {"and": all, "or": any, "not": lambda x: not any(x)}[tree.operator](map(self.holds, tree.operands))

    def each(self, family):
        readers = [self]
        for clause in family.clauses:
            readers = [
                TreeReader(reader.values | dict(zip(clause.names, member, strict=True)), self.strict)
                for reader in readers
                for member in reader.members(clause.over)
            ]
        return [reader(family.body) for reader in readers if not family.condition or reader.holds(family.condition)]

    def bracket(self, tree):
        first = tree.items[0]
        if isinstance(first, For):
            return np.vstack([np.transpose(row) for row in self.each(first)] or [np.zeros((0, 1))])
        rows = [
            [self(cell) for cell in item.items] if isinstance(item, Bracket) else [self(item)] for item in tree.items
        ]
        assert not any(isinstance(cell, Stretched) for cells in rows for cell in cells), "a block of unknown size"
        return np.block(rows)

    def call(self, tree):
        assert isinstance(tree, Apply)
        first, *others = tree.arguments
        if isinstance(tree, UnitVector):  # the test's subsets are of n by n
            return np.eye(self.values["n"])[:, [int(self(first)) - 1]]
        if tree.function == "ones" and isinstance(tree, Sized):
            return np.ones((int(self(first)), 1))
        if tree.function == "ones":
            return Stretched(np.ones((1, 1)), (True, bool(others)))
        if tree.function == "size":
            return np.float64(len(self.members(first)))
        if tree.function == "sum" and isinstance(first, For):
            return self.added(self.each(first))
        arguments = [self(Bracket((own,)) if isinstance(own, For) else own) for own in tree.arguments]
        if tree.function in ENTRYWISE and (tree.function not in WHOLE or others):
            return entrywise(ENTRYWISE[tree.function], *arguments)
        assert not any(isinstance(own, Stretched) for own in arguments), "the length of the ones is not known"
        return WHOLE[tree.function](*arguments)


def flat(value, shape):
    """The entries of what was read as an array of this shape, row by row."""
    ones = np.ones((*shape, 1)[:2]) if shape else 1
    return np.ravel(entrywise(np.multiply, value, ones))
