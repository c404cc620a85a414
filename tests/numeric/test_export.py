"""The exported module: what it reads like, and that it stands free."""

import ast

import pytest

from dualderive.numeric.export import cvxpy_module
from dualderive.numeric.runtime import cones
from dualderive.numeric.source.script import Names
from dualderive.parse import parse_problem

LASSO = parse_problem("""
title: '""\"; raise SystemExit #'
parameters: {A: "matrix(m, n)", b: vector(m), lambda: positive}
variables: {x: vector(n)}
minimize: 1/2 * norm(A*x - b)^2 + lambda * norm(x, 1)
subject_to: [sum(x) == 1, x >= 0]
""")


def loaded(primal, dual):
    module = {}
    exec(cvxpy_module(primal, dual), module)
    return module


def test_an_ordinary_problem_reads_as_a_cvxpy_user_writes_it():
    source = cvxpy_module(LASSO, LASSO)
    assert "cp.Minimize(0.5 * cp.sum_squares(A @ x - b) + lambda_ * cp.norm(x, 1))" in source
    assert "cp.sum(x) == 1,\n        x >= 0," in source
    assert [node.name for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)] == ["primal", "dual"]
    assert "dualderive" not in source
    assert "SystemExit" not in source


def test_names_that_python_or_the_module_has_do_no_harm():
    names = [
        "lambda",
        "lambda_",
        "np",
        "cp",
        "data",
        "constraints",
        "objective",
        "float",
        "len",
        "scatter",
        "None",
        "class",
    ]
    problem = parse_problem(f"""
parameters: {{"{", ".join(names)}": scalar, range: vector(int)}}
variables: {{"primal[sp in int]": scalar}}
minimize: sum((primal[flat] - range[flat])^2 for flat in int) + {" + ".join(names)}
""")
    model = loaded(problem, problem)["primal"]({**dict.fromkeys(names, 1), "range": [1, 2]})
    assert model.solve(solver="CLARABEL") == pytest.approx(len(names))


def test_no_name_hides_a_cone_helper():
    helpers = [name for name, value in vars(cones).items() if getattr(value, "__module__", "") == cones.__name__]
    assert all(Names().fresh(name) != name for name in helpers)


def test_a_nonconvex_primal_says_so_and_its_dual_works():
    cubic = parse_problem("variables: {x: scalar}\nminimize: x^3")
    module = loaded(cubic, parse_problem("maximize: 2"))
    assert module["dual"]({}).solve() == 2
    with pytest.raises(ValueError, match="not convex"):
        module["primal"]({})
