"""Block-coordinate Frank-Wolfe against Clarabel, and the laws of its gaps."""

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
from dualderive.numeric.firstorder.faces import FaceSearch
from dualderive.numeric.firstorder.targets import OnTheDual
from dualderive.numeric.violation import violation

SLACKS = {"w": "vector(p)", "xi": "nonnegative vector(n)"}
CLASSES = "(1 if k != label[i]) + (W[k] - W[label[i]])' * X[i]"
DIRECT = {"a": "vector(n)"}

# Their duals are Fenchel duals, whose blocks' gaps add up to the whole gap.
FENCHEL = {
    "structured, hinge form": lambda: problem(f"{RIDGE} + {WORST_LABEL}"),
    "structured, constrained": lambda: problem(
        f"{RIDGE} + mean(xi)",
        "xi[i] >= loss[i, k] - w' * psi[i, k] for i in n, k in Y[i]",
        w="vector(p)",
        xi="vector(n)",
    ),
    "slack rescaled": lambda: problem(
        "w' * w + C * sum(xi)", "w' * psi[i, k] >= 1 - xi[i] / (1 + loss[i, k]) for i in n, k in Y[i]", **SLACKS
    ),
    "multiclass": lambda: problem(f"norm(W, fro)^2 + C * sum(max({CLASSES} for k in K) for i in n)", W="matrix(K, p)"),
    "hinge": lambda: problem(f"{HINGE} + {RIDGE}"),
    "weighted hinge, maximised": lambda: problem(f"3 - c' * pos(1 - y .* (X*w)) - {RIDGE}", sense="maximize"),
    "regression, two boxes": lambda: problem(
        f"{RIDGE} + C * sum(xi + zeta)", "-0.1 - zeta <= X*w - b <= 0.1 + xi", **SLACKS, zeta="nonnegative vector(n)"
    ),
    "regression, one slack": lambda: problem(f"{RIDGE} + sum(xi)", "-0.1 - xi <= X*w - b <= 0.1 + xi", **SLACKS),
    "regression, a kink": lambda: problem(f"{RIDGE} + sum(pos(abs(X*w - b) - 0.1))"),
    "squared slacks": lambda: problem(f"{RIDGE} + mean(xi^2)", "y .* (X*w) >= 1 - xi", w="vector(p)", xi="vector(n)"),
    "huber": lambda: problem(f"mean(huber(X*w - b, 1)) + {RIDGE}"),
    "capped simplex": lambda: problem(f"sum_largest(1 - y .* (X*w), 5) + {RIDGE}"),
    "logistic": lambda: problem(f"{LOGISTIC} + {RIDGE}"),
    "weighted logistic": lambda: problem(f"c' * logistic(-y .* (X*w)) + {RIDGE}"),
    "log-sum-exp": lambda: problem(f"{SOFT_LABEL} + {RIDGE}"),
    "exponential": lambda: problem(f"mean(exp(-y .* (X*w))) + {RIDGE}"),
    "kernel": lambda: problem("a' * Gram * a / 2 + C * sum(pos(1 - y .* (Gram*a)))", **DIRECT),
    "quartic penalty": lambda: problem(f"{WORST_LABEL} + sum(w^4)"),
    "quartic penalty, entropy": lambda: problem(f"{LOGISTIC} + sum(w^4)"),
    "quartic penalty, a kink": lambda: problem("mean(pos(abs(X*w - b) - 0.1)) + sum(w^4)"),
}
OTHERS = {
    "elastic net": lambda: problem(f"{SQUARED} + {RIDGE} + lambda * norm(w, 1)"),
    "nonnegative weights": lambda: problem(f"{HINGE} + {RIDGE}", "w >= 0"),
    "a dual in a box": lambda: problem("sum(a) - norm(X' * (a .* y))^2 / 2", "0 <= a <= C", sense="maximize", **DIRECT),
    "a dual with a 1-norm": lambda: problem(
        "b' * a - 0.1 * norm(a, 1) - a' * Gram * a / 2", "abs(a) <= C", sense="maximize", **DIRECT
    ),
    "a negative simplex": lambda: problem("b' * a + a' * Gram * a + a' * a", "a <= 0", "sum(a) == -3", **DIRECT),
    "a raised, partial simplex": lambda: problem("norm(X' * a - 1)^2", "0.001 <= a <= 0.1", "sum(a) <= 1", **DIRECT),
    "uneven entropy": lambda: problem("norm(X' * a)^2 - sum(entr(a))", "(2 + y)' * a == 3", **DIRECT),
    "logarithms": lambda: problem("mean(log(exp(X) * w))", "sum(w) == 1", sense="maximize", w="nonnegative vector(p)"),
}


@pytest.mark.parametrize("name", [*FENCHEL, *OTHERS])
def test_agrees_with_clarabel_within_its_gap(name):
    assert_certified((FENCHEL | OTHERS)[name](), "bcfw", 1e-4)


