"""Brackets and signs: what is printed, read back, has the value of the tree."""

import random
import re
from fractions import Fraction

import numpy as np
import pytest
from render.typeset.paper_reader import SIZE, read_latex, read_text
from render.typeset.tree_reader import TreeReader

from dualderive.expr import Domain, Symbol
from dualderive.render.plain import plain
from dualderive.render.typeset.boxes import wrap
from dualderive.render.typeset.latex import Latex
from dualderive.render.typeset.markdown import Markdown
from dualderive.render.typeset.names import Names
from dualderive.render.typeset.notation import Style
from dualderive.render.typeset.paper import Paper
from dualderive.render.typeset.printer import Printer
from dualderive.render.typeset.shapes import Shapes
from dualderive.render.typeset.terminal import Terminal
from dualderive.syntax import Binary, Clause, For, Keyword, Name, Number, Subscript, Sum, Transpose
from dualderive.trees import call

N = Symbol("n", "size")
RANKS = {"a": 0, "b": 0, "c": 0, "x": 1, "y": 1, "A": 2}
SYMBOLS = {"n": N} | {name: Symbol(name, "parameter", Domain.of_shape(*[N.entry] * k)) for name, k in RANKS.items()}


class Trees:
    def __init__(self, seed):
        self.random, self.indices = random.Random(seed), []

    def pick(self, *makers):
        return self.random.choice(makers)()

    def number(self):
        value = self.random.choice([1, 1, 2, 3, 12, Fraction(1, 2), Fraction(2, 3), Fraction(5, 4), 25 * 10**6])
        return Number(Fraction(value), decimal=self.random.random() < 0.2)

    def added(self, make):
        return Sum(tuple((self.random.choice((1, -1)), make()) for _ in range(self.random.randint(1, 3))))

    def summed(self, depth):
        index = "ij"[len(self.indices) % 2]
        self.indices.append(index)
        family = For(self.scalar(depth), (Clause((index,), Name("n")),))
        self.indices.pop()
        return call(self.random.choice(("sum", "sum", "mean", "sum_squares", "log_sum_exp")), family)

    def scalar(self, depth):
        choice = self.random.choice
        if depth <= 0:
            entries = [Subscript(Name(choice("xy")), (Name(index),)) for index in self.indices]
            return choice([self.number(), Name(choice("abc")), *entries])
        s, v = (lambda: self.scalar(depth - choice((1, 1, 2, 3)))), (lambda: self.vector(depth - 2))
        return self.pick(
            lambda: self.added(s),
            lambda: self.added(s),
            lambda: Binary("*", s(), s()),
            lambda: Binary("*", s(), s()),
            lambda: Binary("/", s(), s()),
            lambda: Binary("^", s(), choice([Number(Fraction(2)), Number(Fraction(3)), self.added(self.number)])),
            lambda: call(choice(("abs", "exp", "log", "sqrt", "pos", "entr", "logistic", "norm")), s()),
            lambda: call(choice(("max", "rel_entr", "kl_div", "quad_over_lin")), s(), s()),
            lambda: self.summed(depth - 1),
            lambda: choice([call("dot", v(), v()), Binary("*", Transpose(v()), v()), call("quad_over_lin", v(), s())]),
            lambda: call(choice(("quad_form", "matrix_frac")), v(), self.matrix()),
            lambda: choice([call(choice(("sum", "sum_squares", "norm")), v()), call("norm", v(), Keyword("inf"))]),
        )

    def matrix(self):
        return self.random.choice([Name("A"), Transpose(Name("A")), call("inv", Transpose(Name("A")))])

    def vector(self, depth):
        if depth <= 0:
            return Name(self.random.choice("xy"))
        s, v = (lambda: self.scalar(depth - 1)), (lambda: self.vector(depth - 1))
        return self.pick(
            lambda: self.added(v),
            lambda: Sum(((1, v()), (-1, s()))),
            lambda: Binary("*", s(), v()),
            lambda: Binary(self.random.choice("*/"), v(), s()),
            lambda: Binary("*", self.matrix(), v()),
            lambda: Binary(self.random.choice((".*", "./")), v(), v()),
            lambda: Binary("^", v(), Number(Fraction(2))),
        )


def samples(count):
    """Trees with a value, and the point at which they have it."""
    for seed in range(count):
        numbers, trees = np.random.default_rng(seed), Trees(seed)
        values = {name: numbers.uniform(0.5, 2, [(), (SIZE, 1), (SIZE, SIZE)][k]) for name, k in RANKS.items()}
        values = {name: value[()] for name, value in values.items()} | {"n": np.float64(SIZE)}
        tree = trees.vector(3) if seed % 4 == 0 else trees.scalar(2 + seed % 3)
        try:
            with np.errstate(all="raise"):
                yield tree, values, TreeReader({name: np.squeeze(value) for name, value in values.items()})(tree)
        except (FloatingPointError, ValueError):
            continue


def printed(tree, notation, style=Style.DISPLAY, room=None):
    printer = Printer(Names(notation, SYMBOLS, {}), style, room or notation.room)
    return printer.box(Paper(Shapes(SYMBOLS), all_definite=lambda: True)(tree))


@pytest.fixture(scope="module")
def cases():
    found = list(samples(900))
    assert len(found) > 600
    return found


@pytest.mark.parametrize(
    ("notation", "style", "room", "read"),
    [
        (Terminal(100), Style.DISPLAY, None, read_text),
        (Latex(), Style.DISPLAY, None, read_latex),
        (Latex(), Style.DISPLAY, 4, read_latex),
        (Latex(), Style.INLINE, None, read_latex),
        (Markdown(), Style.DISPLAY, None, read_latex),
    ],
    ids=["text", "latex", "latex-narrow", "latex-inline", "markdown"],
)
def test_what_is_printed_has_the_value_of_the_tree(cases, notation, style, room, read):
    for tree, values, expected in cases:
        source = notation.write(printed(tree, notation, style, room))
        try:
            found = read(source, values)
        except (AssertionError, KeyError, ValueError) as error:
            pytest.fail(f"{plain(tree)} as {source}: {error}")
        assert np.allclose(found, expected, rtol=1e-7), f"{plain(tree)} as {source}"


def test_signs_are_merged_and_no_factor_is_one(cases):
    notation = Latex()
    for tree, _, _ in cases:
        source = notation.write(printed(tree, notation))
        assert not re.search(r"(?<!_)[-+] *[-+]|(?<![\d./_^])1 *\\cdot|\\cdot *1(?![\d./^])", source), source


def test_breaking_lines_keeps_the_value_and_fits(cases):
    notation = Terminal(100)
    for tree, values, expected in cases:
        lines = wrap(printed(tree, notation), 24, notation.space("quad"))
        assert max(line.width for line in lines) <= 24, plain(tree)
        assert np.allclose(read_text(" ".join(map(notation.write, lines)), values), expected, rtol=1e-7)
