"""Two problems have one value if each maps into the other: a feasible point to one that is at least as good."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from dataclasses import replace

from dualderive.expr import ONE, ZERO, Array, Call, Constraint, Domain, Entry, Expr, Family, Symbol, total
from dualderive.expr.linear import all_arguments, derivative, inline, replace_symbols, transposed
from dualderive.functions import function_of
from dualderive.functions.calculus.definitions import closed_domain, may_be_infinite
from dualderive.kernel.entailment import Premises, is_symmetric
from dualderive.kernel.identities import Form, equal, for_table, is_real, normal
from dualderive.kernel.known import Known
from dualderive.kernel.meaning import (
    Data,
    collapsed,
    domains,
    factors,
    formulas,
    implicit_constraints,
    require,
    without_scale,
)
from dualderive.kernel.patterns import matches
from dualderive.model import Problem
from dualderive.prove.matrices import is_never_semidefinite

Values = Mapping[Symbol, Expr]

_EFFORT_ON_A_GUESS, _EFFORT_ON_A_STEP = 200, 6000


def require_equivalent(
    first: Problem, second: Problem, first_in_second: Values, second_in_first: Values, data: Data, form: Form
) -> None:
    """Of opposite senses, one's value is minus the other's. A variable that has no formula is taken to be 0."""
    data.require_values(second)
    if _content(first) == _content(second):
        return
    for variable in first.variables if len(first.variables) == len(second.variables) + 1 else ():
        first = first if variable in second.variables else without_scale(first, variable, data.known)
    if (plainer := collapsed(first, data.known)) is not first:
        first, second = plainer, collapsed(second, data.known)
    back, forth = _completed(first_in_second, first, second), _completed(second_in_first, second, first)
    size = sum(len(formula.body.terms) for formula in (*formulas(first), *formulas(second)))
    with data.known.allowing(_EFFORT_ON_A_STEP + 200 * size):
        _require_carried(first, second, forth, back, data, form)
        _require_carried(second, first, back, forth, data, form)


def _content(problem: Problem) -> tuple[object, ...]:
    return problem.sense, problem.objective, problem.variables, problem.constraints, problem.vanished


def _completed(values: Values, target: Problem, source: Problem) -> dict[Symbol, Expr]:
    shared = set(source.variables)
    return {own: values.get(own, ZERO) for own in target.variables if own in values or own not in shared}


def _at(expr: Expr, values: Values) -> Expr:
    return replace_symbols(inline(expr), values) if values else expr


def _constraint_at(constraint: Constraint, values: Values) -> Constraint:
    return constraint.map(lambda side: _at(side, values))


def _require_carried(source: Problem, target: Problem, forth: Values, back: Values, data: Data, form: Form) -> None:
    """`forth` has the target's variables in the source's. `back` only suggests where to move the source's first."""
    known, images = data.known, [Family(variable.domain, value) for variable, value in forth.items()]
    data.require_value(images, set(source.variables))
    if any(is_never_semidefinite(own, for_table(known)) for own in source.constraints):
        return
    implicit = implicit_constraints(source)
    stated = Premises([*source.constraints, *implicit], known, form)
    premises, cost = _moved(stated, implicit, source, {own: _at(value, forth) for own, value in back.items()})
    goals = [_constraint_at(own, forth) for own in (*target.constraints, *implicit_constraints(target))]
    goals += [edge for image in images for edge in domains(image)]
    for variable, value in forth.items():
        _require_kind(variable, value, source, known)
        if variable.symmetric and not is_symmetric(_as_matrix(value, variable.domain), known):
            row, column = variable.domain.indices[-2:]
            goals.append(Constraint(variable.domain, value, "==", transposed(value, row, column)))
    gain = cost - target.sign * _at(target.objective, forth)
    unmoved = source.sign * source.objective - target.sign * _at(target.objective, forth)
    no_worse = any(equal(own, ZERO, known, form) for own in dict.fromkeys((gain, unmoved)))
    no_worse = no_worse or premises.imply(Constraint(Domain(), gain, ">=", ZERO))
    feasible = no_worse and all(map(premises.imply, goals))
    on_data = not all(own.excess.unknown for own in source.constraints)
    if not feasible and not (on_data and premises.imply(Constraint(Domain(), ZERO, ">=", ONE))):
        require(no_worse, "the objective is not proved to keep its value")
        require(False, "a constraint or a domain is not proved to follow")


