"""A rule that moves a variable to its bound, where that harms neither the objective nor any other constraint."""

from __future__ import annotations

from collections.abc import Iterator

from dualderive.analysis.isolate import placement
from dualderive.analysis.occurrences import is_affine, occurrences
from dualderive.engine.bounds import tightest_bound
from dualderive.engine.simplify.driver import most_removable_first, rule
from dualderive.engine.simplify.edit import Edit
from dualderive.engine.simplify.state import Dual
from dualderive.expr import ZERO, Constraint, Expr, Symbol
from dualderive.expr.linear import derivative
from dualderive.functions import function_of
from dualderive.immutable import immutable
from dualderive.prove import Facts
from dualderive.prove.claims import Sign


@immutable
class NeverRises:
    """The claim that moving any entries of the variable in that direction does not raise the expression."""

    expr: Expr
    variable: Symbol
    direction: int

    def holds(self, facts: Facts) -> bool:
        variable, direction = self.variable, self.direction
        if variable not in self.expr.symbols:
            return True
        terms, linear = occurrences(self.expr.holding(variable), facts)
        place = variable.domain.fresh()
        inside = facts.given(place.guards)
        if not inside.nonnegative(-direction * inside.prune(derivative(linear, variable, place.entries))):
            return False
        for term in terms:
            call, inside = term.call, facts.given(term.domain.guards)
            if call.scale is not None and variable in call.scale.symbols:
                return False
            for slot, argument in enumerate(call.arguments):
                if variable in argument.symbols:
                    sign = inside.sign(term.weight) * function_of(call).monotonicity(call, slot, inside)
                    axes, body = argument.open()
                    if not sign or not NeverRises(sign * body, variable, direction).holds(inside.given(axes.guards)):
                        return False
        return True


def _moves(dual: Dual) -> Iterator[tuple[Symbol, int]]:
    return ((variable, direction) for variable in most_removable_first(dual) for direction in (-1, 1))


@rule("monotonicity", _moves)
def move_to_bound(edit: Edit, place: tuple[Symbol, int]) -> bool:
    """The best v >= b is b, where lowering v worsens neither the objective nor another constraint. Likewise upwards."""
    (variable, direction), dual = place, edit.dual
    held, cost = dual.holding(variable), dual.cost(variable)
    if dual.is_in_a_long_term(variable):
        return False
    if not held and not cost:
        value = ZERO if dual.is_auxiliary(variable) else None
    elif variable.kind.semidefinite:
        value = _semidefinite_bound(edit, variable, held) if direction < 0 and not cost else None
    elif all(constraint.is_inequality for constraint in held) and not variable.kind.complex:
        edit.algebra.require("the objective does not suffer", NeverRises(cost, variable, direction))
        value = _bound(edit, variable, direction, held)
    else:
        return False
    if value is not None:
        edit.assign({variable: value})
    return value is not None


def _bound(edit: Edit, variable: Symbol, direction: int, held: list[Constraint]) -> Expr | None:
    dual, algebra = edit.dual, edit.algebra
    improves = algebra.proved[-1]
    blocking = [
        constraint
        for constraint in held
        if not algebra.given(constraint.domain.guards).proves(
            "the constraint does not suffer", NeverRises(constraint.excess, variable, direction)
        )
    ]
    stops_at_zero = -direction in variable.kind.signs
    if not blocking:
        return ZERO if stops_at_zero else None
    bound, *others = blocking
    # A strict bound is never met.
    if others or dual.is_named(variable) or variable.symmetric or bound.strict:
        return None
    # Many bounds on one entry become a maximum only where that spares a variable of the engine's own.
    several = len(bound.domain.indices) > len(variable.domain.indices)
    if several and (not dual.is_auxiliary(variable) or is_affine(bound.excess)):
        return None
    if (tightest := tightest_bound(bound, variable, direction, algebra)) is None:
        return None
    value = edit.tidied(tightest, variable.domain)
    # A linear program's multipliers stay.
    if not dual.is_auxiliary(variable) and is_affine(value):
        return None
    if stops_at_zero:
        is_plain = edit.facts.given(variable.domain.guards).nonnegative(-direction * value)
        apart = () if is_plain else (c for c in dual.constraints if variable not in c.symbols)
        known = [c for c in apart if c.entrywise and is_affine(c.excess)]
        inside = algebra.assuming(known).given(variable.domain.guards)
        inside.require("the bound comes before 0", Sign(-direction * value, ">="))
    edit.drop(bound, because=improves)
    return value


def _semidefinite_bound(edit: Edit, variable: Symbol, held: list[Constraint]) -> Expr | None:
    """a·Z + R << 0 is easiest at Z = 0, where a >= 0."""
    if len(held) != 1 or not held[0].is_semidefinite:
        return None
    placed = placement(held[0].excess, held[0].domain, variable, edit.facts)
    if placed is None or placed.guards or placed.slope.free:
        return None
    edit.algebra.require("the matrix only tightens its constraint", Sign(placed.slope, ">="))
    return ZERO
