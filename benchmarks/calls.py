"""Each call of the API, in one process."""

from functools import partial

import cvxpy
import numpy
import yaml
from timing import ROOT, best_in_turn, heading, over_problems, row, seconds, spread

import dualderive


def lasso_model(rows, columns):
    random = numpy.random.default_rng(0)
    matrix, target = random.normal(size=(rows, columns)), random.normal(size=rows)
    x = cvxpy.Variable(columns, name="x")
    return cvxpy.Problem(cvxpy.Minimize(cvxpy.sum_squares(matrix @ x - target) / 2 + cvxpy.norm1(x)))


def to_notes(problem):
    text = problem.read_text(encoding="utf-8")
    return lambda: dualderive.derive(text).text()


def main():
    lasso = dualderive.load(ROOT / "problems" / "lasso.yaml")
    derivation = dualderive.derive(lasso)

    heading("Calls, in process")
    notes, floor = over_problems(to_notes, "import sympy")
    spread("text to typeset derivation", notes, "import sympy", floor)
    row("`verify`, lasso", seconds(lambda: dualderive.verify(derivation)))

    constants = {"parameters": {"A": numpy.random.default_rng(0).integers(-9, 9, (300, 300)).tolist()}, "minimize": 0}
    text = yaml.safe_dump(constants, default_flow_style=None)
    by_yaml = "YAML's C loader", seconds(lambda: yaml.load(text, yaml.CSafeLoader))
    row("`loads`, a 300 x 300 constant", seconds(lambda: dualderive.loads(text)), *by_yaml)
    row("`from_dict`, a 300 x 300 constant", seconds(lambda: dualderive.from_dict(constants)), *by_yaml)

    for size in ((20, 10), (1000, 200)):
        model, named = lasso_model(*size), "lasso {} x {}".format(*size)
        compiling = seconds(lambda size=size: lasso_model(*size).get_problem_data("CLARABEL"))
        importing = seconds(lambda model=model: dualderive.from_cvxpy(model))
        row(f"`from_cvxpy`, {named}", importing, "CVXPY's own compilation", compiling)
        _, data = dualderive.from_cvxpy(model)
        data["lambda"] = 1
        ours, by_hand = best_in_turn(
            [partial(dualderive.solve, lasso, data), lambda size=size: lasso_model(*size).solve("CLARABEL")], repeats=7
        )
        row(f"`solve`, {named}", ours, "CVXPY", by_hand)


if __name__ == "__main__":
    main()