INTERCEPT = {"w": "vector(p)", "t": "scalar"}
SOFT = INTERCEPT | {"xi": "nonnegative vector(n)"}
NU = "norm(w)^2/2 - 0.8*r + mean(xi)", "y .* (X*w + t) >= r - xi"
TIED = {
    "hinge": lambda: problem(f"mean(pos(1 - y .* (X*w + t))) + {RIDGE}", **INTERCEPT),
    "logistic": lambda: problem(f"mean(logistic(-y .* (X*w + t))) + {RIDGE}", **INTERCEPT),
    "maximised": lambda: problem(f"-mean(pos(abs(X*w + 300*t - b) - 0.1)) - {RIDGE}", sense="maximize", **INTERCEPT),
    "a sign that binds": lambda: problem(f"mean((X*w + t - b - 99)^2) + {RIDGE}", w="vector(p)", t="nonpositive"),
    "two, one with a sign": lambda: problem(*NU, **SOFT, r="nonnegative"),
    "two, one with a bound": lambda: problem(*NU, "r >= 0", **SOFT, r="scalar"),
    "one for each class": lambda: problem(
        "mean(max((1 if k != label[i]) + (W[k] - W[label[i]])' * X[i] + t[k] - t[label[i]] for k in K) for i in n)"
        " + lambda/2 * norm(W, fro)^2",
        W="matrix(K, p)",
        t="vector(K)",
    ),
    "no penalty at all": lambda: problem("mean(abs(X*w - b))"),
}


@pytest.mark.parametrize("signs", ["standard", "shadow-price"])
@pytest.mark.parametrize("name", TIED)
def test_variables_without_a_penalty(name, signs):
    assert_certified(TIED[name](), "bcfw", 1e-4, sample() | {"X": sample()["X"] + 1}, signs)


@pytest.mark.parametrize("passes", [1, 12, 1000])
@pytest.mark.parametrize("positive", [0, 1, 15])
def test_with_an_intercept_the_gap_is_a_proof_at_any_stage(positive, passes):
    x, y = sample()["X"] + 2, np.where(np.arange(40) < positive, 1, -1)
    data = {"x": x, "y": y, "C": 0.7}
    found = dualderive.solve(dualderive.example("svm-soft-margin"), data, method="bcfw", max_passes=passes)
    alpha, w = np.array(found.dual_variables["alpha"]), np.array(found.variables["w"])
    assert (alpha.min() >= 0, alpha.max() <= 0.7, abs(alpha @ y) <= 1e-11 * alpha.sum()) == (True,) * 3
    assert found.lower_bound == pytest.approx(alpha.sum() - np.sum((alpha * y @ x) ** 2) / 2)
    assert found.value == pytest.approx(w @ w / 2 + 0.7 * np.maximum(1 - y * (x @ w + found.variables["b"]), 0).sum())
    assert found.status == "optimal" or passes < 1000


@pytest.mark.parametrize("name", FENCHEL)
@pytest.mark.usefixtures("quiet_infinities")
def test_block_gaps_are_nonnegative_and_add_up_to_primal_minus_dual(name):
    derivation, instance = derived(FENCHEL[name]())
    target, random = OnTheDual(derivation, instance), np.random.default_rng(0)
    product, coupling = target.product, target.product.coupling
    for _ in range(3):
        for kind in product.kinds:
            for block in random.integers(len(kind), size=len(kind)).tolist():
                before = product.value()
                coupling.step(kind, block)
                assert product.value() <= before + 1e-9 * (1 + abs(before))
        gaps, found = product.gaps(), target.certificate(product.variables(coupling.p), 0, np.zeros(0))
        assert gaps.min() >= -1e-10
        assert gaps.sum() == pytest.approx(derivation.primal.sign * (found.value - found.bound), rel=1e-7, abs=1e-10)
        assert coupling.v == pytest.approx(coupling.p @ coupling.images + coupling.origin)


@pytest.mark.parametrize("repeated", [False, True])
@pytest.mark.parametrize("name", ["multiclass", "hinge", "regression, a kink", "huber", "capped simplex"])
@pytest.mark.usefixtures("quiet_infinities")
def test_a_search_of_the_face_descends_and_stays_feasible(name, repeated):
    data = sample() | {"X": sample()["X"][np.arange(40) % 3].round()} if repeated else sample()
    derivation, instance = derived(FENCHEL[name](), data)
    product = OnTheDual(derivation, instance).product
    coupling, middle = product.coupling, np.concatenate([kind.middle() for kind in product.kinds])
    for kind in product.kinds:
        for block in range(len(kind)):
            coupling.step(kind, block)
    coupling.move_to((middle + coupling.p) / 2)
    values = [product.value()]
    for steps in (1, 5, 500):
        FaceSearch(coupling, product.kinds).descend(steps, settled=0)
        values.append(product.value())
        point = product.space.point(product.variables(coupling.p))
        assert all(violation(own, instance, point).max() <= 1e-12 for own in derivation.dual.constraints)
        assert coupling.v == pytest.approx(coupling.p @ coupling.images + coupling.origin, abs=1e-10)
    assert np.diff(values).max() <= 1e-12
    assert values[-1] < values[0]


