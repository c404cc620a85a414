"""What is said of the primal point, the duality gap, and the optimum's rates of change."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from dualderive.analysis.proper_domains import domain_of, open_signs
from dualderive.engine.dualise import Dualisation
from dualderive.engine.optimality import Findings
from dualderive.engine.optimality.recovery import Recovered
from dualderive.explain.conventions import conventions
from dualderive.explain.phrases import agreeing
from dualderive.expr import ZERO, Constraint, Domain, Expr, Family, Symbol
from dualderive.model import Derivation, Step
from dualderive.model.conditions import Condition, is_strict
from dualderive.model.notes import Block, Chain, Display, Formula, Named, Total, defined, equation, say

GAP = "The duality gap"


def _formula(own: Recovered) -> Formula:
    if isinstance(own.subject, Symbol):
        return defined(own.subject, own.value)
    return Constraint(own.subject.domain, own.subject.body, "==", own.value)


def recovery_steps(run: Dualisation, record: Derivation, found: Findings) -> Iterator[Step]:
    point = found.recovery
    if not (point.formulas or point.tight or point.rest):
        return
    opening = "Under strong duality" if record.strong_duality else "If there is no gap,"
    told = " every primal optimum is a best point of the Lagrangian at any dual optimum."
    unpriced = "With no multipliers, a primal optimum is a best point of the objective itself."
    blocks: list[Block] = [say(opening + told if run.multipliers else unpriced)]
    alike: dict[tuple[tuple[Condition, ...], bool], list[Formula]] = {}
    for own in sorted(point.formulas, key=lambda own: bool(own.conditions)):
        alike.setdefault((own.conditions, own.unique), []).append(_formula(own))
    for (conditions, unique), formulas in alike.items():
        gives = "that gives" if unique else "one optimum has"
        told_where = say(f"Where {{}}, {gives}", conditions) if conditions else say(gives.capitalize())
        blocks += [told_where, Display(tuple(formulas))]
    if point.tight:
        told_tight = say("A variable that only bounds other terms, and has a cost, is best at its bound:")
        blocks += [told_tight, Display(tuple(defined(variable, value) for variable, value in point.tight.items()))]
    if point.rest:
        blocks.append(say("The dual's variables give no formula for {}.", point.rest))
    if run.multipliers and (point.rest or any(own.conditions for own in point.formulas)):
        blocks.append(
            say(
                "In every case, a best point of the Lagrangian is optimal if it is feasible and meets complementary "
                "slackness."
            )
        )
    if run.multipliers or point.formulas or point.tight:
        yield Step("Recovering the primal", "recovery", tuple(blocks))


def gap_blocks(terms: tuple[Expr, ...]) -> list[Block]:
    told = say(
        "At any feasible pair, the distance between the two objectives is a sum of nonnegative terms. "
        "It bounds how far each side is from its optimum:"
    )
    return [told, Display((equation(Named("gap"), Total(terms)),))]


def gap_steps(run: Dualisation, record: Derivation, found: Findings) -> Iterator[Step]:
    if (gap := found.gap) is None:
        return
    blocks = gap_blocks(gap.terms)
    if gap.shares:
        tight, share = tuple(found.recovery.tight), gap.shares.share
        taken = "Take {} as recovered above" + f", and {{}} at {agreeing(tight, 'its bound', 'their bounds')}" * bool(
            tight
        )
        split = ". What is left splits into one share for each block, and the largest show where there is most to gain:"
        line = Chain((Named("gap", subscripts=share.domain.entries), share.body, ZERO), ("==", ">="), share.domain)
        blocks += [say(taken + split, gap.shares.recovered, *[tight] * bool(tight)), Display((line,))]
    yield Step(GAP, "gap", tuple(blocks))
    assert record.dual is not None
    known = [*open_signs(record.dual.variables), *domain_of(record.dual, run.facts), *domain_of(run.normal, run.facts)]
    yield from conventions(
        ((term, Domain()) for term in gap.terms), [own for own in known if is_strict(own)], run.facts, GAP
    )


def sensitivity_steps(run: Dualisation, found: Findings) -> Iterator[Step]:
    lines: list[Constraint] = []
    rates: list[Formula] = []
    for own in run.multipliers if run.convex else ():
        if (position := own.position) is not None and own.constraint.cone is None:
            turned = run.normal.constraints[position].direction * own.constraint.direction
            rate = -own.sign(run.primal.sign) * turned * own.symbol.entry
            lines.append(run.primal.constraints[position])
            rates.append(Family(own.symbol.domain, found.words.restated(rate, own.symbol.domain)))
    if lines:
        yield sensitivity_step(lines, rates)


def sensitivity_step(constraints: Iterable[Constraint], rates: Iterable[Formula]) -> Step:
    told = say(
        "Raising a constraint's right-hand side changes the optimum at the rate beside it, under strong duality "
        "and where the optimal multipliers exist and are unique:"
    )
    return Step("Sensitivity", "sensitivity", (told, Display(tuple(constraints), tuple(rates))))
