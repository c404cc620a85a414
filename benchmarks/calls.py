"""Each call of the API, as the median of three in one process."""

from operator import attrgetter, methodcaller

import cvxpy
import numpy
import yaml
from timing import PROBLEMS, heading, row, seconds, spread

import dualderive


def lasso_model(rows, columns):
    random = numpy.random.default_rng(0)
    matrix, target = random.normal(size=(rows, columns)), random.normal(size=rows)
    x = cvxpy.Variable(columns, name="x")
    return cvxpy.Problem(cvxpy.Minimize(cvxpy.sum_squares(matrix @ x - target) / 2 + cvxpy.norm1(x)))


def main():
    texts = {path.stem: path.read_text(encoding="utf-8") for path in PROBLEMS}
    problems = {name: dualderive.loads(text) for name, text in texts.items()}
    derivations = {name: dualderive.derive(problem) for name, problem in problems.items()}

    def over(cases, action):
        return {name: seconds(lambda case=case: action(case)) for name, case in cases.items()}

    heading("Calls, in process")
    spread("text to typeset derivation", over(texts, lambda text: dualderive.derive(text).text()))
    loading, reading = (sum(over(texts, read).values()) / len(texts) for read in (dualderive.loads, yaml.safe_load))
    row("`loads`, mean", loading, "`yaml.safe_load` alone", reading)
    spread("`loads`", over(texts, dualderive.loads))
    spread("`derive`", over(problems, dualderive.derive))
    closed = {name: derivation for name, derivation in derivations.items() if derivation.model.dual}
    for form in ("text", "latex", "markdown", "json", "yaml"):
        spread(f"`.{form}()`", over(closed, methodcaller(form)))
    spread("`.lagrangian`", over(derivations, attrgetter("lagrangian")))
    row("`.cvxpy()`, lasso", seconds(derivations["lasso"].cvxpy))
    row("`kkt`, lasso", seconds(lambda: dualderive.kkt(problems["lasso"]).text()))
    row("`conjugate`, log_sum_exp(x)", seconds(lambda: dualderive.conjugate("log_sum_exp(x)").text()))
    row("`verify`, lasso", seconds(lambda: dualderive.verify(derivations["lasso"])))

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
        by_hand = seconds(lambda size=size: lasso_model(*size).solve("CLARABEL"))
        row(f"`solve`, {named}", seconds(lambda data=data: dualderive.solve(problems["lasso"], data)), "CVXPY", by_hand)


if __name__ == "__main__":
    main()
