"""The passes in order: normalise, reformulate, price, minimise, simplify."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from dualderive.analysis import normalise
from dualderive.analysis.curvature import Flaw, is_discrete, problem_flaws
from dualderive.analysis.occurrences import is_affine
from dualderive.analysis.products import with_quotients_merged
from dualderive.engine.arrange import arranged, closed
from dualderive.engine.columns import in_columns, is_written_out
from dualderive.engine.eliminate.dispatch import InnerMinimum, Remainder, minimise
from dualderive.engine.eliminate.outcome import Context, Stuck
from dualderive.engine.lagrangian import Priced, lagrangian, priced
from dualderive.engine.names import Namer, multiplier_names
from dualderive.engine.reformulate import is_polyhedral, reformulate
from dualderive.engine.simplify import simplify
from dualderive.engine.simplify.state import Dual, Tier
from dualderive.engine.sites import sites
from dualderive.engine.split import Reformulation
from dualderive.expr import Constraint, Expr, Family, Symbol, total
from dualderive.model import Convention, Problem
from dualderive.model.signs import orientation
from dualderive.prove import Facts


@dataclass
class Run:
    """What each pass made."""

    primal: Problem
    normal: Problem
    convention: Convention
    facts: Facts
    flaws: list[Flaw]
    work: Reformulation
    multipliers: list[Priced]
    lagrangian: Expr
    context: Context
    inner: InnerMinimum
    standing: bool  # the functions are abstract, and the infimum is the answer
    dual_function: Problem | None = None
    conditions: tuple[Constraint, ...] = ()  # where g is finite; some may be strict
    dual: Dual | None = None

    @property
    def convex(self) -> bool:
        return not self.flaws and not any(map(is_discrete, self.primal.variables))

    @property
    def dual_sense(self) -> Literal["minimize", "maximize"]:
        return "maximize" if self.primal.sign > 0 else "minimize"

    def dual_problem(self) -> Problem | None:
        if (dual := self.dual) is None:
            return None
        title = f"{self.primal.title} (dual)" if self.primal.title else ""
        problem = self.as_problem(dual.objective, tuple(dual.tiers), tuple(map(closed, dual.constraints)))
        return replace(problem, title=title, abbreviations=problem.abbreviations + tuple(dual.abbreviations))

    def as_problem(
        self, objective: Expr, variables: tuple[Symbol, ...], constraints: tuple[Constraint, ...]
    ) -> Problem:
        primal = self.primal
        abbreviations = tuple(symbol for symbol in primal.abbreviations if not symbol.unknown)
        return Problem(
            self.dual_sense,
            objective,
            variables,
            constraints,
            primal.given,
            abbreviations,
            primal.assumptions,
            latex=primal.latex,
        )


def run(primal: Problem, convention: Convention, new_variables: bool, namer: Namer | None = None) -> Run:
    normal, facts, namer = normalise(primal), primal.facts(), namer or Namer(primal)
    names = multiplier_names(primal, namer)
    flaws, standing = list(problem_flaws(normal)), _stays_abstract(normal, facts)
    work = Reformulation(normal, namer, facts)
    if not standing:
        reformulate(work, flaws, new_variables)
    problem = work.problem
    multipliers = []
    for position, constraint in enumerate(problem.constraints):
        if position in work.roles:
            role = work.roles[position]
            role = role if role != "inner" else "equality" if constraint.relation == "==" else "inequality"
            name = namer.pick("matrix" if constraint.domain.rank == 2 else role)
            multipliers.append(priced(constraint, name, 1, None, facts))
        elif not constraint.kept:
            sign = orientation(primal.constraints[position], primal.sign, convention)
            multipliers.append(priced(constraint, names[position] or "", sign, position, facts))
    whole, context = lagrangian(problem, multipliers), Context(primal.sign, facts, namer)
    kept = tuple(constraint for constraint in problem.constraints if constraint.kept)
    if standing:
        inner = InnerMinimum(0 * whole, remainders=[Remainder(problem.variables, primal.sign * whole, kept, Stuck(""))])
    else:
        inner = minimise(primal.sign * whole, problem.variables, kept, context)
    result = Run(primal, normal, convention, facts, flaws, work, multipliers, whole, context, inner, standing)
    settled = {v for outcome in inner.outcomes if outcome.rule == "stationary point" for v in outcome.variables}
    result.flaws = [flaw for flaw in flaws if settled.isdisjoint(flaw.term.symbols)]
    result.conditions = tuple(condition for outcome in inner.outcomes for condition in outcome.conditions)
    if not inner.remainders:
        _finish(result)
    return result


def _stays_abstract(problem: Problem, facts: Facts) -> bool:
    """Conjugates say nothing new where multipliers weight several abstract functions of one variable."""
    if not any(symbol.role == "function" for symbol in problem.given):
        return False
    used = problem.objective.symbols.union(*(constraint.symbols for constraint in problem.constraints))
    if any(symbol.role == "function" and not symbol.attributes.isdisjoint(("affine", "function")) for symbol in used):
        return True
    abstract = [
        site for site in sites(problem, facts) if site.call.symbol and "norm" not in site.call.symbol.attributes
    ]
    return any(
        first is not second and first.constraints and not set(first.variables).isdisjoint(second.variables)
        for first in abstract
        for second in abstract
    )


def inner_value(result: Run) -> Expr:
    """g, apart from the infima that remain."""
    values = (outcome.family.sum(outcome.value) + outcome.constant for outcome in result.inner.outcomes)
    return with_quotients_merged(result.primal.sign * total([*values, result.inner.constant]), result.facts)


def _finish(result: Run) -> None:
    normal, multipliers = result.normal, result.multipliers
    linear = is_affine(normal.objective) and all(map(is_polyhedral, normal.constraints))
    in_numbers = result.convex and is_written_out(normal)
    conditions = [*result.conditions, *(condition for own in multipliers for condition in own.cone_conditions())]
    # A vector's sign bound is a slack only in the equation for the whole vector, so rows are split for show alone.
    whole = [arranged(condition, in_numbers) for condition in conditions]
    result.conditions = tuple(in_columns(whole) if in_numbers else whole)
    tiers = {own.symbol: _tier(own) for own in multipliers} | dict.fromkeys(result.context.invented, Tier.AUXILIARY)
    value = inner_value(result)
    result.dual_function = result.as_problem(value, tuple(tiers), tuple(map(closed, result.conditions)))
    dual = Dual(normal.sign, value, whole, tiers, result.facts, result.work.namer, in_numbers, linear)
    dual.values = {variable: variable.entry for variable in tiers}
    for outcome in result.inner.outcomes:
        dual.namable += outcome.namable
        dual.namable += [(v, Family(v.domain, best)) for v, best in outcome.minimiser.items() if v in normal.variables]
    simplify(dual, [own.multiplier for own in multipliers], result.context.invented)
    result.dual = dual


def _tier(own: Priced) -> Tier:
    return Tier.AUXILIARY if own.multiplier.position is None else Tier.NAMED if own.constraint.name else Tier.UNNAMED
