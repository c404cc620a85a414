"""`solve --method bcfw` and `--method sgd` as whole processes, beside LinearSVC and CVXPY with Clarabel."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn import datasets
from timing import COMMAND, ROOT, compile_bytecode, heading, python_cost, python_seconds, row

DIGITS_OPTIMUM = 0.253497
TOLERANCE = 1e-3

# It is given the pixels and the labels, a hundredth of the size of psi. Its tolerance is one that reaches 1e-3.
LINEAR_SVC = f"""
import sys, numpy as np
from sklearn.svm import LinearSVC
data = np.load(sys.argv[1])
x, y = data["x"], data["y"] - 1
model = LinearSVC(multi_class="crammer_singer", C=1 / (0.01 * len(y)), fit_intercept=False, tol=0.01, random_state=0)
w = model.fit(x, y).coef_
scores = x @ w.T
losses = (scores + (np.arange(10) != y[:, None])).max(axis=1) - scores[np.arange(len(y)), y]
assert 0.005 * (w**2).sum() + losses.mean() <= {DIGITS_OPTIMUM} * (1 + {TOLERANCE})
"""

CLARABEL = f"""
import sys, cvxpy as cp, numpy as np, scipy.sparse as sp
data = np.load(sys.argv[1])
psi, loss = data["psi"], data["loss"]
n, labels, p = psi.shape
w, xi = cp.Variable(p), cp.Variable(n)
margins = sp.csr_array(psi.reshape(-1, p)) @ w + xi[np.arange(n).repeat(labels)]
problem = cp.Problem(cp.Minimize(0.005 * cp.sum_squares(w) + cp.sum(xi) / n), [margins >= loss.ravel()])
assert abs(problem.solve("CLARABEL", tol_gap_rel={TOLERANCE}) / {DIGITS_OPTIMUM} - 1) < 2 * {TOLERANCE}
"""

IMPORTS = "import sys, time, dualderive, dualderive.numeric.firstorder.bcfw"
# Prints the seconds that a pass takes.
SCALING = f"""{IMPORTS}
marks = []
dualderive.solve(
    dualderive.example("structured-svm"), sys.argv[1], method="bcfw", sampling="uniform", tol=1e-9, max_passes=20,
    progress=lambda passes, gap: marks.append((passes, time.perf_counter())),
)
print((marks[-1][1] - marks[0][1]) / (marks[-1][0] - marks[0][0]))
"""


def joint_features(x, y):
    """Multiclass data as a structured SVM's: psi[i, k] is x[i] in the true class's slot, less x[i] in slot k."""
    slots = np.eye(y.max() + 1)
    psi = (slots[y][:, None, :] - slots)[..., None] * x[:, None, None, :]
    return {"psi": psi.reshape(len(y), len(slots), -1), "loss": 1 - slots[y], "lambda": 0.01}


def solved(problem, data, method, *options, repeats=3):
    """The least time of the command, and what it printed."""
    command = [sys.executable, COMMAND, "solve", ROOT / "problems" / f"{problem}.yaml", "--data", data]
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        printed = subprocess.run([*command, "--method", method, "--json", *options], stdout=subprocess.PIPE, check=True)
        times.append(time.perf_counter() - start)
    return min(times), json.loads(printed.stdout)


def told(what, found):
    return f"{what}, gap {found['gap']:.1e} in {found['passes']:.0f} passes"


def digits(folder, x, y):
    heading("Structured SVM on the digits, to a relative gap of 1e-3")
    np.savez(joint := folder / "joint.npz", **joint_features(x, y))
    np.savez(plain := folder / "plain.npz", x=x, y=y + 1, **{"lambda": 0.01})
    seconds, found = solved("structured-svm", joint, "bcfw", repeats=5)
    assert found["lower_bound"] <= DIGITS_OPTIMUM <= found["value"]
    liblinear = python_seconds("-c", LINEAR_SVC, plain, repeats=5)
    row(told("bcfw on a dense psi", found), seconds, "LinearSVC", liblinear)
    row("the same", seconds, "CVXPY with Clarabel", python_seconds("-c", CLARABEL, joint, repeats=1))
    seconds, found = solved("structured-svm", joint, "bcfw", "--sampling", "uniform")
    row(told("with uniform sampling", found), seconds, "LinearSVC", liblinear)
    seconds, found = solved("multiclass-svm", plain, "bcfw")
    row(told("bcfw on pixels and labels", found), seconds, "LinearSVC", liblinear)


def scaling(folder, x, y):
    print(
        "\n## Growth of bcfw with the examples\n\n| examples | a pass | memory | psi |\n| ---: | ---: | ---: | ---: |"
    )
    random = np.random.default_rng(0)
    for copies in (1, 3, 10):
        brightened = np.tile(x, (copies, 1)) * random.uniform(0.8, 1.2, (copies * len(x), x.shape[1]))
        np.savez(file := folder / "copies.npz", **joint_features(brightened, np.tile(y, copies)))
        cost = python_cost("-c", SCALING, file)
        seconds, memory = float(cost.output), cost.megabytes - python_cost("-c", IMPORTS).megabytes
        size = os.path.getsize(file) / 2**20
        print(f"| {len(brightened)} | {seconds * 1000:.0f} ms | {memory:.0f} MB | {size:.0f} MB |", flush=True)


def others(folder):
    heading("Other problems, to each method's usual gap")
    random = np.random.default_rng(0)
    x = random.normal(size=(2000, 10))
    labels = np.sign(x @ random.normal(size=10) + random.normal(size=2000))
    tumours, benign = datasets.load_breast_cancer(return_X_y=True)
    patients, progression = datasets.load_diabetes(return_X_y=True)
    standard = [(own - own.mean(axis=0)) / own.std(axis=0) for own in (tumours, patients, progression)]
    for problem, name, data in (
        ("logistic-regression", "n = 2000, p = 10, λ = 0.1", {"x": x, "y": labels, "lambda": 0.1}),
        ("svm-hinge-loss", "breast cancer, λ = 0.01", {"x": standard[0], "y": 2 * benign - 1, "lambda": 0.01}),
        ("svm-soft-margin", "breast cancer, C = 1", {"x": standard[0], "y": 2 * benign - 1, "C": 1.0}),
        ("svr-no-intercept", "diabetes, C = 0.1", {"x": standard[1], "y": standard[2], "C": 0.1, "epsilon": 0.1}),
    ):
        np.savez(file := folder / "other.npz", **data)
        conic, _ = solved(problem, file, "conic")
        for method in ("sgd", "bcfw"):
            seconds, found = solved(problem, file, method)
            row(told(f"{method} on {problem}, {name}", found), seconds, "--method conic", conic)


if __name__ == "__main__":
    compile_bytecode()
    pixels, classes = datasets.load_digits(return_X_y=True)
    with tempfile.TemporaryDirectory() as name:
        digits(Path(name), pixels / 16, classes)
        scaling(Path(name), pixels / 16, classes)
        others(Path(name))
