"""Small learning problems in many spellings, and data that fits them all."""

import functools

import numpy as np

import dualderive
from dualderive.numeric.instance import Instance

PARAMETERS = {
    "X": "matrix(n, p)",
    "y": "sign vector(n)",
    "b": "vector(n)",
    "c": "nonnegative vector(n)",
    "label[i in n]": "member(K)",
    "loss[i in n, k in Y[i]]": "nonnegative",
    "psi[i in n, k in Y[i]]": "vector(p)",
    "Gram": "psd matrix(n, n)",
    "lambda, C": "positive",
}
RIDGE = "lambda/2 * norm(w)^2"
HINGE = "mean(pos(1 - y .* (X*w)))"
LOGISTIC = "mean(log(1 + exp(-y[i] * w' * X[i])) for i in n)"
SQUARED = "mean((X*w - b)^2)"
WORST_LABEL = "mean(max(loss[i, k] - w' * psi[i, k] for k in Y[i]) for i in n)"
SOFT_LABEL = "mean(log_sum_exp(loss[i, k] - w' * psi[i, k] for k in Y[i]) for i in n)"


def problem(objective, *constraints, sense="minimize", **variables):
    stated = {"parameters": PARAMETERS, "variables": variables or {"w": "vector(p)"}, sense: objective}
    return dualderive.from_dict(stated | ({"subject_to": list(constraints)} if constraints else {}))


@functools.cache
def sample(n=40, p=4, seed=0):
    random = np.random.default_rng(seed)
    x, truth = random.normal(size=(n, p)), random.normal(size=p)
    scores, sizes = x @ truth + random.normal(size=n), random.integers(1, 5, n)
    return {
        "X": x,
        "y": np.sign(scores),
        "b": scores,
        "c": random.random(n) * (np.arange(n) % 5 != 1),
        "label": np.arange(n) % 3 + 1,
        "loss": [np.append(0, random.uniform(0.5, 1, size - 1)) for size in sizes],
        "psi": [np.vstack([np.zeros(p), random.normal(size=(size - 1, p)) + 0.3 * truth]) for size in sizes],
        "Gram": x @ x.T,
        "lambda": 0.2,
        "C": 0.7,
    }


def derived(stated, data=None):
    """What the methods are handed."""
    return dualderive.derive(stated).model, Instance(stated.model, data or sample())


def assert_certified(stated, method, tol, data=None, signs="standard", **options):
    """The run reaches the tolerance, and Clarabel's optimum lies between its bounds."""
    found = dualderive.solve(stated, data or sample(), method=method, signs=signs, tol=tol, **options)
    optimum = dualderive.solve(stated, data or sample(), signs=signs)
    noise = 1e-7 * (1 + abs(optimum.value))
    assert found.status == "optimal"
    assert found.lower_bound - noise <= optimum.value <= found.upper_bound + noise
    assert found.upper_bound - found.lower_bound <= tol * abs(found.value) * (1 + 1e-9)
    return found, optimum
