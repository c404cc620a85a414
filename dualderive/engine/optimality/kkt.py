"""The Karush-Kuhn-Tucker conditions, in the primal's own variables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field, replace

from dualderive.analysis.arrange import arranged, divided_through, with_left
from dualderive.analysis.entries import by_entry, rows_of
from dualderive.analysis.isolate import placement
from dualderive.analysis.occurrences import is_affine, own_domain
from dualderive.analysis.proper_domains import calls, domain_of, open_signs, sides, unstated
from dualderive.engine.dualise import Dualisation
from dualderive.engine.eliminate.conjugates import Conjugacy
from dualderive.engine.eliminate.dispatch import InnerMinimum
from dualderive.engine.eliminate.outcome import Outcome
from dualderive.engine.optimality.finite import in_full
from dualderive.engine.optimality.gradients import gradient_of, rises_from_its_edge
from dualderive.engine.optimality.subgradients import Inclusion, inclusion_of
from dualderive.engine.optimality.terms import Vocabulary, resolved
from dualderive.engine.reformulation import Reformulation
from dualderive.engine.slater import is_polyhedral
from dualderive.expr import (
    ZERO,
    Array,
    Constraint,
    Domain,
    Entry,
    Expr,
    Family,
    Symbol,
    Term,
    declared_domain,
    total,
    unknowns,
)
from dualderive.expr.linear import all_negative, bracketed, by_symbol, collect, inline, is_unknown, multiply_out
from dualderive.functions import simplified
from dualderive.functions.abstract import is_membership
from dualderive.functions.base import simplified_constraint
from dualderive.immutable import immutable, mutable
from dualderive.model.conditions import Condition, InRange, Interior, changed, strictly
from dualderive.model.multipliers import Multiplier, lagrangian
from dualderive.model.names import is_sign_bound
from dualderive.model.signs import orientation
from dualderive.prove import Facts

_MOST_TERMS_WITH_SIDES = 2
# Past this a new variable's multiplier keeps its name and an equation, and is not written out wherever it stands.
_MOST_FACTORS_REPEATED = 400


@immutable
class Kink:
    """Stationarity in variables that have no gradient: they attain the inner optimum, as `conditions` say."""

    outcome: Outcome
    conditions: tuple[Condition, ...]
    invented: tuple[Symbol, ...]  # by a conjugate: the conditions must hold for some value of these
    inclusion: Inclusion | None  # the same, with subgradients
    smooth: tuple[Constraint, ...]  # the same, inside the function's domain


@immutable
class Support:
    """Complementary slackness read one way: where `priced` holds, `tight` does."""

    priced: Constraint
    tight: Constraint


@immutable
class System:
    groups: Mapping[str, tuple[Condition, ...]]
    kinks: tuple[Kink, ...] = ()
    unstated: tuple[Symbol, ...] = ()
    kept_multipliers: tuple[Multiplier, ...] = ()
    supports: tuple[Support, ...] = ()
    interior: bool = False  # it says nothing of an optimum on the edge of its `domain`

    def conditions(self) -> dict[str, tuple[Condition, ...]]:
        at_kinks = tuple(condition for kink in self.kinks for condition in kink.conditions)
        return {kind: own + at_kinks if kind == "stationarity" else own for kind, own in self.groups.items()}


@mutable
class _Stationarity:
    equations: list[Constraint] = field(default_factory=list)
    products: list[Constraint] = field(default_factory=list)  # of each signed variable with its gradient
    gradients: dict[Symbol, Expr] = field(default_factory=dict)  # the new variables' multipliers that are gradients
    kinks: list[Outcome] = field(default_factory=list)
    unstated: list[Symbol] = field(default_factory=list)


def pairing(domain: Domain, first: Expr, second: Expr, entrywise: bool) -> Constraint:
    """That two vectors of a cone and of its dual are orthogonal."""
    if entrywise:
        return Constraint(domain.with_rank(0), first * bracketed(second), "==", ZERO)
    return Constraint(domain.outer, domain.inner.sum(first.conj() * bracketed(second)), "==", ZERO)


def _convex_outcomes(run: Dualisation) -> dict[Symbol, Outcome]:
    """Only of convex terms is a stationary point one that attains the inner optimum."""
    flawed = {symbol for flaw in run.flaws for symbol in flaw.term.symbols}
    return {v: own for own in run.inner.outcomes if flawed.isdisjoint(own.variables) for v in own.variables}


def _kept_multipliers(run: Dualisation, outcomes: Mapping[Symbol, Outcome]) -> Iterator[Multiplier]:
    """For the kept constraints that no inner optimum accounts for."""
    written, namer = run.primal.constraints, run.namer.copy()
    for position, constraint in enumerate(run.reformulation.problem.constraints):
        if (
            constraint.kept
            and not is_membership(constraint)
            and any(symbol.role == "variable" and symbol not in outcomes for symbol in constraint.symbols)
        ):
            role = "equality" if constraint.is_equation else "inequality"
            name = namer.pick("matrix" if constraint.domain.rank == 2 else role)
            if position < len(written):
                sign = orientation(written[position], run.primal.sign, run.convention)
                yield Multiplier.of(constraint, name, sign, position, run.facts)
            else:
                yield Multiplier.of(constraint, name, 1, None, run.facts)


def _gradients(run: Dualisation, whole: Expr, outcomes: Mapping[Symbol, Outcome], inside: bool) -> dict[Symbol, Expr]:
    """Of the variables for which a gradient says it all."""
    problem, terms, found = run.reformulation.problem, by_symbol(whole), {}
    confined = {symbol for c in problem.constraints if c.kept for symbol in c.symbols if symbol in outcomes}
    signs = _with_signs(run)
    for variable in problem.variables:
        plain = variable not in confined and len(declared_domain(variable)) < 2
        if plain and (gradient := gradient_of(terms.get(variable, ZERO), variable, signs, inside)) is not None:
            found[variable] = gradient
    # Variables that share a function are stationary together or not at all.
    return {v: own for v, own in found.items() if v not in outcomes or all(u in found for u in outcomes[v].variables)}


def _stationarity(
    run: Dualisation, gradients: dict[Symbol, Expr], outcomes: Mapping[Symbol, Outcome], domain: Sequence[Condition]
) -> _Stationarity:
    """A variable that the domain keeps off its bound is as good as free."""
    problem, found = run.reformulation.problem, _Stationarity()
    uses = Counter(symbol for gradient in gradients.values() for symbol in gradient.symbols)
    prices = {
        own.constraint.defines: own.symbol
        for own in run.multipliers
        if not (own.constraint.is_equation and uses[own.symbol] * _factors_in(own.constraint) > _MOST_FACTORS_REPEATED)
    }
    for variable in problem.variables:
        if (gradient := gradients.get(variable)) is None:
            if (outcome := outcomes.get(variable)) is None:
                found.unstated.append(variable)
            elif variable is outcome.variables[0]:
                found.kinks.append(outcome)
        elif price := prices.get(variable):
            own = placement(gradient, variable.domain, price, run.facts)
            assert own is not None
            found.gradients[price] = own.solution(run.facts)
        elif (cones := declared_domain(variable)) and unstated(map(strictly, cones), domain, run.facts):
            (cone,) = cones
            signed = replace(cone, left=gradient) if run.primal.sign > 0 else cone.flipped(gradient, ZERO)
            found.equations.append(replace(signed, label=variable))
            if cone.entrywise and (entries := by_entry(gradient, cone.domain)):
                found.products += [pairing(Domain(), variable.at(*at), own, True) for at, own in entries.items()]
            else:
                found.products.append(pairing(cone.domain, variable.entry, gradient, cone.entrywise))
        else:
            found.equations.append(Constraint(variable.domain, gradient, "==", ZERO))
    return found


def _factors_in(constraint: Constraint) -> int:
    return sum(len(term.factors) for term in constraint.excess.terms)


class _Statement:
    """Puts formulas of the Lagrangian in the user's variables, with each multiplier that is a gradient written out."""

    def __init__(self, run: Dualisation, words: Vocabulary, gradients: dict[Symbol, Expr]) -> None:
        self._facts, self._words, self._gradients = run.facts, words, gradients

    def value(self, expr: Expr, domain: Domain) -> Expr:
        return self._words.restated(resolved(expr, self._gradients), domain)

    def constraint(self, constraint: Constraint) -> Constraint:
        """Without a positive factor or a minus sign that all its terms share."""
        own = constraint.map_within(self.value)
        own = own if own is constraint else simplified_constraint(own, self._facts)
        own = divided_through(own, self._facts)
        turned = own.is_equation and not own.right and all_negative(own.left)
        return replace(own, left=-own.left) if turned else own

    def condition(self, condition: Condition) -> Condition:
        if isinstance(condition, InRange):
            return changed(condition, self.value)
        if isinstance(condition, Interior):
            return Interior(arranged(self.constraint(condition.constraint)))
        return arranged(self.constraint(condition))


