"""What holds of the notes of every problem."""

import dataclasses
import itertools
import math
import random
from pathlib import Path

import numpy as np
import pytest
import yaml

import dualderive
from dualderive.check.margins import margin
from dualderive.expr import Constraint, Node, Symbol
from dualderive.model.conditions import InRange, Interior, is_strict
from dualderive.model.notes import Chain, Display, Extremum, Program, Sentence
from dualderive.numeric.instance import Instance

LITERATURE = [
    {key: value for key, value in problem.items() if key != "expect"}
    for path in sorted(Path(__file__).parents[1].glob("engine/literature/*.yaml"))
    for problem in yaml.safe_load(path.read_text(encoding="utf-8")).values()
]
BOXED = {"variables": {"x": "scalar"}, "minimize": "(x - 3)^2", "subject_to": ["0 <= x <= 1"]}
PROBLEMS = [BOXED, *map(dualderive.example, sorted(dualderive.examples())[::3]), *LITERATURE[::12]]


def unknowns(item):
    if isinstance(item, Symbol):
        return {item.name} if item.unknown else set()
    if isinstance(item, Node | Constraint | Interior | InRange):
        return {symbol.name for symbol in item.symbols if symbol.unknown}
    if isinstance(item, Extremum):
        return unknowns((item.body, item.conditions)) - unknowns(item.over)
    if dataclasses.is_dataclass(item):
        item = tuple(getattr(item, field.name) for field in dataclasses.fields(item))
    return set().union(*map(unknowns, item)) if isinstance(item, tuple) else set()


def undefined(steps, known=()):
    """A problem declares its variables, a tag names a multiplier, and "for some" binds what follows it."""
    known, missing = set(known), set()
    for step in steps:
        for block in step.blocks:
            if isinstance(block, Program):
                known |= {symbol.name for symbol in block.problem.symbols} | unknowns(block.tags)
            elif step.rule == "new variables" or (isinstance(block, Sentence) and "for some" in str(block.parts[0])):
                known |= unknowns(block)
            elif isinstance(block, Display) and step.rule != "sensitivity":
                known |= unknowns(block.tags)
            missing |= set() if isinstance(block, Program) else unknowns(block) - known
    return missing


@pytest.mark.parametrize("position", range(len(PROBLEMS)))
def test_every_symbol_is_defined_before_it_is_used_and_prose_has_no_markup(position):
    conditions, derivation = dualderive.kkt(PROBLEMS[position]), dualderive.derive(PROBLEMS[position]).model
    for detail in range(3):
        assert not undefined(step for step in conditions.steps if step.detail <= detail)
    blocks = [block for step in derivation.steps for block in step.blocks]
    named = [unknowns(block) for block in blocks if isinstance(block, Chain | Sentence | Display)]
    declared = [{symbol.name for symbol in block.problem.symbols} for block in blocks if isinstance(block, Program)]
    assert not undefined(derivation.conclusions, set().union(*named, *declared))
    steps = (*derivation.steps, *derivation.conclusions, *conditions.steps)
    prose = [part for step in steps for block in step.blocks if isinstance(block, Sentence) for part in block.parts]
    assert not [part for part in prose if isinstance(part, str) and "`" in part]


# Convex functions of x, each with its value, which is infinite outside the interior of its domain.
CONVEX = {
    "(x - {a})^2": lambda x, a: (x - a) ** 2,
    "abs(x - {a} - 1/2)": lambda x, a: abs(x - a - 0.5),
    "exp(x - {a})": lambda x, a: math.exp(x - a),
    "-log(x + {a})": lambda x, a: -math.log(x + a) if x + a > 0 else math.inf,
    "-sqrt(x + {a})": lambda x, a: -math.sqrt(x + a) if x + a > 0 else math.inf,
    "-entr({a} - x)": lambda x, a: (a - x) * math.log(a - x) if a - x > 0 else math.inf,
    "1/(x + {a})": lambda x, a: 1 / (x + a) if x + a > 0 else math.inf,
}


def test_a_named_slater_point_is_one():
    rng, named = random.Random(0), 0
    for _ in range(80):
        (f, a), (h, b) = ((rng.choice(list(CONVEX)), rng.randint(0, 2)) for _ in range(2))
        limit, upper, kind = rng.randint(0, 2), rng.randint(0, 2), rng.choice(["scalar", "nonnegative", "positive"])
        constraints = [f"{h.format(a=b)} <= {limit}", f"x <= {upper}"]
        primal = {"variables": {"x": kind}, "minimize": f.format(a=a), "subject_to": constraints}
        claim = dualderive.derive(primal).model.strong_duality

        def is_slater(x):
            signed = {"scalar": True, "nonnegative": x >= 0, "positive": x > 0}[kind]  # noqa: B023
            return signed and x <= upper and CONVEX[f](x, a) < math.inf and CONVEX[h](x, b) < limit  # noqa: B023

        if claim.point is not None:
            (value,) = claim.point.values()
            assert is_slater(value.number), primal
            named += 1
        if claim.unmet is not None:
            assert not any(is_slater(k / 8) for k in range(-40, 41)), primal
    assert named > 10


def solutions(primal, points, prices):
    """The points of a grid that solve the KKT system with some multipliers of another grid."""
    derivation = dualderive.kkt(primal).model
    system, variables = derivation.optimality, derivation.primal.variables
    conditions = [own for group in system.kkt.values() for own in group]
    multipliers = {symbol for own in conditions for symbol in own.symbols if symbol.role == "variable"} - {*variables}
    instance, symbols, found = Instance(derivation.primal, {}), (*variables, *multipliers), set()
    assert not system.unstated
    for values in itertools.product(*[points] * len(variables), *[prices] * len(multipliers)):
        point = {symbol: np.array([float(value)]) for symbol, value in zip(symbols, values, strict=True)}
        if all(margin(own, instance, point) > (0 if is_strict(own) else -1e-9) for own in conditions):
            found.add(values[: len(variables)])
    return found


@pytest.mark.parametrize(
    ("variables", "objective", "constraints", "optima"),
    [
        ("x", "x + 1/x", [], {(1,)}),
        ("x", "x - log(x) - 1/x + 1/x", ["x <= 2"], {(1,)}),
        ("x", "(x - 3)^2", ["0 <= x <= 1"], {(1,)}),
        ("x", "abs(x - 1) + x", ["x >= 0"], {(0,), (1,)}),
        ("x", "x^1.5 + x", ["x <= 2"], {(0,)}),
        ("x", "rel_entr(0, x) + x", ["x <= 2"], {(0,)}),
        ("x y", "max(x, y)", ["x >= 1", "y >= 0"], {(1, 0), (1, 1)}),
    ],
)
def test_the_kkt_system_of_a_convex_problem_holds_at_its_optima_alone(variables, objective, constraints, optima):
    primal = {"variables": dict.fromkeys(variables.split(), "scalar"), "minimize": objective, "subject_to": constraints}
    assert solutions(primal, (-1, 0, 1, 2), (-1, 0, 1) if "y" in variables else (-1, 0, 1, 4)) == optima


def test_each_local_optimum_of_a_nonconvex_problem_solves_its_kkt_system():
    constraints = {"box": "-1 <= x <= 2", "lam": "x <= 1/2"}
    primal = {"variables": {"x": "scalar"}, "minimize": "-x^2", "subject_to": constraints, "keep": ["box"]}
    assert solutions(primal, (-1, 0, 0.5, 2), (0, 1, 2)) == {(-1,), (0,), (0.5,)}
    assert not dualderive.kkt(primal).model.optimality.sufficient
