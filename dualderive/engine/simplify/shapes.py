"""Rules that change only how the dual is written: blocks, scales and names."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import permutations

from dualderive.analysis.hessians import is_quadratic, with_squares_completed
from dualderive.analysis.occurrences import is_affine
from dualderive.engine.names import CHOICES
from dualderive.engine.simplify.periods import MOST_PIECES, reindexed
from dualderive.engine.simplify.state import Dual, Tier, size
from dualderive.engine.sites import declared_signs, unknowns
from dualderive.expr import ONE, Array, Call, Constraint, Domain, Entry, Expr, Symbol, total
from dualderive.expr.arrays import segments
from dualderive.expr.linear import atoms, ratio
from dualderive.expr.ranges import interval
from dualderive.functions.exponential import REL_ENTR
from dualderive.model.notes import Display, defined, say
from dualderive.prove import Facts
from dualderive.prove.pieces import free_guards, pieces


def partition(dual: Dual, variable: Symbol, constraint: Constraint) -> None:
    """The multiplier of a stacked vector or of a block matrix is cut into the same parts."""
    domain, rank = variable.domain, variable.domain.rank
    square = rank == 2 and variable.symmetric
    if not square and (rank != 1 or dual.tiers[variable] == Tier.NAMED):
        return
    inside, axis = dual.facts.given(domain.outer.guards), domain.axes[0]
    whole = interval(axis, domain.guards)
    cuts = whole and pieces(whole, free_guards(constraint.excess, deep=False), inside, domain.indices)
    lengths = [piece.last - piece.first + 1 for piece in cuts or ()]
    if (
        not 1 < len(lengths) <= MOST_PIECES
        or not all(map(inside.positive, lengths))
        or (set(lengths) == {ONE} and (square or dual.tiers[variable] != Tier.AUXILIARY))
    ):
        return
    spots = [segments(entry, lengths) for entry in domain.inner.entries]
    numbers = range(len(lengths))
    blocks = [(p, q) for p in numbers for q in numbers if p <= q] if square else [(p,) for p in numbers]
    names = dual.namer.series([variable.name], ["".join(str(p + 1) for p in block) for block in blocks])
    parts, new = [], []
    for name, block in zip(names, blocks, strict=True):
        axes = Domain.of_shape(*(lengths[p] for p in block if lengths[p] != ONE))
        symmetric = axes.rank == 2 and block[0] == block[1]
        new.append(Symbol(name, "variable", domain.outer * axes, frozenset(["symmetric"] * symmetric)))
        for order in [spots, spots[::-1]][: len(set(block))]:
            own = [spot[p] for spot, p in zip(order, block, strict=True)]
            place = [position for (_, position), p in zip(own, block, strict=True) if lengths[p] != ONE]
            parts.append(new[-1].at(*domain.outer.entries, *place).guarded([g for guards, _ in own for g in guards]))
    dual.assign({variable: total(parts)}, new)
    dual.tiers.update(dict.fromkeys(new if square else (), Tier.AUXILIARY))
    dual.parts[variable.name] = list(names)
    dual.objective = reindexed(dual.objective)
    dual.constraints = [c.map(reindexed) for c in dual.constraints]
    dual.note(
        "partition",
        say("We cut {} into the same parts as its constraint:", variable),
        Display((defined(variable, total(parts)),)),
    )


def drop_suffixes(dual: Dual) -> None:
    """A part that is all that is left of its multiplier needs no number."""
    for names in dual.parts.values():
        left = [variable for variable in dual.tiers if variable.name in names]
        if len(left) == 1:
            plain = replace(left[0], name=dual.namer.pick("matrix" if left[0].domain.rank == 2 else "slope"))
            dual.assign({left[0]: plain.entry}, [plain], keep_domain=False)
            dual.note("naming", say("We write {} for {}.", plain, left[0]))


def rescale(dual: Dual) -> None:
    """A multiplier that the 1/n of a mean has shrunk is scaled back onto the simplex or the unit box."""
    done: set[Symbol] = set()
    while found := next(_shrunk(dual, done), None):
        variable, factor = found
        done.add(dual.redeclare(variable, variable.attributes, factor))
        dual.note(
            "rescaling",
            say(
                "We rescale: from here on {} stands for {} times the multiplier of that name above.",
                variable,
                ONE / factor,
            ),
        )


def _shrunk(dual: Dual, done: set[Symbol]) -> Iterator[tuple[Symbol, Expr]]:
    for constraint in dual.constraints:
        moving = constraint.excess.where(lambda term: term.unknown)
        if not constraint.entrywise or len(moving.terms) != 1 or not is_affine(moving):
            continue
        ((term, slope),), (variable,) = moving.terms.items(), unknowns(moving)
        limit = (moving - constraint.excess) / slope
        if variable in done or declared_signs(variable) != [1] or len(term.factors) != 1 or len(limit.terms) != 1:
            continue
        reciprocal = (ONE / limit).atom
        is_mean = isinstance(reciprocal, Entry) and reciprocal.symbol.role == "size" and not reciprocal.place
        onto_simplex = constraint.relation == "==" and bool(term.bound)
        entropic = dual.tiers[variable] == Tier.AUXILIARY and _divides(limit, variable, dual)
        if (is_mean or entropic) and (
            onto_simplex or (dual.tiers[variable] == Tier.AUXILIARY and slope > 0 and not term.bound)
        ):
            yield variable, limit


def _divides(factor: Expr, variable: Symbol, dual: Dual) -> bool:
    """Whether the objective has the variable in a relative entropy against that positive constant."""
    calls = (
        a for a, _ in atoms(dual.objective) if isinstance(a, Call) and a.head is REL_ENTR and variable in a.symbols
    )
    plain = not factor.free and not factor.unknown and factor != ONE and dual.facts.positive(factor)
    return plain and any(call.arguments[1].scalar == factor for call in calls)


def combine_squares(dual: Dual) -> None:
    """Squares in a few scalars are multiplied out and completed again, where that is shorter."""
    squares = dual.objective.where(is_quadratic)
    if len(squares.terms) > 1 and not any(variable.domain.indices for variable in unknowns(squares)):
        completed = with_squares_completed(dual.objective, dual.facts)
        if completed is not None and size(completed := dual.tidied(completed)) < size(dual.objective):
            dual.objective = completed
            dual.note("collecting squares", say("We multiply out the squares and collect their terms."))


def name_expressions(dual: Dual) -> None:
    """A long expression inside a function gets a name: the primal variable's, if that is what it equals."""
    for role, family in dual.namable:
        if not family.body.unknown or not _is_long(family.body, by_role=isinstance(role, str)):
            continue
        # A primal variable's formula may divide by a weight that the dual lets be 0.
        if not dual.facts.given(family.domain.guards).defines(family.body):
            continue
        name = next(filter(dual.namer.free, CHOICES[role].split()), None) if isinstance(role, str) else role.name
        if name is None or any(symbol.name == name for symbol in (*dual.abbreviations, *dual.tiers)):
            continue
        symmetric = family.domain.rank == 2 and Array.of(family.body, family.domain.inner).symmetric
        symbol = Symbol(
            name, "abbreviation", family.domain, frozenset(["symmetric"] * symmetric), definition=family.body
        )

        def named(body: Expr, symbol: Symbol = symbol) -> Expr:
            return _as_multiple(body, symbol) or body

        def inside(call: Call, facts: Facts, named: Callable[[Expr], Expr] = named) -> Expr:
            return call.with_arguments(argument.map(named) for argument in call.arguments).expr

        objective = dual.facts.transform(dual.objective, inside)
        if symbol in objective.symbols:
            dual.objective = dual.tidied(objective)
            dual.constraints = [c.map(named) if not c.entrywise else c for c in dual.constraints]
            dual.abbreviations.append(symbol)
            if isinstance(role, str):
                dual.namer.take([name])
            what = "a name" if isinstance(role, str) else "the name of the primal variable that it recovers"
            dual.note(
                "naming",
                say(f"We give the expression inside the objective {what}:"),
                Display((defined(symbol, family.body),)),
            )


def _is_long(expr: Expr, by_role: bool) -> bool:
    """A sum over a family of vectors or matrices, which matrix notation cannot shorten; else, by its size."""
    of_family = any(
        isinstance(atom, Entry)
        and atom.symbol.domain.rank
        and not atom.place[0].free.isdisjoint(around.indices)
        and atom.symbol.domain.outer.indices
        for atom, around in atoms(expr)
    )
    return is_affine(expr) and (of_family or (by_role and len(expr.terms) > 1 and bool(expr.free)))


def _as_multiple(body: Expr, symbol: Symbol) -> Expr | None:
    assert symbol.definition is not None
    own = symbol.domain.fresh()
    definition = symbol.definition.renamed(dict(zip(symbol.domain.indices, own.indices, strict=True)))
    for place in permutations(sorted(body.free, key=lambda index: index.number), len(own.indices)):
        factor = ratio(body, definition.renamed(dict(zip(own.indices, place, strict=True)))) if body.unknown else None
        if factor:
            return factor * symbol.at(*(index.expr for index in place))
    return None
