"""Duals as books and students write them, with the change of variables or the slips that are found."""

import pytest

import dualderive

DATA = "parameters: {A: 'matrix(m, n)', b: vector(m), c: vector(n), r: positive, w: nonnegative}\n"
STANDARD = DATA + "variables: {x: nonnegative vector(n)}\nminimize: c' * x\nsubject_to: [A * x == b]\n"
LASSO = DATA + "variables: {x: vector(n)}\nminimize: norm(A * x - b)^2 / 2 + r * norm(x, 1)\n"
BALL = DATA + "variables: {x: vector(n)}\nminimize: norm(x, 1)\nsubject_to: [norm(A * x - b) <= r]\n"
ENTROPY = DATA + "variables: {x: vector(n)}\nminimize: sum(x .* log(x))\nsubject_to: [A * x <= b, sum(x) == 1]\n"
HINGE = """
parameters: {"x[i in n]": vector(p), y: sign vector(n), r: positive}
variables: {w: vector(p)}
minimize: r/2 * norm(w)^2 + sum(pos(1 - y[i] * w' * x[i]) for i in n) / n
"""
PARABOLA = "variables: {x: scalar}\nminimize: x^2 + 1\nsubject_to: [(x - 2) * (x - 4) <= 0]\n"
MIX = """
variables: {"x1, x2, x3": nonnegative}
maximize: 4*x1 + x2 + 3*x3
subject_to: [x1 + 4*x2 <= 1, 3*x1 - x2 + x3 <= 3]
"""
MIX_IN_MATRICES = """
parameters: {A: [[1, 4, 0], [3, -1, 1]], b: [1, 3], c: [4, 1, 3]}
variables: {x: nonnegative vector(3)}
maximize: c' * x
subject_to: [A * x <= b]
"""
BLEND = """
variables: {"x1, x2": nonnegative}
minimize: 2*x1 + 3*x2
subject_to: [x1 + x2 == 4, x1 - 2*x2 <= 1]
"""
U, UV = "u: vector(m)", "'u, v': nonnegative"
ROWS = ("u + 3*v >= 4", "4*u - v >= 1", "v >= 3")


def marked(primal, variables, objective, *constraints, samples=0):
    """The objective is on line 2, and the constraints start on line 4."""
    lines = [f"variables: {{{variables}}}", objective, *["subject_to:"] * bool(constraints)]
    claim = "\n".join([*lines, *(f'  - "{own}"' for own in constraints), ""])
    return dualderive.verify(dualderive.loads(primal), dual=claim, samples=samples)


@pytest.mark.parametrize(
    ("case", "values"),
    [
        ((STANDARD, U, "maximize: b' * u", "A' * u <= c"), {"u": "-nu"}),
        ((STANDARD, U, "minimize: b' * u", "A' * u >= -c"), {"u": "nu"}),
        ((STANDARD, U + ", s: nonnegative vector(n)", "maximize: b' * u", "A' * u + s == c"), {"u": "-nu"}),
        ((STANDARD, U + ", t: scalar", "maximize: t", "A' * u <= c", "t <= b' * u"), {"u": "-nu"}),
        ((STANDARD, U, "maximize: r * b' * u", "A[:, j]' * u <= c[j] / r for j in n"), {"u": "-nu/r"}),
        ((LASSO, U, "maximize: (b' * b - u' * u) / 2", "norm(A' * (b - u), inf) <= r"), {}),
        ((LASSO, U + ", z: vector(n)", "maximize: b' * u - u' * u / 2", "z == A' * u", "-r <= z <= r"), {}),
        ((BALL, U + ", t: scalar", "maximize: b' * u - r * t", "abs(A' * u) <= 1", "norm(u) <= t"), {}),
        ((ENTROPY, "u: nonnegative vector(m)", "maximize: -b' * u - log_sum_exp(-A' * u)"), {"u": "lambda"}),
        ((ENTROPY, "u: nonnegative vector(m), t: scalar", "maximize: t + 1 - b' * u - sum(exp(t - A' * u))"), {}),
        (
            (
                HINGE,
                "a: vector(n)",
                "maximize: y' * a - norm(sum(a[i] * x[i] for i in n))^2 / (2*r)",
                "0 <= y[i] * a[i] <= 1/n for i in n",
            ),
            {},
        ),
        ((PARABOLA, "u: nonnegative", "maximize: 10 - u - 9 / (1 + u)"), {"u": "lambda"}),
        ((PARABOLA, "u: scalar", "maximize: 11 - u - 9 / u", "u >= 1"), {"u": "lambda + 1"}),
        ((MIX, "y: nonnegative vector(2)", "minimize: y' * [1, 3]", "[[1, 3], [4, -1], [0, 1]] * y >= [4, 1, 3]"), {}),
        (
            (
                MIX,
                "'u, v, s, t, q': nonnegative",
                "minimize: u + 3*v",
                "u + 3*v - s == 4",
                "4*u - v - t == 1",
                "v == q + 3",
            ),
            {"s": "y1 + 3*y2 - 4"},
        ),
        ((BLEND, "u: scalar, v: nonpositive", "maximize: 4*u + v", "u + v <= 2", "u - 2*v <= 3"), {"v": "-y2"}),
    ],
)
def test_the_change_of_variables_is_found_and_proved(case, values):
    report = marked(*case)
    assert (report.proof, report.exit_status, report.repairs) == ("proved", 0, ()), report
    assert values.items() <= report.to_json()["map"].items()


