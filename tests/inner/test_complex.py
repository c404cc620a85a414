"""Complex uncertainty: each counterpart's optimum against its worst case, found by a search over the ball."""

import numpy as np
import pytest
import scipy.optimize

import dualderive
from dualderive.errors import Unfinished

RANDOM = np.random.default_rng(0)


def drawn(*shape):
    return RANDOM.normal(size=shape) + 1j * RANDOM.normal(size=shape)


h, A, B = drawn(2), drawn(2, 2), drawn(2, 2)
R, RADIUS = B @ B.conj().T + np.eye(2), 0.25
DATA = {"h": h, "A": A, "B": B, "R": R, "r": RADIUS}
PARAMETERS = {"h": "complex vector(n)", "A, B": "complex matrix(n, n)", "R": "hermitian pd matrix(n, n)"}
VECTOR, MATRIX = "complex vector(n)", "complex matrix(n, n)"
norm = np.linalg.norm

# The uncertain name's kind, its norm, the cost that it moves, and that cost in NumPy.
WORST = {
    "gain": (VECTOR, "2", "abs((h + e)' * w - 2j)", lambda w, e: abs((h + e).conj() @ w - 2j)),
    "gain in the 1-norm": (VECTOR, "1", "abs((h + e).T * w - 2j)^2", lambda w, e: abs((h + e) @ w - 2j) ** 2),
    "least squares": (MATRIX, "fro", "norm((A + e) * w - h)", lambda w, e: norm((A + e) @ w - h)),
    "its adjoint": (MATRIX, "2", "norm((A + e)' * w - h)", lambda w, e: norm((A + e).conj().T @ w - h)),
    "structured": (VECTOR, "2", "norm(A * w + B * (e .* w) - h)", lambda w, e: norm(A @ w + B @ (e * w) - h)),
    "with bars": (
        VECTOR,
        "2",
        "norm(w + B * (conj(e) .* w) - h)^2",
        lambda w, e: norm(w + B @ (e.conj() * w) - h) ** 2,
    ),
    "form": (VECTOR, "2", "quad_form(w + conj(e) - h, R)", lambda w, e: (v := w + e.conj() - h).conj() @ R @ v),
    "two-sided": (MATRIX, "2", "norm((A + B * e * R) * w - h)", lambda w, e: norm((A + B @ e @ R) @ w - h)),
    "covariance": (
        VECTOR,
        "2",
        "(h + e)' * (diag(real(w)) - R) * (h + e) + real(e' * w)",
        lambda w, e: (h + e).conj() @ (np.diag(w.real) - R) @ (h + e) + e.conj() @ w,
    ),
    "real errors": ("vector(n)", "2", "real((h + e)' * B * w)", lambda w, e: (h + e).conj() @ B @ w),
}


def posed(kind, order, **entries):
    problem = {"parameters": PARAMETERS | {"r": "positive"}, "variables": {"w": VECTOR}, "uncertain": {"e": kind}}
    return problem | {"uncertainty_set": [f"norm(e, {order}) <= r"]} | entries


def searched(cost, kind, order):
    shape = (2, 2) if "matrix" in kind else (2,)

    def negated(parts):
        e = (parts[::2] + 1j * parts[1::2] * ("complex" in kind)).reshape(shape)
        return -cost(RADIUS * e / max(norm(e, order if order == "fro" else int(order)), 1)).real

    starts = sorted(np.random.default_rng(1).normal(size=(200, 2 * np.prod(shape))), key=negated)[:2]
    return -min(scipy.optimize.minimize(negated, start, method="Powell", tol=1e-7).fun for start in starts)


@pytest.mark.parametrize("name", WORST)
def test_the_counterpart_has_the_worst_cost(name):
    kind, order, text, cost = WORST[name]
    flat = dualderive.reformulate(posed(kind, order, minimize=text, subject_to=["w == B' * h / 3"]))
    expected = searched(lambda e: cost(B.conj().T @ h / 3, e), kind, order)
    assert dualderive.solve(dualderive.loads(flat.yaml()), DATA).value == pytest.approx(expected, rel=2e-3)


def test_a_complex_equation_holds_in_both_parts():
    problem = posed(VECTOR, "2", minimize="norm(w - h)", subject_to=["(h + e)' * w == 1j"])
    solution = dualderive.solve(problem | {"uncertainty_set": ["h' * e == 0"]}, DATA)
    assert np.allclose(solution.variables["w"], 1j * h / norm(h) ** 2, atol=1e-6)


@pytest.mark.parametrize(
    ("kind", "cost"),
    [
        ("vector(n)", "abs((h + e)' * w - 1)"),
        ("matrix(n, n)", "norm((A + e) * w - h)"),
        (VECTOR, "norm(e .* w + B * conj(e) - h)"),
    ],
)
def test_no_lemma_mixes_real_and_complex_numbers(kind, cost):
    with pytest.raises(Unfinished):
        dualderive.reformulate(posed(kind, "2", minimize=cost))


def test_a_follower_with_complex_variables():
    follower = {"variables": {"v": VECTOR}, "minimize": "sum_squares(v - w)", "subject_to": ["h' * v == 1j"]}
    problem = {"parameters": PARAMETERS, "variables": {"w": VECTOR}, "follower": follower}
    found = dualderive.solve(problem | {"minimize": "norm(w - B * h)"}, {"h": h, "B": B}).variables
    assert np.allclose(found["v"], B @ h - h * (h.conj() @ B @ h - 1j) / norm(h) ** 2, atol=1e-5)
