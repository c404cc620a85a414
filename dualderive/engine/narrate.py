"""Tells the steps that a run took, as a lecturer would."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from dualderive.analysis import implicit_domains
from dualderive.analysis.products import with_quotients_merged
from dualderive.engine.arrange import arranged
from dualderive.engine.columns import in_columns, rows_of
from dualderive.engine.eliminate.dispatch import Remainder
from dualderive.engine.eliminate.outcome import Outcome, is_infinite
from dualderive.engine.lagrangian import lagrangian
from dualderive.engine.pipeline import Run, inner_value
from dualderive.engine.sites import declared_domain
from dualderive.expr import Expr, Symbol, total
from dualderive.model import Detail, Problem, Step
from dualderive.model.notes import (
    Block,
    Cases,
    Chain,
    Display,
    Extremum,
    Formula,
    Infinity,
    Named,
    Program,
    Total,
    defined,
    equation,
    say,
)
from dualderive.prove import satisfied

P_STAR, D_STAR = Named("p*"), Named("d*")
PRIMAL, LAGRANGIAN, DUAL_FUNCTION, DUAL = (
    "The primal problem",
    "The Lagrangian",
    "The dual function",
    "The dual problem",
)
# More scalars than this that appear linearly are dealt with in one step.
_MOST_TOLD_APART = 2


def narrate(run: Run, dual: Problem | None) -> tuple[Step, ...]:
    simplifying = run.dual.steps if run.dual else []
    return (
        *_primal(run),
        *reformulation(run),
        *_lagrangian(run),
        *inner_steps(run),
        _dual_function(run),
        *simplifying,
        *_dual(run, dual),
    )


def _tags(run: Run, problem: Problem) -> tuple[Symbol | None, ...]:
    symbols = {id(own.constraint): own.symbol for own in run.multipliers}
    return tuple(symbols.get(id(constraint)) for constraint in run.work.problem.constraints[: len(problem.constraints)])


def _primal(run: Run) -> Iterator[Step]:
    primal = run.primal
    yield Step(PRIMAL, "primal", (say("The problem is"), Program(primal, _tags(run, primal))), Detail.BRIEF)
    lost = run.normal.constraints[len(primal.constraints) :]
    implicit = [own for own in (*implicit_domains(run.normal), *lost) if not satisfied(own, run.facts)]
    if implicit:
        sentence = say("The functions' domains are constraints too, though they get no multiplier:")
        yield Step(PRIMAL, "implicit domain", (sentence, Display(tuple(dict.fromkeys(implicit)))))
    if kept := tuple(constraint for constraint in primal.constraints if constraint.kept):
        yield Step(PRIMAL, "kept constraints", (say("We keep {} inside the inner problem.", kept),))


def reformulation(run: Run) -> Iterator[Step]:
    work, section = run.work, "New variables"
    if work.definitions:
        yield Step(section, "new variables", tuple(work.blocks))
        problem = replace(work.problem, abbreviations=_still_written(run))
        yield Step(
            section, "reformulation", (say("The problem is now"), Program(problem, _tags(run, problem))), Detail.BRIEF
        )


def _still_written(run: Run) -> tuple[Symbol, ...]:
    """The abbreviations that the reformulated problem shows, where it is still as the user wrote it."""
    primal, problem = run.primal, run.work.problem
    pairs = zip(primal.constraints, problem.constraints, strict=False)
    shown = set(primal.objective.symbols if problem.written else ()).union(
        *(c.symbols for c, own in pairs if own.written)
    )
    for symbol in reversed(primal.abbreviations):
        if symbol.definition is not None and (symbol in shown or not symbol.unknown):
            shown |= {symbol, *symbol.definition.symbols}
    return tuple(symbol for symbol in primal.abbreviations if symbol in shown)


def _as_written(run: Run) -> Expr:
    """The Lagrangian, in the user's spelling wherever no new variable has changed that."""
    problem, priced = run.work.problem, []
    for own in run.multipliers:
        position = own.multiplier.position
        if position is not None and own.constraint is run.normal.constraints[position]:
            own = replace(own, multiplier=replace(own.multiplier, constraint=run.primal.constraints[position]))
        priced.append(own)
    objective = run.primal.objective if problem.objective == run.normal.objective else problem.objective
    return lagrangian(replace(problem, objective=objective), priced, bracketed=True)


def _named(run: Run) -> tuple[Named, Named, tuple[Symbol, ...], tuple[Symbol, ...]]:
    variables, multipliers = run.work.problem.variables, tuple(own.symbol for own in run.multipliers)
    return Named("L", variables + multipliers), Named("g", multipliers), variables, multipliers


