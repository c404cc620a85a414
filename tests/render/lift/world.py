"""One problem with every kind of symbol, numbers for it, and random expressions over it in index form."""

import functools
import random
from fractions import Fraction

import numpy as np

from dualderive.expr import (
    ONE,
    Array,
    Domain,
    Family,
    Group,
    Index,
    Product,
    between,
    compare,
    constant,
    either,
    member,
    total,
)
from dualderive.functions import TABLE
from dualderive.functions.of_parameters import INV
from dualderive.numeric.evaluate import evaluate
from dualderive.numeric.instance import Instance
from dualderive.parse import parse_problem

DECLARATIONS = """
sets:
  E: subset(n, n)
  S[j in m]: subset(n)
parameters:
  A, B: matrix(m, n)
  C: matrix(n, n)
  P: pd matrix(n, n)
  b: vector(m)
  c: vector(n)
  q: positive vector(n)
  a[i in m]: vector(n)
  F[i in m]: symmetric matrix(n, n)
  cost[(u, v) in E]: scalar
  loss[i in m, y in Y[i]]: scalar
  r, T: positive
  s: scalar
  pick: member(n)
assume:
  - n >= 2
variables:
  x, z: vector(n)
  p: nonnegative vector(n)
  nu: vector(m)
  X: symmetric matrix(n, n)
  W: matrix(m, n)
  f[(u, v) in E]: scalar
  alpha[i in m, y in Y[i]]: scalar
  level[t in 0..n]: scalar
  t: nonnegative
  w: scalar
"""
OBJECTIVES = {
    "matrices": "c' * x + trace(C * X)",
    "entrywise": "sum(q .* x) + 0.5 * sum(x[2..n]) + ones(n)' * z + sum_squares(x) + sum(level[k] for k in n)",
    "blocks": "norm([x, z, t])",
    "sums": "sum(c[j] * x[j] for j in n)",
}
SIZES = {"m": 2, "n": 4}


@functools.cache
def world(style):
    return parse_problem(f"{DECLARATIONS}minimize: {OBJECTIVES[style]}\n")


@functools.cache
def numbers():
    """Values for the data and the variables, by name."""
    draw, m, n = np.random.default_rng(0), SIZES["m"], SIZES["n"]

    def definite():
        root = draw.normal(size=(n, n))
        return root @ root.T + np.eye(n)

    shapes = {"A": (m, n), "B": (m, n), "C": (n, n), "b": m, "c": n, "a": (m, n), "cost": 5, "x": n, "z": n, "nu": m}
    found = {name: draw.normal(size=shape) for name, shape in (shapes | {"W": (m, n), "f": 5, "alpha": 5}).items()}
    found |= {"q": draw.uniform(1, 2, n), "p": draw.uniform(0.1, 0.9, n), "level": draw.normal(size=n + 1)}
    found |= {"P": definite(), "X": definite(), "F": [definite() for _ in range(m)], "Y": [3, 2], "pick": 3}
    found |= {"E": [[1, 2], [2, 3], [3, 1], [2, 2], [1, 3]], "S": [[1, 4], []], "loss": [[1, -2, 3], [0.5, 4]]}
    return found | {"r": 1.3, "T": 1.7, "s": -0.6, "t": 0.8, "w": -1.1} | SIZES


@functools.cache
def numbers_by_index():
    """With each ragged or sparse family as a dict, and each subset as a set of tuples."""
    found = dict(numbers())
    arcs, labels = found["E"], iter(found["alpha"])
    for name in ("f", "cost"):
        entries = list(zip(arcs, found[name], strict=True))
        found[name] = {tail: {v: value for (u, v), value in entries if u == tail} for tail, _ in arcs}
    found["alpha"] = {i: [next(labels) for _ in range(count)] for i, count in enumerate(found["Y"], 1)}
    found["loss"], found["level"] = dict(enumerate(found["loss"], 1)), dict(enumerate(found["level"]))
    found["E"], found["S"] = set(map(tuple, arcs)), {j: {(i,) for i in own} for j, own in enumerate(found["S"], 1)}
    return found


@functools.cache
def _instance(style):
    problem = world(style)
    return Instance(problem, numbers()), point_of(problem)


def point_of(problem):
    return {variable: np.asarray(numbers()[variable.name], float) for variable in problem.variables}


def values(family, style="matrices"):
    instance, point = _instance(style)
    with np.errstate(all="ignore"):
        return evaluate(family, instance, point)


