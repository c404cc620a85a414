"""The Hessian of a quadratic in some variables, block by block."""

from __future__ import annotations

from collections.abc import Sequence

from dualderive.analysis.hessians import as_vector, joined, stacked_derivative
from dualderive.expr import Array, Domain, Entry, Expr, Symbol, Term
from dualderive.expr.arrays import delta
from dualderive.expr.complex import holds_conjugate, unbarred
from dualderive.expr.linear import derivative, partial, symmetric_part
from dualderive.expr.ranges import extent
from dualderive.immutable import immutable
from dualderive.prove import Facts


@immutable
class Hessian:
    """Half the Hessian, block by block: for each member of the family a number, or a matrix over `vector`."""

    family: Domain
    diagonal: Expr | None = None
    matrix: Array | None = None
    vector: Array | None = None


def degree_in(term: Term, variables: Sequence[Symbol]) -> int:
    bare = ((unbarred(atom), e) for atom, e in term.factors.items())
    return sum(int(e) for atom, e in bare if isinstance(atom, Entry) and atom.symbol in variables)


def hessian_of(expanded: Expr, variables: Sequence[Symbol], facts: Facts) -> Hessian | None:
    """None if the entries are coupled along more than one index."""
    pure = expanded.where(lambda term: degree_in(term, variables) == 2)
    if len(variables) == 1:
        return _of_one(pure, variables[0], facts)
    if (key := (hessian_of, pure, *variables)) not in facts.memo:  # asked when choosing new variables, and again later
        facts.memo[key] = _of_several(pure, variables, facts)
    found: Hessian | None = facts.memo[key]
    return found


def _of_one(pure: Expr, variable: Symbol, facts: Facts) -> Hessian | None:
    own, other = variable.domain, variable.domain.fresh()
    inside = facts.given(own.guards + other.guards)
    gradient = derivative(pure, variable, own.entries)
    if holds_conjugate(gradient, [variable]):  # a part Re(z'·M·conj(z)), which no Hermitian matrix gives
        return None
    second = inside.prune(partial(gradient, variable, other.entries) / 2)
    pairs = list(zip(own.indices, other.indices, strict=True))
    coupled = [(a, b) for a, b in pairs if inside.prune(second * delta(a.expr, b.expr) - second)]
    block = second.substitute({b: a.expr for a, b in pairs if (a, b) not in coupled})
    if not coupled:
        block = symmetric_part(block, *own.indices[-2:]) if variable.symmetric else block
        return Hessian(own, diagonal=facts.given(own.guards).prune(block))
    (row, column), *more = coupled
    axis = own.along([row], 1)
    if more or variable.symmetric or extent(row, axis.guards) is None:
        return None
    family = own.without([row])
    axes = axis * axis.renamed({row: column})
    matrix = Array.of(facts.given(family.guards + axes.guards).prune(block), axes)
    return Hessian(family, matrix=matrix, vector=Array.of(variable.entry, axis))


def _of_several(pure: Expr, variables: Sequence[Symbol], facts: Facts) -> Hessian | None:
    if any(variable.kind.complex for variable in variables):
        return None
    first = variables[0].domain
    for count in range(min(len(variable.domain.indices) for variable in variables), -1, -1):
        family = first.with_rank(len(first.indices) - count).outer
        parts = [member_of_family(variable, family, facts) for variable in variables]
        if None in parts:
            continue
        vector, other = joined([part for part in parts if part is not None]), family.fresh()
        axes = vector.open()[0] * vector.open()[0]
        row, column = axes.entries
        slope = stacked_derivative(pure, variables, family.entries, row)
        inside = facts.given(family.guards + other.guards + axes.guards)
        second = inside.prune(stacked_derivative(slope, variables, other.entries, column) / 2)
        if all(
            not inside.prune(second * delta(a, b) - second) for a, b in zip(family.entries, other.entries, strict=True)
        ):
            block = second.substitute(dict(zip(other.indices, family.entries, strict=True)))
            return Hessian(family, matrix=Array.of(inside.prune(block), axes), vector=vector)
    return None


def member_of_family(variable: Symbol, family: Domain, facts: Facts) -> Array | None:
    """The variable's scalar or vector at one member of the family, if that is its family too."""
    count = len(family.indices)
    names = dict(zip(variable.domain.indices, family.indices, strict=False))
    own = variable.domain.with_rank(len(variable.domain.indices) - count).outer.renamed(names)
    vector = as_vector(variable, facts, count)
    return vector.renamed(names) if vector is not None and set(own.guards) == set(family.guards) else None