def interior_system(run: Dualisation, words: Vocabulary, system: System) -> System | None:
    """The conditions in the user's variables, where the functions are differentiable inside their domain.

    That domain is open for a variable that is declared `positive` and is not linear. None if this adds nothing.
    """
    if not (system.kinks or system.unstated or unstated(_open_signs(run), system.groups["domain"], run.facts)):
        return None
    count = len(run.primal.constraints)
    written = run.primal.map(lambda side: multiply_out(inline(side, is_unknown)))
    for problem in (
        replace(run.normal, constraints=run.normal.constraints[:count]),
        written,
        written.map(lambda side: simplified(side, run.facts)),
    ):
        priced = tuple(
            replace(own, constraint=constraint)
            for own in run.multipliers
            if own.position is not None
            and (constraint := problem.constraints[own.position]).direction == own.constraint.direction
        )
        if len(priced) != sum(not own.kept for own in problem.constraints) or any(
            map(is_membership, problem.constraints)
        ):
            return None
        plain = replace(
            run,
            reformulation=Reformulation(problem),
            multipliers=priced,
            lagrangian=lagrangian(problem, priced),
            inner=InnerMinimum(ZERO),
        )
        if (found := kkt_system(plain, words, inside=True)) and not found.unstated:
            return replace(
                found, interior=bool(unstated(found.groups["domain"], domain_of(run.normal, run.facts), run.facts))
            )
    return None