@pytest.mark.parametrize(
    ("case", "values"),
    [
        ((MIX_IN_MATRICES, UV, "minimize: u + 3*v", *ROWS), {"u": "lambda[1]"}),
        (
            (BLEND, "'p, q, v': nonnegative", "maximize: 4*p - 4*q - v", "p - q - v <= 2", "p - q + 2*v <= 3"),
            {"v": "y2"},
        ),
    ],
)
def test_a_match_in_numbers_with_the_right_value_is_strong(case, values):
    report = marked(*case, samples=None)
    assert (report.verdict, report.repairs) == ("strong", ())
    assert values.items() <= report.to_json()["map"].items()


@pytest.mark.parametrize(
    ("case", "lines"),
    [
        ((MIX, UV, "minimize: u + 3*v", *ROWS[1:]), [5]),  # which the other rows imply
        ((MIX, UV, "minimize: u + 3*v", "u + 2*v >= 4", *ROWS[1:]), [4]),  # which is slack
        ((MIX, UV, "minimize: u + 3*v", "u + 2*v >= 4", "4*u - v == 1", "v >= 3"), [4, 5]),
        ((MIX, UV, "maximize: u + 3*v", *ROWS), [2]),
        ((MIX, UV, "minimize: u + 3*v", *ROWS, "u <= 7"), [7]),
        ((MIX, "u: scalar, v: nonnegative", "minimize: u + 3*v", *ROWS), [1]),
        ((MIX, "u: nonnegative integer, v: nonnegative", "minimize: u + 3*v", *ROWS), [1]),
        ((MIX_IN_MATRICES, UV, "minimize: u + 3*v", *ROWS[1:]), [5]),
        ((BLEND, UV, "maximize: 4*u - v", "u - v <= 2", "u + 2*v <= 3"), [1]),
    ],
)
def test_a_linear_program_in_numbers_is_refuted_by_its_rows(case, lines):
    report = marked(*case)
    assert (report.verdict, report.basis, report.proof) == ("wrong", "structure", "none"), report
    assert [repair.line for repair in report.repairs] == lines


@pytest.mark.parametrize(
    ("case", "repaired"),
    [
        (
            (LASSO, U, "maximize: b' * u - norm(u)^2", "norm(A' * u, 1) <= r"),
            ["maximize: b' * u - 1/2 * norm(u)^2", "norm(A' * u, inf) <= r"],
        ),
        ((STANDARD, "u: nonnegative vector(m)", "maximize: b' * u", "A' * u == c"), ["", "A' * u <= c"]),
    ],
)
def test_several_slips_are_listed_at_once(case, repaired):
    assert [repair.repaired for repair in marked(*case).repairs] == repaired


@pytest.mark.parametrize(
    "case",
    [
        (STANDARD, U, "maximize: w * b' * u", "w * A' * u <= c"),  # w may be 0
        (STANDARD, U, "maximize: b' * u", "w * A' * u <= w * c"),
        (STANDARD, U, "maximize: 2 * b' * u", "A' * u <= c"),
        (STANDARD, "u: integer vector(m)", "maximize: b' * u", "A' * u <= c"),
        (PARABOLA, "u: nonnegative", "maximize: 5 - u"),
        (PARABOLA, "u: scalar", "maximize: 5 - (u - 2)^2"),
        (PARABOLA, "", "maximize: 5"),
        (MIX, "u: scalar", "minimize: u", "u >= 10"),
        (MIX, "", "minimize: 10"),
    ],
)
def test_what_is_not_the_dual_for_all_data_or_has_only_its_value_is_not_proved(case):
    report = marked(*case)
    assert report.proof == "none"
    assert report.exit_status != 0


def test_a_right_dual_that_mixes_variables_is_not_refuted():
    report = marked(BLEND, "u: scalar, v: nonnegative", "maximize: 4*u + 3*v", "u <= 2", "u + 3*v <= 3")
    assert report.verdict != "wrong"
