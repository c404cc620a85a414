"""What a problem leaves unsaid: the domains of its variables and functions, and what its data must meet."""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from dualderive.expr import (
    ONE,
    ZERO,
    Array,
    Atom,
    Call,
    Conjugated,
    Constraint,
    Domain,
    Entry,
    Expr,
    Family,
    Group,
    Guard,
    Rational,
    Symbol,
    declared_domain,
    total,
)
from dualderive.expr.kinds import NONNEGATIVE
from dualderive.expr.linear import all_arguments, derivative, inline
from dualderive.functions import function_of
from dualderive.functions.calculus.definitions import (
    closed_domain,
    least_over_scales,
    needs_of_data,
    over_a_scale,
)
from dualderive.functions.of_parameters import definiteness_of
from dualderive.kernel.identities import for_table, normal
from dualderive.kernel.known import Known, is_bare
from dualderive.model import Problem


class Unproved(Exception):
    """Its argument says what could not be shown."""


def require(condition: object, failure: str) -> None:
    if not condition:
        raise Unproved(failure)


def formulas(problem: Problem) -> Iterator[Family]:
    yield Family(Domain(), problem.objective)
    yield from (Family(c.domain, side) for c in problem.constraints for side in (c.left, c.right))
    yield from problem.vanished


def factors(expr: Expr, around: Domain) -> Iterator[tuple[Atom, Rational, Domain]]:
    """Every factor at every depth, with its exponent and the indices and guards that it stands under."""
    for product in expr.products():
        place = around * product.domain
        for atom, exponent in product.factors.items():
            atom = atom.atom if isinstance(atom, Conjugated) else atom
            yield atom, exponent, place
            inner = [Array.of(atom.inner)] if isinstance(atom, Group) else []
            for axes, body in (own.open() for own in (all_arguments(atom) if isinstance(atom, Call) else inner)):
                yield from factors(body, place * axes.with_rank(0))


@functools.lru_cache(maxsize=512)
def domains(formula: Family) -> tuple[Constraint, ...]:
    """The closed domains of its calls of unknowns. A call keeps its domain even where its weight is 0."""
    nonlinear = inline(formula.body).where(lambda term: term.unknown and not is_bare(term))
    calls = ((atom, place) for atom, _, place in factors(nonlinear, formula.domain.with_rank(0)) if atom.unknown)
    return tuple(edge.within(place) for atom, place in calls if isinstance(atom, Call) for edge in closed_domain(atom))


def implicit_constraints(problem: Problem) -> list[Constraint]:
    declared = [constraint for variable in problem.variables for constraint in declared_domain(variable)]
    return declared + [edge for formula in formulas(problem) for edge in domains(formula)]


def collapsed(problem: Problem, known: Known) -> Problem:
    """w·f(u), where a zero has left f 0 on a cone and +∞ elsewhere, is 0 with w·u in that cone, for w >= 0."""
    conditions, vanished = list[Constraint](), list(problem.vanished)

    def without(cost: Expr, around: Domain) -> Expr:
        for product in cost.where(lambda term: term.unknown and not is_bare(term)).products():
            call = next((a for a, e in product.factors.items() if isinstance(a, Call) and a.unknown and e == 1), None)
            if call is None or (cone := function_of(call).collapsed(call)) is None:
                continue
            place, weight = around.with_rank(0) * product.domain, product.without(call).body
            inside = known.given(place.guards)
            if inside.nonnegative(weight := weight * function_of(call).curvature(call, for_table(inside))) and weight:
                factor = ONE if inside.positive(weight) else weight
                conditions.extend(own.map(factor.__mul__).within(place) for own in cone)
                conditions.extend(own.within(place) for own in closed_domain(call))
                vanished.extend(Family(place * axes, body) for axes, body in (own.open() for own in call.arguments))
                cost -= product.close()
        return cost

    objective = problem.sign * without(problem.sign * problem.objective, Domain())
    constraints = [
        Constraint(own.domain, rest, "<=", ZERO)
        if own.is_inequality and (rest := without(own.excess, own.domain)) != own.excess
        else own
        for own in problem.constraints
    ]
    if not conditions:
        return problem
    return replace(problem, objective=objective, constraints=(*constraints, *conditions), vanished=tuple(vanished))


def without_scale(problem: Problem, variable: Symbol, known: Known) -> Problem:
    """Optimised over the variable, if it is a scale v >= 0 that stands only in the objective, as Σ w/v + c·v."""
    domain, cost = variable.domain, problem.sign * inline(problem.objective)
    elsewhere = any(variable in inline(own.body).symbols for own in list(formulas(problem))[1:])
    if elsewhere or replace(variable.kind, strict=False) != NONNEGATIVE:
        return problem
    weights, prices = list[Expr](), list[Expr]()
    for product in cost.holding(variable).products():
        atom, *others = (atom for atom in product.factors if variable in atom.symbols)
        weight, entry = (isinstance(atom, Call) and over_a_scale(atom, variable)) or (ONE, atom)
        weight *= product.without(atom).body
        if others or product.factors[atom] != 1 or not isinstance(entry, Entry):
            return problem
        if entry is not atom and not known.given(product.guards).nonnegative(weight):
            return problem
        (prices if entry is atom else weights).append(product.domain.sum(weight * entry.expr))
    inside = known.given(domain.guards)
    weight, price = (inside.prune(derivative(total(own), variable, domain.entries)) for own in (weights, prices))
    if not weights or not inside.positive(price):
        return problem
    objective = problem.sign * (cost - cost.holding(variable) + domain.sum(least_over_scales(weight, price)))
    return replace(
        problem, objective=objective, variables=tuple(own for own in problem.variables if own is not variable)
    )


