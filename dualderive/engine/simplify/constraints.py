"""Rules on constraints alone: drop what is implied, and tighten what is degenerate."""

from __future__ import annotations

from dataclasses import replace

from dualderive.analysis.isolate import placement
from dualderive.analysis.occurrences import (
    Occurrence,
    domains,
    has_call,
    in_one_entry,
    is_affine,
    occurrences,
    unknown_call,
)
from dualderive.engine.simplify.driver import each_constraint, rule
from dualderive.engine.simplify.edit import Edit
from dualderive.engine.simplify.state import Dual
from dualderive.expr import ONE, ZERO, Array, Call, Constraint, Domain, Entry, Expr, Product, Symbol, unknowns
from dualderive.expr.kinds import NONNEGATIVE, REAL
from dualderive.expr.linear import atoms
from dualderive.expr.ranges import try_loops
from dualderive.functions import function_of
from dualderive.functions.base import each
from dualderive.functions.quadratic import MATRIX_FRAC
from dualderive.immutable import immutable
from dualderive.prove import Facts
from dualderive.prove.claims import Holds, NonEmpty, Sign

_MOST_TO_COMPARE, _MOST_TO_GATHER = 12, 40  # constraints that may imply one, and whose domains may
_MANY_SIGNS = 20  # constraints, among which all the plain signs are declared in one step


@immutable
class IsAmong:
    """The claim that a constraint is one of the others, but for its sides and the names of its indices."""

    constraint: Constraint
    others: tuple[Constraint, ...]

    def holds(self, facts: Facts) -> bool:
        alike = [other for other in self.others if other.symbols == self.constraint.symbols]
        return bool(alike) and _key(self.constraint, facts) in (_key(own, facts) for own in alike)


def _key(constraint: Constraint, facts: Facts) -> object:
    if (_key, constraint) not in facts.memo:
        sides = [constraint.excess, constraint.slack] if constraint.is_equation else [constraint.excess]
        arrays = frozenset(Array.of(side, constraint.domain) for side in sides)
        facts.memo[_key, constraint] = constraint.slack_cone, constraint.strict, arrays
    return facts.memo[_key, constraint]


@rule("true constraint", each_constraint)
def drop_true(edit: Edit, constraint: Constraint) -> bool:
    """c  ⇔  true, where the declarations prove c."""
    edit.drop(constraint, edit.algebra.require("it always holds", Holds(constraint)))
    return True


@rule("repeated constraint", each_constraint)
def drop_repeat(edit: Edit, constraint: Constraint) -> bool:
    """c and c  ⇔  c."""
    variables = unknowns(constraint)
    peers = edit.dual.holding(variables[0]) if variables else edit.constraints
    earlier = tuple(peers[: next(k for k, peer in enumerate(peers) if peer is constraint)])
    edit.drop(constraint, edit.algebra.require("it stands earlier", IsAmong(constraint, earlier)))
    return True


@rule("idle index", each_constraint)
def drop_idle_index(edit: Edit, constraint: Constraint) -> bool:
    """c for each i in I  ⇔  c, where c has no i and I is not empty."""
    domain = constraint.domain
    for index in (domain if constraint.entrywise else domain.outer).indices:
        if index in constraint.excess.free:
            continue
        idle, others = domain.along([index]), domain.without([index]).with_rank(domain.rank - (index in domain.axes))
        if try_loops(others) and edit.algebra.given(others.guards).proves(
            "the idle range has a member", NonEmpty(idle)
        ):
            left = constraint.left - constraint.right
            edit.restate(constraint, replace(constraint, domain=others, left=left, right=ZERO))
            return True
    return False