class Inventor:
    """Draws expressions whose indices stay in range. A scope lists what may stand for an index of n or of m."""

    def __init__(self, seed, style="matrices"):
        self.draw = random.Random(seed)
        self.symbols = {symbol.name: symbol for symbol in world(style).symbols}
        self.n, self.m = self.at("n"), self.at("m")

    def at(self, name, *place):
        return self.symbols[name].at(*place)

    def family(self, rank):
        sizes = [self.draw.choice("nnm") for _ in range(rank)]
        domain = Domain.of_shape(*map(self.at, sizes))
        return Family(domain, self.expr(list(zip(sizes, domain.entries, strict=True)), 2))

    def expr(self, scope, depth):
        terms = [self.term(scope, depth) for _ in range(self.draw.choice((1, 1, 2, 3)))]
        return total(terms)

    def term(self, scope, depth):
        """A sum over one domain, whose terms often share a factor."""
        draw, domain, scope, extras = self.draw, Domain(), list(scope), []
        for _ in range(draw.choice((0, 1, 1, 1, 2, 2, 3) if depth > 1 else (0, 0, 1))):
            domain *= self.loop(scope, extras)
        if scope and draw.random() < 0.2:
            domain *= self.test(scope)
        shared = self.monomial(scope, extras, depth)
        rests = [self.monomial(scope, extras, 0) for _ in range(draw.choice((0, 0, 2, 3)))]
        return domain.sum(shared * (total(rests) if rests else ONE))

    def loop(self, scope, extras):
        draw, index = self.draw, Index.fresh(self.draw.choice("ijxn"))
        i, kind = index.expr, draw.choice("nnnnnnmmmm2TESY0")
        rows, columns = ([own for size, own in scope if size == wanted] for wanted in "mn")
        if kind == "E":
            other = Index.fresh("v")
            indices, ends = ((index,), (draw.choice(columns), i)) if columns else ((index, other), (i, other.expr))
            scope += [("n", own.expr) for own in indices]
            extras += [self.at("f", *ends), self.at("cost", *ends)]
            return Domain(indices, (member(self.symbols["E"], *ends),))
        if kind == "S" and rows:
            scope.append(("n", i))
            return Domain((index,), (member(self.symbols["S"], rows[0], i),))
        if kind == "Y" and rows:
            extras += [self.at("alpha", rows[0], i), self.at("loss", rows[0], i), self.at("Y", rows[0])]
            return Domain((index,), between(ONE, i, self.at("Y", rows[0])))
        if kind == "0":
            extras += [self.at("level", i), i]
            return Domain((index,), between(0 * ONE, i, self.n))
        if kind == "2":
            scope += [("n", i), ("n", i - 1)]
            return Domain((index,), between(2 * ONE, i, self.n))
        scope.append(("m" if kind == "m" else "n", i))
        last = self.m if kind == "m" else draw.choice(columns) if kind == "T" and columns else self.n
        return Domain((index,), between(ONE, i, last))

    def test(self, scope):
        draw = self.draw
        (size, i), (_, j) = draw.choice(scope), draw.choice(scope)
        kind = draw.randrange(5)
        if kind == 0:
            scope.append((size, i - 1))
            return Domain((), (compare(i, ">", ONE),))
        if kind == 1:
            return Domain((), either((compare(i, "==", ONE),), (compare(i, "!=", j), compare(self.at("s"), "<", ONE))))
        if kind == 2:
            return Domain((), (compare(self.at("c" if size == "n" else "b", i), ">", self.at("s")),))
        return Domain((), (compare(i, draw.choice(("==", "==", "!=", "<", "<=")), draw.choice((j, j, ONE * 2))),))

    def monomial(self, scope, extras, depth):
        found = constant(self.draw.choice((1, 1, 1, -1, -1, 2, Fraction(1, 2), Fraction(-2, 3))))
        for _ in range(self.draw.choice((1, 2, 2, 3) if depth else (0, 1, 1, 2))):
            found *= self.factor(scope, extras, depth)
        return found

    def index(self, scope, size):
        own = [index for kind, index in scope if kind == size]
        return self.draw.choice(own) if own else self.at("pick") if size == "n" else ONE

    def factor(self, scope, extras, depth):
        draw, roll = self.draw, self.draw.random()
        if extras and roll < 0.3:
            return draw.choice(extras)
        if depth and roll > 0.8:
            return self.compound(scope, depth - 1)
        if not scope or roll < 0.15:
            scalar = self.at(draw.choice("rstwn"))
            return draw.choice((scalar, scalar, self.at("r") ** -1, (self.at("r") + self.n) ** -1))
        i, j, k = self.index(scope, "m"), self.index(scope, "n"), self.index(scope, "n")
        of_n = [self.at(name, j) for name in "cqxzp"] + [self.at(name, j, k) for name in "CPX"]
        of_n += [self.at("q", j) ** -1, INV.of(self.matrix("P")).at(j, k)]
        of_m = [self.at(name, i) for name in ("b", "nu")]
        of_both = [*(self.at(name, i, j) for name in "ABWa"), self.at("F", i, j, k)]
        sizes = {size for size, _ in scope}
        return draw.choice(of_n * ("n" in sizes) + of_m * ("m" in sizes) + of_both * 3 * (len(sizes) == 2))

    def matrix(self, name):
        return Array.of(self.symbols[name].entry, self.symbols[name].domain)

    def compound(self, scope, depth):
        draw, kind = self.draw, self.draw.randrange(7)
        inner = self.expr(scope, depth)
        if kind == 0 and inner.unknown:
            return Product(1, (), (), {Group(inner): draw.choice((1, 1, 2))}).close()
        if kind == 1:
            return TABLE[draw.choice(("square", "square", "abs", "pos", "logistic"))](inner)
        if kind == 2:
            return TABLE[draw.choice(("maximum", "minimum"))](inner, self.expr(scope, 0))
        positive = draw.choice((self.at("p", self.index(scope, "n")), self.at("t"), 2 * self.at("t") + self.at("r")))
        if kind == 3:
            return draw.choice((TABLE["entr"](positive), TABLE["log"](positive), TABLE["power"](positive, -ONE)))
        if kind == 4:
            return TABLE[draw.choice(("logistic", "square"))](inner - draw.choice((0, 1)) * positive, scale=positive)
        inside, extras, domain = list(scope), [], Domain()
        for _ in range(draw.choice((1, 1, 1, 2))):
            domain *= self.loop(inside, extras)
        listed = Array.of(self.monomial(inside, extras, 0) + self.expr(inside, 0), domain)
        return TABLE[draw.choice(("norm1", "norm2", "norm_inf", "sum_squares"))](listed)
