"""`dualderive solve` beside the same model vectorised by hand in CVXPY, with Clarabel, as whole processes.

python benchmarks/solving.py [--repeat N] [--only NAME]
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from timing import COMMAND, compile_bytecode, python_cost

PEER = """
import json, sys
import cvxpy as cp, numpy as np, scipy.sparse as sp
data, options = dict(np.load(sys.argv[1])), {{}}
{model}
problem.solve(solver="CLARABEL", **options)
print(json.dumps({{"value": problem.value, "variables": [v.value.tolist() for v in problem.variables()],
                  "multipliers": [c.dual_value.tolist() for c in problem.constraints]}}))
"""


def svm(random, n, p=50):
    points = random.normal(size=(n, p))
    labels = np.sign(points @ random.normal(size=p) + 2 * random.normal(size=n))
    problem = """
parameters:
  x[i in n]: vector(p)
  y: sign vector(n)
  C: positive
variables: {w: vector(p), b: scalar, xi: nonnegative vector(n)}
minimize: 1/2 * norm(w)^2 + C * sum(xi[i] for i in n)
subject_to:
  alpha: y[i] * (w' * x[i] + b) >= 1 - xi[i] for i in n
"""
    model = """
X, y = data["x"], data["y"]
w, b, xi = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable(len(y), nonneg=True)
problem = cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + data["C"] * cp.sum(xi)), [cp.multiply(y, X @ w + b) >= 1 - xi])
"""
    return problem, model, {"x": points, "y": labels, "C": 1.0}


def flow(random, side):
    nodes = np.arange(1, side * side + 1).reshape(side, side)
    pairs = [(nodes[:-1], nodes[1:]), (nodes[:, :-1], nodes[:, 1:])]
    arcs = np.concatenate([np.stack([u.ravel(), v.ravel()], axis=1) for u, v in pairs])
    arcs = random.permutation(np.concatenate([arcs, arcs[:, ::-1]]))
    supply = random.normal(size=side * side)
    problem = """
sets:
  E: subset(V, V)
parameters:
  c[(u, v) in E]: scalar
  s: vector(V)
variables:
  f[(u, v) in E]: nonnegative
minimize: sum(c[u, v] * f[u, v] for (u, v) in E)
subject_to:
  pi: sum(f[v, w] for w in V if (v, w) in E) - sum(f[u, v] for u in V if (u, v) in E) == s[v] for v in V
  mu: f[u, v] <= 3 for (u, v) in E
"""
    model = """
arcs, count = data["E"] - 1, len(data["E"])
incidence = sp.csr_array((np.tile([1.0, -1.0], count), (arcs.ravel(), np.repeat(np.arange(count), 2))))
f = cp.Variable(count, nonneg=True)
problem = cp.Problem(cp.Minimize(data["c"] @ f), [incidence @ f == data["s"], f <= 3])
"""
    return problem, model, {"E": arcs, "c": random.uniform(1, 2, len(arcs)), "s": supply - supply.mean()}


def structured_svm(random, n, p=30):
    counts = random.integers(2, 12, n)
    problem = """
parameters:
  loss[i in n, y in Y[i]]: nonnegative
  psi[i in n, y in Y[i]]: vector(p)
