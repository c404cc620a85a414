"""How the dual's optimum gives the primal's."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import field

from dualderive.analysis.isolate import placement
from dualderive.analysis.occurrences import is_affine
from dualderive.analysis.proper_domains import defined_where, fewest, unstated
from dualderive.engine.algebra import Algebra
from dualderive.engine.bounds import tightest_bound
from dualderive.engine.dualise import Dualisation
from dualderive.engine.eliminate.conjugates import Conjugacy
from dualderive.engine.eliminate.linear import coefficient_of
from dualderive.engine.eliminate.outcome import Outcome, is_infinite
from dualderive.engine.optimality.finite import tidied
from dualderive.engine.optimality.terms import Vocabulary
from dualderive.engine.simplify.equations import cancel_matrix
from dualderive.expr import ZERO, Constraint, Expr, Family, Symbol, unknowns
from dualderive.expr.kinds import NONNEGATIVE, REAL
from dualderive.expr.linear import replace_symbols
from dualderive.functions import simplified
from dualderive.functions.calculus.sets import greatest
from dualderive.immutable import immutable
from dualderive.model.conditions import Condition
from dualderive.prove import Facts

_MOST_TIGHT_CONSTRAINTS = 3


@immutable
class Recovered:
    """Where the conditions hold at the dual's optimum, `subject` is `value` at the primal's."""

    subject: Symbol | Family  # a variable, or an affine expression in several entries
    value: Expr
    conditions: tuple[Condition, ...]
    unique: bool = True  # or else only one of the optima has this value


@immutable
class Recovery:
    formulas: tuple[Recovered, ...] = ()
    tight: Mapping[Symbol, Expr] = field(default_factory=dict)  # in the other primal variables
    rest: tuple[Symbol, ...] = ()  # the variables that no formula mentions

    def values(self) -> dict[Symbol, Recovered]:
        """The variables that have a formula in the dual's variables alone."""
        found = {own.subject: own for own in self.formulas if isinstance(own.subject, Symbol)}
        for variable, bound in self.tight.items():
            if all(other in found for other in unknowns(bound)):
                value = replace_symbols(bound, {other: found[other].value for other in unknowns(bound)})
                conditions = tuple(own for other in unknowns(bound) for own in found[other].conditions)
                found[variable] = Recovered(variable, value, conditions)
        return found


def best_point_needs(weight: Family, best: Family, facts: Facts) -> Iterator[Condition]:
    """A function with the weight 0 has no say, and every point is then as good as its minimiser."""
    yield Constraint(weight.domain.with_rank(0), weight.body, ">", ZERO)
    yield from defined_where(best.body, facts, best.domain)


def recovery(run: Dualisation, words: Vocabulary, tight: dict[Symbol, Expr]) -> Recovery:
    if run.dual is None:
        return Recovery()
    formulas: dict[Symbol | Family, Recovered] = {}
    found = [own for outcome in run.inner.outcomes for own in _from_outcome(outcome, run, words)]
    # A variable's own formula is shorter than one that comes through an argument.
    for own in sorted(found, key=lambda own: isinstance(own.subject, Family)):
        solved = _solved(own, run.facts)
        formulas.setdefault(solved.subject, solved)
    settled = {*tight, *(v for s in formulas for v in ([s] if isinstance(s, Symbol) else unknowns(s.body)))}
    return Recovery(tuple(formulas.values()), tight, tuple(v for v in run.primal.variables if v not in settled))


def _from_outcome(outcome: Outcome, run: Dualisation, words: Vocabulary) -> Iterator[Recovered]:
    assert run.dual is not None
    # Nothing in the dual sees the null space of a point that is cancelled.
    cancelled = {rewrite.place for rewrite in run.dual.history if rewrite.rule == cancel_matrix.name}
    points = outcome.argument.points if isinstance(outcome.argument, Conjugacy) else {}
    points = {variable: point for variable, point in points.items() if cancelled.issuperset(unknowns(point))}
    if not (outcome.minimiser or points):
        return
    weight = Family(outcome.family, words.in_dual_variables(outcome.weight, outcome.family))
    if not weight.body or not words.has_values(weight.body):
        return
    for variable, best in (points | dict(outcome.minimiser)).items():
        best = words.in_dual_variables(best, variable.domain)
        argument = words.new_variables.get(variable)
        if words.has_values(best) and not is_infinite(best) and (argument is None or is_affine(argument)):
            needs = _beyond_the_dual(list(best_point_needs(weight, Family(variable.domain, best), run.facts)), run)
            subject = variable if argument is None else Family(variable.domain, argument)
            yield Recovered(subject, best, needs, unique=variable not in points)


def _beyond_the_dual(conditions: list[Condition], run: Dualisation) -> tuple[Condition, ...]:
    """Those that a point of the dual with a finite value may fail."""
    if not (conditions := unstated(conditions, (), run.facts)) or run.dual is None:
        return ()
    return tuple(map(tidied, fewest(unstated(conditions, run.dual.conditions, run.facts), run.facts)))


def _solved(own: Recovered, facts: Facts) -> Recovered:
    """For its variable, if the subject is a nonzero multiple of each of its entries plus data."""
    if isinstance(own.subject, Symbol):
        return own
    domain, (variable, *others) = own.subject.domain, unknowns(own.subject.body)
    found = None if others else placement(own.subject.body - own.value, domain, variable, facts)
    if not found or found.guards or variable.symmetric or not facts.given(domain.guards).nonzero(found.slope):
        return own
    value = simplified(found.solution(facts), facts.given(variable.domain.guards))
    return Recovered(variable, value, own.conditions, own.unique)


def tight_values(run: Dualisation) -> dict[Symbol, Expr]:
    """The variables that have a cost and nothing but lower bounds, each as the greatest of those."""
    found: dict[Symbol, Expr] = {}
    for variable in run.normal.variables:
        cost = run.normal.objective.holding(variable)
        held = [constraint for constraint in run.normal.constraints if variable in constraint.symbols]
        if (
            variable.kind not in (REAL, NONNEGATIVE)
            or not is_affine(cost)
            or not 0 < len(held) <= _MOST_TIGHT_CONSTRAINTS
        ):
            continue
        inside = run.facts.given(variable.domain.guards)
        if not inside.positive(run.primal.sign * coefficient_of(cost, variable, run.facts)):
            continue
        bounds = [bound for c in held if (bound := tightest_bound(c, variable, -1, Algebra(run.facts))) is not None]
        if len(bounds) == len(held) and all(other not in found for bound in bounds for other in unknowns(bound)):
            bounds = [ZERO] * len(variable.kind.signs) + bounds
            if any(bound.unknown for bound in bounds):
                found[variable] = simplified(greatest(bounds), inside) if len(bounds) > 1 else bounds[0]
    return found
