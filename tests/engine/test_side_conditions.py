"""Each side condition in the engine has a case that it stops: were it granted unproved, the result would change."""

import ast
from pathlib import Path

import pytest
from engine.small_problems import applied, problem

from dualderive import engine
from dualderive.engine.algebra import Algebra
from dualderive.engine.simplify import blocks, budgets, equations, infeasible, monotone, pairs, partial, presentation
from dualderive.engine.simplify import constraints as on_constraints
from dualderive.prove.claims import Proved

X, V, UV = "x: scalar", "v: vector(n)", "u, v: nonnegative vector(n)"
XY, SIGNED = "x, y: scalar", "v: nonnegative vector(n)"
BUDGET = f"{V}; y: vector(n)"

# With a rule, the problem is one that the simplifier meets. With these options, it is a primal.
PRIMAL, AS_WRITTEN = {}, {"new_variables": False}
CASES = {
    "it always holds": (on_constraints.drop_true, f"{X} | x | x >= a"),
    "it stands earlier": (on_constraints.drop_repeat, f"{X} | x | x >= a | x >= b"),
    "the idle range has a member": (on_constraints.drop_idle_index, f"{X} | x | x >= a for i in S"),
    "the bound's slope has a strict sign": (on_constraints.declare_sign, f"{X} | x | w * x <= 0"),
    "the level is nonnegative": (on_constraints.tighten, f"{X} | x | pos(x) <= a"),
    "each weight is positive": (on_constraints.tighten, f"{X} | x | w * x^2 <= 0"),
    "the collapsed term's weight has a sign": (on_constraints.collapse, f"{X} | a * quad_over_lin(x, 0)"),
    "the collapsed term has a weight": (on_constraints.collapse, f"{X} | w * quad_over_lin(x, 0)"),
    "a domain implies it": (on_constraints.drop_implied, f"{XY} | -log(x + y) | x + y >= 1"),
    "the others imply it": (on_constraints.drop_implied, f"{XY} | x | x + y >= 1 | x + 2*y >= 2"),
    "the common factor is positive": (on_constraints.divide_through, f"{X} | x | w * x >= w"),
    "the equation's slope is not 0": (equations.substitute, f"{X} | x^2 | w * x == b"),
    "its value is symmetric": (equations.substitute, "X: symmetric matrix(n, n) | trace(X) | X == A"),
    "the slack's slope has a strict sign": (
        equations.drop_slack,
        "x: scalar; s: nonnegative | x | x + s/a == b",
    ),
    "the matrix slack's slope has a strict sign": (
        equations.drop_slack,
        "X: symmetric matrix(n, n); Z: psd matrix(n, n) | trace(X) | X + Z/a == H",
    ),
    "the fixing equation's slope is not 0": (equations.use_equation, f"{X} | exp(x) | w * x == b"),
    "the equation's factor is not 0": (equations.use_equation, f"{XY} | exp(x + y) | w*x + w*y == b"),
    "the cancelled equation's slope is not 0": (equations.cancel_matrix, f"{V} | v' * Q * v | w * Q * v == Q * c"),
    "the objective does not suffer": (monotone.move_to_bound, "x: nonnegative | a * x"),
    "the constraint does not suffer": (monotone.move_to_bound, "x, y: nonnegative | x - y | a*x + y <= 1 | y <= b*x"),
    "the bound comes before 0": (monotone.move_to_bound, "x: nonnegative | x | x >= a"),
    "the bound is on that side": (monotone.move_to_bound, f"{X} | x | w * x >= 1"),
    "each entry has a bound": (monotone.move_to_bound, f"{X}; {V} | x + sum_squares(v) | x >= v[i]^2 for i in S"),
    "the matrix only tightens its constraint": (monotone.move_to_bound, "Z: psd matrix(n, n) | 0 | a * Z << H"),
    "the budget has a sharer": (
        budgets.share_budget,
        "v[i in S]: scalar; y: vector(n) | sum(y) | sum(v[i] for i in S) == a | v[i] >= exp(y[i]) for i in S",
    ),
    "the least share is nonnegative": (
        budgets.share_budget,
        f"{SIGNED}; y: vector(n) | sum(y) | sum(v) == a | v >= exp(y) - 1",
    ),
    "the cap is nonnegative": (budgets.share_budget, f"{BUDGET} | sum(y) | sum(v) == sum(c) | v >= exp(y) | v <= c"),
    "the caps hold the budget": (budgets.share_budget, f"{BUDGET} | sum(y) | sum(v) == a | v >= exp(y) | v <= d"),
    "a term is always infinite": (infeasible.give_up, f"{X} | x"),
    "a constraint always fails": (infeasible.give_up, f"{X} | x | a >= 0"),
    "a smaller sum is no worse": (pairs.merge_pair, f"{UV} | sum_squares(u - v - c) + a * sum(u + v)"),
    "the sum is bounded above": (pairs.merge_pair, f"{UV} | c' * (u - v) | w * (u + v) <= 1"),
    "the sum has a term": (
        pairs.merge_pair,
        "u[i in S], v[i in S]: nonnegative | sum(u[i] - v[i] for i in S) | sum(u[i] + v[i] for i in S) == w",
    ),
    "one bound serves all the entries": (
        pairs.merge_pair,
        "u[i in 1..n-1], v[i in 1..n-1]: nonnegative | sum(u - v) | u + v <= a",
    ),
    "no block is empty": (blocks.partition, f"{V} | sum(v) | v == [c[1..n-1], 0]"),
    "the price has a strict sign": (partial.optimise_out, "t: nonnegative; x: scalar | w*t + quad_over_lin(x, t)"),
    "the weight is nonnegative": (partial.optimise_out, "t: nonnegative | t + a/t"),
    "the optimum is finite": (partial.optimise_out, "t: nonnegative; x: scalar | quad_over_lin(x, t) - t"),
    "the optimised objective is convex": (partial.optimise_out, "t: nonnegative; x: scalar | (t + log(x))^2"),
    "the optimised constraint is convex": (
        partial.optimise_out,
        "t: nonnegative; x: scalar | x | abs(t + log(x)) <= 1",
    ),
    "the sliced ball's radius is nonnegative": (partial.optimise_out, f"{XY} | x | norm([x, y]) <= a"),
    "the slice's cost has a sign": (partial.optimise_out, f"{XY} | a * x | norm([x, y]) <= 1"),
    "the distance is a cost": (partial.optimise_out, f"{X} | a * (x - b)^2 | abs(x) <= 1"),
    "the scale is positive": (presentation.rescale, "x: nonnegative | rel_entr(x, w) | x <= w"),
    "the named expression is defined": (
        PRIMAL,
        f"{V} | w * norm(v)^2 + sum(pos(1 - e[i]' * v) for i in m)",
    ),
    "the name's factor is not 0": (
        PRIMAL,
        f"{V}; y: vector(n) | norm(v)^2 + norm(y)^2 + sum(pos(1 - e[i]' * (a*v + y)) for i in m)",
    ),
    "the argument's slope is not 0": (PRIMAL, f"{X} | exp(w * x) - x"),
    "the function is convex": (PRIMAL, f"{X} | a * exp(x) + x"),
    "the reversed function has an entry": (PRIMAL, "v[i in S]: scalar | 0 | norm(v[i] for i in S) == 1"),
    "the argument is symmetric": (AS_WRITTEN, "X: symmetric matrix(n, n); t: scalar | t + quad_over_lin(X - A, t)"),
    "the term is concave": (PRIMAL, f"{X} | a * x^2 | keep 0 <= x <= 1"),
    "the range has two ends": (PRIMAL, f"{X} | -x^2 | keep 0 <= x <= w"),
    "the typed-out quadratic is convex": (PRIMAL, "x, y: nonnegative | x - x * y"),
    "the parabola is convex": (PRIMAL, f"{X} | a * x^2 + x"),
    "the matrix is semidefinite": (PRIMAL, f"{V} | v' * H * v + c' * v"),
    "the data's matrix is definite": (PRIMAL, f"{V} | c' * v | v' * Q * v == 1"),
    "the quadratic has an entry": (PRIMAL, "v[i in 1..n-1]: scalar | sum(v) | v' * P[2..n, 2..n] * v + sum(v) == 1"),
    "the matrices' shared factor is not 0": (
        AS_WRITTEN,
        f"{V} | c' * v | w * v' * Q * v <= 1 | r * (v - c)' * Q * (v - c) <= 1",
    ),
    "the smooth function's weight is positive": (AS_WRITTEN, f"{X} | w * (exp(x) + exp(-x)) - x"),
    "the kept bound's slope has a strict sign": (PRIMAL, f"{X} | x | keep w * x <= 1"),
    "one bound is the tightest": (PRIMAL, f"{X} | x | keep x >= a | keep x >= b"),
    "the bounds are in order": (PRIMAL, f"{X} | x | keep a <= x <= b"),
    "a whole variable's bound is whole": (PRIMAL, "x: integer | x | keep x >= a"),
    "the budget is nonnegative": (PRIMAL, f"{SIGNED} | c' * v | keep sum(v) == a"),
    "the simplex has a vertex": (
        PRIMAL,
        "v[i in S]: nonnegative | sum(c[i] * v[i] for i in S) | keep sum(v[i] for i in S) == 1",
    ),
    "a whole variable's budget is whole": (PRIMAL, "v: nonnegative integer vector(n) | c' * v | keep sum(v) <= w"),
    "the budget is within the caps": (PRIMAL, f"{SIGNED} | c' * v | keep sum(v) == 1 | keep v <= w"),
    "the capped budget is positive": (PRIMAL, "v: binary vector(n) | c' * v | keep sum(v) <= n - 1"),
    "the caps can hold the kept budget": (PRIMAL, "v: binary vector(n) | c' * v | keep sum(v) == 2"),
    "the ball's level is nonnegative": (PRIMAL, f"{V} | c' * v | keep norm(v) <= a"),
    "the ball's weight is positive": (PRIMAL, f"{V} | c' * v | keep w * norm(v) <= 1"),
    "the inner problem has a Slater point": (PRIMAL, f"{X} | x | keep exp(x) + x^2 <= a"),
    "the bound is needed without this index": (PRIMAL, f"{X}; {V} | sum(v) | max(v[i] - log(x) for i in S) <= 1"),
    "the new variable is symmetric": (PRIMAL, "X: matrix(n, n) | norm(A * X, nuc)"),
}