def _open_signs(run: Dualisation) -> Iterator[Condition]:
    if not any(open_signs(run.primal.variables)):
        return iter(())
    bodies = run.normal.formulas
    curved = {symbol for side in bodies for term in side.terms if not is_affine(term.expr) for symbol in term.symbols}
    return open_signs(variable for variable in run.primal.variables if variable in curved)


def kkt_system(run: Dualisation, words: Vocabulary, inside: bool = False) -> System | None:
    if any(variable.kind.discrete for variable in run.primal.variables):
        return None
    outcomes = _convex_outcomes(run)
    kept = tuple(_kept_multipliers(run, outcomes))
    whole = total([run.lagrangian, *(own.term(run.primal.sign) for own in kept)])
    gradients = _gradients(run, whole, outcomes, inside)
    domain = [*_domain(run, words, set(gradients), inside), *(_open_signs(run) if inside else ())]
    stationarity = _stationarity(run, gradients, outcomes, domain)
    stated = _Statement(run, words, stationarity.gradients)
    signed = [own for own in (*run.multipliers, *kept) if not own.constraint.is_equation]
    # A new variable is put at its bound, so its own constraint is tight.
    inequalities = [own for own in signed if not own.constraint.defines]
    pairs = [
        pairing(own.constraint.domain, own.symbol.entry, -_as_given(run, own).excess, own.constraint.entrywise)
        for own in inequalities
    ]
    rows = [stated.constraint(row) for equation in stationarity.equations for row in rows_of(equation)]
    signs = [own for variable in run.primal.variables for own in declared_domain(variable)]
    domain = unstated(domain, (*run.primal.constraints, *signs), run.facts)
    feasibility = (
        *run.primal.constraints,
        *(c for c in signs if not domain or unstated([strictly(c)], domain, run.facts)),
    )
    groups: dict[str, tuple[Condition, ...]] = {
        "primal feasibility": feasibility,
        "domain": tuple(domain),
        "dual feasibility": tuple(
            stated.condition(c) for own in signed if own.symbol not in stationarity.gradients for c in own.conditions()
        ),
        "complementary slackness": tuple(map(stated.constraint, pairs + stationarity.products)),
        "stationarity": tuple(_with_sides(row, run) for row in rows),
    }
    kinks = (_kink(outcome, run, stated) for outcome in stationarity.kinks)
    return System(
        groups,
        tuple(kink for kink in kinks if kink.conditions),
        tuple(stationarity.unstated),
        kept,
        tuple(_supports(run, inequalities, words)),
    )


def _domain(run: Dualisation, words: Vocabulary, smooth: set[Symbol], inside: bool) -> Iterator[Condition]:
    """Open wherever a gradient is taken that has no value on the edge."""
    yield from (strictly(own) if inside else own for own in run.normal.constraints[len(run.primal.constraints) :])
    problem, signs = run.reformulation.problem, _with_signs(run)
    steep = {
        Array.of(edge.left, place * edge.domain)
        for side, around in sides(problem)
        for call, place in calls(side, around)
        if not rises_from_its_edge(call, signs.given(place.guards))
        for edge in own_domain(call)
    }
    for own in domain_of(problem, run.facts):
        opened = isinstance(own, Constraint) and Array.of(own.left, own.domain) in steep
        if isinstance(own, Constraint) and opened and smooth.issuperset(unknowns(own)):
            yield from (changed(strictly(part), words.restated) for part in _factors(own, run.facts))
        else:
            yield changed(own, words.restated)


