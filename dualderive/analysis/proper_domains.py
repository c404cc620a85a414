"""Where a formula is finite, and where it can be evaluated as it is written.

`occurrences.domains` gives closed domains, which is what solvers want. A sentence needs the exact ones: 1/t and log t
need t > 0, and x' pinv(X) x needs x in the range of X.
"""

from __future__ import annotations

import functools
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

from dualderive.analysis.occurrences import domains, occurrences, own_domain
from dualderive.expr import ONE, ZERO, Array, Call, Constraint, Domain, Expr, Product, Symbol, Term
from dualderive.expr.linear import atoms, common_factor, inline
from dualderive.functions import function_of
from dualderive.functions.base import each
from dualderive.functions.of_parameters import INV
from dualderive.functions.power import POWER, SQUARE, is_reciprocal
from dualderive.functions.quadratic import QUAD_FORM
from dualderive.model import Problem
from dualderive.model.conditions import Condition, InRange, Interior, closure, is_strict, strictly
from dualderive.prove import DEFINITE, Facts, definiteness, is_symmetric, satisfied

_LONGEST_PREMISE = 10
_MANY = 20  # symbols in a call, whose repeats are then worth finding


def calls(expr: Expr, around: Domain) -> Iterator[tuple[Call, Domain]]:
    """Each call that is not defined everywhere, with the indices and guards that it stands under."""
    found = atoms(edged, around.with_rank(0), _holds_an_edge) if (edged := expr.where(_has_edge)) else ()
    seen = set[Array]()
    for atom, place in found:
        if isinstance(atom, Call) and _is_partial(atom):
            # An inverse of a sum of k matrices may stand in each of k terms.
            if len(atom.symbols) > _MANY:
                if (placed := Array.of(atom.expr, place)) in seen:
                    continue
                seen.add(placed)
            yield atom, place


def _is_partial(call: Call) -> bool:
    return call.scale is not None or call.head is INV or function_of(call).has_domain


def _has_edge(term: Term) -> bool:
    return any(map(_is_partial, term.calls()))


@functools.lru_cache(maxsize=256)
def _holds_an_edge(argument: Array) -> bool:
    return any(isinstance(atom, Call) and _is_partial(atom) for atom, _ in argument.powers())


@functools.lru_cache(maxsize=256)
def _divides(argument: Array) -> bool:
    return any(exponent < 0 for _, exponent in argument.powers())


def sides(problem: Problem) -> Iterator[tuple[Expr, Domain]]:
    yield problem.objective, Domain()
    yield from ((side, c.domain) for c in problem.constraints for side in (c.left, c.right))
    yield from ((own.definition, own.domain) for own in problem.abbreviations if own.definition is not None)


def finite_where(expr: Expr, facts: Facts, around: Domain = Domain()) -> list[Condition]:  # noqa: B008
    """The domains of its functions, with repeats. A barrier's is open, unless its weight may be 0."""
    if not (expr := expr.where(_has_edge)):
        return []
    if (key := (finite_where, expr, around)) not in facts.memo:
        barriers = _barriers(expr, facts, around.with_rank(0))
        facts.memo[key] = (*domains(expr, around), *barriers, *ranges(expr, facts, around))
    return list(facts.memo[key])


def domain_of(problem: Problem, facts: Facts) -> list[Condition]:
    found = finite_where(problem.objective, facts)
    return found + [own for c in problem.constraints for own in finite_where(c.excess, facts, c.domain)]


def _barriers(expr: Expr, facts: Facts, around: Domain) -> Iterator[Condition]:
    for own in occurrences(expr, facts.given(around.guards))[0]:
        place = around * own.domain.with_rank(0)
        inside = facts.given(place.guards)
        if own.call.scale is None and function_of(own.call).is_barrier(own.call, inside) and inside.nonzero(own.weight):
            yield from (strictly(edge.within(place)) for edge in own_domain(own.call))


def barriers_in(parameters: Collection[Symbol], expr: Expr, facts: Facts) -> Iterator[Condition]:
    """The open domains of the barriers that are terms of the expression, as functions of these parameters."""
    for product in expr.where(lambda term: not term.symbols.isdisjoint(parameters)).products() if parameters else ():
        inside = facts.given(product.guards)
        for call in (atom for atom in product.factors if isinstance(atom, Call) and atom.scale is None):
            if function_of(call).is_barrier(call, inside) and inside.nonzero(product.without(call).body):
                edges = (edge for edge in own_domain(call) if not edge.symbols.isdisjoint(parameters))
                yield from (strictly(edge.within(product.domain)) for edge in edges)


