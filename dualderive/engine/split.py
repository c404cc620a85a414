"""Gives functions' arguments their own variables, until each variable meets at most one function."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from dualderive.analysis import normal_form
from dualderive.analysis.curvature import call_curvature
from dualderive.analysis.occurrences import is_affine, occurrences
from dualderive.engine.arrange import FLIPPED
from dualderive.engine.names import Namer
from dualderive.engine.placement import pinned
from dualderive.engine.sites import (
    Site,
    sites,
    with_sites_replaced,
)
from dualderive.engine.staying import staying_sites
from dualderive.expr import ZERO, Array, Constraint, Domain, Entry, Expr, Guard, Kind, Symbol, total
from dualderive.expr.linear import all_arguments, ratio
from dualderive.expr.ranges import extent, try_loops
from dualderive.functions import CONVEX, function_of
from dualderive.model import Problem
from dualderive.model.notes import Block, Display, defined, say
from dualderive.prove import Facts, is_symmetric


@dataclass
class Reformulation:
    problem: Problem
    namer: Namer
    facts: Facts
    definitions: dict[Symbol, Expr] = field(default_factory=dict)  # each new variable, in the variables before it
    roles: dict[int, str] = field(default_factory=dict)  # how to name each new constraint's multiplier, by position
    owners: dict[Symbol, int] = field(default_factory=dict)  # the position of each new variable's constraint
    blocks: list[Block] = field(default_factory=list)
    released: list[Constraint] = field(default_factory=list)  # kept constraints that get a multiplier after all

    def add(self, variable: Symbol, value: Expr, constraint: Constraint, role: str) -> None:
        problem = self.problem
        self.definitions[variable] = value
        self.roles[len(problem.constraints)], self.owners[variable] = role, len(problem.constraints)
        self.problem = replace(
            problem, variables=(*problem.variables, variable), constraints=(*problem.constraints, constraint)
        )

    def replace_sites(self, values: dict[Site, Expr], added_from: int) -> None:
        """In all but the constraints that define the replacements."""
        constraints = self.problem.constraints
        changed = with_sites_replaced(replace(self.problem, constraints=constraints[:added_from]), values, self.facts)
        self.problem = replace(changed, constraints=changed.constraints + constraints[added_from:])


def bound_inner_functions(work: Reformulation, frozen: Collection[Symbol]) -> None:
    """Replaces each function inside another by a variable that bounds it, which monotonicity allows."""
    while nested := [s for s in sites(work.problem, work.facts) if _is_nested(s, work.facts) and _is_free(s, frozen)]:
        count, values = len(work.problem.constraints), {}
        for site in nested:
            arguments = [_flattened(argument, site, work) for argument in site.call.arguments]
            values[site] = site.call.with_arguments(arguments).expr
        work.replace_sites(values, count)


def _is_free(site: Site, frozen: Collection[Symbol]) -> bool:
    return not any(variable in frozen for variable in site.variables)


def _is_nested(site: Site, facts: Facts) -> bool:
    nested = not all(is_affine(argument.open()[1]) for argument in site.call.arguments)
    return nested and call_curvature(site.call, facts.given(site.domain.guards)) is not None


def _flattened(argument: Array, site: Site, work: Reformulation) -> Array:
    axes, body = argument.open()
    around = site.domain * axes.with_rank(0)
    inside = work.facts.given(around.guards)
    found, rest = occurrences(body, inside)
    parts = []
    # Terms that bend one way, under the same guards, share one bound: Σ x[i]^2 needs one variable, not n.
    by_kind: dict[tuple[tuple[Guard, ...], int, int | None], list[Expr]] = {}
    for own in found:
        guards = tuple(guard for guard in own.domain.guards if guard.free.isdisjoint(own.domain.indices))
        here = inside.given(own.domain.guards)
        sign = here.sign(own.weight)
        by_kind.setdefault((guards, sign, call_curvature(own.call, here)), []).append(own.expr * sign)
    for (guards, sign, shape), terms in by_kind.items():
        value = inside.given(guards).prune(total(terms))
        domain = _spanned(value, Domain(around.indices, around.guards + guards), work.facts)
        domain, values = pinned(domain, work.facts)
        variable = work.namer.variable("bound", domain)
        value = value.substitute(values)
        constraint = Constraint(domain, value, "<=" if shape == CONVEX else ">=", variable.entry)
        work.add(variable, value, constraint, "price")
        parts.append(sign * variable.entry.guarded(guards))
        work.blocks += [
            say(
                "In {} one function stands inside another. The outer one is monotone there, so a new variable {} may "
                "bound the inner one: at an optimum nothing is gained by leaving slack.",
                site.call.expr,
                variable,
            ),
            Display((constraint,)),
        ]
    return Array.of(total(parts) + rest, axes)


def _spanned(value: Expr, domain: Domain, facts: Facts) -> Domain:
    """The domain without its last indices, as far as the value does not depend on them."""
    indices, guards = domain.indices, domain.guards
    while indices and indices[-1] not in value.free:
        last = Domain(indices[-1:], tuple(guard for guard in guards if indices[-1] in guard.free))
        others = tuple(guard for guard in guards if guard not in last.guards)
        if not facts.given(others).nonempty(last) or not try_loops(Domain(indices[:-1], others)):
            break
        indices, guards = indices[:-1], others
    return Domain(indices, guards)


def split_arguments(work: Reformulation, frozen: Collection[Symbol], linear_only: Collection[Symbol]) -> None:
    """`frozen` variables are never split; `linear_only` ones keep no function."""
    found = [site for site in sites(work.problem, work.facts) if _is_free(site, frozen)]
    found = [site for site in found if call_curvature(site.call, work.facts.given(site.domain.guards)) is not None]
    staying = staying_sites(found, work.problem, work.facts, linear_only)
    count, values = len(work.problem.constraints), {}
    for site in found:
        if site not in staying:
            values[site] = _with_new_arguments(site, work)
    if values:
        named = [variable for variable, position in work.owners.items() if position >= count]
        told = "We name the argument" if len(named) == 1 else "We name the arguments"
        work.blocks.append(say(told + ", so that each function has a variable to itself:"))
        work.blocks.append(Display(tuple(defined(variable, work.definitions[variable]) for variable in named)))
        work.replace_sites(values, count)
        _reuse_new_variables(work, count)


def _with_new_arguments(site: Site, work: Reformulation) -> Expr:
    call, function = site.call, function_of(site.call)
    inside = work.facts.given(site.domain.guards)
    shape = function.curvature(call, inside)
    arguments = list(call.arguments)

    def named(argument: Array, rising: int, symmetric: bool) -> Array:
        axes, body = argument.open()
        whole = all(extent(axis, axes.guards) is not None for axis in axes.indices)
        # The weights of a maximum over each member's own list read as a[i, y].
        whole = whole and not (
            site.domain.indices and function.slots[0] == "list" and not function.even and call.symbol is None
        )
        domain = site.domain * axes.with_rank(axes.rank if whole and axes.rank <= 2 else 0)
        if not axes.indices:
            domain = domain.with_rank(_rank_of(body, domain))
            alike = len(all_arguments(call)) == 1 and site.evenly_weighted and domain.rank == len(domain.indices) == 2
            symmetric = alike and call.symbol is None and is_symmetric(Array.of(body, domain), work.facts)
        variable = _new_variable(domain, body, symmetric, work)
        # The order of the sides is the one that makes the multiplier nonnegative, if it has a sign.
        sides = (variable.entry, body) if rising < 0 else (body, variable.entry)
        work.add(
            variable,
            body,
            Constraint(domain, sides[0], "==", sides[1]),
            {1: "weights", -1: "price", 0: "slope"}[rising],
        )
        return Array.of(variable.entry, axes)

    for slot, argument in enumerate(call.arguments):
        if argument.unknown:
            kind = function.slots[min(slot, len(function.slots) - 1)]
            rising = 0 if function.even else shape * function.monotonicity(call, slot, inside)
            rising = (shape if function.homogeneous else -1) if kind == "symmetric" else rising
            symmetric = kind == "symmetric" or (call.symbol is None and is_symmetric(argument, inside))
            arguments[slot] = named(argument, rising, symmetric)
    scale = call.scale
    if scale is not None and scale.unknown:
        scale = named(Array.of(scale), -1, symmetric=False).scalar
    return call.with_arguments(arguments).with_scale(scale).expr


def _rank_of(body: Expr, domain: Domain) -> int:
    """Whether an entrywise argument over two indices reads as a matrix (2), as a family of vectors (1), or neither."""
    lengths = [extent(index, domain.guards) for index in domain.indices]
    if len(lengths) != 2 or lengths[1] is None:
        return 0
    entries = [
        atom for term in body.terms for atom in term.factors if isinstance(atom, Entry) and atom.symbol.domain.rank
    ]
    row, column = domain.entries
    of_families = (entry for entry in entries if entry.symbol.domain.outer.indices and entry.place[0] == row)
    if any(column in entry.place[-entry.symbol.domain.rank :] for entry in of_families):
        return 1
    whole = lengths[0] is not None and not lengths[1].free
    return 2 if whole and any(entry.unknown and entry.symbol.domain.rank == 2 for entry in entries) else 0


def _new_variable(domain: Domain, body: Expr, symmetric: bool, work: Reformulation) -> Symbol:
    """Named as the user's abbreviation, if they have one for it."""
    attributes = ["symmetric"] if symmetric else []
    for symbol in work.problem.abbreviations:
        if not symbol.unknown or len(symbol.domain.indices) != len(domain.indices):
            continue
        own = normal_form(symbol.entry, work.facts.given(symbol.domain.guards))
        if Array.of(own, symbol.domain) == Array.of(body, domain) and all(
            v.name != symbol.name for v in work.definitions
        ):
            return Symbol(symbol.name, "variable", domain.with_rank(symbol.domain.rank), frozenset(attributes))
    return work.namer.variable("variable", domain, Kind.of(*attributes))


def _reuse_new_variables(work: Reformulation, count: int) -> None:
    """A constraint on the very expression that has a new name is stated with that name."""
    constraints = list(work.problem.constraints)
    for position, constraint in enumerate(constraints[:count]):
        if constraint.kept or constraint.relation not in ("<=", ">=") or not is_affine(constraint.excess):
            continue
        for variable, value in work.definitions.items():
            own = variable.domain
            if (
                work.owners[variable] < count
                or len(own.indices) != len(constraint.domain.indices)
                or len(value.terms) < 2
            ):
                continue
            names = dict(zip(own.indices, constraint.domain.indices, strict=True))
            factor = ratio(constraint.left - constraint.right, value.renamed(names))
            if factor is not None and factor.number and set(own.renamed(names).guards) == set(constraint.domain.guards):
                relation = constraint.relation if factor.number > 0 else FLIPPED[constraint.relation]
                left = max(factor.number, -factor.number) * variable.entry.renamed(names)
                constraints[position] = replace(constraint, left=left, relation=relation, right=ZERO, written=None)
                work.blocks.append(say("The constraint {} now reads {}.", constraint, constraints[position]))
                break
    work.problem = replace(work.problem, constraints=tuple(constraints))
