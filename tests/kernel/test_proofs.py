"""The kernel proves right duals, for each kind of step, and names a step that it cannot check."""

import ast
import itertools
from pathlib import Path

import pytest
from kernel.corruptions import checked, derived

import dualderive
from dualderive import kernel
from dualderive.parse import parse_problem, parse_value
from dualderive.render.problem_file import problem_yaml

PROBLEMS = Path(__file__).parents[2] / "problems"
BUNDLED = [
    "lasso",
    "structured-svm",
    "analytic-centre",
    "lp-product-mix",
    "sdp-standard",
    "min-cost-flow",
    "elastic-net",
]


@pytest.mark.parametrize(("name", "convention"), list(zip(BUNDLED, itertools.cycle(["standard", "shadow-price"]))))
def test_a_bundled_dual_is_proved(name, convention):
    text = (PROBLEMS / f"{name}.yaml").read_text(encoding="utf-8")
    assert checked(derived(text, convention=convention)) == kernel.Proof(True)


# The rule or the infimum that each needs, and the problem.
STEPS = {
    "closed form": "variables: {'x, y': scalar}\nminimize: x + y\nsubject_to: [x^2 + y^2 <= 2, x - y == 1]",
    "merging a pair": """
parameters: {A: 'matrix(m, n)', b: vector(m)}
variables: {x: vector(n), t: scalar}
minimize: t
subject_to: [A*x - b <= t, b - A*x <= t]
""",
    "nested bounds": """
parameters: {c: 'matrix(m, n)', f: vector(m)}
variables: {x: 'nonnegative matrix(m, n)', y: binary vector(m)}
minimize: dot(c, x) + f'*y
subject_to:
  - sum(x[i, j] for i in m) == 1 for j in n
  - open: x[i, j] <= y[i] for i in m, j in n
keep: [open]
""",
    "linear": """
parameters: {c: vector(n), a: vector(n)}
variables: {x: vector(n)}
minimize: c'*x
subject_to:
  - a'*x == 1
  - ball: sum_squares(x) <= 4
keep: [ball]
""",
    "paraboloid": """
parameters: {A: 'symmetric matrix(n, n)', b: vector(n)}
variables: {x: vector(n)}
minimize: x'*A*x + 2*b'*x
subject_to: [x'*x <= 1]
""",
}


@pytest.mark.parametrize("rule", STEPS)
def test_a_rarer_step_is_proved(rule):
    derivation = derived(STEPS[rule])
    assert rule in [step.rule for step in (*derivation.rewrites, *derivation.infima)]
    assert checked(derivation) == kernel.Proof(True)


def test_a_written_out_program_is_proved():
    rows = "subject_to:\n- x[1] + 3*x[2] >= 1\n- x[2] - x[3] == 2\n- x >= 0"
    text = "variables: {x: vector(3)}\nminimize: x[1] + 2*x[2] + x[3]\n" + rows
    assert checked(derived(text)) == kernel.Proof(True)


@pytest.mark.parametrize("count", [2, 3, 20])
def test_a_written_out_entropy_is_proved(count):
    names = [f"x{k}" for k in range(count)]
    derivation = derived(f"""
variables: {{"{", ".join(names)}": nonnegative}}
minimize: {" + ".join(f"{name}*log({name})" for name in names)}
subject_to:
  - {" + ".join(names)} == 1
  - {" + ".join(f"{k + 1}*{name}" for k, name in enumerate(names))} <= 1.5
""")
    assert "log_sum_exp(-[" in problem_yaml(derivation.dual, derivation.primal)
    assert checked(derivation) == kernel.Proof(True)


def test_a_step_by_sympy_is_named():
    proof = checked(
        derived("variables: {x: scalar}\nminimize: exp(x) + exp(-x)\nsubject_to: [x >= 1]", new_variables=False)
    )
    assert (proof.proved, proof.step, proof.reason) == (False, "minimising over x", "stationary point has no check")


