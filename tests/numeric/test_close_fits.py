"""A residual that is small beside its terms is not called 0, and its value has the digits that it claims."""

import numpy as np
import pytest
from scipy.optimize import linprog

import dualderive

HEAD = "parameters: {A: 'matrix(m, n)', b: vector(m)}\nvariables: {x: vector(n), t: scalar}\nminimize: "
FITS = {
    "sum_squares(A*x - b)": lambda r: r @ r,
    "sum(huber(A*x - b, 1))": lambda r: r @ r,
    "max(sum_squares(A*x - b), -1)": lambda r: r @ r,
    "norm(A*x - b)": np.linalg.norm,
    "t\nsubject_to: norm(A*x - b) <= t": np.linalg.norm,
    "norm(A*x - b, 1)": lambda r: np.abs(r).sum(),
    "t\nsubject_to: -t <= A*x - b <= t": lambda r: np.abs(r).max(),
    "norm(A*x - b, 3)": lambda r: np.linalg.norm(r, 3),
}


def fit(rows, columns, condition, noise, seed=0):
    """With the part of b that no x reaches."""
    random = np.random.default_rng(seed)
    left, right = (np.linalg.qr(random.normal(size=(size, columns)))[0] for size in (rows, columns))
    b = left @ random.normal(size=columns) + noise * random.normal(size=rows)
    return {"A": left * np.geomspace(1, 1 / condition, columns) @ right.T, "b": b}, b - left @ (left.T @ b)


@pytest.mark.parametrize("objective", FITS)
@pytest.mark.parametrize(("condition", "noise"), [(1e2, 1e-9), (1e6, 1e-6), (1e8, 1e-4)])
def test_the_value_is_that_of_the_point(objective, condition, noise):
    data, _ = fit(12, 5, condition, noise)
    found = dualderive.solve(HEAD + objective, data)
    assert found.status in ("optimal", "failed")
    if found.status == "optimal":
        reached = FITS[objective](data["A"] @ found.variables["x"] - data["b"])
        assert abs(found.value - reached) <= 2 * found.error + 1e-2 * reached


@pytest.mark.parametrize(
    ("power", "shape", "condition", "noise"),
    [(1, (200, 150), 1e6, 1e-4), (2, (12, 5), 1e8, 1e-4), (2, (12, 5), 1e4, 1e-9), (2, (40, 25), 1e6, 1e-6)],
)
def test_least_squares_has_the_digits_that_it_claims(power, shape, condition, noise):
    data, missed = fit(*shape, condition, noise)
    found = dualderive.solve(HEAD + ("norm(A*x - b)", "sum_squares(A*x - b)")[power - 1], data)
    assert abs(found.value - np.linalg.norm(missed) ** power) <= 2 * found.error < 0.2 * found.value
    best = np.linalg.lstsq(data["A"], data["b"])[0]
    assert (np.abs(found.variables["x"] - best) <= found.errors["variables"]["x"] + 1e-6 * np.abs(best)).all()
    assert (found.errors["variables"]["x"] < 1e-2 * np.abs(best).max()).all()


@pytest.mark.parametrize("condition", [1e3, 1e4, 1e5, 1e6])
def test_a_square_system_is_solved_as_a_fit(condition):
    for seed in range(4):
        data, _ = fit(5, 5, condition, 0, seed)
        found = dualderive.solve(HEAD + "sum_squares(A*x - b)", data)
        assert found.value == pytest.approx(0, abs=1e-18)
        assert found.variables["x"] == pytest.approx(np.linalg.solve(data["A"], data["b"]), rel=1e-6)


@pytest.mark.parametrize(("condition", "noise"), [(1, 1e-8), (1e2, 1e-8), (1e4, 1e-7)])
def test_a_model_file_s_fit_is_not_ended_by_the_solver_s_tolerance(condition, noise):
    data, missed = fit(12, 5, condition, noise, seed=1)
    sums = [" ".join(f"{entry:+.17g} x{j}" for j, entry in enumerate(row)) for row in data["A"]]
    rows = [f"{own} {side} {b:.17g}" for own, b in zip(sums, data["b"], strict=True) for side in ("- t <=", "+ t >=")]
    lines = ["Minimize", "t", "Subject To", *rows, "Bounds", *(f"x{j} free" for j in range(5)), "End"]
    found = dualderive.solve(dualderive.loads("\n".join(lines), "fit.lp"))
    # The same fit of what no x reaches, in a well-conditioned basis and in units near 1.
    basis, ones = np.linalg.qr(data["A"])[0], np.ones((12, 1))
    sides = np.block([[basis, -ones], [-basis, -ones]]), np.append(missed, -missed) / noise
    best = noise * linprog(np.eye(6)[-1], *sides, bounds=(None, None)).fun
    assert abs(found.value - best) <= 2 * found.error < 1e-4 * best