def _with_signs(run: Dualisation) -> Facts:
    """Those that constraints give, where they may keep an argument inside its domain."""
    problem = run.reformulation.problem
    bounds = [own for own in problem.constraints if is_sign_bound(own) and is_polyhedral(own)]
    return run.facts.assuming(bounds) if bounds and domain_of(problem, run.facts) else run.facts


def _factors(edge: Constraint, facts: Facts) -> list[Constraint]:
    """A product of nonnegative entries is positive where each of them is."""
    term = next(iter(edge.excess.terms))
    if not edge.entrywise or edge.right or len(edge.left.terms) > 1 or term.bound or term.guards:
        return [edge]
    entries = [atom.expr for atom in term.factors if isinstance(atom, Entry) and atom.unknown]
    inside, split = facts.given(edge.domain.guards), len(entries) == len(term.factors) > 1
    signed = split and edge.left.terms[term] > 0 and all(map(inside.nonnegative, entries))
    return [replace(edge, left=entry) for entry in entries] if signed else [edge]


def _as_given(run: Dualisation, own: Multiplier) -> Constraint:
    """Its constraint, as the user's variables give it."""
    position = own.position
    return own.constraint if position is None or not run.reformulation.rewrites else run.normal.constraints[position]


def _with_sides(constraint: Constraint, run: Dualisation) -> Constraint:
    """A short equation, such as w = Σ α x, has two sides. In a long one the gradient stays together."""
    if len(collect(constraint.excess)) > _MOST_TERMS_WITH_SIDES and not constraint.right:
        moving = constraint.left.where(lambda term: not term.symbols.isdisjoint(run.primal.variables))
        if len(moving.terms) == 1 and constraint.is_equation and not is_affine(moving) and len(unknowns(moving)) == 1:
            return with_left(constraint, moving, -1 if all_negative(moving) else 1)
        return replace(constraint, left=_in_order(constraint.left, run))
    own = arranged(constraint)
    solves = own.is_equation and own.left.symbols.isdisjoint(run.primal.variables) and own.right.unknown
    return replace(own, left=own.right, right=own.left) if solves else own


def _in_order(gradient: Expr, run: Dualisation) -> Expr:
    """The objective's terms, and then each multiplier's."""
    places = {own.symbol.name: k for k, own in enumerate(run.multipliers, 1)}

    def place(term: Term) -> tuple[int, bool]:
        return max((places.get(symbol.name, 0) for symbol in term.symbols), default=0), not term.unknown

    return Expr({term: gradient.terms[term] for term in sorted(gradient.terms, key=place)})


def _kink(outcome: Outcome, run: Dualisation, stated: _Statement) -> Kink:
    facts, family = run.facts, outcome.family.with_rank(0)
    needed = in_full(family.sum(outcome.value), outcome.conditions, facts)
    whole = outcome.terms - outcome.value
    left = Expr({term: coefficient for term, coefficient in whole.terms.items() if coefficient > 0})
    conditions = [*map(stated.condition, needed), stated.constraint(Constraint(family, left, "==", left - whole))]
    mentioned = frozenset().union(*(own.symbols for own in conditions))
    sources = (stated.value(own.entry, own.domain) for own in run.inner.invented)
    invented = tuple(symbol for source in sources for symbol in unknowns(source) if symbol in mentioned)
    conditions = [*(own for symbol in invented for own in declared_domain(symbol)), *conditions]
    inclusion = inclusion_of(outcome, facts)
    if inclusion is not None:
        slopes = tuple(Family(own.domain, stated.value(own.body, own.domain)) for own in inclusion.slopes)
        inclusion = replace(inclusion, slopes=slopes, weight=stated.value(inclusion.weight, family))
    return Kink(
        outcome,
        tuple(own for own in conditions if not isinstance(own, Constraint) or own.excess.symbols),
        invented,
        inclusion,
        tuple(
            own.map_within(stated.value)
            for own in (outcome.argument.stationarity if isinstance(outcome.argument, Conjugacy) else ())
        ),
    )


def _supports(run: Dualisation, inequalities: list[Multiplier], words: Vocabulary) -> Iterator[Support]:
    for own in inequalities:
        if not (constraint := _as_given(run, own)).entrywise:
            continue
        domain = constraint.domain.with_rank(0)
        price = words.in_dual_variables(own.symbol.entry, domain) if words.rescaled else own.symbol.entry
        if not price.unknown:
            continue
        price = price if is_affine(price) else words.restated(own.symbol.entry, domain)
        signed = Constraint(domain, price, ">" if own.orientation > 0 else "<", ZERO)
        left, right = sorted(
            (words.restated(side, domain) for side in (constraint.left, constraint.right)), key=lambda e: not e.unknown
        )
        tight = Constraint(domain, -left if not right and all_negative(left) else left, "==", right)
        yield Support(arranged(divided_through(signed, run.facts)), tight)