DATA = """
parameters: {a: scalar, p: positive, c: vector(n), w: nonnegative vector(n), E: 'matrix(n, n)'}
variables: {x: vector(n), t: scalar}
"""
# Each is an objective and constraints, another, and whether they are the same problem at the same points.
PAIRS = [
    ("t; t >= 1", "t; p*t >= p", True),
    ("t; t >= 1", "t; a*t >= a", False),
    ("t; t == 1", "t; a*t == a", False),
    ("t; t >= 1", "t; a^2*t >= a^2", False),
    ("t; x >= 0", "t; w .* x >= 0", False),
    ("t; t == 1", "t; t <= 1; t >= 1", True),
    ("t; abs(x) <= t", "t; x <= t; -x <= t", True),
    ("t; norm(x, inf) <= t", "t; x <= t; -x <= t", True),
    ("t; norm(x, 1) <= t", "t; x <= t; -x <= t", False),
    ("t; t >= 1 for i in n", "t; t >= 1", True),
    ("t; t >= 1 for i in 2..n", "t; t >= 1", False),
    ("t; x[i] >= 0 for i in n", "t; x[1] >= 0; x[i] >= 0 for i in 2..n", True),
    ("t; x[i] >= 0 for i in n", "t; x[1] >= 0; x[i] >= 0 for i in 3..n", False),
    ("t; x[i] >= 0 for i in n", "t; x[i] >= 0 for i in n if w[i] > 0", False),
    ("sum(x)", "x[n] + sum(x[i - 1] for i in 2..n)", True),
    ("sum(1 for i in 3..n)*t", "(n - 2)*t", False),
    ("x'*E*x", "x'*E'*x", True),
    ("c'*E*x", "c'*E'*x", False),
    ("sum_squares(x - c)", "x'*x - 2*c'*x + c'*c", True),
    ("norm(a*x)", "a*norm(x)", False),
    ("norm(a*x)", "abs(a)*norm(x)", True),
    ("sqrt(t^2)", "t", False),
    ("sqrt(t)^2", "t", False),
    ("t + 0*log(t)", "t", False),
    ("t*log(t)", "-entr(t)", True),
    ("t; 1/(-t) <= 1", "t; t <= -1", True),
    ("t; 1/(-t) <= 1", "t; t >= -1; t <= 0", False),
    ("t; t >= 1/x[1]", "t; t >= 1/x[1]; x[1] >= 1", False),
    ("2^0.5*t", "2*(1/2)^0.5*t", True),
    ("2^0.5*t", "(1/2)^0.5*t", False),
    ("t; t >= 0", "t; t/a^2 >= 0", False),
    ("log_sum_exp([t, 2*t, a])", "log(exp(t) + exp(2*t) + exp(a))", True),
    ("log_sum_exp([t, 2*t, a])", "log(exp(t) + exp(2*t))", False),
    ("log_sum_exp([t, t, a])", "log(exp(t) + exp(a))", False),
]


def stated(line, inherit=None):
    objective, *constraints = line.split("; ")
    rows = "".join(f'\n- "{constraint}"' for constraint in constraints)
    return parse_problem(f'{DATA}minimize: "{objective}"\n' + f"subject_to:{rows}" * bool(rows), inherit=inherit)


@pytest.mark.parametrize(("one", "other", "same"), PAIRS)
def test_equivalence_at_the_edges(one, other, same):
    first = stated(one)
    second = stated(other, first)
    back, forth = (
        {old: new.at(*old.domain.entries) for old, new in zip(own.variables, twin.variables, strict=True)}
        for own, twin in ((first, second), (second, first))
    )
    assert kernel.check_equivalence(first, second, back, forth).proved == same


@pytest.mark.parametrize(("formula", "proved"), [("norm(x)", True), ("2*norm(x)", False), ("norm(x)/2", False)])
def test_an_epigraph_needs_the_right_map(formula, proved):
    first = parse_problem("parameters: {c: vector(n)}\nvariables: {x: vector(n)}\nminimize: norm(x) + c'*x")
    second = parse_problem(
        "variables: {y: vector(n), t: scalar}\nminimize: t + c'*y\nsubject_to: [norm(y) <= t]", inherit=first
    )
    (x,), (y, t) = first.variables, second.variables
    forth = {y: x.at(*y.domain.entries), t: parse_value(formula, first).body}
    assert kernel.check_equivalence(first, second, {x: y.at(*x.domain.entries)}, forth).proved == proved


def test_it_imports_no_search():
    """Of the prover it has only what docs/proofs.md lists as trusted: arithmetic on numbers, and rules on matrices."""
    allowed = (
        "dualderive.expr",
        "dualderive.functions",
        "dualderive.model",
        "dualderive.kernel",
        "dualderive.immutable",
        "dualderive.prove.constants",
        "dualderive.prove.forms",
        "dualderive.prove.matrices",
    )
    for path in (Path(dualderive.__file__).parent / "kernel").glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            modules = [node.module] if isinstance(node, ast.ImportFrom) else []
            modules += [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            assert all(module.startswith(allowed) for module in modules if module.startswith("dualderive")), path


def test_it_puts_no_question_to_the_prover(monkeypatch):
    from dualderive.prove import Facts

    derivation = derived((PROBLEMS / "structured-svm.yaml").read_text(encoding="utf-8"))
    printed = parse_problem(problem_yaml(derivation.dual, derivation.primal), inherit=derivation.primal)
    monkeypatch.delattr(Facts, "_holds")
    assert kernel.check_derivation(derivation, printed).proved
