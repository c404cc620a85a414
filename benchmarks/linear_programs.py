"""Large linear programs: how the time grows when they are written out, and the tools that dualise numbers."""

import logging
import re
import tempfile
from pathlib import Path

import numpy
import picos
import pyomo.environ as pyomo
from timing import command_seconds, compile_bytecode, heading, row, seconds

import dualderive

TERMS_A_ROW = 5
SYMBOLIC = """
parameters:
  A: matrix(m, n)
  b: vector(m)
  c: vector(n)
variables:
  x: nonnegative vector(n)
minimize: c' * x
subject_to:
  y: A*x >= b
"""


def covering_program(rows, columns, terms_a_row):
    random = numpy.random.default_rng(0)
    matrix = numpy.zeros((rows, columns), dtype=numpy.int8)
    for line in matrix:
        line[random.choice(columns, terms_a_row, replace=False)] = random.integers(1, 10, terms_a_row)
    return matrix, random.integers(1, 10, rows), random.integers(1, 10, columns)


def written_out(matrix, bounds, costs):
    def combination(weights):
        return " + ".join(f"{weights[j]}*x{j + 1}" for j in numpy.flatnonzero(weights))

    variables = [f"  x{j + 1}: nonnegative" for j in range(len(costs))]
    constraints = [f"  - {combination(line)} >= {bound}" for line, bound in zip(matrix, bounds, strict=True)]
    return "\n".join(["variables:", *variables, f"minimize: {combination(costs)}", "subject_to:", *constraints, ""])


def indexed(matrix, bounds, costs):
    """With one vector in the place of the scalars."""
    rows = written_out(matrix, bounds, costs).partition("minimize:")[2]
    return f"variables:\n  x: nonnegative vector({len(costs)})\nminimize:" + re.sub(r"x(\d+)", r"x[\1]", rows)


def dual_by_picos(matrix, bounds, costs):
    problem, x = picos.Problem(), picos.RealVariable("x", len(costs), lower=0)
    problem.add_constraint(picos.Constant("A", matrix.astype(float)) * x >= bounds.astype(float))
    problem.set_objective("min", picos.Constant("c", costs.astype(float)).T * x)
    return problem.dual


def dual_by_pyomo(matrix, bounds, costs):
    def combination(weights):
        return pyomo.quicksum(float(weights[j]) * model.x[j] for j in numpy.flatnonzero(weights))

    model = pyomo.ConcreteModel()
    model.x = pyomo.Var(range(len(costs)), domain=pyomo.NonNegativeReals)
    model.cost = pyomo.Objective(expr=combination(costs))
    model.rows = pyomo.Constraint(range(len(bounds)), rule=lambda _, i: combination(matrix[i]) >= float(bounds[i]))
    return pyomo.TransformationFactory("core.lp_dual").create_using(model)


def growth():
    heading("An LP written out with 100,000 terms, as a whole process")
    kinds = {
        "316 x 316, dense": (written_out, (316, 316, 316), (100, 100, 100)),
        "5,000 x 5,000 in `x1`, `x2`": (written_out, (5000, 5000, 20), (500, 500, 20)),
        "5,000 x 5,000 in `x[1]`, `x[2]`": (indexed, (5000, 5000, 20), (500, 500, 20)),
    }
    with tempfile.TemporaryDirectory() as folder:
        for kind, (write, *shapes) in kinds.items():
            files = Path(folder, "large.yaml"), Path(folder, "small.yaml")
            for file, shape in zip(files, shapes, strict=True):
                file.write_text(write(*covering_program(*shape)), encoding="utf-8")
            large, small = (command_seconds("derive", file, "--format", "yaml") for file in files)
            row(kind, large, "10,000 terms", small)


def peers():
    heading("The dual of a 1000 x 500 LP, from its statement, in process")
    symbolic = seconds(lambda: dualderive.derive(SYMBOLIC).yaml())
    dense, sparse = covering_program(1000, 500, 500), covering_program(1000, 500, TERMS_A_ROW)
    text = written_out(*sparse)
    spelt = seconds(lambda: dualderive.derive(text).yaml())
    for peer, dual_by in (("PICOS `.dual`", dual_by_picos), ("Pyomo `core.lp_dual`", dual_by_pyomo)):
        row("dense, A as a parameter", symbolic, peer, seconds(lambda by=dual_by: by(*dense)))
        row(f"{TERMS_A_ROW} terms a row, written out", spelt, peer, seconds(lambda by=dual_by: by(*sparse)))


if __name__ == "__main__":
    logging.getLogger("pyomo").setLevel(logging.ERROR)
    compile_bytecode()
    growth()
    peers()