def _lagrangian(run: Run) -> Iterator[Step]:
    sign, problem = run.primal.sign, run.work.problem
    whole, _, _, multipliers = _named(run)
    if not multipliers:
        told = say(
            "No constraint gets a multiplier, so the Lagrangian is the objective, and the dual is its optimal value."
        )
        yield Step(LAGRANGIAN, "lagrangian", (told, Display((equation(whole, problem.objective),))), Detail.BRIEF)
        return
    signs = tuple(condition for own in run.multipliers for condition in own.conditions())
    free = tuple(own.symbol for own in run.multipliers if not own.conditions())
    blocks: list[Block] = [say("Each constraint gets the multiplier that stands beside it above.")]
    if run.work.released:
        blocks.append(
            say(
                "The inner problem has no duality gap of its own, so pricing the kept {} too leaves its value as it "
                "is.",
                tuple(run.work.released),
            )
        )
    if run.convention == "shadow-price":
        blocks.append(
            say(
                "The multipliers are shadow prices: each is the optimum's rate of change in its constraint's "
                "right-hand side."
            )
        )
    if signs:
        blocks.append(say("So that breaking an inequality never pays, we require {}.", signs))
    if free:
        blocks.append(
            say("An equation can fail on either side, so {} " + ("is" if len(free) == 1 else "are") + " free.", free)
        )
    yield Step(LAGRANGIAN, "multipliers", tuple(blocks))
    told = say(
        "The Lagrangian "
        + ("adds the priced constraints to" if sign > 0 else "subtracts the priced constraints from")
        + " the objective:"
    )
    shown = Display((equation(whole, _as_written(run)),))
    yield Step(LAGRANGIAN, "lagrangian", (told, shown), Detail.BRIEF)
    yield _min_max(run)


def _min_max(run: Run) -> Step:
    sign, problem = run.primal.sign, run.work.problem
    whole, function, variables, multipliers = _named(run)
    outer, inner, best = ("min", "inf", "max") if sign > 0 else ("max", "sup", "min")
    kept = tuple(constraint for constraint in problem.constraints if constraint.kept)
    told_primal = (
        "At a feasible point the multipliers can do no better than make these terms zero; at any other they can "
        f"take {{}} to {{}}. So the primal is a {outer}-{best} problem:"
    )
    swapped = Extremum(best, multipliers, Extremum(outer, variables, whole, kept))
    move, relation = ("lower", "<=") if sign > 0 else ("raise", ">=")
    blocks: list[Block] = [
        say(told_primal, Named("L"), Infinity(sign)),
        Display((equation(P_STAR, Extremum(outer, variables, Extremum(best, multipliers, whole), kept)),)),
        say(f"The dual swaps the two. That can only {move} the value, which is weak duality:"),
        Display((Chain((D_STAR, swapped, P_STAR), ("==", relation)),)),
        say(
            "The inner problem defines the dual function {}.",
            equation(function, Extremum(inner, variables, whole, kept)),
        ),
    ]
    return Step(LAGRANGIAN, "min-max", tuple(blocks))


def _collected(outcome: Outcome, sign: int) -> Expr:
    return sign * (outcome.family.sum(outcome.terms) if outcome.collected is None else outcome.collected)


def inner_steps(run: Run, section: str = DUAL_FUNCTION) -> Iterator[Step]:
    if run.standing:
        return
    sign, inner, context = run.primal.sign, run.inner, run.context
    parts = [_collected(outcome, sign) for outcome in inner.outcomes] + [sign * own.terms for own in inner.remainders]
    if section == DUAL_FUNCTION and run.multipliers:
        families = [own.constraint for own in run.multipliers if own.constraint.domain.outer.indices]
        sums = any(term.bound and term.unknown for c in families if c.written for term in c.excess.terms)
        told = "Exchanging the order of the sums, we collect" if sums else "We collect"
        apart = " The parts share no variable, so each is dealt with alone." if len(parts) > 1 else ""
        shown = Display((equation(Named("L"), total([*parts, sign * inner.constant])),))
        yield Step(section, "collecting terms", (say(told + " the terms of each variable." + apart), shown))
    scalars = [
        o for o in inner.outcomes if o.rule == "linear" and not o.family.indices and not o.value and len(o.blocks) == 1
    ]
    if len(scalars) <= _MOST_TOLD_APART:
        scalars = []
    else:
        told_together = say(
            "A variable that appears linearly takes its term to {} unless its coefficient is zero or, where the "
            "variable has a sign, "
            "has the sign that makes zero its best value. Then the term's best value is zero. Variable by variable, "
            "that asks for",
            context.lost,
        )
        rows = tuple(in_columns(outcome.conditions[0] for outcome in scalars))
        yield Step(section, "linear", (told_together, Display(rows, tuple(o.variables[0] for o in scalars))))
    told_already = set(map(id, scalars))
    for outcome in (outcome for outcome in inner.outcomes if id(outcome) not in told_already):
        yield Step(section, outcome.rule, (*outcome.blocks, *_result(outcome, run)))
    for remainder in inner.remainders:
        told_stuck = say(
            "No rule gives the best value over {}: " + remainder.why.reason + ". What remains is", remainder.variables
        )
        yield Step(section, "stuck", (told_stuck, Display((_remaining(remainder, run),))), Detail.BRIEF)


