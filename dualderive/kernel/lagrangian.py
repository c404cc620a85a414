"""The dual function: the Lagrangian is a sum over groups of variables, and each group's infimum is a conjugate."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from dualderive.expr import (
    ONE,
    ZERO,
    Array,
    Call,
    Constraint,
    Domain,
    Entry,
    Expr,
    Family,
    Guard,
    Index,
    Kind,
    Product,
    Symbol,
    compare,
    constant,
    declared_domain,
    summation,
    total,
)
from dualderive.expr.arrays import inner
from dualderive.expr.complex import kind_for, real_product, unbarred
from dualderive.expr.linear import all_arguments, derivative, inline, quotient, replace_symbols, symmetric_part
from dualderive.functions import Conjugate, Tilt, function_of
from dualderive.functions.base import holds
from dualderive.functions.calculus import sets
from dualderive.functions.calculus.definitions import closed_domain, conjugate_of_form, runs_off_reversed
from dualderive.functions.complex import over_complex
from dualderive.kernel.entailment import Premises, is_symmetric
from dualderive.kernel.identities import Form, equal, for_table, is_real, normal, same_range
from dualderive.kernel.known import Known
from dualderive.kernel.meaning import Data, Unproved, implicit_constraints, require
from dualderive.model import Multiplier, Problem
from dualderive.model.infimum import Infimum, Region
from dualderive.prove.forms import factors_of_product, form_definiteness, hessian


@dataclass
class Least:
    """An infimum: the greatest `values` add up to over the invented unknowns that meet the conditions, else -∞."""

    values: list[Family] = field(default_factory=list)
    conditions: list[Constraint] = field(default_factory=list)
    invented: list[Symbol] = field(default_factory=list)

    @property
    def value(self) -> Expr:
        return total(own.domain.sum(own.body) for own in self.values)


def lagrangian(problem: Problem, multipliers: Sequence[Multiplier], known: Known) -> tuple[Expr, list[Constraint]]:
    """Of the problem as a minimisation, and what the multipliers must meet besides their declarations."""
    priced = [constraint for constraint in problem.constraints if not constraint.kept]
    require(priced == [own.constraint for own in multipliers], "the multipliers are not those of the constraints")
    terms, cones = [problem.sign * problem.objective], []
    for constraint, own in zip(priced, multipliers, strict=True):
        symbol, domain, cone = own.symbol, constraint.domain, constraint.slack_cone.dual
        require(symbol.domain == domain and own.orientation in (1, -1), f"{symbol.name} has another shape")
        kind, price = symbol.kind, own.orientation * symbol.entry
        wanted = cone.kind(own.orientation)
        signs_fit = kind.signs == (wanted or Kind()).signs and kind.semidefinite == (wanted or Kind()).semidefinite
        require(signs_fit and not kind.discrete, f"{symbol.name} does not range over the dual cone")
        if kind.symmetric and not constraint.is_semidefinite:
            slack = Array.of(constraint.excess, domain.with_rank(2).inner)
            require(is_symmetric(slack, known.given(domain.with_rank(2).outer.guards)), f"{symbol.name} is too narrow")
        require(kind.symmetric or not constraint.is_semidefinite, f"{symbol.name} is not symmetric")
        require(kind.complex or is_real(constraint.excess, known.given(domain.guards)), f"{symbol.name} is not complex")
        cones += [] if wanted else [Constraint.of_member(domain, price, cone)]
        terms.append(domain.sum(real_product(price, constraint.excess)))
    return total(terms), cones


def infimum_of(
    terms: Expr, infimum: Infimum, restrictions: Sequence[Constraint], data: Data, unknowns: set[Symbol]
) -> Least:
    """`restrictions` are all that bind the variables. `unknowns` are the others, which are held fixed."""
    rule = _Rule(infimum, restrictions, data.known)
    if infimum.call is not None:
        data.require_value([Family(infimum.family, infimum.weight)], unknowns)
        data.require_value([Family(infimum.family, infimum.call.expr)], unknowns | set(infimum.variables))
        rule.by_conjugate(terms, infimum.call)
    elif infimum.form:
        rule.by_tangent(terms, infimum.form)
    else:
        require([*infimum.regions], f"{infimum.rule} has no check")
        rule.one_by_one(terms)
    require(unknowns.isdisjoint(rule.least.invented), "an invented unknown is not new")
    data.require_value(rule.least.values, unknowns | set(rule.least.invented))
    return rule.least


def declared_region(variable: Symbol) -> Region:
    lower, upper = (ZERO if side in variable.kind.signs else None for side in (1, -1))
    return Region(variable, lower, upper)


class _Rule:
    def __init__(self, infimum: Infimum, restrictions: Sequence[Constraint], known: Known) -> None:
        self.infimum, self.restrictions, self.known, self.least = infimum, restrictions, known, Least()

    def _invent(self, family: Domain, axes: Domain, kind: Kind) -> Array:
        symbol = next(iter(self.infimum.invented[len(self.least.invented) :]), None)
        require(symbol is not None and symbol not in self.least.invented, "the conjugate needs another unknown")
        assert symbol is not None
        whole = family * axes
        fits = len(symbol.domain.indices) == len(whole.indices) and symbol.kind == kind
        require(fits and {*symbol.domain.guards_at(whole.entries)} == {*whole.guards}, f"{symbol.name} does not fit")
        self.least.invented.append(symbol)
        return Array.of(symbol.at(*whole.entries), axes)

    def _costs(self, linear: Expr) -> dict[Symbol, Family]:
        """The coefficient of each variable's entries. What has no variable is a part of the value."""
        variables, costs = set(self.infimum.variables), {}
        require(is_real(linear, self.known), "its terms are not proved real")
        for term in linear.terms:
            own = [
                (type(unbarred(atom)), e) for atom, e in term.factors.items() if not atom.symbols.isdisjoint(variables)
            ]
            require(own in ([], [(Entry, 1)]), "its terms are not of the recorded form")
        for variable in self.infimum.variables:
            domain = variable.domain
            cost = derivative(linear, variable, domain.entries)
            cost = symmetric_part(cost, *domain.indices[-2:]) if variable.symmetric else cost
            costs[variable] = Family(domain, self.known.given(domain.guards).prune(cost))
        self.least.values.append(Family(Domain(), linear.where(lambda term: term.symbols.isdisjoint(variables))))
        return costs

    def _require_range(self, described: Sequence[Constraint], implied: Sequence[Constraint] = ()) -> None:
        """The restrictions say the same as these. The declarations are hidden, as they are among the restrictions."""
        if set(described) == set(self.restrictions):
            return
        bare = {own: own.with_kind(kind_for([own.entry], own.symmetric)) for own in self.infimum.variables}
        ours, theirs = ([_renamed(c, bare) for c in side] for side in (described, self.restrictions))
        for premises, goals in (([*ours, *(_renamed(c, bare) for c in implied)], theirs), (theirs, ours)):
            follows = Premises(premises, self.known, Form.DEFINED).imply
            require(all(map(follows, goals)), "its variables do not range over the recorded set")

    def one_by_one(self, terms: Expr) -> None:
        """inf over x and y = inf over y of inf over x, where x has a point to take for each y."""
        waiting, left = list(self.infimum.variables), list(self.restrictions)
        for region in self.infimum.regions:
            require(region.variable in waiting, "a variable is minimised over twice")
            waiting.remove(variable := region.variable)
            own, left = [c for c in left if variable in c.symbols], [c for c in left if variable not in c.symbols]
            step = _Rule(replace(self.infimum, variables=(variable,)), own, self.known)
            step.least.invented = self.least.invented
            step.over_region(terms, region, left)
            require(all(c.symbols.isdisjoint(waiting) for c in step.least.conditions), "a condition holds a variable")
            self.least.conditions += step.least.conditions
            terms = normal(step.least.value, self.known) if waiting else terms
        require(not waiting, "a variable is left")
        self.least.values += step.least.values

    def over_region(self, terms: Expr, region: Region, others: Sequence[Constraint]) -> None:
        """inf ⟨c, x⟩ over a cone, a box, a simplex or a ball. The `others` bind the variables in its bounds."""
        (variable,), least = self.infimum.variables, self.least
        domain, kind, cost = variable.domain, variable.kind, self._costs(terms)[variable].body
        entry = variable.entry
        if kind.semidefinite:
            require(not kind.discrete, "its variable is discrete")
            self._require_range(declared_domain(variable))
            square = domain.with_rank(2)
            for sign in kind.signs:  # the dual of an intersection of cones is the sum of their duals
                cost -= sign * self._invent(square.outer, square.inner, Kind((1,), structure="symmetric")).at(
                    *square.inner.entries
                )
            least.conditions.append(Constraint(square, cost, ">>", ZERO))
            return
        lower, upper = region.lower, region.upper
        ends = [(side, end) for side, end in ((1, lower), (-1, upper)) if end is not None]
        bounds = [Constraint(domain, entry, ">=" if side > 0 else "<=", end) for side, end in ends]
        numbers = [end for _, end in ends] + ([] if region.size is None else [region.size])
        require(all(variable not in end.symbols for end in numbers), "a bound holds its own variable")
        require(all(end.real for end in numbers) and not (ends and kind.complex), "complex numbers have no order")
        require(
            not kind.symmetric or (region.size is None and not any(end.free for end in numbers)), "it is not symmetric"
        )
        if kind.discrete:
            # A linear function is least at a vertex, and the vertices are whole.
            whole = region.norm is None and all(end.integral for end in numbers)
            require(
                whole and (kind.values != "sign" or (lower, upper, region.size) == (-ONE, ONE, None)),
                "a bound is not whole",
            )
        if ends_of_kind := kind.two_values:
            low, high = map(constant, ends_of_kind)
            self.restrictions = [
                *self.restrictions,
                Constraint(domain, entry, ">=", low),
                Constraint(domain, entry, "<=", high),
            ]
        if region.size is not None:
            self._over_set(cost, region, region.size, bounds)
            return
        self._require_range(bounds)
        if lower is not None and upper is not None:
            in_order = Premises(others, self.known, Form.DEFINED).imply(Constraint(domain, upper, ">=", lower))
            require(in_order, "its bounds are not proved to be in order")
            moving = lower.unknown or upper.unknown
            value = lower * cost + (upper - lower) * sets.least((ZERO, cost))
            least.values.append(Family(domain, value if moving else sets.least_over_interval(cost, lower, upper, 1)))
        elif ends:
            least.values.append(Family(domain, cost * ends[0][1]))
            least.conditions.append(Constraint(domain, ends[0][0] * cost, ">=", ZERO))
        else:
            least.conditions.append(Constraint(domain, cost, "==", ZERO))

    def _over_set(self, cost: Expr, region: Region, size: Expr, bounds: list[Constraint]) -> None:
        family, axes, variable = region.family, region.axes, self.infimum.variables[0]
        entry, inside, costs = variable.entry, self.known.given(family.guards), Array.of(cost, axes)
        whole, own = family * axes, variable.domain
        covers = sorted(map(hash, whole.indices)) == sorted(map(hash, own.indices)) and {*whole.indices} == {
            *own.indices
        }
        covers = (
            covers
            and same_range(whole.guards, own.guards, self.known)
            and all(g.free <= {*family.indices} for g in family.guards)
        )
        require(
            covers and size.free <= {*family.indices} and not size.unknown, "the set is not of its variable's entries"
        )
        require(inside.nonnegative(normal(size, inside)), "the set is not proved to have a point")
        if (norm := region.norm) is not None:
            others = norm.arguments[1:]
            require(not bounds and norm.scale is None and not any(a.unknown for a in others), "the ball is cut")
            require(variable.kind.complex or (region.centre.real and not over_complex(norm)), "the ball is complex")
            require(not region.centre.unknown and norm.free <= {*family.indices}, "the ball moves")
            offset = norm.with_arguments((Array.of(entry - region.centre, axes), *others))
            try:
                self._require_range([Constraint(family, offset.expr, "<=", size)])
            except Unproved:
                self._require_range([Constraint(family, offset.expr * offset.expr, "<=", size * size)])
            dual = sets.dual_norm(offset, costs, for_table(inside))
            require(dual is not None, "the table has no dual norm")
            value = axes.sum(real_product(cost, region.centre)) - size * (dual or ZERO)
        else:
            self._require_range(
                [*bounds, Constraint(family, axes.sum(entry), "==" if region.exact else "<=", size)],
                [Constraint(own, entry, "<=", size)],
            )
            require(region.lower == ZERO and region.upper in (None, ONE) and inside.nonempty(axes), "it is no simplex")
            if region.upper is None:
                value = size * (sets.least(costs) if region.exact else sets.least((ZERO, sets.least(costs))))
            else:
                require(inside.positive(size) and inside.nonnegative(axes.sum(ONE) - size), "the caps cannot hold it")
                value = sets.least_over_capped_simplex(costs, size, region.exact)
        self.least.values.append(Family(family, value))

    def by_tangent(self, terms: Expr, form: Expr) -> None:
        """inf q(x) + c'x over an orthant = the greatest -q(u) with ∇q(u) + c in the dual cone, for a convex form q."""
        variables = self.infimum.variables
        plain = all(own.kind == Kind(own.kind.signs[:1], strict=own.kind.strict) for own in variables)
        require(plain and form.symbols <= set(variables), "its variables do not range over an orthant")
        require(all(map(factors_of_product, form.terms)) and form_definiteness(form), "its form is not proved convex")
        self._require_range([sign for own in variables for sign in declared_domain(own)])
        point = {own: self._invent(own.domain, Domain(), Kind()).scalar for own in variables}
        slopes = (
            (entry, total(number * replace_symbols(other.expr, point) for other, number in row.items()))
            for entry, row in hessian(form).items()
        )
        tangent = total(entry.expr * slope for entry, slope in slopes) - replace_symbols(form, point)
        for own, cost in self._costs(normal(terms - form, self.known) + tangent).items():
            relation = ("==", ">=", "<=")[sum(own.kind.signs)]
            self.least.conditions.append(Constraint(cost.domain, cost.body, relation, ZERO))

    def by_conjugate(self, terms: Expr, call: Call) -> None:
        """inf w·f(u) - ⟨s, u⟩ = -(w·f)*(s), where the arguments u can take any values, each through its own entry."""
        family, weight, variables = self.infimum.family, self.infimum.weight, self.infimum.variables
        function, inside = function_of(call), self.known.given(family.guards)
        require(not any(variable.kind.discrete for variable in variables), "a variable is discrete")
        linear = normal(terms - family.sum(weight * call.expr), self.known)
        if any(
            not isinstance(unbarred(atom), Entry) and atom.unknown for term in linear.terms for atom in term.factors
        ) or any(
            sum(e for atom, e in term.factors.items() if not atom.symbols.isdisjoint(variables)) > 1
            for term in linear.terms
        ):
            linear = normal(linear, self.known, Form.DEFINED)
        costs, arguments = self._costs(linear), dict(enumerate(all_arguments(call)))
        moving = {slot: own for slot, own in arguments.items() if not own.symbols.isdisjoint(variables)}
        placed = {slot: list(self._entries(argument)) for slot, argument in moving.items()}
        met = [entry.symbol for entries in placed.values() for entry, *_ in entries]
        require(len(met) == len(variables) and set(met) == set(variables), "a variable is not in exactly one argument")
        slopes, value = {}, ZERO
        for slot, entries in placed.items():
            parts = (
                Array.of(quotient(-costs[e.symbol].at(e.place), a.conj()).guarded(g), axes) for e, axes, g, a in entries
            )
            axes, body = moving[slot].open()
            body = normal(body, inside.given(axes.guards))
            slopes[slot] = Array.of(
                inside.given(axes.guards).prune(total(own.at(*axes.entries) for own in parts)), axes
            )
            rest = body.where(lambda term: term.symbols.isdisjoint(variables))
            value += axes.sum(real_product(slopes[slot].at(*axes.entries), rest))
            field = over_complex(call, slot)
            require(all(e.symbol.kind.complex == field for e, *_ in entries), "an argument is complex, or its variable")
            require(field or body.real, "an argument is not real")
            self._require_symmetry(call, slot, entries)
        side = self._side(call, moving)
        if side:
            slopes = {0: slopes[0].map(lambda slope: sets.part_on_side(slope, side))}
        if (conjugate := conjugate_of_form(call, weight, slopes, for_table(inside))) is not None:
            require(not side and is_symmetric(call.arguments[1], inside), "the form's matrix is not proved symmetric")
        else:
            shape = function.curvature(call, for_table(inside))
            require(shape, "its function is not proved convex or concave")
            if not inside.nonnegative(normal(shape * weight, inside)):
                entry = inside.nonempty(call.arguments[0].open()[0])
                require(
                    entry and runs_off_reversed(call, bool(side), for_table(inside)), "its weight has no proved sign"
                )
                self.least.conditions.append(holds(shape * weight, ">=").within(family))
            conjugate, more = self._conjugate(call, shape * weight, slopes, inside)
            value += more
        self.least.values += [Family(family, value), Family(family, -conjugate.value)]
        self.least.conditions += [condition.within(family) for condition in conjugate.conditions]

    def _entries(self, argument: Array) -> Iterator[tuple[Entry, Domain, tuple[Guard, ...], Expr]]:
        """Where each one's guards hold, the argument is slope · entry + data. Each entry of a variable is met once."""
        (axes, body), family, variables = argument.open(), self.infimum.family, self.infimum.variables
        whole, slopes = family * axes, dict[tuple[Entry, frozenset[Guard]], Expr]()
        for product in normal(body, self.known.given(whole.guards)).where(lambda term: term.unknown).products():
            entry, *others = (atom for atom in product.factors if atom.unknown)
            plain = not others and product.factors[entry] == 1 and entry.free.isdisjoint(product.indices)
            if not (plain and isinstance(entry, Entry) and entry.symbol in variables):
                raise Unproved("an argument is not a multiple of an entry, plus data")
            free = frozenset(guard for guard in product.guards if guard.free.isdisjoint(product.indices))
            rest = product.without(entry)
            factor = Product(
                rest.coefficient, rest.indices, tuple(g for g in rest.guards if g not in free), rest.factors
            )
            slopes[entry, free] = slopes.get((entry, free), ZERO) + factor.close()
        count = total(ONE.guarded(tuple(guards)) for _, guards in slopes)
        require(
            equal(count, ONE, self.known.given(whole.guards)), "an argument's entry does not have just one variable"
        )
        for (entry, own), slope in slopes.items():
            guards, place = tuple(own), entry.symbol.domain.fresh()
            require(self.known.given((*whole.guards, *guards)).nonzero(slope), "a slope is not proved nonzero")
            same = [compare(at, "==", index) for at, index in zip(entry.place, place.entries, strict=True)]
            times = summation(whole.indices, (*same, *whole.guards, *guards), ONE)
            require(
                equal(times, ONE, self.known.given(place.guards)), f"an entry of {entry.symbol.name} is not met once"
            )
            yield entry, axes, guards, slope

    def _require_symmetry(
        self, call: Call, slot: int, entries: list[tuple[Entry, Domain, tuple[Guard, ...], Expr]]
    ) -> None:
        """A convex function that a transposition leaves alone is least at a symmetric matrix."""
        function, family = function_of(call), self.infimum.family
        kind = function.slots[min(slot, len(function.slots) - 1)] if slot < len(call.arguments) else "scalar"
        if kind != "symmetric" and not any(entry.symbol.symmetric for entry, *_ in entries):
            return
        (entry, axes, guards, slope), *others = entries
        row, column = (at.atom for at in entry.place[-2:]) if entry.symbol.symmetric else (None, None)
        in_axes = axes.indices in ((row, column), (column, row)) and kind in ("symmetric", "list", "matrix")
        in_family = {row, column} <= set(family.indices) and row != column and len(self.infimum.variables) == 1
        require(
            not others and not guards and call.symbol is None and (in_axes or in_family), "a matrix is not symmetric"
        )
        assert isinstance(row, Index) and isinstance(column, Index)
        swap, inside = {row: column.expr, column: row.expr}, self.known.given((family * axes).guards)
        whole = [own.open()[1] for own in all_arguments(call)] if over_complex(call) else [call.expr]
        parts = [slope, all_arguments(call)[slot].at(*axes.entries), self.infimum.weight, *whole * in_family]
        alike = slope.real and all(equal(part, part.substitute(swap).conj(), inside) for part in parts)
        require(alike and (kind != "symmetric" or in_axes), "a matrix's two halves are not treated alike")

    def _side(self, call: Call, moving: dict[int, Array]) -> int:
        """0 if the variables range over the function's domain. Else it is even, and its argument has this sign."""
        family, variables = self.infimum.family, self.infimum.variables
        edges = [edge.within(family) for edge in closed_domain(call) if not edge.symbols.isdisjoint(variables)]
        signed = function_of(call).even and list(moving) == [0] and len(variables) == 1 and not edges
        if not signed or not variables[0].kind.signs:
            self._require_range(edges)
            return 0
        (axes, body), whole = moving[0].open(), self.infimum.family
        side = self.known.given((whole * axes).guards).sign(body)
        require(side and not body.where(lambda term: not term.unknown), "the argument's sign is not the variable's")
        self._require_range([Constraint(whole * axes, side * body, ">=", ZERO)])
        return side

    def _conjugate(self, call: Call, weight: Expr, slopes: dict[int, Array], inside: Known) -> tuple[Conjugate, Expr]:
        """An argument that is data, where the table takes the conjugate in it too, gets an unknown slope."""
        function, family, plain = function_of(call), self.infimum.family, call.with_scale(None)
        arguments, scale_slot, more = all_arguments(call), len(call.arguments), ZERO
        slots = [*function.moving(call, for_table(inside)), *[scale_slot] * (call.scale is not None)]
        require(set(slopes) <= set(slots), "the table takes no conjugate in an argument")
        require(
            not any(own.unknown for k, own in enumerate(arguments) if k not in slopes), "an argument has a multiplier"
        )
        for slot in (slot for slot in slots if slot not in slopes):
            require(all(edge.left.unknown for edge in closed_domain(call)), "the data may lie on the edge of a domain")
            symmetric = arguments[slot].rank == 2 and function.slots[slot] == "symmetric"
            kind = kind_for(call.arguments if over_complex(call, slot) else (), symmetric)
            slopes[slot] = self._invent(family, arguments[slot].open()[0], kind)
            more += inner(slopes[slot], arguments[slot])
        scale_slope = slopes.pop(scale_slot, None)
        tilt = Tilt(
            plain,
            weight,
            slopes,
            for_table(inside),
            lambda role, axes: self._invent(family, axes, kind_for(call.arguments)),
        )
        if (conjugate := function.conjugate(tilt)) is None:
            raise Unproved("the table has no conjugate for it")
        if scale_slope is None:
            return conjugate, more
        # A perspective is homogeneous: its conjugate is 0 where f*(v) + s <= 0.
        return Conjugate(ZERO, (*conjugate.conditions, holds(conjugate.value + scale_slope.scalar, "<="))), more


def _renamed(constraint: Constraint, twins: dict[Symbol, Symbol]) -> Constraint:
    return constraint.map(lambda side: replace_symbols(inline(side), {old: new.entry for old, new in twins.items()}))


def restrictions_of(problem: Problem) -> list[Constraint]:
    return [constraint for constraint in problem.constraints if constraint.kept] + implicit_constraints(problem)