@rule("declaring a sign", each_constraint)
def declare_sign(edit: Edit, constraint: Constraint) -> bool:
    """a·v >= 0 for every entry  ⇔  v is declared with the sign of a. Likewise a·V >> 0."""
    if (found := _sign_of_a_variable(edit, constraint)) is None:
        return False
    variable, sign = found
    kind = variable.kind
    if constraint.is_inequality and -sign in kind.signs:
        if constraint.strict:
            edit.assign({variable: ZERO})
        else:
            edit.restate(constraint, replace(constraint, relation="=="))
    elif sign < 0 and edit.dual.is_auxiliary(variable) and kind.is_subspace:
        edit.redeclare({variable: kind}, -1)
    elif constraint.is_inequality or sign > 0:
        edit.drop(constraint, because=edit.algebra.proved[-1])
        signed = replace(kind, signs=(sign,), strict=kind.strict or (constraint.strict and sign > 0))
        kinds = {variable: signed if constraint.is_inequality else replace(kind, structure="psd")}
        # One at a time, each would restate a long term that holds them all.
        for other in edit.constraints if len(edit.constraints) > _MANY_SIGNS else ():
            plain = other.is_inequality and not other.strict and isinstance(other.slack.atom, Entry)
            if (
                plain
                and (found := _sign_of_a_variable(edit, other))
                and found[0].kind == REAL
                and found[0] not in kinds
            ):
                edit.drop(other, because=edit.algebra.proved[-1])
                kinds[found[0]] = NONNEGATIVE
        edit.redeclare(kinds)
    else:
        return False
    return True


def _sign_of_a_variable(edit: Edit, constraint: Constraint) -> tuple[Symbol, int] | None:
    """If the constraint says no more and no less."""
    excess = constraint.excess
    is_cone = constraint.is_inequality or constraint.is_semidefinite
    if not is_cone or len(excess.terms) != 1 or not excess.unknown or not is_affine(excess):
        return None
    (variable,) = unknowns(excess)
    placed = placement(excess, constraint.domain, variable, edit.facts)
    if placed is None or placed.guards:
        return None
    if constraint.is_semidefinite and (not variable.kind.symmetric or placed.slope.free):
        return None
    inside = edit.algebra.given(constraint.domain.guards)
    return variable, -inside.sign("the bound's slope has a strict sign", placed.slope)


@rule("degenerate constraint", each_constraint)
def tighten(edit: Edit, constraint: Constraint) -> bool:
    """Σ w·‖u‖ <= 0  ⇔  u = 0, and w·max(u, 0) <= c  ⇔  w·u <= c, where w > 0 and c >= 0."""
    if not constraint.is_inequality or constraint.strict or not any(map(has_call, constraint.excess.terms)):
        return False
    inside = edit.algebra.given(constraint.domain.guards)
    terms, rest = occurrences(constraint.excess, inside.facts)
    first = terms[0]
    if any(term.call.scale is not None for term in terms):
        return False
    alone = len(terms) == 1 and first.domain == Domain()
    if alone and (sublevel := function_of(first.call).sublevel(first.call, first.weight, -rest)):
        inside.require("the level is nonnegative", Sign(-rest, ">="))
        plainer = [sublevel]
    elif not rest and all(_vanishes_only_at_zero(term.call) for term in terms):
        plainer = [
            needed.within(term.domain)
            for term in terms
            for needed in (each(term.call.arguments[0], "=="), *function_of(term.call).domain(term.call))
        ]
    else:
        return False
    for term in terms:
        inside.given(term.domain.guards).require("each weight is positive", Sign(term.weight, ">"))
    edit.restate(constraint, *(part.within(constraint.domain) for part in plainer))
    return True


def _vanishes_only_at_zero(call: Call) -> bool:
    return function_of(call).vanishes_only_at_zero and is_affine(call.arguments[0].open()[1])


def _objective_and_constraints(dual: Dual) -> list[Expr | Constraint]:
    return [dual.objective, *dual.constraints]


