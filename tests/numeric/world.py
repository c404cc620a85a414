"""One problem that declares every kind of array, with data for it."""

import functools

import numpy as np

from dualderive.numeric.instance import Instance
from dualderive.parse import parse_problem

DECLARATIONS = """
sets:
  E: subset(n, n)
  S[i in m]: subset(n)
  F: subset(n)
parameters:
  A: matrix(m, n)
  B: matrix(n, n)
  P: pd matrix(n, n)
  Q[i in m]: psd matrix(n, n)
  D[i in m]: matrix(k, n)
  R[i in m]: pd matrix(Y[i], Y[i])
  G[i in m]: matrix(n, Y[i])
  b: vector(m)
  c: vector(n)
  q: positive vector(n)
  s: positive
  psi[i in m, y in Y[i]]: vector(n)
  cost[(u, v) in E]: scalar
  label: member(n) vector(m)
  r: positive integer vector(m)
  pick: member(n)
assume:
  - r <= T
variables:
  x: vector(n)
  t: scalar
  p: nonnegative vector(n)
  X: matrix(m, n)
  Z: symmetric matrix(n, n)
  W[i in m]: symmetric matrix(n, n)
  V[i in m]: symmetric matrix(Y[i], Y[i])
  H[i in m]: matrix(k, n)
  a[i in m]: vector(Y[i])
  f[(u, v) in E]: scalar
  g[i in m, j in S[i]]: scalar
  z[h in 0..T]: vector(n)
  o[j in n, i in m, h in r[i]..T]: scalar
  d[i in n, j in n if i < j]: scalar
"""


@functools.cache
def problem_with(text):
    return parse_problem(DECLARATIONS + text)


def data_for(m, n, k, horizon, seed):
    """With n == 1 the subsets are empty."""
    random = np.random.default_rng(seed)
    counts = random.integers(1, 4, m).tolist()
    arcs = [[u, v] for u in range(1, n + 1) for v in range(1, n + 1) if n > 1 and random.random() < 0.5]
    random.shuffle(arcs)

    def definite(size, rank):
        root = random.normal(size=(size, rank))
        return root @ root.T

    return {
        "T": horizon,
        "E": arcs,
        "S": [(random.permutation(n)[: (i % n)] + 1).tolist() for i in range(m)],
        "F": list(range(n, 1, -2)),
        "A": random.normal(size=(m, n)),
        "B": random.normal(size=(n, n)),
        "P": definite(n, n + 3),
        "Q": [definite(n, 2) for _ in range(m)],
        "D": random.normal(size=(m, k, n)),
        "R": [definite(count, 6).tolist() for count in counts],
        "G": [random.normal(size=(n, count)).tolist() for count in counts],
        "b": random.normal(size=m),
        "c": random.normal(size=n),
        "q": random.uniform(0.5, 2, n),
        "s": 1.5,
        "psi": [random.normal(size=(count, n)).tolist() for count in counts],
        "cost": random.normal(size=len(arcs)),
        "label": random.integers(1, n + 1, m),
        "r": random.integers(1, horizon + 1, m),
        "pick": n,
    }


SIZES = [(3, 4, 2, 5), (1, 1, 1, 1), (3, 3, 3, 3), (3, 1, 2, 2)]


def instances(problem):
    return [Instance(problem, data_for(*sizes, seed)) for seed, sizes in enumerate(SIZES)]


def random_point(instance, seed=0):
    """Positive, with definite symmetric matrices, and so inside every function's domain."""
    from dualderive.numeric.nesting import matrices

    random, point = np.random.default_rng(seed), {}
    for symbol in instance.problem.variables:
        point[symbol] = random.uniform(0.3, 1.2, instance.count(symbol.domain))
        for stack in matrices(symbol.domain, point[symbol], instance) if symbol.symmetric else ():
            stack[...] = stack @ stack.mT + np.eye(stack.shape[-1])
    return point