def _remaining(remainder: Remainder, run: Run) -> Extremum:
    declared = (own for variable in remainder.variables for own in declared_domain(variable))
    return Extremum(
        run.context.infimum, remainder.variables, run.primal.sign * remainder.terms, (*declared, *remainder.kept)
    )


def _result(outcome: Outcome, run: Run) -> Iterator[Block]:
    sign = run.primal.sign
    best = tuple(defined(v, value) for v, value in outcome.minimiser.items() if not is_infinite(value))
    if best and not outcome.solved:
        yield say("The best point is {}, and", best)
    elif best:
        yield say("So")
    rows = (row for own in outcome.conditions for row in rows_of(own))
    conditions = tuple(arranged(row) for row in rows if not satisfied(row, run.facts))
    value: Formula = with_quotients_merged(sign * (outcome.family.sum(outcome.value) + outcome.constant), run.facts)
    kept = tuple(c for c in run.work.problem.constraints if c.kept and not c.symbols.isdisjoint(outcome.variables))
    declared = tuple(own for variable in outcome.variables for own in declared_domain(variable))
    infimum = Extremum(run.context.infimum, outcome.variables, _collected(outcome, sign), declared + kept)
    yield Display((equation(infimum, Cases(value, conditions, run.context.lost) if conditions else value),))


def _dual_function(run: Run) -> Step:
    _, function, variables, _ = _named(run)
    value: Formula = inner_value(run)
    if run.standing:
        kept = run.inner.remainders[0].kept
        shown = Extremum(run.context.infimum, variables, _as_written(run), kept)
        told = say(
            "The functions are abstract, so the inner problem stands as it is. Whatever they are, {} is "
            + ("concave: it is an infimum" if run.primal.sign > 0 else "convex: it is a supremum")
            + " of affine functions of the multipliers.",
            Named("g"),
        )
        return Step(DUAL_FUNCTION, "dual function", (told, Display((equation(function, shown),))), Detail.DUAL)
    if run.inner.remainders:
        value = Total(
            (*([value] if value else []), *(_remaining(remainder, run) for remainder in run.inner.remainders))
        )
    conditions = tuple(
        arranged(own, bool(run.dual and run.dual.in_numbers)) for own in run.conditions if not satisfied(own, run.facts)
    )
    blocks: list[Block] = [
        say("Adding the parts," if run.multipliers else "So"),
        Display((equation(function, Cases(value, conditions, run.context.lost) if conditions else value),)),
    ]
    if invented := tuple(run.context.invented):
        blocks.append(
            say(
                "Here {} may be chosen as well as the conditions allow, and so "
                + ("joins" if len(invented) == 1 else "join")
                + " the dual's variables.",
                invented,
            )
        )
    return Step(DUAL_FUNCTION, "dual function", tuple(blocks), Detail.BRIEF if run.dual else Detail.DUAL)


def _dual(run: Run, dual: Problem | None) -> Iterator[Step]:
    _, function, _, multipliers = _named(run)
    bound = "a lower" if run.primal.sign > 0 else "an upper"
    if dual is not None:
        labels = tuple(constraint.label for constraint in dual.constraints)
        if run.conditions:
            told = "The dual optimises {} where it is finite, so the conditions become constraints"
            told += ", each beside the variable that it comes from:" if any(labels) else ":"
            yield Step(DUAL, "conditions", (say(told, Named("g")),))
        yield Step(DUAL, "dual", (Program(dual, labels),), Detail.DUAL)
    elif run.standing:
        signs = tuple(condition for own in run.multipliers for condition in own.conditions())
        best = (
            Extremum("max" if run.primal.sign > 0 else "min", multipliers, function, signs) if multipliers else function
        )
        yield Step(DUAL, "dual", (Display((equation(D_STAR, best),)),), Detail.DUAL)
    if not run.convex and (dual is not None or run.standing):
        yield Step(
            DUAL,
            "bound",
            (say(f"The primal is not known to be convex, so this dual gives only {bound} bound on its optimum."),),
            Detail.DUAL,
        )
