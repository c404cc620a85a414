"""The engine's entry, and its passes in order: normalise, reformulate, price, minimise, simplify."""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from dualderive.analysis import normalise
from dualderive.analysis.arrange import arranged
from dualderive.analysis.curvature import Flaw, problem_flaws
from dualderive.analysis.occurrences import is_affine
from dualderive.analysis.products import with_quotients_merged
from dualderive.engine.context import Context
from dualderive.engine.eliminate.arguments import Linear, Paraboloid, StationaryPoint
from dualderive.engine.eliminate.dispatch import InnerMinimum, Remainder, minimise
from dualderive.engine.eliminate.outcome import Outcome, Stuck
from dualderive.engine.reformulation import Reformulation, reformulate
from dualderive.engine.simplify import simplify
from dualderive.engine.simplify.partial import optimise_out
from dualderive.engine.simplify.presentation import Namable
from dualderive.engine.simplify.state import Dual, Removability
from dualderive.engine.sites import sites
from dualderive.engine.slater import is_polyhedral
from dualderive.expr import ZERO, Constraint, Domain, Expr, Family, Rational, Symbol, total
from dualderive.expr.linear import common_factor
from dualderive.immutable import immutable
from dualderive.lp import multiplier_names
from dualderive.model import Convention, Multiplier, Problem
from dualderive.model.multipliers import lagrangian
from dualderive.model.names import Namer
from dualderive.model.rewrite import Rewrite
from dualderive.model.signs import orientation
from dualderive.prove import Facts
from dualderive.prove.matrices import as_short_fraction


@immutable
class Dualisation:
    """What each pass made."""

    context: Context
    primal: Problem  # with parameters in place of what is fixed
    normal: Problem
    convention: Convention
    facts: Facts
    flaws: tuple[Flaw, ...]
    reformulation: Reformulation
    multipliers: tuple[Multiplier, ...]
    lagrangian: Expr
    inner: InnerMinimum
    namer: Namer
    dual: Dual | None = None  # None if an infimum remains

    @property
    def convex(self) -> bool:
        return not self.flaws and not any(variable.kind.discrete for variable in self.primal.variables)

    @property
    def standing(self) -> bool:
        """Whether the functions are abstract, so that the infimum is the answer."""
        return any(remainder.why.obstacle == "abstract" for remainder in self.inner.remainders)

    @property
    def conditions(self) -> tuple[Constraint, ...]:
        """Where g is finite. Some may be strict."""
        return tuple(arranged(condition) for outcome in self.inner.outcomes for condition in outcome.conditions)

    @functools.cached_property
    def inner_value(self) -> Expr:
        """g, apart from the infima that remain."""
        values = (outcome.family.sum(outcome.value) + outcome.constant for outcome in self.inner.outcomes)
        return with_quotients_merged(self.primal.sign * total([*values, self.inner.constant]), self.facts)

    @property
    def dual_function(self) -> Problem | None:
        return None if self.dual is None else _closed(self.dual.history[0].before)

    @property
    def dual_problem(self) -> Problem | None:
        title = self.primal.title_of("dual")
        return None if self.dual is None else replace(_closed(self.dual.problem), title=title)

    @property
    def dual_optimum(self) -> Rewrite | None:
        """The dual optimised over its one multiplier, which leaves a formula in the data."""
        if (dual := self.dual) is None or len(dual.variables) != 1 or dual.variables[0].domain.indices:
            return None
        solved = optimise_out(replace(dual, removability={dual.variables[0]: Removability.AUXILIARY}), *dual.variables)
        return solved.history[-1] if solved and not solved.constraints else None

    @functools.cached_property
    def multiplier_values(self) -> Mapping[Symbol, Expr]:
        """Each multiplier that has a formula, in the dual's variables."""
        if (dual := self.dual) is None:
            return {}
        values = {own: dual.value_of(Family(own.domain, own.entry)) for own in dual.history[0].before.variables}
        return {symbol: value for symbol, value in values.items() if value is not None}


def dualise(
    problem: Problem,
    fixed: Collection[Symbol] = (),
    over: Domain = Domain(),  # noqa: B008
    *,
    convention: Convention = "standard",
    new_variables: bool = True,
    namer: Namer | None = None,
    anonymous: bool = False,
) -> Dualisation:
    """The Lagrange dual, with the `fixed` variables taken as given, of each member of a family `over` free indices.

    `context.restored(dual_problem)` is then the dual in the caller's symbols. New names come from `namer`. With
    `anonymous`, only the value matters, and a multiplier that has no name of the user's need not stay.
    """
    context = Context(problem, fixed, over)
    primal, namer = context.inner, (namer or Namer(problem)).copy()
    normal, facts, names = normalise(primal), primal.facts(), multiplier_names(primal, namer)
    flaws, standing = tuple(problem_flaws(normal, facts)), _stays_abstract(normal, facts)
    work = Reformulation(normal) if standing else reformulate(normal, flaws, new_variables, facts, namer)
    multipliers = tuple(_multipliers(primal, work, names, convention, facts, namer))
    whole, variables = lagrangian(work.problem, multipliers), work.problem.variables
    kept = tuple(constraint for constraint in work.problem.constraints if constraint.kept)
    if standing:
        inner = InnerMinimum(ZERO, (), (Remainder(variables, primal.sign * whole, kept, Stuck("abstract")),))
    else:
        inner = minimise(primal.sign * whole, variables, kept, primal.sign, facts, namer)
    smooth = {
        v for outcome in inner.outcomes if isinstance(outcome.argument, StationaryPoint) for v in outcome.variables
    }
    if not smooth.isdisjoint(work.definitions):
        flaws = tuple(problem_flaws(work.problem))
    flaws = tuple(flaw for flaw in flaws if smooth.isdisjoint(flaw.term.symbols))
    run = Dualisation(context, primal, normal, convention, facts, flaws, work, multipliers, whole, inner, namer)
    if inner.remainders:
        return run
    dual = _simplified(run, anonymous)
    return replace(run, dual=dual, namer=dual.namer)


