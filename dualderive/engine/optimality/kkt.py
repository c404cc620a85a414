"""The Karush-Kuhn-Tucker conditions, and complementary slackness read back."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from dualderive.analysis.curvature import is_discrete
from dualderive.engine.arrange import FLIPPED, arranged, closed, divided_through
from dualderive.engine.columns import by_entry, in_columns, rows_of
from dualderive.engine.eliminate.linear import bracketed
from dualderive.engine.eliminate.outcome import Outcome
from dualderive.engine.lagrangian import Priced
from dualderive.engine.optimality.gradients import gradient_of
from dualderive.engine.optimality.terms import Vocabulary, resolved
from dualderive.engine.pipeline import Run
from dualderive.engine.placement import placement
from dualderive.engine.sites import declared_domain
from dualderive.expr import ZERO, Constraint, Domain, Expr, Family, Rational, Symbol, Term
from dualderive.expr.linear import all_negative
from dualderive.functions.base import simplified_constraint
from dualderive.model import Step
from dualderive.model.notes import Block, Chain, Display, Formula, defined, say
from dualderive.prove import satisfied

SECTION = "Optimality conditions"
_MOST_TERMS_WITH_SIDES = 2


@dataclass
class _Stationarity:
    equations: list[Constraint] = field(default_factory=list)
    products: list[Constraint] = field(default_factory=list)  # of each signed variable with its gradient
    kinks: list[tuple[Outcome, list[Constraint]]] = field(default_factory=list)
    gradients: dict[Symbol, Expr] = field(default_factory=dict)  # the new variables' multipliers that are gradients
    missing: list[Symbol] = field(default_factory=list)


def pairing(domain: Domain, first: Expr, second: Expr, entrywise: bool) -> Constraint:
    """That two vectors of a cone and of its dual are orthogonal."""
    if entrywise:
        return Constraint(domain.with_rank(0), first * bracketed(second), "==", ZERO)
    return Constraint(domain.outer, domain.inner.sum(first * bracketed(second)), "==", ZERO)


def _stationarity(run: Run) -> _Stationarity:
    found, problem = _Stationarity(), run.work.problem
    outcomes = {variable: outcome for outcome in run.inner.outcomes for variable in outcome.variables}
    prices = {id(own.constraint): own.symbol for own in run.multipliers}
    terms: dict[Symbol, dict[Term, Rational]] = {variable: {} for variable in problem.variables}
    for term, coefficient in run.lagrangian.terms.items():
        for symbol in term.symbols:
            if symbol in terms:
                terms[symbol][term] = coefficient
    kept = {symbol for constraint in problem.constraints if constraint.kept for symbol in constraint.symbols}
    for variable in problem.variables:
        gradient = None if variable in kept else gradient_of(Expr(terms[variable]), variable, run.facts)
        cones = declared_domain(variable)
        if gradient is None or len(cones) > 1:
            if (outcome := outcomes.get(variable)) is None:
                found.missing.append(variable)
            elif variable is outcome.variables[0]:
                found.kinks.append((outcome, [*map(closed, outcome.conditions), _attained(outcome)]))
        elif variable in run.work.owners:
            price = prices[id(problem.constraints[run.work.owners[variable]])]
            own = placement(gradient, variable.domain, price, run.facts)
            assert own is not None
            found.gradients[price] = own.solution(run.facts)
        elif cones:
            (cone,) = cones
            relation = cone.relation if run.primal.sign > 0 else FLIPPED[cone.relation]
            found.equations.append(replace(cone, left=gradient, relation=relation, label=variable))
            if cone.entrywise and (entries := by_entry(gradient, cone.domain)):
                found.products += [pairing(Domain(), variable.at(*at), own, True) for at, own in entries.items()]
            else:
                found.products.append(pairing(cone.domain, variable.entry, gradient, cone.entrywise))
        else:
            found.equations.append(Constraint(variable.domain, gradient, "==", ZERO))
    return found


def _plain(constraint: Constraint, run: Run) -> Constraint:
    """Without a positive factor or a minus sign that all its terms share."""
    constraint = constraint if run.dual and run.dual.in_numbers else divided_through(constraint, run.facts)
    turned = constraint.relation == "==" and not constraint.right and all_negative(constraint.left)
    return replace(constraint, left=-constraint.left) if turned else constraint


def _with_sides(constraint: Constraint, run: Run) -> Constraint:
    """A short equation, such as w = Σ α x, has two sides. In a long one the gradient stays together."""
    if len(constraint.excess.terms) > _MOST_TERMS_WITH_SIDES:
        return constraint
    own = arranged(constraint)
    solves = own.relation == "==" and own.left.symbols.isdisjoint(run.primal.variables) and own.right.unknown
    return replace(own, left=own.right, right=own.left) if solves else own


def _attained(outcome: Outcome) -> Constraint:
    whole = outcome.terms - outcome.value
    left = Expr({term: coefficient for term, coefficient in whole.terms.items() if coefficient > 0})
    return Constraint(outcome.family.with_rank(0), left, "==", left - whole)


def kkt_conditions(run: Run, words: Vocabulary) -> tuple[dict[str, tuple[Constraint, ...]], list[Step]]:
    if any(map(is_discrete, run.primal.variables)):
        told = say(
            "With discrete variables there are no KKT conditions. A feasible pair is optimal if each term of the "
            "duality gap below is zero."
        )
        return {}, [Step(SECTION, "kkt", (told,))]
    stationarity = _stationarity(run)

    def restated(constraint: Constraint) -> Constraint:
        changed = constraint.map_within(
            lambda side, domain: words.restated(resolved(side, stationarity.gradients), domain)
        )
        return _plain(changed if changed is constraint else simplified_constraint(changed, run.facts), run)

    priced = [own for own in run.multipliers if own.multiplier.position is not None or not _defines(run, own)]
    inequalities = [own for own in priced if own.constraint.relation != "=="]
    kinks = [
        (outcome, [*(arranged(restated(c)) for c in needed if not satisfied(c, run.facts)), restated(attained)])
        for outcome, (*needed, attained) in stationarity.kinks
    ]
    kinks = [(outcome, [c for c in conditions if c.excess.unknown]) for outcome, conditions in kinks]
    pairs = [
        pairing(own.constraint.domain, own.symbol.entry, _slack(run, own), own.constraint.entrywise)
        for own in inequalities
    ]
    rows = [restated(row) for equation in stationarity.equations for row in rows_of(equation)]
    groups = {
        "primal feasibility": (*run.primal.constraints, *(c for v in run.primal.variables for c in declared_domain(v))),
        "dual feasibility": tuple(arranged(restated(c)) for own in inequalities for c in own.conditions()),
        "complementary slackness": tuple(map(restated, pairs + stationarity.products)),
        "stationarity": tuple(
            in_columns(rows) if run.dual and run.dual.in_numbers else (_with_sides(c, run) for c in rows)
        ),
    }
    blocks: list[Block] = []
    for kind, conditions in groups.items():
        if conditions:
            blocks += [say(kind.capitalize() + ":"), Display(conditions)]
    for outcome, own in kinks:
        blocks += _kink(outcome, own, words, stationarity.gradients)
    if stationarity.missing:
        blocks.append(
            say(
                "Stationarity in {}: zero is a subgradient of the Lagrangian there, on the inner problem's set.",
                tuple(stationarity.missing),
            )
        )
    if run.convex:
        blocks.append(
            say(
                "The problem is convex, so any pair that meets these conditions is optimal. Under strong duality "
                "every optimal pair meets them."
            )
        )
    else:
        blocks.append(
            say(
                "Without convexity these conditions are not sufficient. They are necessary at an optimum where a "
                "constraint qualification holds."
            )
        )
    groups["stationarity"] += tuple(condition for _, conditions in kinks for condition in conditions)
    checkable = {kind: tuple(filter(words.has_values, own)) if run.dual else own for kind, own in groups.items()}
    return checkable, [Step(SECTION, "kkt", tuple(blocks)), *_read_back(run, inequalities, words)]


def _defines(run: Run, own: Priced) -> bool:
    return any(run.work.problem.constraints[position] is own.constraint for position in run.work.owners.values())


def _slack(run: Run, own: Priced) -> Expr:
    """The constraint's room, as the user's variables give it."""
    position = own.multiplier.position
    return -(own.constraint if position is None else run.normal.constraints[position]).excess


def _kink(
    outcome: Outcome, conditions: list[Constraint], words: Vocabulary, gradients: dict[Symbol, Expr]
) -> Iterator[Block]:
    def restated(part: Formula) -> Formula:
        if not isinstance(part, Family):
            return part
        return Family(part.domain, words.restated(resolved(part.body, gradients), part.domain))

    if not conditions:
        return
    named = tuple(defined(v, words.new_variables[v]) for v in outcome.variables if v in words.new_variables)
    told = "Stationarity in " + ("the argument {}" if named else "{}")
    if outcome.inclusions:
        inclusions = tuple(replace(own, operands=tuple(map(restated, own.operands))) for own in outcome.inclusions)
        yield say(told + " takes subgradients:", named or outcome.variables)
        yield Display(inclusions)
        if outcome.smooth:
            smooth = (
                c.map_within(lambda side, at: words.restated(resolved(side, gradients), at)) for c in outcome.smooth
            )
            yield from (say("Inside the function's domain that is an equation:"), Display(tuple(smooth)))
        yield say("At the domain's edge too, it says" if outcome.smooth else "That is to say,")
    else:
        yield say(told + " means that it attains the inner optimum:", named or outcome.variables)
    yield Display(tuple(conditions))
    if outcome.reading:
        yield say("So " + outcome.reading + ".")


def _read_back(run: Run, inequalities: list[Priced], words: Vocabulary) -> Iterator[Step]:
    lines = []
    for own in inequalities:
        position = own.multiplier.position
        constraint = own.constraint if position is None else run.normal.constraints[position]
        if constraint.entrywise:
            domain = constraint.domain.with_rank(0)
            price = words.in_dual_variables(own.symbol.entry, domain)
            price = price if words.has_values(price) else own.symbol.entry
            if price.unknown:
                signed = Constraint(domain, price, ">" if own.orientation > 0 else "<", ZERO)
                signed = arranged(divided_through(signed, run.facts))
                active = Chain((signed.left, signed.right), (signed.relation,))
                sides = [words.restated(side, domain) for side in (constraint.left, constraint.right)]
                sides.sort(key=lambda side: not side.unknown)
                sides[0] = -sides[0] if not sides[1] and all_negative(sides[0]) else sides[0]
                tight = Chain(tuple(sides), ("==",))
                lines.append(Chain((active, tight), ("implies",), domain))
    if lines:
        told = say(
            "Complementary slackness says that only tight constraints have a price, so those alone support the optimum:"
        )
        yield Step(SECTION, "complementary slackness", (told, Display(tuple(lines))))
