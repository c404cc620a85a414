"""The sparse path against the general engine, and against HiGHS on arrays that share no code with either."""

import itertools
import random
from dataclasses import replace

import numpy as np
import pytest
from lp.programs import SIGNS, optimum, sample

import dualderive
from dualderive import engine, lp
from dualderive.expr import UNIT, Entry, Group, constant
from dualderive.lp.duality import Transposition
from dualderive.lp.reading import rows_in_numbers
from dualderive.model import CONVENTIONS
from dualderive.parse import parse_problem

SEEDS = range(80)


def value(expr, point):
    def factor(atom):
        return value(atom.inner, point) if isinstance(atom, Group) else point[key(atom)]

    return sum(
        float(c) * np.prod([factor(atom) ** e for atom, e in term.factors.items()]) for term, c in expr.terms.items()
    )


def key(entry):
    return entry.symbol.name, tuple(part.number for part in entry.place)


def places(domain):
    box = itertools.product(map(constant, range(1, 5)), repeat=len(domain.indices))
    return [place for place in box if all(guard.truth for guard in domain.guards_at(place))]


def at(expr, domain, place):
    return expr.substitute(dict(zip(domain.indices, place, strict=True)))


def entries(symbols):
    return [Entry(symbol, place) for symbol in symbols for place in places(symbol.domain)]


def as_arrays(problem):
    """By evaluating it at the unit vectors."""
    unknowns = entries(problem.variables)
    origin = dict.fromkeys(map(key, unknowns), 0)

    def affine(expr):
        return [value(expr, origin | {name: 1}) - value(expr, origin) for name in origin], value(expr, origin)

    rows = []
    for own in problem.constraints:
        for place in places(own.domain):
            weights, shift = affine(at(own.left - own.right, own.domain, place))
            rows.append((weights, own.relation, -shift))
    bounds = [SIGNS[next(iter(entry.symbol.kind.words), "real")] for entry in unknowns]
    return problem.sign, *affine(problem.objective), rows, bounds


def transposed(seed):
    problem = parse_problem(sample(seed).text)
    return Transposition(lp.written_out(problem), CONVENTIONS[seed % 2]).record()


def test_the_printed_dual_has_the_value_of_the_primal_and_of_the_engines_dual():
    outcomes = set()
    for seed in SEEDS:
        program, convention = sample(seed), CONVENTIONS[seed % 2]
        printed = parse_problem(dualderive.derive(program.text, signs=convention).yaml())
        primal, dual = program.optimum(), optimum(*as_arrays(printed))
        if primal is None:
            assert dual in (None, program.sense * np.inf), seed
        else:
            assert dual == (pytest.approx(primal) if np.isfinite(primal) else None), seed
        outcomes.add((primal is None, dual is None))
        if "vector" not in program.text:
            general = optimum(
                *as_arrays(engine.dualise(parse_problem(program.text), convention=convention).dual_problem)
            )
            assert general == (None if dual is None else pytest.approx(dual)), seed
    assert len(outcomes) == 4


def test_the_multipliers_and_the_dual_function_are_the_engines():
    def by_name(expr):
        return {None if term == UNIT else key(term.atom): c for term, c in expr.terms.items()}

    def conditions(problem):
        excesses = ([own.excess, -own.excess][: 1 + own.is_equation] for own in problem.constraints)
        return {frozenset(by_name(excess).items()) for both in excesses for excess in both if excess.unknown}

    for seed in (seed for seed in SEEDS if "vector" not in sample(seed).text):
        ours = transposed(seed)
        general = engine.dualise(ours.primal, convention=ours.convention)
        declared = [[(own.symbol.name, own.symbol.kind) for own in d.multipliers] for d in (ours, general)]
        assert declared[0] == declared[1], seed
        assert by_name(ours.dual_function.objective) == by_name(general.dual_function.objective), seed
        assert conditions(ours.dual_function) == conditions(general.dual_function), seed


def test_the_gap_and_the_slacks_are_identities():
    """Wherever both problems' equations hold, whatever the signs."""
    tested = 0
    for seed in SEEDS:
        record, rng, point = transposed(seed), random.Random(seed), {}
        for problem in (record.primal, record.dual):
            names, rows = list(map(key, entries(problem.variables))), as_arrays(problem)[3]
            equations = np.array([[0.0] * (len(names) + 1)] + [[*a, b] for a, r, b in rows if r == "=="])
            start = np.array([rng.uniform(-2, 2) for _ in names])
            start += np.linalg.pinv(equations[:, :-1]) @ (equations[:, -1] - equations[:, :-1] @ start)
            if not np.allclose(equations[:, :-1] @ start, equations[:, -1]):
                break
            point |= dict(zip(names, start, strict=True))
        else:
            for symbol, definition in record.optimality.definitions.items():
                for place in places(symbol.domain):
                    point[key(Entry(symbol, place))] = value(at(definition, symbol.domain, place), point)
            for condition in (own for own in record.finite_where if own.is_equation):
                assert value(condition.excess, point) == pytest.approx(0, abs=1e-9), seed
            if record.optimality.gap:
                distance = record.primal.sign * value(record.primal.objective - record.dual.objective, point)
                assert sum(value(term.body, point) for term in record.optimality.gap) == pytest.approx(distance), seed
                tested += 1
    assert tested > 20


def test_the_dual_of_the_dual_is_the_primal():
    for seed in SEEDS:
        program = lp.written_out(parse_problem(sample(seed).text)).program
        assert program.transposed("shadow-price").transposed("shadow-price") == program


