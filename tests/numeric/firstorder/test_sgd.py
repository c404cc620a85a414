"""Stochastic gradient descent against Clarabel, and the laws behind its guarantee."""

import math

import numpy as np
import pytest
from numeric.firstorder.world import (
    HINGE,
    LOGISTIC,
    RIDGE,
    SOFT_LABEL,
    SQUARED,
    WORST_LABEL,
    assert_certified,
    derived,
    problem,
    sample,
)

import dualderive
from dualderive.numeric.evaluate import value_of
from dualderive.numeric.firstorder.run import Run, Settings
from dualderive.numeric.firstorder.sgd import Descent

INTERCEPT = {"w": "vector(p)", "t": "scalar"}
PROBLEMS = {
    "logistic": lambda: problem(f"{LOGISTIC} + {RIDGE}"),
    "hinge, as a sum": lambda: problem("C * sum(max(0, 1 - y[i] * X[i]' * w) for i in n) + w' * w"),
    "slacks": lambda: problem(
        f"{RIDGE} + mean(xi)",
        "xi[i] >= loss[i, k] - w' * psi[i, k] for i in n, k in Y[i]",
        w="vector(p)",
        xi="nonnegative vector(n)",
    ),
    "worst label in a ball": lambda: problem(WORST_LABEL, "sum_squares(w) <= C"),
    "log-sum-exp, maximised": lambda: problem(f"-{SOFT_LABEL} - {RIDGE}", sense="maximize"),
    "softmax": lambda: problem(
        "mean(log_sum_exp(W * X[i]) - W[label[i]]' * X[i] for i in n) + norm(W, fro)^2", W="matrix(K, p)"
    ),
    "least squares": lambda: problem(SQUARED),
    "lasso": lambda: problem("norm(X*w - b)^2 + 5 * norm(w, 1)"),
    "squares on a simplex": lambda: problem(SQUARED, "w >= 0", "sum(w) == 1"),
    "absolute in a box": lambda: problem("norm(X*w - b, 1)", "-0.2 <= w <= 0.3"),
    "absolute, penalised, in a box": lambda: problem(f"mean(abs(X*w - b)) + {RIDGE}", "abs(w) <= 0.3"),
    "huber in a 1-norm ball": lambda: problem(f"mean(huber(X*w - b, 1)) + {RIDGE}", "norm(w, 1) <= C"),
    "half a ball": lambda: problem(LOGISTIC, "norm(w) <= C", w="nonnegative vector(p)"),
    "nested": lambda: problem(f"mean(pos(abs(X*w - b) - 0.2)^2) + {RIDGE}"),
    "a residual variable": lambda: problem(f"mean(abs(r)) + {RIDGE}", "r == X*w - b", w="vector(p)", r="vector(n)"),
    "an intercept": lambda: problem(f"mean(logistic(-y .* (X*w + t))) + {RIDGE}", **INTERCEPT),
    "a norm as the penalty": lambda: problem(f"{SOFT_LABEL} + 0.05 * norm(w)"),
    "a form as the penalty": lambda: problem(f"{HINGE} + w' * (X' * X / n + eye(p)) * w"),
    "sums of two lengths": lambda: problem(f"{HINGE} + sum(abs(X[i]' * w) for i in n if y[i] > 0) / 200 + {RIDGE}"),
    "a 3-norm as the penalty": lambda: problem(f"{LOGISTIC} + {RIDGE} + 0.05 * norm(w, 3)"),
    "the two worst classes": lambda: problem(
        "mean(sum_largest(W * X[i] - W[label[i]]' * X[i] + 1, 2) for i in n) + norm(W, fro)^2", W="matrix(K, p)"
    ),
    "exponential": lambda: problem(f"mean(exp(-y .* (X*w))) + {RIDGE}"),
}


def descent(name, **settings):
    return Descent(*derived(PROBLEMS[name]()), Run(Settings(0.01, **settings)))


def gradients_of_each_draw(method, x):
    """For every equally likely way to draw one term of each sum."""
    mean = method.mean
    visits = [np.ones(part.count) for part in mean.sampled]
    draws = np.ndindex(*(part.count for part in mean.sampled))
    return np.array([method.gradient(x, np.array(rows)[:, None], mean.ledger(), 1, visits) for rows in draws])


