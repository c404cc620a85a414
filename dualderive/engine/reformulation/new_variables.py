"""Gives functions' arguments their own variables, until each variable meets at most one function."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Set
from dataclasses import field, replace

from dualderive.analysis import normal_form
from dualderive.analysis.curvature import call_curvature
from dualderive.analysis.isolate import pinned
from dualderive.analysis.occurrences import is_affine, occurrences
from dualderive.engine.algebra import Algebra
from dualderive.engine.reformulation.split_policy import staying_sites
from dualderive.engine.sites import Site, sites, with_sites_replaced
from dualderive.expr import ZERO, Array, Call, Constraint, Domain, Entry, Expr, Guard, Kind, Symbol, total, unknowns
from dualderive.expr.linear import all_arguments, numeric_ratio
from dualderive.expr.ranges import extent, try_loops
from dualderive.functions import CONVEX, function_of
from dualderive.functions.complex import over_complex
from dualderive.immutable import immutable, mutable
from dualderive.model import Problem
from dualderive.model.names import Namer
from dualderive.model.rewrite import Rewrite
from dualderive.prove import Facts
from dualderive.prove.claims import NonEmpty, Symmetric
from dualderive.prove.pieces import free_guards


@immutable
class NewVariable:
    inside: Call
    constraint: Constraint  # which `defines` it
    role: str  # of that constraint's multiplier, for its name


@mutable
class _Draft:
    problem: Problem
    namer: Namer
    algebra: Algebra
    definitions: dict[Symbol, Expr] = field(default_factory=dict)
    added: list[NewVariable] = field(default_factory=list)

    def add(self, variable: Symbol, value: Expr, site: Site, constraint: Constraint, role: str) -> None:
        self.definitions[variable] = value
        self.added.append(NewVariable(site.call, replace(constraint, defines=variable), role))

    def finished(self, rule: str, values: dict[Site, Expr]) -> Rewrite | None:
        if not values:
            return None
        changed, stated = (
            with_sites_replaced(self.problem, values, self.algebra.facts),
            tuple(new.constraint for new in self.added),
        )
        after = replace(
            changed, variables=(*changed.variables, *self.definitions), constraints=changed.constraints + stated
        )
        return Rewrite(
            rule, tuple(self.added), self.problem, after, {}, self.definitions, tuple(self.algebra.proved), stated
        )


def bound_inner_functions(problem: Problem, frozen: Set[Symbol], facts: Facts, namer: Namer) -> Rewrite | None:
    """f(g(x)) = the least f(t) with g(x) <= t, where f rises there. Likewise where it falls, or g is concave."""
    draft, values = _Draft(problem, namer, Algebra(facts)), {}
    for site in sites(problem, facts):
        nested = not all(is_affine(argument.open()[1]) for argument in site.call.arguments)
        if nested and frozen.isdisjoint(site.variables):
            values[site] = site.call.with_arguments([_flattened(own, site, draft) for own in site.call.arguments]).expr
    return draft.finished("bounding inner functions", values)


def _flattened(argument: Array, site: Site, draft: _Draft) -> Array:
    axes, body = argument.open()
    around = site.domain * axes.with_rank(0)
    inside = draft.algebra.facts.given(around.guards)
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
        domain = _spanned(value, Domain(around.indices, around.guards + guards), draft.algebra)
        domain, values = pinned(domain, draft.algebra.facts)
        variable = draft.namer.variable("bound", domain)
        value = value.substitute(values)
        constraint = Constraint(domain, value, "<=" if shape == CONVEX else ">=", variable.entry)
        draft.add(variable, value, site, constraint, "price")
        parts.append(sign * variable.entry.guarded(guards))
    return Array.of(total(parts) + rest, axes)


def _spanned(value: Expr, domain: Domain, algebra: Algebra) -> Domain:
    """The domain without its last indices, as far as the value does not depend on them."""
    indices, guards = domain.indices, domain.guards
    while indices and indices[-1] not in value.free:
        last = Domain(indices[-1:], tuple(guard for guard in guards if indices[-1] in guard.free))
        others = tuple(guard for guard in guards if guard not in last.guards)
        if not try_loops(Domain(indices[:-1], others)):
            break
        if not algebra.given(others).proves("the bound is needed without this index", NonEmpty(last)):
            break
        indices, guards = indices[:-1], others
    return Domain(indices, guards)


def name_arguments(
    problem: Problem, frozen: Set[Symbol], linear_only: Collection[Symbol], facts: Facts, namer: Namer
) -> Rewrite | None:
    """f(u) = f(y) with y = u. `frozen` variables are never split; `linear_only` ones keep no function."""
    draft = _Draft(problem, namer, Algebra(facts))
    found = [site for site in sites(problem, facts) if frozen.isdisjoint(site.variables)]
    staying = staying_sites(found, problem, facts, linear_only)
    return draft.finished("naming arguments", {s: _with_new_arguments(s, draft) for s in found if s not in staying})


def _with_new_arguments(site: Site, draft: _Draft) -> Expr:
    call, function = site.call, function_of(site.call)
    inside = draft.algebra.facts.given(site.domain.guards)
    shape = function.curvature(call, inside)
    arguments = list(call.arguments)

    def is_symmetric(array: Array, algebra: Algebra) -> bool:
        plain = call.symbol is None and array.rank == 2
        return plain and bool(algebra.proves("the new variable is symmetric", Symmetric(array)))

    def named(argument: Array, rising: int, symmetric: bool, complex_: bool = False) -> Array:
        axes, body = argument.open()
        whole = all(extent(axis, axes.guards) is not None for axis in axes.indices)
        # The weights of a maximum over each member's own list read as a[i, y].
        listed = function.slots[0] == "list" and not function.even and call.symbol is None
        stacked = axes.rank == 1 and function.has_domain and any(free_guards(body))
        whole = whole and (stacked or not (site.domain.indices and listed))
        domain = site.domain * axes.with_rank(axes.rank if whole and axes.rank <= 2 else 0)
        if not axes.indices:
            domain = domain.with_rank(_rank_of(body, domain))
            alike = len(all_arguments(call)) == 1 and site.evenly_weighted and domain.rank == len(domain.indices) == 2
            symmetric = alike and is_symmetric(Array.of(body, domain), draft.algebra)
        variable = _new_variable(domain, body, Kind.of(*["symmetric"] * symmetric, *["complex"] * complex_), draft)
        # The order of the sides is the one that makes the multiplier nonnegative, if it has a sign.
        sides = (variable.entry, body) if rising < 0 else (body, variable.entry)
        role = {1: "weights", -1: "price", 0: "slope"}[rising]
        draft.add(variable, body, site, Constraint(domain, sides[0], "==", sides[1]), role)
        return Array.of(variable.entry, axes)

    for slot, argument in enumerate(call.arguments):
        if argument.unknown:
            kind = function.slots[min(slot, len(function.slots) - 1)]
            rising = 0 if function.even else shape * function.monotonicity(call, slot, inside)
            rising = (shape if function.homogeneous else -1) if kind == "symmetric" else rising
            symmetric = kind == "symmetric" or is_symmetric(argument, draft.algebra.given(site.domain.guards))
            arguments[slot] = named(argument, rising, symmetric, over_complex(call, slot))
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


def _new_variable(domain: Domain, body: Expr, kind: Kind, draft: _Draft) -> Symbol:
    """Named as the user's abbreviation, if they have one for it."""
    taken = {variable.name for variable in (*draft.problem.variables, *draft.definitions)}
    for symbol in draft.problem.abbreviations:
        if not symbol.unknown or len(symbol.domain.indices) != len(domain.indices):
            continue
        if not _symbols_behind(symbol).issuperset(own for own in body.symbols if own.role == "variable"):
            continue
        own = normal_form(symbol.entry, draft.algebra.facts.given(symbol.domain.guards))
        if Array.of(own, symbol.domain) == Array.of(body, domain) and symbol.name not in taken:
            return Symbol(symbol.name, "variable", domain.with_rank(symbol.domain.rank), kind)
    return draft.namer.variable("variable", domain, kind)


