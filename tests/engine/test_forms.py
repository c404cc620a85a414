"""Duals in the form that a textbook prints. Expressions are compared in normal form, so spelling does not count."""

import pytest

import dualderive
from dualderive.analysis import normal_form
from dualderive.expr import Array, declared_domain
from dualderive.expr.linear import inline
from dualderive.parse import parse_value

# A bundled problem's dual objective, and what each of its inequalities keeps at most 0 and each equation at 0.
TEXTBOOK = {
    "analytic-centre": ("sum(log(mu)) - b' * mu + d", ["-mu"], ["sum(mu[i] * a[i] for i in d)"]),
    "lp-standard": ("-b' * nu", ["-(A' * nu + c)"], []),
    "lasso": ("-norm(nu)^2/2 - b' * nu", ["norm(A' * nu, inf) - lambda"], []),
    "svm-soft-margin": (
        "sum(alpha) - norm(sum(alpha[i] * y[i] * x[i] for i in n))^2/2",
        ["-alpha", "alpha - C"],
        ["y' * alpha"],
    ),
    "fenchel": ("-conjugate(f, -A' * nu) - conjugate(g, nu)", [], []),
    "graphical-lasso": ("log_det(S + Z) + n", ["abs(Z) - lambda"], []),
}


def normal(expr, dual):
    return normal_form(inline(expr), dual.facts())


def as_array(family, dual, sign=1):
    return Array.of(normal(sign * family.body, dual), family.domain)


@pytest.mark.parametrize("name", TEXTBOOK)
def test_textbook_form(name):
    dual, (objective, inequalities, equations) = dualderive.derive(dualderive.example(name)).dual.model, TEXTBOOK[name]
    assert normal(dual.objective, dual) == normal(parse_value(objective, dual).body, dual)
    constraints = [*dual.constraints, *(own for variable in dual.variables for own in declared_domain(variable))]
    found = {
        equal: {Array.of(normal(c.excess, dual), c.domain) for c in constraints if (c.is_equation) == equal}
        for equal in (False, True)
    }
    assert found[False] == {as_array(parse_value(text, dual), dual) for text in inequalities}
    assert len(found[True]) == len(equations)
    for text in equations:
        assert found[True] & {as_array(parse_value(text, dual), dual, sign) for sign in (1, -1)}


@pytest.mark.parametrize("name", ["structured-svm", "structured-svm-hinge"])
def test_the_structured_svm_is_written_with_w_of_alpha(name):
    dual = dualderive.derive(dualderive.example(name)).dual.model
    (w,), (simplex,), (alpha,) = [s for s in dual.abbreviations if s.unknown], dual.constraints, dual.variables

    def written(text):
        return parse_value(text, dual)

    definition = written("sum(alpha[i, y] * psi[i, y] for i in n, y in Y[i]) / (lambda * n)")
    assert (w.name, Array.of(w.definition, w.domain)) == ("w", as_array(definition, dual))
    objective = written("sum(alpha[i, y] * loss[i, y] for i in n, y in Y[i]) / n - lambda/2 * norm(w)^2")
    assert w in dual.objective.symbols
    assert normal(dual.objective, dual) == normal(objective.body, dual)
    rows = written("[sum(alpha[i, y] for y in Y[i]) - 1 for i in n]")
    assert (simplex.relation, Array.of(simplex.excess, simplex.domain)) == ("==", as_array(rows, dual))
    assert "nonnegative" in alpha.kind.words


def test_shadow_prices_give_the_linear_programmer_s_dual():
    dual = dualderive.derive(dualderive.example("lp-standard"), signs="shadow-price").dual.model
    (row,) = dual.constraints
    assert dual.objective == parse_value("b' * nu", dual).body
    assert (row.relation, Array.of(row.right, row.domain)) == ("<=", as_array(parse_value("c", dual), dual))


def test_numbered_entries_give_the_same_rows_as_scalars():
    rows = ["{0} + {1} <= 4", "{0} + 3*{1} + {2} <= 6"]

    def dual(names, variables):
        problem = {"variables": variables, "maximize": "3*{} + 2*{} + {}".format(*names)}
        text = dualderive.derive(problem | {"subject_to": [row.format(*names) for row in rows]}).yaml()
        return [line.partition("#")[0].strip() for line in text.splitlines()]

    scalars = dual(["x1", "x2", "x3"], {"x1, x2, x3": "nonnegative"})
    assert dual(["x[1]", "x[2]", "x[3]"], {"x": "nonnegative vector(3)"}) == scalars


@pytest.mark.parametrize(
    ("objective", "constraints", "value"),
    [
        ("0*log(x) + x", [], 0),
        ("log(x) - log(x) + x", ["x >= -1"], 0),
        ("sqrt(x)^2", ["x >= -3"], 0),
        ("x^2/x", ["x >= -3"], 0),
        ("x^3", ["x >= 1"], 1),
        ("(x - 2)*(x - 4)", [], -1),
    ],
)
def test_a_domain_is_never_lost(objective, constraints, value):
    problem = {"variables": {"x": "scalar"}, "minimize": objective, "subject_to": constraints}
    assert dualderive.solve(dualderive.derive(problem).dual).value == pytest.approx(value, abs=1e-6)


@pytest.mark.parametrize("objective", ["-log(x)", "-x^2", "x - sqrt(x) - x", "-sqrt(x + y)", "-log(x + y)"])
def test_an_unbounded_primal_has_an_infeasible_dual(objective):
    problem = {"variables": {"x": "scalar", "y": "nonnegative"}, "minimize": objective}
    dual = dualderive.loads(dualderive.derive(problem).yaml())
    assert dualderive.solve(dual).status == "infeasible"


def test_a_multiplier_forced_to_zero_leaves_no_division_by_zero():
    problem = {"variables": {"x": "nonpositive", "z": "scalar"}, "minimize": "z", "subject_to": ["z^2 + x <= 0"]}
    assert dualderive.solve(dualderive.loads(dualderive.derive(problem).yaml())).status == "infeasible"