def result(rule, line):
    try:
        if isinstance(rule, dict):
            run = engine.dualise(problem(line), **rule)
            found = (run.reformulation.problem, run.dual_problem)
        else:
            record = applied(rule, line)
            found = (record and record.after,)
    except (AssertionError, ZeroDivisionError) as error:
        return repr(error)
    return [stated and outline(stated) for stated in found]


def outline(stated):
    """Equal for two runs that give one problem, whose symbols are different objects."""
    sides = [stated.objective, *(constraint.excess for constraint in stated.constraints)]
    return [variable.kind for variable in stated.variables], [side.outline({}) for side in sides]


@pytest.mark.parametrize("condition", CASES)
def test_it_refuses(condition, monkeypatch):
    honest, proves, granted = result(*CASES[condition]), Algebra.proves, []

    def credulous(self, asked, *claims):
        if (proof := proves(self, asked, *claims)) or asked != condition:
            return proof
        granted.append(Proved(asked, claims[0], self.facts.guards, self.facts.assumptions, ()))
        self.proved.append(granted[-1])
        return granted[-1]

    monkeypatch.setattr(Algebra, "proves", credulous)
    credited = result(*CASES[condition])
    assert granted and not isinstance(honest, str)
    assert credited != honest


def engine_nodes(*folders):
    paths = (path for folder in folders for path in (Path(engine.__file__).parent / folder).rglob("*.py"))
    return [node for path in paths for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))]


def test_every_condition_has_a_case():
    calls = (node for node in engine_nodes(".") if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute))
    asking = (call for call in calls if call.func.attr in ("proves", "require", "sign", "solved", "ratio"))
    assert {call.args[0].value for call in asking if isinstance(call.args[0], ast.Constant)} == set(CASES)


def test_rules_divide_only_through_the_algebra():
    nodes = engine_nodes("simplify", "eliminate", "reformulation")
    imported = {alias.name for node in nodes if isinstance(node, ast.ImportFrom) for alias in node.names}
    assert imported.isdisjoint({"quotient", "exact_quotient", "ratio"})
    assert "solution" not in {node.attr for node in nodes if isinstance(node, ast.Attribute)}
