"""The Python API."""

import gc
import pickle
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy
import yaml

import dualderive

TEXT = "variables:\n  x: scalar\nminimize: x^2\nsubject_to:\n  nu: x >= 3\n"


def test_a_file_a_text_and_a_mapping_are_one_problem(tmp_path):
    (file := tmp_path / "p.yaml").write_text(TEXT)
    loaded = [dualderive.load(file), dualderive.loads(TEXT), dualderive.from_dict(yaml.safe_load(TEXT))]
    sources = [*loaded, file, str(file), TEXT, yaml.safe_load(TEXT), pickle.loads(pickle.dumps(loaded[0]))]
    assert len({dualderive.derive(source).text() for source in sources}) == 1


def test_a_mapping_may_hold_arrays_and_fractions():
    constants = {"A": np.array([[1, 2], [3, 4]]), "b": (0.5, np.float64(1e-5)), "k": Fraction(1, 3)}
    problem = {"parameters": constants, "minimize": "k * sum(A * b)"}
    assert dualderive.solve(problem).value == pytest.approx((2 + 6e-5) / 3)
    with pytest.raises(dualderive.InputError, match="type object"):
        dualderive.from_dict({"minimize": object()})


def test_expressions_are_sympys():
    derivation = dualderive.derive(TEXT)
    x, nu = derivation.primal.symbols["x"], derivation.dual.symbols["nu"]
    assert derivation.primal.objective == x**2
    assert sympy.expand(derivation.lagrangian - (x**2 + nu * (3 - x))) == 0
    assert derivation.dual.objective == derivation.dual_function.objective == 3 * nu - nu**2 / 4
    assert derivation.dual.sense == "maximize"


def test_a_symbolic_size_can_be_given_a_number():
    dual = dualderive.derive(dualderive.example("analytic-centre")).dual
    d, b, mu = (dual.symbols[name] for name in ("d", "b", "mu"))
    wanted = 2 + sum(sympy.log(mu[i]) - b[i] * mu[i] for i in (1, 2))
    found = dual.objective.subs(d, 2).doit()
    assert sympy.expand(found - wanted.subs(d, 2)) == 0


def test_constraints_are_sympys():
    dual = dualderive.derive(dualderive.example("structured-svm")).dual
    alpha, n, labels = (dual.symbols[name] for name in ("alpha", "n", "Y"))
    (simplex,) = (own for own in dual.constraints if own.relation == "==")
    ((i, first, last),) = simplex.limits
    assert (first, last, simplex.right, simplex.condition) == (1, n, 1, True)
    assert simplex.left.subs(i, 4).subs(labels[4], 2).doit() == alpha[4, 1] + alpha[4, 2]


def test_results_typeset_themselves_in_jupyter():
    derivation = dualderive.derive(TEXT)
    for notes in (derivation, derivation.primal, derivation.dual, dualderive.kkt(TEXT), dualderive.conjugate("x^2")):
        assert "$$" in notes._repr_markdown_()
        assert repr(notes) == notes.text().rstrip()


def test_errors_are_data():
    with pytest.raises(dualderive.InputError) as caught:
        dualderive.loads("minimize: y + z\n", "mine.yaml")
    places = [(found.span.file, found.span.line, found.span.column) for found in caught.value.diagnostics]
    assert places == [("mine.yaml", 1, 11), ("mine.yaml", 1, 15)]
    with pytest.raises(dualderive.InputError, match="shadow-price"):
        dualderive.derive(TEXT, signs="other")
    with pytest.raises(TypeError):
        dualderive.derive(5)


def test_an_unfinished_derivation_has_steps_but_no_dual():
    derivation = dualderive.derive("variables:\n  x, y: scalar\nminimize: exp(x) * log(y)\n")
    assert derivation.obstacle.span.line == 3
    assert "Lagrangian" in derivation.text()
    with pytest.raises(dualderive.Unfinished):
        derivation.yaml()


@pytest.mark.parametrize(
    ("function", "data", "value"),
    [
        ("x * log(x)", {"y": 2}, np.e),
        ("1/2 * norm(x)^2", {"y": [3, 4]}, 12.5),
        ("sum(exp(x[i]) for i in n)", {"y": [1, 1]}, -2),
        ("-log_det(X)", {"Y": [[-1, 0], [0, -1]]}, -2),
        ("norm(A*x - b)^2", {"A": [[1], [0]], "b": [1, 2], "y": [2]}, -1),
    ],
)
def test_the_shapes_of_an_expressions_names_are_guessed(function, data, value):
    assert dualderive.solve(dualderive.conjugate(function).function, data).value == pytest.approx(value, abs=1e-5)


@pytest.mark.parametrize(("function", "name"), [("x log x", "log"), ("e*x", "e"), ("x'Px", "Px"), ("xlogx", "xlogx")])
def test_a_doubtful_name_is_not_guessed(function, name):
    with pytest.raises(dualderive.InputError, match=f"cannot tell what `{name}` is"):
        dualderive.conjugate(function)


def test_a_power_of_e_is_the_exponential_as_in_a_file():
    assert dualderive.conjugate("e^x").yaml() == dualderive.conjugate("exp(x)").yaml()


def test_the_notes_say_what_was_guessed():
    words = " ".join(dualderive.conjugate("norm(A*x - b)^2").text().split())
    assert "The variable x is a vector of length n. The parameter A is a matrix of size m × n." in words


def test_a_doubtful_name_can_be_declared():
    function = dualderive.conjugate("(x - e)^2", parameters=["e"]).function
    assert dualderive.solve(function, {"e": 1, "y": 2}).value == pytest.approx(3)


def test_the_garbage_collector_is_left_as_it_was():
    before = gc.get_threshold(), gc.isenabled()
    dualderive.derive(TEXT).text()
    with pytest.raises(dualderive.InputError):
        dualderive.loads("minimize: x\n")
    assert (gc.get_threshold(), gc.isenabled()) == before


def test_the_package_is_marked_as_typed():
    assert Path(dualderive.__file__).with_name("py.typed").exists()


def test_an_attribute_may_be_given_without_the_shape():
    function = dualderive.conjugate("x' * P * x", parameters=["P: pd"]).function
    assert dualderive.solve(function, {"P": [[2, 0], [0, 1]], "y": [4, 2]}).value == pytest.approx(3)


def test_a_layout_that_has_nothing_to_show_is_named():
    with pytest.raises(dualderive.Unfinished, match="nothing to show in the exercises layout"):
        dualderive.document([dualderive.conjugate("x^2")], layout="exercises").text()