@pytest.mark.parametrize("name", PROBLEMS)
def test_agrees_with_clarabel_within_its_gap(name):
    assert_certified(PROBLEMS[name](), "sgd", 0.01)


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.usefixtures("quiet_infinities")
def test_the_sampled_gradient_is_unbiased(name):
    derivation, instance = derived(PROBLEMS[name]())
    method = Descent(derivation, instance, Run(Settings(0.01)))
    space, slacks, primal = method.mean.space, method.mean.trees.slacks, derivation.primal

    def objective(x):
        return primal.sign * value_of(primal.objective, instance, slacks.completed(space.point(x)))

    x = np.random.default_rng(0).normal(size=space.size) / 2
    differences = [(objective(x + step) - objective(x - step)) / 2e-6 for step in 1e-6 * np.eye(space.size)]
    assert gradients_of_each_draw(method, x).mean(axis=0) == pytest.approx(differences, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.usefixtures("quiet_infinities")
def test_the_derived_constants_hold(name):
    method, random = descent(name), np.random.default_rng(0)
    optimum = method.mean.space.vector(
        {own: dualderive.solve(PROBLEMS[name](), sample()).variables[own.name] for own in method.mean.space.variables}
    )
    assert method.region.projected(optimum) == pytest.approx(optimum, abs=1e-6)
    for far in 1e3 * random.normal(size=(3, len(optimum))):
        x = method.region.projected(far)
        assert np.linalg.norm(x - method.region.projected(-far)) <= method.diameter * (1 + 1e-9)
        assert np.mean(np.sum(gradients_of_each_draw(method, x) ** 2, axis=1)) <= method.gradient_bound**2


@pytest.mark.parametrize("name", ["logistic", "worst label in a ball", "absolute in a box", "exponential"])
@pytest.mark.usefixtures("quiet_infinities")
def test_mean_suboptimality_is_within_the_guarantee(name):
    stated, steps, errors = derived(PROBLEMS[name]()), 400, []
    optimum = dualderive.solve(PROBLEMS[name](), sample()).value
    for seed in range(8):
        method = Descent(*stated, Run(Settings(0.01, seed, batch=1)))
        assert method.descend(steps)
        errors.append(method.mean.sweep(method.average) - optimum)
    assert len(set(errors)) == len(errors)
    assert 0 <= np.mean(errors) <= 3 * method.gradient_bound * method.diameter / (2 * math.sqrt(steps))


@pytest.mark.usefixtures("quiet_infinities")
def test_the_first_step_is_d_over_g():
    method = descent("worst label in a ball", gradient_bound=1000.0, batch=100_000)
    expected = gradients_of_each_draw(method, method.x).mean(axis=0) * -2 * math.sqrt(sample()["C"]) / 1000
    method.descend(1)
    assert method.x == pytest.approx(expected, abs=0.1 * np.abs(expected).max())


def test_the_bound_is_the_derived_dual_at_the_reported_point():
    data = sample(2000, 10) | {"lambda": 0.1}
    data |= {"x": data["X"]}
    found = dualderive.solve(dualderive.example("logistic-regression"), data, method="sgd")
    alpha = np.array(found.dual_variables["alpha"])
    w = data["X"].T @ (alpha * data["y"]) / (0.1 * 2000)
    entropy = -np.mean(alpha * np.log(alpha) + (1 - alpha) * np.log(1 - alpha))
    assert found.lower_bound == pytest.approx(entropy - 0.05 * w @ w, rel=1e-12)
    assert (found.status, found.gap <= 0.01, found.passes < 40) == ("optimal", True, True)
    facts = found.details
    assert facts["guarantee"] == pytest.approx(
        1.5 * facts["gradient_bound"] * facts["diameter"] / facts["steps"] ** 0.5
    )


@pytest.mark.parametrize("name", ["squares on a simplex", "absolute in a box", "slacks"])
def test_shadow_prices_change_no_bound(name):
    usual, shadow = (
        dualderive.solve(PROBLEMS[name](), sample(), method="sgd", signs=signs)
        for signs in ("standard", "shadow-price")
    )
    assert (shadow.status, shadow.lower_bound) == ("optimal", pytest.approx(usual.lower_bound))


def test_a_diameter_is_asked_for_where_none_follows():
    with pytest.raises(dualderive.Unfinished, match=r"(?s)bound on w.*--diameter"):
        dualderive.solve(problem(LOGISTIC), sample(), method="sgd")
    assert_certified(problem(LOGISTIC), "sgd", 0.01, diameter=20)


def test_a_diameter_that_is_too_small_gives_no_false_bound():
    found = dualderive.solve(problem(LOGISTIC), sample(), method="sgd", diameter=0.1, max_passes=300)
    assert found.status == "limit"
    assert found.lower_bound <= dualderive.solve(problem(LOGISTIC), sample()).value + 1e-8


@pytest.mark.parametrize(
    ("stated", "reason"),
    [
        (lambda: problem(RIDGE, "y .* (X*w) >= 1"), "rows that overlap"),
        (lambda: problem(RIDGE, "y .* (X*w + t) >= 1", **INTERCEPT), "has no slack"),
        (lambda: problem(HINGE, "norm(X*w) <= 1"), "not a ball, a box or a simplex"),
        (lambda: problem("norm(X*w - b)", "norm(w) <= 1"), "no sum of terms"),
        (lambda: problem(f"-geo_mean(X*w + 9) + {RIDGE}"), "subgradient of geo_mean"),
        (lambda: problem(f"{HINGE} - {RIDGE}"), "not proved convex"),
        (lambda: problem(HINGE, "norm(w) <= 1", "w >= 1"), "no point meets the constraints"),
    ],
)
def test_refuses_with_the_reason(stated, reason):
    with pytest.raises(dualderive.Unfinished, match=f"sgd cannot solve this problem: .*{reason}"):
        dualderive.solve(stated(), sample(), method="sgd")
