"""The checker can fail: each part of a right derivation is corrupted, and the check of that part says so."""

from dataclasses import replace

import pytest

import dualderive
from dualderive.check import verify
from dualderive.check.programs import Program, distance
from dualderive.check.variants import renamed
from dualderive.expr import Expr, Symbol


def derived(name):
    return dualderive.derive(dualderive.example(name)).model


def with_one_term_changed(expr):
    for factor in (-1, 2):
        yield from (Expr({**expr.terms, term: factor * number}) for term, number in expr.terms.items())


def corruptions(dual):
    """Every wrong sign and factor, a wrong constant, and every dropped constraint or sign."""
    for objective in (*with_one_term_changed(dual.objective), dual.objective + 1):
        yield replace(dual, objective=objective, written=None)
    for position, own in enumerate(dual.constraints):
        changed = [replace(own, left=side, written=None) for side in with_one_term_changed(own.left)]
        changed += [replace(own, right=side, written=None) for side in with_one_term_changed(own.right)]
        for new in ([], *([constraint] for constraint in changed)):
            yield replace(dual, constraints=(*dual.constraints[:position], *new, *dual.constraints[position + 1 :]))
    for variable in dual.variables:
        if "nonnegative" in variable.kind.words and not dual.abbreviations:
            free = Symbol(variable.name, "variable", variable.domain, replace(variable.kind, signs=()))
            yield renamed(dual, {variable: free})


def changes_the_optimum(program, trials):
    values = ((program.solved(trial.data).value, trial.dual) for trial in trials)
    return any(value is not None and distance(value, known) > 1e-3 for value, known in values)


def missed_corruptions(name, instances=4):
    """How many change the optimum on instances of another seed, and those of them that pass a default check."""
    derivation = derived(name)
    trials = verify(derivation, samples=instances, seed=1).instances
    programs = ((dual, Program(dual)) for dual in corruptions(derivation.dual))
    harmful = [dual for dual, program in programs if program.convex and changes_the_optimum(program, trials)]
    # Without its notes, the dual can be caught only by its own values.
    bare = replace(derivation, optimality=type(derivation.optimality)())
    return len(harmful), [dual for dual in harmful if verify(replace(bare, dual=dual)).verdict != "wrong"]


@pytest.mark.parametrize("name", ["lp-standard", "svm-soft-margin", "lp-box-kept"])
def test_every_corruption_that_changes_the_optimum_is_caught(name):
    harmful, missed = missed_corruptions(name)
    assert harmful >= 4
    assert not missed


def test_a_loose_bound_on_an_integer_problem_is_not_taken_for_its_gap():
    derivation = derived("knapsack")
    loose = replace(derivation.dual, objective=derivation.dual.objective + 1, written=None)
    report = verify(replace(derivation, dual=loose), samples=2)
    assert report.verdict == "wrong"
    assert "loose" in report.reason


def failed_checks(derivation):
    report = verify(derivation, samples=2)
    assert report.verdict == "wrong"
    return {name for trial in report.instances for name, own in trial.checks.items() if own.outcome == "failed"}


@pytest.mark.parametrize("name", ["least-norm", "entropy-maximisation", "knapsack"])
def test_a_wrong_formula_for_g_is_caught(name):
    derivation = derived(name)
    function = derivation.dual_function
    shifted = replace(function, objective=function.objective - 1, written=None)
    assert "dual_function" in failed_checks(replace(derivation, dual_function=shifted))


def test_a_g_that_lacks_its_infinite_case_is_caught():
    derivation = derived("lp-standard")
    finite_everywhere = replace(derivation.dual_function, constraints=())
    assert failed_checks(replace(derivation, dual_function=finite_everywhere)) == {"dual_function"}


@pytest.mark.parametrize("part", ["kkt", "recovery", "gap"])
def test_a_wrong_consequence_is_caught(part):
    derivation = derived("least-norm")
    own = derivation.optimality
    wrong = {
        "kkt": {
            kind: tuple(replace(c, left=c.left + 1, relation="==") for c in all_) for kind, all_ in own.kkt.items()
        },
        "recovery": {variable: -formula for variable, formula in own.recovery.items()},
        "gap": tuple(replace(family, body=2 * family.body) for family in own.gap),
    }
    assert failed_checks(replace(derivation, optimality=replace(own, **{part: wrong[part]}))) == {"optimality"}