def _needs(formula: Family) -> Iterator[Constraint | tuple[Call, Domain]]:
    """What the data must meet for it to have a value. A call stands for: its matrix has an inverse."""
    doubtful = formula.body.where(lambda term: not is_bare(term) or any(e != 1 for e in term.factors.values()))
    for atom, exponent, place in factors(doubtful, formula.domain.with_rank(0)):
        base = atom.inner if isinstance(atom, Group) else atom.expr
        require(not atom.unknown or (type(exponent) is int and exponent > 0), "a power of unknowns is not a call")
        if exponent < 0:
            yield Constraint(place, base, "!=", ZERO)
        if type(exponent) is not int:
            yield Constraint(place, base, ">=", ZERO)
        if isinstance(atom, Call):
            for need in needs_of_data(atom):
                yield need.within(place) if isinstance(need, Constraint) else (need, place)


class Data:
    """The sizes and data that a problem allows: they meet its assumptions, and give its formulas values."""

    def __init__(self, problem: Problem) -> None:
        self._symbols, self._checked = set(problem.given), set[Family]()
        needs = [need for own in formulas(problem) for need in _needs(Family(own.domain, inline(own.body)))]
        self._inverted = [need for need in needs if not isinstance(need, Constraint)]
        bare = Known()
        stated = [*problem.assumptions, *(need for need in needs if isinstance(need, Constraint))]
        stated += [edge for own in formulas(problem) for edge in domains(own) if not edge.left.unknown]
        require(not any(fact.excess.unknown for fact in stated), "an assumption holds a variable")
        plain = (fact.map(lambda side, fact=fact: normal(side, bare.given(fact.domain.guards))) for fact in stated)  # type: ignore[misc]
        useful = (fact for fact in dict.fromkeys(plain) if not (fact.entrywise and bare.satisfies(fact)))
        self.known = Known(tuple(useful))

    def require_values(self, problem: Problem) -> None:
        require(len(set(problem.variables)) == len(problem.variables), "a variable is declared twice")
        require(all(own.role == "variable" for own in problem.variables), "data stands as a variable")
        for domain in [own.domain for own in problem.variables] + [own.domain for own in problem.constraints]:
            require(all(self._is_on_data(guard, domain) for guard in domain.guards), "a range is not of the data")
        self.require_value(formulas(problem), set(problem.variables))

    def require_value(self, families: Iterable[Family], variables: Collection[Symbol]) -> None:
        """Each is in those variables, reads only entries that they have, and divides only by what is not 0."""
        for family in families:
            domain, body = family.domain, inline(family.body)
            strangers = [
                own.name
                for own in body.symbols
                if own not in variables and own not in self._symbols and own.role != "digit"
            ]
            require(not strangers, f"{min(strangers, default='')} is not declared")
            require(body.free <= set(domain.indices), "an index has no range")
            if family not in self._checked:
                self._require_entries(body, domain)
                for need in _needs(Family(domain, body)):
                    require(self._meets(need), "a divisor is not proved nonzero, or a function of the data defined")
                self._checked.add(family)

    def _require_entries(self, body: Expr, domain: Domain) -> None:
        indexed = body.where(lambda term: term.guards or any(own.domain.indices for own in term.symbols))
        for atom, _, place in factors(indexed, domain.with_rank(0)):
            require(not any(guard.unknown for guard in place.guards), "a condition holds a variable")
            if isinstance(atom, Entry) and atom.unknown:
                exists = map(self.known.given(place.guards).implies, atom.symbol.domain.guards_at(atom.place))
                require(all(exists), f"an entry of {atom.symbol.name} may not exist")

    def _is_on_data(self, guard: Guard, domain: Domain) -> bool:
        return not guard.unknown and guard.free <= set(domain.indices)

    def _meets(self, need: Constraint | tuple[Call, Domain]) -> bool:
        if isinstance(need, Constraint):
            inside = self.known.given(need.domain.guards)
            plain = need.map(lambda side: normal(side, inside))
            if need.entrywise:
                return self.known.satisfies(plain) or inside.impossible()
            matrix = Array.of(-plain.excess, need.domain.inner)
            return definiteness_of(matrix, for_table(self.known.given(need.domain.outer.guards))) > 0
        call, place = need
        inside, matrix = self.known.given(place.guards), call.arguments[0]
        if definiteness_of(matrix.map(lambda entry: normal(entry, inside)), for_table(inside)) == 2:
            return True
        inverted = ((own.arguments[0], around) for own, around in self._inverted if not own.arguments[0].free)
        return any(matrix == own and self.known.nonempty(around) for own, around in inverted)