variables: {w: vector(p)}
minimize: 1/200 * norm(w)^2 + 1/n * sum(max(loss[i, y] - w' * psi[i, y] for y in Y[i]) for i in n)
"""
    model = """
n = len(data["Y"])
w, xi = cp.Variable(data["psi"].shape[1]), cp.Variable(n)
margins = [xi[np.repeat(np.arange(n), data["Y"])] >= data["loss"] - data["psi"] @ w]
problem = cp.Problem(cp.Minimize(cp.sum_squares(w) / 200 + cp.sum(xi) / n), margins)
"""
    wrong = np.ones(counts.sum())
    wrong[np.cumsum(counts) - counts] = 0
    features = wrong[:, None] * (random.normal(size=(len(wrong), p)) + 0.3)
    return problem, model, {"Y": counts, "loss": wrong, "psi": features}


def written_out(random, n):
    a = random.integers(1, 10, (n, n)) * (random.random((n, n)) < 10 / n) + np.eye(n, dtype=int)
    b, c = random.integers(50, 99, n), random.integers(1, 10, n)

    def row(weights):
        return " + ".join(f"{weight}*x{j}" for j, weight in enumerate(weights) if weight)

    variables = "".join(f"  x{j}: nonnegative\n" for j in range(n))
    constraints = "".join(f"  - {row(own)} <= {bound}\n" for own, bound in zip(a, b, strict=True))
    model = """
x = cp.Variable(len(data["c"]), nonneg=True)
problem = cp.Problem(cp.Maximize(data["c"] @ x), [sp.csr_array(data["A"]) @ x <= data["b"]])
"""
    return f"variables:\n{variables}maximize: {row(c)}\nsubject_to:\n{constraints}", model, {"A": a, "b": b, "c": c}


def control(random, horizon, n=8, m=3):
    problem = """
parameters: {A: "matrix(n, n)", B: "matrix(n, m)", Q: "pd matrix(n, n)", x0: vector(n)}
variables: {"x[t in 0..T]": vector(n), "u[t in 0..T-1]": vector(m)}
minimize: sum(x[t]' * Q * x[t] for t in 0..T) + sum(norm(u[t])^2 for t in 0..T-1)
subject_to:
  - x[0] == x0
  - x[t+1] == A*x[t] + B*u[t] for t in 0..T-1
  - -1 <= u[t] <= 1 for t in 0..T-1
"""
    model = """
A, B, T = data["A"], data["B"], int(data["T"])
x, u = cp.Variable((T + 1, len(A))), cp.Variable((T, B.shape[1]))
cost = cp.sum_squares(x @ np.linalg.cholesky(data["Q"])) + cp.sum_squares(u)
problem = cp.Problem(cp.Minimize(cost), [x[0] == data["x0"], x[1:] == x[:-1] @ A.T + u @ B.T, -1 <= u, u <= 1])
options["canon_backend"] = "COO"
"""
    a, b = random.normal(size=(n, n)) / 4, random.normal(size=(n, m))
    return problem, model, {"A": a, "B": b, "Q": np.eye(n) + 0.1, "x0": 9 * random.normal(size=n), "T": horizon}


def sparse_lp(random, m):
    rows = np.repeat(np.arange(m), 5)
    a = sp.csr_array((random.uniform(0.1, 1, rows.size), (rows, rows + random.integers(0, 40, rows.size))), (m, m + 40))
    problem = """
parameters: {A: "matrix(m, n)", b: vector(m), c: vector(n)}
variables: {x: nonnegative vector(n)}
minimize: sum(c[j] * x[j] for j in n)
subject_to: sum(A[i, j] * x[j] for j in n) >= b[i] for i in m
"""
    model = """
x = cp.Variable(len(data["c"]), nonneg=True)
problem = cp.Problem(cp.Minimize(data["c"] @ x), [sp.load_npz(sys.argv[2]) @ x >= data["b"]])
"""
    return problem, model, {"A": a, "b": random.uniform(size=m), "c": random.uniform(1, 2, m + 40)}


def semidefinite(random, n, m=100):
    a = random.normal(size=(m, n, n))
    problem = """
parameters: {"A[i in m]": "symmetric matrix(n, n)", b: vector(m)}
variables: {X: "psd matrix(n, n)"}
minimize: trace(X)
subject_to: trace(A[i] * X) == b[i] for i in m
"""
    model = """
m, n, _ = data["A"].shape
X = cp.Variable((n, n), PSD=True)
problem = cp.Problem(cp.Minimize(cp.trace(X)), [data["A"].reshape(m, -1) @ cp.vec(X, order="C") == data["b"]])
"""
    return problem, model, {"A": a + a.mT, "b": 2 * np.linalg.trace(a)}


def fourth_power_fit(random, m, n=20):
    problem = """
parameters: {A: "matrix(m, n)", b: vector(m)}
variables: {x: vector(n)}
minimize: norm(A*x - b, 4)
"""
    model = """
x = cp.Variable(data["A"].shape[1])
problem = cp.Problem(cp.Minimize(cp.pnorm(data["A"] @ x - data["b"], 4)))
"""
    return problem, model, {"A": random.normal(size=(m, n)), "b": random.normal(size=m)}


def sparse_lasso(random, m):
    """A random pattern fills the factors in, which is the worst case for polishing."""
    columns = np.repeat(np.arange(2 * m), 4)
    a = sp.csr_array((random.normal(size=columns.size), (random.integers(0, m, columns.size), columns)), (m, 2 * m))
    problem = """
parameters: {A: "matrix(m, n)", b: vector(m)}
variables: {x: vector(n)}
minimize: sum_squares(A*x - b) + norm(x, 1)
"""
    model = """
A = sp.load_npz(sys.argv[2])
x = cp.Variable(A.shape[1])
problem = cp.Problem(cp.Minimize(cp.sum_squares(A @ x - data["b"]) + cp.norm1(x)))
"""
    return problem, model, {"A": a, "b": random.normal(size=m)}


CASES = [
    ("soft-margin SVM, n = 5,000, p = 50", svm, 5_000),
    ("flow, 10,000 nodes, 39,600 arcs", flow, 100),
    ("control, 8 states, 5,000 periods", control, 5_000),
    ("sparse LP, 30,000 rows", sparse_lp, 30_000),
    ("SDP, 50 x 50, 100 equations", semidefinite, 50),
    ("ragged structured SVM, n = 2,000", structured_svm, 2_000),
    ("written-out LP, 500 x 500, 11 terms a row", written_out, 500),
    ("4-norm fit, 10,000 x 20", fourth_power_fit, 10_000),
    ("lasso, 3,000 x 6,000, 4 entries a column", sparse_lasso, 3_000),
]
LARGE = [("soft-margin SVM, n = 50,000, p = 50", svm, 50_000)]


def measure(*arguments):
    """The optimal value, then wall seconds, CPU seconds and peak megabytes."""
    *costs, output = python_cost(*arguments)
    return json.loads(output)["value"], *costs


def compare(make, size, repeat):
    problem, model, data = make(np.random.default_rng(0), size)
    with tempfile.TemporaryDirectory() as folder:
        source, peer, arrays = (Path(folder, name) for name in ("problem.yaml", "peer.py", "data.npz"))
        source.write_text(problem)
        peer.write_text(PEER.format(model=model))
        sparse = {name: Path(folder, f"{name}.npz") for name, own in data.items() if sp.issparse(own)}
        for name, path in sparse.items():
            sp.save_npz(path, data.pop(name))
        np.savez(arrays, **data)
        ours = [COMMAND, "solve", source, "--data", arrays, "--json"]
        ours += [f"--data={name}={path}" for name, path in sparse.items()]
        runs = [[measure(*ours), measure(peer, arrays, *sparse.values())] for _ in range(repeat)]
    (value, *own), (wanted, *peers) = np.min(runs, axis=0)
    if not np.isclose(value, wanted, rtol=1e-5):
        sys.exit(f"the optimal values differ: {value} and {wanted}")
    return zip(own, peers, strict=True)


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument(
        "--repeat", type=int, default=3, help="the best of this many runs counts; the largest case runs once"
    )
    options.add_argument("--only", default="", help="just the cases whose names hold this text")
    arguments = options.parse_args()
    compile_bytecode()
    print("\n## Solving\n\n| dualderive / CVXPY by hand | wall, s | CPU, s | memory, MB |\n| --- | --- | --- | --- |")
    for name, make, size in CASES + LARGE:
        if arguments.only in name:
            repeat = 1 if (name, make, size) in LARGE else arguments.repeat
            pairs = zip(compare(make, size, repeat), (2, 2, 0), strict=True)
            cells = (f"{own:.{digits}f} / {peer:.{digits}f} ({own / peer:.2f}x)" for (own, peer), digits in pairs)
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