@rule("degenerate term", _objective_and_constraints)
def collapse(edit: Edit, place: Expr | Constraint) -> bool:
    """w·f(u), where a zero has left f 0 on a cone C and infinite elsewhere, is 0 with w·u in C: 0·exp(u/0), u <= 0."""
    if not (terms := collapsed_terms(place, edit.facts)):
        return False
    domain = Domain() if isinstance(place, Expr) else place.domain.with_rank(0)

    def without(side: Expr) -> Expr:
        return occurrences(side, edit.facts, _collapsed_call)[1]

    if isinstance(place, Expr):
        edit.objective = without(place)
    else:
        edit.constraints = tuple(c.map(without) if c is place else c for c in edit.constraints)
    for term in terms:
        function, around = function_of(term.call), domain * term.domain
        inside = edit.algebra.given(around.guards)
        sign = inside.sign("the collapsed term's weight has a sign", term.weight, strict=False)
        # A weight of 0 leaves the function its whole closed domain.
        factor = (
            ONE if inside.proves("the collapsed term has a weight", Sign(term.weight, "!=")) else sign * term.weight
        )
        for condition in function.collapsed(term.call) or ():
            in_domain = condition in function.domain(term.call)
            edit.add((condition if in_domain else condition.map(factor.__mul__)).within(around))
    return True


def collapsed_terms(place: Expr | Constraint, facts: Facts) -> list[Occurrence]:
    return occurrences(place if isinstance(place, Expr) else place.excess, facts, _collapsed_call)[0]


def _collapsed_call(product: Product) -> Call | None:
    scaled = (a for a, k in product.factors.items() if isinstance(a, Call) and a.scale is not None and k == 1)
    call = unknown_call(product) or next(scaled, None)
    return call if call and function_of(call).collapsed(call) is not None else None


@rule("implied constraint", each_constraint)
def drop_implied(edit: Edit, constraint: Constraint) -> bool:
    """c and d  ⇔  d, where d is a function's domain or other constraints, and implies c. A bound is kept for show."""
    moving = constraint.excess.where(lambda term: term.unknown)
    if not moving or not (constraint.is_inequality or constraint.is_semidefinite):
        return False
    is_bound = constraint.entrywise and in_one_entry(moving)
    peers = edit.dual.holding(unknowns(moving)[0]) if is_bound else edit.constraints
    if not is_bound and len(peers) > _MOST_TO_GATHER:
        return False
    others = [other.closed for other in peers if other is not constraint]
    if is_bound:
        others = [other for other in others if unknowns(other) == unknowns(moving) and is_affine(other.excess)]
    implicit = () if is_bound else (*domains(edit.objective), *(d for c in others for d in domains(c.excess, c.domain)))
    proof, closed = None, constraint.closed
    # Beside a pseudo-inverse, authors do state that the matrix is semidefinite.
    if implicit and not (
        _has_hidden_domain(edit.dual) if constraint.entrywise else _has_pseudo_inverse(edit.objective)
    ):
        claim = Holds(closed) if constraint.entrywise else IsAmong(closed, implicit)
        proof = edit.algebra.assuming(implicit).proves("a domain implies it", claim)
    wider = [other for other in others if other.is_inequality and other.symbols >= constraint.symbols]
    if proof is None and wider and constraint.entrywise and len(others) < _MOST_TO_COMPARE:
        proof = edit.algebra.assuming(wider).proves("the others imply it", Holds(closed))
    if proof is not None:
        edit.drop(constraint, proof)
    return proof is not None


def _has_hidden_domain(dual: Dual) -> bool:
    found = (atom for side in (dual.objective, *(own.excess for own in dual.constraints)) for atom, _ in atoms(side))
    return any(isinstance(atom, Call) and function_of(atom).hides_domain for atom in found)


def _has_pseudo_inverse(expr: Expr) -> bool:
    return any(call.head is MATRIX_FRAC for call in expr.calls())


@rule("dividing through", each_constraint)
def divide_through(edit: Edit, constraint: Constraint) -> bool:
    """a·u <= a·v  ⇔  u <= v, where a > 0."""
    if not constraint.excess.unknown or constraint.slack_cone.symbol:
        return False
    axes = Domain() if constraint.entrywise else constraint.domain.inner
    inside = edit.algebra.given(guard for guard in constraint.domain.guards if guard not in axes.guards)
    if (factor := inside.facts.common_factor(constraint.excess, axes)) == ONE:
        return False
    positive = inside.require("the common factor is positive", Sign(factor, ">"))
    edit.restate(constraint, constraint.map(lambda side: inside.quotient(side, positive)))
    return True
