"""Decides what gets a multiplier and what gets a new variable, without changing the optimal value."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence

from dualderive.analysis.curvature import Flaw, problem_flaws
from dualderive.analysis.hessians import convex_long_form
from dualderive.engine.reformulation.kept import release_kept
from dualderive.engine.reformulation.new_variables import bound_inner_functions, name_arguments, reuse_name
from dualderive.engine.sites import Site, clusters, sites
from dualderive.expr import Constraint, Expr, Symbol, unknowns
from dualderive.immutable import immutable
from dualderive.model import Problem
from dualderive.model.names import Namer
from dualderive.model.rewrite import Rewrite
from dualderive.prove import Facts


@immutable
class Reformulation:
    problem: Problem  # the last rewrite's
    rewrites: tuple[Rewrite, ...] = ()

    @functools.cached_property
    def definitions(self) -> Mapping[Symbol, Expr]:
        """Each new variable, in the variables before it."""
        return {variable: value for rewrite in self.rewrites for variable, value in rewrite.new_in_old.items()}

    @property
    def released(self) -> tuple[Constraint, ...]:
        """The kept constraints that get a multiplier after all."""
        return tuple(own for rewrite in self.rewrites if rewrite.rule == "releasing" for own in rewrite.place)

    def then(self, rewrite: Rewrite | None) -> Reformulation:
        return self if rewrite is None else Reformulation(rewrite.after, (*self.rewrites, rewrite))


def reformulate(
    problem: Problem, flaws: Sequence[Flaw], new_variables: bool, facts: Facts, namer: Namer
) -> Reformulation:
    done = Reformulation(problem)
    if new_variables and any(flaw.constraint is None for flaw in flaws):
        from dualderive.engine.reformulation.curves import name_common_argument

        while common := name_common_argument(problem, facts, namer):
            done, problem, flaws = done.then(common), common.after, tuple(problem_flaws(common.after))
    found = sites(problem, facts)
    frozen = _entangled(problem, found, flaws)
    in_form = convex_long_form(problem.objective, problem.sign).symbols
    kept = release_kept(problem, facts, found, frozen, in_form, new_variables)
    done = done.then(kept.rewrite)
    if not new_variables:
        return done
    while bounded := bound_inner_functions(done.problem, frozen, facts, namer):
        done = done.then(bounded)
    if named := name_arguments(done.problem, frozen, kept.in_sets | in_form, facts, namer):
        done = done.then(named)
        for constraint in named.after.constraints[: len(named.before.constraints)]:
            done = done.then(reuse_name(done.problem, constraint, named.new_in_old))
    return done


def _entangled(problem: Problem, found: Sequence[Site], flaws: Sequence[Flaw]) -> set[Symbol]:
    """The variables that meet a nonconvex term or a discrete variable. Splitting one would lose the bound."""
    seeds = {variable for flaw in flaws for variable in unknowns(flaw.term)}
    seeds |= {variable for variable in problem.variables if variable.kind.discrete}
    links = [site.variables for site in found] + [unknowns(c) for c in problem.constraints if c.kept]
    return seeds.union(*(cluster for cluster in clusters(links) if not seeds.isdisjoint(cluster)))