def _as_matrix(value: Expr, domain: Domain) -> Array:
    return Array.of(value, domain.with_rank(2).inner)


def _require_kind(variable: Symbol, value: Expr, source: Problem, known: Known) -> None:
    """A discrete variable's value is an entry of one of its kind, and any value is finite where the source is."""
    if not variable.kind.complex:
        require(is_real(value, known.given(variable.domain.guards)), f"{variable.name} is not proved to be real")
    if variable.kind.discrete:
        alike = isinstance(entry := value.atom, Entry) and entry.symbol.kind.values == variable.kind.values
        require(alike, f"{variable.name} is not proved to be {variable.kind.values}")
    for call, _, place in factors(inline(value), variable.domain.with_rank(0)):
        inside = known.given(place.guards)
        if isinstance(call, Call) and call.unknown and may_be_infinite(call, for_table(inside)):
            edges = [
                replace(edge, left=normal(edge.left, inside, Form.DEFINED), relation=">")
                for edge in closed_domain(call)
                if edge.entrywise
            ]
            interior = (
                call.symbol is None and len(edges) == len(closed_domain(call)) and all(map(inside.satisfies, edges))
            )
            require(
                interior or _is_finite_in(source, call, inside), f"the value of {variable.name} is not proved finite"
            )


def _is_finite_in(problem: Problem, call: Call, known: Known) -> bool:
    """Whether the problem has that call with a weight that is never 0, so that it is infinite wherever the call is."""

    def has_it(expr: Expr, around: Domain) -> bool:
        for product in expr.products():
            place = around * product.domain
            for own in (atom for atom in product.factors if isinstance(atom, Call) and atom.unknown):
                if not known.root.given(place.guards).nonzero(product.without(own).body):
                    continue
                for values in matches(own.expr, call.expr, place.indices):
                    idle = tuple(index for index in place.indices if index not in values)
                    if known.nonempty(Domain(idle, tuple(guard.substitute(values) for guard in place.guards))):
                        return True
                if any(has_it(body, place * axes) for axes, body in (argument.open() for argument in own.arguments)):
                    return True
        return False

    sides = [(problem.objective, Domain()), *((own.excess, own.domain) for own in problem.constraints)]
    return any(has_it(inline(side), domain) for side, domain in sides)


def _moved(stated: Premises, implicit: list[Constraint], source: Problem, homes: Values) -> tuple[Premises, Expr]:
    """More that holds at a feasible point, and a lower bound on its cost, by putting each variable at its home.

    That changes nothing if the constraints say that it is there. If they say on which side of it the variable is, what
    is monotone gives a bound.
    """
    constraints, cost, known = (
        [own.map(inline) for own in stated.constraints],
        inline(source.sign * source.objective),
        stated.known,
    )
    used = cost.symbols.union(*(own.symbols for own in constraints))
    homes = {variable: home for variable, home in homes.items() if variable in used and home != variable.entry}
    defined = (own for own in homes if all(map(stated.imply, domains(Family(own.domain, homes[own])))))
    moves = {variable: _sides(stated, variable, homes[variable]) for variable in defined}
    if fixed := {variable: homes[variable] for variable, sides in moves.items() if len(sides) == 2}:
        constraints += [
            _constraint_at(own, fixed) for own in constraints if any(symbol in fixed for symbol in own.symbols)
        ]
        cost = _at(cost, fixed)
    for variable, sides in moves.items():
        move = {variable: (home := homes[variable])}
        if len(sides) == 2:
            continue
        if sides and all(stated.imply(_constraint_at(own, move)) for own in implicit if variable in own.symbols):
            for own in [own for own in constraints if variable in own.symbols and own.is_inequality]:
                if _falls(own.excess, variable, home, sides[0], known.given(own.domain.guards)):
                    constraints.append(_constraint_at(own, move))
            cost = _at(cost, move) if _falls(cost, variable, home, sides[0], known) else cost
        elif not sides:
            cost = _tangent(cost, move, known)
    return (stated if len(constraints) == len(stated.constraints) else Premises(constraints, known, stated.form)), cost


