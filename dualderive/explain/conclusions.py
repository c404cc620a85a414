"""What is said of the primal point, the duality gap, and the optimum's rates of change."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from dualderive.analysis.proper_domains import domain_of, open_signs
from dualderive.engine.dualise import Dualisation
from dualderive.engine.optimality import Findings
from dualderive.engine.optimality.recovery import Recovered
from dualderive.explain.conventions import conventions
from dualderive.explain.phrases import P_STAR, agreeing, minimiser, unless_small
from dualderive.expr import ZERO, Array, Constraint, Domain, Entry, Expr, Family, Symbol
from dualderive.expr.linear import inline
from dualderive.model import Derivation, Detail, Multiplier, Problem, Step
from dualderive.model.conditions import Condition, Interior, is_strict
from dualderive.model.names import Namer, is_sign_bound
from dualderive.model.notes import (
    AtOptimum,
    Block,
    Chain,
    Derivative,
    Display,
    Formula,
    Named,
    Total,
    defined,
    equation,
    say,
)

GAP = "The duality gap"
_MOST_RATES_IN_A_SENTENCE = 3


def _formula(own: Recovered) -> Formula:
    if isinstance(own.subject, Symbol):
        return defined(own.subject, own.value)
    return Constraint(own.subject.domain, own.subject.body, "==", own.value)


def recovery_steps(run: Dualisation, record: Derivation, found: Findings) -> Iterator[Step]:
    point, best = found.recovery, minimiser(run.primal.sign)
    if not (point.formulas or point.tight):
        return
    opening = "Under strong duality" if record.strong_duality else "If there is no gap,"
    told = say(f"{opening} a primal optimum is a {best} of {{}} at the optimal multipliers.", Named("L"))
    blocks: list[Block] = [told] * bool(run.multipliers and point.formulas)
    alike: dict[tuple[frozenset[object], bool], list[Recovered]] = {}
    for own in sorted(point.formulas, key=lambda own: bool(own.conditions)):
        alike.setdefault((frozenset(map(_spelling, own.conditions)), own.unique), []).append(own)
    for (_, unique), group in alike.items():
        conditions, formulas = tuple(map(AtOptimum, group[0].conditions)), tuple(AtOptimum(_formula(g)) for g in group)
        gives = "that gives {}." if unique and blocks else "the optimum has {}." if unique else "one optimum has {}."
        blocks.append(
            say(f"Where {{}}, {gives}", conditions, formulas) if conditions else say(gives.capitalize(), formulas)
        )
    if point.tight:
        bounds = tuple(AtOptimum(defined(variable, value)) for variable, value in point.tight.items())
        blocks.append(say("A variable that has a cost and only bounds other terms sits at its bound: {}.", bounds))
    if point.rest and run.multipliers:
        blocks.append(say("For {}, use feasibility and complementary slackness.", tuple(map(AtOptimum, point.rest))))
    yield Step("Recovering the primal", "recovery", tuple(blocks), unless_small(run.primal))


def _spelling(condition: Condition) -> object:
    """The same for one matrix inequality, whatever its indices are."""
    if not isinstance(condition, Interior):
        return condition
    return Array.of(condition.constraint.excess, condition.constraint.domain)


def gap_blocks(terms: tuple[Expr, ...]) -> list[Block]:
    told = say("At a feasible pair the gap, which bounds each side's suboptimality, is a sum of nonnegative terms:")
    return [told, Display((equation(Named("gap"), Total(terms)),))]


def gap_steps(run: Dualisation, record: Derivation, found: Findings) -> Iterator[Step]:
    if (gap := found.gap) is None:
        return
    # One term is the difference of the objectives, and no more.
    blocks, detail = gap_blocks(gap.terms), unless_small(run.primal) if gap.terms[1:] else Detail.ASKED
    if gap.shares:
        tight, share = tuple(found.recovery.tight), gap.shares.share
        taken = "Take {} as recovered above" + f", and {{}} at {agreeing(tight, 'its bound', 'their bounds')}" * bool(
            tight
        )
        split = ". What is left splits into one share for each block, and the largest show where there is most to gain:"
        line = Chain((Named("gap", subscripts=share.domain.entries), share.body, ZERO), ("==", ">="), share.domain)
        blocks += [say(taken + split, gap.shares.recovered, *[tight] * bool(tight)), Display((line,))]
    yield Step(GAP, "gap", tuple(blocks), detail)
    assert record.dual is not None
    known = [*open_signs(record.dual.variables), *domain_of(record.dual, run.facts), *domain_of(run.normal, run.facts)]
    strict = [own for own in known if is_strict(own)]
    yield from conventions(((term, Domain()) for term in gap.terms), strict, run.facts, GAP, detail)


def sensitivity_steps(
    primal: Problem,
    multipliers: Sequence[Multiplier],
    restated: Callable[[Expr, Domain], Expr] = lambda rate, _: rate,
    others: Sequence[Symbol] = (),
) -> Iterator[Step]:
    """Of a convex problem: in the parameter that is a constraint's bound, or else in an amount that is added to it.

    That amount is named apart from the `others` in the notes.
    """
    sides = primal.sides if primal.given else ()
    uses = Counter(symbol for side in sides for symbol in inline(side).symbols if symbol.role == "parameter")
    rates: list[tuple[Multiplier, Expr, Expr | None]] = []
    for own in multipliers:
        if own.position is None or own.constraint.cone or is_sign_bound(written := primal.constraints[own.position]):
            continue
        rate = -own.sign(primal.sign) * own.constraint.direction * written.direction * own.symbol.entry
        bounds = (
            (side, turn) for side, turn in ((written.right, 1), (written.left, -1)) if _is_bound(side, written, uses)
        )
        bound, turn = next(bounds, (None, 1))
        rates.append((own, restated(turn * rate, own.symbol.domain), bound))
    count, namer = sum(bound is None for _, _, bound in rates), Namer(primal)
    taken = {own.symbol.name for own in multipliers} | {"u" for symbol in primal.given if symbol.role == "set"}
    taken |= {symbol.name for symbol in others}
    stems = [
        stem
        for stem in ("u", "delta", "epsilon", "Delta", "du")
        if namer.free(stem) and taken.isdisjoint((stem, f"{stem}1"))
    ]
    names = iter(namer.series(stems or ["shift"], range(1, count + 1) if count > 1 else [""]))
    lines, added = [], []
    for own, rate, bound in rates:
        domain = own.symbol.domain
        if bound is None:
            added.append(Symbol(next(names), "parameter", domain))
        by = Family(domain, added[-1].entry if bound is None else bound)
        lines.append(equation(Derivative(P_STAR, by), AtOptimum(Family(domain, rate)), domain=domain))
    if not lines:
        return
    told = "If there is no gap and the optimal multipliers exist and are unique, then"
    where = agreeing(
        added,
        "is added to the right-hand side of that multiplier's constraint",
        "are added to the right-hand sides of those multipliers' constraints",
    )
    where = f"where {{}} {where}."
    blocks: list[Block] = [say(told), Display(tuple(lines)), *([say(where, tuple(added))] if added else [])]
    if len(lines) <= _MOST_RATES_IN_A_SENTENCE:
        blocks = [
            say(f"{told} {{}}, {where}", tuple(lines), tuple(added)) if added else say(told + " {}.", tuple(lines))
        ]
    if any(own.symbol.kind.complex for own, _, _ in rates):
        blocks.append(say("The real and imaginary parts of a complex rate are the rates in those two parts."))
    yield Step("Sensitivity", "sensitivity", tuple(blocks))


def _is_bound(side: Expr, constraint: Constraint, uses: Counter[Symbol]) -> bool:
    """Whether it is a parameter that stands nowhere else, with an entry for each of the constraint's."""
    entry = side.atom
    return isinstance(entry, Entry) and uses[entry.symbol] == 1 and entry.place == constraint.domain.entries