def _symbols_behind(abbreviation: Symbol) -> set[Symbol]:
    found, waiting = set[Symbol](), [abbreviation]
    for symbol in waiting:  # grows
        new = symbol.definition.symbols - found if symbol.definition is not None else frozenset()
        found |= new
        waiting += new
    return found


def reuse_name(problem: Problem, constraint: Constraint, definitions: Mapping[Symbol, Expr]) -> Rewrite | None:
    """c·u <= 0  ⇔  c·y <= 0, given y = u."""
    if constraint.kept or not constraint.is_inequality or not is_affine(constraint.excess):
        return None
    for variable, value in definitions.items():
        if len(variable.domain.indices) != len(constraint.domain.indices) or len(value.terms) < 2:
            continue
        if not constraint.symbols.issuperset(unknowns(value)):
            continue
        names = dict(zip(variable.domain.indices, constraint.domain.indices, strict=True))
        factor = numeric_ratio(constraint.left - constraint.right, value.renamed(names))
        if factor and set(variable.domain.renamed(names).guards) == set(constraint.domain.guards):
            left = max(factor, -factor) * variable.entry.renamed(names)
            new = (
                replace(constraint, left=left, right=ZERO, written=None)
                if factor > 0
                else constraint.flipped(left, ZERO)
            )
            after = replace(problem, constraints=tuple(new if c is constraint else c for c in problem.constraints))
            return Rewrite("reusing a name", constraint, problem, after, stated=(new,))
    return None