def _multipliers(
    primal: Problem,
    work: Reformulation,
    names: tuple[str | None, ...],
    convention: Convention,
    facts: Facts,
    namer: Namer,
) -> Iterator[Multiplier]:
    roles = {
        new.constraint.defines: new.role for rewrite in work.rewrites if rewrite.new_in_old for new in rewrite.place
    }
    for position, constraint in enumerate(work.problem.constraints):
        if position < len(names) and (name := names[position]):
            sign = orientation(primal.constraints[position], primal.sign, convention)
            yield Multiplier.of(constraint, name, sign, position, facts)
        elif not constraint.kept:
            role = roles.get(constraint.defines) or ("equality" if constraint.is_equation else "inequality")
            yield Multiplier.of(
                constraint, namer.pick("matrix" if constraint.domain.rank == 2 else role), 1, None, facts
            )


def _stays_abstract(problem: Problem, facts: Facts) -> bool:
    """Conjugates say nothing new where multipliers weight several abstract functions of one variable."""
    if not any(symbol.role == "function" for symbol in problem.given):
        return False
    used = problem.mentioned
    if any(symbol.kind.mapping in ("affine", "function") for symbol in used):
        return True
    declared = (site for site in sites(problem, facts) if site.call.symbol)
    abstract = [site for site in declared if site.call.symbol and site.call.symbol.kind.mapping not in ("norm", "set")]
    return any(
        first is not second and first.constraints and not set(first.variables).isdisjoint(second.variables)
        for first in abstract
        for second in abstract
    )


def _simplified(run: Dualisation, anonymous: bool) -> Dual:
    primal, normal, invented = run.primal, run.normal, run.inner.invented
    removability = {multiplier.symbol: _removability(multiplier, anonymous) for multiplier in run.multipliers}
    removability |= dict.fromkeys(invented, Removability.AUXILIARY)
    # A copy that was solved for would bring in the inverse of its form.
    copies = (own for outcome in run.inner.outcomes if outcome.record.form for own in outcome.invented)
    removability |= dict.fromkeys(copies, Removability.NAMED)
    cones = (arranged(condition) for multiplier in run.multipliers for condition in multiplier.cone_conditions())
    problem = Problem(
        primal.dual_sense,
        run.inner_value,
        tuple(removability),
        (*run.conditions, *cones),
        primal.given,
        primal.data_abbreviations,
        primal.assumptions,
        latex=primal.latex,
    )
    return simplify(
        Dual(problem, removability, run.facts, run.namer, invented),
        [(multiplier.symbol, multiplier.constraint) for multiplier in run.multipliers],
        [namable for outcome in run.inner.outcomes for namable in _namable(outcome, normal)],
        is_affine(normal.objective) and all(map(is_polyhedral, normal.constraints)),
    )


def _namable(outcome: Outcome, normal: Problem) -> Iterator[Namable]:
    argument, family = outcome.argument, outcome.family
    if (
        isinstance(argument, Paraboloid)
        and argument.by_pseudo_inverse
        and not as_short_fraction(argument.cost, argument.matrix, normal.facts())
    ):
        (axes, matrix), (axis, cost) = argument.matrix.open(), argument.cost.open()
        yield Namable("quadratic part", Family(family * axes, matrix / _number_in(matrix)))
        yield Namable("linear part", Family(family * axis, cost / _number_in(cost)))
    # It stands twice in the least of l·c and u·c.
    if isinstance(argument, Linear) and (box := argument.region.box) and box[0] and box[0] != -box[1]:
        yield Namable("residual", Family(family, normal.sign * argument.cost))
    yield from (Namable(v, Family(v.domain, best)) for v, best in outcome.minimiser.items() if v in normal.variables)


def _number_in(expr: Expr) -> Rational:
    """The one that all its terms share, which stays outside a name."""
    return min(common_factor(expr).terms.values())


def _removability(multiplier: Multiplier, anonymous: bool) -> Removability:
    if multiplier.position is None or (anonymous and not multiplier.constraint.name):
        return Removability.AUXILIARY
    return Removability.NAMED if multiplier.constraint.name else Removability.UNNAMED


def _closed(problem: Problem) -> Problem:
    return replace(problem, constraints=tuple(constraint.closed for constraint in problem.constraints))
