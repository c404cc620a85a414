"""Prints a problem as LaTeX, reads that, and compares the two by their values on random data at random points.

`python tests/latex_import/round_trip.py FIRST LAST` judges the random problems of a range of seeds, and their duals.
"""

import runpy
import sys
from collections import Counter
from pathlib import Path

import numpy as np

import dualderive
from dualderive.analysis import normalise
from dualderive.check.entries import blocks
from dualderive.check.random_data import Drawer, Style
from dualderive.errors import DualderiveError
from dualderive.expr import Family
from dualderive.numeric.evaluate import evaluate
from dualderive.numeric.instance import Instance

ENGINE = Path(__file__).parents[1] / "engine"
composed = runpy.run_path(str(ENGINE / "composer.py"))["composed"]
Twin = runpy.run_path(str(ENGINE / "twins.py"))["Composer"]


class Differs(Exception):
    pass


def partners(ours, theirs):
    """By name, and failing that as typeset names come back: `x_max` is `xmax`, and `eps` is `epsilon`."""

    def plain(symbol):
        name = symbol.name.replace("_", "").replace("epsilon", "eps").replace("cal", "")
        return name.replace("pos", "plus").replace("neg", "minus")

    found = {own: other for own in ours for other in theirs if own.name == other.name}
    for other in (other for other in theirs if other not in found.values()):
        found |= dict.fromkeys([own for own in ours if own not in found and plain(own) == plain(other)][:1], other)
    return found


def point_of(variables, instance, rng):
    """Positive and definite, so that most functions have a value there."""
    point = {}
    for variable in variables:
        flat = rng.uniform(0.1, 1, instance.count(variable.domain)) * rng.choice([0.1, 1, 3])
        flat = flat + 1j * rng.uniform(0, 1, len(flat)) if variable.kind.complex else flat
        for block in blocks(variable, instance) if variable.symmetric else ():
            flat[block] = flat[block] @ flat[block].conj().T + np.eye(len(block)) / 4
        point[variable] = flat * (-1 if -1 in variable.kind.signs else 1)
    return point


def values(model, instance, point):
    """The objective's, and for each kind of condition those of all its entries. A sign counts as a constraint."""
    normal = normalise(model)
    found = {model.sense: evaluate(normal.objective, instance, point)}

    def note(kind, more):
        found[kind] = np.concatenate([found.get(kind, []), more])

    for own in normal.constraints[: len(model.constraints)]:
        excess = evaluate(Family(own.domain, own.excess), instance, point)
        note("equal" if own.is_equation else "below" if own.entrywise else "definite", excess)
    for variable, flat in point.items():
        for sign in variable.kind.signs:
            note("below", -sign * flat)
        note("definite", -flat if variable.kind.semidefinite else [])
        note(variable.kind.values, flat)
        note("symmetric", flat if variable.symmetric else [])
    return {kind: np.unique(np.round(own, 7)) for kind, own in found.items() if len(own)}


def optima(problem, data):
    try:
        solution = dualderive.solve(problem, data)
    except DualderiveError:
        return {"refused": [np.nan]}
    return {solution.status: [solution.value if solution.status == "optimal" else np.nan]}


def compare(problem, again, rng):
    """Whether there were finite values to compare. Problems with others inside them are solved."""
    ours, theirs = problem.model, again.model
    variables, given = partners(ours.variables, theirs.variables), partners(ours.given, theirs.given)
    used = normalise(ours).mentioned
    if len(variables) != len(theirs.variables) or used.intersection(ours.variables) - variables.keys():
        raise Differs("the variables")
    for own in (own for own in ours.given if own.role == "parameter" and own.value is None and own in used):
        if own not in given or (given[own].kind != own.kind and given[own].role != "size" and not own.member_of):
            raise Differs(f"the declaration of {own.name}")
    drawer, style = Drawer(ours), Style(largest=2 if problem.is_nested else 6)
    for drawn in filter(None, (drawer.draw(rng, style) for _ in range(6))):
        data = drawer.data(drawn)
        first = Instance(ours, data, check=False)
        renamed = {given[own].name: data[own.name] for own in given if own.name in data}
        if problem.is_nested:
            wanted, found = optima(problem, data), optima(again, renamed)
        else:
            point = point_of(variables, first, rng)
            wanted = values(ours, first, point)
            found = values(theirs, Instance(theirs, renamed), {variables[own]: flat for own, flat in point.items()})
        if "matrix_frac" in again.yaml() and "definite" in found:  # its domain is printed as a constraint
            found["definite"] = [own for own in found["definite"] if own in wanted.get("definite", [])]
        is_inside = all(np.isfinite(own).all() for own in wanted.values())
        for kind in {*wanted, *found} if is_inside or problem.is_nested else ():
            one, other = wanted.get(kind, []), found.get(kind, [])
            if len(one) != len(other) or not np.allclose(one, other, rtol=1e-4, atol=1e-6, equal_nan=True):
                raise Differs(f"{kind}: {np.setdiff1d(one, other)[:5]} and {np.setdiff1d(other, one)[:5]}")
        if is_inside:
            return True
    return False


def judged(problem):
    """`same`, `refused`, `misread`, or `unchecked` where there was no finite value. With what to show."""
    text = problem.latex()
    try:
        again = dualderive.loads(text, "a.tex")
    except DualderiveError as error:
        return "refused", f"{text}{error}"
    try:
        if any(own.role in ("function", "cone") for own in problem.model.given):
            return "unchecked", text
        return "same" if compare(problem, again, np.random.default_rng(0)) else "unchecked", text
    except (Differs, DualderiveError, ValueError) as error:
        return "misread", f"{text}{again.yaml()}{error}"


def with_dual(problem):
    try:
        return [problem, dualderive.derive(problem).dual]
    except DualderiveError:
        return [problem]


def random_problems(seed):
    return [own for text in (composed(seed)[0], Twin(seed).text()) for own in with_dual(dualderive.loads(text))]


if __name__ == "__main__":
    counts = Counter()
    for seed in range(int(sys.argv[1]), int(sys.argv[2])):
        for verdict, shown in map(judged, random_problems(seed)):
            counts[verdict] += 1
            print(f"=== {verdict} {seed}\n{shown}\n" * (verdict in ("refused", "misread")), end="", flush=True)
    print(dict(counts))
