"""From an MPS file to its dual's, beside PICOS and Pyomo; and solving one, beside HiGHS. Each is a whole process."""

import subprocess
import sys
import tempfile
from pathlib import Path

import highspy
import numpy
from timing import (
    COMMAND,
    command_seconds,
    compile_bytecode,
    heading,
    python_cost,
    row,
    seconds,
    seconds_in_turn,
)

TERMS_A_ROW = 10
PATIENCE = 30  # seconds
# The peers start from arrays and write nothing, which spares them both files.
LOAD = "import sys, numpy; columns, weights, bounds, costs = numpy.load(sys.argv[1]).values()\n"
PICOS = """
import cvxopt, picos
rows = numpy.repeat(numpy.arange(len(bounds)), columns.shape[1])
matrix = cvxopt.spmatrix(weights.ravel(), rows.tolist(), columns.ravel().tolist(), (len(bounds), len(costs)))
problem, x = picos.Problem(), picos.RealVariable("x", len(costs), lower=0)
problem.add_constraint(picos.Constant("A", matrix) * x >= bounds)
problem.set_objective("min", picos.Constant("c", costs).T * x)
problem.dual
"""
PYOMO = """
import logging, pyomo.environ as pyomo
logging.getLogger("pyomo").setLevel(logging.ERROR)
model = pyomo.ConcreteModel()
model.x = pyomo.Var(range(len(costs)), domain=pyomo.NonNegativeReals)
def combination(places, values):
    return pyomo.quicksum(value * model.x[j] for j, value in zip(places, values.tolist()))
model.cost = pyomo.Objective(expr=combination(range(len(costs)), costs))
model.rows = pyomo.Constraint(
    range(len(bounds)), rule=lambda _, i: combination(columns[i].tolist(), weights[i]) >= float(bounds[i])
)
pyomo.TransformationFactory("core.lp_dual").create_using(model)
"""
HIGHS = "import sys, highspy; highs = highspy.Highs(); highs.silent(); highs.readModel(sys.argv[1]); highs.run()"


def covering_program(nonzeros, folder):
    """A random one with twice as many rows as columns, as an MPS file and as arrays."""
    random, m = numpy.random.default_rng(0), nonzeros // TERMS_A_ROW
    n, width = m // 2, min(m // 2, 200)
    near = numpy.array([random.choice(width, TERMS_A_ROW, replace=False) for _ in range(m)])
    columns = (near + numpy.arange(m)[:, None] // 2) % n
    weights, bounds, costs = (random.integers(1, 10, shape).astype(float) for shape in (columns.shape, m, n))
    highs = highspy.Highs()
    highs.silent()
    highs.addCols(n, costs, numpy.zeros(n), numpy.full(n, numpy.inf), 0, [], [], [])
    starts = numpy.arange(m) * TERMS_A_ROW
    highs.addRows(m, bounds, numpy.full(m, numpy.inf), nonzeros, starts, columns.ravel(), weights.ravel())
    highs.writeModel(str(model := Path(folder, f"{nonzeros}.mps")))
    numpy.savez(arrays := model.with_suffix(".npz"), columns, weights, bounds, costs)
    return model, arrays


def peer_seconds(script, arrays):
    command = [sys.executable, "-c", script, arrays]
    return seconds(lambda: subprocess.run(command, check=True, timeout=PATIENCE), repeats=1)


def main(folder):
    files, dual = {size: covering_program(size, folder) for size in (5_000, 100_000, 1_000_000)}, Path(folder, "d.mps")
    heading("From an MPS file to its dual's")
    model, arrays = files[5_000]
    commands = (COMMAND, "derive", model, "-o", dual), ("-c", "import highspy"), ("-c", LOAD + PICOS, arrays)
    small, floor, picos = seconds_in_turn(*commands, repeats=25)
    row("`import highspy` alone", floor, "PICOS at 5,000", picos)
    for size, (model, arrays) in files.items():
        ours = small if size == 5_000 else command_seconds("derive", model, "-o", dual)
        what = f"{size:,} nonzeros, in {python_cost(COMMAND, 'derive', model, '-o', dual).megabytes:.0f} MB"
        peers = {"PICOS": PICOS, "Pyomo": PYOMO} if size < 1_000_000 else {}
        for peer, script in peers.items():
            try:
                row(
                    what, ours, peer, picos if (size, peer) == (5_000, "PICOS") else peer_seconds(LOAD + script, arrays)
                )
            except subprocess.TimeoutExpired:
                row(what, ours, f"{peer}, which was stopped", PATIENCE)
        if not peers:
            row(what, ours)
    heading("`solve model.mps`")
    for size in (5_000, 100_000):
        model, _ = files[size]
        ours, theirs = seconds_in_turn(
            (COMMAND, "solve", model), ("-c", HIGHS, model), repeats=25 if size < 10_000 else 1
        )
        row(f"{size:,} nonzeros", ours, "HiGHS", theirs)


if __name__ == "__main__":
    compile_bytecode()
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