def poles(problem: Problem, facts: Facts) -> Iterator[Condition]:
    """The domains of its quotients, whose formulas have a value beyond them too: t > 0 for 1/t, t >= 0 for x²/t."""
    for side, domain in sides(problem):
        edges = (edge for kind, edge in closed_edges(side, facts, domain) if kind != "entropies")
        yield from (closure(edge) for edge in edges if edge.left.unknown)
        divided = side.where(lambda term: any(isinstance(atom, Call) and atom.head is POWER for atom in term.factors))
        yield from _barriers(divided, facts, domain.with_rank(0)) if divided else ()


def ranges(expr: Expr, facts: Facts, around: Domain = Domain()) -> Iterator[InRange]:  # noqa: B008
    """What each x' pinv(X) x needs, where X is not proved definite."""
    for call, place in calls(expr, around):
        inverts = function_of(call).convention == "pseudo-inverses"
        if inverts and not _is_definite(call.arguments[1], facts.given(place.guards)):
            yield InRange(place.with_rank(0), *call.arguments)


def pseudo_inverses(problem: Problem, facts: Facts) -> list[Condition]:
    """What the problem leaves to the domain of each x' pinv(X) x, a formula that has a value outside it too."""
    found: list[Condition] = []
    for side, domain in sides(problem):
        for own in ranges(side, facts, domain):
            found += [each(own.matrix, ">>").within(own.domain), own]
    return unstated(found, problem.constraints, facts)


def _is_definite(matrix: Array, facts: Facts) -> bool:
    return definiteness(matrix.map(inline), facts) == DEFINITE


def closed_edges(expr: Expr, facts: Facts, around: Domain) -> Iterator[tuple[str, Constraint]]:
    """What must be positive for each call to be its formula. At 0 it is that formula's closure, as x²/y is."""
    for call, place in calls(expr, around):
        edges: list[tuple[str, Expr]] = []
        if call.scale is not None:
            edges.append(("quotients" if call.head in (SQUARE, QUAD_FORM) else "perspectives", call.scale))
        elif call.head is POWER and call.unknown and POWER.is_barrier(call, facts.given(place.guards)):
            edges.append(("quotients", call.arguments[0].scalar))
        if (function := function_of(call)).convention:
            edges += [(function.convention, edge.left) for edge in function.domain(call) if edge.entrywise]
        yield from ((kind, Constraint(place.with_rank(0), edge, ">", ZERO)) for kind, edge in edges)


def defined_where(expr: Expr, facts: Facts, around: Domain) -> Iterator[Condition]:
    """Enough for a formula to have a value with no convention: no division by 0, log of 0 or singular inverse."""
    for call, place in calls(expr, around):
        inside, place = facts.given(place.guards), place.with_rank(0)
        if call.head is INV and is_symmetric(call.arguments[0], inside):
            yield Interior(each(call.arguments[0], ">>").within(place))
        elif function_of(call).is_barrier(call, inside):
            yield from (strictly(edge.map(_numerator).within(place)) for edge in own_domain(call))
    yield from _divisors(expr, around.with_rank(0))


def _divisors(expr: Expr, around: Domain) -> Iterator[Constraint]:
    for product in expr.products():
        place = around * product.domain
        for atom, exponent in product.factors.items():
            if exponent < 0:
                yield Constraint(place, atom.contents, "!=", ZERO)
            for axes, body in (own.open() for own in atom.arguments if _divides(own)) if isinstance(atom, Call) else ():
                yield from _divisors(body, place * axes.with_rank(0))


def _numerator(expr: Expr) -> Expr:
    """Of one product, without the reciprocals of unknowns, which have conditions of their own."""
    if len(expr.terms) != 1 or (product := next(expr.products())).indices:
        return expr
    factors = {atom: e for atom, e in product.factors.items() if not (is_reciprocal(atom) and atom.unknown)}
    return Product(product.coefficient, (), product.guards, factors).close()


def _without_idle_indices(constraint: Constraint, facts: Facts) -> Constraint:
    """λ > 0 for "λ > 0 for each i", where there is an i."""
    domain, used = constraint.domain, constraint.excess.free
    if used.issuperset(domain.indices):
        return constraint
    idle = Domain(tuple(i for i in domain.indices if i not in used), tuple(g for g in domain.guards if g.free - used))
    rank = 0 if constraint.entrywise else domain.rank
    rest = Domain(
        tuple(i for i in domain.indices if i in used), tuple(g for g in domain.guards if g.free <= used), rank
    )
    droppable = idle.indices and (constraint.entrywise or set(domain.axes) <= used)
    return replace(constraint, domain=rest) if droppable and facts.given(rest.guards).nonempty(idle) else constraint


