"""The robust counterpart: each constraint, and the objective, at its worst over the uncertainty set."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from dualderive.analysis import normal_form, normalise
from dualderive.analysis.arrange import arranged
from dualderive.analysis.isolate import placement
from dualderive.analysis.occurrences import is_affine
from dualderive.engine.algebra import Algebra
from dualderive.engine.eliminate.regions import region_of
from dualderive.engine.fixing import StandIns
from dualderive.engine.sites import clusters
from dualderive.engine.slater import strict_point
from dualderive.expr import ZERO, Constraint, Domain, Expr, Symbol, declared_domain, unknowns
from dualderive.expr.complex import imaginary_part, real_part
from dualderive.expr.linear import inline, multiply_out, replace_symbols
from dualderive.inner.levels import Levels
from dualderive.inner.refusal import Inexact
from dualderive.inner.swapping import Place
from dualderive.model import Nesting, Problem
from dualderive.prove import Facts


class Counterpart:
    def __init__(self, problem: Problem, nesting: Nesting, levels: Levels) -> None:
        self._levels, self._uncertain = levels, set(nesting.uncertain)
        self._set = Problem("maximize", ZERO, nesting.uncertain, nesting.uncertainty_set)
        self._holding = [(own, self._uncertain & levels.holds(own)) for own in nesting.uncertainty_set]
        links = [*([own] for own in nesting.uncertain), *(among for _, among in self._holding)]
        self._factors = {own: cluster for cluster in clusters(links) for own in cluster}
        self._bounds = levels.bounds(problem)
        self._variables: list[Symbol] = []
        self._problem = problem

    def problem(self) -> Problem:
        problem, objective, constraints = self._problem, self._problem.objective, list[Constraint]()
        if self._is_uncertain(objective):
            worst = self._worst(None, objective, problem.sign, Domain())
            problem, constraints = replace(problem, objective=worst.objective, written=None), list(worst.constraints)
        rows = [new for own in problem.constraints for new in (self._rows(own) if self._is_uncertain(own) else [own])]
        return replace(problem, variables=(*problem.variables, *self._variables), constraints=(*rows, *constraints))

    def _is_uncertain(self, node: Expr | Constraint) -> bool:
        return not self._uncertain.isdisjoint(self._levels.holds(node))

    def _touched(self, expr: Expr) -> Problem:
        """The set without its factors that have no bearing on the expression."""
        factors = {id(own): own for own in map(self._factors.get, self._levels.holds(expr)) if own}
        held = {symbol for own in factors.values() for symbol in own}
        constraints = (own for own, among in self._holding if not among or not held.isdisjoint(among))
        variables = tuple(own for own in self._set.variables if own in held)
        return replace(self._set, variables=variables, constraints=tuple(constraints))

    def _worst(
        self,
        row: Constraint | None,
        expr: Expr,
        side: int,
        family: Domain,
        among: Problem | None = None,
        axes: Domain | None = None,
    ) -> Problem:
        """Its greatest value for the side +1, and its least for -1, for each member of the family."""
        span, levels = row.span if row else self._problem.span, self._levels
        posed = replace(
            among or self._touched(expr), sense="maximize" if side > 0 else "minimize", objective=expr, span=span
        )
        place = Place(family, lambda symbol: True, self._bounds)
        swap = levels.swapper.swap(row, levels.resolved(posed, family, place), place, axes)
        levels.swaps.append(replace(swap, on_hull=among is not None))
        found = swap.after.spread(family)
        self._variables += found.variables
        return found

    def _rows(self, row: Constraint) -> Iterator[Constraint]:
        if row.is_semidefinite:
            first, *others = self._worst(row, -row.excess, 1, row.domain.outer, axes=row.domain.inner).constraints
            yield from (replace(first, name=row.name, kept=row.kept, span=row.span), *others)
        elif not row.entrywise:
            raise Inexact("cone", row, row.span)
        elif row.is_inequality:
            yield from self._inequality(row)
        elif imaginary_part(inline(row.excess)):
            for part in (replace(row.map(take), written=None) for take in (real_part, imaginary_part)):
                yield from self._rows(part) if self._is_uncertain(part) else [part]
        elif (hull := self._hull(row)) is not None:
            found = self._worst(row, replace_symbols(inline(row.excess), hull[1]), 1, row.domain.with_rank(0), hull[0])
            yield from (arranged(replace(row, left=found.objective, right=ZERO, written=None)), *found.constraints)
        else:
            for relation in ("<=", ">="):
                yield from self._inequality(replace(row, relation=relation, written=None))

    def _inequality(self, row: Constraint) -> Iterator[Constraint]:
        family, sides = row.domain.with_rank(0), [self._is_uncertain(side) for side in (row.left, row.right)]
        if all(sides):
            moved = row.right.where(lambda term: self._is_uncertain(term.expr))
            found = self._worst(row, row.left - moved, row.direction, family)
            row = replace(row, left=found.objective, right=row.right - moved, written=None)
        elif sides[0]:
            found = self._worst(row, row.left, row.direction, family)
            row = replace(row, left=found.objective, written=None)
        else:
            found = self._worst(row, row.right, -row.direction, family)
            row = replace(row, right=found.objective, written=None)
        yield from self._with_the_bound_met(row, found)

    def _with_the_bound_met(self, row: Constraint, worst: Problem) -> Iterator[Constraint]:
        """The t of an S-lemma is only bounded below by its matrix, so t <= b is t = b, where b is affine."""
        facts, rules = self._levels.swapper.data.facts(), [own.rule for own in self._levels.swaps[-1].arguments]
        excess = multiply_out(inline(row.excess))
        placed = placement(excess, row.domain, worst.variables[0], facts) if rules == ["S-lemma"] else None
        if placed is None or placed.guards or not placed.slope.number or not is_affine(placed.rest):
            yield from (row, *worst.constraints)
            return
        self._variables.remove(worst.variables[0])
        met = {worst.variables[0]: placed.solution(facts)}
        (matrix,) = (own.map(lambda side: replace_symbols(side, met)) for own in worst.constraints)
        yield replace(matrix, name=row.name, kept=row.kept, span=row.span)

    def _hull(self, row: Constraint) -> tuple[Problem, dict[Symbol, Expr]] | None:
        """An affine function is 0 on a set just if it is 0 on the set's equations, where no inequality is always tight.

        That larger set, and its variables for the old ones.
        """
        facts, held = self._levels.swapper.data.facts(), self._levels.holds(row)
        outer, among = StandIns(), normalise(replace(self._set, assumptions=facts.assumptions))
        outer.fix(held - self._uncertain)
        if not held.isdisjoint(self._levels.inner) or not is_affine(
            normal_form(outer.fixed(inline(row.excess)), facts)
        ):
            return None
        links = [*map(unknowns, among.constraints), *([variable] for variable in among.variables)]
        touched = [cluster for cluster in clusters(links) if not held.isdisjoint(cluster)]
        equations: list[Constraint] = []
        for cluster in touched:
            constraints = [own for own in among.constraints if not own.symbols.isdisjoint(cluster)]
            if not self._uncertain.issuperset(cluster) or not _has_interior(cluster, constraints, facts):
                return None
            equations += (own for own in constraints if own.is_equation)
        free = {v: v.with_kind(v.kind.span) for c in touched for v in c}
        entries = {variable: copy.entry for variable, copy in free.items()}
        return Problem("maximize", ZERO, tuple(free), tuple(equations)).with_copies(free), entries


def _has_interior(variables: list[Symbol], constraints: list[Constraint], facts: Facts) -> bool:
    """Whether a point is proved to meet the equations, and everything else strictly."""
    if any(own.kind.discrete for own in variables) or any(
        c.is_equation and not is_affine(c.excess) for c in constraints
    ):
        return False
    signs = (own for variable in variables for own in declared_domain(variable))
    if (
        strict_point(constraints, variables, facts, [*signs, *(c for c in constraints if not c.is_equation)])
        is not None
    ):
        return True
    if variables[1:] or (region := region_of(variables[0], constraints, Algebra(facts))) is None:
        return False
    if region.size is not None:
        return region.upper is None and facts.given(region.family.guards).positive(region.size)
    return region.box is None or facts.given(variables[0].domain.guards).positive(region.box[1] - region.box[0])