def dual_rows(variables, objective, *rows, parameters=None):
    problem = {"variables": variables, "minimize": objective, "subject_to": list(rows)}
    text = dualderive.derive(problem | ({"parameters": parameters} if parameters else {})).yaml()
    return [line.removeprefix("  - ").replace(" * ", "*") for line in text.partition("subject_to:\n")[2].splitlines()]


def test_coefficients_may_be_parameters():
    rows = ("(a + 1)*x + y >= b", "x <= b*y")
    found = dual_rows({"x, y": "nonnegative"}, "a*x + 2*y", *rows, parameters={"a, b": "real"})
    assert found == ["(a + 1)*u1 - u2 <= a", "u1 + b*u2 <= 2"]


def test_a_sign_that_rests_on_a_parameter_needs_its_proof():
    def dual(kind):
        return dual_rows({"x": "real"}, "x", "a*x >= 0", "x >= 1", "2*x >= 1", parameters={"a": kind})

    assert dual("positive") == ["y1 + 2*y2 <= 1"]
    assert dual("nonnegative") == ["a*lambda + y1 + 2*y2 == 1"]


def test_dropping_slacks_leaves_a_record():
    text = "parameters: {a: positive}\nvariables: {x: real}\nminimize: x\nsubject_to: [-a*x <= 0, x >= 1]\n"
    record = dualderive.derive(text).model
    (rewrite,) = record.rewrites
    assert (rewrite.before, rewrite.after) == (record.dual_function, record.dual)
    assert set(rewrite.old_in_new) == set(record.dual_function.variables) - set(record.dual.variables) != set()
    assert [own.claim.holds(record.primal.facts()) for own in rewrite.obligations] == [True]


def test_the_rows_in_numbers_of_any_problem():
    rows = "[x + 2*y >= b + x/2, x^2 <= y, b*x <= 1, x == x, y == 3]"
    text = f"parameters: {{b: real}}\nvariables: {{x: real, y: real}}\nminimize: y^2\nsubject_to: {rows}\n"
    columns, (first, last) = rows_in_numbers(parse_problem(text))
    assert [column.symbol.name for column in columns] == ["x", "y"]
    assert (first.name[0], first.entries, first.direction, str(first.bound)) == (0, {0: 0.5, 1: 2}, -1, "b")
    assert last == ((4, ()), {1: 1}, 0, 3)


def test_arrays_are_met_entry_by_entry():
    rows = ("X[1, 1] + X[1, 2] >= 1", "X[2, 1] + 2*X[1, 2] >= 2", "X >= 0")
    found = dual_rows({"X": "matrix(2, 2)"}, "sum(C .* X)", *rows, parameters={"C": "matrix(2, 2)"})
    assert found == ["0 <= y1 <= C[1, 1]", "y1 + 2*y2 <= C[1, 2]", "0 <= y2 <= C[2, 1]", "C[2, 2] >= 0"]


def test_an_entry_that_the_data_picks_is_in_every_column():
    found = dual_rows({"x": "vector(2)"}, "x[k] + x[1]", "x[1] + 2*x[2] >= 1", parameters={"k": "member(2)"})
    assert found == ["lambda == (1 if k == 1) + 1", "2*lambda == (1 if k == 2)"]


@pytest.mark.parametrize(
    ("variables", "objective", "row"),
    [
        ("x, y: real", "x*y", "x >= 1"),
        ("x, y: real", "x + 0*log(y)", "x + y >= 1"),
        ("x, y: real", "x", "abs(y) <= x"),
        ("x, y: integer", "x", "x + y >= 1"),
        ("x: vector(n)", "x[1]", "x[1] >= 1"),
        ("x: vector(3)", "x[1]", "sum(x) >= 1"),
        ("x: vector(3)", "x[1]", "x >= 1"),
        ("X: symmetric matrix(2, 2)", "X[1, 2]", "X[2, 1] >= 1"),
    ],
)
def test_other_problems_are_left_to_the_engine(variables, objective, row):
    text = f"variables:\n  {variables}\nminimize: {objective}\nsubject_to:\n  - {row}\n"
    assert lp.written_out(parse_problem(text)) is None


@pytest.mark.parametrize("seed", range(6))
def test_the_notes_print_in_every_format(seed):
    for notes in (dualderive.derive(sample(seed).text), dualderive.kkt(sample(seed).text)):
        assert all("primal feasibility" in text.lower() for text in (notes.text(), notes.latex()))
        assert "linear program" in notes.json()


def test_a_large_program_has_short_notes_and_a_whole_record():
    names = [f"x{j}" for j in range(1, 51)]
    rows = [" + ".join(f"{1 + (i * j) % 7}*{name}" for j, name in enumerate(names)) + " >= 1" for i in range(50)]
    problem = {"variables": {", ".join(names): "nonnegative"}, "minimize": " + ".join(names), "subject_to": rows}
    derivation = dualderive.derive(problem)
    text, dual = derivation.text(), derivation.text("dual")
    assert "50 by 50, with 2,500 nonzeros" in text
    assert len(text.splitlines()) - len(dual.splitlines()) < 80
    record = replace(derivation.model, steps=())
    assert len(record.optimality.gap) == len(record.optimality.kkt["complementary slackness"]) == 100
    assert len(record.lagrangian.terms) == 100
    assert record.dual_function.constraints == record.finite_where == record.dual.constraints
