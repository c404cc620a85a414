"""Whether strong duality holds, and how the optimum moves with a right-hand side."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from dualderive.analysis import implicit_domains
from dualderive.analysis.curvature import Flaw, is_discrete
from dualderive.engine.optimality.terms import Vocabulary
from dualderive.engine.pipeline import Run
from dualderive.engine.reformulate import is_polyhedral, strict_point
from dualderive.engine.sites import is_semidefinite
from dualderive.expr import Constraint, Family
from dualderive.model import Detail, Step
from dualderive.model.notes import Block, Chain, Display, Formula, Named, defined, equation, say
from dualderive.prove import satisfied

SECTION = "Strong duality"
NO_GAP = equation(Named("d*"), Named("p*"))
_MOST_FLAWS_TOLD = 3


def strong_duality(run: Run) -> Step:
    blocks = _convex(run) if run.convex else _not_convex(run)
    return Step(SECTION, "strong duality", tuple(blocks), Detail.BRIEF)


def _not_convex(run: Run) -> Iterator[Block]:
    if discrete := tuple(filter(is_discrete, run.primal.variables)):
        yield say(
            "The problem is not convex: {} " + ("takes" if len(discrete) == 1 else "take") + " only whole values.",
            discrete,
        )
    first = {id(flaw.constraint): flaw for flaw in reversed(run.flaws)}
    yield from (_flaw(flaw, run) for flaw in list(reversed(first.values()))[:_MOST_FLAWS_TOLD])
    relation = "<=" if run.primal.sign > 0 else ">="
    yield say("Weak duality still gives {}, but there may be a gap.", Chain((Named("d*"), Named("p*")), (relation,)))


def _flaw(flaw: Flaw, run: Run) -> Block:
    advice = f" To settle it, {flaw.hint}." if flaw.hint else ""
    verb = "is not" if flaw.known else "is not proved"
    if flaw.constraint is None:
        return say(
            f"The objective's term {{}} {verb} {'convex' if run.primal.sign > 0 else 'concave'}." + advice, flaw.term
        )
    if flaw.constraint.relation in ("<=", ">="):
        return say(f"The constraint {{}} {verb} convex, because of the term {{}}." + advice, flaw.constraint, flaw.term)
    return say("The constraint {} would have to be affine to be convex.", flaw.constraint)


def _convex(run: Run) -> Iterator[Block]:
    problem = run.normal
    curved = [c for c in problem.constraints if not is_polyhedral(c) and c.relation != "=="]
    implicit = [own for own in implicit_domains(problem) if not satisfied(own, run.facts)]
    cones = tuple(filter(is_semidefinite, problem.variables))
    abstract = any(symbol.role == "function" and "norm" not in symbol.attributes for symbol in problem.given)
    inside = " strictly inside the functions' domains" if implicit or abstract else ""
    if not curved and not cones:
        if problem.constraints:
            told = (
                "all its constraints are affine, so feasibility is enough: {} whenever there is a feasible point"
                + inside
            )
        else:
            told = "has no constraints, so {}" + (f" whenever some point is{inside}" if inside else "")
        yield say(f"The problem is convex and {told}.", NO_GAP)
        return
    never = [
        c
        for c in curved
        if c.entrywise and run.facts.given(c.domain.guards).nonnegative(c.excess) and run.facts.nonempty(c.domain)
    ]
    if never:
        yield say(
            "The problem is convex, but Slater's condition fails: no point meets {} strictly. There may be a "
            "duality gap.",
            never[0],
        )
        return
    strict = [replace(c, relation=c.relation[0], written=None) for c in curved if c.entrywise]
    definite: tuple[Formula, ...] = (
        *(Family(c.domain, -c.excess) for c in curved if c.relation in (">>", "<<")),
        *cones,
    )
    yield say(
        "The problem is convex. By Slater's condition {}, and the dual optimum is attained if it is finite, when "
        "there is a feasible point" + inside + (" at which" if strict else "."),
        NO_GAP,
    )
    if strict:
        yield Display(tuple(strict))
    if definite:
        yield say("At that point {} must be positive definite.", definite)
    if members := tuple(Family(c.domain, c.left) for c in curved if c.cone is not None):
        yield say("At that point {} must be in the interior of the cone.", members)
    if (
        not abstract
        and (point := strict_point(problem.constraints, problem.variables, run.facts, implicit)) is not None
    ):
        yield say(
            "The point {} is such a one, whatever the data.", tuple(defined(v, value) for v, value in point.items())
        )


def sensitivity(run: Run, words: Vocabulary) -> Iterator[Step]:
    priced = [own for own in run.multipliers if own.multiplier.position is not None and own.constraint.cone is None]
    if not priced or not run.convex:
        return
    lines: list[Constraint] = []
    rates: list[Formula] = []
    for own in priced:
        assert own.multiplier.position is not None
        written = run.normal.constraints[own.multiplier.position]
        turned = written.direction * own.constraint.direction
        lines.append(run.primal.constraints[own.multiplier.position])
        rate = -own.sign(run.primal.sign) * turned * own.symbol.entry
        rates.append(Family(own.symbol.domain, words.restated(rate, own.symbol.domain)))
    told = say(
        "Raising a constraint's right-hand side changes the optimum at the rate beside it, under strong duality and "
        "where the optimal multipliers are unique:"
    )
    yield Step("Sensitivity", "sensitivity", (told, Display(tuple(lines), tuple(rates))))
