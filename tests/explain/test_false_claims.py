"""`verify` catches each kind of false claim in the notes."""

from dataclasses import replace

import pytest

import dualderive
from dualderive.check import verify
from dualderive.expr import ONE, ZERO
from dualderive.model import StrongDuality


def derived(objective, *constraints, kind="scalar"):
    return dualderive.derive({"variables": {"x": kind}, "minimize": objective, "subject_to": [*constraints]}).model


def failures(derivation):
    trials = verify(derivation, samples=1).instances
    return {name: own.detail for trial in trials for name, own in trial.checks.items() if own.outcome == "failed"}


def with_claim(derivation, **changes):
    return replace(derivation, strong_duality=replace(derivation.strong_duality, **changes))


@pytest.mark.parametrize("value", [ZERO, 2 * ONE, 3 * ONE], ids=["on an edge", "not strict", "infeasible"])
def test_a_false_slater_point(value):
    derivation = derived("x - sqrt(x)", "x^2 <= 4")
    assert not failures(derivation)
    (x,) = derivation.primal.variables
    assert "does not meet" in failures(with_claim(derivation, point={x: value}))["strong_duality"]


def test_a_missing_interior_condition():
    derivation = derived("-sqrt(x)", "x <= 0", kind="nonnegative")
    assert "strong_duality" not in failures(derivation)
    assert "strong_duality" in failures(replace(derivation, strong_duality=StrongDuality("Slater")))


def test_a_slater_point_that_is_denied():
    derivation = derived("x", "x^2 <= 4")
    assert "strong_duality" in failures(with_claim(derivation, point=None, unmet=derivation.strong_duality.strict[0]))


def test_a_gap_that_is_ruled_out():
    derivation = derived("x", "2 * x >= 1", kind="binary")
    assert not failures(derivation)
    assert "rule out a gap" in failures(replace(derivation, strong_duality=StrongDuality("exact")))["strong_duality"]


def test_a_formula_for_g_at_its_pole():
    derivation = derived("x", "x^2 <= 4")
    assert "g is infinite" in failures(replace(derivation, finite_where=()))["dual_function"]


def test_a_kkt_system_that_is_not_sufficient():
    derivation = derived("x", "x >= 1")
    partial = {kind: own for kind, own in derivation.optimality.kkt.items() if kind != "complementary slackness"}
    lacking = replace(derivation, optimality=replace(derivation.optimality, kkt=partial))
    assert "sufficiency" in failures(lacking)["optimality"]