@pytest.mark.parametrize("sampling", ["gap", "uniform"])
@pytest.mark.parametrize("name", ["structured-svm", "structured-svm-hinge"])
def test_the_reported_points_give_the_reported_numbers(name, sampling):
    data = sample()
    found, _ = assert_certified(dualderive.example(name), "bcfw", 1e-6, sampling=sampling)
    alpha, w, n = [np.array(own) for own in found.dual_variables["alpha"]], np.array(found.variables["w"]), 40
    assert min(map(min, alpha)) >= 0
    assert list(map(sum, alpha)) == pytest.approx(np.ones(n), abs=1e-12)
    assert w == pytest.approx(sum(map(np.dot, alpha, data["psi"])) / (data["lambda"] * n))
    scores = [loss - psi @ w for loss, psi in zip(data["loss"], data["psi"], strict=True)]
    assert found.value == pytest.approx(data["lambda"] / 2 * w @ w + np.mean(list(map(max, scores))), rel=1e-12)
    dual = sum(map(np.dot, alpha, data["loss"])) / n - data["lambda"] / 2 * w @ w
    assert found.lower_bound == pytest.approx(dual, rel=1e-12)
    support = found.details["support_vectors"]["alpha"]
    assert support == [[i + 1, k + 1] for i in range(n) for k in np.flatnonzero(alpha[i])]
    assert all(scores[i - 1][k - 1] > scores[i - 1].max() - 0.01 for i, k in support)


@pytest.mark.parametrize("signs", ["standard", "shadow-price"])
def test_multipliers_are_those_of_the_conic_solver(signs):
    found, optimum = assert_certified(FENCHEL["regression, two boxes"](), "bcfw", 1e-9, signs=signs)
    assert found.multipliers.keys() == optimum.multipliers.keys()
    for name, values in optimum.multipliers.items():
        assert found.multipliers[name] == pytest.approx(values, abs=1e-4)


@pytest.mark.parametrize("name", ["multiclass", "hinge", "regression, a kink", "capped simplex"])
def test_badly_scaled_data_does_not_stall_it(name):
    data = sample() | {"X": (sample()["X"] + 5) * [1, 10, 100, 1000]}
    assert_certified(FENCHEL[name](), "bcfw", 1e-4, data, max_passes=20_000)


@pytest.mark.parametrize("name", ["structured, constrained", "hinge", "logistic", "regression, one slack"])
def test_one_example_with_one_feature(name):
    assert_certified(FENCHEL[name](), "bcfw", 1e-6, sample(1, 1, seed=4))


def test_sampling_by_gaps_saves_passes():
    stated, data = FENCHEL["hinge"](), sample(400, 10) | {"lambda": 0.01}
    by_gaps, evenly = (dualderive.solve(stated, data, method="bcfw", sampling=own) for own in ("gap", "uniform"))
    assert by_gaps.passes < 0.8 * evenly.passes


def test_a_huge_first_gap_does_not_loosen_the_tolerance():
    assert_certified(problem(f"mean(exp(X*w) - 20 * b .* (X*w)) + {RIDGE}"), "bcfw", 1e-3)


@pytest.mark.parametrize(
    ("stated", "reason"),
    [
        (lambda: problem(f"mean(pos(1 - y .* (X*w + t))) + {RIDGE}", "-1 <= t <= 1", **INTERCEPT), "the dual: "),
        (lambda: problem("t + 2*mean(xi)", "norm(X[i] - w)^2 <= t + xi[i] for i in n", **SOFT), "comes from t"),
        (lambda: problem(f"{SQUARED} + norm(w, 1)"), "w is unbounded"),
        (lambda: problem(HINGE, "norm(w) <= 1"), "norm of .*, which is not known to be smooth"),
        (lambda: problem("sum(w)", "X*w >= b"), "rows that overlap"),
        (lambda: problem("-norm(w)^2", "0 <= w <= 1"), "not proved convex"),
        (lambda: problem("sum(w)", w="binary vector(p)"), "w is discrete"),
        (lambda: problem("norm(w)^2", "0 <= w <= 0.1", "sum(w) == 1"), "no point meets the constraints"),
    ],
)
def test_refuses_with_the_reason(stated, reason):
    with pytest.raises(dualderive.Unfinished, match=f"(?s)bcfw cannot solve this problem.*{reason}"):
        dualderive.solve(stated(), sample(), method="bcfw")
