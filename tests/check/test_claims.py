"""A user's own dual: right in any form, or wrong with a counterexample and a repair."""

import pytest

import dualderive
from dualderive.check.report import plain_data

QP = """
parameters: {P: "psd matrix(n, n)", q: vector(n), A: "matrix(m, n)", b: vector(m)}
variables: {x: vector(n)}
minimize: x' * P * x / 2 + q' * x
subject_to: [A * x <= b]
"""
LASSO = """
parameters: {A: "matrix(m, n)", b: vector(m), w: nonnegative vector(n)}
variables: {x: vector(n)}
minimize: norm(A * x - b)^2 / 2 + w' * abs(x)
"""
CENTRE = """
parameters: {A: "matrix(d, n)", b: vector(d)}
variables: {x: vector(n)}
minimize: -sum(log(b - A * x))
"""
IN_NUMBERS = """
variables: {"x1, x2": nonnegative}
maximize: 3*x1 + 5*x2 + 100000
subject_to: [x1 <= 4, 2*x2 <= 12, 3*x1 + 2*x2 <= 18]
"""
MARKET = """
parameters: {bid: nonnegative}
variables: {"own, other": nonnegative}
minimize: 30 * other
subject_to: [own <= bid, own <= 90, own + other == 120]
"""
CONIC = """
sets: {K: cone(m)}
parameters: {A: "matrix(m, n)", b: vector(m), c: vector(n)}
variables: {x: vector(n)}
minimize: c' * x
subject_to: [b - A * x in K]
"""
U, Y, ABC = "u: vector(m)", "y: nonnegative vector(m)", "'a, b, c': nonnegative"
FIT, BOX = "maximize: b' * u - u' * u / 2", "abs(A' * u) <= w"
COST = "minimize: 4*a + 12*b + 18*c + 100000"


def claim(variables, objective, *constraints):
    """The objective is on line 2, and the constraints start on line 4."""
    lines = [f"variables: {{{variables}}}", objective, *["subject_to:"] * bool(constraints)]
    return "\n".join([*lines, *(f'  - "{own}"' for own in constraints), ""])


def checked(primal, *parts, **options):
    return dualderive.verify(dualderive.loads(primal), dual=claim(*parts), **options)


@pytest.mark.parametrize(
    "case",
    [
        (QP, "x: vector(n), y: nonpositive vector(m)", "maximize: b' * y - x' * P * x / 2", "P * x + q == A' * y"),
        (QP, Y, "maximize: -matrix_frac(q + A' * y, P) / 2 - b' * y"),
        (LASSO, U, "maximize: -b' * u / 1000 - u' * u / 2000000", "-1000 * w <= A' * u <= 1000 * w"),
        (CONIC, U, "maximize: -b' * u", "u in dual(K)", "A' * u + c == 0"),
    ],
)
def test_a_right_dual_passes_however_it_is_written(case):
    report = checked(*case, samples=12)
    assert (report.verdict, report.counterexample, report.exit_status) == ("strong", None, 0)


def test_a_right_dual_with_a_gap_is_weak():
    assert dualderive.verify(dualderive.example("duality-gap"), dual="maximize: 0\n").verdict == "weak"
    assert dualderive.verify(dualderive.example("duality-gap"), dual="maximize: 1\n").verdict == "wrong"


@pytest.mark.parametrize(
    ("case", "line", "change"),
    [
        ((CENTRE, "u: vector(d)", "maximize: sum(log(u)) - b' * u + n", "A' * u == 0"), 2, "should be `d`"),
        ((LASSO, U, "maximize: -norm(u - b)^2 / 2", BOX), 2, "in the objective should be"),
        ((LASSO, U, FIT.replace("maximize", "minimize"), BOX), 2, "it should maximize"),
        ((LASSO, U, FIT, "abs(A' * u) <= 2 * w"), 4, "should be `abs(A' * u) <= w`"),
        ((LASSO, U, FIT), 2, "the constraint `abs(A' * u) <= w`"),
        ((LASSO, "u: nonnegative vector(m)", FIT, BOX), 1, "u should not be declared nonnegative"),
        ((QP.replace("psd", "pd"), Y, "maximize: b' * y - quad_form(q + A' * y, inv(P)) / 2"), 2, "the wrong sign"),
        ((CONIC, U, "maximize: -b' * u", "u in K", "A' * u + c == 0"), 4, "`u in K` should be `u in dual(K)`"),
        ((IN_NUMBERS, ABC, COST, "a + 3*c >= 3", "2*b + 2*c <= 5"), 5, "should be `2*b + 2*c >= 5`"),
        ((IN_NUMBERS, ABC, COST, "a + 3*c >= 3", "2*b + c >= 5"), 5, "should be `2*b + 2*c >= 5`"),
        ((IN_NUMBERS, ABC, COST.replace("12", "13"), "a + 3*c >= 3", "2*b + 2*c >= 5"), 2, "should be `12*b`"),
    ],
)
def test_one_slip_is_named(case, line, change):
    report = checked(*case)
    assert (report.verdict, report.exit_status) == ("wrong", 1)
    (repair,) = report.repairs
    assert repair.line == line
    assert change in repair.change


@pytest.mark.parametrize(("bound", "words"), [("2 * w", "invalid"), ("w / 2", "loose")])
def test_the_counterexample_is_small_and_replays(bound, words):
    case = (LASSO, U, FIT, f"abs(A' * u) <= {bound}")
    report = checked(*case)
    assert words in report.reason
    example = report.counterexample
    assert max(example.sizes.values()) <= 4
    replayed = checked(*case, data=plain_data(example.data))
    assert replayed.verdict == "wrong"
    assert replayed.instances[0].dual == pytest.approx(example.dual)
    assert replayed.repairs == report.repairs


@pytest.mark.parametrize(
    "case",
    [
        (QP, Y, "maximize: -quad_form(q + A' * y, pinv(P)) / 2 - b' * y"),  # only where P is singular
        (MARKET, "p: scalar, a: nonnegative", "maximize: 120*p - bid * a", "p <= a", "p <= 30"),  # only where bid > 90
    ],
)
def test_a_dual_that_is_wrong_only_on_rare_instances(case):
    assert checked(*case).verdict == "wrong"


def test_the_inverse_of_a_matrix_that_may_be_singular_is_wrong():
    report = checked(QP, Y, "maximize: -quad_form(q + A' * y, inv(P)) / 2 - b' * y", samples=5)
    assert report.verdict == "wrong"
    assert "not defined" in report.reason


def test_a_parameter_that_the_primal_lacks_is_refused():
    with pytest.raises(dualderive.InputError, match="the primal has no parameter `z`"):
        dualderive.verify(dualderive.loads(LASSO), dual="parameters: {z: positive}\n" + claim(U, f"{FIT} + z", BOX))


def test_agreement_on_unbounded_instances_alone_settles_nothing():
    unbounded = "parameters: {c: positive}\nvariables: {x: scalar}\nminimize: c * x\nsubject_to: [x <= c]\n"
    assert checked(unbounded, "u: nonnegative", "maximize: u", "u == -1", samples=2).verdict == "inconclusive"
