"""Variables in a convex quadratic that is typed out in numbers: Dorn's dual, which needs no inverse."""

from __future__ import annotations

from collections.abc import Sequence

from dualderive.analysis.hessians import long_form
from dualderive.engine.eliminate.arguments import Tangent
from dualderive.engine.eliminate.linear import coefficient_of
from dualderive.engine.eliminate.outcome import Context, Outcome
from dualderive.expr import ZERO, Constraint, Domain, Expr, Symbol
from dualderive.expr.linear import by_symbol, replace_symbols
from dualderive.model.names import CHOICES
from dualderive.prove import DEFINITE
from dualderive.prove.claims import SemidefiniteForm
from dualderive.prove.forms import factors_of_product, form_definiteness


def eliminate_by_tangent(form: Expr, linear: Expr, variables: Sequence[Symbol], context: Context) -> Outcome | None:
    """inf q(x) + c'x over a product of lines and half-lines = the greatest -q(u) with ∇q(u) + c in the dual cone."""
    if not (all(map(factors_of_product, form.terms)) and form.symbols <= set(variables) and _is_worth_it(form)):
        return None
    if any(own.kind.symmetric or own.kind.complex or len(own.kind.signs) > 1 for own in variables):
        return None
    if not context.algebra.proves("the typed-out quadratic is convex", SemidefiniteForm(form)):
        return None
    numbers: Sequence[object] = [own.name[len(own.name.rstrip("0123456789")) :] for own in variables]
    numbers = numbers if len(set(numbers)) == len(numbers) else range(1, len(numbers) + 1)
    names = context.namer.series(CHOICES["copy"].split(), numbers)
    context.invented += (Symbol(name, "variable", own.domain) for name, own in zip(names, variables, strict=True))
    point = {own: copy.entry for own, copy in zip(variables, context.invented, strict=True)}
    curved, costs, conditions = by_symbol(replace_symbols(form, point)), by_symbol(linear), []
    for own, copy in zip(variables, context.invented, strict=True):
        slope = coefficient_of(curved.get(copy, ZERO), copy, context.facts)
        slope += coefficient_of(costs.get(own, ZERO), own, context.facts)
        conditions.append(Constraint(own.domain, slope, ("==", ">=", "<=")[sum(own.kind.signs)], ZERO, label=own))
    is_unique = form_definiteness(form) == DEFINITE and not any(own.kind.signs or own.domain.indices for own in point)
    value, minimiser = -replace_symbols(form, point), point if is_unique else {}
    return Outcome(tuple(variables), Tangent(form), Domain(), form + linear, value, tuple(conditions), minimiser)


def _is_worth_it(form: Expr) -> bool:
    """Its inverse would be too long, or it couples entries that have signs."""
    coupled = form.where(lambda term: len(term.factors) > 1)
    return bool(long_form(form)) or any(variable.kind.signs for variable in coupled.symbols)
