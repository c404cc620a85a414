"""Random array expressions, each written as text and computed with NumPy alongside."""

import random

import numpy as np
import pytest

from dualderive.expr import Family
from dualderive.numeric.evaluate import evaluate
from dualderive.numeric.instance import Instance
from dualderive.parse import parse_problem
from dualderive.render.plain import plain

SIZES = {"n": 3, "m": 4, "n+1": 4, "n-1": 2, "2": 2}
SHAPES = {"a": (), "s": (), "c": ("n",), "x": ("n",), "b": ("m",), "y": ("m",), "A": ("m", "n"), "X": ("n", "n")}
VARIABLES = ("s", "x", "y", "X")
FILE = """\
parameters: {a: real, c: R^n, b: R^m, A: R^(m x n)}
variables: {s: real, x: R^n, y: R^m, X: R^(n x n)}
assume: [n >= 2]
minimize: 0
subject_to: "%s <= 0"
"""


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        numbers = np.random.default_rng(seed)
        self.values = {name: numbers.uniform(-1, 1, [SIZES[d] for d in shape]) for name, shape in SHAPES.items()}

    def of(self, shape, depth):
        """A bracketed text and its value."""
        if depth <= 0:
            return self.leaf(shape)
        rule = self.random.choice([self.entrywise, *[(self.scalar, self.vector, self.matrix)[len(shape)]] * 2])
        text, value = rule(*shape, depth=depth - 1)
        return f"({text})", np.broadcast_to(value, [SIZES[d] for d in shape])

    def leaf(self, shape):
        names = [name for name, own in SHAPES.items() if own == shape]
        if names and self.random.random() < 0.9:
            name = self.random.choice(names)
            return name, self.values[name]
        if not shape:
            return self.random.choice([("2", np.array(2.0)), ("0.5", np.array(0.5)), ("n", np.array(3.0))])
        ranges = [np.arange(1, SIZES[d] + 1) for d in shape]
        if len(shape) == 1:
            return f"([1/i + s for i in {shape[0]}])", 1 / ranges[0] + self.values["s"]
        return f"([[i - j/2 for j in {shape[1]}] for i in {shape[0]}])", ranges[0][:, None] - ranges[1] / 2

    def choose(self, depth, *options):
        """Each option is a template, the shapes of its parts and the function of their values."""
        template, shapes, compute = self.random.choice([option for option in options if option])
        parts = [self.of(shape, depth) for shape in shapes]
        return template.format(*(text for text, _ in parts)), compute(*(value for _, value in parts))

    def entrywise(self, *own, depth):
        return self.choose(
            depth,
            ("{} + {}", (own, own), np.add),
            ("{} - {}", ((), own), np.subtract),
            ("-{} .* {}", (own, own), lambda u, v: -u * v),
            ("{} {}", ((), own), np.multiply),
            ("{} * {} / 4", (own, ()), lambda u, v: u * v / 4),
            ("{} ./ (1 + {}.^2)", (own, own), lambda u, v: u / (1 + v**2)),
            ("|{}|", (own,), np.abs),
            ("max({}, {}, 0)", (own, ()), lambda u, v: np.maximum(np.maximum(u, v), 0)),
            ("log2(1 + abs({}))", (own,), lambda u: np.log2(1 + abs(u))),
            ("2 .^ min({}, 1)", (own,), lambda u: 2.0 ** np.minimum(u, 1)),
            ("{} if n > 2 and not m == 3", (own,), lambda u: u),
            ("{} if n > m else {}", (own, own), lambda u, v: v),
            ("mean(r * {} for r in 0..n if r != 1)", (own,), lambda u: u * 5 / 3),
        )

    def scalar(self, depth):
        d, e = (self.random.choice(list(SIZES)) for _ in range(2))
        u, square = (d,), (d, d)
        return self.choose(
            depth,
            ("{}' * {}", (u, u), np.dot),
            ("{} @ {} @ {}", (u, (d, e), (e,)), lambda v, M, w: v @ M @ w),
            ("{}^T {} {}", (u, (d, e), (e,)), lambda v, M, w: v @ M @ w),
            ("dot({}, {})", ((d, e), (d, e)), np.vdot),
            ("trace({})", (square,), np.trace),
            ("sum({})", ((d, e),), np.sum),
            ("mean({})", (u,), np.mean),
            ("‖{}‖₁", (u,), lambda v: abs(v).sum()),
            ("norm({}, fro)", ((d, e),), np.linalg.norm),
            ("norm({}, 2)", ((d, e),), lambda M: np.linalg.norm(M, 2)),
            ("quad_form({}, {})", (u, square), lambda v, M: v @ M @ v),
            (f"{{}}[{d}, 1]", ((d, e),), lambda M: M[-1, 0]),
            (f"max({{}}[k] for k in {d})", (u,), np.max),
            (f"sum(({{}}[k-1] if k > 1) * k for k in {d})", (u,), lambda v: v[:-1] @ np.arange(2, len(v) + 1)),
            (f"sum({{}}[k, l] for k in {d}, l in 1..k)", (square,), lambda M: np.tril(M).sum()),
        )

    def vector(self, d, depth):
        e = self.random.choice(list(SIZES))
        return self.choose(
            depth,
            ("{} {}", ((d, e), (e,)), np.matmul),
            ("{} @ {}", ((e,), (e, d)), np.matmul),
            ("({}' * {})'", ((e,), (e, d)), np.matmul),
            ("{}[1]", ((e, d),), lambda M: M[0]),
            (f"{{}}[:, {e}]", ((d, e),), lambda M: M[:, -1]),
            ("diag({})", ((d, d),), np.diag),
            (f"{{}} ones({d})", ((),), lambda v: v),
            (f"[{{}}[{d} - k] for k in 0..{d}-1]", ((d,),), lambda v: v[::-1]),
            d == "n+1" and ("[{}, {}]", ((), ("n",)), np.append),
            d == "n+1" and ("[{}, 1 * {}]", (("n-1",), ("2",)), np.append),
            d == "n-1" and ("{}[2..n]", (("n",),), lambda v: v[1:]),
            d == "2" and ("[{}, {}]", ((), ()), np.append),
        )

    def matrix(self, d, e, depth):
        inner, n = self.random.choice(list(SIZES)), ("n",)
        bordered = lambda M, u, v, w: np.block([[M, u[:, None]], [v[None], w]])  # noqa: E731
        return self.choose(
            depth,
            ("{} * {}", ((d, inner), (inner, e)), np.matmul),
            ("{}.T", ((e, d),), np.transpose),
            ("{} {}'", ((d,), (e,)), np.outer),
            d == e and ("diag({})", ((d,),), np.diag),
            d == e and (f"{{}} * eye({d})", ((),), lambda v: v * np.eye(SIZES[d])),
            d == e == "n+1" and ("[[{}, {}], [{}', {}]]", (n * 2, n, n, ()), bordered),
            d == e == "n+1" and ("[[{}, 0], [0, {}]]", (n * 2, ()), lambda M, w: bordered(M, *np.zeros((2, 3)), w)),
            d == "n-1" and ("{}[2..n, :]", (("n", e),), lambda M: M[1:]),
        )


def check(seed):
    writer = Writer(seed)
    shape = tuple(writer.random.choices(list(SIZES), k=writer.random.randrange(3)))
    text, expected = writer.of(shape, writer.random.randint(1, 3))
    data = {name: value for name, value in writer.values.items() if name not in VARIABLES}
    for _ in range(2):
        problem = parse_problem(FILE % text)
        (constraint,) = problem.constraints
        point = {symbol: writer.values[symbol.name] for symbol in problem.variables}
        found = evaluate(Family(constraint.domain, constraint.left), Instance(problem, data), point)
        np.testing.assert_allclose(found, np.ravel(expected), atol=1e-9, err_msg=text)
        # The plain spelling that the notes print must mean the same.
        text = plain(constraint.written.operands[0])


@pytest.mark.parametrize("batch", range(4))
def test_expressions_have_numpys_values(batch):
    for seed in range(40 * batch, 40 * (batch + 1)):
        check(seed)
