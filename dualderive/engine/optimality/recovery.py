"""How the dual's optimum gives the primal's."""

from __future__ import annotations

from dualderive.analysis.occurrences import is_affine
from dualderive.engine.eliminate.linear import coefficient_of
from dualderive.engine.eliminate.outcome import is_infinite
from dualderive.engine.optimality.terms import Vocabulary
from dualderive.engine.pipeline import Run
from dualderive.engine.placement import placement, tightest_bound
from dualderive.engine.sites import declared_signs, unknowns
from dualderive.expr import ZERO, Constraint, Expr, Family, Symbol
from dualderive.expr.linear import replace_symbols
from dualderive.functions import simplified
from dualderive.functions.extremes import MAXIMUM
from dualderive.model import Step
from dualderive.model.notes import Block, Display, defined, say

SECTION = "Recovering the primal"
_MOST_TIGHT_CONSTRAINTS = 3


def recovery(run: Run, words: Vocabulary, tight: dict[Symbol, Expr]) -> tuple[dict[Symbol, Expr], list[Step]]:
    if run.dual is None:
        return {}, []
    values: dict[Symbol, Expr] = {}
    implicit = []
    for outcome in run.inner.outcomes:
        if not words.in_dual_variables(outcome.weight, outcome.family):
            continue
        points = {v: point for v, point in outcome.points.items() if run.dual.cancelled.issuperset(unknowns(point))}
        for variable, best in (outcome.minimiser | points).items():
            best = words.in_dual_variables(best, variable.domain)
            if not words.has_values(best) or is_infinite(best):
                continue
            if variable not in words.new_variables:
                values[variable] = best
            elif is_affine(argument := words.new_variables[variable]):
                implicit.append(Constraint(variable.domain, argument, "==", best))
    for equation in list(implicit):
        (variable, *others) = unknowns(equation.left)
        found = None if others else placement(equation.left - equation.right, equation.domain, variable, run.facts)
        if (
            found
            and not found.guards
            and not variable.symmetric
            and run.facts.given(equation.domain.guards).nonzero(found.slope)
        ):
            values.setdefault(variable, simplified(found.solution(run.facts), run.facts.given(variable.domain.guards)))
            implicit.remove(equation)
    blocks: list[Block] = []
    if values or implicit:
        opening = "Under strong duality" if run.convex else "If there is no gap,"
        told = say(
            opening
            + " the primal optimum is a best point of the Lagrangian at the dual optimum. Wherever these are defined,"
        )
        blocks += [told, Display((*(defined(variable, value) for variable, value in values.items()), *implicit))]
    if tight:
        told = say("A variable that only bounds other terms, and has a cost, is best at its bound:")
        blocks += [told, Display(tuple(defined(variable, value) for variable, value in tight.items()))]
    settled = {*values, *tight, *(variable for equation in implicit for variable in unknowns(equation.left))}
    if rest := tuple(variable for variable in run.primal.variables if variable not in settled):
        told_rest = "{} " + ("is" if len(rest) == 1 else "are") + " not fixed by the inner problem alone. "
        told_rest += "Find" if run.convex else "If there is no gap, find"
        told_rest += (
            " a feasible point at which every constraint with a nonzero multiplier is tight and stationarity holds."
        )
        blocks.append(say(told_rest, rest))
    for variable, value in tight.items():
        if all(other in values for other in unknowns(value)):
            values[variable] = replace_symbols(value, values)
    return values if run.convex else {}, [Step(SECTION, "recovery", tuple(blocks))] if blocks else []


def recovery_weights(run: Run, words: Vocabulary) -> dict[Symbol, Family]:
    """For a variable that is recovered through a function with a multiplier as its weight: that weight."""
    found: dict[Symbol, Family] = {}
    for outcome in (outcome for outcome in run.inner.outcomes if outcome.weight.unknown and outcome.minimiser):
        weight = words.in_dual_variables(outcome.weight, outcome.family)
        for variable in outcome.variables if words.has_values(weight) else ():
            found |= dict.fromkeys(unknowns(words.restated(variable.entry)), Family(outcome.family, weight))
    return found


def tight_values(run: Run) -> dict[Symbol, Expr]:
    """The variables that have a cost and nothing but lower bounds, each as the greatest of those."""
    found: dict[Symbol, Expr] = {}
    for variable in run.normal.variables if not (run.dual and run.dual.in_numbers) else ():
        cost = run.normal.objective.holding(variable)
        held = [constraint for constraint in run.normal.constraints if variable in constraint.symbols]
        if variable.attributes - {"nonnegative"} or not is_affine(cost) or not 0 < len(held) <= _MOST_TIGHT_CONSTRAINTS:
            continue
        inside = run.facts.given(variable.domain.guards)
        if not inside.positive(run.primal.sign * coefficient_of(cost, variable, run.facts)):
            continue
        bounds = [bound for c in held if (bound := tightest_bound(c, variable, -1, run.facts)) is not None]
        if len(bounds) == len(held) and all(other not in found for bound in bounds for other in unknowns(bound)):
            bounds = [ZERO] * len(declared_signs(variable)) + bounds
            if any(bound.unknown for bound in bounds):
                found[variable] = simplified(MAXIMUM(*bounds), inside) if len(bounds) > 1 else bounds[0]
    return found