def _sides(stated: Premises, variable: Symbol, home: Expr) -> list[int]:
    """+1 if it is proved to be at least its home, and -1 if at most. Only an equation is expected to give both."""
    if stated.state(Constraint(variable.domain, variable.entry, "==", home)):
        return [1, -1]
    if not _is_linked(stated, variable, home):
        return []
    if variable.kind.complex:
        return [1, -1] * stated.imply(Constraint(variable.domain, variable.entry, "==", home), 2 * _EFFORT_ON_A_GUESS)
    bounds = ((side, Constraint(variable.domain, side * variable.entry, ">=", side * home)) for side in (1, -1))
    sides = (side for side, bound in bounds if stated.imply(bound, _EFFORT_ON_A_GUESS))
    both = any(own.is_equation and variable in own.symbols for own in stated.constraints)
    return list(itertools.islice(sides, 1 + both))


def _is_linked(stated: Premises, variable: Symbol, home: Expr) -> bool:
    """Whether a constraint could compare it with its home. Otherwise a search would be slow to find nothing."""
    others = {symbol for symbol in home.symbols if symbol.unknown} - {variable}
    holding = (own for own in stated.constraints if variable in own.symbols)
    return not others or any(symbol.unknown and symbol is not variable for own in holding for symbol in own.symbols)


def _tangent(cost: Expr, move: Values, known: Known) -> Expr:
    """A smooth convex function of one number, with no edge, lies above its tangent."""
    terms = []
    for product in normal(cost, known).products():
        terms.append(product.close())
        moving = [atom for atom in product.factors if not atom.symbols.isdisjoint(move)]
        call = moving[0] if len(moving) == 1 else None
        if not isinstance(call, Call) or product.factors[call] != 1 or len(all_arguments(call)) > 1:
            continue
        function, inside, weight = function_of(call), known.given(product.guards), product.without(call).body
        if call.arguments[0].rank or function.domain(call) or function.even:
            continue
        there = call.with_arguments([call.arguments[0].map(lambda entry: _at(entry, move))])
        shape, gradient = function.curvature(call, for_table(inside)), function.gradient(there)
        if gradient and shape and inside.nonnegative(shape * weight):
            step = call.arguments[0].scalar - there.arguments[0].scalar
            terms[-1] = product.domain.sum(weight * (there.expr + gradient[0].scalar * step))
    return total(terms)


def _falls(expr: Expr, variable: Symbol, home: Expr, side: int, known: Known) -> bool:
    """Whether it is no greater at the home than at any value on that side of it, both being in its domain."""
    terms = normal(expr, known).holding(variable)
    linear = terms.where(lambda term: [e for a, e in term.factors.items() if variable in a.symbols] == [1]).where(
        lambda term: all(isinstance(atom, Entry) for atom in term.factors if variable in atom.symbols)
    )
    place = variable.domain.fresh()
    slope = derivative(linear, variable, place.entries)
    if not known.given(place.guards).nonnegative(known.given(place.guards).prune(side * slope)):
        return False
    for product in (terms - linear).products():
        (call, *others), inside = (a for a in product.factors if variable in a.symbols), known.given(product.guards)
        if others or not isinstance(call, Call) or product.factors[call] != 1:
            return False
        if not (sign := inside.sign(product.without(call).body)) or (call.scale and variable in call.scale.symbols):
            return False
        # A function is monotone from its argument's value on, so it is asked where it should be the smaller.
        lower = call.with_arguments(own.map(lambda e: _at(e, {variable: home})) for own in call.arguments)
        for slot, (axes, body) in enumerate(argument.open() for argument in call.arguments):
            if variable in body.symbols:
                rising = function_of(call).monotonicity(lower if sign > 0 else call, slot, for_table(inside))
                if not rising or not _falls(sign * rising * body, variable, home, side, inside.given(axes.guards)):
                    return False
    return True


def with_variables_of(printed: Problem, dual: Problem) -> tuple[dict[Symbol, Expr], dict[Symbol, Expr]]:
    """The maps between a problem and its file as read back, which declares the same variables anew."""
    by_name = {variable.name: variable for variable in printed.variables}
    others = iter(
        variable for variable in printed.variables if all(own.name != variable.name for own in dual.variables)
    )
    forth, back = {}, {}
    for variable in dual.variables:
        twin = by_name.get(variable.name) or next(others, None)
        if twin is not None and len(twin.domain.indices) == len(variable.domain.indices):
            forth[twin], back[variable] = variable.at(*twin.domain.entries), twin.at(*variable.domain.entries)
    return back, forth