def _scaled_down(constraint: Constraint, facts: Facts) -> Constraint:
    """Without the positive factor that the terms of `expr relation 0` share."""
    if constraint.right or not constraint.left.symbols:
        return constraint
    factor = common_factor(constraint.left, () if constraint.entrywise else constraint.domain.axes)
    if factor == ONE or not facts.given(constraint.domain.guards).positive(factor):
        return constraint
    return constraint.with_sides(left, ZERO) if (left := constraint.left / factor).symbols else constraint


def _key(condition: Condition, facts: Facts) -> Hashable:
    """Equal for two spellings of one condition, and for a strict inequality and its closure."""
    if (key := (_key, condition)) not in facts.memo:
        facts.memo[key] = _normal_key(condition, facts)
    found: Hashable = facts.memo[key]
    return found


def _normal_key(condition: Condition, facts: Facts) -> Hashable:
    if isinstance(condition, InRange):
        axes, entry = condition.vector.open()
        square, matrix = condition.matrix.open()
        return Array.of(entry, condition.domain * axes), Array.of(matrix, condition.domain * square)
    own = condition.constraint if isinstance(condition, Interior) else condition
    own = _without_idle_indices(own, facts)
    excess = _scaled_down(Constraint(own.domain, own.excess, "<=", ZERO), facts).left
    kind = "inequality" if own.relation[0] in "<>" and own.entrywise else own.relation.replace(">>", "<<")
    return kind, own.cone, Array.of(excess, own.domain)


def once_each(conditions: Iterable[Condition], facts: Facts) -> list[Condition]:
    """A strict inequality takes the place of its closure."""
    conditions = list(conditions)
    if len(conditions) < 2:
        return conditions
    found: dict[Hashable, Condition] = {}
    for condition in conditions:
        first = found.setdefault(key := _key(condition, facts), condition)
        if is_strict(condition) and not is_strict(first):
            assert isinstance(first, Constraint)
            found[key] = strictly(first)
    return list(found.values())


def is_proved(condition: Condition, facts: Facts) -> bool:
    if isinstance(condition, InRange):
        return False
    if isinstance(condition, Constraint):
        return satisfied(condition, facts)
    own = condition.constraint
    slack = Array.of(-own.excess, own.domain.inner)
    return own.cone is None and _is_definite(slack, facts.given(own.domain.outer.guards))


def open_signs(variables: Iterable[Symbol]) -> Iterator[Constraint | Interior]:
    """What `positive` and `pd` declare. Of a variable the prover knows only the closure."""
    for variable in variables:
        if variable.kind.strict:
            yield Constraint(variable.domain, variable.entry, ">", ZERO)
        if variable.kind.structure == "pd":
            yield Interior(Constraint(variable.domain.with_rank(2), variable.entry, ">>", ZERO))


def _tidied(condition: Condition, facts: Facts) -> Condition:
    if isinstance(condition, InRange):
        return condition
    own = condition.constraint if isinstance(condition, Interior) else condition
    own = _scaled_down(_without_idle_indices(own, facts), facts)
    return Interior(own) if isinstance(condition, Interior) else own


def unstated(conditions: Iterable[Condition], stated: Sequence[Condition], facts: Facts) -> list[Condition]:
    """Once each, those that the declarations and the stated conditions are not proved to imply."""
    distinct = once_each((_tidied(own, facts) for own in conditions), facts)
    return [condition for condition in distinct if not _follows(condition, stated, facts)]


def _follows(condition: Condition, stated: Sequence[Condition], facts: Facts) -> bool:
    if isinstance(condition, InRange):
        invertible = Interior(each(condition.matrix, ">>").within(condition.domain))
        if _follows(invertible, stated, facts):
            return True
    subjects = {symbol for symbol in condition.symbols if symbol.unknown} or condition.symbols
    related = [own for own in stated if not subjects.isdisjoint(own.symbols)]
    same = [own for own in related if subjects <= own.symbols and _key(own, facts) == _key(condition, facts)]
    if any(is_strict(own) or not is_strict(condition) for own in same):
        return True
    spent = set(same)
    premises = [c for c in related if c not in spent and isinstance(c, Constraint) and _is_bound(c)]
    return is_proved(condition, facts.assuming(premises) if premises else facts)


def _is_bound(constraint: Constraint) -> bool:
    """Premises with sums, or with many terms, seldom help the prover, and it is slow to find that out."""
    terms = [term for term in constraint.excess.terms if term.unknown]
    return constraint.entrywise and len(terms) <= _LONGEST_PREMISE and not any(term.bound for term in terms)


def fewest(conditions: Iterable[Condition], facts: Facts) -> list[Condition]:
    """Without those that the others imply."""
    kept = once_each(conditions, facts)
    for condition in reversed(kept.copy()) if kept[1:] else ():
        others = [other for other in kept if other is not condition]
        kept = kept if unstated([condition], others, facts) else others
    return kept
